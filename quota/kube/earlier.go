package kube

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// What other pods and jobs have left behind.

// wasPreempted goes by events, since a preempted pod is deleted. Its owner's event tells whose it was.
func (s *situation) wasPreempted() bool {
	if s.state != Pending {
		return false
	}
	controller := metav1.GetControllerOf(s.pod)
	if controller == nil {
		return false
	}
	owner := &metav1.ObjectMeta{Namespace: s.pod.Namespace, Name: controller.Name, UID: controller.UID}
	made := slices.DeleteFunc(s.cluster.eventsOf(kindIn(controller.APIVersion, controller.Kind), owner), func(e *corev1.Event) bool {
		return !strings.HasPrefix(e.Reason, "SuccessfulCreate")
	})
	// Only the pods that the waiting ones replace count, and not those of long ago.
	for _, e := range made[max(len(made)-2*max(s.wanted, 1), 0):] {
		for word := range strings.FieldsSeq(e.Message) {
			pod := &metav1.ObjectMeta{Namespace: s.pod.Namespace, Name: word}
			if slices.ContainsFunc(s.cluster.eventsOf(Pod, pod), func(e *corev1.Event) bool { return e.Reason == "Preempted" }) {
				return true
			}
		}
	}
	return false
}

const podCount quota.Resource = "count/pods"

// finishedJobs lists the jobs that have ended and still count for a quota that is in the way, the oldest first. It is
// empty unless deleting them would be enough.
func (s *situation) finishedJobs(walls []quota.Blocker) []Ref {
	i := slices.IndexFunc(walls, func(b quota.Blocker) bool {
		return isOverQuota(b) && (b.Resource == podCount || b.Resource == jobCount)
	})
	if i < 0 {
		return nil
	}
	wall := walls[i]
	lack := wall.Used + wall.Asked - wall.Limit
	space := s.cluster.space(s.pod.Namespace)
	var refs []Ref
	for _, job := range oldestFirst(jobs.in(s.cluster, space.name), func(j *batchv1.Job) bool { return jobCondition(j) != nil }) {
		freed := quota.Amount(1)
		if wall.Resource == podCount {
			freed = quota.Amount(len(s.cluster.podsOf(Job, job)))
		}
		if lack > 0 && freed > 0 {
			refs = append(refs, Ref{Job, s.ref.Namespace, job.Name})
			lack -= freed
		}
	}
	for _, p := range space.pods {
		if lack > 0 && wall.Resource == podCount && p.finished && p.ownerKind != Job {
			refs = append(refs, Ref{Pod, s.ref.Namespace, p.name})
			lack--
		}
	}
	if lack > 0 {
		return nil
	}
	return refs
}
