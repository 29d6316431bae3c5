package kube

import (
	"cmp"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// identity is what a kustomize target can select an object by.
type identity struct {
	kind, name string
	namespaces []string   // a target may name any that the object has had
	labels     labels.Set // nil if they are not known
}

// selectedBy takes a selector that it cannot judge to match, and is then not sure.
func (id identity) selectedBy(target *patch.Node) (selected, sure bool) {
	fits := func(key, value string) bool {
		pattern := target.Get(key).Text()
		matched, _ := regexp.MatchString("^(?:"+pattern+")$", value)
		return pattern == "" || matched
	}
	inNamespace := slices.ContainsFunc(id.namespaces, func(namespace string) bool { return fits("namespace", namespace) })
	if !fits("kind", id.kind) || !fits("name", id.name) || !inNamespace {
		return false, true
	}
	selector, err := labels.Parse(target.Get("labelSelector").Text())
	if err != nil || !selector.Empty() && id.labels == nil {
		return true, false
	}
	if !selector.Matches(id.labels) {
		return false, true
	}
	return true, target.Get("annotationSelector") == nil
}

func labelsIn(mapping *patch.Node) labels.Set {
	set := labels.Set{}
	for _, key := range mapping.Keys() {
		set[key] = mapping.Get(key).Text()
	}
	return set
}

// checkTarget refuses to edit a patch whose target also selects other objects than the one that is to change.
func (k *kustomizations) checkTarget(u use, change quota.Change) error {
	target := u[0].in.parts[u[0].part].target
	namesObject := target.Get("name").Text() == nameOfObject(change)
	namesScope := target.Get("namespace").Text() == string(change.Scope) || IsQueueChange(change)
	if target == nil || namesObject && namesScope {
		return nil
	}
	// A component patches the objects of the kustomization that takes it in.
	owner := u[0].in
	for _, step := range u[1:] {
		if step.in.parts[step.part].kind != componentPart {
			break
		}
		owner = step.in
	}
	search := objectSearch{kustomizations: k, kind: objectKind(change), left: k.repository.MostRead}
	objects, err := search.objectsOf(owner)
	if err != nil {
		return err
	}
	objects = slices.DeleteFunc(objects, func(object identity) bool {
		selected, _ := object.selectedBy(target)
		return !selected
	})
	isConfined := (namesScope || u.namespace() != "") && !IsQueueChange(change)
	isOthers := func(object identity) bool {
		namespace := object.namespaces[len(object.namespaces)-1]
		return !isConfined && !IsQueueChange(change) && namespace != defaultNamespace && namespace != string(change.Scope)
	}
	switch {
	case len(objects) > 1, slices.ContainsFunc(objects, isOthers):
		return &patch.UnpatchableError{Obstacle: patch.Shared, Name: limitName(change)}
	case search.incomplete && !isConfined:
		return &patch.UnpatchableError{Obstacle: patch.Unsurveyed}
	default:
		return nil
	}
}

// defaultNamespace is where kustomize takes an object without a namespace to be.
const defaultNamespace = "default"

// objectSearch finds the objects of one kind that a kustomization gathers.
type objectSearch struct {
	*kustomizations
	kind       string
	left       int  // how many more files and folders it may look at
	incomplete bool // some are remote, or past that number
}

func (c *objectSearch) objectsOf(plan *kustomization) ([]identity, error) {
	var objects []identity
	for _, p := range plan.parts {
		if p.kind != resourcePart && p.kind != componentPart {
			continue
		}
		found, err := c.objectsAt(p.path)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func (c *objectSearch) objectsAt(name string) ([]identity, error) {
	c.left--
	if c.left < 0 {
		c.incomplete = true
		return nil, nil
	}
	plan := c.byFolder[name]
	if plan == nil {
		return c.objectsInFile(name)
	}
	objects, err := c.objectsOf(plan)
	mayRelabel := slices.ContainsFunc(plan.parts, func(p part) bool { return p.kind != resourcePart && p.kind != namespacePart })
	for i := range objects {
		if plan.namespace != "" {
			objects[i].namespaces = append(objects[i].namespaces, plan.namespace)
		}
		if mayRelabel {
			objects[i].labels = nil
		}
	}
	return objects, err
}

func (c *objectSearch) objectsInFile(name string) ([]identity, error) {
	documents, err := c.read(name)
	if documents == nil {
		c.incomplete = true
		return nil, err
	}
	var objects []identity
	for _, object := range objectsIn(documents) {
		if object.Get("kind").Text() == c.kind {
			objects = append(objects, identityOf(object))
		}
	}
	return objects, nil
}

func identityOf(object *patch.Node) identity {
	metadata := object.Get("metadata")
	return identity{
		kind:       object.Get("kind").Text(),
		name:       metadata.Get("name").Text(),
		namespaces: []string{cmp.Or(metadata.Get("namespace").Text(), defaultNamespace)},
		labels:     labelsIn(metadata.Get("labels")),
	}
}
