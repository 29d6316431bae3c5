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
