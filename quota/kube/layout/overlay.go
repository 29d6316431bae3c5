package layout

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/kustomize"
	"github.com/quotabot/quotabot/quota/patch"
)

// overlay is a kustomization that no other takes in, or a folder that Flux or Argo CD applies.
type overlay struct {
	index *Index
	plan  *kustomize.Plan
	by    *deployer // nil for a plain kustomization
}

func (x *Index) findOverlays(deployers []deployer) {
	var plans []*kustomize.Plan
	isTakenIn := map[string]bool{}
	for _, name := range x.files {
		plan := x.planOf(name)
		if plan == nil {
			continue
		}
		plans = append(plans, plan)
		for _, part := range plan.Parts {
			isTakenIn[part.Path] = isTakenIn[part.Path] || !x.isCopiedBy(plan, part)
		}
	}
	seen := map[string]bool{}
	for _, d := range deployers {
		plan := x.planFor(x, d)
		if plan == nil || x.isChart(d.folder) {
			continue
		}
		for _, part := range plan.Parts {
			isTakenIn[part.Path] = true
		}
		// Two objects that say the same are two clusters, which only differ in a way that cannot be seen here.
		if sum := d.folder + d.options.YAML() + string(d.fallback); !seen[sum] {
			seen[sum] = true
			x.addOverlay(overlay{x, plan, &d}, d.place())
		}
	}
	for _, plan := range plans {
		if !isTakenIn[plan.Folder] && !plan.IsComponent() && !x.isUnusedTier(plan) {
			x.addOverlay(overlay{index: x, plan: plan}, plan.File)
		}
	}
}

// planOf is nil unless a file is a kustomization.
func (x *Index) planOf(name string) *kustomize.Plan {
	if !slices.Contains(kustomize.FileNames, path.Base(name)) {
		return nil
	}
	return x.graph.At(path.Dir(name))
}

// isCopiedBy reports whether a part is one namespace's overlay, which a plan takes for another. It is then deployed itself too.
func (x *Index) isCopiedBy(plan *kustomize.Plan, part kustomize.Part) bool {
	inner := x.graph.At(part.Path)
	if inner == nil || plan.Spec.Namespace == "" || inner.Spec.Namespace == plan.Spec.Namespace {
		return false
	}
	return inner.Spec.Namespace != defaultNamespace && x.isNamespace[quota.Scope(inner.Spec.Namespace)] && !baseFolder.MatchString(path.Base(inner.Folder))
}

func (x *Index) isUnusedTier(plan *kustomize.Plan) bool {
	return plan.Spec.Namespace == "" && tierName.MatchString(plan.Folder) && x.ownerOf(plan.File) == ""
}

func (x *Index) addOverlay(o overlay, place string) {
	d := &deployment{layout: o, place: place, method: patch.ByKustomize, reads: x.graph.Reads(o.plan), namespace: quota.Scope(o.plan.Spec.Namespace)}
	// A later step may still move its objects.
	d.isFixed = d.namespace != "" && len(o.plan.Spec.Transformers)+len(o.plan.Spec.Replacements) == 0 && !strings.ContainsAny(string(d.namespace), "${")
	if o.by != nil {
		d.namespace = cmp.Or(d.namespace, o.by.fallback)
	}
	d.namespace = cmp.Or(d.namespace, x.ownerOf(o.plan.File), x.soleOwner(d.reads))
	x.add(d)
}

// soleOwner is the one namespace for which the configuration names any of some files, or "".
func (x *Index) soleOwner(files []string) (owner quota.Scope) {
	for _, name := range files {
		if x.site.Named[name] == nil {
			continue
		}
		if x.ownerOf(name) == "" || owner != "" && x.ownerOf(name) != owner {
			return ""
		}
		owner = x.ownerOf(name)
	}
	return owner
}

// planFor writes what a deployer does as a kustomization.
func (x *Index) planFor(files patch.Files, d deployer) *kustomize.Plan {
	plan := kustomize.NewPlan(files, d.file, d.at, d.folder, d.options)
	if plan == nil {
		return nil
	}
	plan.Spec.Namespace = string(d.namespace)
	components := plan.Parts
	plan.Parts = nil
	plan.AddParts(files, kustomize.ResourcesKey, x.contentsOf(d))
	plan.Parts = append(plan.Parts, components...)
	return plan
}

// contentsOf lists the kustomizations and the files of limits that a deployer finds, as from its folder.
func (x *Index) contentsOf(d deployer) []string {
	if x.graph.At(d.folder) != nil {
		return []string{"."}
	}
	var found []string
	for _, entry := range x.Below(d.folder) {
		name := entry.Path
		for folder := path.Dir(name); folder != d.folder; folder = path.Dir(folder) {
			if x.graph.At(folder) != nil || x.isChart(folder) {
				name = folder // the search ends there
			}
		}
		isOfLimits := name == entry.Path && isData(name) && (x.hasLimits(name) || x.site.Named[name] != nil)
		if (isOfLimits || x.graph.At(name) != nil) && d.picksUp(name) {
			found = append(found, strings.TrimPrefix(name, d.folder+"/"))
		}
	}
	return slices.Compact(found)
}

func (o overlay) root() kustomize.Root { return kustomize.Root{Graph: o.index.graph, Plan: o.plan} }

func (o overlay) rootAfter(draft *patch.Draft) kustomize.Root {
	graph := o.index.graph.After(draft)
	if o.by == nil {
		return kustomize.Root{Graph: graph, Plan: graph.At(o.plan.Folder)}
	}
	if !slices.Contains(draft.Changed(), o.by.file) {
		return kustomize.Root{Graph: graph, Plan: o.plan}
	}
	return kustomize.Root{Graph: graph, Plan: o.index.planFor(draft, o.by.readFrom(draft))}
}

func (o overlay) render(ctx context.Context, v view) (output, error) {
	before, after := o.root(), o.rootAfter(v.draft)
	if after.Plan == nil {
		return output{}, &patch.UnpatchableError{Obstacle: patch.Broken, File: o.plan.File}
	}
	slice := kustomize.SliceBefore(before, after, v.subject)
	if v.isAfter {
		slice = kustomize.SliceAfter(before, after, v.subject)
	}
	return o.build(ctx, slice, v)
}

func (o overlay) build(ctx context.Context, slice *kustomize.Slice, v view) (output, error) {
	documents, err := slice.Build(ctx)
	if err != nil {
		return output{}, err
	}
	if o.by != nil {
		documents = substituted(documents, o.by.in(v).options.Get("postBuild"))
	}
	out := output{objects: objectsIn(documents)}
	for _, gap := range slice.Gaps {
		out.objects = append(out.objects, object{objectID: objectID{kind: "the resource", name: gap.Written}, Node: patch.Scalar(gap.File)})
		out.gap = &patch.UnpatchableError{Obstacle: gap.Obstacle, File: gap.File}
	}
	return out, nil
}

var variableUse = regexp.MustCompile(`\$\{(\w+)(?::?[=-]([^}]*))?\}`)

// substituted fills in variables as Flux does. One that may come from the cluster stays as it is.
func substituted(documents, postBuild *patch.Node) *patch.Node {
	if postBuild == nil {
		return documents
	}
	return documents.Replace(func(text string) string {
		return variableUse.ReplaceAllStringFunc(text, func(use string) string {
			match := variableUse.FindStringSubmatch(use)
			fallback := match[2]
			if postBuild.Get("substituteFrom") != nil {
				fallback = ""
			}
			return cmp.Or(postBuild.Get("substitute", match[1]).Text(), fallback, use)
		})
	})
}
