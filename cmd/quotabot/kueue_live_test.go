//go:build live

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/kubelab"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/live"
)

// kueueLab is the lab's cluster, with Kueue's controller.
type kueueLab struct {
	kubelab.Lab
	t *testing.T
}

func connectKueue(t *testing.T) kueueLab {
	lab := kueueLab{kubelab.Connect(t), t}
	if _, isSetUp := lab.Try(http.MethodGet, "/api/v1/nodes/a100", nil); isSetUp {
		return lab
	}
	create(lab.Lab, func(d *kubedump.Dump) {
		for _, flavor := range kubedump.SetFlavors {
			d.GPUNode(flavor, flavor, 100_000)
			d.Flavor(flavor)
		}
		for name, value := range kubedump.SetPriorities {
			d.YAML(fmt.Sprintf("{apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: %s}, value: %d}", name, value))
		}
	})
	return lab
}

// settle waits until every Job has its Workload and none of them changes any more. It returns the admitted ones, as NAMESPACE/JOB.
func (l kueueLab) settle() map[string]bool {
	const quiet = 3 * time.Second
	var admitted map[string]bool
	last, since := "", time.Now()
	for deadline := time.Now().Add(3 * time.Minute); time.Since(since) < quiet; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			l.Fatal("Kueue does not come to rest")
		}
		workloads := kubelab.Get[struct {
			Items []struct {
				Metadata metav1.ObjectMeta
				Status   struct{ Conditions []metav1.Condition }
			}
		}](l.Lab, "/apis/kueue.x-k8s.io/v1beta2/workloads")
		admitted = map[string]bool{}
		var state strings.Builder
		for _, w := range workloads.Items {
			admitted[w.Metadata.Namespace+"/"+w.Metadata.OwnerReferences[0].Name] = apimeta.IsStatusConditionTrue(w.Status.Conditions, "Admitted")
			fmt.Fprint(&state, w.Metadata.Name, w.Status.Conditions)
		}
		jobs := kubelab.Get[batchv1.JobList](l.Lab, "/apis/batch/v1/jobs?labelSelector=kueue.x-k8s.io/queue-name").Items
		lags := slices.ContainsFunc(jobs, func(j batchv1.Job) bool {
			isAdmitted, hasWorkload := admitted[j.Namespace+"/"+j.Name]
			return !hasWorkload || isAdmitted == *j.Spec.Suspend
		})
		if state.String() != last || lags {
			last, since = state.String(), time.Now()
		}
	}
	return admitted
}

// submit creates Jobs whose pods go at once when they are deleted, as there is no kubelet to stop them.
func (l kueueLab) submit(d *kubedump.Dump) {
	var group errgroup.Group
	group.SetLimit(8)
	for _, object := range d.Items {
		job := object.(*batchv1.Job)
		job.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(0))
		group.Go(func() error {
			if reply, ok := l.Try(http.MethodPost, "/apis/batch/v1/namespaces/"+job.Namespace+"/jobs", kubelab.Encode(job)); !ok {
				return errors.New(reply)
			}
			return nil
		})
	}
	must(l.t, group.Wait())
}

func (l kueueLab) read() *kube.Cluster {
	source, err := live.Open(live.Options{Kubeconfig: l.Kubeconfig})
	must(l.t, err)
	cluster, err := source.Read(l.Context())
	must(l.t, err)
	return cluster
}

// largestIn is the most GPUs for each pod that "suggest" names for a new job.
func largestIn(t *testing.T, cluster *kube.Cluster, set kubedump.QueueSet) int {
	d, err := cluster.Diagnose(kube.Question{
		Job: kube.Ref{Kind: kube.Namespace, Namespace: quota.Scope(set.Own)}, Sizes: quota.Amounts{kubedump.GPU: 1}, Replicas: quota.Amount(set.Pods),
	})
	must(t, err)
	largest, known := d.LargestNow[kubedump.GPU]
	if !known {
		t.Fatalf("%s: there is no largest size: %+v", set.Own, d.Gaps)
	}
	return int(largest)
}

func TestRealKueueOnRandomQueues(t *testing.T) {
	lab := connectKueue(t)
	first, _ := strconv.ParseUint(os.Getenv("QUOTABOT_FIRST_SEED"), 10, 64)
	var sets []kubedump.QueueSet
	queues, jobs := kubedump.New(time.Now()), kubedump.New(time.Now())
	for seed := range uint64(100) {
		set := kubedump.RandomQueues(first+seed, time.Now())
		sets = append(sets, set)
		queues.Items = append(queues.Items, set.Queues.Items...)
		jobs.Items = append(jobs.Items, set.Jobs.Items...)
	}
	create(lab.Lab, func(d *kubedump.Dump) { d.Items = queues.Items })
	lab.submit(jobs)
	lab.settle()

	largest := notOneUnitMore(lab, sets)
	lab.Kubectl("", "delete jobs -A --field-selector metadata.name=too-large --wait=false")
	lab.Await("the Workloads to go", func() bool { return !strings.Contains(lab.Kubectl("", "get workloads -A -o name"), "too-large") })
	theLargestIsAdmitted(lab, sets, largest)
	thePatchAdmits(lab, sets)
}

// notOneUnitMore submits jobs of one GPU more than the bot names, and returns what it names.
func notOneUnitMore(lab kueueLab, sets []kubedump.QueueSet) map[string]int {
	cluster, jobs := lab.read(), kubedump.New(time.Now())
	largest := map[string]int{}
	for _, set := range sets {
		largest[set.Own] = largestIn(lab.t, cluster, set)
		jobs.QueuedJob(set.Own, "too-large", set.Pods, kubedump.GPUSpec(largest[set.Own]+1))
	}
	lab.submit(jobs)
	admitted := lab.settle()
	cluster = lab.read()
	walls := map[quota.Rule]int{}
	for _, set := range sets {
		d, err := cluster.Diagnose(kube.Question{Job: kube.Ref{Kind: kube.Job, Namespace: quota.Scope(set.Own), Name: "too-large"}})
		must(lab.t, err)
		if admitted[set.Own+"/too-large"] || len(d.Blockers) == 0 || d.Doubt != nil {
			lab.Errorf("%s: with %d GPUs as the largest, a job of one more is %s (%+v)", set.Own, largest[set.Own], d.Verdict, d.Doubt)
			continue
		}
		walls[d.Blockers[0].Rule]++
		if got, isNamed := d.LargestNow[kubedump.GPU]; isNamed && int(got) != largest[set.Own] {
			lab.Errorf("%s: suggest names %d GPUs, and why %d", set.Own, largest[set.Own], got)
		}
	}
	lab.Logf("the walls of one unit more: %v", walls)
	return largest
}

func theLargestIsAdmitted(lab kueueLab, sets []kubedump.QueueSet, largest map[string]int) {
	jobs := kubedump.New(time.Now())
	for _, set := range sets {
		if largest[set.Own] > 0 {
			jobs.QueuedJob(set.Own, "largest", set.Pods, kubedump.GPUSpec(largest[set.Own]))
		}
	}
	before := lab.settle()
	lab.submit(jobs)
	after := lab.settle()
	preempted := 0
	for job, was := range before {
		if was && !after[job] {
			preempted++
		}
	}
	for _, set := range sets {
		if largest[set.Own] > 0 && !after[set.Own+"/largest"] {
			lab.Errorf("%s: %d pods of %d GPUs are not admitted", set.Own, set.Pods, largest[set.Own])
		}
	}
	lab.Logf("%d jobs of the largest size, for which %d others were preempted", len(jobs.Items), preempted)
}

// thePatchAdmits has the program draft a patch for a job that waits, and applies that unedited.
func thePatchAdmits(lab kueueLab, sets []kubedump.QueueSet) {
	t := lab.t
	dir := t.TempDir()
	git(t, dir, "init", "-q")
	must(t, os.Mkdir(filepath.Join(dir, "queues"), 0o700))
	cluster, jobs := lab.read(), kubedump.New(time.Now())
	for i, set := range sets {
		largest := largestIn(t, cluster, set)
		jobs.QueuedJob(set.Own, "waiting", set.Pods, kubedump.GPUSpec(largest+1+i%3))
		manifest, err := yaml.Marshal(set.Queues.Items[slices.IndexFunc(set.Queues.Items, isClusterQueue)])
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, "queues", set.Own+".yaml"), manifest, 0o600))
	}
	lab.submit(jobs)
	before := lab.settle()

	quotabot(t, "", "snapshot", filepath.Join(dir, "cluster.json"), "--kubeconfig", lab.Kubeconfig)
	config := filepath.Join(dir, "quotabot.yaml")
	must(t, os.WriteFile(config, []byte(`people: {ana: {system: ana}}
sources: [{name: cluster, from: cluster.json, reviewers: [ana], files: [{scope: "clusterqueue/*", repository: ., path: "queues/{scope}.yaml"}]}]`), 0o600))
	a, err := openApp(t.Context(), config, streams{out: io.Discard, err: io.Discard}, nil)
	must(t, err)
	defer func() { must(t, a.close()) }()
	for _, set := range sets {
		reply, err := a.bot.Desk.Run(t.Context(), commands.Call{Person: "ana", Words: []string{"request", set.Own + "/waiting", "--draft"}})
		if err != nil || before[set.Own+"/waiting"] {
			t.Errorf("%s: %v", set.Own, err)
			continue
		}
		must(t, os.WriteFile(filepath.Join(dir, "draft.patch"), []byte(reply.Draft), 0o600))
		git(t, dir, "apply", "draft.patch")
	}
	lab.Kubectl("", "apply --server-side --force-conflicts -f "+filepath.Join(dir, "queues"))
	after := lab.settle()
	for _, set := range sets {
		if !after[set.Own+"/waiting"] {
			t.Errorf("%s: the patch does not get the job admitted", set.Own)
		}
	}
}

func isClusterQueue(object runtime.Object) bool {
	return object.GetObjectKind().GroupVersionKind().Kind == "ClusterQueue"
}

// The bot has only the rights that we ship. The RayJob is two steps above its pod.
func TestRealKueueWithTheShippedRights(t *testing.T) {
	lab := connectKueue(t)
	lab.Kubectl("{apiVersion: v1, kind: Namespace, metadata: {name: quotabot}}", "apply -f -")
	lab.Kubectl("", "apply -f ../../docs/kubernetes-rbac.yaml")
	kubeconfig := realCluster{scene: &scene{t: t}, lab: lab.Lab}.signIn("quotabot", "quotabot")
	create(lab.Lab, func(d *kubedump.Dump) {
		d.Namespace("vision", nil)
		d.Queue("vision", "", "a100 nominalQuota=8")
		for _, kind := range []string{"RayJob", "RayCluster"} {
			d.YAML(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]ss.ray.io}, spec: {group: ray.io,
 scope: Namespaced, names: {kind: %[2]s, plural: %[1]ss}, versions: [{name: v1, served: true, storage: true,
 schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, strings.ToLower(kind), kind))
		}
	})
	for _, name := range []string{"baseline", "train"} {
		d := kubedump.New(time.Now())
		d.QueuedJob("vision", name, 2, kubedump.GPUSpec(3)).Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "TOKEN", Value: kubedump.Secret}}
		lab.submit(d)
		lab.Await("its turn", func() bool { return strings.Contains(lab.Kubectl("", "get events -n vision"), "job-"+name) })
	}
	owner := "[]"
	for _, object := range []string{"RayJob, metadata: {name: tune", "RayCluster, metadata: {name: tune-x7k2p"} {
		made := lab.Kubectl(fmt.Sprintf("{apiVersion: ray.io/v1, kind: %s, namespace: vision, ownerReferences: %s}}", object, owner),
			"create -f - -o jsonpath={.kind},name:,{.metadata.name},uid:,{.metadata.uid}")
		owner = "[{apiVersion: ray.io/v1, controller: true, kind: " + strings.NewReplacer(":,", ": ", ",", ", ").Replace(made) + "}]"
	}
	lab.Kubectl(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: worker, namespace: vision, ownerReferences: %s},
 spec: {containers: [{name: ray, image: example.invalid/ray, resources: {requests: {memory: 5Ti}}}]}}`, owner), "create -f -")
	lab.settle()

	dir := t.TempDir()
	snapshot, older := filepath.Join(dir, "snapshot.json"), filepath.Join(dir, "v1beta1.json")
	quotabot(t, "", "snapshot", snapshot, "-n", "vision", "--kubeconfig", kubeconfig)
	kinds := strings.ReplaceAll("workloads@,localqueues@,clusterqueues@,resourceflavors@", "@", ".v1beta1.kueue.x-k8s.io")
	must(t, os.WriteFile(older, []byte(lab.Kubectl("", "get nodes,pods,jobs,rayjobs,rayclusters,"+kinds+" -A -o json")), 0o600))
	for _, source := range [][]string{{"--kubeconfig", kubeconfig}, {"--from", snapshot}, {"--from", older}} {
		for name, want := range map[string]string{
			"train": "train is waiting: its 2 pods need 6 nvidia.com/gpu together, and its queue vision has only 2 left of its 8",
			"tune":  "tune cannot start: it asks for 5120 GiB of memory",
		} {
			got := quotabot(t, "", append([]string{"why", name}, source...)...)
			if !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
				t.Errorf("why %s %s: %s", name, source, got)
			}
		}
	}
	saved, err := os.ReadFile(snapshot)
	must(t, err)
	if bytes.Contains(saved, []byte(kubedump.Secret)) {
		t.Error("the snapshot has a Workload's env")
	}
}
