package kueue

import (
	"slices"
	"sort"

	"github.com/quotabot/quotabot/quota"
)

// Raise is the quotas with which a queue would admit a workload.
type Raise struct {
	Quotas map[Slot]Quota // those that change
	// Rivals are the waiting workloads that would get some of the new quota first. It has room for them too.
	Rivals []*Workload
}

// With returns the view after a raise.
func (v View) With(quotas map[Slot]Quota) View {
	for slot, q := range quotas {
		v = v.WithQuota(slot, q)
	}
	return v
}

// RaiseFor finds the least that admits a workload, whoever else waits. It is false where no quota would do that.
func (v View) RaiseFor(w *Workload) (Raise, bool) {
	// Each round serves at least one more rival. Behind so many, a raise is no remedy for one job.
	const mostRounds = 20
	quotas := map[Slot]Quota{}
	for range mostRounds {
		raised := v.With(quotas)
		run := raised.play(w)
		if run.admitted {
			return Raise{Quotas: quotas, Rivals: run.rivals}, len(quotas) > 0
		}
		d := run.after.decideWhole(run.stuck)
		if len(d.Uncovered) > 0 || d.Unsuited != nil || len(d.Short) == 0 {
			return Raise{}, false
		}
		for _, slot := range d.Short {
			quotas[slot] = run.after.quotaFor(slot, d.Usage[slot])
		}
	}
	return Raise{}, false
}

// quotaFor raises only the borrowing limit where that is enough, since that promises nothing new.
func (v View) quotaFor(slot Slot, needed quota.Amount) Quota {
	room := v.Room(slot)
	step := slot.Resource.Unit().Whole()
	isEnough := func(q Quota) bool { return v.WithQuota(slot, q).account.available(slot) >= needed }
	lack := needed - room.Available
	if room.Bound == BorrowingLimit {
		q := room.Quota
		q.BorrowingLimit = (q.BorrowingLimit + lack).RoundUp(step)
		if isEnough(q) {
			return q
		}
	}
	// More than the lack is needed where a cohort is overdrawn, and so takes the first of it.
	raisedBy := func(steps int) Quota {
		q := room.Quota
		q.Nominal = (q.Nominal + lack).RoundUp(step).Plus(step.Times(quota.Amount(steps)))
		return q
	}
	if isEnough(raisedBy(0)) {
		return raisedBy(0)
	}
	overdraft := v.account.root().used[slot].Plus(room.Used)
	return raisedBy(sort.Search(int(overdraft/step)+1, func(steps int) bool { return isEnough(raisedBy(steps)) }))
}

// playout is what Kueue would do with all that waits in a cohort.
type playout struct {
	admitted bool
	rivals   []*Workload // admitted before it, or in its place
	after    View
	stuck    *Workload // the workload itself, or the one that it is behind
}

// turn is a queue's first workload in one of Kueue's rounds.
type turn struct {
	line     int
	workload *Workload
	usage    Usage
	borrows  bool
}

// play runs Kueue's rounds until a workload has had its turn. In each, every queue puts up its first workload, and
// those that need not borrow go first. Only the workload itself preempts.
func (v View) play(w *Workload) playout {
	v.account = v.account.scratch()
	views := append([]View{v}, v.Neighbours()...)
	lines := make([][]*Workload, len(views))
	for i, view := range views {
		lines[i] = view.Waiting
	}
	lines[0] = append(v.Ahead(w), w)
	run := playout{after: v}
	for {
		var turns []turn
		for i, view := range views {
			if len(lines[i]) == 0 {
				continue
			}
			first := lines[i][0]
			if first != w {
				view = view.WithPreemption(Preemption{})
			}
			d := view.Decide(first)
			switch {
			case d.Admits():
				turns = append(turns, turn{i, first, d.Usage, view.account.wouldBorrow(d.Usage)})
				run.admitted = run.admitted || len(d.Victims) > 0
			case first == w, i == 0 && view.Strict:
				run.stuck = first
				return run
			case view.Strict:
				lines[i] = nil
			default:
				lines[i] = lines[i][1:]
			}
		}
		if run.admitted {
			return run
		}
		slices.SortStableFunc(turns, compareTurns)
		for _, t := range turns {
			a := views[t.line].account
			if !a.fits(t.usage) {
				continue // it is tried again in the next round
			}
			if t.workload == w {
				run.admitted = true
				return run
			}
			a.take(t.usage)
			run.rivals = append(run.rivals, t.workload)
			lines[t.line] = lines[t.line][1:]
		}
	}
}

func compareTurns(a, b turn) int {
	switch {
	case a.borrows == b.borrows:
		return inOrder(a.workload, b.workload)
	case a.borrows:
		return 1
	default:
		return -1
	}
}

// Admits reports whether a workload would get its turn, and fit then.
func (v View) Admits(w *Workload) bool { return v.play(w).admitted }
