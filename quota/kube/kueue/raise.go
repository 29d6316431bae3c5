package kueue

import (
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

// RaiseFor finds the least that admits some copies of a workload without preempting, whoever else waits. It is false
// where no quota is needed, or none would do.
func (v View) RaiseFor(w *Workload, copies quota.Amount) (Raise, bool) {
	// Each round serves at least one more rival. Behind so many, a raise is no remedy for one job.
	const mostRounds = 20
	if copies == 1 && v.Decide(w).Admits() && !v.IsBehind(w) {
		return Raise{}, false
	}
	quotas := map[Slot]Quota{}
	for range mostRounds {
		raised := v.With(quotas)
		run := raised.play(w, copies)
		if run.admitted {
			return Raise{Quotas: quotas, Rivals: run.rivals}, len(quotas) > 0
		}
		short := run.after.account.short(run.needed.Usage)
		if len(run.needed.Uncovered) > 0 || run.needed.Unsuited != nil || len(short) == 0 {
			return Raise{}, false
		}
		for _, slot := range short {
			quotas[slot] = run.after.quotaFor(slot, run.needed.Usage[slot])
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
