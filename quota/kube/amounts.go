package kube

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresources "k8s.io/component-helpers/resource"

	"github.com/quotabot/quotabot/quota"
)

// amountOf rounds up, as the scheduler does.
func amountOf(name corev1.ResourceName, q resource.Quantity) quota.Amount {
	switch {
	case q.Sign() <= 0:
		return 0
	case q.CmpInt64(int64(quota.MaxAmount)) >= 0:
		return quota.MaxAmount
	case quota.Resource(name).Unit() == quota.Millicores:
		return min(quota.Amount(q.MilliValue()), quota.MaxAmount)
	default:
		return quota.Amount(q.Value())
	}
}

func amountsOf(list corev1.ResourceList) quota.Amounts {
	amounts := make(quota.Amounts, len(list))
	for name, q := range list {
		amounts[quota.Resource(name)] = amountOf(name, q)
	}
	return amounts
}

func quantityOf(r quota.Resource, a quota.Amount) resource.Quantity {
	if r.Unit() == quota.Millicores {
		return *resource.NewMilliQuantity(int64(a), resource.DecimalSI)
	}
	return *resource.NewQuantity(int64(a), resource.BinarySI)
}

// ParseAmount reads a quantity in Kubernetes' own units, where 12G is 11.18Gi.
func ParseAmount(r quota.Resource, text string) (quota.Amount, bool) {
	const longest = 30
	if len(text) > longest {
		return 0, false
	}
	if standIn, isExtreme := bounded([]byte(text)); isExtreme {
		text = standIn
	}
	q, err := resource.ParseQuantity(text)
	if err != nil {
		return 0, false
	}
	return amountOf(corev1.ResourceName(r), q), true
}

// stepOf is the finest size that can be asked for. Huge pages come whole.
func stepOf(r quota.Resource) quota.Amount {
	page, huge := strings.CutPrefix(string(r), corev1.ResourceHugePagesPrefix)
	if huge {
		size, ok := ParseAmount(r, page)
		if ok && size > 0 {
			return size
		}
	}
	return r.Unit().Step()
}

// demandOf is what a pod takes of a node: the larger of its containers and any one init container, sidecars and
// overhead included, and one pod.
func demandOf(pod *corev1.Pod) quota.Amounts {
	demand := amountsOf(podresources.PodRequests(pod, podresources.PodResourcesOptions{UseStatusResources: true}))
	demand[Pods] = 1
	return demand
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// containersOf lists a pod's containers, then its init containers.
func containersOf(spec *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

func isSidecar(c *corev1.Container) bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}
