package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// LimitUses lists every quota line whose use is known, by namespace. A pod that waits for a node is part of that use.
func (c *Cluster) LimitUses() []quota.LimitUse {
	refused := map[quota.Scope]bool{}
	for _, w := range c.Waiters() {
		refused[w.Owner.Namespace] = refused[w.Owner.Namespace] || w.Refused
	}
	var uses []quota.LimitUse
	for _, s := range c.spaces {
		namespace := quota.Scope(s.name)
		ledgers := c.ledgers(s.name, nil)
		if len(ledgers) == 0 {
			continue
		}
		caps := c.largestJob(s.name)
		for _, l := range ledgers {
			for _, r := range l.hard.Resources() {
				if !c.knowsUse(l.quota, r) {
					continue
				}
				uses = append(uses, quota.LimitUse{
					LimitID: quota.LimitID{Scope: namespace, Name: l.quota.Name, Resource: r},
					Limit:   l.hard[r], Used: l.used[r], Refused: refused[namespace], Least: caps[r.Base()],
				})
			}
		}
	}
	for _, queue := range c.queueStatuses() {
		uses = append(uses, queue.LimitUses()...)
	}
	return uses
}

// Gauges lists every quota line, and the memory that each namespace without one reserves.
func (c *Cluster) Gauges() (gauges []quota.Gauge) {
	for _, namespace := range c.Namespaces() {
		own := c.gaugesOf(namespace)
		if len(own) == 0 {
			own = []quota.Gauge{{
				LimitID: quota.LimitID{Scope: namespace, Resource: "requests.memory"},
				Limit:   quota.NoLimit, Used: c.space(string(namespace)).reserved[quota.Memory], UseKnown: c.seesPodsOf(string(namespace)),
			}}
		}
		gauges = append(gauges, own...)
	}
	for _, queue := range c.queueStatuses() {
		for _, use := range devicesFirst(queue.LimitUses()) {
			if use.Limit > 0 || !use.Borrows { // one that only borrows has no quota to fill
				gauges = append(gauges, quota.Gauge{LimitID: use.LimitID, Limit: use.Limit, Used: use.Used, UseKnown: true, Borrows: use.Borrows})
			}
		}
	}
	return gauges
}

// devicesFirst lets the scarce resource stand for a queue whose quotas are equally full.
func devicesFirst(uses []quota.LimitUse) []quota.LimitUse {
	var devices, rest []quota.LimitUse
	for _, use := range uses {
		if IsDevice(use.Resource) {
			devices = append(devices, use)
		} else {
			rest = append(rest, use)
		}
	}
	return append(devices, rest...)
}

func (c *Cluster) gaugesOf(namespace quota.Scope) (gauges []quota.Gauge) {
	for _, l := range c.ledgers(string(namespace), nil) {
		for _, r := range l.hard.Resources() {
			id := quota.LimitID{Scope: namespace, Name: l.quota.Name, Resource: r}
			gauges = append(gauges, quota.Gauge{LimitID: id, Limit: l.hard[r], Used: l.used[r], UseKnown: c.knowsUse(l.quota, r)})
		}
	}
	return gauges
}

func (c *Cluster) seesPodsOf(namespace string) bool {
	return c.sees(Pod) && (c.Only == "" || string(c.Only) == namespace)
}

// knowsUse reports whether a quota's status gives the use of a line, or the pods that it counts were read.
func (c *Cluster) knowsUse(q *corev1.ResourceQuota, r quota.Resource) bool {
	if _, stated := q.Status.Used[corev1.ResourceName(r)]; stated {
		return true
	}
	countsPods := r == Pods || r.Base() == quota.CPU || r.Base() == quota.Memory || IsDeviceLine(r) && !IsClaimedDevice(r)
	return countsPods && c.seesPodsOf(q.Namespace)
}

// IsDeviceLine reports whether a line of a quota counts devices, such as GPUs.
func IsDeviceLine(r quota.Resource) bool {
	return r != r.Base() && r.Unit() == quota.Count || IsClaimedDevice(r)
}

// largestJob is the highest cap that a namespace's LimitRanges name for a container or a pod.
func (c *Cluster) largestJob(namespace string) quota.Amounts {
	largest := quota.Amounts{}
	for _, limitRange := range limitRanges.in(c, namespace) {
		for _, rule := range []quota.Rule{ContainerMax, PodMax} {
			for r, most := range capsOf(limitRange, rule) {
				largest[r] = max(largest[r], most)
			}
		}
	}
	return largest
}

// TieIdle gives a Toolforge tool's safe values as its file can hold them, where one number sets both sides of a quota.
// Any other namespace's stay as they are.
func (c *Cluster) TieIdle(lines []quota.Idleness) []quota.Idleness {
	if !c.isTool(string(lines[0].Scope)) {
		return lines
	}
	lines = slices.Clone(lines)
	for base, ratio := range map[quota.Resource]quota.Amount{quota.Memory: 2, quota.CPU: 1} {
		i := slices.IndexFunc(lines, func(line quota.Idleness) bool { return line.Resource == "limits."+base })
		j := slices.IndexFunc(lines, func(line quota.Idleness) bool { return line.Resource == "requests."+base })
		if i < 0 || j < 0 {
			continue
		}
		limits, requests := &lines[i], &lines[j]
		total := max(limits.Safe, requests.Needed.Times(ratio)).RoundUp(base.Unit().Whole())
		// The cap on one job is a limit, of which Toolforge reserves only a part, so it is no floor for the requests.
		requestsAreLow := requests.Verdict == quota.Idle || requests.Verdict == quota.LittleToGain
		lowersBoth := total < limits.Limit && total/ratio < requests.Limit
		if limits.Verdict == quota.Idle && requestsAreLow && lowersBoth {
			limits.Safe = total
			requests.Safe = total / ratio
			requests.Verdict = quota.Idle
			continue
		}
		limits.Verdict = quota.LittleToGain
		requests.Verdict = quota.LittleToGain
	}
	return lines
}
