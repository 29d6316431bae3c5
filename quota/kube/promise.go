package kube

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// Promises holds the quotas against the nodes, as they would be after some changes. It has memory, cpu, and then each
// device and whatever else of a node's some quota limits.
func (c *Cluster) Promises(changes []quota.Change) []quota.Promise {
	spaces := slices.Clone(c.spaces)
	for _, change := range changes { // which may be to a namespace that is yet to be made
		if !IsQueueChange(change) && !slices.ContainsFunc(spaces, func(s *space) bool { return s.name == string(change.Scope) }) {
			spaces = append(spaces, &space{name: string(change.Scope)})
		}
	}
	bounds := make([][]bound, len(spaces))
	others := quota.Amounts{}
	for i, s := range spaces {
		bounds[i] = c.bounds(s.name, changes)
		for _, b := range bounds[i] {
			for line := range b.hard {
				others[line.Base()] = 0
			}
		}
	}
	for _, r := range c.Offered() {
		if strings.Contains(string(r), "/") {
			others[r] = 0
		}
	}
	claimable, unclaimed := c.claimableDevices()
	others.Add(claimable)
	resources := append([]quota.Resource{quota.Memory, quota.CPU}, slices.DeleteFunc(others.Resources(), c.isNotOtherRoom())...)

	grows := c.mayGrow()
	partial := !c.seesAllNamespaces()
	var promises []quota.Promise
	for _, r := range resources {
		p := c.roomFor(r)
		p.Size = p.Size.Plus(claimable[r])
		p.Used = p.Used.Plus(claimable[r] - unclaimed[r])
		p.Grows = grows
		p.Partial = partial
		for i, s := range spaces {
			promised, isWhole := promisedBy(bounds[i], r)
			p.Promised = p.Promised.Plus(promised)
			if !isWhole && s.reserved[r] > 0 {
				p.Unlimited = append(p.Unlimited, quota.Scope(s.name))
			}
		}
		if p.Promised > 0 || p.Size > 0 {
			promises = append(promises, p)
		}
	}
	return promises
}

// isNotOtherRoom tells memory, cpu, and what no node offers, such as volumes and counts of objects.
func (c *Cluster) isNotOtherRoom() func(quota.Resource) bool {
	offered := c.Offered()
	return func(r quota.Resource) bool {
		IsDevice := strings.Contains(string(r), "/") && !strings.HasPrefix(string(r), "count/") && !strings.Contains(string(r), ".storage.k8s.io/")
		return r == quota.Memory || r == quota.CPU || !IsDevice && !slices.Contains(offered, r)
	}
}

// bound is the limits of one ResourceQuota.
type bound struct {
	name   string
	scopes []corev1.ScopedResourceSelectorRequirement
	hard   quota.Amounts
}

// bounds reads a namespace's quotas as they would be after some changes.
func (c *Cluster) bounds(namespace string, changes []quota.Change) []bound {
	var bounds []bound
	for _, q := range quotas.in(c, namespace) {
		bounds = append(bounds, bound{q.Name, scopesOf(q), amountsOf(hardOf(q))})
	}
	for _, change := range changes {
		if change.Kind != quota.TotalQuota || string(change.Scope) != namespace {
			continue
		}
		i := slices.IndexFunc(bounds, func(b bound) bool { return b.name == change.Name })
		if i < 0 {
			i = len(bounds)
			bounds = append(bounds, bound{name: change.Name, hard: quota.Amounts{}})
		}
		bounds[i].hard[change.Resource] = change.New
	}
	return bounds
}

// linesThatHold lists the lines that bound what pods reserve. A pod reserves no more than its limit, and it must state
// the limits of cpu and memory that a quota counts, so those lines hold the requests too.
func linesThatHold(r quota.Resource) []quota.Resource {
	lines := []quota.Resource{r, "requests." + r}
	if r == quota.Memory || r == quota.CPU {
		lines = append(lines, "limits."+r)
	}
	return lines
}

// most is how much the pods under a quota can reserve.
func (b bound) most(r quota.Resource) quota.Amount {
	most := quota.NoLimit
	for _, line := range linesThatHold(r) {
		if limit, isSet := b.hard[line]; isSet {
			most = min(most, limit)
		}
	}
	return most
}

// pods names the pods that a quota counts. It is empty for all of them that reserve the resource.
func (b bound) pods(r quota.Resource) string {
	var terms []string
	for _, s := range b.scopes {
		coversAll := s.ScopeName == corev1.ResourceQuotaScopeNotBestEffort && (r == quota.Memory || r == quota.CPU)
		switch {
		case coversAll:
		case s.ScopeName == corev1.ResourceQuotaScopePriorityClass:
			terms = append(terms, fmt.Sprint(s.ScopeName, s.Operator, slices.Sorted(slices.Values(s.Values))))
		default:
			terms = append(terms, string(s.ScopeName))
		}
	}
	slices.Sort(terms)
	return strings.Join(terms, ",")
}

// promisedBy is how much a namespace's quotas let it reserve, and whether they hold all of its pods. Of the quotas on
// the same pods the tightest counts, and those on different pods add up.
func promisedBy(bounds []bound, r quota.Resource) (promised quota.Amount, isWhole bool) {
	tightest := map[string]quota.Amount{}
	for _, b := range bounds {
		pods := b.pods(r)
		most := b.most(r)
		earlier, isKnown := tightest[pods]
		if most < quota.NoLimit && (!isKnown || most < earlier) {
			tightest[pods] = most
		}
	}
	whole, isWhole := tightest[""]
	terminating, hasTerminating := tightest[string(corev1.ResourceQuotaScopeTerminating)]
	lasting, hasLasting := tightest[string(corev1.ResourceQuotaScopeNotTerminating)]
	switch {
	case hasTerminating && hasLasting && isWhole:
		return min(whole, terminating.Plus(lasting)), true
	case hasTerminating && hasLasting: // every pod is one or the other
		return terminating.Plus(lasting), true
	case isWhole:
		return whole, true
	}
	for part := range maps.Values(tightest) {
		promised = promised.Plus(part)
	}
	return promised, false
}

// roomFor adds up the workers. A node that is kept for the control plane is none.
func (c *Cluster) roomFor(r quota.Resource) quota.Promise {
	p := quota.Promise{Resource: r}
	static := staticFilter(&corev1.Pod{})
	for _, n := range c.nodes {
		name := corev1.ResourceName(r)
		size := amountOf(name, n.Status.Allocatable[name])
		used := max(size-n.free[r], 0)
		bar := static(n.Node)
		switch {
		case slices.ContainsFunc(n.Spec.Taints, isControlPlane):
			continue
		case slices.ContainsFunc(taintsOf(n.Node), closesNode):
			p.Closed = p.Closed.Plus(size)
			continue
		case bar != nil:
			p.Tainted = p.Tainted.Plus(size)
			p.TaintedUsed = p.TaintedUsed.Plus(used)
		}
		p.Size = p.Size.Plus(size)
		p.Used = p.Used.Plus(used)
	}
	return p
}

func isControlPlane(t corev1.Taint) bool {
	isRole := t.Key == "node-role.kubernetes.io/control-plane" || t.Key == "node-role.kubernetes.io/master"
	return isRole && t.Effect != corev1.TaintEffectPreferNoSchedule
}

// closesNode tells a cordon, and the taints that Kubernetes puts on a node which is unwell.
func closesNode(t corev1.Taint) bool {
	return strings.HasPrefix(t.Key, "node.kubernetes.io/") && t.Effect != corev1.TaintEffectPreferNoSchedule
}

// mayGrow reports whether an autoscaler has a pool that is below its maximum.
func (c *Cluster) mayGrow() bool {
	if slices.ContainsFunc(c.nodeGroups(), func(g nodeGroup) bool { return !g.full() }) {
		return true
	}
	for _, pool := range nodePools.in(c, "") {
		used := amountsOf(pool.Status.Resources)
		isFull := false
		for r, limit := range amountsOf(pool.Spec.Limits) {
			isFull = isFull || limit > 0 && used[r] >= limit
		}
		if !isFull {
			return true
		}
	}
	return false
}

// seesAllNamespaces takes a dump with the pods and quotas of a single namespace for a part of its cluster.
func (c *Cluster) seesAllNamespaces() bool {
	if c.Live {
		return c.Only == "" && c.SeesQuotas()
	}
	tenants := 0
	for _, s := range c.spaces {
		if len(s.pods) > 0 || len(s.objects[quotas.kind]) > 0 {
			tenants++
		}
	}
	return c.Only == "" && tenants > 1
}
