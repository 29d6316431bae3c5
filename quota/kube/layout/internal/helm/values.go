package helm

import (
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/quotabot/quotabot/quota/patch"
)

// table is a mapping of values. Templates need it untyped.
type table = map[string]any

// tableOf reads every number as a float, as Helm does.
func tableOf(values *patch.Node) (table, error) {
	result := table{}
	if values.Null() {
		return result, nil
	}
	err := yaml.Unmarshal([]byte(values.YAML()), &result)
	return result, err
}

// overlay puts one file of values over the earlier ones. A null stays, to take a chart's default away.
func overlay(earlier, later table) {
	for key, value := range later {
		below, wasTable := earlier[key].(table)
		above, isTable := value.(table)
		if wasTable && isTable {
			overlay(below, above)
		} else {
			earlier[key] = value
		}
	}
}

// fillIn adds the defaults that the values lack.
func fillIn(values, defaults table) {
	for key, fallback := range defaults {
		value, isSet := values[key]
		own, isTable := value.(table)
		inner, hasTable := fallback.(table)
		switch {
		case !isSet:
			values[key] = fallback
		case value == nil:
			delete(values, key)
		case isTable && hasTable:
			fillIn(own, inner)
		}
	}
}

// tableAt makes the mapping if there is none.
func tableAt(values table, key string) table {
	inner, exists := values[key].(table)
	if !exists {
		inner = table{}
		values[key] = inner
	}
	return inner
}

// isSwitchedOff goes by the first of a condition's paths that is set.
func isSwitchedOff(values table, condition string) bool {
	for dotted := range strings.SplitSeq(condition, ",") {
		var value any = values
		for key := range strings.SplitSeq(strings.TrimSpace(dotted), ".") {
			inner, _ := value.(table)
			value = inner[key]
		}
		if isOn, isSet := value.(bool); isSet {
			return !isOn
		}
	}
	return false
}
