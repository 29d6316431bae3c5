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

var claimName = regexp.MustCompile(`\b(?:nodeclaim|machine)/([\w.-]+)`)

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
			s = s.alsoFailing(failure.Message)
		}
	}
	claim := nodeClaims.get(c, "", name)
	if claim != nil {
		for _, condition := range claim.Status.Conditions {
			notLaunched := condition.Type == "Launched" && condition.Status != "True"
			if notLaunched && condition.Reason != "AwaitingReconciliation" && condition.Message != "" {
				s = s.alsoFailing(condition.Reason + ": " + condition.Message)
			}
		}
	}
	return s
}

// unprovisioned reads why Karpenter made no claim. Its event joins an error for each pool, and the most hopeful counts.
func (c *Cluster) unprovisioned(before Scaling, e *corev1.Event, pod *corev1.Pod) Scaling {
	var noType, passing bool
	for reason := range strings.SplitSeq(e.Message, "; ") {
		m := poolLimit.Groups(reason)
		// Karpenter looks at a pool's limits before its taints and labels.
		if m != nil && c.mayUse(m[1], pod) {
			return Scaling{State: AtMaximum, Pool: m[1], Said: e.Message, novel: true}
		}
		noType = noType || strings.Contains(reason, "no instance type") || strings.Contains(reason, "filtered out all")
		passing = passing || strings.Contains(reason, "offering") && !noTypeSuits.In(reason)
	}
	switch {
	case (noType || passing) && before.failed(): // for a while after a failure it counts that machine as not offered
		return before
	case passing:
		return Scaling{State: Failing, Said: e.Message, novel: true}
	default:
		return Scaling{State: CannotServe, Said: e.Message}
	}
}

// mayUse is true of a pool that is not known.
func (c *Cluster) mayUse(name string, pod *corev1.Pod) bool {
	pool := nodePools.get(c, "", name)
	return pool == nil || mayTake(name, pool.Spec, pod)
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

// mayTake goes by taints, the node selector and the required node affinity.
func mayTake(name string, pool poolSpec, pod *corev1.Pod) bool {
	_, repelled := untolerated(pod, pool.Template.Spec.Taints)
	if repelled {
		return false
	}
	for key, value := range pod.Spec.NodeSelector {
		if !pool.label(name, key).mayBe(value) {
			return false
		}
	}
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return true
	}
	fails := func(r corev1.NodeSelectorRequirement) bool { return !pool.label(name, r.Key).mayMeet(r) }
	terms := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	return slices.ContainsFunc(terms, func(term corev1.NodeSelectorTerm) bool { return !slices.ContainsFunc(term.MatchExpressions, fails) })
}

// poolLabel is what a pool says of one label of its nodes.
type poolLabel struct {
	key   string
	rules []corev1.NodeSelectorRequirement
}

func (p poolSpec) label(poolName, key string) poolLabel {
	rules := slices.DeleteFunc(slices.Clone(p.Template.Spec.Requirements), func(r corev1.NodeSelectorRequirement) bool { return r.Key != key })
	fixed, isFixed := p.Template.Metadata.Labels[key]
	if key == "karpenter.sh/nodepool" {
		fixed = poolName
		isFixed = true
	}
	if isFixed {
		rules = append(rules, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{fixed}})
	}
	return poolLabel{key, rules}
}

// mayBe reports whether a node may have a value. A label that the pool leaves open can only come from the cloud.
func (l poolLabel) mayBe(value string) bool {
	if len(l.rules) == 0 {
		return isCloudLabel(l.key)
	}
	return !forbids(l.rules, l.key, value)
}

// mayMeet is true where it cannot be told.
func (l poolLabel) mayMeet(wanted corev1.NodeSelectorRequirement) bool {
	if wanted.Operator == corev1.NodeSelectorOpIn {
		return slices.ContainsFunc(wanted.Values, l.mayBe)
	}
	listed := slices.IndexFunc(l.rules, func(r corev1.NodeSelectorRequirement) bool { return r.Operator == corev1.NodeSelectorOpIn })
	if listed >= 0 {
		return slices.ContainsFunc(l.rules[listed].Values, func(value string) bool {
			return !forbids([]corev1.NodeSelectorRequirement{wanted}, l.key, value)
		})
	}
	mayBeMissing := wanted.Operator == corev1.NodeSelectorOpNotIn || wanted.Operator == corev1.NodeSelectorOpDoesNotExist
	return mayBeMissing || len(l.rules) > 0 || isCloudLabel(l.key)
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
