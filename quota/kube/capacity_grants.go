package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// addGrants adds the refused pods that the grants let in, and then all else that they allow, as if it were used.
func (b *backlog) addGrants(grants []quota.Grant, refused []unmade) {
	changesIn := map[string][]quota.Change{}
	var counted []quota.Grant
	for _, g := range grants {
		g.Changes = slices.DeleteFunc(slices.Clone(g.Changes), b.cluster.addsNothing)
		if len(g.Changes) > 0 {
			namespace := string(g.Changes[0].Scope)
			changesIn[namespace] = append(changesIn[namespace], g.Changes...)
			counted = append(counted, g)
		}
	}
	b.Grants = len(counted)
	b.Granted = quota.Amounts{}
	for _, u := range refused {
		admitted, cause := b.admit(u, changesIn[u.pod.Namespace])
		b.charge(u.pod, admitted)
		b.add(&b.raised, u.pod, admitted, u.made)
		b.Admitted += admitted
		b.SetApart(cause, u.count-admitted)
	}
	type line struct {
		namespace string
		resource  quota.Resource
	}
	done := map[line]bool{} // two grants may raise the two sides of one quota
	offered := append(b.cluster.Offered(), Pods)
	for _, g := range counted {
		namespace := string(g.Changes[0].Scope)
		rests := map[quota.Resource]rest{}
		for _, change := range g.Changes {
			r := change.Resource.Base()
			takesRoom := slices.Contains(offered, r) || change.Resource != r && r.IsDevice()
			if change.Kind == quota.TotalQuota && takesRoom && !done[line{namespace, r}] {
				done[line{namespace, r}] = true
				rests[r] = b.restOf(namespace, r, changesIn[namespace])
			}
		}
		b.addRests(namespace, rests, g.Job)
	}
}

// addsNothing tells a change that is no raise of a namespace's limit, or that is live already.
func (c *Cluster) addsNothing(change quota.Change) bool {
	now, known := c.Current(change)
	isLimit := change.Kind == quota.TotalQuota || change.Kind == quota.JobCap
	return !isLimit || !known || !change.Raises() || change.MetBy(now)
}

// rest is what a namespace could still reserve of a resource after a raise.
type rest struct {
	raised quota.Amount // the part that only the raise allows
	all    quota.Amount
}

// restOf goes by the tightest line, so a raise that another quota holds back adds nothing. A limit that is taken
// away adds no amount that could be counted.
func (b *backlog) restOf(namespace string, r quota.Resource, changes []quota.Change) rest {
	isChanged := func(name string) bool {
		return slices.ContainsFunc(changes, func(c quota.Change) bool { return c.Name == name && c.Resource.Base() == r })
	}
	ledgers := b.ledgersOf(namespace)
	bounds := b.cluster.bounds(namespace, changes)
	before, after := quota.NoLimit, quota.NoLimit
	var used quota.Amount
	for i, l := range ledgers {
		if bounds[i].pods(r) != "" && !isChanged(l.quota.Name) {
			continue
		}
		before = min(before, bound{hard: l.hard}.most(r))
		if most := bounds[i].most(r); most < after {
			after = most
			used = reservedUnder(l, r)
		}
	}
	if after == quota.NoLimit || after <= before {
		return rest{}
	}
	b.Granted[r] = b.Granted[r].Plus(after - before)
	return rest{raised: max(after-max(before, used), 0), all: max(after-used, 0)}
}

// reservedUnder takes the limits for the requests where a quota counts only those.
func reservedUnder(l ledger, r quota.Resource) quota.Amount {
	for _, line := range []quota.Resource{"requests." + r, r} {
		if _, isSet := l.hard[line]; isSet {
			return l.used[line]
		}
	}
	return l.used["limits."+r]
}

// addRests counts what is left of a raise as jobs of the size that it was asked for, or else as small ones.
func (b *backlog) addRests(namespace string, rests map[quota.Resource]rest, job quota.Amounts) {
	var jobs quota.Amount
	most := quota.MaxAmount
	var scarce quota.Resource
	sizes := quota.Amounts{}
	for r, left := range rests {
		sizes[r] = left.raised
	}
	for _, r := range sizes.Resources() {
		each := job[r]
		if each == 0 || b.cluster.isTool(namespace) { // Toolforge reserves only a part of what a job asks for
			pieces := quota.InPieces(r, rests[r].raised, nil)
			b.addLike(namespace, r, pieces.Demand, pieces.Count)
			continue
		}
		jobs = max(jobs, rests[r].raised.RoundUp(each)/each)
		most = min(most, rests[r].all/each)
		if scarce == "" || r.IsDevice() {
			scarce = r
		}
	}
	demand := quota.Amounts{Pods: 1}
	demand.Add(job)
	b.addLike(namespace, scarce, demand, min(jobs, most))
}

// addLike gives jobs that do not exist yet the node selector and the tolerations that are most usual among their
// namespace's pods with that resource. With no such pod, a device's jobs may go wherever the device is.
func (b *backlog) addLike(namespace string, r quota.Resource, demand quota.Amounts, count quota.Amount) {
	if count == 0 {
		return
	}
	var usual *pod
	counts := map[*podState]int{}
	for _, p := range b.cluster.space(namespace).pods {
		asks := slices.ContainsFunc(p.demand, func(part portion) bool { return part.resource.Value() == r && part.amount > 0 })
		if p.finished || p.partOfNode || !asks {
			continue
		}
		counts[p.podState]++
		if usual == nil || counts[p.podState] > counts[usual.podState] {
			usual = p
		}
	}
	like := &corev1.Pod{}
	like.Namespace = namespace
	if usual != nil {
		spec := usual.unpack().Spec
		delete(spec.NodeSelector, corev1.LabelHostname)
		like.Spec = corev1.PodSpec{NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations}
	} else if r.IsDevice() {
		like.Spec.Tolerations = b.cluster.tolerationsFor(r)
	}
	b.raised = append(b.raised, podBatch{like, demand, count})
}

func (c *Cluster) tolerationsFor(device quota.Resource) (tolerations []corev1.Toleration) {
	for _, n := range c.nodes {
		if n.size[device] == 0 {
			continue
		}
		for _, taint := range lastingTaints(n.Node) {
			toleration := corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists}
			if !slices.Contains(tolerations, toleration) {
				tolerations = append(tolerations, toleration)
			}
		}
	}
	return tolerations
}
