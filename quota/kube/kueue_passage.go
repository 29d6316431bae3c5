package kube

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// passage is a job's way through Kueue, where the queues can be seen.
type passage struct {
	local  string         // the LocalQueue that it names
	entry  *queueEntry    // nil for a job that has not been submitted
	object *kueueWorkload // likewise
	// view has the queue without what the job holds of it. Its Queue is nil if that does not exist.
	view  kueue.View
	holds []quota.Check // of the queue

	workload kueue.Workload
	set      int // which of its sets the situation's pod stands for
	// counted is what Kueue counts for such a pod, and asked what that pod requests. Kueue's own settings may make them differ.
	counted, asked quota.Amounts
	otherPods      map[int]*corev1.Pod // one of each of its other sets
	copies         quota.Amount        // how many such Workloads are wanted

	// These are without the job's own pods, which all go when it is submitted again.
	ledgers  []ledger
	nodes    []*host
	machines map[string][]quota.Machine // by the rules of placement that they were worked out for
}

// NoQueue is the Queue of a Question that plans a job which goes past Kueue.
const NoQueue = "none"

// defaultQueue is the LocalQueue that gets the jobs which name none.
const defaultQueue = "default"

// inQueue reports whether Kueue holds the job, for reasons that can be worked out.
func (s *situation) inQueue() bool {
	p := s.passage
	return p != nil && p.entry != nil && p.entry.waits() && s.state != Planned
}

// enterQueue leaves the passage nil for a job that is in no queue, and for one whose queue cannot be followed.
func (s *situation) enterQueue(q Question) {
	c := s.cluster
	if q.Queue == NoQueue || !c.seesQueues() || s.state == Over {
		return
	}
	entries := s.ownEntries()
	p := &passage{machines: map[string][]quota.Machine{}}
	if len(entries) > 0 {
		p.entry = entries[len(entries)-1]
		p.object = c.objectOf(p.entry)
	}
	p.local = s.localQueueFor(q, p.entry)
	if p.local == "" || p.entry == nil && !s.isStillToSubmit() || p.entry != nil && len(p.object.Spec.PodSets) == 0 {
		return
	}
	s.passage = p
	s.findQueue(entries)
	s.describeWorkload(q)
	gone := s.gone
	if p.entry != nil && (p.entry.owner.Kind != Pod || p.workload.Sets[p.set].Count > 1) {
		gone = slices.Concat(s.active(), s.kin)
	}
	p.ledgers = c.ledgers(s.pod.Namespace, gone)
	p.nodes = c.occupancy(s.pod, gone)
}

// ownEntries lists the Workloads that go when the job is submitted again. The last is that of the situation's pod.
func (s *situation) ownEntries() []*queueEntry {
	refs := []Ref{s.ref}
	if s.runName != "" {
		refs = []Ref{{Job, s.ref.Namespace, s.runName}}
	}
	for _, pod := range s.gone {
		refs = append(refs, refOfPod(pod))
	}
	var entries []*queueEntry
	seen := map[*queueEntry]bool{nil: true}
	for _, ref := range refs {
		e := s.cluster.entryFor(ref)
		if !seen[e] {
			seen[e] = true
			entries = append(entries, e)
		}
	}
	return entries
}

// isStillToSubmit reports whether a job without a Workload is sure to hold no quota, and to get a Workload later.
func (s *situation) isStillToSubmit() bool {
	switch s.state {
	case Planned:
		return s.cluster.sees(workloadKind) || len(s.gone) == 0
	case NoPod:
		return s.ref.Kind == Deployment
	default:
		return s.state == NextRun
	}
}

// localQueueFor is empty for a job that is in no queue.
func (s *situation) localQueueFor(q Question, entry *queueEntry) string {
	named := cmp.Or(q.Queue, s.queue, s.pod.Labels[queueLabel])
	if entry != nil {
		named = cmp.Or(q.Queue, entry.localQueue)
	}
	own := s.cluster.LocalQueues(s.ref.Namespace)
	makesNewJob := s.ref.Kind == Namespace || s.state == NextRun
	switch {
	case named != "" || !makesNewJob:
		return named
	case slices.Contains(own, defaultQueue):
		return defaultQueue
	case len(own) == 1 && s.ref.Kind == Namespace:
		return own[0]
	default:
		return ""
	}
}

func (s *situation) findQueue(own []*queueEntry) {
	c, p := s.cluster, s.passage
	local := localQueues.get(c, s.pod.Namespace, p.local)
	if local == nil {
		p.holds = []quota.Check{{Cause: quota.InvalidRequest, Rule: QueueMissing, Test: quota.Never, Name: p.local}}
		return
	}
	name := local.Spec.ClusterQueue
	p.holds = c.queueHolds(local, c.queues().objects[name])
	var exists bool
	if p.view, exists = c.queues().Get(name); !exists {
		return
	}
	isSibling := map[*kueue.Workload]bool{}
	for _, e := range own {
		isSibling[&e.Workload] = e != p.entry
		if e.Held != nil && e.heldIn == name {
			p.view = p.view.Without(&e.Workload)
		}
	}
	p.view = p.view.Withdrawing(func(w *kueue.Workload) bool { return isSibling[w] })
}

// describeWorkload takes the job's Workload, or makes the one that Kueue would.
func (s *situation) describeWorkload(q Question) {
	c, p := s.cluster, s.passage
	p.asked = requestsOf(s.pod)
	p.counted = p.asked
	p.otherPods = map[int]*corev1.Pod{}
	p.copies = max(q.Concurrent, 1)
	if s.podsQueueAlone() {
		p.copies = s.podsToProvideFor(q)
		q.Replicas = 1
	}
	lastInLine := c.AsOf.Add(time.Hour)
	if p.entry == nil {
		set := kueue.PodSet{Count: cmp.Or(q.Replicas, quota.Amount(max(s.wanted, 1)))}
		p.workload = kueue.Workload{Namespace: s.ref.Namespace, Priority: scheduling.PodPriority(s.pod), Queued: lastInLine, Sets: []kueue.PodSet{set}}
		return
	}
	p.workload = p.entry.Workload
	p.workload.Sets = setsOf(p.object)
	specs := p.object.Spec.PodSets
	p.set = max(slices.IndexFunc(specs, func(set podSetSpec) bool { return resembles(s.pod, &set.Template) }), 0)
	if s.podSet != "" {
		p.set = slices.IndexFunc(specs, func(set podSetSpec) bool { return set.Name == s.podSet })
	}
	if counted := countedBy(p.object, specs[p.set].Name); counted != nil {
		p.counted = counted
	}
	for i, spec := range specs {
		if i != p.set {
			p.otherPods[i], _ = c.admit(s.pod.Namespace, &spec.Template)
		}
	}
	own := &p.workload.Sets[p.set]
	own.Count = cmp.Or(q.Replicas, own.Count)
	if s.state == Planned {
		p.workload.Queued = lastInLine
		s.pod = s.asSubmitted(s.pod)
	}
}

// podsQueueAlone reports whether each of the job's pods is a Workload of its own.
func (s *situation) podsQueueAlone() bool { return s.ref.Kind == Deployment }

// asSubmitted takes off a pod the selector that Kueue wrote when it admitted the job.
func (s *situation) asSubmitted(pod *corev1.Pod) *corev1.Pod {
	p := s.passage
	if p.object == nil || p.object.Status.Admission == nil {
		return pod
	}
	written := p.object.Spec.PodSets[p.set].Template.Spec.NodeSelector
	pod = pod.DeepCopy()
	for slot := range p.entry.Held {
		for key, value := range s.cluster.queues().Flavor(slot.Flavor).Labels {
			if _, isOwn := written[key]; !isOwn && pod.Spec.NodeSelector[key] == value {
				delete(pod.Spec.NodeSelector, key)
			}
		}
	}
	return pod
}

// transforms reports whether Kueue counts something other than what the pod requests, beyond leaving resources out.
func (p *passage) transforms() bool {
	for r, amount := range p.counted {
		if amount != p.asked[r] {
			return true
		}
	}
	return false
}

// workloadWith is the job's Workload with another pod in place of the situation's.
func (s *situation) workloadWith(pod *corev1.Pod) *kueue.Workload {
	p := s.passage
	each := requestsOf(pod)
	for r, asked := range p.asked {
		if _, isCounted := p.counted[r]; !isCounted && asked > 0 {
			delete(each, r)
		}
	}
	for r, counted := range p.counted {
		if counted != p.asked[r] {
			each[r] = counted
		}
	}
	w := p.workload
	w.Sets = slices.Clone(w.Sets)
	w.Sets[p.set].Each = each
	w.Sets[p.set].Placement = placementOf(pod)
	w.Sets[p.set].TooSmall = s.tooSmallFlavors(pod)
	return &w
}

// count is how many pods like the situation's are admitted together.
func (p *passage) count() quota.Amount { return p.workload.Sets[p.set].Count }

// withCount returns the situation for a job with another number of those pods.
func (s *situation) withCount(count quota.Amount) *situation {
	return s.withPassage(func(p *passage) {
		p.workload.Sets = slices.Clone(p.workload.Sets)
		p.workload.Sets[p.set].Count = count
		p.workload.Sets[p.set].Least = 0
	})
}

func (s *situation) withPassage(change func(*passage)) *situation {
	changed := *s
	changed.passage = new(*s.passage)
	change(changed.passage)
	return &changed
}

// queueGaps lists the settings of the queue whose effect is not worked out.
func (s *situation) queueGaps() []Gap {
	c, p := s.cluster, s.passage
	if p.view.Queue == nil || p.entry != nil && !p.entry.waits() && s.state != Planned {
		return nil
	}
	object := c.queues().objects[p.view.Name]
	var gaps []Gap
	add := func(applies bool, detail QueueSetting) {
		if applies {
			gaps = append(gaps, Gap{QueueRule, string(detail)})
		}
	}
	_, knowsNamespace := c.isOpenTo(object, s.pod.Namespace)
	preempts := p.view.Preemption.Within.Allows() || p.view.Preemption.Reclaim.Allows()
	sharesFairly := object.Status.FairSharing != nil && p.view.Preemption.Reclaim.Allows() || object.Spec.AdmissionScope.Mode == "UsageBasedAdmissionFairSharing"
	add(p.transforms(), Transformations)
	add(sharesFairly, FairSharing)
	add(slices.ContainsFunc(p.view.Slots(), func(slot kueue.Slot) bool { return p.view.Flavor(slot.Flavor).HasTopology }), Topology)
	add(!knowsNamespace, NamespaceLabels)
	add(len(object.Spec.ChecksStrategy.Rules) > 0 && (p.entry == nil || p.entry.stage != reserved || s.state == Planned), Checks)
	add(preempts && p.view.Cohort != "" && c.Only != "", OthersWorkloads)
	return gaps
}

// QueueSetting is something that bears on admission, and is not worked out. It is the Detail of a QueueRule.
type QueueSetting string

// The settings.
const (
	Transformations QueueSetting = "transformations"
	FairSharing     QueueSetting = "fair-sharing"
	Topology        QueueSetting = "topology"
	NamespaceLabels QueueSetting = "namespace-labels"
	Checks          QueueSetting = "checks"
	OthersWorkloads QueueSetting = "others-workloads"
)
