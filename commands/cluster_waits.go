package commands

import (
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

func (c cluster) waiters(time.Time) (waiters []waiter) {
	for _, w := range c.Waiters() {
		waiters = append(waiters, waiter{subject: w.Owner.Qualified(), scope: w.Owner.Namespace, since: w.Since, refused: w.Refused, judge: func() verdict { return c.judge(w) }})
	}
	return waiters
}

func (c cluster) judge(w kube.Waiter) verdict {
	d, _ := c.Judge(kube.Question{Job: w.Job}) // one that cannot be judged has no cause
	v := verdict{patient: d.Scaling.Adds(), coming: d.RoomIsComing(), gist: fmt.Sprint(d.State, d.Scaling.State, d.Scaling.Overdue, d.Nominated, d.Leaving, len(d.Reported))}
	v.cause, v.resource = d.Cause()
	v.causes = []quota.Cause{v.cause}
	for _, b := range d.Blockers {
		if v.gist += fmt.Sprint(b.Cause, b.Resource, b.Asked); !b.Placement() || d.Scaling.Cause() == "" {
			v.causes = append(v.causes, b.Cause)
		}
	}
	return v
}

// outcome is empty for a job that still lacks a pod, although its refusal is no longer on record.
func (c cluster) outcome(subject string, told storage.Incident) storage.Outcome {
	refs := c.refs(subject)
	if len(refs) != 1 {
		return storage.JobGone
	}
	switch state := c.State(refs[0]); {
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
	case slices.ContainsFunc(c.endings.of(refs[0]), func(r kube.Record) bool {
		return r.End.How != quota.Deleted && r.End.How != "" && r.At.After(told.FirstAt)
	}):
		return storage.JobEnded
	default:
		return storage.JobGone
	}
}

func (c cluster) watched(subject string) watchable { return job{c, kube.ParseRef(subject)} }

func (c cluster) lost() string { return c.Lost }
