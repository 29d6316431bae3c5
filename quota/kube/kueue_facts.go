package kube

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// Queueing is how a job stands with Kueue.
type Queueing struct {
	Local    string          // the LocalQueue
	Name     kueue.QueueName // empty if that leads nowhere
	Cohort   kueue.CohortName
	Workload string   // empty for a job that has not been submitted
	Others   []string // the namespace's LocalQueues, if Local is none of them
	Group    string   // of a job that is only a group of pods
	Strict   bool
	// Admitted says that Kueue has let the job go, on the nodes of Flavors. Otherwise those are what it would get.
	Admitted bool
	Flavors  []kueue.FlavorName
	Count    quota.Amount // of all its pods, which are admitted together
	Part     quota.Amount // how many of those it would be admitted with, if Kueue may take fewer
	Rooms    []kueue.Room // every slot of the resources that it asks for
	Reclaims bool         // the queue takes back what it has lent

	// Place counts from 1, and is 0 for a job that is not in line. Unseen more jobs wait, before or after it.
	Place, Waiting, Unseen int
	// Ahead has the first few, of which those in other namespaces are blank. AheadByName has them all, and is not for every reader.
	Ahead, AheadByName []Ref
	AheadAsks          quota.Amounts
	FirstNeverFits     bool // the job at the front is larger than the queue can ever be
	Waited             time.Duration
	// Waits are those of the last jobs that the queue has admitted, the shortest first.
	Waits []time.Duration

	Victims   int // how many jobs Kueue preempts for it
	Preempted PreemptedFor

	retry func([]quota.Change) quota.Trial
}

// PreemptedFor is why Kueue has taken a job's quota away. It is empty if it has not.
type PreemptedFor string

// The reasons.
const (
	HigherPriority PreemptedFor = "higher-priority"
	Lender         PreemptedFor = "lender" // the quota was borrowed
)

// Room finds the slot that a check of the queue's quota is about.
func (q *Queueing) Room(c quota.Check) kueue.Room {
	i := slices.IndexFunc(q.Rooms, func(r kueue.Room) bool { return string(r.Flavor) == c.Detail && r.Resource == c.Resource })
	if i < 0 {
		return kueue.Room{}
	}
	return q.Rooms[i]
}

// TrialWith is the job's trial after some changes. Those to a queue may give it another flavor, and other nodes.
func (d Diagnosis) TrialWith(changes []quota.Change) quota.Trial {
	if d.Queue == nil || !slices.ContainsFunc(changes, IsQueueChange) {
		return d.Trial.With(changes)
	}
	return d.Queue.retry(changes)
}

func (s *situation) queueing() *Queueing {
	c, p := s.cluster, s.passage
	if p == nil {
		return nil
	}
	q := &Queueing{Local: p.local, retry: s.trialAfter}
	if len(s.pod.OwnerReferences) == 0 {
		q.Group = s.pod.Labels[podGroupLabel]
	}
	for _, set := range p.workload.Sets {
		q.Count += set.Count
	}
	if p.entry != nil && s.state != Planned {
		q.Workload = p.entry.Name
		q.Admitted = p.entry.stage == admitted
		q.Preempted = preemptionOf(p.object)
	}
	if p.view.Queue == nil {
		q.Others = c.LocalQueues(s.ref.Namespace)
		return q
	}
	q.Name = p.view.Name
	q.Cohort = p.view.Cohort
	q.Strict = p.view.Strict
	q.Reclaims = p.view.Preemption.Reclaim.Allows()
	w := s.workloadWith(s.asSubmitted(s.pod))
	for _, slot := range p.view.Slots() {
		q.Rooms = append(q.Rooms, p.view.Room(slot))
	}
	if q.Workload != "" && p.entry.stage >= reserved {
		for _, slot := range p.entry.Held.Slots() {
			q.Flavors = slices.Compact(append(q.Flavors, slot.Flavor))
		}
		return q
	}
	decision := p.view.Decide(w)
	q.Flavors = decision.Flavors[p.set]
	q.Part = decision.Count
	q.Victims = len(decision.Victims)
	isInLine := q.Workload == "" || p.entry.stage == inLine
	if isInLine && len(p.holds) == 0 {
		s.addPlace(q, w)
	}
	return q
}

func preemptionOf(w *kueueWorkload) PreemptedFor {
	preempted := w.Status.Conditions.get("Preempted")
	switch {
	case !preempted.holds():
		return ""
	case preempted.Reason == "InClusterQueue":
		return HigherPriority
	default:
		return Lender
	}
}

func (s *situation) addPlace(q *Queueing, w *kueue.Workload) {
	const mostNamed = 3
	c, p := s.cluster, s.passage
	ahead := p.view.Ahead(w)
	q.Place = len(ahead) + 1
	q.Waiting = max(len(p.view.Waiting), q.Place)
	q.Unseen = s.unseenInQueue()
	q.AheadAsks = quota.Amounts{}
	for i, other := range ahead {
		q.AheadAsks.Add(other.Asks())
		if i >= mostNamed {
			continue
		}
		q.AheadByName = append(q.AheadByName, c.jobOf(other))
		q.Ahead = append(q.Ahead, Ref{})
		if other.Namespace == w.Namespace {
			q.Ahead[i] = q.AheadByName[i]
		}
	}
	q.FirstNeverFits = len(ahead) > 0 && !p.view.CouldAdmit(ahead[0])
	if q.Workload != "" && !p.entry.created.IsZero() {
		since := p.entry.created
		if evicted := p.object.Status.Conditions.get("Evicted"); evicted.holds() {
			since = cmp.Or(evicted.LastTransitionTime.Time, since)
		}
		q.Waited = max(c.AsOf.Sub(since), 0)
	}
	q.Waits = c.queues().recentWaits(p.view.Name)
}

// recentWaits leaves out the jobs that were admitted at once, which say nothing of a job that has to wait.
func (b *queueBook) recentWaits(name kueue.QueueName) []time.Duration {
	const most = 10
	waited := slices.DeleteFunc(slices.Clone(b.served[name]), func(e *queueEntry) bool {
		return e.created.IsZero() || e.HeldAt.Sub(e.created) < time.Minute
	})
	slices.SortFunc(waited, func(a, b *queueEntry) int { return b.HeldAt.Compare(a.HeldAt) })
	var waits []time.Duration
	for _, e := range waited[:min(len(waited), most)] {
		waits = append(waits, e.HeldAt.Sub(e.created))
	}
	slices.Sort(waits)
	return waits
}

var (
	lacksUnused  = regexp.MustCompile(`insufficient unused quota for (\S+) in flavor ([^\s,]+)`)
	aboveMaximum = regexp.MustCompile(`insufficient quota for (\S+) in flavor ([^\s,]+)`)
)

// kueueDisagrees reports whether Kueue's own words tell of something that the sums do not. Some of its settings are in no
// object, and a dump may lack a part of a cohort.
func (s *situation) kueueDisagrees(d *Diagnosis) bool {
	p := s.passage
	reservation := p.object.Status.Conditions.get("QuotaReserved")
	explains := func(b quota.Blocker) bool {
		return !b.Placement() && (b.Cause != quota.OverQuota || IsQueueQuota(b.Check))
	}
	if !slices.ContainsFunc(d.Blockers, explains) {
		isMakingRoom := d.Queue.Victims > 0 && strings.Contains(reservation.Message, "Pending the preemption")
		isNew := !reservation.fails() && !s.cluster.overdue(p.entry.created)
		return !isMakingRoom && !isNew
	}
	if s.cluster.Live && s.cluster.sees(cohorts.kind) {
		return false // its words may be older than a change of the quotas
	}
	return slices.ContainsFunc(d.Blockers, func(b quota.Blocker) bool {
		contrary := aboveMaximum
		if b.Asked > b.Limit {
			contrary = lacksUnused
		}
		return IsQueueQuota(b.Check) && len(p.workload.Sets) == 1 && slices.ContainsFunc(contrary.FindAllStringSubmatch(reservation.Message, -1),
			func(m []string) bool { return m[1] == string(b.Resource) && m[2] == b.Detail })
	})
}
