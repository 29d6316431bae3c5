package kube

import (
	"path"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// kustomization is one kustomization.yaml.
type kustomization struct {
	file      string
	namespace string
	parts     []part // in the order in which kustomize applies them
}

type partKind int

const (
	resourcePart partKind = iota
	componentPart
	patchPart // also a transformer, or a replacement
	namespacePart
	labelsPart
)

// part is one item of a kustomization's lists.
type part struct {
	kind   partKind
	path   string      // in the repository; empty if it is written inline
	inline *patch.Node // its documents, or its labels
	target *patch.Node
}

// inclusion is one step from a file towards what is deployed: a kustomization, and the part of it that leads to the file.
type inclusion struct {
	in   *kustomization
	part int
}

// use is one way from a file to a kustomization that no other includes, innermost first.
type use []inclusion

// namespace is the one that the outermost kustomization to set any gives the file's objects.
func (u use) namespace() string {
	for _, l := range slices.Backward(u) {
		if l.in.namespace != "" {
			return l.in.namespace
		}
	}
	return ""
}

// kustomizations are those of one repository.
type kustomizations struct {
	repository patch.Repository
	byFolder   map[string]*kustomization
	includers  map[string][]inclusion // by the path of a file or folder
	documents  map[string]*patch.Node // of the patch files that have been read
}

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// readKustomizations also reports whether it has read them all.
func readKustomizations(repository patch.Repository, links patch.Links, near string, scope quota.Scope) (*kustomizations, bool, error) {
	entries := slices.DeleteFunc(slices.Clone(repository.Entries), func(e patch.Entry) bool {
		return e.Link || !slices.Contains(kustomizationNames, path.Base(e.Path))
	})
	entries, whole := nearest(entries, near, scope, repository.MostRead)
	texts, err := repository.Read(entries)
	if err != nil {
		return nil, false, err
	}
	k := &kustomizations{repository, map[string]*kustomization{}, map[string][]inclusion{}, map[string]*patch.Node{}}
	for i, text := range texts {
		root, err := patch.Parse(text)
		if err != nil {
			continue // kustomize could not build it either
		}
		if groupOf(root.Get("0", "apiVersion").Text()) == fluxGroup {
			continue // it only has the name of one
		}
		plan := parseKustomization(entries[i].Path, root.Get("0"))
		k.byFolder[path.Dir(plan.file)] = plan
		for position, p := range plan.parts {
			if p.path == "" {
				continue
			}
			target := links.Resolve(p.path)
			plan.parts[position].path = target
			k.includers[target] = append(k.includers[target], inclusion{plan, position})
		}
	}
	return k, whole && !repository.Partial, nil
}

func parseKustomization(file string, root *patch.Node) *kustomization {
	plan := &kustomization{file: file, namespace: root.Get("namespace").Text()}
	add := func(kind partKind, keys ...string) {
		plan.parts = append(plan.parts, parseParts(kind, path.Dir(file), root, keys...)...)
	}
	add(resourcePart, "resources", "bases")
	add(componentPart, "components")
	add(patchPart, "patchesStrategicMerge", "patches")
	if plan.namespace != "" {
		plan.parts = append(plan.parts, part{kind: namespacePart})
	}
	for _, item := range root.Get("labels").Items() {
		plan.parts = append(plan.parts, part{kind: labelsPart, inline: item.Get("pairs")})
	}
	if root.Get("commonLabels") != nil {
		plan.parts = append(plan.parts, part{kind: labelsPart, inline: root.Get("commonLabels")})
	}
	add(patchPart, "patchesJson6902", "replacements", "transformers")
	return plan
}

// parseParts reads the lists that a mapping has under some keys.
func parseParts(kind partKind, folder string, mapping *patch.Node, keys ...string) []part {
	var parts []part
	for _, key := range keys {
		for _, item := range mapping.Get(key).Items() {
			parts = append(parts, parsePart(kind, folder, item))
		}
	}
	return parts
}

// parsePart takes each form that an item has: a path, a patch's text, a mapping with one of those, or a replacement.
func parsePart(kind partKind, folder string, item *patch.Node) part {
	p := part{kind: kind, target: item.Get("target")}
	switch {
	case item.Get("path").Scalar():
		p.path = path.Join(folder, item.Get("path").Text())
	case item.Get("patch").Scalar():
		p.inline = documentsOf([]byte(item.Get("patch").Text()))
	case item.Get("patch").Items() != nil: // Flux's patchesJson6902
		p.inline = item.Get("patch")
	case strings.Contains(item.Text(), "\n"):
		p.inline = documentsOf([]byte(item.Text()))
	case item.Scalar():
		p.path = path.Join(folder, item.Text())
	default:
		p.inline = item
	}
	return p
}

// documentsOf is nil for a text that is not YAML, with which kustomize builds nothing.
func documentsOf(text []byte) *patch.Node {
	documents, _ := patch.Parse(text)
	return documents
}

// objectsIn lists a file's documents, and the items of those that are lists.
func objectsIn(documents *patch.Node) []*patch.Node {
	var objects []*patch.Node
	for _, document := range documents.Items() {
		objects = append(objects, document)
		objects = append(objects, document.Get("items").Items()...)
	}
	return objects
}

// usesOf also reports whether it has found them all.
func (k *kustomizations) usesOf(file string) (uses []use, whole bool) {
	const mostSteps = 10_000
	steps := 0
	var climb func(from string, below use)
	climb = func(from string, below use) {
		if len(k.includers[from]) == 0 && len(below) > 0 {
			uses = append(uses, below)
		}
		for _, l := range k.includers[from] {
			steps++
			isLoop := slices.ContainsFunc(below, func(b inclusion) bool { return b.in == l.in })
			if !isLoop && steps <= mostSteps {
				climb(path.Dir(l.in.file), append(slices.Clip(below), l))
			}
		}
	}
	climb(file, nil)
	return uses, steps <= mostSteps
}

// read gives nil for a file that the repository lacks.
func (k *kustomizations) read(file string) (*patch.Node, error) {
	documents, isRead := k.documents[file]
	entry, exists := k.repository.Find(file)
	if isRead || !exists {
		return documents, nil
	}
	texts, err := k.repository.Read([]patch.Entry{entry})
	if err != nil {
		return nil, err
	}
	k.documents[file] = documentsOf(texts[0])
	return k.documents[file], nil
}

// governing names a kustomization that picks which files of a folder are deployed, or is "".
func (k *kustomizations) governing(folder string) string {
	if k.byFolder[folder] != nil {
		return k.byFolder[folder].file
	}
	for _, entry := range k.repository.Entries {
		includers := k.includers[entry.Path]
		if len(includers) > 0 && path.Dir(entry.Path) == folder {
			return includers[0].in.file
		}
	}
	return ""
}
