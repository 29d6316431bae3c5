package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// GapKind is a reason why an answer may be incomplete.
type GapKind string

// The gaps. Each makes a size an upper bound at best.
const (
	NoNodes           GapKind = "no-nodes"
	NoPods            GapKind = "no-pods"       // the job has pods that the dump lacks
	OneNamespace      GapKind = "one-namespace" // no pod of any other namespace is in the dump
	OthersHidden      GapKind = "others-hidden" // there are such pods, and they may not be read
	NoLimits          GapKind = "no-limits"     // the dump has no quota or LimitRange at all
	NoRuntimeClass    GapKind = "no-runtime-class"
	NoNamespaceLabels GapKind = "no-namespace-labels"
	VolumeUnchecked   GapKind = "volume-unchecked"
	OtherScheduler    GapKind = "other-scheduler"
	DeviceClaims      GapKind = "device-claims"
	LargerPod         GapKind = "larger-pod"      // the cluster refused more than the template asks for
	OtherRefusal      GapKind = "other-refusal"   // in words that are not recognised
	UnreadKind        GapKind = "unread-kind"     // the owner is known only by its events
	Queue             GapKind = "queue"           // Kueue must admit it, and its queues cannot be seen
	QueueRule         GapKind = "queue-rule"      // Detail is a QueueSetting
	WhichQueue        GapKind = "which-queue"     // a planned job names none of those in Detail
	OutsideQuota      GapKind = "outside-quota"   // one that is not the namespace's has refused a pod; Detail has the words
	PresentTrouble    GapKind = "present-trouble" // the job has some that another size may not mend; Detail has the cluster's words
	Disagreement      GapKind = "disagreement"    // the scheduler found no place where the dump shows one
)

// Gap is something that the dump lacks, or a rule that is not modelled.
type Gap struct {
	Kind   GapKind
	Detail string
}

func (s *situation) unmodelled() []Gap {
	c := s.cluster
	spec := s.pod.Spec
	var gaps []Gap
	add := func(applies bool, kind GapKind, detail string) {
		if applies {
			gaps = append(gaps, Gap{kind, detail})
		}
	}
	podsMissing := s.lacksOwnPods()
	hasOnlyOwnPods := len(c.space(s.pod.Namespace).pods) == c.counts[Pod]
	add(!c.sees(Node), NoNodes, "")
	add(podsMissing, NoPods, "")
	add(!podsMissing && c.sees(Node) && !c.Live && hasOnlyOwnPods, OneNamespace, "")
	add(c.sees(Node) && c.Only != "", OthersHidden, "")
	add(!c.seesLimits(), NoLimits, "")
	add(c.needsNamespaceLabels(s.pod), NoNamespaceLabels, "")
	add(spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName, OtherScheduler, spec.SchedulerName)
	add(s.claimed.isRough, DeviceClaims, "")
	add(s.passesQueue(), Queue, "")
	if s.passage != nil {
		gaps = append(gaps, s.queueGaps()...)
	}
	return gaps
}

// lacksOwnPods reports whether the job may have pods that were not read.
func (s *situation) lacksOwnPods() bool {
	c := s.cluster
	if s.unseen && !c.Live {
		return true
	}
	if c.Only != "" && string(c.Only) != s.pod.Namespace {
		return true
	}
	return !c.sees(Pod) && (c.Live || c.quotasCountPods())
}

// seesLimits takes either kind in a dump as a sign that both were asked for.
func (c *Cluster) seesLimits() bool {
	if c.Live {
		return c.sees(quotas.kind) && c.sees(limitRanges.kind)
	}
	return c.sees(quotas.kind) || c.sees(limitRanges.kind)
}

// quotasCountPods proves that there are pods.
func (c *Cluster) quotasCountPods() bool {
	return slices.ContainsFunc(c.spaces, func(s *space) bool {
		return slices.ContainsFunc(quotas.in(c, s.name), func(q *corev1.ResourceQuota) bool {
			used := amountsOf(q.Status.Used)
			return used[Pods] > 0 || used["requests.memory"] > 0 || used["limits.memory"] > 0
		})
	})
}

// addPlanGaps notes what a new size would meet besides the checks. present is the job as it is, if it exists.
func (s *situation) addPlanGaps(present Diagnosis, q Question) {
	s.undecided = s.passesQueue() || s.claimed.isRough
	own := s.cluster.LocalQueues(s.ref.Namespace)
	if s.ref.Kind == Namespace && s.passage == nil && len(own) > 0 && q.Queue != NoQueue {
		s.undecided = true
		s.gaps = append(s.gaps, Gap{WhichQueue, strings.Join(own, ", ")})
	}
	refused := slices.ContainsFunc(present.Reported, func(f quota.Finding) bool {
		return f.Cause == quota.OverQuota || f.Cause == quota.Policy
	})
	doubt := present.Doubt
	switch {
	case refused && !present.Lacks(NoLimits):
		s.undecided = true
		s.gaps = append(s.gaps, Gap{PresentTrouble, present.Said})
	case doubt != nil && doubt.stopsNewPods():
		s.undecided = true
		s.gaps = append(s.gaps, Gap{PresentTrouble, doubt.Said})
	case doubt != nil:
		s.gaps = append(s.gaps, Gap{PresentTrouble, doubt.Said})
	case s.cluster.sees(quotas.kind):
		said := s.cluster.outsideRefusal(s.pod.Namespace)
		if said != "" {
			s.gaps = append(s.gaps, Gap{OutsideQuota, said})
			s.undecided = s.undecided || slices.ContainsFunc(ReadMessage(said), func(f quota.Finding) bool {
				return f.Limit != nil && f.Used != nil && *f.Used+q.Sizes[f.Resource.Base()] > *f.Limit
			})
		}
	}
}
