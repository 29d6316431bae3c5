package kube

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// QuotaUse is one line of a ResourceQuota.
type QuotaUse struct {
	Quota       string
	Resource    quota.Resource
	Used, Limit quota.Amount
	Holders     []quota.Standing
}

// NamespaceStatus is a namespace's use against its limits.
type NamespaceStatus struct {
	Namespace quota.Scope
	Quotas    []QuotaUse
	Caps      quota.Amounts // for each container
	Stuck     []Ref
	AsOf      time.Time
}

// NamespaceStatus lists a namespace's quotas and who holds them.
func (c *Cluster) NamespaceStatus(namespace quota.Scope) NamespaceStatus {
	status := NamespaceStatus{Namespace: namespace, Caps: quota.Amounts{}, AsOf: c.AsOf}
	status.Stuck = c.stuck(func(r Ref) bool { return r.Namespace == namespace })
	for _, l := range c.ledgers(string(namespace), nil) {
		for _, r := range l.hard.Resources() {
			status.Quotas = append(status.Quotas, QuotaUse{l.quota.Name, r, l.used[r], l.hard[r], c.holders(l.quota, r, nil)})
		}
	}
	for _, limitRange := range c.limitRanges.in(string(namespace)) {
		for r, most := range capsOf(limitRange, ContainerMax) {
			status.Caps[r] = min(most, cmp.Or(status.Caps[r], most))
		}
	}
	return status
}

// Status is the whole cluster's room.
type Status struct {
	Nodes, Open          int // Open nodes take any job: they have no taint or cordon
	Size, Free, Roomiest quota.Amounts
	Tenants              []quota.Standing // by memory
	Stuck                []Ref
	AsOf                 time.Time
}

// Status adds up the nodes that take any job.
func (c *Cluster) Status() Status {
	status := Status{
		Nodes: len(c.nodes), Size: quota.Amounts{}, Free: quota.Amounts{}, Roomiest: quota.Amounts{},
		Tenants: c.tenants(quota.Memory), Stuck: c.stuck(func(Ref) bool { return true }), AsOf: c.AsOf,
	}
	static := staticFilter(&corev1.Pod{})
	for _, n := range c.occupancy(nil, nil) {
		if static(n.Node) == nil {
			status.Open++
			status.Size.Add(amountsOf(n.Status.Allocatable))
			for r, free := range n.room(anyPod) {
				status.Free[r], status.Roomiest[r] = status.Free[r].Plus(max(free, 0)), max(status.Roomiest[r], free)
			}
		}
	}
	return status
}

// Offered lists the resources that nodes offer, and that a job can ask for more or less of.
func (c *Cluster) Offered() []quota.Resource {
	all := quota.Amounts{}
	for _, node := range c.nodes {
		all.Add(amountsOf(node.Status.Allocatable))
	}
	delete(all, Pods)
	return all.Resources()
}

// stuck lists the jobs that have a pod without a node, or were refused one.
func (c *Cluster) stuck(wanted func(Ref) bool) []Ref {
	var refs []Ref
	for _, ref := range c.Jobs() {
		if !wanted(ref) || ref.Kind == ReplicaSet || ref.Kind == Pod && !unplaced(c.pods[objectKey{string(ref.Namespace), ref.Name}]) {
			continue
		}
		w, _ := c.workload(ref)
		active := w.active()
		lacksPod := (len(active) < w.wanted || w.lagging) && !w.unseen && (!w.nextRun || w.refusal != "")
		if w.ref == ref && w.ending == nil && w.hold == "" && (lacksPod || slices.ContainsFunc(active, unplaced)) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// holders adds up a quota's use by job.
func (c *Cluster) holders(q *corev1.ResourceQuota, r quota.Resource, gone []*corev1.Pod) []quota.Standing {
	used := map[quota.Scope]quota.Amount{}
	for _, pod := range c.pods.in(q.Namespace) {
		if inScope(q, pod) && !slices.Contains(gone, pod) {
			name := pod.Name
			if owner := metav1.GetControllerOf(pod); owner != nil {
				name = owner.Name
			}
			used[quota.Scope(name)] += amountsOf(chargesOf(pod))[r]
		}
	}
	return standingsOf(used)
}

// tenants adds up the room that each namespace takes on the nodes.
func (c *Cluster) tenants(r quota.Resource) []quota.Standing {
	used := map[quota.Scope]quota.Amount{}
	for _, pod := range c.pods {
		if !unplaced(pod) && !finished(pod) {
			used[quota.Scope(pod.Namespace)] += demandOf(pod)[r]
		}
	}
	return standingsOf(used)
}

func standingsOf(used map[quota.Scope]quota.Amount) []quota.Standing {
	var holdings []quota.Holding
	for holder, amount := range used {
		holdings = append(holdings, quota.Holding{Holder: holder, Used: amount})
	}
	return quota.Standings(0, holdings)
}

func limitTypeOf(rule quota.Rule) corev1.LimitType {
	if rule == PodMax {
		return corev1.LimitTypePod
	}
	return corev1.LimitTypeContainer
}

func capsOf(limitRange *corev1.LimitRange, rule quota.Rule) quota.Amounts {
	caps := quota.Amounts{}
	for _, item := range limitRange.Spec.Limits {
		if item.Type == limitTypeOf(rule) {
			caps.Add(amountsOf(item.Max))
		}
	}
	return caps
}

// Current returns the value that the cluster now has for the limit that a change would move.
func (c *Cluster) Current(change quota.Change) (quota.Amount, bool) {
	key, values := objectKey{string(change.Scope), change.Name}, quota.Amounts{}
	switch {
	case change.Kind == quota.TotalQuota && c.quotas[key] != nil:
		values = amountsOf(hardOf(c.quotas[key]))
	case change.Kind == quota.JobCap && c.limitRanges[key] != nil:
		values = capsOf(c.limitRanges[key], change.Rule)
	case change.Kind == quota.MachineSize:
		static := staticFilter(&corev1.Pod{})
		for _, n := range c.occupancy(nil, nil) {
			if size := n.room(partOfNode)[change.Resource]; static(n.Node) == nil && size > values[change.Resource] {
				values[change.Resource] = size
			}
		}
	}
	value, known := values[change.Resource]
	return value, known
}
