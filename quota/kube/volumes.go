package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"github.com/quotabot/quotabot/quota"
)

func claimNames(pod *corev1.Pod) []string {
	var names []string
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		} else if v.Ephemeral != nil {
			names = append(names, pod.Name+"-"+v.Name)
		}
	}
	return names
}

// storageChecks finds the claims that keep a pod from every node. Where the dump lacks a claim, its events and the
// scheduler's message stand in. Claims that will be made along with the pod are only named as unchecked.
func (c *Cluster) storageChecks(pod *corev1.Pod, made []string, gone []*corev1.Pod, said []quota.Finding) (checks []quota.Check, gaps []Gap) {
	reported := slices.IndexFunc(said, func(f quota.Finding) bool { return f.Cause == quota.Storage })
	for _, name := range claimNames(pod) {
		claim := c.claims[objectKey{pod.Namespace, name}]
		check := quota.Check{Cause: quota.Storage, Rule: ClaimUnbound, Test: quota.Never, Name: name, Detail: c.bindingTrouble(pod.Namespace, name)}
		switch {
		case claim == nil && (slices.Contains(made, name) || strings.HasPrefix(name, "-")):
			gaps = append(gaps, Gap{Kind: VolumeUnchecked, Detail: name})
			continue
		case claim == nil && len(c.claims) > 0, claim != nil && claim.DeletionTimestamp != nil:
			check.Rule = ClaimMissing
		case claim == nil && reported >= 0 && (said[reported].Name == "" || said[reported].Name == name):
			check.Rule = said[reported].Rule
		case claim != nil && c.takenByAnother(claim, gone):
			check.Rule, check.Test = ClaimInUse, quota.NotNow
		case claim != nil && c.volumes[objectKey{name: claim.Spec.VolumeName}] != nil && claim.Status.Phase == corev1.ClaimBound:
			continue
		case claim == nil && check.Detail != "", claim != nil && claim.Status.Phase != corev1.ClaimBound && c.bindsAtOnce(claim, reported >= 0):
		default:
			gaps = append(gaps, Gap{Kind: VolumeUnchecked, Detail: name})
			continue
		}
		checks = append(checks, check)
	}
	return checks, gaps
}

// bindingTrouble is the latest complaint about a claim.
func (c *Cluster) bindingTrouble(namespace, name string) string {
	trouble := ""
	for _, e := range c.eventsOf("PersistentVolumeClaim", &metav1.ObjectMeta{Namespace: namespace, Name: name}) {
		switch e.Reason {
		case "FailedBinding", "ProvisioningFailed":
			trouble = e.Message
		case "ProvisioningSucceeded":
			trouble = ""
		}
	}
	return trouble
}

// bindsAtOnce reports whether a claim should have been bound before any pod is placed.
func (c *Cluster) bindsAtOnce(claim *corev1.PersistentVolumeClaim, otherwise bool) bool {
	name := claim.Spec.StorageClassName
	if name == nil || *name == "" {
		return true
	}
	if class := c.storageClasses[objectKey{name: *name}]; class != nil {
		return class.VolumeBindingMode == nil || *class.VolumeBindingMode == storagev1.VolumeBindingImmediate
	}
	return otherwise || len(c.storageClasses) > 0
}

func (c *Cluster) takenByAnother(claim *corev1.PersistentVolumeClaim, gone []*corev1.Pod) bool {
	return slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) &&
		slices.ContainsFunc(c.pods.in(claim.Namespace), func(p *corev1.Pod) bool {
			return !unplaced(p) && !finished(p) && !slices.Contains(gone, p) && slices.Contains(claimNames(p), claim.Name)
		})
}

// volumeFilter keeps the pod to the nodes that can reach its volumes.
func (c *Cluster) volumeFilter(pod *corev1.Pod) filter {
	return func(n occupied) *quota.Bar {
		for _, name := range claimNames(pod) {
			if claim := c.claims[objectKey{pod.Namespace, name}]; claim != nil {
				if volume := c.volumes[objectKey{name: claim.Spec.VolumeName}]; volume != nil && !reaches(n.Node, volume) {
					return &quota.Bar{Rule: VolumeZone, Detail: name, Lasting: true}
				}
			}
		}
		return nil
	}
}

func reaches(node *corev1.Node, volume *corev1.PersistentVolume) bool {
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		if matches, _ := scheduling.MatchNodeSelectorTerms(node, affinity.Required); !matches {
			return false
		}
	}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		allowed, restricted := volume.Labels[key]
		if own, has := node.Labels[key]; has && restricted && !slices.Contains(strings.Split(allowed, "__"), own) {
			return false
		}
	}
	return true
}
