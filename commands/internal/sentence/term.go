package sentence

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/calendar"
)

// termIn finds how long a wish is for, as the setting for= or until=, and marks its numbers.
func termIn(tokens []token, now time.Time) string {
	for i := range tokens {
		if term := untilAt(tokens, i, now); term != "" {
			return term
		}
	}
	for i := range tokens {
		if term := lengthAt(tokens, i); term != "" {
			return term
		}
	}
	for _, p := range known().phrases {
		term, isTerm := strings.CutPrefix(string(p.cue), "term ")
		for i := range tokens {
			if isTerm && p.matchesAt(tokens, i) {
				return term
			}
		}
	}
	return ""
}

// Term is termIn for a text in which no names are looked for.
func Term(text string, now time.Time) string { return termIn(asWords(tokenize(text)), now) }

// untilAt reads "until Friday", "through the 15th of April" and the like.
func untilAt(tokens []token, i int, now time.Time) string {
	const mostWords = 4
	lead := known().lengthAt("until", tokens, i)
	if lead == 0 {
		return ""
	}
	start := skip(tokens, i+lead, "on", "by", "after", "the", "next", "this", "coming")
	for end := min(start+mostWords, len(tokens)); end > start; end-- {
		var words []string
		for _, t := range tokens[start:end] {
			words = append(words, t.word)
		}
		date := strings.Join(words, "-")
		if _, err := calendar.Deadline(date, now); !errors.Is(err, calendar.ErrNoDate) {
			markNumbers(tokens[start:end])
			return "until=" + date
		}
	}
	return ""
}

// lengthAt reads "3 days", "two more weeks" and "another week".
func lengthAt(tokens []token, i int) string {
	count := numberIn(tokens[i].word)
	if tokens[i].word == "a" || tokens[i].word == "an" || tokens[i].word == "another" {
		count = "1"
	}
	unit := skip(tokens, i+1, "more", "extra", "full", "whole")
	if count == "" || unit == len(tokens) || tokens[i].kind != wordToken || tokens[unit].word == "m" || tokens[unit].word == "second" {
		return ""
	}
	_, err := calendar.Length(count + tokens[unit].word)
	months, notWhole := strconv.Atoi(count)
	switch {
	case err == nil:
		markNumbers(tokens[i : i+1])
		return "for=" + count + tokens[unit].word[:1]
	case strings.HasPrefix(tokens[unit].word, "month") && notWhole == nil:
		markNumbers(tokens[i : i+1])
		return fmt.Sprintf("for=%dd", 30*months)
	default:
		return ""
	}
}

func markNumbers(tokens []token) {
	for i := range tokens {
		tokens[i].kind = numberToken
	}
}
