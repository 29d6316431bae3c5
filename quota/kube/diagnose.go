package kube

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Question asks about a job as it is or, with Sizes or Planned, as it would be.
type Question struct {
	Job        Ref
	Planned    bool
	Sizes      quota.Amounts
	Concurrent quota.Amount // how many such pods run at once; 0 for as many as the job wants
	Replicas   quota.Amount // how many pods it has that must start together; 0 for as many as it has
	Queue      string       // the LocalQueue to try it in; empty for its own
	History    quota.History
	Records    []Record // of this job, the latest first
}

func (q Question) planned() bool {
	return q.Planned || len(q.Sizes) > 0 || q.Replicas > 0 || q.Queue != "" || q.Job.Kind == Namespace
}

// Diagnosis holds every fact of an answer.
type Diagnosis struct {
	Job   Ref
	Owner Ref // what the user edits
	Maker Ref // its topmost owner of a kind that is not read; it has no name if there is none
	// Part is the pod or Job that the walls are of, where the job has several sorts. OtherParts more of those wait.
	Part       Ref
	OtherParts int
	PodSet     string // stands for Part, in a job of several sorts that Kueue holds
	State      State
	Queue      *Queueing // nil unless it goes through a queue that can be seen
	Toolforge  bool
	Verdict    quota.Verdict
	Blockers   []quota.Blocker
	// Reported are the walls that the cluster names and the dump cannot confirm. Said has its words.
	Reported []quota.Finding
	Said     string
	Gaps     []Gap
	// Doubt is what the checks do not account for. With one, the verdict is unknown, unless it is of a pod on its node and
	// there are Blockers for it.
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

	Stated                    quota.Amounts // the sizes that were asked about
	Remedies                  []Remedy
	Copies                    quota.Amount // how many pods a raise provides for; in a queue, how many such jobs
	Crowd                     *Crowd       // nil for a job of one pod, and where the room is not known
	Replicas                  quota.Amount // as they were asked about
	StatedQueue               string       // likewise
	OwnQuotas                 []string     // the names of its namespace's
	LacksQueues, LacksDevices bool         // those objects were not seen
	// AlsoNeeded is what a raise must cover besides those: the pods of its other parts, or the larger ones of its rollout.
	AlsoNeeded   quota.Amounts
	Outdated     bool // some of its pods are of an earlier template
	Rollout      bool // its old pods stay until the new ones run
	Preempted    bool // an earlier pod of it had to make way for a more important one
	Finished     Leftovers
	OtherDevices quota.Amounts // what the nodes have free in place of a device that none of them offers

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
	fields := s.measure(&d, q)
	d.Crowd = s.crowd(&d)
	if s.needsRemedies(&d) {
		d.Remedies = s.remedies(&d, fields)
	}
	return d, nil
}

func (s *situation) needsRemedies(d *Diagnosis) bool {
	if d.Lacks(NoPods) {
		return false
	}
	if s.state == Placed {
		return d.Killed != nil
	}
	return d.Doubt == nil
}

// Judge is Diagnose as far as the verdict and the walls, in a fraction of the time.
func (c *Cluster) Judge(q Question) (Diagnosis, error) {
	d, _, err := c.judge(q)
	return d, err
}

// State says how far a job has got, and tries it on no node.
func (c *Cluster) State(job Ref) State {
	owner, unread := c.unreadOwner(job)
	if unread {
		return c.standingOf(owner).state
	}
	w, exists := c.workload(job)
	if !exists {
		return Vanished
	}
	state := c.stageOf(w).state
	if state == Placed && c.placedDoubt(w) != nil {
		return Unclear
	}
	if state == Over && c.endDoubt(w) != nil {
		return Unclear
	}
	return state
}

// judge returns no situation if there is no pod to try sizes on.
func (c *Cluster) judge(q Question) (Diagnosis, *situation, error) {
	owner, unread := c.unreadOwner(q.Job)
	if unread {
		q.Job = owner
		return c.judgeUnread(q)
	}
	d, s, err := c.judgeRead(q)
	if err != nil {
		return d, s, err
	}
	if isUnread(q.Job.Kind) && d.Verdict == quota.Ended {
		// Only its pods are on record, and it may outlive them.
		d.Verdict = quota.Unknown
		d.Doubt = &Doubt{Kind: MayGoOn, About: q.Job}
	}
	c.addRelatives(&d)
	return d, s, nil
}

// judgeRead is judge for the kinds that are read.
func (c *Cluster) judgeRead(q Question) (Diagnosis, *situation, error) {
	d := Diagnosis{Job: q.Job, Owner: q.Job, Sight: c.Sight}
	w, exists := c.workload(q.Job)
	if !exists {
		d.Deleted = true
		d.LastSeen = len(q.Records) > 0 && !records(q.Records).final(q.Job)
		w, exists = records(q.Records).asWorkload(q.Job)
	}
	if !exists && q.planned() {
		return d, nil, fmt.Errorf("%s has been deleted; ask about its namespace, %s", q.Job, q.Job.Namespace)
	}
	if !exists {
		d.Maker, _ = c.makerOf(q.Job)
		c.describeVanished(&d, q.Records)
		return d, nil, nil
	}
	return c.judgeWorkload(q, w, d)
}

// judgeWorkload completes a diagnosis.
func (c *Cluster) judgeWorkload(q Question, w workload, d Diagnosis) (Diagnosis, *situation, error) {
	d.Job = q.Job
	d.Sight = c.Sight
	d.Stated = q.Sizes
	d.Replicas = q.Replicas
	d.StatedQueue = q.Queue
	d.Maker, _ = c.makerOf(q.Job)
	planned := q.planned()
	s := c.situationOf(w, q)
	if s.pod == nil {
		return d, nil, fmt.Errorf("%s has no containers in the dump; save the dump again with %q", q.Job, DumpCommand)
	}
	s.history = q.History
	s.undecided = s.heldByOthers()
	if planned {
		s.addPlanGaps(c.present(q.Job), q)
	}
	if s.passage != nil && s.passage.transforms() {
		s.undecided = true
	}
	for _, r := range q.Sizes.Resources() {
		s.stated[r] = s.sizeFields(r, nil)[0].stated()
		s.pod = s.stated[r].resized(s.pod, q.Sizes[r])
	}

	needsPlace := s.state != Placed && s.state != Over
	if needsPlace {
		d.Blockers = s.walls()
	}
	s.describe(&d)
	s.addRecords(&d, q.Records)
	d.Copies = s.podsToProvideFor(q)
	if s.goesThroughQueue() {
		d.Copies = s.passage.copies
	}
	if needsPlace && !s.inQueue() {
		s.compareWithCluster(&d)
	}
	d.Doubt = s.doubt(&d)
	if d.Doubt != nil && !needsPlace {
		d.State = Unclear
		c.addWallsOnNode(&d)
	}
	d.Verdict = d.verdict()
	return d, s, nil
}

func (s *situation) podsToProvideFor(q Question) quota.Amount {
	return cmp.Or(q.Concurrent.Times(max(q.Replicas, 1)), q.Replicas, s.missingPods())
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

func (d Diagnosis) verdict() quota.Verdict {
	switch {
	case d.State == Unclear && len(d.Blockers) > 0:
		return quota.VerdictOf(d.Blockers)
	case d.Doubt != nil:
		return quota.Unknown
	case d.State == Placed:
		return quota.Running
	case d.State == Over:
		return quota.Ended
	case slices.ContainsFunc(d.Reported, func(f quota.Finding) bool { return f.Lasting }):
		return quota.Blocked
	case d.Leaving:
		return quota.Waiting
	case len(d.Blockers) > 0:
		return quota.VerdictOf(d.Blockers)
	case d.Live && d.State == Pending && (len(d.Reported) > 0 || d.Scaling.State != ""):
		return quota.Waiting
	case d.Lacks(NoNodes, NoPods, OthersHidden):
		return quota.Unknown
	case d.Lacks(Disagreement) && d.Lacks(OneNamespace):
		return quota.Unknown
	default:
		return quota.VerdictOf(d.Blockers)
	}
}
