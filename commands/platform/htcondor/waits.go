package htcondor

import (
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/storage"
)

func (p pool) Waiting(before time.Time) (waiters []platform.Waiter) {
	for _, w := range p.Waiters(before, p.progress) {
		waiters = append(waiters, platform.Waiter{Subject: w.Qualified(), Scope: w.Scope, Since: w.Since, Held: w.Job.Status == condor.Held, Judge: func() platform.WaitReason {
			d := p.Judge(condor.Question{Job: w.Job})
			v := platform.WaitReason{}
			v.Cause, v.Resource = d.Cause()
			v.Causes = []quota.Cause{v.Cause}
			for _, b := range d.Blockers {
				v.Causes, v.Gist = append(v.Causes, b.Cause), v.Gist+string(b.Cause)+string(b.Rule)
			}
			return v
		}})
	}
	return waiters
}

func (p pool) OutcomeOf(subject string, told storage.Incident) storage.Outcome {
	ref := condor.ParseRef(subject)
	jobs := p.Jobs(ref)
	switch count := condor.Count(jobs); {
	case p.MayMiss(ref) && (len(jobs) == 0 || ref.Kind == condor.OneGroup), ref.Kind == condor.OneGroup && !p.HasAccounts():
		return ""
	case ref.Kind == condor.OneGroup && p.progress.Starves(ref.Scope) && count.Idle > 0:
		return ""
	case ref.Kind == condor.OneGroup:
		return storage.GroupServed
	case count == condor.Counts{}:
		return storage.JobLeft
	case p.progress.LastStart(ref).After(told.WaitingSince):
		return storage.JobStarted
	case told.Cause == quota.Held && count.Idle > 0:
		return storage.JobReleased
	case count.Idle == 0:
		return storage.JobWithdrawn
	case p.progress.Starves(ref.Scope):
		return storage.OtherCause
	default:
		return ""
	}
}

func (p pool) Watched(subject string) platform.Watchable { return queued{p, condor.ParseRef(subject)} }

func (p pool) LostContact() string { return p.Lost }
