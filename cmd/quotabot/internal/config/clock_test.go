package config

import (
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"
)

func runs(t *testing.T, schedule Schedule, from string, count int) string {
	t.Helper()
	parsed, err := schedule.Parse()
	if err != nil {
		t.Fatal(err)
	}
	at, err := time.Parse(time.DateTime, from)
	if err != nil {
		t.Fatal(err)
	}
	var times []string
	for range count {
		at = parsed.Next(at)
		times = append(times, at.Format("02 15:04"))
	}
	return fmt.Sprint(times)
}

func TestADailyScheduleRunsOnceWhenTheClocksChange(t *testing.T) {
	for _, c := range []struct {
		name       string
		schedule   Schedule
		from, want string // in UTC
	}{
		{"a skipped hour", "CRON_TZ=Europe/Berlin 30 2 * * *", "2026-03-28 00:00:00", "[28 01:30 29 01:00 30 00:30]"},
		{"a repeated hour", "CRON_TZ=Europe/Berlin 30 2 * * *", "2026-10-24 00:00:00", "[24 00:30 25 00:30 26 01:30]"},
		{"from within the repeat", "CRON_TZ=Europe/Berlin 30 2 * * *", "2026-10-25 01:10:00", "[26 01:30 27 01:30 28 01:30]"},
		{"west of Greenwich", "CRON_TZ=America/New_York 30 1 * * *", "2026-10-31 00:00:00", "[31 05:30 01 05:30 02 06:30]"},
		{"a skipped midnight", "CRON_TZ=America/Santiago @daily", "2026-09-05 00:00:00", "[05 04:00 06 04:00 07 03:00]"},
		{"half an hour", "CRON_TZ=Australia/Lord_Howe 15 2 * * *", "2026-10-02 00:00:00", "[02 15:45 03 15:30 04 15:15]"},
		{"another time of day", "CRON_TZ=Europe/Berlin 0 9 * * *", "2026-03-28 00:00:00", "[28 08:00 29 07:00 30 07:00]"},
		{"every hour", "CRON_TZ=Europe/Berlin 30 * * * *", "2026-10-25 00:00:00", "[25 00:30 25 01:30 25 02:30]"},
		{"no zone", "30 2 * * *", "2026-03-28 00:00:00", "[28 02:30 29 02:30 30 02:30]"},
	} {
		if got := runs(t, c.schedule, c.from, 3); got != c.want {
			t.Errorf("%s: it runs at %s; want %s", c.name, got, c.want)
		}
	}
}
