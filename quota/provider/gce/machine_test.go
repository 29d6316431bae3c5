package gce_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/gce"
	"github.com/quotabot/quotabot/quota/provider/vm"
)

func TestWhatAMachineDrawsOn(t *testing.T) {
	v100s := []vm.GPU{{Type: "zones/z/acceleratorTypes/nvidia-tesla-v100", Count: 4}}
	disks := []vm.Disk{{SizeGB: 75}, {Type: "diskTypes/local-ssd"}}
	for _, c := range []struct {
		vm   vm.Machine
		want quota.Amounts
	}{
		{vm.Machine{Type: "zones/z/machineTypes/n2-custom-64-524288", ExternalIPs: 1}, quota.Amounts{"N2_CPUS": 64, "IN_USE_ADDRESSES": 1}},
		{vm.Machine{Type: "n2-standard-4", Spot: true, Disks: disks}, quota.Amounts{"PREEMPTIBLE_CPUS": 4, "DISKS_TOTAL_GB": 75, "PREEMPTIBLE_LOCAL_SSD_GB": 375}},
		{vm.Machine{Type: "custom-6-4096-ext"}, quota.Amounts{"CPUS": 6}},
		{vm.Machine{Type: "e2-standard-2"}, quota.Amounts{"CPUS": 2}},
		{vm.Machine{Type: "n1-highmem-8", GPUs: v100s}, quota.Amounts{"CPUS": 8, "NVIDIA_V100_GPUS": 4}},
		{vm.Machine{Type: "n1-highmem-8", GPUs: v100s, Spot: true}, quota.Amounts{"PREEMPTIBLE_CPUS": 8, "PREEMPTIBLE_NVIDIA_V100_GPUS": 4}},
		{vm.Machine{Type: "c3d-standard-16-lssd", Disks: disks}, quota.Amounts{"CPUS_PER_VM_FAMILY:C3D": 16, "SSD_TOTAL_GB": 75, "LOCAL_SSD_TOTAL_GB_PER_VM_FAMILY:C3D": 375}},
		{vm.Machine{Type: "c4d-highcpu-4", Disks: disks[:1]}, quota.Amounts{"CPUS_PER_VM_FAMILY:C4D": 4, "HDB_TOTAL_GB": 75}},
		{vm.Machine{Type: "a2-highgpu-2g"}, quota.Amounts{"NVIDIA_A100_GPUS": 2}},
		{vm.Machine{Type: "a3-highgpu-8g"}, quota.Amounts{"GPUS_PER_GPU_FAMILY:NVIDIA_H100": 8}},
		{vm.Machine{Type: "g2-standard-24", GPUs: []vm.GPU{{Type: "nvidia-l4", Count: 2}}}, quota.Amounts{"NVIDIA_L4_GPUS": 2}},
	} {
		got, err := gce.Use(c.vm, vm.Site{})
		c.want["INSTANCES"] = 1
		if diff := cmp.Diff(c.want, got.Regional); diff != "" || err != nil {
			t.Errorf("%+v: %v\n%s", c.vm, err, diff)
		}
	}
}

// Google's page "Allocation quotas" gives these.
func TestDisksAndGPUMachinesAreChargedAsGoogleSays(t *testing.T) {
	withDisk := func(kind string, regional bool) vm.Machine {
		return vm.Machine{Type: "n2-standard-2", Disks: []vm.Disk{{Type: "diskTypes/" + kind, SizeGB: 100, Regional: regional}}}
	}
	ssd := []vm.Disk{{Type: gce.LocalSSD}}
	noSpotGPUs := vm.Site{Limits: quota.CloudLimits{{Metric: "PREEMPTIBLE_NVIDIA_GB200_GPUS"}}}
	for _, c := range []struct {
		vm     vm.Machine
		want   quota.Amounts
		doubts []vm.Doubt
	}{
		{withDisk("hyperdisk-throughput", false), quota.Amounts{"HDT_TOTAL_GB": 100, "DISKS_TOTAL_GB": 100}, nil},
		{withDisk("hyperdisk-extreme", false), quota.Amounts{"HDX_TOTAL_GB": 100, "SSD_TOTAL_GB": 100}, nil},
		{withDisk("hyperdisk-ml", false), quota.Amounts{"HDML_TOTAL_GB": 100}, nil},
		{withDisk("hyperdisk-balanced-high-availability", false), quota.Amounts{"HDB_TOTAL_GB": 200}, nil},
		{withDisk("hyperdisk-balanced-high-availability", true), quota.Amounts{"HDB_TOTAL_GB": 200}, nil},
		{withDisk("pd-ssd", true), quota.Amounts{"SSD_TOTAL_GB": 200}, nil},
		{withDisk("pd-extreme", false), quota.Amounts{}, []vm.Doubt{{Kind: vm.UnknownDisk, Type: "pd-extreme"}}},

		{vm.Machine{Type: "a2-ultragpu-1g", Disks: ssd}, quota.Amounts{"NVIDIA_A100_80GB_GPUS": 1}, nil},
		{vm.Machine{Type: "a2-highgpu-1g", Disks: ssd}, quota.Amounts{"NVIDIA_A100_GPUS": 1, "LOCAL_SSD_TOTAL_GB_PER_VM_FAMILY:A2": 375}, nil},
		{vm.Machine{Type: "a3-megagpu-8g", Spot: true}, quota.Amounts{"PREEMPTIBLE_NVIDIA_H100_MEGA_GPUS": 8}, nil},
		{vm.Machine{Type: "g4-standard-96", Disks: ssd}, quota.Amounts{"GPUS_PER_GPU_FAMILY:NVIDIA_RTX_PRO_6000": 2}, nil},

		{vm.Machine{Type: "a4-highgpu-8g", Spot: true}, quota.Amounts{"PREEMPTIBLE_NVIDIA_B200_GPUS": 8}, nil},
		{vm.Machine{Type: "a4x-highgpu-4g", Spot: true}, quota.Amounts{"PREEMPTIBLE_NVIDIA_GB200_GPUS": 4}, nil},
		{vm.Machine{Type: "a4x-maxgpu-4g-metal", Spot: true}, quota.Amounts{"PREEMPTIBLE_NVIDIA_GB300_GPUS": 4}, nil},
		{vm.Machine{Type: "a3-ultragpu-8g", Spot: true, Disks: []vm.Disk{{SizeGB: 50}}}, quota.Amounts{"PREEMPTIBLE_NVIDIA_H200_GPUS": 8, "HDB_TOTAL_GB": 50}, nil},
		{vm.Machine{Type: "a4-highgpu-8g"}, quota.Amounts{}, []vm.Doubt{{Kind: vm.NoStandardQuota, Type: "a4-highgpu-8g"}}},
		{vm.Machine{Type: "g4-standard-12"}, quota.Amounts{"GPUS_PER_GPU_FAMILY:NVIDIA_RTX_PRO_6000": 1}, []vm.Doubt{{Kind: vm.PartOfGPU, Type: "g4-standard-12"}}},
	} {
		got, err := gce.Use(c.vm, noSpotGPUs)
		delete(got.Regional, "INSTANCES")
		delete(got.Regional, "N2_CPUS")
		if diff := cmp.Diff(c.want, got.Regional) + cmp.Diff(c.doubts, got.Doubts); diff != "" || err != nil {
			t.Errorf("%+v: %v\n%s", c.vm, err, diff)
		}
		if err := gce.CheckType(nil, c.vm.Type); err != nil {
			t.Error(err)
		}
		for metric := range c.want {
			if _, err := gce.ParseMetric(string(metric)); err != nil {
				t.Error(err)
			}
		}
	}
	for name, cpus := range map[string]quota.Amount{"a4-highgpu-8g": 224, "a3-ultragpu-8g": 224, "a4x-highgpu-4g": 140, "g4-standard-6": 6} {
		if got := gce.Describe(nil, name).CPUs; got != cpus {
			t.Errorf("%s has %d vCPUs; want %d", name, got, cpus)
		}
	}
}

func TestAnUnknownTypeIsAnErrorThatNamesIt(t *testing.T) {
	for _, name := range []string{"q9-standard-4", "n2-standard", "n2-standard-0", "g2-standard-5", ""} {
		if _, err := gce.Use(vm.Machine{Type: name}, vm.Site{}); err == nil || !strings.Contains(err.Error(), name) {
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
