// Package calendar reads lengths of time and dates as people type them. It has no clock of its own.
package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is 24 hours, whatever the clocks do.
const Day = 24 * time.Hour

var (
	lengthPart = regexp.MustCompile(`^(\d{1,6}(?:\.\d{1,3})?|an?|one) ?([a-z]+)[ ,]*`)
	units      = map[string]time.Duration{
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": Day, "day": Day,
		"w": 7 * Day, "wk": 7 * Day, "week": 7 * Day,
	}
	capitalM   = regexp.MustCompile(`^\d+ ?M$`)
	unevenUnit = regexp.MustCompile(`^(?:mos?|months?|y|yrs?|years?)$`)
)

// ErrUneven is wrapped for a length in months or years.
var ErrUneven = errors.New("months and years differ in length")

// Length reads a length of time of a second or more, such as 30m, 1d12h or "2 weeks".
func Length(text string) (time.Duration, error) {
	const longest = 100 * 365 * Day // far below an overflow
	notALength := fmt.Errorf("%q is not a length of time; write one such as 30m, 2h or 7d", text)
	if capitalM.MatchString(text) {
		return 0, fmt.Errorf("%q may be minutes or months, and %w; write it as in 30min or 30d", text, ErrUneven)
	}
	var length time.Duration
	for rest := strings.ToLower(text); rest != ""; {
		match := lengthPart.FindStringSubmatch(rest)
		if match == nil {
			return 0, notALength
		}
		if unevenUnit.MatchString(match[2]) {
			return 0, fmt.Errorf("%w, so write %q in days, as in 30d", ErrUneven, text)
		}
		unit, known := unitNamed(match[2])
		if !known {
			return 0, notALength
		}
		count, err := strconv.ParseFloat(match[1], 64)
		if err != nil { // "a" or "one"
			count = 1
		}
		length = min(length+time.Duration(min(count*float64(unit), float64(longest))), longest)
		rest = rest[len(match[0]):]
	}
	if length < time.Second {
		return 0, notALength
	}
	return length.Round(time.Second), nil
}

func unitNamed(name string) (time.Duration, bool) {
	if len(name) > len("ms") { // which is no plural
		name = strings.TrimSuffix(name, "s")
	}
	unit, known := units[name]
	return unit, known
}
