package kube

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// Cluster is what a cluster held at one moment. The zero value is empty, and ready for Add. One that is no longer
// changed is safe for concurrent use.
type Cluster struct {
	Sight

	spaces     sorted[*space] // the one named "" has the objects that belong to no namespace
	hosts      sorted[*host]  // the one named "" has the pods that wait
	nodes      []*host        // those whose Node is known
	counts     map[Kind]int
	ownerKinds []OwnerKind

	// draft marks the spaces and hosts that no copy shares, and that may therefore be changed in place.
	draft     *bool
	unsettled bool
	recorder  *recorder

	// These are worked out from the rest, for the first question that needs them.
	queues  func() *queueBook
	devices func() deviceStock
}

// Sight is how much of a cluster was seen, and when.
type Sight struct {
	// AsOf is, for a dump, the newest time that any object mentions.
	AsOf time.Time `json:"as_of"`
	// Live is set if the API server was asked for every kind. Then what is missing does not exist, or was refused.
	Live    bool   `json:"live"`
	Refused []Kind `json:"refused,omitempty"`
	// Seen has the kinds that a dump had before it was narrowed to one namespace.
	Seen []Kind `json:"seen,omitempty"`
	// Only is the one namespace whose pods could be read, if the others' could not.
	Only quota.Scope `json:"only,omitempty"`
	// Lost says why there has been no news since AsOf. It is empty while the view is current.
	Lost string `json:"lost,omitempty"`
}

// sees reports whether the lack of an object of this kind means that there is none.
func (c *Cluster) sees(kind Kind) bool {
	if c.Live {
		return !slices.Contains(c.Refused, kind)
	}
	return c.counts[kind] > 0 || slices.Contains(c.Seen, kind)
}

// sorted is a list in the order of its keys.
type sorted[T interface{ key() string }] []T

func (s sorted[T]) find(key string) (int, bool) {
	return slices.BinarySearchFunc(s, key, func(item T, key string) int { return strings.Compare(item.key(), key) })
}

func (s sorted[T]) get(key string) (item T) {
	i, found := s.find(key)
	if found {
		item = s[i]
	}
	return item
}

func (s sorted[T]) with(item T) sorted[T] {
	i, found := s.find(item.key())
	if found {
		s[i] = item
		return s
	}
	return slices.Insert(s, i, item)
}

func (s sorted[T]) without(key string) sorted[T] {
	i, found := s.find(key)
	if found {
		return slices.Delete(s, i, i+1)
	}
	return s
}

// space is one namespace's objects.
type space struct {
	name    string
	pods    sorted[*pod]
	objects map[Kind]sorted[*packed]

	draft    *bool
	reserved quota.Amounts // on the nodes; nil until it is settled
	index    func() index
	waits    *waitCache

	statuses        func() []groupStatus
	scaleUpFailures func() []*corev1.Event
}

func (s *space) key() string { return s.name }

func (s *space) isEmpty() bool {
	if len(s.pods) > 0 || len(s.objects[unreadKind]) > 0 {
		return false
	}
	return !slices.ContainsFunc(feeds, func(f feed) bool { return len(s.objects[f.Kind]) > 0 })
}

// index finds a namespace's pods and objects by their owner's name.
type index struct {
	pods    map[string][]*pod
	objects map[string][]*packed
	// kubeletsReport is set if any pod has its containers' states. A simulated cluster has no kubelets, and so none has.
	kubeletsReport bool
}

func (s *space) settle() {
	s.reserved = demandOfAll(s.pods, func(p *pod) bool { return p.node != "" && !p.finished })
	s.waits = &waitCache{}
	s.statuses = sync.OnceValue(s.readGroupStatuses)
	s.scaleUpFailures = sync.OnceValue(s.readScaleUpFailures)
	s.index = sync.OnceValue(func() index {
		i := index{pods: map[string][]*pod{}, objects: map[string][]*packed{}}
		for _, p := range s.pods {
			i.pods[p.ownerName] = append(i.pods[p.ownerName], p)
			i.kubeletsReport = i.kubeletsReport || p.reported
		}
		for _, list := range s.objects {
			for _, p := range list {
				i.objects[p.owner] = append(i.objects[p.owner], p)
			}
		}
		return i
	})
}

var noSpace = &space{index: func() index { return index{} }}

func (c *Cluster) space(namespace string) *space {
	s := c.spaces.get(namespace)
	if s != nil {
		return s
	}
	return noSpace
}

func (c *Cluster) pods() iter.Seq[*pod] {
	return func(yield func(*pod) bool) {
		for _, s := range c.spaces {
			for _, p := range s.pods {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// host is a node with the unfinished pods that take room on it.
type host struct {
	*corev1.Node // nil if only pods name it
	name         string
	pods         []*pod

	draft      *bool
	size, free quota.Amounts // nil until it is settled
	repelling  []*pod
	lowest     int32 // of its pods' priorities
}

func (h *host) key() string { return h.name }

// room is what the node offers to pods, less what those that stay have requested. Limits and real use play no part.
func (h *host) room(stays func(*pod) bool) quota.Amounts {
	return amountsOf(h.Status.Allocatable).Minus(demandOfAll(h.pods, stays))
}

func (h *host) settle() {
	h.size = h.room(func(p *pod) bool { return p.partOfNode })
	h.free = h.room(func(*pod) bool { return true })
	h.repelling = nil
	h.lowest = math.MaxInt32
	for _, p := range h.pods {
		h.lowest = min(h.lowest, p.priority)
		if len(p.rare.repels) > 0 {
			h.repelling = append(h.repelling, p)
		}
	}
}

// holding returns the node as it would be with other pods.
func (h *host) holding(pods []*pod) *host {
	changed := &host{Node: h.Node, name: h.name, pods: pods}
	changed.settle()
	return changed
}

func (c *Cluster) settle() {
	c.spaces = slices.DeleteFunc(c.spaces, func(s *space) bool { return s.reserved == nil && s.isEmpty() })
	c.hosts = slices.DeleteFunc(c.hosts, func(h *host) bool { return h.Node == nil && len(h.pods) == 0 })
	for _, s := range c.spaces {
		if s.reserved == nil {
			s.settle()
		}
	}
	c.nodes = make([]*host, 0, len(c.hosts))
	c.unsettled = false
	c.forget()
	for _, h := range c.hosts {
		if h.Node == nil {
			continue
		}
		if h.free == nil {
			h.settle()
		}
		c.nodes = append(c.nodes, h)
	}
}

// Copy returns the cluster as it is now. The two share every namespace and node until one of them changes it.
func (c *Cluster) Copy() *Cluster {
	if c.unsettled {
		c.settle()
	}
	c.draft = new(bool)
	twin := &Cluster{
		Sight:  c.Sight,
		spaces: slices.Clone(c.spaces),
		hosts:  slices.Clone(c.hosts),
		nodes:  c.nodes,
		counts: maps.Clone(c.counts),
		draft:  new(bool),
	}
	twin.forget()
	return twin
}

// forget drops what was worked out from an earlier state.
func (c *Cluster) forget() {
	c.queues = sync.OnceValue(c.readQueues)
	c.devices = sync.OnceValue(c.readDevices)
}
