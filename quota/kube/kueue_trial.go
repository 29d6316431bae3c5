package kube

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// queuedTrial submits the job again with another pod. It goes through Kueue, and then all of its pods together go
// through the namespace's limits and onto the nodes of the flavor that Kueue would pick.
func (s *situation) queuedTrial(pod *corev1.Pod) quota.Trial {
	p := s.passage
	pod = s.asSubmitted(pod)
	if p.view.Queue == nil {
		t := s.trialAfterQueue(pod, make([][]kueue.FlavorName, len(p.workload.Sets)), p.count(), p.holds)
		t.MachinesUnknown = true // a flavor may bring tolerations
		return t
	}
	w := s.workloadWith(pod)
	decision := p.view.Decide(w)
	checks := slices.Concat(p.holds, s.orderChecks(w), p.decisionChecks(decision), p.pendingChecks())
	count := p.count()
	if decision.Count > 0 && w.Sets[p.set].Least > 0 {
		count = decision.Count
	}
	t := s.trialAfterQueue(pod, decision.Flavors, count, checks)
	t.MachinesUnknown = t.MachinesUnknown || decision.Unsuited != nil
	t.RoomUnknown = t.RoomUnknown || len(decision.Victims) > 0 // their pods will go
	t.Elsewhere = s.copiesElsewhere(pod, decision)
	return t
}

// copiesElsewhere counts the copies of the job that would start on other flavors, once those of a decision are full.
func (s *situation) copiesElsewhere(pod *corev1.Pod, d kueue.Decision) quota.Amount {
	if s.passage.copies == 1 || !d.Admits() || len(d.Victims) > 0 || len(d.Usage) == 0 {
		return 0
	}
	t := s.withPassage(func(p *passage) { p.view = p.view.FilledWith(d.Usage) }).queuedTrial(pod)
	t.Checks = slices.DeleteFunc(t.Checks, func(c quota.Check) bool { return !c.PerPool })
	return t.Copies()
}

// pendingChecks lists the admission checks that the job waits for now, and so would meet again.
func (p *passage) pendingChecks() []quota.Check {
	if p.entry == nil || p.entry.stage != reserved {
		return nil
	}
	var checks []quota.Check
	for _, check := range p.object.Status.AdmissionChecks {
		if check.State != "Ready" {
			checks = append(checks, quota.Check{Cause: quota.Held, Rule: CheckPending, Test: quota.NotNow, Name: check.Name, Detail: check.Message})
		}
	}
	return checks
}

// reservedTrial is for a job that has its quota and its flavors.
func (s *situation) reservedTrial() quota.Trial {
	p := s.passage
	flavors := make([][]kueue.FlavorName, len(p.object.Spec.PodSets))
	for _, a := range p.object.Status.Admission.Assignments {
		if i := slices.IndexFunc(p.object.Spec.PodSets, func(set podSetSpec) bool { return set.Name == a.Name }); i >= 0 {
			flavors[i] = slices.Compact(slices.Sorted(maps.Values(a.Flavors)))
		}
	}
	return s.trialAfterQueue(s.pod, flavors, p.count(), p.pendingChecks())
}

// heldTrial is for the job as it stands in its queue.
func (s *situation) heldTrial() quota.Trial {
	p := s.passage
	if p.entry.stage == reserved {
		return s.reservedTrial()
	}
	t := s.queuedTrial(s.pod)
	own := quota.Check{Cause: quota.Held, Name: p.entry.Name, Detail: p.object.Status.Conditions.get("Evicted").Message}
	switch {
	case p.entry.stage == deactivated:
		own.Rule, own.Test = Deactivated, quota.Never
	case p.entry.stage == backingOff && len(p.holds) == 0:
		own.Rule, own.Test = BackingOff, quota.NotNow
	default:
		return t
	}
	t.Checks = slices.Insert(t.Checks, 0, own)
	return t
}

// trialAfterQueue takes the flavors of each of the job's sets.
func (s *situation) trialAfterQueue(pod *corev1.Pod, flavors [][]kueue.FlavorName, count quota.Amount, queueChecks []quota.Check) quota.Trial {
	p := s.passage
	t := s.trialPastQueue(pod)
	t.Count = count
	t.Machines = s.machinesOn(pod, flavors[p.set])
	t.MachinesUnknown = t.MachinesUnknown || s.runsElsewhere()
	others := quota.Amounts{}
	var otherSets []quota.PartSet
	for _, i := range slices.Sorted(maps.Keys(p.otherPods)) {
		other := p.otherPods[i]
		size := p.workload.Sets[i].Count
		others.Add(amountsOf(multiplied(chargesOf(other), int64(size))))
		otherSets = append(otherSets, quota.PartSet{Each: demandOf(other), Count: size, Machines: s.machinesOn(other, flavors[i])})
	}
	t = t.Among(otherSets)
	together := quotaChecks(p.ledgers, pod, s.charges)
	for i, check := range together {
		if _, isOnce := s.charges[check.Resource]; !isOnce {
			together[i].Asked = check.Asked.Times(count).Plus(others[check.Resource])
		}
	}
	t.Checks = slices.Concat(queueChecks, validity(pod), limitRangeChecks(s.limitRanges, pod), together, s.attachments)
	return t
}

// tooSmallFlavors lists those that have nodes for the pod, but could never hold all of its set.
func (s *situation) tooSmallFlavors(pod *corev1.Pod) []kueue.FlavorName {
	p := s.passage
	var names []kueue.FlavorName
	for _, group := range p.view.Groups {
		if len(group.Flavors) == 1 { // there is no choice
			continue
		}
		for _, name := range group.Flavors {
			t := quota.Trial{Demand: demandOf(pod), Machines: s.machinesOn(pod, []kueue.FlavorName{name})}
			hasNodes := slices.ContainsFunc(t.Machines, func(m quota.Machine) bool { return m.Bar == nil })
			if hasNodes && t.PartsEver() < p.count() {
				names = append(names, name)
			}
		}
	}
	return names
}

// machinesOn is the nodes as the scheduler would see them, once Kueue has tied a pod to some flavors.
func (s *situation) machinesOn(pod *corev1.Pod, flavors []kueue.FlavorName) []quota.Machine {
	p := s.passage
	pod = pod.DeepCopy()
	for _, name := range flavors {
		flavor := s.cluster.queues().Flavor(name)
		addSelector(pod, flavor.Labels)
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, flavor.Tolerations...)
	}
	// A search for the largest size asks again and again.
	key := fmt.Sprint(pod.Spec.NodeSelector, pod.Spec.Tolerations, pod.Spec.Affinity)
	if _, known := p.machines[key]; !known {
		p.machines[key] = s.machinesAmong(pod, p.nodes)
	}
	return p.machines[key]
}

// runsElsewhere reports whether one of the queue's checks may bring new nodes, or send the job to another cluster.
func (s *situation) runsElsewhere() bool {
	if s.passage.view.Queue == nil {
		return false
	}
	rules := s.cluster.queues().objects[s.passage.view.Name].Spec.ChecksStrategy.Rules
	return slices.ContainsFunc(rules, func(rule checkRule) bool {
		check := admissionChecks.get(s.cluster, "", rule.Name)
		return check == nil || strings.HasPrefix(check.Spec.ControllerName, kueueDomain+"/")
	})
}

// orderChecks is empty unless another job of the queue keeps this one from its turn.
func (s *situation) orderChecks(w *kueue.Workload) []quota.Check {
	p := s.passage
	// Kueue writes nothing on a workload that it has not tried.
	isUntried := p.object == nil || s.state == Planned || len(p.object.Status.Conditions) == 0
	isBehindUnseen := p.view.Strict && isUntried && s.unseenInQueue() > 0
	if !p.view.IsBehind(w) && !isBehindUnseen {
		return nil
	}
	return []quota.Check{{Cause: quota.Held, Rule: Behind, Test: quota.NotNow, Name: string(p.view.Name)}}
}

// unseenInQueue counts the jobs that wait in the queue, and whose Workloads were not read.
func (s *situation) unseenInQueue() int {
	c, name := s.cluster, s.passage.view.Name
	if c.Live && c.Only == "" && c.sees(workloadKind) {
		return 0 // any difference is the status lagging
	}
	return max(c.queues().objects[name].Status.Pending-c.queues().seen[name], 0)
}

var boundRules = map[kueue.Bound]quota.Rule{
	kueue.OwnQuota: QueueFull, kueue.BorrowingLimit: BorrowingLimit, kueue.LentOut: LentOut, kueue.CohortQuota: CohortFull,
}

func (p *passage) decisionChecks(d kueue.Decision) []quota.Check {
	name := string(p.view.Name)
	var checks []quota.Check
	for _, r := range d.Uncovered {
		checks = append(checks, quota.Check{Cause: quota.Policy, Rule: Uncovered, Test: quota.Never, Name: name, Resource: r})
	}
	if d.Unsuited != nil {
		flavors := strings.Join(input.Strings(d.Unsuited.Flavors), ", ")
		checks = append(checks, quota.Check{Cause: quota.Policy, Rule: NoFlavor, Test: quota.Never, Name: name, Detail: flavors})
	}
	for _, slot := range d.Usage.Slots() {
		room := p.view.Room(slot)
		available := max(room.Available, min(room.Most-room.Used, 0))
		if len(d.Victims) > 0 {
			available = max(available, d.Usage[slot])
		}
		rule := boundRules[room.Bound]
		if d.SetAside[slot] > 0 {
			rule = SetAside
			available = max(available-d.SetAside[slot], 0)
		}
		checks = append(checks, quota.Check{
			Cause: quota.OverQuota, Rule: rule, Name: name, Detail: string(slot.Flavor), Resource: slot.Resource,
			Asked: d.Usage[slot], Limit: room.Most, Used: room.Most - available, PerPool: true,
		})
	}
	return checks
}

// queuedWalls lists what stops a job that Kueue has still to admit.
func (s *situation) queuedWalls(t quota.Trial) []quota.Blocker {
	if s.state == Pending { // its pod has passed the namespace's limits
		t.Checks = slices.DeleteFunc(slices.Clone(t.Checks), func(c quota.Check) bool { return c.Cause == quota.OverQuota && !IsQueueQuota(c) })
		for _, gate := range s.pod.Spec.SchedulingGates {
			if !isKueueGate(gate) {
				t.Checks = append(t.Checks, quota.Check{Cause: quota.Held, Rule: Gated, Test: quota.NotNow, Name: gate.Name})
			}
		}
	}
	walls := t.Blockers()
	s.scaling = s.autoscaling(placementBlockers(walls))
	s.nameTaint(walls)
	flavorIsOpen := slices.ContainsFunc(walls, func(b quota.Blocker) bool { return IsQueueQuota(b.Check) && !b.Lasting })
	mayPass := s.scaling.grows() || flavorIsOpen && s.fitsSomeFlavor(t)
	for i, b := range walls {
		if b.Placement() && mayPass {
			walls[i].Lasting = false
		}
		if IsQueueQuota(b.Check) && s.isBeyondQueue(b) {
			walls[i].Lasting = true
		}
	}
	return walls
}

// isBeyondQueue reports whether a service whose pods are admitted one by one wants more than its queue could ever have.
func (s *situation) isBeyondQueue(b quota.Blocker) bool {
	return s.podsQueueAlone() && s.mostInQueue(b.Check) < quota.Amount(len(s.staying()))+s.missingPods()
}

// mostInQueue is how many times the queue could ever admit what a check asks for, on all of its flavors.
func (s *situation) mostInQueue(c quota.Check) quota.Amount {
	view := s.passage.view
	var most quota.Amount
	for _, slot := range view.Slots() {
		if slot.Resource == c.Resource {
			most += view.Room(slot).Most / c.Asked
		}
	}
	return most
}

// fitsSomeFlavor reports whether the nodes of any flavor that the job might still be given could ever hold it.
func (s *situation) fitsSomeFlavor(t quota.Trial) bool {
	t.Checks = nil
	for _, group := range s.passage.view.Groups {
		for _, flavor := range group.Flavors {
			if len(group.Flavors) == 1 || !s.passage.view.Flavor(flavor).Suits(placementOf(s.pod)) {
				continue
			}
			t.Machines = s.machinesOn(s.pod, []kueue.FlavorName{flavor})
			if quota.VerdictOf(t.Blockers()) != quota.Blocked {
				return true
			}
		}
	}
	return false
}

func isKueueGate(gate corev1.PodSchedulingGate) bool {
	return strings.HasPrefix(gate.Name, kueueDomain+"/")
}
