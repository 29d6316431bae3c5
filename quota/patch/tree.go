package patch

import (
	"iter"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Operations on a whole tree of values.

// NodeOf takes YAML that has been built in code.
func NodeOf(source *yaml.Node) (*Node, error) { return resolver{}.resolve(source) }

// Replace gives a copy in which each scalar has been through a function, as when a template is filled in.
func (n *Node) Replace(replace func(text string) string) *Node {
	if n.Null() {
		return n
	}
	if n.Scalar() {
		return Scalar(replace(n.Text()))
	}
	result := &Node{source: n.source, index: n.index, size: n.size}
	for _, e := range n.entries {
		e.value = e.value.Replace(replace)
		result.entries = append(result.entries, e)
	}
	for _, item := range n.items {
		result.items = append(result.items, item.Replace(replace))
	}
	return result
}

// Walk yields the value and all that is within it, each with its path, parents first. A path is valid for one turn.
func (n *Node) Walk() iter.Seq2[[]string, *Node] {
	return func(yield func([]string, *Node) bool) { n.walk(make([]string, 0, 16), yield) }
}

func (n *Node) walk(path []string, yield func([]string, *Node) bool) bool {
	if n == nil {
		return true
	}
	goesOn := yield(path, n)
	for _, e := range n.entries {
		goesOn = goesOn && e.value.walk(append(path, e.key), yield)
	}
	for i, item := range n.items {
		goesOn = goesOn && item.walk(append(path, strconv.Itoa(i)), yield)
	}
	return goesOn
}

// YAML writes the value afresh, without its comments and anchors.
func (n *Node) YAML() string {
	text, _ := yaml.Marshal(n.expanded()) // it has been read as YAML
	return string(text)
}

func (n *Node) expanded() *yaml.Node {
	if n == nil {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	result := &yaml.Node{Kind: n.source.Kind, Tag: n.source.Tag, Value: n.source.Value, Style: n.source.Style}
	for _, e := range n.entries {
		result.Content = append(result.Content, Scalar(e.key).source, e.value.expanded())
	}
	for _, item := range n.items {
		result.Content = append(result.Content, item.expanded())
	}
	return result
}
