package kube

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
)

// What Karpenter says of its NodePools and NodeClaims.

type poolSpec struct {
	Limits   corev1.ResourceList `json:"limits,omitempty"`
	Template struct {
		Metadata struct {
			Labels map[string]string `json:"labels,omitempty"`
		} `json:"metadata"`
		Spec struct {
			Taints       []corev1.Taint                   `json:"taints,omitempty"`
			Requirements []corev1.NodeSelectorRequirement `json:"requirements,omitempty"`
		} `json:"spec"`
	} `json:"template"`
}

type poolStatus struct {
	Resources corev1.ResourceList `json:"resources,omitempty"`
}

type claimStatus struct {
	Conditions []struct {
		Type    string `json:"type"`
		Status  string `json:"status"`
		Reason  string `json:"reason,omitempty"`
		Message string `json:"message,omitempty"`
	} `json:"conditions,omitempty"`
}

var (
	claimName = regexp.MustCompile(`\b(?:nodeclaim|machine)/([\w.-]+)`)
	poolLimit = regexp.MustCompile(`(?:exceed limits for|limits have been exhausted for) (?:nodepool|provisioner)(?::? "| \(NodePool=)?([\w.-]*)`)
)

// nominated follows the claim that Karpenter made for a pod. One that fails is deleted, and only its event is left.
func (c *Cluster) nominated(e *corev1.Event) Scaling {
	s := Scaling{State: Coming, Tried: true}
	name := claimName.FindStringSubmatch(e.Message)[1]
	i := strings.LastIndex(name, "-")
	if i > 0 {
		s.Pool = name[:i] // a claim is named after its pool
	}
	for _, failure := range c.eventsOf(nodeClaims.kind, &metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}) {
		if failure.Reason == "InsufficientCapacityError" {
			s = s.failing(failure.Message)
		}
	}
	claim := nodeClaims.get(c, "", name)
	if claim != nil {
		for _, condition := range claim.Status.Conditions {
			notLaunched := condition.Type == "Launched" && condition.Status != "True"
			if notLaunched && condition.Reason != "AwaitingReconciliation" && condition.Message != "" {
				s = s.failing(condition.Reason + ": " + condition.Message)
			}
		}
	}
	return s
}

// unprovisioned reads why Karpenter made no claim. For a while after a failure it counts that machine as not offered.
func unprovisioned(before Scaling, e *corev1.Event) Scaling {
	m := poolLimit.FindStringSubmatch(e.Message)
	offering := strings.Contains(e.Message, "offering")
	switch {
	case m != nil:
		return Scaling{State: AtMaximum, Pool: m[1], Said: e.Message, novel: true}
	case offering && before.failed():
		return before
	case offering:
		return Scaling{State: Failing, Said: e.Message, novel: true}
	default:
		return Scaling{State: CannotServe, Said: e.Message}
	}
}

// karpenterOutlook is for a pod that Karpenter has not spoken of. Which machines a pool can get is the cloud's to say.
func (c *Cluster) karpenterOutlook(pod *corev1.Pod) (s Scaling) {
	for _, pool := range nodePools.in(c, "") {
		if !mayTake(pool.Name, pool.Spec, pod) {
			continue
		}
		limits := amountsOf(pool.Spec.Limits)
		used := amountsOf(pool.Status.Resources)
		s = Scaling{State: MayGrow, Pool: pool.Name, novel: true}
		for r, limit := range limits {
			asked := demandOf(pod)[r]
			applies := limit > 0 || asked > 0
			if applies && used[r].Plus(max(asked, 1)) > limit {
				s.State = AtMaximum
			}
		}
		if s.State == MayGrow {
			break
		}
	}
	return s
}

// mayTake goes by taints and the node selector. A label that the pool leaves open can only come from the cloud.
func mayTake(name string, pool poolSpec, pod *corev1.Pod) bool {
	_, repelled := untolerated(pod, pool.Template.Spec.Taints)
	if repelled {
		return false
	}
	for key, value := range pod.Spec.NodeSelector {
		fixed, isFixed := pool.Template.Metadata.Labels[key]
		if key == "karpenter.sh/nodepool" {
			fixed = name
			isFixed = true
		}
		rules := slices.DeleteFunc(slices.Clone(pool.Template.Spec.Requirements), func(r corev1.NodeSelectorRequirement) bool { return r.Key != key })
		if isFixed && fixed != value {
			return false
		}
		if len(rules) > 0 && forbids(rules, key, value) {
			return false
		}
		if !isFixed && len(rules) == 0 && !isCloudLabel(key) {
			return false
		}
	}
	return true
}

// forbids is false for rules that cannot be parsed.
func forbids(rules []corev1.NodeSelectorRequirement, key, value string) bool {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{key: value}}}
	selector := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: rules}}}
	allowed, err := scheduling.MatchNodeSelectorTerms(node, selector)
	return err == nil && !allowed
}

func isCloudLabel(key string) bool {
	return strings.Contains(key, "kubernetes.io/") || strings.Contains(key, "karpenter.") || strings.Contains(key, "k8s.")
}
