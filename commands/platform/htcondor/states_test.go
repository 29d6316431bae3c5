package htcondor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/quotabot/quotabot/fixtures/condordump"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// drawCondorPool makes a small pool in any state, and the job to ask about.
func drawCondorPool(t *rapid.T) (*condordump.Pool, *condordump.Job) {
	oneOf := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
	pool := condordump.New(time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC), 0)
	pool.Config += oneOf("settings", "", "PREEMPTION_REQUIREMENTS = True\n", "PREEMPTION_REQUIREMENTS = RemoteUserPrio > SubmittorPrio\n",
		"DAEMON_LIST = MASTER DEFRAG\n", "LICENCE_LIMIT = 0\n", "LICENCE_LIMIT = 1\n", "GROUP_NAMES = a b\nGROUP_QUOTA_a = 4\nGROUP_QUOTA_b = 8\n")
	if rapid.Bool().Draw(t, "groups") {
		surplus := oneOf("surplus", "no", "byquota", "regroup")
		pool.Groups = []condordump.Group{{Name: "a", Quota: float64(rapid.IntRange(0, 12).Draw(t, "quota")), Surplus: surplus}, {Name: "b", Quota: 8, Surplus: surplus}}
	}
	other := condordump.Job{Account: oneOf("other", "b.bo", "a.al", "a.ana"), Cores: 1, Memory: 1024, Ad: oneOf("other's limit", "", `ConcurrencyLimits = "licence"`)}
	for _, machine := range pool.Add(rapid.IntRange(0, 3).Draw(t, "machines"), 8, 16384) {
		machine.Ad = oneOf("machine", "", "", "", "Start = false", `Start = TARGET.Owner == "bo"`, "Draining = true", "Start = unknownFunction()")
		if running := rapid.SampledFrom([]int{0, 5, 8, 8, 8}).Draw(t, "running"); running > 0 {
			pool.Run(running, other, machine)
		}
	}
	pool.Submit(rapid.IntRange(0, 4).Draw(t, "waiting"), other)
	held := func(code int, reason string) string {
		return fmt.Sprintf("JobStatus = 5\nHoldReasonCode = %d\nHoldReason = %q\nMemoryUsage = 3000", code, reason)
	}
	state := oneOf("state", "", "", "", held(1, ""), held(6, "Failed to execute 'x'"), held(16, "Spooling"), held(34, "gone over memory limit"), held(99, ""), "JobStatus = 3", "JobStatus = 4")
	more := oneOf("more", "", "", `ConcurrencyLimits = "licence"`, "RequestGPUs = 1", "JobUniverse = 7", "NumJobStarts = 1", `RequestMemory = "much"`, "RequestCpus = 0")
	job := condordump.Job{
		Account: "a.ana", Ad: state + "\n" + more,
		Cores:    rapid.SampledFrom([]int{1, 4, 8, 64}).Draw(t, "cores"),
		Memory:   rapid.SampledFrom([]int{2048, 16384, 900000}).Draw(t, "memory"),
		Requires: oneOf("requires", "", "", "", `OpSys == "WINDOWS"`, "HasTypo", "NumJobStarts == 0"),
	}
	return pool, pool.Submit(rapid.IntRange(1, 2).Draw(t, "jobs"), job)[0]
}

func TestEveryStateOfAnHTCondorJobHasWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dump, job := drawCondorPool(t)
		pool, err := dump.Load()
		if err != nil {
			t.Fatal(err)
		}
		for _, sizes := range []quota.Amounts{nil, {quota.CPU: 6 * quota.Core}} {
			question := condor.Question{Job: pool.Jobs(pool.Find(job.ID())[0])[0], Sizes: sizes}
			view := jobView{Diagnosis: pool.Diagnose(question), Planned: sizes != nil, Details: true}
			answer := prose.Plain{}.Render(jobAnswer(view))
			jobReport(view)
			isHeld := question.Job.Status == condor.Held && sizes == nil
			if strings.Contains(answer, "is on hold") != isHeld || strings.Contains(answer, "%!") || !strings.Contains(answer, job.ID()) {
				t.Fatalf("held: %t, and the answer is:\n%s", isHeld, answer)
			}
		}
	})
}
