package kube_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quotabot/quotabot/fixtures"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

var whole = cmp.AllowUnexported(kube.Setting{}, kube.Scaling{}, quota.Series{})

func written(t *testing.T, c *kube.Cluster) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := c.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestASnapshotGivesTheSameAnswers(t *testing.T) {
	var dumps [][]byte
	for _, c := range fixtures.Cases() {
		dump, _ := fixtures.Clusters.ReadFile("kubernetes/" + c.Name + ".json")
		dumps = append(dumps, dump)
	}
	for seed := range uint64(50) {
		dump, _ := kubedump.Random(seed)
		dumps = append(dumps, dump.JSON())
	}
	for i, dump := range dumps {
		if diff := cmp.Diff(diagnose(t, dump, "big-job"), diagnose(t, written(t, load(t, dump)), "big-job"), whole); diff != "" {
			t.Errorf("dump %d:\n%s", i, diff)
		}
	}
}

func TestNoSecretIsKept(t *testing.T) {
	d := small()
	job := d.Job("own", "job", kubedump.Spec("1", "1Gi"))
	pod := d.PodOf(job, "a")
	kubedump.Furnish(pod, now)
	pod.Spec.InitContainers, pod.Status.Message = pod.Spec.Containers, kubedump.Secret
	job.Annotations, job.Spec.Template = pod.Annotations, corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
	template, _ := json.Marshal(job.Spec.Template)
	for _, kind := range []string{"Deployment", "ReplicaSet", "StatefulSet"} {
		d.YAML("apiVersion: apps/v1\nkind: " + kind + "\nmetadata: {name: service}\nspec: {template: " + string(template) + "}")
	}
	d.YAML("apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: cron}\nspec: {jobTemplate: {spec: {template: " + string(template) + "}}}")
	d.Event(pod, "Pod", "Unhealthy", "Readiness probe failed: "+kubedump.Secret)
	for _, text := range []string{
		"apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: SECRET}",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other, namespace: kube-system}\ndata: {status: SECRET}",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cluster-autoscaler-status, namespace: kube-system}\ndata: {status: kept, other: SECRET}",
		"apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: v}\nspec: {csi: {driver: d, volumeHandle: SECRET}}",
		"apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: c}\nparameters: {key: SECRET}",
		"apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: p, annotations: {a: SECRET}}\nspec: {template: {metadata: {annotations: {a: SECRET}}}}",
	} {
		d.YAML(strings.ReplaceAll(text, "SECRET", kubedump.Secret))
	}
	out := string(written(t, load(t, d.JSON())))
	if strings.Contains(out, kubedump.Secret) || strings.Count(out, `"memory":"1Gi"`) != 24 || !strings.Contains(out, `"kept"`) {
		t.Errorf("%d sizes in:\n%s", strings.Count(out, `"memory":"1Gi"`), out)
	}
}

// Whatever order objects come and go in, each copy stays what a dump made at its moment would be.
func TestCopiesKeepTheirMoment(t *testing.T) {
	for seed := range uint64(20) {
		all, _ := kubedump.Random(seed)
		random, cluster, present := rand.New(rand.NewPCG(seed, 2)), &kube.Cluster{}, kubedump.New(now) //nolint:gosec // seeded
		var copies, dumps []*kube.Cluster
		for range 60 {
			object := all.Items[random.IntN(len(all.Items))]
			data, _ := json.Marshal(object)
			packed, _, err := new(kube.Packer).JSON(kube.Kind(object.GetObjectKind().GroupVersionKind().Kind), data)
			if err != nil {
				t.Fatal(err)
			}
			present.Items = slices.DeleteFunc(present.Items, func(o runtime.Object) bool { return o == object })
			if random.IntN(4) == 0 {
				cluster.Remove(packed)
			} else {
				cluster.Put(packed)
				present.Items = append(present.Items, object)
			}
			if random.IntN(3) == 0 && len(present.Items) > 0 {
				cluster.AsOf = now
				copies, dumps = append(copies, cluster.Copy()), append(dumps, load(t, present.JSON()))
			}
		}
		for i, c := range copies {
			if diff := cmp.Diff(dumps[i].Status(), c.Status()) + cmp.Diff(string(written(t, dumps[i])), string(written(t, c))); diff != "" {
				t.Fatalf("seed %d, copy %d:\n%s", seed, i, diff)
			}
		}
	}
}

func TestHistoryIsReplayedOnTheWorkersThatTheJobMayUse(t *testing.T) {
	d := small()
	d.Node("c", "500m", "16Gi").Labels["zone"] = "b" // all its memory is free, without the cpu to go with it
	tainted := d.Node("d", "8", "16Gi")
	tainted.Labels["zone"] = "b"
	kubedump.Taint(tainted, "dedicated", "other")
	job := d.Job("own", "job", kubedump.Spec("1", "5Gi"))
	job.Spec.Template.Spec.NodeSelector = map[string]string{"zone": "b"}
	cluster := load(t, d.JSON())
	sample, _ := cluster.Sample()
	var history quota.History
	for range 24 {
		sample.At = sample.At.Add(-5 * time.Minute)
		history = history.With(sample)
	}
	got, err := cluster.Diagnose(kube.Question{Job: cluster.Find("job")[0], History: history})
	if err != nil || got.Outlook.UsualHigh != 4*quota.GiB || got.Outlook.Fitted != 0 || got.HalfIfAllowed.Size != 4*quota.GiB {
		t.Errorf("got %+v, %v", got.Outlook, err)
	}
}
