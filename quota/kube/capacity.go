package kube

import (
	"cmp"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// Capacity is how many more nodes a cluster needs, and what that goes by.
type Capacity struct {
	quota.Shortage
	// Gaps say what the count does without. With NoNodes, NoPods or OthersHidden there is no count.
	Gaps     []Gap
	Scaling  Scaling
	Roomiest quota.Amount // the most memory that is free on a node which takes any job
	Ordered  int          // nodes that an autoscaler has asked for, and that have not come
}

// Counted reports whether enough was seen for a count.
func (c Capacity) Counted() bool {
	return !slices.ContainsFunc(c.Gaps, func(g Gap) bool { return g.Kind == NoNodes || g.Kind == NoPods || g.Kind == OthersHidden })
}

// podBatch is pods that are alike, and have no node.
type podBatch struct {
	pod    *corev1.Pod
	demand quota.Amounts
	count  quota.Amount
}

// backlog gathers the pods that have no node, and those that have yet to be made.
type backlog struct {
	quota.Backlog
	cluster         *Cluster
	waiting, raised []podBatch
	ledgers         map[string][]ledger // by namespace, with the pods that are to be made charged to them
}

// Capacity tries the waiting pods, and then what some grants allow, on a copy of the nodes' free room. It adds nodes
// like the present ones until all are placed.
func (c *Cluster) Capacity(grants []quota.Grant) Capacity {
	capacity := Capacity{Gaps: c.capacityGaps()}
	if !capacity.Counted() {
		return capacity
	}
	b := &backlog{cluster: c, ledgers: map[string][]ledger{}}
	b.addPending()
	refused := b.addUnmade()
	b.addGrants(grants, refused)

	var pods []*corev1.Pod
	for _, batch := range slices.Concat(b.waiting, b.raised) {
		pods = append(pods, batch.pod)
		gap := Gap{OtherScheduler, batch.pod.Spec.SchedulerName}
		if gap.Detail != "" && gap.Detail != corev1.DefaultSchedulerName && !slices.Contains(capacity.Gaps, gap) {
			capacity.Gaps = append(capacity.Gaps, gap)
		}
	}
	f := c.newFleet(pods)
	b.Waiting = f.batches(b.waiting)
	b.Raised = f.batches(b.raised)
	free := make([]quota.Amounts, len(c.nodes))
	static := staticFilter(&corev1.Pod{})
	for i, n := range c.nodes {
		free[i] = n.free
		if static(n.Node) == nil {
			capacity.Roomiest = max(capacity.Roomiest, n.free[quota.Memory])
		}
	}
	capacity.Shortage = quota.NewPacking(free, f.kinds).Shortage(b.Backlog)
	capacity.Workers = 0
	for _, kind := range f.kinds {
		capacity.Workers += kind.Present
	}
	capacity.Scaling, capacity.Ordered = c.autoscalerFor(pods)
	return capacity
}

func (c *Cluster) capacityGaps() []Gap {
	withPods := 0
	for _, s := range c.spaces {
		if len(s.pods) > 0 {
			withPods++
		}
	}
	switch {
	case len(c.nodes) == 0:
		return []Gap{{Kind: NoNodes}}
	case c.Only != "":
		return []Gap{{Kind: OthersHidden}}
	case !c.sees(Pod) && (c.Live || c.quotasCountPods()):
		return []Gap{{Kind: NoPods}}
	case !c.Live && withPods == 1:
		return []Gap{{Kind: OneNamespace}}
	default:
		return nil
	}
}

func (f *fleet) batches(pods []podBatch) []quota.Batch {
	batches := make([]quota.Batch, len(pods))
	for i, p := range pods {
		batches[i] = quota.Batch{Scope: quota.Scope(p.pod.Namespace), Demand: p.demand, Count: p.count, Rules: f.rulesOf(p.pod)}
	}
	return batches
}

// addPending unpacks one pod for all of its siblings.
func (b *backlog) addPending() {
	type siblings struct {
		*sharedPodFields
		*podState
	}
	var firsts []*pod
	counts := map[siblings]quota.Amount{}
	for p := range b.cluster.pods() {
		if p.node != "" || p.finished || p.deleting {
			continue
		}
		key := siblings{p.sharedPodFields, p.podState}
		if counts[key] == 0 {
			firsts = append(firsts, p)
		}
		counts[key]++
	}
	for _, p := range firsts {
		b.add(&b.waiting, p.unpack(), counts[siblings{p.sharedPodFields, p.podState}], nil)
	}
}

// add puts pods on a list, unless something other than room is in their way. made are claims that come with them.
func (b *backlog) add(list *[]podBatch, pod *corev1.Pod, count quota.Amount, made []string) {
	switch {
	case count == 0:
	case len(pod.Spec.SchedulingGates) > 0:
		b.SetApart(quota.Held, count)
	case b.cluster.waitsForVolume(pod, made):
		b.SetApart(quota.Storage, count)
	case len(pod.Spec.ResourceClaims) > 0:
		b.SetApart(quota.Unknowable, count)
	default:
		*list = append(*list, podBatch{pod, demandOf(pod), count})
	}
}

var volumeTrouble = regexp.MustCompile(`(?i)persistent ?volume|free storage`)

// waitsForVolume takes the scheduler's word for a claim that cannot be checked.
func (c *Cluster) waitsForVolume(pod *corev1.Pod, made []string) bool {
	if len(claimNames(pod)) == 0 {
		return false
	}
	said := schedulerMessage(pod)
	walls, unchecked := c.storageChecks(pod, made, nil, ReadMessage(said))
	return len(walls) > 0 || len(unchecked) > 0 && volumeTrouble.MatchString(said)
}

// unmade is the pods that a job still lacks.
type unmade struct {
	workload
	pod   *corev1.Pod
	count quota.Amount
}

// addUnmade adds the pods that jobs lack and that the limits let in, and returns those that they do not.
func (b *backlog) addUnmade() (refused []unmade) {
	c := b.cluster
	for _, ref := range c.stuck(c.spaces...) {
		if isUnread(ref.Kind) {
			b.addUnread(ref)
			continue
		}
		if ref.Kind == Pod {
			continue
		}
		w, _ := c.workload(ref)
		missing := quota.Amount(w.wanted - len(w.active()))
		if w.lagging {
			missing = max(missing, 1)
		}
		switch {
		case missing <= 0 || !w.lacksPlace() || w.template == nil || w.unseen:
		case w.held != nil:
			b.SetApart(quota.Held, missing)
		case w.doubt != nil && w.doubt.Kind == OtherController:
			b.SetApart(quota.Unknowable, missing)
		default:
			pod, _ := c.admit(string(ref.Namespace), w.template)
			refused = append(refused, b.addAdmitted(unmade{w, pod, missing})...)
		}
	}
	return refused
}

// addUnread counts one pod for an owner that lacks some. How many it wants, and how large, is not known.
func (b *backlog) addUnread(owner Ref) {
	_, refusal := b.cluster.unreadRefusal(owner)
	standing := b.cluster.standingOf(owner)
	refusal = cmp.Or(refusal, standing.refusal)
	if refusal != "" || standing.placed == 0 && standing.speaker.Name == "" {
		b.SetApart(wallIn(refusal).Cause, 1)
	}
}

// wallIn is the first that a refusal names.
func wallIn(refusal string) quota.Finding {
	for _, finding := range ReadMessage(refusal) {
		if finding.Cause != "" {
			return finding
		}
	}
	return quota.Finding{Cause: quota.Unknowable}
}

func (b *backlog) addAdmitted(u unmade) (refused []unmade) {
	admitted, _ := b.admit(u, nil)
	if admitted == u.count && u.refusal != "" && !b.explains(u) {
		b.SetApart(wallIn(u.refusal).Cause, u.count)
		return nil
	}
	b.charge(u.pod, admitted)
	b.add(&b.waiting, u.pod, admitted, u.made)
	u.count -= admitted
	if u.count == 0 {
		return nil
	}
	return []unmade{u}
}

// explains reports whether a refusal was by a limit that has been checked, and so has since given way.
func (b *backlog) explains(u unmade) bool {
	wall := wallIn(u.refusal)
	switch wall.Cause {
	case quota.OverQuota:
		return slices.ContainsFunc(b.ledgersOf(u.pod.Namespace), func(l ledger) bool { return l.quota.Name == wall.Name })
	case quota.OverJobCap:
		return len(limitRanges.in(b.cluster, u.pod.Namespace)) > 0
	default:
		return false
	}
}

func (b *backlog) ledgersOf(namespace string) []ledger {
	if _, known := b.ledgers[namespace]; !known {
		b.ledgers[namespace] = b.cluster.ledgers(namespace, nil)
	}
	return b.ledgers[namespace]
}

// admit counts the pods that the limits let in after some changes, and gives the cause for the rest.
func (b *backlog) admit(u unmade, changes []quota.Change) (quota.Amount, quota.Cause) {
	namespace := u.pod.Namespace
	checks := slices.Concat(
		validity(u.pod), limitRangeChecks(limitRanges.in(b.cluster, namespace), u.pod), quotaChecks(b.ledgersOf(namespace), u.pod, u.charges))
	admitted := u.count
	for _, check := range (quota.Trial{Checks: checks}).With(changes).Checks {
		_, isOnce := u.charges[check.Resource]
		switch {
		case !check.Passes():
			return 0, check.Cause
		case check.Cause == quota.OverQuota && check.Asked > 0 && !isOnce:
			admitted = min(admitted, (check.Limit-check.Used)/check.Asked)
		}
	}
	return admitted, quota.OverQuota
}

func (b *backlog) charge(pod *corev1.Pod, count quota.Amount) {
	charges := amountsOf(chargesOf(pod))
	for _, l := range b.ledgersOf(pod.Namespace) {
		if !inScope(l.quota, pod) {
			continue
		}
		for r := range l.hard {
			l.used[r] = l.used[r].Plus(charges[r].Times(count))
		}
	}
}

// autoscalerFor says what an autoscaler is doing, by its status or else by what it has said of the first few pods.
func (c *Cluster) autoscalerFor(pods []*corev1.Pod) (s Scaling, ordered int) {
	const mostAsked = 10
	groups := c.nodeGroups()
	for _, g := range groups {
		ordered += max(g.Health.Target-g.Health.Counts.Registered.Total, 0)
	}
	for _, pod := range pods[:min(len(pods), mostAsked)] {
		var said Scaling
		for _, e := range c.eventsOf(Pod, pod) {
			said, _ = c.afterEvent(said, e, pod, groups)
		}
		s = cmp.Or(s, said, c.karpenterOutlook(pod))
	}
	return cmp.Or(s, groups.outlook(), c.karpenterOutlook(&corev1.Pod{})), ordered
}
