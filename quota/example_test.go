package quota_test

import (
	"fmt"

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
