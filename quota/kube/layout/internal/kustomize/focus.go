package kustomize

import (
	"bytes"
	"regexp"
	"slices"
)

// A build takes time with the square of its objects. So a large kustomization is cut down to the parts that name the
// subject or hold a changed file, and a small one is built whole.

// mostWhole is how many objects a kustomization may have and still be built whole.
const mostWhole = 40

// Subject is the namespace, or the object outside of any, that a build is for. Without a name, it is whatever its files bear on.
type Subject struct {
	Name        string
	IsNamespace bool
	Files       []string // that are known to bear on it
}

// Root is a plan that is deployed, in one state of its repository.
type Root struct {
	*Graph
	Plan *Plan
}

// focus decides what of a root is built. It comes to the same before a patch and after it.
type focus struct {
	Subject
	before, after Root
	weights       map[string]int
	matters       map[string]bool
}

func newFocus(before, after Root, subject Subject) *focus {
	subject.Files = slices.Concat(subject.Files, after.changed)
	return &focus{Subject: subject, before: before, after: after, weights: map[string]int{}, matters: map[string]bool{}}
}

var documentMark = regexp.MustCompile(`(?m)^---.*\n`)

// weight counts the objects of some parts, up to a little more than mostWhole.
func (f *focus) weight(parts []Part) (sum int) {
	for _, part := range parts {
		if sum > mostWhole {
			break
		}
		if _, isKnown := f.weights[part.Path]; !isKnown {
			f.weights[part.Path] = 1 // which ends a loop
			f.weights[part.Path] = f.weightAt(part.Path)
		}
		sum += f.weights[part.Path]
	}
	return sum
}

func (f *focus) weightAt(name string) int {
	if plan := f.before.At(name); plan != nil {
		return f.weight(plan.Parts)
	}
	text, _ := f.before.Text(name)
	return 1 + bytes.Count(text, []byte("\n---"))
}

// mattersAt reports whether a file, or anything that a folder takes in, names the subject or is one of its files.
func (f *focus) mattersAt(name string) bool {
	if known, isKnown := f.matters[name]; isKnown {
		return known
	}
	f.matters[name] = false // which ends a loop
	matters := false
	if plan := f.before.At(name); plan != nil {
		matters = slices.ContainsFunc(plan.ownFiles(), f.mattersAt) || slices.ContainsFunc(plan.Parts, func(p Part) bool { return f.mattersAt(p.Path) })
	} else {
		text, _ := f.before.Text(name)
		matters = slices.Contains(f.Files, name) || HasWord(text, f.Name)
	}
	f.matters[name] = matters
	return matters
}

// HasWord reports whether a text has a name, other than as a part of a longer one.
func HasWord(text []byte, name string) bool {
	isOfName := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '-'
	}
	for from := 0; name != ""; {
		i := bytes.Index(text[from:], []byte(name))
		if i < 0 {
			break
		}
		if !isOfName(from+i-1) && !isOfName(from+i+len(name)) {
			return true
		}
		from += i + 1
	}
	return false
}

func (f *focus) versionsOf(p *Plan) (before, after *Plan) {
	if p == f.before.Plan || p == f.after.Plan {
		return f.before.Plan, f.after.Plan
	}
	return f.before.At(p.Folder), f.after.At(p.Folder)
}

// partsThatMatter lists those of a plan that is not needed whole. They include what the patch adds or takes out.
func (f *focus) partsThatMatter(p *Plan) []Part {
	before, after := f.versionsOf(p)
	versions := map[string]int{}
	for _, part := range slices.Concat(before.Parts, after.Parts) {
		versions[part.Path]++
	}
	return slices.DeleteFunc(slices.Clone(p.Parts), func(part Part) bool {
		return part.Key != ComponentsKey && versions[part.Path] > 1 && !f.mattersAt(part.Path)
	})
}

// needsWhole reports whether all that a plan takes in may bear on the subject, or may be changed by the patch.
func (f *focus) needsWhole(p *Plan) bool {
	before, after := f.versionsOf(p)
	if before == nil || after == nil {
		return true
	}
	givesNamespace := f.IsNamespace && p.Spec.Namespace == f.Name
	return givesNamespace || f.weight(before.Parts) <= mostWhole || f.copiesLimits(before) || f.reachesOthers(before, after)
}

var limitField = regexp.MustCompile(`spec\.(hard|limits|resourceGroups)`)

// copiesLimits reports whether a replacement may take a limit from one object to another.
func (f *focus) copiesLimits(p *Plan) bool {
	return slices.ContainsFunc(append([]string{p.File}, p.inputs...), func(file string) bool {
		text, _ := f.before.Text(file)
		return limitField.Match(text)
	})
}

// reachesOthers reports whether a plan has changed in more than its resources, and patches that name the subject.
func (f *focus) reachesOthers(before, after *Plan) bool {
	hasChangedComponent := slices.ContainsFunc(before.Parts, func(p Part) bool {
		component := f.before.At(p.Path)
		return p.Key == ComponentsKey && component != nil && f.reachesOthers(component, f.after.At(p.Path))
	})
	if hasChangedComponent || after == nil {
		return true
	}
	if before == after {
		return false
	}
	isSame := func(a, b Patch) bool { return a.written.Equals(b.written) && a.text == b.text }
	was, now := before.Spec, after.Spec
	isRenamed := was.Namespace != now.Namespace || was.NamePrefix != now.NamePrefix || was.NameSuffix != now.NameSuffix
	return isRenamed || !slices.Equal(was.Components, now.Components) || before.IsComponent() && !slices.Equal(before.Parts, after.Parts) || !slices.EqualFunc(f.forOthers(before.Patches), f.forOthers(after.Patches), isSame)
}

func (f *focus) forOthers(patches []Patch) []Patch {
	return slices.DeleteFunc(slices.Clone(patches), func(p Patch) bool {
		_, namespace, name := p.Subject()
		return f.Name != "" && (f.IsNamespace && namespace == f.Name || !f.IsNamespace && name == f.Name)
	})
}

// documentsOf cuts a long file down to the documents that name the subject, or that the patch changes.
func (f *focus) documentsOf(name string, text []byte) []byte {
	before, _ := f.before.Text(name)
	if bytes.Count(before, []byte("\n---")) <= mostWhole {
		return text
	}
	after, _ := f.after.Text(name)
	versions := map[string]int{}
	for _, version := range [][]byte{before, after} {
		for _, document := range documentMark.Split(string(version), -1) {
			versions[document]++
		}
	}
	var kept []byte
	for _, document := range documentMark.Split(string(text), -1) {
		if versions[document] == 1 || HasWord([]byte(document), f.Name) {
			kept = append(kept, "\n---\n"+document...)
		}
	}
	return kept
}
