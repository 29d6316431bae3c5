package kube

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota/kube/internal/wire"
)

// packed is an object as protobuf, which takes a tenth of the memory, and is unpacked when a question needs it.
type packed struct {
	kind  Kind
	name  string
	owner string // its controller's name; for an event, the name of what it is about
	body  []byte
	entry *queueEntry // only a Workload has one
}

func (p *packed) key() string { return p.name }

// Object is the part of an object that plays a part. The zero Object is one that plays none.
type Object struct {
	namespace string
	packed    *packed
	pod       *pod
}

// Packer makes Objects, which share what they have in common. It is not safe for concurrent use.
type Packer struct {
	buffer       []byte
	names        shared[string]
	sharedFields shared[*sharedPodFields]
	states       shared[*podState]
}

// shared remembers values by the bytes that they were made from. It starts afresh when it is full, so it keeps
// nothing alive for long.
type shared[T any] map[string]T

func (s *shared[T]) of(source []byte, build func(string) (T, error)) (T, error) {
	const most = 20_000
	if value, known := (*s)[string(source)]; known {
		return value, nil
	}
	if *s == nil || len(*s) >= most {
		*s = shared[T]{}
	}
	text := string(source)
	value, err := build(text)
	if err == nil {
		(*s)[text] = value
	}
	return value, err
}

func (p *Packer) name(source []byte) string {
	name, _ := p.names.of(source, func(text string) (string, error) { return text, nil })
	return name
}

// Every kind has its metadata where a pod has.
var (
	namePath         = wire.PathOf[corev1.Pod]("ObjectMeta.Name")
	namespacePath    = wire.PathOf[corev1.Pod]("ObjectMeta.Namespace")
	ownerPath        = wire.PathOf[corev1.Pod]("ObjectMeta.OwnerReferences.Name")
	deletionPath     = wire.PathOf[corev1.Pod]("ObjectMeta.DeletionTimestamp")
	nodePath         = wire.PathOf[corev1.Pod]("Spec.NodeName")
	podReasonPath    = wire.PathOf[corev1.Pod]("Status.Reason")
	aboutPath        = wire.PathOf[corev1.Event]("InvolvedObject.Name")
	aboutKindPath    = wire.PathOf[corev1.Event]("InvolvedObject.Kind")
	aboutVersionPath = wire.PathOf[corev1.Event]("InvolvedObject.APIVersion")
	ownerKindPath    = wire.PathOf[corev1.Pod]("ObjectMeta.OwnerReferences.Kind")
	ownerVersionPath = wire.PathOf[corev1.Pod]("ObjectMeta.OwnerReferences.APIVersion")
	messagePath      = wire.PathOf[corev1.Event]("Message")
	reasonPath       = wire.PathOf[corev1.Event]("Reason")

	identityFilter = sync.OnceValue(func() *wire.Filter { return wire.Keep[corev1.Pod](identityFields) })
	evictedFilter  = sync.OnceValue(func() *wire.Filter { return wire.Keep[corev1.Pod](evictedFields) })
	stalledFilter  = sync.OnceValue(func() *wire.Filter { return wire.Keep[corev1.Pod](stalledFields) })
	widestFilter   = sync.OnceValue(func() *wire.Filter { return wire.Keep[corev1.Pod](stalledFields + " Status.Message") })
	sharedFilter   = sync.OnceValue(func() *wire.Filter { return wire.Keep[corev1.Pod](sharedFields) })

	templateFilter = sync.OnceValue(func() *wire.Filter { return wire.Keep[corev1.PodTemplateSpec](templateFields) })

	podQuantities = sync.OnceValue(func() *wire.Places { return wire.PlacesOf(reflect.TypeFor[corev1.Pod](), quantityType) })
)

var errNoName = errors.New("it has no name")

// Protobuf packs an object as an API server sends it. It keeps none of the bytes that it is given.
func (p *Packer) Protobuf(kind Kind, data []byte) (o Object, err error) {
	f, known := feedOf(kind)
	if !known || f.Custom {
		return Object{}, nil
	}
	name := namePath.In(data)
	if f.Namespaced {
		o.namespace = p.name(namespacePath.In(data))
	}
	switch {
	case kind == autoscalerStatus.kind && !isAutoscalerStatus(data):
		return Object{}, nil
	case kind == Event && !isUseful(data):
		return Object{}, nil
	case len(name) == 0:
		return o, errNoName
	case kind == Pod:
		o.pod, err = p.pod(f, string(name), data)
		return o, err
	}
	owner := ownerPath
	if kind == Event {
		owner = aboutPath
	}
	if err := p.fillBuffer(f.filter(), data); err != nil {
		return o, err
	}
	body, err := maskedBody(f, boundedProtobuf(f.quantities(), p.buffer))
	o.packed = &packed{kind: kind, name: string(name), owner: string(owner.In(data)), body: bytes.Clone(body)}
	return o, err
}

// fillBuffer replaces the buffer's content with what a filter keeps of an object.
func (p *Packer) fillBuffer(filter *wire.Filter, data []byte) (err error) {
	p.buffer, err = filter.Append(p.buffer[:0], data)
	return err
}

func (p *Packer) pod(f feed, name string, data []byte) (_ *pod, err error) {
	compact := &pod{name: name, node: p.name(nodePath.In(data)), deleting: deletionPath.In(data) != nil}
	if err := p.fillBuffer(identityFilter(), data); err != nil {
		return nil, err
	}
	compact.identity = string(p.buffer)

	if err := p.fillBuffer(sharedFilter(), data); err != nil {
		return nil, err
	}
	compact.sharedPodFields, err = p.sharedFields.of(p.buffer, newSharedPodFields)
	if err != nil {
		return nil, err
	}

	filter := f.filter
	if string(podReasonPath.In(data)) == "Evicted" {
		filter = evictedFilter
	}
	compact.podState, err = p.podState(filter(), data)
	if err != nil || !compact.quotable {
		return compact, err
	}
	// Only now is it known that the kubelet's messages are safe to keep.
	compact.podState, err = p.podState(stalledFilter(), data)
	return compact, err
}

func (p *Packer) podState(filter *wire.Filter, data []byte) (*podState, error) {
	if err := p.fillBuffer(filter, data); err != nil {
		return nil, err
	}
	return p.states.of(p.buffer, newPodState)
}

// JSON packs an object as kubectl writes it, and returns the newest time that it mentions.
func (p *Packer) JSON(kind Kind, data []byte) (Object, time.Time, error) {
	f, known := feedOf(kind)
	if !known {
		return packUnread(data), time.Time{}, nil
	}
	object := f.blank()
	if err := json.Unmarshal(boundedJSON(reflect.TypeOf(object), data), object); err != nil {
		return Object{}, time.Time{}, err
	}
	if object.GetName() == "" {
		return Object{}, time.Time{}, errNoName
	}
	object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
	if !f.Namespaced {
		object.SetNamespace("")
	}
	if f.Custom {
		o, err := packCustom(kind, object)
		return o, newestTime(object), err
	}
	body, err := object.Marshal()
	if err != nil {
		return Object{}, time.Time{}, fmt.Errorf("pack it: %w", err)
	}
	o, err := p.Protobuf(kind, body)
	return o, newestTime(object), err
}

// packCustom drops what the object's type cannot leave out by itself, and brings its older forms up to date.
func packCustom(kind Kind, object message) (_ Object, err error) {
	p := &packed{kind: kind, name: object.GetName()}
	if owners := object.GetOwnerReferences(); len(owners) > 0 && object.GetNamespace() != "" {
		p.owner = owners[0].Name
	}
	maskSecrets(object)
	switch o := object.(type) {
	case *kueueWorkload:
		trimWorkload(o)
		p.entry = entryOf(o)
	case *clusterQueue:
		o.Spec.upgrade()
	case *cohort:
		o.Spec.upgrade()
	}
	p.body, err = object.Marshal()
	if err != nil {
		return Object{}, fmt.Errorf("pack it: %w", err)
	}
	return Object{namespace: object.GetNamespace(), packed: p}, nil
}

// keptOf is a template without the fields that are never kept, such as env.
func keptOf(template corev1.PodTemplateSpec) (kept corev1.PodTemplateSpec) {
	// None of these steps fails on what Marshal has just written.
	whole, _ := template.Marshal()
	body, _ := templateFilter().Append(nil, whole)
	_ = kept.Unmarshal(body)
	return kept
}

func newestTime(object metav1.Object) time.Time {
	times := []time.Time{object.GetCreationTimestamp().Time}
	switch o := object.(type) {
	case *corev1.Event:
		times = append(times, eventTime(o))
	case *kueueWorkload:
		for _, condition := range o.Status.Conditions {
			times = append(times, condition.LastTransitionTime.Time)
		}
	case *corev1.Node:
		for _, condition := range o.Status.Conditions {
			times = append(times, condition.LastHeartbeatTime.Time)
		}
	case *corev1.Pod:
		for _, condition := range o.Status.Conditions {
			times = append(times, condition.LastTransitionTime.Time)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare).UTC()
}
