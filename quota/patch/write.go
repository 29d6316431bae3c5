package patch

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Place says where among its siblings a new key goes.
type Place int

// The places.
const (
	Last Place = iota
	First
	Alphabetical
)

// Write is a value for a path, whose first step is the number of the document.
type Write struct {
	Path  []string
	Value Value
	Place Place
}

func (w Write) refusal(o Obstacle) error {
	return &UnpatchableError{Obstacle: o, Name: strings.Join(w.Path[1:], ".")}
}

// Set writes a value at a path, whose first step is the number of the document, and adds the keys that are missing.
// If that would change any other value, as through an anchor, the file stays as it was and the error is an
// *UnpatchableError.
func (f *File) Set(path []string, v Value, place Place) error {
	if len(f.root.Items()) <= 1 && f.root.Get("0").Null() && path[0] == "0" { // the file has at most comments
		w := Write{path, v, place}
		e := newEditor(f.text)
		e.addLines(len(yamlLines(strings.TrimRight(string(f.text), "\r\n"))), Nested(path[1:], v).lines(0, 2))
		return f.keep(e, w, func(root *Node) bool { return v.readBackAs(root.Get(path...)) })
	}
	return f.SetAll([]Write{{path, v, place}})
}

// SetAll is Set for many values, of which none lies within another. As a rule it reads the file back only once.
func (f *File) SetAll(writes []Write) error {
	if len(writes) == 0 {
		return nil
	}
	err := f.setTogether(writes)
	if err == nil || len(writes) == 1 {
		return err
	}
	// Either two edits got in each other's way, or one of them is to blame. The halves tell which.
	trial := *f
	half := len(writes) / 2
	if err := trial.SetAll(writes[:half]); err != nil {
		return err
	}
	if err := trial.SetAll(writes[half:]); err != nil {
		return err
	}
	*f = trial
	return nil
}

// setTogether edits the text, and keeps the result if it has every new value and no other change.
func (f *File) setTogether(writes []Write) error {
	sites := make([]site, len(writes))
	for i, w := range writes {
		var err error
		sites[i], err = f.siteOf(w)
		if err != nil {
			return err
		}
	}
	// An edit moves what is to the right of it on its line.
	slices.SortStableFunc(sites, func(a, b site) int { return cmp.Compare(b.start().Column, a.start().Column) })
	e := newEditor(f.text)
	for _, s := range sites {
		if !s.exists {
			e.insert(s.parent, s.field, s.Place)
			continue
		}
		replaced := e.replace(s.parent, s.old, s.field.Value)
		if !replaced {
			return s.refusal(Generated)
		}
	}
	return f.keep(e, writes[0], func(root *Node) bool { return hasOnly(writes, f.root, root) })
}

// keep takes an editor's result, if it reads back as intended.
func (f *File) keep(e *editor, w Write, isAsIntended func(root *Node) bool) error {
	text, origins := e.result(f.origins)
	root, err := Parse(text)
	if err != nil || !isAsIntended(root) {
		return w.refusal(Shared)
	}
	// JSON reads as YAML, but what the editor writes need not read as JSON.
	if f.isJSON() && !json.Valid(text) {
		return &UnpatchableError{Obstacle: Foreign, Language: JSON}
	}
	f.text, f.root, f.origins = text, root, origins
	return nil
}

func (f *File) isJSON() bool { return f.root.Get("0").Flow() && json.Valid(f.text) }

// site is the mapping in which a write is made, and the field that it gets.
type site struct {
	Write
	parent *Node
	field  Field
	old    entry
	exists bool // the mapping has the key as its own
}

func (f *File) siteOf(w Write) (site, error) {
	depth := len(w.Path) - 1
	for depth > 0 && f.root.Get(w.Path[:depth]...).Null() {
		depth--
	}
	s := site{Write: w, parent: f.root.Get(w.Path[:depth]...)}
	if !s.parent.Mapping() {
		return s, w.refusal(Absent)
	}
	if strings.Contains(f.root.Get(w.Path...).Text(), "{{") {
		return s, w.refusal(Generated)
	}
	s.field = Field{w.Path[depth], Nested(w.Path[depth+1:], w.Value)}
	s.old, s.exists = s.parent.entry(s.field.Key)
	s.exists = s.exists && !s.old.merged
	if f.isJSON() {
		s.field.Value = s.field.Value.asJSON()
	}
	return s, nil
}

func (s site) start() *yaml.Node {
	if s.exists {
		return s.old.keyAt
	}
	return s.parent.source
}

// hasOnly reports whether an edited file has the value of every write, and differs from the earlier one in nothing else.
func hasOnly(writes []Write, before, after *Node) bool {
	written := paths{}
	for _, w := range writes {
		if !w.Value.readBackAs(after.Get(w.Path...)) {
			return false
		}
		written.add(w.Path)
	}
	return sameBut(before, after, written)
}

// paths is a tree of steps. An empty one is where a path ends, and nil is off every path.
type paths map[string]paths

func (p paths) add(path []string) {
	for _, step := range path {
		if p[step] == nil {
			p[step] = paths{}
		}
		p = p[step]
	}
}

// sameBut reports whether two values are equal everywhere except at the ends of some paths.
func sameBut(a, b *Node, except paths) bool {
	if except != nil && len(except) == 0 {
		return true
	}
	if a.Text() != b.Text() || len(a.Items()) != len(b.Items()) {
		return false
	}
	onlyOneExists := (a == nil) != (b == nil)
	if except == nil && onlyOneExists {
		return false
	}
	for i := range a.Items() {
		if !sameBut(a.items[i], b.items[i], except[strconv.Itoa(i)]) {
			return false
		}
	}
	for _, key := range a.Keys() {
		if !sameBut(a.Get(key), b.Get(key), except[key]) {
			return false
		}
	}
	for _, key := range b.Keys() {
		isAdded := a.Get(key) == nil
		if isAdded && !sameBut(nil, b.Get(key), except[key]) {
			return false
		}
	}
	return true
}
