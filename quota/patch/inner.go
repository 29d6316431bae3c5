package patch

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// EditInner edits the YAML that a scalar has as its text, such as a patch that is written inline.
func (f *File) EditInner(path []string, edit func(inner *File) error) error {
	return f.EditText(path, func(inner *File) error {
		if inner.parse() != nil {
			return Write{Path: path}.refusal(Generated)
		}
		return edit(inner)
	})
}

// EditText edits the text of a scalar as a plain file.
func (f *File) EditText(path []string, edit func(inner *File) error) error {
	w := Write{Path: path}
	scalar := f.root.Get(path...)
	if !scalar.Scalar() {
		return w.refusal(Absent)
	}
	inner := &File{original: []byte(scalar.Text()), text: []byte(scalar.Text())}
	if err := edit(inner); err != nil {
		return err
	}
	w.Value = Value{text: string(inner.text)}
	e := newEditor(f.text)
	switch scalar.source.Style {
	case yaml.LiteralStyle:
		e.rewriteBlock(scalar.source, w.Value.text)
	case yaml.SingleQuotedStyle:
		e.rewriteQuoted(scalar.source, w.Value.text, func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" })
	default:
		e.rewriteQuoted(scalar.source, w.Value.text, strconv.Quote)
	}
	return f.keep(e, w, func(root *Node) bool { return hasOnly([]Write{w}, f.root, root) })
}

// rewriteBlock replaces only the lines that differ.
func (e *editor) rewriteBlock(block *yaml.Node, text string) {
	old := strings.Split(strings.TrimSuffix(block.Value, "\n"), "\n")
	edited := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	first := block.Line // the index of the line below the bar
	pad := ""
	for i, line := range old {
		if strings.TrimSpace(line) != "" {
			pad, _, _ = strings.Cut(e.lines[first+i], line)
			break
		}
	}
	for len(old) > 0 && len(edited) > 0 && old[0] == edited[0] {
		old, edited = old[1:], edited[1:]
		first++
	}
	for len(old) > 0 && len(edited) > 0 && old[len(old)-1] == edited[len(edited)-1] {
		old, edited = old[:len(old)-1], edited[:len(edited)-1]
	}
	for i, line := range indented(pad, edited) {
		if i >= len(old) {
			e.addLines(first+len(old), []string{line})
			continue
		}
		content := strings.TrimRight(e.lines[first+i], "\r\n")
		e.lines[first+i] = line + e.lines[first+i][len(content):]
	}
	if len(edited) < len(old) {
		e.removeLines(first+len(edited), first+len(old))
	}
}

// rewriteQuoted leaves a scalar as it is unless it stands on one line.
func (e *editor) rewriteQuoted(scalar *yaml.Node, text string, quote func(string) string) {
	before, from := e.split(scalar)
	if rest, found := strings.CutPrefix(from, quote(scalar.Value)); found {
		e.lines[scalar.Line-1] = before + quote(text) + rest
	}
}
