package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// workload is a job of any kind, reduced to the pods that it has and the pods that it wants.
type workload struct {
	ref      Ref                     // what the user edits: for a pod, its owner
	template *corev1.PodTemplateSpec // nil for a pod that has no owner
	pods     []*corev1.Pod           // finished ones too, oldest first
	wanted   int                     // pods that should be active now
	lagging  bool                    // it needs a pod although it has enough, as in a rollout
	unseen   bool                    // its status counts active pods that the dump lacks
	nextRun  bool                    // a CronJob between runs
	hold     quota.Rule
	ending   *End
	refusal  string        // the cluster's latest words on why it made no pod
	charges  quota.Amounts // objects that must be made before the next pod, by quota key
	revision string        // of a StatefulSet's template
	made     []string      // the claims among them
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
			w.ref, w.template, w.revision = ref, parent.template, parent.revision
		}
	}
	if finished(pod) || pod.DeletionTimestamp != nil {
		w.ending = endOf(pod)
	}
	return w
}

func jobCondition(job *batchv1.Job) *batchv1.JobCondition {
	for i, condition := range job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && condition.Type != batchv1.JobSuspended {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

func (c *Cluster) jobWorkload(job *batchv1.Job) workload {
	w := workload{template: &job.Spec.Template, pods: c.podsOf(Job, job), wanted: orOne(job.Spec.Parallelism), refusal: c.refusalOf(Job, job)}
	if job.Spec.Completions != nil {
		w.wanted = min(w.wanted, int(*job.Spec.Completions-job.Status.Succeeded))
	} else if job.Status.Succeeded > 0 {
		w.wanted = 0
	}
	w.unseen = job.Status.Active > 0 && len(w.pods) == 0
	switch condition := jobCondition(job); {
	case condition != nil:
		w.ending = endOfJob(condition, w.pods)
	case job.Spec.Suspend != nil && *job.Spec.Suspend:
		w.hold = Suspended
	case orOne(job.Spec.Parallelism) == 0:
		w.hold = ScaledToZero
	case w.wanted <= 0 && len(w.active()) == 0:
		w.ending = &End{How: quota.Completed}
	}
	return w
}

// cronWorkload is the oldest unfinished run, which may be holding back the later ones, or else the next run.
func (c *Cluster) cronWorkload(cron *batchv1.CronJob) workload {
	runs := oldestFirst(c.jobs.in(cron.Namespace), func(j *batchv1.Job) bool { return ownedBy(j, CronJob, cron) })
	w := workload{
		template: &cron.Spec.JobTemplate.Spec.Template, wanted: 1, nextRun: true, unseen: len(cron.Status.Active) > 0 && len(runs) == 0,
		refusal: c.refusalOf(CronJob, cron), charges: quota.Amounts{jobCount: 1},
	}
	var placed []workload
	for _, job := range runs {
		run := c.jobWorkload(job)
		active := run.active()
		switch {
		case run.ending != nil:
			w.pods = run.pods
		case len(active) < run.wanted || slices.ContainsFunc(active, unplaced):
			return run
		default:
			placed = append(placed, run)
		}
	}
	if len(placed) > 0 {
		return placed[0]
	}
	if cron.Spec.Suspend != nil && *cron.Spec.Suspend {
		w.hold = Suspended
	}
	return w
}

func (c *Cluster) replicated(kind Kind, owner metav1.Object, template *corev1.PodTemplateSpec, replicas *int32, counted int32, pods []*corev1.Pod) workload {
	w := workload{template: template, pods: pods, wanted: orOne(replicas), unseen: counted > 0 && len(pods) == 0, refusal: c.refusalOf(kind, owner)}
	if w.wanted == 0 {
		w.hold = ScaledToZero
	}
	return w
}

func (c *Cluster) deploymentWorkload(d *appsv1.Deployment) workload {
	// A ReplicaSet is named after its Deployment and its pods' hash, so the pods can be found without it.
	isOwnSet := func(name, hash string) bool { return name == d.Name+"-"+hash }
	sets := oldestFirst(c.replicaSets.in(d.Namespace), func(s *appsv1.ReplicaSet) bool { return ownedBy(s, Deployment, d) })
	pods := oldestFirst(c.pods.in(d.Namespace), func(p *corev1.Pod) bool {
		owner := metav1.GetControllerOf(p)
		return owner != nil && Kind(owner.Kind) == ReplicaSet && isOwnSet(owner.Name, p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]) ||
			slices.ContainsFunc(sets, func(s *appsv1.ReplicaSet) bool { return ownedBy(p, ReplicaSet, s) })
	})
	w := c.replicated(Deployment, d, &d.Spec.Template, d.Spec.Replicas, d.Status.Replicas, pods)
	const revision = "deployment.kubernetes.io/revision"
	for _, set := range sets {
		if set.Annotations[revision] == d.Annotations[revision] && !d.Spec.Paused {
			w.template, w.refusal = &set.Spec.Template, c.refusalOf(ReplicaSet, set)
		}
	}
	for _, condition := range d.Status.Conditions {
		switch {
		case condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue:
			w.lagging, w.refusal = true, cmp.Or(w.refusal, condition.Message)
		case condition.Reason == "ReplicaSetCreateError":
			w.lagging, w.refusal, w.charges = true, condition.Message, quota.Amounts{"count/replicasets.apps": 1}
		}
	}
	return w
}

func (c *Cluster) statefulWorkload(set *appsv1.StatefulSet) workload {
	w := c.replicated(StatefulSet, set, set.Spec.Template.DeepCopy(), set.Spec.Replicas, set.Status.Replicas, c.podsOf(StatefulSet, set))
	ordinal := 0
	if set.Spec.Ordinals != nil {
		ordinal = int(set.Spec.Ordinals.Start)
	}
	for c.pods[objectKey{set.Namespace, fmt.Sprintf("%s-%d", set.Name, ordinal)}] != nil {
		ordinal++
	}
	w.charges, w.revision = quota.Amounts{}, set.Status.UpdateRevision
	for _, claim := range set.Spec.VolumeClaimTemplates {
		name := fmt.Sprintf("%s-%s-%d", claim.Name, set.Name, ordinal)
		w.template.Spec.Volumes = append(w.template.Spec.Volumes, corev1.Volume{
			VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}},
		})
		if c.claims[objectKey{set.Namespace, name}] != nil {
			continue
		}
		w.made = append(w.made, name)
		// Without claims in the dump, only the refusal tells that this one is still to be made.
		if len(c.claims) > 0 || strings.Contains(w.refusal, "persistentvolumeclaims") {
			size := amountsOf(claim.Spec.Resources.Requests)["storage"]
			w.charges.Add(quota.Amounts{"persistentvolumeclaims": 1, "count/persistentvolumeclaims": 1, "requests.storage": size})
			if class := claim.Spec.StorageClassName; class != nil {
				prefix := quota.Resource(*class + ".storageclass.storage.k8s.io/")
				w.charges.Add(quota.Amounts{prefix + "persistentvolumeclaims": 1, prefix + "requests.storage": size})
			}
		}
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

func unplaced(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }

func orOne(n *int32) int {
	if n == nil {
		return 1
	}
	return int(*n)
}
