package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ErrNoDate is wrapped for a text that is not written as a date at all.
var ErrNoDate = errors.New("is not a date")

var (
	withClock  = regexp.MustCompile(`^(.+?)(?:t|[, -]+)(?:at[ -])?(\d\d?:\d\d(?::\d\d)?(?:[ -]?[ap]m)?|\d\d?[ -]?[ap]m|noon|midnight)(?:[ -]?(z|utc|[a-z]{1,4}t|[a-z]+/[a-z_]+))?$`)
	separators = regexp.MustCompile(`[ ,./_-]+`)
	ordinal    = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`)
	dayOfMonth = regexp.MustCompile(`^(?i)([1-9]|[12]\d|3[01])(?:st|nd|rd|th)$`)
	yearLast   = regexp.MustCompile(`^(\d\d?)([./-])(\d\d?)[./-](\d{4})$`)
	numbers    = regexp.MustCompile(`^\d+(?: \d+){2}$`)
)

// Deadline reads a date, with or without a time of day, in UTC unless it has an offset. A date alone lasts to its last
// minute. A weekday, a day such as the 15th, or a date without a year, is the next such.
func Deadline(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if exact, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return exact.UTC(), nil
		}
	}
	dayText := strings.ToLower(text)
	timeOfDay := Day - time.Minute
	zone := ""
	if match := withClock.FindStringSubmatch(dayText); match != nil {
		var isTime bool
		timeOfDay, isTime = readClock(match[2])
		if !isTime {
			return time.Time{}, fmt.Errorf("%q is not a time of day; write one such as 17:00", match[2])
		}
		dayText, zone = match[1], match[3]
	}
	day, err := readDay(dayText, now.UTC().Truncate(Day))
	if err != nil {
		return time.Time{}, fmt.Errorf("%q %w", text, err)
	}
	if zone != "" && zone != "z" && zone != "utc" && zone != "gmt" {
		if !strings.Contains(zone, "/") && !strings.HasSuffix(text, strings.ToUpper(zone)) { // as the "but" of "5pm but no later"
			return time.Time{}, fmt.Errorf("%q %w; write one as in 2026-04-15T17:00", text, ErrNoDate)
		}
		return time.Time{}, fmt.Errorf("names of time zones, such as %s, are not read; write the time in UTC, or as in 2026-04-15T17:00+02:00", strings.ToUpper(zone))
	}
	return day.Add(timeOfDay), nil
}

func readClock(text string) (time.Duration, bool) {
	text = strings.NewReplacer(" ", "", "-", "", "noon", "12:00", "midnight", "23:59").Replace(text)
	for _, layout := range []string{"15:04", "15:04:05", "3pm", "3:04pm"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute, true
		}
	}
	return 0, false
}

// readDay returns an error that reads on from the text.
func readDay(text string, today time.Time) (time.Time, error) {
	const advice = "write the year, the month and the day, as in 2026-04-15"
	if match := yearLast.FindStringSubmatch(text); match != nil {
		return readYearLast(match)
	}
	if dayOfMonth.MatchString(text) {
		return nearestDay(text, today, Day), nil
	}
	text = strings.TrimSpace(separators.ReplaceAllString(ordinal.ReplaceAllString(text, "$1"), " "))
	text = strings.NewReplacer("sept ", "sep ", " of ", " ").Replace(text + " ")
	text = strings.TrimSpace(text)
	if day, isNamed := namedDay(text, today); isNamed {
		return day, nil
	}
	first, rest, _ := strings.Cut(text, " ")
	if weekday, isNamed := namedDay(first, today); isNamed && rest != "" {
		return readWithWeekday(rest, weekday.Weekday(), today)
	}
	if _, isNamed := namedDay(rest, today); isNamed && first == "next" {
		return time.Time{}, errors.New("is ambiguous, as people count \"next\" differently; " + advice)
	}
	for _, layout := range []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"} {
		if day, err := time.Parse(layout, text); err == nil {
			return day, nil
		}
	}
	for _, layout := range []string{"2 Jan", "2 January", "Jan 2", "January 2"} {
		if day, err := time.Parse(layout, text); err == nil {
			return inNearestYear(day, today)
		}
	}
	if numbers.MatchString(text) {
		return time.Time{}, errors.New("is no day of the calendar, or lacks its century; " + advice)
	}
	return time.Time{}, fmt.Errorf("%w; %s", ErrNoDate, advice)
}

// nearestDay steps on, or back, to a day that matches dayOfMonth.
func nearestDay(text string, from time.Time, step time.Duration) time.Time {
	number := dayOfMonth.FindStringSubmatch(text)[1]
	for strconv.Itoa(from.Day()) != number {
		from = from.Add(step)
	}
	return from
}

// readWithWeekday reads the date of "Friday, March 13", and holds it against its weekday.
func readWithWeekday(date string, weekday time.Weekday, today time.Time) (time.Time, error) {
	day, err := readDay(date, today)
	if err == nil && day.Weekday() != weekday {
		return time.Time{}, fmt.Errorf("is a %s; leave out the weekday, or correct the date", day.Weekday())
	}
	return day, err
}

// readYearLast takes 04/05/2026 for two dates, since countries differ. With dots, the day comes first everywhere.
func readYearLast(match []string) (time.Time, error) {
	first, _ := strconv.Atoi(match[1]) // the pattern allows nothing else
	second, _ := strconv.Atoi(match[3])
	dayFirst, dayFirstErr := time.Parse("2 1 2006", fmt.Sprint(first, second)+" "+match[4])
	monthFirst, monthFirstErr := time.Parse("1 2 2006", fmt.Sprint(first, second)+" "+match[4])
	isDayFirst, isMonthFirst := dayFirstErr == nil, monthFirstErr == nil
	switch {
	case !isDayFirst && !isMonthFirst:
		return time.Time{}, errors.New("is no day of the calendar; write the year, the month and the day, as in 2026-04-15")
	case !isDayFirst:
		return monthFirst, nil
	case !isMonthFirst || first == second || match[2] == ".":
		return dayFirst, nil
	default:
		return time.Time{}, fmt.Errorf("is ambiguous, as either number could be the month; write %s or %s",
			dayFirst.Format(time.DateOnly), monthFirst.Format(time.DateOnly))
	}
}

func namedDay(text string, today time.Time) (time.Time, bool) {
	switch text {
	case "today", "tonight":
		return today, true
	case "tomorrow":
		return today.Add(Day), true
	}
	for ahead := range 7 {
		day := today.AddDate(0, 0, ahead)
		name := strings.ToLower(day.Weekday().String())
		if len(text) >= len("mon") && strings.HasPrefix(name, text) {
			return day, true
		}
	}
	return time.Time{}, false
}

// inNearestYear leaves a day of the last three months in the past, since that is more likely a slip than next year's.
func inNearestYear(day, today time.Time) (time.Time, error) {
	earliest := today.AddDate(0, -3, 0)
	dated := day.AddDate(earliest.Year(), 0, 0)
	if dated.Before(earliest) {
		dated = day.AddDate(earliest.Year()+1, 0, 0)
	}
	if dated.Day() != day.Day() {
		return time.Time{}, fmt.Errorf("is no day of %d; write another", dated.Year())
	}
	return dated, nil
}
