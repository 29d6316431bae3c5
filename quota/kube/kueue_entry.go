package kube

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// queueStage is how far a Workload has got.
type queueStage int

const (
	inLine      queueStage = iota
	backingOff             // it has been evicted, and is not tried again yet
	deactivated            // it is not tried again until someone says so
	reserved               // it holds quota, and waits for its checks
	admitted
	finishedWork
)

// queueEntry is what every question about a queue needs of one of its Workloads. It is worked out once, since a queue
// may have thousands.
type queueEntry struct {
	kueue.Workload
	stage      queueStage
	owner      Ref
	ownerKind  OwnerKind
	created    time.Time
	localQueue string
	heldIn     kueue.QueueName // empty unless it holds quota, or did when it finished
}

func (e *queueEntry) waits() bool { return e.stage < admitted }

func entryOf(w *kueueWorkload) *queueEntry {
	e := &queueEntry{
		Workload:   kueue.Workload{Namespace: quota.Scope(w.Namespace), Name: w.Name, Priority: w.Spec.Priority, Queued: w.CreationTimestamp.Time, UID: string(w.UID)},
		stage:      stageOfWorkload(w),
		created:    w.CreationTimestamp.Time,
		localQueue: w.Spec.QueueName,
	}
	if len(w.OwnerReferences) > 0 {
		owner := w.OwnerReferences[0]
		e.owner = Ref{kindIn(owner.APIVersion, owner.Kind), e.Namespace, owner.Name}
		e.ownerKind = OwnerKind{owner.APIVersion, owner.Kind}
	}
	evicted := w.Status.Conditions.get("Evicted")
	e.Evicting = evicted.holds()
	if evicted.holds() && (evicted.Reason == "PodsReadyTimeout" || evicted.Reason == "AdmissionCheck") {
		e.Queued = evicted.LastTransitionTime.Time
	}
	if w.Status.Admission != nil {
		e.heldIn = w.Status.Admission.ClusterQueue
		e.HeldAt = w.Status.Conditions.get("QuotaReserved").LastTransitionTime.Time
	}
	if e.stage != finishedWork {
		e.Held = heldBy(w)
	}
	if e.stage == inLine {
		e.Sets = setsOf(w)
	}
	return e
}

func stageOfWorkload(w *kueueWorkload) queueStage {
	c := w.Status.Conditions
	holdsQuota := w.Status.Admission != nil && !c.get("Evicted").holds()
	switch {
	case c.get("Finished").holds():
		return finishedWork
	case w.Spec.Active != nil && !*w.Spec.Active:
		return deactivated
	case holdsQuota && c.get("Admitted").holds():
		return admitted
	case holdsQuota:
		return reserved
	case c.get("Requeued").fails() && w.Status.Admission == nil:
		return backingOff
	default:
		return inLine
	}
}

// countOf is how many pods of a set still need quota.
func countOf(w *kueueWorkload, name string) quota.Amount {
	count := 0
	for _, set := range w.Spec.PodSets {
		if set.Name == name {
			count = orOne(set.Count)
		}
	}
	for _, done := range w.Status.ReclaimablePods {
		if done.Name == name {
			count -= int(done.Count)
		}
	}
	return quota.Amount(max(count, 0))
}

// heldBy is nil for a workload that holds no quota.
func heldBy(w *kueueWorkload) kueue.Usage {
	if w.Status.Admission == nil {
		return nil
	}
	held := kueue.Usage{}
	for _, a := range w.Status.Admission.Assignments {
		needed := countOf(w, a.Name)
		for r, amount := range amountsOf(a.Usage) {
			if a.Count != nil && needed < quota.Amount(*a.Count) {
				amount = amount / quota.Amount(*a.Count) * needed
			}
			held.Add(kueue.Usage{{Flavor: a.Flavors[r], Resource: r}: amount})
		}
	}
	return held
}

func setsOf(w *kueueWorkload) []kueue.PodSet {
	sets := make([]kueue.PodSet, len(w.Spec.PodSets))
	for i, spec := range w.Spec.PodSets {
		pod := &corev1.Pod{Spec: *spec.Template.Spec.DeepCopy()}
		for _, container := range containersOf(&pod.Spec) {
			addDefaults(&container.Resources, nil)
		}
		sets[i] = kueue.PodSet{Count: countOf(w, spec.Name), Least: quota.Amount(spec.MinCount), Each: countedBy(w, spec.Name), Placement: placementOf(pod)}
		if sets[i].Each == nil {
			sets[i].Each = requestsOf(pod)
		}
	}
	return sets
}

// countedBy is what Kueue says that it counts for one pod of a set. It is nil if Kueue has not said.
func countedBy(w *kueueWorkload, set string) quota.Amounts {
	var total corev1.ResourceList
	count := countOf(w, set)
	for _, requests := range w.Status.ResourceRequests {
		if requests.Name == set {
			total = requests.Resources
		}
	}
	if w.Status.Admission != nil {
		for _, a := range w.Status.Admission.Assignments {
			if a.Name == set && a.Count != nil {
				total = a.Usage
				count = quota.Amount(*a.Count)
			}
		}
	}
	if total == nil || count <= 0 {
		return nil
	}
	each := quota.Amounts{}
	for r, amount := range amountsOf(total) {
		if r != Pods && amount > 0 {
			each[r] = amount / count
		}
	}
	return each
}

// requestsOf is what Kueue counts for a pod, unless its own settings say otherwise.
func requestsOf(pod *corev1.Pod) quota.Amounts {
	requests := demandOf(pod)
	maps.DeleteFunc(requests, func(r quota.Resource, amount quota.Amount) bool { return r == Pods || amount == 0 })
	return requests
}

func placementOf(pod *corev1.Pod) kueue.Placement {
	return kueue.Placement{Selector: pod.Spec.NodeSelector, Terms: requiredNodeTerms(pod), Tolerations: pod.Spec.Tolerations}
}

// entryFor finds the Workload of a job, or of what that belongs to. It is nil if there is none that is unfinished.
func (c *Cluster) entryFor(job Ref) *queueEntry {
	s := c.space(string(job.Namespace))
	if len(s.objects[workloadKind]) == 0 {
		return nil
	}
	pod := s.pods.get(job.Name)
	if job.Kind == Pod && pod != nil {
		group := s.objects[workloadKind].get(pod.labels.Get(podGroupLabel))
		if group != nil && group.entry.stage != finishedWork {
			return group.entry
		}
	}
	for _, owner := range c.lineage(job) {
		var newest *queueEntry
		for _, p := range s.index().objects[owner.Name] {
			isOwn := p.kind == workloadKind && p.entry.owner == owner && p.entry.stage != finishedWork
			if isOwn && (newest == nil || p.entry.created.After(newest.created)) {
				newest = p.entry
			}
		}
		if newest != nil {
			return newest
		}
	}
	return nil
}

func (c *Cluster) objectOf(e *queueEntry) *kueueWorkload {
	return kueueWorkloads.get(c, string(e.Namespace), e.Name)
}

// jobOf is what the user made, of which a Workload is.
func (c *Cluster) jobOf(w *kueue.Workload) Ref {
	s := c.space(string(w.Namespace))
	owner := s.objects[workloadKind].get(w.Name).entry.owner
	if owner.Name == "" {
		return Ref{workloadKind, w.Namespace, w.Name}
	}
	return topmost(s.ownersOf(owner))
}
