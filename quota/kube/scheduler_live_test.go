//go:build live

package kube_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/kubelab"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/live"
)

type apiServer struct{ kubelab.Lab }

func get[T any](a apiServer, path string) T { return kubelab.Get[T](a.Lab, path) }

const atOnce = "?gracePeriodSeconds=0&propagationPolicy=Background"

func in(namespace, kind string) string { return "/api/v1/namespaces/" + namespace + "/" + kind }

// build makes everything but the job. Pods come before the limits that might refuse them.
func (a apiServer) build(d *kubedump.Dump, namespaces []string) {
	a.Helper()
	for _, namespace := range namespaces {
		a.Do(http.MethodPost, "/api/v1/namespaces", kubelab.Encode(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	}
	for _, item := range d.Items {
		switch o := item.(type) {
		case *corev1.Node:
			a.Do(http.MethodPost, "/api/v1/nodes", kubelab.Encode(o))
		case *corev1.Pod:
			a.Do(http.MethodPost, in(o.Namespace, "pods"), kubelab.Encode(o))
			a.Do(http.MethodPatch, in(o.Namespace, "pods/"+o.Name+"/status"), fmt.Appendf(nil, `{"status":{"phase":%q}}`, o.Status.Phase))
		case *corev1.LimitRange:
			a.Do(http.MethodPost, in(o.Namespace, "limitranges"), kubelab.Encode(o))
		case *corev1.ResourceQuota:
			a.Do(http.MethodPost, in(o.Namespace, "resourcequotas"), kubelab.Encode(o))
		}
	}
}

// usage is what each of a namespace's quotas has used, by the quota's name.
type usage map[string]corev1.ResourceList

// usage waits until every quota has been added up, and the scheduler and admission have had time to hear of it.
func (a apiServer) usage(namespace string) usage {
	a.Helper()
	used := usage{}
	a.Await("the quotas' status", func() bool {
		for _, q := range get[corev1.ResourceQuotaList](a, in(namespace, "resourcequotas")).Items {
			if used[q.Name] = q.Status.Used; len(q.Status.Used) < len(q.Spec.Hard) {
				return false
			}
		}
		return true
	})
	time.Sleep(30 * time.Millisecond)
	return used
}

// decided reports whether the scheduler has placed the pod, or turned it down.
func decided(pod corev1.Pod) bool {
	return pod.Spec.NodeName != "" || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
}

// remove deletes the job's pods, and waits until the quotas are as they were without them. It keeps at it: the Job
// controller may replace a pod once more, and the quota controller may miss one that lived for a moment.
func (a apiServer) remove(namespace string, idle usage) {
	a.Helper()
	impatient := time.Now().Add(2 * time.Second)
	a.Await("the quota to be freed", func() bool {
		pods := get[corev1.PodList](a, in(namespace, "pods?labelSelector=probe")).Items
		for _, pod := range pods {
			a.Try(http.MethodPatch, in(namespace, "pods/"+pod.Name), []byte(`{"metadata":{"finalizers":null}}`))
			a.Try(http.MethodDelete, in(namespace, "pods/"+pod.Name)+atOnce, nil)
		}
		for name, used := range idle {
			if time.Now().After(impatient) {
				status, _ := json.Marshal(corev1.ResourceQuotaStatus{Used: used})
				a.Try(http.MethodPatch, in(namespace, "resourcequotas/"+name+"/status"), fmt.Appendf(nil, `{"status":%s}`, status))
			}
		}
		return equality.Semantic.DeepEqual(a.usage(namespace), idle) && len(pods) == 0
	})
}

// starts submits the job's pod with one setting at another size, written as the diagnosis says that it is.
func (a apiServer) starts(job *batchv1.Job, s kube.Setting, size quota.Amount, idle usage) (bool, string) {
	a.Helper()
	pod := &corev1.Pod{ObjectMeta: *job.Spec.Template.ObjectMeta.DeepCopy(), Spec: *job.Spec.Template.Spec.DeepCopy()}
	pod.Name = fmt.Sprintf("probe-%d-%d", len(s.Resource), size)
	resize(&pod.Spec, s.At(size))
	if refusal, made := a.Try(http.MethodPost, in(job.Namespace, "pods"), kubelab.Encode(pod)); !made {
		return false, refusal
	}
	defer a.remove(job.Namespace, idle)
	a.Await("the scheduler", func() bool {
		*pod = get[corev1.Pod](a, in(job.Namespace, "pods/"+pod.Name))
		return decided(*pod)
	})
	return pod.Spec.NodeName != "", fmt.Sprint(pod.Status.Conditions)
}

// submit makes the job, and returns the view that serve would have once the job has got as far as it can.
func (a apiServer) submit(source *live.Source, job *batchv1.Job) (cluster *kube.Cluster, placed bool) {
	a.Helper()
	a.Do(http.MethodPost, "/apis/batch/v1/namespaces/"+job.Namespace+"/jobs", kubelab.Encode(job))
	a.Await("the job", func() bool {
		if pods := get[corev1.PodList](a, in(job.Namespace, "pods?labelSelector=probe")).Items; len(pods) > 0 {
			placed = pods[0].Spec.NodeName != ""
			return decided(pods[0])
		}
		return len(get[corev1.EventList](a, in(job.Namespace, "events?fieldSelector=reason%3DFailedCreate")).Items) > 0
	})
	a.Await("the view to catch up", func() bool {
		followed, err := source.Read(a.Context())
		if err != nil {
			a.Fatal(err)
		}
		cluster = followed
		return a.agrees(cluster, job)
	})
	return cluster, placed
}

// agrees reports whether a view gives the same answer as a dump that is made now.
func (a apiServer) agrees(view *kube.Cluster, job *batchv1.Job) bool {
	dump := &kube.Cluster{Sight: view.Sight}
	for _, path := range []string{
		"/api/v1/nodes", "/api/v1/pods", in(job.Namespace, "resourcequotas"), in(job.Namespace, "limitranges"), in(job.Namespace, "events"),
		"/apis/batch/v1/jobs", "/apis/node.k8s.io/v1/runtimeclasses", "/apis/scheduling.k8s.io/v1/priorityclasses",
	} {
		if err := dump.Add([]byte(a.Do(http.MethodGet, path, nil))); err != nil {
			a.Fatal(err)
		}
	}
	question := kube.Question{Job: kube.Ref{Kind: kube.Job, Namespace: quota.Scope(job.Namespace), Name: job.Name}}
	got, _ := view.Diagnose(question)
	want, _ := dump.Diagnose(question)
	return got.Verdict == want.Verdict && (got.Said == "") == (want.Said == "") && reflect.DeepEqual(got.Trial, want.Trial) && slices.Equal(got.Blockers, want.Blockers)
}

func TestTheRealSchedulerAgrees(t *testing.T) {
	a := apiServer{kubelab.Connect(t)}
	a.Try(http.MethodPost, "/apis/scheduling.k8s.io/v1/priorityclasses",
		fmt.Appendf(nil, `{"metadata":{"name":%q},"value":100,"preemptionPolicy":"Never"}`, kubedump.PriorityClass))
	a.Try(http.MethodPost, "/apis/node.k8s.io/v1/runtimeclasses",
		fmt.Appendf(nil, `{"metadata":{"name":%q},"handler":"example","overhead":{"podFixed":{"memory":"300Mi","cpu":"250m"}}}`, kubedump.RuntimeClass))
	source, err := live.Open(live.Options{Kubeconfig: a.Kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(source.Start(t.Context()))
	first, _ := strconv.ParseUint(os.Getenv("QUOTABOT_FIRST_SEED"), 10, 64)
	const clusters = 200
	causes, sized := map[quota.Cause]int{}, 0
	for seed := first; seed < first+clusters; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			a.TB = t
			d := a.compare(source, seed)
			for _, b := range d.Blockers {
				causes[b.Cause]++
			}
			if d.LargestNow[quota.Memory] > 0 {
				sized++
			}
		})
	}
	t.Logf("%d clusters, %d with a size of memory that starts; walls: %v", clusters, sized, causes)
}

func (a apiServer) compare(source *live.Source, seed uint64) kube.Diagnosis {
	dump, job := kubedump.Random(seed)
	job.Spec.Template.Labels["probe"] = "yes"
	namespaces := []string{job.Namespace, strings.Replace(job.Namespace, "own", "other", 1)}
	defer func() {
		a.Try(http.MethodDelete, "/apis/batch/v1/namespaces/"+job.Namespace+"/jobs"+atOnce, nil)
		for _, namespace := range namespaces {
			a.Do(http.MethodDelete, in(namespace, "pods")+atOnce, nil)
		}
		a.Do(http.MethodDelete, "/api/v1/nodes", nil)
	}()
	a.build(dump, namespaces)
	idle := a.usage(job.Namespace)
	cluster, placed := a.submit(source, job)
	d, err := cluster.Diagnose(kube.Question{Job: cluster.Find(job.Namespace + "/" + job.Name)[0]})
	if err != nil {
		a.Fatal(err)
	}
	if placed != (d.Verdict == quota.Running) || !placed && len(d.Blockers) == 0 || len(d.Reported) > 0 || d.LargestNow == nil {
		a.Fatalf("the cluster said %q (placed: %t), and we %s: %+v", d.Said, placed, d.Verdict, d.Blockers)
	}
	for _, f := range kube.ReadMessage(d.Said) {
		if d.State == kube.NoPod && !slices.ContainsFunc(d.Blockers, func(b quota.Blocker) bool { return b.Cause == f.Cause && b.Rule == f.Rule }) {
			a.Errorf("the cluster said %q, which is not among %+v", d.Said, d.Blockers)
		}
	}
	a.Do(http.MethodDelete, "/apis/batch/v1/namespaces/"+job.Namespace+"/jobs/"+job.Name+atOnce, nil)
	time.Sleep(30 * time.Millisecond) // for the controller to hear of it
	a.remove(job.Namespace, idle)
	for r, largest := range d.LargestNow {
		if starts, _ := a.starts(job, d.Settings[r], largest+r.Unit().Step(), idle); starts {
			a.Errorf("%+v: one step above %d starts too", d.Settings[r], largest)
		}
		if largest == 0 {
			continue
		}
		if starts, why := a.starts(job, d.Settings[r], largest, idle); !starts {
			a.Errorf("%+v: %d does not start: %s", d.Settings[r], largest, why)
		}
	}
	return d
}
