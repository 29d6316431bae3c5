package htcondor

import (
	"strconv"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// ReadMessage implements platform.Explainer.
func (Platform) ReadMessage(line string) []quota.Finding { return condor.ReadMessage(line) }

// Explain implements platform.Explainer.
func (Platform) Explain(f quota.Finding) (answer.Explained, bool) {
	if f.Platform != quota.HTCondor {
		return answer.Explained{}, false
	}
	return answer.Explained{Finding: f, Clause: reported(f), Advice: adviceOn(f)}, true
}

// ExplainOutput implements platform.OutputReader, for condor_userprio and condor_q -better-analyze.
func (Platform) ExplainOutput(text string) (platform.Answer, bool) {
	tables := condor.ReadPasted(text)
	if tables == nil {
		return platform.Answer{}, false
	}
	return platform.Answer{Message: pastedAnswer(tables), Report: pastedReport(tables)}, true
}

// reported is a clause that says what a message reports.
func reported(f quota.Finding) prose.Text {
	switch {
	case f.Rule == condor.SaidHoldCode:
		code, _ := strconv.Atoi(f.Detail) // a message without one has no known cause
		return prose.Joined([]prose.Text{"the job is on hold", holdCauses[code]}, ": ")
	case f.Rule == condor.SaidConcurrencyLimit:
		return prose.Sayf("as many jobs are running as the concurrency limit %s allows", f.Resource)
	case f.Rule == condor.SaidQueueLimit:
		return prose.Sayf("the jobs were refused: they would be more than the schedd's limit %s allows", f.Name)
	case f.Rule == condor.SaidNoPreemption:
		return "the machines are busy, and the pool's rules do not let this job displace another"
	case f.Rule == condor.SaidNoMatch:
		return "the cause is unknown: HTCondor says this of a job that is too large, has a typo, is over quota or just has to wait"
	case f.Limit != nil:
		return "the job is on hold: it used more memory than its limit of " + prose.Size(quota.Memory, *f.Limit)
	default:
		return "the job is on hold: it used more memory than it asked for"
	}
}

// adviceOn says what follows from a finding, and what to do.
func adviceOn(f quota.Finding) prose.Text {
	switch {
	case f.Cause == quota.Held && f.Resource == quota.Memory:
		sample := prose.When(f.Detail != "",
			prose.Sayf("The %s MB that it reports is only the last sample; the job needs more than its limit. ", f.Detail))
		return sample + prose.Sayf("Raise it with `condor_qedit JOB RequestMemory MEGABYTES`, and then `condor_release JOB`.")
	case f.Rule == condor.SaidQueueLimit:
		return prose.Sayf("Submit fewer at a time, as with `max_materialize`.")
	case f.Cause == quota.Held && f.Lasting:
		return prose.Sayf("Mend the cause, and then `condor_release JOB`.")
	case f.Cause == quota.Held || f.Cause == "":
		return ""
	default:
		return "It starts when other jobs end."
	}
}
