package terraform

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"sigs.k8s.io/yaml"

	"github.com/quotabot/quotabot/quota/patch"
)

// allFunctions are those with which quotas are usually written. A call of any other gives an unknown value.
func (r *run) allFunctions() map[string]function.Function {
	all := map[string]function.Function{
		"ceil": stdlib.CeilFunc, "coalesce": stdlib.CoalesceFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
		"contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc,
		"floor": stdlib.FloorFunc, "format": stdlib.FormatFunc, "join": stdlib.JoinFunc, "jsondecode": stdlib.JSONDecodeFunc,
		"jsonencode": stdlib.JSONEncodeFunc, "keys": stdlib.KeysFunc, "lower": stdlib.LowerFunc, "max": stdlib.MaxFunc,
		"merge": stdlib.MergeFunc, "min": stdlib.MinFunc, "range": stdlib.RangeFunc, "replace": stdlib.ReplaceFunc, "split": stdlib.SplitFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc, "values": stdlib.ValuesFunc,
		"yamlencode": stdlib.JSONEncodeFunc, "zipmap": stdlib.ZipmapFunc,
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"file": untyped(r.file), "fileset": untyped(r.fileSet), "yamldecode": untyped(decodeYAML),
		"regex": stdlib.RegexFunc, "substr": stdlib.SubstrFunc, "trimspace": stdlib.TrimSpaceFunc, "parseint": stdlib.ParseIntFunc,
		"basename": ofText(path.Base), "dirname": ofText(path.Dir), "startswith": ofTexts(strings.HasPrefix), "endswith": ofTexts(strings.HasSuffix),
		"alltrue": untyped(allTrue),
	}
	for name, f := range all {
		all[name] = r.meteredCall(name, f)
	}
	all["length"], all["lookup"] = untyped(length), untyped(lookUp)
	all["try"], all["can"] = tryfunc.TryFunc, tryfunc.CanFunc
	return all
}

// untyped makes a function that takes any arguments. If it panics on them, the call fails.
func untyped(call func([]cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true, AllowUnknown: true, AllowMarked: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     func(arguments []cty.Value, _ cty.Type) (cty.Value, error) { return call(arguments) },
	})
}

func ofText(call func(string) string) function.Function {
	return untyped(func(arguments []cty.Value) (cty.Value, error) {
		return cty.StringVal(call(arguments[0].AsString())), nil
	})
}

func ofTexts(test func(a, b string) bool) function.Function {
	return untyped(func(arguments []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(arguments[0].AsString(), arguments[1].AsString())), nil
	})
}

func allTrue(arguments []cty.Value) (cty.Value, error) {
	all := cty.True
	for _, item := range arguments[0].Elements() {
		all = all.And(item)
	}
	return all, nil
}

var wideField = regexp.MustCompile(`%[-+# ]*\d*\.?\d{4}`)

// meteredCall refuses, before it is made, a text that would be far longer than what it is made from.
func (r *run) meteredCall(name string, f function.Function) function.Function {
	return untyped(func(arguments []cty.Value) (cty.Value, error) {
		before := r.steps
		if err := r.weigh(cty.TupleVal(arguments)); err != nil {
			return cty.DynamicVal, err
		}
		const largestOfTexts = 2000
		isLarge := r.steps-before > largestOfTexts && (name == "replace" || name == "join" || name == "format")
		if layout, _ := textOf(arguments[0]); isLarge || name == "format" && wideField.MatchString(layout) {
			return cty.DynamicVal, nil
		}
		return f.Call(arguments)
	})
}

func length(arguments []cty.Value) (cty.Value, error) {
	if arguments[0].Type() == cty.String {
		return stdlib.Strlen(arguments[0])
	}
	return arguments[0].Length(), nil
}

// lookUp takes null for a default, as Terraform's does.
func lookUp(arguments []cty.Value) (cty.Value, error) {
	table, key := arguments[0], arguments[1]
	switch {
	case !table.IsKnown() || !key.IsKnown():
		return cty.DynamicVal, nil
	case table.Type().IsObjectType() && table.Type().HasAttribute(key.AsString()):
		return table.GetAttr(key.AsString()), nil
	case table.Type().IsMapType() && table.HasIndex(key).True():
		return table.Index(key), nil
	default:
		return arguments[2], nil
	}
}

// inRepository takes "/" for the top of the repository, where path.module starts.
func (r *run) inRepository(name cty.Value) string {
	if fromTop, isWhole := strings.CutPrefix(name.AsString(), "/"); isWhole {
		return path.Clean(fromTop)
	}
	return path.Join(r.root, name.AsString())
}

func (r *run) file(arguments []cty.Value) (cty.Value, error) {
	name := r.files.Resolve(r.inRepository(arguments[0]))
	text, exists := r.files.Text(name)
	if !exists {
		return cty.DynamicVal, nil
	}
	if !slices.Contains(r.DataFiles, name) {
		r.DataFiles = append(r.DataFiles, name)
	}
	return cty.StringVal(string(text)), nil
}

func (r *run) fileSet(arguments []cty.Value) (cty.Value, error) {
	folder, pattern := r.inRepository(arguments[0]), arguments[1].AsString()
	var names []cty.Value
	for _, entry := range r.files.Below(folder) {
		name := strings.TrimPrefix(entry.Path, folder+"/")
		if matches, _ := path.Match(pattern, name); matches {
			names = append(names, cty.StringVal(name))
		}
	}
	if len(names) == 0 || strings.ContainsAny(pattern, "{") || strings.Contains(pattern, "**") {
		return cty.DynamicVal, nil
	}
	return cty.SetVal(names), nil
}

func decodeYAML(arguments []cty.Value) (cty.Value, error) {
	if !arguments[0].IsKnown() {
		return cty.DynamicVal, nil
	}
	text := []byte(arguments[0].AsString())
	if err := patch.CheckAliases(text); err != nil {
		return cty.DynamicVal, err
	}
	converted, err := yaml.YAMLToJSON(text)
	if err != nil {
		return cty.DynamicVal, err
	}
	return stdlib.JSONDecode(cty.StringVal(string(converted)))
}
