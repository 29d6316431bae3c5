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

	earlier   map[string]bool // the domains that there were before the batch
	counts    map[string]int  // of those that have any
	domains   int
	withCount map[int]int // how many domains have each count
	least     int
}

func (r *podRules) countSpread(constraint corev1.TopologySpreadConstraint) *spreadCount {
	takesPart := spreadsOver(constraint, r.pod)
	s := &spreadCount{TopologySpreadConstraint: constraint, counts: map[string]int{}, earlier: r.domainsSoFar(constraint, takesPart)}
	s.domains = len(s.earlier)
	s.withCount = map[int]int{0: s.domains}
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
			d, has := r.domainOf(w, constraint.TopologyKey)
			if has && takesPart(r.node(w)) {
				s.add(d.value, 1)
			}
		}
	}
	return s
}

// domainSet is the domains of the first so many workers.
type domainSet struct {
	values  map[string]bool
	workers int
}

// domainsSoFar looks only at the workers that have been added since pods with the same rules last asked.
func (r *podRules) domainsSoFar(constraint corev1.TopologySpreadConstraint, takesPart func(*host) bool) map[string]bool {
	key := fmt.Sprint(constraint.TopologyKey, honoursAffinity(constraint), honoursTaints(constraint))
	if r.static.domains[key] == nil {
		r.static.domains[key] = &domainSet{values: map[string]bool{}}
	}
	set := r.static.domains[key]
	present := len(r.cluster.nodes)
	for ; set.workers < present+len(r.added); set.workers++ {
		w := quota.Worker{Number: set.workers}
		if w.Number >= present {
			w = r.added[w.Number-present]
		}
		if d, has := r.domainOf(w, constraint.TopologyKey); has && takesPart(r.node(w)) {
			set.values[d.value] = true
		}
	}
	return set.values
}

func (s *spreadCount) knows(value string) bool {
	_, isCounted := s.counts[value]
	return isCounted || s.earlier[value]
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
