package bot_test

import (
	"testing"

	"github.com/quotabot/quotabot/fixtures/cloudfake"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/vm"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// deployOnly leaves the deployment with some pools, each of one kind of machine in us-central1, and with tasks waiting.
func deployOnly(r *rig.Rig, machines map[quota.Scope]vm.Machine) *cloudfake.Taskcluster {
	f := r.Deploy()
	f.Pools = nil
	for id, m := range machines {
		m.Cloud = quota.Google
		f.Pools = append(f.Pools, taskcluster.Definition{
			ID: id, Provider: "example-gcp", Max: 50, Load: &quota.Load{Running: 6, Pending: 30},
			Machines: []taskcluster.Machine{{Region: "us-central1", Slots: 1, VM: m}},
		})
	}
	return f
}

func TestASpotPoolIsChargedToTheQuotaThatRefusedIt(t *testing.T) {
	for machine, metrics := range map[string][2]quota.Resource{
		"n2-standard-8":  {"N2_CPUS", "N2_CPUS"},
		"c3d-standard-8": {"CPUS_PER_VM_FAMILY", "CPUS_PER_VM_FAMILY:C3D"},
		"g2-standard-96": {"GPUS_PER_GPU_FAMILY", "NVIDIA_L4_GPUS"},
	} {
		t.Run(machine, func(t *testing.T) {
			r := rig.New(t)
			spot := vm.Machine{Type: machine, Spot: true}
			f := deployOnly(r, map[quota.Scope]vm.Machine{"web/build": spot, "web/test": spot})
			f.Report("web/build", cloudfake.Refusals(metrics[0], 96, 1)...)
			sum := "Each machine takes 8 " + string(metrics[1]) + ", so with the whole quota to itself it could run floor(96 / 8) = 12."
			r.Has(r.Say("ben", "why web/build"), sum, "web/test holds 48")
			r.Collect()
			r.Has(r.Chat.Text("I1"), "web/test holds 48")
			r.Has(r.Say("ben", "suggest web/test"), sum)
			r.Has(r.Say("ben", "estimate 13 x "+machine+" spot"), "short of quota, by 104 "+string(metrics[1]))
		})
	}
}

func TestARefusalSaysNothingOfSpotWhereAStandardMachineCouldHaveMetIt(t *testing.T) {
	r := rig.New(t)
	spot := vm.Machine{Type: "n2-standard-8", Spot: true}
	f := deployOnly(r, map[quota.Scope]vm.Machine{"web/build": spot, "web/test": spot})
	mixed := f.Pool("web/build")
	mixed.Machines = append(mixed.Machines, mixed.Machines[0])
	mixed.Machines[1].VM.Spot = false
	f.Report("web/build", cloudfake.Refusals("N2_CPUS", 96, 1)...)
	r.Collect()
	r.Has(r.Say("ben", "suggest web/test"), "I cannot work out a safe cap", "PREEMPTIBLE_CPUS")
}

func TestEveryCommandGoesByALimitThatOnlyAnErrorGives(t *testing.T) {
	for _, hasDatabase := range []bool{true, false} {
		r := rig.New(t)
		f := deployOnly(r, map[quota.Scope]vm.Machine{"web/build": {Type: "n2-standard-8"}})
		f.Report("web/build", cloudfake.Refusals("N2_CPUS", 96, 1)...)
		if !hasDatabase {
			r.Desk.Store = nil
		}
		for line, want := range map[string]string{
			"suggest web/build":                     "A safe maxCapacity for web/build is 12",
			"suggest web/build machines=42":         "would need 336 N2_CPUS in us-central1, where the limit is 96",
			"suggest example-gcp/N2_CPUS":           "1 pool on N2_CPUS needs a lower maxCapacity",
			"request web/build machines=42 --draft": "336",
			"audit":                                 "1 of 1 pool has a maxCapacity above",
			"status ci":                             "96",
			"estimate 20 x n2-standard-8":           "short of quota, by 112 N2_CPUS",
		} {
			answer, err := r.Try("ben", line)
			r.Must(err)
			r.Has(answer, want)
		}
	}
}

func TestADeletedPoolStartsNothing(t *testing.T) {
	r := rig.New(t)
	f := deployOnly(r, map[quota.Scope]vm.Machine{"web/build": {Type: "n2-standard-8"}, "web/test": {Type: "n2-standard-8"}})
	f.Tasks = []cloudfake.Task{{ID: cloudfake.Slug(1), Pool: "web/build", State: taskcluster.Pending}}
	f.Delete("web/build")
	r.Has(r.Say("ben", "why web/build"), "web/build is waiting: the pool has been deleted, so only the machines that it still has")
	f.Pool("web/build").Load.Running = 0
	answer := r.Say("ben", "why web/build")
	r.Has(answer, "web/build cannot start a machine: the pool has been deleted.")
	r.Lacks(answer, "within a minute", "/request", "/suggest")
	r.Has(r.Say("ben", "why "+string(cloudfake.Slug(1))), "cannot get a machine in the pool web/build: the pool has been deleted.")
	r.Refuses("ben", "request web/build max=60", "has been deleted")
	r.Has(r.Say("ben", "audit"), "of the 1 pool ")
}

func TestNoHigherCapLiftsThoseOfLaunchConfigurations(t *testing.T) {
	r := rig.New(t)
	f := deployOnly(r, map[quota.Scope]vm.Machine{"web/build": {Type: "n2-standard-8"}})
	f.Pool("web/build").Bound = 6
	r.Has(r.Say("ben", "why web/build"), "the caps of its launch configurations, a total of 6", "worker-manager-config")
	r.Has(r.Say("ben", "suggest web/build machines=20"), "hold it to 6")
	r.Refuses("ben", "request web/build machines=20", "worker-manager-config")
	r.Has(r.Say("ben", "request web/build max=60 --preview"), "would still hold web/build to 6")
}

func TestAChargeThatIsNotKnownIsToldOf(t *testing.T) {
	r := rig.New(t)
	deployOnly(r, map[quota.Scope]vm.Machine{"web/build": {Type: "n2-standard-8", Disks: []vm.Disk{{Type: "pd-extreme", SizeGB: 500}}}})
	for _, line := range []string{"audit", "why web/build", "suggest web/build"} {
		r.Has(r.Say("ben", line), "I do not know which quota a disk of the type pd-extreme takes")
	}
	r.Has(r.Say("ben", "estimate 2 x a4-highgpu-8g"), "That leaves out the GPUs of a4-highgpu-8g", "need no quota of their own")
	r.Has(r.Say("ben", "estimate 2 x g4-standard-6 spot"), "for g4-standard-6 I count a whole one", "PREEMPTIBLE_LOCAL_SSD_GB, and I count none")
	r.Has(r.Say("ben", "estimate 2 x n2-standard-8 disk=100:hyperdisk-throughput"), "200 DISKS_TOTAL_GB", "200 HDT_TOTAL_GB")
}
