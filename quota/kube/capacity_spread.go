package kube

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quotabot/quotabot/quota"
)

// spreadCount is how many pods of a kind each domain has, under one constraint.
type spreadCount struct {
	corev1.TopologySpreadConstraint
	self int // 1 if the pod is of that kind itself

	present   map[string]bool // the domains of the present nodes
	counts    map[string]int  // of those that have any, and of the added ones
	domains   int
	withCount map[int]int // how many domains have each count
	least     int
}

func (r *podRules) countSpread(constraint corev1.TopologySpreadConstraint) *spreadCount {
	takesPart := spreadsOver(constraint, r.pod)
	s := &spreadCount{TopologySpreadConstraint: constraint, counts: map[string]int{}, present: r.presentDomains(constraint, takesPart)}
	s.domains = len(s.present)
	s.withCount = map[int]int{0: s.domains}
	note := func(w quota.Worker, pods int) {
		d, has := r.domainOf(w, constraint.TopologyKey)
		if has && takesPart(r.node(w)) {
			s.add(d.value, pods)
		}
	}
	for _, w := range r.added {
		note(w, 0)
	}
	selector := selectorOf(constraint.LabelSelector, labels.Set(r.pod.Labels), constraint.MatchLabelKeys, nil)
	if selector.Empty() {
		return s
	}
	if selector.Matches(r.own.labels) {
		s.self = 1
	}
	for _, group := range r.podsIn(r.pod.Namespace) {
		if !selector.Matches(group.labels) {
			continue
		}
		for _, w := range group.workers {
			note(w, 1)
		}
	}
	return s
}

func (r *podRules) presentDomains(constraint corev1.TopologySpreadConstraint, takesPart func(*host) bool) map[string]bool {
	key := fmt.Sprint(constraint.TopologyKey, honoursAffinity(constraint), honoursTaints(constraint))
	if r.static.domains[key] == nil {
		present := map[string]bool{}
		for _, n := range r.cluster.nodes {
			if value, has := n.Labels[constraint.TopologyKey]; has && takesPart(n) {
				present[value] = true
			}
		}
		r.static.domains[key] = present
	}
	return r.static.domains[key]
}

func (s *spreadCount) knows(value string) bool {
	_, isCounted := s.counts[value]
	return isCounted || s.present[value]
}

func (s *spreadCount) add(value string, pods int) {
	if !s.knows(value) {
		s.domains++
		s.withCount[0]++
		s.least = 0
	}
	s.withCount[s.counts[value]]--
	s.counts[value] += pods
	s.withCount[s.counts[value]]++
	for s.withCount[s.least] == 0 {
		s.least++
	}
}

// isCrowded tells whether one more pod would put a domain over the allowed skew. A new domain never is.
func (s *spreadCount) isCrowded(value string) bool {
	least := s.least
	if s.domains < orOne(s.MinDomains) {
		least = 0
	}
	return s.knows(value) && s.counts[value]+s.self-least > int(s.MaxSkew)
}
