package kube

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/quotabot/quotabot/quota"
)

// RemedyKind is a sort of thing to do about a wall.
type RemedyKind int

// The remedies.
const (
	Shrink       RemedyKind = iota // ask for less
	Recreate                       // delete a pod that is older than its template
	Enlarge                        // ask for more, after running out of memory
	Correct                        // write the settings that admission insists on
	FixLabel                       // mend a slip in a selector
	DropPriority                   // leave out the priority class that a quota is scoped to
	Tolerate                       // the taints of the nodes that it needs
	OtherDevice                    // ask for the device that the nodes do offer
	ClaimFewer                     // devices, in the claim or template Old
	FewerPods
	StopOldFirst // let a rollout do without Count pods
	OtherQueue
	OtherFlavor
	DropRequest // for a resource that its queue does not have
	WaitInQueue
	Reclaim        // have its queue take back what it has lent
	StopOtherJobs  // free the namespace's own quota
	DeleteOldJobs  // free a quota that counts objects, finished or not
	Wait           // for room
	RaiseLimits    // by a reviewed change
	BiggerMachines // by a ticket
)

// Remedy is something that has been tried on a copy of the cluster.
type Remedy struct {
	Kind     RemedyKind
	Settings []Setting
	Fitted   *quota.Share // how often Settings had room
	Steady   *SteadySize
	// Holds is the quota that the waiting pod takes, if that would refuse its replacement.
	Holds       *quota.Check
	Old, New    string       // of a label, a priority class, a device, a queue or a flavor
	Count       quota.Amount // of pods or devices
	Selector    map[string]string
	Tolerations []corev1.Toleration
	Rivals      int // jobs that would get some of a queue's new quota first
	Changes     []quota.Change
	Left        []quota.Blocker // what it leaves unsolved
	// Starts is the most of the job's pods that would then start, by room and quota.
	Starts      quota.Amount
	RoomUnknown bool // whether a node would then have room cannot be told
}

// tried completes a remedy with what comes of it.
func (r Remedy) tried(t quota.Trial) Remedy {
	r.Left = t.Blockers()
	r.Starts = t.Copies()
	r.RoomUnknown = t.MachinesUnknown || t.RoomUnknown
	return r
}

func (s *situation) remedies(d *Diagnosis, fields map[quota.Resource]sizeField) []Remedy {
	nothingInTheWay := d.State != Planned && len(d.Blockers) == 0
	if s.state == Placed || s.state == Over || nothingInTheWay {
		return s.enlarge(d)
	}
	recreate := s.recreate()
	if recreate != nil {
		return recreate
	}
	if d.State == Pending && d.RoomIsComing() {
		return nil
	}
	slight := s.shrinks(d, fields)
	var drastic []Remedy
	if len(slight) > 0 && d.isDrastic(slight[0]) {
		slight, drastic = nil, slight
	}
	return slices.Concat(
		s.corrections(d),
		s.labelFixes(d),
		s.stopOldFirst(d),
		s.tolerate(d),
		s.queueRemedies(d),
		s.renameDevice(d),
		s.fewerPods(d),
		s.claimFewer(d),
		slight,
		s.dropPriority(d),
		s.waitOrFreeQuota(d),
		s.reclaim(d),
		s.raise(d),
		s.biggerMachines(d),
		drastic,
	)
}

// isDrastic reports whether a remedy leaves under a quarter of the present size, which is seldom any use.
func (d Diagnosis) isDrastic(shrink Remedy) bool {
	if len(shrink.Settings) == 0 {
		return false
	}
	smaller := shrink.Settings[0]
	return 4*smaller.Size < d.Settings[smaller.Resource].Size
}

// RoomIsComing reports whether all that the job lacks is room that is being made for it.
func (d Diagnosis) RoomIsComing() bool {
	if slices.ContainsFunc(d.Blockers, isNotPlacement) {
		return false
	}
	nodeIsComing := d.Scaling.State == Coming && !d.Scaling.Overdue
	return d.Nominated != "" || nodeIsComing
}

// recreate covers a template that has been mended. Neither a StatefulSet nor a CronJob replaces what already waits.
func (s *situation) recreate() []Remedy {
	runLacksPod := s.state == NoPod && s.runName != ""
	waits := s.state == Pending || runLacksPod
	if !waits || s.latest == nil {
		return nil
	}
	if s.ref.Kind == CronJob && equality.Semantic.DeepEqual(s.latest.Spec, s.template.Spec) {
		return nil
	}
	if s.revision != "" && s.pod.Labels[appsv1.StatefulSetRevisionLabel] == s.revision {
		return nil
	}
	pod, _ := s.cluster.admit(s.pod.Namespace, s.latest)
	remedy := Remedy{Kind: Recreate}.tried(s.with(pod).trial(pod))
	if len(remedy.Left) > 0 || demandOf(pod).Covers(demandOf(s.pod)) {
		return nil
	}
	return []Remedy{remedy}
}

// enlarge doubles a limit that the job was killed at, or goes as far as would still start.
func (s *situation) enlarge(d *Diagnosis) []Remedy {
	if d.Killed == nil || d.LargestNow == nil && !d.Live {
		return nil
	}
	fields := s.sizeFields(quota.Memory, nil)
	killed := slices.IndexFunc(fields, func(k sizeField) bool { return k.container == d.Killed.Container })
	k := fields[max(killed, 0)].stated()
	if k.read(s.pod).Limit > d.Killed.Limit {
		return nil // it has been raised since
	}
	size := min(2*d.Killed.Limit, s.largest(k, s.pod, s.machines).RoundDown(quota.GiB/4))
	if !d.Trial.KnowsRoom() {
		size = s.allowed(k, 2*d.Killed.Limit).RoundDown(quota.GiB / 4)
	}
	if size <= d.Killed.Limit {
		size = 2 * d.Killed.Limit
	}
	pod := k.resized(s.pod, size)
	remedy := Remedy{Kind: Enlarge, Settings: []Setting{k.read(pod)}}.tried(s.trial(pod))
	series := s.series(quota.Memory)
	if series.Enough() {
		remedy.Fitted = new(series.Outlook(demandOf(pod)[quota.Memory]).Fitted)
	}
	return []Remedy{remedy}
}

// waitOrFreeQuota covers the walls that other jobs' ending would take down.
func (s *situation) waitOrFreeQuota(d *Diagnosis) []Remedy {
	if d.Verdict != quota.Waiting || len(d.Blockers) == 0 {
		return nil
	}
	overQuota := slices.IndexFunc(d.Blockers, isNamespaceQuota)
	if overQuota < 0 && s.inQueue() && slices.ContainsFunc(d.Blockers, isNotPlacement) {
		if d.Queue.Strict && d.Queue.FirstNeverFits {
			return nil
		}
		return []Remedy{{Kind: WaitInQueue}}
	}
	if overQuota >= 0 {
		return s.freeQuota(d, d.Blockers[overQuota].Resource, placementBlockers(d.Blockers))
	}
	if d.Lacks(OtherScheduler, DeviceClaims) {
		return nil // room alone may not start it
	}
	mayGetRoom := d.Scaling.grows() || d.Outlook == nil || d.Outlook.Fitted >= 5*quota.Percent
	if d.State != Planned && mayGetRoom {
		return []Remedy{{Kind: Wait}}
	}
	return nil
}

// freeQuota is empty if the job's own pods hold all of a quota.
func (s *situation) freeQuota(d *Diagnosis, r quota.Resource, left []quota.Blocker) []Remedy {
	if strings.HasPrefix(string(r), "count/") {
		if len(d.Finished.Jobs) > 0 {
			t := d.Trial
			t.Checks = slices.Clone(t.Checks)
			for i, c := range t.Checks {
				if c.Resource == d.Finished.Resource {
					t.Checks[i].Used -= d.Finished.Count
				}
			}
			return []Remedy{Remedy{Kind: DeleteOldJobs}.tried(t)}
		}
		return []Remedy{{Kind: DeleteOldJobs, Left: left}}
	}
	holders := d.Holders[r]
	if len(holders) == 1 && string(holders[0].Holder) == s.ref.Name && d.State != Planned {
		return nil
	}
	return []Remedy{{Kind: StopOtherJobs, Left: left}}
}

// raise covers every cap and quota in the way at once.
func (s *situation) raise(d *Diagnosis) []Remedy {
	inTheWay := slices.ContainsFunc(d.Blockers, func(b quota.Blocker) bool { return b.Cause == quota.OverJobCap || b.Cause == quota.OverQuota })
	if !inTheWay && !hasRule(d.Blockers, Behind) && d.State != Planned {
		return nil
	}
	ofQueue, rivals := s.queueRaise(d.Copies)
	changes := append(d.RaiseFor(d.Copies), ofQueue...)
	if s.toolforge {
		changes = s.cluster.TieToolforge(changes)
	}
	if len(changes) == 0 {
		return nil
	}
	remedy := Remedy{Kind: RaiseLimits, Changes: changes, Rivals: rivals}.tried(s.trialAfter(changes))
	if len(remedy.Left) == 0 {
		remedy.Left = s.beyondNodes(d.Trial)
	}
	return []Remedy{remedy}
}

// RaiseFor gives the changes that let so many copies of the job through its namespace's own limits.
func (d Diagnosis) RaiseFor(copies quota.Amount) []quota.Change {
	checks := slices.DeleteFunc(slices.Clone(d.Trial.Checks), IsQueueQuota)
	for i, c := range checks {
		checks[i].Used = c.Used.Plus(d.AlsoNeeded[c.Resource])
	}
	return quota.Raise(d.Job.Namespace, checks, copies)
}

// biggerMachines sizes a worker that would hold the job beside today's load. It is offered when waiting cannot help,
// or seldom would: by history or, without any, because the job needs over half of a worker.
func (s *situation) biggerMachines(d *Diagnosis) []Remedy {
	i := slices.IndexFunc(d.Blockers, func(b quota.Blocker) bool { return b.Placement() && b.Resource == d.Focus && b.Rule != quota.Together })
	autoscalerDecides := d.Scaling.State != "" && d.Scaling.State != CannotServe
	sizesMachines := d.Focus == quota.Memory || d.Focus == quota.CPU
	if i < 0 || autoscalerDecides || !sizesMachines {
		return nil
	}
	b := d.Blockers[i]
	change := d.BiggerMachines(d.Focus, 0)
	seldom := 2*b.Asked > change.Old
	if d.Outlook != nil {
		seldom = d.Outlook.Fitted < 50*quota.Percent
	}
	if b.Cause != quota.TooLarge && !seldom {
		return nil
	}
	room := b.Limit
	if d.Outlook != nil && d.Scarce == d.Focus && b.Cause != quota.TooLarge {
		room = min(room, d.Outlook.UsualLow)
	}
	// A quarter more at least, so that the size cannot be taken for the nominal one of today's workers.
	growth := max(b.Asked-room, change.Old/4)
	change.New = (change.Old + growth).RoundUp(8 * d.Focus.Unit().Whole())
	return []Remedy{Remedy{Kind: BiggerMachines, Changes: []quota.Change{change}}.tried(d.WithMachine(change))}
}

// BiggerMachines returns the change from the largest worker that the job may use to one of a given size.
func (d Diagnosis) BiggerMachines(r quota.Resource, size quota.Amount) quota.Change {
	change := quota.Change{Kind: quota.MachineSize, Resource: r, New: size}
	for _, m := range d.Trial.Eligible() {
		change.Old = max(change.Old, m.Size[r])
	}
	return change
}

// WithMachine returns the trial with one more worker: an empty one, like the largest but for the change.
func (d Diagnosis) WithMachine(change quota.Change) quota.Trial {
	t := d.Trial
	size := quota.Amounts{}
	eligible := t.Eligible()
	i := slices.IndexFunc(eligible, func(m quota.Machine) bool { return m.Size[change.Resource] == change.Old })
	if i >= 0 {
		size = maps.Clone(eligible[i].Size)
	}
	size[change.Resource] = change.New
	t.Machines = append(slices.Clone(t.Machines), quota.Machine{Size: size, Free: size})
	return t
}
