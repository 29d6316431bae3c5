package kube

import (
	"math"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	jobsFramework  = "toolforge-jobs-framework"
	mountLabel     = "toolforge.org/mount-storage"
	nfsLabel       = "kubernetes.wmcloud.org/nfs-mounted"

	// toolforgeDefault is the default mem. Above it, Toolforge reserves only half.
	toolforgeDefault = 512 * quota.MiB
)

// ToolforgeRequest is what Toolforge reserves for a value of mem.
func ToolforgeRequest(mem quota.Amount) quota.Amount {
	if mem <= toolforgeDefault {
		return mem
	}
	return mem / 2
}

// followsToolforge reports whether a pod's memory is as Toolforge would set it. Its labels alone do not prove that:
// the object may have been edited, or copied.
func followsToolforge(pod *corev1.Pod) bool {
	if pod.Labels[managedByLabel] != jobsFramework || len(pod.Spec.Containers) != 1 {
		return false
	}
	const rounding = quota.GiB / 1000 // Toolforge writes thousandths of a Gi
	resources := pod.Spec.Containers[0].Resources
	limit := amountsOf(resources.Limits)[quota.Memory]
	difference := amountsOf(resources.Requests)[quota.Memory] - ToolforgeRequest(limit)
	return limit > 0 && max(difference, -difference) <= rounding
}

// ToolPrefix starts the name of each tool's namespace.
const ToolPrefix = "tool-"

// isTool reports whether a namespace belongs to a Toolforge tool. An idle one has only a quota and a LimitRange of its
// own name, as it might anywhere, so where the cluster can be seen, that must bear it out.
func (c *Cluster) isTool(namespace string) bool {
	s := c.space(namespace)
	if runsToolforgePod(s) {
		return true
	}
	namedLikeTool := strings.HasPrefix(namespace, ToolPrefix) && s.has(quotas.kind, namespace) && s.has(limitRanges.kind, namespace)
	if !namedLikeTool {
		return false
	}
	if len(c.nodes) == 0 || c.mountsToolforgeStorage() || slices.ContainsFunc(c.spaces, runsToolforgePod) {
		return true
	}
	return slices.ContainsFunc(jobs.in(c, namespace), func(j *batchv1.Job) bool {
		return j.Spec.Template.Labels[managedByLabel] == jobsFramework
	})
}

func runsToolforgePod(s *space) bool {
	return strings.HasPrefix(s.name, ToolPrefix) && slices.ContainsFunc(s.pods, func(p *pod) bool {
		return p.labels.Get(managedByLabel) == jobsFramework && followsToolforge(p.unpack())
	})
}

func (c *Cluster) mountsToolforgeStorage() bool {
	return slices.ContainsFunc(c.nodes, func(n *host) bool { return n.Labels[nfsLabel] == "true" })
}

// toolforgeTemplate is a job with Toolforge's defaults.
func toolforgeTemplate() *corev1.PodTemplateSpec {
	sized := func(cpu quota.Amount) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: quantityOf(quota.CPU, cpu), corev1.ResourceMemory: quantityOf(quota.Memory, toolforgeDefault)}
	}
	return &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{managedByLabel: jobsFramework, mountLabel: "all"}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "job", Resources: corev1.ResourceRequirements{Requests: sized(quota.Core / 10), Limits: sized(quota.Core)},
		}}},
	}
}

// TieToolforge completes changes for Toolforge, where one number sets two limits: "memory: N" grants N of
// limits.memory and half that of requests.memory. For a raise, N is chosen so that neither falls short or gets lower.
func (c *Cluster) TieToolforge(changes []quota.Change) []quota.Change {
	return c.tieLowerings(c.tieRaises(changes))
}

// tieLowerings gives the other limit what the number for a lowered one grants. Where both are lowered, limits decide.
func (c *Cluster) tieLowerings(changes []quota.Change) []quota.Change {
	for _, r := range []quota.Resource{"limits.memory", "requests.memory", "limits.cpu", "requests.cpu"} {
		i := slices.IndexFunc(changes, func(c quota.Change) bool { return c.Kind == quota.TotalQuota && c.Resource == r })
		if i < 0 || !changes[i].Lowers() || changes[i].Old == quota.NoLimit {
			continue
		}
		twin := changes[i]
		twin.Resource = "limits." + r.Base()
		if twin.Resource == r {
			twin.Resource = "requests." + r.Base()
		}
		twin.New = tiedValue(changes[i], twin.Resource)
		var exists bool
		twin.Old, exists = c.Current(twin)
		given, isGiven := quota.ByTarget(changes)[twin.Target()]
		if isGiven {
			twin.Old = given.Old
		}
		if exists && twin.New != twin.Old {
			changes = quota.Override(changes, []quota.Change{twin})
		} else if isGiven {
			changes = quota.Without(changes, []quota.Change{given})
		}
	}
	return changes
}

// ToolforgeUnit is how much of a line the number 1 grants in Toolforge's values.
func ToolforgeUnit(line quota.Resource) quota.Amount {
	if line == "requests.memory" {
		return quota.GiB / 2
	}
	return line.Unit().Whole()
}

// tiedValue is what the number for one line's new value grants of the other line.
func tiedValue(change quota.Change, other quota.Resource) quota.Amount {
	units := float64(change.New) / float64(ToolforgeUnit(change.Resource))
	return quota.Amount(math.Round(units * float64(ToolforgeUnit(other))))
}

// AgreeOnToolforge reports whether one number gives the new values of a resource's two lines.
func AgreeOnToolforge(a, b quota.Change) bool { return tiedValue(a, b.Resource) == b.New }

func (c *Cluster) tieRaises(changes []quota.Change) []quota.Change {
	tied := slices.Clone(changes)
	for _, change := range changes {
		if change.Kind != quota.TotalQuota || change.Resource.Base() != quota.Memory || !change.Raises() || change.New == quota.NoLimit {
			continue
		}
		limits := change
		requests := change
		limits.Resource = "limits.memory"
		requests.Resource = "requests.memory"
		var hasLimits, hasRequests bool
		limits.Old, hasLimits = c.Current(limits)
		requests.Old, hasRequests = c.Current(requests)
		total := change.New
		if change.Resource != limits.Resource {
			total *= 2
		}
		total = max(total, limits.Old, 2*requests.Old).RoundUp(quota.GiB)
		limits.New = total
		if hasLimits && limits.New > limits.Old {
			tied = append(tied, limits)
		}
		requests.New = total / 2
		if hasRequests && requests.New > requests.Old {
			tied = append(tied, requests)
		}
	}
	return quota.Merge(tied)
}
