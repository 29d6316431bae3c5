package quota

import (
	"cmp"
	"slices"
	"time"
)

// soon is how near a limit's day must be for a finding, while its use is still below the share that is warned of.
const soon = 14 * day

// PeakDays is how many days of peaks a finding goes by, with today.
const PeakDays = 7

// Filling is a limit that is nearly used up, or will be used up soon.
type Filling struct {
	LimitUse
	Source string
	Near   bool      // its use is at the share that is warned of, or above
	FullOn time.Time // the day on which its trend meets the limit; zero if the history supports no date
	Trend  Trend     // the one that gives that day
	// Peak is the highest of the recent daily peaks, and DaysNear counts those at the share that is warned of. Both are
	// 0 unless the present use is below that share, and the peaks make it a finding.
	Peak     Amount
	DaysNear int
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
	if !f.Near {
		f.Peak, f.DaysNear = recurringPeak(use, days, now, near)
	}
	return f, f.Near || f.Peak > 0 || !f.FullOn.IsZero() && f.FullOn.Sub(now) <= soon
}

// recurringPeak is 0 unless the use has reached a share on two of the PeakDays, and did so lately. One busy day is no pattern.
func recurringPeak(use LimitUse, days []DayOfUse, now time.Time, near Share) (peak Amount, count int) {
	const lately = 3 * day // as from Friday to Monday
	today := now.UTC().Truncate(day)
	goesOn := false
	for _, d := range days {
		age := today.Sub(d.Day)
		if d.LimitID != use.LimitID || age < 0 || age >= PeakDays*day || ShareOf(d.Peak, use.Limit) < near {
			continue
		}
		peak = max(peak, d.Peak)
		count++
		goesOn = goesOn || age <= lately
	}
	if count < 2 || !goesOn {
		return 0, 0
	}
	return peak, count
}

// Highest is how full the limit is now, or at its Peak.
func (f Filling) Highest() Share { return max(f.Fullness(), ShareOf(f.Peak, f.Limit)) }

// Severity rises as a finding gets worse: from a date alone, to nearly full, to 95% or three days left, to full.
func (f Filling) Severity(now time.Time) Amount {
	isImminent := !f.FullOn.IsZero() && f.FullOn.Sub(now) <= 3*day
	switch {
	case f.Fullness() >= 100*Percent:
		return 3
	case f.Highest() >= 95*Percent || isImminent:
		return 2
	case f.Near || f.Peak > 0:
		return 1
	default:
		return 0
	}
}

// SortFillings puts the fullest first.
func SortFillings(fillings []Filling) {
	slices.SortStableFunc(fillings, func(a, b Filling) int { return cmp.Compare(b.Highest(), a.Highest()) })
}
