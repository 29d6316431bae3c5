package commands

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/secret"
	"github.com/quotabot/quotabot/storage"
)

// A line that changes something must have one meaning. Where it has not, the bot asks, and shows what it would run.

// typedLine is a line that changes something, taken apart.
type typedLine struct {
	command string
	target  string   // a name or an id
	time    []string // of a mute
	arguments
	flags []string
}

// rewritten is the line with other settings and another reason.
func (l typedLine) rewritten(s platform.Settings, reason string) notify.Line {
	return notify.Line{Words: slices.Concat([]string{l.command, l.target}, l.time, s.Words(), l.flags), Reason: reason}
}

func (l typedLine) asItStands() notify.Reading {
	return notify.Reading{Kind: notify.AsReason, Line: l.rewritten(l.settings, stored(l.reason))}
}

func (l typedLine) withoutReason() notify.Reading {
	return notify.Reading{Kind: notify.LeftOut, Line: l.rewritten(l.settings, "")}
}

func (l typedLine) asComment() notify.Reading {
	line := notify.Line{Words: []string{"comment", l.target}, Reason: stored(l.reason)}
	if len(l.reason) == 1 && !strings.HasPrefix(line.Reason, "-") { // a comment needs no mark to be one
		line.Words = append(line.Words, line.Reason)
		line.Reason = ""
	}
	return notify.Reading{Kind: notify.AsComment, Line: line}
}

func (l typedLine) asHelp() notify.Reading {
	return notify.Reading{Kind: notify.AsHelp, Line: notify.Line{Words: []string{"help", l.command}}}
}

func unclear(kind notify.DoubtKind, words string, readings ...notify.Reading) *notify.UnclearError {
	return &notify.UnclearError{Kind: kind, Words: secret.Mask(words), Readings: readings}
}

var idWithEnding = regexp.MustCompile(`^(?i)(#?R?)(\d{1,18})([.,;:!]?)$`)

// lineOnRequest reads the id that a line starts with, and returns the words after it.
func lineOnRequest(usage notify.Usage, words []grammar.Word) (typedLine, []grammar.Word, error) {
	if len(words) == 0 {
		// With no example, which could be a real request.
		return typedLine{}, nil, fmt.Errorf("name one request, as in %q; \"requests\" lists the ids", usage.Name+" "+usage.Arguments)
	}
	match := idWithEnding.FindStringSubmatch(words[0].Text)
	if match == nil {
		return typedLine{}, nil, fmt.Errorf("%q is not a request's id, which is an R and a number; name one request, as in %q, and see \"requests\" for the ids",
			secret.Mask(words[0].Text), usage.Name+" "+usage.Arguments)
	}
	line := typedLine{command: usage.Name, target: "R" + match[2]}
	rest := words[1:]
	if !strings.ContainsAny(match[1], "Rr") {
		meant := notify.Line{Words: append([]string{line.command, line.target}, maskedTexts(rest)...)}
		return typedLine{}, nil, unclear(notify.BareNumber, words[0].Text, notify.Reading{Kind: notify.AsCommand, Line: meant})
	}
	if match[3] == ":" {
		rest = append([]grammar.Word{grammar.Separator}, rest...)
	}
	return line, rest, nil
}

func maskedTexts(words []grammar.Word) []string {
	var texts []string
	for _, w := range words {
		texts = append(texts, secret.Mask(w.Text))
	}
	return texts
}

// checkEnding is nil if the reason of a denial, a cancellation or a mute is no more than that.
func (l typedLine) checkEnding() error {
	doubt, found := l.reason.Doubt(grammar.Ending)
	if !found {
		return nil
	}
	var readings []notify.Reading
	switch doubt.Kind {
	case notify.FlagInReason:
		readings = []notify.Reading{l.withoutReason(), l.asHelp()}
	case notify.IDInReason, notify.CommandInReason:
		readings = []notify.Reading{l.withoutReason(), l.asItStands()}
	default:
		readings = []notify.Reading{l.asItStands()}
		if l.command != "mute" {
			readings = append(readings, l.asComment())
		}
	}
	return unclear(doubt.Kind, doubt.Words, readings...)
}

// checkAsking is nil if the reason of a request or a revision is no more than that.
func (l typedLine) checkAsking(keys keySet) error {
	doubt, found := l.reason.Doubt(grammar.Asking)
	// "total=8Gi we are giving some back" is held against the change. "total=2Gi give back" may mean 2 less.
	if found && doubt.Kind == notify.LoweringInReason && len(l.settings) > 0 && l.reason.GivesBack() {
		return nil
	}
	if !found {
		doubt, found = l.poolInReason(keys)
	}
	if !found {
		return nil
	}
	if doubt.Kind == notify.FlagInReason {
		l.flags = []string{previewFlag}
		if l.command == "request" && strings.EqualFold(doubt.Words, "draft") {
			l.flags = []string{draftFlag}
		}
		return unclear(doubt.Kind, doubt.Words, notify.Reading{Kind: notify.AsTrial, Line: l.rewritten(l.settings, "")}, l.asHelp())
	}
	var readings []notify.Reading
	meant, guessed := l.withValuesFromReason(keys)
	if guessed && doubt.Kind != notify.LoweringInReason {
		readings = append(readings, meant)
	}
	switch {
	case len(l.settings) == 0 && l.command == "revise":
		readings = append(readings, l.asComment())
	case len(l.settings) > 0 || !guessed:
		readings = append(readings, l.asItStands())
	default:
		readings = append(readings, l.asHelp())
	}
	return unclear(doubt.Kind, doubt.Words, readings...)
}

// poolInReason finds a key that is a name, as in "caps=safe leave gpu-1 alone".
func (l typedLine) poolInReason(keys keySet) (grammar.Doubt, bool) {
	for _, w := range l.reason {
		key, isKey := keys.find(sentence.Bare(w.Text))
		if isKey && !w.Quoted && sentence.IsIdentifier(key) {
			return grammar.Doubt{Kind: notify.SettingInReason, Words: key}, true
		}
	}
	return grammar.Doubt{}, false
}

var loosePair = regexp.MustCompile(`([\w./-]+)(?: ?[:=] ?| )(\d\S*)`)

// tightened writes "cpu: 8" or "concurrent 2" as a setting, if it starts with a key.
func (k keySet) tightened(loose string) string {
	match := loosePair.FindStringSubmatch(loose)
	if key, known := k.find(match[1]); known && key != forKey && key != untilKey {
		return key + "=" + match[2]
	}
	return loose
}

// findOrGuess also takes a slip that can only be for one key.
func (k keySet) findOrGuess(typed string) (string, bool) {
	if key, known := k.find(typed); known {
		return key, true
	}
	nearest := input.Nearest(typed, k.hints)
	if len(nearest) != 1 {
		return "", false
	}
	return nearest[0], true
}

// withValuesFromReason guesses which settings the amounts and the late or misspelt pairs of a reason were meant as.
func (l typedLine) withValuesFromReason(keys keySet) (notify.Reading, bool) {
	reason := loosePair.ReplaceAllStringFunc(stored(l.reason), keys.tightened)
	pairs, isClear := sentence.Settings(reason)
	if !isClear {
		return notify.Reading{}, false
	}
	// Only the form of a date matters here, and that is the same on any day.
	if term := sentence.Term(reason, time.Time{}); term != "" && !slices.ContainsFunc(l.settings, isTermKey) {
		pairs = append(pairs, term)
	}
	s := slices.Clone(l.settings)
	for _, text := range pairs {
		typed, value, _ := strings.Cut(text, "=")
		key, known := keys.findOrGuess(typed)
		if _, given := s.Get(key); known && !given {
			s = append(s, storage.Argument{Key: key, Value: value})
		}
	}
	rest := slices.DeleteFunc(slices.Clone(l.reason), func(w grammar.Word) bool { return grammar.IsSetting(w.Text) })
	if _, found := rest.Doubt(grammar.Asking); found {
		rest = nil
	}
	return notify.Reading{Kind: notify.AsCommand, Line: l.rewritten(s, stored(rest))}, len(s) > len(l.settings)
}

// checkAgainst is nil unless the reason may ask for something else than the revision that was worked out. More and
// less are measured from the earlier revision's changes, where it has them.
func (l typedLine) checkAgainst(rev storage.Revision, earlier []quota.Change) error {
	if rev.Sequel.Kind == storage.Extension {
		return nil
	}
	var raises, lowers bool
	before := quota.ByTarget(earlier)
	for _, c := range rev.Changes {
		from := c.Old
		e, hadIt := before[c.Target()]
		if hadIt {
			from = e.New
		}
		raises = raises || c.New > from
		lowers = lowers || c.New < from
	}
	onlyLowers := lowers && !raises
	onlyRaises := raises && !lowers
	opposite := onlyLowers && l.reason.AsksForMore() || onlyRaises && l.reason.AsksForLess()
	typedValue := slices.ContainsFunc(l.settings, func(a storage.Argument) bool { return !isTermKey(a) })
	chosenByBot := !typedValue && len(rev.Settings) > 0 && l.command == "request"

	var kind notify.DoubtKind
	switch {
	case !onlyLowers && l.reason.GivesBack():
		kind = notify.OppositeMeaning
	case chosenByBot && (opposite || !l.reason.Quoted()):
		kind = notify.ValueLeftToBot
		l.settings = slices.Concat(rev.Settings, l.settings)
	case opposite && !l.reason.Quoted():
		kind = notify.OppositeMeaning
	default:
		return nil
	}
	err := unclear(kind, "", notify.Reading{Kind: notify.AsCommand, Line: l.asItStands().Line}, l.asHelp())
	err.Revision = rev
	return err
}
