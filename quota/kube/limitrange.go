package kube

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	podresources "k8s.io/component-helpers/resource"

	"github.com/quotabot/quotabot/quota"
)

// limitRangeChecks is the first gate: each container, or the whole pod, against a least and a most.
func limitRangeChecks(limitRanges []*corev1.LimitRange, pod *corev1.Pod) []quota.Check {
	var checks []quota.Check
	for _, limitRange := range limitRanges {
		for _, item := range limitRange.Spec.Limits {
			switch item.Type {
			case corev1.LimitTypeContainer:
				for _, c := range containersOf(&pod.Spec) {
					subject := ranged{limitRange.Name, c.Name, amountsOf(c.Resources.Requests), amountsOf(c.Resources.Limits)}
					checks = append(checks, subject.checks(item, ContainerMin, ContainerMax)...)
				}
			case corev1.LimitTypePod:
				options := podresources.PodResourcesOptions{ExcludeOverhead: true}
				subject := ranged{limitRange.Name, "", amountsOf(podresources.PodRequests(pod, options)), amountsOf(podresources.PodLimits(pod, options))}
				checks = append(checks, subject.checks(item, PodMin, PodMax)...)
			}
		}
	}
	return checks
}

// ranged is a container, or a pod, under one LimitRange.
type ranged struct {
	limitRange, container string
	requests, limits      quota.Amounts
}

func (s ranged) checks(item corev1.LimitRangeItem, minRule, maxRule quota.Rule) []quota.Check {
	var checks []quota.Check
	add := func(c quota.Check) {
		c.Name = s.limitRange
		c.Part = s.container
		checks = append(checks, c)
	}
	missing := func(key quota.Resource) {
		add(quota.Check{Cause: quota.InvalidRequest, Rule: MustSpecify, Test: quota.Never, Resource: key.Base(), Detail: string(key)})
	}
	least := amountsOf(item.Min)
	most := amountsOf(item.Max)
	for _, r := range least.Resources() {
		asked, set := s.requests[r]
		if limit, limited := s.limits[r]; limited {
			asked = min(asked, limit)
		}
		if set {
			add(quota.Check{Cause: quota.InvalidRequest, Rule: minRule, Test: quota.AtLeast, Resource: r, Asked: asked, Limit: least[r]})
		} else {
			missing("requests." + r)
		}
	}
	for _, r := range most.Resources() {
		if limit, set := s.limits[r]; set {
			add(quota.Check{Cause: quota.OverJobCap, Rule: maxRule, Resource: r, Asked: max(limit, s.requests[r]), Limit: most[r]})
		} else {
			missing("limits." + r)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(item.MaxLimitRequestRatio)) {
		r := quota.Resource(name)
		ratio := item.MaxLimitRequestRatio[name]
		switch {
		case s.requests[r] == 0:
			missing("requests." + r)
		case s.limits[r] == 0:
			missing("limits." + r)
		default:
			const thousand = 1000
			allowed := min(math.Floor(float64(s.requests[r])*float64(ratio.MilliValue())/thousand), float64(quota.MaxAmount))
			add(quota.Check{Cause: quota.InvalidRequest, Rule: LimitRatio, Resource: r, Asked: s.limits[r], Limit: quota.Amount(allowed)})
		}
	}
	return checks
}
