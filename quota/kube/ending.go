package kube

import (
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// End is how a job, or one run of it, stopped.
type End struct {
	How       quota.Ending `json:"how"`
	At        time.Time    `json:"at,omitzero"`
	Container string       `json:"container,omitempty"` // the one that ran out of memory
	Limit     quota.Amount `json:"limit,omitempty"`     // and the limit that it hit
	ExitCode  int          `json:"exit_code,omitempty"` // 0 if unknown
	Waiting   bool         `json:"waiting,omitempty"`   // its deadline passed before a pod of it had started
}

var disruptions = map[string]quota.Ending{
	"EvictionByEvictionAPI":  quota.Drained,
	"DeletionByTaintManager": quota.MachineLost,
	"DeletionByPodGC":        quota.MachineLost,
	"PreemptionByScheduler":  quota.Preempted,
	"TerminationByKubelet":   quota.Evicted,
}

// disruption is empty unless the pod is being stopped from outside.
func disruption(pod *corev1.Pod) quota.Ending {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.DisruptionTarget && condition.Status != corev1.ConditionFalse {
			return disruptions[condition.Reason]
		}
	}
	return ""
}

// endOf reads why a pod stopped, and when.
func endOf(pod *corev1.Pod) *End {
	end := causeOfEnd(pod)
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		t := status.State.Terminated
		if t != nil && finished(pod) && t.FinishedAt.After(end.At) {
			end.At = t.FinishedAt.UTC()
		}
	}
	return end
}

// causeOfEnd goes by the pod's status. An exit code of 137 alone proves nothing, and a pod that is drained may exit with 0.
func causeOfEnd(pod *corev1.Pod) *End {
	if pod.Status.Phase == corev1.PodSucceeded && disruption(pod) == "" {
		return &End{How: quota.Completed}
	}
	reason := pod.Status.Reason
	switch {
	case reason == "Evicted" && overOwnDisk.In(pod.Status.Message):
		return &End{How: quota.OutOfDisk}
	case reason == "Evicted":
		return &End{How: quota.Evicted}
	case reason == "DeadlineExceeded":
		return &End{How: quota.TimedOut}
	case strings.HasPrefix(reason, "OutOf"), reason == "NodeAffinity", reason == "UnexpectedAdmissionError":
		return &End{How: quota.Rejected}
	}
	how := disruption(pod)
	if how != "" {
		return &End{How: how}
	}
	if !finished(pod) {
		return &End{How: quota.Deleted}
	}
	if end := outOfMemory(pod); end != nil {
		return end
	}
	end := &End{How: quota.Failed}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		t := status.State.Terminated
		if t != nil && t.ExitCode != 0 {
			end.ExitCode = int(t.ExitCode)
		}
	}
	return end
}

// outOfMemory finds a container that was killed at its limit, now or before its last restart.
func outOfMemory(pod *corev1.Pod) *End {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		for _, t := range []*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated} {
			if t == nil || t.Reason != "OOMKilled" {
				continue
			}
			end := &End{How: quota.OutOfMemory, At: t.FinishedAt.UTC(), Container: status.Name}
			for _, c := range containersOf(&pod.Spec) {
				if c.Name == status.Name {
					end.Limit = amountsOf(c.Resources.Limits)[quota.Memory]
				}
			}
			return end
		}
	}
	return nil
}

func endOfJob(condition *batchv1.JobCondition, pods []*corev1.Pod) *End {
	at := condition.LastTransitionTime.UTC()
	switch {
	case condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobSuccessCriteriaMet:
		return &End{How: quota.Completed, At: at}
	case condition.Reason == batchv1.JobReasonDeadlineExceeded:
		return &End{How: quota.TimedOut, At: at, Waiting: slices.ContainsFunc(pods, unplaced)}
	}
	for _, pod := range slices.Backward(pods) {
		// A Job that has failed deletes the rest of its pods, which says nothing of why.
		end := endOf(pod)
		wasDeleted := end.How == quota.Deleted || end.How == quota.Failed && pod.DeletionTimestamp != nil
		if end.How != quota.Completed && !wasDeleted {
			return end
		}
	}
	return &End{How: quota.Failed, At: at}
}

// endInEvents is all that is left to know of a job that has been cleaned up. It is nil if the events do not tell.
func endInEvents(events []*corev1.Event) *End {
	endings := map[string]quota.Ending{
		"Completed": quota.Completed, "BackoffLimitExceeded": quota.Failed, "DeadlineExceeded": quota.TimedOut,
		"Evicted": quota.Evicted, "Preempted": quota.Preempted, "TaintManagerEviction": quota.MachineLost,
	}
	for _, e := range slices.Backward(events) {
		if e.Reason == "Evicted" && overOwnDisk.In(e.Message) {
			return &End{How: quota.OutOfDisk}
		}
		if how, known := endings[e.Reason]; known {
			return &End{How: how}
		}
	}
	return nil
}

// largestKill is the kill for memory at the highest limit among the pods, or nil if there was none.
func largestKill(pods []*corev1.Pod) *End {
	var largest *End
	for _, pod := range pods {
		end := outOfMemory(pod)
		if end == nil || end.Limit <= 0 {
			continue
		}
		if largest == nil || end.Limit > largest.Limit {
			largest = end
		}
	}
	return largest
}
