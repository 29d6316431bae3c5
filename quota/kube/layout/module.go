package layout

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota/kube/layout/internal/terraform"
	"github.com/quotabot/quotabot/quota/patch"
)

// module is a root module of Terraform, with its files of variables.
type module struct {
	folder    string
	variables []string // each over those before it
	files     []string // of all of its modules
	data      []string // that it may read with file()
	isVariant bool     // its last file of variables has to be named with -var-file
}

// findModules takes those that no other calls, and that have limits.
func (x *Index) findModules() {
	var folders, variableFiles []string
	hasLimits := false
	for _, name := range x.files {
		switch text, _ := x.Text(name); path.Ext(name) {
		case ".tf":
			folders = append(folders, path.Dir(name))
			hasLimits = hasLimits || terraform.HasLimitTypes(text) || x.site.Named[name] != nil
		case ".tfvars":
			variableFiles = append(variableFiles, name)
		}
	}
	if !hasLimits {
		return
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	modules := map[string]*terraform.Module{}
	isCalled := map[string]bool{}
	for _, folder := range folders {
		modules[folder] = terraform.Load(x, folder)
		for _, callee := range modules[folder].Callees() {
			isCalled[x.Resolve(callee)] = true
		}
	}
	for _, folder := range folders {
		if !isCalled[folder] {
			x.addModule(module{folder: folder, files: x.filesFrom(folder, modules, map[string]bool{})}, variableFiles, modules)
		}
	}
}

func (x *Index) filesFrom(folder string, modules map[string]*terraform.Module, seen map[string]bool) []string {
	if modules[folder] == nil || seen[folder] {
		return nil
	}
	seen[folder] = true
	files := slices.Clone(modules[folder].Files)
	for _, callee := range slices.Sorted(slices.Values(modules[folder].Callees())) {
		files = append(files, x.filesFrom(x.Resolve(callee), modules, seen)...)
	}
	return files
}

// addModule adds one deployment for each file of variables that has to be named with -var-file, or else a single one.
func (x *Index) addModule(m module, variableFiles []string, modules map[string]*terraform.Module) {
	mayHaveLimits := func(name string) bool {
		text, _ := x.Text(name)
		return terraform.HasLimitTypes(text) || x.site.Named[name] != nil
	}
	if !slices.ContainsFunc(m.files, mayHaveLimits) {
		return
	}
	var variants []string
	for _, name := range variableFiles {
		folder := path.Dir(name)
		switch {
		case folder == m.folder && path.Base(name) == "terraform.tfvars":
			m.variables = slices.Insert(m.variables, 0, name)
		case folder == m.folder && strings.HasSuffix(name, ".auto.tfvars"):
			m.variables = append(m.variables, name)
		case patch.Within(name, m.folder) && (folder == m.folder || modules[folder] == nil) && !undeployedPath.MatchString(name):
			variants = append(variants, name)
		}
	}
	if slices.ContainsFunc(m.files, func(name string) bool { return x.has(name, "file(") }) {
		plan, _ := terraform.Evaluate(context.Background(), x, m.folder, m.variables) // a failure shows when it is rendered
		m.data = plan.DataFiles
	}
	installer := x.installerOf(m.folder, patch.ByTerraform, false)
	add := func(m module, place string) {
		reads := slices.Concat(m.files, m.variables, m.data)
		x.add(&deployment{layout: m, place: place, method: patch.ByTerraform, reads: reads, mayCompute: true, unprovable: installer})
	}
	if len(variants) == 0 {
		add(m, m.files[max(slices.IndexFunc(m.files, func(name string) bool { return path.Dir(name) == m.folder && mayHaveLimits(name) }), 0)])
	}
	for _, name := range variants {
		variant := m
		variant.variables = append(slices.Clone(m.variables), name)
		variant.isVariant = true
		add(variant, name)
	}
}

func (m module) render(ctx context.Context, v view) (output, error) {
	plan, err := terraform.Evaluate(ctx, v.files(), m.folder, m.variables)
	out := output{faults: plan.Faults}
	for _, r := range plan.Resources {
		if r.Manifests == nil {
			out.objects = append(out.objects, object{objectID: objectID{kind: "the resource", name: r.Address}, Node: patch.Scalar(r.Inputs)})
		}
		for _, o := range objectsIn(r.Manifests) {
			o.blocks, o.ignored = r.Origins, r.Ignored
			out.objects = append(out.objects, o)
		}
		if r.IsRemote {
			out.gap = &patch.UnpatchableError{Obstacle: patch.Remote, File: r.Origins[len(r.Origins)-1].File}
		}
	}
	return out, err
}

// withFallback matches a key of which an expression says what holds without it.
var withFallback = regexp.MustCompile(`lookup\([^,]+,\s*"([\w.-]+)"|try\(each\.value\.(\w+)`)

// search takes the blocks that make nothing but the object for the scope's own.
func (m module) search(j job, o object) valueSearch {
	var inputs []input
	for _, name := range slices.Concat(m.files, m.variables) {
		in := terraformInput(j.draft, name)
		in.isOwn = path.Ext(name) == ".tfvars" && j.ownerOf(name) == j.Scope
		in.isShared = path.Dir(name) != m.folder && path.Ext(name) == ".tf" && !mentions(name, j.Scope)
		inputs = append(inputs, in)
	}
	if m.isVariant {
		for i := range m.files {
			inputs[i].givenIn = new(inputs[len(inputs)-1])
		}
	}
	for _, name := range m.data {
		inputs = append(inputs, yamlInput(j.draft, name, []string{"0"}, j.ownerOf(name) == j.Scope))
	}
	s := newValueSearch(j, inputs)
	s.optional = j.keysIn(m.files, withFallback)
	for _, block := range o.blocks {
		i := slices.IndexFunc(inputs, func(in input) bool { return in.file == block.File })
		if block.IsRepeated || i < 0 || inputs[i].isShared {
			break
		}
		s.own = append(s.own, spot{inputs[i], block.Path})
	}
	return s
}

// edits ends with a value in the scope's own block, in place of what it refers to.
func (m module) edits(j job, w wish) []edit {
	s := m.search(j, w.object)
	edits := s.edits(w)
	for _, own := range s.own {
		for _, within := range argumentPaths(own.node(), w) {
			edits = append(edits, own.below(within).set(w.New))
		}
		if own.node().Get("yaml_body") != nil {
			edits = append(edits, inHeredoc(own.below([]string{"yaml_body"}), w))
		}
	}
	return edits
}

// inHeredoc edits a manifest that is written out as text.
func inHeredoc(at spot, w wish) edit {
	return func(draft *patch.Draft) error {
		file, err := draft.OpenPlain(at.file)
		if err != nil {
			return err
		}
		text := file.Text()
		start, end := terraform.Heredoc(text, at.path)
		inner, err := patch.Open(text[start:end])
		if err != nil {
			return &patch.UnpatchableError{Obstacle: patch.Generated, Name: "yaml_body"}
		}
		if err := setLine(inner, []string{"0"}, w); err != nil {
			return err
		}
		file.Rewrite(slices.Concat(text[:start], inner.Text(), text[end:]))
		return nil
	}
}

// argumentPaths are where a resource's block would have a line.
func argumentPaths(block *patch.Node, w wish) (paths [][]string) {
	if block.Get("manifest") != nil {
		return [][]string{append([]string{"manifest"}, w.path()...)}
	}
	for _, key := range block.Get("spec").Keys() {
		switch {
		case w.kind == quotaKind && key == "hard":
			paths = append(paths, w.path())
		case w.kind == rangeKind && block.Get("spec", key, "type").Text() == w.group:
			paths = append(paths, []string{"spec", key, terraform.ArgumentFor(w.field), string(w.resource)})
		}
	}
	return paths
}

func (m module) moves(j job, wishes []wish) []move {
	return m.search(j, wishes[0].object).moves(wishes)
}
