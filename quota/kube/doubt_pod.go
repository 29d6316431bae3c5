package kube

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// podDoubt is nil if a pod runs on its node, or has had no time to start.
func (c *Cluster) podDoubt(pod *corev1.Pod) *Doubt {
	if doubt := c.nodeDoubt(pod.Spec.NodeName); doubt != nil {
		return doubt
	}
	if pod.Status.Phase == corev1.PodUnknown {
		return &Doubt{Kind: NodeDown, Name: pod.Spec.NodeName, Said: pod.Status.Reason}
	}
	waiting := stalled(pod)
	if waiting != nil {
		return c.stallDoubt(pod, waiting)
	}
	if starting(pod) {
		complaint := c.complaintAbout(pod)
		if complaint != nil {
			return &Doubt{Kind: CannotRun, Name: complaint.Reason, Said: complaint.Message}
		}
		if !c.mayBeSimulated(pod) && c.overdue(c.placedAt(pod)) {
			return &Doubt{Kind: SlowStart}
		}
	}
	doubt := conditionDoubt(pod)
	if doubt != nil {
		return doubt
	}
	condition := unreadiness(pod)
	if condition != nil && c.overdue(c.placedAt(pod)) {
		return &Doubt{Kind: NotReady, Said: condition.Message}
	}
	if onlyHelpersRun(pod) && c.overdue(lastFinish(pod)) {
		return &Doubt{Kind: NotReady, Said: readinessMessage(pod)}
	}
	return nil
}

// mayBeSimulated reports whether a pod's node shows no sign of a kubelet. A pod that is placed there never starts.
func (c *Cluster) mayBeSimulated(pod *corev1.Pod) bool {
	h := c.hosts.get(pod.Spec.NodeName)
	if h == nil || h.Node == nil {
		return false
	}
	return h.Status.NodeInfo.KubeletVersion == "" && !c.space(pod.Namespace).index().kubeletsReport
}

func (c *Cluster) stallDoubt(pod *corev1.Pod, waiting *corev1.ContainerStateWaiting) *Doubt {
	if waiting.Reason != "CrashLoopBackOff" {
		doubt := &Doubt{Kind: CannotRun, Name: waiting.Reason, Said: waiting.Message}
		complaint := c.complaintAbout(pod)
		if complaint != nil {
			doubt.Said = cmp.Or(doubt.Said, complaint.Message)
		}
		return doubt
	}
	if outOfMemory(pod) != nil {
		return nil // that has an answer of its own
	}
	return &Doubt{Kind: Crashing, Name: waiting.Reason}
}

// mayBeUnwell is false for a pod about which only its node could raise a doubt.
func mayBeUnwell(pod *corev1.Pod) bool {
	if pod.Status.Phase != corev1.PodRunning || stalled(pod) != nil {
		return true
	}
	return conditionDoubt(pod) != nil || unreadiness(pod) != nil || onlyHelpersRun(pod)
}

func (c *Cluster) nodeDoubt(name string) *Doubt {
	h := c.hosts.get(name)
	if h == nil || h.Node == nil {
		if c.sees(Node) {
			return &Doubt{Kind: NodeGone, Name: name}
		}
		return nil
	}
	for _, taint := range h.Spec.Taints {
		if taint.Key == corev1.TaintNodeUnreachable || taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeOutOfService {
			return &Doubt{Kind: NodeDown, Name: name, Said: taint.Key}
		}
	}
	if notReady := h.Status.Conditions; len(notReady) > 0 { // unpackNode keeps no other
		return &Doubt{Kind: NodeDown, Name: name, Said: "Ready=" + string(notReady[0].Status)}
	}
	return nil
}

// starting reports whether no container of a placed pod has run yet. One that prepares the others may take hours,
// but a sidecar runs for good, and so is no sign of progress.
func starting(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodPending && !slices.ContainsFunc(pod.Status.InitContainerStatuses, func(s corev1.ContainerStatus) bool {
		return isRunning(s) && !hasSidecar(pod, s.Name)
	})
}

// stalled returns the state, such as ImagePullBackOff, of a container that its node has failed to run.
func stalled(pod *corev1.Pod) *corev1.ContainerStateWaiting {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		w := status.State.Waiting
		if w != nil && w.Reason != "ContainerCreating" && w.Reason != "PodInitializing" {
			return w
		}
	}
	return nil
}

// unreadiness is nil unless a pod is not ready while all its containers should be running.
func unreadiness(pod *corev1.Pod) *corev1.PodCondition {
	partlyDone := slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
		return s.State.Terminated != nil && s.State.Terminated.ExitCode == 0
	})
	if pod.Status.Phase != corev1.PodRunning || partlyDone {
		return nil
	}
	for i, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionFalse {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

func conditionDoubt(pod *corev1.Pod) *Doubt {
	for _, condition := range pod.Status.Conditions {
		holds := condition.Status == corev1.ConditionTrue
		said := cmp.Or(condition.Message, condition.Reason)
		switch condition.Type {
		case corev1.PodScheduled, corev1.PodInitialized, corev1.PodReadyToStartContainers, corev1.ContainersReady, corev1.PodReady:
		case corev1.PodResizePending:
			if holds {
				return &Doubt{Kind: ResizeWaits, Said: said}
			}
		case corev1.PodResizeInProgress:
			if holds && condition.Reason == corev1.PodReasonError {
				return &Doubt{Kind: ResizeWaits, Said: said}
			}
		case corev1.DisruptionTarget:
			if holds {
				return &Doubt{Kind: BeingStopped, Said: said}
			}
		default:
			if isBadNews(string(condition.Type), string(condition.Status)) {
				return &Doubt{Kind: OddCondition, Name: string(condition.Type), Said: said}
			}
		}
	}
	// Before Kubernetes 1.33, a resize had a field in place of conditions.
	resize := pod.Status.Resize
	if resize == corev1.PodResizeStatusDeferred || resize == corev1.PodResizeStatusInfeasible {
		return &Doubt{Kind: ResizeWaits, Said: string(resize)}
	}
	return nil
}

// complaintAbout is the latest event that says what a pod lacks, or nil.
func (c *Cluster) complaintAbout(pod *corev1.Pod) *corev1.Event {
	reasons := startingComplaints
	if unplaced(pod) {
		reasons = placingComplaints
	}
	for _, e := range slices.Backward(c.eventsOf(Pod, pod)) {
		if slices.Contains(reasons, e.Reason) {
			return e
		}
	}
	return nil
}

func (c *Cluster) placedAt(pod *corev1.Pod) time.Time {
	for _, e := range c.eventsOf(Pod, pod) {
		if e.Reason == "Scheduled" {
			return eventTime(e)
		}
	}
	return pod.CreationTimestamp.Time
}
