package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/kubefake"
)

// fakeCluster has a worker with 6 GiB free, and in each of two namespaces a job that waits for 8.
func fakeCluster(t *testing.T) (*kubefake.Server, *kubedump.Dump, *corev1.Pod) {
	t.Helper()
	cluster, d := kubefake.New(t), kubedump.New(time.Now())
	d.Node("a", "8", "16Gi")
	kubedump.Furnish(d.Pod("other", "filler", "a", kubedump.Spec("1", "10Gi")), time.Now())
	d.PodOf(d.Job("other", "job", kubedump.Spec("1", "20Gi")), "")
	d.Quota("team", "all", "requests.memory=12Gi")
	pod := d.PodOf(d.Job("team", "job", kubedump.Spec("1", "8Gi")), "")
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "0/1 nodes are available: 1 Insufficient memory."}}
	d.Job("team", "second", kubedump.Spec("1", "5Gi"))
	cluster.Apply(d.Items...)
	return cluster, d, pod
}

func TestAClusterNeedsNoConfiguration(t *testing.T) {
	t.Parallel()
	cluster, _, _ := fakeCluster(t)
	file := filepath.Join(t.TempDir(), "cluster.json")
	try := func(wanted map[string]string) {
		t.Helper()
		for line, want := range wanted {
			var out bytes.Buffer
			run(t.Context(), append(strings.Fields(line), "--kubeconfig", cluster.Kubeconfig), streams{strings.NewReader(""), &out, &out})
			if got := out.String(); !hasAll(got, strings.Split(want, "|")) || strings.Contains(got, kubedump.Secret) {
				t.Errorf("%s\ngot: %s\nwant: %s", line, got, want)
			}
		}
	}
	try(map[string]string{
		"why job":                        "which do you mean: other/job, team/job?",
		"why job -n team":                "job is waiting: no worker has the 8 GiB|`quotabot why job details --kubeconfig|-n team`",
		"why team/job -n team":           "job is waiting",
		"why job --context team":         "job is waiting",
		"why other/job --context team":   "job cannot start",
		"why job --context taem":         "did you mean team?",
		"why job -n ../x":                "is no namespace's name",
		"why gone":                       "only by a bot that was serving",
		"why job --from x":               "leave out --config and --from",
		"why team/job --chart x.png":     "There is no chart",
		"status -n team":                 "team uses 66%|job 8 GiB",
		"audit":                          "No limit is 80% full or more",
		"audit --warn-percent 60":        "1 limit is 60% full or more|team|8 of 12 GiB|66%",
		"status other":                   "other has no quota.|job 20 GiB, filler 10 GiB",
		"suggest team memory=5Gi":        "needs higher limits; with them it would start now",
		"request second --draft":         "requests.memory: from 12Gi to 13Gi",
		"snapshot":                       `"name":"filler"`,
		"snapshot " + file:               "Saved",
		"snapshot " + cluster.Kubeconfig: "exists already",
	})
	if got := quotabot(t, "", "why", "team/job", "--from", file); !strings.Contains(got, "`memory: 6Gi` (starts now)") {
		t.Error(got)
	}
	cluster.Behave(kubefake.Manner{Refuses: func(_, namespace string) bool { return namespace != "team" }})
	try(map[string]string{
		"why job -n team":           "job is waiting: 1 worker has too little free memory|I may not read nodes",
		"why team/second":           "only 4 GiB is left|`memory: 4Gi` (the most that your limits allow now",
		"suggest team memory=1Gi":   "is within your limits.|room on the workers is unchecked",
		"status --context team":     "I may not read nodes|Stuck: team/job",
		"why filler --context team": "I may read only the namespace team",
		"why job":                   "may read no pods or jobs",
	})
	cluster.Behave(kubefake.Manner{Refuses: func(resource, namespace string) bool { return resource != "nodes" && namespace != "team" }})
	try(map[string]string{
		"why job -n team":          "job is waiting: 1 worker has too little|not how much of them is free",
		"suggest team memory=20Gi": "no worker has that much even when empty",
		"suggest team memory=1Gi":  "is within your limits.",
	})
}

func TestWatchWaitsInATerminal(t *testing.T) {
	t.Parallel()
	cluster, _, pod := fakeCluster(t)
	out, exit := &server{t: t}, make(chan int)
	go func() {
		exit <- run(t.Context(), []string{"watch", "team/job", "--kubeconfig", cluster.Kubeconfig}, streams{strings.NewReader(""), out, out})
	}()
	out.await("I will say when it starts")
	cluster.Behave(kubefake.Manner{Down: true})
	out.await("I have lost contact")
	cluster.Behave(kubefake.Manner{})
	out.await("in contact with the cluster again")
	pod.Spec.NodeName = "a"
	cluster.Apply(pod)
	out.await("job has started")
	job := kubedump.New(time.Now()).Job("team", "job", pod.Spec)
	kubedump.Kill(pod, "OOMKilled", time.Now())
	kubedump.Finish(job, "BackoffLimitExceeded", time.Now())
	cluster.Apply(pod, job)
	if out.await("job has ended"); <-exit != 0 {
		t.Error("it failed")
	}
}

func TestServeWaitsForAClusterThatIsDown(t *testing.T) {
	t.Parallel()
	cluster, d, pod := fakeCluster(t)
	cluster.Behave(kubefake.Manner{Down: true})
	config := filepath.Join(t.TempDir(), "quotabot.yaml")
	text := fmt.Sprintf("{listen: '127.0.0.1:0', events_token: x, sources: [{name: c, kubernetes: {kubeconfig: %q, alert_after: 1s}}]}", cluster.Kubeconfig)
	must(t, os.WriteFile(config, []byte(text), 0o600))
	s := serve(t, config)
	s.await("cannot be read: it answers 503")
	cluster.Apply(d.Event(pod, "Pod", "TriggeredScaleUp", "pod triggered scale-up: [{big 0->1 (max: 4)}]"))
	cluster.Behave(kubefake.Manner{})
	s.await("in team: job is waiting: a new worker is on its way")
	cluster.Apply(d.Event(pod, "Pod", "FailedScaleUp", "Node scale up in zones us-central1-c associated with this pod failed: GCE quota exceeded."))
	last := d.Items[len(d.Items)-1].(*corev1.Event)
	last.LastTimestamp.Time = time.Now().Add(time.Second)
	cluster.Apply(last)
	s.await("the cloud refuses another: a Google Cloud quota is used up")
}

func TestOnlyTheKindsThatAClusterHasAreAskedFor(t *testing.T) {
	t.Parallel()
	cluster, _, _ := fakeCluster(t)
	quotabot(t, "", "why", "team/job", "--kubeconfig", cluster.Kubeconfig)
	if asked := strings.Join(cluster.Asked(), " "); strings.Contains(asked, "kueue") || strings.Contains(asked, "resource.k8s.io") {
		t.Errorf("it asked for %s", asked)
	}

	d := kubedump.New(time.Now())
	d.Flavor("a100")
	d.Queue("team", "", "a100 nominalQuota=2")
	d.Workload(d.QueuedJob("team", "train", 3, kubedump.GPUSpec(1)))
	for _, object := range d.Items {
		if kind := object.GetObjectKind().GroupVersionKind(); kind.Version == "v1beta2" {
			kind.Version = "v1beta1"
			object.GetObjectKind().SetGroupVersionKind(kind)
		}
	}
	d.YAML("{apiVersion: example.org/v1, kind: Flow, metadata: {name: nightly, namespace: team}}")
	d.YAML("{apiVersion: example.org/v1, kind: Step, metadata: {name: one, namespace: team, ownerReferences: [{apiVersion: example.org/v1, kind: Flow, name: nightly}]}}")
	d.Pod("team", "step-pod", "", kubedump.Spec("1", "20Gi")).OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.org/v1", Kind: "Step", Name: "one"}}
	cluster.Apply(d.Items...)
	for name, want := range map[string]string{"train": "its 3 pods need 3 nvidia.com/gpu together", "nightly": "nightly cannot start: it asks for 20 GiB"} {
		if got := quotabot(t, "", "why", name, "-n", "team", "--kubeconfig", cluster.Kubeconfig); !strings.Contains(got, want) {
			t.Errorf("why %s: %s", name, got)
		}
	}
}

func TestWhyReadsOnlyTheJobsThatBearOnItsOwn(t *testing.T) {
	t.Parallel()
	d := kubedump.New(time.Now())
	d.GPUNode("gpus", "a100", 16)
	d.Flavor("a100")
	d.Queue("vision", "research", "a100 nominalQuota=2")
	kubedump.Set(d.Queue("speech", "research", "a100 nominalQuota=2"), "spec.queueingStrategy", "StrictFIFO")
	d.Queue("apart", "", "a100 nominalQuota=2")
	d.Admit(d.QueuedJob("speech", "borrower", 1, kubedump.GPUSpec(3)), "a100")
	d.Workload(d.QueuedJob("vision", "train", 1, kubedump.GPUSpec(2)))
	d.Job("apart", "twin", kubedump.Spec("1", "1Gi"))
	d.Job("vision", "twin", kubedump.Spec("1", "1Gi"))
	for name, c := range map[string]struct{ says, reads, skips string }{
		"train":        {"its quota is lent out", "namespaces/speech/workloads", "namespaces/apart/"},
		"vision/twin":  {"twin", "namespaces/vision/jobs", "namespaces/speech/"},
		"twin":         {"apart/twin, vision/twin", "namespaces/apart/jobs", "namespaces/speech/"},
		"vision/trian": {"train", "v1/jobs", "namespaces/vision/jobs"},
	} {
		cluster := kubefake.New(t)
		cluster.Apply(d.Items...)
		var out strings.Builder
		run(t.Context(), []string{"why", name, "--kubeconfig", cluster.Kubeconfig}, streams{strings.NewReader(""), &out, &out})
		said, asked := out.String(), strings.Join(cluster.Asked(), " ")
		if !strings.Contains(said, c.says) || !strings.Contains(asked, c.reads) || strings.Contains(asked, c.skips) {
			t.Errorf("why %s asked for %s, and said:\n%s", name, asked, said)
		}
	}
}
