// Package kube translates Kubernetes into the engine's terms. A pod meets three gates, of which the cluster reports
// only the first that fails: the namespace's LimitRanges, its ResourceQuotas, and the scheduler. This package checks
// all three from the objects, and turns remedies back into settings and file edits.
package kube

import "github.com/quotabot/quotabot/quota"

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

// Rules of storage, and of jobs that are held back on purpose.
const (
	ClaimUnbound   quota.Rule = "claim-unbound"
	ClaimMissing   quota.Rule = "claim-missing"
	ClaimInUse     quota.Rule = "claim-in-use"
	Suspended      quota.Rule = "suspended"
	ScaledToZero   quota.Rule = "scaled-to-zero"
	Gated          quota.Rule = "gated"
	Queued         quota.Rule = "queued" // by Kueue; Name is the queue
	OwnerSuspended quota.Rule = "suspended-by-owner"
)

// Pods is the resource under which nodes and quotas count pods.
const Pods quota.Resource = "pods"
