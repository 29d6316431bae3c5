package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// GapKind is a reason why an answer may be incomplete.
type GapKind string

// The gaps. Each makes a size an upper bound at best.
const (
	NoNodes           GapKind = "no-nodes"
	NoPods            GapKind = "no-pods"       // the job has pods that the dump lacks
	OneNamespace      GapKind = "one-namespace" // no pod of any other namespace is in the dump
	NoLimits          GapKind = "no-limits"     // the dump has no quota or LimitRange at all
	NoRuntimeClass    GapKind = "no-runtime-class"
	NoNamespaceLabels GapKind = "no-namespace-labels"
	VolumeUnchecked   GapKind = "volume-unchecked"
	OtherScheduler    GapKind = "other-scheduler"
	DeviceClaims      GapKind = "device-claims"
	LargerPod         GapKind = "larger-pod"    // the cluster refused more than the template asks for
	OtherRefusal      GapKind = "other-refusal" // in words that are not recognised
	Disagreement      GapKind = "disagreement"  // the scheduler found no place where the dump shows one
)

// Gap is something that the dump lacks, or a rule that is not modelled.
type Gap struct {
	Kind   GapKind
	Detail string
}

func (s *situation) unmodelled() []Gap {
	c, spec := s.cluster, s.pod.Spec
	var gaps []Gap
	add := func(applies bool, kind GapKind, detail string) {
		if applies {
			gaps = append(gaps, Gap{kind, detail})
		}
	}
	// A quota that counts pods proves that there are some.
	podsMissing := s.unseen || len(c.pods) == 0 && slices.ContainsFunc(c.quotas.all(), func(q *corev1.ResourceQuota) bool {
		used := amountsOf(q.Status.Used)
		return used[Pods] > 0 || used["requests.memory"] > 0 || used["limits.memory"] > 0
	})
	add(len(c.nodes) == 0, NoNodes, "")
	add(podsMissing, NoPods, "")
	add(!podsMissing && len(c.nodes) > 0 && len(c.pods.in(s.pod.Namespace)) == len(c.pods), OneNamespace, "")
	add(len(c.quotas)+len(c.limitRanges) == 0, NoLimits, "")
	add(c.needsNamespaceLabels(s.pod), NoNamespaceLabels, "")
	add(spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName, OtherScheduler, spec.SchedulerName)
	add(len(spec.ResourceClaims) > 0, DeviceClaims, "")
	return gaps
}
