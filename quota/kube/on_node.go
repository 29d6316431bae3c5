package kube

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// The walls that a pod meets after it has got a node.

var missingSource = regexp.MustCompile(`(secret|configmap) "([\w.-]+)" not found`)

// wallsOnNode is empty unless the cause of a placed pod's trouble is sure.
func (c *Cluster) wallsOnNode(doubt *Doubt) []quota.Blocker {
	missing := missingSource.FindStringSubmatch(doubt.Said)
	switch {
	case doubt.Kind == ResizeWaits:
		return c.resizeWalls(doubt.About)
	case doubt.Kind == CannotRun && doubt.Name == "FailedMount" && missing != nil:
		return []quota.Blocker{{Check: quota.Check{Cause: quota.Storage, Rule: MountFails, Test: quota.Never, Name: missing[2], Detail: missing[1]}, Lasting: true}}
	case doubt.Kind == CannotRun && strings.Contains(doubt.Said, "Multi-Attach error"):
		return []quota.Blocker{{Check: quota.Check{Cause: quota.Storage, Rule: ClaimInUse, Test: quota.NotNow}}}
	default:
		return nil
	}
}

// resizeWalls holds a pod's new size against its own node, which it cannot leave. Each wall has that node as its Name.
func (c *Cluster) resizeWalls(ref Ref) []quota.Blocker {
	own := c.space(string(ref.Namespace)).pods.get(ref.Name)
	node := c.hosts.get(own.node)
	if node == nil || node.Node == nil || c.Only != "" {
		return nil
	}
	wanted := own.unpack()
	wanted.Status = corev1.PodStatus{}
	machine := quota.Machine{Size: node.size, Free: node.room(func(p *pod) bool { return p != own })}
	walls := quota.Trial{Demand: demandOf(wanted), Machines: []quota.Machine{machine}}.Blockers()
	for i := range walls {
		walls[i].Name = node.name
	}
	return walls
}
