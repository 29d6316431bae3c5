package htcondor

import (
	"errors"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/storage"
)

// Waiter implements platform.WaiterNamer.
func (Platform) Waiter(subject string) (notify.Waiter, bool) {
	ref := condor.ParseRef(subject)
	switch {
	case ref.Kind == condor.OneGroup:
		return notify.Waiter{Name: prose.Plainly(ref.Name), Awaited: "its group no longer starves"}, true
	case ref.ID() != ref.Name: // it has its schedd's name too
		return notify.Waiter{Name: prose.Sayf("job %s", ref.ID()), Awaited: "it starts"}, true
	default:
		return notify.Waiter{}, false
	}
}

// Waiting implements platform.Queue.
func (p pool) Waiting(before time.Time) (waiters []platform.Waiter) {
	for _, w := range p.Waiters(before, p.progress) {
		waiters = append(waiters, platform.Waiter{
			Subject: w.Qualified(),
			Scope:   w.Scope,
			Since:   w.Since,
			Held:    w.Job.Status == condor.Held,
			Judge:   func() platform.WaitReason { return p.waitReason(w) },
		})
	}
	return waiters
}

func (p pool) waitReason(w condor.Waiter) platform.WaitReason {
	d := p.Judge(condor.Question{Job: w.Job})
	var reason platform.WaitReason
	reason.Cause, reason.Resource = d.Cause()
	reason.Causes = []quota.Cause{reason.Cause}
	for _, b := range d.Blockers {
		reason.Causes = append(reason.Causes, b.Cause)
		reason.Fingerprint += string(b.Cause) + string(b.Rule)
	}
	if w.Kind != condor.OneGroup { // a sweep is many clusters that one user has submitted
		reason.Likeness = []string{string(w.Job.Account) + " " + reason.Fingerprint}
	}
	return reason
}

// OutcomeOf implements platform.Queue.
func (p pool) OutcomeOf(subject string, told storage.Incident) storage.Outcome {
	ref := condor.ParseRef(subject)
	jobs := p.Jobs(ref)
	count := condor.Count(jobs)
	isGroup := ref.Kind == condor.OneGroup
	switch {
	case p.MayMiss(ref) && (len(jobs) == 0 || isGroup):
		return ""
	case isGroup && !p.HasAccounts():
		return ""
	case isGroup && p.progress.Starves(ref.Scope) && count.Idle > 0:
		return ""
	case isGroup:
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

// Watched implements platform.Watcher.
func (p pool) Watched(subject string) platform.Watchable { return queued{p, condor.ParseRef(subject)} }

// LostContact implements platform.Watcher.
func (p pool) LostContact() error {
	if p.Lost == "" {
		return nil
	}
	return errors.New(p.Lost)
}
