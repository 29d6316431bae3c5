package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresources "k8s.io/component-helpers/resource"

	"github.com/quotabot/quotabot/quota"
)

// Impact is how a limit's new value compares with what a namespace has now.
type Impact struct {
	quota.Change
	Known bool         // the data shows the use
	Used  quota.Amount // under a quota the total, and under a cap the largest
	// Jobs are the holders of a quota, or the jobs that are larger than a cap. The largest come first.
	Jobs []quota.Standing

	// NeedsSize is set for a first limit that would refuse every pod which does not state the resource, since no
	// LimitRange has a default for it. Unsized are the present jobs that state none.
	NeedsSize bool
	Unsized   []quota.Scope
}

// Exceeded reports whether the use is above the new value.
func (i Impact) Exceeded() bool { return i.Known && i.Used > i.New }

// ImpactOf measures a change to a cap or a quota.
func (c *Cluster) ImpactOf(change quota.Change) Impact {
	if change.Kind == quota.JobCap {
		return c.impactOfCap(change)
	}
	namespace := string(change.Scope)
	r := change.Resource
	name := corev1.ResourceName(r)
	q := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
	if c.space(namespace).has(quotas.kind, change.Name) {
		q = quotas.get(c, namespace, change.Name)
	}
	impact := Impact{Change: change, Jobs: c.holders(q, r, nil)}
	used, isReported := q.Status.Used[name]
	isCounted := true
	if !isReported {
		used, isCounted = c.counted(q)[name]
	}
	IsDevice := r != r.Base() && strings.Contains(string(r), "/")
	isOfPods := IsDevice || slices.Contains([]quota.Resource{Pods, quota.Memory, quota.CPU, "ephemeral-storage"}, r.Base())
	impact.Used = amountOf(name, used)
	impact.Known = isReported || (isCounted || isOfPods) && c.sees(Pod)
	if change.Old == quota.NoLimit && (r.Base() == quota.Memory || r.Base() == quota.CPU) {
		impact.NeedsSize = !c.hasDefaultFor(namespace, r)
	}
	if impact.NeedsSize {
		lacks := func(p *corev1.Pod) quota.Amount {
			return quota.Amount(len(ledger{quota: q, hard: quota.Amounts{r: 0}}.unspecified(p)))
		}
		for _, job := range c.largestByJob(namespace, lacks) {
			impact.Unsized = append(impact.Unsized, job.Holder)
		}
	}
	return impact
}

func (c *Cluster) impactOfCap(change quota.Change) Impact {
	size := func(p *corev1.Pod) quota.Amount {
		r := change.Resource
		if change.Rule == PodMax {
			options := podresources.PodResourcesOptions{ExcludeOverhead: true}
			return max(amountsOf(podresources.PodLimits(p, options))[r], amountsOf(podresources.PodRequests(p, options))[r])
		}
		var largest quota.Amount
		for _, container := range containersOf(&p.Spec) {
			largest = max(largest, amountsOf(container.Resources.Limits)[r], amountsOf(container.Resources.Requests)[r])
		}
		return largest
	}
	impact := Impact{Change: change, Known: c.sees(Pod)}
	for _, job := range c.largestByJob(string(change.Scope), size) {
		impact.Used = max(impact.Used, job.Used)
		if job.Used > change.New {
			impact.Jobs = append(impact.Jobs, job)
		}
	}
	return impact
}

// largestByJob measures each job by the largest of its pods that run or wait, and leaves out those that measure nothing.
func (c *Cluster) largestByJob(namespace string, measure func(*corev1.Pod) quota.Amount) []quota.Standing {
	s := c.space(namespace)
	sizeOf := perPodState(measure)
	largest := map[quota.Scope]quota.Amount{}
	for _, p := range s.pods {
		if !p.finished && sizeOf(p) > 0 {
			job := quota.Scope(topmost(s.ownersOfPod(p)).Name)
			largest[job] = max(largest[job], sizeOf(p))
		}
	}
	return standingsOf(largest)
}

// hasDefaultFor reports whether a container that states nothing would get what a quota's line counts.
func (c *Cluster) hasDefaultFor(namespace string, line quota.Resource) bool {
	var resources corev1.ResourceRequirements
	addDefaults(&resources, limitRanges.in(c, namespace))
	list := resources.Requests
	if strings.HasPrefix(string(line), "limits.") {
		list = resources.Limits
	}
	_, has := list[corev1.ResourceName(line.Base())]
	return has
}

// Cap is what one LimitRange lets a container have of a resource.
type Cap struct {
	LimitRange string
	Min, Max   quota.Amount
	// Default is the higher of the default limit and request, leaving out those that only follow Max.
	Default quota.Amount
}

// Caps lists the LimitRanges that have a max for a resource.
func (c *Cluster) Caps(namespace quota.Scope, r quota.Resource) []Cap {
	var caps []Cap
	for _, limitRange := range limitRanges.in(c, string(namespace)) {
		for _, item := range limitRange.Spec.Limits {
			most, isSet := amountsOf(item.Max)[r]
			if item.Type != corev1.LimitTypeContainer || !isSet {
				continue
			}
			found := Cap{LimitRange: limitRange.Name, Min: amountsOf(item.Min)[r], Max: most}
			for _, defaults := range []corev1.ResourceList{item.Default, item.DefaultRequest} {
				if value := amountsOf(defaults)[r]; value < most {
					found.Default = max(found.Default, value)
				}
			}
			caps = append(caps, found)
		}
	}
	return caps
}

// IsScoped reports whether a ResourceQuota counts only some of its namespace's pods.
func (c *Cluster) IsScoped(namespace quota.Scope, name string) bool {
	return c.space(string(namespace)).has(quotas.kind, name) && len(scopesOf(quotas.get(c, string(namespace), name))) > 0
}
