// Package kustomize builds the part of a repository's kustomizations that bears on one namespace or queue. It hands
// kustomize's own library a copy in memory, in which nothing is remote and no plugin is named.
package kustomize

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/quotabot/quotabot/quota/patch"
)

// FileNames are those that a kustomization may have.
var FileNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// Plan is one kustomization, or what Flux or Argo CD adds to a folder in the same way.
type Plan struct {
	File   string
	At     []string // the path of its keys within File
	Folder string   // its paths start there
	Spec   types.Kustomization

	Parts   []Part   // its resources, and then its components
	Patches []Patch  // in the order in which they are applied
	inputs  []string // the other files that it reads
}

// Part is a file or a folder that a plan takes in.
type Part struct {
	Path    string // from the top of the repository, with links followed
	Written string
	Key     string // of the list that has it
	Index   int
}

// The keys of a kustomization's lists.
const (
	ResourcesKey  = "resources"
	ComponentsKey = "components"
	PatchesKey    = "patches"
	mergesKey     = "patchesStrategicMerge"
	operationsKey = "patchesJson6902"
)

// Patch is a strategic merge patch, or a list of JSON operations.
type Patch struct {
	File      string      // that has its text
	At        []string    // the path of that text within the plan's file; nil if it is a file of its own
	Key       string      // of the list that has it
	Documents *patch.Node // nil if it is missing, or no YAML
	Target    *types.Selector
	written   types.Patch
	text      string
}

// IsComponent reports whether the plan acts on the objects of the one that takes it in.
func (p *Plan) IsComponent() bool { return p.Spec.Kind == types.ComponentKind }

// IsDeployers reports whether the plan is a part of an object of Flux or Argo CD.
func (p *Plan) IsDeployers() bool { return len(p.At) > 1 }

// ownFiles lists what it reads apart from its parts.
func (p *Plan) ownFiles() []string {
	files := append([]string{p.File}, p.inputs...)
	for _, one := range p.Patches {
		files = append(files, one.File)
	}
	return files
}

// NewPlan reads the kustomization that a mapping is. It is nil if kustomize could not read it either.
func NewPlan(files patch.Files, file string, at []string, folder string, keys *patch.Node) *Plan {
	p := &Plan{File: file, At: at, Folder: folder}
	if yaml.Unmarshal([]byte(keys.YAML()), &p.Spec) != nil {
		return nil
	}
	p.AddParts(files, ResourcesKey, p.Spec.Resources)
	p.AddParts(files, "bases", p.Spec.Bases) //nolint:staticcheck // repositories still have it
	p.AddParts(files, ComponentsKey, p.Spec.Components)
	for i, merge := range p.Spec.PatchesStrategicMerge { //nolint:staticcheck // likewise
		if text := string(merge); strings.ContainsAny(text, "\n{") {
			p.addPatch(files, types.Patch{Patch: text}, mergesKey, strconv.Itoa(i))
		} else {
			p.addPatch(files, types.Patch{Path: text}, mergesKey)
		}
	}
	for i, one := range p.Spec.Patches {
		p.addPatch(files, one, PatchesKey, strconv.Itoa(i), "patch")
	}
	for i, one := range p.Spec.PatchesJson6902 { //nolint:staticcheck // likewise
		p.addPatch(files, one, operationsKey, strconv.Itoa(i), "patch")
	}
	for _, written := range p.inputsAsWritten(files) {
		p.inputs = append(p.inputs, p.resolve(files, written))
	}
	return p
}

func (p *Plan) resolve(files patch.Files, written string) string {
	if path.IsAbs(written) {
		return written
	}
	return files.Resolve(path.Join(p.Folder, written))
}

// AddParts adds what one of its lists names.
func (p *Plan) AddParts(files patch.Files, key string, list []string) {
	for i, written := range list {
		p.Parts = append(p.Parts, Part{Path: p.resolve(files, written), Written: written, Key: key, Index: i})
	}
}

// addPatch takes the path at which an inline one has its text.
func (p *Plan) addPatch(files patch.Files, written types.Patch, at ...string) {
	one := Patch{File: p.File, At: slices.Concat(p.At, at), Key: at[0], Target: written.Target, written: written}
	text := []byte(written.Patch)
	if written.Path != "" {
		one.File = p.resolve(files, written.Path)
		one.At = nil
		text, _ = files.Text(one.File)
	}
	one.text = string(text)
	if len(text) > 0 {
		one.Documents, _ = patch.Parse(text)
	}
	p.Patches = append(p.Patches, one)
}

// inputsAsWritten lists the files of its generators, replacements and transformers.
func (p *Plan) inputsAsWritten(files patch.Files) []string {
	inputs := slices.Concat(p.Spec.Configurations, p.Spec.Crds, pathsOf(p.Spec.Replacements))
	if schema := p.Spec.OpenAPI["path"]; schema != "" {
		inputs = append(inputs, schema)
	}
	for _, generator := range p.Spec.ConfigMapGenerator {
		inputs = append(inputs, sourcesOf(generator)...)
	}
	for _, written := range p.Spec.Transformers {
		found := transformersAt(files, p.Folder, written, 0)
		inputs = slices.Concat(inputs, found.files, found.inputs)
	}
	return inputs
}

func pathsOf(replacements []types.ReplacementField) (paths []string) {
	for _, replacement := range replacements {
		if replacement.Path != "" {
			paths = append(paths, replacement.Path)
		}
	}
	return paths
}

func sourcesOf(generator types.ConfigMapArgs) []string {
	sources := slices.Clone(generator.EnvSources)
	if generator.EnvSource != "" {
		sources = append(sources, generator.EnvSource)
	}
	for _, source := range generator.FileSources {
		sources = append(sources, source[strings.Index(source, "=")+1:])
	}
	return sources
}

// IsOperations reports whether it is a list of JSON operations.
func (p Patch) IsOperations() bool { return p.Documents.Get("0").List() }

// Subject is the object that a patch is written for, by what it names. A field is empty if it may be any.
func (p Patch) Subject() (kind, namespace, name string) {
	if p.Target != nil {
		return literal(p.Target.Kind), literal(p.Target.Namespace), literal(p.Target.Name)
	}
	if len(p.Documents.Items()) != 1 {
		return "", "", ""
	}
	object := p.Documents.Get("0")
	return object.Get("kind").Text(), object.Get("metadata", "namespace").Text(), object.Get("metadata", "name").Text()
}

// literal is empty for a pattern that may match several names.
func literal(pattern string) string {
	if strings.ContainsAny(pattern, `*+?|[(\^$`) {
		return ""
	}
	return pattern
}
