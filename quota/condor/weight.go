package condor

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// The negotiator counts quotas, ceilings and their use by SLOT_WEIGHT. That is a slot's cores, unless the site has a rule
// of its own. Either way, a weight of one is held as quota.Core.

// hasOwnWeight reports whether the negotiator charges for slots something else than their cores.
func (r *reading) hasOwnWeight(slots []*classad.Ad) bool {
	const sampled = 200 // a pool has one rule for all of its slots
	return slices.ContainsFunc(slots[:min(len(slots), sampled)], func(slot *classad.Ad) bool {
		return r.weightOf(slot) != amountOf(quota.CPU, r.number("Cpus", slot))
	})
}

func (r *reading) weightOf(slot *classad.Ad) quota.Amount {
	if !slot.Has("SlotWeight") {
		return amountOf(quota.CPU, r.number("Cpus", slot))
	}
	weight, isNumber := r.Attribute("SlotWeight", slot, nil).Number()
	if !isNumber {
		return quota.Core // as for the negotiator
	}
	return amountOf(quota.CPU, weight)
}

// weight is what the groups' quotas share out, and how much of it is not claimed.
func (p *Pool) weight() (all, free quota.Amount) {
	if !p.Weighted {
		return p.cores()
	}
	r := p.read()
	for _, m := range p.machines {
		own := r.weightOf(m.ad) // of a partitionable slot, that of its free part
		all = all.Plus(own)
		if len(m.free()) > 0 {
			free = free.Plus(own)
		}
		for _, claim := range m.claims {
			if m.partitionable {
				all = all.Plus(r.weightOf(claim.ad))
			}
		}
	}
	return all, free
}

// chargeFor is the weight of the slot that a job would get. The pool must have a machine.
func (r *reading) chargeFor(demand quota.Amounts) quota.Amount {
	if !r.Weighted {
		return max(demand[quota.CPU], quota.Core)
	}
	return max(r.weightOf(r.with(r.machines[0].ad, demand)), 1)
}

// coresIn is how many of the pool's cores go with a weight, on average.
func (p *Pool) coresIn(weight quota.Amount) quota.Amount {
	all, _ := p.weight()
	if !p.Weighted || all == 0 {
		return weight
	}
	cores, _ := p.cores()
	return quota.Amount(float64(weight) * float64(cores) / float64(all))
}
