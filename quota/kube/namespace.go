package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quotabot/quotabot/quota"
)

// What a namespace itself does to the pods that are made in it.

// Each of these annotations has a selector that is added to them. The second is for the plugin PodNodeSelector.
const (
	openShiftSelector = "openshift.io/node-selector"
	pluginSelector    = "scheduler.alpha.kubernetes.io/node-selector"
)

// selectorOf takes an annotation to have no effect if none of the namespace's pods has its selector, since what reads
// it may be switched off.
func (c *Cluster) selectorOf(name string) labels.Set {
	namespace := namespaces.get(c, "", name)
	if namespace == nil {
		return nil
	}
	pods := c.space(name).pods
	for _, annotation := range []string{openShiftSelector, pluginSelector} {
		selector, err := labels.ConvertSelectorToLabelsMap(namespace.Annotations[annotation])
		hasIt := perPodState(func(p *corev1.Pod) bool { return selector.AsSelector().Matches(labels.Set(p.Spec.NodeSelector)) })
		if err == nil && len(selector) > 0 && (len(pods) == 0 || slices.ContainsFunc(pods, hasIt)) {
			return selector
		}
	}
	return nil
}

// addNamespaceSelector leaves alone a pod whose own selector says otherwise, since that is refused.
func (c *Cluster) addNamespaceSelector(pod *corev1.Pod) {
	selector := c.selectorOf(pod.Namespace)
	if len(selector) > 0 && !labels.Conflicts(selector, pod.Spec.NodeSelector) {
		addSelector(pod, selector)
	}
}

// namespaceChecks are those that keep a new pod out, whatever its size.
func (c *Cluster) namespaceChecks(pod *corev1.Pod) (checks []quota.Check) {
	namespace := namespaces.get(c, "", pod.Namespace)
	if namespace != nil && namespace.Status.Phase == corev1.NamespaceTerminating {
		checks = append(checks, quota.Check{Cause: quota.Policy, Rule: NamespaceEnding, Test: quota.Never})
	}
	selector := c.selectorOf(pod.Namespace)
	if labels.Conflicts(selector, pod.Spec.NodeSelector) {
		checks = append(checks, quota.Check{Cause: quota.Policy, Rule: NamespaceSelector, Test: quota.Never, Detail: selector.String()})
	}
	return checks
}
