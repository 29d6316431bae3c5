package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/quotabot/quotabot/fixtures/demo"
)

// marked finds a secret of the configuration below, with what is around it.
var marked = regexp.MustCompile(`.{0,80}MARKER.{0,80}`)

const markedConfig = `events_token: MARKER-events
metrics_token: MARKER-metrics
slack: {api_url: "SITE/slack", bot_token: MARKER-bot, app_token: xapp-MARKER-app, signing_secret: MARKER-signing}
matrix: {homeserver: "SITE/matrix", access_token: MARKER-matrix, recovery_key: MARKER-recovery}
forges:
  hub: {kind: github, url: "SITE", api_url: "SITE/hub", token: MARKER-hub, webhook_secret: MARKER-hook}
  lab: {kind: gitlab, url: "SITE", token: MARKER-lab}
  tea: {kind: gitea, url: "SITE", token: MARKER-tea}
trackers:
  bugs: {kind: bugzilla, url: "SITE", token: MARKER-bugs, product: p, component: c}
  tasks: {kind: phabricator, url: "SITE", token: MARKER-tasks}
listen: 127.0.0.1:0
sources:
- {name: ci, from: ci, tracker: bugs, alerts: ["slack:C01OPS", "matrix:#ops:example.org"], limits: [{metric: N2_CPUS, value: 256}],
   files: [{forge: hub, repository: o/r, path: worker-pools.yml}]}
- {name: cluster, from: cluster.json, tracker: tasks, files: [{forge: lab, repository: o/r, path: a.yaml}, {forge: tea, repository: o/r, path: b.yaml}]}
- {name: live, kubernetes: {kubeconfig: kubeconfig, prometheus: {url: "SITE", token: MARKER-prometheus}}}
- {name: deployment, taskcluster: {root_url: "SITE", client_id: example, access_token: MARKER-taskcluster}}
`

// echo refuses every call in the shapes of all the services, and repeats the call in its reason.
func echo(t *testing.T, status int, start func(http.Handler) *httptest.Server) string {
	var heard atomic.Bool
	site := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		said, _ := json.Marshal(fmt.Sprint(r.Header["Authorization"], r.Header["Private-Token"], r.Header["X-Bugzilla-Api-Key"], r.URL, string(body)))
		heard.CompareAndSwap(false, marked.Match(said))
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"ok":false,"status":"error","kind":"Status","errcode":"M_UNKNOWN","error_code":"ERR","error":%s,"message":%[1]s,"error_info":%[1]s}`, said)
	}))
	t.Cleanup(func() {
		if site.Close(); !heard.Load() {
			t.Error("no secret was sent")
		}
	})
	return site.URL
}

func TestNoSecretIsShownOrStored(t *testing.T) {
	t.Parallel()
	plays := map[string]func(*testing.T){}
	for _, status := range []int{http.StatusOK, http.StatusBadRequest, http.StatusUnauthorized, http.StatusInternalServerError} {
		plays[fmt.Sprint("from sites that answer ", status)] = func(t *testing.T) {
			keepsSecrets(t, echo(t, status, httptest.NewServer), echo(t, status, httptest.NewTLSServer)) // a cluster gets its token only over TLS
		}
	}
	together(t, plays)
}

func keepsSecrets(t *testing.T, site, cluster string) {
	dir := t.TempDir()
	must(t, demo.Write(dir))
	config := filepath.Join(dir, "marked.yaml")
	must(t, os.WriteFile(config, []byte(strings.ReplaceAll(markedConfig, "SITE", site)), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "kubeconfig"), []byte(`{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: "`+cluster+`", insecure-skip-tls-verify: true}}], users: [{name: u, user: {token: MARKER-cluster}}]}`), 0o600))

	s := serve(t, config)
	_, stranger := s.call(http.MethodPost, "/v1/events", "MARKER-wrong", "{}")
	if status, reply := s.call(http.MethodPost, "/v1/events", "MARKER-events", `{"id": "1", "source": "ci", "subject": "ml/cpu-32", "text": "`+stormText+`"}`); status != http.StatusAccepted {
		t.Fatal(reply)
	}
	shown := bytes.NewBufferString(stranger)
	for _, line := range []string{"check", "status live", "status deployment", "request ml/cpu-32 max=3", "backup " + filepath.Join(dir, "copy.db"), "snapshot - --source cluster"} {
		run(t.Context(), append(strings.Fields(line), "--config", config), streams{strings.NewReader(""), shown, shown})
	}
	for _, tried := range []string{"Slack: ", "Matrix: ", "forge hub", "forge lab", "forge tea", "tracker bugs: ", "tracker tasks: ", "source live: ", "source deployment: "} {
		if !strings.Contains(shown.String(), tried) {
			t.Errorf("%s: nothing was tried:\n%s", tried, shown)
		}
	}
	s.await("kind=thread.slack")
	_, metrics := s.call(http.MethodGet, "/metrics", "MARKER-metrics", "")
	s.stop()
	shown.WriteString(metrics + s.await(""))
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(filepath.Join(dir, name)); name != "marked.yaml" && name != "kubeconfig" {
			shown.Write(content)
		}
		return err
	}))
	for _, leak := range marked.FindAllString(shown.String(), -1) {
		t.Errorf("%q", leak)
	}
}

func TestASlipInTheConfigurationShowsNoSecret(t *testing.T) {
	t.Parallel()
	for _, slip := range []string{
		"events_token: !MARKER", "events_token: *MARKER", "events_token: [MARKER]", "events_token: {MARKER}", "events_token:MARKER", `events_token: "MARKER`,
		"slack: {bot_token:MARKER}", "slack: MARKER", "database: postgres://bot:MARKER@127.0.0.1:1/x", "database: postgres://bot:MARKER@%zz/x", "database: mysql://bot:MARKER@127.0.0.1:1/x",
		"database: postgres:/bot:MARKER@127.0.0.1:1/x", "database: host=127.0.0.1 password=MARKER",
		"matrix: {homeserver: 'http://bot:MARKER@127.0.0.1:1', access_token: x}", "slack: {api_url: 'http://bot:MARKER@127.0.0.1:1', bot_token: x}",
		"forges: {f: {kind: gitea, url: 'http://bot:MARKER@127.0.0.1:1', token: x}}", `matrix: {homeserver: 'http://127.0.0.1:1', access_token: "MARKER\nMARKER"}`,
	} {
		dir, shown := t.TempDir(), &bytes.Buffer{}
		config := filepath.Join(dir, "slip.yaml")
		must(t, os.WriteFile(config, []byte(slip+"\nsources: [{name: ci, limits: [{metric: CPUS, value: 1}]}]\n"), 0o600))
		code := run(t.Context(), []string{"check", "--config", config}, streams{strings.NewReader(""), shown, shown})
		if files, _ := filepath.Glob(filepath.Join(dir, "*")); code == 0 || marked.MatchString(shown.String()+strings.Join(files, " ")) {
			t.Errorf("%s: exit %d, %q: %s", slip, code, files, shown)
		}
	}
}

func TestATokenFromTheManualIsRefused(t *testing.T) {
	for token, refused := range map[string]bool{
		"choose-one": true, "and-another": true, "THE_EVENTS_TOKEN": true, "$EVENTS_TOKEN": true, `"$(openssl rand -hex 32)"`: true, "choose-one-7f3a9c": false, "$7f3a9c": false,
	} {
		const good = "7f3a9c51"
		for _, c := range []configuration{{EventsToken: &token}, {EventsToken: new(good), MetricsToken: &token}} {
			err := c.checkSecrets()
			if (err != nil) != refused || refused && !strings.Contains(err.Error(), "_token is a placeholder from the manual") {
				t.Errorf("%s: %v", token, err)
			}
		}
	}
}
