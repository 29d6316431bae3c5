package quota

import (
	"slices"
	"strings"
	"time"
)

const (
	// IdlePeriod is how far back the peak of a limit's use is looked for.
	IdlePeriod = 30 * day
	// LeastSeen is how long a limit must have been watched before it is called idle.
	LeastSeen = 3 * day
)

// IdleVerdict says whether a limit is idle, and else why not.
type IdleVerdict string

// The verdicts.
const (
	Idle          IdleVerdict = "idle"
	InUse         IdleVerdict = "in-use"
	Growing       IdleVerdict = "growing"        // its use is low, but a steady rise will soon need the room
	LittleToGain  IdleVerdict = "little-to-gain" // its use is low, but a safe value is nearly what it has
	JobsRefused   IdleVerdict = "jobs-refused"
	JobsWait      IdleVerdict = "jobs-wait"
	RaisedLately  IdleVerdict = "raised-lately"
	ShortHistory  IdleVerdict = "short-history"
	PatchyHistory IdleVerdict = "patchy-history"
)

// Undecided reports whether more history is needed for an answer.
func (v IdleVerdict) Undecided() bool {
	return v == RaisedLately || v == ShortHistory || v == PatchyHistory
}

// Idleness holds one limit against the history of its use.
type Idleness struct {
	LimitUse
	Verdict IdleVerdict
	Peak    Amount        // of the demand, with the present one
	Seen    time.Duration // how much of the IdlePeriod was watched
	Missed  time.Duration // how much was not, since the first look
	// RaisedOn is the last day on which the limit was clearly lower; zero if there was none.
	RaisedOn time.Time
	Expected Amount // what a steady rise leads to in an IdlePeriod; 0 without one
	Needed   Amount // the peak, or what is expected, with headroom
	Safe     Amount // the lowest value to offer; never above the limit
}

// HasGaps reports whether so much was missed that a finding must say so.
func (i Idleness) HasGaps() bool { return Past{Seen: i.Seen, Missed: i.Missed}.HasGaps() }

// JudgeIdle holds a limit against its days, which come oldest first. Those of other limits are passed over.
//
// With a limit of 64 GiB and a peak of 10 GiB, the safe value is 10 × 1.25 = 12.5, rounded up to 13 GiB.
func JudgeIdle(use LimitUse, days []DayOfUse, now time.Time) Idleness {
	past := PastOf(use, days, now)
	i := Idleness{LimitUse: use, Peak: past.Peak, Seen: past.Seen, Missed: past.Missed, RaisedOn: past.raisedOn}
	step := use.step()
	i.Expected = expectedUse(use, days, now, i.Peak)
	i.Needed = withHeadroom(max(i.Peak, i.Expected))
	i.Safe = min(max(i.Needed, use.Least, 1).RoundUp(step), use.Limit)
	freed := use.Limit - i.Safe
	switch {
	case past.refused || use.Refused:
		i.Verdict = JobsRefused
	case i.Peak > use.Limit/2:
		i.Verdict = InUse
	case i.Expected > use.Limit/2:
		i.Verdict = Growing
	case use.Waiting > 0:
		i.Verdict = JobsWait
	case freed < use.Limit/4 || freed < 2*step:
		i.Verdict = LittleToGain
	case i.Seen < LeastSeen:
		i.Verdict = ShortHistory
	case !past.Enough:
		i.Verdict = PatchyHistory
	case past.seenSinceRaise < LeastSeen:
		i.Verdict = RaisedLately
	default:
		i.Verdict = Idle
	}
	return i
}

// OnlyIdle keeps the limits whose verdict is Idle.
func OnlyIdle(limits []Idleness) []Idleness {
	return slices.DeleteFunc(slices.Clone(limits), func(i Idleness) bool { return i.Verdict != Idle })
}

// Worth is roughly how many cores' worth of machines the safe value would free. It only puts findings in order.
func (i Idleness) Worth() float64 { return worth(i.Resource, i.Limit-i.Safe) }

// worth is roughly how many cores' worth of machines an amount takes.
func worth(r Resource, a Amount) float64 {
	amount := float64(a)
	switch {
	case r.Base() == Memory:
		return amount / float64(4*GiB)
	case r.Unit() == Bytes:
		return amount / float64(100*GiB)
	case r.Unit() == Millicores:
		return amount / float64(Core)
	case strings.Contains(string(r), "/"): // a device, such as a GPU
		return amount * 16
	default:
		return amount
	}
}
