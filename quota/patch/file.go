package patch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// Edit is one value that a patch changes, in words that a reviewer can check against the file.
type Edit struct {
	Name string `json:"name"`
	Old  string `json:"old,omitempty"` // empty if the file did not set it
	New  string `json:"new"`
}

// Obstacle is why a value cannot be patched.
type Obstacle string

// The obstacles.
const (
	Shared    Obstacle = "shared"    // editing it would change other values too
	Generated Obstacle = "generated" // the file computes it, or is itself generated
	Absent    Obstacle = "absent"    // the file has no place for it
	Encoding  Obstacle = "encoding"  // the file is not UTF-8, so git would not take a text patch
)

// UnpatchableError says that a person must make the change. It is an answer, not a failure: the values go in a ticket.
type UnpatchableError struct {
	Obstacle Obstacle `json:"obstacle"`
	Name     string   `json:"name,omitempty"`
}

func (e *UnpatchableError) Error() string {
	return fmt.Sprintf("%s cannot be patched (%s)", e.Name, e.Obstacle)
}

// File is a file, mostly of YAML, that is being edited.
type File struct {
	original, text []byte
	root           *Node
}

// OpenPlain takes a file that is not YAML, which only Rewrite can edit.
func OpenPlain(text []byte) (*File, error) {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, &UnpatchableError{Obstacle: Encoding}
	}
	if isGenerated(text) {
		return nil, &UnpatchableError{Obstacle: Generated}
	}
	return &File{original: text, text: text}, nil
}

// Rewrite replaces the text of a plain file.
func (f *File) Rewrite(text []byte) { f.text = text }

// Open parses a file for editing. Its byte order mark and line ends are kept.
func Open(text []byte) (*File, error) {
	if _, err := OpenPlain(text); err != nil {
		return nil, err
	}
	root, err := Parse(text)
	if err != nil {
		if bytes.Contains(text, []byte("{{")) {
			return nil, &UnpatchableError{Obstacle: Generated}
		}
		return nil, err
	}
	return &File{original: text, text: text, root: root}, nil
}

// isGenerated looks for the usual warning in the comments that open a file.
func isGenerated(text []byte) bool {
	for line := range strings.Lines(strings.TrimPrefix(string(text), byteOrderMark)) {
		line = strings.ToLower(strings.TrimSpace(line))
		if line != "" && line != "---" && !strings.HasPrefix(line, "#") {
			break
		}
		if strings.Contains(line, "do not edit") {
			return true
		}
	}
	return false
}

// Root returns the file's documents, as the items of one list.
func (f *File) Root() *Node { return f.root }

// Text returns the file with the edits made so far.
func (f *File) Text() []byte { return f.text }

// Diff returns the edits as a unified diff, or "" if there are none. It has no "diff --git" line, with which
// "git apply" would silently skip the file when run in a subfolder of a checkout.
func (f *File) Diff(name string) string {
	label := func(side string) string {
		if strings.Contains(name, " ") {
			return side + name + "\t"
		}
		return side + name
	}
	before := string(f.original)
	edits := udiff.Lines(before, string(f.text))
	// git puts a hunk wherever its lines match, so they must match in one place only, or a pool or tenant that looks
	// the same would get the change once the lines have moved.
	for context := udiff.DefaultContextLines; ; context += 1 + context/8 {
		diff, err := udiff.ToUnifiedDiff(label("a/"), label("b/"), before, edits, context)
		if err != nil {
			panic(err) // the edits were made from this very text
		}
		if !slices.ContainsFunc(diff.Hunks, func(h *udiff.Hunk) bool { return matchesTwice(before, h) }) {
			return diff.String()
		}
	}
}

func matchesTwice(text string, h *udiff.Hunk) bool {
	old := "\n"
	for _, line := range h.Lines {
		if line.Kind != udiff.Insert {
			old += line.Content
		}
	}
	text = "\n" + text
	return old != "\n" && strings.Index(text, old) != strings.LastIndex(text, old)
}

// Place says where among its siblings a new key goes.
type Place int

// The places.
const (
	Last Place = iota
	First
	Alphabetical
)

// Set writes a value at a path, whose first step is the number of the document, and adds the keys that are missing.
// If that would change any other value, as through an anchor, the file stays as it was and the error is an
// *UnpatchableError.
func (f *File) Set(path []string, v Value, place Place) error {
	refuse := func(o Obstacle) error { return &UnpatchableError{Obstacle: o, Name: strings.Join(path[1:], ".")} }
	depth := len(path) - 1
	for depth > 0 && f.root.Get(path[:depth]...).Null() {
		depth--
	}
	parent := f.root.Get(path[:depth]...)
	if !parent.Mapping() {
		return refuse(Absent)
	}
	if strings.Contains(f.root.Get(path...).Text(), "{{") || strings.Contains(f.root.Get(path...).Text(), "${") {
		return refuse(Generated)
	}
	e := newEditor(f.text)
	field := Field{path[depth], nested(path[depth+1:], v)}
	if old, exists := parent.entry(field.Key); exists && !old.merged {
		if !e.replace(parent, old, field.Value) {
			return refuse(Generated)
		}
	} else {
		e.insert(parent, field, place)
	}
	text := e.bytes()
	root, err := Parse(text)
	if err != nil || !v.readBackAs(root.Get(path...)) || !sameBut(f.root, root, slices.Clone(path)) {
		return refuse(Shared)
	}
	f.text, f.root = text, root
	return nil
}
