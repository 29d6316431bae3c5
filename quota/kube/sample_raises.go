package kube

import "github.com/quotabot/quotabot/quota"

// SampleRaises has a small raise of one line of each quota, LimitRange and queue, with which a repository can be tried.
func (c *Cluster) SampleRaises() []quota.Change {
	var changes []quota.Change
	add := func(change quota.Change, limits quota.Amounts) {
		for _, r := range append([]quota.Resource{"limits.memory", "requests.memory", quota.Memory}, limits.Resources()...) {
			if limit, isSet := limits[r]; isSet {
				change.Resource, change.Old, change.New = r, limit, limit.RoundUp(r.Unit().Whole()).Plus(r.Unit().Whole())
				changes = append(changes, change)
				return
			}
		}
	}
	for _, namespace := range c.Namespaces() {
		for _, q := range quotas.in(c, string(namespace)) {
			add(quota.Change{Kind: quota.TotalQuota, Scope: namespace, Name: q.Name}, amountsOf(hardOf(q)))
		}
		for _, limitRange := range limitRanges.in(c, string(namespace)) {
			add(quota.Change{Kind: quota.JobCap, Scope: namespace, Name: limitRange.Name, Rule: ContainerMax}, capsOf(limitRange, ContainerMax))
		}
	}
	for _, scope := range c.QueueScopes() {
		if view, _ := c.queueOfScope(scope); len(view.Slots()) > 0 {
			slot := view.Slots()[0]
			add(quota.Change{Kind: quota.TotalQuota, Scope: scope, Name: string(slot.Flavor)}, quota.Amounts{slot.Resource: view.Quotas[slot].Nominal})
		}
	}
	return changes
}
