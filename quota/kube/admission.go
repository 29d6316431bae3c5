package kube

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresources "k8s.io/component-helpers/resource"

	"github.com/quotabot/quotabot/quota"
)

// admit makes the pod that the API server would make of a template, with everything that admission adds.
func (c *Cluster) admit(namespace string, template *corev1.PodTemplateSpec) (*corev1.Pod, []Gap) {
	template = template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace = namespace
	ranges := limitRanges.in(c, namespace)
	for _, container := range containersOf(&pod.Spec) {
		addDefaults(&container.Resources, ranges)
		for i, port := range container.Ports {
			if pod.Spec.HostNetwork {
				container.Ports[i].HostPort = cmp.Or(port.HostPort, port.ContainerPort)
			}
		}
	}
	own := pod.Spec.Resources
	if own != nil && len(own.Limits) > 0 {
		sums := podresources.AggregateContainerRequests(pod, podresources.PodResourcesOptions{})
		maps.DeleteFunc(sums, func(name corev1.ResourceName, _ resource.Quantity) bool {
			return !podresources.IsSupportedPodLevelResource(name)
		})
		own.Requests = filled(own.Requests, sums, own.Limits)
	}
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
	}
	// Toolforge's webhook keeps jobs that mount shared storage on the workers that have it.
	if pod.Labels[mountLabel] == "all" && c.mountsToolforgeStorage() {
		addSelector(pod, map[string]string{nfsLabel: "true"})
	}
	c.addNamespaceSelector(pod)
	c.addPriority(pod)
	return pod, c.addRuntimeClass(pod)
}

// addDefaults fills in what a container leaves out: from its own limits first, and then from the LimitRanges.
func addDefaults(r *corev1.ResourceRequirements, ranges []*corev1.LimitRange) {
	r.Requests = filled(r.Requests, r.Limits)
	for _, limitRange := range ranges {
		for _, item := range slices.Backward(limitRange.Spec.Limits) {
			if item.Type == corev1.LimitTypeContainer {
				r.Limits = filled(r.Limits, item.Default, item.Max)
				r.Requests = filled(r.Requests, item.DefaultRequest, item.Default, item.Max, item.Min)
			}
		}
	}
}

// filled returns a list with its missing entries taken from the first fallback that has them.
func filled(list corev1.ResourceList, fallbacks ...corev1.ResourceList) corev1.ResourceList {
	result := corev1.ResourceList{}
	for _, fallback := range slices.Backward(fallbacks) {
		maps.Copy(result, fallback)
	}
	maps.Copy(result, list)
	return result
}

func addSelector(pod *corev1.Pod, selector map[string]string) {
	if pod.Spec.NodeSelector == nil {
		pod.Spec.NodeSelector = map[string]string{}
	}
	maps.Copy(pod.Spec.NodeSelector, selector)
}

// addPriority takes the class from the dump, or else from a pod that has it.
func (c *Cluster) addPriority(pod *corev1.Pod) {
	for _, class := range priorityClasses.in(c, "") {
		appliesByDefault := class.GlobalDefault && pod.Spec.PriorityClassName == ""
		if class.Name == pod.Spec.PriorityClassName || appliesByDefault {
			pod.Spec.PriorityClassName = class.Name
			pod.Spec.Priority = &class.Value
			pod.Spec.PreemptionPolicy = class.PreemptionPolicy
			return
		}
	}
	if c.sees(priorityClasses.kind) && pod.Spec.PriorityClassName == "" {
		return
	}
	other := c.podWith(func(spec *corev1.PodSpec) bool { return spec.PriorityClassName == pod.Spec.PriorityClassName })
	if other != nil {
		pod.Spec.Priority = other.Spec.Priority
		pod.Spec.PreemptionPolicy = other.Spec.PreemptionPolicy
	}
}

// podWith is nil if no pod has such a spec.
func (c *Cluster) podWith(wanted func(*corev1.PodSpec) bool) *corev1.Pod {
	matches := perPodState(func(p *corev1.Pod) bool { return wanted(&p.Spec) })
	for p := range c.pods() {
		if matches(p) {
			return p.unpack()
		}
	}
	return nil
}

func (c *Cluster) addRuntimeClass(pod *corev1.Pod) []Gap {
	name := pod.Spec.RuntimeClassName
	if name == nil {
		return nil
	}
	class := runtimeClasses.get(c, "", *name)
	if class != nil {
		if class.Overhead != nil {
			pod.Spec.Overhead = class.Overhead.PodFixed
		}
		if class.Scheduling != nil {
			addSelector(pod, class.Scheduling.NodeSelector)
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, class.Scheduling.Tolerations...)
		}
		return nil
	}
	other := c.podWith(func(spec *corev1.PodSpec) bool {
		return spec.RuntimeClassName != nil && *spec.RuntimeClassName == *name
	})
	if other != nil {
		pod.Spec.Overhead = other.Spec.Overhead
	}
	return []Gap{{Kind: NoRuntimeClass, Detail: *name}}
}

// validity holds the API server's own checks, which come before any limit.
func validity(pod *corev1.Pod) []quota.Check {
	var checks []quota.Check
	atMost := func(rule quota.Rule, part string, asked, limits quota.Amounts) {
		for _, r := range asked.Resources() {
			if limit, set := limits[r]; set {
				checks = append(checks, quota.Check{Cause: quota.InvalidRequest, Rule: rule, Part: part, Resource: r, Asked: asked[r], Limit: limit})
			}
		}
	}
	for _, c := range containersOf(&pod.Spec) {
		atMost(RequestAboveLimit, c.Name, amountsOf(c.Resources.Requests), amountsOf(c.Resources.Limits))
	}
	if own := pod.Spec.Resources; own != nil {
		atMost(RequestAboveLimit, "", amountsOf(own.Requests), amountsOf(own.Limits))
		sums := podresources.AggregateContainerRequests(pod, podresources.PodResourcesOptions{})
		atMost(AbovePodLevel, "", amountsOf(sums), amountsOf(own.Requests))
		for _, c := range pod.Spec.Containers {
			atMost(AbovePodLevel, c.Name, amountsOf(c.Resources.Limits), amountsOf(own.Limits))
		}
	}
	return checks
}
