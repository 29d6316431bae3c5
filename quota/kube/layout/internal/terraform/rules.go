package terraform

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/quotabot/quotabot/quota/patch"
)

// What keeps a new value from being applied.

// validate notes each of the variables' conditions that is known to fail.
func (in *instance) validate() {
	for _, name := range slices.Sorted(maps.Keys(in.variables)) {
		for i, rule := range in.variables[name].Body.Blocks {
			condition := rule.Body.Attributes["condition"]
			if condition != nil && in.value(condition.Expr, nil).RawEquals(cty.False) {
				in.Faults = append(in.Faults, patch.Fault{File: in.variables[name].file, Rule: in.address + name + strconv.Itoa(i)})
			}
		}
	}
}

// Ignored has the keys of a resource's limits whose changes are never applied. An empty one stands for all.
type Ignored []string

// Has reports whether a key is among them.
func (keys Ignored) Has(key string) bool {
	return slices.Contains(keys, "") || slices.Contains(keys, key)
}

func ignoredBy(resource block) (keys Ignored) {
	for _, inner := range resource.Body.Blocks {
		attribute := inner.Body.Attributes["ignore_changes"]
		if inner.Type != "lifecycle" || attribute == nil {
			continue
		}
		for _, steps := range attribute.Expr.Variables() {
			holdsLimits := slices.Contains([]string{"all", "spec", "manifest", "yaml_body"}, steps.RootName())
			if holdsLimits && secondName(steps) != "metadata" {
				keys = append(keys, lastKey(steps))
			}
		}
	}
	return keys
}

// lastKey is empty unless a reference ends in a text in brackets.
func lastKey(steps hcl.Traversal) string {
	index, _ := steps[len(steps)-1].(hcl.TraverseIndex)
	if index.Key.Type() != cty.String {
		return ""
	}
	return index.Key.AsString()
}
