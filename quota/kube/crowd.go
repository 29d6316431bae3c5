package kube

import (
	"fmt"
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// Crowd is how many of a job's pods fit together. It counts those that are like the one which waits.
type Crowd struct {
	Wanted quota.Amount
	// Now is the largest count that would start in the job's place, and Ever the largest with every other job gone.
	Now, Ever quota.Amount
}

func (s *situation) crowd(d *Diagnosis) *Crowd {
	needsPlace := s.state == Pending || s.state == NoPod || s.state == Planned || s.state == NextRun && s.passage != nil
	if !needsPlace || d.LargestNow == nil {
		return nil
	}
	if s.goesThroughQueue() && s.podsQueueAlone() {
		return s.serviceCrowd(d.Trial)
	}
	if s.goesThroughQueue() {
		return s.queuedCrowd()
	}
	wanted := quota.Amount(s.wanted)
	if s.state == Planned {
		wanted = d.Copies
	}
	if wanted < 2 {
		return nil
	}
	alone := s.without(s.active())
	t := alone.trialPastQueue(s.pod)
	crowd := &Crowd{Wanted: wanted, Ever: s.countEver(t)}
	if len(t.Blockers()) == 0 {
		crowd.Now = alone.placeInTurn(min(t.Copies(), wanted))
	}
	if s.state != Planned && len(s.outdated) == 0 {
		crowd.Now = max(crowd.Now, quota.Amount(len(s.staying()))) // a lowered limit stops none of them
	}
	crowd.Now = min(crowd.Now, max(crowd.Ever, quota.Amount(len(s.staying())-len(s.outdated))))
	return crowd
}

func (s *situation) queuedCrowd() *Crowd {
	wanted := s.passage.count()
	if wanted < 2 {
		return nil
	}
	largest := func(fits func([]quota.Blocker) bool) quota.Amount {
		return quota.Amount(sort.Search(int(wanted), func(less int) bool { return !fits(s.withCount(quota.Amount(less + 1)).trial(s.pod).Blockers()) }))
	}
	return &Crowd{
		Wanted: wanted,
		Now:    largest(func(walls []quota.Blocker) bool { return len(walls) == 0 }),
		Ever:   largest(func(walls []quota.Blocker) bool { return quota.VerdictOf(walls) != quota.Blocked }),
	}
}

// serviceCrowd is for pods that Kueue admits one by one.
func (s *situation) serviceCrowd(t quota.Trial) *Crowd {
	running := quota.Amount(len(s.staying()))
	crowd := &Crowd{Wanted: running + s.passage.copies, Now: running, Ever: quota.MaxAmount}
	if crowd.Wanted < 2 {
		return nil
	}
	if len(t.Blockers()) == 0 {
		crowd.Now = min(running.Plus(t.Copies()), crowd.Wanted)
	}
	for _, c := range t.Checks {
		if IsQueueQuota(c) {
			crowd.Ever = min(crowd.Ever, s.mostInQueue(c))
		}
	}
	return crowd
}

// countEver is the most pods that the quotas and the nodes could hold beside the job's other parts. Rules that keep
// pods apart can make it fewer.
func (s *situation) countEver(t quota.Trial) quota.Amount {
	most := s.roomEver(t)
	for _, c := range t.Checks {
		if _, isOnce := s.charges[c.Resource]; c.Cause == quota.OverQuota && c.Asked > 0 && !isOnce {
			most = min(most, max(c.Limit-s.kinCharges[c.Resource], 0)/c.Asked)
		}
	}
	return most
}

// roomEver is countEver by the nodes alone.
func (s *situation) roomEver(t quota.Trial) quota.Amount {
	if t.MachinesUnknown || t.Growing {
		return quota.MaxAmount
	}
	most := t.PartsEver()
	for r, each := range t.Demand {
		if each == 0 || s.kinDemand[r] == 0 {
			continue
		}
		var all quota.Amount // the other parts may use nodes that this one may not
		for _, m := range t.Machines {
			all = all.Plus(m.Size[r])
		}
		most = min(most, max(all-s.kinDemand[r], 0)/each)
	}
	return most
}

// beyondNodes is the wall of a job whose pods could never all have room. It is empty for any other.
func (s *situation) beyondNodes(t quota.Trial) []quota.Blocker {
	if !s.together || s.state == Planned || s.roomEver(t) >= quota.Amount(s.wanted) {
		return nil
	}
	return []quota.Blocker{t.TooFew(quota.TooLarge, s.roomEver(t), quota.Amount(s.wanted))}
}

// without returns the situation once some more of the job's pods are gone.
func (s *situation) without(pods []*corev1.Pod) *situation {
	changed := *s
	isGone := setOf(s.gone).names
	changed.gone = slices.Concat(s.gone, slices.DeleteFunc(slices.Clone(pods), func(p *corev1.Pod) bool { return isGone[p.Name] }))
	changed.ledgers = s.cluster.ledgers(s.pod.Namespace, changed.gone)
	changed.nodes = s.cluster.occupancy(s.pod, changed.gone)
	changed.machines = s.machinesAmong(s.pod, changed.nodes)
	return &changed
}

// placeInTurn counts how many of some pods that all have room would be placed, where their own rules keep them apart.
func (s *situation) placeInTurn(most quota.Amount) quota.Amount {
	const mostTried = 100 // past that, the count by room stands
	if !goesByOtherPods(s.pod) || most > mostTried {
		return most
	}
	nodes := slices.Clone(s.nodes)
	demand := demandOf(s.pod)
	packer := &Packer{}
	for placed := range most {
		i := slices.IndexFunc(s.cluster.machines(s.pod, nodes), func(m quota.Machine) bool { return m.Bar == nil && m.Free.Covers(demand) })
		if i < 0 {
			return placed
		}
		next := s.pod.DeepCopy()
		next.Name = fmt.Sprint("copy-", placed)
		next.Spec.NodeName = nodes[i].name
		body, _ := next.Marshal()          // a pod always packs,
		o, _ := packer.Protobuf(Pod, body) // and reads back
		nodes[i] = nodes[i].holding(append(slices.Clip(nodes[i].pods), o.pod))
	}
	return most
}

// fewerPods is offered where all of a job's pods start together, or can never all run.
func (s *situation) fewerPods(d *Diagnosis) []Remedy {
	crowd := d.Crowd
	if crowd == nil || len(d.Blockers) == 0 || crowd.Now >= crowd.Wanted {
		return nil
	}
	isTooMany := crowd.Ever < crowd.Wanted && (s.together || s.passage != nil)
	startsAsOne := s.goesThroughQueue() && !s.podsQueueAlone()
	if !isTooMany && !startsAsOne {
		return nil
	}
	if crowd.Now > 0 {
		return []Remedy{{Kind: FewerPods, Count: crowd.Now}}
	}
	if !isTooMany || crowd.Ever == 0 {
		return nil
	}
	remedy := Remedy{Kind: FewerPods, Count: crowd.Ever, Left: d.Blockers}
	if startsAsOne {
		remedy.Left = s.withCount(crowd.Ever).trial(s.pod).Blockers()
	}
	return []Remedy{remedy}
}

// causedByOwnPods reports whether a job that needs all of its pods at once would meet a wall with every other job gone.
func (s *situation) causedByOwnPods(b quota.Blocker, t quota.Trial) bool {
	if !s.together || s.state == Planned {
		return false
	}
	own := slices.Concat(s.staying(), s.kin)
	missing := s.missingPods()
	if b.Cause == quota.OverQuota {
		needed := b.Asked.Times(missing)
		if _, isOnce := s.charges[b.Resource]; isOnce {
			needed = b.Asked
		}
		for _, pod := range s.staying() {
			needed += amountsOf(chargesOf(pod))[b.Resource]
		}
		return needed+s.kinCharges[b.Resource] > b.Limit
	}
	if b.Cause != quota.NoEligibleMachine && b.Cause != quota.NoRoomNow {
		return false
	}
	if b.Cause == quota.NoRoomNow && t.PartsEver() > 0 && len(s.beyondNodes(t)) > 0 {
		return true
	}
	attracts, _ := requiredTerms(s.pod)
	// A rollout stops an old pod once a new one that is starting is ready.
	rolling := len(s.active()) > s.wanted && slices.ContainsFunc(own, notReady)
	if len(attracts) > 0 || b.Cause == quota.NoRoomNow && rolling {
		return false
	}
	if b.Cause == quota.NoRoomNow && t.PartsEver() >= quota.Amount(len(own))+missing && s.fitsAwayFrom(own, t.Demand) {
		return false
	}
	alone := slices.Clone(s.nodes)
	isOwn := setOf(own).has
	for i, n := range alone {
		staying := slices.DeleteFunc(slices.Clone(n.pods), func(p *pod) bool { return !isOwn(p) && !p.partOfNode })
		alone[i] = n.holding(staying)
	}
	t.Machines = s.machinesAmong(s.pod, alone)
	if b.Cause == quota.NoRoomNow {
		return t.PartsEver() > 0 && t.PartsNow() < missing
	}
	return len(own) > 0 && len(t.Eligible()) == 0
}

// fitsAwayFrom reports whether a node that has none of some pods is open to the job, and large enough for it.
func (s *situation) fitsAwayFrom(pods []*corev1.Pod, demand quota.Amounts) bool {
	taken := map[quota.MachineID]bool{}
	for _, pod := range pods {
		taken[quota.MachineID(pod.Spec.NodeName)] = true
	}
	return slices.ContainsFunc(s.machines, func(m quota.Machine) bool { return m.Bar == nil && !taken[m.ID] && m.Size.Covers(demand) })
}
