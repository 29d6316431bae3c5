package kube

import (
	"bytes"
	"slices"
)

// The reasons of the events that are read. Others, such as a failed probe's, may quote a program's output.
var (
	usefulEvents = []string{
		"SuccessfulCreate", "SuccessfulCreatePod", "Scheduled", "FailedScheduling", "Completed", "BackoffLimitExceeded", "DeadlineExceeded", "Evicted", "Preempted",
		"TaintManagerEviction", "ProvisioningFailed", "ProvisioningSucceeded", "CreatedWorkload",
		"TriggeredScaleUp", "NotTriggerScaleUp", "FailedScaleUp", "ScaleUpFailed", "FailedToScaleUpGroup", "Nominated", "InsufficientCapacityError",
	}
	// placingComplaints say what a pod lacks before it has a node, and startingComplaints afterwards.
	placingComplaints  = []string{"FailedBinding", "FailedResourceClaimCreation", "PodUnschedulable"}
	startingComplaints = []string{
		"FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox", "FailedCreatePodContainer", "NetworkNotReady", "FailedPrepareDynamicResources",
	}
	workloadEvents = []string{"Pending", "Inadmissible", "QuotaReserved", "Admitted"}
)

// isUseful takes an event as protobuf.
func isUseful(event []byte) bool {
	reason := string(reasonPath.In(event))
	kind := Kind(aboutKindPath.In(event))
	switch {
	case slices.Contains(usefulEvents, reason) || slices.Contains(placingComplaints, reason):
		return true
	case kind == Pod:
		return slices.Contains(startingComplaints, reason)
	case kind == workloadKind:
		return slices.Contains(workloadEvents, reason)
	case kind == Job && reason == "Stopped": // by Kueue
		return true
	default:
		return isRefusal([]byte(reason), messagePath.In(event))
	}
}

// isRefusal reports whether an event says that an owner could not make something. Each controller has its own reason for that.
func isRefusal(reason, message []byte) bool {
	return bytes.HasPrefix(reason, []byte("FailedCreate")) || bytes.HasPrefix(reason, []byte("FailedToCreate")) || quotesRefusal(message)
}

// quotesRefusal reports whether a text passes on the API server's refusal of a pod.
func quotesRefusal(text []byte) bool {
	// The cluster autoscaler has the same words for its own limits, whose names it puts in quotes.
	byQuota := bytes.Count(text, []byte("exceeded quota: ")) > bytes.Count(text, []byte(`exceeded quota: "`))
	return byQuota || bytes.Contains(text, []byte(`pods "`)) && bytes.Contains(text, []byte(" is forbidden"))
}
