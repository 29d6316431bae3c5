package condor

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// Task is what a patch is to set in a pool's configuration.
type Task struct {
	Live    Config
	Changes []quota.Change
	// Reverts says that the changes take back those of an earlier patch, whose edits were Earlier.
	Reverts bool
	Earlier []patch.Edit
}

// Check holds the value that a repository had for a change against the live one. It takes earlier changes to the same
// setting, by which the repository may be ahead of the pool or behind it.
type Check func(change quota.Change, ahead, behind []quota.Change) error

// Edit makes each change in the named file, or in the later one beside it that has the last word.
func (t Task) Edit(draft *patch.Draft, named string) ([]patch.Edit, Check, error) {
	if isYAML(named) {
		return t.editVariables(draft, named)
	}
	if language := patch.LanguageOfName(named); language != patch.Unrecognised {
		return nil, nil, &patch.UnpatchableError{Obstacle: patch.Foreign, Language: language}
	}
	before, err := ReadLayout(draft, named)
	if err != nil {
		return nil, nil, err
	}
	byFile := map[string][]quota.Change{}
	layouts := map[string]Layout{} // by the name of a change, as they were
	for _, change := range t.Changes {
		name := cmp.Or(before.laterSetter(draft, Knob(change.Name).key()), named)
		byFile[name] = append(byFile[name], change)
		if layouts[change.Name], err = ReadLayout(draft, name); err != nil {
			return nil, nil, err
		}
	}
	edits, err := t.pinAliases(draft, named, before)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		more, err := t.editFile(draft, name, byFile[name])
		if err != nil {
			return nil, nil, patch.InFile(name, err)
		}
		edits = append(edits, more...)
	}
	check := func(change quota.Change, ahead, behind []quota.Change) error {
		return layouts[change.Name].CheckInStep(t.Live, change, ahead, behind)
	}
	after, err := ReadLayout(draft, named)
	if err != nil {
		return nil, nil, err
	}
	return edits, check, t.prove(before, after)
}

func (t Task) editFile(draft *patch.Draft, name string, changes []quota.Change) (edits []patch.Edit, err error) {
	layout, err := ReadLayout(draft, name)
	if err != nil {
		return nil, err
	}
	file, err := draft.OpenPlain(name)
	if err != nil {
		return nil, err
	}
	edits, err = t.editText(file, changes)
	if err != nil {
		return nil, err
	}
	return edits, layout.checkEffect(t.Live, changes, t.Changes)
}

func (t Task) editText(file *patch.File, changes []quota.Change) ([]patch.Edit, error) {
	if t.Reverts {
		return RevertConfig(file, changes, t.Earlier)
	}
	return EditConfig(file, changes)
}

// laterSetter is the last file that plainly sets a knob after this one has been read, or "".
func (l Layout) laterSetter(draft *patch.Draft, knob Knob) (name string) {
	latest := rank(l.name)
	for _, n := range l.neighbours {
		entry, _ := draft.Find(n.path)
		text, _ := draft.Text(n.path)
		own, _ := statements(string(text)) // without what it includes
		if last := lastWord(own, knob); n.rank() > latest && !entry.Link && !last.open && !refersTo(last.value, knob) {
			name, latest = n.path, n.rank()
		}
	}
	return name
}

// pinAliases writes out the quota of each group that is only a macro for one which is to change, so that it stays.
func (t Task) pinAliases(draft *patch.Draft, named string, l Layout) ([]patch.Edit, error) {
	var edits []patch.Edit
	for _, n := range append(slices.Clone(l.neighbours), neighbour{path: named, statements: l.own}) {
		for _, s := range n.statements {
			isAliasOf := func(c quota.Change) bool { return strings.EqualFold(s.value, "$("+c.Name+")") }
			isChanged := func(c quota.Change) bool { return Knob(c.Name).key() == s.knob }
			_, isNumber := t.Live.number(s.knob)
			if !strings.HasPrefix(string(s.knob), string(staticQuota)) || s.open || !isNumber || !slices.ContainsFunc(t.Changes, isAliasOf) || slices.ContainsFunc(t.Changes, isChanged) {
				continue
			}
			file, err := draft.OpenPlain(n.path)
			if err != nil {
				return nil, err
			}
			name := t.Live.spelling(s.knob)
			if _, err := EditConfig(file, []quota.Change{{Name: name, To: t.Live.text(s.knob)}}); err != nil {
				return nil, err
			}
			edits = append(edits, patch.Edit{Name: name + " (so that it keeps its value)", Old: s.value, New: t.Live.text(s.knob)})
		}
	}
	return edits, nil
}

// effect is what the files give each setting, with its macros filled in.
func (l Layout) effect() patch.Effect {
	effect := patch.Effect{}
	definitions := l.definitions()
	delete(definitions, runsNegotiator)
	for knob, values := range definitions {
		value := expanded(strings.Join(values, "\n"), definitions)
		if number, isNumber := numberIn(value); isNumber {
			value = strconv.FormatFloat(number, 'g', -1, 64)
		}
		effect[patch.Limit{Name: string(knob)}] = value
	}
	return effect
}

// prove wants no setting to differ but those of the changes. Each of those has been read back in the file that has the last word.
func (t Task) prove(before, after Layout) error {
	now, wanted := after.effect(), patch.Effect{}
	for _, change := range t.Changes {
		limit := patch.Limit{Name: string(Knob(change.Name).key())}
		wanted[limit] = now[limit]
	}
	return patch.Prove(before.effect(), now, wanted)
}
