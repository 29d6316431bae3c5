package quota

import (
	"cmp"
	"maps"
	"slices"
)

// MachineID names a machine.
type MachineID string

// Machine is one machine, as one job sees it.
type Machine struct {
	ID   MachineID
	Size Amounts // what it offers once every other job is gone
	Free Amounts
	Bar  *Bar // why the job may not use it; nil if it may
}

// Bar is a rule that keeps a job off a machine, whatever its size.
type Bar struct {
	Rule    Rule
	Detail  string
	Lasting bool // it would hold even with every other job gone
}

// Trial is one job of one size, with everything that stands between it and a machine.
type Trial struct {
	Checks   []Check // in the order that the platform makes them
	Demand   Amounts // what must be free, together, on one machine
	Machines []Machine
	// Count is how many parts of that Demand the job has, if it needs room for all of them at once. Zero means one. Its
	// Checks are for all parts together.
	Count Amount
	// TakenNow and TakenEver are the least that other loads must take of the same machines, of what is free and of all.
	TakenNow, TakenEver Amounts
	// DisplacedNow and DisplacedEver are the fewest of its parts that must give way for its other parts to find a machine.
	DisplacedNow, DisplacedEver Amount
	// Elsewhere is how many more copies would start on other machines, once the limits that are PerPool have filled.
	Elsewhere Amount
	// MachinesUnknown leaves placement out, where an empty list would mean that there is no machine.
	MachinesUnknown bool
	// RoomUnknown says that the machines' Free is not to be trusted, so that only the walls which last are known.
	RoomUnknown bool
	// Undecided says that something which is not checked, such as a queue, must let the job through too.
	Undecided bool
	// Growing says that other machines may be added, so that no wall among the present ones lasts.
	Growing bool
}

// KnowsRoom reports whether having no wall means that the job starts.
func (t Trial) KnowsRoom() bool { return !t.MachinesUnknown && !t.RoomUnknown && !t.Undecided }

// Narrowed keeps the one machine that decides how much of r the job could have now, for a quick search of sizes.
// A job of several parts keeps them all.
func (t Trial) Narrowed(r Resource) Trial {
	if t.needsCounting() {
		return t
	}
	best := Machine{Bar: &Bar{}}
	rest := t.Demand.portions(r)
	for _, m := range t.Machines {
		if m.Bar != nil {
			continue
		}
		roomier := best.Bar != nil || m.Free[r] > best.Free[r]
		if roomier && m.Free.has(rest) {
			best = m
		}
	}
	t.Machines = []Machine{best}
	return t
}

// Blockers returns every wall, not only the first: the failed checks in their order, then placement.
func (t Trial) Blockers() []Blocker {
	var blockers []Blocker
	for _, c := range t.Checks {
		if !c.Passes() {
			passesAlone := c.Test == NotNow || c.Test == AtMost && c.Asked <= c.Limit
			blockers = append(blockers, Blocker{Check: c, Lasting: !passesAlone})
		}
	}
	for _, b := range t.placement() {
		if b.Lasting || !t.RoomUnknown {
			b.Lasting = b.Lasting && !t.Growing
			blockers = append(blockers, b)
		}
	}
	return blockers
}

func (t Trial) placement() []Blocker {
	demand := t.Demand.portions("")
	fitsNow := func(m Machine) bool { return m.Bar == nil && m.Free.has(demand) }
	if t.MachinesUnknown {
		return nil
	}
	fitsEmpty := func(m Machine) bool { return !m.isBarredForGood() && m.Size.has(demand) }
	wanted := max(t.Count, 1)
	if t.needsCounting() && slices.ContainsFunc(t.Machines, fitsEmpty) {
		ever := t.PartsEver()
		if ever < wanted {
			return []Blocker{t.TooFew(TooLarge, ever, wanted)}
		}
	}
	if !slices.ContainsFunc(t.Machines, fitsNow) {
		return t.wallsOfOne()
	}
	if t.needsCounting() && t.PartsNow() < wanted {
		return []Blocker{t.TooFew(NoRoomNow, t.PartsNow(), wanted)}
	}
	return nil
}

func (m Machine) isBarredForGood() bool { return m.Bar != nil && m.Bar.Lasting }

// wallsOfOne says why no machine has room for a single part.
func (t Trial) wallsOfOne() []Blocker {
	demand := t.Demand.portions("")
	var sizes, free, freeOnLarge []Amounts
	fitsEmpty := false
	for _, m := range t.Machines {
		if m.isBarredForGood() {
			continue
		}
		large := m.Size.has(demand)
		fitsEmpty = fitsEmpty || large
		sizes = append(sizes, m.Size)
		if m.Bar == nil {
			free = append(free, m.Free)
			if large {
				freeOnLarge = append(freeOnLarge, m.Free)
			}
		}
	}
	var blockers []Blocker
	if len(free) == 0 {
		blockers = append(blockers, Blocker{Check: Check{Cause: NoEligibleMachine, Test: Never}, Lasting: len(sizes) == 0})
	}
	switch {
	case len(sizes) > 0 && !fitsEmpty:
		blockers = append(blockers, Shortages(TooLarge, t.Demand, sizes)...)
	case len(freeOnLarge) > 0:
		// Room on a machine that could never hold the job would only hide a shortage on those that could.
		blockers = append(blockers, Shortages(NoRoomNow, t.Demand, freeOnLarge)...)
	case len(free) > 0:
		blockers = append(blockers, Shortages(NoRoomNow, t.Demand, free)...)
	}
	return blockers
}

// Shortages names the resources that no room has enough of. If each is to be had somewhere, it names those that are
// never there together, each with the most that comes with all the rest.
func Shortages(cause Cause, demand Amounts, rooms []Amounts) []Blocker {
	var alone, together []Blocker
	for _, r := range demand.Resources() {
		b := Blocker{Check: Check{Cause: cause, Resource: r, Asked: demand[r]}, Lasting: cause == TooLarge}
		short := false
		for _, room := range rooms {
			has := room[r]
			b.Limit = max(b.Limit, has)
			if b.Asked > 0 && has < b.Asked {
				short = true
			}
		}
		if b.Limit < b.Asked {
			alone = append(alone, b)
		} else if short {
			b.Rule = Combination
			b.Limit = 0
			together = append(together, b)
		}
	}
	if len(alone) > 0 {
		return alone
	}
	for i, b := range together {
		rest := demand.portions(b.Resource)
		for _, room := range rooms {
			if room.has(rest) {
				together[i].Limit = max(together[i].Limit, room[b.Resource])
			}
		}
	}
	return together
}

// BarredGroup counts the machines that one rule keeps a job off.
type BarredGroup struct {
	Bar
	Machines int
	WithRoom int // how many of them could take the job now, but for the rule
}

// Barred groups the machines that the job may not use, largest group first.
func (t Trial) Barred() []BarredGroup {
	groups := map[Bar]BarredGroup{}
	demand := t.Demand.portions("")
	for _, m := range t.Machines {
		if m.Bar == nil {
			continue
		}
		g := groups[*m.Bar]
		g.Bar = *m.Bar
		g.Machines++
		if m.Free.has(demand) {
			g.WithRoom++
		}
		groups[*m.Bar] = g
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b BarredGroup) int {
		return cmp.Or(cmp.Compare(b.Machines, a.Machines), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Detail, b.Detail))
	})
}

// Eligible lists the machines that the job may use.
func (t Trial) Eligible() []Machine {
	return slices.DeleteFunc(slices.Clone(t.Machines), func(m Machine) bool { return m.Bar != nil })
}

// Roomiest lists the machines that the job may use, those with the most of r free first.
func (t Trial) Roomiest(r Resource) []Machine {
	eligible := t.Eligible()
	slices.SortFunc(eligible, func(a, b Machine) int {
		return cmp.Or(cmp.Compare(b.Free[r], a.Free[r]), cmp.Compare(a.ID, b.ID))
	})
	return eligible
}
