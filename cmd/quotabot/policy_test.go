package main

import (
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/demo"
)

func TestASlipInARuleIsToldWithItsLine(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for rule, says := range map[string]string{
		"{scope: team-example}":                  "needs reviewers, approvals or propose",
		"{scope: '', propose: false}":            "scope is empty",
		"{scope: '[', propose: false}":           "no pattern",
		"{reviewers: [anna]}":                    "did you mean ana?",
		"{approvals: 0}":                         "a person always approves",
		"{approval: 2}":                          "did you mean approvals?",
		"{propose: never}":                       "true or false",
		"{above: 128Gi, approvals: 2}":           "above takes keys and values",
		"{above: {}, approvals: 2}":              "names no size",
		"{above: {memory: 128}, approvals: 2}":   "write 128Gi",
		"{above: {memroy: 128Gi}, approvals: 2}": "check the name",
	} {
		exit, said := s.run(demoCluster+"policy:\n- {propose: true}\n- "+rule, "check")
		if exit != 1 || !hasAll(said, []string{"site.yaml: line 9: ", says}) {
			t.Errorf("%s\nexits %d: %s", rule, exit, said)
		}
	}
}

func TestCheckWarnsOfARuleThatCannotWork(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for rules, says := range map[string]string{
		"{scope: 'taem-*', propose: false}":                                       `"taem-*" under policy matches nothing`,
		"{above: {memory: 128Gi}, approvals: 2}":                                  "fewer reviewers (1) than it needs approvals (2)",
		"{scope: team-example, reviewers: []}":                                    "team-example has fewer reviewers (0)",
		"{above: {pdos: 5}, approvals: 1}":                                        "did you mean pods?",
		"{scope: 'team-*', propose: false}, {scope: team-example, propose: true}": "rule 2 under policy: its propose never counts",
		"{above: {cpu: 8}, approvals: 1}, {above: {cores: 16}, approvals: 1}":     "its approvals never counts",
	} {
		if exit, said := s.run(demoCluster+"policy: ["+rules+"]", "check"); exit != 0 || !strings.Contains(said, says) {
			t.Errorf("%s\nexits %d: %s", rules, exit, said)
		}
	}
	for _, right := range []string{
		demoCluster + "viewers: [ana]\npolicy: [{scope: team-example, propose: true}, {scope: 'team-*', propose: false}, {above: {memory: 1 TB, cpu: 0.5}, approvals: 1}]",
		"name: a\nfrom: ci\npolicy: [{scope: 'ml/*', above: {maxCapacity: 100, gpu: 8, N2_CPUS: 512}, reviewers: [ana]}]",
		"name: a\nfrom: " + demo.GridFolder + "\npolicy: [{scope: 'group_*', above: {cores: 100}, reviewers: [ana]}]",
	} {
		if exit, said := s.run(right, "check"); exit != 0 || strings.Contains(said, "policy") {
			t.Errorf("%s\nexits %d: %s", right, exit, said)
		}
	}
}
