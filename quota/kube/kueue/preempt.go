package kueue

import (
	"cmp"
	"maps"
	"slices"
)

// Policy says whose quota a workload may take. The empty one is Never.
type Policy string

// The policies, as Kueue writes them.
const (
	Never        Policy = "Never"
	Lower        Policy = "LowerPriority"
	LowerOrNewer Policy = "LowerOrNewerEqualPriority"
	Any          Policy = "Any"
)

// Allows reports whether it lets a workload preempt anything at all.
func (p Policy) Allows() bool { return p != "" && p != Never }

func (p Policy) lets(w, victim *Workload) bool {
	switch p {
	case Lower:
		return w.Priority > victim.Priority
	case LowerOrNewer:
		return w.Priority > victim.Priority || w.Priority == victim.Priority && w.Queued.Before(victim.Queued)
	default:
		return p == Any
	}
}

// Preemption is a queue's rules for taking quota from workloads that hold it.
type Preemption struct {
	Within  Policy // in the queue itself
	Reclaim Policy // in the queues of its cohort that borrow
	// WhileBorrowing lets it reclaim from workloads of a lower priority, up to Threshold, even to borrow itself.
	WhileBorrowing bool
	Threshold      int32

	off bool // no victims are looked for, while the rules still decide what is set aside
}

// candidate is a workload that may be preempted.
type candidate struct {
	*Workload
	account *account
	shared  *account // the nearest cohort that has both queues; nil within one queue
	rank    int      // those of a lower rank go first
	// onlyForOwn says that it yields only to a workload that stays within its own queue's quota.
	onlyForOwn bool
}

// The ranks of candidates.
const (
	owesUs = iota
	borrowsToo
	ofOurOwn
)

// victims is empty if no preemption that the queue allows would make room.
func (v View) victims(w *Workload, usage Usage) []*Workload {
	preempts := v.Preemption.Within.Allows() || v.Preemption.Reclaim.Allows()
	if !preempts || v.Preemption.off || !v.mayPreemptFor(usage) {
		return nil
	}
	short := v.account.short(usage)
	own := v.account.scratch()
	candidates := v.candidates(own, w, usage, short)
	for _, mayBorrow := range v.attempts(candidates, short) {
		victims := evictUntilItFits(own, usage, short, candidates, mayBorrow)
		if len(victims) > 0 {
			return victims
		}
	}
	return nil
}

// mayPreemptFor is false where the workload alone would have to borrow, unless the queue allows that.
func (v View) mayPreemptFor(usage Usage) bool {
	a := v.account
	if !a.couldEverFit(usage) {
		return false
	}
	for _, slot := range a.short(usage) {
		if usage[slot] > a.owned[slot] && !v.Preemption.WhileBorrowing && a.lenderOf(slot, usage[slot]).parent == nil {
			return false
		}
	}
	return true
}

// candidates lists them in the order in which Kueue takes them.
func (v View) candidates(own *account, w *Workload, usage Usage, short []Slot) []candidate {
	holdsSome := func(victim *Workload) bool {
		return !slices.Contains(v.gone, victim) && slices.ContainsFunc(short, func(slot Slot) bool { return victim.Held[slot] > 0 })
	}
	var all []candidate
	for _, victim := range v.Holding {
		if v.Preemption.Within.lets(w, victim) && holdsSome(victim) {
			all = append(all, candidate{Workload: victim, account: own, rank: ofOurOwn})
		}
	}
	isOwed := false // the workload fits in what our side of the tree owns
	rest := maps.Clone(usage)
	for side := own; side.parent != nil; side = side.parent {
		isOwed = isOwed || !side.wouldBorrow(rest)
		for slot := range rest {
			rest[slot] = max(rest[slot]-max(side.kept(slot)-side.used[slot], 0), 0)
		}
		for _, other := range side.parent.borrowers(short, side) {
			for _, victim := range other.queue.Holding {
				if !v.Preemption.Reclaim.lets(w, victim) || !holdsSome(victim) {
					continue
				}
				c := candidate{Workload: victim, account: other, shared: side.parent, rank: owesUs}
				if !isOwed {
					c.rank = borrowsToo
					c.onlyForOwn = !v.Preemption.WhileBorrowing || victim.Priority >= w.Priority || victim.Priority > v.Preemption.Threshold
				}
				all = append(all, c)
			}
		}
	}
	slices.SortStableFunc(all, compareCandidates)
	return all
}

func compareCandidates(a, b candidate) int {
	if a.Evicting != b.Evicting {
		if a.Evicting {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.Priority, b.Priority), b.HeldAt.Compare(a.HeldAt), cmp.Compare(a.UID, b.UID))
}

// borrowers lists the queues below a cohort that borrow, as do all the cohorts in between. It leaves out one side.
func (a *account) borrowers(slots []Slot, except *account) []*account {
	var found []*account
	for _, child := range a.children {
		switch {
		case child == except || !child.borrows(slots):
		case child.queue != nil:
			found = append(found, child)
		default:
			found = append(found, child.borrowers(slots, nil)...)
		}
	}
	return found
}

// attempts says, for each of Kueue's tries in turn, whether the workload may end up borrowing.
func (v View) attempts(candidates []candidate, short []Slot) []bool {
	hasRank := func(rank int) bool {
		return slices.ContainsFunc(candidates, func(c candidate) bool { return c.rank == rank })
	}
	isFull := slices.ContainsFunc(short, func(slot Slot) bool { return v.account.used[slot] >= v.account.owned[slot] })
	switch {
	case !hasRank(owesUs) && !hasRank(borrowsToo), isFull && !v.Preemption.WhileBorrowing:
		return []bool{true}
	case !hasRank(owesUs) && !v.Preemption.WhileBorrowing:
		return []bool{false, true}
	default:
		return []bool{true, false}
	}
}

// evictUntilItFits then spares those that it turns out not to need. If it finds none, it leaves the accounts as they were.
func evictUntilItFits(own *account, usage Usage, short []Slot, candidates []candidate, mayBorrow bool) []*Workload {
	fits := func() bool { return own.fits(usage) && (mayBorrow || !own.wouldBorrow(usage)) }
	var evicted []candidate
	for _, c := range candidates {
		if fits() {
			break
		}
		if c.yields(short, mayBorrow) {
			c.account.release(c.Held)
			evicted = append(evicted, c)
		}
	}
	madeRoom := fits()
	var victims []*Workload
	for _, c := range slices.Backward(evicted) {
		c.account.take(c.Held)
		if madeRoom && !fits() {
			c.account.release(c.Held)
			victims = append(victims, c.Workload)
		}
	}
	return victims
}

// yields is false for another queue's workload once that queue, or a cohort above it, no longer borrows.
func (c candidate) yields(short []Slot, mayBorrow bool) bool {
	if c.shared == nil {
		return true
	}
	for a := c.account; a != c.shared; a = a.parent {
		if !a.borrows(short) {
			return false
		}
	}
	return !mayBorrow || !c.onlyForOwn
}
