package kube

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quotabot/quotabot/quota"
)

// workload is a job of any kind, reduced to the pods that it has and the pods that it wants.
type workload struct {
	ref       Ref                     // what the user edits: for a pod, its owner
	template  *corev1.PodTemplateSpec // nil for a pod that has no owner
	pods      []*corev1.Pod           // finished ones too, oldest first
	wanted    int                     // pods that should be active now
	lagging   bool                    // it needs a pod although it has enough, as in a rollout
	unseen    bool                    // its status counts active pods that the dump lacks
	nextRun   bool                    // a CronJob between runs
	run       string                  // the uid of its Job
	runName   string                  // of a CronJob's Job
	hold      quota.Rule
	held      *Doubt // if the hold is not the user's
	queue     string // of Kueue, if it has one
	doubt     *Doubt // from its own status
	created   time.Time
	ending    *End
	refusal   string                  // the cluster's latest words on why it made no pod
	charges   quota.Amounts           // objects that must be made before the next pod, by quota key
	latest    *corev1.PodTemplateSpec // the owner's present template, which a waiting pod may predate
	otherRuns []Ref                   // a CronJob's other waiting runs,
	otherPods []*corev1.Pod           // and their pods
	unready   bool                    // a StatefulSet waits for one pod to be ready before it makes the next
	revision  string                  // of a StatefulSet's template
	made      []string                // the claims among them
	together  bool                    // it needs all of its pods at once, and they do not end before that
	outdated  []*corev1.Pod           // its placed pods that are still of an earlier template
	rollout   *rollout                // nil unless pods of an older template are being replaced

	// These are set for a part of a larger job.
	kin []*corev1.Pod // the other parts' placed pods
	// kinCharges is what all pods of the parts that run beside it count for under a quota, and kinDemand what they take of the nodes.
	kinCharges, kinDemand quota.Amounts
	podSet                string // its name in the job's Workload
}

func (w workload) active() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(w.pods), func(p *corev1.Pod) bool { return finished(p) || p.DeletionTimestamp != nil })
}

// workload returns false if the object is not in the dump.
func (c *Cluster) workload(ref Ref) (workload, bool) {
	namespace := string(ref.Namespace)
	var w workload
	switch {
	case ref.Kind == Namespace:
		w = c.futureWorkload(namespace)
	case !c.has(ref):
		return w, false
	case ref.Kind == Pod:
		return c.podWorkload(c.space(namespace).pods.get(ref.Name).unpack()), true
	case ref.Kind == Job:
		w = c.jobWorkload(jobs.get(c, namespace, ref.Name))
	case ref.Kind == CronJob:
		w = c.cronWorkload(cronJobs.get(c, namespace, ref.Name))
	case ref.Kind == Deployment:
		w = c.deploymentWorkload(deployments.get(c, namespace, ref.Name))
	case ref.Kind == ReplicaSet:
		set := replicaSets.get(c, namespace, ref.Name)
		w = c.replicated(ReplicaSet, set, &set.Spec.Template, set.Spec.Replicas, set.Status.Replicas, c.podsOf(ReplicaSet, set))
	case ref.Kind == StatefulSet:
		w = c.statefulWorkload(statefulSets.get(c, namespace, ref.Name))
	default:
		return w, false
	}
	w.ref = ref
	return w, true
}

// ownWorkload is workload for an object that is there. For a pod it leaves out the owner, which takes long to read.
func (c *Cluster) ownWorkload(ref Ref) workload {
	if ref.Kind == Pod {
		return lonePod(c.space(string(ref.Namespace)).pods.get(ref.Name).unpack())
	}
	w, _ := c.workload(ref)
	return w
}

func ownedBy(object metav1.Object, kind Kind, owner metav1.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(o metav1.OwnerReference) bool {
		return kindIn(o.APIVersion, o.Kind) == kind && o.Name == owner.GetName() && mayBeSameUID(o.UID, owner.GetUID())
	})
}

// mayBeSameUID lets a missing uid match any, since a dump that was written by hand has none.
func mayBeSameUID(a, b types.UID) bool { return a == b || a == "" || b == "" }

func oldestFirst[T metav1.Object](list []T, keep func(T) bool) []T {
	list = slices.DeleteFunc(list, func(object T) bool { return !keep(object) })
	slices.SortStableFunc(list, func(a, b T) int { return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time) })
	return list
}

func (c *Cluster) podsOf(kind Kind, owner metav1.Object) []*corev1.Pod {
	byOwnerName := c.space(owner.GetNamespace()).index().pods[owner.GetName()]
	return oldestFirst(unpackPods(byOwnerName), func(p *corev1.Pod) bool { return ownedBy(p, kind, owner) })
}

// refusalOf returns the latest refusal, unless something has been made since, and when the refusals began.
func (c *Cluster) refusalOf(kind Kind, object metav1.Object) (since time.Time, refusal string) {
	for _, e := range c.eventsOf(kind, object) {
		switch {
		case isRefusal([]byte(e.Reason), []byte(e.Message)):
			since = cmp.Or(since, e.CreationTimestamp.Time, eventTime(e))
			refusal = e.Message
		case strings.HasPrefix(e.Reason, "SuccessfulCreate"):
			since = time.Time{}
			refusal = ""
		}
	}
	return since, refusal
}

func (c *Cluster) refusal(kind Kind, object metav1.Object) string {
	_, refusal := c.refusalOf(kind, object)
	return refusal
}

func lonePod(pod *corev1.Pod) workload {
	w := workload{ref: refOfPod(pod), pods: []*corev1.Pod{pod}, wanted: 1}
	if finished(pod) || pod.DeletionTimestamp != nil {
		w.ending = endOf(pod)
	}
	return w
}

func (c *Cluster) podWorkload(pod *corev1.Pod) workload {
	w := lonePod(pod)
	owner := metav1.GetControllerOf(pod)
	if owner == nil || Kind(owner.Kind) == Pod {
		return w
	}
	ref := Ref{kindIn(owner.APIVersion, owner.Kind), w.ref.Namespace, owner.Name}
	set := replicaSets.get(c, pod.Namespace, owner.Name)
	if ref.Kind == ReplicaSet && set != nil && metav1.GetControllerOf(set) != nil {
		ref = Ref{Deployment, ref.Namespace, metav1.GetControllerOf(set).Name}
	}
	parent, known := c.workload(ref)
	if !known {
		return w
	}
	w.ref = ref
	w.template = parent.template
	w.latest = parent.latest
	w.revision = parent.revision
	w.queue = parent.queue
	w.together = parent.together
	return w
}

// futureWorkload is a plain job with one container, or in a tool's namespace the job that Toolforge would make.
func (c *Cluster) futureWorkload(namespace string) workload {
	template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "job"}}}}
	if c.isTool(namespace) {
		template = toolforgeTemplate()
	}
	return workload{template: template, wanted: 1, charges: quota.Amounts{jobCount: 1}}
}

const jobCount quota.Resource = "count/jobs.batch"

func notReady(pod *corev1.Pod) bool {
	if unplaced(pod) {
		return false
	}
	if pod.Status.Phase == corev1.PodPending || stalled(pod) != nil {
		return true
	}
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionFalse
	})
}

func unplaced(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }

func orOne(n *int32) int {
	if n == nil {
		return 1
	}
	return int(*n)
}
