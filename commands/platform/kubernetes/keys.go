package kubernetes

import (
	"maps"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

const (
	totalKey    = "total"
	likeKey     = "like"
	quotaKey    = "quota"
	replicasKey = "replicas"
	queueKey    = "queue"
	capPrefix   = "max."
)

var (
	sizeKeys = map[string]quota.Resource{
		"memory": quota.Memory, "mem": quota.Memory, "cpu": quota.CPU, "ephemeral-storage": "ephemeral-storage",
	}
	workerKeys = map[string]quota.Resource{"workers": quota.Memory, "worker_cpu": quota.CPU}
	countKeys  = map[string]quota.Resource{
		"jobs":        "count/jobs.batch",
		"cronjobs":    "count/cronjobs.batch",
		"deployments": "count/deployments.apps",
	}
	// usualLines are keys even where no quota has them yet.
	usualLines = []quota.Resource{
		"pods", "limits.memory", "requests.memory", "limits.cpu", "requests.cpu", "requests.storage", "persistentvolumeclaims", "services",
	}
)

// Keys implements platform.Subject.
func (j job) Keys(platform.Viewer) platform.Keys {
	usual := []string{"memory", "cpu", "concurrent", totalKey, "workers", "task"}
	rest := slices.Concat(slices.Sorted(maps.Keys(j.sizes())), slices.Sorted(maps.Keys(j.lines())),
		slices.Sorted(maps.Keys(j.caps())), []string{"worker_cpu", likeKey, quotaKey, replicasKey, queueKey})
	rest = slices.DeleteFunc(rest, func(key string) bool { return slices.Contains(usual, key) })
	return platform.Keys{All: append(usual, rest...)}
}

// sizes maps each key that sizes a job to its resource: the usual ones, and whatever the nodes offer.
func (j job) sizes() map[string]quota.Resource {
	keys := maps.Clone(sizeKeys)
	for _, r := range j.cluster.Offered() {
		keys[string(r)] = r
	}
	keys["gpu"] = j.cluster.gpu()
	return keys
}

// gpu is what "gpu" means here: the one GPU that the nodes offer, or else NVIDIA's.
func (c cluster) gpu() quota.Resource {
	gpus := slices.DeleteFunc(c.Offered(), func(r quota.Resource) bool { return !strings.HasSuffix(string(r), "/gpu") })
	if len(gpus) == 1 {
		return gpus[0]
	}
	return "nvidia.com/gpu"
}

// lines maps each key that sets a line of the namespace's quotas outright to that line.
func (j job) lines() map[string]quota.Resource {
	keys := maps.Clone(countKeys)
	sizes := j.sizes()
	for _, r := range usualLines {
		keys[string(r)] = r
	}
	for _, r := range sizes {
		if strings.Contains(string(r), "/") { // a device
			keys["requests."+string(r)] = "requests." + r
		}
	}
	for _, q := range j.cluster.NamespaceStatus(j.ref.Namespace).Quotas {
		r := canonical(q.Resource)
		if sizes[string(r)] == "" {
			keys[string(r)] = r
		}
	}
	return keys
}

// caps maps each key that sets the most for one container outright to its resource.
func (j job) caps() map[string]quota.Resource {
	keys := map[string]quota.Resource{}
	for _, r := range append(j.cluster.NamespaceStatus(j.ref.Namespace).Caps.Resources(), quota.Memory, quota.CPU) {
		keys[capPrefix+string(r)] = r
	}
	return keys
}

// Sets implements platform.DirectSetter.
func (j job) Sets(key string, c quota.Change) bool {
	switch c.Kind {
	case quota.JobCap:
		return j.sizes()[key] == c.Resource.Base() || j.caps()[key] == c.Resource
	case quota.TotalQuota:
		return !kube.IsQueueChange(c) && j.lines()[key] == canonical(c.Resource) || key == totalKey && isMemoryTotal(c)
	default:
		return workerKeys[key] == c.Resource
	}
}
