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

// addNamespaceSelector takes an annotation to have no effect if none of the namespace's pods has its selector, since
// what reads it may be switched off.
func (c *Cluster) addNamespaceSelector(pod *corev1.Pod) {
	namespace := namespaces.get(c, "", pod.Namespace)
	if namespace == nil {
		return
	}
	for _, annotation := range []string{openShiftSelector, pluginSelector} {
		selector, err := labels.ConvertSelectorToLabelsMap(namespace.Annotations[annotation])
		if err == nil && len(selector) > 0 && c.mayAddSelector(pod.Namespace, selector) {
			addSelector(pod, selector)
		}
	}
}

func (c *Cluster) mayAddSelector(namespace string, selector labels.Set) bool {
	hasIt := perPodState(func(p *corev1.Pod) bool { return selector.AsSelector().Matches(labels.Set(p.Spec.NodeSelector)) })
	pods := c.space(namespace).pods
	return len(pods) == 0 || slices.ContainsFunc(pods, hasIt)
}

// namespaceChecks fails for a namespace that is being deleted.
func (c *Cluster) namespaceChecks(name string) []quota.Check {
	namespace := namespaces.get(c, "", name)
	if namespace == nil || namespace.Status.Phase != corev1.NamespaceTerminating {
		return nil
	}
	return []quota.Check{{Cause: quota.Policy, Rule: NamespaceEnding, Test: quota.Never}}
}
