package patch

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

// Edit is one value that a patch changes, in words that a reviewer can check against the file.
type Edit struct {
	Name string `json:"name"`
	Old  string `json:"old,omitempty"` // empty if the file did not set it
	New  string `json:"new"`
}

// File is a file, mostly of YAML, that is being edited.
type File struct {
	original, text []byte
	root           *Node
	ties           []tie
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
	if err == nil && root.Get("0").Mapping() {
		return &File{original: text, text: text, root: root}, nil
	}
	language := LanguageOfText(text)
	switch {
	case !language.hasTree():
		return nil, &UnpatchableError{Obstacle: Foreign, Language: language}
	case err == nil:
		return &File{original: text, text: text, root: root}, nil
	case bytes.Contains(text, []byte("{{")):
		return nil, &UnpatchableError{Obstacle: Generated}
	default:
		return nil, err
	}
}

// Root returns the file's documents, as the items of one list.
func (f *File) Root() *Node { return f.root }

// Text returns the file with the edits made so far.
func (f *File) Text() []byte { return f.text }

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
	written := f.root.Get(path...).Text()
	if strings.Contains(written, "{{") || strings.Contains(written, "${") {
		return refuse(Generated)
	}
	e := newEditor(f.text)
	field := Field{path[depth], nested(path[depth+1:], v)}
	old, exists := parent.entry(field.Key)
	if exists && !old.merged {
		replaced := e.replace(parent, old, field.Value)
		if !replaced {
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
	// JSON reads as YAML, but what the editor writes need not read as JSON.
	if json.Valid(f.original) && !json.Valid(text) {
		return &UnpatchableError{Obstacle: Foreign, Language: JSON}
	}
	f.text = text
	f.root = root
	return nil
}
