package quota

import (
	"cmp"
	"slices"
)

// Gauge is one limit with its use, as far as those are known.
type Gauge struct {
	LimitID
	Limit    Amount // NoLimit for a scope of which none is known
	Used     Amount
	UseKnown bool
	// Shared is set for a quota that is no tenant's own, such as a cloud's.
	Shared bool
	// Borrows says that the scope may go above the limit where others leave room.
	Borrows bool
	// IsCap is set for a pool's cap. That is no quota, since a pool is meant to run at it.
	IsCap bool
}

// Measured reports whether it has both a limit and a use.
func (g Gauge) Measured() bool { return g.UseKnown && g.Limit != NoLimit }

// Fullness is 0 unless it is Measured. Any use of a limit of zero fills it.
func (g Gauge) Fullness() Share {
	switch {
	case !g.Measured():
		return 0
	case g.Limit == 0 && g.Used > 0:
		return 100 * Percent
	default:
		return ShareOf(g.Used, g.Limit)
	}
}

// Reaches reports whether its use is at a share of its limit, or above. Nothing reaches a share of 0.
func (g Gauge) Reaches(share Share) bool { return share > 0 && g.Fullness() >= share }

// ByFullness puts the fuller of two first, and one that is not Measured last.
func ByFullness(a, b Gauge) int {
	rank := func(g Gauge) Share {
		if !g.Measured() {
			return -1
		}
		return g.Fullness()
	}
	return cmp.Compare(rank(b), rank(a))
}

// FullestOfEach keeps the fullest limit of each scope, and of each resource that is Shared. The fullest come first.
func FullestOfEach(gauges []Gauge) []Gauge {
	seen := map[LimitID]bool{}
	return slices.DeleteFunc(slices.SortedStableFunc(slices.Values(gauges), ByFullness), func(g Gauge) bool {
		key := LimitID{Scope: g.Scope}
		if g.Shared {
			key.Resource = g.Resource
		}
		isLess := seen[key]
		seen[key] = true
		return isLess
	})
}
