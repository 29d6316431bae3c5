package kube

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// shrinks offers less of each short resource, or of all of them together where no single one is enough.
func (s *situation) shrinks(d *Diagnosis, fields map[quota.Resource]sizeField) []Remedy {
	if d.LargestNow == nil {
		return s.shrinkToLimits(d, fields[d.Focus])
	}
	short := shortResources(d.Blockers, d.Trial.Demand)
	if i := slices.Index(short, d.Focus); i > 0 {
		short[0], short[i] = short[i], short[0]
	}
	var remedies []Remedy
	for _, r := range short {
		remedy, ok := s.shrink(d, fields[r])
		if ok {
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
	if remedy, ok := s.shrinkAll(d, short, s.machines); ok {
		return []Remedy{remedy}
	}
	remedy, ok := s.shrinkAll(d, short, empty)
	if ok && d.Verdict == quota.Blocked {
		return []Remedy{remedy}
	}
	return nil
}

// shrinkToLimits offers what the caps and quotas allow, where the room on the nodes cannot be seen.
func (s *situation) shrinkToLimits(d *Diagnosis, k sizeField) []Remedy {
	size, ok := s.usable(d, k, s.allowed(k, d.Settings[k.resource].Size))
	if !ok || d.Trial.KnowsRoom() || len(d.Reported) > 0 {
		return nil
	}
	pod := k.resized(s.pod, size)
	remedy := Remedy{Kind: Shrink, Settings: []Setting{k.read(pod)}}.tried(s.trial(pod))
	if !slices.ContainsFunc(d.Blockers, isNotPlacement) || len(remedy.Left) > 0 {
		return nil
	}
	return []Remedy{remedy}
}

// usable rounds a size for typing, and reports whether it is worth offering.
func (s *situation) usable(d *Diagnosis, k sizeField, size quota.Amount) (quota.Amount, bool) {
	// Toolforge rounds to thousandths of a Gi, perhaps upwards. Halves of these sizes are exact there.
	step := quota.GiB / 4
	if k.style == halved && size > toolforgeDefault+step {
		size = size.RoundDown(step)
	}
	isSmaller := size > 0 && size < d.Settings[k.resource].Size
	return size, isSmaller && !d.tooSmall(k.read(s.pod).At(size))
}

// tooSmall reports whether the job is known to use more than a setting allows.
func (d Diagnosis) tooSmall(s Setting) bool {
	if d.Killed == nil || s.Resource != quota.Memory {
		return false
	}
	killedHere := s.Container == d.Killed.Container || s.Container == ""
	return killedHere && s.Size <= d.Killed.Limit
}

// BelowKnownUse reports whether the size that was asked about is one that the job has been killed at, or less.
func (d Diagnosis) BelowKnownUse() bool {
	return d.Stated[quota.Memory] > 0 && d.tooSmall(d.Settings[quota.Memory])
}

func (s *situation) shrink(d *Diagnosis, k sizeField) (Remedy, bool) {
	remedy := Remedy{Kind: Shrink}
	series := s.series(k.resource)
	if size, ok := s.usable(d, k, d.LargestNow[k.resource]); ok {
		pod := k.resized(s.pod, size)
		tried := remedy.tried(s.trial(pod))
		if len(tried.Left) == 0 {
			remedy = tried
			remedy.Settings = []Setting{k.read(pod)}
			remedy.Holds = s.holds(pod)
			if series.Enough() && !d.IsBeyondHistory() {
				remedy.Fitted = new(series.Outlook(demandOf(pod)[k.resource]).Fitted)
			}
		}
	}
	steady := s.fitting(k, steadyShare)
	alreadySteady := remedy.Fitted != nil && *remedy.Fitted >= steadyShare
	if steady != nil && !alreadySteady {
		_, ok := s.usable(d, k, steady.Size)
		if ok {
			remedy.Steady = steady
			remedy.Holds = cmp.Or(remedy.Holds, s.holds(k.resized(s.pod, steady.Size)))
		}
	}
	return remedy, remedy.Settings != nil || remedy.Steady != nil
}

// shrinkAll holds every container to one size for each short resource. It starts each resource at its least, and
// lets one after the other grow back as far as it can.
func (s *situation) shrinkAll(d *Diagnosis, short []quota.Resource, machines []quota.Machine) (Remedy, bool) {
	sizes := quota.Amounts{}
	for _, r := range short {
		sizes[r] = stepOf(r)
		for _, c := range d.Trial.Checks {
			if c.Test == quota.AtLeast && c.Resource == r {
				sizes[r] = max(sizes[r], c.Limit)
			}
		}
	}
	for _, r := range short {
		least, _ := s.heldTo(sizes)
		deciding := quota.Trial{Demand: s.trialPastQueue(least).Demand, Machines: machines}.Narrowed(r).Machines
		most := amountsOf(chargesOf(s.pod))["limits."+r].Plus(d.Trial.Demand[r])
		dial := quota.Dial{Step: stepOf(r), Most: most, Try: func(size quota.Amount) quota.Trial {
			sizes[r] = size
			pod, _ := s.heldTo(sizes)
			t := s.trial(pod)
			if s.passage == nil { // or else its flavor decides
				t.Machines = deciding
			}
			return t
		}}
		if s.toolforge && r == quota.Memory {
			dial.Breaks = []quota.Amount{toolforgeDefault}
		}
		sizes[r] = dial.Largest()
		if sizes[r] == 0 {
			return Remedy{}, false
		}
	}
	pod, settings := s.heldTo(sizes)
	remedy := Remedy{Kind: Shrink, Settings: settings, Holds: s.holds(pod)}.tried(s.trial(pod))
	return remedy, len(settings) > 0 && !slices.ContainsFunc(settings, d.tooSmall)
}

// heldTo lowers every setting that is above its resource's size, and returns those that it changed.
func (s *situation) heldTo(sizes quota.Amounts) (*corev1.Pod, []Setting) {
	pod := s.pod
	var changed []Setting
	for _, r := range sizes.Resources() {
		for _, k := range s.sizeFields(r, nil) {
			if !k.toolforge {
				k.style = limit
			}
			now := k.read(pod)
			if now.Limit == 0 {
				k.style = requestOnly
			}
			if max(now.Request, now.Limit) > sizes[r] {
				pod = k.resized(pod, sizes[r])
				changed = append(changed, k.read(pod))
			}
		}
	}
	return pod, changed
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
