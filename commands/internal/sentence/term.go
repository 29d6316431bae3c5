package sentence

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/calendar"
)

// termIn finds how long a wish is for, as the setting for= or until=, and marks its numbers. The first counts, unless a
// later one corrects it.
func termIn(tokens []token, now time.Time) string {
	for i := len(tokens) - 1; i > 0; i-- {
		if known().endsBefore("correction", tokens, i) {
			correctCount(tokens, i, now)
			return correctedTerm(termIn(tokens[:i], now), tokens[i:], now)
		}
	}
	return firstTermIn(tokens, now)
}

// correctCount puts a bare number in place of the last one before it, if that is a term's: "for 3 days, I mean 5".
func correctCount(tokens []token, at int, now time.Time) {
	if numberIn(tokens[at].word) == "" || !tokens[at].closes {
		return
	}
	marked := slices.Clone(tokens[:at])
	firstTermIn(marked, now)
	for i, t := range slices.Backward(marked) {
		if numberIn(t.word) == "" {
			continue
		}
		if t.kind == numberToken {
			tokens[i].word = tokens[at].word
			markNumbers(tokens[at : at+1])
		}
		return
	}
}

// correctedTerm takes the words after "I mean". They replace an earlier term only if they start with one.
func correctedTerm(earlier string, tokens []token, now time.Time) string {
	later := firstTermIn(tokens, now)
	if earlier == "" {
		return later
	}
	if known().lengthAt("for-good", tokens, 0) > 0 {
		return ""
	}
	isLedIn := tokens[0].word == "for" || tokens[0].kind == numberToken || known().lengthAt("until", tokens, 0) > 0
	if isLedIn && later != "" {
		return later
	}
	date, _ := dateAt(tokens, 0, now)
	return cmp.Or(date, earlier)
}

func firstTermIn(tokens []token, now time.Time) string {
	for i := range tokens {
		term, next := untilAt(tokens, i, now)
		switch {
		case term == "":
		case goesOn(tokens, next):
			return ""
		default:
			return term
		}
	}
	if term := lengthIn(tokens); term != "" {
		return term
	}
	for _, p := range known().phrases {
		term, isTerm := strings.CutPrefix(string(p.cue), "term ")
		for i := range tokens {
			switch {
			case !isTerm || !p.matchesAt(tokens, i):
			case term == "until=monday" && now.UTC().Weekday() == time.Monday: // the weekend to come, and not tonight
				return "for=1w"
			default:
				return term
			}
		}
	}
	return ""
}

// Term is termIn for a text in which no names are looked for.
func Term(text string, now time.Time) string { return termIn(asWords(tokenize(text)), now) }

// untilAt reads "until Friday", "through the 15th of April" and the like. next is the token after the date.
func untilAt(tokens []token, i int, now time.Time) (term string, next int) {
	lead := known().lengthAt("until", tokens, i)
	if lead == 0 {
		return "", 0
	}
	return dateAt(tokens, i+lead, now)
}

func dateAt(tokens []token, i int, now time.Time) (term string, next int) {
	const mostWords = 4
	start := skip(tokens, i, "on", "by", "after", "the", "next", "this", "coming")
	for end := min(start+mostWords, len(tokens)); end > start; end-- {
		var words []string
		for _, t := range tokens[start:end] {
			words = append(words, t.word)
		}
		if words[len(words)-1] == "of" { // that belongs to what follows
			continue
		}
		date := strings.Join(words, "-")
		if _, err := calendar.Deadline(date, now); !errors.Is(err, calendar.ErrNoDate) {
			markNumbers(tokens[start:end])
			return "until=" + date, end
		}
	}
	return "", 0
}

// goesOn reports whether the words after a date make another of it, as in "the 15th of next month" or "Friday the 13th".
func goesOn(tokens []token, next int) bool {
	if next == len(tokens) || tokens[next].afterStop {
		return false
	}
	afterThe := min(skip(tokens, next, "the"), len(tokens)-1)
	return slices.Contains([]string{"of", "next", "week"}, tokens[next].word) || ordinalWord.MatchString(tokens[afterThe].word)
}

// lengthIn reads "3 days", "another week" and "2 weeks and 3 days". "In 2 days" is a moment, and no length.
func lengthIn(tokens []token) string {
	for i := range tokens {
		length, next := lengthAt(tokens, i)
		if length == 0 || known().endsBefore("moment", tokens, i) {
			continue
		}
		if next < len(tokens) && tokens[next].word == "ago" {
			continue
		}
		if next+1 < len(tokens) && tokens[next].word == "and" {
			more, _ := lengthAt(tokens, next+1)
			length += more
		}
		return "for=" + literal(length)
	}
	return ""
}

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// lengthAt is 0 unless a count and its unit start at a token. next is the token after them.
func lengthAt(tokens []token, i int) (length time.Duration, next int) {
	count := numberIn(tokens[i].word)
	if tokens[i].word == "a" || tokens[i].word == "an" || tokens[i].word == "another" {
		count = "1"
	}
	unit := skip(tokens, afterAHalf(tokens, i+1), "more", "extra", "full", "whole")
	if count == "" || unit == len(tokens) || tokens[i].kind != wordToken || tokens[unit].word == "m" || tokens[unit].word == "second" {
		return 0, 0
	}
	next = afterAHalf(tokens, unit+1)
	if afterAHalf(tokens, i+1) > i+1 || next > unit+1 {
		count += ".5"
	}
	length, err := calendar.Length(count + tokens[unit].word)
	if strings.HasPrefix(tokens[unit].word, "month") {
		length, err = calendar.Length(count + "d")
		length *= 30
	}
	if err != nil {
		return 0, 0
	}
	markNumbers(tokens[i : i+1])
	if i > 0 && tokens[i-1].word == "half" {
		markNumbers(tokens[i-1 : i])
		length /= 2
	}
	return length, next
}

// afterAHalf is the token after the words "and a half", if they start at a token, and otherwise that token.
func afterAHalf(tokens []token, i int) int {
	if n := known().lengthAt("and-a-half", tokens, i); n > 0 {
		return i + n
	}
	return i
}

// literal writes a length in the largest unit that it is a whole number of.
func literal(length time.Duration) string {
	switch {
	case length%week == 0:
		return fmt.Sprintf("%dw", length/week)
	case length%day == 0:
		return fmt.Sprintf("%dd", length/day)
	case length%time.Hour == 0:
		return fmt.Sprintf("%dh", length/time.Hour)
	default:
		return fmt.Sprintf("%dm", length/time.Minute)
	}
}

func markNumbers(tokens []token) {
	for i := range tokens {
		tokens[i].kind = numberToken
	}
}
