package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// RangeChange is a LimitRange whose minimums, defaults or ratios change.
type RangeChange struct {
	Namespace quota.Scope
	Name      string
	Limits    []corev1.LimitRangeItem // all that it will have; none if it goes
}

// HarmsOfRanges submits each job again under the changed LimitRanges. It leaves out the jobs that known names already.
func (c *Cluster) HarmsOfRanges(ranges []RangeChange, changes []quota.Change, known []quota.Harm) []quota.Harm {
	var harms []quota.Harm
	for _, job := range c.Jobs() {
		if !slices.ContainsFunc(ranges, func(r RangeChange) bool { return r.Namespace == job.Namespace }) {
			continue
		}
		owner := topmost(c.space(string(job.Namespace)).ownersOf(job))
		namesOwner := func(h quota.Harm) bool { return h.Change.Scope == owner.Namespace && h.Job == owner.Name }
		ownerHasTemplate := owner != job && c.ownWorkload(owner).template != nil
		if ownerHasTemplate || slices.ContainsFunc(known, namesOwner) || slices.ContainsFunc(harms, namesOwner) {
			continue
		}
		if wall, isRefused := c.newRefusal(job, ranges, changes); isRefused {
			change := quota.Change{Kind: quota.JobCap, Scope: job.Namespace, Name: wall.Name, Resource: wall.Resource, Old: quota.NoLimit, New: quota.NoLimit}
			harms = append(harms, quota.Harm{Kind: quota.RefusesJob, Change: change, Job: owner.Name, Needed: wall.Asked, Wall: wall})
		}
	}
	return harms
}

// newRefusal is false for a job that is refused already.
func (c *Cluster) newRefusal(job Ref, ranges []RangeChange, changes []quota.Change) (quota.Check, bool) {
	w := c.ownWorkload(job)
	var spec *corev1.PodSpec
	switch {
	case w.ending != nil:
		return quota.Check{}, false
	case w.template != nil:
		spec = &w.template.Spec
	case len(w.pods) > 0:
		spec = &w.pods[0].Spec
	default:
		return quota.Check{}, false
	}
	present := limitRanges.in(c, string(job.Namespace))
	before := c.refusalsUnder(job.Namespace, spec, present, nil)
	after := c.refusalsUnder(job.Namespace, spec, changedRanges(job.Namespace, present, ranges), changes)
	if len(before) > 0 || len(after) == 0 {
		return quota.Check{}, false
	}
	return after[0], true
}

// refusalsUnder lists the checks that a pod would fail even if it ran alone.
func (c *Cluster) refusalsUnder(namespace quota.Scope, spec *corev1.PodSpec, ranges []*corev1.LimitRange, changes []quota.Change) []quota.Check {
	pod := &corev1.Pod{Spec: *spec.DeepCopy()}
	for _, container := range containersOf(&pod.Spec) {
		addDefaults(&container.Resources, ranges)
	}
	own := slices.DeleteFunc(slices.Clone(changes), func(change quota.Change) bool { return change.Scope != namespace })
	totals := quota.Trial{Checks: quotaChecks(c.ledgers(string(namespace), nil), pod, nil)}.With(own).Checks
	trial := quota.Trial{Checks: slices.Concat(validity(pod), limitRangeChecks(ranges, pod), totals), MachinesUnknown: true}
	var refusals []quota.Check
	for _, wall := range trial.Blockers() {
		if wall.Lasting {
			refusals = append(refusals, wall.Check)
		}
	}
	return refusals
}

func changedRanges(namespace quota.Scope, present []*corev1.LimitRange, changes []RangeChange) []*corev1.LimitRange {
	ranges := slices.Clone(present)
	for _, change := range changes {
		if change.Namespace != namespace {
			continue
		}
		changed := &corev1.LimitRange{Spec: corev1.LimitRangeSpec{Limits: change.Limits}}
		changed.Name = change.Name
		ranges = slices.DeleteFunc(ranges, func(r *corev1.LimitRange) bool { return r.Name == change.Name })
		ranges = append(ranges, changed)
	}
	return ranges
}
