package patch

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Draft is a repository with the edits of a patch that is being made.
type Draft struct {
	*Repository
	files map[string]*File // those that have been opened, by path; one that is deleted has no text
}

// Draft starts a patch.
func (r *Repository) Draft() *Draft { return &Draft{r, map[string]*File{}} }

// Copy gives a draft in which an edit can be tried.
func (d *Draft) Copy() *Draft {
	other := d.Draft()
	for name, file := range d.files {
		other.files[name] = new(*file)
		other.files[name].ties = slices.Clip(file.ties)
	}
	return other
}

// Resolve implements Files. A link that a copy has replaced leads nowhere any more.
func (d *Draft) Resolve(name string) string {
	if d.files[name] != nil {
		return name
	}
	return d.Repository.Resolve(name)
}

// Text implements Files.
func (d *Draft) Text(name string) ([]byte, bool) {
	if file := d.files[d.Resolve(name)]; file != nil {
		return file.text, file.text != nil
	}
	return d.Repository.Text(name)
}

// Open gives a file of YAML to edit. An *UnpatchableError says why it can take no patch.
func (d *Draft) Open(name string) (*File, error) {
	if language := LanguageOfName(name); !language.hasTree() {
		return nil, &UnpatchableError{Obstacle: Foreign, File: name, Language: language}
	}
	if file := d.files[name]; file != nil && file.root == nil && file.text != nil {
		return file, InFile(name, file.parse())
	}
	return d.open(name, Open)
}

// OpenPlain is Open for a file in any other language.
func (d *Draft) OpenPlain(name string) (*File, error) { return d.open(name, OpenPlain) }

func (d *Draft) open(name string, parse func([]byte) (*File, error)) (*File, error) {
	if file := d.files[name]; file != nil && file.text != nil {
		return file, nil
	}
	if link := d.firstLink(name); link != "" {
		return nil, &UnpatchableError{Obstacle: Linked, File: name, Name: link}
	}
	text, exists := d.Text(name)
	switch {
	case !exists:
		return nil, &UnpatchableError{Obstacle: Missing, File: name}
	case len(text) > LargestFile:
		return nil, &UnpatchableError{Obstacle: TooLarge, File: name}
	case outputFolder.MatchString(name):
		return nil, &UnpatchableError{Obstacle: Generated, File: name}
	}
	file, err := parse(append([]byte{}, text...))
	if err != nil {
		return nil, InFile(name, err)
	}
	d.files[name] = file
	return file, nil
}

// InFile says which file an error is about, unless it says so already.
func InFile(name string, err error) error {
	obstacle, isObstacle := errors.AsType[*UnpatchableError](err)
	switch {
	case err == nil:
	case !isObstacle:
		return fmt.Errorf("%s: %w", name, err)
	case obstacle.File == "":
		obstacle.File = name
	}
	return err
}

// Create adds a file, and reports whether its name was free.
func (d *Draft) Create(name, text string) bool {
	_, isTaken := d.Find(name)
	if isTaken || d.files[name] != nil || d.firstLink(name) != "" || len(d.Below(name)) > 0 {
		return false
	}
	d.files[name] = &File{text: []byte(text)}
	return true
}

// Detach replaces a link to a file by a copy of that file.
func (d *Draft) Detach(link string) error {
	if d.files[link] != nil {
		return nil
	}
	text, exists := d.Text(link)
	if !exists || d.KeepsLinks || d.firstLink(link) != link {
		return &UnpatchableError{Obstacle: Linked, File: link, Name: d.firstLink(link)}
	}
	file, err := Open(text)
	if err != nil {
		return InFile(link, err)
	}
	d.files[link] = file
	return nil
}

// Change is what a patch does to one file.
type Change struct {
	Entry         // as it was; only the Path for a new file
	Before []byte // nil for a new file; the target for a link, which a file replaces
	After  []byte // nil if it is deleted
}

// Changes lists the files that differ, by path.
func (d *Draft) Changes() []Change {
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		file := d.files[name]
		change := Change{Before: file.original, After: file.text}
		change.Entry, _ = d.Find(name)
		change.Path = name
		if change.Link {
			change.Before, _ = d.stored(name)
		}
		if !bytes.Equal(change.Before, change.After) {
			changes = append(changes, change)
		}
	}
	return changes
}

// Changed lists their paths.
func (d *Draft) Changed() []string {
	var names []string
	for _, change := range d.Changes() {
		names = append(names, change.Path)
	}
	return names
}

// Diff gives all the edits as one unified diff, or "" if there are none.
func (d *Draft) Diff() string {
	var diff, links strings.Builder
	for _, change := range d.Changes() {
		if change.Link {
			links.WriteString(linkDiff(change))
		} else {
			diff.WriteString(d.files[change.Path].Diff(change.Path))
		}
	}
	return diff.String() + links.String()
}

// IsMadeBy reports whether an earlier diff makes exactly these edits.
func (d *Draft) IsMadeBy(diff string) bool {
	other := d.Draft()
	sameResult := func(a, b Change) bool { return a.Path == b.Path && bytes.Equal(a.After, b.After) }
	return other.apply(Parts(diff)) && slices.EqualFunc(d.Changes(), other.Changes(), sameResult)
}

// TakeBack makes the opposite of an earlier diff, and reports whether it could. If not, the draft is spoilt.
func (d *Draft) TakeBack(diff string) bool {
	parts := Parts(diff)
	for i, part := range parts {
		parts[i] = part.reversed()
	}
	return d.apply(parts)
}

func (d *Draft) apply(parts []Part) bool {
	for _, part := range parts {
		if !d.applyPart(part) {
			return false
		}
	}
	return len(parts) > 0
}

func (d *Draft) applyPart(part Part) bool {
	if part.isOfLink {
		return false
	}
	if part.creates {
		return d.Create(part.File, strings.Join(part.after, "")+"\n")
	}
	file, err := d.OpenPlain(part.File)
	if err != nil {
		return false
	}
	if part.deletes {
		isAsItWas := strings.TrimSpace(string(file.text)) == strings.TrimSpace(strings.Join(part.before, ""))
		file.Rewrite(nil)
		return isAsItWas
	}
	text, applies := part.Apply(string(file.text))
	file.Rewrite([]byte(text))
	return applies
}
