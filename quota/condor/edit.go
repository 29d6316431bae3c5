package condor

import (
	"regexp"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// statement is one of a configuration file, with any lines that continue it.
type statement struct {
	knob       Knob // empty for anything but an assignment
	value      string
	start, end int  // of the value
	open       bool // what follows may be overridden, or may not apply: it is within an if, or brings in other settings
}

var (
	assignment = regexp.MustCompile(`^(?:\x{feff})?[ \t]*([\w.]+)[ \t]*(@?=)[ \t]*`)
	directive  = regexp.MustCompile(`(?i)^[ \t]*(if|endif|use|include)\b`)
)

// statements is false for a file that ends within an if, or within a value of several lines.
func statements(text string) (all []statement, whole bool) {
	depth, at, closing, continued := 0, 0, "", false
	for line := range strings.Lines(text) {
		bare := strings.TrimRight(line, " \t\r\n")
		switch m, d := assignment.FindStringSubmatch(bare), directive.FindStringSubmatch(bare); {
		case closing != "":
			if strings.TrimSpace(bare) == closing {
				closing = ""
			}
		case continued:
			last := &all[len(all)-1]
			last.end = at + len(bare)
			last.value = text[last.start:last.end]
		case m != nil:
			all = append(all, statement{Knob(m[1]).key(), bare[len(m[0]):], at + len(m[0]), at + len(bare), depth > 0 || m[2] == "@="})
			if m[2] == "@=" {
				closing = "@" + bare[len(m[0]):]
			}
		case d != nil:
			depth += map[string]int{"if": 1, "endif": -1}[strings.ToLower(d[1])]
			all = append(all, statement{open: strings.EqualFold(d[1], "use") || strings.EqualFold(d[1], "include")})
		}
		continued = closing == "" && strings.HasSuffix(bare, `\`) && len(all) > 0 && all[len(all)-1].end == at+len(bare)
		at += len(line)
	}
	return all, depth == 0 && closing == ""
}

// onlyOnManager starts a daemon only on the host that runs the negotiator, so that every host may have the same file.
// The functions on lists do not exist yet while HTCondor reads its configuration, and using one stops every daemon.
const onlyOnManager = `RUNS_NEGOTIATOR = ifThenElse(regexp("NEGOTIATOR", "$(DAEMON_LIST)", "i"), 1, 0)
if $INT(RUNS_NEGOTIATOR)
  DAEMON_LIST = $(DAEMON_LIST) DEFRAG
endif`

// EditConfig makes changes in a configuration file. A value that has the last word there is replaced. The rest go at the
// end, as do those that extend their old value.
func EditConfig(file *patch.File, changes []quota.Change) ([]patch.Edit, error) {
	text := string(file.Text())
	if _, whole := statements(text); !whole || strings.Contains(text, "{{") || strings.Contains(text, "<%") {
		return nil, &patch.UnpatchableError{Obstacle: patch.Generated}
	}
	var edits []patch.Edit
	var added []string
	for _, change := range changes {
		knob, last := Knob(change.Name).key(), statement{open: true}
		all, _ := statements(text)
		for _, s := range all {
			if strings.HasSuffix(string(s.knob), "."+string(knob)) { // one daemon's own value would win
				return nil, &patch.UnpatchableError{Obstacle: patch.Generated, Name: change.Name}
			}
			if s.knob == knob {
				last = s
			} else if s.knob == "" && s.open {
				last.open = true
			}
		}
		extends := strings.Contains(strings.ToUpper(change.To), "$("+string(knob))
		isOurs := knob == startRule && strings.HasPrefix(last.value, gatePrefix)
		edit := patch.Edit{Name: change.Name, New: change.To}
		switch {
		case last.value == change.To && (!last.open || extends):
			continue
		case knob == daemonList:
			added = append(added, onlyOnManager)
		case last.open || extends && !isOurs:
			added = append(added, change.Name+" = "+change.To)
		default:
			text, edit.Old = text[:last.start]+change.To+text[last.end:], last.value
		}
		edits = append(edits, edit)
	}
	if len(added) > 0 {
		end := "\n"
		if strings.Contains(text, "\r\n") {
			end = "\r\n"
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += end
		}
		if text != "" { // a blank line also ends one that is continued
			text += end
		}
		text += strings.ReplaceAll(strings.Join(added, "\n")+"\n", "\n", end)
	}
	file.Rewrite([]byte(text))
	return edits, nil
}
