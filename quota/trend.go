package quota

import (
	"math"
	"slices"
	"time"
)

// The number of days that a trend goes by.
const (
	LeastTrendDays = 7
	mostTrendDays  = 14
)

// Trend is a steady rise in the daily peak of a limit's use.
type Trend struct {
	PerDay float64       // in the resource's unit
	Level  Amount        // where it stands today
	Span   time.Duration // from the first day that it goes by to the last
}

// After is the use that the trend leads to in so much time.
func (t Trend) After(length time.Duration) Amount {
	return t.Level.Plus(Amount(min(t.PerDay*length.Hours()/24, float64(MaxAmount))))
}

// Reaches gives the day on which the trend meets a limit. It is false if it has met it already, or if that day is more
// than three times as far ahead as the trend is long.
func (t Trend) Reaches(limit Amount, now time.Time) (time.Time, bool) {
	if t.PerDay <= 0 || t.Level >= limit {
		return time.Time{}, false
	}
	days := math.Ceil(float64(limit-t.Level)/t.PerDay - 1e-9)
	if days > 3*t.Span.Hours()/24 {
		return time.Time{}, false
	}
	return now.UTC().Truncate(day).Add(time.Duration(days) * day), true
}

// point is one day's peak. Its day counts from today, and so is 0 or less.
type point struct{ day, peak float64 }

// TrendOf is false unless the history shows a steady rise that still goes on. The days come oldest first, and those of
// other limits are passed over.
func TrendOf(use LimitUse, days []DayOfUse, now time.Time) (Trend, bool) {
	trend, rises := trendOfPeaks(use, days, now)
	rise := trend.PerDay * trend.Span.Hours() / 24
	mayHaveEnded := float64(use.Demand()) < float64(trend.Level)-rise/2
	if !rises || mayHaveEnded {
		return Trend{}, false
	}
	return trend, true
}

// expectedUse is what a steady rise leads to in an IdlePeriod. It is 0 unless that is above the peak. A low use now
// does not count against the rise here, since the jobs may run at night, and too little room is the worse mistake.
func expectedUse(use LimitUse, days []DayOfUse, now time.Time, peak Amount) Amount {
	trend, rises := trendOfPeaks(use, days, now)
	expected := trend.After(IdlePeriod)
	if !rises || expected <= peak {
		return 0
	}
	return expected
}

// trendOfPeaks is false unless the daily peaks have risen steadily of late, whatever the use is at this hour.
func trendOfPeaks(use LimitUse, days []DayOfUse, now time.Time) (Trend, bool) {
	points := dailyPeaks(use, days, now)
	if len(points) == 0 || points[len(points)-1].day < -2 {
		return Trend{}, false
	}
	for n := min(len(points), mostTrendDays); n >= LeastTrendDays; n-- {
		recent := points[len(points)-n:]
		slope, level := line(recent)
		span := recent[n-1].day - recent[0].day
		rise := slope * span
		// An earlier fall makes this rise one tooth of a saw.
		hasFallen := deepestFall(points) > rise/4
		if isSteady(recent, slope, level) && !hasFallen {
			today := max(Amount(math.Round(level)), use.Demand())
			return Trend{PerDay: slope, Level: today, Span: time.Duration(span) * day}, true
		}
	}
	return Trend{}, false
}

// dailyPeaks lists the whole days since the limit last changed. It leaves out those of which much less was seen than
// of most, since their peaks may have been missed.
func dailyPeaks(use LimitUse, days []DayOfUse, now time.Time) []point {
	today := now.UTC().Truncate(day)
	var kept []DayOfUse
	var lengths []float64
	for _, d := range days {
		switch {
		case d.LimitID != use.LimitID || d.Day.After(today):
		case !use.HasAbout(d.Lowest):
			kept, lengths = nil, nil
		case d.Day.Before(today):
			kept = append(kept, d)
			lengths = append(lengths, d.Seen.length().Hours())
		}
	}
	usual := median(lengths)
	var points []point
	for _, d := range kept {
		if d.Seen.length().Hours() >= usual/2 {
			points = append(points, point{d.Day.Sub(today).Hours() / 24, float64(d.Peak)})
		}
	}
	return points
}

// line is the Theil-Sen fit, which a few odd days do not move: its slope, and its value today.
func line(points []point) (slope, level float64) {
	var slopes, levels []float64
	for i, a := range points {
		for _, b := range points[i+1:] {
			slopes = append(slopes, (b.peak-a.peak)/(b.day-a.day))
		}
	}
	slope = median(slopes)
	for _, p := range points {
		levels = append(levels, p.peak-slope*p.day)
	}
	return slope, median(levels)
}

// isSteady reports whether the points keep to a rising line from end to end, with no long gap.
func isSteady(points []point, slope, level float64) bool {
	const longestGap = 3 // days, as from Friday to Monday
	last := points[len(points)-1]
	rise := slope * (last.day - points[0].day)
	for i, p := range points {
		before := points[max(i-1, 0)]
		isOffLine := math.Abs(p.peak-level-slope*p.day) > rise/6
		isStep := p.peak-before.peak > rise/3
		if isOffLine || isStep || p.day-before.day > longestGap {
			return false
		}
	}
	lately := points[len(points)-4]
	goesOn := last.peak-lately.peak >= slope*(last.day-lately.day)/2
	return slope > 0 && goesOn
}

// deepestFall is the most by which a day lies below an earlier one.
func deepestFall(points []point) (fall float64) {
	var highest float64
	for _, p := range points {
		highest = max(highest, p.peak)
		fall = max(fall, highest-p.peak)
	}
	return fall
}

// median is 0 for no values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
