package kube

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// RemedyKind is a sort of thing to do about a wall.
type RemedyKind int

// The remedies.
const (
	Shrink         RemedyKind = iota // ask for less
	Enlarge                          // ask for more, after running out of memory
	Correct                          // write the settings that admission insists on
	FixLabel                         // mend a slip in a selector
	DropPriority                     // leave out the priority class that a quota is scoped to
	StopOtherJobs                    // free the namespace's own quota
	Wait                             // for room
	RaiseLimits                      // by a reviewed change
	BiggerMachines                   // by a ticket
)

// Remedy is something that has been tried on a copy of the cluster.
type Remedy struct {
	Kind     RemedyKind
	Settings []Setting
	Fitted   *quota.Share // how often Settings had room
	Steady   *SteadySize
	// Holds is the quota that the waiting pod takes, if that would refuse its replacement.
	Holds    *quota.Check
	Old, New string // of a label or a priority class
	Changes  []quota.Change
	Left     []quota.Blocker // what it leaves unsolved
}

func (s *situation) remedies(d *Diagnosis, knobs map[quota.Resource]knob, history quota.History) []Remedy {
	if d.State == Placed || d.State == Over || d.State == NextRun && len(d.Blockers) == 0 {
		return s.enlarge(d, knobs[quota.Memory])
	}
	shrinks := s.shrinks(d, knobs, history)
	// A size under a quarter of the present one is seldom any use, so it comes last.
	slight, drastic := shrinks, []Remedy(nil)
	if len(shrinks) > 0 && len(shrinks[0].Settings) > 0 && 4*shrinks[0].Settings[0].Size < d.Settings[shrinks[0].Settings[0].Resource].Size {
		slight, drastic = nil, shrinks
	}
	return slices.Concat(s.corrections(d), s.labelFixes(d), slight, s.dropPriority(d), s.patience(d), s.raise(d), s.biggerMachines(d), drastic)
}

// shrinks offers less of each short resource, or of all of them together where no single one is enough.
func (s *situation) shrinks(d *Diagnosis, knobs map[quota.Resource]knob, history quota.History) []Remedy {
	if d.LargestNow == nil {
		return nil
	}
	short := shortResources(d.Blockers, d.Trial.Demand)
	if i := slices.Index(short, d.Focus); i > 0 {
		short[0], short[i] = short[i], short[0]
	}
	var remedies []Remedy
	for _, r := range short {
		if remedy, ok := s.shrink(d, knobs[r], history); ok {
			remedies = append(remedies, remedy)
		}
	}
	if len(remedies) > 0 || len(short) == 0 {
		return remedies
	}
	// No one setting starts it now. Try them all, and then for a size that could at least wait its turn.
	empty := slices.Clone(s.machines)
	for i := range empty {
		empty[i].Free = empty[i].Size
	}
	if remedy, ok := s.shrinkAll(d, short, knobs, s.machines); ok {
		return []Remedy{remedy}
	} else if remedy, ok = s.shrinkAll(d, short, knobs, empty); ok && d.Verdict == quota.Blocked {
		return []Remedy{remedy}
	}
	return nil
}

// usable rounds a size for typing, and reports whether it is worth offering.
func (s *situation) usable(d *Diagnosis, k knob, size quota.Amount) (quota.Amount, bool) {
	// Toolforge rounds to thousandths of a Gi, perhaps upwards. Halves of these sizes are exact there.
	if step := quota.GiB / 4; k.style == halved && size > toolforgeDefault+step {
		size = size.RoundDown(step)
	}
	enough := k.resource != quota.Memory || d.KnownToUse == 0 || k.read(k.turned(s.pod, size)).Limit > d.KnownToUse && size > d.KnownToUse/2
	return size, size > 0 && size < d.Settings[k.resource].Size && enough
}

func (s *situation) shrink(d *Diagnosis, k knob, history quota.History) (Remedy, bool) {
	remedy := Remedy{Kind: Shrink}
	series := s.series(k.resource, history)
	if size, ok := s.usable(d, k, d.LargestNow[k.resource]); ok {
		pod := k.turned(s.pod, size)
		if len(s.trial(pod).Blockers()) == 0 {
			remedy.Settings, remedy.Holds = []Setting{k.read(pod)}, s.holds(pod)
			if series.Enough() {
				remedy.Fitted = new(series.Outlook(demandOf(pod)[k.resource]).Fitted)
			}
		}
	}
	if steady := s.steady(k, series); steady != nil && (remedy.Fitted == nil || *remedy.Fitted < steadyShare) {
		if _, ok := s.usable(d, k, steady.Size); ok {
			remedy.Steady, remedy.Holds = steady, cmp.Or(remedy.Holds, s.holds(k.turned(s.pod, steady.Size)))
		}
	}
	return remedy, remedy.Settings != nil || remedy.Steady != nil
}

// shrinkAll starts every short resource at its least, and lets each in turn grow back as far as it can.
func (s *situation) shrinkAll(d *Diagnosis, short []quota.Resource, knobs map[quota.Resource]knob, machines []quota.Machine) (Remedy, bool) {
	pod := s.pod
	for _, r := range short {
		least := r.Unit().Step()
		for _, c := range d.Trial.Checks {
			if c.Test == quota.AtLeast && c.Resource == r {
				least = max(least, c.Limit)
			}
		}
		pod = knobs[r].stated().turned(pod, least)
	}
	remedy := Remedy{Kind: Shrink}
	for _, r := range short {
		k := knobs[r].stated()
		size, ok := s.usable(d, k, s.largest(k, pod, machines))
		if !ok && size < d.Settings[r].Size {
			return remedy, false
		}
		if pod = k.turned(pod, min(size, d.Settings[r].Size)); ok {
			remedy.Settings = append(remedy.Settings, k.read(pod))
		}
	}
	remedy.Left, remedy.Holds = s.trial(pod).Blockers(), s.holds(pod)
	return remedy, len(remedy.Settings) > 0
}

// holds finds the quota that would refuse a replacement while the waiting pod exists.
func (s *situation) holds(replacement *corev1.Pod) *quota.Check {
	if s.state != Pending {
		return nil
	}
	own := amountsOf(chargesOf(s.pod))
	for _, c := range quotaChecks(s.cluster.ledgers(s.pod.Namespace, nil), replacement, nil) {
		if !c.Passes() {
			c.Used = own[c.Resource].Times(quota.Amount(len(s.gone)))
			return &c
		}
	}
	return nil
}

// enlarge doubles a limit that the job was killed at, or goes as far as would still start.
func (s *situation) enlarge(d *Diagnosis, k knob) []Remedy {
	if d.KnownToUse == 0 || d.Settings[quota.Memory].Limit > d.KnownToUse || d.LargestNow == nil {
		return nil
	}
	k = k.stated()
	size := min(2*d.KnownToUse, s.largest(k, s.pod, s.machines)).RoundDown(quota.GiB / 4)
	if size <= d.KnownToUse {
		size = 2 * d.KnownToUse
	}
	pod := k.turned(s.pod, size)
	return []Remedy{{Kind: Enlarge, Settings: []Setting{k.read(pod)}, Left: s.trial(pod).Blockers()}}
}

// patience covers the walls that other jobs' ending would take down.
func (s *situation) patience(d *Diagnosis) []Remedy {
	if d.Verdict != quota.Waiting || len(d.Blockers) == 0 {
		return nil
	}
	placement := slices.DeleteFunc(slices.Clone(d.Blockers), func(b quota.Blocker) bool { return !b.Placement() })
	if slices.ContainsFunc(d.Blockers, func(b quota.Blocker) bool { return b.Cause == quota.OverQuota }) {
		return []Remedy{{Kind: StopOtherJobs, Left: placement}}
	}
	if d.State != Planned && (d.ScalingUp || d.Outlook == nil || d.Outlook.Fitted >= 5*quota.Percent) {
		return []Remedy{{Kind: Wait}}
	}
	return nil
}

// raise covers every cap and quota in the way at once.
func (s *situation) raise(d *Diagnosis) []Remedy {
	inTheWay := slices.ContainsFunc(d.Blockers, func(b quota.Blocker) bool { return b.Cause == quota.OverJobCap || b.Cause == quota.OverQuota })
	if !inTheWay && d.State != Planned {
		return nil
	}
	changes := quota.Raise(d.Job.Namespace, d.Trial.Checks, d.Copies)
	if s.toolforge {
		changes = s.cluster.TieToolforge(changes)
	}
	if len(changes) == 0 {
		return nil
	}
	return []Remedy{{Kind: RaiseLimits, Changes: changes, Left: d.Trial.With(changes).Blockers()}}
}

// biggerMachines sizes a worker that would hold the job beside today's load. It is offered when waiting cannot help,
// or seldom would: by history or, without any, because the job needs over half of a worker.
func (s *situation) biggerMachines(d *Diagnosis) []Remedy {
	i := slices.IndexFunc(d.Blockers, func(b quota.Blocker) bool { return b.Placement() && b.Resource == d.Focus })
	if i < 0 || d.ScalingUp || d.Focus != quota.Memory && d.Focus != quota.CPU {
		return nil
	}
	b, change := d.Blockers[i], d.BiggerMachines(d.Focus, 0)
	seldom := d.Outlook != nil && d.Outlook.Fitted < 50*quota.Percent || d.Outlook == nil && 2*b.Asked > change.Old
	if b.Cause != quota.TooLarge && !seldom {
		return nil
	}
	room := b.Limit
	if d.Outlook != nil && b.Cause != quota.TooLarge {
		room = min(room, d.Outlook.UsualLow)
	}
	// A quarter more at least, so that the size cannot be taken for the nominal one of today's workers.
	change.New = (change.Old + max(b.Asked-room, change.Old/4)).RoundUp(8 * d.Focus.Unit().Whole())
	return []Remedy{{Kind: BiggerMachines, Changes: []quota.Change{change}, Left: d.WithMachine(change).Blockers()}}
}

// BiggerMachines returns the change from the largest worker that the job may use to one of a given size.
func (d Diagnosis) BiggerMachines(r quota.Resource, size quota.Amount) quota.Change {
	change := quota.Change{Kind: quota.MachineSize, Resource: r, New: size}
	for _, m := range d.Trial.Roomiest(r) {
		change.Old = max(change.Old, m.Size[r])
	}
	return change
}

// WithMachine returns the trial with one more worker: an empty one, like the largest but for the change.
func (d Diagnosis) WithMachine(change quota.Change) quota.Trial {
	t, size := d.Trial, quota.Amounts{}
	for _, m := range t.Roomiest(change.Resource) {
		if m.Size[change.Resource] == change.Old {
			size = maps.Clone(m.Size)
		}
	}
	size[change.Resource] = change.New
	t.Machines = append(slices.Clone(t.Machines), quota.Machine{Size: size, Free: size})
	return t
}
