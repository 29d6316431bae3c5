package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

func (c *Cluster) replicated(kind Kind, owner metav1.Object, template *corev1.PodTemplateSpec, replicas *int32, counted int32, pods []*corev1.Pod) workload {
	w := workload{
		template: template,
		pods:     pods,
		wanted:   orOne(replicas),
		unseen:   counted > 0 && len(pods) == 0,
		refusal:  c.refusal(kind, owner),
		created:  owner.GetCreationTimestamp().Time,
		queue:    owner.GetLabels()[queueLabel],
		together: true,
	}
	if w.wanted == 0 {
		w.hold = ScaledToZero
	}
	return w
}

func (c *Cluster) deploymentWorkload(d *appsv1.Deployment) workload {
	sets := oldestFirst(replicaSets.of(c, d.Namespace, d.Name), func(s *appsv1.ReplicaSet) bool { return ownedBy(s, Deployment, d) })
	var pods []*corev1.Pod
	for _, p := range c.space(d.Namespace).pods {
		if p.ownerKind != ReplicaSet {
			continue
		}
		// By their hash, the pods can be found without their ReplicaSet.
		namedAfterIt := strings.HasPrefix(p.ownerName, d.Name) && p.deployment() == d.Name
		if namedAfterIt || slices.ContainsFunc(sets, func(s *appsv1.ReplicaSet) bool { return s.Name == p.ownerName }) {
			pods = append(pods, p.unpack())
		}
	}
	pods = oldestFirst(pods, func(*corev1.Pod) bool { return true })
	w := c.replicated(Deployment, d, &d.Spec.Template, d.Spec.Replicas, d.Status.Replicas, pods)
	for _, set := range sets {
		if set.Annotations[revisionAnnotation] == d.Annotations[revisionAnnotation] && !d.Spec.Paused {
			w.template = &set.Spec.Template
			w.refusal = c.refusal(ReplicaSet, set)
			// Once the present template has a pod, one that waits under an older template is on its way out.
			current := func(p *corev1.Pod) bool { return ownedBy(p, ReplicaSet, set) }
			w.outdated = slices.DeleteFunc(w.active(), func(p *corev1.Pod) bool { return current(p) || unplaced(p) })
			w.rollout = rolloutOf(d, w.outdated)
			if slices.ContainsFunc(w.pods, current) {
				w.pods = slices.DeleteFunc(w.pods, func(p *corev1.Pod) bool { return unplaced(p) && !current(p) })
			}
		}
	}
	for _, condition := range d.Status.Conditions {
		switch {
		case condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue:
			w.lagging = true
			w.refusal = cmp.Or(w.refusal, condition.Message)
		case condition.Reason == "ReplicaSetCreateError":
			w.lagging = true
			w.refusal = condition.Message
			w.charges = quota.Amounts{"count/replicasets.apps": 1}
		case condition.Type != appsv1.DeploymentAvailable && isBadNews(string(condition.Type), string(condition.Status)) && !d.Spec.Paused:
			about := Ref{Deployment, quota.Scope(d.Namespace), d.Name}
			w.doubt = &Doubt{Kind: OddCondition, About: about, Name: string(condition.Type), Said: cmp.Or(condition.Message, condition.Reason)}
		}
	}
	return w
}

func (c *Cluster) statefulWorkload(set *appsv1.StatefulSet) workload {
	w := c.replicated(StatefulSet, set, set.Spec.Template.DeepCopy(), set.Spec.Replicas, set.Status.Replicas, c.podsOf(StatefulSet, set))
	ordinal := 0
	if set.Spec.Ordinals != nil {
		ordinal = int(set.Spec.Ordinals.Start)
	}
	for c.space(set.Namespace).has(Pod, fmt.Sprintf("%s-%d", set.Name, ordinal)) {
		ordinal++
	}
	w.charges = quota.Amounts{}
	w.revision = set.Status.UpdateRevision
	w.latest = w.template
	active := w.active()
	w.outdated = slices.DeleteFunc(w.active(), func(p *corev1.Pod) bool {
		return unplaced(p) || w.revision == "" || p.Labels[appsv1.StatefulSetRevisionLabel] == w.revision
	})
	startsInOrder := set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	if startsInOrder && len(active) < w.wanted && slices.ContainsFunc(active, notReady) {
		w.wanted = len(active)
		w.unready = true
	}
	for _, claim := range set.Spec.VolumeClaimTemplates {
		name := fmt.Sprintf("%s-%s-%d", claim.Name, set.Name, ordinal)
		w.template.Spec.Volumes = append(w.template.Spec.Volumes, corev1.Volume{
			VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}},
		})
		if c.space(set.Namespace).has(claims.kind, name) {
			continue
		}
		w.made = append(w.made, name)
		// Without claims in the dump, only the refusal tells that this one is still to be made.
		if c.sees(claims.kind) || strings.Contains(w.refusal, "persistentvolumeclaims") {
			w.charges.Add(chargesOfClaim(claim.Spec))
		}
	}
	return w
}
