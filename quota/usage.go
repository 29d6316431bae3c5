package quota

import (
	"cmp"
	"slices"
)

// What follows from the use that a provider reports.

// Taken is what is in use now, as far as that is known.
func (l CloudLimit) Taken() Amount { return max(l.Used, l.Outside) }

// FromError reports whether only an error vouches for its value.
func (l CloudLimit) FromError() bool { return l.Learned && !l.Reported }

// Unlimited reports whether the provider says that there is no such limit.
func (l CloudLimit) Unlimited() bool { return l.Value >= MaxAmount }

// Fullness is the share of the limit that is in use.
func (l CloudLimit) Fullness() Share { return ShareOf(l.Used, max(l.Value, 1)) }

// InUse lists the quotas of which the provider reports some use, the fullest first.
func (ls CloudLimits) InUse() CloudLimits {
	used := slices.DeleteFunc(slices.Clone(ls), func(l CloudLimit) bool { return l.Used == 0 || l.Unlimited() })
	slices.SortFunc(used, func(a, b CloudLimit) int {
		return cmp.Or(
			cmp.Compare(b.Fullness(), a.Fullness()),
			cmp.Compare(a.Project, b.Project),
			cmp.Compare(a.Metric, b.Metric),
			cmp.Compare(a.Region, b.Region),
		)
	})
	return used
}

// WithOutsideUse takes the use that no pool's machines can account for to be outside the pools. Every machine that is
// starting or stopping is counted for its pool, so it errs low. Counters have no regions: each region has at least what
// the pools that run there cannot hold, and its share of the rest.
func (c Cloud) WithOutsideUse() Cloud {
	var changed CloudLimits
	for _, q := range c.Quotas() {
		if slices.ContainsFunc(q.Pools, func(p Pool) bool { return p.Load == nil }) {
			continue
		}
		heldIn := func(region Region) (sum Amount) {
			for _, p := range q.Pools {
				if region == "" || p.draws(q.Metric, region) {
					sum = sum.Plus((p.Load.Running + p.Load.Starting + p.Load.Stopping).Times(p.PerMachine(q.Metric)))
				}
			}
			return sum
		}
		measured := slices.DeleteFunc(slices.Clone(q.Limits), func(l CloudLimit) bool { return !l.UseKnown })
		var unsure Amount
		for _, l := range measured {
			unsure = unsure.Plus(min(l.Used, heldIn(l.Region)))
		}
		rest := max(unsure-heldIn(""), 0)
		for _, l := range measured {
			held := min(l.Used, heldIn(l.Region))
			if l.Outside == 0 {
				l.Outside = l.Used - held + rest.scale(held, max(unsure, 1))
				changed = append(changed, l)
			}
		}
	}
	c.Limits = c.Limits.With(changed)
	c.memo = nil
	return c
}

// HeldIn is the least that the pools' running machines must hold in one region, since the others have no room for it.
func (q SharedQuota) HeldIn(region Region) Amount {
	var confined Amount
	for _, p := range q.Pools {
		if p.Load != nil && slices.Equal(p.RegionsOf(q.Metric), []Region{region}) {
			confined = confined.Plus(p.Load.Running.Times(p.PerMachine(q.Metric)))
		}
	}
	i := slices.IndexFunc(q.Limits, func(l CloudLimit) bool { return l.Region == region })
	if i < 0 || !q.Complete() {
		return confined
	}
	return max(confined, min(q.Used-(q.Total-q.Limits[i].Value), q.Limits[i].Value))
}

// Refuted lists the limits within which the pools' running machines cannot all be. Counters have no regions, so each
// set of regions that some pool uses is judged as a whole, by the pools that run nowhere else.
func (q SharedQuota) Refuted() CloudLimits {
	var refuted CloudLimits
	var all []Region
	var sets [][]Region
	regionsOf := make([][]Region, len(q.Pools))
	for i, p := range q.Pools {
		regionsOf[i] = p.RegionsOf(q.Metric)
		all = append(all, regionsOf[i]...)
		if !slices.ContainsFunc(sets, func(set []Region) bool { return slices.Equal(set, regionsOf[i]) }) {
			sets = append(sets, regionsOf[i])
		}
	}
	for _, set := range append(sets, all) {
		outside := func(r Region) bool { return !slices.Contains(set, r) }
		if slices.ContainsFunc(q.UnknownRegions, func(r Region) bool { return !outside(r) }) {
			continue
		}
		var held, allowed Amount
		for i, p := range q.Pools {
			if p.Load != nil && !slices.ContainsFunc(regionsOf[i], outside) {
				held = held.Plus(p.Load.Running.Times(p.leastPerMachine(q.Metric)))
			}
		}
		limits := slices.DeleteFunc(slices.Clone(q.Limits), func(l CloudLimit) bool { return outside(l.Region) })
		for _, l := range limits {
			allowed = allowed.Plus(l.Value)
		}
		if held > allowed {
			refuted = refuted.With(limits)
		}
	}
	return refuted
}

// leastPerMachine is 0 if some of the pool's machines take none of a metric.
func (p Pool) leastPerMachine(metric Resource) Amount {
	least := p.PerMachine(metric)
	for _, l := range p.Launches {
		least = min(least, max(l.Use[metric], l.GlobalUse[metric]))
	}
	return least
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
		if l.Project != p.Project || l.Metric != metric || !l.UseKnown {
			continue
		}
		if l.Region == Global || slices.Contains(p.Regions(), l.Region) {
			continue
		}
		free := Amounts{}
		use := Amounts{}
		for _, other := range p.Metrics() {
			region := l.Region
			if slices.Contains(p.RegionsOf(other), Global) {
				region = Global
			}
			limit, known := c.Limits.Find(p.Project, region, other)
			if known {
				free[other] = limit.Value - limit.Taken()
				use[other] = p.PerMachine(other)
			}
		}
		n := machinesWithin(free, use)
		if n > 0 && use[metric] > 0 {
			rooms = append(rooms, Room{l.Region, n})
		}
	}
	slices.SortFunc(rooms, func(a, b Room) int {
		return cmp.Or(cmp.Compare(b.Machines, a.Machines), cmp.Compare(a.Region, b.Region))
	})
	return rooms
}
