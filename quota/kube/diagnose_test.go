package kube_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/fixtures"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

var now = time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)

func load(t *testing.T, dump []byte) *kube.Cluster {
	t.Helper()
	cluster := &kube.Cluster{}
	if err := cluster.Add(dump); err != nil {
		t.Fatal(err)
	}
	return cluster
}

func diagnose(t *testing.T, dump []byte, name string) kube.Diagnosis {
	t.Helper()
	cluster := load(t, dump)
	refs := cluster.Find(name)
	if len(refs) != 1 {
		t.Fatalf("%s names %v", name, refs)
	}
	d, err := cluster.Diagnose(kube.Question{Job: refs[0]})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestRecordedClusters(t *testing.T) {
	for _, want := range fixtures.Cases() {
		dump, err := fixtures.Clusters.ReadFile("kubernetes/" + want.Name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		d := diagnose(t, dump, "big-job")
		got := fixtures.Case{Name: want.Name, Verdict: d.Verdict, Largest: d.LargestNow}
		for _, b := range d.Blockers {
			got.Causes = slices.Compact(append(got.Causes, b.Cause))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", want.Name, diff)
		}
	}
}

// gist writes "verdict, causes, largest memory", with a ~ before an upper bound and a ? for an unknown size.
func gist(d kube.Diagnosis) string {
	parts := []string{string(d.Verdict)}
	for _, f := range d.Reported {
		parts = append(parts, "reported:"+string(f.Cause))
	}
	for _, b := range d.Blockers {
		parts = append(parts, strings.Trim(fmt.Sprintf("%s:%s%s", b.Cause, b.Rule, b.Resource), ":"))
	}
	if d.End != nil {
		parts = append(parts, string(d.End.How))
	}
	size := "?"
	if largest, known := d.LargestNow[quota.Memory]; known {
		if size = quota.Bytes.Literal(largest); d.UpperBound() {
			size = "~" + size
		}
	}
	return strings.Join(append(parts, size), " ")
}

// small is two workers of 16 GiB with 6 and 4 free, and a namespace "own" that may hold 32 in all.
func small() *kubedump.Dump {
	d := kubedump.New(now)
	for name, taken := range map[string]string{"a": "10Gi", "b": "12Gi"} {
		d.Node(name, "8", "16Gi").Labels["zone"] = name
		d.Pod("other", "on-"+name, name, kubedump.Spec("1", taken))
	}
	d.Quota("own", "roomy", "requests.memory=32Gi")
	return d
}

func template(memory string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: kubedump.Spec("1", memory)}
}

func unschedulable(pod *corev1.Pod, message string) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: message}}
}

func killed(pod *corev1.Pod, reason string) {
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: "job", LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, ExitCode: 137}},
	}}
}

func deployment(d *kubedump.Dump, replicas int32, memory string, nodes ...string) *appsv1.Deployment {
	for i, node := range nodes {
		pod := d.Pod("own", fmt.Sprint("it-abc-", i), node, kubedump.Spec("1", memory))
		pod.Labels = map[string]string{"pod-template-hash": "abc"}
		kubedump.Own(&metav1.ObjectMeta{Name: "it-abc"}, "ReplicaSet", pod)
	}
	return kubedump.Add(d, "apps/v1", "Deployment", &appsv1.Deployment{ObjectMeta: d.Meta("own", "it"), Spec: appsv1.DeploymentSpec{Replicas: &replicas, Template: template(memory)}})
}

func cronJob(d *kubedump.Dump, memory string) *batchv1.CronJob {
	return kubedump.Add(d, "batch/v1", "CronJob", &batchv1.CronJob{
		ObjectMeta: d.Meta("own", "it"), Spec: batchv1.CronJobSpec{JobTemplate: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: template(memory)}}},
	})
}

func withClaim(d *kubedump.Dump, claim corev1.PersistentVolumeClaim) {
	spec := kubedump.Spec("1", "5Gi")
	spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
	d.Pod("own", "it", "", spec)
	claim.Namespace = "own"
	kubedump.Add(d, "v1", "PersistentVolumeClaim", &claim)
}

func TestSituations(t *testing.T) {
	job := func(d *kubedump.Dump, memory string) *batchv1.Job {
		return d.Job("own", "it", kubedump.Spec("1", memory))
	}
	for name, c := range map[string]struct {
		build func(*kubedump.Dump)
		want  string
	}{
		"a bare pod": {func(d *kubedump.Dump) { d.Pod("own", "it", "", kubedump.Spec("1", "8Gi")) }, "waiting no-room-now:memory 6Gi"},
		"a quota lowered since does not stop a pod that exists": {func(d *kubedump.Dump) {
			d.PodOf(job(d, "8Gi"), "")
			d.Quota("own", "tight", "requests.memory=2Gi")
		}, "waiting no-room-now:memory 2Gi"},
		"DaemonSets never leave": {func(d *kubedump.Dump) {
			for _, node := range []string{"a", "b"} {
				kubedump.Own(&metav1.ObjectMeta{Name: "logs"}, "DaemonSet", d.Pod("system", "logs-"+node, node, kubedump.Spec("1", "1Gi")))
			}
			job(d, "16Gi")
		}, "blocked too-large:memory 5Gi"},
		"room promised to a nominated pod is taken": {func(d *kubedump.Dump) {
			d.Pod("other", "next", "", kubedump.Spec("1", "5Gi")).Status.NominatedNodeName = "a"
			job(d, "5Gi")
		}, "waiting no-room-now:memory 4Gi"},
		"an autoscaler unsettles too large": {func(d *kubedump.Dump) {
			d.Event(d.PodOf(job(d, "20Gi"), ""), "Pod", "TriggeredScaleUp", "")
		}, "waiting too-large:memory 6Gi"},
		"another scheduler makes it an upper bound": {func(d *kubedump.Dump) {
			job(d, "8Gi").Spec.Template.Spec.SchedulerName = "volcano"
		}, "waiting no-room-now:memory ~6Gi"},
		"the scheduler disagrees": {func(d *kubedump.Dump) {
			unschedulable(d.PodOf(job(d, "1Gi"), ""), "0/2 nodes are available: 2 node(s) exceed max volume count.")
		}, "unknown ?"},
		"room has come free since the scheduler looked": {func(d *kubedump.Dump) {
			unschedulable(d.PodOf(job(d, "1Gi"), ""), "0/2 nodes are available: 2 Insufficient memory.")
		}, "waiting ~6Gi"},
		"pod-level resources": {func(d *kubedump.Dump) {
			spec := &job(d, "1Gi").Spec.Template.Spec
			spec.Resources = &corev1.ResourceRequirements{Requests: kubedump.List("memory=8Gi"), Limits: kubedump.List("memory=8Gi")}
		}, "waiting no-room-now:memory 6Gi"},
		"Toolforge's halving starts just above 512Mi": {func(d *kubedump.Dump) {
			d.Pod("other", "rest-a", "a", kubedump.Spec("1", "5744Mi"))
			d.Pod("other", "rest-b", "b", kubedump.Spec("1", "4Gi"))
			d.ToolforgeJob("own", "it", "512Mi", "512Mi")
		}, "waiting no-room-now:memory 800Mi"},

		"a namespace that is being deleted": {func(d *kubedump.Dump) {
			job(d, "1Gi")
			d.Namespace("own", nil).Status.Phase = corev1.NamespaceTerminating
		}, "blocked policy:namespace-ending 0"},
		"the selector of its namespace": {func(d *kubedump.Dump) {
			job(d, "5Gi")
			d.Namespace("own", map[string]string{"openshift.io/node-selector": "zone=b"})
		}, "waiting no-room-now:memory 4Gi"},
		"a selector against its namespace's": {func(d *kubedump.Dump) {
			job(d, "1Gi").Spec.Template.Spec.NodeSelector = map[string]string{"zone": "a"}
			d.Namespace("own", map[string]string{"openshift.io/node-selector": "zone=b"})
		}, "blocked policy:namespace-selector 0"},
		"such a selector that no pod has got": {func(d *kubedump.Dump) {
			job(d, "5Gi")
			d.Namespace("own", map[string]string{"scheduler.alpha.kubernetes.io/node-selector": "zone=b"})
			d.Pod("own", "earlier", "b", kubedump.Spec("1", "1Gi"))
		}, "waiting 6Gi"},
		"suspended": {func(d *kubedump.Dump) { job(d, "1Gi").Spec.Suspend = new(true) }, "blocked held:suspended 6Gi"},
		"gated": {func(d *kubedump.Dump) {
			d.PodOf(job(d, "1Gi"), "").Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "queue"}}
		}, "unknown held:gated ?"},
		"refused by something else": {func(d *kubedump.Dump) {
			d.Event(job(d, "1Gi"), "Job", "FailedCreate", `Error creating: pods "it-x" is forbidden: violates PodSecurity "restricted"`)
		}, "blocked reported:policy ?"},
		"refused by a webhook that is down": {func(d *kubedump.Dump) {
			d.Event(job(d, "1Gi"), "Job", "FailedCreate", "Internal error occurred: failed calling webhook")
		}, "waiting reported:policy ?"},
		"refused in new words, where a quota is in the way": {func(d *kubedump.Dump) {
			d.Event(job(d, "4Gi"), "Job", "FailedCreate", "forbidden: over budget")
			d.Quota("own", "tight", "requests.memory=3Gi")
		}, "blocked over-quota:requests.memory ~3Gi"},
		"refused by a quota that the dump lacks": {func(d *kubedump.Dump) {
			d.Event(job(d, "1Gi"), "Job", "FailedCreate", "exceeded quota: unseen, requested: pods=1, used: pods=2, limited: pods=2")
		}, "waiting reported:over-quota ?"},
		"refused by a quota that has been raised": {func(d *kubedump.Dump) {
			d.Event(job(d, "1Gi"), "Job", "FailedCreate", "exceeded quota: roomy, requested: requests.memory=1Gi, used: requests.memory=0, limited: requests.memory=1Mi")
		}, "waiting 6Gi"},
		"the refusal of an earlier job of that name": {func(d *kubedump.Dump) {
			d.Event(job(d, "1Gi"), "Job", "FailedCreate", "forbidden").InvolvedObject.UID = "earlier"
		}, "waiting 6Gi"},
		"its pod is not in the dump": {func(d *kubedump.Dump) { job(d, "8Gi").Status.Active = 1 }, "unknown ?"},

		"killed for memory": {func(d *kubedump.Dump) {
			j := job(d, "2Gi")
			j.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: corev1.ConditionTrue}}
			pod := d.PodOf(j, "a")
			pod.Status.Phase = corev1.PodFailed
			killed(pod, "OOMKilled")
		}, "ended out-of-memory 6Gi"},
		"137 alone proves nothing": {func(d *kubedump.Dump) {
			pod := d.Pod("own", "it", "a", kubedump.Spec("1", "2Gi"))
			pod.Status.Phase = corev1.PodFailed
			killed(pod, "Error")
		}, "ended failed 6Gi"},
		"deleted, with a telling event": {func(d *kubedump.Dump) {
			d.Event(new(d.Meta("own", "it")), "Job", "DeadlineExceeded", "")
		}, "ended timed-out ?"},
		"deleted without one": {func(d *kubedump.Dump) { d.Event(new(d.Meta("own", "it")), "Job", "SuccessfulCreate", "") }, "unknown ?"},

		"a Deployment that runs":         {func(d *kubedump.Dump) { deployment(d, 2, "3Gi", "a", "b") }, "running 4Gi"},
		"a Deployment's waiting pod":     {func(d *kubedump.Dump) { deployment(d, 2, "5Gi", "a", "") }, "waiting no-room-now:memory 4Gi"},
		"a Deployment scaled to nothing": {func(d *kubedump.Dump) { deployment(d, 0, "1Gi") }, "blocked held:scaled-to-zero 6Gi"},
		"a Deployment's missing pod": {func(d *kubedump.Dump) {
			deployment(d, 2, "2Gi", "a")
			d.Quota("own", "tight", "requests.memory=3Gi")
		}, "blocked over-quota:requests.memory 1Gi"},
		"a Deployment that other jobs keep from its quota": {func(d *kubedump.Dump) {
			deployment(d, 2, "1Gi", "a")
			d.Pod("own", "neighbour", "a", kubedump.Spec("1", "2Gi"))
			d.Quota("own", "tight", "requests.memory=3584Mi")
		}, "waiting over-quota:requests.memory 512Mi"},
		"a Deployment that replaces a pod on its way out": {func(d *kubedump.Dump) {
			deployment(d, 1, "5Gi", "a")
			d.Items[len(d.Items)-2].(*corev1.Pod).DeletionTimestamp = new(metav1.NewTime(now))
		}, "waiting 6Gi"},
		"a Deployment whose kind is not in the dump": {func(d *kubedump.Dump) {
			d.Event(deployment(d, 2, "5Gi", "a", ""), "Deployment", "ScalingReplicaSet", "")
			d.Items = slices.Delete(d.Items, len(d.Items)-2, len(d.Items)-1)
		}, "waiting no-room-now:memory 4Gi"},
		"an index that has failed is not wanted": {func(d *kubedump.Dump) {
			j := job(d, "5Gi")
			j.Spec.Completions, j.Spec.Parallelism, j.Status.FailedIndexes = new(int32(4)), new(int32(4)), new("0,2-3")
			d.PodOf(j, "a")
		}, "running 6Gi"},
		"a CronJob's other waiting runs go too": {func(d *kubedump.Dump) {
			cron := cronJob(d, "16Gi")
			for _, name := range []string{"it-1", "it-2", "it-3"} {
				run := d.Job("own", name, kubedump.Spec("1", "16Gi"))
				if kubedump.Own(cron, "CronJob", run); name != "it-1" {
					d.PodOf(run, "")
				}
			}
			d.Quota("own", "tight", "pods=2")
		}, "waiting no-room-now:memory 6Gi"},
		"refused with a sidecar that a webhook adds": {func(d *kubedump.Dump) {
			d.Event(job(d, "4Gi"), "Job", "FailedCreate", "exceeded quota: tight, requested: requests.memory=4224Mi, used: requests.memory=0, limited: requests.memory=4Gi")
			d.Quota("own", "tight", "requests.memory=4Gi")
		}, "blocked reported:over-quota ?"},
		"a rollout with no quota to surge": {func(d *kubedump.Dump) {
			deployment(d, 1, "2Gi", "a").Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue}}
			d.Quota("own", "tight", "pods=1")
		}, "blocked over-quota:pods 0"},
		"a CronJob between runs": {func(d *kubedump.Dump) { cronJob(d, "1Gi") }, "waiting 6Gi"},
		"a CronJob's stuck run": {func(d *kubedump.Dump) {
			run := d.Job("own", "it-1", kubedump.Spec("1", "8Gi"))
			kubedump.Own(cronJob(d, "8Gi"), "CronJob", run)
			d.PodOf(run, "")
			d.Quota("own", "tight", "count/jobs.batch=1").Status.Used = kubedump.List("count/jobs.batch=1")
		}, "waiting no-room-now:memory 6Gi"},
		"a CronJob that may make no more jobs": {func(d *kubedump.Dump) {
			cronJob(d, "1Gi")
			d.Quota("own", "tight", "count/jobs.batch=15").Status.Used = kubedump.List("count/jobs.batch=15")
		}, "waiting over-quota:count/jobs.batch 0"},
		"a StatefulSet whose claim is over quota": {func(d *kubedump.Dump) {
			claim := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}}
			claim.Spec.Resources.Requests = kubedump.List("storage=20Gi")
			set := kubedump.Add(d, "apps/v1", "StatefulSet", &appsv1.StatefulSet{
				ObjectMeta: d.Meta("own", "it"), Spec: appsv1.StatefulSetSpec{Template: template("1Gi"), VolumeClaimTemplates: []corev1.PersistentVolumeClaim{claim}},
			})
			d.Event(set, "StatefulSet", "FailedCreate", `persistentvolumeclaims "data-it-0" is forbidden: exceeded quota: tight`)
			d.Quota("own", "tight", "requests.storage=10Gi")
		}, "blocked over-quota:requests.storage ~0"},

		"a claim that does not exist": {func(d *kubedump.Dump) {
			withClaim(d, corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "another"}})
		}, "blocked storage:claim-missing 0"},
		"a volume in the fuller zone": {func(d *kubedump.Dump) {
			withClaim(d, corev1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{VolumeName: "v"}, Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
			})
			terms := []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "zone", Operator: "In", Values: []string{"b"}}}}}
			kubedump.Add(d, "v1", "PersistentVolume", &corev1.PersistentVolume{
				ObjectMeta: d.Meta("", "v"), Spec: corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}},
			})
		}, "waiting no-room-now:memory 4Gi"},
	} {
		d := small()
		c.build(d)
		if got := gist(diagnose(t, d.JSON(), "it")); got != c.want {
			t.Errorf("%s: got %q; want %q", name, got, c.want)
		}
	}
}

func TestADumpWithoutNodesAnswersOnlyWhatItCan(t *testing.T) {
	for memory, want := range map[string]string{"1Gi": "unknown ?", "9Gi": "blocked over-quota:requests.memory ?"} {
		d := kubedump.New(now)
		d.Quota("own", "all", "requests.memory=8Gi")
		d.Job("own", "it", kubedump.Spec("1", memory))
		if got := gist(diagnose(t, d.JSON(), "it")); got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}

func TestADumpOfOneNamespaceDoesNotOverruleTheScheduler(t *testing.T) {
	d := kubedump.New(now)
	d.Node("a", "8", "16Gi")
	unschedulable(d.Pod("own", "it", "", kubedump.Spec("1", "8Gi")), "0/1 nodes are available: 1 Insufficient memory.")
	if got, want := gist(diagnose(t, d.JSON(), "it")), "unknown reported:no-room-now ?"; got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestNoRemedyGoesBelowWhatTheJobIsKnownToUse(t *testing.T) {
	d := small()
	job := d.Job("own", "it", kubedump.Spec("1", "12Gi"))
	d.PodOf(job, "")
	earlier := d.Pod("own", "it-earlier", "a", kubedump.Spec("1", "6Gi"))
	earlier.Status.Phase = corev1.PodFailed
	kubedump.Own(job, "Job", earlier)
	killed(earlier, "OOMKilled")
	remedies := diagnose(t, d.JSON(), "it").Remedies
	if len(remedies) == 0 || slices.ContainsFunc(remedies, func(r kube.Remedy) bool { return r.Kind == kube.Shrink }) {
		t.Errorf("got %+v", remedies)
	}
}

func TestAMendedCronJobNeedsOnlyItsOldRunDeleted(t *testing.T) {
	d := small()
	run := d.Job("own", "it-1", kubedump.Spec("1", "20Gi"))
	kubedump.Own(cronJob(d, "2Gi"), "CronJob", run)
	d.PodOf(run, "")
	if got := diagnose(t, d.JSON(), "it"); len(got.Remedies) != 1 || got.Remedies[0].Kind != kube.Recreate || got.Waiting.Name != "it-1" {
		t.Errorf("got %+v for %s", got.Remedies, got.Waiting)
	}
}

func TestHugePagesComeWhole(t *testing.T) {
	d := small()
	d.Node("huge", "8", "16Gi").Status.Allocatable["hugepages-1Gi"] = kubedump.List("n=8Gi")["n"]
	d.Quota("own", "tight", "hugepages-1Gi=3500Mi")
	d.Job("own", "it", corev1.PodSpec{Containers: []corev1.Container{kubedump.Container("job", "", "memory=1Gi hugepages-1Gi=4Gi")}})
	if got := diagnose(t, d.JSON(), "it").LargestNow["hugepages-1Gi"]; got != 3*quota.GiB {
		t.Errorf("got %d", got)
	}
}

func TestTwoCapsAreShrunkTogether(t *testing.T) {
	d := small()
	d.LimitRange("own", "cpu=2 memory=4Gi", "")
	d.Job("own", "it", kubedump.Spec("4", "5Gi"))
	got := quota.Amounts{}
	for _, s := range diagnose(t, d.JSON(), "it").Remedies[0].Settings {
		got[s.Resource] = s.Size
	}
	if diff := cmp.Diff(quota.Amounts{quota.CPU: 2 * quota.Core, quota.Memory: 4 * quota.GiB}, got); diff != "" {
		t.Error(diff)
	}
}

// resized returns the random cluster's dump with one setting of its job at another size.
func resized(seed uint64, s kube.Setting, size quota.Amount) []byte {
	d, job := kubedump.Random(seed)
	resize(&job.Spec.Template.Spec, s.At(size))
	return d.JSON()
}

func resize(spec *corev1.PodSpec, s kube.Setting) {
	for _, c := range slices.Concat(spec.Containers, spec.InitContainers) {
		set := func(list corev1.ResourceList, amount quota.Amount) {
			list[corev1.ResourceName(s.Resource)] = kubedump.List("it=" + s.Resource.Unit().Literal(amount))["it"]
		}
		if c.Name == s.Container {
			if set(c.Resources.Requests, s.Request); s.Limit > 0 {
				set(c.Resources.Limits, s.Limit)
			}
		}
	}
}

func TestOnRandomClustersTheLargestSizeStartsAndOneStepMoreDoesNot(t *testing.T) {
	sized := 0
	for seed := range uint64(150) {
		dump, _ := kubedump.Random(seed)
		d := diagnose(t, dump.JSON(), "big-job")
		for r, largest := range d.LargestNow {
			if len(diagnose(t, resized(seed, d.Settings[r], largest+r.Unit().Step()), "big-job").Blockers) == 0 {
				t.Errorf("seed %d: more than %d of %s starts", seed, largest, r)
			}
			if largest > 0 {
				sized++
				if left := diagnose(t, resized(seed, d.Settings[r], largest), "big-job").Blockers; len(left) > 0 {
					t.Errorf("seed %d: %d of %s meets %+v", seed, largest, r, left)
				}
			}
		}
	}
	if sized < 50 {
		t.Errorf("only %d clusters had a size to try", sized)
	}
}

func TestOnRandomClustersEachRemedyDoesWhatItSays(t *testing.T) {
	tried := 0
	for seed := range uint64(150) {
		dump, _ := kubedump.Random(seed)
		for _, remedy := range diagnose(t, dump.JSON(), "big-job").Remedies {
			if len(remedy.Settings) == 0 {
				continue
			}
			changed, job := kubedump.Random(seed)
			for _, s := range remedy.Settings {
				resize(&job.Spec.Template.Spec, s)
			}
			tried++
			if diff := cmp.Diff(remedy.Left, diagnose(t, changed.JSON(), "big-job").Blockers); diff != "" {
				t.Errorf("seed %d, %+v (-promised +left):\n%s", seed, remedy.Settings, diff)
			}
		}
	}
	if tried < 50 {
		t.Errorf("only %d remedies were tried", tried)
	}
}

func TestTheOrderOfADumpChangesNothing(t *testing.T) {
	for seed := range uint64(50) {
		dump, _ := kubedump.Random(seed)
		want := diagnose(t, dump.JSON(), "big-job")
		rand.New(rand.NewPCG(seed, 1)).Shuffle(len(dump.Items), func(i, j int) { dump.Items[i], dump.Items[j] = dump.Items[j], dump.Items[i] }) //nolint:gosec // seeded
		if diff := cmp.Diff(want, diagnose(t, dump.JSON(), "big-job"), whole); diff != "" {
			t.Errorf("seed %d:\n%s", seed, diff)
		}
	}
}
