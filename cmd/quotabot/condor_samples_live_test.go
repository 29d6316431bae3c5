//go:build live

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/commands/platform/htcondor"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// trueCauses has the verdict and the main wall of each recorded pool whose job is stuck, and words that its answer needs.
var trueCauses = map[string][]string{
	"claim-reuse":                  {"waiting policy/claim-reuse", "CLAIM_WORKLIFE"},
	"concurrency-limit":            {"waiting over-quota/concurrency-limit", "MATLAB_LIMIT"},
	"evicted-one-start-only":       {"blocked no-eligible-machine/requirements", "start only once"},
	"group-at-quota":               {"waiting over-quota/group-quota", "8 cores free", "fix=quota", "fix=surplus"},
	"held-memory":                  {"blocked held/hold-code-21", "293 MB", "condor_qedit 1.0 RequestMemory 512", "condor_release 1.0"},
	"multicore-defrag-cpus-only":   {"waiting policy/fragmentation", "only 8 cores and 22,528 MB"},
	"multicore-defrag-no-rate":     {"waiting policy/fragmentation", "drains nothing"},
	"multicore-hole-stolen":        {"waiting policy/fragmentation", "served first take it"},
	"multicore-starved":            {"waiting policy/fragmentation", "More quota would not help", "fix=drain"},
	"preempt-as-posted":            {"waiting policy/preemption-rule", "SubmitterUserPrio", "2 slots are that large"},
	"preempt-not-considered":       {"waiting policy/preemption-off", "NEGOTIATOR_CONSIDER_PREEMPTION"},
	"preempt-slots-too-small":      {"waiting policy/slots-too-small", "ALLOW_PSLOT_PREEMPTION", "evict 2 jobs"},
	"quota-consumption-policy":     {"waiting over-quota/group-quota"},
	"quota-overshoot-no-leftovers": {"waiting over-quota/group-quota"},
	"requirements-typo":            {"blocked no-eligible-machine/requirements", "If you meant `HasGluster`"},
	"start-rejects":                {"blocked no-eligible-machine/start", "ProjectName"},
	"too-large":                    {"blocked too-large/", "16,384 MB"},
	"too-large-combined":           {"blocked too-large/combination", "RequestCpus 4", "RequestMemory 8192"},
}

func TestSampleCondorPools(t *testing.T) {
	tables, _ := filepath.Glob(shared(t, "cases/htcondor/*/matches.tsv"))
	if len(tables) <= len(trueCauses) {
		t.Fatalf("only %d cases", len(tables))
	}
	for _, table := range tables {
		folder, rows := filepath.Dir(table), strings.Split(strings.TrimSpace(read(t, table)), "\n")[1:]
		t.Run(filepath.Base(folder), func(t *testing.T) {
			snap := rig.Saved[*htcondor.Snapshot](t, folder)
			for _, row := range rows {
				id, _, _ := strings.Cut(row, "\t")
				if !slices.ContainsFunc(snap.Pool.Matches(snap.Pool.Jobs(condor.Ref{Name: id})[0]), func(m condor.Match) bool {
					return row == fmt.Sprintf("%s\t%s\t%t\t%t", id, m.Slot, m.ByJob, m.BySlot)
				}) {
					t.Errorf("we do not agree with: %s", row)
				}
			}
			id, _, _ := strings.Cut(rows[0], "\t")
			report := decoded[struct {
				Verdict  quota.Verdict
				Blockers []struct{ Cause, Rule string }
			}](t, quotabot(t, "", "why", id, "--json", "--from", folder))
			got, want := string(report.Verdict), trueCauses[filepath.Base(folder)]
			if b := report.Blockers; len(b) > 0 {
				main := b[max(slices.IndexFunc(b, func(b struct{ Cause, Rule string }) bool { return b.Cause == "policy" }), 0)]
				got += " " + main.Cause + "/" + main.Rule
			}
			if strings.HasPrefix(read(t, filepath.Join(folder, "expected.md")), "Not stuck") {
				want = []string{"running", "is not stuck"}
			}
			if answer := quotabot(t, "", "why", id, "details", "--from", folder); len(want) == 0 || got != want[0] || !hasAll(answer, want[1:]) {
				t.Errorf("got %s:\n%s\nwant %q", got, answer, want)
			}
		})
	}
}

func TestSampleMail(t *testing.T) {
	mail := read(t, shared(t, "cases/htcondor/pasted-from-mail.txt"))
	for how, text := range map[string]string{
		"as it is": mail, "from Windows": strings.ReplaceAll(mail, "\n", "\r\n"), "quoted": "> > " + strings.ReplaceAll(mail, "\n", "\n> > "),
		"on one line": strings.Join(strings.Fields(mail), " "), "with hard spaces": strings.ReplaceAll(mail, "  ", "\u00a0 "),
	} {
		want := []string{"The likely cause is fragmentation", "79.6%", "19.8%", "0.5%", "More quota cannot help group_cms", "can never run again", "Cpus >= 8 && Memory >= 24064",
			"GROUP_AUTOREGROUP = false", "2,029 cores idle", "does not show why group_atlas fares better than group_cms"}
		if answer := quotabot(t, text, "explain"); !hasAll(answer, want) {
			t.Errorf("%s:\n%s", how, answer)
		}
	}
}
