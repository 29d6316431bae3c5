package kube

import (
	"cmp"
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Harms says what some changes to limits would do to the jobs that the cluster has now. hasDefault reports whether a
// namespace will then have a default for a resource.
func (c *Cluster) Harms(changes []quota.Change, hasDefault func(quota.Scope, quota.Resource) bool) []quota.Harm {
	var harms []quota.Harm
	lowered := map[quota.Scope][]quota.Change{}
	for _, change := range changes {
		switch {
		case IsQueueChange(change):
			harms = append(harms, c.harmsToQueue(change, changes)...)
		case change.Lowers():
			lowered[change.Scope] = append(lowered[change.Scope], change)
			harms = append(harms, c.harmsOfLowering(change, hasDefault(change.Scope, change.Resource.Base()))...)
		}
	}
	for _, job := range c.Jobs() {
		s := c.space(string(job.Namespace))
		if own := lowered[job.Namespace]; own != nil && topmost(s.ownersOf(job)) == job {
			harms = append(harms, c.harmsToJob(job, own, harms)...)
		}
	}
	slices.SortStableFunc(harms, func(a, b quota.Harm) int { return cmp.Compare(a.Change.Scope, b.Change.Scope) })
	return append(slices.Compact(harms), c.overbooking(changes)...)
}

func (c *Cluster) harmsOfLowering(change quota.Change, hasDefault bool) (harms []quota.Harm) {
	impact := c.ImpactOf(change)
	if change.Kind == quota.TotalQuota && impact.Exceeded() {
		harms = append(harms, quota.Harm{Kind: quota.BelowUse, Change: change, Needed: impact.Used})
	}
	for _, job := range impact.Unsized {
		if !hasDefault {
			harms = append(harms, quota.Harm{Kind: quota.RefusesJob, Change: change, Job: string(job)})
		}
	}
	return harms
}

// harmsToJob submits a job again under the new limits. Where a quota is below its use already, only a job that could
// not even run alone is named.
func (c *Cluster) harmsToJob(job Ref, changes []quota.Change, known []quota.Harm) []quota.Harm {
	d, err := c.Diagnose(Question{Job: job})
	if err != nil || d.State == Over {
		return nil
	}
	for _, change := range changes {
		isBelowUse := slices.ContainsFunc(known, func(h quota.Harm) bool { return h.Change == change && h.Kind == quota.BelowUse })
		for i, check := range d.Trial.With([]quota.Change{change}).Checks {
			isTold := isBelowUse && check.Asked <= check.Limit // it only waits, as any job does under such a limit
			if !check.Passes() && d.Trial.Checks[i].Passes() && !isTold {
				return []quota.Harm{{Kind: quota.RefusesJob, Change: change, Job: job.Name, Needed: check.Asked}}
			}
		}
		if asked := d.Trial.Demand[change.Resource]; change.Kind == quota.JobCap && change.Old == quota.NoLimit && asked > change.New {
			return []quota.Harm{{Kind: quota.RefusesJob, Change: change, Job: job.Name, Needed: asked}}
		}
	}
	return nil
}

func (c *Cluster) harmsToQueue(change quota.Change, all []quota.Change) []quota.Harm {
	before, exists := c.queueOfScope(change.Scope)
	if !exists {
		return nil
	}
	impact := c.impactOnSlot(slotOf(change), before, afterChanges(before, all))
	switch {
	case change.Lowers() && impact.After.Most < impact.Before.Used:
		return []quota.Harm{{Kind: quota.BelowUse, Change: change, Needed: impact.Before.Used}}
	case change.Raises() && change.Rule != quota.Borrowing && impact.Size > 0:
		sum := quota.Change{Name: change.Name, Resource: change.Resource, Old: c.queues().Owned(slotOf(change))}
		sum.New = sum.Old
		for _, other := range all {
			if IsQueueChange(other) && other.Rule != quota.Borrowing && slotOf(other) == slotOf(change) && max(other.Old, other.New) != quota.NoLimit {
				sum.New += other.New - other.Old
			}
		}
		if sum.Raises() && sum.New > impact.Size {
			return []quota.Harm{{Kind: quota.AboveCluster, Change: sum, Needed: impact.Size}}
		}
	}
	return nil
}

// overbooking has the sums that end above the cluster, and higher than they were.
func (c *Cluster) overbooking(changes []quota.Change) (harms []quota.Harm) {
	before := c.Promises(nil)
	for _, after := range c.Promises(changes) {
		sum := quota.Change{Resource: after.Resource, Old: quota.PromiseOf(before, after.Resource).Promised, New: after.Promised}
		if after.Overbooked() && sum.Raises() {
			harms = append(harms, quota.Harm{Kind: quota.AboveCluster, Change: sum, Needed: after.Size})
		}
	}
	return harms
}
