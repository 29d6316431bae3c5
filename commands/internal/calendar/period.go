package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Period lasts from one moment until just before another. For a moment, the two are equal.
type Period struct{ From, To time.Time }

var (
	monthsAgo   = regexp.MustCompile(`^(\d{1,3}|an?|one) ?(mos?|months?|y|yrs?|years?)$`)
	bareM       = regexp.MustCompile(`^\d+ ?m(?: ago)?$`)
	joiningDash = regexp.MustCompile(`(\w)-`)
)

// PastPeriod reads a time for looking back, in UTC unless it has an offset: a date, a month or a year, a name such as
// "last week", or a length such as 30d, which is the moment that long ago. A weekday, or a date without a year, is the
// latest such.
func PastPeriod(text string, now time.Time) (Period, error) {
	now = now.UTC()
	today := now.Truncate(Day)
	words := strings.TrimSpace(separators.ReplaceAllString(strings.ToLower(text), " "))
	if named, isNamed := namedPeriod(words, today); isNamed {
		return named, nil
	}
	if month, isMonth := readMonth(words, today); isMonth {
		return Period{month, month.AddDate(0, 1, 0)}, nil
	}
	if year, err := time.Parse("2006", words); err == nil {
		return Period{year, year.AddDate(1, 0, 0)}, nil
	}
	if bareM.MatchString(words) {
		return Period{}, fmt.Errorf("%q could be minutes or months; write it as in 3mo or 3min", text)
	}
	moment, err := timeAgo(text, now)
	if err == nil || errors.Is(err, ErrUneven) {
		return Period{moment, moment}, err
	}
	return readPastDate(text, today)
}

func namedPeriod(words string, today time.Time) (Period, bool) {
	const week = 7
	monday := today.AddDate(0, 0, -(int(today.Weekday())+week-1)%week)
	month := today.AddDate(0, 0, 1-today.Day())
	quarter := month.AddDate(0, -(int(today.Month())-1)%3, 0)
	year := today.AddDate(0, 0, 1-today.YearDay())
	named := map[string]Period{
		"today":        {today, today.Add(Day)},
		"yesterday":    {today.Add(-Day), today},
		"tomorrow":     {today.Add(Day), today.Add(2 * Day)},
		"this week":    {monday, monday.Add(week * Day)},
		"last week":    {monday.Add(-week * Day), monday},
		"this month":   {month, month.AddDate(0, 1, 0)},
		"last month":   {month.AddDate(0, -1, 0), month},
		"this quarter": {quarter, quarter.AddDate(0, 3, 0)},
		"last quarter": {quarter.AddDate(0, -3, 0), quarter},
		"this year":    {year, year.AddDate(1, 0, 0)},
		"last year":    {year.AddDate(-1, 0, 0), year},
	}
	if period, isNamed := named[words]; isNamed {
		return period, true
	}
	weekday, isLast := strings.CutPrefix(words, "last ")
	day, isWeekday := namedDay(weekday, today)
	if day.After(today) || isLast {
		day = day.Add(-week * Day)
	}
	return Period{day, day.Add(Day)}, isWeekday
}

func readMonth(words string, today time.Time) (time.Time, bool) {
	words = strings.TrimSpace(strings.Replace(words+" ", "sept ", "sep ", 1))
	for _, layout := range []string{"2006 1", "Jan 2006", "January 2006"} {
		if month, err := time.Parse(layout, words); err == nil {
			return month, true
		}
	}
	for _, layout := range []string{"Jan", "January"} {
		month, err := time.Parse(layout, words)
		if err != nil {
			continue
		}
		month = month.AddDate(today.Year(), 0, 0)
		if month.After(today) {
			month = month.AddDate(-1, 0, 0)
		}
		return month, true
	}
	return time.Time{}, false
}

// timeAgo takes months and years too, since looking back they can go by the calendar.
func timeAgo(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(strings.TrimSuffix(joiningDash.ReplaceAllString(text, "$1 "), "ago"))
	match := monthsAgo.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		length, err := Length(text)
		return now.Add(-length), err
	}
	months, err := strconv.Atoi(match[1])
	if err != nil { // "a" or "one"
		months = 1
	}
	if strings.HasPrefix(match[2], "y") {
		months *= 12
	}
	then := now.AddDate(0, -months, 0)
	if then.Day() != now.Day() { // that month is too short, so its last day stands in
		then = then.AddDate(0, 0, -then.Day())
	}
	return then, nil
}

var (
	hasYear  = regexp.MustCompile(`\d{4}`)
	hasMonth = regexp.MustCompile(`(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec`)
)

func readPastDate(text string, today time.Time) (Period, error) {
	// Deadline looks nine months ahead for a date without a year, and six days for a weekday. From this far back, it
	// finds the latest that has been.
	from := today
	day, _, _ := strings.Cut(strings.ToLower(text), " ")
	switch {
	case hasYear.MatchString(text):
	case hasMonth.MatchString(text):
		from = today.AddDate(0, 0, 1).AddDate(0, -9, 0)
	case dayOfMonth.MatchString(text):
		from = nearestDay(text, today, -Day)
	case !strings.HasPrefix(day, "to"): // as "today" starts
		from = today.Add(-6 * Day)
	}
	moment, err := Deadline(text, from)
	if errors.Is(err, ErrNoDate) {
		return Period{}, fmt.Errorf("%q %w or a length of time; write one such as 2026-01-31, March, yesterday or 30d", text, ErrNoDate)
	}
	if err != nil {
		return Period{}, err
	}
	if strings.Contains(text, ":") || withClock.MatchString(strings.ToLower(text)) {
		return Period{moment, moment}, nil
	}
	start := moment.Truncate(Day)
	return Period{start, start.Add(Day)}, nil
}
