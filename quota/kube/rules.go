// Package kube translates Kubernetes into the engine's terms. A pod meets three gates, of which the cluster reports
// only the first that fails: the namespace's LimitRanges, its ResourceQuotas, and the scheduler. This package checks
// all three from the objects, and turns remedies back into settings and file edits.
package kube

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Rules of admission.
const (
	ContainerMax      quota.Rule = "container-max"
	ContainerMin      quota.Rule = "container-min"
	PodMax            quota.Rule = quota.PerPod
	PodMin            quota.Rule = "pod-min"
	LimitRatio        quota.Rule = "limit-ratio"         // Asked and Limit are the container's limit and the most allowed
	RequestAboveLimit quota.Rule = "request-above-limit" // Asked is the request
	AbovePodLevel     quota.Rule = "above-pod-level"     // containers ask for more than the pod's own resources
	MustSpecify       quota.Rule = "must-specify"        // Detail lists the missing settings
	QuotaNotReady     quota.Rule = "quota-not-ready"
	NamespaceEnding   quota.Rule = "namespace-ending"
	NamespaceSelector quota.Rule = "namespace-selector" // Detail is that, which the pod's own contradicts
	NoQuotaForScope   quota.Rule = "no-quota-for-scope"
	ObjectCount       quota.Rule = "object-count" // some count of jobs, which the message does not name
	Refused           quota.Rule = "refused"      // by something that is not modelled; Detail has its words
)

// Rules that keep a pod off a node.
const (
	Cordoned     quota.Rule = "cordoned"
	Unhealthy    quota.Rule = "unhealthy"
	OtherNode    quota.Rule = "other-node"
	Tainted      quota.Rule = "tainted"
	Selector     quota.Rule = "selector"
	HostPort     quota.Rule = "host-port"
	VolumeZone   quota.Rule = "volume-zone"
	Spread       quota.Rule = "spread"
	SpreadLabel  quota.Rule = "spread-label"
	PodAffinity  quota.Rule = "pod-affinity"
	PodRepulsion quota.Rule = "pod-anti-affinity"
	NoNodesAtAll quota.Rule = "no-nodes"
)

// Rules of storage and devices, and of jobs that are held back on purpose.
const (
	ClaimUnbound   quota.Rule = "claim-unbound"
	ClaimMissing   quota.Rule = "claim-missing"
	ClaimInUse     quota.Rule = "claim-in-use"
	NoVolume       quota.Rule = "no-volume"            // its class makes none, and none is free; Detail is the class
	MountFails     quota.Rule = "mount-fails"          // Name does not exist; Detail is its kind
	DeviceUnknown  quota.Rule = "device-claim-missing" // likewise
	Suspended      quota.Rule = "suspended"
	ScaledToZero   quota.Rule = "scaled-to-zero"
	Gated          quota.Rule = "gated"
	Queued         quota.Rule = "queued" // by Kueue; Name is the queue
	OwnerSuspended quota.Rule = "suspended-by-owner"
)

// Rules of Kueue. Name is the queue, unless it says otherwise. For those of its quota, Detail is the flavor, Limit the most
// that the queue could ever have, and Used the part of that which it cannot have now.
const (
	QueueFull      quota.Rule = "queue-full"
	BorrowingLimit quota.Rule = quota.Borrowing
	LentOut        quota.Rule = "lent-out"
	CohortFull     quota.Rule = "cohort-full"
	SetAside       quota.Rule = "set-aside" // for the first job of a strict queue in its cohort

	QueueMissing quota.Rule = "queue-missing"
	QueueStopped quota.Rule = "queue-stopped" // Detail is the queue's kind
	QueueBroken  quota.Rule = "queue-inactive"
	QueueClosed  quota.Rule = "queue-closed"    // to the namespace; Detail is its selector
	Uncovered    quota.Rule = "not-in-queue"    // it has no quota of Resource at all
	NoFlavor     quota.Rule = "no-flavor"       // Detail lists those that it has
	Behind       quota.Rule = "behind"          // in a queue that keeps a strict order
	CheckPending quota.Rule = "admission-check" // Name is the check
	Deactivated  quota.Rule = "deactivated"     // Name is the Workload
	BackingOff   quota.Rule = "backing-off"
)

// IsQueueQuota reports whether a check is of a ClusterQueue's quota, and not of a ResourceQuota.
func IsQueueQuota(c quota.Check) bool {
	return slices.Contains([]quota.Rule{QueueFull, BorrowingLimit, LentOut, CohortFull, SetAside}, c.Rule)
}

// Pods is the resource under which nodes and quotas count pods.
const Pods quota.Resource = "pods"
