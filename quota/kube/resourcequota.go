package kube

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresources "k8s.io/component-helpers/resource"

	"github.com/quotabot/quotabot/quota"
)

// ledger is one ResourceQuota, with what everything but the job itself holds.
type ledger struct {
	quota      *corev1.ResourceQuota
	hard, used quota.Amounts
}

// ledgers reads a namespace's quotas as if some of its pods were gone.
func (c *Cluster) ledgers(namespace string, gone []*corev1.Pod) []ledger {
	var ledgers []ledger
	for _, q := range quotas.in(c, namespace) {
		own := corev1.ResourceList{}
		for _, pod := range gone {
			if inScope(q, pod) {
				addTo(own, chargesOf(pod))
			}
		}
		// Admission goes by the status. The objects stand in only where there is none yet.
		used := filled(q.Status.Used)
		statusLacksSome := len(filled(used, hardOf(q))) > len(used)
		if statusLacksSome {
			used = filled(used, c.counted(q))
		}
		for name, total := range used {
			total = total.DeepCopy()
			total.Sub(own[name])
			used[name] = total
		}
		ledgers = append(ledgers, ledger{q, amountsOf(hardOf(q)), amountsOf(used)})
	}
	return ledgers
}

// counted adds up a quota's use from the objects.
func (c *Cluster) counted(q *corev1.ResourceQuota) corev1.ResourceList {
	s := c.space(q.Namespace)
	counted := corev1.ResourceList{}
	for key, kind := range map[quota.Resource]Kind{jobCount: Job, "count/cronjobs.batch": CronJob, "count/deployments.apps": Deployment} {
		counted[corev1.ResourceName(key)] = quantityOf(key, quota.Amount(len(s.objects[kind])))
	}
	// A namespace's pods are mostly a few kinds many times over.
	alike := map[*podState]int64{}
	var kinds []*pod
	for _, p := range s.pods {
		if alike[p.podState] == 0 {
			kinds = append(kinds, p)
		}
		alike[p.podState]++
	}
	charges := chargesUnder(q)
	for _, p := range kinds {
		addTo(counted, multiplied(charges(p), alike[p.podState]))
	}
	return counted
}

func multiplied(list corev1.ResourceList, times int64) corev1.ResourceList {
	product := make(corev1.ResourceList, len(list))
	for name, q := range list {
		q = q.DeepCopy()
		q.Mul(times) // past 64 bits it goes on in decimal, so its result needs no check
		product[name] = q
	}
	return product
}

// chargesUnder gives what each pod counts for under one quota.
func chargesUnder(q *corev1.ResourceQuota) func(*pod) corev1.ResourceList {
	return perPodState(func(p *corev1.Pod) corev1.ResourceList {
		if !inScope(q, p) {
			return nil
		}
		return chargesOf(p)
	})
}

func hardOf(q *corev1.ResourceQuota) corev1.ResourceList {
	if len(q.Status.Hard) > 0 {
		return q.Status.Hard
	}
	return q.Spec.Hard
}

func addTo(sum, more corev1.ResourceList) {
	for name, q := range more {
		total := sum[name].DeepCopy()
		total.Add(q)
		sum[name] = total
	}
}

// chargesOf is what a pod counts for, under every key that a quota may use.
func chargesOf(pod *corev1.Pod) corev1.ResourceList {
	one := *resource.NewQuantity(1, resource.DecimalSI)
	charges := corev1.ResourceList{"count/pods": one}
	if finished(pod) {
		return charges
	}
	charges[corev1.ResourcePods] = one
	options := podresources.PodResourcesOptions{UseStatusResources: true}
	for name, q := range podresources.PodRequests(pod, options) {
		charges["requests."+name] = q
		if !strings.Contains(string(name), "/") {
			charges[name] = q
		}
	}
	limits := podresources.PodLimits(pod, options)
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		charges["limits."+name] = limits[name]
	}
	return charges
}

// quotaChecks is the second gate. Every quota whose scope matches applies; objects are other things that must be
// made before the pod.
func quotaChecks(ledgers []ledger, pod *corev1.Pod, objects quota.Amounts) []quota.Check {
	var unspecified, checks []quota.Check
	podCharges := amountsOf(chargesOf(pod))
	for _, l := range ledgers {
		if !inScope(l.quota, pod) {
			continue
		}
		charges := maps.Clone(podCharges)
		if len(scopesOf(l.quota)) == 0 {
			charges.Add(objects)
		}
		unspecified = append(unspecified, l.unspecified(pod)...)
		for _, r := range l.hard.Resources() {
			if charges[r] > 0 {
				checks = append(checks, quota.Check{
					Cause: quota.OverQuota, Name: l.quota.Name, Resource: r,
					Asked: charges[r], Limit: l.hard[r], Used: l.used[r],
				})
			}
		}
	}
	return append(unspecified, checks...)
}

// unspecified finds the containers that leave out a cpu or memory setting which the quota counts.
func (l ledger) unspecified(pod *corev1.Pod) []quota.Check {
	if podresources.IsPodLevelResourcesSet(pod) {
		return nil
	}
	var checks []quota.Check
	for _, c := range containersOf(&pod.Spec) {
		var missing []string
		for _, key := range l.hard.Resources() {
			side := "requests."
			list := c.Resources.Requests
			if strings.HasPrefix(string(key), "limits.") {
				side = "limits."
				list = c.Resources.Limits
			}
			_, set := list[corev1.ResourceName(key.Base())]
			isRequired := key.Base() == quota.CPU || key.Base() == quota.Memory
			if isRequired && !set {
				missing = append(missing, side+string(key.Base()))
			}
		}
		slices.Sort(missing)
		if len(missing) > 0 {
			checks = append(checks, quota.Check{
				Cause: quota.InvalidRequest, Rule: MustSpecify, Test: quota.Never, Name: l.quota.Name, Part: c.Name,
				Detail: strings.Join(slices.Compact(missing), ", "),
			})
		}
	}
	return checks
}

func scopesOf(q *corev1.ResourceQuota) []corev1.ScopedResourceSelectorRequirement {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, name := range q.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	if q.Spec.ScopeSelector != nil {
		scopes = append(scopes, q.Spec.ScopeSelector.MatchExpressions...)
	}
	return scopes
}

func inScope(q *corev1.ResourceQuota, pod *corev1.Pod) bool {
	for _, scope := range scopesOf(q) {
		if !matchesScope(scope, pod) {
			return false
		}
	}
	return true
}

func matchesScope(scope corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return bestEffort(pod)
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !bestEffort(pod)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return crossesNamespaces(pod)
	case corev1.ResourceQuotaScopePriorityClass:
		class := pod.Spec.PriorityClassName
		switch scope.Operator {
		case corev1.ScopeSelectorOpIn:
			return class != "" && slices.Contains(scope.Values, class)
		case corev1.ScopeSelectorOpNotIn:
			return class == "" || !slices.Contains(scope.Values, class)
		case corev1.ScopeSelectorOpDoesNotExist:
			return class == ""
		default:
			return class != ""
		}
	default:
		return false
	}
}

func bestEffort(pod *corev1.Pod) bool {
	options := podresources.PodResourcesOptions{ExcludeOverhead: true}
	all := amountsOf(podresources.PodRequests(pod, options))
	all.Add(amountsOf(podresources.PodLimits(pod, options)))
	return all[quota.CPU] == 0 && all[quota.Memory] == 0
}

func crossesNamespaces(pod *corev1.Pod) bool {
	affinity := pod.Spec.Affinity
	if affinity == nil {
		return false
	}
	attracts, repels := requiredTerms(pod)
	terms := slices.Concat(attracts, repels)
	var preferred []corev1.WeightedPodAffinityTerm
	if affinity.PodAffinity != nil {
		preferred = append(preferred, affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	if affinity.PodAntiAffinity != nil {
		preferred = append(preferred, affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	for _, weighted := range preferred {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	return slices.ContainsFunc(terms, reachesOthers)
}
