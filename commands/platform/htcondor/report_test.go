package htcondor

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/condordump"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota/condor"
)

func reportHas(t *testing.T, r answer.Report, want string) {
	t.Helper()
	got, err := json.Marshal(r)
	if err != nil || !strings.Contains(string(got), want) {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestTheJSONHasWhatTheTextQuotes(t *testing.T) {
	for want, job := range map[string]condordump.Job{
		`"said":"No such file: sample.dat"`:                                     {Ad: "JobStatus = 5\nHoldReasonCode = 13\nHoldReason = \"No such file: sample.dat\""},
		`"attribute":"Site","offered":["\"north\""]}`:                           {Requires: `TARGET.Site == "elsewhere"`},
		`"attribute":"Site","offered":["\"north\""],"likely_value":"\"north\""`: {Requires: `TARGET.Site == "nort"`},
		`"attribute":"HasScrach","likely_attribute":"HasScratch"`:               {Requires: "TARGET.HasScrach"},
	} {
		dump := condordump.New(time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC), 0)
		dump.Add(1, 8, 16384)[0].Ad = "Site = \"north\"\nHasScratch = true"
		job.Account, job.Cores, job.Memory = "ana", 1, 1024
		id := dump.Submit(1, job)[0].ID()
		pool, err := dump.Load()
		if err != nil {
			t.Fatal(err)
		}
		reportHas(t, jobReport(jobView{Diagnosis: pool.Diagnose(condor.Question{Job: pool.Jobs(pool.Find(id)[0])[0]})}), want)
	}
}

// The layout is that of HTCondor 24.4 and later.
func TestAnAnalysisWithTheColumnIfDrained(t *testing.T) {
	const table = `Job 2.000 defines the following attributes:
    RequestCpus = 8
    RequestMemory = 2000 (mb)
         Slots      If
Step   Matched   Drained  Condition
----- --------- --------- ---------
[0]           3         3  TARGET.Memory >= RequestMemory
[1]           %d         3  TARGET.Cpus >= RequestCpus
[2]           %[1]d         3  [0] && [1]

002.000:  Run analysis summary ignoring user priority.  Of 4 slots on 4 machines,
`
	const summary = `0 slots are rejected by your job's requirements
      1 slots reject your job because of their own requirements
      %d slots match and are willing to run your job
`
	analysis := func(willing int) string { return fmt.Sprintf(table, willing) + fmt.Sprintf(summary, willing) }
	const drained, noBlocker = "3 slots would match if drained\n", `"blockers":[]`
	for _, c := range []struct{ text, says, report string }{
		{analysis(0) + drained, "No slot has room for job 2.0 now: none has 8 cores free.", `"blockers":[{"cause":"no-room-now","resource":"cpu","asked":8}]`},
		{fmt.Sprintf(summary, 0) + drained, "No slot has room for the job now.", `"blockers":[{"cause":"no-room-now"}]`},
		{fmt.Sprintf(summary, 0) + "3 slots match but are serving other users", "No slot has room", `"verdict":"waiting"`},
		{analysis(2) + drained, "so many have room for it now", noBlocker},
		{analysis(0), "1 refuses it", noBlocker},
		{analysis(0) + drained + "002.000:  Job is running.", "job 2.0 is running", noBlocker},
	} {
		got, _ := Platform{}.ExplainOutput(c.text)
		text := prose.Plain{}.Render(got.Message)
		if !strings.Contains(text, c.says) || strings.Contains(text, "if they were empty") {
			t.Errorf("want %q in:\n%s", c.says, text)
		}
		reportHas(t, got.Report, c.report)
	}
}
