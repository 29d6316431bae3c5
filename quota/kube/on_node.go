package kube

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// The walls that a pod meets after it has got a node.

var missingSource = regexp.MustCompile(`(secret|configmap) "([\w.-]+)" not found`)

// addWallsOnNode adds none unless the cause of a placed pod's trouble is sure.
func (c *Cluster) addWallsOnNode(d *Diagnosis) {
	doubt := d.Doubt
	missing := missingSource.FindStringSubmatch(doubt.Said)
	switch {
	case doubt.Kind == ResizeWaits:
		c.addResizeWalls(d)
	case doubt.Kind == CannotRun && doubt.Name == "FailedMount" && missing != nil:
		d.Blockers = []quota.Blocker{{Check: quota.Check{Cause: quota.Storage, Rule: MountFails, Test: quota.Never, Name: missing[2], Detail: missing[1]}, Lasting: true}}
	case doubt.Kind == CannotRun && strings.Contains(doubt.Said, "Multi-Attach error"):
		d.Blockers = []quota.Blocker{{Check: quota.Check{Cause: quota.Storage, Rule: ClaimInUse, Test: quota.NotNow}}}
	}
}

// addResizeWalls holds a pod's new size against its own node, which it cannot leave. Each wall has that node as its Name,
// and the largest container as its Part. The largest size is that container's.
func (c *Cluster) addResizeWalls(d *Diagnosis) {
	own := c.space(string(d.Job.Namespace)).pods.get(d.Doubt.About.Name)
	node := c.hosts.get(own.node)
	if node == nil || node.Node == nil || c.Only != "" {
		return
	}
	wanted := own.unpack()
	wanted.Status = corev1.PodStatus{}
	machine := quota.Machine{Size: node.size, Free: node.room(func(p *pod) bool { return p != own })}
	d.Blockers = quota.Trial{Demand: demandOf(wanted), Machines: []quota.Machine{machine}}.Blockers()
	if len(d.Blockers) > 0 {
		d.LargestNow = quota.Amounts{}
	}
	for i, b := range d.Blockers {
		request := func(c corev1.Container) quota.Amount { return amountsOf(c.Resources.Requests)[b.Resource] }
		largest := slices.MaxFunc(wanted.Spec.Containers, func(x, y corev1.Container) int { return cmp.Compare(request(x), request(y)) })
		rest := b.Asked - request(largest)
		d.LargestNow[b.Resource] = max(machine.Free[b.Resource]-rest, 0).RoundDown(stepOf(b.Resource))
		d.Blockers[i].Name = node.name
		d.Blockers[i].Part = largest.Name
	}
}
