package notify

import (
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// The incidents of jobs that a live source shows to be waiting.

func waitingJob(l storage.Line) Text { return waiterName(l.Subject) }

// waiterName shortens a qualified name, which ends alike on every platform.
func waiterName(subject string) Text {
	last := subject[strings.LastIndex(subject, "/")+1:]
	if _, id, ofSchedd := strings.Cut(last, "#"); ofSchedd {
		return sayf("job %s", id)
	}
	return name(last)
}

// waitingFor ends a sentence that starts with a job.
func waitingFor(t storage.Topic) Text { return waitingForWall(t.Cause, t.Resource) }

func waitingForWall(cause quota.Cause, r quota.Resource) Text {
	switch cause {
	case quota.OverQuota:
		return "for quota" + when(r != "", " ("+noun(r)+")")
	case quota.OverJobCap:
		return sayf("for asking for more %s than one job may have", r)
	case quota.NoRoomNow:
		return sayf("for free %s on a worker", r)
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
	m.say(sayf("It has been waiting since %s. I will say here when %s.", moment(v.WaitingSince), either(strings.Contains(v.Owner, "/group/"), "its group no longer starves", "it starts")))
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
	case storage.JobLeft:
		return sayf("%s is resolved: %s has left the queue.", v.ID, job)
	case storage.JobReleased:
		return sayf("%s is resolved: %s has been released.", v.ID, job)
	case storage.GroupServed:
		return sayf("%s is resolved: %s no longer starves.", v.ID, job)
	case storage.OtherCause:
		return sayf("%s is closed: %s still waits, but for something else, which has a message of its own.", v.ID, job)
	case storage.JobUnclear:
		return sayf("%s is closed: %s no longer waits for that, but I cannot tell that it runs. To see why: `/why %s`", v.ID, job, word(v.Lines[0].Subject))
	case storage.Unwatched:
		return sayf("%s is closed: I no longer follow the cluster of %s.", v.ID, job)
	default:
		return sayf("%s is resolved: %s no longer asks to run.", v.ID, job)
	}
}
