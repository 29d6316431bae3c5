package condor

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// Settings that are kept as Puppet's Hiera data or as Ansible's variables, from which a template writes the real file.

// variable is a setting in such a file.
type variable struct {
	knob  Knob
	value string
	path  []string
	// isInText says that it is one line of a text in HTCondor's own language.
	isInText bool
}

func isYAML(name string) bool {
	return patch.LanguageOfName(name) == patch.YAML || patch.LanguageOfName(name) == patch.Unrecognised && variablesFolder.MatchString(name)
}

var (
	variablesFolder = regexp.MustCompile(`(^|/)(group|host)_vars/`)
	condorPrefix    = regexp.MustCompile(`(?i)^([\w:]*::)?(ht)?condor(::|_)`)
	// groupKeys are those of a group in the Puppet module of HEP-Puppet.
	groupKeys = map[string]Knob{"dynamic_quota": dynamicQuota, "static_quota": staticQuota, "priority_factor": "GROUP_PRIO_FACTOR", "accept_surplus": acceptSurplus}
	// templateLine matches a setting whose whole value is one variable, in Jinja or ERB.
	templateLine = regexp.MustCompile(`(?m)^[ \t]*([\w.]+)[ \t]*=[ \t]*(?:\{\{-?\s*(\w+)\s*(?:\|\s*default\([^)]*\)\s*)?-?\}\}|<%=\s*@(\w+)\s*-?%>)[ \t]*\r?$`)
)

// variablesIn takes the settings that templates write, by the name of their variable.
func variablesIn(documents *patch.Node, written map[string][]Knob) []variable {
	var found []variable
	for path, node := range documents.Walk() {
		if !node.Scalar() || len(path) < 2 {
			continue
		}
		path = slices.Clone(path)
		key := path[len(path)-1]
		isCondors := slices.ContainsFunc(path, func(step string) bool { return strings.Contains(strings.ToLower(step), "condor") })
		all, _ := statements(node.Text())
		name := key[strings.LastIndex(key, ":")+1:]
		switch {
		case len(path) == 2 && len(written[name]) > 0:
			for _, knob := range written[name] {
				found = append(found, variable{knob: knob, value: node.Text(), path: path})
			}
		case !isCondors:
		case strings.Contains(node.Text(), "\n") && len(all) > 0:
			for _, s := range all {
				found = append(found, variable{s.knob, s.value, path, true})
			}
		case len(path) > 3 && groupKeys[key] != "" && strings.HasSuffix(path[len(path)-3], "groups"):
			group := cmp.Or(documents.Get(path[:len(path)-1]...).Get("name").Text(), path[len(path)-2])
			found = append(found, variable{knob: groupKeys[key].of(quota.Scope("group_" + strings.TrimPrefix(group, "group_"))).key(), value: node.Text(), path: path})
		default:
			found = append(found, variable{knob: Knob(condorPrefix.ReplaceAllString(key, "")).key(), value: node.Text(), path: path})
		}
	}
	return found
}

// variables is a file of them, amid the templates and the other files of its repository.
type variables struct {
	Task
	draft     *patch.Draft
	name      string
	templates []string // their texts
	written   map[string][]Knob
	others    []string // the other files of variables
}

// editVariables is Edit for a file of YAML.
func (t Task) editVariables(draft *patch.Draft, name string) (edits []patch.Edit, check Check, err error) {
	v := variables{Task: t, draft: draft, name: name, written: map[string][]Knob{}}
	if err := v.readAround(); err != nil {
		return nil, nil, err
	}
	file, err := draft.Open(name)
	if err != nil {
		return nil, nil, err
	}
	before := variablesIn(file.Root(), v.written)
	for _, change := range t.Changes {
		more, err := v.edit(file, change)
		if err != nil {
			return nil, nil, err
		}
		edits = append(edits, more...)
	}
	check = func(change quota.Change, ahead, behind []quota.Change) error {
		return asLayout(before).CheckInStep(t.Live, change, ahead, behind)
	}
	return edits, check, t.prove(asLayout(before), asLayout(variablesIn(file.Root(), v.written)))
}

func (v *variables) readAround() error {
	isTemplate := func(name string) bool {
		language := patch.LanguageOfName(name)
		return language == patch.Jinja || language == patch.ERB
	}
	entries := slices.DeleteFunc(slices.Clone(v.draft.Entries), func(e patch.Entry) bool {
		return e.Link || e.Path == v.name || !isTemplate(e.Path) && !isYAML(e.Path)
	})
	if err := v.draft.Load(entries); errors.Is(err, patch.ErrTooMany) {
		return &patch.UnpatchableError{Obstacle: patch.Unsurveyed}
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		text, _ := v.draft.Text(entry.Path)
		if !isTemplate(entry.Path) {
			v.others = append(v.others, entry.Path)
			continue
		}
		v.templates = append(v.templates, string(text))
		for _, line := range templateLine.FindAllStringSubmatch(string(text), -1) {
			name, knob := line[2]+line[3], Knob(line[1]).key()
			if !slices.Contains(v.written[name], knob) && strings.Contains(strings.ToLower(entry.Path+name), "condor") {
				v.written[name] = append(v.written[name], knob)
			}
		}
	}
	return nil
}

// asLayout is the configuration that some variables come to.
func asLayout(all []variable) (l Layout) {
	for _, v := range all {
		l.own = append(l.own, statement{knob: v.knob, value: v.value})
	}
	return l
}

// edit changes a setting where the file has it, or else adds it to the file's text or its mapping of other settings.
func (v variables) edit(file *patch.File, change quota.Change) ([]patch.Edit, error) {
	knob := Knob(change.Name).key()
	all := variablesIn(file.Root(), v.written)
	own := slices.DeleteFunc(slices.Clone(all), func(other variable) bool { return other.knob != knob })
	own = slices.CompactFunc(own, func(a, b variable) bool { return slices.Equal(a.path, b.path) })
	if len(own) > 1 {
		return nil, &patch.UnpatchableError{Obstacle: patch.Ambiguous, Name: change.Name, Others: []string{own[0].key(), own[1].key()}}
	}
	if len(own) == 0 {
		own = homesFor(all, change)
	}
	if len(own) != 1 {
		return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: change.Name + " among its YAML variables"}
	}
	if err := v.checkOwn(own[0], change); err != nil {
		return nil, err
	}
	if own[0].isInText {
		return v.editInText(file, own[0].path, change)
	}
	old := own[0].value
	switch {
	case sameValue(old, change.To) && old != "" || old == change.To:
		return nil, nil
	case old != "" && refersTo(change.To, knob), strings.ContainsAny(old, "{%"):
		return nil, &patch.UnpatchableError{Obstacle: patch.Generated, Name: own[0].key()}
	case change.To == "":
		return []patch.Edit{{Name: change.Name, Old: old}}, file.Remove(own[0].path)
	}
	file.Tie(own[0].path, own[0].path[:max(len(own[0].path)-1, 2)])
	return []patch.Edit{{Name: change.Name, Old: old, New: change.To}}, file.Set(own[0].path, patch.Literal(change.To), patch.Last)
}

func (v variable) key() string { return strings.Join(v.path[1:], ".") }

// homesFor lists the places for a setting that the file lacks.
func homesFor(all []variable, change quota.Change) []variable {
	var homes []variable
	for _, v := range all {
		switch parent := v.path[:len(v.path)-1]; {
		case v.isInText:
			homes = append(homes, variable{path: v.path, isInText: true})
		case strings.HasSuffix(parent[len(parent)-1], "knobs") && Knob(change.Name).key() != daemonList:
			homes = append(homes, variable{path: slices.Concat(parent, []string{change.Name})})
		}
	}
	return slices.CompactFunc(homes, func(a, b variable) bool { return slices.Equal(a.path, b.path) })
}

func (v variables) editInText(file *patch.File, path []string, change quota.Change) (edits []patch.Edit, err error) {
	err = file.EditText(path, func(text *patch.File) error {
		edits, err = v.editText(text, []quota.Change{change})
		return err
	})
	return edits, err
}

// checkOwn refuses a variable that a template or another variable also uses, or that another file may override.
func (v variables) checkOwn(own variable, change quota.Change) error {
	name := own.path[1][strings.LastIndex(own.path[1], ":")+1:]
	use := regexp.MustCompile(`(?m)^.*(\{\{|<%=).*\b` + regexp.QuoteMeta(name) + `\b.*$`)
	for _, text := range v.templates {
		isOtherUse := func(line string) bool {
			return !strings.Contains(strings.ToUpper(line), string(own.knob)) && !templateLine.MatchString(line)
		}
		if !own.isInText && len(own.path) == 2 && slices.ContainsFunc(use.FindAllString(text, -1), isOtherUse) {
			return &patch.UnpatchableError{Obstacle: patch.Shared, Name: own.key()}
		}
	}
	reference := regexp.MustCompile(`(?m)^[^#\n]*(\{\{|%\{)[^}\n]*\b` + regexp.QuoteMeta(name) + `\b`)
	for _, other := range append(slices.Clone(v.others), v.name) {
		text, _ := v.draft.Text(other)
		if !own.isInText && len(own.path) == 2 && reference.Match(text) {
			return &patch.UnpatchableError{Obstacle: patch.Shared, Name: own.key()}
		}
		if other == v.name || !bytes.Contains(text, []byte(own.path[1])) || strings.Contains(other, "defaults/") || stronger(v.name, other) {
			continue
		}
		documents, _ := patch.Parse(text)
		for _, theirs := range variablesIn(documents, v.written) {
			if theirs.knob == Knob(change.Name).key() && sameValue(theirs.value, v.Live.text(theirs.knob)) {
				return &patch.UnpatchableError{Obstacle: patch.Overridden, Name: change.Name, Others: []string{other}}
			}
		}
	}
	return nil
}

var (
	generalFile = regexp.MustCompile(`(^|/)(common|all|default|global)(\.\w+$|/|$)`)
	hostsFile   = regexp.MustCompile(`(^|/)(nodes?|hosts?|host_vars|fqdn)/`)
)

// stronger goes by the usual order, in which a host's file beats a group's or a role's, and those beat the common one.
func stronger(name, other string) bool {
	return generalFile.MatchString(other) && !generalFile.MatchString(name) || hostsFile.MatchString(name) && !hostsFile.MatchString(other)
}
