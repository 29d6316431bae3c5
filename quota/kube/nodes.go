package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/quotabot/quotabot/quota"
)

// occupancy is the nodes once some pods are gone. The room that the scheduler has promised to pods of at least the
// newcomer's priority is taken too.
func (c *Cluster) occupancy(newcomer *corev1.Pod, gone []*corev1.Pod) []*host {
	isGone := setOf(gone).has
	arrivals := map[string][]*pod{}
	for _, p := range gone {
		arrivals[p.Spec.NodeName] = nil
	}
	waiting := c.hosts.get("")
	if waiting != nil {
		for _, p := range waiting.pods {
			if p.rare.nominated != "" && p.priority >= scheduling.PodPriority(newcomer) {
				arrivals[p.rare.nominated] = append(arrivals[p.rare.nominated], p)
			}
		}
	}
	nodes := slices.Clone(c.nodes)
	for name, pods := range arrivals {
		i, found := sorted[*host](nodes).find(name)
		if found {
			staying := slices.DeleteFunc(slices.Concat(nodes[i].pods, pods), isGone)
			nodes[i] = nodes[i].holding(staying)
		}
	}
	return nodes
}

// filter is one of the scheduler's rules, made ready for one pod. It returns nil for a node that passes.
type filter func(*host) *quota.Bar

// machines is the third gate: every node as the scheduler sees it for this pod.
func (c *Cluster) machines(pod *corev1.Pod, nodes []*host) []quota.Machine {
	static := staticFilter(pod)
	reachable := c.volumeFilter(pod)
	filters := []filter{
		func(n *host) *quota.Bar { return static(n.Node) },
		portFilter(pod),
		func(n *host) *quota.Bar { return reachable(n.Node) },
		spreadFilter(pod, nodes),
		c.affinityFilter(pod, nodes),
	}
	machines := make([]quota.Machine, len(nodes))
	for i, n := range nodes {
		m := quota.Machine{ID: quota.MachineID(n.Name), Size: n.size, Free: n.free}
		for _, f := range filters {
			bar := f(n)
			if bar == nil {
				continue
			}
			// The first bar counts, unless a later one outlasts it.
			if m.Bar == nil || bar.Lasting && !m.Bar.Lasting {
				m.Bar = bar
			}
		}
		machines[i] = m
	}
	return machines
}

// staticFilter holds the rules that need only a node's name, labels and taints, which is all that history keeps.
func staticFilter(pod *corev1.Pod) func(*corev1.Node) *quota.Bar {
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	return func(node *corev1.Node) *quota.Bar {
		if pod.Spec.NodeName != "" && pod.Spec.NodeName != node.Name {
			return &quota.Bar{Rule: OtherNode, Detail: pod.Spec.NodeName, Lasting: true}
		}
		// A pod that names its node never meets the scheduler, so neither a cordon nor a taint stops it being placed.
		taint, repelled := untolerated(pod, taintsOf(node))
		if repelled && pod.Spec.NodeName == "" {
			if taint.Key == corev1.TaintNodeUnschedulable {
				return &quota.Bar{Rule: Cordoned, Lasting: true}
			}
			condition, is := strings.CutPrefix(taint.Key, "node.kubernetes.io/")
			if is {
				return &quota.Bar{Rule: Unhealthy, Detail: condition, Lasting: true}
			}
			return &quota.Bar{Rule: Tainted, Detail: strings.TrimSuffix(taint.Key+"="+taint.Value, "="), Lasting: true}
		}
		matches, _ := affinity.Match(node)
		if !matches { // a term that cannot be parsed matches nothing
			return &quota.Bar{Rule: Selector, Detail: unmetLabels(pod, node), Lasting: true}
		}
		return nil
	}
}

// taintsOf counts a cordon as the taint that stands for it.
func taintsOf(node *corev1.Node) []corev1.Taint {
	if node.Spec.Unschedulable {
		return append([]corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}, node.Spec.Taints...)
	}
	return node.Spec.Taints
}

func untolerated(pod *corev1.Pod, taints []corev1.Taint) (corev1.Taint, bool) {
	const comparisons = true // a cluster without Gt and Lt would have refused a pod that uses them
	return scheduling.FindMatchingUntoleratedTaint(logr.Discard(), taints, pod.Spec.Tolerations, func(t *corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoSchedule || t.Effect == corev1.TaintEffectNoExecute
	}, comparisons)
}

func requiredNodeTerms(pod *corev1.Pod) []corev1.NodeSelectorTerm {
	a := pod.Spec.Affinity
	if a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// unmetLabels writes, as a label selector, the first of the pod's demands that the node does not meet.
func unmetLabels(pod *corev1.Pod, node *corev1.Node) string {
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		value, has := node.Labels[key]
		if !has || value != pod.Spec.NodeSelector[key] {
			return key + "=" + pod.Spec.NodeSelector[key]
		}
	}
	var unmet []string
	for _, term := range requiredNodeTerms(pod) {
		for _, e := range term.MatchExpressions {
			one := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{e}}}}
			matches, _ := scheduling.MatchNodeSelectorTerms(node, one)
			if !matches {
				unmet = append(unmet, selectorText(e))
				break
			}
		}
	}
	return strings.Join(unmet, " or ")
}

func selectorText(e corev1.NodeSelectorRequirement) string {
	switch {
	case e.Operator == corev1.NodeSelectorOpIn && len(e.Values) == 1:
		return e.Key + "=" + e.Values[0]
	case e.Operator == corev1.NodeSelectorOpExists:
		return e.Key
	case e.Operator == corev1.NodeSelectorOpDoesNotExist:
		return "!" + e.Key
	default:
		return fmt.Sprintf("%s %s (%s)", e.Key, strings.ToLower(string(e.Operator)), strings.Join(e.Values, ","))
	}
}

func hostPorts(pod *corev1.Pod) []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	for i, c := range containersOf(&pod.Spec) {
		for _, port := range c.Ports {
			if port.HostPort > 0 && (i < len(pod.Spec.Containers) || isSidecar(c)) {
				port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
				port.HostIP = cmp.Or(port.HostIP, anyAddress)
				ports = append(ports, port)
			}
		}
	}
	return ports
}

const anyAddress = "0.0.0.0"

func portsClash(a, b corev1.ContainerPort) bool {
	if a.HostPort != b.HostPort || a.Protocol != b.Protocol {
		return false
	}
	return a.HostIP == b.HostIP || a.HostIP == anyAddress || b.HostIP == anyAddress
}

func portFilter(pod *corev1.Pod) filter {
	wanted := hostPorts(pod)
	return func(n *host) *quota.Bar {
		for _, a := range wanted {
			for _, other := range n.pods {
				if slices.ContainsFunc(other.rare.ports, func(b corev1.ContainerPort) bool { return portsClash(a, b) }) {
					return &quota.Bar{Rule: HostPort, Detail: fmt.Sprint(a.HostPort), Lasting: other.partOfNode}
				}
			}
		}
		return nil
	}
}
