package kueue

import (
	"cmp"
	"iter"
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
	// SetAside is how much less is available to it, because other queues' first workloads have their turn before it.
	SetAside Usage

	height int // how far up the tree of cohorts it borrows; 0 if it does not
}

// Admits reports whether nothing keeps it out.
func (d Decision) Admits() bool {
	return len(d.Uncovered) == 0 && d.Unsuited == nil && len(d.Short) == 0
}

// nominate picks the flavors, and preempts or takes fewer pods where that is allowed and needed. It looks at no other
// workload that waits.
func (v View) nominate(w *Workload) Decision {
	whole := v.assign(w, closer)
	i := slices.IndexFunc(w.Sets, func(s PodSet) bool { return s.Least > 0 && s.Least < s.Count })
	if whole.Admits() || i < 0 {
		return whole
	}
	fewer := *w
	fewer.Sets = slices.Clone(w.Sets)
	with := func(count quota.Amount) Decision {
		fewer.Sets[i].Count = count
		d := v.assign(&fewer, closer)
		d.Count = count
		return d
	}
	set := w.Sets[i]
	tooMany := sort.Search(int(set.Count-set.Least), func(more int) bool { return !with(set.Least + quota.Amount(more)).Admits() })
	// If not even the fewest fit, those are what it waits for.
	return with(set.Least + quota.Amount(max(tooMany-1, 0)))
}

// assign gives all of a workload's pods their flavors. Where none can take them now, it picks the better by some measure.
func (v View) assign(w *Workload, isBetter func(o, earlier option) bool) Decision {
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
			best := v.pick(v.options(w, set, group, asks, d.Usage), isBetter)
			if best == nil {
				d.Unsuited = &v.Groups[g]
				continue
			}
			d.Flavors[i] = append(d.Flavors[i], best.flavor)
			d.height = max(d.height, best.height)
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
	contends // it may try to preempt, and finds nobody
	byPreempting
	now
)

// option is one flavor for one set of pods.
type option struct {
	flavor   FlavorName
	usage    Usage // of its slots, with what earlier sets take of them
	chance   chance
	height   int         // as in a Decision
	lack     quota.Share // how much of its scarcest slot is missing
	tooSmall bool        // as in a PodSet
}

// options has one for each flavor of the group that suits the pods.
func (v View) options(w *Workload, set PodSet, group Group, asks quota.Amounts, earlier Usage) iter.Seq[option] {
	return func(yield func(option) bool) {
		for _, name := range group.Flavors {
			usage := Usage{}
			for _, r := range group.Resources {
				if asks[r] > 0 {
					slot := Slot{name, r}
					usage[slot] = earlier[slot].Plus(asks[r])
				}
			}
			if !v.flavors[name].Suits(set.Placement) {
				continue
			}
			o := v.weigh(w, name, usage)
			o.tooSmall = slices.Contains(set.TooSmall, name)
			if !yield(o) {
				return
			}
		}
	}
}

// pick is nil if there is no option.
func (v View) pick(options iter.Seq[option], isBetter func(o, earlier option) bool) *option {
	var best *option
	for o := range options {
		switch {
		case v.Search.stopsAt(o):
			return &o
		case best == nil:
			best = &o
		case o.admits() && best.admits() && v.Search.prefers(o, *best):
			best = &o
		case !best.admits() && (o.admits() || isBetter(o, *best)):
			best = &o
		}
	}
	return best
}

func (o option) admits() bool { return o.chance >= byPreempting }

// closer is what a user would go by: of the flavors that would run the pods, the one that needs the least more.
func closer(o, earlier option) bool {
	if o.tooSmall != earlier.tooSmall {
		return earlier.tooSmall
	}
	if (o.chance == never) != (earlier.chance == never) {
		return earlier.chance == never
	}
	return o.lack < earlier.lack
}

// contendsBetter is what Kueue goes by.
func contendsBetter(o, earlier option) bool {
	return o.chance == contends && (earlier.chance < contends || o.height < earlier.height)
}

func (v View) weigh(w *Workload, flavor FlavorName, usage Usage) option {
	a := v.account
	o := option{flavor: flavor, usage: usage, height: a.heightOf(usage)}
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
	if v.mayPreemptFor(usage) {
		o.chance = contends
	}
	victims := v.victims(w, usage)
	if len(victims) == 0 {
		return o
	}
	o.chance = byPreempting
	o.height = a.without(victims).heightOf(usage)
	return o
}

func (s Search) stopsAt(o option) bool {
	isGoodEnough := o.chance == now || o.chance == byPreempting && s.StopToPreempt
	return isGoodEnough && (o.height == 0 || !s.PastBorrowing)
}

// prefers reports whether an option that admits beats one that came before it, and does too.
func (s Search) prefers(o, earlier option) bool {
	byChance, byHeight := cmp.Compare(o.chance, earlier.chance), cmp.Compare(earlier.height, o.height)
	if s.PreemptNotBorrow {
		return cmp.Or(byHeight, byChance) > 0
	}
	return cmp.Or(byChance, byHeight) > 0
}

// CouldAdmit reports whether the queue would admit a workload with all others gone.
func (v View) CouldAdmit(w *Workload) bool { return v.emptied().nominate(w).Admits() }

// Demand is what a workload would take, of the flavors that come closest.
func (v View) Demand(w *Workload) Usage {
	return v.peaceful().assign(w, closer).Usage
}
