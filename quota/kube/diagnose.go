package kube

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// Question asks about a job as it is or, with Sizes or Planned, as it would be.
type Question struct {
	Job        Ref
	Planned    bool
	Sizes      quota.Amounts
	Concurrent quota.Amount // how many such pods run at once; 0 for as many as the job wants
	History    quota.History
	Records    []Record // of this job, the latest first
}

func (q Question) planned() bool { return q.Planned || len(q.Sizes) > 0 || q.Job.Kind == Namespace }

// Diagnosis holds every fact of an answer.
type Diagnosis struct {
	Job       Ref
	Owner     Ref // what the user edits
	Maker     Ref // its topmost owner of a kind that is not read; it has no name if there is none
	State     State
	Toolforge bool
	Verdict   quota.Verdict
	Blockers  []quota.Blocker
	// Reported are the walls that the cluster names and the dump cannot confirm. Said has its words.
	Reported []quota.Finding
	Said     string
	Gaps     []Gap
	// Doubt is what the checks do not account for. With one, the verdict is unknown.
	Doubt *Doubt
	Sight

	Focus    quota.Resource // the resource that the answer is mostly about
	Settings map[quota.Resource]Setting
	// LargestNow has memory, and whatever else is short. It is nil if it cannot be known.
	LargestNow quota.Amounts
	Trial      quota.Trial // a new pod in the job's place, through all three gates
	// Scarce is the resource that the job would have waited for most, and Past the most of it that was free for the job.
	// The rest of this group is nil while that is too short.
	Scarce quota.Resource
	// PastWithRest is set where the workers that lacked the job's other resources had much more of Scarce.
	PastWithRest bool
	Past         quota.Series
	Outlook      *quota.Outlook
	Steady       *SteadySize // of Focus
	// These are sizes of Scarce that had room 95% and 50% of the time. They go by the workers alone, as if every cap and quota were raised.
	SteadyIfAllowed, HalfIfAllowed *SteadySize
	PastIgnoresPods                bool // the job has rules about other pods, which history does not keep

	Stated   quota.Amounts // the sizes that were asked about
	Remedies []Remedy
	Copies   quota.Amount // how many pods a raise provides for

	Node           string
	Waiting        Ref // what to delete before a smaller one is made
	Placed, Wanted int
	End            *End
	Killed         *End   // its largest kill for memory; no size at or below that is recommended
	Stalled        string // why a container is not running on its node
	Starting       bool   // its containers are being made
	OwnerStuck     bool   // it is a pod that does well, of an Owner that does not
	AlsoWaiting    []Ref  // a namespace's waiting jobs, or a CronJob's other waiting runs
	CanEvict       bool   // its priority lets the scheduler make room
	Scaling        Scaling
	Deleted        bool                                // it is known from its records alone
	LastSeen       bool                                // and they lack its own end, so that End is only the last that was seen of it
	Run            string                              // the Job of a CronJob that the answer is about
	Nominated      string                              // the node on which the scheduler is making room for it
	Leaving        bool                                // a pod of it that is stopping still holds the quota that the next one needs
	Holders        map[quota.Resource][]quota.Standing // the namespace's other jobs, for each quota that is in the way
	Tenants        []quota.Standing                    // every namespace's hold on Focus; not for every reader
}

// UpperBound reports whether the real cluster may allow less than LargestNow.
func (d Diagnosis) UpperBound() bool { return len(d.Gaps) > 0 }

// Lacks reports whether the diagnosis has a gap of any of these kinds.
func (d Diagnosis) Lacks(kinds ...GapKind) bool {
	return slices.ContainsFunc(d.Gaps, func(g Gap) bool { return slices.Contains(kinds, g.Kind) })
}

// Diagnose checks every gate, finds the largest size that would start, and tries each remedy.
func (c *Cluster) Diagnose(q Question) (Diagnosis, error) {
	d, s, err := c.judge(q)
	if s == nil {
		return d, err
	}
	knobs := s.measure(&d, q)
	if !d.Lacks(NoPods) && (d.Doubt == nil || d.Killed != nil && s.state == Placed) && (s.state != Placed || d.Killed != nil) {
		d.Remedies = s.remedies(&d, knobs)
	}
	return d, nil
}

// Judge is Diagnose as far as the verdict and the walls, in a fraction of the time.
func (c *Cluster) Judge(q Question) (Diagnosis, error) {
	d, _, err := c.judge(q)
	return d, err
}

// State says how far a job has got, and tries it on no node.
func (c *Cluster) State(job Ref) State {
	if owner, unread := c.unreadOwner(job); unread {
		return c.standingOf(owner).state
	}
	w, exists := c.workload(job)
	if !exists {
		return Vanished
	}
	state := c.stageOf(w).state
	if state == Placed && c.placedDoubt(w) != nil || state == Over && c.endDoubt(w) != nil {
		return Unclear
	}
	return state
}

// judge returns no situation if there is no pod to try sizes on.
func (c *Cluster) judge(q Question) (Diagnosis, *situation, error) {
	if owner, unread := c.unreadOwner(q.Job); unread {
		q.Job = owner
		return c.judgeUnread(q)
	}
	d, s, err := c.judgeRead(q)
	if err != nil {
		return d, s, err
	}
	if isUnread(q.Job.Kind) && d.Verdict == quota.Ended {
		// Only its pods are on record, and it may outlive them.
		d.Verdict, d.Doubt = quota.Unknown, &Doubt{Kind: MayGoOn, About: q.Job}
	}
	c.addRelatives(&d)
	return d, s, nil
}

// judgeRead is judge for the kinds that are read.
func (c *Cluster) judgeRead(q Question) (Diagnosis, *situation, error) {
	d := Diagnosis{Job: q.Job, Owner: q.Job, Stated: q.Sizes, Sight: c.Sight}
	d.Maker, _ = c.makerOf(q.Job)
	namespace, planned := string(q.Job.Namespace), q.planned()
	w, exists := c.workload(q.Job)
	if d.Deleted = !exists; d.Deleted {
		w, exists = records(q.Records).revived(q.Job)
		d.LastSeen = len(q.Records) > 0 && !records(q.Records).final(q.Job)
	}
	if !exists && planned {
		return d, nil, fmt.Errorf("%s has been deleted; ask about its namespace, %s", q.Job, namespace)
	} else if !exists {
		d.State, d.Verdict, d.Toolforge = Vanished, quota.Unknown, c.isTool(namespace)
		d.End = endInEvents(c.eventsOf(q.Job.Kind, &metav1.ObjectMeta{Namespace: namespace, Name: q.Job.Name}))
		if last := records(q.Records).latest(); last != nil {
			d.End = &last.End
		} else {
			d.LastSeen = false
		}
		if d.End != nil {
			d.Verdict = quota.Ended
		}
		return d, nil, nil
	}
	s := c.situationOf(w, namespace, planned)
	if s.history = q.History; s.pod == nil {
		return d, nil, fmt.Errorf("%s has no containers in the dump; save the dump again with: %s", q.Job, DumpCommand)
	}
	s.undecided = s.heldByOthers()
	if planned {
		s.weighPlan(c.present(q.Job))
	}
	for _, r := range q.Sizes.Resources() {
		s.stated[r] = s.knobs(r, nil)[0].stated()
		s.pod = s.stated[r].turned(s.pod, q.Sizes[r])
	}
	if s.state != Placed && s.state != Over {
		d.Blockers = s.walls()
	}
	s.describe(&d)
	s.remember(&d, q.Records)
	d.Copies = cmp.Or(q.Concurrent, quota.Amount(max(1, w.wanted-len(s.staying()))))
	if s.state != Placed && s.state != Over {
		s.compareWithCluster(&d)
	}
	if d.Doubt = s.doubt(&d); d.Doubt != nil && (s.state == Placed || s.state == Over) {
		d.State = Unclear
	}
	d.Verdict = d.verdict()
	return d, s, nil
}

// present is empty for a job that does not exist.
func (c *Cluster) present(job Ref) Diagnosis {
	if job.Kind == Namespace || !c.has(job) {
		return Diagnosis{}
	}
	d, _, _ := c.judge(Question{Job: job}) // it fails only where the planned one has failed already
	return d
}

// Cause is the first wall, as an alert names it. What keeps an autoscaler from making room says more than the lack of it.
func (d Diagnosis) Cause() (quota.Cause, quota.Resource) {
	switch {
	case d.Scaling.Cause() != "" && (len(d.Blockers) == 0 || d.Blockers[0].Placement()):
		return d.Scaling.Cause(), d.Scaling.Cloud.Resource
	case len(d.Blockers) > 0:
		return d.Blockers[0].Cause, d.Blockers[0].Resource.Base()
	case len(d.Reported) > 0:
		return d.Reported[0].Cause, d.Reported[0].Resource.Base()
	default:
		return "", ""
	}
}

func (s *situation) describe(d *Diagnosis) {
	d.Owner, d.Waiting, d.State, d.Toolforge, d.Said, d.Gaps = s.ref, s.ref, s.state, s.toolforge, s.said, s.gaps
	d.Trial, d.End, d.Killed, d.Wanted, d.Scaling = s.trial(s.pod), s.ending, largestKill(s.pods), s.wanted, s.scaling
	for _, pod := range s.active() {
		if unplaced(pod) {
			continue
		}
		d.Placed, d.Node = d.Placed+1, pod.Spec.NodeName
		d.Starting = d.Starting || starting(pod) && len(pod.Status.ContainerStatuses) > 0 || unreadiness(pod) != nil
		if waiting := stalled(pod); waiting != nil {
			d.Stalled = waiting.Reason
		}
	}
	if controller := metav1.GetControllerOf(s.pod); controller != nil && s.ref.Kind == Pod {
		d.Owner.Kind, d.Owner.Name = kindIn(controller.APIVersion, controller.Kind), controller.Name // which is not in the dump
	}
	if s.unready {
		d.Stalled = cmp.Or(d.Stalled, "NotReady")
	}
	if d.Run = s.runName; d.Run != "" {
		d.Waiting.Kind, d.Waiting.Name = Job, d.Run
	}
	if s.state == Pending && len(s.gone) == 1 {
		d.Nominated = s.gone[0].Status.NominatedNodeName
	}
	if s.state == NoPod && len(s.gone) > 0 && len(d.Blockers) == 0 {
		d.Leaving = slices.ContainsFunc(quotaChecks(s.cluster.ledgers(s.pod.Namespace, nil), s.pod, s.charges), func(c quota.Check) bool { return !c.Passes() })
	}
	if s.state == Pending && s.ref.Kind != Job && s.ref.Kind != CronJob {
		d.Waiting.Kind, d.Waiting.Name = Pod, s.pod.Name
	}
	if n := len(s.pods); n > 0 && (s.state == NextRun || s.state == NoPod) && finished(s.pods[n-1]) {
		d.End = endOf(s.pods[n-1])
	}
	d.AlsoWaiting = s.otherRuns
	if s.ref.Kind == Namespace {
		d.AlsoWaiting = slices.DeleteFunc(s.cluster.stuck(s.cluster.space(s.pod.Namespace)), func(r Ref) bool {
			w, _ := s.cluster.workload(r)
			return !slices.ContainsFunc(w.active(), unplaced)
		})
	}
}

func (d Diagnosis) verdict() quota.Verdict {
	switch {
	case d.Doubt != nil:
		return quota.Unknown
	case d.State == Placed:
		return quota.Running
	case d.State == Over:
		return quota.Ended
	case slices.ContainsFunc(d.Reported, func(f quota.Finding) bool { return f.Lasting }):
		return quota.Blocked
	case d.Leaving, len(d.Blockers) == 0 && d.Live && d.State == Pending && (len(d.Reported) > 0 || d.Scaling.State != ""):
		return quota.Waiting
	case len(d.Blockers) == 0 && (d.Lacks(NoNodes, NoPods, OthersHidden) || d.Lacks(Disagreement) && d.Lacks(OneNamespace)):
		return quota.Unknown
	default:
		return quota.VerdictOf(d.Blockers)
	}
}

// measure fills in the settings, the largest sizes and the past, and returns the knob for each resource.
func (s *situation) measure(d *Diagnosis, q Question) map[quota.Resource]knob {
	short := shortResources(d.Blockers, d.Trial.Demand)
	resources := slices.Concat(short, q.Sizes.Resources(), []quota.Resource{quota.Memory})
	// Memory is what people can judge best, so it leads among the short ones or, if none is, among the stated ones.
	d.Focus = resources[0]
	if slices.Contains(short, quota.Memory) || len(short) == 0 && q.Sizes[quota.Memory] > 0 {
		d.Focus = quota.Memory
	}
	known := !d.Lacks(NoNodes, NoPods, OthersHidden) && len(d.Reported) == 0 && d.Verdict != quota.Unknown && !s.undecided
	knobs := map[quota.Resource]knob{}
	d.Settings, d.Holders = map[quota.Resource]Setting{}, map[quota.Resource][]quota.Standing{}
	if known {
		d.LargestNow = quota.Amounts{}
	}
	for _, r := range resources {
		if _, done := knobs[r]; done {
			continue
		}
		candidates := s.knobs(r, d.Blockers)
		knobs[r] = candidates[0]
		for _, k := range candidates {
			if !known {
				break
			}
			if d.LargestNow[r] = s.largest(k, s.pod, s.machines); d.LargestNow[r] > 0 {
				knobs[r] = k
				break
			}
		}
		d.Settings[r] = knobs[r].read(s.pod)
	}
	for _, b := range d.Blockers {
		if b.Cause == quota.OverQuota {
			d.Holders[b.Resource] = s.cluster.holders(quotas.get(s.cluster, s.pod.Namespace, b.Name), b.Resource, s.gone)
		}
	}
	d.Tenants = s.cluster.tenants(d.Focus)
	s.recall(d, knobs)
	return knobs
}

// shortResources lists the resources that a smaller size could mend, in the order of their walls.
func shortResources(blockers []quota.Blocker, demand quota.Amounts) []quota.Resource {
	var resources []quota.Resource
	for _, b := range blockers {
		r := b.Resource.Base()
		if _, asked := demand[r]; asked && r != Pods && b.Test != quota.Never && !slices.Contains(resources, r) {
			resources = append(resources, r)
		}
	}
	return resources
}
