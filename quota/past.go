package quota

import (
	"cmp"
	"time"
)

// Past is what the IdlePeriod shows of one limit's use.
type Past struct {
	Peak   Amount        `json:"peak"`             // of the demand, with the present one
	Seen   time.Duration `json:"seen,omitempty"`   // how much was watched
	Missed time.Duration `json:"missed,omitempty"` // how much was not, since the first look
	// Enough says that it was watched for long enough, and at all times of day, for the peak to be trusted.
	Enough bool `json:"enough,omitempty"`

	raisedOn       time.Time // the last day on which the limit was clearly lower
	seenSinceRaise time.Duration
	refused        bool // jobs were, since then
}

// HasGaps reports whether so much was missed that a finding must say so.
func (p Past) HasGaps() bool { return p.Missed > p.Seen/10 }

// PastOf sums up a limit's days, which come oldest first. Those of other limits are passed over.
func PastOf(use LimitUse, days []DayOfUse, now time.Time) Past {
	p := Past{Peak: use.Demand()}
	var first time.Time
	var timesOfDay Slots
	for _, d := range days {
		if d.LimitID != use.LimitID || !d.Day.Add(day).After(now.Add(-IdlePeriod)) {
			continue
		}
		p.Peak = max(p.Peak, d.Peak)
		first = cmp.Or(first, d.Day.Add(d.Seen.start()))
		timesOfDay = timesOfDay.with(d.Seen)
		seen := d.Seen.length()
		p.Seen += seen
		p.seenSinceRaise += seen
		p.refused = p.refused || d.Refused
		if d.Lowest < use.Limit && !use.HasAbout(d.Lowest) {
			p.raisedOn = d.Day
			p.seenSinceRaise = 0
			p.refused = false
		}
	}
	if !first.IsZero() {
		p.Missed = max(now.Sub(first)-p.Seen, 0)
	}
	p.Seen = min(p.Seen, IdlePeriod)
	isPatchy := p.Missed > 4*p.Seen || timesOfDay.longestHole() > time.Hour // a nightly job would never have been seen
	p.Enough = p.Seen >= LeastSeen && !isPatchy
	return p
}

// withHeadroom adds a quarter.
func withHeadroom(peak Amount) Amount { return peak.Plus(peak.RoundUp(4) / 4) }
