package patch

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// Edit is one value that a patch changes, in words that a reviewer can check against the file.
type Edit struct {
	Name string `json:"name"`
	Old  string `json:"old,omitempty"` // empty if the file did not set it
	New  string `json:"new"`           // empty if the patch takes it out
	// Unmerged says that the file did not set it only because an earlier patch, whose value is live, was not merged.
	Unmerged bool `json:"unmerged,omitempty"`
}

// File is a file, mostly of YAML, that is being edited.
type File struct {
	original, text []byte
	root           *Node
	ties           []tie
	// origins has, for each line of text, its index in the original, or added. It is nil until a value is set.
	origins []int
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
func (f *File) Rewrite(text []byte) { *f = File{original: f.original, text: text} }

// Open parses a file for editing. Its byte order mark and line ends are kept.
func Open(text []byte) (*File, error) {
	file, err := OpenPlain(text)
	if err != nil {
		return nil, err
	}
	err = file.parse()
	if err == nil && slices.ContainsFunc(file.root.Items(), isSealed) {
		return nil, &UnpatchableError{Obstacle: Sealed}
	}
	return file, err
}

// isSealed reports whether a document has a checksum of SOPS, which as a rule covers the values in plain text too.
func isSealed(document *Node) bool {
	return document.Get("sops", "mac") != nil && document.Get("sops", "mac_only_encrypted").Text() != "true"
}

func (f *File) parse() (err error) {
	f.root, err = Parse(f.text)
	if err == nil && f.root.Get("0").Mapping() {
		return nil
	}
	language := LanguageOfText(f.text)
	switch {
	case !language.hasTree():
		return &UnpatchableError{Obstacle: Foreign, Language: language}
	case err != nil && bytes.Contains(f.text, []byte("{{")):
		return &UnpatchableError{Obstacle: Generated}
	default:
		return err
	}
}

// Root returns the file's documents, as the items of one list.
func (f *File) Root() *Node { return f.root }

// Text returns the file with the edits made so far.
func (f *File) Text() []byte { return f.text }
