package kube

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// series replays the pod against the past: the roomiest node that its selectors and tolerations allow.
func (s *situation) series(r quota.Resource, history quota.History) quota.Series {
	static := staticFilter(s.pod)
	return history.Roomiest(r, demandOf(s.pod), func(p quota.Profile) bool {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: string(p.ID), Labels: p.Labels}}
		for _, t := range p.Taints {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
		}
		return static(node) == nil
	})
}

// SteadySize is the largest round size that passes every limit and nearly always had room.
type SteadySize struct {
	Setting
	Fitted quota.Share
}

// steadyShare is how often a size must have had room to be called steady.
const steadyShare = 95 * quota.Percent

// steady is nil if there is no such size, or too little history.
func (s *situation) steady(k knob, series quota.Series) *SteadySize {
	if !series.Enough() {
		return nil
	}
	room := demandOf(s.pod)
	room[k.resource] = series.Reached(steadyShare)
	size := s.largest(k, s.pod, []quota.Machine{{Size: room, Free: room}})
	if half := k.resource.Unit().Whole() / 2; half > 0 && size > 2*half && half%stepOf(k.resource) == 0 {
		size = size.RoundDown(half)
	}
	if size == 0 {
		return nil
	}
	pod := k.turned(s.pod, size)
	return &SteadySize{k.read(pod), series.Outlook(demandOf(pod)[k.resource]).Fitted}
}

// Sample records every node's free room. It fails for a dump that cannot show it.
func (c *Cluster) Sample() (quota.Sample, bool) {
	fleet, all := &quota.Fleet{}, quota.Amounts{}
	var rooms []quota.Amounts
	for _, n := range c.occupancy(nil, nil) {
		profile := quota.Profile{ID: quota.MachineID(n.Name), Labels: maps.Clone(n.Labels)}
		for _, t := range taintsOf(n.Node) {
			profile.Taints = append(profile.Taints, quota.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)})
		}
		fleet.Machines, rooms = append(fleet.Machines, profile), append(rooms, n.room(anyPod))
		all.Add(rooms[len(rooms)-1])
	}
	fleet.Resources = all.Resources()
	sample := quota.Sample{At: c.AsOf, Fleet: fleet}
	for _, room := range rooms {
		for _, r := range fleet.Resources {
			sample.Amounts = append(sample.Amounts, max(room[r], 0))
		}
	}
	return sample, len(rooms) > 0 && len(c.pods) > 0 && !c.AsOf.IsZero()
}
