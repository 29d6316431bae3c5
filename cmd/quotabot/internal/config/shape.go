package config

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

// shape is the struct that a whole file is decoded into.
type shape struct{ top reflect.Type }

// prepare holds a node against the type that it will be decoded into, to refuse an unknown key or a wrong shape by
// its line. It fills in ${VARIABLES} after parsing, so that their values stay text.
func (s shape) prepare(n *yaml.Node, t reflect.Type, key string) error {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	wanted, form := yaml.ScalarNode, "one value"
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		wanted, form = yaml.MappingNode, "keys and values, as in {key: value}"
	case reflect.Slice:
		wanted, form = yaml.SequenceNode, "a list, as in [one, two]"
	default:
	}
	switch {
	case n.ShortTag() == "!!null":
		return nil
	case !strings.HasPrefix(n.ShortTag(), "!!"):
		return fmt.Errorf("line %d: YAML takes a value of %s that starts with ! for a tag; put it in quotes", n.Line, key)
	case n.Kind != wanted:
		return fmt.Errorf("line %d: %s takes %s", n.Line, key, form)
	case wanted == yaml.ScalarNode:
		return prepareScalar(n, t, key)
	}
	if wanted == yaml.SequenceNode {
		return s.prepareList(n, t, key)
	}
	return s.prepareMapping(n, t)
}

func (s shape) prepareList(n *yaml.Node, t reflect.Type, key string) error {
	for _, entry := range n.Content {
		if entry.ShortTag() == "!!null" {
			return fmt.Errorf("line %d: an entry of %s is empty; if it starts with #, put it in quotes", entry.Line, key)
		}
		if err := s.prepare(entry, t.Elem(), key); err != nil {
			return err
		}
	}
	return nil
}

func (s shape) prepareMapping(n *yaml.Node, t reflect.Type) error {
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		if lines[key.Value] > 0 {
			return fmt.Errorf("line %d: %q is given at line %d too; keep one", key.Line, key.Value, lines[key.Value])
		}
		lines[key.Value] = key.Line
		wanted, err := s.valueType(t, key)
		if err != nil {
			return err
		}
		if err := s.prepare(value, wanted, key.Value); err != nil {
			return err
		}
	}
	return nil
}

// valueType is the type that a key's value has in a map or a struct.
func (s shape) valueType(t reflect.Type, key *yaml.Node) (reflect.Type, error) {
	const merge = "<<"
	if t.Kind() == reflect.Map {
		return t.Elem(), nil
	}
	if key.Value == merge {
		return t, nil
	}
	var names []string
	for field := range t.Fields() {
		name := field.Tag.Get("yaml")
		if name == "" || name == "-" {
			continue
		}
		if name == key.Value {
			return field.Type, nil
		}
		names = append(names, name)
	}
	if name, _, joined := strings.Cut(key.Value, ":"); joined { // what follows may be a secret
		return nil, fmt.Errorf("line %d: put a space after %q", key.Line, name+":")
	}
	if home := s.homeOf(key.Value); home != "" {
		return nil, fmt.Errorf("line %d: there is no key %q here; it belongs %s", key.Line, key.Value, home)
	}
	return nil, fmt.Errorf("line %d: there is no key %q here; %s", key.Line, key.Value, input.Hint(key.Value, names, "there are "+strings.Join(names, ", ")))
}

// homeOf says where a key belongs, if that is at the top or in an entry of a list at the top.
func (s shape) homeOf(key string) string {
	if hasKey(s.top, key) {
		return "at the top, without indentation"
	}
	for field := range s.top.Fields() {
		if field.Type.Kind() == reflect.Slice && hasKey(field.Type.Elem(), key) {
			return "in an entry of " + field.Tag.Get("yaml")
		}
	}
	return ""
}

func hasKey(t reflect.Type, key string) bool {
	if t.Kind() != reflect.Struct || key == "" || key == "-" {
		return false
	}
	return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Tag.Get("yaml") == key })
}

// checkScalar refuses a value that is not of its key's type. A Duration reads itself.
func checkScalar(n *yaml.Node, t reflect.Type, key string) error {
	tag := n.ShortTag()
	var fits bool
	var wanted string
	switch {
	case t == reflect.TypeFor[Duration]():
		return nil
	case t.Kind() == reflect.Bool:
		wanted = "true or false"
		fits = tag == "!!bool"
	case t.Kind() == reflect.Float64:
		wanted = "a number"
		fits = tag == "!!float" || tag == "!!int"
	default:
		wanted = "a whole number"
		fits = tag == "!!int" || tag == "!!float" && strings.HasSuffix(n.Value, ".0") // as Google writes a limit
	}
	if !fits {
		return fmt.Errorf("line %d: %s takes %s, not %q", n.Line, key, wanted, n.Value)
	}
	return nil
}

func prepareScalar(n *yaml.Node, t reflect.Type, key string) (err error) {
	if t.Kind() != reflect.String {
		return checkScalar(n, t, key)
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
