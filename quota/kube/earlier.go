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

// Leftovers are jobs that have ended, and still count for a quota that is in the way.
type Leftovers struct {
	Jobs     []Ref // the oldest first
	Resource quota.Resource
	Count    quota.Amount // of that, which deleting them frees
}

// leftovers has as many as the job's missing pods need gone. It is empty unless deleting them lets at least one in.
func (s *situation) leftovers(d *Diagnosis) Leftovers {
	i := slices.IndexFunc(d.Blockers, func(b quota.Blocker) bool {
		return isOverQuota(b) && (b.Resource == podCount || b.Resource == jobCount)
	})
	if i < 0 {
		return Leftovers{}
	}
	wall := d.Blockers[i]
	left := Leftovers{Resource: wall.Resource}
	add := func(kind Kind, name string, count int) {
		if count > 0 && wall.Used-left.Count+wall.Asked.Times(d.Copies) > wall.Limit {
			left.Jobs = append(left.Jobs, Ref{kind, s.ref.Namespace, name})
			left.Count += quota.Amount(count)
		}
	}
	space := s.cluster.space(s.pod.Namespace)
	for _, job := range oldestFirst(jobs.in(s.cluster, space.name), func(j *batchv1.Job) bool { return jobCondition(j) != nil }) {
		if wall.Resource == podCount {
			add(Job, job.Name, len(s.cluster.podsOf(Job, job)))
		} else {
			add(Job, job.Name, 1)
		}
	}
	for _, p := range space.pods {
		if wall.Resource == podCount && p.finished && p.ownerKind != Job {
			add(Pod, p.name, 1)
		}
	}
	if wall.Used-left.Count+wall.Asked > wall.Limit {
		return Leftovers{}
	}
	return left
}
