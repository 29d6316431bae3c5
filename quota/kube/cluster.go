package kube

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// Kind is the type of a Kubernetes object.
type Kind string

// The kinds that can be asked about.
const (
	Pod         Kind = "Pod"
	Job         Kind = "Job"
	CronJob     Kind = "CronJob"
	Deployment  Kind = "Deployment"
	ReplicaSet  Kind = "ReplicaSet"
	StatefulSet Kind = "StatefulSet"
	// Namespace stands for a job that does not exist yet.
	Namespace Kind = "Namespace"
)

// Ref names a job, or a namespace.
type Ref struct {
	Kind      Kind
	Namespace quota.Scope
	Name      string
}

func (r Ref) String() string {
	if r.Kind == Namespace {
		return string(r.Namespace)
	}
	return string(r.Namespace) + "/" + r.Name
}

// Qualified adds the kind, for when two jobs share a name.
func (r Ref) Qualified() string {
	if r.Kind == Namespace {
		return "namespace/" + string(r.Namespace)
	}
	return string(r.Namespace) + "/" + strings.ToLower(string(r.Kind)) + "/" + r.Name
}

type objectKey struct{ namespace, name string }

// objects holds one kind. Reading an object twice, as from overlapping dumps, keeps one.
type objects[T metav1.Object] map[objectKey]T

// all lists them in a fixed order, so that no answer depends on the dump's.
func (o objects[T]) all() []T { return sortedByName(slices.Collect(maps.Values(o))) }

func (o objects[T]) in(namespace string) []T {
	var list []T
	for key, object := range o {
		if key.namespace == namespace {
			list = append(list, object)
		}
	}
	return sortedByName(list)
}

func sortedByName[T metav1.Object](list []T) []T {
	slices.SortFunc(list, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return list
}

// Cluster is what a cluster held at one moment. The zero value is empty, and ready for Add.
type Cluster struct {
	// AsOf is the newest time that any object mentions.
	AsOf time.Time

	nodes           objects[*corev1.Node]
	pods            objects[*corev1.Pod]
	namespaces      objects[*corev1.Namespace]
	quotas          objects[*corev1.ResourceQuota]
	limitRanges     objects[*corev1.LimitRange]
	events          objects[*corev1.Event]
	claims          objects[*corev1.PersistentVolumeClaim]
	volumes         objects[*corev1.PersistentVolume]
	storageClasses  objects[*storagev1.StorageClass]
	runtimeClasses  objects[*nodev1.RuntimeClass]
	priorityClasses objects[*schedulingv1.PriorityClass]
	jobs            objects[*batchv1.Job]
	cronJobs        objects[*batchv1.CronJob]
	deployments     objects[*appsv1.Deployment]
	replicaSets     objects[*appsv1.ReplicaSet]
	statefulSets    objects[*appsv1.StatefulSet]
}

func refsOf[T metav1.Object](kind Kind, o objects[T]) []Ref {
	var refs []Ref
	for _, object := range o.all() {
		refs = append(refs, Ref{kind, quota.Scope(object.GetNamespace()), object.GetName()})
	}
	return refs
}

// Jobs lists everything that can be asked about, owners before what they own.
func (c *Cluster) Jobs() []Ref {
	return slices.Concat(refsOf(CronJob, c.cronJobs), refsOf(Job, c.jobs), refsOf(Deployment, c.deployments),
		refsOf(StatefulSet, c.statefulSets), refsOf(ReplicaSet, c.replicaSets), refsOf(Pod, c.pods))
}

// Namespaces lists the namespaces that hold a job, a quota or a LimitRange.
func (c *Cluster) Namespaces() []quota.Scope {
	var names []quota.Scope
	for _, ref := range slices.Concat(c.Jobs(), refsOf("", c.quotas), refsOf("", c.limitRanges)) {
		names = append(names, ref.Namespace)
	}
	for key := range c.namespaces {
		names = append(names, quota.Scope(key.name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var kindAliases = map[string]Kind{
	"po": Pod, "pod": Pod, "job": Job, "cj": CronJob, "cronjob": CronJob, "deploy": Deployment, "deployment": Deployment,
	"rs": ReplicaSet, "replicaset": ReplicaSet, "sts": StatefulSet, "statefulset": StatefulSet, "ns": Namespace, "namespace": Namespace,
}

func kindOf(word string) Kind {
	word, _, _ = strings.Cut(word, ".") // as in job.batch
	return cmp.Or(kindAliases[word], kindAliases[strings.TrimSuffix(word, "s")])
}

// named reports whether a job goes by NAME, NAMESPACE/NAME, KIND/NAME or NAMESPACE/KIND/NAME.
func (r Ref) named(parts []string) bool {
	inNamespace := func(word string) bool {
		return r.Namespace == quota.Scope(word) || r.Namespace == quota.Scope(toolPrefix+word)
	}
	if parts[len(parts)-1] != r.Name {
		return false
	}
	switch len(parts) {
	case 1:
		return true
	case 2:
		return inNamespace(parts[0]) || kindOf(parts[0]) == r.Kind
	default:
		return len(parts) == 3 && inNamespace(parts[0]) && kindOf(parts[1]) == r.Kind
	}
}

// Find returns the jobs that go by a name. Failing that, it returns the namespace or Toolforge tool, then what an
// owner of that name has in the dump, and then the deleted jobs that events still mention.
func (c *Cluster) Find(name string) []Ref {
	parts := strings.Split(strings.ToLower(name), "/")
	found := slices.DeleteFunc(c.Jobs(), func(r Ref) bool { return !r.named(parts) })
	if len(found) > 0 {
		return found
	}
	if len(parts) == 1 || len(parts) == 2 && kindOf(parts[0]) == Namespace {
		for _, namespace := range []quota.Scope{quota.Scope(parts[len(parts)-1]), quota.Scope(toolPrefix + parts[len(parts)-1])} {
			if slices.Contains(c.Namespaces(), namespace) {
				return []Ref{{Kind: Namespace, Namespace: namespace}}
			}
		}
	}
	if found = c.standIns(parts); len(found) > 0 {
		return found
	}
	for _, e := range c.events.all() {
		r := Ref{Kind(e.InvolvedObject.Kind), quota.Scope(e.Namespace), e.InvolvedObject.Name}
		if kindOf(strings.ToLower(string(r.Kind))) != "" && r.named(parts) && !slices.Contains(found, r) {
			found = append(found, r)
		}
	}
	return found
}

// standIns finds, for each owner of a name that the dump lacks, the pod or job that speaks for it: a waiting one
// before any other.
func (c *Cluster) standIns(parts []string) []Ref {
	best, waiting := map[Ref]Ref{}, map[Ref]bool{}
	consider := func(kind Kind, object metav1.Object, waits bool) {
		controller := metav1.GetControllerOf(object)
		if controller == nil {
			return
		}
		owner := Ref{Kind(controller.Kind), quota.Scope(object.GetNamespace()), controller.Name}
		if name, hashed := strings.CutSuffix(owner.Name, "-"+object.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]); hashed && !owner.named(parts) {
			owner.Kind, owner.Name = Deployment, name
		}
		if owner.named(parts) && !waiting[owner] {
			best[owner], waiting[owner] = Ref{kind, owner.Namespace, object.GetName()}, waits
		}
	}
	for _, job := range c.jobs.all() {
		consider(Job, job, jobCondition(job) == nil)
	}
	for _, pod := range c.pods.all() {
		consider(Pod, pod, unplaced(pod) && !finished(pod))
	}
	return slices.SortedFunc(maps.Values(best), func(a, b Ref) int { return cmp.Compare(a.Qualified(), b.Qualified()) })
}

// eventsOf lists an object's events, oldest first. A job that is made again has the same name but another uid.
func (c *Cluster) eventsOf(kind Kind, object metav1.Object) []*corev1.Event {
	events := slices.DeleteFunc(c.events.in(object.GetNamespace()), func(e *corev1.Event) bool {
		about := e.InvolvedObject
		return Kind(about.Kind) != kind || about.Name != object.GetName() || about.UID != "" && object.GetUID() != "" && about.UID != object.GetUID()
	})
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return eventTime(a).Compare(eventTime(b)) })
	return events
}

// eventTime is when an event last happened. Each component fills in other fields.
func eventTime(e *corev1.Event) time.Time {
	times := []time.Time{e.CreationTimestamp.Time, e.EventTime.Time, e.LastTimestamp.Time}
	if e.Series != nil {
		times = append(times, e.Series.LastObservedTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
