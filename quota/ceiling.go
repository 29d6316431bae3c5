package quota

import (
	"cmp"
	"maps"
	"slices"
)

// Sum is one line of a ceiling's arithmetic: a kind of machine against its tightest quota in one region, or globally.
type Sum struct {
	Limit      CloudLimit
	PerMachine Amount
	Reserve    Amount
	Slots      Amount // for each machine
	Machines   Amount // floor(limit / per machine)
	Safe       Amount // floor((limit - outside - reserve) / per machine)
}

// Ceiling is the most that one pool can ever run, and the cap that is safe for it.
type Ceiling struct {
	Pool Pool
	// Known is false when some region has no known limit, so that nothing can be said.
	Known bool
	// Slots is the ceiling. A quota whose limit is unknown can only make it lower.
	Slots Amount
	// Suggested is the safe cap. It is 0 where no cap helps: not one machine can start, or a limit is zero, which is a
	// missing grant.
	Suggested Amount
	Metric    Resource // the quota that sets the ceiling
	Sums      []Sum
	Unchecked []Resource // quotas that the pool draws on, and whose limit is unknown somewhere
}

// Over reports whether the pool's cap promises more than it can ever run.
func (c Ceiling) Over() bool { return c.Known && c.Pool.Most() > c.Slots }

// Ungranted returns a limit of zero that holds the pool back in some region.
func (c Ceiling) Ungranted() (CloudLimit, bool) {
	i := slices.IndexFunc(c.Sums, func(s Sum) bool { return s.Limit.Value == 0 })
	if i >= 0 {
		return c.Sums[i].Limit, true
	}
	return CloudLimit{}, false
}

// Lowering returns the change to the suggested cap, if that is lower than the present one.
func (c Ceiling) Lowering() (Change, bool) {
	change := Change{Kind: PoolCap, Scope: c.Pool.ID, Old: c.Pool.Max, New: c.Suggested}
	return change, c.Suggested > 0 && c.Suggested < c.Pool.Max
}

// Ceiling works out a pool's ceiling and suggestion.
//
// With 128 GPUs in each of two regions and 4 to a machine, the ceiling is 2 × floor(128 / 4) = 64. If other pools
// share the quota, 26 (20%) stay in reserve, and the suggestion is 2 × floor(102 / 4) = 50.
func (c Cloud) Ceiling(p Pool) Ceiling {
	result := Ceiling{Pool: p, Unchecked: c.unchecked(p)}
	reserves := reserves{cloud: c, pool: p, quotas: map[Resource]SharedQuota{}}
	var regional []Sum
	known := len(p.Launches) > 0
	for _, region := range p.Regions() {
		sums, ok := c.regionSums(p, region, reserves)
		regional = append(regional, sums...)
		known = known && ok
	}
	var safe Amount
	if known {
		result.Known = true
		result.Sums = regional
		result.Metric = slices.MinFunc(regional, func(a, b Sum) int { return cmp.Compare(a.Machines, b.Machines) }).Limit.Metric
		for _, s := range regional {
			result.Slots = result.Slots.Plus(s.Machines.Times(s.Slots))
			safe = safe.Plus(s.Safe.Times(s.Slots))
		}
	}
	global, hasGlobal := c.tightest(p, Global, p.Launches, reserves)
	if hasGlobal {
		slots := global.Machines.Times(global.Slots)
		if !known || slots < result.Slots {
			result.Slots = slots
			result.Metric = global.Limit.Metric
		}
		safeSlots := global.Safe.Times(global.Slots)
		if !known || safeSlots < safe {
			safe = safeSlots
		}
		result.Known = true
		result.Sums = append(result.Sums, global)
	}
	_, ungranted := result.Ungranted()
	if result.Slots > 0 && !ungranted {
		result.Suggested = max(safe, p.Slots(), p.Min)
	}
	return result
}

// regionSums bounds a pool in one region. Machine types that different quotas hold back add up, unless a quota that
// all of them draw on is tighter still.
func (c Cloud) regionSums(p Pool, region Region, reserves reserves) ([]Sum, bool) {
	launches := slices.DeleteFunc(slices.Clone(p.Launches), func(l Launch) bool { return l.Region != region })
	groups := map[Resource][]Launch{}
	for _, l := range launches {
		s, ok := c.tightest(p, region, []Launch{l}, reserves)
		if !ok {
			return nil, false
		}
		groups[s.Limit.Metric] = append(groups[s.Limit.Metric], l)
	}
	var sums []Sum
	var slots Amount
	for _, metric := range slices.Sorted(maps.Keys(groups)) {
		s, _ := c.tightest(p, region, groups[metric], reserves)
		sums = append(sums, s)
		slots = slots.Plus(s.Machines.Times(s.Slots))
	}
	all, ok := c.tightest(p, region, launches, reserves)
	if ok && all.Machines.Times(all.Slots) < slots {
		return []Sum{all}, true
	}
	return sums, true
}

// tightest finds, among the known quotas that all of the launches draw on, the one that allows the fewest machines.
// Its Safe is the least over all those quotas, since another may have more in use or in reserve.
func (c Cloud) tightest(p Pool, region Region, launches []Launch, reserves reserves) (Sum, bool) {
	var best Sum
	safe := MaxAmount
	found := false
	for _, metric := range p.Metrics() {
		limit, known := c.Limits.Find(p.Project, region, metric)
		s := Sum{Limit: limit, PerMachine: MaxAmount, Slots: 1}
		for _, l := range launches {
			use := l.Use[metric]
			if region == Global {
				use = l.GlobalUse[metric]
			}
			s.PerMachine = min(s.PerMachine, use)
			s.Slots = max(s.Slots, l.Slots)
		}
		if !known || s.PerMachine == 0 {
			continue
		}
		s.Reserve = reserves.of(limit)
		s.Machines = limit.Value / s.PerMachine
		safe = min(safe, max(limit.Value-limit.Outside-s.Reserve, 0)/s.PerMachine)
		if !found || s.Machines < best.Machines || limit.Value == 0 {
			best = s
			found = true
		}
	}
	best.Safe = safe
	return best, found
}

// reserves works out what one pool must leave for the others.
type reserves struct {
	cloud  Cloud
	pool   Pool
	quotas map[Resource]SharedQuota // by metric, as they are first needed
}

func (r reserves) of(limit CloudLimit) Amount {
	shared, seen := r.quotas[limit.Metric]
	if !seen {
		shared = r.cloud.Quota(r.pool.Project, limit.Metric)
		r.quotas[limit.Metric] = shared
	}
	shares := func(other Pool) bool {
		return other.ID != r.pool.ID && other.Max > 0 && other.draws(limit.Metric, limit.Region)
	}
	if !slices.ContainsFunc(shared.Pools, shares) {
		return 0
	}
	reserve := limit.Value - limit.Value.scale(Amount(100*Percent-r.cloud.Reserve), Amount(100*Percent))
	for _, id := range shared.Starving {
		i, _ := slices.BinarySearchFunc(shared.Pools, id, func(p Pool, id Scope) int { return cmp.Compare(p.ID, id) })
		other := shared.Pools[i]
		if shares(other) {
			reserve = max(reserve, other.PerMachine(limit.Metric))
		}
	}
	return reserve
}

func (c Cloud) unchecked(p Pool) []Resource {
	return slices.DeleteFunc(p.Metrics(), func(metric Resource) bool {
		return !slices.ContainsFunc(p.RegionsOf(metric), func(region Region) bool {
			_, known := c.Limits.Find(p.Project, region, metric)
			return !known
		})
	})
}
