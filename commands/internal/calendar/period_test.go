package calendar_test

import (
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands/internal/calendar"
)

func TestPastPeriods(t *testing.T) {
	tuesday := time.Date(2026, time.March, 31, 9, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"2026-01-15": "2026-01-15 2026-01-16", "15.1.2026": "2026-01-15 2026-01-16", "Jan 15, 2026": "2026-01-15 2026-01-16",
		"2027-01-01": "2027-01-01 2027-01-02", "2026-01-15T17:00+02:00": "2026-01-15T15:00 2026-01-15T15:00",
		"31 March": "2026-03-31 2026-04-01", "1 April": "2025-04-01 2025-04-02", "3rd of Sept": "2025-09-03 2025-09-04",
		"March": "2026-03-01 2026-04-01", "april": "2025-04-01 2025-05-01", "2026-02": "2026-02-01 2026-03-01", "2025": "2025-01-01 2026-01-01",
		"today": "2026-03-31 2026-04-01", "yesterday": "2026-03-30 2026-03-31", "15th": "2026-03-15 2026-03-16", "Friday": "2026-03-27 2026-03-28", "last tuesday": "2026-03-24 2026-03-25",
		"friday 17:00": "2026-03-27T17:00 2026-03-27T17:00", "today 08:00": "2026-03-31T08:00 2026-03-31T08:00",
		"this-week": "2026-03-30 2026-04-06", "last month": "2026-02-01 2026-03-01", "last quarter": "2025-10-01 2026-01-01",
		"30d": "2026-03-01T09:00 2026-03-01T09:00", "2 weeks ago": "2026-03-17T09:00 2026-03-17T09:00", "1 month": "2026-02-28T09:00 2026-02-28T09:00",
		"": "is not a date", "soon": "is not a date", "-3d": "is not a date", "3M": "minutes or months", "04/05/2026": "ambiguous", "2026-02-30": "no day of the calendar",
	} {
		period, err := calendar.PastPeriod(text, tuesday)
		got := strings.ReplaceAll(period.From.Format("2006-01-02T15:04 ")+period.To.Format("2006-01-02T15:04"), "T00:00", "")
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
}
