package kueue

import (
	"cmp"
	"slices"
)

// Kueue works in rounds. In each, every queue puts up its first workload, and those take their turns. One that does not
// fit then leaves the line until quota is freed, unless its queue is strict.

// turn is a queue's first workload in one round.
type turn struct {
	View
	workload *Workload
	Decision
}

// compareTurns puts those first that need not borrow.
func compareTurns(a, b turn) int {
	return cmp.Or(cmp.Compare(a.height, b.height), inOrder(a.workload, b.workload))
}

func (v View) turnOf(w *Workload) turn {
	d := v.nominate(w)
	if !d.Admits() {
		d = v.assign(w, contendsBetter)
	}
	return turn{v, w, d}
}

// peaceful returns the view in which nobody is preempted.
func (v View) peaceful() View {
	rules := v.Preemption
	rules.off = true
	return v.WithPreemption(rules)
}

// setsAside is what a workload that does not fit keeps from those after it, for one round. Otherwise they could borrow
// its queue's quota for ever. A queue that can always take its quota back has no need of that.
func (t turn) setsAside() Usage {
	contends := len(t.Uncovered) == 0 && t.Unsuited == nil && t.mayPreemptFor(t.Usage)
	if !contends || t.Preemption.Reclaim == Any {
		return nil
	}
	aside := Usage{}
	for slot, amount := range t.Usage {
		q := t.account.quotaOf(slot)
		most := q.Nominal
		if t.height > 0 {
			most = most.Plus(q.BorrowingLimit)
		}
		aside[slot] = max(min(amount, most-t.account.used[slot]), 0)
	}
	return aside
}

// Decide says what becomes of a workload when it is its queue's turn. A strict neighbour's first workload is in every
// round, so what that sets aside is not to be had.
func (v View) Decide(w *Workload) Decision {
	own := turn{v, w, v.nominate(w)}
	if !own.Admits() || !slices.ContainsFunc(v.account.root().queues(), func(a *account) bool { return a.queue.Strict && len(a.queue.Waiting) > 0 }) {
		return own.Decision
	}
	v.account = v.account.scratch()
	var earlier []turn
	for _, other := range v.Neighbours() {
		if !other.Strict || len(other.Waiting) == 0 {
			continue
		}
		if t := other.peaceful().turnOf(other.Waiting[0]); !t.Admits() && compareTurns(t, own) < 0 {
			earlier = append(earlier, t)
		}
	}
	for _, t := range earlier {
		t.account.take(t.setsAside())
	}
	own.Short = v.account.without(own.Victims).short(own.Usage)
	if len(own.Short) > 0 {
		own.Victims = nil
		own.SetAside = Usage{}
		for slot := range own.Usage {
			own.SetAside[slot] = own.account.available(slot) - v.account.available(slot)
		}
	}
	return own.Decision
}

// playout is what Kueue would do with all that waits in a cohort.
type playout struct {
	admitted bool
	rivals   []*Workload // admitted before it, or in its place
	// If it is not admitted, needed is for the first workload of its queue, and after is what that finds at its turn.
	needed Decision
	after  View
}

// play runs Kueue's rounds until a workload is admitted, or nothing moves any more. It counts on no preemption, since
// others may take the freed quota while the victims stop. For the same reason, those ahead that preempt free nothing.
func (v View) play(w *Workload) playout {
	v.account = v.account.scratch()
	views := append([]View{v}, v.Neighbours()...)
	lines := map[QueueName][]*Workload{}
	for _, view := range views {
		lines[view.Name] = view.Waiting
	}
	lines[v.Name] = append(v.Ahead(w), w)
	var run playout
	// After a change, the others' workloads come back into line only a second later.
	strict := slices.DeleteFunc(slices.Clone(views), func(view View) bool { return !view.Strict })
	run.playAmong(strict, lines, v.Name, w)
	run.playAmong(views, lines, v.Name, w)
	return run
}

func (run *playout) playAmong(views []View, lines map[QueueName][]*Workload, own QueueName, w *Workload) {
	for hasMoved := true; hasMoved && !run.admitted && len(lines[own]) > 0; {
		var turns []turn
		for _, view := range views {
			switch line := lines[view.Name]; {
			case len(line) == 0:
			case line[0] == w:
				turns = append(turns, view.peaceful().turnOf(w))
			case view.Name == own:
				turns = append(turns, view.turnOf(line[0]))
			default:
				turns = append(turns, view.peaceful().turnOf(line[0]))
			}
		}
		slices.SortStableFunc(turns, compareTurns)
		hasMoved = run.takeTurns(turns, lines, own, w)
	}
}

// takeTurns plays one round, and reports whether any line has moved.
func (run *playout) takeTurns(turns []turn, lines map[QueueName][]*Workload, own QueueName, w *Workload) (hasMoved bool) {
	for _, t := range turns {
		fits := t.Admits() && (t.account.fits(t.Usage) || len(t.Victims) > 0 && t.account.without(t.Victims).fits(t.Usage))
		if t.Name == own && !fits && (t.Strict || t.workload == w) {
			run.after = t.View
			run.after.account = t.account.scratch()
			run.needed = t.Decision
			if !t.Admits() {
				run.needed = t.assign(t.workload, closer)
			}
		}
		switch {
		case fits && t.workload == w:
			run.admitted = true
		case fits:
			t.account.take(t.Usage)
			run.rivals = append(run.rivals, t.workload)
		case !t.Admits():
			aside := t.setsAside()
			t.account.take(aside)
			defer t.account.release(aside)
		}
		if fits || !t.Admits() && !t.Strict {
			lines[t.Name] = lines[t.Name][1:]
			hasMoved = true
		}
		if run.admitted {
			break
		}
	}
	return hasMoved
}

// WouldAdmit reports whether a workload would get its turn, and fit then.
func (v View) WouldAdmit(w *Workload) bool { return v.play(w).admitted }
