package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quotabot/quotabot/quota"
)

// fleet is the nodes, and those that a packing adds to them.
type fleet struct {
	cluster *Cluster
	kinds   []quota.WorkerKind
	models  []*host // a new node of each kind, with nothing on it but what comes with every node
	added   []quota.Worker
	ports   map[int][]corev1.ContainerPort // that pods have been given, by worker

	// These are by namespace. running is filled in when a rule first asks about one, and planned as batches are placed.
	running, planned map[string][]*podGroup
	// repelling has the pods that keep others away. Those whose rules reach other namespaces are under "".
	repelling map[string][]*podGroup
	static    map[string]*staticRules
}

// podGroup is pods with the same labels and rules, and where they are.
type podGroup struct {
	namespace string
	labels    labels.Labels
	repels    []podTerm
	workers   []quota.Worker
}

// poolLabels name a node's pool or its type, the most telling first.
var poolLabels = []string{
	"karpenter.sh/nodepool", "cloud.google.com/gke-nodepool", "eks.amazonaws.com/nodegroup", "kubernetes.azure.com/agentpool", "agentpool",
	"pool", "nodepool", "node-pool",
}

// newFleet sorts the nodes into kinds by all that the pods of some batches could tell apart.
func (c *Cluster) newFleet(pods []*corev1.Pod) *fleet {
	f := &fleet{
		cluster: c, ports: map[int][]corev1.ContainerPort{}, static: map[string]*staticRules{},
		running: map[string][]*podGroup{}, planned: map[string][]*podGroup{}, repelling: map[string][]*podGroup{},
	}
	keys := c.labelsAskedOf(pods)
	var signatures []string
	alike := map[string][]*host{}
	for _, n := range c.nodes {
		if slices.ContainsFunc(n.Spec.Taints, isControlPlane) {
			continue
		}
		signature := signatureOf(n, keys)
		if alike[signature] == nil {
			signatures = append(signatures, signature)
		}
		alike[signature] = append(alike[signature], n)
	}
	for _, signature := range signatures {
		model := newNodeLike(mostUsual(alike[signature]))
		f.models = append(f.models, model)
		_, reserved := untolerated(&corev1.Pod{}, model.Spec.Taints)
		f.kinds = append(f.kinds, quota.WorkerKind{Name: kindName(model, keys), Size: model.size, Present: len(alike[signature]), Reserved: reserved})
	}
	f.findRepelling()
	return f
}

// labelsAskedOf lists the labels of nodes that some pods' rules go by, but for the one that every node has its own of.
func (c *Cluster) labelsAskedOf(pods []*corev1.Pod) []string {
	keys := map[string]bool{}
	for _, pod := range pods {
		for key := range pod.Spec.NodeSelector {
			keys[key] = true
		}
		terms := slices.Clone(requiredNodeTerms(pod))
		for _, volume := range c.volumesOf(pod) {
			keys[corev1.LabelTopologyZone] = true
			if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
				terms = append(terms, affinity.Required.NodeSelectorTerms...)
			}
		}
		for _, term := range terms {
			for _, e := range term.MatchExpressions {
				keys[e.Key] = true
			}
		}
		attracts, repels := requiredTerms(pod)
		for _, term := range slices.Concat(attracts, repels) {
			keys[term.TopologyKey] = true
		}
		for _, constraint := range hardSpreads(pod) {
			keys[constraint.TopologyKey] = true
		}
	}
	delete(keys, corev1.LabelHostname)
	return slices.Sorted(maps.Keys(keys))
}

func (c *Cluster) volumesOf(pod *corev1.Pod) (bound []*corev1.PersistentVolume) {
	for _, name := range claimNames(pod) {
		claim := claims.get(c, pod.Namespace, name)
		if claim == nil {
			continue
		}
		if volume := volumes.get(c, "", claim.Spec.VolumeName); volume != nil {
			bound = append(bound, volume)
		}
	}
	return bound
}

// signatureOf is the same for nodes of one kind. Their memory often differs by a few pages, and their disks by more.
func signatureOf(n *host, keys []string) string {
	var signature strings.Builder
	size := amountsOf(n.Status.Allocatable)
	size[quota.Memory] = (size[quota.Memory] + quota.GiB/2) / quota.GiB
	delete(size, "ephemeral-storage")
	for _, r := range size.Resources() {
		if size[r] > 0 {
			fmt.Fprintf(&signature, "%s=%d ", r, size[r])
		}
	}
	for _, key := range slices.Concat(poolLabels, []string{corev1.LabelInstanceTypeStable}, keys) {
		if value, has := n.Labels[key]; has {
			signature.WriteString(key + "=" + value + " ")
		}
	}
	var taints []string
	for _, taint := range lastingTaints(n.Node) {
		taints = append(taints, taint.ToString())
	}
	slices.Sort(taints)
	return signature.String() + strings.Join(taints, " ")
}

// lastingTaints leaves out those that tell how one node is doing, which a new one would not have.
func lastingTaints(node *corev1.Node) []corev1.Taint {
	passing := []string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption", "karpenter.sh/unregistered"}
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool {
		isStarting := strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/")
		return closesNode(t) || isStarting || slices.Contains(passing, t.Key) || t.Effect == corev1.TaintEffectPreferNoSchedule
	})
}

// mostUsual picks a node that offers what most of its kind do, once their DaemonSets have had their share. Of several
// such sizes it takes the smallest.
func mostUsual(nodes []*host) *host {
	type size struct{ memory, cpu, pods quota.Amount }
	sizeOf := func(n *host) size { return size{n.size[quota.Memory], n.size[quota.CPU], n.size[Pods]} }
	counts := map[size]int{}
	for _, n := range nodes {
		counts[sizeOf(n)]++
	}
	return slices.MinFunc(nodes, func(one, other *host) int {
		a, b := sizeOf(one), sizeOf(other)
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a.memory, b.memory), cmp.Compare(a.cpu, b.cpu), cmp.Compare(a.pods, b.pods))
	})
}

// newName is that of no node, so that nothing which is tied to one takes a new node for it.
const newName = "(new)"

func newNodeLike(n *host) *host {
	node := n.DeepCopy()
	node.Name = newName
	node.Labels = maps.Collect(maps.All(n.Labels))
	node.Labels[corev1.LabelHostname] = newName
	node.Spec.Unschedulable = false
	node.Spec.Taints = lastingTaints(n.Node)
	daemons := slices.DeleteFunc(slices.Clone(n.pods), func(p *pod) bool { return !p.partOfNode })
	return (&host{Node: node, name: newName}).holding(daemons)
}

// kindName has a node's pool, its type, and the labels and taints by which the waiting pods tell it from others.
func kindName(n *host, keys []string) string {
	const most = 3
	var parts []string
	pool := slices.IndexFunc(poolLabels, func(key string) bool { return n.Labels[key] != "" })
	if pool >= 0 {
		parts = append(parts, n.Labels[poolLabels[pool]])
	}
	if instance := n.Labels[corev1.LabelInstanceTypeStable]; instance != "" {
		parts = append(parts, instance)
	}
	for _, key := range keys {
		value, has := n.Labels[key]
		if has && !slices.Contains(parts, value) && key != corev1.LabelOSStable {
			parts = append(parts, key[strings.LastIndex(key, "/")+1:]+"="+value)
		}
	}
	if len(parts) == 0 && len(n.Spec.Taints) > 0 {
		parts = append(parts, "tainted "+n.Spec.Taints[0].Key)
	}
	return strings.Join(parts[:min(len(parts), most)], ", ")
}

// node is a worker's own, or the model of its kind.
func (f *fleet) node(w quota.Worker) *host {
	if w.Added {
		return f.models[w.Kind]
	}
	return f.cluster.nodes[w.Number]
}

// domainOf makes each added worker a host of its own.
func (f *fleet) domainOf(w quota.Worker, key string) (domain, bool) {
	if w.Added && key == corev1.LabelHostname {
		return domain{key, fmt.Sprint(newName, w.Number)}, true
	}
	return domainOf(f.node(w).Node, key)
}

// findRepelling gathers the placed pods that keep others away.
func (f *fleet) findRepelling() {
	type siblings struct {
		*sharedPodFields
		*rarePodFields
	}
	groups := map[siblings]*podGroup{}
	for i, n := range f.cluster.nodes {
		for _, p := range n.repelling {
			key := siblings{p.sharedPodFields, p.rare}
			if groups[key] == nil {
				groups[key] = &podGroup{namespace: p.namespace, labels: p.labels, repels: f.cluster.podTerms(p.namespace, p.labels, p.rare.repels)}
				f.addRepelling(groups[key], p.rare.repels)
			}
			groups[key].workers = append(groups[key].workers, quota.Worker{Number: i})
		}
	}
}

func (f *fleet) addRepelling(group *podGroup, terms []corev1.PodAffinityTerm) {
	reach := group.namespace
	if slices.ContainsFunc(terms, reachesOthers) {
		reach = ""
	}
	f.repelling[reach] = append(f.repelling[reach], group)
}

// podsIn lists a namespace's pods that are on a node, or have been put on one.
func (f *fleet) podsIn(namespace string) []*podGroup {
	return slices.Concat(f.runningIn(namespace), f.planned[namespace])
}

func (f *fleet) runningIn(namespace string) []*podGroup {
	if groups, known := f.running[namespace]; known {
		return groups
	}
	var groups []*podGroup
	bySiblings := map[*sharedPodFields]*podGroup{}
	for _, p := range f.cluster.space(namespace).pods {
		i, isPlaced := sorted[*host](f.cluster.nodes).find(p.node)
		if !isPlaced || p.finished {
			continue
		}
		group := bySiblings[p.sharedPodFields]
		if group == nil {
			group = &podGroup{namespace: namespace, labels: p.labels}
			bySiblings[p.sharedPodFields] = group
			groups = append(groups, group)
		}
		group.workers = append(group.workers, quota.Worker{Number: i})
	}
	f.running[namespace] = groups
	return groups
}

// podsFor lists the pods of the namespaces that a pod's term may reach.
func (f *fleet) podsFor(own string, term corev1.PodAffinityTerm) (groups []*podGroup) {
	if !reachesOthers(term) {
		return f.podsIn(own)
	}
	for _, s := range f.cluster.spaces {
		if term.NamespaceSelector != nil || slices.Contains(term.Namespaces, s.name) {
			groups = append(groups, f.podsIn(s.name)...)
		}
	}
	return groups
}
