package quota_test

import (
	"fmt"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// A job within its quota still waits where no single machine has room.
func ExampleTrial() {
	size := quota.Amounts{quota.Memory: 16 * quota.GiB}
	trial := quota.Trial{
		Demand: quota.Amounts{quota.Memory: 12 * quota.GiB},
		Checks: []quota.Check{{Cause: quota.OverQuota, Resource: quota.Memory, Asked: 12 * quota.GiB, Limit: 16 * quota.GiB}},
		Machines: []quota.Machine{
			{ID: "one", Size: size, Free: quota.Amounts{quota.Memory: 6 * quota.GiB}},
			{ID: "two", Size: size, Free: quota.Amounts{quota.Memory: 7 * quota.GiB}},
		},
	}
	blockers := trial.Blockers()
	fmt.Println(quota.VerdictOf(blockers), blockers[0].Cause, quota.Bytes.Literal(blockers[0].Limit))
	// Output: waiting no-room-now 7Gi
}

func ExampleRaise() {
	checks := []quota.Check{
		{Cause: quota.OverJobCap, Resource: quota.Memory, Asked: 12 * quota.GiB, Limit: 6 * quota.GiB},
		{Cause: quota.OverQuota, Resource: quota.Memory, Asked: 12 * quota.GiB, Used: 2 * quota.GiB, Limit: 8 * quota.GiB},
	}
	for _, change := range quota.Raise("team", checks, 2) {
		fmt.Println(change.Kind, quota.Bytes.Literal(change.New))
	}
	// Output:
	// job-cap 12Gi
	// total-quota 26Gi
}

func ExampleSplit() {
	machines, fits := quota.Split(256, []quota.Claim{
		{Holder: "build", PerMachine: 32, Demand: 30, Least: 1, Most: 100},
		{Holder: "test", PerMachine: 32, Demand: 10, Least: 1, Most: 100},
	})
	fmt.Println(machines, fits)
	// Output: map[build:6 test:2] true
}

// A quota of 128 GPUs in each of two regions runs 64 machines of four, whatever the pool's cap says. The safe cap
// leaves some for the other pool.
func ExampleCloud_Ceiling() {
	pool := quota.Pool{ID: "train", Project: "example", Max: 1000}
	for _, region := range []quota.Region{"us-west1", "us-central1"} {
		pool.Launches = append(pool.Launches, quota.Launch{Region: region, Slots: 1, Use: quota.Amounts{"NVIDIA_V100_GPUS": 4}})
	}
	other := quota.Pool{ID: "test", Project: "example", Max: 2, Launches: pool.Launches}
	cloud := quota.Cloud{Pools: []quota.Pool{pool, other}, Limits: quota.CloudLimits{{Metric: "NVIDIA_V100_GPUS", Value: 128}}, Reserve: quota.DefaultReserve}
	ceiling := cloud.Ceiling(pool)
	fmt.Println(ceiling.Slots, ceiling.Suggested, ceiling.Metric)
	// Output: 64 50 NVIDIA_V100_GPUS
}

// Of ten hours, one had room for 12 GiB.
func ExampleHistory() {
	fleet := &quota.Fleet{Resources: []quota.Resource{quota.Memory}, Machines: []*quota.Profile{{ID: "one"}}}
	var history quota.History
	for hour, free := range []quota.Amount{4, 5, 16, 6, 4, 5, 5, 6, 4, 5} {
		at := time.Date(2026, time.March, 2, hour, 0, 0, 0, time.UTC)
		history = history.With(quota.Sample{At: at, Fleet: fleet, Amounts: []quota.Amount{free * quota.GiB}})
	}
	outlook := history.Roomiest(quota.Memory, nil, func(quota.Profile) bool { return true }).Outlook(12 * quota.GiB)
	fmt.Println(outlook.FittedFor, "of", outlook.Covered, "in", outlook.Windows)
	// Output: 1h0m0s of 10h0m0s in 1
}
