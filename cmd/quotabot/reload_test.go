package main

import (
	"io"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// edit changes the configuration under the running bot, and waits until that is logged.
func (s *scene) edit(old, replacement, logged string) {
	s.t.Helper()
	text, err := os.ReadFile(s.config())
	must(s.t, err)
	if !strings.Contains(string(text), old) {
		s.t.Fatalf("the configuration lacks %q:\n%s", old, text)
	}
	before := strings.Count(s.await(""), logged)
	s.write("chat.yaml", strings.ReplaceAll(string(text), old, replacement))
	eventually(s.t, func() (bool, string) { return strings.Count(s.await(""), logged) > before, "it never logged " + logged })
}

func TestAChangedConfigurationBindsOpenRequests(t *testing.T) {
	t.Parallel()
	const reloaded, broken = "reloaded the configuration", "the earlier one stays in force"
	s := newScene(t, "", "", newSlack(t, false)).start()
	s.ask("ana", help, "request team-example total=40Gi", "R1")
	s.shows(ops, "R1 is waiting for review")

	s.edit("reviewers: [ben, cleo]", "reviewers: [cleo]", reloaded)
	s.ask("ben", ops, "approve R1", "only a reviewer", "cleo")

	s.edit("from: cluster.json, reviewers: [cleo]", "from: absent.json, reviewers: [ben]", broken)
	s.edit("from: absent.json, reviewers: [ben]", "from: cluster.json, reviewers: [ben", broken)
	s.ask("ben", ops, "approve R1", "only a reviewer")

	s.edit("reviewers: [ben,", "reviewers: [cleo],", reloaded)
	s.edit("listen: 127.0.0.1:0", "listen: 127.0.0.1:1", "need a restart")
	s.await("keys=listen")

	s.edit(channel(ops), channel(elsewhere), reloaded)
	s.shows(elsewhere, "R1 is waiting for review")
	s.ask("cleo", elsewhere, "approve R1")
	s.shows(elsewhere, "R1.patch")
}

func TestASourceAndARoomAreAddedWhileServing(t *testing.T) {
	t.Parallel()
	cluster, _, _ := fakeCluster(t)
	s := newScene(t, "", "", newMatrix(t, homeserver{})).start()
	source := "sources:\n  - {name: live, kubernetes: {kubeconfig: '" + cluster.Kubeconfig + "', alert_after: 1s}, alerts: ['" + string(s.destination(elsewhere)) + "']}\n"
	s.edit("sources:\n", source, "reloaded the configuration")
	s.shows(elsewhere, "in team: job is waiting")
	s.ask("ben", elsewhere, "why team/job", "job is waiting")
}

// It is not parallel, as the signal reaches every bot in this process.
func TestAHangUpReloadsAndEndsNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such signal")
	}
	cluster, _, _ := fakeCluster(t)
	s := serve(t, configure(t, t.TempDir(), "- {name: c, kubernetes: {kubeconfig: '"+cluster.Kubeconfig+"'}}\n"))
	self, err := os.FindProcess(os.Getpid())
	must(t, err)
	must(t, self.Signal(syscall.SIGHUP))
	s.await("reloaded the configuration")
	_, err = io.WriteString(s.typed, "why team/job\n")
	must(t, err)
	s.await("job is waiting")
}
