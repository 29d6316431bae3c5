package kube

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// What a snapshot of one namespace keeps of the queues and devices that it shares with others.

// queuesKept lists the queues that the namespace uses, and those that lend to them or borrow from them.
func (c *Cluster) queuesKept(namespace string) (queues map[kueue.QueueName]bool, groups map[kueue.CohortName]bool) {
	queues, groups = map[kueue.QueueName]bool{}, map[kueue.CohortName]bool{}
	for _, local := range localQueues.in(c, namespace) {
		view, exists := c.queueOfScope(ScopeOfQueue(local.Spec.ClusterQueue))
		if !exists {
			continue
		}
		for _, member := range append(view.Neighbours(), view) {
			queues[member.Name] = true
			for _, name := range member.Cohorts() {
				groups[name] = true
			}
		}
	}
	// A cohort without queues may still lend to its parent.
	for range c.counts[cohorts.kind] {
		for _, object := range cohorts.in(c, "") {
			groups[kueue.CohortName(object.Name)] = groups[kueue.CohortName(object.Name)] || groups[object.Spec.ParentName]
		}
	}
	return queues, groups
}

// flavorsKept lists those that the kept queues and their cohorts have quotas of.
func (c *Cluster) flavorsKept(namespace string) map[kueue.FlavorName]bool {
	queues, groups := c.queuesKept(namespace)
	var kept []resourceGroup
	for name := range queues {
		kept = append(kept, c.queues().objects[name].Spec.ResourceGroups...)
	}
	for _, object := range cohorts.in(c, "") {
		if groups[kueue.CohortName(object.Name)] {
			kept = append(kept, object.Spec.ResourceGroups...)
		}
	}
	flavors := map[kueue.FlavorName]bool{}
	for _, group := range kept {
		for _, flavor := range group.Flavors {
			flavors[flavor.Name] = true
		}
	}
	return flavors
}

// checksKept lists the admission checks of the namespace's own queues. Those of others bear on none of its jobs.
func (c *Cluster) checksKept(namespace string) map[string]bool {
	checks := map[string]bool{}
	for _, local := range localQueues.in(c, namespace) {
		if queue := c.queues().objects[local.Spec.ClusterQueue]; queue != nil {
			for _, rule := range queue.Spec.ChecksStrategy.Rules {
				checks[rule.Name] = true
			}
		}
	}
	return checks
}

// sharedCustom is nil for an object that is left out. It is false for one of another kind than Kueue's and the devices'.
func (n narrowing) sharedCustom(object message) (kept message, isKnown bool) {
	switch o := object.(type) {
	case *kueueWorkload:
		return n.otherWorkload(o), true
	case *localQueue:
		return n.otherLocalQueue(o), true
	case *clusterQueue:
		return n.clusterQueue(o), true
	case *cohort:
		return n.cohort(o), true
	case *resourceFlavor:
		return n.flavor(o), true
	case *admissionCheck:
		return n.admissionCheck(o), true
	case *deviceClass:
		return o, true
	case *deviceSlice:
		o.Name = n.madeUp("slice", o.Name)
		o.Spec.NodeName = n.names(o.Spec.NodeName)
		o.Spec.Pool.Name = n.names(o.Spec.Pool.Name)
		return o, true
	case *deviceClaim:
		return n.otherClaim(o), true
	case *claimTemplate:
		return nil, true
	default:
		return nil, false
	}
}

func (n narrowing) admissionCheck(check *admissionCheck) message {
	if !n.checks[check.Name] {
		return nil
	}
	check.Name = n.text(check.Name)
	return check
}

func (n narrowing) queueName(name kueue.QueueName) kueue.QueueName {
	return kueue.QueueName(n.word(string(name)))
}

func (n narrowing) cohortName(name kueue.CohortName) kueue.CohortName {
	return kueue.CohortName(n.names(string(name)))
}

func (n narrowing) otherLocalQueue(local *localQueue) message {
	if !n.queues[local.Spec.ClusterQueue] {
		return nil
	}
	local.ObjectMeta = metav1.ObjectMeta{Name: n.madeUp("queue", local.Name), Namespace: n.namespace(local.Namespace)}
	local.Spec.ClusterQueue = n.queueName(local.Spec.ClusterQueue)
	return local
}

// otherWorkload keeps what decides a workload's place and share. One container asks for what each pod takes.
func (n narrowing) otherWorkload(w *kueueWorkload) message {
	entry := entryOf(w)
	local := localQueues.get(n.cluster, w.Namespace, w.Spec.QueueName)
	if !n.queues[entry.heldIn] && (local == nil || !n.queues[local.Spec.ClusterQueue]) {
		return nil
	}
	w.ObjectMeta = metav1.ObjectMeta{Name: n.madeUp("workload", w.Namespace+"/"+w.Name), Namespace: n.namespace(w.Namespace), UID: w.UID, CreationTimestamp: w.CreationTimestamp}
	w.Spec.QueueName = n.madeUp("queue", w.Spec.QueueName)
	for i, set := range setsOf(w) {
		requests := corev1.ResourceList{}
		for r, amount := range set.Each {
			requests[corev1.ResourceName(r)] = quantityOf(r, amount)
		}
		spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "all", Resources: corev1.ResourceRequirements{Requests: n.resources(requests)}}}}
		n.placeAlike(&spec, set.Placement)
		w.Spec.PodSets[i].Template = corev1.PodTemplateSpec{Spec: spec}
		w.Spec.PodSets[i].Name = n.word(w.Spec.PodSets[i].Name)
	}
	for _, text := range messagesOf(w) {
		*text = ""
	}
	w.Status.ResourceRequests = nil
	w.Status.AdmissionChecks = nil
	for _, done := range pointersTo(w.Status.ReclaimablePods) {
		done.Name = n.word(done.Name)
	}
	if a := w.Status.Admission; a != nil {
		a.ClusterQueue = n.queueName(a.ClusterQueue)
		for _, assignment := range pointersTo(a.Assignments) {
			assignment.Name = n.word(assignment.Name)
			for r, flavor := range assignment.Flavors {
				assignment.Flavors[r] = n.flavorName(flavor)
			}
		}
	}
	return w
}

// placeAlike keeps of another tenant's rules of placement what decides its flavor.
func (n narrowing) placeAlike(spec *corev1.PodSpec, p kueue.Placement) {
	spec.NodeSelector = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(p.Selector)) {
		if n.placingKeys[key] {
			spec.NodeSelector[n.text(key)] = n.names(p.Selector[key])
		}
	}
	for _, t := range p.Tolerations {
		if t.Key == "" || n.placingKeys[t.Key] {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: n.text(t.Key), Operator: t.Operator, Value: n.text(t.Value), Effect: t.Effect})
		}
	}
	var required corev1.NodeSelector
	for _, term := range p.Terms {
		var kept corev1.NodeSelectorTerm
		for _, e := range term.MatchExpressions {
			if !n.placingKeys[e.Key] {
				continue
			}
			e.Key = n.text(e.Key)
			for i, value := range e.Values {
				e.Values[i] = n.names(value)
			}
			kept.MatchExpressions = append(kept.MatchExpressions, e)
		}
		required.NodeSelectorTerms = append(required.NodeSelectorTerms, kept)
	}
	if len(p.Terms) > 0 {
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &required}}
	}
}

func (n narrowing) flavorName(name kueue.FlavorName) kueue.FlavorName {
	return kueue.FlavorName(n.names(string(name)))
}

func (n narrowing) groups(groups []resourceGroup) {
	for _, group := range groups {
		for _, flavor := range pointersTo(group.Flavors) {
			flavor.Name = n.flavorName(flavor.Name)
		}
	}
}

func (n narrowing) clusterQueue(q *clusterQueue) message {
	if !n.queues[kueue.QueueName(q.Name)] {
		return nil
	}
	q.Name = n.word(q.Name)
	q.Spec.CohortName = n.cohortName(q.Spec.CohortName)
	n.groups(q.Spec.ResourceGroups)
	n.selector(q.Spec.NamespaceSelector)
	q.Spec.ChecksStrategy.Rules = slices.DeleteFunc(q.Spec.ChecksStrategy.Rules, func(rule checkRule) bool { return !n.checks[rule.Name] })
	for _, rule := range pointersTo(q.Spec.ChecksStrategy.Rules) {
		*rule = checkRule{Name: n.text(rule.Name)}
	}
	for _, flavor := range pointersTo(q.Status.Reserved) {
		flavor.Name = n.flavorName(flavor.Name)
	}
	for _, text := range messagesOf(q) {
		*text = n.text(*text)
	}
	return q
}

func (n narrowing) cohort(c *cohort) message {
	if !n.cohorts[kueue.CohortName(c.Name)] {
		return nil
	}
	c.Name = n.names(c.Name)
	c.Spec.ParentName = n.cohortName(c.Spec.ParentName)
	n.groups(c.Spec.ResourceGroups)
	return c
}

// flavor is disguised as the nodes are, so that it still picks the same ones.
func (n narrowing) flavor(f *resourceFlavor) message {
	if !n.flavors[kueue.FlavorName(f.Name)] {
		return nil
	}
	f.Name = n.names(f.Name)
	f.Spec.TopologyName = n.names(f.Spec.TopologyName)
	labels := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(f.Spec.NodeLabels)) {
		labels[n.text(key)] = n.nodeValue(key, f.Spec.NodeLabels[key])
	}
	f.Spec.NodeLabels = labels
	for _, taint := range pointersTo(f.Spec.NodeTaints) {
		taint.Value = n.text(taint.Value)
		taint.Key = n.text(taint.Key)
	}
	for _, toleration := range pointersTo(f.Spec.Tolerations) {
		toleration.Value = n.text(toleration.Value)
		toleration.Key = n.text(toleration.Key)
	}
	return f
}

// otherClaim keeps only which devices are taken.
func (n narrowing) otherClaim(claim *deviceClaim) message {
	if claim.Status.Allocation == nil {
		return nil
	}
	kept := &deviceClaim{Status: claim.Status}
	kept.Name = n.madeUp("claim", claim.Namespace+"/"+claim.Name)
	kept.Namespace = n.namespace(claim.Namespace)
	if owner := metav1.GetControllerOf(claim); owner != nil && Kind(owner.Kind) == Pod {
		kept.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: owner.Kind, Name: n.madeUp("pod", claim.Namespace+"/"+owner.Name), Controller: new(true)}}
	}
	for _, result := range pointersTo(kept.Status.Allocation.Devices.Results) {
		result.Pool = n.names(result.Pool)
	}
	return kept
}

// learnQueues adds the labels and taints by which flavors pick their nodes.
func (d *disguise) learnQueues(c *Cluster, own string) {
	isKept := c.flavorsKept(own)
	for _, flavor := range resourceFlavors.in(c, "") {
		if !isKept[kueue.FlavorName(flavor.Name)] {
			continue
		}
		for key, value := range flavor.Spec.NodeLabels {
			d.placingKeys[key] = true
			d.ownWords[value] = d.ownWords[value] || !d.holdsNamespace(value)
		}
		for _, taint := range flavor.Spec.NodeTaints {
			d.placingKeys[taint.Key] = true
		}
	}
}
