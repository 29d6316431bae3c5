package calendar

import (
	"strings"
	"testing"
	"time"
)

func TestLengths(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"3d": 3 * Day, "3D": 3 * Day, "3 days": 3 * Day, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour, "2 weeks": 14 * Day,
		"a week": 7 * Day, "1h 30m": 90 * time.Minute, "20s": 20 * time.Second, "2hrs": 2 * time.Hour, "5mins": 5 * time.Minute,
		"0": 0, "0d": 0, "-3d": 0, "3": 0, "": 0, "5ms": 0, "3 dogs": 0, "2 months": 0, "d": 0, "3M": 0,
	} {
		if got, err := Length(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

var monday = time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)

func TestDeadlines(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-04-15 23:59": {
			"2026-04-15", "2026/4/15", "2026.04.15", "20260415", "15.04.2026", "15/04/2026", "04/15/2026", "15-4-2026", "15 Apr 2026",
			"15-APR-2026", "April 15, 2026", "April-15th", "15th of April", "apr 15",
		},
		"2026-04-15 17:00": {
			"2026-04-15T17:00", "2026-04-15 17:00", "2026-04-15-17:00-UTC", "2026-04-15T17:00:00Z", "2026-04-15T19:00+02:00", "April 15 at 5pm",
		},
		"2026-05-04 23:59": {"04.05.2026"},
		"2026-05-05 23:59": {"5/5/2026"},
		"2026-09-01 23:59": {"Sept 1", "1 sept"},
		"2026-03-06 23:59": {"friday", "Fri", "6th"},
		"2026-04-01 23:59": {"1st"},
		"2026-03-07 12:00": {"sat 12:00", "Saturday noon"},
		"2026-03-13 23:59": {"Friday, March 13", "fri 13 March", "Friday 2026-03-13"},
		"2026-03-03 23:59": {"tomorrow"},
		"2026-03-02 23:59": {"today", "monday"},
		"2026-02-20 23:59": {"Feb 20"},
		"2025-12-20 23:59": {"Dec 20"},
		"2026-11-20 23:59": {"Nov 20"},
	} {
		for _, text := range spellings {
			if got, err := Deadline(text, monday); err != nil || got.Format("2006-01-02 15:04") != want {
				t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestADeadlineInDoubtNamesItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"04/05/2026": "2026-05-04 or 2026-04-05", "2026-02-30": "no day of the calendar", "31/31/2026": "no day of the calendar",
		"15/04/26": "lacks its century", "soon": "is not a date", "": "is not a date", "2026-04-15 25:00": "not a time of day",
		"2026-04-15 17:00 CEST": "time zones", "2026-04-15 5pm PT": "time zones", "2026-04-15 17:00 Europe/Berlin": "time zones",
		"next friday": "ambiguous", "Feb 29": "no day of 2026", "Thursday, March 13": "is a Friday", "friday 5pm but": "is not a date",
	} {
		if got, err := Deadline(text, monday); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, cause)
		}
	}
}

func FuzzDeadline(f *testing.F) {
	f.Add("April 15, 2026 at 5pm")
	f.Add("1d12h")
	f.Fuzz(func(t *testing.T, text string) {
		if length, err := Length(text); err == nil && length < time.Second {
			t.Errorf("%q is %v", text, length)
		}
		if at, err := Deadline(text, monday); err == nil && at.Location() != time.UTC {
			t.Errorf("%q is %v", text, at)
		}
	})
}
