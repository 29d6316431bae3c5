package kubernetes

import (
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// watchBegins says how a job stands when someone asks to hear of it.
func watchBegins(d kube.Diagnosis, done bool) prose.Message {
	m := prose.New(jobWords{d}.headline())
	m.Say(stale(d.Sight))
	if d.Doubt != nil && d.Doubt.Said != "" {
		m.Say(prose.Sayf("The cluster says: %s", prose.Quoted(d.Doubt.Said)))
	}
	if done {
		m.Say(prose.Either(d.Doubt == nil, "So there is nothing to wait for.", "So there is nothing more that I can follow."))
	}
	return m
}

// startedAnswer says that a job has its workers.
func startedAnswer(d kube.Diagnosis, more bool) prose.Message {
	j := jobWords{d}
	next := prose.When(more, "I will say when it ends.")
	switch {
	case d.Doubt != nil:
		m := prose.New(j.headline())
		j.explainDoubt(&m)
		m.Say(next)
		return m
	case d.Stalled != "" || d.Killed != nil || d.OwnerStuck || d.Job == d.Maker:
		return prose.New(j.headline(), next)
	default:
		where := prose.Either(d.Placed == 1,
			prose.Sayf(", on the worker %s", d.Node),
			prose.Sayf(": all %s of its pods have a worker", prose.Number(d.Placed)))
		return prose.New(prose.Sayf("%s has started%s.", d.Job.Name, where), next)
	}
}

// finishedAnswer says how a job, or a CronJob's run, has ended, and what helps.
func finishedAnswer(v jobView) prose.Message {
	if v.State != kube.NextRun {
		return jobAnswer(v).WithoutChart()
	}
	if v.End == nil {
		return prose.New(prose.Sayf("The run of %s is over, and what is left of it does not tell how it went.", v.Job.Name))
	}
	// The answer is about the run that ended, not about what the next one would meet.
	v.Verdict = quota.Ended
	v.Blockers = nil
	v.Reported = nil
	v.Said = ""
	m := jobAnswer(v).WithoutChart()
	m.Blocks[0].Items[0] = "The run of " + m.Headline()
	return m
}

// fateOf says how a job stands after its request has taken effect.
func fateOf(d kube.Diagnosis) *answer.Fate {
	if d.Verdict == quota.Running && d.Stalled == "" && d.Killed == nil {
		return &answer.Fate{Verdict: d.Verdict, Words: prose.Sayf("%s has started.", d.Job.Name)}
	}
	return &answer.Fate{Verdict: d.Verdict, Words: jobWords{d}.headline()}
}
