package kube_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/fixtures"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

func narrowed(t *testing.T, dump []byte, namespace quota.Scope) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := load(t, dump).WriteNamespace(&out, namespace); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestANamespacesSnapshotGivesTheSameAnswers(t *testing.T) {
	check := func(dump []byte, job string) {
		t.Helper()
		want := diagnose(t, dump, job)
		got := diagnose(t, narrowed(t, dump, want.Job.Namespace), job)
		if diff := cmp.Diff(want, got, whole, cmpopts.IgnoreFields(kube.Diagnosis{}, "Tenants", "Sight.Seen")); diff != "" {
			t.Error(diff)
		}
	}
	for _, c := range fixtures.Cases() {
		dump, _ := fixtures.Clusters.ReadFile("kubernetes/" + c.Name + ".json")
		check(dump, "big-job")
	}
	for seed := range uint64(100) {
		dump, _ := kubedump.Random(seed)
		check(dump.JSON(), "big-job")
	}
	for _, c := range accountings {
		d := small()
		c.build(d)
		check(d.JSON(), "it")
	}
}

func TestANamespacesSnapshotNamesNoOtherTenant(t *testing.T) {
	d := small()
	node := d.Node("pool-osprey-1", "8", "16Gi")
	node.Labels["customer"] = "osprey-client"
	kubedump.Taint(node, "dedicated", "osprey")
	d.YAML("apiVersion: v1\nkind: Namespace\nmetadata: {name: osprey, labels: {client: heron}}")
	d.YAML("apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: heron-data}")
	d.YAML("apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: heron-claim, namespace: osprey}")
	d.YAML("apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: heron-first}")
	d.YAML("apiVersion: example.org/v1\nkind: Flow\nmetadata: {name: heron-flow, namespace: osprey}")
	d.Quota("osprey", "heron-quota", "pods=5")
	theirs := d.PodOf(d.Job("osprey", "heron-job", kubedump.Spec("1", "1Gi")), "a")
	theirs.Labels = map[string]string{"heron": "yes", "app": "heron-app"}
	theirs.Spec.Containers[0].Name, theirs.Spec.PriorityClassName, theirs.Spec.NodeSelector = "heron", "heron-first", map[string]string{"for": "heron"}
	theirs.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
		TopologyKey: "zone", Namespaces: []string{"own", "osprey"},
		LabelSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: "In", Values: []string{"mine", "heron-rival"}}}},
	}}}}
	d.Event(theirs, "Pod", "FailedScheduling", "heron")
	own := d.Pod("own", "it", "", kubedump.Spec("1", "5Gi"))
	own.Labels = map[string]string{"app": "mine"}
	unschedulable(own, "0/3 nodes are available: 1 node(s) had untolerated taint {dedicated: osprey}, 1 Insufficient memory.")
	d.Event(own, "Pod", "Preempted", "Preempted by osprey/"+theirs.Name+" on node pool-osprey-1")

	saved := narrowed(t, d.JSON(), "own")
	for _, name := range []string{"osprey", "heron", "on-a"} {
		if bytes.Contains(saved, []byte(name)) {
			t.Errorf("it names %s:\n%s", name, saved)
		}
	}
	// Their pod keeps it off the one worker that has room.
	if got := gist(diagnose(t, saved, "it")); got != "waiting no-room-now:memory 4Gi" {
		t.Errorf("got %q", got)
	}
	if err := load(t, d.JSON()).WriteNamespace(&bytes.Buffer{}, "onw"); err == nil || !strings.Contains(err.Error(), "did you mean own?") {
		t.Errorf("a misspelt namespace gives %v", err)
	}
}

func TestATenantIsNotNamedByADeviceOrWithoutItsDashes(t *testing.T) {
	d := small()
	smallJob(d)
	d.Node("gke-acmebank-1", "8", "16Gi").Status.Allocatable = kubedump.List("pods=110 cpu=8 memory=16Gi acme-bank.example/fpga=2")
	d.Pod("acme-bank", "model", "gke-acmebank-1", kubedump.Spec("1", "1Gi")).Spec.Containers[0].Resources.Requests = kubedump.List("acme-bank.example/fpga=1")
	saved := narrowed(t, d.JSON(), "own")
	if bytes.Contains(saved, []byte("acme")) {
		t.Errorf("it names the tenant:\n%s", saved)
	}
	free := load(t, saved).Status().FreeDevices
	if len(free) != 1 || free[free.Resources()[0]] != 1 {
		t.Errorf("the free devices are %v; want one", free)
	}
}

func TestASecretInTheClustersWordsIsMasked(t *testing.T) {
	const words = "denied: password=hunter2-of-an-example"
	d := small()
	job := smallJob(d)
	d.Event(job, "Job", "FailedCreate", words)
	withCondition(waitingIn(d.PodOf(job, "a"), "ErrImagePull", words), "example.org/checked", corev1.ConditionFalse, words)
	d.YAML("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nstatus: {conditions: [{type: ReplicaFailure, message: '" + words + "'}]}")
	unread(d, "Flow", "spec: {env: hunter2}\nstatus: {output: hunter2, conditions: [{type: Failed, status: 'True', message: '"+words+"'}]}")
	saved := string(written(t, load(t, d.JSON())))
	if strings.Contains(saved, "hunter2") || strings.Count(saved, "denied: password=") != 5 || !strings.Contains(saved, `"name":"it-x7k2p"`) {
		t.Error(saved)
	}
}
