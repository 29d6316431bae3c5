package kueue

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// Flavor is a kind of node. Kueue gives the pods that it admits its labels as a selector, and its tolerations.
type Flavor struct {
	Labels      map[string]string
	Taints      []corev1.Taint
	Tolerations []corev1.Toleration
	HasTopology bool // then Kueue looks at the nodes too
}

// Placement is the part of a pod that says where it may run.
type Placement struct {
	Selector    map[string]string
	Terms       []corev1.NodeSelectorTerm // of its required node affinity
	Tolerations []corev1.Toleration
}

// Untolerated finds a taint of the flavor that keeps a pod from it.
func (f Flavor) Untolerated(p Placement) (corev1.Taint, bool) {
	const comparisons = true
	repels := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	return scheduling.FindMatchingUntoleratedTaint(logr.Discard(), f.Taints, slices.Concat(p.Tolerations, f.Tolerations), repels, comparisons)
}

// Suits reports whether a pod may be given the flavor.
func (f Flavor) Suits(p Placement) bool {
	_, isRepelled := f.Untolerated(p)
	return !isRepelled && f.meetsSelector(p.Selector) && f.meetsTerms(p.Terms)
}

// meetsSelector passes over the keys that the flavor lacks, as meetsTerms does.
func (f Flavor) meetsSelector(selector map[string]string) bool {
	for key, wanted := range selector {
		value, has := f.Labels[key]
		if has && value != wanted {
			return false
		}
	}
	return true
}

func (f Flavor) meetsTerms(terms []corev1.NodeSelectorTerm) bool {
	if len(terms) == 0 {
		return true
	}
	var known corev1.NodeSelector
	for _, term := range terms {
		expressions := slices.DeleteFunc(slices.Clone(term.MatchExpressions), func(e corev1.NodeSelectorRequirement) bool {
			_, has := f.Labels[e.Key]
			return !has
		})
		if len(expressions) == 0 {
			return true
		}
		known.NodeSelectorTerms = append(known.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: expressions})
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: f.Labels}}
	matches, _ := nodeaffinity.NewLazyErrorNodeSelector(&known).Match(node) // a term that cannot be parsed matches nothing
	return matches
}
