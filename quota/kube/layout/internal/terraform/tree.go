package terraform

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"go.yaml.in/yaml/v3"

	"github.com/quotabot/quotabot/quota/patch"
)

// place is a block, or an expression, as it is written.
type place struct {
	key      string
	keyAt    hcl.Range
	at       hcl.Range
	shape    shape
	text     string // of a literal, or the source of a reference
	isQuoted bool
	inner    []*place
}

type shape int

const (
	literal shape = iota
	reference
	object
	tuple
	call     // whose arguments are within it, as "(0)" and so on
	body     // of a block, or of the file
	labelled // the blocks that share a type or a label
	other
)

// Tree gives a file's blocks and values as a mapping, with a level for each of a block's labels. A second block of one
// name has "#2" after it. A reference is its own text, and any other expression is empty. It is nil for a broken file.
func Tree(text []byte) *patch.Node {
	top := placesIn(text)
	if top == nil {
		return nil
	}
	node, _ := patch.NodeOf(top.yaml()) // it is nil if it is too large
	return node
}

func placesIn(text []byte) *place {
	file := parse(text)
	if file == nil {
		return nil
	}
	top := &place{}
	top.fillBody(file, text)
	return top
}

func (p *place) fillBody(b *hclsyntax.Body, text []byte) {
	p.shape, p.at = body, b.SrcRange
	inOrder := func(x, y *hclsyntax.Attribute) int { return x.SrcRange.Start.Byte - y.SrcRange.Start.Byte }
	for _, attribute := range slices.SortedFunc(maps.Values(b.Attributes), inOrder) {
		p.add(attribute.Name, attribute.NameRange, attribute.Expr, text)
	}
	groups := map[*place]map[string]*place{p: {}}
	for _, block := range b.Blocks {
		parent := p
		names := append([]string{block.Type}, block.Labels...)
		for i, name := range names {
			key := name
			for n := 2; i == len(names)-1 && groups[parent][key] != nil; n++ {
				key = name + "#" + strconv.Itoa(n)
			}
			if groups[parent][key] == nil {
				group := &place{key: key, shape: labelled}
				groups[parent][key], groups[group] = group, map[string]*place{}
				parent.inner = append(parent.inner, group)
			}
			parent = groups[parent][key]
		}
		parent.fillBody(block.Body, text)
	}
}

func (p *place) add(key string, keyAt hcl.Range, expression hclsyntax.Expression, text []byte) {
	inner := &place{key: key, keyAt: keyAt, at: expression.Range(), shape: other}
	p.inner = append(p.inner, inner)
	if written, isLiteral := literalOf(expression); isLiteral {
		inner.shape, inner.text = literal, written
		inner.isQuoted = text[inner.at.Start.Byte] == '"'
		return
	}
	switch e := expression.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		inner.shape, inner.text = reference, string(inner.at.SliceBytes(text))
	case *hclsyntax.ObjectConsExpr:
		inner.shape = object
		for _, item := range e.Items {
			name, _ := item.KeyExpr.Value(nil) // it is unknown unless it is plain
			key, _ := textOf(name)
			inner.add(key, item.KeyExpr.Range(), item.ValueExpr, text)
		}
	case *hclsyntax.TupleConsExpr:
		inner.shape = tuple
		for i, item := range e.Exprs {
			inner.add(strconv.Itoa(i), item.Range(), item, text)
		}
	case *hclsyntax.FunctionCallExpr:
		inner.shape, inner.text = call, e.Name
		for i, argument := range e.Args {
			inner.add("("+strconv.Itoa(i)+")", argument.Range(), argument, text)
		}
	}
}

func literalOf(expression hclsyntax.Expression) (string, bool) {
	template, isTemplate := expression.(*hclsyntax.TemplateExpr)
	_, isPlain := expression.(*hclsyntax.LiteralValueExpr)
	if !isPlain && (!isTemplate || !template.IsStringLiteral()) {
		return "", false
	}
	value, _ := expression.Value(nil) // a literal cannot fail
	return textOf(value)
}

func (p *place) yaml() *yaml.Node {
	if p.shape == literal || p.shape == reference || p.shape == other {
		return scalar(p.text)
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	if p.shape == tuple {
		node.Kind = yaml.SequenceNode
	}
	for _, inner := range p.inner {
		if p.shape != tuple {
			node.Content = append(node.Content, scalar(inner.key))
		}
		node.Content = append(node.Content, inner.yaml())
	}
	return node
}

func (p *place) get(key string) *place {
	for _, inner := range p.inner {
		if inner.key == key {
			return inner
		}
	}
	return nil
}
