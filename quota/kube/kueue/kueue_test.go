package kueue_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

const gpu quota.Resource = "gpu"

var (
	a100 = kueue.Slot{Flavor: "a100", Resource: gpu}
	t4   = kueue.Slot{Flavor: "t4", Resource: gpu}
)

const unset = quota.NoLimit

// queue has GPUs of one flavor. Each of the workloads that hold them has a priority of 0.
func queue(name kueue.QueueName, cohort kueue.CohortName, nominal, borrowing, lending quota.Amount, held ...quota.Amount) *kueue.Queue {
	q := &kueue.Queue{
		Name: name, Cohort: cohort, Used: kueue.Usage{},
		Groups: []kueue.Group{{Resources: []quota.Resource{gpu}, Flavors: []kueue.FlavorName{"a100"}}},
		Quotas: map[kueue.Slot]kueue.Quota{a100: {Nominal: nominal, BorrowingLimit: borrowing, LendingLimit: lending}},
	}
	for i, amount := range held {
		q.Holding = append(q.Holding, &kueue.Workload{Name: fmt.Sprint(name, i), Held: kueue.Usage{a100: amount}, HeldAt: time.Unix(int64(i), 0)})
		q.Used[a100] += amount
	}
	return q
}

func job(name string, pods, gpus quota.Amount) *kueue.Workload {
	return &kueue.Workload{Name: name, Sets: []kueue.PodSet{{Count: pods, Each: quota.Amounts{gpu: gpus}}}}
}

// first is the view of the first queue.
func first(cohorts []kueue.Cohort, queues ...*kueue.Queue) kueue.View {
	flavors := map[kueue.FlavorName]kueue.Flavor{"a100": {Labels: map[string]string{"type": "a100"}}, "t4": {Labels: map[string]string{"type": "t4"}}}
	view, _ := kueue.New(queues, cohorts, flavors).Get(queues[0].Name)
	return view
}

func TestWhatAQueueCanHave(t *testing.T) {
	owning := func(nominal, borrowing quota.Amount) map[kueue.Slot]kueue.Quota {
		return map[kueue.Slot]kueue.Quota{a100: {Nominal: nominal, BorrowingLimit: borrowing, LendingLimit: unset}}
	}
	nested := []kueue.Cohort{{Name: "top", Quotas: owning(10, unset)}, {Name: "c", Parent: "top", Quotas: owning(1, 3)}}
	ring := []kueue.Cohort{{Name: "c", Parent: "d"}, {Name: "d", Parent: "c"}}
	for name, c := range map[string]struct {
		view            kueue.View
		available, most quota.Amount
		bound           kueue.Bound
	}{
		"alone":             {first(nil, queue("a", "", 8, unset, unset, 6)), 2, 8, kueue.OwnQuota},
		"lowered":           {first(nil, queue("a", "", 4, unset, unset, 6)), -2, 4, kueue.OwnQuota},
		"borrowing limit":   {first(nil, queue("a", "c", 4, 2, unset, 5), queue("b", "c", 12, unset, unset)), 1, 6, kueue.BorrowingLimit},
		"may not borrow":    {first(nil, queue("a", "c", 4, 0, unset, 3), queue("b", "c", 12, unset, unset)), 1, 4, kueue.OwnQuota},
		"lent out":          {first(nil, queue("a", "c", 8, unset, unset), queue("b", "c", 8, unset, unset, 14)), 2, 16, kueue.LentOut},
		"cohort full":       {first(nil, queue("a", "c", 8, unset, unset, 9), queue("b", "c", 8, unset, unset, 6)), 1, 16, kueue.CohortQuota},
		"keeps some":        {first(nil, queue("a", "c", 8, unset, 3), queue("b", "c", 8, unset, unset, 11)), 5, 16, kueue.LentOut},
		"neighbour keeps":   {first(nil, queue("a", "c", 2, unset, unset), queue("b", "c", 8, unset, 3)), 5, 5, kueue.CohortQuota},
		"nested":            {first(nested, queue("a", "c", 2, unset, unset, 1)), 5, 6, kueue.CohortQuota},
		"a ring of cohorts": {first(ring, queue("a", "c", 2, unset, unset)), 2, 2, kueue.OwnQuota},
	} {
		room := c.view.Room(a100)
		if room.Available != c.available || room.Most != c.most || room.Bound != c.bound {
			t.Errorf("%s: %+v", name, room)
		}
	}
}

func TestFlavorsDoNotAddUp(t *testing.T) {
	q := queue("a", "", 4, unset, unset, 1)
	q.Groups[0].Flavors = append(q.Groups[0].Flavors, "t4")
	q.Quotas[t4] = kueue.Quota{Nominal: 4, BorrowingLimit: unset, LendingLimit: unset}
	view := first(nil, q)
	pinned := job("pinned", 1, 4)
	pinned.Sets[0].Selector = map[string]string{"type": "a100", "other": "x"}
	twoSets := job("two", 1, 3)
	twoSets.Sets = append(twoSets.Sets, twoSets.Sets[0])
	inPart := job("part", 6, 2)
	inPart.Sets[0].Least = 1
	for w, want := range map[*kueue.Workload]string{
		job("first", 1, 3): "true [[a100]] 0", job("next", 2, 2): "true [[t4]] 0", job("both", 1, 5): "false [[t4]] 0",
		pinned: "false [[a100]] 0", twoSets: "true [[a100] [t4]] 0", inPart: "true [[t4]] 2",
	} {
		d := view.Decide(w)
		if got := fmt.Sprint(d.Admits(), d.Flavors, d.Count); got != want {
			t.Errorf("%s: got %s; want %s", w.Name, got, want)
		}
	}
}

func TestWhoIsPreempted(t *testing.T) {
	within, reclaim := kueue.Preemption{Within: kueue.Lower}, kueue.Preemption{Reclaim: kueue.Any}
	borrow := kueue.Preemption{Reclaim: kueue.Any, WhileBorrowing: true, Threshold: 100}
	view := first(nil, queue("a", "c", 8, unset, unset, 1, 2), queue("b", "c", 4, unset, unset, 3, 3, 3))
	for _, c := range []struct {
		rules    kueue.Preemption
		priority int32
		gpus     quota.Amount
		want     string
	}{
		{kueue.Preemption{}, 1, 1, ""}, {within, 0, 1, ""}, {within, 1, 2, "a1"}, {within, 1, 3, "a0 a1"}, {within, 1, 4, ""},
		{reclaim, 0, 3, "b2"}, {reclaim, 0, 5, "b1 b2"}, {reclaim, 1, 6, ""}, {borrow, 1, 6, "b1 b2"}, {borrow, 0, 6, ""},
	} {
		w := job("w", 1, c.gpus)
		w.Priority = c.priority
		d := view.WithPreemption(c.rules).Decide(w)
		var names []string
		for _, victim := range d.Victims {
			names = append(names, victim.Name)
		}
		slices.Sort(names)
		if got := strings.Join(names, " "); got != c.want || d.Admits() != (c.want != "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestARaiseHasRoomForThoseThatWouldTakeItFirst(t *testing.T) {
	q := queue("a", "", 8, unset, unset, 7)
	q.Waiting = []*kueue.Workload{job("a-small", 1, 2), job("b-huge", 1, 100), job("z-later", 1, 2)}
	raise, helps := first(nil, q).RaiseFor(job("mine", 1, 4), 1)
	if !helps || raise.Quotas[a100].Nominal != 13 || len(raise.Rivals) != 1 {
		t.Errorf("%+v", raise)
	}
}

func TestARaiseAdmitsAndNothingTriedChangesTheQueues(t *testing.T) {
	for seed := range uint64(500) {
		roll := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // seeded test data
		amount := func(most int) quota.Amount { return quota.Amount(roll.IntN(most + 1)) }
		var queues []*kueue.Queue
		for _, name := range []kueue.QueueName{"a", "b", "c"} {
			nominal := amount(8)
			queues = append(queues, queue(name, "all", nominal, cmp.Or(amount(2)*amount(2), unset), cmp.Or(amount(1)*amount(int(nominal)), unset), amount(9)))
		}
		view, w := first(nil, queues...), job("w", 1, 1+amount(20))
		before := view.Room(a100)
		raise, helps := view.RaiseFor(w, 1)
		if helps == view.Decide(w).Admits() || !view.With(raise.Quotas).Decide(w).Admits() || view.Room(a100) != before {
			t.Fatalf("seed %d: %+v for %+v", seed, raise, before)
		}
		if q := raise.Quotas[a100]; helps && q.Nominal > before.Nominal {
			q.Nominal--
			if view.WithQuota(a100, q).Decide(w).Admits() {
				t.Fatalf("seed %d: one less than %+v would do", seed, raise)
			}
		}
	}
}

// Kueue 0.17.8 does this, and says only that the workload "no longer fits after processing another workload".
func TestAStrictNeighboursFirstWorkloadSetsItsQuotaAside(t *testing.T) {
	for reclaim, isAdmitted := range map[kueue.Policy]bool{kueue.Never: false, kueue.Any: true} {
		neighbour := queue("b", "c", 6, 0, unset)
		neighbour.Strict = true
		neighbour.Preemption.Reclaim = reclaim
		neighbour.Waiting = []*kueue.Workload{job("first", 1, 5)}
		view, w := first(nil, queue("a", "c", 10, unset, unset, 14), neighbour), job("w", 1, 2)
		if d := view.Decide(w); d.Admits() != isAdmitted || wouldAdmit(view, w) != isAdmitted {
			t.Errorf("with %s: %+v", reclaim, d)
		}
		if raise, helps := view.RaiseFor(w, 1); helps == isAdmitted || !wouldAdmit(view.With(raise.Quotas), w) {
			t.Errorf("with %s: %+v", reclaim, raise)
		}
	}
}

func TestAWorkloadThatLacksOnlyWhatIsSetAsideHoldsUpItsQueue(t *testing.T) {
	neighbour := queue("b", "c", 6, 0, unset, 3)
	neighbour.Strict = true
	neighbour.Waiting = []*kueue.Workload{job("first", 1, 5)}
	neighbour.Waiting[0].Priority = 1
	own := queue("a", "c", 10, unset, unset, 10)
	own.Waiting = []*kueue.Workload{job("ahead", 1, 2)}
	view, w := first(nil, own, neighbour, queue("idle", "c", 1, unset, unset)), job("w", 1, 1)
	if !view.Decide(w).Admits() || !view.IsBehind(w) {
		t.Errorf("it fits, but should not get its turn: %+v", view.Decide(w))
	}
	if raise, helps := view.RaiseFor(w, 1); !helps || len(raise.Rivals) != 1 || !wouldAdmit(view.With(raise.Quotas), w) {
		t.Errorf("%+v", raise)
	}
}

func wouldAdmit(v kueue.View, w *kueue.Workload) bool {
	_, isAdmitted := v.Foresee(w)
	return isAdmitted
}
