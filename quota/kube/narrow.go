package kube

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// WriteNamespace is Write for one namespace. Other tenants' pods take room and repel pods, so they stay, under made-up
// names. All else of theirs is left out. The namespace's own jobs get the same answers from it.
func (c *Cluster) WriteNamespace(w io.Writer, namespace quota.Scope) error {
	if !c.HasNamespace(namespace) {
		hint := input.Hint(string(namespace), input.Strings(c.Namespaces()), `"kubectl get namespaces" lists them`)
		return fmt.Errorf("there is no namespace %q; %s", namespace, hint)
	}
	n := narrowing{cluster: c, own: string(namespace), disguise: c.disguiseFor(string(namespace))}
	n.queues, n.cohorts = c.queuesKept(n.own)
	n.flavors = c.flavorsKept(n.own)
	n.checks = c.checksKept(n.own)
	sight := c.Sight
	if !c.Live {
		// A kind of which only others had objects has still been looked for.
		for _, f := range feeds {
			if c.sees(f.Kind) && !slices.Contains(sight.Seen, f.Kind) {
				sight.Seen = append(slices.Clone(sight.Seen), f.Kind)
			}
		}
	}
	if sight.Only != "" && sight.Only != namespace {
		return fmt.Errorf("only the pods of %s could be read, so I cannot save those of %s", sight.Only, namespace)
	}
	return c.write(w, sight, n.object, n.unread)
}

// narrowing decides what becomes of each object in the snapshot of one namespace.
type narrowing struct {
	cluster *Cluster
	own     string
	queues  map[kueue.QueueName]bool
	cohorts map[kueue.CohortName]bool
	flavors map[kueue.FlavorName]bool
	checks  map[string]bool
	*disguise
}

// object changes an object for the snapshot, and returns nil for one that is left out.
func (n narrowing) object(kind Kind, namespace string, object message) message {
	if namespace == n.own {
		n.ownObject(object)
		return object
	}
	switch o := object.(type) {
	case *corev1.Pod:
		return n.otherPod(o)
	case *corev1.Node:
		n.node(o)
	case *corev1.Namespace:
		if o.Name != n.own {
			o.Name = n.namespace(o.Name)
			o.Labels = n.otherLabels(o.Labels)
		}
	case *corev1.PersistentVolume:
		return n.volume(o)
	case *corev1.Event:
		return n.autoscalerEvent(o)
	case *corev1.ConfigMap:
		o.Namespace = n.namespace(o.Namespace)
		o.Name = n.text(o.Name)
		o.Data["status"] = n.names(o.Data["status"])
	default:
		return n.sharedObject(kind, namespace, object)
	}
	return object
}

// sharedObject keeps the classes that the namespace uses, and the objects of Kueue, devices and Karpenter.
func (n narrowing) sharedObject(kind Kind, namespace string, object message) message {
	if kept, isKnown := n.sharedCustom(object); isKnown {
		return kept
	}
	f, _ := feedOf(kind)
	if f.Custom {
		body, _ := object.Marshal() // it was unpacked from the same
		changed := f.blank()
		disguised := n.text(string(body))
		if err := changed.Unmarshal([]byte(disguised)); err != nil {
			return nil
		}
		return changed
	}
	class, isPriority := object.(*schedulingv1.PriorityClass)
	if namespace == "" && (n.ownWords[object.GetName()] || isPriority && class.GlobalDefault) {
		return object
	}
	return nil
}

func (n narrowing) unread(namespace string, object *unreadObject) *unreadObject {
	if namespace != n.own {
		return nil
	}
	object.Status.Refusal = n.text(object.Status.Refusal)
	for i, condition := range object.Status.Conditions {
		object.Status.Conditions[i].Message = n.text(condition.Message)
	}
	return object
}

// ownObject may name others in the cluster's messages, and in its rules of placement.
func (n narrowing) ownObject(object message) {
	for _, text := range messagesOf(object) {
		*text = n.text(*text)
	}
	spec := podSpecOf(object)
	if spec == nil {
		return
	}
	spec.NodeName = n.names(spec.NodeName)
	if pod, isPod := object.(*corev1.Pod); isPod {
		pod.Status.NominatedNodeName = n.names(pod.Status.NominatedNodeName)
	}
	if spec.Affinity == nil {
		return
	}
	var terms []*corev1.PodAffinityTerm
	if a := spec.Affinity.PodAffinity; a != nil {
		a.PreferredDuringSchedulingIgnoredDuringExecution = nil
		terms = append(terms, pointersTo(a.RequiredDuringSchedulingIgnoredDuringExecution)...)
	}
	if a := spec.Affinity.PodAntiAffinity; a != nil {
		a.PreferredDuringSchedulingIgnoredDuringExecution = nil
		terms = append(terms, pointersTo(a.RequiredDuringSchedulingIgnoredDuringExecution)...)
	}
	for _, term := range terms {
		n.namespacesOf(term)
	}
}

func pointersTo[T any](list []T) []*T {
	pointers := make([]*T, len(list))
	for i := range list {
		pointers[i] = &list[i]
	}
	return pointers
}

// podSpecOf is nil for an object that has none.
func podSpecOf(object message) *corev1.PodSpec {
	switch o := object.(type) {
	case *corev1.Pod:
		return &o.Spec
	case *batchv1.Job:
		return &o.Spec.Template.Spec
	case *batchv1.CronJob:
		return &o.Spec.JobTemplate.Spec.Template.Spec
	case *appsv1.Deployment:
		return &o.Spec.Template.Spec
	case *appsv1.ReplicaSet:
		return &o.Spec.Template.Spec
	case *appsv1.StatefulSet:
		return &o.Spec.Template.Spec
	default:
		return nil
	}
}

func (n narrowing) namespacesOf(term *corev1.PodAffinityTerm) {
	for i, name := range term.Namespaces {
		term.Namespaces[i] = n.namespace(name)
	}
	n.selector(term.NamespaceSelector)
}

// selector disguises a selector as otherLabels does the labels, so that it matches what it did.
func (n narrowing) selector(selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	matches := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		matches[n.labelKey(key)] = n.labelValue(key, selector.MatchLabels[key])
	}
	selector.MatchLabels = matches
	for _, e := range pointersTo(selector.MatchExpressions) {
		for i, value := range e.Values {
			e.Values[i] = n.labelValue(e.Key, value)
		}
		e.Key = n.labelKey(e.Key)
	}
}

func (n narrowing) labelKey(key string) string {
	if key == corev1.LabelMetadataName {
		return key
	}
	return n.word(key)
}

func (n narrowing) labelValue(key, value string) string {
	if key == corev1.LabelMetadataName {
		return n.namespace(value)
	}
	return n.word(value)
}

// otherLabels keeps only the keys that the namespace's own selectors could ask for.
func (n narrowing) otherLabels(labels map[string]string) map[string]string {
	kept := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if n.ownWords[key] {
			kept[key] = n.labelValue(key, labels[key])
		}
	}
	return kept
}

// otherPod builds a pod from the few fields that bear on others, so that a field which is kept later stays out.
func (n narrowing) otherPod(pod *corev1.Pod) *corev1.Pod {
	plain := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name:              n.madeUp("pod", pod.Namespace+"/"+pod.Name),
			Namespace:         n.namespace(pod.Namespace),
			Labels:            n.otherLabels(pod.Labels),
			DeletionTimestamp: pod.DeletionTimestamp,
		},
		Spec:   corev1.PodSpec{NodeName: n.names(pod.Spec.NodeName), Priority: pod.Spec.Priority},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, NominatedNodeName: n.names(pod.Status.NominatedNodeName)},
	}
	// One container asks for what the whole pod takes.
	requests := corev1.ResourceList{}
	for r, amount := range demandOf(pod) {
		if r != Pods {
			requests[corev1.ResourceName(r)] = quantityOf(r, amount)
		}
	}
	plain.Spec.Containers = []corev1.Container{{
		Name:      "all",
		Resources: corev1.ResourceRequirements{Requests: n.resources(requests)},
		Ports:     hostPorts(pod),
	}}
	if n.cluster.space(pod.Namespace).pods.get(pod.Name).partOfNode {
		plain.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: string(daemonSet), Name: "other"}}
	}
	var repels []corev1.PodAffinityTerm
	_, terms := requiredTerms(pod)
	for _, term := range terms {
		if len(term.Namespaces) == 0 && term.NamespaceSelector == nil {
			continue // it repels only the pods of its own namespace
		}
		n.namespacesOf(&term)
		n.selector(term.LabelSelector)
		repels = append(repels, corev1.PodAffinityTerm{
			TopologyKey: n.text(term.TopologyKey), LabelSelector: term.LabelSelector, Namespaces: term.Namespaces, NamespaceSelector: term.NamespaceSelector,
		})
	}
	if len(repels) > 0 {
		plain.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: repels}}
	}
	return plain
}

// node keeps its name, labels and taints, which answers quote, but for the parts that name a tenant.
func (n narrowing) node(node *corev1.Node) {
	labels := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		if n.bearsOnPlacement(key) {
			labels[n.text(key)] = n.nodeValue(key, node.Labels[key])
		}
	}
	node.Name = n.names(node.Name)
	node.Labels = labels
	node.Spec.ProviderID = ""
	node.Status.Allocatable = n.resources(node.Status.Allocatable)
	for _, taint := range pointersTo(node.Spec.Taints) {
		key := n.text(taint.Key)
		taint.Value = n.nodeValue(taint.Key, taint.Value)
		taint.Key = key
	}
}

// bearsOnPlacement reports whether a node's label is one that Kubernetes, OpenShift, Toolforge or Karpenter set, or one that a pod
// asks for, perhaps with a slip.
func (n narrowing) bearsOnPlacement(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	standardDomains := []string{"kubernetes.io", "karpenter.sh", "wmcloud.org"}
	standard := slices.ContainsFunc(standardDomains, func(own string) bool { return strings.HasSuffix(domain, own) })
	return standard || key == openShiftLabel || n.ownWords[key] || n.placingKeys[key]
}

func (n narrowing) nodeValue(key, value string) string {
	if key == corev1.LabelHostname {
		return n.names(value)
	}
	return n.text(value)
}

func (n narrowing) volume(volume *corev1.PersistentVolume) message {
	isOnOffer := volume.Status.Phase == corev1.VolumeAvailable && n.ownWords[volume.Spec.StorageClassName]
	if !n.ownWords[volume.Name] && !isOnOffer {
		return nil
	}
	volume.Name = n.word(volume.Name)
	maps.DeleteFunc(volume.Labels, func(key, _ string) bool { return key != corev1.LabelTopologyZone && key != corev1.LabelTopologyRegion })
	affinity := volume.Spec.NodeAffinity
	if affinity != nil && affinity.Required != nil {
		for _, term := range affinity.Required.NodeSelectorTerms {
			for _, e := range slices.Concat(term.MatchExpressions, term.MatchFields) {
				for i, value := range e.Values {
					e.Values[i] = n.nodeValue(e.Key, value)
				}
			}
		}
	}
	return volume
}

// autoscalerEvent is nil for every other event.
func (n narrowing) autoscalerEvent(e *corev1.Event) message {
	about := e.InvolvedObject
	aboutClaim := Kind(about.Kind) == nodeClaims.kind
	aboutStatus := isScaleUpFailure(Kind(about.Kind), e.Reason)
	if !aboutClaim && !aboutStatus {
		return nil
	}
	e.Name = n.madeUp("event", e.Namespace+"/"+e.Name)
	if aboutStatus {
		e.Namespace = n.namespace(e.Namespace)
		e.InvolvedObject.Namespace = e.Namespace
	}
	e.InvolvedObject.Name = n.text(about.Name)
	e.Message = n.text(e.Message)
	return e
}
