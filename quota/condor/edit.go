package condor

import (
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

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
	if err := checkSyntax(text); err != nil {
		return nil, err
	}
	var edits []patch.Edit
	var added []string
	for _, change := range changes {
		knob := Knob(change.Name).key()
		all, _ := statements(text)
		for _, s := range all {
			if s.isDaemonsOwn(knob) {
				return nil, &patch.UnpatchableError{Obstacle: patch.Overridden, Name: change.Name, Others: []string{string(s.knob)}}
			}
		}
		last := lastWord(all, knob)
		extends := refersTo(change.To, knob)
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
			text = text[:last.start] + change.To + text[last.end:]
			edit.Old = last.value
		}
		edits = append(edits, edit)
	}
	if len(added) > 0 {
		end := lineEndOf(text)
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
