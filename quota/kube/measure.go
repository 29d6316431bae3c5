package kube

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// measure fills in the settings, the largest sizes and the past, and returns the sizeField for each resource.
func (s *situation) measure(d *Diagnosis, q Question) map[quota.Resource]sizeField {
	short := shortResources(d.Blockers, d.Trial.Demand)
	resources := slices.Concat(short, q.Sizes.Resources(), []quota.Resource{quota.Memory})
	// Memory is what people can judge best, so it leads among the short ones or, if none is, among the stated ones.
	d.Focus = resources[0]
	onlyStated := len(short) == 0 && q.Sizes[quota.Memory] > 0
	if slices.Contains(short, quota.Memory) || onlyStated {
		d.Focus = quota.Memory
	}
	seesRoom := !d.Lacks(NoNodes, NoPods, OthersHidden)
	checksDecide := len(d.Reported) == 0 && d.Doubt == nil && d.Verdict != quota.Unknown && !s.undecided
	known := seesRoom && checksDecide
	fields := map[quota.Resource]sizeField{}
	d.Settings = map[quota.Resource]Setting{}
	d.Holders = map[quota.Resource][]quota.Standing{}
	if known {
		d.LargestNow = quota.Amounts{}
	}
	for _, r := range resources {
		if _, done := fields[r]; done {
			continue
		}
		candidates := s.sizeFields(r, d.Blockers)
		fields[r] = candidates[0]
		if known {
			fields[r], d.LargestNow[r] = s.firstThatStarts(candidates)
		}
		d.Settings[r] = fields[r].read(s.pod)
	}
	for _, b := range d.Blockers {
		if isNamespaceQuota(b) {
			d.Holders[b.Resource] = s.cluster.holders(quotas.get(s.cluster, s.pod.Namespace, b.Name), b.Resource, s.gone)
		}
	}
	d.Finished = s.leftovers(d)
	d.OtherDevices = s.otherDevices(d.Blockers)
	d.Tenants = s.cluster.tenants(d.Focus)
	s.addHistory(d, fields)
	return fields
}

// firstThatStarts finds the first sizeField at which some size would start, and the largest such size.
func (s *situation) firstThatStarts(candidates []sizeField) (sizeField, quota.Amount) {
	var size quota.Amount
	for _, k := range candidates {
		size = s.largest(k, s.pod, s.machines)
		if size > 0 {
			return k, size
		}
	}
	return candidates[0], size
}

// shortResources lists the resources that a smaller size could mend, in the order of their walls.
func shortResources(blockers []quota.Blocker, demand quota.Amounts) []quota.Resource {
	var resources []quota.Resource
	for _, b := range blockers {
		r := b.Resource.Base()
		_, asked := demand[r]
		sizeMatters := asked && r != Pods && !IsClaimedDevice(r) && b.Test != quota.Never
		if sizeMatters && !slices.Contains(resources, r) {
			resources = append(resources, r)
		}
	}
	return resources
}
