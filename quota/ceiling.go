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
	c = c.withMemo()
	result := Ceiling{Pool: p, Unchecked: c.unchecked(p)}
	var regional []Sum
	known := len(p.Launches) > 0
	for _, region := range p.Regions() {
		sums, ok := c.regionSums(p, region)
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
	global, hasGlobal := c.tightest(p, Global, p.Launches)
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
func (c Cloud) regionSums(p Pool, region Region) ([]Sum, bool) {
	launches := slices.DeleteFunc(slices.Clone(p.Launches), func(l Launch) bool { return l.Region != region })
	groups := map[Resource][]Launch{}
	for _, l := range launches {
		s, ok := c.tightest(p, region, []Launch{l})
		if !ok {
			return nil, false
		}
		groups[s.Limit.Metric] = append(groups[s.Limit.Metric], l)
	}
	var sums []Sum
	var slots Amount
	for _, metric := range slices.Sorted(maps.Keys(groups)) {
		s, _ := c.tightest(p, region, groups[metric])
		sums = append(sums, s)
		slots = slots.Plus(s.Machines.Times(s.Slots))
	}
	all, ok := c.tightest(p, region, launches)
	if ok && all.Machines.Times(all.Slots) < slots {
		return []Sum{all}, true
	}
	return sums, true
}

// tightest finds, among the known quotas that all of the launches draw on, the one that allows the fewest machines.
// Its Safe is the least over all those quotas, since another may have more in use or in reserve.
func (c Cloud) tightest(p Pool, region Region, launches []Launch) (Sum, bool) {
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
		s.Reserve = c.reserve(p, limit)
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

// rivals are the pools that may draw on a quota in one region. Two of each kind tell any pool about the others.
type rivals struct {
	some     []Pool
	starving []Pool // those with the largest machines, the largest first
}

func (c Cloud) rivalsFor(project Scope, limit CloudLimit) rivals {
	const enough = 2
	key := quotaKey{project, limit.Metric, limit.Region}
	r, known := c.memo.rivals[key]
	if known {
		return r
	}
	shared := c.Quota(project, limit.Metric)
	draws := func(p Pool) bool { return p.Max > 0 && p.draws(limit.Metric, limit.Region) }
	for _, p := range shared.Pools {
		if len(r.some) < enough && draws(p) {
			r.some = append(r.some, p)
		}
	}
	for _, id := range shared.Starving {
		p, _ := shared.Pool(id)
		if !draws(p) {
			continue
		}
		r.starving = append(r.starving, p)
		slices.SortFunc(r.starving, func(a, b Pool) int { return cmp.Compare(b.PerMachine(limit.Metric), a.PerMachine(limit.Metric)) })
		r.starving = r.starving[:min(len(r.starving), enough)]
	}
	c.memo.rivals[key] = r
	return r
}

// reserve is what one pool must leave of a limit for the others.
func (c Cloud) reserve(p Pool, limit CloudLimit) Amount {
	r := c.rivalsFor(p.Project, limit)
	isOther := func(other Pool) bool { return other.ID != p.ID }
	if !slices.ContainsFunc(r.some, isOther) {
		return 0
	}
	reserve := limit.Value - limit.Value.scale(Amount(100*Percent-c.Reserve), Amount(100*Percent))
	for _, other := range r.starving {
		if isOther(other) {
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
