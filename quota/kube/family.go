package kube

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// Owner references lead from a pod up to what a user submitted, through kinds that are read and kinds that are not.

const daemonSet Kind = "DaemonSet"

// isUnread reports whether a kind may own pods, and has no reader of its own.
func isUnread(kind Kind) bool {
	_, read := feedOf(kind)
	return !read && kind != ""
}

// parentOf has no name if the object has no owner, or is not there.
func (c *Cluster) parentOf(ref Ref) Ref {
	s := c.space(string(ref.Namespace))
	pod := s.pods.get(ref.Name)
	if ref.Kind == Pod && pod != nil {
		return Ref{pod.ownerKind, ref.Namespace, pod.ownerName}
	}
	p := s.objects[ref.Kind].get(ref.Name)
	if p != nil {
		kind := kindIn(string(ownerVersionPath.In(p.body)), string(ownerKindPath.In(p.body)))
		return Ref{kind, ref.Namespace, p.owner}
	}
	object := c.unreadObject(ref)
	if object != nil {
		return object.parent()
	}
	return Ref{}
}

// lineage lists an object and then its owners.
func (c *Cluster) lineage(ref Ref) []Ref {
	var refs []Ref
	for ; ref.Name != "" && !slices.Contains(refs, ref); ref = c.parentOf(ref) {
		refs = append(refs, ref)
	}
	return refs
}

// makerOf finds the topmost owner of a kind that is not read.
func (c *Cluster) makerOf(ref Ref) (maker Ref, found bool) {
	for _, owner := range c.lineage(ref) {
		if isUnread(owner.Kind) && owner != ref {
			maker = owner
			found = true
		}
	}
	return maker, found
}

// family is an owner of a kind that is not read, and all that it has made.
type family struct {
	// owners has the owner itself, and then the other objects that are not read.
	owners []Ref
	// members can be diagnosed. A Job stands for its pods.
	members []Ref
}

func (c *Cluster) familyOf(owner Ref) family {
	f := family{owners: []Ref{owner}}
	s := c.space(string(owner.Namespace))
	seen := map[Ref]bool{owner: true}
	for next := []Ref{owner}; len(next) > 0; next = next[1:] {
		for _, child := range s.named(next[0].Name) {
			if seen[child] || c.parentOf(child) != next[0] {
				continue
			}
			seen[child] = true
			next = append(next, child) // even a member's pod may own more
			switch {
			case isUnread(child.Kind):
				f.owners = append(f.owners, child)
			case isUnread(next[0].Kind) || next[0].Kind == Pod:
				f.members = append(f.members, child)
			}
		}
	}
	slices.SortFunc(f.owners[1:], compareRefs)
	slices.SortFunc(f.members, compareRefs)
	return f
}

// named lists the pods, jobs and unread objects whose owner has a name.
func (s *space) named(owner string) []Ref {
	var refs []Ref
	for _, p := range s.index().pods[owner] {
		refs = append(refs, Ref{Pod, quota.Scope(s.name), p.name})
	}
	for _, p := range s.index().objects[owner] {
		if p.kind == unreadKind {
			refs = append(refs, unpackUnread(p).ref())
		} else if slices.Contains(jobKinds, p.kind) {
			refs = append(refs, Ref{p.kind, quota.Scope(s.name), p.name})
		}
	}
	return refs
}

// unreadOwners lists a namespace's owners of one name that are not read, and that someone may ask about.
func (c *Cluster) unreadOwners(s *space, name string) []Ref {
	var refs []Ref
	for _, child := range s.named(name) {
		parent := c.parentOf(child)
		if isUnread(parent.Kind) && !slices.Contains(refs, parent) {
			if len(c.familyOf(parent).members) > 0 {
				refs = append(refs, parent)
			}
		}
	}
	objects := s.objects[unreadKind]
	for i, _ := objects.find(name + "/"); i < len(objects) && strings.HasPrefix(objects[i].name, name+"/"); i++ {
		object := unpackUnread(objects[i])
		if object.isJob() {
			refs = append(refs, object.ref())
		}
	}
	for _, p := range s.index().objects[name] {
		if p.kind == workloadKind && isUnread(p.entry.owner.Kind) && p.entry.stage != finishedWork {
			refs = append(refs, p.entry.owner)
		}
		if p.kind != Event {
			continue
		}
		about := s.subjectOf(p)
		if isUnread(about.Kind) && !slices.Contains(refs, about) {
			_, said := c.unreadRefusal(about)
			if said != "" {
				refs = append(refs, about)
			}
		}
	}
	slices.SortFunc(refs, compareRefs)
	return slices.Compact(refs)
}

// unreadOwner finds such an owner by a reference, whose kind may be in lower case.
func (c *Cluster) unreadOwner(ref Ref) (Ref, bool) {
	if !isUnread(ref.Kind) {
		return ref, false
	}
	for _, owner := range c.unreadOwners(c.space(string(ref.Namespace)), ref.Name) {
		if strings.EqualFold(string(owner.Kind), string(ref.Kind)) {
			return owner, true
		}
	}
	return ref, false
}
