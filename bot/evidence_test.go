package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/robfig/cron/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/condordump"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// office is a live cluster of 400 GiB, in which team-a uses 2 of its 128 GiB, and team-b 290 of its 300.
type office struct {
	*rig.Rig
	cluster *rig.Cluster
	t       *testing.T
}

func newOffice(t *testing.T) office {
	r := rig.New(t)
	o := office{r, r.GoLive(), t}
	r.Desk.Sources = r.Desk.Sources[1:]
	r.Desk.Sources[0].Files = nil
	r.Desk.Sources[0].Live.AlertAfter = 1000 * time.Hour
	o.add(func(d *kubedump.Dump) { d.Node("worker", "64", "400Gi") })
	o.uses("team-a", 2, 128)
	o.uses("team-b", 290, 300)
	return o
}

func (o office) add(build func(*kubedump.Dump)) {
	d := kubedump.New(o.Now)
	build(d)
	o.cluster.Apply(d.Items...)
}

func (o office) uses(team string, used, limit int) {
	o.add(func(d *kubedump.Dump) {
		q := d.Quota(team, "all", fmt.Sprintf("limits.memory=%dGi requests.memory=%[1]dGi", limit))
		q.Status.Used = kubedump.List(fmt.Sprintf("limits.memory=%dGi requests.memory=%[1]dGi", used))
	})
}

// had gives a team a day of history for each peak, the last of them yesterday.
func (o office) had(team quota.Scope, limit quota.Amount, peaks ...quota.Amount) {
	var days []quota.DayOfUse
	for i, peak := range peaks {
		midnight := o.Now.Truncate(24*time.Hour).AddDate(0, 0, i-len(peaks))
		for _, r := range []quota.Resource{"limits.memory", "requests.memory"} {
			use := quota.LimitUse{LimitID: quota.LimitID{Scope: team, Name: "all", Resource: r}, Limit: limit * quota.GiB, Used: peak * quota.GiB}
			days = append(days, use.During(midnight, midnight.Add(24*time.Hour-time.Second))...)
		}
	}
	o.Must(o.Desk.Store.Update(o.t.Context(), func(tx *storage.Tx) error { return tx.AddUses("cluster", days) }))
}

func TestACardGivesTheUseTheEarlierRequestsAndTheSums(t *testing.T) {
	o := newOffice(t)
	o.Say("ana", "request team-a total=256Gi")
	o.Has(o.Chat.Text("R1"), "2 of 128 GiB of memory", "the peak is unknown", "Earlier requests: none",
		"All quotas on memory: 428 GiB before and 556 GiB after. That is already 107% of the workers' 400 GiB, and 139% after.",
		"Warning: the use does not call for 256 GiB", "too short", "deny R1")
	o.Say("ben", `deny R1 "show *us* first"`)
	o.Say("ana", "request team-a total=256Gi")
	o.Has(o.Chat.Text("R2"), `ben denied the same request on 2026-03-02 (R1), saying "show *us* first"`)
	o.Has(o.Say("ana", "revise R2 total=300Gi --preview"), "ben denied a request for 256 GiB")
	o.Say("ana", "revise R2 total=140Gi")
	o.Has(o.Chat.Text("R2"), "Earlier requests: R1 for 256 GiB, denied 2026-03-02")
	o.Lacks(o.Chat.Text("R2"), "ben denied")

	o.Say("ben", "approve R2 rev=2")
	other := o.Say("ana", "request team-b total=350Gi --preview")
	o.Has(other, "478 GiB after", "not live yet make it 490 GiB", "Earlier requests: none")
	o.Lacks(other, "Warning", "team-a")
	o.Lacks(o.Read("tickets/R2.md"), "team-b", "R1", "show *us*")
}

func TestACardOffersWhatTheUseSupports(t *testing.T) {
	o := newOffice(t)
	o.had("team-a", 128, 2, 120, 2, 2, 2)
	o.Lacks(o.Say("ana", "request team-a total=256Gi --preview"), "Warning")
	o.Has(o.Say("ana", "request team-a total=64Gi --preview"), "below the 120 GiB that jobs have needed")
	o.Has(o.Say("ana", "request team-a total=390Gi --draft"), "supports 150 GiB")
	o.Say("ana", "request team-a total=390Gi")
	o.Has(o.Chat.Text("R1"), "peak 120 GiB", "The history covers 5 days", "revise R1 total=150Gi")
	o.Lacks(o.Chat.Text("R1"), "too short")
	o.Say("ben", "revise R1 total=150Gi")
	o.Lacks(o.Chat.Text("R1"), "Warning")
}

func TestARefusedJobJustifiesItsRaise(t *testing.T) {
	o := newOffice(t)
	o.add(func(d *kubedump.Dump) {
		d.Job("team-a", "train", kubedump.Spec("1", "50Gi")).Spec.Parallelism = new(int32(3))
	})
	for _, line := range []string{"train concurrent=3", "team-a total=256Gi"} {
		card := o.Say("ana", "request "+line+" --preview")
		o.Has(card, "150 GiB more waiting")
		o.Lacks(card, "does not call for")
	}
	o.Has(o.Say("ana", "request team-a total=390Gi --preview"), "total=190Gi")
}

func TestAJobThatDoesNotExistIsNoEvidence(t *testing.T) {
	o := newOffice(t)
	large := o.Say("ana", "request team-a memory=256Gi --preview")
	o.Has(large, "Warning: the use so far does not call for 258 GiB of memory: jobs have needed 2 GiB", "does not exist yet")
	o.Lacks(large, "total=", "Only the planned job")
	o.Has(o.Say("ana", "request team-a memory=512Gi --preview"), "If you meant all jobs together", "request team-a total=512Gi")
	o.Has(o.Say("ana", "request team-a memory=8Gi concurrent=32 --preview"), "does not call for 258 GiB")

	o.uses("team-c", 1, 8)
	modest := o.Say("ana", "request team-c memory=12Gi --preview")
	o.Has(modest, "Only the planned job calls for more, not the use so far.")
	o.Lacks(modest, "Warning")
	o.Lacks(o.Say("ana", "request team-b memory=20Gi --preview"), "Warning", "use so far")
}

func TestEvidenceThatChangesVoidsNoApproval(t *testing.T) {
	o := newOffice(t)
	o.Say("ana", "request team-a total=256Gi")
	o.uses("team-a", 125, 128)
	o.uses("team-c", 1, 64)
	shown := o.Say("ben", "show R1")
	o.Has(shown, "Use now: 125 of 128 GiB", "620 GiB after")
	o.Lacks(shown, "Warning")
	o.Has(o.Chat.Text("R1"), "Use when asked: 2 of 128 GiB")
	o.Refuses("ana", "revise R1 total=256Gi", "changes no value")
	o.Say("ben", "approve R1")
	o.Request(1, storage.Opened, 1)
}

func TestAStrangerGetsNoHistoryOnACard(t *testing.T) {
	o := newOffice(t)
	o.had("team-a", 128, 2, 57, 2, 2, 2)
	o.Say("ana", "request team-a total=256Gi")
	o.Say("ben", "deny R1 not this quarter")
	card := o.Say("stranger", "request team-a total=256Gi --preview")
	o.Has(card, "2 of 128 GiB", "556 GiB")
	o.Lacks(card, "57", "R1", "quarter", "team-b", "history")
}

func TestWhatTheQuotasOfAClusterPromise(t *testing.T) {
	o := newOffice(t)
	o.add(func(d *kubedump.Dump) {
		scoped := func(team, name, hard string, scope corev1.ResourceQuotaScope) {
			d.Quota(team, name, hard).Spec.Scopes = []corev1.ResourceQuotaScope{scope}
		}
		d.Quota("team-a", "tighter", "memory=100Gi requests.nvidia.com/gpu=6 requests.storage=1Ti count/jobs.batch=5")
		scoped("team-a", "batch", "requests.memory=1Gi", corev1.ResourceQuotaScopeTerminating)
		d.Quota("limits-only", "all", "limits.memory=10Gi")
		scoped("halves", "batch", "requests.memory=20Gi", corev1.ResourceQuotaScopeTerminating)
		scoped("halves", "web", "requests.memory=30Gi", corev1.ResourceQuotaScopeNotTerminating)
		scoped("half", "batch", "requests.memory=4Gi", corev1.ResourceQuotaScopeTerminating)
		for _, team := range []string{"half", "halves", "free"} {
			d.Pod(team, "web", "worker", kubedump.Spec("1", "2Gi"))
		}
		d.Node("cordoned", "8", "32Gi").Spec.Unschedulable = true
		kubedump.Taint(d.Node("control", "8", "16Gi"), "node-role.kubernetes.io/control-plane", "")
		gpus := d.Node("gpus", "8", "100Gi")
		gpus.Status.Allocatable = kubedump.List("memory=100Gi nvidia.com/gpu=4")
		kubedump.Taint(gpus, "gpu", "yes")
	})
	promises := func() []quota.Promise {
		snap, err := o.Desk.Sources[0].Reader.Read(t.Context())
		o.Must(err)
		state, err := snap.Open(t.Context(), platform.Source{})
		o.Must(err)
		return state.(platform.Promiser).Promises()
	}
	const gib = quota.GiB
	want := []quota.Promise{
		{Resource: quota.Memory, Promised: 464 * gib, Size: 500 * gib, Used: 6 * gib, Tainted: 100 * gib, Closed: 32 * gib, Unlimited: []quota.Scope{"free", "half"}},
		{Resource: quota.CPU, Size: 64_000, Used: 3000, Closed: 8000, Unlimited: []quota.Scope{"free", "half", "halves"}},
		{Resource: "nvidia.com/gpu", Promised: 6, Size: 4, Tainted: 4},
	}
	if diff := cmp.Diff(want, promises()); diff != "" {
		t.Error(diff)
	}
	o.Has(o.Say("ana", "request team-a total=256Gi quota=all --preview"),
		"464 GiB, with or without this, since memory (tighter) still limits what can be reserved to 100 GiB", "2 namespaces have no memory quota")
	o.cluster.Only = "team-a"
	o.Has(o.Say("ana", "request team-a requests.nvidia.com/gpu=8 --preview"), "The quotas on nvidia.com/gpu that I can see: 6 before and 8 after")
}

func TestAnAuditNamesFullLimitsAndDatesASteadyRise(t *testing.T) {
	o := newOffice(t)
	o.uses("team-c", 78, 100)
	o.had("team-c", 100, 50, 54, 58, 62, 66, 70, 74, 78)
	o.add(func(d *kubedump.Dump) {
		d.Quota("team-d", "counts", "pods=10 services=0 requests.storage=10Gi").Status.Used = kubedump.List("pods=9 services=0 requests.storage=10Gi")
	})
	audit := strings.Join(strings.Fields(o.Say("ben", "audit")), " ")
	o.Has(audit, "3 limits are 80% full or more, and 1 more limit will be reached soon",
		"team-d requests.storage 10 of 10 GiB 100% team-b memory 290 of 300 GiB 96% team-d pods 9 of 10 90% team-c memory 78 of 100 GiB 78% full about 2026-03-07")
	o.Lacks(audit, "team-a", "services")
	o.Desk.Sources[0].WarnPercent = 97
	o.Lacks(o.Say("ben", "audit"), "team-b")
	o.Desk.Sources[0].Owners = []commands.Owners{{Scope: "team-c", People: []storage.Person{"ana"}}}
	own := o.Say("ana", "audit")
	o.Has(own, "team-c", "only the scopes that you may see")
	o.Lacks(own, "team-d")
}

func TestADigestTellsOfAFullLimitOnceUntilItIsWorse(t *testing.T) {
	o := newOffice(t)
	o.Desk.Sources[0].Auditing = cron.Every(time.Hour)
	o.Desk.Sources[0].OnlyIdle = true // as by default
	o.Desk.Sources[0].Policy = []commands.PolicyRule{{Scope: "team-b", Propose: new(false)}}
	o.Wait(0)
	for i, c := range []struct {
		used, limit int
		isNews      bool
	}{{2, 128, false}, {110, 128, true}, {112, 128, false}, {50, 128, false}, {110, 128, false}, {128, 128, true}, {125, 128, false}, {210, 256, true}} {
		o.uses("team-a", c.used, c.limit)
		o.Wait(time.Hour)
		digest := o.Chat.Text(fmt.Sprintf("audit/cluster/%d", o.Now.Unix()))
		if strings.Contains(digest, "team-a") != c.isNews || strings.Contains(digest, "team-b") {
			t.Errorf("digest %d, at %d of %d: %q", i, c.used, c.limit, digest)
		}
	}
}

func TestEvidenceAndAuditOfAnHTCondorPool(t *testing.T) {
	p := condordump.New(demo.Start, 0)
	p.Config += "GROUP_QUOTA_group_a = 8\nGROUP_QUOTA_group_b = 16\nMATLAB_LIMIT = 8\n"
	p.Groups = []condordump.Group{{Name: "group_a", Quota: 8, Surplus: "no"}, {Name: "group_b", Quota: 16, Surplus: "no"}}
	p.Run(7, condordump.Job{Account: "group_a.ana", Cores: 1, Memory: 128, Ad: `ConcurrencyLimits = "matlab"`}, p.Add(1, 64, 8192)...)
	g := newGrid(t, p)
	audit := g.Say("ben", "audit")
	g.Has(audit, "group_a", "7 of 8 cores", "MATLAB_LIMIT")
	g.Lacks(audit, "group_b")
	g.Say("ana", "request group_a cores=40")
	g.Has(g.Chat.Text("R1"), "7 of 8 cores", "24 cores before and 56 cores after", "revise R1 cores=9")
	g.Say("ana", "revise R1 cores=9")
	g.Lacks(g.Chat.Text("R1"), "Warning")
	g.Has(g.Say("ana", "request group_a.ana limit=100 --preview"), "7 of 8 MATLAB_LIMIT", "limit=9")
}

func TestEvidenceOfAWorkerPool(t *testing.T) {
	r := rig.New(t)
	r.Has(r.Say("ana", "request ml/gpu-1 max=900 --preview"), "0 of a maxCapacity of 400", "does not call for a maxCapacity of 900")
	r.Lacks(r.Say("ana", "request ml/gpu-4 --preview"), "supports")
	r.Has(r.Say("ana", "request ml/gpu-4 max=5 --preview"), "max=50")
	r.Lacks(r.Say("ana", "request ml/cpu-64 machines=2000 --preview"), "does not call for")
}

func TestAPatchNamesNoPoolThatItLeavesAlone(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request ml/gpu-1 max=100")
	r.Has(r.Say("ben", "show R1 details"), "ml/gpu-4 holds")
	r.Say("ben", "approve R1")
	description, _, _ := strings.Cut(r.Read("patches/R1.patch"), "--- a/")
	r.Has(description, "0 of a maxCapacity of 400")
	r.Lacks(description, "ml/gpu-4")
}

func TestACloudQuotaGetsADateAndEvidenceFromItsHistory(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources = r.Desk.Sources[:1]
	r.Connect(quota.CloudLimit{Region: "us-west1", Metric: "N2_CPUS", Value: 100, Used: 78})
	r.Lacks(r.Say("ana", "request example-gcp N2_CPUS=9000 region=us-west1 --preview"), "does not call for")
	var days []quota.DayOfUse
	for ago := 8; ago > 0; ago-- {
		use := quota.LimitUse{LimitID: quota.LimitID{Scope: "example-gcp", Name: "us-west1", Resource: "N2_CPUS"}, Limit: 100, Used: quota.Amount(82 - 4*ago)}
		midnight := r.Now.Truncate(24*time.Hour).AddDate(0, 0, -ago)
		days = append(days, use.During(midnight, midnight.Add(24*time.Hour-time.Second))...)
	}
	r.Must(r.Desk.Store.Update(t.Context(), func(tx *storage.Tx) error { return tx.AddUses("ci", days) }))
	r.Has(r.Say("ben", "audit"), "N2_CPUS (us-west1)", "full about 2026-03-07")
	r.Has(r.Say("ana", "request example-gcp N2_CPUS=9000 region=us-west1 --preview"), "78 of 100 N2_CPUS", "covers 8 days", "N2_CPUS=253")
}

func TestACardListsOnlyTheEditsThatItsTableLacks(t *testing.T) {
	r := rig.New(t)
	r.Has(r.Say("ana", "request team-example total=24Gi --preview"), "The patch is to deploy/team-example.yaml. Proved on the manifests")
	r.Say("ana", "request tool-example memory=12Gi task=T100003")
	r.Has(r.Chat.Text("R1"), "also sets example.version to T100003")
	r.Lacks(r.Chat.Text("R1"), "pod_memory")
	r.Has(r.Say("ana", "show R1 details"), "example.pod_memory to 12")
}
