package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/forgefake"
)

const hookSecret = "example-hook-secret"

// onForge moves a scene's Toolforge values to a forge, which is polled too seldom to matter. More goes in its entry.
func (s *scene) onForge(settings, repository, more string) (values string) {
	s.t.Helper()
	s.reconfigure("people:", "poll_every: 1h\nforges: {hub: {"+settings+", webhook_secret: "+hookSecret+"}}\npeople:")
	s.reconfigure("repository: ., path: deploy/tools.yaml", "forge: hub, repository: "+repository+", path: tools.yaml, labels: [quota]"+more)
	s.reconfigure("ben: {", "ben: {github: reviewer, gitlab: reviewer, gitea: reviewer, ")
	text, err := os.ReadFile(filepath.Join(s.dir, "deploy", "tools.yaml"))
	must(s.t, err)
	return string(text)
}

func (s *scene) hookURL() string { return strings.Replace(s.url, "/events", "/forges/hub", 1) }

func (s *scene) hook(kind, secret string) int {
	s.t.Helper()
	body, header, proof := `{"object_attributes": {"iid": 2}}`, "X-Gitlab-Token", secret
	if kind != "gitlab" {
		body, header = `{"action": "closed", "pull_request": {"number": 2}}`, "X-Hub-Signature-256"
		signature := hmac.New(sha256.New, []byte(secret))
		signature.Write([]byte(body))
		proof = fmt.Sprintf("sha256=%x", signature.Sum(nil))
	}
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.hookURL(), strings.NewReader(body))
	must(s.t, err)
	if request.Header.Set("Content-Type", "application/json"); secret != "" {
		request.Header.Set(header, proof)
	}
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	must(s.t, response.Body.Close())
	return response.StatusCode
}

// requestToLive goes from a request in chat to a quota that is live. merge also lets the bot know.
func requestToLive(s *scene, merge func()) {
	s.approve("ben", help, s.ask("ana", help, "request tool-example memory=12GB the monthly import", "tools.yaml of "))
	s.pinged(s.shows(help, "R1 is approved and opened: ", " request http://"), "ana")
	s.shows(ops, "R1 is approved and opened, but not live yet", " request http://")
	merge()
	s.shows(help, "R1 is merged. That does not make it live")
	must(s.t, demo.WriteCluster(s.dir, demo.Deployed, demo.Start))
	s.shows(help, "R1 is live: memory for one job is now 12 GiB")
	s.equal("patch files", len(s.patches()), 0)
}

func TestFromChatToAForgeAndBack(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for _, kind := range []string{"github", "gitlab", "forgejo"} {
		tests["on "+kind] = func(t *testing.T) {
			site := forgefake.New()
			server := httptest.NewServer(site)
			t.Cleanup(server.Close)
			s := newScene(t, "", fmt.Sprintf("trackers: {bugs: {kind: bugzilla, url: %q, token: %s, product: Tools, component: Quotas}}", server.URL, forgefake.Token), newSlack(t, false))
			s.reconfigure("name: cluster,", "name: cluster, tracker: bugs,")
			site.Push(forgefake.Main, "tools.yaml", s.onForge(fmt.Sprintf("kind: %s, url: %q, token: mistyped", kind, server.URL), forgefake.Repository, `, ticket: true, title: "Bug {ticket} - {title}"`))
			s.checks(1, "FAILED   source cluster: forge hub: look up example/limits", "its token is wrong", "the tracker bugs can be searched")
			s.reconfigure("mistyped", forgefake.Token)
			s.checks(0, "tools.yaml of example/limits can be read")
			requestToLive(s.start(), func() {
				if pull := site.Entries()[1]; pull.Title != "Bug 1 - Raise the memory quota of tool-example" || len(pull.Reviewers) != 1 || len(pull.Labels) != 1 {
					t.Errorf("got %+v", pull)
				}
				site.End(2, true)
				s.equal("an unsigned webhook", s.hook(kind, ""), http.StatusUnauthorized)
				s.equal("a forged webhook", s.hook(kind, "guess"), http.StatusUnauthorized)
				s.equal("polls", s.count("work WHERE kind = 'poll'"), 0)
				s.equal("a signed webhook", s.hook(kind, hookSecret), http.StatusAccepted)
			})
		}
	}
	together(t, tests)
}

func TestATerminalWithdrawsBeforeItReturns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, demo.Write(dir))
	ben := configure(t, dir, "- {name: cluster, from: cluster.json, reviewers: [ben], files: [{repository: ., path: deploy/team-example.yaml}]}\n")
	fromChat(t, ben, "slack:U01ANA", "request", "team-example", "pods=20")
	quotabot(t, "", "approve", "R1", "--config", ben)
	file := filepath.Join(dir, "patches", "R1.patch")
	_, err := os.Stat(file)
	must(t, err)
	reply := quotabot(t, "", "cancel", "R1", "--config", ben)
	if _, err := os.Stat(file); err == nil || !strings.Contains(reply, "I removed the patch file "+file) {
		t.Errorf("the file gives %v, and the reply is:\n%s", err, reply)
	}
}
