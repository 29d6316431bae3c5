package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/quotabot/quotabot/quota"
)

// domain is the nodes that share one value of a label: a zone, say, or one host.
type domain struct{ key, value string }

func domainOf(node *corev1.Node, key string) (domain, bool) {
	value, has := node.Labels[key]
	return domain{key, value}, has
}

func requiredTerms(pod *corev1.Pod) (attracts, repels []corev1.PodAffinityTerm) {
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		attracts = a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		repels = a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return attracts, repels
}

// selectorOf narrows a selector by the owner's own values for some keys. One that is missing or invalid selects nothing.
func selectorOf(selector *metav1.LabelSelector, owner *corev1.Pod, sameKeys, otherKeys []string) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	for operator, keys := range map[selection.Operator][]string{selection.In: sameKeys, selection.NotIn: otherKeys} {
		for _, key := range keys {
			if value, has := owner.Labels[key]; has {
				if requirement, err := labels.NewRequirement(key, operator, []string{value}); err == nil {
					parsed = parsed.Add(*requirement)
				}
			}
		}
	}
	return parsed
}

// podTerm is an affinity term, ready to match.
type podTerm struct {
	key     string
	text    string
	matches func(*corev1.Pod) bool
}

func (c *Cluster) podTerms(owner *corev1.Pod, terms []corev1.PodAffinityTerm) []podTerm {
	var ready []podTerm
	for _, term := range terms {
		selector := selectorOf(term.LabelSelector, owner, term.MatchLabelKeys, term.MismatchLabelKeys)
		byLabel := selectorOf(term.NamespaceSelector, owner, nil, nil)
		byName := term.Namespaces
		if len(byName) == 0 && term.NamespaceSelector == nil {
			byName = []string{owner.Namespace}
		}
		ready = append(ready, podTerm{term.TopologyKey, selector.String(), func(pod *corev1.Pod) bool {
			return selector.Matches(labels.Set(pod.Labels)) &&
				(slices.Contains(byName, pod.Namespace) || byLabel.Matches(c.namespaceLabels(pod.Namespace)))
		}})
	}
	return ready
}

func (c *Cluster) namespaceLabels(name string) labels.Set {
	own := labels.Set{corev1.LabelMetadataName: name}
	if namespace := c.namespaces[objectKey{name: name}]; namespace != nil {
		return labels.Merge(namespace.Labels, own)
	}
	return own
}

// affinityFilter keeps the pod near the pods that it needs, and away from those that it repels or that repel it.
func (c *Cluster) affinityFilter(pod *corev1.Pod, nodes []occupied) filter {
	attractTerms, repelTerms := requiredTerms(pod)
	attracts, repels := c.podTerms(pod, attractTerms), c.podTerms(pod, repelTerms)
	matchesAll := func(other *corev1.Pod) bool {
		return !slices.ContainsFunc(attracts, func(t podTerm) bool { return !t.matches(other) })
	}
	wanted, shunned := map[domain]bool{}, map[domain]string{}
	for _, n := range nodes {
		for _, other := range n.pods {
			for _, term := range attracts {
				if d, has := domainOf(n.Node, term.key); has && !unplaced(other) && matchesAll(other) {
					wanted[d] = true
				}
			}
			_, theirs := requiredTerms(other)
			for _, term := range c.podTerms(other, theirs) {
				if d, has := domainOf(n.Node, term.key); has && term.matches(pod) && shunned[d] == "" {
					shunned[d] = "" // another tenant's rule is not shown
				}
			}
			for _, term := range repels {
				if d, has := domainOf(n.Node, term.key); has && term.matches(other) {
					shunned[d] = term.text
				}
			}
		}
	}
	// The first pod of a group that keeps together may go anywhere.
	founder := matchesAll(pod)
	return func(n occupied) *quota.Bar {
		for _, term := range attracts {
			if d, has := domainOf(n.Node, term.key); !has || !wanted[d] && (len(wanted) > 0 || !founder) {
				return &quota.Bar{Rule: PodAffinity, Detail: term.text, Lasting: !has || !founder}
			}
		}
		var bar *quota.Bar
		for key, value := range n.Labels {
			if text, is := shunned[domain{key, value}]; is && (bar == nil || text > bar.Detail) {
				bar = &quota.Bar{Rule: PodRepulsion, Detail: text}
			}
		}
		return bar
	}
}

// needsNamespaceLabels reports whether the pod picks namespaces by labels that the dump does not hold.
func (c *Cluster) needsNamespaceLabels(pod *corev1.Pod) bool {
	attracts, repels := requiredTerms(pod)
	return len(c.namespaces) == 0 && slices.ContainsFunc(slices.Concat(attracts, repels), func(t corev1.PodAffinityTerm) bool {
		requirements, _ := selectorOf(t.NamespaceSelector, pod, nil, nil).Requirements()
		return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
	})
}
