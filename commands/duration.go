package commands

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/grammar"
)

var spelledDuration = regexp.MustCompile(`^(\d{1,4})(d|days?|w|weeks?|hours?|hrs?|minutes?|mins?)$`)

// ParseDuration reads a positive length of time, such as 30m, 2h or 7d.
func ParseDuration(text string) (time.Duration, error) {
	length, err := readDuration(strings.ToLower(text))
	if err != nil || length < time.Second {
		return 0, fmt.Errorf("%q is not a length of time; write one such as 30m, 2h or 7d", text)
	}
	return length, nil
}

var unitByInitial = map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour}

// readDuration adds days, weeks and spelled units to what Go reads.
func readDuration(text string) (time.Duration, error) {
	match := spelledDuration.FindStringSubmatch(text)
	if match == nil {
		return time.ParseDuration(text)
	}
	count, _ := strconv.Atoi(match[1]) // the pattern allows nothing else
	unit := match[2]
	return time.Duration(count) * unitByInitial[unit[0]], nil
}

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
