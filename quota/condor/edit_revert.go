package condor

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// RevertConfig makes changes that take an earlier patch back: a value that it replaced gets its old text, macros and
// all, and a line that it added goes. A setting that has been given another value since is refused.
func RevertConfig(file *patch.File, changes []quota.Change, earlier []patch.Edit) ([]patch.Edit, error) {
	if err := checkSyntax(string(file.Text())); err != nil {
		return nil, err
	}
	var edits []patch.Edit
	var plain []quota.Change
	for _, change := range changes {
		made, known := editToRevert(change, earlier)
		if !known {
			plain = append(plain, change)
			continue
		}
		text, err := reverted(string(file.Text()), change, made)
		if err != nil {
			return nil, err
		}
		if text != string(file.Text()) {
			file.Rewrite([]byte(text))
			edits = append(edits, patch.Edit{Name: change.Name, Old: made.New, New: made.Old})
		}
	}
	more, err := EditConfig(file, plain)
	return append(edits, more...), err
}

// editToRevert finds the edit that set a change's present value. Where somebody made it by hand, the change tells of
// a line that must have been added.
func editToRevert(change quota.Change, earlier []patch.Edit) (patch.Edit, bool) {
	i := slices.IndexFunc(earlier, func(e patch.Edit) bool { return e.Name == change.Name })
	if i >= 0 {
		return earlier[i], earlier[i].New != ""
	}
	wasAdded := change.To == "" || refersTo(change.From, Knob(change.Name).key())
	return patch.Edit{Name: change.Name, New: change.From}, wasAdded
}

// reverted is the text without an edit.
func reverted(text string, change quota.Change, made patch.Edit) (string, error) {
	knob := Knob(change.Name).key()
	all, _ := statements(text)
	block := strings.ReplaceAll(onlyOnManager, "\n", lineEndOf(text))
	if at := strings.LastIndex(text, block); knob == daemonList && at >= 0 {
		return withoutLines(text, at, at+len(block)), nil
	}
	last := lastWord(all, knob)
	isAsMade := last.knob != "" && (last.value == made.New || !refersTo(made.New, knob) && isSameText(last.value, made.New))
	isBack := last.value == made.Old || last.knob != "" && sameValue(last.value, change.To)
	// What was below an added line is whatever the file had, so only that line's absence can be seen.
	hasNoAddedLine := made.Old == "" && (last.open || refersTo(made.New, knob)) &&
		!slices.ContainsFunc(all, func(s statement) bool { return s.knob == knob && s.value == made.New })
	switch {
	case isAsMade && made.Old != "":
		return text[:last.start] + made.Old + text[last.end:], nil
	case isAsMade:
		return withoutLines(text, last.start, last.end), nil
	case isBack, hasNoAddedLine:
		return text, nil
	default:
		return "", &patch.UnpatchableError{Obstacle: patch.Differs, Name: change.Name, InFile: unwrapped(last.value), Live: change.From}
	}
}

func isSameText(a, b string) bool { return squeezed(unwrapped(a)) == squeezed(b) }

// withoutLines removes the whole lines that a span touches. The last of a paragraph takes the blank line above with it.
func withoutLines(text string, start, end int) string {
	before := text[:strings.LastIndex(text[:start], "\n")+1]
	_, after, _ := strings.Cut(text[end:], "\n")
	eol := lineEndOf(text)
	endsParagraph := after == "" || strings.HasPrefix(after, eol)
	if endsParagraph && strings.HasSuffix(before, eol+eol) {
		before = strings.TrimSuffix(before, eol)
	}
	return before + after
}

func lineEndOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
