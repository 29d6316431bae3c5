package kueue

import (
	"maps"
	"slices"
	"sort"

	"github.com/quotabot/quotabot/quota"
)

// Decision is what a queue's quotas make of a workload. The order of the queue plays no part in it.
type Decision struct {
	// Flavors has those that each set of pods would get. Where none has room, it has the one that comes closest.
	Flavors [][]FlavorName
	Usage   Usage
	// Count is how many pods it would be admitted with, if that is only a part of them.
	Count   quota.Amount
	Victims []*Workload // whose quota it would take

	// These keep it out.
	Uncovered []quota.Resource // the queue has no quota of these at all
	Unsuited  *Group           // none of whose flavors suits the pods
	Short     []Slot
}

// Admits reports whether nothing keeps it out.
func (d Decision) Admits() bool {
	return len(d.Uncovered) == 0 && d.Unsuited == nil && len(d.Short) == 0
}

// Decide picks the flavors, and preempts or takes fewer pods where that is allowed and needed.
func (v View) Decide(w *Workload) Decision {
	whole := v.decideWhole(w)
	i := slices.IndexFunc(w.Sets, func(s PodSet) bool { return s.Least > 0 && s.Least < s.Count })
	if whole.Admits() || i < 0 {
		return whole
	}
	fewer := *w
	fewer.Sets = slices.Clone(w.Sets)
	with := func(count quota.Amount) Decision {
		fewer.Sets[i].Count = count
		d := v.decideWhole(&fewer)
		d.Count = count
		return d
	}
	set := w.Sets[i]
	tooMany := sort.Search(int(set.Count-set.Least), func(more int) bool { return !with(set.Least + quota.Amount(more)).Admits() })
	// If not even the fewest fit, those are what it waits for.
	return with(set.Least + quota.Amount(max(tooMany-1, 0)))
}

func (v View) decideWhole(w *Workload) Decision {
	d := Decision{Usage: Usage{}, Flavors: make([][]FlavorName, len(w.Sets))}
	for i, set := range w.Sets {
		asks := set.total()
		if v.GroupOf(pods) != nil {
			asks[pods] = set.Count
		}
		for _, r := range asks.Resources() {
			if v.GroupOf(r) == nil && !slices.Contains(d.Uncovered, r) {
				d.Uncovered = append(d.Uncovered, r)
			}
		}
		for g, group := range v.Groups {
			if !slices.ContainsFunc(group.Resources, func(r quota.Resource) bool { return asks[r] > 0 }) {
				continue
			}
			best := v.pick(w, set, group, asks, d.Usage)
			if best == nil {
				d.Unsuited = &v.Groups[g]
				continue
			}
			d.Flavors[i] = append(d.Flavors[i], best.flavor)
			maps.Copy(d.Usage, best.usage)
		}
	}
	d.Short = v.account.short(d.Usage)
	if len(d.Short) > 0 && len(d.Uncovered) == 0 && d.Unsuited == nil {
		d.Victims = v.victims(w, d.Usage)
	}
	if len(d.Victims) > 0 {
		d.Short = nil
	}
	return d
}

// chance ranks how a flavor could take a set of pods, the worst first.
type chance int

const (
	never chance = iota
	later
	byPreempting
	now
)

// option is one flavor for one set of pods.
type option struct {
	flavor  FlavorName
	usage   Usage // of its slots, with what earlier sets take of them
	chance  chance
	borrows bool
	lack    quota.Share // how much of its scarcest slot is missing
}

// pick is nil if no flavor of the group suits the pods.
func (v View) pick(w *Workload, set PodSet, group Group, asks quota.Amounts, earlier Usage) *option {
	var best *option
	for _, name := range group.Flavors {
		if !v.flavors[name].Suits(set.Placement) {
			continue
		}
		usage := Usage{}
		for _, r := range group.Resources {
			if asks[r] > 0 {
				slot := Slot{name, r}
				usage[slot] = earlier[slot].Plus(asks[r])
			}
		}
		o := v.weigh(w, name, usage)
		if v.Search.stopsAt(o) {
			return &o
		}
		if best == nil || v.Search.prefers(o, *best) {
			best = &o
		}
	}
	return best
}

func (v View) weigh(w *Workload, flavor FlavorName, usage Usage) option {
	a := v.account
	o := option{flavor: flavor, usage: usage, borrows: a.wouldBorrow(usage)}
	if a.fits(usage) {
		o.chance = now
		return o
	}
	for slot, amount := range usage {
		o.lack = max(o.lack, quota.ShareOf(amount-a.available(slot), amount))
	}
	if !a.couldEverFit(usage) {
		return o
	}
	o.chance = later
	victims := v.victims(w, usage)
	if len(victims) == 0 {
		return o
	}
	o.chance = byPreempting
	after := a.scratch()
	for _, victim := range victims {
		if slices.Contains(v.Holding, victim) {
			after.release(victim.Held)
		}
	}
	o.borrows = after.wouldBorrow(usage)
	return o
}

func (s Search) stopsAt(o option) bool {
	isGoodEnough := o.chance == now || o.chance == byPreempting && s.StopToPreempt
	return isGoodEnough && (!o.borrows || !s.PastBorrowing)
}

// prefers reports whether an option beats one that came before it.
func (s Search) prefers(o, earlier option) bool {
	bothAdmit := o.chance >= byPreempting && earlier.chance >= byPreempting
	switch {
	case bothAdmit && o.borrows != earlier.borrows && (s.PreemptNotBorrow || o.chance == earlier.chance):
		return !o.borrows
	case o.chance != earlier.chance:
		return o.chance > earlier.chance
	default:
		return !bothAdmit && o.lack < earlier.lack
	}
}

// CouldAdmit reports whether the queue would admit a workload with all others gone.
func (v View) CouldAdmit(w *Workload) bool { return v.emptied().Decide(w).Admits() }
