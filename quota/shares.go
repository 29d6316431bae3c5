package quota

import (
	"cmp"
	"slices"
)

// Scope names who or what a limit is set for: a namespace, a pool or a cloud project.
type Scope string

// Holding is one holder's present part in a shared quota.
type Holding struct {
	Holder  Scope
	Used    Amount
	Waiting Amount // what its queue would take on top
	Refused bool   // it has been turned away
}

// Standing is a holding, seen against the others.
type Standing struct {
	Holding
	Share Share // of all present use
	// Starving marks a holder that wants more, and has less than an even part while another has more than it.
	Starving bool
}

// Standings lists the holders that use or want the quota, largest first. It goes by present use alone.
func Standings(limit Amount, holdings []Holding) []Standing {
	var standings []Standing
	var total, most Amount
	for _, h := range holdings {
		if h.Used > 0 || h.Waiting > 0 || h.Refused {
			standings = append(standings, Standing{Holding: h})
			total = total.Plus(h.Used)
			most = max(most, h.Used)
		}
	}
	for i := range standings {
		s := &standings[i]
		s.Share = ShareOf(s.Used, total)
		underEven := s.Used.Times(Amount(len(standings))) < max(limit, total)
		s.Starving = (s.Waiting > 0 || s.Refused) && underEven && (s.Used < most || s.Used == 0)
	}
	slices.SortFunc(standings, func(a, b Standing) int {
		return cmp.Or(cmp.Compare(b.Used, a.Used), cmp.Compare(a.Holder, b.Holder))
	})
	return standings
}

// Claim is one holder's case for a part of a quota that is handed out in whole machines.
type Claim struct {
	Holder      Scope
	PerMachine  Amount
	Demand      Amount // in machines
	Least, Most Amount // in machines; Least is at least one
}

// Split hands out machines in proportion to demand, never more than the limit in all. It fails if the limit does
// not cover every claim's least.
//
// With 256 cores and two claims of 32 a machine that want 30 and 10, each gets its one, and the other 192 cores go
// 3 to 1: 4.5 and 1.5 machines. The halves make one more for the larger claim, so 6 and 2.
func Split(limit Amount, claims []Claim) (map[Scope]Amount, bool) {
	weight := func(c Claim) Amount { return c.Demand.Times(c.PerMachine) }
	claims = slices.SortedFunc(slices.Values(claims), func(a, b Claim) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a.Holder, b.Holder))
	})
	machines := map[Scope]Amount{}
	left := limit
	var weights Amount
	for _, c := range claims {
		machines[c.Holder] = c.Least
		left -= c.Least.Times(c.PerMachine)
		weights = weights.Plus(weight(c))
		if left < 0 {
			return nil, false
		}
	}
	grant := func(c Claim, budget Amount) {
		more := max(min(min(budget, left)/c.PerMachine, c.Most-machines[c.Holder]), 0)
		machines[c.Holder] += more
		left -= more * c.PerMachine
	}
	spare := left
	for _, c := range claims {
		grant(c, spare.scale(weight(c), max(weights, 1)))
	}
	for _, c := range claims {
		grant(c, c.PerMachine)
	}
	for _, c := range claims {
		grant(c, left)
	}
	return machines, true
}
