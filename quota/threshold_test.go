package quota_test

import (
	"testing"

	"github.com/quotabot/quotabot/quota"
)

func TestAThresholdIsHeldAgainstEachKindOfLimit(t *testing.T) {
	for _, c := range []struct {
		name, amount string
		resource     quota.Resource
		value        quota.Amount
		exceeded     bool
	}{
		{"memory", "128Gi", "requests.memory", 128*quota.GiB + 1, true},
		{"memory", "128Gi", "limits.memory", 128 * quota.GiB, false},
		{"Memory", "128 GB", "limits.memory", 128 * quota.GiB, false},
		{"mem", "0.5T", "memory", 513 * quota.GiB, true},
		{"memory", "128Gi", "limits.memory", quota.NoLimit, true},
		{"memory", "1Gi", "requests.storage", quota.TiB, false},
		{"limits.memory", "1Gi", "requests.memory", quota.TiB, false},
		{"requests.memory", "1Gi", "memory", quota.TiB, true},
		{"cpu", "64", "limits.cpu", 64 * quota.Core, false},
		{"cores", "64", "requests.cpu", 64*quota.Core + 1, true},
		{"cpu", "500", "N2_CPUS", 500, false},
		{"cpu", "500", "CPUS_ALL_REGIONS", 501, true},
		{"n2_cpus", "500", "N2_CPUS", 501, true},
		{"N2_CPUS", "500", "N2D_CPUS", 501, false},
		{"gpu", "0", "requests.nvidia.com/gpu", 1, true},
		{"gpus", "8", "PREEMPTIBLE_NVIDIA_V100_GPUS", 9, true},
		{"nvidia.com/gpu", "8", "requests.nvidia.com/gpu", 9, true},
		{"nvidia.com/gpu", "8", "requests.amd.com/gpu", 9, false},
		{"storage", "1Ti", "gold.storageclass.storage.k8s.io/requests.storage", 2 * quota.TiB, true},
		{"storage", "1Ti", "requests.ephemeral-storage", 2 * quota.TiB, false},
		{"pods", "100", "count/pods", 101, true},
		{"max", "100", quota.MaxCapacity, 101, true},
		{"maxCapacity", "100", "N2_CPUS", 101, false},
	} {
		threshold, err := quota.ParseThreshold(c.name, c.amount)
		if got := threshold.ExceededBy(quota.NewValue{Resource: c.resource, Amount: c.value}); err != nil || got != c.exceeded {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}
