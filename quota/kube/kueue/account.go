package kueue

import (
	"maps"
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// account is a queue or a cohort in the tree of those that lend to each other. One rule holds at every level.
type account struct {
	queue    *Queue // nil for a cohort
	cohort   CohortName
	parent   *account
	children []*account

	quotas map[Slot]Quota
	owned  Usage // its own quota, and what its children lend
	used   Usage // for a cohort, what its children draw from it
}

func (a *account) quotaOf(slot Slot) Quota {
	q, isSet := a.quotas[slot]
	if !isSet {
		return Quota{BorrowingLimit: quota.NoLimit, LendingLimit: quota.NoLimit}
	}
	return q
}

// kept is what it does not lend.
func (a *account) kept(slot Slot) quota.Amount {
	return max(a.owned[slot]-a.quotaOf(slot).LendingLimit, 0)
}

// drawn is what it uses of its parent's pool, to which it has given all that it does not keep.
func (a *account) drawn(slot Slot) quota.Amount { return max(a.used[slot]-a.kept(slot), 0) }

// mayDraw is how much more its borrowing limit lets it take from that pool.
func (a *account) mayDraw(slot Slot) quota.Amount {
	given := a.owned[slot] - a.kept(slot)
	return given + a.quotaOf(slot).BorrowingLimit - a.drawn(slot)
}

// available is what it could take now. It is negative where a quota has been lowered below its use.
func (a *account) available(slot Slot) quota.Amount {
	if a.parent == nil {
		return a.owned[slot] - a.used[slot]
	}
	keptAndUnused := max(a.kept(slot)-a.used[slot], 0)
	return keptAndUnused + min(a.mayDraw(slot), a.parent.available(slot))
}

// most is what it could take with every workload gone.
func (a *account) most(slot Slot) quota.Amount {
	if a.parent == nil {
		return a.owned[slot]
	}
	return min(a.kept(slot).Plus(a.parent.most(slot)), a.owned[slot].Plus(a.quotaOf(slot).BorrowingLimit))
}

// idle is all that it and those below it own, less what its queues use.
func (a *account) idle(slot Slot) quota.Amount {
	idle := a.quotas[slot].Nominal
	if a.queue != nil {
		idle -= a.used[slot]
	}
	for _, child := range a.children {
		idle += child.idle(slot)
	}
	return idle
}

// use changes its use, and that of the cohorts above it.
func (a *account) use(slot Slot, change quota.Amount) {
	before := a.drawn(slot)
	a.used[slot] += change
	if a.parent != nil {
		a.parent.use(slot, a.drawn(slot)-before)
	}
}

func (a *account) take(usage Usage) {
	for slot, amount := range usage {
		a.use(slot, amount)
	}
}

func (a *account) release(usage Usage) {
	for slot, amount := range usage {
		a.use(slot, -amount)
	}
}

// short lists the slots of which too little is available.
func (a *account) short(usage Usage) []Slot {
	return slices.DeleteFunc(usage.Slots(), func(slot Slot) bool { return usage[slot] <= a.available(slot) })
}

func (a *account) fits(usage Usage) bool {
	for slot, amount := range usage {
		if amount > a.available(slot) {
			return false
		}
	}
	return true
}

// timesFitting is how often some usage fits.
func (a *account) timesFitting(usage Usage) quota.Amount {
	n := quota.MaxAmount
	for slot, amount := range usage {
		n = min(n, max(a.available(slot), 0)/amount)
	}
	return n
}

func (a *account) couldEverFit(usage Usage) bool {
	for slot, amount := range usage {
		if amount > a.most(slot) {
			return false
		}
	}
	return true
}

// wouldBorrow reports whether some usage would take it above what it owns.
func (a *account) wouldBorrow(usage Usage) bool {
	for slot, amount := range usage {
		if a.used[slot]+amount > a.owned[slot] {
			return true
		}
	}
	return false
}

// heightOf is that of the lowest account which owns enough for some more usage, or else of the topmost.
func (a *account) heightOf(usage Usage) (height int) {
	for slot, amount := range usage {
		height = max(height, a.lenderOf(slot, amount).height())
	}
	return height
}

func (a *account) lenderOf(slot Slot, amount quota.Amount) *account {
	for ; a.parent != nil && a.used[slot]+amount > a.owned[slot]; a = a.parent {
		amount -= max(a.kept(slot)-a.used[slot], 0)
	}
	return a
}

func (a *account) height() (height int) {
	for _, child := range a.children {
		height = max(height, child.height()+1)
	}
	return height
}

// without returns the account in a copy of its tree, from which some workloads have gone.
func (a *account) without(gone []*Workload) *account {
	a = a.scratch()
	if len(gone) == 0 {
		return a
	}
	for _, other := range a.root().queues() {
		for _, w := range other.queue.Holding {
			if slices.Contains(gone, w) {
				other.release(w.Held)
			}
		}
	}
	return a
}

// borrows reports whether it is above what it owns of any of some slots.
func (a *account) borrows(slots []Slot) bool {
	return slices.ContainsFunc(slots, func(slot Slot) bool { return a.used[slot] > a.owned[slot] })
}

// addUp works out what each account at and below this one owns and uses.
func (a *account) addUp() {
	a.owned = Usage{}
	for slot, q := range a.quotas {
		a.owned[slot] = q.Nominal
	}
	if a.queue != nil {
		return
	}
	a.used = Usage{}
	for _, child := range a.children {
		child.addUp()
		for slot, owned := range child.owned {
			a.owned[slot] = a.owned[slot].Plus(owned - child.kept(slot))
		}
		for slot := range child.used {
			a.used[slot] = a.used[slot].Plus(child.drawn(slot))
		}
	}
}

func (a *account) root() *account {
	for a.parent != nil {
		a = a.parent
	}
	return a
}

// queues lists the accounts of the queues at and below this one.
func (a *account) queues() []*account {
	if a.queue != nil {
		return []*account{a}
	}
	var all []*account
	for _, child := range a.children {
		all = append(all, child.queues()...)
	}
	return all
}

// scratch returns the account in a copy of its whole tree, on which things can be tried.
func (a *account) scratch() *account {
	var twin *account
	var clone func(original, parent *account) *account
	clone = func(original, parent *account) *account {
		c := &account{queue: original.queue, cohort: original.cohort, parent: parent, quotas: original.quotas, owned: original.owned, used: maps.Clone(original.used)}
		for _, child := range original.children {
			c.children = append(c.children, clone(child, c))
		}
		if original == a {
			twin = c
		}
		return c
	}
	clone(a.root(), nil)
	return twin
}
