package kube

import (
	"bytes"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// Put adds an object, or replaces the one of its name. Questions go to a Copy that is made afterwards.
func (c *Cluster) Put(o Object) {
	switch {
	case c.hasUnchanged(o):
		return
	case o.pod != nil:
		c.putPod(o.namespace, o.pod)
	case o.packed != nil:
		c.putPacked(o.namespace, o.packed)
	}
	c.noteOwner(o)
	c.record(o, false)
}

func (c *Cluster) hasUnchanged(o Object) bool {
	s := c.space(o.namespace)
	switch {
	case o.pod != nil:
		old := s.pods.get(o.pod.name)
		return old != nil && old.sameAs(o.pod)
	case o.packed != nil:
		old := s.objects[o.packed.kind].get(o.packed.name)
		return old != nil && bytes.Equal(old.body, o.packed.body)
	default:
		return false
	}
}

func (c *Cluster) putPod(namespace string, p *pod) {
	c.drop(Pod, namespace, p.name)
	s := c.editSpace(namespace)
	s.pods = s.pods.with(p)
	if !p.finished {
		h := c.editHost(p.node)
		h.pods = append(h.pods, p)
	}
	c.count(Pod, 1)
}

func (c *Cluster) putPacked(namespace string, p *packed) {
	s := c.editSpace(namespace)
	before := len(s.objects[p.kind])
	s.objects[p.kind] = s.objects[p.kind].with(p)
	c.count(p.kind, len(s.objects[p.kind])-before)
	if p.kind == Node {
		c.editHost(p.name).Node = unpackNode(p)
	}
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
	if kind == Pod {
		c.dropPod(namespace, name)
		return
	}
	if c.space(namespace).objects[kind].get(name) == nil {
		return
	}
	s := c.editSpace(namespace)
	s.objects[kind] = s.objects[kind].without(name)
	if kind == Node {
		c.editHost(name).Node = nil
	}
	c.count(kind, -1)
}

func (c *Cluster) dropPod(namespace, name string) {
	old := c.space(namespace).pods.get(name)
	if old == nil {
		return
	}
	s := c.editSpace(namespace)
	s.pods = s.pods.without(name)
	if !old.finished {
		h := c.editHost(old.node)
		h.pods = slices.DeleteFunc(h.pods, func(p *pod) bool { return p == old })
	}
	c.count(Pod, -1)
}

// Shared returns the cluster's own copy of an object that has not changed, so that a new list takes little memory.
func (c *Cluster) Shared(o Object) Object {
	if !c.hasUnchanged(o) {
		return o
	}
	s := c.space(o.namespace)
	if o.pod != nil {
		return Object{namespace: s.name, pod: s.pods.get(o.pod.name)}
	}
	return Object{namespace: s.name, packed: s.objects[o.packed.kind].get(o.packed.name)}
}

// Replace makes these the only objects of their kind. How the others came to go is not known.
func (c *Cluster) Replace(kind Kind, objects []Object) {
	ofKind := func(string) bool { return true }
	if isUnread(kind) { // those are all kept together
		suffix := unreadKey(kind, "")
		ofKind = func(name string) bool { return strings.HasSuffix(name, suffix) }
		kind = unreadKind
	}
	hadNone := c.counts[kind] == 0
	for _, o := range objects {
		c.Put(o)
	}
	if hadNone {
		return
	}
	listed := map[string][]string{}
	for _, o := range objects {
		if o.pod != nil {
			listed[o.namespace] = append(listed[o.namespace], o.pod.name)
		} else if o.packed != nil {
			listed[o.namespace] = append(listed[o.namespace], o.packed.name)
		}
	}
	for _, s := range slices.Clone(c.spaces) {
		slices.Sort(listed[s.name])
		for _, name := range s.names(kind) {
			if _, isListed := slices.BinarySearch(listed[s.name], name); !isListed && ofKind(name) {
				c.recordLoss(Ref{kind, quota.Scope(s.name), name})
				c.drop(kind, s.name, name)
			}
		}
	}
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
	s.reserved = nil
	c.unsettled = true
	return s
}

func (c *Cluster) editHost(name string) *host {
	h := c.hosts.get(name)
	if h == nil || h.draft != c.draft {
		old := h
		h = &host{name: name, draft: c.draft}
		if old != nil {
			h.Node = old.Node
			h.pods = slices.Clone(old.pods)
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
