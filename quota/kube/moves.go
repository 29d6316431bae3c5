package kube

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Moves measures the quota lines that some changes move in a namespace. For a change to a cap or to the workers, it
// has the lines on that resource as they are.
func (c *Cluster) Moves(namespace quota.Scope, changes []quota.Change) []quota.Move {
	ofQueues := c.queueMoves(changes)
	changes = slices.DeleteFunc(slices.Clone(changes), IsQueueChange)
	var moves []quota.Move
	for _, change := range changes {
		if change.Kind == quota.TotalQuota {
			moves = append(moves, c.moveOf(change))
		}
	}
	for _, l := range c.ledgers(string(namespace), nil) {
		for _, r := range l.hard.Resources() {
			bears := slices.ContainsFunc(changes, func(change quota.Change) bool { return change.Resource.Base() == r.Base() })
			isMoved := slices.ContainsFunc(changes, func(change quota.Change) bool {
				return change.Kind == quota.TotalQuota && change.Resource.Base() == r.Base()
			})
			if bears && !isMoved {
				stays := quota.Change{Kind: quota.TotalQuota, Scope: namespace, Name: l.quota.Name, Resource: r, Old: l.hard[r], New: l.hard[r]}
				moves = append(moves, c.moveOf(stays))
			}
		}
	}
	c.addRefused(namespace, moves)
	bounds := c.bounds(string(namespace), changes)
	for i, m := range moves {
		moves[i].Tighter = tighterThan(m, bounds)
		for _, change := range changes {
			// A total must hold one job of the new largest size.
			if change.Kind == quota.JobCap && change.Raises() && change.Resource == m.Resource.Base() && m.New > m.Limit {
				moves[i].Planned = max(moves[i].Planned, change.New)
			}
		}
	}
	return append(moves, ofQueues...)
}

// tighterThan finds the lowest line on all pods that keeps them from reserving what a raise would allow.
func tighterThan(m quota.Move, bounds []bound) *quota.Bound {
	r := m.Resource.Base()
	var tightest *quota.Bound
	lowest := m.New
	for _, b := range bounds {
		for _, line := range linesThatHold(r) {
			limit, isSet := b.hard[line]
			if isSet && limit < lowest && m.New > m.Limit && b.pods(r) == "" {
				tightest = &quota.Bound{Name: b.name, Resource: line, Limit: limit}
				lowest = limit
			}
		}
	}
	return tightest
}

func (c *Cluster) moveOf(change quota.Change) quota.Move {
	impact := c.ImpactOf(change)
	limit, known := c.Current(change)
	if !known {
		limit = change.Old
	}
	id := quota.LimitID{Scope: change.Scope, Name: change.Name, Resource: change.Resource}
	return quota.Move{
		LimitUse: quota.LimitUse{LimitID: id, Limit: limit, Used: impact.Used},
		New:      change.New, Unknown: !impact.Known, Target: change.Target(),
	}
}

// addRefused gives each line what the jobs that lack a pod would add to it. Where that cannot be worked out, it only
// notes that jobs are refused.
func (c *Cluster) addRefused(namespace quota.Scope, moves []quota.Move) {
	const mostJobs = 50
	jobs := slices.DeleteFunc(c.stuck(c.space(string(namespace))), func(job Ref) bool {
		w, isRead := c.workload(job)
		return job.Kind == Pod || isRead && !w.lacksPlace() // a pod that exists is part of the use
	})
	unmeasured := len(jobs) > mostJobs
	for _, job := range jobs[:min(len(jobs), mostJobs)] {
		d, err := c.Judge(Question{Job: job})
		if err != nil || d.Lacks(UnreadKind, LargerPod) {
			unmeasured = true
			continue
		}
		for i, m := range moves {
			moves[i].Waiting = m.Waiting.Plus(lacks(d, m.LimitUse))
		}
	}
	for i := range moves {
		moves[i].Refused = unmeasured
	}
}

// lacks is what a job needs of a line beyond what it holds of it.
func lacks(d Diagnosis, line quota.LimitUse) quota.Amount {
	for _, check := range d.Trial.Checks {
		if check.Cause == quota.OverQuota && check.Name == line.Name && check.Resource == line.Resource {
			return max(check.Used.Plus(check.Asked.Times(d.Copies))-line.Used, 0)
		}
	}
	return 0
}
