package quota_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/quotabot/quotabot/quota"
)

func both(cpu, memory quota.Amount) quota.Amounts {
	return quota.Amounts{quota.CPU: cpu, quota.Memory: memory}
}

func TestPlacement(t *testing.T) {
	short := func(cause quota.Cause, rule quota.Rule, r quota.Resource, asked, most quota.Amount) quota.Blocker {
		return quota.Blocker{Check: quota.Check{Cause: cause, Rule: rule, Resource: r, Asked: asked, Limit: most}, Lasting: cause == quota.TooLarge}
	}
	nowhere := quota.Check{Cause: quota.NoEligibleMachine, Test: quota.Never}
	empty := both(8, 16)
	for name, c := range map[string]struct {
		machines []quota.Machine
		want     []quota.Blocker
	}{
		"an exact fit": {[]quota.Machine{{Size: empty, Free: both(4, 8)}}, nil},
		"room on two machines does not add up": {
			[]quota.Machine{{Size: empty, Free: both(8, 7)}, {Size: empty, Free: both(8, 6)}},
			[]quota.Blocker{short(quota.NoRoomNow, "", quota.Memory, 8, 7)},
		},
		"cpu here and memory there": {
			[]quota.Machine{{Size: empty, Free: both(1, 12)}, {Size: empty, Free: both(7, 2)}},
			[]quota.Blocker{short(quota.NoRoomNow, quota.Combination, quota.CPU, 4, 1), short(quota.NoRoomNow, quota.Combination, quota.Memory, 8, 2)},
		},
		"too large even when empty": {
			[]quota.Machine{{Size: both(8, 7), Free: both(8, 7)}}, []quota.Blocker{short(quota.TooLarge, "", quota.Memory, 8, 7)},
		},
		"room on a machine that could never hold it hides nothing": {
			[]quota.Machine{{Size: both(2, 64), Free: both(2, 64)}, {Size: empty, Free: both(1, 1)}},
			[]quota.Blocker{short(quota.NoRoomNow, "", quota.CPU, 4, 1), short(quota.NoRoomNow, "", quota.Memory, 8, 1)},
		},
		"barred for good": {
			[]quota.Machine{{Size: empty, Free: empty, Bar: &quota.Bar{Lasting: true}}}, []quota.Blocker{{Check: nowhere, Lasting: true}},
		},
		"barred by other jobs": {[]quota.Machine{{Size: empty, Free: empty, Bar: &quota.Bar{}}}, []quota.Blocker{{Check: nowhere}}},
		"the only large machine is barred for now": {
			[]quota.Machine{{Size: empty, Free: empty, Bar: &quota.Bar{}}, {Size: both(8, 4), Free: both(8, 4)}},
			[]quota.Blocker{short(quota.NoRoomNow, "", quota.Memory, 8, 4)},
		},
	} {
		if diff := cmp.Diff(c.want, quota.Trial{Demand: both(4, 8), Machines: c.machines}.Blockers()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// world is a job whose size is free to choose, among random limits and machines.
type world struct {
	checks   []quota.Check
	machines []quota.Machine
	halved   bool // above 8, it reserves half of its size
}

const mostSize = 80

func drawWorld(t *rapid.T) world {
	w := world{halved: rapid.Bool().Draw(t, "halved")}
	for i := range rapid.IntRange(0, 4).Draw(t, "checks") {
		c := quota.Check{Cause: quota.OverQuota, Name: fmt.Sprint(i), Resource: quota.Memory, Limit: amount(t, 0, 90), Used: amount(t, 0, 20)}
		if rapid.IntRange(0, 3).Draw(t, "kind") == 0 {
			c = quota.Check{Cause: quota.InvalidRequest, Name: c.Name, Test: quota.AtLeast, Limit: amount(t, 0, 12)}
		}
		w.checks = append(w.checks, c)
	}
	for i := range rapid.IntRange(0, 6).Draw(t, "machines") {
		m := quota.Machine{ID: quota.MachineID(fmt.Sprint(i)), Size: both(amount(t, 1, 8), amount(t, 1, mostSize/2))}
		m.Free = m.Size.Minus(both(amount(t, 0, 3), amount(t, 0, 20)))
		m.Bar = rapid.SampledFrom([]*quota.Bar{nil, nil, nil, {Rule: "for now"}, {Rule: "for good", Lasting: true}}).Draw(t, "bar")
		w.machines = append(w.machines, m)
	}
	return w
}

func (w world) try(size quota.Amount) quota.Trial {
	t := quota.Trial{Demand: both(2, size), Machines: w.machines}
	if w.halved && size > 8 {
		t.Demand[quota.Memory] = (size + 1) / 2
	}
	for _, c := range w.checks {
		c.Asked = size
		t.Checks = append(t.Checks, c)
	}
	return t
}

func (w world) largest() quota.Amount {
	return quota.Dial{Step: 1, Most: mostSize, Breaks: []quota.Amount{8}, Try: w.try}.Largest()
}

// starts is the oracle: it shares no code with the engine.
func (w world) starts(size quota.Amount) bool {
	for _, c := range w.checks {
		if c.Test == quota.AtMost && c.Used+size > c.Limit || c.Test == quota.AtLeast && size < c.Limit {
			return false
		}
	}
	for _, m := range w.machines {
		if m.Bar == nil && m.Free[quota.CPU] >= 2 && m.Free[quota.Memory] >= w.try(size).Demand[quota.Memory] {
			return true
		}
	}
	return false
}

func TestTheLargestSizePassesEveryCheckAndNoLargerOneDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		largest := w.largest()
		for size := max(largest, 1); size <= mostSize+1; size++ {
			if want := size == largest; w.starts(size) != want || (len(w.try(size).Blockers()) == 0) != want {
				t.Fatalf("the largest is %d, but at %d the oracle says %t and the blockers are %v", largest, size, w.starts(size), w.try(size).Blockers())
			}
		}
	})
}

func TestTheOrderOfMachinesAndLimitsChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, size := drawWorld(t), amount(t, 1, mostSize)
		shuffled := w
		shuffled.machines = rapid.Permutation(w.machines).Draw(t, "machines")
		a, b := w.try(size), shuffled.try(size)
		if diff := cmp.Diff(a.Blockers(), b.Blockers()) + cmp.Diff(a.Barred(), b.Barred()); diff != "" {
			t.Fatal(diff)
		}
		shuffled.checks = rapid.Permutation(w.checks).Draw(t, "checks")
		if w.largest() != shuffled.largest() || !cmp.Equal(quota.Raise("s", a.Checks, 2), quota.Raise("s", shuffled.try(size).Checks, 2)) {
			t.Fatalf("the largest size, %d against %d, or the raise depends on the order", w.largest(), shuffled.largest())
		}
	})
}

func TestARaiseClearsEveryQuotaAndLowersNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trial := drawWorld(t).try(amount(t, 1, mostSize))
		changes := quota.Raise("s", trial.Checks, amount(t, 1, 3))
		for _, c := range changes {
			if c.New <= c.Old {
				t.Fatalf("%+v raises nothing", c)
			}
		}
		for _, b := range trial.With(changes).Blockers() {
			if b.Cause == quota.OverQuota {
				t.Fatalf("%+v still stands after %+v", b, changes)
			}
		}
	})
}

func TestARaiseProvidesForEveryCopy(t *testing.T) {
	got := quota.Raise("tool", []quota.Check{
		{Cause: quota.OverJobCap, Name: "range", Resource: quota.Memory, Asked: 11500 * quota.MiB, Limit: 6 * quota.GiB},
		{Cause: quota.OverQuota, Name: "all", Resource: "limits.memory", Asked: 11500 * quota.MiB, Used: 4 * quota.GiB, Limit: 8 * quota.GiB},
		{Cause: quota.OverQuota, Name: "all", Resource: "pods", Asked: 1, Used: 3, Limit: 16},
	}, 2)
	want := []quota.Change{
		{Kind: quota.JobCap, Scope: "tool", Name: "range", Resource: quota.Memory, Old: 6 * quota.GiB, New: 12 * quota.GiB},
		{Kind: quota.TotalQuota, Scope: "tool", Name: "all", Resource: "limits.memory", Old: 8 * quota.GiB, New: 27 * quota.GiB},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
