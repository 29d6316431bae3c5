package main

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quotabot/quotabot/quota/input"
)

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// prepare holds a node against the type that it will be decoded into, to refuse an unknown key or a wrong shape by
// its line. It fills in ${VARIABLES} after parsing, so that their values stay text.
func prepare(n *yaml.Node, t reflect.Type, key string) error {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	wanted, shape := yaml.ScalarNode, "one value"
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		wanted, shape = yaml.MappingNode, "keys and values, as in {key: value}"
	case reflect.Slice:
		wanted, shape = yaml.SequenceNode, "a list, as in [one, two]"
	default:
	}
	switch {
	case n.ShortTag() == "!!null":
		return nil
	case !strings.HasPrefix(n.ShortTag(), "!!"):
		return fmt.Errorf("line %d: YAML takes a value of %s that starts with ! for a tag; put it in quotes", n.Line, key)
	case n.Kind != wanted:
		return fmt.Errorf("line %d: %s takes %s", n.Line, key, shape)
	case wanted == yaml.ScalarNode:
		return prepareScalar(n, t, key)
	}
	lines := map[string]int{}
	for i := 0; i < len(n.Content); i++ {
		child, name := t, key
		if wanted == yaml.MappingNode {
			if name = n.Content[i].Value; lines[name] > 0 {
				return fmt.Errorf("line %d: %q is given at line %d too; keep one", n.Content[i].Line, name, lines[name])
			}
			lines[name] = n.Content[i].Line
			i++
		}
		if wanted == yaml.SequenceNode && n.Content[i].ShortTag() == "!!null" {
			return fmt.Errorf("line %d: an entry of %s is empty; if it starts with #, put it in quotes", n.Content[i].Line, key)
		}
		var err error
		if t.Kind() != reflect.Struct {
			child = t.Elem()
		} else if name != "<<" {
			child, err = fieldType(t, n.Content[i-1])
		}
		if err == nil {
			err = prepare(n.Content[i], child, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fieldType(t reflect.Type, key *yaml.Node) (reflect.Type, error) {
	var names []string
	for field := range t.Fields() {
		if name := field.Tag.Get("yaml"); name == key.Value && name != "" {
			return field.Type, nil
		} else if name != "" {
			names = append(names, name)
		}
	}
	if name, _, joined := strings.Cut(key.Value, ":"); joined { // what follows may be a secret
		return nil, fmt.Errorf("line %d: put a space after %q", key.Line, name+":")
	}
	for _, home := range []struct {
		t     reflect.Type
		where string
	}{{reflect.TypeFor[config](), "at the top, without indentation"}, {reflect.TypeFor[sourceConfig](), "in an entry of sources"}} {
		if key.Value != "" && slices.ContainsFunc(reflect.VisibleFields(home.t), func(f reflect.StructField) bool { return f.Tag.Get("yaml") == key.Value }) {
			return nil, fmt.Errorf("line %d: there is no key %q here; it belongs %s", key.Line, key.Value, home.where)
		}
	}
	return nil, fmt.Errorf("line %d: there is no key %q here; %s", key.Line, key.Value, input.Hint(key.Value, names, "there are "+strings.Join(names, ", ")))
}

func prepareScalar(n *yaml.Node, t reflect.Type, key string) (err error) {
	if t.Kind() != reflect.String {
		tags := map[reflect.Kind][]string{reflect.Bool: {"!!bool"}, reflect.Int: {"!!int"}, reflect.Int64: {"!!int"}, reflect.Float64: {"!!float", "!!int"}}[t.Kind()]
		whole := n.ShortTag() == "!!float" && strings.HasSuffix(n.Value, ".0") // as Google writes a limit
		if t != reflect.TypeFor[duration]() && !slices.Contains(tags, n.ShortTag()) && (!whole || t.Kind() == reflect.Bool) {
			return fmt.Errorf("line %d: %s takes %s, not %q", n.Line, key, map[string]string{"!!bool": "true or false", "!!int": "a whole number", "!!float": "a number"}[tags[0]], n.Value)
		}
		return nil
	}
	// A secret may be unset: only the command that needs it minds.
	secret := strings.HasSuffix(key, "token") || strings.HasSuffix(key, "_secret") || strings.HasSuffix(key, "_key")
	n.Value = variable.ReplaceAllStringFunc(n.Value, func(match string) string {
		name := variable.FindStringSubmatch(match)[1]
		value, set := os.LookupEnv(name)
		if !set && !secret {
			err = fmt.Errorf("line %d: the environment variable %s is not set; set it, or write the value out", n.Line, name)
		}
		return value
	})
	return err
}
