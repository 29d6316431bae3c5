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
	var fields []sizeField
	set := func(container string, r quota.Resource, size quota.Amount) {
		k := sizeField{resource: r, container: container}
		if s.toolforge {
			k = s.sizeFields(r, nil)[0].stated()
		}
		if k.in(pod) != nil && size > 0 && !slices.Contains(fields, k) {
			pod = k.resized(pod, size)
			fields = append(fields, k)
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
	if len(fields) == 0 {
		return nil
	}
	remedy := Remedy{Kind: Correct}.tried(s.trial(pod))
	for _, k := range fields {
		remedy.Settings = append(remedy.Settings, k.read(pod))
	}
	return []Remedy{remedy}
}

// startingSize is a value for a missing setting: the container's other one, the first container's, or a modest one.
func (s *situation) startingSize(container string, r quota.Resource) quota.Amount {
	own := sizeField{resource: r, container: container}
	first := sizeField{resource: r, container: s.pod.Spec.Containers[0].Name}
	modest := map[quota.Resource]quota.Amount{quota.Memory: 512 * quota.MiB, quota.CPU: quota.Core / 2}
	return cmp.Or(own.read(s.pod).Request, first.read(s.pod).Request, modest[r])
}

// labelFixes looks for a slip: a label that no node has, and that is spelt nearly like one that some node has.
func (s *situation) labelFixes(d *Diagnosis) []Remedy {
	nowhere := func(b quota.Blocker) bool { return b.Cause == quota.NoEligibleMachine }
	if !slices.ContainsFunc(d.Blockers, nowhere) {
		return nil
	}
	valuesOf := map[string][]string{}
	for _, n := range s.nodes {
		for key, value := range n.Labels {
			valuesOf[key] = append(valuesOf[key], value)
		}
	}
	var remedies []Remedy
	try := func(key, value string, edit func(pod *corev1.Pod, key, value string)) {
		for _, newKey := range spellings(key, slices.Collect(maps.Keys(valuesOf))) {
			for _, newValue := range spellings(value, valuesOf[newKey]) {
				pod := s.pod.DeepCopy()
				edit(pod, newKey, newValue)
				remedy := Remedy{Kind: FixLabel, Old: key + "=" + value, New: newKey + "=" + newValue}.tried(s.with(pod).trial(pod))
				if !slices.ContainsFunc(remedy.Left, nowhere) {
					remedies = append(remedies, remedy)
				}
			}
		}
	}
	for _, old := range slices.Sorted(maps.Keys(s.pod.Spec.NodeSelector)) {
		try(old, s.pod.Spec.NodeSelector[old], func(pod *corev1.Pod, key, value string) {
			delete(pod.Spec.NodeSelector, old)
			pod.Spec.NodeSelector[key] = value
		})
	}
	for i, term := range requiredNodeTerms(s.pod) {
		for j, e := range term.MatchExpressions {
			if e.Operator == corev1.NodeSelectorOpIn && len(e.Values) > 0 {
				try(e.Key, e.Values[0], func(pod *corev1.Pod, key, value string) {
					own := &requiredNodeTerms(pod)[i].MatchExpressions[j]
					own.Key = key
					own.Values[0] = value
				})
			}
		}
	}
	return remedies
}

// spellings is the word itself if it is known, and else the known ones that it may be a slip for.
func spellings(word string, known []string) []string {
	if slices.Contains(known, word) {
		return []string{word}
	}
	return input.Nearest(word, known)
}

// dropPriority is offered where the only quota in the way is one that the priority class brings.
func (s *situation) dropPriority(d *Diagnosis) []Remedy {
	if s.pod.Spec.PriorityClassName == "" || !slices.ContainsFunc(d.Blockers, isNamespaceQuota) {
		return nil
	}
	pod := s.pod.DeepCopy()
	pod.Spec.PriorityClassName = ""
	pod.Spec.Priority = nil
	s.cluster.addPriority(pod)
	remedy := Remedy{Kind: DropPriority, Old: s.pod.Spec.PriorityClassName}.tried(s.trial(pod))
	if slices.ContainsFunc(remedy.Left, isOverQuota) {
		return nil
	}
	return []Remedy{remedy}
}
