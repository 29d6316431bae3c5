package layout

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/kustomize"
	"github.com/quotabot/quotabot/quota/patch"
)

// overlayJob is a job in the part of an overlay that bears on its scope.
type overlayJob struct {
	job
	*kustomize.Slice
}

func (o overlay) at(j job) overlayJob {
	return overlayJob{j, kustomize.SliceAfter(o.root(), o.rootAfter(j.draft), j.subject())}
}

// edits changes the patch that sets the value, or extends one of the scope's, or edits its own object, or adds a patch.
func (o overlay) edits(j job, w wish) []edit {
	oj := o.at(j)
	var variables []edit
	if o.by != nil {
		at := slices.Concat(o.by.at, []string{"postBuild", "substitute"})
		variables = newValueSearch(j, []input{yamlInput(j.draft, o.by.file, at, true)}).ownEdits(w)
	}
	setting, extending := oj.patchEdits(w)
	return slices.Concat(variables, oj.generatorEdits(w), setting, extending, oj.objectEdits(w), oj.newPatches(w))
}

// isShared reports whether a step is written for several scopes: a component, or a base below the namespace's own overlay.
// Such a file stays as it is, even while only one scope uses it.
func (j overlayJob) isShared(step *kustomize.Step, file string) bool {
	if j.isOthers(step) {
		return true
	}
	if mentions(file, j.Scope) || step.Spec.Namespace == string(j.Scope) && patch.Within(file, step.Folder) {
		return false
	}
	if step.IsComponent() || tierName.MatchString(file) {
		return !j.isNamedIn(file)
	}
	if j.isOwn(file) {
		return false
	}
	for outer := step; outer != nil; outer = outer.Outer {
		if outer.Spec.Namespace == string(j.Scope) || mentions(outer.Folder, j.Scope) {
			return !patch.Within(file, outer.Folder) && file != outer.File
		}
	}
	return step.Outer != nil && baseFolder.MatchString(path.Base(step.Folder))
}

// isOthers reports whether all that a step gives ends up in another namespace.
func (j overlayJob) isOthers(step *kustomize.Step) bool {
	namespace := namespaceAbove(step)
	return j.subject().IsNamespace && namespace != "" && namespace != j.Scope && !strings.Contains(string(namespace), "$")
}

// namespaceAbove is that of the outermost step, from one upwards, that sets any.
func namespaceAbove(step *kustomize.Step) (namespace quota.Scope) {
	for ; step != nil; step = step.Outer {
		namespace = cmp.Or(quota.Scope(step.Spec.Namespace), namespace)
	}
	return namespace
}

// objectEdits sets the value in the files that have an object like the wish's.
func (j overlayJob) objectEdits(w wish) []edit {
	var edits []edit
	for _, origin := range j.origins(w) {
		if !j.isShared(origin.In, origin.File) {
			edits = append(edits, inYAML(origin.File, func(file *patch.File) error { return setLine(file, origin.at, w) }))
		}
	}
	return edits
}

// origin is an object as it is written, from which kustomize may have made a wish's.
type origin struct {
	kustomize.Resource
	object
}

func (j overlayJob) origins(w wish) []origin {
	var found []origin
	for _, resource := range j.Resources {
		if text, _ := j.draft.Text(resource.File); !bytes.Contains(text, []byte(w.kind)) || j.isOthers(resource.In) {
			continue
		}
		for _, o := range objectsIn(documentsOf(j.draft, resource.File)) {
			mayBeOwn := namespaceAbove(resource.In) != "" || o.namespace == "" || o.namespace == unknownNamespace || o.namespace == w.object.namespace
			if o.kind == w.kind && mayBeOwn && (strings.Contains(w.object.name, o.name) || strings.Contains(o.name, "${")) {
				found = append(found, origin{resource, o})
			}
		}
	}
	return found
}

// patchEdits goes through the patches from the one that is applied last.
func (j overlayJob) patchEdits(w wish) (setting, extending []edit) {
	for _, step := range slices.Backward(j.Steps) {
		for _, p := range slices.Backward(step.Patches) {
			kind, namespace, name := p.Subject()
			isForOthers := kind != "" && kind != w.kind || !strings.Contains(w.object.name, name) || j.isNamespace[quota.Scope(namespace)] && namespace != string(j.Scope) && step.Spec.Namespace == ""
			// One without a name may also reach the objects that could not be fetched.
			mayReachUnseen := len(j.Gaps) > 0 && p.Target != nil && name == ""
			if isForOthers || mayReachUnseen || j.isShared(step, p.File) {
				continue
			}
			sets, extends := mergeEdits(p, w)
			if p.IsOperations() {
				sets, extends = operationEdits(p, w)
			}
			setting = append(setting, sets...)
			if kind != "" || p.Target == nil {
				extending = append(extending, extends...)
			}
		}
	}
	return setting, extending
}

// inPatch is an edit of a patch's text, wherever that is.
func inPatch(p kustomize.Patch, change func(*patch.File) error) edit {
	return inYAML(p.File, func(file *patch.File) error {
		if p.At == nil {
			return change(file)
		}
		item := p.At[:len(p.At)-1]
		file.Tie(p.At, slices.Concat(item, []string{"target", "namespace"}))
		return file.EditInner(p.At, change)
	})
}

// mergeEdits extends no list, since a strategic merge replaces those of limits whole.
func mergeEdits(p kustomize.Patch, w wish) (setting, extending []edit) {
	for _, o := range objectsIn(p.Documents) {
		isOthers := o.kind != w.kind || o.namespace != "" && o.namespace != w.object.namespace && len(p.Documents.Items()) > 1
		if p.Target == nil && isOthers || w.pathIn(o.Node) == nil {
			continue
		}
		set := inPatch(p, func(file *patch.File) error { return setLine(file, o.at, w) })
		if w.valueIn(o.Node) != nil {
			setting = append(setting, set)
		} else if w.New != "" {
			extending = append(extending, set)
		}
	}
	return setting, extending
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func pointerTo(path []string) string {
	var pointer strings.Builder
	for _, step := range path {
		pointer.WriteString("/" + pointerEscapes.Replace(step))
	}
	return pointer.String()
}

func operationEdits(p kustomize.Patch, w wish) (setting, extending []edit) {
	path := w.path()
	for i, operation := range slices.Backward(p.Documents.Get("0").Items()) {
		for depth := range len(path) {
			isAbove := operation.Get("path").Text() == pointerTo(path[:depth+1])
			at := slices.Concat([]string{"0", strconv.Itoa(i), "value"}, path[depth+1:])
			if !isAbove || operation.Get("value") == nil || operation.Get("op").Text() == "test" || w.New == "" {
				continue
			}
			setting = append(setting, inPatch(p, func(file *patch.File) error {
				file.Tie(at, []string{"0", strconv.Itoa(i), "path"})
				return file.Set(at, numberLike(file.Root().Get(at...), w.New), patch.Last)
			}))
		}
	}
	return setting, []edit{inPatch(p, func(file *patch.File) error { return file.Append([]string{"0"}, w.operation()) })}
}

// numberLike quotes a number, unless the old value was one without quotes.
func numberLike(old *patch.Node, text string) patch.Value {
	if _, err := strconv.ParseFloat(old.Text(), 64); err == nil {
		return patch.Literal(text)
	}
	return patch.Quantity(text)
}

// operation meets the wish in a JSON patch.
func (w wish) operation() patch.Value {
	path := w.path()
	verb, depth := "replace", len(path)
	if w.object.Get(path...) == nil {
		verb = "add"
		for w.object.Get(path[:depth-1]...).Null() && depth > 1 {
			depth--
		}
	}
	if w.New == "" {
		verb = "remove"
	}
	fields := []patch.Field{{Key: "op", Value: patch.String(verb)}, {Key: "path", Value: patch.String(pointerTo(path[:depth]))}}
	if w.New != "" {
		fields = append(fields, patch.Field{Key: "value", Value: patch.Nested(path[depth:], patch.Quantity(w.New))})
	}
	return patch.Mapping(fields...)
}

// generatorEdits changes a literal of a ConfigMap, from which a replacement may take the value.
func (j overlayJob) generatorEdits(w wish) []edit {
	var edits []edit
	copies := slices.ContainsFunc(j.Steps, func(step *kustomize.Step) bool { return len(step.Spec.Replacements) > 0 })
	for _, step := range slices.Backward(j.Steps) {
		for g, generator := range step.Spec.ConfigMapGenerator {
			for i, literal := range generator.LiteralSources {
				key, value, _ := strings.Cut(literal, "=")
				if !copies || j.isShared(step, step.File) || !w.isSameAmount(value, w.Old) {
					continue
				}
				list := []string{"0", "configMapGenerator", strconv.Itoa(g), "literals"}
				edits = append(edits, inYAML(step.File, func(file *patch.File) error { return file.SetItem(list, i, patch.String(key+"="+w.New)) }))
			}
		}
	}
	return edits
}

// additions puts a first quota in the configured file of objects, or else in a new one of the namespace's overlay.
func (o overlay) additions(j job, manifest patch.Value) []edit {
	oj := o.at(j)
	var edits []edit
	for _, resource := range oj.Resources {
		if resource.File == j.Paths[0] {
			edits = append(edits, manifests{resource.File}.additions(j, manifest)...)
		}
	}
	for _, step := range oj.Steps {
		if step.IsDeployers() || step.Spec.Namespace != string(j.Scope) && j.ownerOf(step.File) != j.Scope {
			continue
		}
		const name = "resourcequota.yaml"
		edits = append(edits, withFile(path.Join(step.Folder, name), patch.Document(manifest), inYAML(step.File, func(file *patch.File) error {
			return file.Append([]string{"0", kustomize.ResourcesKey}, patch.String(name))
		})))
	}
	return edits
}

// withFile is an edit that also adds a file.
func withFile(name, text string, rest edit) edit {
	return func(draft *patch.Draft) error {
		if !draft.Create(name, text) {
			return &patch.UnpatchableError{Obstacle: patch.Absent, File: path.Dir(name), Name: "a new " + path.Base(name)}
		}
		return rest(draft)
	}
}
