package kube_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

const overQuota = `pods "it-1" is forbidden: exceeded quota: roomy, requested: requests.memory=40Gi, used: requests.memory=0, limited: requests.memory=32Gi`

func smallJob(d *kubedump.Dump) *batchv1.Job { return d.Job("own", "it", kubedump.Spec("1", "1Gi")) }

func waitingIn(pod *corev1.Pod, reason, message string) *corev1.Pod {
	pod.Status.Phase = corev1.PodPending
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "job", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}}}
	return pod
}

func withCondition(pod *corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus, message string) {
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind, Status: status, Message: message})
}

func madeLongAgo(object metav1.Object) {
	object.SetCreationTimestamp(metav1.NewTime(now.Add(-time.Hour)))
}

// outlived is a pod whose first container completed some time ago, and whose second runs on.
func outlived(d *kubedump.Dump, second string, ago time.Duration) {
	pod := d.PodOf(smallJob(d), "a")
	madeLongAgo(pod)
	done := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(now.Add(-ago))}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "job", State: done}, {Name: second}}
}

func silentForAnHour(d *kubedump.Dump) {
	pod := d.PodOf(smallJob(d), "a")
	pod.Status.Phase = corev1.PodPending
	madeLongAgo(pod)
}

// podOf gives the owner "it", of a kind that is not read, a pod.
func podOf(d *kubedump.Dump, kind, name, node, memory string) *corev1.Pod {
	pod := d.Pod("own", name, node, kubedump.Spec("1", memory))
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.org/v1", Kind: kind, Name: "it", Controller: new(true)}}
	return pod
}

func unread(d *kubedump.Dump, kind, rest string) {
	d.YAML("apiVersion: example.org/v1\nkind: " + kind + "\nmetadata: {name: it, namespace: own}\n" + rest)
}

func queued(d *kubedump.Dump) {
	job := smallJob(d)
	job.Labels, job.Spec.Suspend = map[string]string{"kueue.x-k8s.io/queue-name": "gpus"}, new(true)
}

const workloadOfIt = `apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {name: job-it-12345, namespace: own, ownerReferences: [{apiVersion: %s, kind: %s, name: it}]}
status: {conditions: [{type: QuotaReserved, status: "False", message: 2 more needed}]}`

// accountings are jobs named "it", each with its verdict, its doubt and the cluster's words.
var accountings = map[string]struct {
	build func(*kubedump.Dump)
	want  string
}{
	"a pod that has just been placed": {func(d *kubedump.Dump) { waitingIn(d.PodOf(smallJob(d), "a"), "ContainerCreating", "") }, "running"},
	"a pod that has been starting for an hour": {func(d *kubedump.Dump) {
		madeLongAgo(waitingIn(d.PodOf(smallJob(d), "a"), "ContainerCreating", ""))
	}, "unknown slow-start"},
	"an init container that works for an hour": {func(d *kubedump.Dump) {
		pod := waitingIn(d.PodOf(smallJob(d), "a"), "PodInitializing", "")
		pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "fetch", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
		madeLongAgo(pod)
	}, "running"},
	"a sidecar that has held up its pod for an hour": {func(d *kubedump.Dump) {
		pod := waitingIn(d.PodOf(smallJob(d), "a"), "PodInitializing", "")
		pod.Spec.InitContainers = []corev1.Container{{Name: "mesh", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}}
		pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "mesh"}}
		madeLongAgo(pod)
	}, "unknown slow-start"},
	"a proxy that outlives the work":        {func(d *kubedump.Dump) { outlived(d, "istio-proxy", time.Hour) }, "unknown not-ready"},
	"a proxy that has had no time to stop":  {func(d *kubedump.Dump) { outlived(d, "istio-proxy", time.Minute) }, "running"},
	"a second step":                         {func(d *kubedump.Dump) { outlived(d, "step-build", time.Hour) }, "running"},
	"a silent pod where no kubelet reports": {silentForAnHour, "running"},
	"a silent pod on a node with a kubelet": {func(d *kubedump.Dump) {
		d.Node("real", "8", "32Gi").Status.NodeInfo.KubeletVersion = "v1.34.0"
		pod := d.PodOf(smallJob(d), "real")
		pod.Status.Phase = corev1.PodPending
		madeLongAgo(pod)
	}, "unknown slow-start"},
	"a silent pod where kubelets report": {func(d *kubedump.Dump) {
		silentForAnHour(d)
		d.Pod("own", "another", "a", kubedump.Spec("1", "1Gi")).Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "job"}}
	}, "unknown slow-start"},
	"a pod that has just been deleted": {func(d *kubedump.Dump) {
		d.Pod("own", "it", "a", kubedump.Spec("1", "1Gi")).DeletionTimestamp = new(metav1.NewTime(now))
	}, "ended"},
	"a pod that should have gone an hour ago": {func(d *kubedump.Dump) {
		d.Pod("own", "it", "a", kubedump.Spec("1", "1Gi")).DeletionTimestamp = new(metav1.NewTime(now.Add(-time.Hour)))
	}, "unknown being-stopped"},
	"a Job that stopped after its first pod": {func(d *kubedump.Dump) {
		job := smallJob(d)
		pod := d.PodOf(job, "a")
		pod.Status.Phase = corev1.PodSucceeded
		madeLongAgo(pod)
		job.Spec.Completions, job.Status = new(int32(5)), batchv1.JobStatus{Succeeded: 1}
	}, "unknown no-pod-made"},
	"a condition that denies a wait": {func(d *kubedump.Dump) {
		withCondition(d.PodOf(smallJob(d), "a"), "kueue.x-k8s.io/WaitingForReplacement", corev1.ConditionFalse, "")
	}, "running"},
	"a mount that fails": {func(d *kubedump.Dump) {
		d.Event(waitingIn(d.PodOf(smallJob(d), "a"), "ContainerCreating", ""), "Pod", "FailedMount", `secret "conf" not found`)
	}, `blocked cannot-run secret "conf" not found`},
	"a mount that failed before the pod ran": {func(d *kubedump.Dump) { d.Event(d.PodOf(smallJob(d), "a"), "Pod", "FailedMount", "timed out") }, "running"},
	"a sandbox that fails": {func(d *kubedump.Dump) {
		d.Event(waitingIn(d.PodOf(smallJob(d), "a"), "ContainerCreating", ""), "Pod", "FailedCreatePodSandBox", "no IP addresses")
	}, "unknown cannot-run no IP addresses"},
	"an image that is missing": {func(d *kubedump.Dump) { waitingIn(d.PodOf(smallJob(d), "a"), "ErrImagePull", "not found") }, "unknown cannot-run not found"},
	"a command that is not quoted": {func(d *kubedump.Dump) {
		waitingIn(d.PodOf(smallJob(d), "a"), "RunContainerError", "exec: train --key")
	}, "unknown cannot-run"},
	"a crash loop": {func(d *kubedump.Dump) { waitingIn(d.PodOf(smallJob(d), "a"), "CrashLoopBackOff", "") }, "unknown crashing"},
	"a node that is not ready": {func(d *kubedump.Dump) {
		d.Node("c", "8", "1Gi").Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
		d.PodOf(smallJob(d), "c")
	}, "unknown node-down Ready=Unknown"},
	"a pod that is deleted from an unreachable node": {func(d *kubedump.Dump) {
		kubedump.Taint(d.Node("c", "8", "1Gi"), corev1.TaintNodeUnreachable, "")
		d.Pod("own", "it", "c", kubedump.Spec("1", "1Gi")).DeletionTimestamp = new(metav1.NewTime(now))
	}, "unknown node-down node.kubernetes.io/unreachable"},
	"a cordoned node": {func(d *kubedump.Dump) {
		d.Node("c", "8", "1Gi").Spec.Unschedulable = true
		d.PodOf(smallJob(d), "c")
	}, "running"},
	"a node that is gone": {func(d *kubedump.Dump) { d.PodOf(smallJob(d), "c") }, "unknown node-gone"},
	"a resize": {func(d *kubedump.Dump) {
		withCondition(d.PodOf(smallJob(d), "a"), corev1.PodResizePending, corev1.ConditionTrue, "no room")
	}, "unknown resize-waits no room"},
	"a readiness gate that has passed": {func(d *kubedump.Dump) {
		withCondition(d.PodOf(smallJob(d), "a"), "example.org/registered", corev1.ConditionTrue, "")
	}, "running"},
	"a pod's condition that is not known": {func(d *kubedump.Dump) {
		withCondition(d.PodOf(smallJob(d), "a"), "example.org/licensed", corev1.ConditionFalse, "no seat")
	}, "unknown odd-condition no seat"},
	"a Job's condition that is not known": {func(d *kubedump.Dump) {
		smallJob(d).Status.Conditions = []batchv1.JobCondition{{Type: "Checkpointed", Status: corev1.ConditionTrue, Message: "saved"}}
	}, "unknown odd-condition saved"},
	"a Job that has had no pod for an hour": {func(d *kubedump.Dump) { madeLongAgo(smallJob(d)) }, "unknown no-pod-made"},
	"another scheduler": {func(d *kubedump.Dump) {
		pod := d.PodOf(smallJob(d), "")
		pod.Spec.SchedulerName = "volcano"
		unschedulable(pod, "pod group is not ready")
	}, "unknown not-placed pod group is not ready"},
	"a claim that a quota refuses": {func(d *kubedump.Dump) {
		d.Event(d.PodOf(smallJob(d), ""), "Pod", "FailedResourceClaimCreation", "exceeded quota: all, requested: a.org/b=4, used: a.org/b=0, limited: a.org/b=2")
	}, "blocked"},

	"Kueue, by its label": {queued, "unknown in-queue"},
	"Kueue, by its older annotation": {func(d *kubedump.Dump) {
		job := smallJob(d)
		job.Annotations, job.Spec.Suspend = map[string]string{"kueue.x-k8s.io/queue-name": "gpus"}, new(true)
	}, "unknown in-queue"},
	"Kueue, by its Workload": {func(d *kubedump.Dump) {
		smallJob(d).Spec.Suspend = new(true)
		d.YAML(fmt.Sprintf(workloadOfIt, "batch/v1", "Job"))
	}, "unknown in-queue 2 more needed"},
	"Kueue, by its events, as on a running cluster": {func(d *kubedump.Dump) {
		queued(d)
		d.Event(new(d.Meta("own", "job-it-12345")), "Workload", "Pending", "1 more needed")
		d.Event(new(d.Meta("own", "job-it-2-12345")), "Workload", "Pending", "another job's")
	}, "unknown in-queue 1 more needed"},
	"Kueue, for an owner that is not read": {func(d *kubedump.Dump) {
		unread(d, "RayJob", "spec: {suspend: true}")
		d.YAML(fmt.Sprintf(workloadOfIt, "example.org/v1", "RayJob"))
	}, "unknown in-queue 2 more needed"},
	"Kueue, with a cap that will refuse the job": {func(d *kubedump.Dump) {
		queued(d)
		d.LimitRange("own", "memory=512Mi", "")
	}, "blocked"},
	"a Job that its owner has suspended": {func(d *kubedump.Dump) {
		job := smallJob(d)
		job.Spec.Suspend = new(true)
		kubedump.Own(&metav1.ObjectMeta{Name: "set"}, "JobSet", job)
	}, "unknown held-by-owner"},

	"an absent owner whose pods run": {func(d *kubedump.Dump) { podOf(d, "Flow", "it-0", "a", "1Gi") }, "running"},
	"an absent owner at its quota": {func(d *kubedump.Dump) {
		podOf(d, "Flow", "it-0", "a", "1Gi")
		d.Quota("own", "tight", "pods=1")
	}, "unknown may-want-more"},
	"an owner that says that it runs": {func(d *kubedump.Dump) {
		podOf(d, "Flow", "it-0", "a", "1Gi")
		unread(d, "Flow", "status: {phase: Running}")
	}, "running"},
	"an owner that says nothing": {func(d *kubedump.Dump) {
		podOf(d, "Flow", "it-0", "a", "1Gi")
		unread(d, "Flow", "")
	}, "unknown may-want-more"},
	"an owner with a pod that waits": {func(d *kubedump.Dump) {
		podOf(d, "Flow", "it-0", "a", "1Gi")
		podOf(d, "Flow", "it-1", "", "8Gi")
	}, "waiting"},
	"an owner whose pod has made one that is too large": {func(d *kubedump.Dump) {
		kubedump.Own(podOf(d, "Flow", "driver", "a", "1Gi"), "Pod", d.Pod("own", "executor", "", kubedump.Spec("1", "20Gi")))
	}, "blocked"},
	"an owner that an event says was refused": {func(d *kubedump.Dump) {
		podOf(d, "Flow", "it-0", "a", "1Gi")
		d.Event(new(d.Meta("own", "it")), "Flow", "CouldNotLaunch", overQuota)
	}, "blocked"},
	"an owner whose status has a refusal": {func(d *kubedump.Dump) {
		podOf(d, "Flow", "it-0", "a", "1Gi").Status.Phase = corev1.PodSucceeded
		unread(d, "Flow", "status: {phase: Running, steps: [{message: '"+overQuota+"'}]}")
	}, "blocked"},
	"an owner between its pods": {func(d *kubedump.Dump) { podOf(d, "Flow", "it-0", "a", "1Gi").Status.Phase = corev1.PodSucceeded }, "unknown may-go-on"},
	"an owner that says that it has ended": {func(d *kubedump.Dump) {
		podOf(d, "Flow", "it-0", "a", "1Gi").Status.Phase = corev1.PodSucceeded
		unread(d, "Flow", "status: {phase: Succeeded}")
	}, "ended"},
	"another project's Job between its pods": {func(d *kubedump.Dump) {
		podOf(d, "Job", "it-0", "a", "1Gi").Status.Phase = corev1.PodSucceeded
	}, "unknown may-go-on"},
	"a pod whose sibling waits": {func(d *kubedump.Dump) {
		podOf(d, "Flow", "it", "a", "1Gi")
		podOf(d, "Flow", "it-1", "", "8Gi")
	}, "unknown relative-stuck"},
	"a pod whose Job is not in the dump": {func(d *kubedump.Dump) {
		pod := d.Pod("own", "it-0", "a", kubedump.Spec("1", "1Gi"))
		pod.Status.Phase = corev1.PodSucceeded
		kubedump.Own(&metav1.ObjectMeta{Name: "it"}, "Job", pod)
	}, "ended"},
	"a Deployment that holds all the room itself": {func(d *kubedump.Dump) {
		d.Items = d.Items[:0]
		d.Node("a", "8", "16Gi")
		d.Pod("other", "small", "a", kubedump.Spec("1", "1Gi"))
		deployment(d, 2, "9Gi", "a", "")
	}, "blocked"},
}

func account(d kube.Diagnosis) string {
	if d.Doubt == nil {
		return string(d.Verdict)
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", d.Verdict, d.Doubt.Kind, d.Doubt.Said))
}

func TestOnlyWhatIsAccountedForIsCalledWell(t *testing.T) {
	for name, c := range accountings {
		d := small()
		c.build(d)
		cluster := load(t, d.JSON())
		got := diagnose(t, d.JSON(), "it")
		if account(got) != c.want {
			t.Errorf("%s: got %q; want %q", name, account(got), c.want)
		}
		if saved := account(diagnose(t, written(t, cluster), "it")); saved != c.want {
			t.Errorf("%s: its snapshot gives %q; want %q", name, saved, c.want)
		}
		well := got.Verdict == quota.Running || got.Verdict == quota.Ended
		state := cluster.State(cluster.Find("it")[0])
		if !well && (state == kube.Placed || state == kube.Over) && got.Doubt.Kind != kube.RelativeStuck {
			t.Errorf("%s: a watch would take it to have started or ended", name)
		}
		noSign := got.Doubt != nil && slices.Contains([]kube.DoubtKind{kube.MayGoOn, kube.MayWantMore}, got.Doubt.Kind)
		if listed := len(cluster.NamespaceStatus("own").Stuck) > 0; listed == well && !noSign {
			t.Errorf("%s: the status lists it as stuck: %v", name, listed)
		}
	}
}

func TestNoSizeIsPromisedToAJobThatKueueMustAdmit(t *testing.T) {
	d := small()
	queued(d)
	cluster := load(t, d.JSON())
	got, err := cluster.Diagnose(kube.Question{Job: cluster.Find("it")[0], Sizes: quota.Amounts{quota.Memory: quota.GiB}})
	if err != nil || got.Trial.KnowsRoom() || got.LargestNow != nil || !got.Lacks(kube.Queue) {
		t.Errorf("got the size %v with the gaps %v, %v", got.LargestNow, got.Gaps, err)
	}
}

func TestWaitingIsNotAdvisedWhereItFreesNothing(t *testing.T) {
	own := small()
	job := smallJob(own)
	job.Spec.Parallelism = new(int32(2))
	own.PodOf(job, "a")
	own.Quota("own", "tight", "pods=1")

	counted := small()
	smallJob(counted)
	counted.Pod("own", "old", "a", kubedump.Spec("1", "1Gi")).Status.Phase = corev1.PodSucceeded
	counted.Quota("own", "tight", "count/pods=1")

	for d, want := range map[*kubedump.Dump][]kube.RemedyKind{own: {kube.RaiseLimits}, counted: {kube.DeleteOldJobs, kube.RaiseLimits}} {
		var got []kube.RemedyKind
		for _, r := range diagnose(t, d.JSON(), "it").Remedies {
			got = append(got, r.Kind)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v; want %v", got, want)
		}
	}
}

func TestThePastIsOfTheResourceThatIsShort(t *testing.T) {
	pastOf := func(d *kubedump.Dump, cpu quota.Amount, memory quota.Amount) kube.Diagnosis {
		smallJob(d)
		cluster := load(t, d.JSON())
		sample, _ := cluster.Sample()
		var history quota.History
		for range 24 {
			sample.At = sample.At.Add(-5 * time.Minute)
			history = history.With(sample)
		}
		got, err := cluster.Diagnose(kube.Question{Job: cluster.Find("it")[0], History: history, Sizes: quota.Amounts{quota.CPU: cpu, quota.Memory: memory}})
		if err != nil {
			t.Fatal(err)
		}
		return got
	}
	overMemoryQuota, apart := small(), small()
	overMemoryQuota.Quota("own", "tight", "requests.memory=1Gi")
	apart.Node("c", "1", "16Gi")
	for name, c := range map[string]struct {
		got      kube.Diagnosis
		scarce   quota.Resource
		peak     quota.Amount
		withRest bool
	}{
		"only cores":                   {pastOf(small(), 8*quota.Core, 2*quota.GiB), quota.CPU, 7 * quota.Core, false},
		"cores, and a quota of memory": {pastOf(overMemoryQuota, 8*quota.Core, 2*quota.GiB), quota.CPU, 7 * quota.Core, false},
		"both":                         {pastOf(small(), 8*quota.Core, 8*quota.GiB), quota.Memory, 6 * quota.GiB, false},
		"each on another worker":       {pastOf(apart, 2*quota.Core, 8*quota.GiB), quota.Memory, 6 * quota.GiB, true},
	} {
		if c.got.Scarce != c.scarce || c.got.Outlook.UsualHigh != c.peak || c.got.PastWithRest != c.withRest || c.got.Outlook.Fitted != 0 {
			t.Errorf("%s: got %s, with the rest %v: %+v", name, c.got.Scarce, c.got.PastWithRest, c.got.Outlook)
		}
	}
}
