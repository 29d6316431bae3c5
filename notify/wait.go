package notify

import (
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// The incidents of jobs that a live source shows to be waiting.

// Waiter is what waits in an incident or is watched, in its platform's words.
type Waiter struct {
	Name    prose.Text // such as "job 12.0"
	Awaited prose.Text // the end of its wait, such as "it starts"
}

// WaiterOf words the subject of an incident's line.
type WaiterOf func(subject string) Waiter

// waitingFor ends a sentence that starts with a job.
func waitingFor(t storage.Topic) prose.Text { return answer.WaitingForWall(t.Cause, t.Resource) }

// waitOpening is the start of such an incident's message, with the analysis.
func (v IncidentView) waitOpening() prose.Message {
	waiting := prose.Each(v.Waiting(), func(l storage.Line) prose.Text { return v.WaiterOf(l.Subject).Name })
	switch {
	case !v.ResolvedAt.IsZero():
		return prose.New(v.waitResolved(),
			prose.Sayf("%s had been waiting since %s, lately %s.",
				prose.Either(len(v.Lines) == 1, "It", "They"), prose.Moment(v.WaitingSince), waitingFor(v.Topic)))
	case v.Owner == storage.SeveralOwners:
		m := prose.New(prose.Sayf("%s in %s: %s waiting %s.", v.ID, v.Scope,
			prose.Either(len(waiting) == 1, "1 more job is", prose.Number(len(waiting))+" more jobs are"), waitingFor(v.Topic)))
		m.Say(prose.Sayf("So many jobs wait for that here that the rest share this message: %s.", prose.Listed(waiting, "and")))
		return m.Then(v.Analysis)
	case len(v.Lines) > 1:
		m := prose.New(prose.Sayf("%s in %s: %s waiting %s.", v.ID, v.Scope,
			prose.Either(len(waiting) == 1, "1 job is", prose.Number(len(waiting))+" jobs are"), waitingFor(v.Topic)))
		m.Say(prose.Sayf("This one message stands for %s, and for any that join them. The first began to wait at %s.",
			prose.Listed(waiting, "and"), prose.Moment(v.WaitingSince)))
		return m.Then(v.Analysis)
	case !v.OfJob:
		return prose.New(prose.Sayf("%s in %s: %s has been waiting %s since %s.",
			v.ID, v.Scope, v.WaiterOf(v.Lines[0].Subject).Name, waitingFor(v.Topic), prose.Moment(v.WaitingSince)))
	}
	m := prose.New(prose.Sayf("%s in %s: %s", v.ID, v.Scope, v.Analysis.Headline())).Then(prose.Message{Blocks: v.Analysis.Blocks[1:]})
	awaited := v.WaiterOf(v.Owner).Awaited
	m.Say(prose.Sayf("It has been waiting since %s. I will say here when %s.", prose.Moment(v.WaitingSince), awaited))
	return m
}

func (v IncidentView) waitResolved() prose.Text {
	if len(v.Lines) != 1 {
		return prose.Sayf("%s is resolved: none of its %s waits for that any more.", v.ID, prose.Counted(len(v.Lines), "job"))
	}
	job := v.WaiterOf(v.Lines[0].Subject).Name
	switch v.Lines[0].Outcome {
	case storage.JobStarted:
		return prose.Sayf("%s is resolved: %s has started.", v.ID, job)
	case storage.JobEnded:
		return prose.Sayf("%s is resolved: %s has ended.", v.ID, job)
	case storage.JobGone:
		return prose.Sayf("%s is resolved: %s has been deleted.", v.ID, job)
	case storage.JobLeft:
		return prose.Sayf("%s is resolved: %s has left the queue.", v.ID, job)
	case storage.JobReleased:
		return prose.Sayf("%s is resolved: %s has been released.", v.ID, job)
	case storage.GroupServed:
		return prose.Sayf("%s is resolved: %s no longer starves.", v.ID, job)
	case storage.OtherCause:
		return prose.Sayf("%s is closed: %s still waits, but for something else, which has a message of its own.", v.ID, job)
	case storage.JobUnclear:
		return prose.Sayf("%s is closed: %s no longer waits for that, but I cannot tell that it runs. To see why: `/why %s`",
			v.ID, job, prose.QuoteName(v.Lines[0].Subject))
	case storage.Unwatched:
		return prose.Sayf("%s is closed: I no longer follow the cluster of %s.", v.ID, job)
	default:
		return prose.Sayf("%s is resolved: %s no longer asks to run.", v.ID, job)
	}
}
