package kustomize

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/quotabot/quotabot/quota/patch"
)

// The limits of one build.
const (
	mostFiles = 5000
	mostBytes = 16 << 20
	deepest   = 30
)

// Slice is as much of a root as bears on a subject, ready to be built.
type Slice struct {
	Steps     []*Step    // the innermost first, which is the order in which their patches are applied
	Resources []Resource // the files of objects
	// Gaps are the resources and generators that were left out, since they are remote or need a program.
	Gaps []Gap

	focus *focus
	graph *Graph
	copy  map[string][]byte // what kustomize gets to see
	top   string
	size  int
	err   error
}

// Step is a plan, at one place in a build.
type Step struct {
	*Plan
	Outer *Step // the one that takes it in, or nil

	folder    string // in the copy
	isWhole   bool   // nothing below it is cut
	isPartial bool   // some of its objects are missing
}

// Resource is a file of objects, and the step that takes it in.
type Resource struct {
	File string
	In   *Step
}

// Gap is something that a plan's file names, and that cannot be followed.
type Gap struct {
	File, Written string
	Obstacle      patch.Obstacle
}

// SliceBefore cuts a root as it is before a patch.
func SliceBefore(before, after Root, subject Subject) *Slice {
	return newFocus(before, after, subject).slice(before)
}

// SliceAfter cuts it in the same way, as the patch leaves it.
func SliceAfter(before, after Root, subject Subject) *Slice {
	return newFocus(before, after, subject).slice(after)
}

func (f *focus) slice(root Root) *Slice {
	s := &Slice{focus: f, graph: root.Graph, copy: map[string][]byte{}}
	s.top = s.addPlan(root.Plan, nil).folder
	return s
}

func (s *Slice) refuse(obstacle patch.Obstacle, file string) {
	if s.err == nil {
		s.err = &patch.UnpatchableError{Obstacle: obstacle, File: file}
	}
}

func (s *Slice) write(name string, text []byte, origin string) {
	s.copy[name] = text
	s.size += len(text)
	if len(s.copy) > mostFiles || s.size > mostBytes {
		s.refuse(patch.TooLarge, origin)
	}
}

// addPlan copies a plan and what it takes in. Only the fields that are named here reach kustomize.
func (s *Slice) addPlan(p *Plan, outer *Step) *Step {
	step := &Step{Plan: p, Outer: outer, isWhole: outer != nil && outer.isWhole || s.focus.needsWhole(p)}
	// The copy is as deep as the real folder, so that a path which leads up from it stays apart from other plans'.
	step.folder = "/" + strconv.Itoa(len(s.copy)) + strings.Repeat("/d", 1+strings.Count(p.Folder, "/"))
	file := path.Join(step.folder, FileNames[0])
	s.copy[file] = nil
	if step.depth() > deepest {
		s.refuse(patch.Broken, p.File)
		return step
	}
	written := p.Spec
	spec := types.Kustomization{
		TypeMeta: types.TypeMeta{Kind: written.Kind}, Namespace: written.Namespace, NamePrefix: written.NamePrefix, NameSuffix: written.NameSuffix,
		Labels: slices.Clone(written.Labels), CommonAnnotations: written.CommonAnnotations, GeneratorOptions: written.GeneratorOptions,
		Configurations: written.Configurations, Crds: written.Crds, OpenAPI: written.OpenAPI,
		MetaData: &types.ObjectMeta{Name: "copy"}, // since kustomize refuses an empty one
	}
	if labels := written.CommonLabels; labels != nil { //nolint:staticcheck // kustomize would print a warning for it
		spec.Labels = append(spec.Labels, types.Label{Pairs: labels, IncludeSelectors: true})
	}
	step.isPartial = p.IsComponent() && outer != nil && outer.isPartial
	parts := p.Parts
	if !step.isWhole {
		parts = s.focus.partsThatMatter(p)
		step.isPartial = step.isPartial || len(parts) < len(p.Parts)
	}
	for _, part := range parts {
		s.addPart(step, part, &spec)
	}
	s.addGenerators(step, &spec)
	s.addPatches(step, &spec)
	s.addTransformers(step, &spec)
	s.addInputs(step, slices.Concat(written.Configurations, written.Crds, []string{written.OpenAPI["path"]}))
	text, _ := yaml.Marshal(spec) // it has been read as YAML
	s.write(file, text, p.File)
	s.Steps = append(s.Steps, step)
	return step
}

func (s *Step) depth() int {
	if s == nil {
		return 0
	}
	return 1 + s.Outer.depth()
}

func (s *Slice) addPart(step *Step, part Part, spec *types.Kustomization) {
	isComponent := part.Key == ComponentsKey
	if s.err != nil {
		return
	}
	if plan := s.graph.At(part.Path); plan != nil {
		inner := s.addPlan(plan, step)
		step.isPartial = step.isPartial || inner.isPartial
		way, _ := filepath.Rel(step.folder, inner.folder) // both start at the top
		if isComponent {
			spec.Components = append(spec.Components, way)
		} else {
			spec.Resources = append(spec.Resources, way)
		}
		return
	}
	text, exists := s.graph.Text(part.Path)
	obstacle := s.whyMissing(part.Path, part.Written)
	switch {
	case !exists && !isComponent && obstacle == patch.Remote:
		s.leaveOut(step, part.Written, obstacle)
	case !exists && obstacle == patch.Broken:
		s.err = &patch.UnpatchableError{Obstacle: obstacle, File: step.File, Name: part.Written}
	case !exists || isComponent || patch.CheckAliases(text) != nil:
		s.refuse(obstacle, step.File)
	default:
		name := strconv.Itoa(len(s.copy)) + ".yaml"
		if !step.isWhole {
			text = s.focus.documentsOf(part.Path, text)
			step.isPartial = true
		}
		s.write(path.Join(step.folder, name), text, step.File)
		spec.Resources = append(spec.Resources, name)
		s.Resources = append(s.Resources, Resource{part.Path, step})
	}
}

// whyMissing takes what lies in no folder of the repository to be elsewhere, as at a URL or in a submodule.
func (s *Slice) whyMissing(name, written string) patch.Obstacle {
	if strings.Contains(written, ":") || !filepath.IsLocal(name) || len(s.graph.Below(path.Dir(name))) == 0 {
		return patch.Remote
	}
	return patch.Broken
}

// leaveOut is only for what adds objects, and so changes none of the others.
func (s *Slice) leaveOut(step *Step, written string, obstacle patch.Obstacle) {
	s.Gaps = append(s.Gaps, Gap{step.File, written, obstacle})
	step.isPartial = true
}

// addGenerators keeps the ConfigMaps, from which a replacement may take a limit. Secrets are never read.
func (s *Slice) addGenerators(step *Step, spec *types.Kustomization) {
	written := step.Spec
	for _, generator := range written.Generators {
		s.leaveOut(step, generator, patch.Plugin)
	}
	for _, chart := range written.HelmCharts {
		s.leaveOut(step, chart.Name, patch.Plugin)
	}
	step.isPartial = step.isPartial || len(written.SecretGenerator) > 0
	isMissing := func(source string) bool {
		_, exists := s.graph.Text(step.resolve(s.graph, source))
		return !exists
	}
	for _, generator := range written.ConfigMapGenerator {
		mayLackBase := generator.Behavior != "" && step.isPartial
		if mayLackBase || slices.ContainsFunc(sourcesOf(generator), isMissing) {
			step.isPartial = true
			continue
		}
		spec.ConfigMapGenerator = append(spec.ConfigMapGenerator, generator)
		s.addInputs(step, sourcesOf(generator))
	}
}

// addInputs copies the files that a plan names, to where kustomize will look for them.
func (s *Slice) addInputs(step *Step, inputs []string) {
	for _, written := range inputs {
		name := step.resolve(s.graph, written)
		text, exists := s.graph.Text(name)
		switch {
		case written == "":
		case !exists || strings.Contains(written, ":") || patch.CheckAliases(text) != nil:
			s.refuse(s.whyMissing(name, written), step.File)
		default:
			s.write(path.Join(step.folder, written), text, step.File)
		}
	}
}

// addTransformers leaves out the replacements that may lack their source, unless they are about limits or namespaces.
func (s *Slice) addTransformers(step *Step, spec *types.Kustomization) {
	for _, replacement := range step.Spec.Replacements {
		text, _ := yaml.Marshal(replacement) // it has been read as YAML
		if replacement.Path != "" {
			text, _ = s.graph.Text(step.resolve(s.graph, replacement.Path))
		}
		if !step.isPartial || limitField.Match(text) || bytes.Contains(text, []byte("metadata.namespace")) {
			spec.Replacements = append(spec.Replacements, replacement)
		}
	}
	s.addInputs(step, pathsOf(spec.Replacements))
	for _, written := range step.Spec.Transformers {
		found := transformersAt(s.graph, step.Folder, written, 0)
		if found.obstacle != "" {
			s.refuse(found.obstacle, step.File)
		}
		spec.Transformers = append(spec.Transformers, found.texts...)
		s.addInputs(step, found.inputs)
	}
}
