package layout

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/kustomize"
	"github.com/quotabot/quotabot/quota/patch"
)

// patchedRelease is a release whose HelmRelease or Application goes through kustomize before Flux or Argo CD sees it.
type patchedRelease struct {
	release
	over overlay
}

// addDeployed adds a release once for each overlay that takes its object in, if any of those may change that.
func (x *Index) addDeployed(r release) {
	overlays := slices.DeleteFunc(slices.Clone(x.readers[r.by.file]), func(d *deployment) bool { return d.method != patch.ByKustomize })
	isMoved := func(d *deployment) bool {
		return d.isFixed && x.has(r.by.file, fluxGroup) && d.namespace != r.namespace
	}
	mayChange := func(d *deployment) bool { return isMoved(d) || len(x.patchesOf(d, *r.by)) > 0 }
	if !slices.ContainsFunc(overlays, mayChange) {
		x.addRelease(r, r.by.place())
		return
	}
	for _, over := range overlays {
		patched := patchedRelease{r, over.layout.(overlay)}
		if isMoved(over) && !x.has(r.by.file, "targetNamespace") {
			patched.namespace = over.namespace
		}
		d := patched.deployment(over.place + " (" + r.by.release + ")")
		d.layout = patched
		d.reads = slices.Concat(d.reads, x.patchesOf(over, *r.by), []string{patched.over.plan.File})
		x.add(d)
	}
}

// patchesOf lists the files of an overlay that have a patch, or name one, which may be for a deployer's object.
func (x *Index) patchesOf(over *deployment, by deployer) (files []string) {
	if over.patches == nil {
		over.patches = map[string][]string{}
		plans := []*kustomize.Plan{over.layout.(overlay).plan}
		for _, name := range over.reads {
			if plan := x.planOf(name); plan != nil {
				plans = append(plans, plan)
			}
		}
		for _, plan := range plans {
			for _, p := range plan.Patches {
				if kind, _, name := p.Subject(); mayBeDeployer(kind) {
					over.patches[name] = append(over.patches[name], p.File, plan.File)
				}
			}
		}
	}
	return slices.Concat(over.patches[""], over.patches[by.name])
}

func mayBeDeployer(kind string) bool {
	return kind == "" || kind == "HelmRelease" || kind == "Application"
}

func (r patchedRelease) subject() kustomize.Subject {
	return kustomize.Subject{Name: string(r.namespace), IsNamespace: true, Files: []string{r.by.file}}
}

func (r patchedRelease) render(ctx context.Context, v view) (output, error) {
	v.subject = r.subject()
	built, err := r.over.render(ctx, v)
	if err != nil {
		return output{}, err
	}
	var out output
	for _, by := range deployersAmong(v.files(), r.by.file, built.objects) {
		isAnothers := by.name != r.by.name && slices.ContainsFunc(built.objects, func(o object) bool { return o.isCarrier() && o.name == r.by.name })
		if by.folder != r.chart.Folder || !strings.Contains(by.name, r.by.name) || isAnothers {
			continue
		}
		one := release{r.index, r.chart, by.valueFiles, cmp.Or(by.fallback, r.namespace), &by}
		more, err := one.renderFrom(ctx, v.files())
		if err != nil {
			return output{}, err
		}
		more.fillNamespace(one.namespace)
		out.objects = append(out.objects, more.objects...)
		out.faults = append(out.faults, more.faults...)
	}
	return out, nil
}

// inputs puts the overlay's own patches above the release's values.
func (r patchedRelease) inputs(j job) []input {
	oj := overlayJob{j, kustomize.SliceAfter(r.over.root(), r.over.rootAfter(j.draft), r.subject())}
	inputs := r.release.inputs(j.draft)
	for i, in := range inputs {
		isBase := func(resource kustomize.Resource) bool {
			return resource.File == in.file && oj.isShared(resource.In, in.file)
		}
		if slices.ContainsFunc(oj.Resources, isBase) {
			inputs[i].isOwn, inputs[i].isShared = false, true
		}
	}
	for _, step := range oj.Steps {
		for _, p := range step.Patches {
			kind, namespace, name := p.Subject()
			isOthers := name != "" && name != r.by.name || namespace != "" && quota.Scope(namespace) != r.namespace && step.Spec.Namespace == ""
			if mayBeDeployer(kind) && !isOthers && !oj.isShared(step, p.File) {
				inputs = append(inputs, r.inputsOf(j.draft, p)...)
			}
		}
	}
	return inputs
}

func (r patchedRelease) inputsOf(files patch.Files, p kustomize.Patch) (inputs []input) {
	if p.At != nil {
		return []input{yamlInput(files, p.File, p.At, true)}
	}
	for i, document := range p.Documents.Items() {
		at := []string{strconv.Itoa(i)}
		if document.Get("kind").Text() == "HelmRelease" {
			at = append(at, "spec", "values")
		}
		inputs = append(inputs, yamlInput(files, p.File, at, true))
	}
	return inputs
}

func (r patchedRelease) edits(j job, w wish) []edit { return r.search(j, r.inputs(j)).edits(w) }

func (r patchedRelease) moves(j job, wishes []wish) []move {
	return r.search(j, r.inputs(j)).moves(wishes)
}
