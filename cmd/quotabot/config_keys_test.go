package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/demo"
)

// site is a folder with the demo's files.
type site struct {
	t   *testing.T
	dir string
}

func newSite(t *testing.T) site {
	t.Helper()
	s := site{t, t.TempDir()}
	must(t, demo.Write(s.dir))
	return s
}

// run configures one source, whose lines start at line 5, and runs a command on it.
func (s site) run(source string, args ...string) (exit int, said string) {
	s.t.Helper()
	path := filepath.Join(s.dir, "site.yaml")
	text := "events_token: example\npeople: {ana: {}}\nsources:\n  - reviewers: [ana]\n    " + strings.ReplaceAll(source, "\n", "\n    ") + "\n"
	must(s.t, os.WriteFile(path, []byte(text), 0o600))
	var out bytes.Buffer
	exit = run(s.t.Context(), append(args, "--config", path), streams{strings.NewReader(""), &out, &out})
	return exit, out.String()
}

const demoCluster = "name: a\nfrom: " + demo.ClusterFile + "\n"

func TestAKeyThatDoesNothingIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const pools, quotas, condor = "name: a\nfrom: ci\n", "name: a\nlimits: [{metric: CPUS, value: 8}]\n", "name: a\nfrom: " + demo.GridFolder + "\n"
	for source, says := range map[string]string{
		demoCluster + "limits: [{metric: CPUS, value: 8}]":     "limits does nothing",
		demoCluster + "reserve_percent: 0":                     "reserve_percent does nothing",
		demoCluster + "projects: {a: b}":                       "projects does nothing",
		demoCluster + "files: [{path: a, labels: [b]}]":        "files: labels does nothing without forge",
		demoCluster + "files: [{path: a, reviewers: [ana]}]":   "files: reviewers does nothing without forge",
		"name: a\nkubernetes: {kubeconfig: none}\nrefresh: 1m": "refresh does nothing for a running cluster",
		condor + "environment: production":                     "environment does nothing for an HTCondor pool's dump",
		condor + "files: [{path: a, scope: physics}]":          "files: scope does nothing",
		condor + "files: [{path: a}, {path: b}]":               "files: a second entry does nothing",
		pools + "refresh: 1m":                                  "refresh does nothing for worker pools from files",
		pools + "remedies: {retirement: 1h}":                   "remedies does nothing",
		pools + "files: [{path: a, values: {b: c}}]":           "files: values does nothing",
		pools + "files: [{path: '{scope}.yml'}]":               "files: {scope} in a path does nothing",
		quotas + "look_back: 3d":                               "look_back does nothing for cloud quotas without worker pools",
		quotas + "files: [{path: a}]":                          "files does nothing",
	} {
		for _, command := range []string{"check", "serve"} {
			if exit, said := s.run(source, command); exit != 1 || !hasAll(said, []string{"site.yaml: line 7: ", says}) {
				t.Errorf("%s of\n%s\nexits %d: %s", command, source, exit, said)
			}
		}
	}
	for _, source := range []string{
		pools + "warn_percent: 80\naudit: '@daily'\nreserve_percent: 5\nlook_back: 3d", condor + "remedies: {retirement: 1h}", quotas + "warn_percent: 80",
		demoCluster + "warn_percent: 90", condor + "warn_percent: 90",
	} {
		if exit, said := s.run(source, "check"); exit != 0 {
			t.Errorf("%s\nis refused: %s", source, said)
		}
	}
}

func TestCheckHoldsFilesAndPatternsAgainstTheSource(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, c := range []struct {
		keys string
		exit int
		says string
	}{
		{"files: [{repository: gone, path: 'deploy/{scope}.yaml'}]", 1, "gone/deploy/{scope}.yaml does not exist for any namespace"},
		{"files: [{path: 'deploy/{scope}.yml'}]", 1, "does not exist for any namespace"},
		{"files: [{scope: 'tool-*', path: 'deploy/{scope}.yaml'}]", 1, "deploy/tool-"},
		{"files: [{path: deploy/gone.yaml}]", 1, "gone.yaml"},
		{"files: [{path: 'deploy/{scope}.yaml'}]", 0, "of the namespaces that have a quota, such as t"},
		{"files: [{path: deploy/tools.yaml}, {scope: team-example, path: deploy/team-example.yaml}]", 0, "team-example.yaml under files is never used"},
		{"owners: {team-exampl: [ana]}", 0, `"team-exampl" under owners matches nothing that the source has now; did you mean team-example`},
		{"routes: [{scope: 'taem-*', alerts: [terminal]}]", 0, `"taem-*" under routes matches nothing`},
	} {
		if exit, said := s.run(demoCluster+c.keys, "check"); exit != c.exit || !strings.Contains(said, c.says) {
			t.Errorf("%s\nexits %d: %s", c.keys, exit, said)
		}
	}
	right := "owners: {'team-*': [ana]}\nroutes: [{scope: 'tool-*/*', alerts: [terminal]}]\nfiles: [{scope: team-example, path: 'deploy/{scope}.yaml'}]"
	if exit, said := s.run(demoCluster+right, "check"); exit != 0 || strings.Contains(said, "warning") {
		t.Errorf("a right configuration exits %d: %s", exit, said)
	}
}

func TestCheckNamesARequestWhoseSourceIsGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	if exit, said := s.run(demoCluster, "request", "team-example", "total=64Gi"); exit != 0 {
		t.Fatal(said)
	}
	_, said := s.run("name: b\nfrom: "+demo.ClusterFile, "check")
	if !strings.Contains(said, "warning  requests: R1 is open, but its source a is gone") {
		t.Error(said)
	}
}

func TestTheAutoscalersPlaceMustBeAName(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for place, says := range map[string]string{
		"{namespace: Auto_Scaling}":               "is no namespace",
		"{status_config_map: autoscaling/scaler}": "without its namespace",
	} {
		if exit, said := s.run("name: a\nkubernetes: {kubeconfig: none, autoscaler: "+place+"}", "check"); exit != 1 || !hasAll(said, []string{says}) {
			t.Errorf("%s exits %d: %s", place, exit, said)
		}
	}
}
