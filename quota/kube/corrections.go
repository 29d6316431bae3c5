package kube

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
)

// corrections mends every invalid setting at once, by making request and limit equal at a size that admission takes.
func (s *situation) corrections(d *Diagnosis) []Remedy {
	pod := s.pod
	var knobs []knob
	set := func(container string, r quota.Resource, size quota.Amount) {
		k := knob{resource: r, container: container}
		if s.toolforge {
			k = s.knobs(r, nil)[0].stated()
		}
		if k.in(pod) != nil && size > 0 && !slices.Contains(knobs, k) {
			pod, knobs = k.turned(pod, size), append(knobs, k)
		}
	}
	for _, b := range d.Blockers {
		container := b.Part
		if container == "" && pod.Spec.Resources == nil {
			container = pod.Spec.Containers[0].Name
		}
		switch b.Rule {
		case RequestAboveLimit, LimitRatio:
			set(container, b.Resource, b.Asked)
		case ContainerMin, PodMin:
			set(container, b.Resource, b.Limit)
		case MustSpecify:
			for key := range strings.SplitSeq(b.Detail, ", ") {
				r := quota.Resource(key).Base()
				set(container, r, s.startingSize(container, r))
			}
		}
	}
	if len(knobs) == 0 {
		return nil
	}
	remedy := Remedy{Kind: Correct, Left: s.trial(pod).Blockers()}
	for _, k := range knobs {
		remedy.Settings = append(remedy.Settings, k.read(pod))
	}
	return []Remedy{remedy}
}

// startingSize is a value for a missing setting: the container's other one, the first container's, or a modest one.
func (s *situation) startingSize(container string, r quota.Resource) quota.Amount {
	own, first := knob{resource: r, container: container}, knob{resource: r, container: s.pod.Spec.Containers[0].Name}
	modest := map[quota.Resource]quota.Amount{quota.Memory: 512 * quota.MiB, quota.CPU: quota.Core / 2}
	return cmp.Or(own.read(s.pod).Request, first.read(s.pod).Request, modest[r])
}

// labelFixes looks for a slip: a label that no node has, and that is spelt nearly like one that some node has.
func (s *situation) labelFixes(d *Diagnosis) []Remedy {
	if !slices.ContainsFunc(d.Blockers, func(b quota.Blocker) bool { return b.Cause == quota.NoEligibleMachine }) {
		return nil
	}
	valuesOf := map[string][]string{}
	for _, n := range s.nodes {
		for key, value := range n.Labels {
			valuesOf[key] = append(valuesOf[key], value)
		}
	}
	var remedy Remedy
	mend := func(key, value string) (string, string) {
		newKey, newValue := key, value
		if near := input.Nearest(key, slices.Collect(maps.Keys(valuesOf))); valuesOf[key] == nil && len(near) == 1 {
			newKey = near[0]
		}
		if near := input.Nearest(value, valuesOf[newKey]); !slices.Contains(valuesOf[newKey], value) && len(near) == 1 {
			newValue = near[0]
		}
		if remedy.Old != "" || newKey == key && newValue == value {
			return key, value
		}
		remedy = Remedy{Kind: FixLabel, Old: key + "=" + value, New: newKey + "=" + newValue}
		return newKey, newValue
	}
	pod := s.pod.DeepCopy()
	for _, key := range slices.Sorted(maps.Keys(s.pod.Spec.NodeSelector)) {
		newKey, newValue := mend(key, pod.Spec.NodeSelector[key])
		delete(pod.Spec.NodeSelector, key)
		pod.Spec.NodeSelector[newKey] = newValue
	}
	for _, term := range requiredNodeTerms(pod) {
		for i := range term.MatchExpressions {
			if e := &term.MatchExpressions[i]; e.Operator == corev1.NodeSelectorOpIn && len(e.Values) > 0 {
				e.Key, e.Values[0] = mend(e.Key, e.Values[0])
			}
		}
	}
	remedy.Left = s.with(pod).trial(pod).Blockers()
	if remedy.Old == "" || slices.ContainsFunc(remedy.Left, func(b quota.Blocker) bool { return b.Cause == quota.NoEligibleMachine }) {
		return nil
	}
	return []Remedy{remedy}
}

// dropPriority is offered where the only quota in the way is one that the priority class brings.
func (s *situation) dropPriority(d *Diagnosis) []Remedy {
	overQuota := func(b quota.Blocker) bool { return b.Cause == quota.OverQuota }
	if s.pod.Spec.PriorityClassName == "" || !slices.ContainsFunc(d.Blockers, overQuota) {
		return nil
	}
	pod := s.pod.DeepCopy()
	pod.Spec.PriorityClassName, pod.Spec.Priority = "", nil
	s.cluster.addPriority(pod)
	left := s.trial(pod).Blockers()
	if slices.ContainsFunc(left, overQuota) {
		return nil
	}
	return []Remedy{{Kind: DropPriority, Old: s.pod.Spec.PriorityClassName, Left: left}}
}
