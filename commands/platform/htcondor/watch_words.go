package htcondor

import (
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// watchAnswer says how a job stands when someone asks to hear of it, or when that has changed.
func watchAnswer(v jobView, news bool) prose.Message {
	switch {
	case news && v.Verdict == quota.Running:
		where := prose.When(v.Machine != "", prose.Sayf(", on %s", v.Machine))
		return prose.New(prose.Sayf("Job %s has started%s. I will say when it ends.", v.Name, where))
	case news:
		return jobAnswer(v).WithoutChart()
	default:
		return prose.New(v.headline(), answer.StaleSince(v.Lost, v.AsOf))
	}
}

// leftQueue is the end of a job that the schedd no longer has.
func leftQueue(ref condor.Ref) prose.Message {
	return prose.New(prose.Sayf("Job %[1]s has left the queue. To see how it ended: `condor_history %[1]s`", ref.ID()))
}

// fateOf is that of an HTCondor job or, where none was found waiting, of a user's or a group's.
func fateOf(v jobView, found bool, who string) *answer.Fate {
	if !found {
		return &answer.Fate{Verdict: quota.Running, Words: prose.Sayf("No job of %s is waiting any more.", who)}
	}
	words := prose.Either(v.Verdict == quota.Running, prose.Sayf("Job %s has started.", v.Name), v.headline())
	return &answer.Fate{Verdict: v.Verdict, Words: words}
}
