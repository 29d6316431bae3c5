package layout

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota/kube/layout/internal/kustomize"
	"github.com/quotabot/quotabot/quota/patch"
)

// A scope's first patch is written as the other overlays write theirs.

// habit is how a repository's patches to limits are written.
type habit struct {
	isMerge   bool
	hasTarget bool
	file      string // as it is named from the overlay's folder; empty if the patch is inline
}

// habitNear takes that of the first overlay beside a folder which has such a patch.
func (j overlayJob) habitNear(folder, kind string) habit {
	for _, entry := range j.Below(path.Dir(folder)) {
		plan := j.planOf(entry.Path)
		if plan == nil || plan.IsComponent() {
			continue
		}
		for _, p := range plan.Patches {
			if patched, _, _ := p.Subject(); patched != kind {
				continue
			}
			h := habit{isMerge: !p.IsOperations(), hasTarget: p.Target != nil}
			if relative, isWithin := strings.CutPrefix(p.File, plan.Folder+"/"); isWithin && p.At == nil && path.Ext(relative) != ".json" {
				h.file = strings.ReplaceAll(relative, cmp.Or(plan.Spec.Namespace, path.Base(plan.Folder)), string(j.Scope))
			}
			return h
		}
	}
	return habit{hasTarget: true}
}

// newPatches tries each of the scope's kustomizations on the way from the object to the top, the innermost first.
func (j overlayJob) newPatches(w wish) []edit {
	var edits []edit
	for _, origin := range j.origins(w) {
		for step := origin.In; step != nil; step = step.Outer {
			if j.isShared(step, step.File) || !j.takesPatches(step) {
				continue
			}
			// The scope's own kustomization need not name it.
			ids := []objectID{{w.kind, w.object.namespace, origin.name}, {w.kind, origin.namespace, origin.name}}
			if step.Spec.Namespace == string(j.Scope) || j.ownerOf(step.File) == j.Scope {
				slices.Reverse(ids)
			}
			inline := habit{hasTarget: true}
			for _, h := range slices.Compact([]habit{j.habitNear(step.Folder, w.kind), inline}) {
				for _, id := range slices.Compact(slices.Clone(ids)) {
					edits = append(edits, h.add(step, id, w))
				}
			}
		}
	}
	return edits
}

// takesPatches is false for Argo CD's plain folders, to which it applies none, and for a Helmfile, which has no place for one.
func (j overlayJob) takesPatches(step *kustomize.Step) bool {
	if len(step.At) == 0 {
		return false
	}
	return step.At[len(step.At)-1] != "kustomize" || j.graph.At(step.Folder) != nil
}

// add gives a kustomization a patch for an object.
func (h habit) add(step *kustomize.Step, id objectID, w wish) edit {
	names := []patch.Field{{Key: "name", Value: patch.String(id.name)}}
	if id.namespace != "" {
		names = append(names, patch.Field{Key: "namespace", Value: patch.String(string(id.namespace))})
	}
	kind := patch.Field{Key: "kind", Value: patch.String(id.kind)}
	text := patch.ListOfOne(w.operation())
	isMerge := h.isMerge && w.kind == quotaKind && w.New != ""
	if isMerge {
		text = patch.Document(patch.Mapping(
			patch.Field{Key: "apiVersion", Value: patch.String("v1")}, kind, patch.Field{Key: "metadata", Value: patch.Mapping(names...)},
			patch.Field{Key: "spec", Value: patch.Nested(w.path()[1:], patch.Quantity(w.New))},
		))
	}
	var fields []patch.Field
	if h.hasTarget || !isMerge {
		fields = append(fields, patch.Field{Key: "target", Value: patch.Mapping(append([]patch.Field{kind}, names...)...)})
	}
	list := slices.Concat(step.At, []string{kustomize.PatchesKey})
	if h.file == "" || step.IsDeployers() {
		item := patch.Mapping(append(fields, patch.Field{Key: "patch", Value: patch.Block(text)})...)
		return inYAML(step.File, func(file *patch.File) error { return file.Append(list, item) })
	}
	item := patch.Mapping(append([]patch.Field{{Key: "path", Value: patch.String(h.file)}}, fields...)...)
	return withFile(path.Join(step.Folder, h.file), text, inYAML(step.File, func(file *patch.File) error { return file.Append(list, item) }))
}
