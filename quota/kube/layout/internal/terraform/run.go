package terraform

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/quotabot/quotabot/quota/patch"
)

// Resource is one instance of a resource, or of a call of a module that is not in the repository.
type Resource struct {
	Address string
	// Manifests are its Kubernetes objects, as the items of one list, if it is of a type that may hold limits.
	Manifests *patch.Node
	Inputs    string   // for any other: all that goes into it, as text
	Origins   []Origin // the module calls that lead to it, and then its own block
	IsRemote  bool
	Ignored   Ignored
}

// Origin is a block, by its file and its path in that file's Tree.
type Origin struct {
	File       string
	Path       []string
	IsRepeated bool // it makes several instances
}

func originOf(b block) Origin {
	return Origin{b.file, append([]string{b.Type}, b.Labels...), isRepeated(b)}
}

// Plan is what a root module describes.
type Plan struct {
	Resources []Resource
	DataFiles []string // that its functions have read
	Faults    []patch.Fault
}

// run is one evaluation of a root module.
type run struct {
	Plan
	files     patch.Files
	root      string
	modules   map[string]*Module
	functions map[string]function.Function
	stopped   func() error
	steps     int
	refusal   *patch.UnpatchableError
}

// Evaluate takes the files of variables in the order in which they count. An error is an *UnpatchableError.
func Evaluate(ctx context.Context, files patch.Files, folder string, variableFiles []string) (Plan, error) {
	r := &run{files: files, root: folder, modules: map[string]*Module{}, stopped: ctx.Err}
	r.functions = r.allFunctions()
	inputs := map[string]cty.Value{}
	for _, file := range variableFiles {
		text, _ := files.Text(file)
		body := parse(text)
		if body == nil {
			return Plan{}, &patch.UnpatchableError{Obstacle: patch.Broken, File: file}
		}
		r.meterLoops(body)
		for name, attribute := range body.Attributes {
			inputs[name], _ = attribute.Expr.Value(nil) // it is unknown if it fails
		}
	}
	if module := r.load(folder); module != nil {
		r.instance(module, func(name string) (cty.Value, bool) {
			value, isSet := inputs[name]
			return value, isSet
		}).list()
	}
	if r.refusal != nil {
		return Plan{}, r.refusal
	}
	return r.Plan, nil
}

func (r *run) load(folder string) *Module {
	folder = r.files.Resolve(folder)
	m, isLoaded := r.modules[folder]
	if isLoaded {
		return m
	}
	m = Load(r.files, folder)
	r.modules[folder] = m
	if m == nil {
		return nil
	}
	if m.Broken != "" {
		r.refusal = &patch.UnpatchableError{Obstacle: patch.Broken, File: m.Broken}
	}
	for _, body := range m.bodies {
		r.meterLoops(body)
	}
	return m
}

func (r *run) instance(m *Module, input func(string) (cty.Value, bool)) *instance {
	return &instance{run: r, Module: m, input: input, known: map[string]cty.Value{}, callees: map[string][]*instance{}}
}

// list adds the module's resources to the plan, and those of the modules that it calls.
func (in *instance) list() {
	in.validate()
	for _, name := range slices.Sorted(maps.Keys(in.resources)) {
		in.listBlock(name, in.resources[name])
	}
	for _, name := range slices.Sorted(maps.Keys(in.calls)) {
		if _, isLocal := in.sourceOf(in.calls[name]); !isLocal {
			in.listBlock("module."+name, in.calls[name])
		}
		for _, callee := range in.called(name) {
			callee.list()
		}
	}
}

func (in *instance) listBlock(name string, b block) {
	origins := append(slices.Clone(in.callers), originOf(b))
	add := func(key string, own scope) cty.Value {
		r := Resource{Address: in.address + name + key, Origins: origins, IsRemote: b.Type == "module", Ignored: ignoredBy(b)}
		if write := manifestWriters[strings.TrimSuffix(b.Labels[0], "_v1")]; write != nil && !r.IsRemote {
			r.Manifests = write(in.object(b.Body, own))
		} else {
			r.Inputs = in.inputsOf(b.Body, own)
		}
		in.Resources = append(in.Resources, r)
		return cty.True
	}
	if !in.each(b, add).IsKnown() {
		add("", nil)
	}
}

// inputsOf goes by what each expression refers to, since its own value may be unknown while a part of it changes.
func (in *instance) inputsOf(body *hclsyntax.Body, own scope) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		if slices.Contains(metaArguments, name) {
			continue
		}
		expression := body.Attributes[name].Expr
		value := in.value(expression, own)
		text.WriteString(name + "=" + in.describe(value))
		if value.IsWhollyKnown() {
			continue
		}
		for _, reference := range expression.Variables() {
			if root := reference.RootName(); root == "var" || root == "local" || root == "each" {
				text.WriteString(in.describe(in.value(&hclsyntax.ScopeTraversalExpr{Traversal: reference}, own)))
			}
		}
	}
	for _, inner := range body.Blocks {
		if inner.Type == "dynamic" && len(inner.Labels) == 1 {
			text.WriteString(in.describe(cty.TupleVal(in.dynamic(inner, own))))
		} else {
			text.WriteString(in.inputsOf(inner.Body, own))
		}
	}
	return text.String()
}

func (r *run) describe(value cty.Value) string {
	if r.weigh(value) != nil {
		return ""
	}
	return nodeOf(value).YAML()
}

// An expression is a small program, so its work is metered.

const mostSteps = 20_000_000

var errSpent = errors.New("the module is past its limits")

func (r *run) spend(steps int) error {
	r.steps += min(steps, mostSteps+1)
	if r.steps <= mostSteps && r.stopped() == nil {
		return nil
	}
	r.refusal = &patch.UnpatchableError{Obstacle: patch.TooLarge, File: r.root}
	return errSpent
}

// weigh spends a step for each part of a value, and for each 8 bytes of its text.
func (r *run) weigh(value cty.Value) error {
	switch {
	case !value.IsKnown() || value.IsNull():
	case value.Type() == cty.String:
		return r.spend(1 + len(value.AsString())/8)
	case value.CanIterateElements():
		for _, item := range value.Elements() {
			if err := r.weigh(item); err != nil {
				return err
			}
		}
	}
	return r.spend(1)
}

func (r *run) meterLoops(body *hclsyntax.Body) {
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		if loop, isLoop := node.(*hclsyntax.ForExpr); isLoop {
			loop.CollExpr = metered{&hclsyntax.ParenthesesExpr{Expression: loop.CollExpr}, r}
		}
		return nil
	})
}

// metered is the collection of a loop.
type metered struct {
	hclsyntax.Expression
	run *run
}

// Value implements hcl.Expression.
func (m metered) Value(context *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	const stepsOfATurn = 20
	value, problems := m.Expression.Value(context)
	if value.IsKnown() && !value.IsNull() && value.CanIterateElements() && m.run.spend(stepsOfATurn*value.LengthInt()) != nil {
		return cty.DynamicVal, problems
	}
	return value, problems
}
