package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	hold      quota.Rule
	ending    *End
	refusal   string                  // the cluster's latest words on why it made no pod
	charges   quota.Amounts           // objects that must be made before the next pod, by quota key
	latest    *corev1.PodTemplateSpec // the owner's present template, which a waiting pod may predate
	otherRuns []Ref                   // a CronJob's other waiting runs,
	otherPods []*corev1.Pod           // and their pods
	unready   bool                    // a StatefulSet waits for one pod to be ready before it makes the next
	revision  string                  // of a StatefulSet's template
	made      []string                // the claims among them
}

func (w workload) active() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(w.pods), func(p *corev1.Pod) bool { return finished(p) || p.DeletionTimestamp != nil })
}

// workload returns false if the object is not in the dump.
func (c *Cluster) workload(ref Ref) (workload, bool) {
	key := objectKey{string(ref.Namespace), ref.Name}
	var w workload
	switch {
	case ref.Kind == Pod && c.pods[key] != nil:
		return c.podWorkload(c.pods[key]), true
	case ref.Kind == Job && c.jobs[key] != nil:
		w = c.jobWorkload(c.jobs[key])
	case ref.Kind == CronJob && c.cronJobs[key] != nil:
		w = c.cronWorkload(c.cronJobs[key])
	case ref.Kind == Deployment && c.deployments[key] != nil:
		w = c.deploymentWorkload(c.deployments[key])
	case ref.Kind == ReplicaSet && c.replicaSets[key] != nil:
		set := c.replicaSets[key]
		w = c.replicated(ReplicaSet, set, &set.Spec.Template, set.Spec.Replicas, set.Status.Replicas, c.podsOf(ReplicaSet, set))
	case ref.Kind == StatefulSet && c.statefulSets[key] != nil:
		w = c.statefulWorkload(c.statefulSets[key])
	case ref.Kind == Namespace:
		w = c.futureWorkload(string(ref.Namespace))
	default:
		return w, false
	}
	w.ref = ref
	return w, true
}

func ownedBy(object metav1.Object, kind Kind, owner metav1.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(o metav1.OwnerReference) bool {
		return Kind(o.Kind) == kind && o.Name == owner.GetName() && (o.UID == owner.GetUID() || o.UID == "" || owner.GetUID() == "")
	})
}

func oldestFirst[T metav1.Object](list []T, keep func(T) bool) []T {
	list = slices.DeleteFunc(list, func(object T) bool { return !keep(object) })
	slices.SortStableFunc(list, func(a, b T) int { return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time) })
	return list
}

func (c *Cluster) podsOf(kind Kind, owner metav1.Object) []*corev1.Pod {
	return oldestFirst(c.pods.in(owner.GetNamespace()), func(p *corev1.Pod) bool { return ownedBy(p, kind, owner) })
}

// refusalOf returns the latest FailedCreate, unless something has been made since.
func (c *Cluster) refusalOf(kind Kind, object metav1.Object) string {
	refusal := ""
	for _, e := range c.eventsOf(kind, object) {
		switch e.Reason {
		case "FailedCreate":
			refusal = e.Message
		case "SuccessfulCreate":
			refusal = ""
		}
	}
	return refusal
}

func (c *Cluster) podWorkload(pod *corev1.Pod) workload {
	w := workload{ref: Ref{Pod, quota.Scope(pod.Namespace), pod.Name}, pods: []*corev1.Pod{pod}, wanted: 1}
	if owner := metav1.GetControllerOf(pod); owner != nil && Kind(owner.Kind) != Pod {
		ref := Ref{Kind(owner.Kind), w.ref.Namespace, owner.Name}
		if set := c.replicaSets[objectKey{pod.Namespace, owner.Name}]; ref.Kind == ReplicaSet && set != nil && metav1.GetControllerOf(set) != nil {
			ref.Kind, ref.Name = Deployment, metav1.GetControllerOf(set).Name
		}
		if parent, known := c.workload(ref); known {
			w.ref, w.template, w.latest, w.revision = ref, parent.template, parent.latest, parent.revision
		}
	}
	if finished(pod) || pod.DeletionTimestamp != nil {
		w.ending = endOf(pod)
	}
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
	return !unplaced(pod) && (stalled(pod) != "" || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionFalse
	}))
}

func unplaced(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }

func orOne(n *int32) int {
	if n == nil {
		return 1
	}
	return int(*n)
}
