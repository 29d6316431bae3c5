package helm

import (
	"context"
	"errors"
	"path"
	"strings"
	"text/template"

	"github.com/quotabot/quotabot/quota/patch"
)

// Release is one installation of a chart.
type Release struct {
	Name, Namespace string
	Values          []*patch.Node // each over those before it, and all over the chart's own
}

// Output is what one template gives.
type Output struct {
	Template string
	Text     string
	Failed   bool // as it does where it needs a secret that is not in the repository
}

// rendering is one run of a chart's templates.
type rendering struct {
	budget
	files     patch.Files
	release   Release
	templates *template.Template
	pages     []page
	faults    []patch.Fault
}

// page is a template that gives objects, and what it sees.
type page struct {
	file, name string
	scope      table
}

// Render also lists the rules of the chart's schema that the values break. It gives an *UnpatchableError if no
// template can be run, or if they go past the limits of size and time.
func (c *Chart) Render(ctx context.Context, files patch.Files, release Release) ([]Output, []patch.Fault, error) {
	refusal := &patch.UnpatchableError{Obstacle: patch.Broken, File: path.Join(c.Folder, ChartFile)}
	r := &rendering{budget: budget{stopped: ctx.Err}, files: files, release: release}
	r.templates = template.New("").Option("missingkey=zero").Funcs(r.functions())
	values := table{}
	for _, layer := range release.Values {
		more, err := tableOf(layer)
		if err != nil {
			return nil, nil, refusal
		}
		overlay(values, more)
	}
	if r.add(c, c.metadata.Name, values) != nil {
		return nil, nil, refusal
	}
	meterAll(r.templates)
	var outputs []Output
	for _, p := range r.pages {
		text, err := r.execute(r.templates, p.name, p.scope)
		if r.isSpent {
			refusal.Obstacle = patch.TooLarge
			return nil, nil, refusal
		}
		outputs = append(outputs, Output{Template: p.file, Text: strings.ReplaceAll(text, "<no value>", ""), Failed: err != nil})
	}
	return outputs, r.faults, nil
}

// add parses the templates of a chart and of those within it. A name is the chart's path among them.
func (r *rendering) add(c *Chart, name string, values table) error {
	text, _ := r.files.Text(path.Join(c.Folder, ValuesFile))
	documents, err := patch.Parse(text)
	if err != nil {
		return err
	}
	defaults, err := tableOf(documents.Get("0"))
	if err != nil {
		return err
	}
	fillIn(values, defaults)
	for _, sub := range c.Subcharts {
		if isSwitchedOff(values, sub.condition) {
			continue
		}
		own := tableAt(values, sub.Key)
		if global, isSet := values["global"].(table); isSet {
			overlay(tableAt(own, "global"), global)
		}
		if err := r.add(sub.Chart, name+"/charts/"+sub.Key, own); err != nil {
			return err
		}
	}
	r.checkValues(c, values)
	for _, file := range c.Templates {
		if err := r.addTemplate(c, file, name, values); err != nil {
			return err
		}
	}
	return nil
}

func (r *rendering) addTemplate(c *Chart, file, chartName string, values table) error {
	const largest = 1 << 20
	text, _ := r.files.Text(file)
	if len(text) > largest {
		return errors.New("the template is too large")
	}
	name := path.Join(chartName, strings.TrimPrefix(file, c.Folder+"/"))
	if _, err := r.templates.New(name).Parse(string(text)); err != nil {
		return err
	}
	if strings.HasPrefix(path.Base(file), "_") || c.metadata.Type == "library" {
		return nil
	}
	r.pages = append(r.pages, page{file, name, table{
		"Values":       values,
		"Chart":        c.metadata,
		"Release":      table{"Name": r.release.Name, "Namespace": r.release.Namespace, "Service": "Helm", "IsInstall": true, "IsUpgrade": false, "Revision": 1},
		"Template":     table{"Name": name, "BasePath": chartName + "/templates"},
		"Capabilities": table{"KubeVersion": table{"Version": "v1.34.0", "GitVersion": "v1.34.0", "Major": "1", "Minor": "34"}, "APIVersions": everyAPI{}},
		"Files":        chartFiles{r.files, c.Folder},
	}})
	return nil
}

// everyAPI is a cluster that has whatever a chart asks for, since a quota that it lacks would not be live.
type everyAPI struct{}

// Has is for templates.
func (everyAPI) Has(string) bool { return true }

// chartFiles lets a template read the files of its own chart.
type chartFiles struct {
	files  patch.Files
	folder string
}

// Get is for templates.
func (c chartFiles) Get(name string) string {
	text, _ := c.files.Text(path.Join(c.folder, path.Clean("/"+name)))
	return string(text)
}

// Glob is for templates, and takes only a plain pattern.
func (c chartFiles) Glob(pattern string) map[string][]byte {
	found := map[string][]byte{}
	for _, entry := range c.files.Below(c.folder) {
		name := strings.TrimPrefix(entry.Path, c.folder+"/")
		if matches, _ := path.Match(strings.ReplaceAll(pattern, "**", "*"), name); matches {
			found[name] = []byte(c.Get(name))
		}
	}
	return found
}
