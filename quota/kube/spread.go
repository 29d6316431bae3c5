package kube

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/quotabot/quotabot/quota"
)

// spreadFilter keeps the pod out of the domains that already have too many of its kind.
func spreadFilter(pod *corev1.Pod, nodes []*host) filter {
	constraints := hardSpreads(pod)
	if len(constraints) == 0 {
		return func(*host) *quota.Bar { return nil }
	}
	missingKey := func(n *host) int {
		return slices.IndexFunc(constraints, func(c corev1.TopologySpreadConstraint) bool {
			_, has := n.Labels[c.TopologyKey]
			return !has
		})
	}
	labelled := slices.DeleteFunc(slices.Clone(nodes), func(n *host) bool { return missingKey(n) >= 0 })
	var crowded []func(*host) bool
	for _, constraint := range constraints {
		crowded = append(crowded, crowdedUnder(constraint, pod, labelled))
	}
	return func(n *host) *quota.Bar {
		if i := missingKey(n); i >= 0 {
			return &quota.Bar{Rule: SpreadLabel, Detail: constraints[i].TopologyKey, Lasting: true}
		}
		for i, isCrowded := range crowded {
			if isCrowded(n) {
				return &quota.Bar{Rule: Spread, Detail: constraints[i].TopologyKey}
			}
		}
		return nil
	}
}

func hardSpreads(pod *corev1.Pod) []corev1.TopologySpreadConstraint {
	return slices.DeleteFunc(slices.Clone(pod.Spec.TopologySpreadConstraints), func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable != corev1.DoNotSchedule
	})
}

func honoursAffinity(c corev1.TopologySpreadConstraint) bool {
	return c.NodeAffinityPolicy == nil || *c.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor
}

func honoursTaints(c corev1.TopologySpreadConstraint) bool {
	return c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor
}

// spreadsOver tells whether a node counts under a pod's constraint.
func spreadsOver(constraint corev1.TopologySpreadConstraint, pod *corev1.Pod) func(*host) bool {
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	return func(n *host) bool {
		matches, _ := affinity.Match(n.Node)
		_, repelled := untolerated(pod, n.Spec.Taints)
		return (matches || !honoursAffinity(constraint)) && (!repelled || !honoursTaints(constraint))
	}
}

// crowdedUnder tells whether one more pod on a node would put its domain over the allowed skew.
func crowdedUnder(constraint corev1.TopologySpreadConstraint, pod *corev1.Pod, nodes []*host) func(*host) bool {
	selector := selectorOf(constraint.LabelSelector, labels.Set(pod.Labels), constraint.MatchLabelKeys, nil)
	takesPart := spreadsOver(constraint, pod)
	counts := map[string]int{}
	for _, n := range nodes {
		if !takesPart(n) {
			continue
		}
		alike := 0
		for _, other := range n.pods {
			isNeighbour := other.namespace == pod.Namespace && !other.deleting
			if isNeighbour && !selector.Empty() && selector.Matches(&other.labels) {
				alike++
			}
		}
		counts[n.Labels[constraint.TopologyKey]] += alike
	}
	least := 0
	self := 0
	if len(counts) >= max(orOne(constraint.MinDomains), 1) {
		least = slices.Min(slices.Collect(maps.Values(counts)))
	}
	if selector.Matches(labels.Set(pod.Labels)) {
		self = 1
	}
	return func(n *host) bool {
		return counts[n.Labels[constraint.TopologyKey]]+self-least > int(constraint.MaxSkew)
	}
}
