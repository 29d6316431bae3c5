package kube

import (
	"bytes"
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

	spaces sorted[*space] // the one named "" has the objects that belong to no namespace
	hosts  sorted[*host]  // the one named "" has the pods that wait
	nodes  []*host        // those whose Node is known
	counts map[Kind]int

	// draft marks the spaces and hosts that no copy shares, and that may therefore be changed in place.
	draft     *bool
	unsettled bool
	recorder  *recorder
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
	if i, found := s.find(key); found {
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
	if i, found := s.find(key); found {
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
	groups   func() groupStatus
}

func (s *space) key() string { return s.name }

// index finds a namespace's pods and objects by their owner's name.
type index struct {
	pods    map[string][]*pod
	objects map[string][]*packed
	// kubeletsReport is set if any pod has its containers' states. A simulated cluster has no kubelets, and so none has.
	kubeletsReport bool
}

func (s *space) settle() {
	s.reserved = demandOfAll(s.pods, func(p *pod) bool { return p.node != "" && !p.finished })
	s.waits, s.groups = &waitCache{}, sync.OnceValue(s.readGroupStatus)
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
	if s := c.spaces.get(namespace); s != nil {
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
	h.size, h.free = h.room(func(p *pod) bool { return p.partOfNode }), h.room(func(*pod) bool { return true })
	h.repelling, h.lowest = nil, math.MaxInt32
	for _, p := range h.pods {
		if h.lowest = min(h.lowest, p.priority); len(p.rare.repels) > 0 {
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

func (c *Cluster) editSpace(name string) *space {
	s := c.spaces.get(name)
	if s == nil || s.draft != c.draft {
		old := c.space(name)
		s = &space{name: name, pods: slices.Clone(old.pods), objects: map[Kind]sorted[*packed]{}, draft: c.draft}
		for kind, list := range old.objects {
			s.objects[kind] = slices.Clone(list)
		}
		c.spaces = c.spaces.with(s)
	}
	s.reserved, c.unsettled = nil, true
	return s
}

func (c *Cluster) editHost(name string) *host {
	h := c.hosts.get(name)
	if old := h; h == nil || h.draft != c.draft {
		if h = (&host{name: name, draft: c.draft}); old != nil {
			h.Node, h.pods = old.Node, slices.Clone(old.pods)
		}
		c.hosts = c.hosts.with(h)
	}
	h.free = nil
	return h
}

func (c *Cluster) count(kind Kind, change int) {
	if c.counts == nil {
		c.counts = map[Kind]int{}
	}
	c.counts[kind] += change
}

// Put adds an object, or replaces the one of its name. Questions go to a Copy that is made afterwards.
func (c *Cluster) Put(o Object) {
	switch now := c.space(o.namespace); {
	case o.pod != nil:
		if old := now.pods.get(o.pod.name); old != nil && old.sameAs(o.pod) {
			return
		}
		c.drop(Pod, o.namespace, o.pod.name)
		s := c.editSpace(o.namespace)
		if s.pods = s.pods.with(o.pod); !o.pod.finished {
			h := c.editHost(o.pod.node)
			h.pods = append(h.pods, o.pod)
		}
		c.count(Pod, 1)
	case o.packed != nil:
		kind := o.packed.kind
		if old := now.objects[kind].get(o.packed.name); old == nil {
			c.count(kind, 1)
		} else if bytes.Equal(old.body, o.packed.body) {
			return
		}
		s := c.editSpace(o.namespace)
		if s.objects[kind] = s.objects[kind].with(o.packed); kind == Node {
			c.editHost(o.packed.name).Node = unpackNode(o.packed)
		}
	}
	c.record(o, false)
}

// unpackNode keeps a condition only if it says that the node is not ready, since every node stays unpacked.
func unpackNode(p *packed) *corev1.Node {
	node := allNodes.unpack(p)
	all := node.Status.Conditions
	node.Status.Conditions = nil
	for _, condition := range all {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			node.Status.Conditions = append(node.Status.Conditions, condition)
		}
	}
	return node
}

// Remove takes out an object, which is given as it was when it was deleted.
func (c *Cluster) Remove(o Object) {
	c.record(o, true)
	if o.pod != nil {
		c.drop(Pod, o.namespace, o.pod.name)
	} else if o.packed != nil {
		c.drop(o.packed.kind, o.namespace, o.packed.name)
	}
}

func (c *Cluster) drop(kind Kind, namespace, name string) {
	if old := c.space(namespace).pods.get(name); kind == Pod && old != nil {
		s := c.editSpace(namespace)
		if s.pods = s.pods.without(name); !old.finished {
			h := c.editHost(old.node)
			h.pods = slices.DeleteFunc(h.pods, func(p *pod) bool { return p == old })
		}
		c.count(kind, -1)
	} else if c.space(namespace).objects[kind].get(name) != nil {
		s := c.editSpace(namespace)
		if s.objects[kind] = s.objects[kind].without(name); kind == Node {
			c.editHost(name).Node = nil
		}
		c.count(kind, -1)
	}
}

// Replace makes these the only objects of their kind. How the others came to go is not known.
func (c *Cluster) Replace(kind Kind, objects []Object) {
	type key struct{ namespace, name string }
	missing := map[key]bool{}
	for _, s := range c.spaces {
		for _, name := range s.names(kind) {
			missing[key{s.name, name}] = true
		}
	}
	for _, o := range objects {
		if c.Put(o); o.pod != nil {
			delete(missing, key{o.namespace, o.pod.name})
		} else if o.packed != nil {
			delete(missing, key{o.namespace, o.packed.name})
		}
	}
	for k := range missing {
		c.recordLoss(Ref{kind, quota.Scope(k.namespace), k.name})
		c.drop(kind, k.namespace, k.name)
	}
}

func (c *Cluster) settle() {
	c.spaces = slices.DeleteFunc(c.spaces, func(s *space) bool {
		return s.reserved == nil && len(s.pods)+len(s.objects[unreadKind]) == 0 && !slices.ContainsFunc(feeds, func(f feed) bool { return len(s.objects[f.Kind]) > 0 })
	})
	c.hosts = slices.DeleteFunc(c.hosts, func(h *host) bool { return h.Node == nil && len(h.pods) == 0 })
	for _, s := range c.spaces {
		if s.reserved == nil {
			s.settle()
		}
	}
	c.nodes, c.unsettled = make([]*host, 0, len(c.hosts)), false
	for _, h := range c.hosts {
		if h.Node == nil {
			continue
		} else if h.free == nil {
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
	return &Cluster{Sight: c.Sight, spaces: slices.Clone(c.spaces), hosts: slices.Clone(c.hosts), nodes: c.nodes, counts: maps.Clone(c.counts), draft: new(bool)}
}
