package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/storage"
)

func (s *server) call(method, path, token, body string) (status int, text string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, strings.Replace(s.url, "/v1/events", path, 1), strings.NewReader(body))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, string(reply)
}

// servedDemo has the demo's sources. More goes at the top of its configuration.
func servedDemo(t *testing.T, more string) (s *server, dir, config string) {
	t.Parallel()
	dir = t.TempDir()
	must(t, demo.Write(dir))
	config = configure(t, dir, `- {name: ci, from: ci, reviewers: [ben], projects: {example-gcp: ci-workers}, limits: [{metric: N2_CPUS, value: 256}]}
- {name: cluster, from: cluster.json}
- {name: grid, from: grid}
- {name: down, htcondor: {bin: nowhere}}
`+more)
	return serve(t, config), dir, config
}

func TestMetrics(t *testing.T) {
	s, _, _ := servedDemo(t, "metrics_token: example\nlog_format: json\n")
	s.post(append(refusals(0, 10), refusals(0, 3)...))
	if status, _ := s.call(http.MethodGet, "/metrics", "wrong", ""); status != http.StatusUnauthorized {
		t.Errorf("a stranger gets %d", status)
	}
	_, metrics := s.call(http.MethodGet, "/metrics", "example", "")
	for _, want := range []string{
		`quotabot_events_total{result="stored"} 10`, `quotabot_events_total{result="repeated"} 3`, `quotabot_incidents_open{cause="over-quota",source="ci"} 1`,
		`quotabot_source_up{source="down"} 0`, `quotabot_source_up{source="cluster"} 1`,
		`quotabot_quota_headroom{name="",resource="cpu",scope="group_small",source="grid"} -64`,
		`quotabot_quota_limit{name="",resource="N2_CPUS",scope="ci-workers",source="ci"} 512`, `scope="team-example",source="cluster"} 1.2884901888e+10`,
	} {
		if !strings.Contains(metrics, want+"\n") {
			t.Errorf("%s is missing from:\n%s", want, metrics)
		}
	}
	s.await(`(?m)^\{"time":.*"level":"WARN".*condor_status is not installed`)
}

func TestALockedDatabaseIsNoFalseYes(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for time-outs")
	}
	s, dir, _ := servedDemo(t, "")
	const event = `{"id": "1", "source": "ci", "text": "example"}`
	statuses := func() [2]int {
		ready, _ := s.call(http.MethodGet, "/readyz", "", "")
		stored, _ := s.call(http.MethodPost, "/v1/events", os.Getenv("EVENTS_TOKEN"), event)
		return [2]int{ready, stored}
	}
	db, err := storage.OpenSQLite(filepath.Join(dir, "quotabot.db"))
	must(t, err)
	defer db.Close()
	lock, err := db.BeginTx(t.Context(), nil)
	must(t, err)
	if got := statuses(); got != [2]int{503, 503} {
		t.Errorf("while it is locked: %v", got)
	}
	must(t, lock.Rollback())
	eventually(t, func() (bool, string) { return statuses() == [2]int{200, 202}, "it never recovers" })
}

func TestABackupTakenWhileServingCanBeRestored(t *testing.T) {
	s, dir, config := servedDemo(t, "")
	s.post(refusals(0, 40))
	s.await("R1 is waiting for review")
	copied := filepath.Join(dir, "file:copy #1.db")
	quotabot(t, "", "backup", copied, "--config", config)
	piped := quotabot(t, "", "backup", "-", "--config", config)
	if code := run(t.Context(), []string{"backup", copied, "--config", config}, streams{strings.NewReader(""), io.Discard, io.Discard}); code != 1 {
		t.Error("a backup was overwritten")
	}
	s.post(refusals(40, 5))
	s.stop()
	files, _ := filepath.Glob(filepath.Join(dir, "quotabot.db*"))
	for _, file := range files {
		must(t, os.Remove(file))
	}
	quotabot(t, "", "requests", "--config", config) // which makes an empty database
	if said := quotabot(t, piped, "restore", "-", "--config", config); !strings.HasPrefix(said, "Loaded 1 request, 1 incident and ") {
		t.Error(said)
	}
	if reply := serve(t, config).post(refusals(0, 45)); !strings.Contains(reply, `"accepted":5,"repeated":40`) {
		t.Errorf("the restored bot answers %s", reply)
	}
	if shown := quotabot(t, "", "show", "R1", "--config", config); !strings.Contains(shown, "is waiting for review") {
		t.Error(shown)
	}
}

func TestRestoreRefusesWhatWouldLoseData(t *testing.T) {
	s, dir, config := servedDemo(t, "")
	s.post(refusals(0, 40))
	s.await("R1 is waiting for review")
	whole := filepath.Join(dir, "whole.db")
	quotabot(t, "", "backup", whole, "--config", config)
	content, err := os.ReadFile(whole)
	must(t, err)
	for name, text := range map[string][]byte{"cut.db": content[:len(content)/2], "nearly.db": content[:len(content)-1], "empty.db": nil, "dump.sql": []byte("-- PostgreSQL database dump\n")} {
		must(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	for name, want := range map[string]string{
		"whole.db": "serve is running", "cut.db": "is not a whole file", "nearly.db": "is not a whole file", "empty.db": "none of our tables", "dump.sql": "with psql", "none.db": "there is no backup",
	} {
		var said strings.Builder
		code := run(t.Context(), []string{"restore", filepath.Join(dir, name), "--config", config}, streams{strings.NewReader(""), &said, &said})
		if code != 1 || !strings.Contains(said.String(), want) {
			t.Errorf("%s gives %d: %s", name, code, said.String())
		}
	}
}

func TestVersionAndCompletion(t *testing.T) {
	if !strings.Contains(quotabot(t, "", "version"), "built with go1.") || !strings.Contains(quotabot(t, "", "completion", "bash"), "complete -o") ||
		!strings.HasPrefix(quotabot(t, "", "__complete", "why", "--htc"), "--htcondor") {
		t.Error("one of them says something else")
	}
}

func TestOpenRoutesNameNoTenant(t *testing.T) {
	s, _, _ := servedDemo(t, "")
	_, metrics := s.call(http.MethodGet, "/metrics", "", "")
	if !strings.Contains(metrics, `quotabot_source_up{source="cluster"} 1`) || strings.Contains(metrics, "scope=") {
		t.Errorf("without a token, the metrics are:\n%s", metrics)
	}
	for _, route := range []string{"/healthz", "/readyz"} {
		if _, body := s.call(http.MethodGet, route, "", ""); body != "ok\n" {
			t.Errorf("%s says %q", route, body)
		}
	}
}
