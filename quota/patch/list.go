package patch

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Append adds an item to the list at a path. If a mapping lacks the list, that is added too.
func (f *File) Append(path []string, item Value) error {
	w := Write{Path: path}
	if f.isJSON() {
		item = item.asJSON()
	}
	list := f.root.Get(path...)
	parent := f.root.Get(path[:len(path)-1]...)
	e := newEditor(f.text)
	switch {
	case list.List() && len(list.Items()) == 0 && parent.Mapping() && !isFlow(parent) && e.dropBrackets(list):
		e.startList(parent, path[len(path)-1], item)
	case list.List() && isFlow(list):
		e.appendFlow(list.source, item.inline())
	case list.List():
		dash := list.source.Column - 1
		e.addLines(e.endOfList(list.source), item.itemLines(dash, indentStep(parent)))
	case list.Null() && parent.Mapping() && !isFlow(parent):
		e.startList(parent, path[len(path)-1], item)
	case list == nil && parent.Mapping():
		e.appendFlow(parent.source, String(path[len(path)-1]).inline()+": ["+item.inline()+"]")
	case parent == nil && len(path) > 2 && f.root.Get(path[:len(path)-2]...).Mapping():
		e.startMapping(f.root.Get(path[:len(path)-2]...), path[len(path)-2], path[len(path)-1], item)
	default:
		return w.refusal(Absent)
	}
	grown := paths{}
	grown.add(path)
	return f.keep(e, w, func(root *Node) bool {
		items := root.Get(path...).Items()
		last := len(list.Items())
		return len(items) == last+1 && item.readBackAs(items[last]) && sameDocuments(list.Items(), items[:last]) && sameBut(f.root, root, grown)
	})
}

// SetItem overwrites a scalar in a list.
func (f *File) SetItem(path []string, index int, v Value) error {
	w := Write{Path: append(slices.Clone(path), strconv.Itoa(index)), Value: v}
	list := f.root.Get(path...)
	e := newEditor(f.text)
	item := list.source.Content[index]
	if !e.replace(list, entry{keyAt: item, valueAt: item}, v) {
		return w.refusal(Generated)
	}
	return f.keep(e, w, func(root *Node) bool { return hasOnly([]Write{w}, f.root, root) })
}

// endOfList returns the index just past a block list's last line.
func (e *editor) endOfList(list *yaml.Node) int {
	end := list.Content[len(list.Content)-1].Line
	for i := end; i < len(e.lines); i++ {
		text := strings.TrimSpace(e.lines[i])
		depth := len(e.lines[i]) - len(strings.TrimLeft(e.lines[i], " "))
		switch {
		case text != "" && depth >= list.Column:
			end = i + 1
		case text != "" && !strings.HasPrefix(text, "#"):
			return end
		}
	}
	return end
}

// dropBrackets takes out an empty list's, and reports whether they stood together.
func (e *editor) dropBrackets(list *Node) bool {
	before, from := e.split(list.source)
	rest, isEmpty := strings.CutPrefix(from, "[]")
	if isEmpty {
		e.lines[list.source.Line-1] = strings.TrimRight(before, " ") + rest
	}
	return isEmpty
}

// startList indents the item as the mapping's other lists are.
func (e *editor) startList(parent *Node, key string, item Value) {
	indent := parent.source.Content[0].Column - 1
	dash := indent + indentStep(parent)
	for _, other := range parent.entries {
		if other.value.List() && !isFlow(other.value) && other.valueAt.Alias == nil {
			dash = other.valueAt.Column - 1
		}
	}
	lines := item.itemLines(dash, indentStep(parent))
	if empty, exists := parent.entry(key); exists {
		e.addLines(empty.keyAt.Line, lines)
		return
	}
	heading := strings.Repeat(" ", indent) + String(key).inline() + ":"
	e.addLines(e.endOf(parent.source, indent), append([]string{heading}, lines...))
}

// startMapping adds a key whose mapping has only the list.
func (e *editor) startMapping(outer *Node, key, listKey string, item Value) {
	if isFlow(outer) {
		e.appendFlow(outer.source, String(key).inline()+": {"+String(listKey).inline()+": ["+item.inline()+"]}")
		return
	}
	indent, step := outer.source.Content[0].Column-1, indentStep(outer)
	headings := []string{strings.Repeat(" ", indent) + String(key).inline() + ":", strings.Repeat(" ", indent+step) + String(listKey).inline() + ":"}
	e.addLines(e.endOf(outer.source, indent), append(headings, item.itemLines(indent+2*step, step)...))
}

// appendFlow adds an entry at the end of a list or mapping in brackets, on a line of its own if the first has one.
func (e *editor) appendFlow(collection *yaml.Node, text string) {
	line, column := e.endOfContent(collection)
	before, rest := e.lines[line][:column], e.lines[line][column:]
	comma := ","
	if len(collection.Content) == 0 || strings.HasSuffix(before, ",") {
		comma = ""
	}
	switch {
	case len(collection.Content) == 0:
		e.lines[line] = before + text + rest
	case collection.Content[0].Line > collection.Line && !strings.ContainsAny(rest, "]}"):
		e.lines[line] = before + comma + rest
		pad, _ := e.split(collection.Content[0])
		e.addLines(line+1, []string{pad + text})
	default:
		e.lines[line] = before + comma + " " + text + rest
	}
}

// endOfContent finds the place just past the last character before a closing bracket, other than space and comments.
func (e *editor) endOfContent(collection *yaml.Node) (line, column int) {
	opening, _ := e.split(collection)
	depth := 0
	var quote byte
	for i, at := collection.Line-1, len(opening); i < len(e.lines); i, at = i+1, 0 {
		for text := e.lines[i]; at < len(text); at++ {
			switch char := text[at]; {
			case quote == '"' && char == '\\':
				at++
			case quote != 0 && char == quote:
				quote = 0
			case quote != 0:
			case char == '"' || char == '\'':
				quote = char
			case char == '#' && (at == 0 || text[at-1] == ' '):
				at = len(text)
				continue
			case char <= ' ':
				continue
			case char == '[' || char == '{':
				depth++
			case (char == ']' || char == '}') && depth == 1:
				return line, column
			case char == ']' || char == '}':
				depth--
			}
			line, column = i, min(at+1, len(text))
		}
	}
	return line, column
}
