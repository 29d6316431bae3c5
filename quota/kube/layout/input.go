package layout

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/terraform"
	"github.com/quotabot/quotabot/quota/patch"
)

// input is a tree of values from which templates or expressions make objects: a chart's values, or a file of Terraform.
type input struct {
	file string
	root *patch.Node
	at   []string // the path of the root in a file of YAML; nil for Terraform
	// isText says that the file has the values as the text of one scalar.
	isText   bool
	isOwn    bool // all of it is for one scope
	isShared bool // it is written for many, and another input can override it
	quotes   bool // a new number is written as a string
	// givenIn is the file of variables that is named with a root module, and so is the place for a value of its own.
	givenIn *input
}

func yamlInput(files patch.Files, name string, at []string, isOwn bool) input {
	in := input{file: files.Resolve(name), root: documentsOf(files, name).Get(at...), at: at}
	in.isOwn = isOwn && in.file == name
	in.root, in.isText = asValues(in.root), in.root.Scalar()
	return in
}

// asValues takes a mapping, or its text.
func asValues(written *patch.Node) *patch.Node {
	if !written.Scalar() {
		return written
	}
	documents, _ := patch.Parse([]byte(written.Text()))
	return documents.Get("0")
}

func terraformInput(files patch.Files, name string) input {
	text, _ := files.Text(name)
	return input{file: name, root: terraform.Tree(text)}
}

// spot is a place in an input, which need not exist yet.
type spot struct {
	input
	path []string
}

func (s spot) node() *patch.Node { return s.root.Get(s.path...) }

func (s spot) below(steps []string) spot { return spot{s.input, slices.Concat(s.path, steps)} }

// leaves lists the scalars within it.
func (s spot) leaves() (found []spot) {
	for path, node := range s.node().Walk() {
		if node.Scalar() {
			found = append(found, s.below(path))
		}
	}
	return found
}

// set is an edit that gives it a text, or takes it out for an empty one.
func (s spot) set(text string) edit { return s.setFor("", text) }

// setFor is set for a path that may have a scope's entry on it.
func (s spot) setFor(scope quota.Scope, text string) edit {
	if s.at != nil {
		return s.inTree(func(file *patch.File, path []string) error {
			if owner := scopeNameAlong(file.Root(), path, scope); owner != nil {
				file.Tie(path, owner)
			}
			if s.quotes && text != "" {
				return file.Set(path, patch.Quantity(text), placeFor(file.Root(), path, slices.Index(path, string(scope))))
			}
			return setOwnValue(file, path, text, scope)
		})
	}
	return func(draft *patch.Draft) error {
		file, err := draft.OpenPlain(s.file)
		if err != nil {
			return err
		}
		edited, hasPlace := terraform.Set(file.Text(), s.path, text)
		if !hasPlace {
			return &patch.UnpatchableError{Obstacle: patch.Absent, File: s.file, Name: strings.Join(s.path, ".")}
		}
		file.Rewrite(edited)
		return nil
	}
}

// inTree is an edit of a YAML input, which gets the spot's path from the top of its file.
func (s spot) inTree(change func(file *patch.File, path []string) error) edit {
	return inYAML(s.file, func(file *patch.File) error {
		if s.isText {
			return file.EditInner(s.at, func(inner *patch.File) error { return change(inner, append([]string{"0"}, s.path...)) })
		}
		return change(file, slices.Concat(s.at, s.path))
	})
}

// bareUnits are what a number may count where a template adds the unit.
func (l line) bareUnits() []quota.Amount {
	switch l.resource.Unit() {
	case quota.Bytes:
		return []quota.Amount{quota.GiB, quota.MiB}
	case quota.Millicores:
		return []quota.Amount{1}
	default:
		return nil
	}
}

// asQuantity is the unit of a text that has its own.
const asQuantity quota.Amount = -1

// unitOf says how a text stands for an amount: asQuantity, as a count of one of bareUnits, or 0 if it does not.
func (l line) unitOf(text, amount string) quota.Amount {
	wanted, isAmount := kube.ParseAmount(l.resource, amount)
	if !isAmount || text == "" || text[0] < '0' || text[0] > '9' {
		return 0
	}
	if l.isSameAmount(text, amount) {
		return asQuantity
	}
	count, err := strconv.ParseFloat(text, 64)
	for _, unit := range l.bareUnits() {
		if err == nil && count*float64(unit) == float64(wanted) {
			return unit
		}
	}
	return 0
}

// spellings writes the new value as a text that is there now is written, or as it may be.
func (w wish) spellings(example string) []string {
	units := []quota.Amount{w.unitOf(example, w.Old)}
	if _, err := strconv.ParseFloat(example, 64); units[0] == 0 && err == nil {
		units = append(w.bareUnits(), asQuantity)
	}
	var texts []string
	for _, unit := range units {
		amount, _ := kube.ParseAmount(w.resource, w.New)
		if unit <= 0 || w.New == "" {
			texts = slices.Insert(texts, 0, w.New)
		} else {
			texts = append(texts, strconv.FormatFloat(float64(amount)/float64(unit), 'f', -1, 64))
		}
	}
	return slices.Compact(texts)
}
