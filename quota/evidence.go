package quota

import (
	"cmp"
	"slices"
	"time"
)

// Move is a limit as it stands, with the value that a request would give it. The two are equal for a limit that only
// bears on the request.
type Move struct {
	LimitUse
	New     Amount
	Unknown bool // its use could not be read
	// Target is that of the Change which moves it, and Key the setting that gives it a value.
	Target, Key string
	// Planned is the value that was worked out from a job, whether that exists or is only planned; 0 if there is none.
	Planned Amount
	// Most is the highest value that could have any effect; 0 if there is no such bound.
	Most Amount
	// Ahead says that such a limit is raised long before it is needed, so that the present use alone proves nothing.
	Ahead bool
}

// Objection is what the use of a limit has against a new value.
type Objection string

// The objections.
const (
	RoomEnough Objection = "room-enough" // the present limit covers the need
	FarAbove   Objection = "far-above"   // a much smaller raise would
	BelowPeak  Objection = "below-peak"  // a lower value would not
)

// Weighing holds a Move against the use of its limit.
type Weighing struct {
	Scope    Scope    `json:"scope"`
	Name     string   `json:"name,omitempty"`
	Resource Resource `json:"resource"`
	Limit    Amount   `json:"limit"`
	New      Amount   `json:"new"`
	Target   string   `json:"target,omitempty"`
	Key      string   `json:"key,omitempty"`
	Planned  Amount   `json:"planned,omitempty"`

	Unknown bool   `json:"unknown,omitempty"`
	Used    Amount `json:"used"`
	Waiting Amount `json:"waiting,omitempty"`
	// Refused says that jobs were turned away whose need is not known, so that the peak understates it.
	Refused bool `json:"refused,omitempty"`
	Past    Past `json:"past,omitzero"`

	// Need is the most that runs, waits, has run or is planned, and Supported the value that it calls for.
	Need      Amount    `json:"need,omitempty"`
	Supported Amount    `json:"supported,omitempty"`
	Objection Objection `json:"objection,omitempty"`
}

// Weigh holds a move against the days of its limit, which come oldest first.
//
// With a limit of 64 GiB and a peak of 60, the use supports 60 × 1.25 = 75 GiB. A raise to over 150 is far above that.
func Weigh(m Move, days []DayOfUse, now time.Time) Weighing {
	w := Weighing{
		Scope: m.Scope, Name: m.Name, Resource: m.Resource, Limit: m.Limit, New: m.New, Target: m.Target, Key: m.Key, Planned: m.Planned,
		Unknown: m.Unknown,
	}
	if m.Unknown {
		return w
	}
	w.Used = m.Used
	w.Waiting = m.Waiting
	w.Past = PastOf(m.LimitUse, days, now)
	// The need of jobs that are turned away now has been measured, and that of earlier ones has not.
	w.Refused = m.Refused || w.Past.refused && m.Waiting == 0
	w.Need = max(w.Past.Peak, m.Planned)

	expected := w.Past.Peak
	if trend, rises := TrendOf(m.LimitUse, days, now); rises {
		expected = max(expected, trend.After(IdlePeriod))
	}
	w.Supported = max(withHeadroom(expected), m.Planned, 1).RoundUp(m.step())
	switch {
	case m.New > m.Limit && (w.Past.Enough || !m.Ahead):
		w.Objection = w.againstRaise()
	case m.New < m.Limit:
		w.Supported = min(w.Supported, m.Limit, cmp.Or(m.Most, m.Limit))
		if m.Planned == 0 && m.New < min(w.Need, w.Supported) {
			w.Objection = BelowPeak
		}
	}
	return w
}

// againstRaise objects only in a clear case: half of the present limit is unused, or the new one is more than twice
// what is called for.
func (w Weighing) againstRaise() Objection {
	isFarAbove := w.New > max(w.Supported, w.Limit).Times(2)
	switch {
	case w.Refused || w.Limit == 0 && w.Need == 0: // the limit has kept the need from showing
		return ""
	case w.Supported > w.Limit && isFarAbove:
		return FarAbove
	case w.Supported > w.Limit:
		return ""
	case isFarAbove || w.Need <= w.Limit/2:
		return RoomEnough
	default:
		return ""
	}
}

// Objections keeps, for each scope and resource, the weighing that speaks against a request. Limits on one resource are
// raised together, as the two sides of a Kubernetes quota are, so the need of one answers for all.
func Objections(weighings []Weighing) []Weighing {
	var kept []Weighing
	for _, w := range weighings {
		isAlike := func(other Weighing) bool {
			return other.Scope == w.Scope && other.Resource.Base() == w.Resource.Base() && (other.New > other.Limit) == (w.New > w.Limit)
		}
		isJustified := slices.ContainsFunc(weighings, func(other Weighing) bool {
			return isAlike(other) && other.New > other.Limit && other.Objection == ""
		})
		if w.Objection == "" || isJustified {
			continue
		}
		i := slices.IndexFunc(kept, isAlike)
		switch {
		case i < 0:
			kept = append(kept, w)
		case w.outweighs(kept[i]):
			kept[i] = w
		}
	}
	return kept
}

// outweighs puts a limit that needs some raise before one that needs none, and then the greater need first.
func (w Weighing) outweighs(other Weighing) bool {
	if w.Objection != other.Objection {
		return w.Objection == FarAbove
	}
	return w.Supported > other.Supported
}

// Offered is the value to ask for instead. It is the present one where that is enough.
func (w Weighing) Offered() Amount {
	if w.Objection == RoomEnough {
		return w.Limit
	}
	return w.Supported
}
