package notify

import (
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

// The incidents of jobs that a live source shows to be waiting.

func waitingJob(l storage.Line) Text { return name(kube.ParseRef(l.Subject).Name) }

// waitingFor ends a sentence that starts with a job.
func waitingFor(t storage.Topic) Text {
	switch t.Cause {
	case quota.OverQuota:
		return "for quota" + when(t.Resource != "", " ("+noun(t.Resource)+")")
	case quota.OverJobCap:
		return sayf("for asking for more %s than one job may have", t.Resource)
	case quota.NoRoomNow:
		return sayf("for free %s on a worker", t.Resource)
	case quota.TooLarge:
		return "for a worker that is large enough"
	case quota.NoEligibleMachine:
		return "for a worker that is open to it"
	case quota.PoolAtMax:
		return "for a pool of workers that is at its maximum"
	case quota.StockOut:
		return "for a machine that the cloud has run out of"
	case quota.Storage:
		return "for its storage"
	case quota.InvalidRequest:
		return "for settings that the cluster accepts"
	case quota.Held, quota.Policy:
		return "for the cluster to let it through"
	default:
		return "for no reason that I can find"
	}
}

// waitOpening is the start of such an incident's message, with the analysis.
func (v IncidentView) waitOpening() Message {
	waiting := each(v.Waiting(), waitingJob)
	switch {
	case !v.ResolvedAt.IsZero():
		return message(v.waitResolved(), sayf("%s had been waiting since %s, lately %s.", either(len(v.Lines) == 1, "It", "They"), moment(v.WaitingSince), waitingFor(v.Topic)))
	case v.Owner == storage.SeveralOwners:
		m := message(sayf("%s in %s: %s waiting %s.", v.ID, v.Scope, either(len(waiting) == 1, "1 more job is", number(len(waiting))+" more jobs are"), waitingFor(v.Topic)))
		m.say(sayf("So many jobs wait for that here that the rest share this message: %s.", listed(waiting, "and")))
		return m.Then(v.Analysis)
	case !v.OfJob:
		return message(sayf("%s in %s: %s has been waiting %s since %s.", v.ID, v.Scope, waitingJob(v.Lines[0]), waitingFor(v.Topic), moment(v.WaitingSince)))
	}
	m := message(sayf("%s in %s: %s", v.ID, v.Scope, v.Analysis.Headline())).Then(Message{Blocks: v.Analysis.Blocks[1:]})
	m.say(sayf("It has been waiting since %s. I will say here when it starts.", moment(v.WaitingSince)))
	return m
}

func (v IncidentView) waitResolved() Text {
	if len(v.Lines) != 1 {
		return sayf("%s is resolved: none of its %s waits for that any more.", v.ID, counted(len(v.Lines), "job"))
	}
	job := waitingJob(v.Lines[0])
	switch v.Lines[0].Outcome {
	case storage.JobStarted:
		return sayf("%s is resolved: %s has started.", v.ID, job)
	case storage.JobEnded:
		return sayf("%s is resolved: %s has ended.", v.ID, job)
	case storage.JobGone:
		return sayf("%s is resolved: %s has been deleted.", v.ID, job)
	case storage.OtherCause:
		return sayf("%s is closed: %s still waits, but for something else, which has a message of its own.", v.ID, job)
	case storage.Unwatched:
		return sayf("%s is closed: I no longer follow the cluster of %s.", v.ID, job)
	default:
		return sayf("%s is resolved: %s no longer asks for a pod.", v.ID, job)
	}
}
