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

// isEphemeral reports whether a claim is one that is made for the pod.
func isEphemeral(pod *corev1.Pod, claim string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil && claim == pod.Name+"-"+v.Name })
}

// storageChecks finds the claims that keep a pod from every node. Where the dump lacks a claim, its events and the
// scheduler's message stand in. Claims that will be made along with the pod are only named as unchecked.
func (c *Cluster) storageChecks(pod *corev1.Pod, made []string, gone []*corev1.Pod, said []quota.Finding) (checks []quota.Check, gaps []Gap) {
	reported := slices.IndexFunc(said, func(f quota.Finding) bool { return f.Cause == quota.Storage })
	for _, name := range claimNames(pod) {
		claim := claims.get(c, pod.Namespace, name)
		check := quota.Check{Cause: quota.Storage, Rule: ClaimUnbound, Test: quota.Never, Name: name, Detail: c.bindingTrouble(pod.Namespace, name)}
		switch {
		case claim == nil && (slices.Contains(made, name) || isEphemeral(pod, name)):
			gaps = append(gaps, Gap{Kind: VolumeUnchecked, Detail: name})
			continue
		case claim == nil && c.sees(claims.kind), claim != nil && claim.DeletionTimestamp != nil:
			check.Rule = ClaimMissing
		case claim == nil && reported >= 0 && (said[reported].Name == "" || said[reported].Name == name):
			check.Rule = said[reported].Rule
		case claim != nil && c.takenByAnother(claim, gone):
			check.Rule = ClaimInUse
			check.Test = quota.NotNow
		case claim != nil && c.space("").has(volumes.kind, claim.Spec.VolumeName) && claim.Status.Phase == corev1.ClaimBound:
			continue
		case c.needsReadyVolume(claim) && (c.sees(volumes.kind) || reported >= 0) && len(c.readyVolumes(claim)) == 0:
			check.Rule = NoVolume
			check.Detail = *claim.Spec.StorageClassName
		case claim == nil && check.Detail != "":
			// Its events show that it is unbound.
		case claim != nil && claim.Status.Phase != corev1.ClaimBound && c.bindsAtOnce(claim, reported >= 0):
			// It should have been bound by now.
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
	class := storageClasses.get(c, "", *name)
	if class != nil {
		return class.VolumeBindingMode == nil || *class.VolumeBindingMode == storagev1.VolumeBindingImmediate
	}
	return otherwise || c.sees(storageClasses.kind)
}

func (c *Cluster) takenByAnother(claim *corev1.PersistentVolumeClaim, gone []*corev1.Pod) bool {
	if !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) {
		return false
	}
	isGone := setOf(gone).has
	return slices.ContainsFunc(c.space(claim.Namespace).pods, func(p *pod) bool {
		onNode := p.node != "" && !p.finished && !isGone(p)
		return onNode && slices.Contains(claimNames(p.unpack()), claim.Name)
	})
}

// volumeFilter keeps the pod to the nodes that can reach its volumes, or a free one for each claim that has none yet.
func (c *Cluster) volumeFilter(pod *corev1.Pod) func(*corev1.Node) *quota.Bar {
	var names []string
	var choices [][]*corev1.PersistentVolume
	for _, name := range claimNames(pod) {
		claim := claims.get(c, pod.Namespace, name)
		if claim == nil {
			continue
		}
		var usable []*corev1.PersistentVolume
		if bound := volumes.get(c, "", claim.Spec.VolumeName); bound != nil {
			usable = append(usable, bound)
		} else if c.needsReadyVolume(claim) {
			usable = c.readyVolumes(claim)
		}
		if len(usable) > 0 {
			names = append(names, name)
			choices = append(choices, usable)
		}
	}
	return func(n *corev1.Node) *quota.Bar {
		for i, usable := range choices {
			if !slices.ContainsFunc(usable, func(volume *corev1.PersistentVolume) bool { return reaches(n, volume) }) {
				return &quota.Bar{Rule: VolumeZone, Detail: names[i], Lasting: true}
			}
		}
		return nil
	}
}

func reaches(node *corev1.Node, volume *corev1.PersistentVolume) bool {
	affinity := volume.Spec.NodeAffinity
	if affinity != nil && affinity.Required != nil {
		matches, _ := scheduling.MatchNodeSelectorTerms(node, affinity.Required)
		if !matches {
			return false
		}
	}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		allowed, restricted := volume.Labels[key]
		own, has := node.Labels[key]
		if has && restricted && !slices.Contains(strings.Split(allowed, "__"), own) {
			return false
		}
	}
	return true
}

// chargesOfClaim is what a volume claim counts for, under every key that a quota may use.
func chargesOfClaim(spec corev1.PersistentVolumeClaimSpec) quota.Amounts {
	size := amountsOf(spec.Resources.Requests)["storage"]
	charges := quota.Amounts{"persistentvolumeclaims": 1, "count/persistentvolumeclaims": 1, "requests.storage": size}
	if spec.StorageClassName != nil {
		prefix := quota.Resource(*spec.StorageClassName + ".storageclass.storage.k8s.io/")
		charges.Add(quota.Amounts{prefix + "persistentvolumeclaims": 1, prefix + "requests.storage": size})
	}
	return charges
}

// needsReadyVolume reports whether an unbound claim is of a class that makes no volumes, so that an admin must have made one.
func (c *Cluster) needsReadyVolume(claim *corev1.PersistentVolumeClaim) bool {
	if claim == nil || claim.Status.Phase == corev1.ClaimBound || claim.Spec.StorageClassName == nil {
		return false
	}
	class := storageClasses.get(c, "", *claim.Spec.StorageClassName)
	return class != nil && class.Provisioner == "kubernetes.io/no-provisioner"
}

// readyVolumes lists the free volumes that would do for such a claim.
func (c *Cluster) readyVolumes(claim *corev1.PersistentVolumeClaim) []*corev1.PersistentVolume {
	return slices.DeleteFunc(volumes.in(c, ""), func(v *corev1.PersistentVolume) bool {
		isFree := v.Status.Phase == corev1.VolumeAvailable || v.Status.Phase == ""
		isLarge := amountsOf(v.Spec.Capacity)["storage"] >= amountsOf(claim.Spec.Resources.Requests)["storage"]
		lacksMode := slices.ContainsFunc(claim.Spec.AccessModes, func(m corev1.PersistentVolumeAccessMode) bool { return !slices.Contains(v.Spec.AccessModes, m) })
		return !isFree || !isLarge || lacksMode || v.Spec.StorageClassName != *claim.Spec.StorageClassName
	})
}
