package patch

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Remove takes a key out of its mapping, along with its value. Like Set, it refuses to change any other value.
func (f *File) Remove(path []string) error {
	refusal := Write{Path: path}.refusal
	parent := f.root.Get(path[:len(path)-1]...)
	old, exists := parent.entry(path[len(path)-1])
	if !exists {
		return nil
	}
	if old.merged {
		return refusal(Shared)
	}
	e := newEditor(f.text)
	removed := e.remove(parent, old)
	if !removed {
		return refusal(Generated)
	}
	text, origins := e.result(f.origins)
	root, err := Parse(text)
	gone := paths{}
	gone.add(path)
	if err != nil || root.Get(path...) != nil || !sameBut(f.root, root, gone) {
		return refusal(Shared)
	}
	f.text, f.root, f.origins = text, root, origins
	return nil
}

// remove reports whether it could.
func (e *editor) remove(parent *Node, old entry) bool {
	before, from := e.split(old.keyAt)
	first := old.keyAt.Line - 1
	if isFlow(parent) {
		end := endOfFlowEntry(from)
		if end < 0 {
			return false
		}
		rest, hasNext := strings.CutPrefix(from[end:], ",")
		if hasNext {
			e.lines[first] = before + strings.TrimLeft(rest, " ")
		} else {
			padding := from[len(strings.TrimRight(from[:end], " ")):end]
			e.lines[first] = strings.TrimRight(before, ", ") + padding + rest
		}
		return true
	}
	if strings.TrimSpace(before) != "" { // it shares its line with a list's dash
		return false
	}
	end := first + 1
	if old.value.Mapping() && old.valueAt.Alias == nil && !isFlow(old.value) {
		end = e.endOf(old.valueAt, old.valueAt.Content[0].Column-1)
	}
	e.removeLines(first, end)
	return true
}

// endOfFlowEntry finds the comma or brace that ends an entry on this line, or is -1.
func endOfFlowEntry(text string) int {
	depth := 0
	for i, r := range text {
		switch {
		case depth == 0 && (r == ',' || r == '}'):
			return i
		case r == '{':
			depth++
		case r == '}':
			depth--
		}
	}
	return -1
}

// removeLines keeps their places, so that the parser's numbers stay true.
func (e *editor) removeLines(first, end int) {
	// A file that ends without a line end still does.
	if first > 0 && !strings.HasSuffix(e.lines[end-1], "\n") {
		e.lines[first-1] = strings.TrimRight(e.lines[first-1], "\r\n")
	}
	clear(e.lines[first:end])
}

const documentMark = "---"

// AddDocument puts a mapping at the end of the file, indented as the first one is.
func (f *File) AddDocument(v Value) error {
	if json.Valid(f.original) {
		return &UnpatchableError{Obstacle: Foreign, Language: JSON}
	}
	e := newEditor(f.text)
	e.addLines(len(e.lines), append([]string{documentMark}, v.lines(0, indentStep(f.root.Get("0")))...))
	text, origins := e.result(f.origins)
	root, err := Parse(text)
	last := len(f.root.Items())
	if err != nil || !v.readBackAs(root.Get(strconv.Itoa(last))) || !sameDocuments(f.root.Items(), root.Items()[:last]) {
		return &UnpatchableError{Obstacle: Generated}
	}
	f.text, f.root, f.origins = text, root, origins
	return nil
}

// RemoveDocument takes a document out along with the mark above it, and reports whether it could. It leaves the first.
func (f *File) RemoveDocument(index int) bool {
	document := f.root.Items()[index]
	if index == 0 || !document.Mapping() || isFlow(document) {
		return false
	}
	e := newEditor(f.text)
	isMark := func(line string) bool { return strings.HasPrefix(line, documentMark) }
	first := document.Line() - 1
	for first > 0 && !isMark(e.lines[first]) {
		first--
	}
	end := len(e.lines)
	if next := slices.IndexFunc(e.lines[first+1:], isMark); next >= 0 {
		end = first + 1 + next
	}
	e.removeLines(first, end)
	text, origins := e.result(f.origins)
	root, err := Parse(text)
	others := slices.Delete(slices.Clone(f.root.Items()), index, index+1)
	if err != nil || !sameDocuments(others, root.Items()) {
		return false
	}
	f.text, f.root, f.origins = text, root, origins
	return true
}

func sameDocuments(a, b []*Node) bool {
	return slices.EqualFunc(a, b, func(x, y *Node) bool { return sameBut(x, y, nil) })
}
