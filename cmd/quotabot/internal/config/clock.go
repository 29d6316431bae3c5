package config

import (
	"time"

	"github.com/robfig/cron/v3"
)

// wallClock is a schedule for set hours of the day. Each of its times comes once, also when the clocks change: one in a
// repeated hour comes the first time round, and one in a skipped hour comes as the clocks jump.
type wallClock struct {
	times cron.SpecSchedule // in UTC, whose clocks never change
	zone  *time.Location
}

// onceEach leaves alone a schedule that runs in every hour, which should go on through a repeated one.
func onceEach(parsed cron.Schedule) cron.Schedule {
	const everyHour = 1<<24 - 1
	spec, isSpec := parsed.(*cron.SpecSchedule)
	if !isSpec || spec.Hour&everyHour == everyHour {
		return parsed
	}
	s := wallClock{times: *spec, zone: spec.Location}
	s.times.Location = time.UTC
	return s
}

// Next implements cron.Schedule.
func (s wallClock) Next(after time.Time) time.Time {
	zone := s.zone
	if zone == time.Local { // the library's mark for a schedule that names no zone
		zone = after.Location()
	}
	_, offset := after.In(zone).Zone()
	reading := after.UTC().Add(time.Duration(offset) * time.Second)
	for {
		reading = s.times.Next(reading)
		if reading.IsZero() {
			return reading
		}
		at := firstReached(reading, zone)
		if at.After(after) {
			return at.In(after.Location())
		}
	}
}

// firstReached is the first moment at which a zone's clocks show a reading, which is written in UTC, or a later one.
func firstReached(reading time.Time, zone *time.Location) time.Time {
	start := reading.Add(-24 * time.Hour).In(zone)
	for {
		_, offset := start.Zone()
		_, end := start.ZoneBounds()
		at := reading.Add(-time.Duration(offset) * time.Second)
		if at.Before(start) {
			return start
		}
		// Past a zone's last listed change, the bounds can end at the very start at the turn of a leap year.
		if !end.After(start) || at.Before(end) {
			return at
		}
		start = end
	}
}
