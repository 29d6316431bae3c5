package condor

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// Layout is the file that is patched and those that HTCondor reads along with it.
type Layout struct {
	name       string // of the patched file, without its folder
	own        []statement
	neighbours []neighbour
}

type neighbour struct {
	name, path string
	statements []statement
	included   bool // by the patched file, whose edits go below that line
}

const mainFile, localFile = "condor_config", "condor_config.local"

// rank sorts names as HTCondor reads the files: the main one, then config.d, then the local one.
func rank(name string) string {
	switch name {
	case mainFile:
		return "1"
	case localFile:
		return "3"
	default:
		return "2" + name
	}
}

func (n neighbour) rank() string {
	if n.included {
		return "0"
	}
	return rank(n.name)
}

var (
	// orderedFolder matches a folder whose files HTCondor reads together, such as config.d.
	orderedFolder = regexp.MustCompile(`[._-]d$`)
	numberedFile  = regexp.MustCompile(`^\d`)
	// excludedFile matches the names that HTCondor leaves out of such a folder.
	excludedFile = regexp.MustCompile(`^[.#]|(~|\.rpm(save|new)|\.dpkg-\w+|\.cfsaved)$`)
)

// areReadTogether reports whether two files are of one host's configuration. Others in a folder may be for other pools.
func areReadTogether(a, b string) bool {
	isTop := func(name string) bool { return path.Base(name) == mainFile || path.Base(name) == localFile }
	isBelow := func(name, top string) bool {
		return isTop(top) && orderedFolder.MatchString(path.Dir(name)) && path.Dir(path.Dir(name)) == path.Dir(top)
	}
	if path.Dir(a) != path.Dir(b) {
		return isBelow(a, b) || isBelow(b, a)
	}
	numbered := numberedFile.MatchString(path.Base(a)) && numberedFile.MatchString(path.Base(b))
	return orderedFolder.MatchString(path.Dir(a)) || numbered || isTop(a) && isTop(b)
}

func (l Layout) includes(name string) bool {
	return slices.ContainsFunc(l.own, func(s statement) bool {
		return s.includedPath() != "" && path.Base(s.includedPath()) == path.Base(name)
	})
}

// ReadLayout reads the files that HTCondor would read along with one.
func ReadLayout(draft *patch.Draft, name string) (Layout, error) {
	const mostRead = 500
	text, _ := draft.Text(name)
	layout := Layout{name: path.Base(name)}
	layout.own, _ = statements(string(text))
	reader := configReader{draft: draft, patched: name, left: mostRead}
	for _, entry := range draft.Entries {
		base := path.Base(entry.Path)
		included := layout.includes(entry.Path)
		isAlongside := areReadTogether(name, entry.Path) && !excludedFile.MatchString(base)
		if entry.Path == name || !included && !isAlongside {
			continue
		}
		all, err := reader.statementsOf(entry.Path, nil)
		if err != nil {
			return layout, err
		}
		if !isProse(base, all) {
			layout.neighbours = append(layout.neighbours, neighbour{base, entry.Path, all, included})
		}
	}
	return layout, nil
}

// checkEffect refuses changes that something would override, or that would change other settings than all of a patch's.
func (l Layout) checkEffect(live Config, changes, all []quota.Change) error {
	for _, change := range changes {
		knob := Knob(change.Name).key()
		later := l.laterFile(live, knob)
		if later != "" {
			return &patch.UnpatchableError{Obstacle: patch.Overridden, Name: change.Name, Others: []string{later}}
		}
		dependents := l.dependents(live, knob, all)
		if len(dependents) > 0 {
			return &patch.UnpatchableError{Obstacle: patch.Referenced, Name: change.Name, Others: dependents}
		}
	}
	return nil
}

var origin = regexp.MustCompile(`^(.*?)(?:, line (\d+).*)?$`)

// laterFile names what sets a knob after the patched file has, or is "".
func (l Layout) laterFile(live Config, knob Knob) string {
	replaces := func(s statement) bool { return s.knob == knob && !refersTo(s.value, knob) }
	for _, n := range l.neighbours {
		for _, s := range n.statements {
			if s.isDaemonsOwn(knob) || n.rank() > rank(l.name) && replaces(s) {
				return n.name
			}
		}
	}
	at := origin.FindStringSubmatch(live.knobs[knob].at)
	file := at[1]
	line := at[2]
	name := path.Base(file)
	own := lastWord(l.own, knob)
	switch {
	case file == "", file == "<Default>", name == l.name, name == mainFile:
		return ""
	case strings.HasPrefix(file, "<"): // the environment, or a value that was set at run time
		return file
	case slices.ContainsFunc(l.neighbours, func(n neighbour) bool { return n.name == name && lastWord(n.statements, knob).knob != "" }):
		return "" // it is read earlier, or it only extends the value
	case l.isInstalledAs(live, file), line == strconv.Itoa(own.line) && sameValue(own.value, live.text(knob)):
		return ""
	case orderedFolder.MatchString(path.Dir(file)) && rank(name) < rank(l.name), l.includes(file):
		return ""
	default:
		return name
	}
}

// isInstalledAs reports whether a file on the hosts is the patched one under another name: the pool has settings from
// there, and the patched file has each of them too, on the same line.
func (l Layout) isInstalledAs(live Config, file string) bool {
	matches := 0
	for knob, s := range live.knobs {
		at := origin.FindStringSubmatch(s.at)
		if at[1] != file {
			continue
		}
		own := lastWord(l.own, knob)
		if own.knob == "" || at[2] != strconv.Itoa(own.line) || !sameValue(own.value, s.value) {
			return false
		}
		matches++
	}
	return matches > 0
}

// dependents lists the settings whose values come from a knob's, directly or through others. Those that the same
// changes replace are left out.
func (l Layout) dependents(live Config, knob Knob, changes []quota.Change) []string {
	definitions := l.definitions()
	for name, s := range live.knobs {
		if definitions[name] == nil && s.at != "<Default>" {
			definitions[name] = []string{s.raw}
		}
	}
	for _, change := range changes {
		changed := Knob(change.Name).key()
		if !refersTo(change.To, changed) {
			delete(definitions, changed)
		}
	}
	delete(definitions, runsNegotiator)
	reached := []Knob{knob}
	for next := 0; next < len(reached); next++ {
		usesIt := func(value string) bool { return refersTo(value, reached[next]) }
		for name, values := range definitions {
			if !slices.Contains(reached, name) && slices.ContainsFunc(values, usesIt) {
				reached = append(reached, name)
			}
		}
	}
	var names []string
	for _, name := range reached[1:] {
		names = append(names, live.spelling(name))
	}
	slices.Sort(names)
	return names
}

// runsNegotiator is set by onlyOnManager. Another daemon in DAEMON_LIST does not change it.
const runsNegotiator Knob = "RUNS_NEGOTIATOR"

func (c Config) spelling(knob Knob) string {
	s, isSet := c.knobs[knob]
	if isSet {
		return string(s.name)
	}
	return string(knob)
}

// definitions gives, for each knob, the values in the files that make up its last one.
func (l Layout) definitions() map[Knob][]string {
	files := append(slices.Clone(l.neighbours), neighbour{name: l.name, statements: l.own})
	slices.SortFunc(files, func(a, b neighbour) int { return strings.Compare(a.rank(), b.rank()) })
	definitions := map[Knob][]string{}
	for _, file := range files {
		for _, s := range file.statements {
			switch {
			case s.knob == "":
			case s.open || refersTo(s.value, s.knob):
				definitions[s.knob] = append(definitions[s.knob], s.value)
			default:
				definitions[s.knob] = []string{s.value}
			}
		}
	}
	return definitions
}

// CheckInStep refuses a change whose live value the files do not account for. It takes earlier changes to the same
// setting, by which the file may be ahead of the pool or behind it.
func (l Layout) CheckInStep(live Config, change quota.Change, ahead, behind []quota.Change) error {
	knob := Knob(change.Name).key()
	value, met := live.Present(change)
	own := lastWord(l.own, knob)
	isInFile := func(c quota.Change) bool { return squeezed(c.To) == squeezed(own.value) }
	isLive := func(c quota.Change) bool { return expandsTo(c.To, value) }
	switch {
	case !live.Known() && !live.has(knob), met, isInFile(change):
		return nil
	case slices.ContainsFunc(ahead, isInFile), slices.ContainsFunc(behind, isLive):
		return nil
	case own.knob == "" && !l.accountsFor(live, change):
		return &patch.UnpatchableError{Obstacle: patch.Elsewhere, Name: change.Name, Live: value}
	case own.open || sameValue(expanded(own.value, l.definitions()), value):
		return nil
	default:
		return &patch.UnpatchableError{Obstacle: patch.Differs, Name: change.Name, InFile: unwrapped(own.value), Live: value}
	}
}

// accountsFor reports whether a knob that the patched file does not set has its value from a place that is read
// earlier. checkEffect has judged the place if the pool names it.
func (l Layout) accountsFor(live Config, change quota.Change) bool {
	knob := Knob(change.Name).key()
	value := live.text(knob)
	fallback, hasDefault := defaults[knob]
	if !hasDefault {
		fallback = "false" // also 0
	}
	bringsInOthers := slices.ContainsFunc(l.own, func(s statement) bool { return s.knob == "" && s.open })
	switch {
	case !live.has(knob), live.knobs[knob].at != "", sameValue(fallback, value), bringsInOthers:
		return true
	case knob == drainCancel && value == live.text(drainWhole):
		return true
	case knob == daemonList, knob == drainWhich: // every pool has these from HTCondor's own templates
		return true
	default:
		return len(l.definitions()[knob]) > 0
	}
}

// expanded fills in the macros of a value that the files define in one piece.
func expanded(value string, definitions map[Knob][]string) string {
	const mostRounds, longest = 10, 1 << 16
	for round := 0; round < mostRounds && len(value) < longest; round++ {
		value = macro.ReplaceAllStringFunc(value, func(text string) string {
			name := Knob(strings.TrimSuffix(strings.TrimPrefix(text, "$("), ")")).key()
			values := definitions[name]
			if len(values) != 1 || refersTo(values[0], name) {
				return text
			}
			return values[0]
		})
	}
	return value
}

var lineContinuation = regexp.MustCompile(`\\[ \t]*\r?\n(?:[ \t]*#.*\n)*`)

func unwrapped(value string) string { return lineContinuation.ReplaceAllString(value, "") }

// sameValue also takes 20 * 60 for 1200, and 0.50 for .5.
func sameValue(written, value string) bool {
	written = unwrapped(written)
	a, isNumber := numberIn(written)
	b, alsoNumber := numberIn(value)
	return isNumber && alsoNumber && a == b || expandsTo(written, value)
}

func numberIn(text string) (float64, bool) {
	const knob Knob = "VALUE"
	return Config{knobs: map[Knob]setting{knob: {value: text}}}.number(knob)
}
