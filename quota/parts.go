package quota

import (
	"cmp"
	"slices"
)

// Together marks a shortage that only all of a job's parts meet: there is room for some of them. Its Asked is for all
// of them, and its Limit for those that fit.
const Together Rule = "together"

// PartsNow is how many times the Demand fits on the machines now. Rules that keep the parts apart can make it fewer.
func (t Trial) PartsNow() Amount {
	var sum Amount
	for _, m := range t.Machines {
		if m.Bar == nil {
			sum = sum.Plus(machinesWithin(m.Free, t.Demand))
		}
	}
	return sum
}

// PartsEver is PartsNow with every other job gone.
func (t Trial) PartsEver() Amount {
	var sum Amount
	for _, m := range t.Machines {
		if !m.isBarredForGood() {
			sum = sum.Plus(machinesWithin(m.Size, t.Demand))
		}
	}
	return sum
}

// Copies is the most of the whole job that the machines and the quotas have room for now. Rules that keep copies apart
// can make it fewer.
func (t Trial) Copies() Amount {
	copies := t.PartsNow() / max(t.Count, 1)
	for _, c := range t.Checks {
		if c.Cause == OverQuota && c.Asked > 0 {
			copies = min(copies, max(c.Limit-c.Used, 0)/c.Asked)
		}
	}
	return copies
}

// tooFew names the resource that by itself leaves room for the fewest parts.
func (t Trial) tooFew(cause Cause, parts Amount) Blocker {
	partsBy := func(r Resource) Amount {
		alone := Trial{Demand: Amounts{r: t.Demand[r]}, Machines: t.Machines}
		if cause == TooLarge {
			return alone.PartsEver()
		}
		return alone.PartsNow()
	}
	r := slices.MinFunc(t.Demand.Resources(), func(a, b Resource) int { return cmp.Compare(partsBy(a), partsBy(b)) })
	each := t.Demand[r]
	return Blocker{Check: Check{Cause: cause, Rule: Together, Resource: r, Asked: each.Times(t.Count), Limit: each.Times(parts)}, Lasting: cause == TooLarge}
}

func machinesWithin(room, each Amounts) Amount {
	n := MaxAmount
	for r, asked := range each {
		if asked > 0 {
			n = min(n, max(room[r], 0)/asked)
		}
	}
	return n
}
