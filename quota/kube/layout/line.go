package layout

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/kueue"
	"github.com/quotabot/quotabot/quota/patch"
)

// The kinds of object whose limits are patched.
const (
	quotaKind = "ResourceQuota"
	rangeKind = "LimitRange"
	queueKind = "ClusterQueue"
)

// objectID names an object. A queue has no namespace.
type objectID struct {
	kind      string
	namespace quota.Scope
	name      string
}

func (id objectID) String() string { return id.kind + " " + id.name }

// scope is whose limits the object holds.
func (id objectID) scope() quota.Scope {
	if id.kind == queueKind {
		return kube.ScopeOfQueue(kueue.QueueName(id.name))
	}
	return id.namespace
}

// objectOf names the object that a change is to.
func objectOf(change quota.Change) objectID {
	if queue, isQueue := kube.QueueOfScope(change.Scope); isQueue {
		return objectID{kind: queueKind, name: string(queue)}
	}
	if change.Kind == quota.JobCap {
		return objectID{rangeKind, change.Scope, change.Name}
	}
	return objectID{quotaKind, change.Scope, change.Name}
}

// line is one value of such an object.
type line struct {
	kind     string
	group    string // the type of a LimitRange's item, or a queue's flavor
	field    string // such as hard, max, default or nominalQuota
	resource quota.Resource
}

func lineOf(change quota.Change) line {
	switch kind := objectOf(change).kind; {
	case kind == quotaKind:
		return line{kind, "", "hard", change.Resource}
	case kind == rangeKind:
		return line{kind, string(kube.LimitTypeOf(change.Rule)), "max", change.Resource}
	case change.Rule == quota.Borrowing:
		return line{kind, change.Name, "borrowingLimit", change.Resource}
	default:
		return line{kind, change.Name, "nominalQuota", change.Resource}
	}
}

// pathIn is where an object has the line, or would have it. It is nil if the object lacks the item that it belongs in.
func (l line) pathIn(object *patch.Node) []string {
	resource := string(l.resource)
	if l.kind == quotaKind {
		return []string{"spec", "hard", resource}
	}
	for i, item := range object.Get("spec", "limits").Items() {
		if item.Get("type").Text() == l.group && item.Get("max", resource) != nil {
			return []string{"spec", "limits", strconv.Itoa(i), l.field, resource}
		}
	}
	for g, group := range object.Get("spec", "resourceGroups").Items() {
		for f, flavor := range group.Get("flavors").Items() {
			for r, entry := range flavor.Get("resources").Items() {
				if flavor.Get("name").Text() == l.group && entry.Get("name").Text() == resource {
					return []string{"spec", "resourceGroups", strconv.Itoa(g), "flavors", strconv.Itoa(f), "resources", strconv.Itoa(r), l.field}
				}
			}
		}
	}
	return nil
}

// valueIn is nil if the object does not set the line.
func (l line) valueIn(object *patch.Node) *patch.Node {
	path := l.pathIn(object)
	if path == nil || object.Get(path...).Null() {
		return nil
	}
	return object.Get(path...)
}

// key names the line in the configuration's paths: a quota's own key, max.RESOURCE for each container, or pod-max.RESOURCE.
func (l line) key() string {
	switch {
	case l.kind == quotaKind:
		return string(l.resource)
	case l.kind == queueKind:
		return l.field + "." + l.group + "." + string(l.resource)
	case l.group == "Pod":
		return "pod-" + l.field + "." + string(l.resource)
	default:
		return l.field + "." + string(l.resource)
	}
}

// LimitName names the limit of a change as its manifest does.
func LimitName(change quota.Change) string {
	l := lineOf(change)
	if l.kind == queueKind {
		return fmt.Sprintf("%s: %s of %s in flavor %s", objectOf(change), l.field, l.resource, l.group)
	}
	return fmt.Sprintf("%s: %s", objectOf(change), l.key())
}

// namingPaths lead to the keys that say whose a value is, since objects look much alike.
func namingPaths(object *patch.Node, value []string) [][]string {
	paths := [][]string{{"metadata", "name"}, {"metadata", "namespace"}}
	for depth := range value {
		if object.Get(value[:depth]...).Get("name").Scalar() {
			paths = append(paths, append(slices.Clone(value[:depth]), "name"))
		}
	}
	return paths
}
