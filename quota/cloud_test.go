package quota_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/quotabot/quotabot/quota"
)

func pool(id quota.Scope, use quota.Amounts) quota.Pool {
	p := quota.Pool{ID: id, Project: "p", Max: 400}
	for _, region := range []quota.Region{"east", "west"} {
		p.Launches = append(p.Launches, quota.Launch{Region: region, Slots: 1, Use: use, GlobalUse: quota.Amounts{"ALL_GPUS": use["GPUS"]}})
	}
	return p
}

func gpus(n quota.Amount) quota.Amounts  { return quota.Amounts{"GPUS": n} }
func cores(n quota.Amount) quota.Amounts { return quota.Amounts{"CORES": n} }

func cloud() quota.Cloud {
	return quota.Cloud{
		Pools:   []quota.Pool{pool("gpu-4", gpus(4)), pool("gpu-1", gpus(1)), pool("cpu-32", cores(32)), pool("cpu-64", cores(64))},
		Limits:  quota.CloudLimits{{Metric: "GPUS", Value: 128}, {Metric: "CORES", Value: 256}},
		Reserve: quota.DefaultReserve,
	}
}

func TestCeilingsAndSuggestions(t *testing.T) {
	got := map[quota.Scope][2]quota.Amount{}
	for _, c := range cloud().Audit(quota.DefaultNear).Over {
		got[c.Pool.ID] = [2]quota.Amount{c.Slots, c.Suggested}
	}
	if diff := cmp.Diff(map[quota.Scope][2]quota.Amount{"gpu-1": {256, 204}, "gpu-4": {64, 50}, "cpu-32": {16, 12}, "cpu-64": {8, 6}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestCeilingRules(t *testing.T) {
	limit := func(l quota.CloudLimit) func(*quota.Cloud) {
		return func(c *quota.Cloud) { c.Limits = c.Limits.Set(l) }
	}
	for name, c := range map[string]struct {
		change             func(*quota.Cloud)
		known              bool
		ceiling, suggested quota.Amount
	}{
		"a pool alone keeps no reserve":        {func(c *quota.Cloud) { c.Pools = c.Pools[:1] }, true, 64, 64},
		"nor does it for another project":      {func(c *quota.Cloud) { c.Pools[1].Project = "other" }, true, 64, 64},
		"each region is rounded down first":    {limit(quota.CloudLimit{Metric: "GPUS", Value: 7}), true, 2, 2},
		"a region's own limit beats the usual": {limit(quota.CloudLimit{Region: "west", Metric: "GPUS", Value: 8}), true, 34, 26},
		"use outside lowers the suggestion":    {limit(quota.CloudLimit{Metric: "GPUS", Value: 128, Outside: 62}), true, 64, 20},
		"a global quota holds the sum":         {limit(quota.CloudLimit{Region: quota.Global, Metric: "ALL_GPUS", Value: 100}), true, 25, 20},
		"never zero":                           {limit(quota.CloudLimit{Metric: "GPUS", Value: 4}), true, 2, 1},
		"a limit of zero suggests nothing":     {limit(quota.CloudLimit{Metric: "GPUS"}), true, 0, 0},
		"nor does zero in one region":          {limit(quota.CloudLimit{Region: "west", Metric: "GPUS"}), true, 32, 0},
		"never below minCapacity":              {func(c *quota.Cloud) { c.Pools[0].Min = 60 }, true, 64, 60},
		"unknown in one region is unknown":     {func(c *quota.Cloud) { c.Limits[0].Region = "west" }, false, 0, 0},
		"slots multiply":                       {func(c *quota.Cloud) { c.Pools[0].Launches[0].Slots, c.Pools[0].Launches[1].Slots = 8, 8 }, true, 512, 400},
		"a starving pool gets a machine": {func(c *quota.Cloud) {
			c.Pools[1] = pool("gpu-64", gpus(64))
			c.Pools[1].RefusedFor = []quota.Resource{"GPUS"}
		}, true, 64, 32},
		"types under different quotas add up": {func(c *quota.Cloud) {
			c.Pools[0].Launches = append(c.Pools[0].Launches, pool("", cores(32)).Launches...)
		}, true, 80, 62},
		"the tightest quota sets it": {func(c *quota.Cloud) { c.Pools[0] = pool("gpu-4", quota.Amounts{"GPUS": 4, "CORES": 40}) }, true, 12, 10},
	} {
		world := cloud()
		c.change(&world)
		if got := world.Ceiling(world.Pools[0]); got.Known != c.known || got.Slots != c.ceiling || got.Suggested != c.suggested {
			t.Errorf("%s: got %t, %d, %d; want %t, %d, %d", name, got.Known, got.Slots, got.Suggested, c.known, c.ceiling, c.suggested)
		}
	}
}

func TestALimitOfZeroLowersNoCap(t *testing.T) {
	c := cloud()
	c.Limits[0].Value = 0
	if caps := c.SafeCaps(c.Quota("p", "GPUS")); caps != nil {
		t.Errorf("got %v", caps)
	}
}

func TestWhoHoldsAndWhoStarves(t *testing.T) {
	c := cloud()
	c.Pools[0].Load, c.Pools[1].Load = &quota.Load{Running: 75, Pending: 9}, &quota.Load{Pending: 3}
	c.Pools[0].RefusedFor = []quota.Resource{"GPUS"}
	want := []quota.Standing{
		{Holding: quota.Holding{Holder: "gpu-4", Used: 300, Waiting: 36, Refused: true}, Share: 100 * quota.Percent},
		{Holding: quota.Holding{Holder: "gpu-1", Waiting: 3}, Starving: true},
	}
	if diff := cmp.Diff(want, c.Quota("p", "GPUS").Standings); diff != "" {
		t.Error(diff)
	}
	if c.Pools[0].Load.Running = 2; slices.Contains(c.Quota("p", "GPUS").Starving, "gpu-1") {
		t.Error("a queue on a quota with room is no starvation")
	}
}

func TestWhatMachinesNeed(t *testing.T) {
	for name, c := range map[string]struct {
		west quota.CloudLimit
		want map[quota.Region]quota.Amount
	}{
		"evenly":                       {quota.CloudLimit{Value: 256}, map[quota.Region]quota.Amount{"east": 640, "west": 640}},
		"none while another has room":  {quota.CloudLimit{Value: 1024}, map[quota.Region]quota.Amount{}},
		"only the rest":                {quota.CloudLimit{Value: 896}, map[quota.Region]quota.Amount{"east": 384}},
		"none where it has been fixed": {quota.CloudLimit{Value: 256, Fixed: true}, map[quota.Region]quota.Amount{"east": 1024}},
		"on top of use outside":        {quota.CloudLimit{Value: 256, Outside: 10}, map[quota.Region]quota.Amount{"east": 640, "west": 650}},
	} {
		world := cloud()
		c.west.Region, c.west.Metric = "west", "CORES"
		world.Limits = world.Limits.Set(c.west)
		got := map[quota.Region]quota.Amount{}
		for _, need := range world.Needs(world.Pools[3], 20) {
			if need.Short() {
				got[need.Limit.Region] = need.Needed
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestSplitFollowsDemand(t *testing.T) {
	got, _ := quota.Split(256, []quota.Claim{
		{Holder: "a", PerMachine: 32, Demand: 30, Least: 1, Most: 100}, {Holder: "b", PerMachine: 32, Demand: 10, Least: 1, Most: 100},
	})
	if diff := cmp.Diff(map[quota.Scope]quota.Amount{"a": 6, "b": 2}, got); diff != "" {
		t.Error(diff)
	}
}

func drawCloud(t *rapid.T) quota.Cloud {
	c := quota.Cloud{Reserve: quota.Share(amount(t, 0, 50)) * quota.Percent}
	for _, region := range []quota.Region{"east", "west"} {
		for _, metric := range []quota.Resource{"GPUS", "CORES"} {
			c.Limits = append(c.Limits, quota.CloudLimit{Region: region, Metric: metric, Value: amount(t, 0, 300), Outside: amount(t, 0, 9)})
		}
	}
	for i := range rapid.IntRange(1, 5).Draw(t, "pools") {
		p := pool(quota.Scope(fmt.Sprint(i)), quota.Amounts{"GPUS": amount(t, 1, 8), "CORES": amount(t, 1, 64)})
		p.Max, p.Load = amount(t, 1, 400), &quota.Load{Running: amount(t, 0, 30), Pending: amount(t, 0, 30)}
		c.Pools = append(c.Pools, p)
	}
	return c
}

func TestACeilingIsWhatCanBeStartedOneByOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawCloud(t)
		p := c.Pools[0]
		var started quota.Amount
		for i, l := range p.Launches {
			for left := (quota.Amounts{"GPUS": c.Limits[2*i].Value, "CORES": c.Limits[2*i+1].Value}); left.Covers(l.Use); left = left.Minus(l.Use) {
				started++
			}
		}
		got := c.Ceiling(p)
		if _, ungranted := got.Ungranted(); got.Slots != started || got.Suggested > started || (got.Suggested == 0) != (started == 0 || ungranted) {
			t.Fatalf("%d can be started, but the ceiling is %d and the suggestion %d", started, got.Slots, got.Suggested)
		}
	})
}

func TestASplitNeverOversubscribes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawCloud(t)
		changes, ok := c.SplitCaps(c.Quota("p", "GPUS"))
		after := c.With(changes).Quota("p", "GPUS")
		if ok && after.Promised > after.Total || slices.ContainsFunc(changes, func(c quota.Change) bool { return c.New < 1 || c.New >= c.Old }) {
			t.Fatalf("%+v promises %d of %d", changes, after.Promised, after.Total)
		}
	})
}

func TestTheOrderOfPoolsAndLimitsChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawCloud(t)
		b := quota.Cloud{Pools: rapid.Permutation(a.Pools).Draw(t, "pools"), Limits: rapid.Permutation(a.Limits).Draw(t, "limits"), Reserve: a.Reserve}
		splitA, _ := a.SplitCaps(a.Quota("p", "GPUS"))
		splitB, _ := b.SplitCaps(b.Quota("p", "GPUS"))
		if diff := cmp.Diff(a.Audit(quota.DefaultNear), b.Audit(quota.DefaultNear)) + cmp.Diff(a.Quotas(), b.Quotas()) + cmp.Diff(splitA, splitB); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestAnIncreaseMakesRoomForTheMachines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, machines := drawCloud(t), amount(t, 1, 200)
		var changes []quota.Change
		for _, need := range c.Needs(c.Pools[0], machines) {
			if need.Short() {
				changes = append(changes, need.Change())
			}
		}
		if got := c.With(changes).Ceiling(c.Pools[0]).Slots; got < machines {
			t.Fatalf("after %+v it can run %d of %d", changes, got, machines)
		}
	})
}
