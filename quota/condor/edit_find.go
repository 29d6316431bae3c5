package condor

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota/patch"
)

// FindFile looks below a folder for the file that has a task's settings: the one that sets the first of them to its
// live value or to its new one, or else the one with others of its family.
func (t Task) FindFile(repository *patch.Repository, folder string) (string, error) {
	entries := slices.DeleteFunc(slices.Clone(repository.Below(folder)), func(e patch.Entry) bool { return e.Link || !mayBeConfig(e.Path) })
	if err := repository.Load(entries); errors.Is(err, patch.ErrTooMany) || repository.Partial {
		return "", &patch.UnpatchableError{Obstacle: patch.Unsurveyed}
	} else if err != nil {
		return "", err
	}
	around := variables{draft: repository.Draft(), written: map[string][]Knob{}}
	if err := around.readAround(); err != nil {
		return "", err
	}
	change := t.Changes[0]
	knob := Knob(change.Name).key()
	family, _, _ := strings.Cut(string(knob), "_")
	var exact, related []string
	for _, entry := range entries {
		values := settingsIn(repository, entry.Path, around.written)
		isLive := func(k Knob) bool { return t.Live.has(k) && sameValue(values[k], t.Live.text(k)) }
		isRelative := func(k Knob) bool { return strings.HasPrefix(string(k), family+"_") && isLive(k) }
		if value, isSet := values[knob]; isSet && (isLive(knob) || sameValue(value, change.To)) {
			exact = append(exact, entry.Path)
		} else if isSet || slices.ContainsFunc(slices.Collect(maps.Keys(values)), isRelative) {
			related = append(related, entry.Path)
		}
	}
	found := exact
	if len(found) == 0 {
		found = related
	}
	found = slices.CompactFunc(found, func(a, b string) bool { return !isYAML(a) && areReadTogether(a, b) })
	switch len(found) {
	case 0:
		return "", &patch.UnpatchableError{Obstacle: patch.NotFound, File: folder, Name: change.Name}
	case 1:
		return found[0], nil
	default:
		return "", &patch.UnpatchableError{Obstacle: patch.Ambiguous, Name: change.Name, Others: found[:min(len(found), 3)]}
	}
}

func mayBeConfig(name string) bool {
	isUsual := slices.Contains([]string{"", ".conf", ".config", ".cfg", ".local"}, path.Ext(name))
	return (isUsual || isYAML(name)) && !excludedFile.MatchString(path.Base(name))
}

// settingsIn gives the last value that a file has for each setting.
func settingsIn(repository *patch.Repository, name string, written map[string][]Knob) map[Knob]string {
	values := map[Knob]string{}
	text, _ := repository.Text(name)
	if isYAML(name) {
		documents, _ := patch.Parse(text)
		for _, v := range variablesIn(documents, written) {
			values[v.knob] = v.value
		}
		return values
	}
	if checkSyntax(string(text)) == nil {
		all, _ := statements(string(text))
		for _, s := range all {
			values[s.knob] = s.value
		}
	}
	return values
}
