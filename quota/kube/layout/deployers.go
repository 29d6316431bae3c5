package layout

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// deployer is an object of Flux, one source of an Argo CD Application, or a release in a Helmfile. It applies a folder of the repository.
type deployer struct {
	file   string
	number int // among those of its file
	folder string
	// options is the mapping that has its patches and components, and at is the path of that in the file.
	options *patch.Node
	at      []string
	// namespace replaces that of its objects, and fallback is for those that have none.
	namespace, fallback quota.Scope
	// These choose the files of a folder that has no kustomization.
	recursive        bool
	include, exclude string
	// These are for a chart.
	release    string
	valueFiles []string
	values     []string    // the path at which it has values of its own; nil if it has no place for them
	inline     *patch.Node // those values
	name       string      // of the object
	// parameters is a list of names and values, which Helm gets with --set.
	parameters   *patch.Node
	parametersAt []string
}

const (
	fluxGroup = "toolkit.fluxcd.io"
	argoGroup = "argoproj.io"
)

// deployerPath matches the names that their files usually have.
var deployerPath = regexp.MustCompile(`flux|argo|helmfile|terragrunt|gitops|sync|appset|application|^(apps?|clusters?|ks)\.`)

// deployers lists those whose folder is in this repository.
func (x *Index) deployers() []deployer {
	var all []deployer
	for _, name := range x.files {
		if isData(name) && x.has(name, fluxGroup, argoGroup) || isHelmfile(x, name) {
			all = append(all, deployersIn(x, name)...)
		}
	}
	return slices.DeleteFunc(all, func(d deployer) bool { return len(x.Below(d.folder)) == 0 })
}

func deployersIn(files patch.Files, name string) []deployer {
	if isHelmfile(files, name) {
		releases, _ := helmfileReleases(files, name)
		return placedIn(files, name, releases)
	}
	return deployersAmong(files, name, objectsIn(documentsOf(files, name)))
}

// deployersAmong takes the objects of a file, as they are written or as kustomize leaves them.
func deployersAmong(files patch.Files, name string, objects []object) []deployer {
	var found []deployer
	for _, o := range objects {
		switch {
		case !o.isCarrier():
		case o.kind == "Kustomization":
			found = append(found, fluxKustomization(o)...)
		case o.kind == "HelmRelease":
			found = append(found, fluxRelease(o)...)
		case o.kind == "Application":
			found = append(found, argoSources(o, []string{"spec"}, nil)...)
		case o.kind == "ApplicationSet":
			for _, element := range generatedElements(files, o.Get("spec")) {
				found = append(found, argoSources(o, []string{"spec", "template", "spec"}, element)...)
			}
		}
	}
	return placedIn(files, name, found)
}

// placedIn tells the deployers of a file where they stand.
func placedIn(files patch.Files, name string, found []deployer) []deployer {
	for i := range found {
		found[i].file, found[i].number = name, i
		found[i].folder = files.Resolve(found[i].folder)
	}
	return found
}

// in reads the deployer again, if a patch has changed its file.
func (d deployer) in(v view) deployer {
	if !v.isAfter || !slices.Contains(v.draft.Changed(), d.file) {
		return d
	}
	return d.readFrom(v.draft)
}

func (d deployer) readFrom(files patch.Files) deployer {
	if again := deployersIn(files, d.file); d.number < len(again) {
		return again[d.number]
	}
	return deployer{}
}

// place tells it from the others in its file.
func (d deployer) place() string {
	if d.number == 0 {
		return d.file
	}
	return d.file + " (" + strconv.Itoa(d.number+1) + ")"
}

func fluxKustomization(o object) []deployer {
	spec := o.Get("spec")
	if spec.Get("path") == nil && spec.Get("sourceRef") == nil {
		return nil // it is only a patch to one
	}
	folder := folderFromTop(spec.Get("path").Text())
	// Every repository has a top folder, so that path is more often a tenant's own repository than this one.
	if source := spec.Get("sourceRef", "name").Text(); folder == "." && source != "" && source != "flux-system" {
		return nil
	}
	return []deployer{{
		folder: folder, options: spec, at: slices.Concat(o.at, []string{"spec"}), recursive: true,
		namespace: quota.Scope(fillIn(spec.Get("targetNamespace"), nil)),
	}}
}

func fluxRelease(o object) []deployer {
	chart := o.Get("spec", "chart", "spec")
	if chart.Get("chart") == nil || chart.Get("sourceRef", "kind").Text() == "HelmRepository" {
		return nil
	}
	d := deployer{
		folder:   folderFromTop(chart.Get("chart").Text()),
		fallback: cmp.Or(quota.Scope(o.Get("spec", "targetNamespace").Text()), o.namespace),
		release:  cmp.Or(o.Get("spec", "releaseName").Text(), o.name),
		values:   slices.Concat(o.at, []string{"spec", "values"}),
		inline:   o.Get("spec", "values"),
		name:     o.name,
	}
	for _, written := range chart.Get("valuesFiles").Texts() {
		d.valueFiles = append(d.valueFiles, folderFromTop(written))
	}
	return []deployer{d}
}

// argoSources reads an Application's spec. The element fills in that of an ApplicationSet's template.
func argoSources(o object, at []string, element *patch.Node) []deployer {
	spec := o.Get(at...)
	paths := [][]string{{"source"}}
	for i := range spec.Get("sources").Items() {
		paths = append(paths, []string{"sources", strconv.Itoa(i)})
	}
	var deployers []deployer
	for _, within := range paths {
		source := spec.Get(within...)
		if source.Get("path") == nil {
			continue // a chart from a registry, or a source of values
		}
		sourceAt := slices.Concat(o.at, at, within)
		filled := func(text string) string { return fillIn(patch.Scalar(text), element) }
		d := deployer{
			folder:       folderFromTop(fillIn(source.Get("path"), element)),
			options:      source.Get("kustomize").Replace(filled),
			at:           slices.Concat(sourceAt, []string{"kustomize"}),
			namespace:    quota.Scope(fillIn(source.Get("kustomize", "namespace"), element)),
			fallback:     quota.Scope(fillIn(spec.Get("destination", "namespace"), element)),
			recursive:    source.Get("directory", "recurse").Text() == "true",
			include:      fillIn(source.Get("directory", "include"), element),
			exclude:      fillIn(source.Get("directory", "exclude"), element),
			release:      filled(cmp.Or(source.Get("helm", "releaseName").Text(), o.name)),
			values:       slices.Concat(sourceAt, []string{"helm", valuesKey(source.Get("helm"))}),
			inline:       source.Get("helm", valuesKey(source.Get("helm"))),
			name:         o.name,
			parameters:   source.Get("helm", "parameters").Replace(filled),
			parametersAt: slices.Concat(sourceAt, []string{"helm", "parameters"}),
		}
		for _, written := range source.Get("helm", "valueFiles").Texts() {
			d.valueFiles = append(d.valueFiles, valueFileOf(d.folder, filled(written)))
		}
		deployers = append(deployers, d)
	}
	return deployers
}

// valuesKey follows Argo CD, which passes over the text of values where there is a mapping of them.
func valuesKey(helm *patch.Node) string {
	if helm.Get("values") != nil && helm.Get("valuesObject") == nil {
		return "values"
	}
	return "valuesObject"
}

// valueFileOf takes $values/ and the like for the top of this repository.
func valueFileOf(chart, written string) string {
	if strings.HasPrefix(written, "$") || strings.HasPrefix(written, "/") {
		_, fromTop, _ := strings.Cut(written, "/")
		return path.Clean(fromTop)
	}
	return path.Join(chart, written)
}

// generatedElements gives the elements of an ApplicationSet's lists and folders, and nil for each generator of another sort.
func generatedElements(files patch.Files, spec *patch.Node) []*patch.Node {
	var elements []*patch.Node
	for _, generator := range spec.Get("generators").Items() {
		generated := slices.Concat(generator.Get("list", "elements").Items(), folderElements(files, generator.Get("git", "directories")))
		if len(generated) == 0 {
			elements = append(elements, nil)
		}
		elements = append(elements, generated...)
	}
	return elements
}

func folderElements(files patch.Files, rules *patch.Node) []*patch.Node {
	var elements []*patch.Node
	seen := map[string]bool{".": true}
	for _, entry := range files.Below(".") {
		for folder := path.Dir(entry.Path); rules != nil && !seen[folder]; folder = path.Dir(folder) {
			seen[folder] = true
			isTaken, isExcluded := false, false
			for _, rule := range rules.Items() {
				matches, _ := path.Match(rule.Get("path").Text(), folder)
				isTaken = isTaken || matches
				isExcluded = isExcluded || matches && rule.Get("exclude").Text() == "true"
			}
			if isTaken && !isExcluded {
				element, _ := patch.Parse(fmt.Appendf(nil, "{path: %q, path.path: %[1]q, path.basename: %q, path.basenameNormalized: %[2]q}", folder, path.Base(folder)))
				elements = append(elements, element.Get("0"))
			}
		}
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
		filling := cmp.Or(element.Get(key), element.Get(strings.Split(key, ".")...))
		if !filling.Scalar() {
			return written
		}
		return filling.Text()
	})
}

func folderFromTop(written string) string {
	return path.Clean(strings.TrimLeft(written, "/"))
}

// picksUp reports whether it takes a file or a folder that it finds below its own.
func (d deployer) picksUp(name string) bool {
	relative := strings.TrimPrefix(name, d.folder+"/")
	if path.Dir(name) != d.folder && !d.recursive || d.exclude != "" && matchesGlob(d.exclude, relative) {
		return false
	}
	isUnknown := strings.Contains(d.include, "{{")
	return d.include == "" || isUnknown || matchesGlob(d.include, relative)
}

var globToRegexp = strings.NewReplacer(`\*`, ".*", `\?`, ".", `\{`, "(?:", `\}`, ")", ",", "|", `\[!`, "[^", `\[`, "[", `\]`, "]")

// matchesGlob follows Argo CD, where a star also matches slashes, and braces list alternatives.
func matchesGlob(glob, name string) bool {
	pattern := globToRegexp.Replace(regexp.QuoteMeta(glob))
	matched, _ := regexp.MatchString("^(?:"+pattern+")$", name) // a broken glob matches nothing
	return matched
}
