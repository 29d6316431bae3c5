package kubernetes

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

// Waiting implements platform.Queue.
func (c cluster) Waiting(time.Time) (waiters []platform.Waiter) {
	for _, w := range c.Waiters() {
		waiters = append(waiters, platform.Waiter{
			Subject: w.Owner.Qualified(),
			Scope:   w.Owner.Namespace,
			Since:   w.Since,
			Refused: w.Refused,
			Judge:   func() platform.WaitReason { return c.judge(w) },
		})
	}
	return waiters
}

func (c cluster) judge(w kube.Waiter) platform.WaitReason {
	d, _ := c.Judge(kube.Question{Job: w.Job}) // one that cannot be judged has no cause
	v := platform.WaitReason{
		AutoscalerActive: d.Scaling.Adds(),
		NodeOrdered:      d.RoomIsComing(),
		Fingerprint:      fmt.Sprint(d.State, d.Scaling.State, d.Scaling.Overdue, d.Nominated, d.Leaving, len(d.Reported)),
	}
	v.Cause, v.Resource = d.Cause()
	v.Causes = []quota.Cause{v.Cause}
	v.Likeness = likeness(w.Owner.Name, v.Cause, d.Trial.Demand)
	for _, b := range d.Blockers {
		v.Fingerprint += fmt.Sprint(b.Cause, b.Resource, b.Asked)
		if !b.Placement() || d.Scaling.Cause() == "" {
			v.Causes = append(v.Causes, b.Cause)
		}
	}
	return v
}

// OutcomeOf is empty for a job that still lacks a pod, although its refusal is no longer on record. It is empty too
// for one that has vanished, while the record of endings cannot be read.
func (c cluster) OutcomeOf(subject string, told storage.Incident) storage.Outcome {
	outcome := c.outcomeOf(subject, told)
	if outcome == storage.JobGone && c.endings.unread() != nil {
		return ""
	}
	return outcome
}

func (c cluster) outcomeOf(subject string, told storage.Incident) storage.Outcome {
	refs := c.refs(subject)
	if len(refs) != 1 {
		return storage.JobGone
	}
	state := c.State(refs[0])
	switch {
	case state == kube.Unclear:
		return storage.JobUnclear
	case c.Stuck(refs[0]):
		return ""
	case state == kube.Placed:
		return storage.JobStarted
	case state == kube.Over:
		return storage.JobEnded
	case state != kube.Vanished:
		return storage.JobWithdrawn
	case c.endedAfter(refs[0], told.FirstAt):
		return storage.JobEnded
	default:
		return storage.JobGone
	}
}

// endedAfter reports whether a job is on record as having ended since then, other than by being deleted.
func (c cluster) endedAfter(job kube.Ref, since time.Time) bool {
	return slices.ContainsFunc(c.endings.of(job), func(r kube.Record) bool {
		return r.End.How != quota.Deleted && r.End.How != "" && r.At.After(since)
	})
}

// Watched implements platform.Watcher.
func (c cluster) Watched(subject string) platform.Watchable { return job{c, kube.ParseRef(subject)} }

// LostContact implements platform.Watcher.
func (c cluster) LostContact() error {
	if c.Lost == "" {
		return nil
	}
	return errors.New(c.Lost)
}
