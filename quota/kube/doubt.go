package kube

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// DoubtKind is a sort of thing that keeps a job from being called well, and that no check explains.
type DoubtKind string

// Doubts about a pod that has a node.
const (
	NodeDown     DoubtKind = "node-down" // Name is the node
	NodeGone     DoubtKind = "node-gone"
	CannotRun    DoubtKind = "cannot-run" // Name is the kubelet's reason
	Crashing     DoubtKind = "crashing"
	SlowStart    DoubtKind = "slow-start"
	NotReady     DoubtKind = "not-ready"
	ResizeWaits  DoubtKind = "resize-waits"
	BeingStopped DoubtKind = "being-stopped"
	OddCondition DoubtKind = "odd-condition" // of a pod or an owner; Name is its type
)

// Doubts about a job that has no node.
const (
	InQueue         DoubtKind = "in-queue" // Kueue holds it; Name is the queue, if that is known
	BehindGate      DoubtKind = "behind-gate"
	NotPlaced       DoubtKind = "not-placed"
	NoPodMade       DoubtKind = "no-pod-made"
	OtherController DoubtKind = "other-controller"
)

// Doubts about what a job belongs to.
const (
	HeldByOwner   DoubtKind = "held-by-owner" // About is suspended, or may have suspended the job
	MayWantMore   DoubtKind = "may-want-more" // all the pods of an unread owner run
	MayGoOn       DoubtKind = "may-go-on"     // none of them does
	RelativeStuck DoubtKind = "relative-stuck"
)

// Doubt is why a verdict is unknown although the job was found.
type Doubt struct {
	Kind DoubtKind
	// About is the object that has the trouble: the job, a pod of it, or an owner.
	About Ref
	Name  string
	Said  string // the cluster's own words, if it has any
	// PlacedAt is when that pod got its node, as far as is known.
	PlacedAt time.Time
}

// stopsNewPods reports whether a pod of another size would meet the same trouble.
func (d *Doubt) stopsNewPods() bool {
	return slices.Contains([]DoubtKind{CannotRun, SlowStart, InQueue, BehindGate, NotPlaced, NoPodMade, OtherController, HeldByOwner}, d.Kind)
}

// usualDelay is how long a step may take before the lack of any word on it is a doubt.
const usualDelay = 10 * time.Minute

func (c *Cluster) overdue(since time.Time) bool { return c.AsOf.Sub(since) > usualDelay }

func refOfPod(pod *corev1.Pod) Ref { return Ref{Pod, quota.Scope(pod.Namespace), pod.Name} }

// placedDoubt is nil if all is well with a job whose pods all have a node.
func (c *Cluster) placedDoubt(w workload) *Doubt {
	active := w.active()
	for _, pod := range active {
		doubt := c.podDoubt(pod)
		if doubt != nil {
			doubt.About = refOfPod(pod)
			doubt.PlacedAt = c.placedAt(pod)
			return doubt
		}
	}
	// A pod may make pods of its own, as Spark's driver does.
	for _, pod := range active {
		for _, child := range c.space(pod.Namespace).index().pods[pod.Name] {
			waits := child.node == "" && !child.finished && !child.deleting
			if child.ownerKind == Pod && waits {
				waiting := child.unpack()
				return &Doubt{Kind: RelativeStuck, About: refOfPod(waiting), Said: schedulerMessage(waiting)}
			}
		}
	}
	return w.doubt
}

// isBadNews judges a condition that is not known by its name. Most name what is good, such as Ready, and a few what is bad.
func isBadNews(conditionType, status string) bool {
	namesTrouble := slices.ContainsFunc(troubleWords, func(word string) bool { return strings.Contains(conditionType, word) })
	if namesTrouble {
		return status == string(corev1.ConditionTrue)
	}
	return status != string(corev1.ConditionTrue)
}

var troubleWords = []string{
	"Fail", "Error", "Suspend", "Pause", "Pending", "Unschedulable", "Degraded", "Stall", "Evict", "Preempt", "Block", "Terminat", "Restarting", "Unhealthy", "Invalid",
	"Waiting", "Pressure", "Throttl", "Disrupt", "Unavailable", "Exceeded", "Expired",
}

// doubt is nil if the checks account for where the job stands.
func (s *situation) doubt(d *Diagnosis) *Doubt {
	c := s.cluster
	switch {
	case s.state == Placed:
		return c.placedDoubt(s.workload)
	case s.state == Over:
		return c.endDoubt(s.workload)
	case s.state == Planned:
		return nil
	case s.inQueue() && s.kueueDisagrees(d):
		return c.queueDoubt(s.passage.entry.owner, s.passage.local)
	case s.inQueue():
		return nil
	case s.heldByOthers():
		if slices.ContainsFunc(d.Blockers, func(b quota.Blocker) bool { return b.Lasting }) {
			return nil // it would be refused once it is let go
		}
		return s.holdDoubt()
	case len(d.Blockers) > 0 || len(d.Reported) > 0 || d.Leaving || d.Nominated != "" || d.Scaling.State != "":
		return nil
	case d.Lacks(NoNodes, NoPods, OthersHidden):
		return nil // the answer is about what is missing
	case s.state == Pending:
		return s.schedulingDoubt(d)
	case s.state == NoPod && s.said == "":
		return s.missingPodDoubt(d.End)
	default:
		return nil
	}
}

// missingPodDoubt is for a job that has no pod, although nothing has refused one. last is how its last pod ended, or nil.
func (s *situation) missingPodDoubt(last *End) *Doubt {
	if s.workload.doubt != nil {
		return s.workload.doubt
	}
	if len(s.gone) > 0 {
		return nil
	}
	neverStarted := last == nil && s.cluster.overdue(s.changedAt())
	if neverStarted || s.stoppedHalfway(last) {
		return &Doubt{Kind: NoPodMade, About: s.ref}
	}
	return nil
}

// stoppedHalfway reports whether the job's last pod completed long ago. It takes how that pod ended, or nil.
func (s *situation) stoppedHalfway(last *End) bool {
	completed := last != nil && last.How == quota.Completed
	return completed && s.cluster.overdue(last.At) && s.cluster.overdue(s.changedAt())
}

// endDoubt covers a pod that is being deleted and may still run: its node does not answer, or it should be long gone.
func (c *Cluster) endDoubt(w workload) *Doubt {
	if len(w.pods) != 1 || finished(w.pods[0]) || unplaced(w.pods[0]) {
		return nil
	}
	pod := w.pods[0]
	mayBeCutOff := w.ending.How == quota.Deleted || w.ending.How == quota.MachineLost
	doubt := c.nodeDoubt(pod.Spec.NodeName)
	if mayBeCutOff && doubt != nil && doubt.Kind == NodeDown {
		doubt.About = refOfPod(pod)
		return doubt
	}
	// The time of deletion is the end of the pod's grace period. A pod that is known only from records has gone.
	lingers := pod.DeletionTimestamp != nil && c.overdue(pod.DeletionTimestamp.Time) && c.has(refOfPod(pod))
	if lingers && (mayBeCutOff || w.ending.How == disruption(pod)) {
		return &Doubt{Kind: BeingStopped, About: refOfPod(pod)}
	}
	return nil
}

// changedAt is when the job or its latest pod was made.
func (w workload) changedAt() time.Time {
	if len(w.pods) > 0 {
		return w.pods[len(w.pods)-1].CreationTimestamp.Time
	}
	return w.created
}

// schedulingDoubt is for a pod that has no node, although one has room. It is nil if the pod is new, or if all that
// the scheduler missed was room, which has come free since.
func (s *situation) schedulingDoubt(d *Diagnosis) *Doubt {
	doubt := &Doubt{Kind: NotPlaced, About: refOfPod(s.pod), Said: s.said}
	complaint := s.cluster.complaintAbout(s.pod)
	if complaint != nil {
		doubt.Said = complaint.Message
		return doubt
	}
	if d.Lacks(OtherScheduler, DeviceClaims) {
		return doubt
	}
	if s.said == "" && !s.cluster.overdue(s.pod.CreationTimestamp.Time) {
		return nil
	}
	findings := ReadMessage(s.said)
	lackedRoom := slices.ContainsFunc(findings, func(f quota.Finding) bool { return f.Cause == quota.NoRoomNow })
	if lackedRoom && explainsEveryNode(s.said, findings) && !d.Lacks(OneNamespace) {
		return nil
	}
	return doubt
}
