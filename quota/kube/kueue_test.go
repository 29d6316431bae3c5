package kube_test

import (
	"fmt"
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// oneQueue has the queue "own" of 8 GPUs, of which a job holds 6, and room for all on the nodes.
type oneQueue struct {
	*kubedump.Dump
	queue, flavor *unstructured.Unstructured
}

func newOneQueue() oneQueue {
	d := kubedump.New(now)
	d.GPUNode("a", "a100", 8)
	d.GPUNode("b", "a100", 8)
	d.Pod("other", "bystander", "a", kubedump.Spec("1", "1Gi"))
	d.Quota("own", "roomy", "pods=100")
	q := oneQueue{d, d.Queue("own", "", "a100 nominalQuota=8"), d.Flavor("a100")}
	d.Admit(d.QueuedJob("own", "baseline", 1, kubedump.GPUSpec(6)), "a100")
	return q
}

func (q oneQueue) submit(name string, pods int32, gpus int) *unstructured.Unstructured {
	return q.Workload(q.QueuedJob("own", name, pods, kubedump.GPUSpec(gpus)))
}

func pending(workload *unstructured.Unstructured, message string) {
	kubedump.Set(workload, "status.conditions", fmt.Sprintf(`[{type: QuotaReserved, status: "False", reason: Pending, message: %q}]`, message))
}

func TestEachWallOfAQueue(t *testing.T) {
	for name, c := range map[string]struct {
		build func(oneQueue)
		want  string
	}{
		"it fits, and Kueue has not looked yet": {func(q oneQueue) { q.submit("it", 1, 2) }, "waiting"},
		"it fits, and Kueue says otherwise":     {func(q oneQueue) { pending(q.submit("it", 1, 2), "topology doesn't allow to fit any of 1 pod(s)") }, "unknown"},
		"Kueue knows of a larger cohort": {func(q oneQueue) {
			pending(q.submit("it", 3, 4), "insufficient unused quota for nvidia.com/gpu in flavor a100, 1 more needed")
		}, "unknown queue-full:12>2 0/3"},
		"a resource that Kueue leaves out": {func(q oneQueue) {
			spec := kubedump.GPUSpec(3)
			spec.Containers[0].Resources.Requests["hugepages-2Mi"] = kubedump.List("n=0")["n"]
			workload := q.Workload(q.QueuedJob("own", "it", 1, spec))
			kubedump.Set(workload, "status.resourceRequests", "[{name: main, resources: {cpu: 100m, memory: 1Gi}}]")
		}, "waiting"},
		"a resource that the queue lacks": {func(q oneQueue) {
			spec := kubedump.GPUSpec(1)
			maps.Copy(spec.Containers[0].Resources.Requests, kubedump.List("ephemeral-storage=1Gi"))
			q.Workload(q.QueuedJob("own", "it", 1, spec))
		}, "blocked not-in-queue too-large:1Gi>0"},
		"no selector": {func(q oneQueue) {
			unstructured.RemoveNestedField(q.queue.Object, "spec", "namespaceSelector")
			q.submit("it", 1, 1)
		}, "blocked queue-closed"},
		"a tainted flavor": {func(q oneQueue) {
			kubedump.Set(q.flavor, "spec.nodeTaints", "[{key: spot, effect: NoSchedule}]")
			q.submit("it", 1, 1)
		}, "blocked no-flavor"},
		"deactivated": {func(q oneQueue) { kubedump.Set(q.submit("it", 1, 1), "spec.active", "false") }, "blocked deactivated"},
		"larger than a node": {func(q oneQueue) {
			kubedump.Set(q.queue, "spec.cohortName", "c")
			q.Queue("big", "c", "a100 nominalQuota=50")
			q.submit("it", 1, 9)
		}, "blocked too-large:9>8"},
		"more pods than the nodes hold": {func(q oneQueue) {
			kubedump.Set(q.queue, "spec.cohortName", "c")
			q.Queue("big", "c", "a100 nominalQuota=50")
			q.submit("it", 3, 5)
		}, "blocked together:15>10 0/3"},
		"a ResourceQuota for half of the pods": {func(q oneQueue) { q.Quota("own", "gpus", "requests.nvidia.com/gpu=1"); q.submit("it", 2, 1) }, "blocked over-quota:2>1 0/2"},
		"behind jobs that are not in the dump": {func(q oneQueue) {
			kubedump.Set(q.queue, "spec.queueingStrategy", "StrictFIFO")
			kubedump.Set(q.queue, "status.pendingWorkloads", "3")
			q.submit("it", 1, 1)
		}, "waiting behind"},
		"a higher priority goes first": {func(q oneQueue) {
			kubedump.Set(q.queue, "spec.queueingStrategy", "StrictFIFO")
			q.submit("earlier", 1, 8)
			kubedump.Set(q.submit("it", 1, 3), "spec.priority", "5")
		}, "waiting queue-full:3>2"},
		"an owner that is known only by its Workload": {func(q oneQueue) {
			workload := q.Workload(kubedump.New(now).QueuedJob("own", "it", 2, kubedump.GPUSpec(3)))
			workload.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "ray.io/v1", Kind: "RayJob", Name: "it"}})
		}, "waiting queue-full:6>2 0/2"},
	} {
		t.Run(name, func(t *testing.T) {
			q := newOneQueue()
			c.build(q)
			expect(t, q.JSON(), "it", c.want)
		})
	}
}

func TestAPlannedJobGoesThroughEveryGate(t *testing.T) {
	for name, c := range map[string]struct {
		build    func(oneQueue)
		replicas quota.Amount
		queue    string
		want     quota.Amount
	}{
		"the queue":           {func(oneQueue) {}, 1, "", 2},
		"for all of its pods": {func(oneQueue) {}, 2, "", 1},
		"past the queue":      {func(oneQueue) {}, 1, kube.NoQueue, 8},
		"a LimitRange":        {func(q oneQueue) { q.LimitRange("own", "nvidia.com/gpu=1", "") }, 1, "", 1},
		"a ResourceQuota":     {func(q oneQueue) { q.Quota("own", "gpus", "requests.nvidia.com/gpu=1") }, 2, "", 0},
		"the nodes": {func(q oneQueue) {
			q.Pod("other", "x", "a", kubedump.GPUSpec(7))
			q.Pod("other", "y", "b", kubedump.GPUSpec(7))
		}, 1, "", 1},
		"a strict order": {func(q oneQueue) {
			kubedump.Set(q.queue, "spec.queueingStrategy", "StrictFIFO")
			q.submit("first", 1, 3)
		}, 1, "", 0},
	} {
		q := newOneQueue()
		c.build(q)
		d, err := load(t, q.JSON()).Diagnose(kube.Question{
			Job: kube.Ref{Kind: kube.Namespace, Namespace: "own"}, Sizes: quota.Amounts{kubedump.GPU: 4}, Replicas: c.replicas, Queue: c.queue,
		})
		if got, known := d.LargestNow[kubedump.GPU]; err != nil || got != c.want || !known && c.queue == "" {
			t.Errorf("%s: got %v, %v; want %d", name, d.LargestNow, err, c.want)
		}
	}
}
