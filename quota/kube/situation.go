package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"github.com/quotabot/quotabot/quota"
)

// State is how far a job has got.
type State int

// The states.
const (
	NoPod    State = iota // it wants a pod, and has none
	Pending               // its pod exists, and has no node
	Placed                // every pod has a node
	NextRun               // a CronJob between runs
	Planned               // a job or a size that does not exist yet
	Over                  // it has ended
	Vanished              // only its events are left
	Unclear               // it has got past the scheduler, or its owner is not read, and a Doubt keeps it from being called well
)

// situation is the one pod that stands for a job, in a cluster from which the job's own waiting pods are gone.
type situation struct {
	workload
	cluster     *Cluster
	state       State
	pod         *corev1.Pod
	gone        []*corev1.Pod
	toolforge   bool
	undecided   bool                         // something that is not modelled must let a new pod through
	stated      map[quota.Resource]sizeField // where the sizes that were asked about have been set
	said        string                       // the cluster's own latest words
	gaps        []Gap
	limitRanges []*corev1.LimitRange
	ledgers     []ledger
	attachments []quota.Check // of its namespace, and of the volumes and devices that the pod claims
	claimed     claimedDevices
	passage     *passage // nil unless the job goes through a queue that can be seen
	nodes       []*host
	machines    []quota.Machine
	scaling     Scaling
	history     quota.History
	replays     map[quota.Resource]quota.Series
}

// stageOf picks the pod: a waiting one before one that is still to be made, and that before a placed one.
func (c *Cluster) stageOf(w workload) *situation {
	s := &situation{workload: w, cluster: c, stated: map[quota.Resource]sizeField{}, replays: map[quota.Resource]quota.Series{}}
	active := w.active()
	waiting := slices.DeleteFunc(slices.Clone(active), func(p *corev1.Pod) bool { return !unplaced(p) })
	switch {
	case w.ending != nil:
		s.state = Over
	case len(waiting) > 0:
		s.state = Pending
		s.pod = waiting[len(waiting)-1]
		s.gone = slices.Concat(waiting, w.otherPods)
		s.said = schedulerMessage(s.pod)
	case w.nextRun:
		s.state = NextRun
		s.said = w.refusal
	case len(active) < w.wanted || w.lagging || len(active) == 0:
		// Its replacement waits for a pod that is on its way out.
		s.state = NoPod
		s.said = w.refusal
		s.gone = slices.DeleteFunc(slices.Clone(w.pods), func(p *corev1.Pod) bool { return p.DeletionTimestamp == nil })
	default:
		s.state = Placed
		s.pod = active[len(active)-1]
		s.gone = active[len(active)-1:]
	}
	return s
}

// situationOf prefers a real pod to a template, which lacks what webhooks add. The pod is nil if there is nothing to go by.
func (c *Cluster) situationOf(w workload, q Question) *situation {
	namespace := string(q.Job.Namespace)
	s := c.stageOf(w)
	if s.pod != nil {
		s.charges = nil
	}
	if q.planned() {
		s.state = Planned
		s.gone = w.active()
		s.said = ""
	}
	switch {
	case s.pod != nil:
		s.pod = s.pod.DeepCopy()
		s.pod.Status = corev1.PodStatus{}
		s.pod.Spec.NodeName = ""
		if w.template != nil {
			s.pod.Spec.NodeName = w.template.Spec.NodeName
		}
	case w.template != nil:
		s.pod, s.gaps = c.admit(namespace, w.template)
	case len(w.pods) > 0:
		s.pod, s.gaps = c.admit(namespace, &corev1.PodTemplateSpec{ObjectMeta: w.pods[0].ObjectMeta, Spec: w.pods[0].Spec})
		s.pod.Spec.NodeName = ""
	}
	if s.pod == nil || len(s.pod.Spec.Containers) == 0 {
		s.pod = nil
		return s
	}
	s.toolforge = followsToolforge(s.pod)
	s.limitRanges = limitRanges.in(c, namespace)
	s.ledgers = c.ledgers(namespace, s.gone)
	s.claimed = s.claimedDevices()
	storage, gaps := c.storageChecks(s.pod, w.made, s.gone, ReadMessage(s.said))
	s.attachments = slices.Concat(s.claimQuotaChecks(), storage, s.claimed.missing)
	if s.state != Pending {
		s.attachments = append(c.namespaceChecks(s.pod), s.attachments...)
	}
	s.enterQueue(q)
	s.gaps = slices.Concat(s.gaps, gaps, s.unmodelled())
	s.nodes = c.occupancy(s.pod, s.gone)
	s.machines = s.machinesAmong(s.pod, s.nodes)
	return s
}

// machinesAmong is some nodes as the scheduler sees them for a pod, with the devices that the job claims.
func (s *situation) machinesAmong(pod *corev1.Pod, nodes []*host) []quota.Machine {
	machines := s.cluster.machines(pod, nodes)
	if len(s.claimed.requests) > 0 {
		s.claimed.addTo(machines, nodes, s.cluster)
	}
	return machines
}

func schedulerMessage(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	return ""
}

// with returns the situation for a pod that differs in more than its size.
func (s *situation) with(pod *corev1.Pod) *situation {
	changed := *s
	changed.pod = pod
	changed.machines = s.machinesAmong(pod, s.nodes)
	return &changed
}

// admission is the first two gates.
func (s *situation) admission(pod *corev1.Pod, ledgers []ledger) []quota.Check {
	return slices.Concat(validity(pod), limitRangeChecks(s.limitRanges, pod), quotaChecks(ledgers, pod, s.charges))
}

// trial puts a new pod through every gate.
func (s *situation) trial(pod *corev1.Pod) quota.Trial {
	if s.passage != nil {
		return s.queuedTrial(pod)
	}
	return s.trialPastQueue(pod)
}

// trialPastQueue puts a new pod through the three gates that every pod meets.
func (s *situation) trialPastQueue(pod *corev1.Pod) quota.Trial {
	demand := demandOf(pod)
	demand.Add(s.claimed.demand())
	return quota.Trial{
		Checks:          append(s.admission(pod, s.ledgers), s.attachments...),
		Demand:          demand,
		Machines:        s.machines,
		MachinesUnknown: !s.cluster.sees(Node),
		RoomUnknown:     s.cluster.Only != "",
		Undecided:       s.undecided,
		Growing:         s.scaling.grows(),
	}
}

// goesThroughQueue reports whether the job, as it is or as it is planned, has yet to be admitted by a queue that can be seen.
func (s *situation) goesThroughQueue() bool {
	return s.passage != nil && (s.passage.entry == nil || s.state == Planned || s.inQueue())
}

// presentTrial is for the job as it is. One that Kueue has admitted does not meet it again.
func (s *situation) presentTrial() quota.Trial {
	switch {
	case s.inQueue():
		return s.heldTrial()
	case s.goesThroughQueue():
		return s.queuedTrial(s.pod)
	default:
		return s.trialPastQueue(s.pod)
	}
}

// walls lists what stops the job as it is, and asks the autoscalers about those among the nodes. A pod that exists has
// passed admission for good, even if a limit has been lowered since; only its siblings that are still to be made meet it.
func (s *situation) walls() []quota.Blocker {
	t := s.presentTrial()
	if s.inQueue() {
		return s.queuedWalls(t)
	}
	if s.state == Pending {
		t.Checks = nil
		if len(s.active()) < s.wanted {
			t.Checks = s.admission(s.pod, s.cluster.ledgers(s.pod.Namespace, nil))
		}
		t.Checks = append(t.Checks, s.attachments...)
	}
	if s.heldByOthers() {
		return s.wallsWhileHeld(t)
	}
	if s.hold != "" && s.state != Planned {
		t.Checks = slices.Insert(t.Checks, 0, quota.Check{Cause: quota.Held, Rule: s.hold, Test: quota.Never})
	}
	walls := t.Blockers()
	s.scaling = s.autoscaling(placementBlockers(walls))
	s.nameTaint(walls)
	for i, b := range walls {
		lasting := b.Lasting || s.causedByOwnPods(b, t)
		newNodeMayHelp := b.Placement() && s.scaling.grows()
		walls[i].Lasting = lasting && !newNodeMayHelp
	}
	return walls
}

// wallsWhileHeld lists the limits that will refuse the job whenever it is let go, and then the hold. The nodes are left
// out: a queue may add tolerations or bring new nodes, and room now says nothing of room then.
func (s *situation) wallsWhileHeld(t quota.Trial) []quota.Blocker {
	t.MachinesUnknown = true
	walls := slices.DeleteFunc(t.Blockers(), func(b quota.Blocker) bool { return !b.Lasting })
	doubt := s.holdDoubt()
	rule := map[DoubtKind]quota.Rule{InQueue: Queued, BehindGate: Gated, HeldByOwner: OwnerSuspended}[doubt.Kind]
	return append(walls, quota.Blocker{Check: quota.Check{Cause: quota.Held, Rule: rule, Test: quota.NotNow, Name: doubt.Name}})
}

// staying lists the job's pods that keep their place.
func (s *situation) staying() []*corev1.Pod {
	gone := setOf(s.gone)
	return slices.DeleteFunc(s.active(), func(p *corev1.Pod) bool { return gone.names[p.Name] })
}

// missingPods is how many of its pods a remedy must provide for.
func (s *situation) missingPods() quota.Amount {
	return quota.Amount(max(s.wanted-len(s.staying()), 1))
}

// canEvict reports whether the scheduler could make room by stopping pods of lower priority.
func (s *situation) canEvict() bool {
	policy := s.pod.Spec.PreemptionPolicy
	if policy != nil && *policy == corev1.PreemptNever || len(s.claimed.requests) > 0 { // it preempts for no device
		return false
	}
	demand := demandOf(s.pod)
	priority := scheduling.PodPriority(s.pod)
	stays := func(p *pod) bool { return p.priority >= priority }
	for i, n := range s.nodes {
		if s.machines[i].Bar != nil {
			continue
		}
		fitsAfterEviction := n.lowest < priority && n.room(stays).Covers(demand)
		if fitsAfterEviction || n.free.Covers(demand) {
			return true
		}
	}
	return false
}
