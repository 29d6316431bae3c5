package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/kubefake"
	"github.com/quotabot/quotabot/fixtures/slackfake"
)

// teamsCluster is a fake cluster or a real one.
type teamsCluster struct {
	kubeconfig string
	create     func(func(*kubedump.Dump))
	// hideBindings takes away the bot's right to list RoleBindings.
	hideBindings func()
}

// manyTeams is a site whose people are all looked up. lead7 owns team-7, and ben and cleo are the user group of reviewers.
type manyTeams struct {
	*scene
	cluster   teamsCluster
	workspace *slackChat
}

func (s manyTeams) join(name string) {
	s.workspace.Join(slackfake.Member{ID: s.id(name), Name: name, Email: name + "@example.org"})
}

func (s manyTeams) addTeam(d *kubedump.Dump, n int) {
	name, lead := fmt.Sprint("team-", n), fmt.Sprint("lead", n)
	annotations := map[string]string{}
	if n == 7 {
		annotations["example.org/slack-channel"] = "#" + team
	}
	d.Namespace(name, annotations)
	d.Quota(name, "compute", "requests.memory=8Gi")
	d.RoleBinding(name, "admin", "User oidc:"+lead+"@example.org", "Group system:authenticated")
	d.RoleBinding(name, "view", "User dana@example.org")
	s.join(lead)
	must(s.t, os.MkdirAll(filepath.Join(s.dir, "gitops", name), 0o750))
	s.write("gitops/"+name+"/quota.yaml",
		"apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: compute, namespace: "+name+"}\nspec:\n  hard:\n    requests.memory: 8Gi\n")
}

// fortyTeams follows the manual's page, from init to a first patch.
func fortyTeams(t *testing.T, cluster teamsCluster) {
	workspace := newSlack(t, false)
	s := manyTeams{scene: &scene{chat: workspace, chats: []chat{workspace}, t: t, dir: t.TempDir()}, cluster: cluster, workspace: workspace}
	s.database = filepath.Join(s.dir, "quotabot.db")
	for _, name := range []string{"ben", "cleo", "dana"} {
		s.join(name)
	}
	workspace.SetGroup("quota-admins", s.id("ben"), s.id("cleo"))
	workspace.Grant("users:read", "users:read.email", "usergroups:read", "channels:read", "groups:read")
	cluster.create(func(d *kubedump.Dump) {
		for n := range 40 {
			s.addTeam(d, n)
		}
	})
	s.configure()
	s.start()

	s.ask("dana", help, "request team-7 total=12Gi", "not listed as an owner of team-7")
	s.ask("lead8", help, "request team-7 total=12Gi", "not listed as an owner of team-7")
	s.ask("lead7", team, "request team-7 total=12Gi for the new importer", "R1")
	s.shows(ops, "R1 is waiting for review", "lead7@slack")
	s.ask("lead8", help, "approve R1", "reviewer")
	s.ask("ben", ops, "approve R1")
	s.shows(team, "R1.patch")
	if patch, _ := os.ReadFile(filepath.Join(s.dir, "patches", "R1.patch")); !hasAll(string(patch), []string{"team-7/quota.yaml", "+    requests.memory: 12Gi"}) {
		t.Errorf("the patch is:\n%s", patch)
	}

	s.ask("lead8", help, "mute team-7 1h", "That did not work")
	s.ask("lead7", help, "mute team-7 1h", "team-7 is muted")

	cluster.create(func(d *kubedump.Dump) { s.addTeam(d, 40) })
	s.ask("lead40", help, "request team-40 total=12Gi", "R2")

	cluster.hideBindings()
	s.ask("lead9", help, "request team-9 total=12Gi", "I cannot look up the owners and reviewers of cluster")
	s.ask("dana", help, "request team-9 total=12Gi", "I cannot look up")
	s.await("a look-up has failed.*the right to list rolebindings")
	s.ask("cleo", ops, "approve R2")
	s.shows(ops, "R2.patch")
}

// configure changes only the address and the tokens in what init writes.
func (s manyTeams) configure() {
	said := quotabot(s.t, "", "init", filepath.Join(s.dir, "gitops"), "--config", s.config(), "--kubeconfig", s.cluster.kubeconfig,
		"--alerts", string(s.destination(ops)), "--reviewers", "slack:@quota-admins")
	if !hasAll(said, []string{"It names owners for 40 of them", "I will look for their quotas in"}) {
		s.t.Errorf("init said:\n%s", said)
	}
	written, err := os.ReadFile(s.config())
	must(s.t, err)
	if strings.Count(string(written), "\n") >= 30 || strings.Contains(string(written), "team-") {
		s.t.Errorf("init wrote:\n%s", written)
	}
	s.write("chat.yaml", strings.Replace(string(written), "slack:\n  bot_token: ${SLACK_BOT_TOKEN}\n  app_token: ${SLACK_APP_TOKEN}", "listen: 127.0.0.1:0\n"+s.settings(), 1))
	report := quotabot(s.t, "", "check", "--config", s.config())
	found := []string{"slack:@quota-admins, which is ben@slack, cleo@slack", "team-39 is owned by lead39@slack\n", "team-7 has the channel #team"}
	if !hasAll(report, found) || strings.Contains(report, "warning  people") {
		s.t.Errorf("check said:\n%s", report)
	}
}

func TestFortyTeamsFromAShortFile(t *testing.T) {
	t.Parallel()
	cluster := kubefake.New(t)
	var hidden atomic.Bool
	cluster.Behave(kubefake.Manner{Refuses: func(resource, _ string) bool { return resource == "rolebindings" && hidden.Load() }})
	create := func(add func(*kubedump.Dump)) {
		d := kubedump.New(time.Now())
		add(d)
		cluster.Apply(d.Items...)
	}
	fortyTeams(t, teamsCluster{kubeconfig: cluster.Kubeconfig, create: create, hideBindings: func() { hidden.Store(true) }})
}

func TestInitWritesOverNothing(t *testing.T) {
	t.Parallel()
	cluster, _, _ := fakeCluster(t)
	path := filepath.Join(t.TempDir(), "quotabot.yaml")
	try := func(args ...string) string {
		var said strings.Builder
		run(t.Context(), append([]string{"init", "--config", path, "--kubeconfig", cluster.Kubeconfig}, args...), streams{out: &said, err: &said})
		return said.String()
	}
	for _, step := range []struct{ args, says string }{
		{"--alerts ops", "names no chat"},
		{"--reviewers slack:@admins", "add --alerts slack:CHANNEL"},
		{"nowhere", "nowhere is no folder"},
		{"--alerts matrix:#ops:example.org --reviewers @ben:example.org", "anyone may request"},
		{"", "exists already"},
	} {
		if said := try(strings.Fields(step.args)...); !strings.Contains(said, step.says) {
			t.Errorf("init %s: %s", step.args, said)
		}
	}
	c, err := readConfig(path)
	must(t, err)
	if c.People["ben"].Matrix != "@ben:example.org" || c.Sources[0].Kubernetes.Context != "fake" {
		t.Errorf("it wrote:\n%s", c.Text)
	}
}
