package gce_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
)

func never(quota.Resource) bool { return false }

func TestWhatAMachineDrawsOn(t *testing.T) {
	v100s := []gce.GPU{{Type: "zones/z/acceleratorTypes/nvidia-tesla-v100", Count: 4}}
	disks := []gce.Disk{{SizeGB: 75}, {Type: "diskTypes/local-ssd"}}
	for _, c := range []struct {
		vm   gce.VM
		want quota.Amounts
	}{
		{gce.VM{Type: "zones/z/machineTypes/n2-custom-64-524288", ExternalIPs: 1}, quota.Amounts{"N2_CPUS": 64, "IN_USE_ADDRESSES": 1}},
		{gce.VM{Type: "n2-standard-4", Spot: true, Disks: disks}, quota.Amounts{"PREEMPTIBLE_CPUS": 4, "DISKS_TOTAL_GB": 75, "PREEMPTIBLE_LOCAL_SSD_GB": 375}},
		{gce.VM{Type: "custom-6-4096-ext"}, quota.Amounts{"CPUS": 6}},
		{gce.VM{Type: "e2-standard-2"}, quota.Amounts{"CPUS": 2}},
		{gce.VM{Type: "n1-highmem-8", GPUs: v100s}, quota.Amounts{"CPUS": 8, "NVIDIA_V100_GPUS": 4}},
		{gce.VM{Type: "n1-highmem-8", GPUs: v100s, Spot: true}, quota.Amounts{"PREEMPTIBLE_CPUS": 8, "PREEMPTIBLE_NVIDIA_V100_GPUS": 4}},
		{gce.VM{Type: "c3d-standard-16-lssd", Disks: disks}, quota.Amounts{"CPUS_PER_VM_FAMILY:C3D": 16, "SSD_TOTAL_GB": 75, "LOCAL_SSD_TOTAL_GB_PER_VM_FAMILY:C3D": 375}},
		{gce.VM{Type: "c4d-highcpu-4", Disks: disks[:1]}, quota.Amounts{"CPUS_PER_VM_FAMILY:C4D": 4, "HDB_TOTAL_GB": 75}},
		{gce.VM{Type: "a2-highgpu-2g"}, quota.Amounts{"NVIDIA_A100_GPUS": 2}},
		{gce.VM{Type: "a3-highgpu-8g"}, quota.Amounts{"GPUS_PER_GPU_FAMILY:NVIDIA_H100": 8, "LOCAL_SSD_TOTAL_GB_PER_VM_FAMILY:A3": 6000}},
		{gce.VM{Type: "g2-standard-24", GPUs: []gce.GPU{{Type: "nvidia-l4", Count: 2}}}, quota.Amounts{"NVIDIA_L4_GPUS": 2}},
	} {
		got, _, err := c.vm.Use(nil, never)
		c.want["INSTANCES"] = 1
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%+v: %v\n%s", c.vm, err, diff)
		}
	}
}

func TestAnUnknownTypeIsAnErrorThatNamesIt(t *testing.T) {
	for _, name := range []string{"q9-standard-4", "n2-standard", "n2-standard-0", "g2-standard-5", ""} {
		if _, _, err := (gce.VM{Type: name}).Use(nil, never); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestParseMetric(t *testing.T) {
	for name, want := range map[string]string{
		"n2_cpus": "N2_CPUS", "C3D_CPUS": "CPUS_PER_VM_FAMILY:C3D", "GPUS_PER_GPU_FAMILY:NVIDIA_L4": "NVIDIA_L4_GPUS",
		"N2_CPU": "did you mean N2_CPUS?", "CPUS_PER_VM_FAMILY": "name one",
	} {
		if got, err := gce.ParseMetric(name); string(got) != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}
