package kube

import (
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"github.com/quotabot/quotabot/quota"
)

// pod is a pod in about 200 bytes of its own. The rest it shares with its siblings.
type pod struct {
	name, node string
	identity   string // protobuf, as are sharedBody and stateBody
	deleting   bool
	*sharedPodFields
	*podState
}

func (p *pod) key() string { return p.name }

// sharedPodFields is what the pods of one owner have in common.
type sharedPodFields struct {
	sharedBody string
	namespace  string
	labels     labelList
	ownerKind  Kind
	ownerName  string
	partOfNode bool // it comes with its node, so that no waiting frees its room
}

// podState is a pod's spec and status, but for its node, and what every question about another pod needs of them.
type podState struct {
	stateBody string
	demand    []portion
	priority  int32
	finished  bool
	troubled  bool // it has been killed for memory, or is to be evicted
	suspect   bool // it may not be running as it should
	reported  bool // a kubelet has said how its containers are doing
	quotable  bool // the kubelet's message on why it does not is safe to keep
	rare      *rarePodFields
}

// rarePodFields holds what few pods have.
type rarePodFields struct {
	nominated string
	ports     []corev1.ContainerPort
	repels    []corev1.PodAffinityTerm
}

var noRareFields = &rarePodFields{}

type portion struct {
	resource unique.Handle[quota.Resource]
	amount   quota.Amount
}

func newSharedPodFields(body string) (*sharedPodFields, error) {
	var p corev1.Pod
	if err := p.Unmarshal([]byte(body)); err != nil {
		return nil, err
	}
	// The body has each of these words, so they need no memory of their own.
	within := func(word string) string {
		before, _, _ := strings.Cut(body, word)
		return body[len(before):][:len(word)]
	}
	k := &sharedPodFields{sharedBody: body, namespace: within(p.Namespace), labels: make(labelList, 0, len(p.Labels))}
	for key, value := range p.Labels {
		k.labels = append(k.labels, [2]string{within(key), within(value)})
	}
	for i, owner := range p.OwnerReferences {
		isController := owner.Controller != nil && *owner.Controller
		if i == 0 || isController {
			k.ownerKind = kindIn(owner.APIVersion, within(owner.Kind))
			k.ownerName = within(owner.Name)
		}
		k.partOfNode = k.partOfNode || owner.Kind == "DaemonSet" || Kind(owner.Kind) == Node
	}
	return k, nil
}

func newPodState(body string) (*podState, error) {
	if rewritten := podQuantities().Rewrite([]byte(body), bounded); rewritten != nil {
		body = string(rewritten)
	}
	var p corev1.Pod
	if err := p.Unmarshal([]byte(body)); err != nil {
		return nil, err
	}
	if maskSecrets(&p) {
		whole, err := p.Marshal()
		if err != nil {
			return nil, err
		}
		masked, err := widestFilter().Append(nil, whole)
		if err != nil {
			return nil, err
		}
		body = string(masked)
	}
	demand := demandOf(&p)
	f := &podState{
		stateBody: body,
		demand:    make([]portion, 0, len(demand)),
		priority:  scheduling.PodPriority(&p),
		finished:  finished(&p),
		troubled:  outOfMemory(&p) != nil || disruption(&p) != "",
		suspect:   mayBeUnwell(&p),
		reported:  len(p.Status.ContainerStatuses) > 0,
		quotable:  isQuotable(&p),
		rare:      noRareFields,
	}
	for r, amount := range demand {
		f.demand = append(f.demand, portion{unique.Make(r), amount})
	}
	_, repels := requiredTerms(&p)
	ports := hostPorts(&p)
	if p.Status.NominatedNodeName != "" || len(ports) > 0 || len(repels) > 0 {
		f.rare = &rarePodFields{p.Status.NominatedNodeName, ports, repels}
	}
	return f, nil
}

// isQuotable reports whether a pod is stalled, and only for reasons whose messages quote no command and no output.
func isQuotable(pod *corev1.Pod) bool {
	harmless := []string{
		"ContainerCreating", "PodInitializing", "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError", "CrashLoopBackOff",
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		if waiting != nil && !slices.Contains(harmless, waiting.Reason) {
			return false
		}
	}
	waiting := stalled(pod)
	return waiting != nil && waiting.Reason != "CrashLoopBackOff" && !finished(pod)
}

func (p *pod) unpack() *corev1.Pod {
	whole := &corev1.Pod{}
	_ = whole.Unmarshal([]byte(p.identity + p.sharedBody + p.stateBody)) // protobuf merges parts that follow each other
	whole.Spec.NodeName = p.node
	return whole
}

func (p *pod) created() time.Time {
	var whole corev1.Pod
	_ = whole.Unmarshal([]byte(p.identity)) // it was packed here
	return whole.CreationTimestamp.Time
}

func unpackPods(pods []*pod) []*corev1.Pod {
	whole := make([]*corev1.Pod, len(pods))
	for i, p := range pods {
		whole[i] = p.unpack()
	}
	return whole
}

func (p *pod) sameAs(other *pod) bool {
	return p.node == other.node && p.identity == other.identity && p.sharedBody == other.sharedBody && p.stateBody == other.stateBody
}

// perPodState works something out once for all the pods that share a podState. It must not go by their names, labels or nodes.
func perPodState[T any](work func(*corev1.Pod) T) func(*pod) T {
	results := map[*podState]T{}
	return func(p *pod) T {
		result, known := results[p.podState]
		if !known {
			result = work(p.unpack())
			results[p.podState] = result
		}
		return result
	}
}

// demandOfAll adds up what the chosen pods take.
func demandOfAll(pods []*pod, chosen func(*pod) bool) quota.Amounts {
	var sums []portion
	for _, p := range pods {
		if !chosen(p) {
			continue
		}
	portions:
		for _, part := range p.demand {
			for i := range sums {
				if sums[i].resource == part.resource {
					sums[i].amount = sums[i].amount.Plus(part.amount)
					continue portions
				}
			}
			sums = append(sums, part)
		}
	}
	total := make(quota.Amounts, len(sums))
	for _, sum := range sums {
		total[sum.resource.Value()] = sum.amount
	}
	return total
}

// labelList is a labels.Labels of keys and values, in a fraction of a map's memory.
type labelList [][2]string

func (l labelList) Lookup(key string) (string, bool) {
	for _, pair := range l {
		if pair[0] == key {
			return pair[1], true
		}
	}
	return "", false
}

func (l labelList) Has(key string) bool {
	_, has := l.Lookup(key)
	return has
}

func (l labelList) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// podSet picks out some pods of one namespace.
type podSet struct {
	namespace string
	names     map[string]bool
}

func setOf(pods []*corev1.Pod) podSet {
	set := podSet{names: make(map[string]bool, len(pods))}
	for _, p := range pods {
		set.namespace = p.Namespace
		set.names[p.Name] = true
	}
	return set
}

func (s podSet) has(p *pod) bool { return p.namespace == s.namespace && s.names[p.name] }
