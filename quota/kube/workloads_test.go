package kube_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quotabot/quotabot/fixtures"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// walls writes the verdict, each wall with its figures, and the kinds of remedy.
func walls(d kube.Diagnosis) string {
	parts := []string{string(d.Verdict)}
	for _, f := range d.Reported {
		parts = append(parts, "reported:"+string(f.Cause))
	}
	for _, b := range d.Blockers {
		wall := cmp.Or(string(b.Rule), string(b.Cause))
		if b.Asked > 0 {
			unit := b.Resource.Unit()
			wall += fmt.Sprintf(":%s>%s", unit.Literal(b.Asked), unit.Literal(b.Limit-b.Used))
		}
		parts = append(parts, wall)
	}
	if d.Wanted > 1 {
		parts = append(parts, fmt.Sprintf("%d/%d", d.Placed, d.Wanted))
	}
	if d.Preempted || d.Queue != nil && d.Queue.Preempted != "" {
		parts = append(parts, "preempted")
	}
	return strings.Join(parts, " ")
}

// remedyOf ends the test unless the diagnosis has a remedy of the kind.
func remedyOf(t *testing.T, d kube.Diagnosis, kind kube.RemedyKind) kube.Remedy {
	t.Helper()
	i := slices.IndexFunc(d.Remedies, func(r kube.Remedy) bool { return r.Kind == kind })
	if i < 0 {
		t.Fatalf("%s has no remedy of the kind %d: %+v", d.Job, kind, d.Remedies)
	}
	return d.Remedies[i]
}

func recorded(t *testing.T, name string) []byte {
	t.Helper()
	dump, err := fixtures.Workloads.ReadFile("workloads/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return dump
}

// The walls are model-labelled. Each remedy's effect was confirmed on the real scheduler or on Kueue, where those decide it.
var recordedWorkloads = []struct{ file, job, want string }{
	{"admission-check-pending", "train", "waiting admission-check"},
	{"admitted-no-node-has-room", "train", "waiting no-room-now:2>1"},
	{"borrowing-limit", "train", "waiting borrowing-limit:3>1"},
	{"cluster-queue-stopped", "train", "blocked queue-stopped"},
	{"deployment-pods-gated", "llm-serve", "waiting queue-full:2>1"},
	{"flavor-pinned-by-selector", "train", "waiting queue-full:2>1"},
	{"gang-larger-than-quota", "ddp", "blocked queue-full:12>8 0/3"},
	{"local-queue-missing", "train", "blocked queue-missing"},
	{"nominal-quota-in-use", "train", "waiting queue-full:4>2"},
	{"preempted-by-priority", "sweep", "waiting queue-full:6>4 preempted"},
	{"quota-lent-out", "train", "waiting lent-out:4>2 no-room-now:4>2"},
	{"resource-quota-after-admission", "ddp", "waiting over-quota:2>0 2/4"},
	{"strict-fifo-behind-another", "small", "waiting behind"},

	{"argo-next-step-refused", "pipeline", "blocked reported:over-quota"},
	{"dra-claim-over-quota", "train", "blocked over-quota:4>2"},
	{"dra-devices-taken", "train", "waiting no-room-now:1>0"},
	{"finished-pods-fill-count-quota", "train", "waiting over-quota:1>0"},
	{"gpu-nodes-tainted", "train", "blocked tainted"},
	{"gpus-are-mig-slices", "notebook", "blocked too-large:1>0"},
	{"hierarchical-quota", "train", "waiting reported:over-quota"},
	{"jobset-workers-wait", "pretrain", "waiting no-room-now:4>2 1/3"},
	{"no-local-volume-to-bind", "train", "blocked no-volume"},
	{"node-unreachable", "train", "unknown"},
	{"openshift-cluster-quota", "train", "waiting reported:over-quota"},
	{"preempted-and-waiting", "train", "waiting no-room-now:4>0 preempted"},
	{"pytorchjob-workers-refused", "resnet", "blocked over-quota:2>0 2/4"},
	{"rayjob-workers-wait", "tune", "waiting no-room-now:4>2 1/3"},
	{"replicas-exceed-all-gpus", "llm-serve", "blocked no-room-now:1>0 4/6"},
	{"resize-waits-for-room", "notebook", "waiting no-room-now:32Gi>22Gi"},
	{"rollout-surge-over-quota", "llm-serve", "blocked over-quota:1>0 3/3"},
	{"rollout-waits-for-its-own-gpu", "llm-serve", "blocked no-room-now:1>0"},
	{"scratch-volume-over-quota", "train", "blocked over-quota:200Gi>100Gi"},
	{"secret-mount-fails", "train", "blocked mount-fails"},
	{"spark-executors-too-large", "etl", "blocked too-large:72Gi>64Gi 1/3"},
}

// expect also holds the snapshot of the job's namespace to the same answer.
func expect(t *testing.T, dump []byte, job, want string) kube.Diagnosis {
	t.Helper()
	d := diagnose(t, dump, job)
	if got := walls(d); got != want {
		t.Errorf("%s: got %q; want %q (%+v)", job, got, want, d.Doubt)
	}
	saved := diagnose(t, narrowed(t, dump, d.Job.Namespace), job)
	if walls(saved) != walls(d) || !maps.Equal(saved.LargestNow, d.LargestNow) || len(saved.Remedies) != len(d.Remedies) {
		t.Errorf("%s: its snapshot gives %q, %v; want %q, %v", job, walls(saved), saved.LargestNow, walls(d), d.LargestNow)
	}
	return d
}

func TestRecordedWorkloads(t *testing.T) {
	for _, c := range recordedWorkloads {
		t.Run(c.file, func(t *testing.T) {
			dump := recorded(t, c.file)
			expect(t, dump, c.job, c.want)
			older := strings.NewReplacer("kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1", `"cohortName"`, `"cohort"`)
			expect(t, []byte(older.Replace(string(dump))), c.job, c.want)
			if bytes.Contains(narrowed(t, dump, "team-vision"), []byte("speech")) {
				t.Error("the namespace's snapshot names another tenant")
			}
		})
	}
}

func TestTheConfirmedRemediesAreOffered(t *testing.T) {
	for file, want := range map[string]string{
		"borrowing-limit": "borrowing-limit 2 4", "deployment-pods-gated": " 4 5", "gang-larger-than-quota": " 8 12", "nominal-quota-in-use": " 8 10",
		"resource-quota-after-admission": " 4 8", "pytorchjob-workers-refused": " 4 8", "dra-claim-over-quota": " 2 4",
	} {
		raise := remedyOf(t, diagnoseRecorded(t, file), kube.RaiseLimits)
		c := raise.Changes[0]
		if got := fmt.Sprint(c.Rule, " ", c.Old, c.New); got != want || len(raise.Changes) > 1 || len(raise.Left) > 0 {
			t.Errorf("%s: %+v", file, raise)
		}
	}
	for file, want := range map[string]kube.Remedy{
		"flavor-pinned-by-selector": {Kind: kube.OtherFlavor, New: "t4"}, "admitted-no-node-has-room": {Kind: kube.OtherFlavor, New: "t4"},
		"local-queue-missing": {Kind: kube.OtherQueue, New: "gpu-queue"}, "gang-larger-than-quota": {Kind: kube.FewerPods, Count: 2},
		"gpu-nodes-tainted": {Kind: kube.Tolerate}, "gpus-are-mig-slices": {Kind: kube.OtherDevice, New: "nvidia.com/mig-1g.10gb"},
		"replicas-exceed-all-gpus": {Kind: kube.FewerPods, Count: 4}, "dra-claim-over-quota": {Kind: kube.ClaimFewer, Count: 2},
		"rollout-surge-over-quota": {Kind: kube.StopOldFirst, Count: 1}, "rollout-waits-for-its-own-gpu": {Kind: kube.StopOldFirst, Count: 1},
		"finished-pods-fill-count-quota": {Kind: kube.DeleteOldJobs}, "admission-check-pending": {Kind: kube.WaitInQueue},
	} {
		got := diagnoseRecorded(t, file).Remedies[0]
		if got.Kind != want.Kind || got.New != want.New || got.Count != want.Count || len(got.Left) > 0 {
			t.Errorf("%s: the first remedy is %+v", file, got)
		}
	}
	remedyOf(t, diagnoseRecorded(t, "quota-lent-out"), kube.Reclaim)
}

func diagnoseRecorded(t *testing.T, file string) kube.Diagnosis {
	t.Helper()
	i := slices.IndexFunc(recordedWorkloads, func(c struct{ file, job, want string }) bool { return c.file == file })
	return diagnose(t, recorded(t, file), recordedWorkloads[i].job)
}

// gpus is two nodes of 8 GPUs, on one of which another tenant holds 6.
func gpus() *kubedump.Dump {
	d := kubedump.New(now)
	d.GPUNode("a", "a100", 8)
	d.GPUNode("b", "a100", 8)
	d.Pod("other", "filler", "a", kubedump.GPUSpec(6))
	d.Quota("own", "roomy", "pods=100")
	return d
}

// trainer is an owner of an unknown kind, with a role for each "replicas x GPUs".
func trainer(d *kubedump.Dump, roles ...[2]int) *unstructured.Unstructured {
	var specs []string
	for _, r := range roles {
		spec := kubedump.GPUSpec(r[1])
		spec.Containers[0].Env = []corev1.EnvVar{{Name: "TOKEN", Value: kubedump.Secret}}
		template, _ := json.Marshal(corev1.PodTemplateSpec{Spec: spec})
		specs = append(specs, fmt.Sprintf("{replicas: %d, template: %s}", r[0], template))
	}
	return d.YAML("{apiVersion: example.org/v1, kind: Trainer, metadata: {name: it, namespace: own}, spec: {groups: [" + strings.Join(specs, ", ") + "]}}")
}

func trainerPod(d *kubedump.Dump, owner metav1.Object, name, node string, gpus int) *corev1.Pod {
	pod := d.Pod("own", name, node, kubedump.GPUSpec(gpus))
	kubedump.Own(owner, "Trainer", pod)
	pod.OwnerReferences[0].APIVersion = "example.org/v1"
	return pod
}

func TestAnUnknownOwnerIsJudgedByAllOfItsParts(t *testing.T) {
	t.Run("the worst part speaks", func(t *testing.T) {
		d := gpus()
		owner := trainer(d)
		trainerPod(d, owner, "head", "b", 4)
		trainerPod(d, owner, "waits", "", 5)
		trainerPod(d, owner, "never", "", 1).Spec.NodeSelector = map[string]string{"no": "such"}
		if got := expect(t, d.JSON(), "it", "blocked no-eligible-machine 1/3"); got.Part.Name != "never" || got.OtherParts != 1 {
			t.Errorf("%+v and %d more", got.Part, got.OtherParts)
		}
	})
	t.Run("a refusal whose event has expired, in two roles", func(t *testing.T) {
		d := gpus()
		d.Quota("own", "gpus", "requests.nvidia.com/gpu=2")
		trainerPod(d, trainer(d, [2]int{1, 2}, [2]int{2, 1}, [2]int{1, 3}), "head", "b", 2)
		got := expect(t, d.JSON(), "it", "blocked over-quota:3>0 1/4")
		if raise := remedyOf(t, got, kube.RaiseLimits); raise.Changes[0].New != 7 {
			t.Errorf("%+v", raise.Changes)
		}
		if bytes.Contains(narrowed(t, d.JSON(), "own"), []byte(kubedump.Secret)) {
			t.Error("a role's env is kept")
		}
	})
	t.Run("pods that nothing refuses are no wall", func(t *testing.T) {
		d := gpus()
		owner := trainer(d, [2]int{2, 1})
		kubedump.Set(owner, "status.phase", "Running")
		trainerPod(d, owner, "one", "b", 1)
		expect(t, d.JSON(), "it", "unknown")
	})
}

func TestHowManyPodsFit(t *testing.T) {
	service := func(replicas int32, apart bool) kube.Diagnosis {
		d := gpus()
		service := deployment(d, replicas, "1Gi")
		service.Spec.Template = corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "it"}}, Spec: kubedump.GPUSpec(2)}
		if apart {
			service.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "it"}}},
			}}}
		}
		return diagnose(t, d.JSON(), "it")
	}
	if got := *service(9, false).Crowd; got != (kube.Crowd{Wanted: 9, Now: 5, Ever: 8}) {
		t.Errorf("%+v", got)
	}
	if got := service(4, true).Crowd; got.Now != 2 {
		t.Errorf("of pods that keep apart: %+v", got)
	}
}

func TestATaintIsNoRemedyForLackOfRoom(t *testing.T) {
	d := gpus()
	d.Pod("other", "more", "b", kubedump.GPUSpec(8))
	kubedump.Taint(d.GPUNode("c", "a100", 8), "dedicated", "others")
	d.PodOf(d.Job("own", "it", kubedump.GPUSpec(4)), "")
	got := diagnose(t, d.JSON(), "it")
	if slices.ContainsFunc(got.Remedies, func(r kube.Remedy) bool { return r.Kind == kube.Tolerate }) {
		t.Errorf("%+v", got.Remedies)
	}
}

func TestDeviceClaims(t *testing.T) {
	for name, c := range map[string]struct{ class, request, want string }{
		"enough":           {"device.driver == 'gpu.example.com'", "exactly: {deviceClassName: gpu, count: 2}", "waiting"},
		"too few":          {"device.driver == 'gpu.example.com'", "exactly: {deviceClassName: gpu, count: 3}", "blocked too-large:3>2"},
		"v1beta1":          {"device.driver == 'gpu.example.com'", "deviceClassName: gpu, count: 3", "blocked too-large:3>2"},
		"by an attribute":  {"device.driver == 'gpu.example.com' && device.attributes['gpu.example.com'].type == 'mig'", "exactly: {deviceClassName: gpu, count: 2}", "blocked too-large:2>1"},
		"another driver":   {"device.driver == 'nic.example.com'", "exactly: {deviceClassName: gpu}", "blocked too-large:1>0"},
		"an unread choice": {"device.driver == 'nic.example.com' || true", "exactly: {deviceClassName: gpu}", "unknown"},
		"no such class":    {"true", "exactly: {deviceClassName: gpus}", "blocked device-claim-missing"},
	} {
		t.Run(name, func(t *testing.T) {
			d := gpus()
			add := func(text string) { d.YAML("{apiVersion: resource.k8s.io/v1, " + text + "}") }
			add(fmt.Sprintf("kind: DeviceClass, metadata: {name: gpu}, spec: {selectors: [{cel: {expression: %q}}]}", c.class))
			add("kind: ResourceSlice, metadata: {name: a}, spec: {driver: gpu.example.com, nodeName: a, pool: {name: a}, devices: [{name: x}, {name: z, attributes: {type: {string: mig}}}]}")
			add("kind: ResourceClaimTemplate, metadata: {name: claim, namespace: own}, spec: {spec: {devices: {requests: [{" + c.request + "}]}}}")
			spec := kubedump.Spec("1", "1Gi")
			spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: new("claim")}}
			d.Pod("own", "it", "", spec)
			expect(t, d.JSON(), "it", c.want)
		})
	}
}

func TestRolesThatCouldNeverAllRunAreBlocked(t *testing.T) {
	d := gpus()
	d.Pod("other", "more", "b", kubedump.GPUSpec(8))
	owner := trainer(d, [2]int{1, 7}, [2]int{2, 5})
	trainerPod(d, owner, "head", "", 7)
	trainerPod(d, owner, "one", "", 5)
	trainerPod(d, owner, "two", "", 5)
	expect(t, d.JSON(), "it", "blocked no-room-now:7>2 0/3")
}

func TestARaiseLetsARolloutToLargerPodsFinish(t *testing.T) {
	dump := string(recorded(t, "rollout-surge-over-quota"))
	lines := strings.Split(dump, "\n")
	for i, line := range lines {
		if strings.Contains(line, `"deployment.kubernetes.io/revision":"2"`) {
			lines[i] = strings.ReplaceAll(line, `"nvidia.com/gpu":"1"`, `"nvidia.com/gpu":"2"`)
		}
	}
	d := diagnose(t, []byte(strings.Join(lines, "\n")), "llm-serve")
	if raise := remedyOf(t, d, kube.RaiseLimits); raise.Changes[0].New != 7 || d.Remedies[0].Kind == kube.StopOldFirst {
		t.Errorf("%+v", d.Remedies)
	}
}

func TestANodeThatIsOutOfServiceIsNotOffered(t *testing.T) {
	for _, taint := range []string{`"key":"example.com/gpu","value":"unhealthy"`, `"key":"node.cloudprovider.kubernetes.io/shutdown"`} {
		dump := regexp.MustCompile(`"key":"nvidia.com/gpu"(,"value":"\w+")?`).ReplaceAll(recorded(t, "gpu-nodes-tainted"), []byte(taint))
		if d := diagnose(t, dump, "train"); d.Verdict != quota.Blocked || len(d.Remedies) > 0 {
			t.Errorf("%s: %+v", taint, d.Remedies)
		}
	}
}

func TestAHierarchicalQuotaIsNotTakenForTheNamespacesOwnOfThatName(t *testing.T) {
	dump := recorded(t, "hierarchical-quota")
	own := regexp.MustCompile(`(?s)"kind":"ResourceQuota".*?"name":"([^"]+)"`).FindSubmatch(dump)[1]
	expect(t, bytes.ReplaceAll(dump, []byte("research-hrq"), own), "train", "waiting reported:over-quota")
}

func TestAnOpenShiftQuotaIsToldFromTheNamespacesOwnOfThatName(t *testing.T) {
	plain := bytes.ReplaceAll(recorded(t, "openshift-cluster-quota"), []byte("vision-department"), []byte("team"))
	expect(t, plain, "train", "waiting") // with no wall: elsewhere, only a raise explains the event

	openShift := bytes.ReplaceAll(plain, []byte(`"kubernetes.io/hostname"`), []byte(`"node.openshift.io/os_id":"rhcos","kubernetes.io/hostname"`))
	expect(t, openShift, "train", "waiting reported:over-quota")

	raised := bytes.ReplaceAll(openShift, []byte("used: requests.nvidia.com/gpu=6, limited: requests.nvidia.com/gpu=8"), []byte("used: requests.nvidia.com/gpu=0, limited: requests.nvidia.com/gpu=2"))
	expect(t, raised, "train", "waiting")
}
