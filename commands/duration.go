package commands

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/calendar"
	"github.com/quotabot/quotabot/commands/internal/grammar"
)

// ParseDuration reads a positive length of time, such as 30m, 2h or 7d.
func ParseDuration(text string) (time.Duration, error) { return calendar.Length(text) }

var timeLeadIn = regexp.MustCompile(`^(?i)for=?`)

// leadingDuration reads "2h", "for 2 hours" or "1h 30m" from the start of some words. It is 0 if they start otherwise.
func leadingDuration(words []grammar.Word) (length time.Duration, rest []grammar.Word) {
	rest = words
	if len(words) > 1 && strings.EqualFold(words[0].Text, "for") {
		words = words[1:]
	}
	for len(words) > 0 {
		part, taken := durationPart(words)
		// "2h 3h" is two lengths, and not five hours.
		if taken == 0 || length > 0 && part >= smallestUnit(length) {
			break
		}
		length += part
		words = words[taken:]
		rest = words
	}
	return length, rest
}

// durationPart reads one number with its unit, and says how many words that took.
func durationPart(words []grammar.Word) (time.Duration, int) {
	text := timeLeadIn.ReplaceAllString(words[0].Text, "")
	taken := 1
	_, err := strconv.Atoi(text)
	isBareNumber := err == nil
	if isBareNumber && len(words) > 1 && !strings.ContainsAny(words[1].Text, "0123456789") {
		text += words[1].Text
		taken = 2
	}
	part, err := ParseDuration(strings.TrimRight(text, ".,:;"))
	if err != nil {
		return 0, 0
	}
	return part, taken
}

func smallestUnit(length time.Duration) time.Duration {
	for _, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute} {
		if length%unit == 0 {
			return unit
		}
	}
	return time.Second
}
