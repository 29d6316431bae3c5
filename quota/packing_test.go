package quota_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/quotabot/quotabot/quota"
)

// watched allows every worker, and adds up what it is asked and what each worker is given.
type watched struct {
	demand quota.Amounts
	given  map[quota.Worker]quota.Amounts
	asked  *int
}

func (watched) Suits(int) bool { return true }
func (watched) Begin()         {}
func (watched) OneByOne() bool { return true }

func (r watched) Leave(quota.Worker) quota.Leave {
	*r.asked++
	return quota.Allowed
}

func (r watched) Placed(w quota.Worker) {
	if r.given[w] == nil {
		r.given[w] = quota.Amounts{}
	}
	r.given[w].Add(r.demand)
}

func TestAPackingPlacesEveryJobAndOverfillsNoWorker(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amounts := func(least int64) quota.Amounts {
			return quota.Amounts{quota.Memory: quota.Amount(rapid.Int64Range(least, 64).Draw(t, "memory")), quota.CPU: quota.Amount(rapid.Int64Range(least, 16).Draw(t, "cpu"))}
		}
		size := quota.Amounts{quota.Memory: 64, quota.CPU: 16}
		var free []quota.Amounts
		for range rapid.IntRange(0, 5).Draw(t, "workers") {
			free = append(free, amounts(0))
		}
		given := map[quota.Worker]quota.Amounts{}
		var batches []quota.Batch
		var jobs quota.Amount
		for range rapid.IntRange(0, 6).Draw(t, "batches") {
			b := quota.Batch{Demand: amounts(1), Count: quota.Amount(rapid.IntRange(1, 9).Draw(t, "count"))}
			b.Rules = watched{b.Demand, given, new(int)}
			batches = append(batches, b)
			jobs += b.Count
		}
		packing := quota.NewPacking(free, []quota.WorkerKind{{Size: size}})
		placed := packing.Place(batches)
		if placed.InFreeRoom+placed.OnAdded != jobs {
			t.Fatalf("of %d jobs: %+v", jobs, placed)
		}
		added := 0
		for w, load := range given {
			room := size
			if w.Added {
				added++
			} else {
				room = free[w.Number]
			}
			if !room.Covers(load) {
				t.Fatalf("worker %v has %v in %v", w, load, room)
			}
		}
		if packing.Added()[0] != added {
			t.Fatalf("%d were added, and %d got a job", packing.Added()[0], added)
		}
	})
}

func TestRulesAreAskedOnlyOfWorkersWithRoom(t *testing.T) {
	const workers, jobs = 5000, 2000
	free := make([]quota.Amounts, workers)
	for i := range free {
		free[i] = quota.Amounts{quota.Memory: 4 * quota.GiB}
	}
	asked := 0
	var batches []quota.Batch
	for i := range quota.Amount(jobs) {
		demand := quota.Amounts{quota.Memory: 24*quota.GiB + i*quota.MiB}
		batches = append(batches, quota.Batch{Demand: demand, Count: 1, Rules: watched{demand, map[quota.Worker]quota.Amounts{}, &asked}})
	}
	packing := quota.NewPacking(free, []quota.WorkerKind{{Size: quota.Amounts{quota.Memory: 64 * quota.GiB}}})
	packing.Place(batches)
	if added := packing.Added()[0]; added != jobs/2 || asked > jobs+added {
		t.Errorf("%d workers were added, after %d questions", added, asked)
	}
}

func TestAPackingStopsAtItsLimit(t *testing.T) {
	demand := quota.Amounts{quota.Memory: 1}
	packing := quota.NewPacking(nil, []quota.WorkerKind{{Size: demand}})
	placed := packing.Place([]quota.Batch{{Demand: demand, Count: quota.MaxAmount, Rules: watched{demand, map[quota.Worker]quota.Amounts{}, new(int)}}})
	if placed.OnAdded != quota.MostAdded || placed.Untried != quota.MaxAmount-quota.MostAdded {
		t.Errorf("got %+v", placed)
	}
}
