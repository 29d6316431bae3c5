package layout

import (
	"context"
	"path"
	"slices"
	"strconv"

	"github.com/quotabot/quotabot/quota/patch"
)

// manifests is a file that is applied as it is.
type manifests struct{ file string }

// findManifests takes the files of limits that no other deployment reads.
func (x *Index) findManifests() {
	for _, name := range x.files {
		isNamed := x.site.Named[name] != nil
		target := x.Resolve(name)
		switch {
		case !isNamed && (!isData(name) || !x.hasLimits(name)), x.isTakenIn(name), x.isTakenIn(target) && !isNamed:
		case x.graph.At(path.Dir(name)) != nil || x.isInChart(name):
		case isNamed && !x.has(name, "kind"), !isNamed && x.isDump(name):
		case x.addTemplate(name):
		case !isNamed && name == target && x.ownerOf(name) == "" && x.HasSecondName(name): // it is applied through its links
		default:
			x.addManifests(name)
		}
	}
	x.findLinkedFolders()
}

// isDump tells what kubectl has saved of a cluster, which nobody deploys.
func (x *Index) isDump(name string) bool {
	isList := x.has(name, `"items"`, "\nitems:") && x.has(name, "List")
	return isList && (patch.LanguageOfName(name) == patch.JSON || x.has(name, "uid: "))
}

// isTakenIn reports whether a file is a part of something that is rendered.
func (x *Index) isTakenIn(name string) bool {
	return slices.ContainsFunc(x.readers[name], func(d *deployment) bool { return d.method != patch.ByReading })
}

func (x *Index) addManifests(name string) {
	text, _ := x.Text(name)
	x.add(&deployment{
		layout: manifests{name}, place: name, method: patch.ByReading, reads: slices.Compact([]string{name, x.Resolve(name)}),
		namespace: x.ownerOf(name), isOutput: patch.IsGenerated(name, text),
	})
}

// findLinkedFolders adds the manifests that have a second name through a link to their folder.
func (x *Index) findLinkedFolders() {
	for _, name := range x.files {
		folder := x.Resolve(name)
		if folder == name || patch.Within(name, folder) {
			continue
		}
		for _, entry := range x.Below(folder) {
			if isData(entry.Path) && !x.isTakenIn(entry.Path) && x.hasLimits(entry.Path) {
				x.addManifests(name + entry.Path[len(folder):])
			}
		}
	}
}

func (m manifests) render(_ context.Context, v view) (output, error) {
	return output{objects: objectsIn(documentsOf(v.files(), m.file))}, nil
}

// edits replaces a link by a copy of its target, unless that is the scope's own.
func (m manifests) edits(j job, w wish) []edit {
	set := func(name string) edit {
		return inYAML(name, func(file *patch.File) error { return setLine(file, w.object.at, w) })
	}
	target := j.draft.Resolve(m.file)
	if target == m.file {
		return []edit{set(m.file)}
	}
	inCopy := func(draft *patch.Draft) error {
		if err := draft.Detach(m.file); err != nil {
			return err
		}
		return set(m.file)(draft)
	}
	if j.isOwn(target) {
		return []edit{set(target), inCopy}
	}
	return []edit{inCopy}
}

func (m manifests) additions(_ job, manifest patch.Value) []edit {
	return []edit{inYAML(m.file, func(file *patch.File) error {
		if file.Root().Get("0", "kind") == nil { // it is no file of manifests
			return &patch.UnpatchableError{Obstacle: patch.Absent, Name: "a ResourceQuota"}
		}
		return file.AddDocument(manifest)
	})}
}

// setLine meets a wish in the object at a path of a file.
func setLine(file *patch.File, at []string, w wish) error {
	written := file.Root().Get(at...)
	within := w.pathIn(written)
	if within == nil {
		return &patch.UnpatchableError{Obstacle: patch.Absent, Name: w.Name}
	}
	path := slices.Concat(at, within)
	if w.New == "" {
		return removeLine(file, at, path)
	}
	for _, naming := range namingPaths(written, within) {
		file.Tie(path, slices.Concat(at, naming))
	}
	if w.kind == rangeKind {
		file.Tie(path, slices.Concat(path[:len(path)-2], []string{"max", string(w.resource)}))
	}
	return file.Set(path, spelledLike(file.Root().Get(path[:len(path)-1]...), path[len(path)-1], w.New), patch.Last)
}

// spelledLike quotes a new number where a mapping's other values have quotes.
func spelledLike(mapping *patch.Node, key, text string) patch.Value {
	isQuoted := func(other string) bool { return mapping.Get(other).Quoted() }
	if _, err := strconv.ParseFloat(mapping.Get(key).Text(), 64); err != nil && slices.ContainsFunc(mapping.Keys(), isQuoted) {
		return patch.Quantity(text)
	}
	return patch.Literal(text)
}

// removeLine also takes out a quota that has no line left. Where it cannot, that stays and limits nothing.
func removeLine(file *patch.File, at, path []string) error {
	if err := file.Remove(path); err != nil {
		return err
	}
	mapping := path[:len(path)-1]
	if mapping[len(mapping)-1] != "hard" {
		return removeEmpty(file, mapping, len(mapping))
	}
	if len(at) == 1 && len(file.Root().Get(mapping...).Keys()) == 0 {
		index, _ := strconv.Atoi(at[0])
		file.RemoveDocument(index)
	}
	return nil
}
