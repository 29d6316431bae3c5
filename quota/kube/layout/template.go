package layout

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota/patch"
)

// template is an OpenShift Template, perhaps with the file that "oc process --param-file" gets.
type template struct{ file, parameters string }

func isParameterFile(name string) bool {
	return slices.Contains([]string{".env", ".params", ".param", ".properties"}, path.Ext(name))
}

var (
	parameterUse = regexp.MustCompile(`\$\{\{?(\w+)\}?\}`)
	assignment   = regexp.MustCompile(`(?m)^[ \t]*(\w+)[ \t]*=[ \t]*["']?(.*?)["']?[ \t]*\r?$`)
)

// addTemplate reports whether a file is one.
func (x *Index) addTemplate(name string) bool {
	if !x.has(name, "Template") || documentsOf(x, name).Get("0", "kind").Text() != "Template" {
		return false
	}
	declared := template{file: name}.values(x)
	isUsed := false
	for _, other := range x.files {
		if !isParameterFile(other) {
			continue
		}
		given := assignmentsIn(x, other)
		isUnknown := func(key string) bool { _, isDeclared := declared[key]; return !isDeclared }
		if len(given) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(given)), isUnknown) {
			x.add(&deployment{layout: template{name, other}, place: other, method: patch.ByTemplate, reads: []string{name, other}, namespace: x.ownerOf(other)})
			isUsed = true
		}
	}
	if !isUsed {
		x.add(&deployment{layout: template{file: name}, place: name, method: patch.ByTemplate, reads: []string{name}, namespace: x.ownerOf(name)})
	}
	return true
}

func assignmentsIn(files patch.Files, name string) map[string]string {
	values := map[string]string{}
	text, _ := files.Text(name)
	for _, match := range assignment.FindAllSubmatch(text, -1) {
		values[string(match[1])] = string(match[2])
	}
	return values
}

// values has each parameter. It is empty for one that gets its value elsewhere.
func (t template) values(files patch.Files) map[string]string {
	values := map[string]string{}
	for _, parameter := range documentsOf(files, t.file).Get("0", "parameters").Items() {
		values[parameter.Get("name").Text()] = parameter.Get("value").Text()
	}
	maps.Copy(values, assignmentsIn(files, t.parameters))
	return values
}

func (t template) render(_ context.Context, v view) (output, error) {
	values := t.values(v.files())
	fillIn := func(text string) string {
		return parameterUse.ReplaceAllStringFunc(text, func(use string) string { return cmp.Or(values[strings.Trim(use, "${}")], use) })
	}
	objects := objectsIn(documentsOf(v.files(), t.file).Get("0", "objects").Replace(fillIn))
	for i, o := range objects {
		objects[i].at = append([]string{"0", "objects"}, o.at...)
		if parameterUse.FindString(o.Get("metadata", "namespace").Text()) != "" {
			objects[i].namespace = "" // it is given when the template is processed
		}
	}
	return output{objects: objects}, nil
}

// edits changes the parameter. If other lines have that too, it writes the value in its place.
func (t template) edits(j job, w wish) []edit {
	var edits []edit
	documents := documentsOf(j.draft, t.file)
	written := w.valueIn(documents.Get(w.object.at...)).Text()
	if use := parameterUse.FindStringSubmatch(written); use != nil {
		values := t.values(j.draft)
		for _, text := range w.spellings(values[use[1]]) {
			edits = append(edits, t.setParameter(documents, use[1], text))
		}
	}
	if t.parameters != "" {
		return edits // the template is for everybody
	}
	return append(edits, inYAML(t.file, func(file *patch.File) error { return setLine(file, w.object.at, w) }))
}

func (t template) setParameter(documents *patch.Node, name, text string) edit {
	if t.parameters != "" {
		return func(draft *patch.Draft) error { return assign(draft, t.parameters, name, text) }
	}
	index := slices.IndexFunc(documents.Get("0", "parameters").Items(), func(p *patch.Node) bool { return p.Get("name").Text() == name })
	at := []string{"0", "parameters", strconv.Itoa(index)}
	return inYAML(t.file, func(file *patch.File) error {
		file.Tie(slices.Concat(at, []string{"value"}), slices.Concat(at, []string{"name"}))
		return file.Set(slices.Concat(at, []string{"value"}), patch.Quantity(text), patch.Last) // a parameter is always a string
	})
}

// assign sets NAME=VALUE in a file of such lines.
func assign(draft *patch.Draft, name, key, value string) error {
	file, err := draft.OpenPlain(name)
	if err != nil {
		return err
	}
	text := string(file.Text())
	for _, at := range slices.Backward(assignment.FindAllStringSubmatchIndex(text, -1)) {
		if text[at[2]:at[3]] == key {
			file.Rewrite([]byte(text[:at[4]] + value + text[at[5]:]))
			return nil
		}
	}
	end := "\n"
	if strings.Contains(text, "\r\n") {
		end = "\r\n"
	}
	file.Rewrite([]byte(strings.TrimRight(text, "\r\n") + end + key + "=" + value + end))
	return nil
}
