package patch

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const byteOrderMark = "\ufeff"

// yamlLines ends a line wherever the parser does, so that its line numbers can be trusted.
func yamlLines(text string) []string {
	var lines []string
	start := 0
	for i, r := range text {
		isLoneReturn := r == '\r' && !strings.HasPrefix(text[i:], "\r\n")
		if r == '\n' || isLoneReturn || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			end := i + utf8.RuneLen(r)
			lines = append(lines, text[start:end])
			start = end
		}
	}
	if start < len(text) {
		lines = append(lines, text[start:])
	}
	return lines
}

// editor changes the lines of a file. File.Set checks the result, so it may be bold.
type editor struct {
	mark  string
	lines []string // each with its line end
	// above holds new lines, by the index of the one that they go before, so that the parser's numbers stay true.
	above map[int][]string
	eol   string
}

func newEditor(text []byte) *editor {
	body, marked := strings.CutPrefix(string(text), byteOrderMark)
	e := &editor{lines: yamlLines(body), above: map[int][]string{}, eol: "\n"}
	if marked {
		e.mark = byteOrderMark
	}
	if strings.Contains(body, "\r\n") {
		e.eol = "\r\n"
	}
	return e
}

// added is the origin of a line that the original lacks.
const added = -1

// result gives the edited text and the origins of its lines. earlier has those from before these edits.
func (e *editor) result(earlier []int) (text []byte, origins []int) {
	text = []byte(e.mark)
	addAbove := func(index int) {
		for _, line := range e.above[index] {
			text = append(text, line+e.eol...)
			origins = append(origins, added)
		}
	}
	for i, line := range e.lines {
		addAbove(i)
		if line == "" { // it has been removed
			continue
		}
		text = append(text, line...)
		if earlier == nil {
			origins = append(origins, i)
		} else {
			origins = append(origins, earlier[min(i, len(earlier)-1)])
		}
	}
	end := len(e.lines)
	if len(e.above[end]) == 0 || end == 0 || strings.HasSuffix(e.lines[end-1], "\n") {
		addAbove(end)
		return text, origins
	}
	// A file that ends without a line end still does.
	text = append(text, e.eol...)
	addAbove(end)
	return text[:len(text)-len(e.eol)], origins
}

// split cuts a node's line where the node starts. The parser counts columns in characters.
func (e *editor) split(n *yaml.Node) (before, from string) {
	line := e.lines[min(n.Line, len(e.lines))-1]
	column := 1
	for i := range line {
		if column == n.Column {
			return line[:i], line[i:]
		}
		column++
	}
	return line, ""
}

// addLines puts lines before the one with this index.
func (e *editor) addLines(index int, lines []string) {
	e.above[index] = append(e.above[index], lines...)
}

var anchorAndTag = regexp.MustCompile(`^(?:[&!]\S*\s+)*`)

// replace overwrites a value that stands on one line, and reports whether it could.
func (e *editor) replace(parent *Node, old entry, v Value) bool {
	at := old.valueAt
	if at.Kind == yaml.ScalarNode && at.Value == "" && at.Style == 0 {
		return e.fillEmpty(parent, old, v)
	}
	before, from := e.split(at)
	properties := anchorAndTag.FindString(from)
	quote := quoteOf(at)
	written := quote + at.Value + quote
	if at.Kind == yaml.AliasNode {
		written = "*" + at.Value
	}
	rest, found := strings.CutPrefix(from[len(properties):], written)
	isOneValue := at.Kind == yaml.ScalarNode || at.Kind == yaml.AliasNode
	if !found || !isOneValue {
		return false
	}
	switch {
	case v.fields != nil && !isFlow(parent) && at.Line == old.keyAt.Line:
		e.lines[at.Line-1] = strings.TrimRight(before+properties, " ") + rest
		e.addLines(at.Line, v.lines(old.keyAt.Column-1+indentStep(parent), indentStep(parent)))
	case v.fields == nil && (!v.quoted || quote != "" && plainLiteral.MatchString(v.text)):
		e.lines[at.Line-1] = before + properties + quote + v.text + quote + rest
	default:
		e.lines[at.Line-1] = before + properties + v.inline() + rest
	}
	return true
}

// quoteOf is the quotation mark around a scalar, or "".
func quoteOf(n *yaml.Node) string {
	switch n.Style &^ yaml.TaggedStyle {
	case yaml.SingleQuotedStyle:
		return "'"
	case yaml.DoubleQuotedStyle:
		return `"`
	default:
		return ""
	}
}

// fillEmpty gives a value to a key that has none.
func (e *editor) fillEmpty(parent *Node, old entry, v Value) bool {
	if v.fields != nil && !isFlow(parent) {
		e.addLines(old.keyAt.Line, v.lines(old.keyAt.Column-1+indentStep(parent), indentStep(parent)))
		return true
	}
	before, from := e.split(old.keyAt)
	key, rest, found := strings.Cut(from, ":")
	e.lines[old.keyAt.Line-1] = before + key + ": " + v.inline() + rest
	return found
}

// insert adds a key to a mapping.
func (e *editor) insert(parent *Node, field Field, place Place) {
	own := parent.entries
	if i := slices.IndexFunc(own, func(e entry) bool { return e.merged }); i >= 0 { // those come last
		own = own[:i]
	}
	next := slices.IndexFunc(own, func(e entry) bool {
		return place == First || place == Alphabetical && strings.ToLower(e.key) > strings.ToLower(field.Key)
	})
	if isFlow(parent) {
		e.insertFlow(parent, own, next, field)
		return
	}
	first := parent.source.Content[0]
	indent := first.Column - 1
	index := e.endOf(parent.source, indent)
	if next >= 0 {
		// A key that shares its line with a list's dash cannot have another put above it.
		before, _ := e.split(own[next].keyAt)
		if strings.TrimSpace(before) == "" {
			index = own[next].keyAt.Line - 1
			// The comments just above a key belong to it, unless they head the whole mapping.
			for next > 0 && strings.HasPrefix(e.lines[index-1], before+"#") {
				index--
			}
		}
	}
	e.addLines(index, field.lines(indent, indentStep(parent)))
}

func (e *editor) insertFlow(parent *Node, own []entry, next int, field Field) {
	if next >= 0 {
		before, from := e.split(own[next].keyAt)
		e.lines[own[next].keyAt.Line-1] = before + field.inline() + ", " + from
		return
	}
	if len(own) > 0 && own[0].keyAt.Line > parent.source.Line { // one entry a line
		e.appendFlow(parent.source, field.inline())
		return
	}
	before, from := e.split(parent.source)
	opening, rest, _ := strings.Cut(from, "{")
	padding := ""
	if len(parent.source.Content) > 0 {
		entries := strings.TrimLeft(rest, " ")
		padding = rest[:len(rest)-len(entries)]
		rest = ", " + entries
	}
	e.lines[parent.source.Line-1] = before + opening + "{" + padding + field.inline() + rest
}

// endOf returns the index just past a block mapping's last line. Comments at the mapping's own depth or less that
// trail it, such as "keep this list in order", stay below.
func (e *editor) endOf(mapping *yaml.Node, indent int) int {
	end := mapping.Content[len(mapping.Content)-2].Line
	for i := end; i < len(e.lines); i++ {
		text := strings.TrimSpace(e.lines[i])
		depth := len(e.lines[i]) - len(strings.TrimLeft(e.lines[i], " "))
		switch {
		case text == "" || depth <= indent && strings.HasPrefix(text, "#"):
		case depth > indent || depth == indent && strings.HasPrefix(text, "- "):
			end = i + 1
		default:
			return end
		}
	}
	return end
}

func isFlow(n *Node) bool { return n.source.Style&yaml.FlowStyle != 0 }

// indentStep copies the indentation of the mapping's other children.
func indentStep(parent *Node) int {
	for _, e := range parent.entries {
		v := e.valueAt
		if v.Kind == yaml.MappingNode && v.Style&yaml.FlowStyle == 0 && !e.merged {
			return max(v.Content[0].Column-e.keyAt.Column, 1)
		}
	}
	return 2
}
