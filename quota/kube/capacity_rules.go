package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quotabot/quotabot/quota"
)

// The scheduler's filters again, for many pods in turn. Those of nodes.go look at every node and pod for one newcomer;
// these keep counts, which each placement brings up to date.

// staticRules remembers which nodes pass the rules that go by labels and taints. Most pods have the same.
type staticRules struct {
	filter  func(*corev1.Node) bool
	passes  map[*host]bool
	domains map[string]*domainSet // that a spread counts, by its key and policies
}

func (f *fleet) staticRulesOf(pod *corev1.Pod) *staticRules {
	spec := corev1.PodSpec{NodeName: pod.Spec.NodeName, NodeSelector: pod.Spec.NodeSelector, Tolerations: pod.Spec.Tolerations}
	if pod.Spec.Affinity != nil {
		spec.Affinity = &corev1.Affinity{NodeAffinity: pod.Spec.Affinity.NodeAffinity}
	}
	for _, volume := range f.cluster.volumesOf(pod) {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: volume.Name})
	}
	key, _ := spec.Marshal() // it has nothing that could fail
	rules := f.static[string(key)]
	if rules == nil {
		static := staticFilter(pod)
		reachable := f.cluster.volumeFilter(pod)
		rules = &staticRules{passes: map[*host]bool{}, domains: map[string]*domainSet{}}
		rules.filter = func(n *corev1.Node) bool { return static(n) == nil && reachable(n) == nil }
		f.static[string(key)] = rules
	}
	return rules
}

func (s *staticRules) allow(n *host) bool {
	passes, known := s.passes[n]
	if !known {
		passes = s.filter(n.Node)
		s.passes[n] = passes
	}
	return passes
}

// podRules implements quota.Rules for pods that are alike.
type podRules struct {
	*fleet
	pod         *corev1.Pod
	static      *staticRules
	wantedPorts []corev1.ContainerPort
	portsTaken  filter

	// Begin sets the rest.
	own       *podGroup
	attracts  []podTerm
	wanted    map[domain]bool
	isOwnKind bool // it is among the pods that it wants to be near
	shunned   map[domain]bool
	shunKeys  []string // of those domains
	selfKeys  []string // by which it keeps away from its own like
	spreads   []*spreadCount
}

func (f *fleet) rulesOf(pod *corev1.Pod) *podRules {
	return &podRules{fleet: f, pod: pod, static: f.staticRulesOf(pod), wantedPorts: hostPorts(pod), portsTaken: portFilter(pod)}
}

// Suits implements quota.Rules.
func (r *podRules) Suits(kind int) bool {
	return r.static.allow(r.models[kind]) && r.portsTaken(r.models[kind]) == nil
}

// OneByOne implements quota.Rules. Other pods' rules can go by how many there are, too.
func (r *podRules) OneByOne() bool {
	return len(r.pod.Labels)+len(r.wantedPorts)+len(r.selfKeys)+len(r.spreads) > 0
}

// Begin implements quota.Rules.
func (r *podRules) Begin() {
	namespace := r.pod.Namespace
	own := labels.Set(r.pod.Labels)
	attractTerms, repelTerms := requiredTerms(r.pod)
	r.own = &podGroup{namespace: namespace, labels: own, repels: r.cluster.podTerms(namespace, own, repelTerms)}
	r.attracts = r.cluster.podTerms(namespace, own, attractTerms)
	r.wanted = map[domain]bool{}
	r.shunned = map[domain]bool{}
	r.isOwnKind = r.attractedBy(r.own)
	if len(attractTerms) > 0 {
		r.findWanted(r.podsFor(namespace, attractTerms[0]))
	}
	for i, term := range r.own.repels {
		for _, group := range r.podsFor(namespace, repelTerms[i]) {
			if term.matches(group.namespace, group.labels) {
				r.shun(term.key, group.workers...)
			}
		}
		if term.matches(namespace, own) {
			r.selfKeys = append(r.selfKeys, term.key)
		}
	}
	for _, group := range slices.Concat(r.repelling[namespace], r.repelling[""]) {
		for _, term := range group.repels {
			if term.matches(namespace, r.own.labels) {
				r.shun(term.key, group.workers...)
			}
		}
	}
	for _, constraint := range hardSpreads(r.pod) {
		r.spreads = append(r.spreads, r.countSpread(constraint))
	}
	r.planned[namespace] = append(r.planned[namespace], r.own)
	if len(r.own.repels) > 0 {
		r.addRepelling(r.own, repelTerms)
	}
}

func (r *podRules) attractedBy(group *podGroup) bool {
	return !slices.ContainsFunc(r.attracts, func(t podTerm) bool { return !t.matches(group.namespace, group.labels) })
}

func (r *podRules) findWanted(groups []*podGroup) {
	for _, group := range groups {
		if r.attractedBy(group) {
			r.want(group.workers...)
		}
	}
}

func (r *podRules) want(workers ...quota.Worker) {
	for _, term := range r.attracts {
		for _, w := range workers {
			if d, has := r.domainOf(w, term.key); has {
				r.wanted[d] = true
			}
		}
	}
}

func (r *podRules) shun(key string, workers ...quota.Worker) {
	if !slices.Contains(r.shunKeys, key) {
		r.shunKeys = append(r.shunKeys, key)
	}
	for _, w := range workers {
		if d, has := r.domainOf(w, key); has {
			r.shunned[d] = true
		}
	}
}

// Leave implements quota.Rules.
func (r *podRules) Leave(w quota.Worker) quota.Leave {
	n := r.node(w)
	if !r.static.allow(n) || r.portsTaken(n) != nil || r.portsGiven(w) || !r.isNearEnough(w) {
		return quota.Barred
	}
	for _, key := range r.shunKeys {
		if d, has := r.domainOf(w, key); has && r.shunned[d] {
			return quota.Barred
		}
	}
	leave := quota.Allowed
	for _, spread := range r.spreads {
		d, has := r.domainOf(w, spread.TopologyKey)
		if !has {
			return quota.Barred
		}
		if spread.isCrowded(d.value) {
			leave = quota.BarredForNow
		}
	}
	return leave
}

func (r *podRules) portsGiven(w quota.Worker) bool {
	return slices.ContainsFunc(r.wantedPorts, func(wanted corev1.ContainerPort) bool {
		return slices.ContainsFunc(r.ports[w.Number], func(given corev1.ContainerPort) bool { return portsClash(wanted, given) })
	})
}

// isNearEnough lets the first pod of a group that keeps together go anywhere.
func (r *podRules) isNearEnough(w quota.Worker) bool {
	mayGoAnywhere := len(r.wanted) == 0 && r.isOwnKind
	for _, term := range r.attracts {
		d, has := r.domainOf(w, term.key)
		if !has || !r.wanted[d] && !mayGoAnywhere {
			return false
		}
	}
	return true
}

// Placed implements quota.Rules.
func (r *podRules) Placed(w quota.Worker) {
	if w.Number == len(r.cluster.nodes)+len(r.added) {
		r.added = append(r.added, w)
	}
	r.own.workers = append(r.own.workers, w)
	if len(r.wantedPorts) > 0 {
		r.ports[w.Number] = append(r.ports[w.Number], r.wantedPorts...)
	}
	if r.isOwnKind {
		r.want(w)
	}
	for _, key := range r.selfKeys {
		r.shun(key, w)
	}
	for _, spread := range r.spreads {
		d, _ := r.domainOf(w, spread.TopologyKey)
		spread.add(d.value, spread.self)
	}
}
