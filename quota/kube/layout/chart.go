package layout

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/helm"
	"github.com/quotabot/quotabot/quota/patch"
)

// release is a chart whose templates are in the repository, with some files of values.
type release struct {
	index     *Index
	chart     *helm.Chart
	files     []string // each over those before it, and all over the chart's own
	namespace quota.Scope
	by        *deployer // nil if the files were matched by their names
}

func (x *Index) isChart(folder string) bool {
	_, exists := x.Find(path.Join(folder, helm.ChartFile))
	return exists
}

// isInChart reports whether a file is a chart's template, or its defaults.
func (x *Index) isInChart(name string) bool {
	folder, _, _ := strings.Cut("/"+name, "/templates/")
	return x.isChart(path.Clean("./"+folder)) || path.Base(name) == helm.ValuesFile && x.isChart(path.Dir(name))
}

// findCharts takes those that give limits.
func (x *Index) findCharts(deployers []deployer) {
	var charts []*helm.Chart
	isWithin := map[string]bool{}
	for _, name := range x.files {
		if path.Base(name) != helm.ChartFile {
			continue
		}
		if chart := helm.Load(x, path.Dir(name)); chart != nil && slices.ContainsFunc(filesOf(chart), x.hasLimits) {
			charts = append(charts, chart)
			for _, sub := range chart.All()[1:] {
				isWithin[sub.Folder] = true
			}
		}
	}
	for _, chart := range charts {
		before := len(x.deployments)
		isDeployed := false
		for _, d := range deployers {
			if d.folder == chart.Folder {
				x.addDeployed(release{x, chart, d.valueFiles, cmp.Or(d.fallback, x.ownerOf(d.file)), &d})
				isDeployed = true
			}
		}
		if !isDeployed && !isWithin[chart.Folder] {
			x.guessReleases(chart)
		}
		installer := x.installerOf(chart.Folder, patch.ByHelm, isDeployed)
		for _, d := range x.deployments[before:] {
			d.unprovable = installer
		}
	}
}

func filesOf(chart *helm.Chart) (files []string) {
	for _, c := range chart.All() {
		files = slices.Concat(files, c.Templates, []string{path.Join(c.Folder, helm.ChartFile), path.Join(c.Folder, helm.ValuesFile), path.Join(c.Folder, helm.SchemaFile)})
	}
	return files
}

func (x *Index) addRelease(r release, place string) { x.add(r.deployment(place)) }

func (r release) deployment(place string) *deployment {
	reads := slices.Concat(filesOf(r.chart), r.files)
	for _, name := range r.files {
		reads = append(reads, r.index.Resolve(name))
	}
	if r.by != nil {
		reads = append(reads, r.by.file)
	}
	slices.Sort(reads)
	return &deployment{layout: r, place: place, method: patch.ByHelm, reads: slices.Compact(reads), namespace: r.namespace, mayCompute: true}
}

// guessReleases is for a chart that a command installs, which only that command could tell for sure. Each file of values
// that bears on its limits counts as a release, and so does the chart by itself.
func (x *Index) guessReleases(chart *helm.Chart) {
	own := path.Join(chart.Folder, helm.ValuesFile)
	x.addRelease(release{index: x, chart: chart, namespace: x.ownerOf(own)}, own)
	files := x.valueFilesFor(chart)
	bases := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !isBase(name) })
	isFile := map[string]bool{}
	for _, name := range files {
		isFile[name] = true
	}
	for _, name := range files {
		r := release{index: x, chart: chart, files: layersBelow(name, bases, isFile), namespace: x.ownerOf(name)}
		if len(r.files) > 0 {
			r.namespace = cmp.Or(r.namespace, x.ownerOf(r.files[len(r.files)-1]))
		}
		r.files = append(r.files, name)
		if !isBase(name) || len(bases) == len(files) {
			x.addRelease(r, name)
		}
	}
}

// layersBelow lists the files that Helm would usually get before one: the common ones, and team.yaml for team-prod.yaml.
func layersBelow(name string, bases []string, isFile map[string]bool) []string {
	if isBase(name) {
		return nil
	}
	layers := slices.DeleteFunc(slices.Clone(bases), func(base string) bool {
		around := path.Dir(base)
		if baseFolder.MatchString(path.Base(around)) {
			around = path.Dir(around)
		}
		return !patch.Within(name, around)
	})
	for i, char := range stem(name) {
		if shorter := path.Join(path.Dir(name), stem(name)[:i]+path.Ext(name)); strings.ContainsRune("-._", char) && isFile[shorter] {
			layers = append(layers, shorter)
		}
	}
	return layers
}

var valueUse = regexp.MustCompile(`\.Values\.(\w+)|\.Values "([\w-]+)"`)

// valueFilesFor goes by their keys, of which one must be read by a template of limits. A namespace's file may also have none yet.
func (x *Index) valueFilesFor(chart *helm.Chart) []string {
	isUsed := map[string]bool{}
	for _, sub := range chart.Subcharts {
		isUsed[sub.Key] = true
	}
	for _, name := range slices.DeleteFunc(filesOf(chart), func(name string) bool { return !x.hasLimits(name) && path.Ext(name) != ".tpl" }) {
		text, _ := x.Text(name)
		for _, use := range valueUse.FindAllSubmatch(text, -1) {
			isUsed[string(use[1])+string(use[2])] = true
		}
	}
	var fitting, empty []string
	hasFitting := map[string]bool{}
	for _, name := range x.files {
		if patch.LanguageOfName(name) != patch.YAML || !x.mayBeValuesOf(chart, name) {
			continue
		}
		values := documentsOf(x, name).Get("0")
		switch {
		case values.Get("kind") != nil || values.List():
		case slices.ContainsFunc(values.Keys(), func(key string) bool { return isUsed[key] }):
			fitting = append(fitting, name)
			hasFitting[pattern(name, x.ownerOf(name))] = true
		case x.ownerOf(name) != "":
			empty = append(empty, name)
		}
	}
	return append(fitting, slices.DeleteFunc(empty, func(name string) bool {
		return !hasFitting[pattern(name, x.ownerOf(name))] && x.site.Named[name] == nil && !strings.Contains(name, "values")
	})...)
}

// pattern is a path without its namespace.
func pattern(name string, namespace quota.Scope) string {
	if namespace == "" {
		return name
	}
	return strings.ReplaceAll(name, string(namespace), "*")
}

func (x *Index) mayBeValuesOf(chart *helm.Chart, name string) bool {
	folder := path.Dir(name)
	isOtherCharts := folder != chart.Folder && x.isChart(folder)
	isForTests := (path.Base(folder) == "ci" || path.Base(folder) == "tests") && x.isChart(path.Dir(folder))
	isOfSomethingElse := path.Base(name) == helm.ChartFile || x.planOf(name) != nil || x.isInChart(name) || x.has(name, "\nkind: ")
	return !isOtherCharts && !isOfSomethingElse && (x.site.Named[name] != nil || !isForTests && !undeployedPath.MatchString(name))
}

func (r release) render(ctx context.Context, v view) (output, error) {
	if r.by != nil {
		r.by = new(r.by.in(v))
	}
	return r.renderFrom(ctx, v.files())
}

func (r release) renderFrom(ctx context.Context, files patch.Files) (output, error) {
	wanted := helm.Release{Name: cmp.Or(string(r.namespace), path.Base(r.chart.Folder)), Namespace: string(r.namespace)}
	for _, name := range r.files {
		wanted.Values = append(wanted.Values, documentsOf(files, name).Get("0"))
	}
	if r.by != nil {
		wanted.Name = r.by.release
		wanted.Values = slices.Concat(wanted.Values, []*patch.Node{asValues(r.by.inline)}, parametersAsValues(r.by.parameters))
	}
	pages, faults, err := r.chart.Render(ctx, files, wanted)
	out := output{faults: faults}
	for _, page := range pages {
		documents, invalid := patch.Parse([]byte(page.Text))
		switch {
		case !page.Failed && invalid == nil:
			out.objects = append(out.objects, objectsIn(documents)...)
		case r.index.hasLimits(page.Template):
			return output{}, &patch.UnpatchableError{Obstacle: patch.Broken, File: page.Template}
		default:
			out.objects = append(out.objects, object{objectID: objectID{kind: "the template", name: page.Template}, Node: patch.Scalar(page.Text)})
		}
	}
	return out, err
}

// parametersAsValues reads those that Argo CD or Helmfile gives Helm with --set.
func parametersAsValues(parameters *patch.Node) (layers []*patch.Node) {
	for _, parameter := range parameters.Items() {
		value := patch.Nested(SplitPath(parameter.Get("name").Text()), patch.Literal(parameter.Get("value").Text()))
		documents, _ := patch.Parse([]byte(patch.Document(value)))
		layers = append(layers, documents.Get("0"))
	}
	return layers
}

// inputs lists its values, the weakest first.
func (r release) inputs(files patch.Files) []input {
	var inputs []input
	for _, c := range slices.Backward(r.chart.All()) {
		in := yamlInput(files, path.Join(c.Folder, helm.ValuesFile), []string{"0"}, false)
		in.isShared = c != r.chart || r.namespace != "" && (len(r.files) > 0 || r.by != nil)
		inputs = append(inputs, in)
	}
	for i, name := range r.files {
		isOwn := r.namespace != "" && (r.index.ownerOf(name) == r.namespace || i == len(r.files)-1 && mentions(name, r.namespace))
		in := yamlInput(files, name, []string{"0"}, isOwn)
		in.isShared = !isOwn && r.namespace != "" && (isBase(name) || tierName.MatchString(name))
		inputs = append(inputs, in)
	}
	hasOwnFile := slices.ContainsFunc(inputs, func(in input) bool { return in.isOwn })
	if r.by == nil || r.by.values == nil || r.by.inline == nil && hasOwnFile {
		return inputs
	}
	return append(inputs, yamlInput(files, r.by.file, r.by.values, true))
}

func (r release) edits(j job, w wish) []edit {
	inputs := r.inputs(j.draft)
	var parameters []edit
	if r.by != nil && r.by.parameters != nil {
		parameters = newValueSearch(j, []input{yamlInput(j.draft, r.by.file, r.by.parametersAt, true)}).ownEdits(w)
	}
	return slices.Concat(parameters, r.search(j, inputs).edits(w))
}

// withDefault matches a key of which a template says what holds without it.
var withDefault = regexp.MustCompile(`\.(\w+)\s*\|\s*default\b|\bdefault\s+\S+\s+[$\w]*\.(\w+)`)

func (r release) search(j job, inputs []input) valueSearch {
	s := newValueSearch(j, inputs)
	s.optional = j.keysIn(filesOf(r.chart), withDefault)
	return s
}

func (r release) moves(j job, wishes []wish) []move {
	return newValueSearch(j, r.inputs(j.draft)).moves(wishes)
}
