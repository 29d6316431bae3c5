package kube

import "slices"

// OwnerKind is a kind without a feed that owns something in the cluster, such as a RayCluster. Its objects lead on to what
// the user submitted, so a running cluster is asked for them too.
type OwnerKind struct{ APIVersion, Kind string }

// FeedAt is the kind's feed, once the server has said under which name it offers it.
func (k OwnerKind) FeedAt(resource string) Feed {
	return Feed{Kind: kindIn(k.APIVersion, k.Kind), APIVersion: k.APIVersion, Resource: resource, Namespaced: true, Custom: true}
}

// OwnerKinds lists those that have been met so far, in that order.
func (c *Cluster) OwnerKinds() []OwnerKind { return slices.Clone(c.ownerKinds) }

func (c *Cluster) noteOwner(o Object) {
	const most = 32
	var k OwnerKind
	switch p := o.packed; {
	case o.pod != nil && isUnread(o.pod.ownerKind):
		body := []byte(o.pod.sharedBody)
		k = OwnerKind{string(ownerVersionPath.In(body)), string(ownerKindPath.In(body))}
	case p == nil || p.owner == "":
		return
	case p.kind == Event:
		k = OwnerKind{string(aboutVersionPath.In(p.body)), string(aboutKindPath.In(p.body))}
	case slices.Contains(jobKinds, p.kind):
		k = OwnerKind{string(ownerVersionPath.In(p.body)), string(ownerKindPath.In(p.body))}
	case p.kind == workloadKind:
		k = p.entry.ownerKind
	case p.kind == unreadKind:
		owner := unpackUnread(p).Metadata.Owners[0]
		k = OwnerKind{owner.APIVersion, owner.Kind}
	}
	if !isProjectGroup(groupOf(k.APIVersion)) || len(c.ownerKinds) == most {
		return
	}
	kind := kindIn(k.APIVersion, k.Kind)
	isKnown := slices.ContainsFunc(c.ownerKinds, func(other OwnerKind) bool { return kindIn(other.APIVersion, other.Kind) == kind })
	if !isKnown && isUnread(kind) {
		c.ownerKinds = append(c.ownerKinds, k)
	}
}
