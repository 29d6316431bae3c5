package kubernetes

import (
	"maps"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

var (
	sizeKeys = map[string]quota.Resource{
		"memory": quota.Memory, "mem": quota.Memory, "cpu": quota.CPU, "gpu": "nvidia.com/gpu", "ephemeral-storage": "ephemeral-storage",
	}
	workerKeys = map[string]quota.Resource{"workers": quota.Memory, "worker_cpu": quota.CPU}
	countKeys  = map[string]quota.Resource{
		"jobs":        "count/jobs.batch",
		"cronjobs":    "count/cronjobs.batch",
		"deployments": "count/deployments.apps",
	}
)

// Keys implements platform.Subject.
func (j job) Keys(platform.Viewer) platform.Keys {
	usual := []string{"memory", "cpu", "concurrent", "total", "workers", "task"}
	rest := slices.Concat(slices.Sorted(maps.Keys(j.sizes())), slices.Sorted(maps.Keys(j.lines())), []string{"worker_cpu"})
	rest = slices.DeleteFunc(rest, func(key string) bool { return slices.Contains(usual, key) })
	return platform.Keys{All: append(usual, rest...)}
}

// sizes maps each key that sizes a job to its resource: the usual ones, and whatever the nodes offer.
func (j job) sizes() map[string]quota.Resource {
	keys := maps.Clone(sizeKeys)
	for _, r := range j.cluster.Offered() {
		keys[string(r)] = r
	}
	return keys
}

// lines maps each key that sets a line of the namespace's quotas outright to that line.
func (j job) lines() map[string]quota.Resource {
	keys := maps.Clone(countKeys)
	sizes := j.sizes()
	for _, q := range j.cluster.NamespaceStatus(j.ref.Namespace).Quotas {
		if sizes[string(q.Resource)] == "" {
			keys[string(q.Resource)] = q.Resource
		}
	}
	return keys
}

// Sets implements platform.DirectSetter.
func (j job) Sets(key string, c quota.Change) bool {
	switch c.Kind {
	case quota.JobCap:
		return j.sizes()[key] == c.Resource.Base()
	case quota.TotalQuota:
		return j.lines()[key] == c.Resource || key == "total" && isMemoryTotal(c)
	default:
		return workerKeys[key] == c.Resource
	}
}
