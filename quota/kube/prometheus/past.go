package prometheus

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/quotabot/quotabot/quota"
)

// past gathers series into samples.
type past struct {
	labels    map[quota.MachineID]map[string]string
	resources map[model.LabelValue]quota.Resource // by their names in the metrics
	moments   map[model.Time]*moment
	profiles  map[string]*quota.Profile
}

type moment struct {
	nodes   map[quota.MachineID]*node
	hasPods bool
}

type node struct {
	free   quota.Amounts
	taints []quota.Taint
}

// resource keeps the metric's name for one that no node offers today, such as the GPU of a pool that is at zero.
func (p *past) resource(metric model.Metric) quota.Resource {
	return cmp.Or(p.resources[metric["resource"]], quota.Resource(metric["resource"]))
}

func newPast(present []*quota.Profile, resources []quota.Resource) *past {
	p := &past{
		labels:    map[quota.MachineID]map[string]string{},
		resources: map[model.LabelValue]quota.Resource{},
		moments:   map[model.Time]*moment{},
		profiles:  map[string]*quota.Profile{},
	}
	for _, profile := range present {
		p.labels[profile.ID] = profile.Labels
	}
	for _, r := range append(resources, quota.Memory, quota.CPU) {
		p.resources[model.LabelValue(r.MetricName())] = r
	}
	return p
}

func (p *past) add(offered, requested, taints model.Matrix) {
	// each visits the values of a node that was offering something at the time.
	each := func(series model.Matrix, visit func(*moment, *node, model.Metric, float64)) {
		for _, stream := range series {
			id := quota.MachineID(stream.Metric["node"])
			for _, v := range stream.Values {
				m := p.moments[v.Timestamp]
				if m != nil && m.nodes[id] != nil {
					visit(m, m.nodes[id], stream.Metric, float64(v.Value))
				}
			}
		}
	}
	for _, stream := range offered {
		id := quota.MachineID(stream.Metric["node"])
		for _, v := range stream.Values {
			m := cmp.Or(p.moments[v.Timestamp], &moment{nodes: map[quota.MachineID]*node{}})
			p.moments[v.Timestamp] = m
			if m.nodes[id] == nil {
				m.nodes[id] = &node{free: quota.Amounts{}}
			}
			r := p.resource(stream.Metric)
			if v.Value > 0 {
				m.nodes[id].free[r] = amountOf(r, float64(v.Value))
			}
		}
	}
	each(requested, func(m *moment, n *node, metric model.Metric, value float64) {
		r := p.resource(metric)
		if n.free[r] > 0 {
			n.free[r] = max(n.free[r]-amountOf(r, value), 0)
			m.hasPods = true
		}
	})
	each(taints, func(_ *moment, n *node, metric model.Metric, _ float64) {
		n.taints = append(n.taints, quota.Taint{Key: string(metric["key"]), Value: string(metric["value"]), Effect: string(metric["effect"])})
	})
}

func amountOf(r quota.Resource, value float64) quota.Amount {
	if r.Unit() == quota.Millicores {
		value *= float64(quota.Core)
	}
	if math.IsNaN(value) {
		return 0
	}
	return quota.Amount(min(max(math.Round(value), 0), float64(quota.MaxAmount)))
}

func (p *past) samples() []quota.Sample {
	var samples []quota.Sample
	for at, m := range p.moments {
		if !m.hasPods { // which is no empty cluster, but an exporter that was down
			continue
		}
		sample := quota.Sample{At: at.Time().UTC(), Fleet: &quota.Fleet{}, UpperBound: true}
		offered := quota.Amounts{}
		for _, n := range m.nodes {
			maps.Copy(offered, n.free)
		}
		sample.Fleet.Resources = offered.Resources()
		for _, id := range slices.Sorted(maps.Keys(m.nodes)) {
			sample.Fleet.Machines = append(sample.Fleet.Machines, p.profile(id, m.nodes[id].taints))
			for _, r := range sample.Fleet.Resources {
				sample.Amounts = append(sample.Amounts, m.nodes[id].free[r])
			}
		}
		samples = append(samples, sample)
	}
	return samples
}

func (p *past) profile(id quota.MachineID, taints []quota.Taint) *quota.Profile {
	key := fmt.Sprint(id, taints)
	if p.profiles[key] == nil {
		labels, present := p.labels[id]
		p.profiles[key] = &quota.Profile{ID: id, Labels: labels, Taints: taints, LabelsUnknown: !present}
	}
	return p.profiles[key]
}
