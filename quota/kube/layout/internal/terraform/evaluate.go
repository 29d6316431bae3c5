package terraform

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// instance is a module with its inputs. It works out each named value when that is first needed.
type instance struct {
	*run
	*Module
	address string // such as module.tenant["a"].
	depth   int
	callers []Origin
	input   func(variable string) (cty.Value, bool)
	known   map[string]cty.Value
	callees map[string][]*instance
}

// scope is the names that a block adds, such as each and count.
type scope map[string]cty.Value

// value is unknown where the expression fails.
func (in *instance) value(expression hclsyntax.Expression, own scope) cty.Value {
	if in.spend(1) != nil {
		return cty.DynamicVal
	}
	members := map[string]map[string]cty.Value{}
	for _, reference := range expression.Variables() {
		root, name := reference.RootName(), secondName(reference)
		if members[root] == nil {
			members[root] = map[string]cty.Value{}
		}
		if _, isOwn := own[root]; !isOwn && name != "" {
			members[root][name] = in.named(root, name)
		}
	}
	variables := map[string]cty.Value{}
	for root, values := range members {
		variables[root] = cty.ObjectVal(values)
	}
	maps.Copy(variables, own)
	value, problems := expression.Value(&hcl.EvalContext{Variables: variables, Functions: in.functions})
	if problems.HasErrors() {
		return cty.DynamicVal
	}
	return value
}

func secondName(reference hcl.Traversal) string {
	if len(reference) < 2 {
		return ""
	}
	step, _ := reference[1].(hcl.TraverseAttr)
	return step.Name
}

// named gives var.NAME, local.NAME, module.NAME, or a resource.
func (in *instance) named(root, name string) cty.Value {
	key := root + "." + name
	if value, isKnown := in.known[key]; isKnown {
		return value
	}
	in.known[key] = cty.DynamicVal // which ends a loop
	value := cty.DynamicVal
	switch {
	case root == "var":
		value = in.variable(name)
	case root == "local" && in.locals[name] != nil:
		value = in.value(in.locals[name], nil)
	case root == "path":
		value = cty.StringVal(in.pathNamed(name))
	case root == "module" && in.calls[name].Block != nil:
		value = in.outputsOf(name)
	case in.resources[key].Block != nil:
		value = in.each(in.resources[key], func(_ string, own scope) cty.Value { return in.resource(in.resources[key].Body, own) })
	}
	if in.weigh(value) == nil {
		in.known[key] = value
	}
	return in.known[key]
}

// pathNamed starts at the top of the repository, which the functions that read files take as "/".
func (in *instance) pathNamed(name string) string {
	if name == "module" {
		return "/" + in.Folder
	}
	return "/" + in.root
}

func (in *instance) variable(name string) cty.Value {
	declaration := in.variables[name]
	if declaration.Block == nil {
		return cty.DynamicVal
	}
	fallback := cty.DynamicVal
	if attribute := declaration.Body.Attributes["default"]; attribute != nil {
		fallback = in.value(attribute.Expr, nil)
	}
	value, isGiven := in.input(name)
	nullable := declaration.Body.Attributes["nullable"]
	if !isGiven || value.IsNull() && nullable != nil && in.value(nullable.Expr, nil).RawEquals(cty.False) {
		value = fallback
	}
	written := declaration.Body.Attributes["type"]
	if written == nil {
		return value
	}
	wanted, defaults, problems := typeexpr.TypeConstraintWithDefaults(written.Expr)
	if problems.HasErrors() {
		return cty.DynamicVal
	}
	if defaults != nil {
		value = defaults.Apply(value)
	}
	value, err := convert.Convert(value, wanted)
	if err != nil {
		return cty.DynamicVal
	}
	return value
}

// each gives a block's one value, or one for each key of its for_each or its count.
func (in *instance) each(b block, one func(key string, own scope) cty.Value) cty.Value {
	if attribute := b.Body.Attributes["for_each"]; attribute != nil {
		values := map[string]cty.Value{}
		items := in.value(attribute.Expr, nil)
		if !items.IsKnown() || items.IsNull() || !items.CanIterateElements() {
			return cty.DynamicVal
		}
		for key, item := range items.Elements() {
			text, isText := textOf(key)
			if !isText {
				return cty.DynamicVal
			}
			values[text] = one("["+strconv.Quote(text)+"]", scope{"each": cty.ObjectVal(scope{"key": key, "value": item})})
		}
		return cty.ObjectVal(values)
	}
	attribute := b.Body.Attributes["count"]
	if attribute == nil {
		return one("", nil)
	}
	text, _ := textOf(in.value(attribute.Expr, nil))
	count, err := strconv.Atoi(text)
	if err != nil || in.spend(max(count, 0)) != nil {
		return cty.DynamicVal
	}
	var values []cty.Value
	for i := range count {
		values = append(values, one("["+strconv.Itoa(i)+"]", scope{"count": cty.ObjectVal(scope{"index": cty.NumberIntVal(int64(i))})}))
	}
	return cty.TupleVal(values)
}

func isRepeated(b block) bool {
	return b.Body.Attributes["for_each"] != nil || b.Body.Attributes["count"] != nil
}

var metaArguments = []string{"for_each", "count", "depends_on", "provider", "providers", "source", "version", "lifecycle"}

// resource also has the id that Kubernetes's provider gives a namespace.
func (in *instance) resource(body *hclsyntax.Body, own scope) cty.Value {
	value := in.object(body, own)
	name := at(value, "metadata", "name")
	if name.IsNull() {
		return value
	}
	attributes := value.AsValueMap()
	attributes["id"] = name
	return cty.ObjectVal(attributes)
}

// object has a list for each kind of block within it.
func (in *instance) object(body *hclsyntax.Body, own scope) cty.Value {
	attributes := map[string]cty.Value{}
	for name, attribute := range body.Attributes {
		if !slices.Contains(metaArguments, name) {
			attributes[name] = in.value(attribute.Expr, own)
		}
	}
	lists := map[string][]cty.Value{}
	for _, inner := range body.Blocks {
		switch {
		case inner.Type == "dynamic" && len(inner.Labels) == 1:
			lists[inner.Labels[0]] = append(lists[inner.Labels[0]], in.dynamic(inner, own)...)
		case !slices.Contains(metaArguments, inner.Type):
			lists[inner.Type] = append(lists[inner.Type], in.object(inner.Body, own))
		}
	}
	for name, list := range lists {
		attributes[name] = cty.TupleVal(list)
	}
	return cty.ObjectVal(attributes)
}

func (in *instance) dynamic(b *hclsyntax.Block, own scope) []cty.Value {
	unknown := []cty.Value{cty.DynamicVal}
	if b.Body.Attributes["for_each"] == nil || len(b.Body.Blocks) != 1 {
		return unknown
	}
	items := in.value(b.Body.Attributes["for_each"].Expr, own)
	if !items.IsKnown() || items.IsNull() || !items.CanIterateElements() {
		return unknown
	}
	iterator := b.Labels[0]
	if attribute := b.Body.Attributes["iterator"]; attribute != nil {
		iterator = hcl.ExprAsKeyword(attribute.Expr)
	}
	var objects []cty.Value
	for key, item := range items.Elements() {
		inner := scope{}
		maps.Copy(inner, own)
		inner[iterator] = cty.ObjectVal(scope{"key": key, "value": item})
		objects = append(objects, in.object(b.Body.Blocks[0].Body, inner))
	}
	return objects
}

// called gives the instances of a module call, or none if its source is not in the repository.
func (in *instance) called(name string) []*instance {
	const deepest = 10
	call := in.calls[name]
	folder, isLocal := in.sourceOf(call)
	if callees, isKnown := in.callees[name]; isKnown || !isLocal || in.depth == deepest {
		return callees
	}
	in.callees[name] = nil
	module := in.load(folder)
	if module == nil {
		return nil
	}
	in.each(call, func(key string, own scope) cty.Value {
		callee := in.instance(module, func(variable string) (cty.Value, bool) {
			attribute := call.Body.Attributes[variable]
			if attribute == nil {
				return cty.NilVal, false
			}
			return in.value(attribute.Expr, own), true
		})
		callee.address = in.address + "module." + name + key + "."
		callee.depth = in.depth + 1
		callee.callers = append(slices.Clone(in.callers), originOf(call))
		in.callees[name] = append(in.callees[name], callee)
		return cty.True
	})
	return in.callees[name]
}

func (in *instance) outputsOf(name string) cty.Value {
	callees := in.called(name)
	if len(callees) == 0 {
		return cty.DynamicVal
	}
	next := 0
	return in.each(in.calls[name], func(string, scope) cty.Value {
		callee := callees[min(next, len(callees)-1)]
		next++
		outputs := map[string]cty.Value{}
		for key, output := range callee.outputs {
			if attribute := output.Body.Attributes["value"]; attribute != nil {
				outputs[key] = callee.value(attribute.Expr, nil)
			}
		}
		return cty.ObjectVal(outputs)
	})
}

// at follows attributes, and goes into the first of a list of blocks. It is null where there is none.
func at(value cty.Value, names ...string) cty.Value {
	for _, name := range names {
		if value.IsKnown() && !value.IsNull() && value.Type().IsTupleType() && value.LengthInt() > 0 {
			value = value.Index(cty.Zero)
		}
		if !value.IsKnown() {
			return value
		}
		if value.IsNull() || !value.Type().IsObjectType() || !value.Type().HasAttribute(name) {
			return cty.NullVal(cty.DynamicPseudoType)
		}
		value = value.GetAttr(name)
	}
	return value
}

func textOf(value cty.Value) (string, bool) {
	text, err := convert.Convert(value, cty.String)
	if err != nil || !text.IsKnown() || text.IsNull() {
		return "", false
	}
	return text.AsString(), true
}
