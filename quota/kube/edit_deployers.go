package kube

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// deployer is a Flux Kustomization, or one source of an Argo CD Application. It applies a folder of the repository.
type deployer struct {
	folder string
	// plan holds what it adds to the folder's objects. Its first part stands for the folder.
	plan *kustomization
	// fallbackNamespace is for objects that have none, whereas the plan's namespace replaces theirs.
	fallbackNamespace string
	// These choose the files of a folder that has no kustomization.
	recursive        bool
	include, exclude string
}

const (
	fluxGroup = "kustomize.toolkit.fluxcd.io"
	argoGroup = "argoproj.io"
)

// deployerPath matches the paths at which deployers are usually kept.
var deployerPath = regexp.MustCompile(`flux|argo|gitops|sync|appset|application|(^|/)(apps?|clusters?|ks)[/.]`)

// readDeployers also reports whether it has read every file that could hold one.
func readDeployers(repository patch.Repository, near string, scope quota.Scope) ([]deployer, bool, error) {
	var likely, others []patch.Entry
	for _, entry := range repository.Entries {
		if entry.Link || patch.LanguageOfName(entry.Path) != patch.YAML {
			continue
		}
		if deployerPath.MatchString(entry.Path) {
			likely = append(likely, entry)
		} else {
			others = append(others, entry)
		}
	}
	likely, allLikely := nearest(likely, near, scope, repository.MostRead)
	others, allOthers := nearest(others, near, scope, repository.MostRead-len(likely))
	entries := slices.Concat(likely, others)
	texts, err := repository.Read(entries)
	if err != nil {
		return nil, false, err
	}
	var deployers []deployer
	for i, text := range texts {
		deployers = append(deployers, deployersIn(entries[i].Path, text)...)
	}
	return deployers, allLikely && allOthers, nil
}

func deployersIn(file string, text []byte) []deployer {
	if !bytes.Contains(text, []byte(fluxGroup)) && !bytes.Contains(text, []byte(argoGroup)) {
		return nil
	}
	var deployers []deployer
	for _, object := range objectsIn(documentsOf(text)) {
		group := groupOf(object.Get("apiVersion").Text())
		kind := object.Get("kind").Text()
		spec := object.Get("spec")
		switch {
		case group == fluxGroup && kind == "Kustomization":
			deployers = append(deployers, fluxDeployers(file, spec)...)
		case group == argoGroup && kind == "Application":
			deployers = append(deployers, argoDeployers(file, spec, nil)...)
		case group == argoGroup && kind == "ApplicationSet":
			for _, element := range generatedElements(spec) {
				deployers = append(deployers, argoDeployers(file, spec.Get("template", "spec"), element)...)
			}
		}
	}
	return deployers
}

func fluxDeployers(file string, spec *patch.Node) []deployer {
	if spec.Get("path") == nil && spec.Get("sourceRef") == nil {
		return nil // it is only a patch to one
	}
	folder := folderFromTop(spec.Get("path").Text())
	namespace := fillIn(spec.Get("targetNamespace"), nil)
	// Every repository has a top folder, so that path is more often a tenant's own repository than this one.
	source := spec.Get("sourceRef", "name").Text()
	mayBeOtherRepository := folder == "." && source != "" && source != "flux-system"
	return []deployer{{
		folder:    folder,
		plan:      deployerPlan(file, folder, namespace, spec),
		recursive: !mayBeOtherRepository,
	}}
}

// argoDeployers reads an Application's spec. The element fills in that of an ApplicationSet's template.
func argoDeployers(file string, spec, element *patch.Node) []deployer {
	sources := spec.Get("sources").Items()
	if len(sources) == 0 {
		sources = []*patch.Node{spec.Get("source")}
	}
	var deployers []deployer
	for _, source := range sources {
		if source.Get("path") == nil {
			continue // a chart from a registry, or a source of values
		}
		folder := folderFromTop(fillIn(source.Get("path"), element))
		namespace := fillIn(source.Get("kustomize", "namespace"), element)
		deployers = append(deployers, deployer{
			folder:            folder,
			plan:              deployerPlan(file, folder, namespace, source.Get("kustomize")),
			fallbackNamespace: fillIn(spec.Get("destination", "namespace"), element),
			recursive:         source.Get("directory", "recurse").Text() == "true",
			include:           fillIn(source.Get("directory", "include"), element),
			exclude:           fillIn(source.Get("directory", "exclude"), element),
		})
	}
	return deployers
}

// generatedElements gives the elements of an ApplicationSet's lists, and nil for each generator of another sort.
func generatedElements(spec *patch.Node) []*patch.Node {
	var elements []*patch.Node
	for _, generator := range spec.Get("generators").Items() {
		listed := generator.Get("list", "elements").Items()
		if len(listed) == 0 {
			elements = append(elements, nil)
		}
		elements = append(elements, listed...)
	}
	return elements
}

var placeholder = regexp.MustCompile(`\{\{\s*\.?([\w.-]+)\s*\}\}`)

// fillIn replaces the placeholders for which an element has a value. The others stay, so that the text equals no
// namespace and no folder.
func fillIn(value, element *patch.Node) string {
	if value.Mapping() {
		return "{{}}" // YAML takes {{ name }} without quotes for a mapping
	}
	return placeholder.ReplaceAllStringFunc(value.Text(), func(written string) string {
		key := placeholder.FindStringSubmatch(written)[1]
		filling := element.Get(strings.Split(key, ".")...)
		if !filling.Scalar() {
			return written
		}
		return filling.Text()
	})
}

func folderFromTop(written string) string {
	return path.Clean(strings.TrimLeft(written, "/"))
}

// deployerPlan reads the patches and components, which Flux and Argo CD write as kustomize does.
func deployerPlan(file, folder, namespace string, options *patch.Node) *kustomization {
	parts := slices.Concat(
		[]part{{kind: resourcePart, path: folder}},
		parseParts(componentPart, folder, options, "components"),
		parseParts(patchPart, folder, options, "patchesStrategicMerge", "patches", "patchesJson6902"),
	)
	if namespace != "" {
		parts = append(parts, part{kind: namespacePart})
	}
	return &kustomization{file: file, namespace: namespace, parts: parts}
}
