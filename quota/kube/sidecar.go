package kube

import (
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Containers that only serve the others. That one of them runs does not show that the job does.

// isRunning goes by the other two states, since that of running is not kept.
func isRunning(status corev1.ContainerStatus) bool {
	return status.State.Waiting == nil && status.State.Terminated == nil
}

// hasSidecar reports whether an init container is one that runs for as long as its pod.
func hasSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
		return c.Name == name && isSidecar(&c)
	})
}

// helperName is all that marks a sidecar among the ordinary containers. Any other may be the job's next step.
var helperName = regexp.MustCompile(`sidecar|proxy$|^(?:envoy|daprd|vault-agent|fluent-?bit|fluentd|filebeat|promtail|otc-container)$`)

// onlyHelpersRun reports whether a pod's work is over, and a helper keeps it from ending.
func onlyHelpersRun(pod *corev1.Pod) bool {
	done := false
	helping := false
	for _, status := range pod.Status.ContainerStatuses {
		switch {
		case status.State.Terminated != nil:
			done = true
		case helperName.MatchString(status.Name):
			helping = true
		default:
			return false
		}
	}
	return pod.Status.Phase == corev1.PodRunning && done && helping
}

// lastFinish is when a container of the pod last ended or, if that is not known, when the pod was made.
func lastFinish(pod *corev1.Pod) time.Time {
	last := pod.CreationTimestamp.Time
	for _, status := range pod.Status.ContainerStatuses {
		t := status.State.Terminated
		if t != nil && t.FinishedAt.After(last) {
			last = t.FinishedAt.Time
		}
	}
	return last
}

func readinessMessage(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Message
		}
	}
	return ""
}
