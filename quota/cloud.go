package quota

import (
	"cmp"
	"slices"
	"time"
)

// Region is where a cloud quota applies.
type Region string

// Global is the Region of a quota that spans all regions.
const Global Region = "global"

// CloudLimit is one quota granted by a cloud provider.
type CloudLimit struct {
	Project  Scope  // empty: each project has this limit
	Region   Region // empty: each region has this limit
	Metric   Resource
	Value    Amount
	Outside  Amount // in use by machines that belong to no pool
	Fixed    bool   // the provider has refused more, so more is never asked for
	Learned  bool   // read from the provider's error message
	Reported bool   // by the provider's API
	// StatedAt is when an error last gave a Learned limit.
	StatedAt time.Time
	// Used is by everything in the project, as the provider reports it.
	Used     Amount
	UseKnown bool
}

// CloudLimits are the quotas that are known. One that is missing is unknown, neither zero nor unlimited.
type CloudLimits []CloudLimit

// Find returns the limit that names the project and region most exactly, and of equals the lowest.
func (ls CloudLimits) Find(project Scope, region Region, metric Resource) (CloudLimit, bool) {
	exactness := func(l CloudLimit) int { return 2*min(len(l.Region), 1) + min(len(l.Project), 1) }
	var best CloudLimit
	found := false
	for i := range ls {
		if ls[i].Metric != metric {
			continue
		}
		l := ls[i]
		applies := (l.Project == "" || l.Project == project) &&
			(l.Region == region || l.Region == "" && region != Global)
		if !applies {
			continue
		}
		moreExact := exactness(l) > exactness(best)
		asExactAndLower := exactness(l) == exactness(best) && l.Value < best.Value
		if !found || moreExact || asExactAndLower {
			best = l
			found = true
		}
	}
	best.Project = project
	best.Region = region
	return best, found
}

// Launch is one kind of machine that a pool may start in one region.
type Launch struct {
	Region  Region
	Machine string  // the provider's name for the type
	Slots   Amount  // tasks that one machine runs at once
	Use     Amounts // of the region's quotas
	// GlobalUse is what one machine takes of the quotas that span all regions.
	GlobalUse Amounts
}

// Load is what a pool is doing now.
type Load struct {
	Running Amount // machines
	Pending Amount // tasks
	// The rest is known only of a running deployment. A machine counts as starting even if it goes on to fail.
	Starting, Stopping Amount
	Slots              Amount // of all those machines
	Claimed            Amount // tasks
	QueueUnknown       bool
}

// Pool is a group of cloud machines that grows with its queue. Its capacities count task slots over all regions.
type Pool struct {
	ID       Scope
	Project  Scope
	Min, Max Amount
	Off      bool   // its Max is 0 by choice, and not for want of one
	Deleted  bool   // it starts no more machines, whatever its Max
	Bound    Amount // a cap that its launches add up to; 0 if there is none
	Launches []Launch
	Load     *Load // nil if unknown
	// RefusedFor lists the quotas for which the provider has lately turned it away.
	RefusedFor []Resource
	// OutOfStock lists where the provider has lately had none of its machines. A place may be "".
	OutOfStock []Region
}

// Most is the capacity that it can reach. A Min beats any cap.
func (p Pool) Most() Amount { return max(min(p.Max, cmp.Or(p.Bound, p.Max)), p.Min) }

// BoundBelow reports whether its launches' own caps keep it from running so many machines, whatever its Max.
func (p Pool) BoundBelow(machines Amount) bool {
	return p.Bound > 0 && p.MachinesFor(p.Bound) < machines
}

// draws reports whether it takes of a metric in a region.
func (p Pool) draws(metric Resource, region Region) bool {
	return slices.ContainsFunc(p.Launches, func(l Launch) bool {
		return l.Region == region && l.Use[metric] > 0 || region == Global && l.GlobalUse[metric] > 0
	})
}

// Regions lists where the pool may start machines.
func (p Pool) Regions() []Region {
	var regions []Region
	for _, l := range p.Launches {
		regions = append(regions, l.Region)
	}
	slices.Sort(regions)
	return slices.Compact(regions)
}

// Metrics lists the quotas that the pool draws on.
func (p Pool) Metrics() []Resource {
	all := Amounts{}
	for _, l := range p.Launches {
		all.Add(l.Use)
		all.Add(l.GlobalUse)
	}
	return all.Resources()
}

// RegionsOf lists where the pool draws on a metric: some regions, or Global.
func (p Pool) RegionsOf(metric Resource) []Region {
	var regions []Region
	for _, l := range p.Launches {
		if l.Use[metric] > 0 {
			regions = append(regions, l.Region)
		}
		if l.GlobalUse[metric] > 0 {
			regions = append(regions, Global)
		}
	}
	slices.Sort(regions)
	return slices.Compact(regions)
}

// PerMachine is the most of a metric that one of the pool's machines takes.
func (p Pool) PerMachine(metric Resource) Amount {
	var most Amount
	for _, l := range p.Launches {
		most = max(most, l.Use[metric], l.GlobalUse[metric])
	}
	return most
}

// Slots is the fewest tasks that one of the pool's machines runs at once.
func (p Pool) Slots() Amount {
	if len(p.Launches) == 0 {
		return 1
	}
	return max(slices.MinFunc(p.Launches, func(a, b Launch) int { return cmp.Compare(a.Slots, b.Slots) }).Slots, 1)
}

// MachinesFor is how many machines supply a capacity. The last one may overshoot.
func (p Pool) MachinesFor(capacity Amount) Amount { return capacity.RoundUp(p.Slots()) / p.Slots() }

// DefaultReserve is the part of a shared quota that a suggestion leaves for the other pools.
const DefaultReserve = 20 * Percent

// Cloud is a set of pools and the quotas that they draw on.
type Cloud struct {
	Pools   []Pool
	Limits  CloudLimits
	Reserve Share

	memo *memo // nil unless it is Cached
}

// memo holds what takes a look at every pool, as it is first needed.
type memo struct {
	pools  map[Scope]int
	quotas map[quotaKey]SharedQuota
	rivals map[quotaKey]rivals
}

// quotaKey has no region where it stands for all of them.
type quotaKey struct {
	project Scope
	metric  Resource
	region  Region
}

// Cached returns a cloud that works out each quota once. Its fields must not be changed, nor is it safe for concurrent use.
func (c Cloud) Cached() Cloud {
	c.memo = &memo{quotas: map[quotaKey]SharedQuota{}, rivals: map[quotaKey]rivals{}}
	return c
}

// withMemo is Cached, unless the cloud is so already.
func (c Cloud) withMemo() Cloud {
	if c.memo == nil {
		return c.Cached()
	}
	return c
}

// Pool finds a pool by its id.
func (c Cloud) Pool(id Scope) (Pool, bool) {
	memo := c.withMemo().memo
	if memo.pools == nil {
		memo.pools = make(map[Scope]int, len(c.Pools))
		for i, p := range slices.Backward(c.Pools) {
			memo.pools[p.ID] = i
		}
	}
	i, found := memo.pools[id]
	if !found {
		return Pool{}, false
	}
	return c.Pools[i], true
}

// With returns a copy in which caps and quotas have changed, to try a remedy before offering it.
func (c Cloud) With(changes []Change) Cloud {
	c.Pools = slices.Clone(c.Pools)
	c.Limits = slices.Clone(c.Limits)
	c.memo = nil
	caps := map[Scope]Amount{}
	for _, change := range changes {
		if change.Kind == CloudQuota {
			limit, _ := c.Limits.Find(change.Scope, Region(change.Name), change.Resource)
			limit.Metric = change.Resource
			limit.Value = change.New
			c.Limits = c.Limits.Set(limit)
		}
		if change.Kind == PoolCap {
			caps[change.Scope] = change.New
		}
	}
	for i, p := range c.Pools {
		most, changes := caps[p.ID]
		if changes {
			c.Pools[i].Max = most
		}
	}
	return c
}

// Set returns the limits with one added, in place of any for the same project, region and metric.
func (ls CloudLimits) Set(limit CloudLimit) CloudLimits { return ls.With(CloudLimits{limit}) }

// With is Set for many. Of two for one place, the later stands.
func (ls CloudLimits) With(more CloudLimits) CloudLimits {
	key := func(l CloudLimit) CloudLimit {
		return CloudLimit{Project: l.Project, Region: l.Region, Metric: l.Metric}
	}
	last := map[CloudLimit]CloudLimit{}
	for _, l := range more {
		last[key(l)] = l
	}
	all := slices.DeleteFunc(slices.Clone(ls), func(l CloudLimit) bool {
		_, replaced := last[key(l)]
		return replaced
	})
	for _, l := range more {
		latest, due := last[key(l)]
		if due {
			all = append(all, latest)
			delete(last, key(l))
		}
	}
	return all
}
