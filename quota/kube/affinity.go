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
	affinity := pod.Spec.Affinity
	if affinity == nil {
		return nil, nil
	}
	if affinity.PodAffinity != nil {
		attracts = affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if affinity.PodAntiAffinity != nil {
		repels = affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return attracts, repels
}

// selectorOf narrows a selector by the owner's own values for some keys. One that is missing or invalid selects nothing.
func selectorOf(selector *metav1.LabelSelector, owner labels.Labels, sameKeys, otherKeys []string) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	for operator, keys := range map[selection.Operator][]string{selection.In: sameKeys, selection.NotIn: otherKeys} {
		for _, key := range keys {
			value, has := owner.Lookup(key)
			if !has {
				continue
			}
			requirement, err := labels.NewRequirement(key, operator, []string{value})
			if err == nil {
				parsed = parsed.Add(*requirement)
			}
		}
	}
	return parsed
}

// podTerm is an affinity term, ready to match.
type podTerm struct {
	key      string
	selector labels.Selector
	matches  func(namespace string, of labels.Labels) bool
}

// podTerms readies the terms of a pod that has these labels and this namespace.
func (c *Cluster) podTerms(namespace string, owner labels.Labels, terms []corev1.PodAffinityTerm) []podTerm {
	var ready []podTerm
	for _, term := range terms {
		selector := selectorOf(term.LabelSelector, owner, term.MatchLabelKeys, term.MismatchLabelKeys)
		byLabel := selectorOf(term.NamespaceSelector, owner, nil, nil)
		byName := term.Namespaces
		if len(byName) == 0 && term.NamespaceSelector == nil {
			byName = []string{namespace}
		}
		ready = append(ready, podTerm{term.TopologyKey, selector, func(namespace string, of labels.Labels) bool {
			if slices.Contains(byName, namespace) || byLabel.Empty() {
				return selector.Matches(of)
			}
			return term.NamespaceSelector != nil && selector.Matches(of) && byLabel.Matches(c.namespaceLabels(namespace))
		}})
	}
	return ready
}

func (c *Cluster) namespaceLabels(name string) labels.Set {
	own := labels.Set{corev1.LabelMetadataName: name}
	namespace := namespaces.get(c, "", name)
	if namespace != nil {
		return labels.Merge(namespace.Labels, own)
	}
	return own
}

// reachesOthers reports whether a term may be about the pods of other namespaces than its own.
func reachesOthers(t corev1.PodAffinityTerm) bool {
	return len(t.Namespaces) > 0 || t.NamespaceSelector != nil
}

// repelledBy finds the domains that other pods' rules keep a pod out of. Another tenant's rule is not shown, so each
// has an empty text.
func (c *Cluster) repelledBy(newcomer *corev1.Pod, nodes []*host) map[domain]string {
	type siblings struct {
		*sharedPodFields
		*podState
	}
	shunned := map[domain]string{}
	keysOf := map[siblings][]string{}
	for _, n := range nodes {
		for _, other := range n.repelling {
			if other.namespace != newcomer.Namespace && !slices.ContainsFunc(other.rare.repels, reachesOthers) {
				continue
			}
			keys, known := keysOf[siblings{other.sharedPodFields, other.podState}]
			if !known {
				for _, term := range c.podTerms(other.namespace, other.labels, other.rare.repels) {
					if term.matches(newcomer.Namespace, labels.Set(newcomer.Labels)) {
						keys = append(keys, term.key)
					}
				}
				keysOf[siblings{other.sharedPodFields, other.podState}] = keys
			}
			for _, key := range keys {
				d, has := domainOf(n.Node, key)
				if has {
					shunned[d] = ""
				}
			}
		}
	}
	return shunned
}

// affinityFilter keeps the pod near the pods that it needs, and away from those that it repels or that repel it.
func (c *Cluster) affinityFilter(pod *corev1.Pod, nodes []*host) filter {
	own := labels.Set(pod.Labels)
	attractTerms, repelTerms := requiredTerms(pod)
	attracts := c.podTerms(pod.Namespace, own, attractTerms)
	repels := c.podTerms(pod.Namespace, own, repelTerms)
	matchesAll := func(namespace string, of labels.Labels) bool {
		return !slices.ContainsFunc(attracts, func(t podTerm) bool { return !t.matches(namespace, of) })
	}
	wanted := map[domain]bool{}
	shunned := c.repelledBy(pod, nodes)
	for i := 0; i < len(nodes) && len(attracts)+len(repels) > 0; i++ {
		for _, other := range nodes[i].pods {
			for _, term := range attracts {
				if other.node == "" || !matchesAll(other.namespace, &other.labels) {
					break
				}
				d, has := domainOf(nodes[i].Node, term.key)
				if has {
					wanted[d] = true
				}
			}
			for _, term := range repels {
				if !term.matches(other.namespace, &other.labels) {
					continue
				}
				d, has := domainOf(nodes[i].Node, term.key)
				if has {
					shunned[d] = max(shunned[d], term.selector.String())
				}
			}
		}
	}
	// The first pod of a group that keeps together may go anywhere.
	isFirstOfGroup := matchesAll(pod.Namespace, own)
	return func(n *host) *quota.Bar {
		for _, term := range attracts {
			d, has := domainOf(n.Node, term.key)
			mayGoAnywhere := len(wanted) == 0 && isFirstOfGroup
			if !has || !wanted[d] && !mayGoAnywhere {
				return &quota.Bar{Rule: PodAffinity, Detail: term.selector.String(), Lasting: !has || !isFirstOfGroup}
			}
		}
		if len(shunned) == 0 {
			return nil
		}
		var bar *quota.Bar
		for key, value := range n.Labels {
			text, is := shunned[domain{key, value}]
			if is && (bar == nil || text > bar.Detail) {
				bar = &quota.Bar{Rule: PodRepulsion, Detail: text}
			}
		}
		return bar
	}
}

// needsNamespaceLabels reports whether the pod picks namespaces by labels that the dump does not hold.
func (c *Cluster) needsNamespaceLabels(pod *corev1.Pod) bool {
	attracts, repels := requiredTerms(pod)
	return !c.sees(Namespace) && slices.ContainsFunc(slices.Concat(attracts, repels), func(t corev1.PodAffinityTerm) bool {
		requirements, _ := selectorOf(t.NamespaceSelector, labels.Set(pod.Labels), nil, nil).Requirements()
		return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
	})
}
