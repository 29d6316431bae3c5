package quota

import (
	"cmp"
	"slices"
)

// SharedQuota is one metric in one project, over all regions, with the pools that draw on it.
type SharedQuota struct {
	Project        Scope
	Metric         Resource
	Limits         []CloudLimit // one for each region where it is known
	UnknownRegions []Region
	Total          Amount // of the known limits
	Pools          []Pool
	// Promised is what the pools would take if each reached its cap.
	Promised Amount
	// LoadKnown is false when no pool has counters. Standings then holds only the pools that were refused.
	LoadKnown bool
	Used      Amount
	Standings []Standing
	Starving  []Scope
}

// Quota gathers what is known about one metric.
func (c Cloud) Quota(project Scope, metric Resource) SharedQuota {
	c = c.withMemo()
	key := quotaKey{project: project, metric: metric}
	q, known := c.memo.quotas[key]
	if !known {
		q = c.gather(project, metric)
		c.memo.quotas[key] = q
	}
	return q
}

// Pool finds one of the quota's pools by its id.
func (q SharedQuota) Pool(id Scope) (Pool, bool) {
	i, found := slices.BinarySearchFunc(q.Pools, id, func(p Pool, id Scope) int { return cmp.Compare(p.ID, id) })
	if !found {
		return Pool{}, false
	}
	return q.Pools[i], true
}

func (c Cloud) gather(project Scope, metric Resource) SharedQuota {
	q := SharedQuota{Project: project, Metric: metric}
	var regions []Region
	var holdings []Holding
	for _, p := range c.Pools {
		if p.Project != project {
			continue
		}
		each := p.PerMachine(metric)
		if each == 0 {
			continue
		}
		q.Pools = append(q.Pools, p)
		q.Promised = q.Promised.Plus(p.MachinesFor(p.Most()).Times(each))
		regions = append(regions, p.RegionsOf(metric)...)
		h := Holding{Holder: p.ID, Refused: slices.Contains(p.RefusedFor, metric)}
		if p.Load != nil {
			h.Used = p.Load.Running.Times(each)
			h.Waiting = p.MachinesFor(p.Load.Pending).Times(each)
			q.LoadKnown = true
			q.Used = q.Used.Plus(h.Used)
		}
		holdings = append(holdings, h)
	}
	slices.SortFunc(q.Pools, func(a, b Pool) int { return cmp.Compare(a.ID, b.ID) })
	slices.Sort(regions)
	for _, region := range slices.Compact(regions) {
		limit, known := c.Limits.Find(project, region, metric)
		if known {
			q.Limits = append(q.Limits, limit)
			q.Total = q.Total.Plus(limit.Value)
		} else {
			q.UnknownRegions = append(q.UnknownRegions, region)
		}
	}
	q.Standings = Standings(q.Total, holdings)
	// A queue alone is no starvation: the quota must be what holds the pool back.
	for i, s := range q.Standings {
		if s.Starving && !s.Refused {
			p, _ := q.Pool(s.Holder)
			q.Standings[i].Starving = q.full(p)
		}
		if q.Standings[i].Starving {
			q.Starving = append(q.Starving, s.Holder)
		}
	}
	return q
}

// Complete reports whether the limit is known in every region that the pools use.
func (q SharedQuota) Complete() bool { return len(q.Limits) > 0 && len(q.UnknownRegions) == 0 }

// full reports whether a pool has no room for one more machine: in any of its regions by the use that the provider
// reports, or else by the pools' counters.
func (q SharedQuota) full(p Pool) bool {
	each := p.PerMachine(q.Metric)
	regions := p.RegionsOf(q.Metric)
	own := slices.DeleteFunc(slices.Clone(q.Limits), func(l CloudLimit) bool { return !l.UseKnown || !slices.Contains(regions, l.Region) })
	if len(own) == len(regions) && len(own) > 0 {
		return !slices.ContainsFunc(own, func(l CloudLimit) bool { return l.Used.Plus(each) <= l.Value })
	}
	return each > 0 && q.Complete() && q.Used.Plus(each) > q.Total
}

// Fixed reports whether the provider has refused more in every known region.
func (q SharedQuota) Fixed() bool {
	return len(q.Limits) > 0 && !slices.ContainsFunc(q.Limits, func(l CloudLimit) bool { return !l.Fixed })
}

// SafeCaps lowers every pool of the quota that is above its ceiling. If none is, and the pools together promise too
// much, it lowers those that leave no reserve. A limit of zero lowers nothing.
func (c Cloud) SafeCaps(q SharedQuota) []Change {
	c = c.withMemo()
	var over, unreserved []Change
	for _, p := range q.Pools {
		ceiling := c.Ceiling(p)
		change, lower := ceiling.Lowering()
		if !lower || slices.Contains(ceiling.Unchecked, q.Metric) {
			continue
		}
		switch {
		case ceiling.Over():
			over = append(over, change)
		case q.Promised > q.Total:
			unreserved = append(unreserved, change)
		}
	}
	if len(over) > 0 {
		return over
	}
	return unreserved
}

// SplitCaps divides the quota among its pools by their present demand, or evenly if that is unknown, so that together
// they cannot exceed it. It raises no cap, and fails if the quota cannot give every pool a machine.
func (c Cloud) SplitCaps(q SharedQuota) ([]Change, bool) {
	if !q.Complete() {
		return nil, false
	}
	c = c.withMemo()
	available := q.Total
	for _, l := range q.Limits {
		available -= l.Outside
	}
	var claims []Claim
	for _, p := range q.Pools {
		if p.Max == 0 {
			continue
		}
		claim := Claim{Holder: p.ID, PerMachine: p.PerMachine(q.Metric), Least: max(p.MachinesFor(p.Min), 1), Most: p.MachinesFor(p.Max)}
		ceiling := c.Ceiling(p)
		if ceiling.Known {
			claim.Most = min(claim.Most, ceiling.Slots/p.Slots())
		}
		if !q.LoadKnown {
			claim.Demand = q.Total / claim.PerMachine
		} else if p.Load != nil {
			claim.Demand = p.Load.Running.Plus(p.MachinesFor(p.Load.Pending))
		}
		claims = append(claims, claim)
	}
	machines, ok := Split(available, claims)
	var changes []Change
	for _, p := range q.Pools {
		capacity := machines[p.ID].Times(p.Slots())
		if capacity > 0 && capacity < p.Max {
			changes = append(changes, Change{Kind: PoolCap, Scope: p.ID, Old: p.Max, New: capacity})
		}
	}
	return changes, ok
}

// Quotas lists every metric that some pool draws on, by project and name.
func (c Cloud) Quotas() []SharedQuota {
	seen := map[quotaKey]bool{}
	var quotas []SharedQuota
	for _, p := range c.Pools {
		for _, metric := range p.Metrics() {
			k := quotaKey{project: p.Project, metric: metric}
			if !seen[k] {
				seen[k] = true
				quotas = append(quotas, c.Quota(p.Project, metric))
			}
		}
	}
	slices.SortFunc(quotas, func(a, b SharedQuota) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Metric, b.Metric))
	})
	return quotas
}

// Neediest is the pool that has the most waiting.
func (q SharedQuota) Neediest() (Pool, bool) {
	if len(q.Standings) == 0 {
		return Pool{}, false
	}
	most := slices.MaxFunc(q.Standings, func(a, b Standing) int { return cmp.Compare(a.Waiting, b.Waiting) })
	return q.Pool(most.Holder)
}

// Fullness goes by the use that the provider reports, or else by the pools' counters. It is 0 if neither tells.
func (q SharedQuota) Fullness() Share {
	var reported Amount
	for _, l := range q.Limits {
		if !l.UseKnown {
			reported = q.Used
			break
		}
		reported = reported.Plus(l.Used)
	}
	if !q.Complete() || reported == 0 {
		return 0
	}
	return max(ShareOf(reported, max(q.Total, 1)), 1)
}
