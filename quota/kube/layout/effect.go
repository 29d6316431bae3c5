package layout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/kustomize"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/terraform"
	"github.com/quotabot/quotabot/quota/patch"
)

// object is a Kubernetes object as a deployment gives it, or anything else that it gives.
type object struct {
	objectID
	*patch.Node
	at      []string           // its path in its file, where it comes straight from one
	blocks  []terraform.Origin // that make it, where it comes from Terraform
	ignored terraform.Ignored
}

// output is all that a deployment gives.
type output struct {
	objects []object
	gap     error // why some are missing, if any are
	faults  []patch.Fault
}

// checkFaults refuses an output that breaks a rule which an earlier one kept. The others may come of secrets that the
// repository does not have.
func (out output) checkFaults(earlier output) error {
	for _, fault := range out.faults {
		if !slices.Contains(earlier.faults, fault) {
			return &patch.UnpatchableError{Obstacle: patch.Invalid, File: fault.File}
		}
	}
	return nil
}

// objectsIn lists a file's documents, and the items of those that are lists.
func objectsIn(documents *patch.Node) []object {
	var objects []object
	for i, document := range documents.Items() {
		at := []string{strconv.Itoa(i)}
		if !document.Get("items").List() {
			objects = append(objects, newObject(document, at))
		}
		for j, item := range document.Get("items").Items() {
			objects = append(objects, newObject(item, slices.Concat(at, []string{"items", strconv.Itoa(j)})))
		}
	}
	return objects
}

// unknownNamespace is that of an object which has a placeholder for one.
const unknownNamespace quota.Scope = "{{}}"

func literalOrUnknown(namespace quota.Scope) quota.Scope {
	if strings.ContainsAny(string(namespace), "{$") {
		return unknownNamespace
	}
	return namespace
}

func newObject(node *patch.Node, at []string) object {
	written := node.Get("metadata", "namespace")
	id := objectID{node.Get("kind").Text(), literalOrUnknown(quota.Scope(written.Text())), node.Get("metadata", "name").Text()}
	switch {
	case id.kind == queueKind:
		id.namespace = ""
	case written.Mapping(): // which is what YAML takes {{ name }} for
		id.namespace = unknownNamespace
	}
	return object{objectID: id, Node: node, at: at}
}

func (o object) holdsLimits() bool { return slices.Contains(kustomize.LimitKinds, o.kind) }

// isCarrier tells an object that only describes a deployment, which is rendered by itself.
func (o object) isCarrier() bool {
	group := o.Get("apiVersion").Text()
	return strings.Contains(group, "fluxcd.io/") || strings.HasPrefix(group, argoGroup) && strings.HasPrefix(o.kind, "Application")
}

func (out output) get(id objectID) (object, bool) {
	i := slices.IndexFunc(out.objects, func(o object) bool { return o.objectID == id })
	if i < 0 {
		return object{objectID: id}, false
	}
	return out.objects[i], true
}

// effect has a value for each line of a limit's object, and one for each other object.
func (out output) effect(place string) patch.Effect {
	effect := patch.Effect{}
	for _, o := range out.objects {
		switch {
		case o.holdsLimits():
			for limit, value := range o.effect(place, o.lines()) {
				effect[limit] += value // so that a second object of one name shows
			}
		case !o.isCarrier():
			effect[patch.Limit{Place: place, Scope: o.scope(), Name: o.String()}] += o.YAML()
		}
	}
	return effect
}

// carriers is their text.
func (out output) carriers() string {
	var text strings.Builder
	for _, o := range out.objects {
		if o.isCarrier() {
			text.WriteString(o.YAML())
		}
	}
	return text.String()
}

// lines gives each value of its spec, by a name that does not depend on the order of its lists.
func (o object) lines() map[string]string {
	lines := map[string]string{}
	for path, node := range o.Get("spec").Walk() {
		if node.Scalar() {
			lines[o.lineName(path)] = node.Text()
		}
	}
	return lines
}

// lineName takes a path from the object's spec.
func (o object) lineName(path []string) string {
	var name []string
	node := o.Get("spec")
	for _, step := range path {
		list := node
		node = node.Get(step)
		label := cmp.Or(node.Get("name").Text(), node.Get("type").Text())
		hasLabel := func(item *patch.Node) bool {
			return item.Get("name").Text() == label || item.Get("type").Text() == label
		}
		switch {
		case step == "hard" || node.List() && node.Get("0").Mapping():
		case !list.List() || label == "":
			name = append(name, step)
		case list.Items()[slices.IndexFunc(list.Items(), hasLabel)] == node:
			name = append(name, label)
		default:
			name = append(name, label+"#"+step)
		}
	}
	return strings.Join(name, ".")
}

// effect adds the defaults that the API server fills in, and writes each amount in one way.
func (o object) effect(place string, lines map[string]string) patch.Effect {
	written := maps.Clone(lines)
	for _, follows := range [][2]string{{"Container.max.", "Container.default."}, {"Container.default.", "Container.defaultRequest."}} {
		for name, value := range maps.Clone(lines) {
			if resource, leads := strings.CutPrefix(name, follows[0]); leads && lines[follows[1]+resource] == "" {
				lines[follows[1]+resource] = value
			}
		}
	}
	effect := patch.Effect{}
	for name, value := range lines {
		whole, isAmount := kube.ParseAmount(quota.Memory, value)
		if isAmount {
			thousandths, _ := kube.ParseAmount(quota.CPU, value)
			value = fmt.Sprint(whole, "/", thousandths)
		}
		if written[name] == "" && value != "" {
			value += " by default" // so that writing it out for another scope shows
		}
		if value != "" {
			effect[patch.Limit{Place: place, Scope: o.scope(), Name: o.String() + ": " + name}] = value
		}
	}
	return effect
}

// wanted gives the values that an object has once some wishes are met, where those differ from its present ones.
func (o object) wanted(place string, wishes []wish) patch.Effect {
	lines := o.lines()
	for _, w := range wishes {
		lines[o.lineName(w.path()[1:])] = w.New
	}
	before, after := o.effect(place, o.lines()), o.effect(place, lines)
	wanted := patch.Effect{}
	for _, limit := range before.Differences(after) {
		wanted[limit] = after[limit]
	}
	return wanted
}

// namedAs gives an object the name that it had, or was meant to have, where one has taken another's place in a
// namespace. A quota is often named after its tier.
func (out output) namedAs(known []objectID) output {
	type slot struct {
		kind      string
		namespace quota.Scope
	}
	isLeft := map[objectID]bool{}
	for _, id := range known {
		isLeft[id] = id.kind == quotaKind || id.kind == rangeKind
	}
	come := map[slot][]int{}
	for i, o := range out.objects {
		if _, isKnown := isLeft[o.objectID]; !isKnown {
			come[slot{o.kind, o.namespace}] = append(come[slot{o.kind, o.namespace}], i)
		}
		isLeft[o.objectID] = false
	}
	gone := map[slot][]objectID{}
	for id, hasGone := range isLeft {
		if hasGone {
			gone[slot{id.kind, id.namespace}] = append(gone[slot{id.kind, id.namespace}], id)
		}
	}
	out.objects = slices.Clone(out.objects)
	for where, ids := range gone {
		if len(ids) == 1 && len(come[where]) == 1 {
			out.objects[come[where][0]].objectID = ids[0]
		}
	}
	return out
}
