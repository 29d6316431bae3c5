package grammar

import (
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
)

// Reason is the words of a line that follow its command, its subject and its settings.
type Reason []Word

// Text is the reason on one line, without the colon or dash that set it off.
func (r Reason) Text() string {
	if len(r) > 0 && isSeparator(r[0]) {
		r = r[1:]
	}
	return strings.Join(strings.Fields(strings.Join(Texts(r), " ")), " ")
}

// Quoted reports whether every word is in quotes.
func (r Reason) Quoted() bool {
	return !slices.ContainsFunc(r, func(w Word) bool { return !w.Quoted && !isSeparator(w) })
}

// Separator stands for the colon of "deny R1: too large".
var Separator = Word{Text: ":"}

func isSeparator(w Word) bool { return !w.Quoted && strings.Trim(w.Text, ":-") == "" }

// Purpose is what a line does. Words that are an ordinary reason for one purpose are a sentence for the other.
type Purpose int

// The purposes.
const (
	Asking Purpose = iota + 1 // request, revise
	Ending                    // deny, cancel
)

// Doubt is a part of a reason that may have been meant as something else.
type Doubt struct {
	Kind  notify.DoubtKind
	Words string // as typed
}

// Doubt returns the first thing in the reason that keeps its line from having one meaning. What is in quotes never does.
func (r Reason) Doubt(purpose Purpose) (Doubt, bool) {
	text := r.unquoted()
	for _, rule := range rules() {
		if rule.only != 0 && rule.only != purpose {
			continue
		}
		if words, found := rule.find(text); found {
			return Doubt{Kind: rule.kind, Words: words}, true
		}
	}
	return Doubt{}, false
}

// unquoted is the reason with a blank for each quotation and each web address, which no rule is to look into.
func (r Reason) unquoted() string {
	const blank = "_"
	var text strings.Builder
	for i, w := range r {
		switch {
		case i == 0:
		case w.StartsLine:
			text.WriteString("\n")
		default:
			text.WriteString(" ")
		}
		if w.Quoted || address.MatchString(w.Text) {
			text.WriteString(blank)
		} else {
			text.WriteString(w.Text)
		}
	}
	return text.String()
}

var address = regexp.MustCompile(`^[(<]?[a-zA-Z][\w+]*://`)

// AsksForMore reports whether the words, quoted or not, wish for a higher limit.
func (r Reason) AsksForMore() bool {
	return wishForMore.MatchString(r.Text()) && !forOthers.MatchString(r.Text())
}

// AsksForLess reports whether the words, quoted or not, wish for a lower limit.
func (r Reason) AsksForLess() bool { return wishForLess.MatchString(r.Text()) }

// GivesBack reports whether the words tell of handing quota back, and raise no other doubt. They then have an object
// of their own, so that they cannot be about a value of the line.
func (r Reason) GivesBack() bool {
	text := r.unquoted()
	if !givingBack.MatchString(text) {
		return false
	}
	_, inDoubt := Reason(Split(withoutAny(givingBack, text))).Doubt(Asking)
	return !inDoubt
}

var givingBack = anywhere(`(?:giv(?:e|es|ing)|hand(?:s|ing)?|gave)(?: (?:some|unused|spare|the|our|rest|quota|memory|cores|what)(?: \S+){0,2}? back| back (?:some|unused|spare|the|our|quota|memory|cores|what))|free(?:ing)? up \pL+`)
