package quota

import (
	"cmp"
	"slices"
)

// What follows from the use that a provider reports.

// Taken is what is in use now, as far as that is known.
func (l CloudLimit) Taken() Amount { return max(l.Used, l.Outside) }

// Unlimited reports whether the provider says that there is no such limit.
func (l CloudLimit) Unlimited() bool { return l.Value >= MaxAmount }

// Fullness is the share of the limit that is in use.
func (l CloudLimit) Fullness() Share { return ShareOf(l.Used, max(l.Value, 1)) }

// InUse lists the quotas of which the provider reports some use, the fullest first.
func (ls CloudLimits) InUse() CloudLimits {
	used := slices.DeleteFunc(slices.Clone(ls), func(l CloudLimit) bool { return l.Used == 0 || l.Unlimited() })
	slices.SortFunc(used, func(a, b CloudLimit) int {
		return cmp.Or(cmp.Compare(b.Fullness(), a.Fullness()), cmp.Compare(a.Project, b.Project), cmp.Compare(a.Metric, b.Metric), cmp.Compare(a.Region, b.Region))
	})
	return used
}

// WithOutsideUse takes the use that no pool's machines can account for to be outside the pools. Every machine that is
// starting or stopping is counted for its pool, so it errs low. Counters have no regions, so each gets its share.
func (c Cloud) WithOutsideUse() Cloud {
	limits := slices.Clone(c.Limits)
	for _, q := range c.Quotas() {
		var reported, pooled Amount
		for _, l := range q.Limits {
			reported = reported.Plus(l.Used)
		}
		for _, p := range q.Pools {
			if p.Load == nil {
				pooled = MaxAmount
			} else {
				pooled = pooled.Plus((p.Load.Running + p.Load.Starting + p.Load.Stopping).Times(p.PerMachine(q.Metric)))
			}
		}
		for _, l := range q.Limits {
			if reported > pooled && l.Outside == 0 && l.Used > 0 {
				l.Outside = (reported - pooled).scale(l.Used, reported)
				limits = limits.Set(l)
			}
		}
	}
	c.Limits = limits
	return c
}

// Room is how many of a pool's machines the quotas of one region leave room for now.
type Room struct {
	Region   Region
	Machines Amount
}

// Elsewhere lists the regions that a pool does not use, and in which a metric is known to have room for its machines,
// the roomiest first. The other known quotas there, and the global ones, hold that down.
func (c Cloud) Elsewhere(p Pool, metric Resource) []Room {
	var rooms []Room
	for _, l := range c.Limits {
		if l.Project != p.Project || l.Metric != metric || !l.UseKnown || l.Region == Global || slices.Contains(p.Regions(), l.Region) {
			continue
		}
		free, use := Amounts{}, Amounts{}
		for _, other := range p.Metrics() {
			region := l.Region
			if slices.Contains(p.RegionsOf(other), Global) {
				region = Global
			}
			if limit, known := c.Limits.Find(p.Project, region, other); known {
				free[other], use[other] = limit.Value-limit.Taken(), p.PerMachine(other)
			}
		}
		if n := machinesWithin(free, use); n > 0 && use[metric] > 0 {
			rooms = append(rooms, Room{l.Region, n})
		}
	}
	slices.SortFunc(rooms, func(a, b Room) int {
		return cmp.Or(cmp.Compare(b.Machines, a.Machines), cmp.Compare(a.Region, b.Region))
	})
	return rooms
}
