package quota

import (
	"cmp"
	"slices"
	"time"
)

// soon is how near a limit's day must be for a finding, while its use is still below the share that is warned of.
const soon = 14 * day

// Filling is a limit that is nearly used up, or will be used up soon.
type Filling struct {
	LimitUse
	Source string
	Near   bool      // its use is at the share that is warned of, or above
	FullOn time.Time // the day on which its trend meets the limit; zero if the history supports no date
	Trend  Trend     // the one that gives that day
}

// JudgeFilling is false for a limit that is no finding. The days come oldest first, and there may be none.
func JudgeFilling(use LimitUse, days []DayOfUse, now time.Time, near Share) (Filling, bool) {
	f := Filling{LimitUse: use, Near: use.Fullness() >= near}
	trend, rises := TrendOf(use, days, now)
	on, hasDate := trend.Reaches(use.Limit, now)
	if rises && hasDate {
		f.FullOn = on
		f.Trend = trend
	}
	return f, f.Near || !f.FullOn.IsZero() && f.FullOn.Sub(now) <= soon
}

// Severity rises as a finding gets worse: from a date alone, to nearly full, to 95% or three days left, to full.
func (f Filling) Severity(now time.Time) Amount {
	isImminent := !f.FullOn.IsZero() && f.FullOn.Sub(now) <= 3*day
	switch {
	case f.Fullness() >= 100*Percent:
		return 3
	case f.Fullness() >= 95*Percent || isImminent:
		return 2
	case f.Near:
		return 1
	default:
		return 0
	}
}

// SortFillings puts the fullest first.
func SortFillings(fillings []Filling) {
	slices.SortStableFunc(fillings, func(a, b Filling) int { return cmp.Compare(b.Fullness(), a.Fullness()) })
}
