package kube_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// These tests are about several pod sets, copies, flavors and tenants in one answer.

func diagnoseNamed(t *testing.T, d *kubedump.Dump, name string, q kube.Question) kube.Diagnosis {
	t.Helper()
	cluster := load(t, d.JSON())
	found := cluster.Find(name)
	if len(found) != 1 {
		t.Fatalf("%s is %v", name, found)
	}
	q.Job = found[0]
	diagnosis, err := cluster.Diagnose(q)
	if err != nil {
		t.Fatal(err)
	}
	return diagnosis
}

func remedyOfKind(d kube.Diagnosis, kind kube.RemedyKind) kube.Remedy {
	i := slices.IndexFunc(d.Remedies, func(r kube.Remedy) bool { return r.Kind == kind })
	if i < 0 {
		return kube.Remedy{}
	}
	return d.Remedies[i]
}

// raised writes a diagnosis's raise as its new values, and the rules of the walls that it leaves.
func raised(d kube.Diagnosis) string {
	var words []string
	raise := remedyOfKind(d, kube.RaiseLimits)
	for _, c := range raise.Changes {
		words = append(words, fmt.Sprintf("%s=%d", c.Name, c.New))
	}
	for _, b := range raise.Left {
		words = append(words, string(b.Rule))
	}
	return strings.Join(words, " ")
}

func gpuTemplate(gpus int) string {
	return fmt.Sprintf("{spec: {containers: [{name: main, resources: {requests: {nvidia.com/gpu: %d}, limits: {nvidia.com/gpu: %[1]d}}}]}}", gpus)
}

// submitTraining has a master and some workers, and is known only by its Workload.
func (q oneQueue) submitTraining(masterGPUs, workers, workerGPUs int) {
	workload := q.Workload(kubedump.New(now).QueuedJob("own", "it", 1, kubedump.GPUSpec(1)))
	kubedump.Set(workload, "metadata.ownerReferences", "[{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: it}]")
	kubedump.Set(workload, "spec.podSets", fmt.Sprintf("[{name: master, count: 1, template: %s}, {name: worker, count: %d, template: %s}]",
		gpuTemplate(masterGPUs), workers, gpuTemplate(workerGPUs)))
}

func TestARaisePromisesNoRoomThatOtherPodsTake(t *testing.T) {
	for name, c := range map[string]struct {
		build func(oneQueue)
		want  string
	}{
		"all sets fit":               {func(q oneQueue) { q.submitTraining(2, 3, 4) }, "a100=20"},
		"its master":                 {func(q oneQueue) { q.submitTraining(8, 2, 8) }, "a100=30 together"},
		"a master that no gap holds": {func(q oneQueue) { q.submitTraining(5, 2, 5) }, "a100=21 together"},
		"a master in a gap":          {func(q oneQueue) { q.submitTraining(3, 2, 5) }, "a100=19"},
		"a small job ahead":          {func(q oneQueue) { q.submit("first", 1, 4); q.submit("it", 1, 4) }, "a100=14"},
		"a large job ahead": {func(q oneQueue) {
			kubedump.Set(q.queue, "spec.queueingStrategy", "StrictFIFO")
			q.submit("first", 2, 8)
			q.submit("it", 1, 1)
		}, "a100=23 together"},
		"the next run's pods": {func(q oneQueue) {
			q.YAML(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: it, namespace: own},
				spec: {jobTemplate: {spec: {parallelism: 5, completions: 3, template: ` + gpuTemplate(4) + `}, metadata: {labels: {kueue.x-k8s.io/queue-name: gpus}}}}}`)
		}, "a100=18"},
	} {
		q := newOneQueue()
		c.build(q)
		if got := raised(diagnoseNamed(t, q.Dump, "it", kube.Question{})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCountsAreThoseOfTheWorkers(t *testing.T) {
	q := newOneQueue()
	kubedump.Set(q.queue, "spec.cohortName", "c")
	q.Queue("lender", "c", "a100 nominalQuota=6")
	q.submitTraining(2, 4, 2)
	d := diagnoseNamed(t, q.Dump, "it", kube.Question{})
	if fewer := remedyOfKind(d, kube.FewerPods); d.PodSet != "worker" || fewer.Count != 3 {
		t.Errorf("it offers %d of %q", fewer.Count, d.PodSet)
	}
	if d := diagnoseNamed(t, q.Dump, "it", kube.Question{Replicas: 3}); d.Queue.Count != 4 || len(d.Blockers) > 0 {
		t.Errorf("with three workers it has %d pods, and meets %v", d.Queue.Count, d.Blockers)
	}
}

// twoFlavors has a queue of 4 GPUs on nodes of 4, and of 8 on nodes of 8.
func twoFlavors() *kubedump.Dump {
	d := kubedump.New(now)
	for _, name := range []string{"a", "b"} {
		d.GPUNode("small-"+name, "t4", 4)
		d.GPUNode("large-"+name, "a100", 8)
	}
	d.Flavor("t4")
	d.Flavor("a100")
	d.Queue("own", "", "t4 nominalQuota=4", "a100 nominalQuota=8")
	d.Pod("other", "bystander", "small-a", kubedump.Spec("1", "1Gi"))
	return d
}

func TestCopiesOfAJobSpreadOverTheFlavors(t *testing.T) {
	for copies, want := range map[quota.Amount]string{3: "", 4: "t4=8"} {
		d := diagnoseNamed(t, twoFlavors(), "own", kube.Question{Sizes: quota.Amounts{kubedump.GPU: 4}, Concurrent: copies})
		if got := raised(d); got != want || d.Trial.Copies() != 3 {
			t.Errorf("%d at once: got %q with room for %d, want %q with room for 3", copies, got, d.Trial.Copies(), want)
		}
	}
}

func TestNoRaiseGoesToAFlavorWhoseNodesAreTooSmall(t *testing.T) {
	d := twoFlavors()
	d.Admit(d.QueuedJob("own", "baseline", 1, kubedump.GPUSpec(8)), "a100")
	d.Workload(d.QueuedJob("own", "it", 1, kubedump.GPUSpec(8)))
	if got := raised(diagnoseNamed(t, d, "it", kube.Question{})); got != "a100=16" {
		t.Errorf("got %q", got)
	}
}

// queuedPod waits behind the gate of Kueue.
func (q oneQueue) queuedPod(name string, gpus int) *corev1.Pod {
	pod := q.Pod("own", name, "", kubedump.GPUSpec(gpus))
	pod.Labels = map[string]string{"kueue.x-k8s.io/queue-name": "gpus"}
	pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "kueue.x-k8s.io/admission"}}
	return pod
}

func TestAServiceDoesNotQueueBehindItself(t *testing.T) {
	q := newOneQueue()
	q.YAML("{apiVersion: apps/v1, kind: Deployment, metadata: {name: it, namespace: own, uid: d}, spec: {replicas: 3, template: " + gpuTemplate(4) + "}}")
	q.YAML(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: it-1, namespace: own, uid: r,
		ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: it, uid: d, controller: true}]}, spec: {replicas: 3, template: ` + gpuTemplate(4) + "}}")
	for _, name := range []string{"it-1-a", "it-1-b", "it-1-c"} {
		kubedump.Own(&metav1.ObjectMeta{Name: "it-1", UID: "r"}, "ReplicaSet", q.queuedPod(name, 4))
		workload := q.Workload(kubedump.New(now).QueuedJob("own", name, 1, kubedump.GPUSpec(4)))
		kubedump.Set(workload, "metadata.ownerReferences", "[{apiVersion: v1, kind: Pod, name: "+name+"}]")
	}
	d := diagnoseNamed(t, q.Dump, "it", kube.Question{})
	if d.Queue.Place != 1 || remedyOfKind(d, kube.RaiseLimits).Rivals != 0 || raised(d) != "a100=18" {
		t.Errorf("it is number %d, and its raise is %q", d.Queue.Place, raised(d))
	}
	if first := d.Remedies[0]; first.Kind != kube.FewerPods || first.Count != 2 {
		t.Errorf("the first remedy is %+v", first)
	}
}

func TestAGroupOfPodsGoesByItsName(t *testing.T) {
	q := newOneQueue()
	for _, name := range []string{"first", "second"} {
		q.queuedPod(name, 2).Labels["kueue.x-k8s.io/pod-group-name"] = "it"
	}
	workload := q.Workload(kubedump.New(now).QueuedJob("own", "it", 2, kubedump.GPUSpec(2)))
	workload.SetName("it")
	kubedump.Set(workload, "metadata.ownerReferences", "[{apiVersion: v1, kind: Pod, name: first}, {apiVersion: v1, kind: Pod, name: second}]")
	if d := diagnoseNamed(t, q.Dump, "it", kube.Question{}); d.Queue.Group != "it" || raised(d) != "a100=10" {
		t.Errorf("its group is %q, and its raise %q", d.Queue.Group, raised(d))
	}
}

func TestQuotaThatOthersMayHaveBorrowedIsNotIdle(t *testing.T) {
	d := kubedump.New(now)
	d.Flavor("a100")
	d.Queue("first", "c", "a100 nominalQuota=8")
	d.Queue("second", "c", "a100 nominalQuota=8 lendingLimit=1")
	d.Queue("third", "c", "a100 nominalQuota=8")
	d.Queue("borrower", "c", "a100 nominalQuota=0")
	d.Admit(d.QueuedJob("borrower", "large", 1, kubedump.GPUSpec(6)), "a100")
	cluster := load(t, d.JSON())
	for scope, want := range map[quota.Scope]quota.Amount{"clusterqueue/first": 6, "clusterqueue/second": 1} {
		status, _ := cluster.QueueStatus(scope)
		uses := status.LimitUses()
		i := slices.IndexFunc(uses, func(use quota.LimitUse) bool { return use.Resource == kubedump.GPU })
		if uses[i].Least != want {
			t.Errorf("%s must keep %d, not %d", scope, want, uses[i].Least)
		}
	}
}

func TestTwoChangesOfOneQuotaHaveOneImpact(t *testing.T) {
	q := newOneQueue()
	kubedump.Set(q.queue, "spec.cohortName", "c")
	q.Queue("neighbour", "c", "a100 nominalQuota=4")
	lower := quota.Change{Kind: quota.TotalQuota, Scope: "clusterqueue/own", Name: "a100", Resource: kubedump.GPU, Old: 8, New: 6}
	noBorrowing := lower
	noBorrowing.Rule, noBorrowing.Old, noBorrowing.New = quota.Borrowing, quota.NoLimit, 0
	impacts := load(t, q.JSON()).ImpactsOnQueues([]quota.Change{noBorrowing, lower})
	want := []kube.QueueLoss{{Scope: "clusterqueue/neighbour", Before: 6, After: 4}}
	if len(impacts) != 1 || impacts[0].After.Most != 6 || !slices.Equal(impacts[0].Losers, want) {
		t.Errorf("got %+v", impacts)
	}
}

func TestASnapshotKeepsNoFlavorOrCheckOfOthersAlone(t *testing.T) {
	q := newOneQueue()
	kubedump.Set(q.queue, "spec.cohortName", "c")
	kubedump.Set(q.Queue("neighbour", "c", "a100 nominalQuota=4"), "spec.admissionChecksStrategy", "{admissionChecks: [{name: hidden-check}]}")
	q.YAML("{apiVersion: kueue.x-k8s.io/v1beta2, kind: AdmissionCheck, metadata: {name: hidden-check}, spec: {controllerName: example.org/hidden}}")
	q.Flavor("hidden-flavor")
	q.Queue("stranger", "", "hidden-flavor nominalQuota=4")
	q.submit("it", 1, 3)
	var saved bytes.Buffer
	if err := load(t, q.JSON()).WriteNamespace(&saved, "own"); err != nil || strings.Contains(saved.String(), "hidden") {
		t.Fatalf("%v: %s", err, saved.String())
	}
	expect(t, saved.Bytes(), "it", "waiting")
}

func TestSeveralServicesAtOnceNeedQuotaForAllTheirPods(t *testing.T) {
	q := newOneQueue()
	q.YAML(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: it, namespace: own, labels: {kueue.x-k8s.io/queue-name: gpus}},
		spec: {replicas: 1, template: ` + gpuTemplate(1) + "}}")
	if got := raised(diagnoseNamed(t, q.Dump, "it", kube.Question{Replicas: 3, Concurrent: 2, Queue: "gpus"})); got != "a100=12" {
		t.Errorf("got %q", got)
	}
}
