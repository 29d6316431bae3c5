package quota

import (
	"cmp"
	"time"
)

// LimitID names one limit on what a scope's jobs may hold together.
type LimitID struct {
	Scope    Scope
	Name     string // the object that holds it, if there may be several
	Resource Resource
}

// LimitUse is how one limit stands at a moment.
type LimitUse struct {
	LimitID
	Limit Amount
	Used  Amount
	// Waiting is what the jobs would add that wait, and that Used does not count.
	Waiting Amount
	// Refused says that some of the scope's jobs are being turned away, so that Used understates its need.
	Refused bool
	// Least is the lowest value that makes sense, and Step what a value is a multiple of. A Step of 0 is a whole unit.
	Least, Step Amount
	// Borrows says that the scope may go above the limit where others leave room.
	Borrows bool
}

// Demand is what runs and what waits.
func (u LimitUse) Demand() Amount { return u.Used.Plus(u.Waiting) }

// Fullness is the use as a share of the limit. Any use fills a limit of zero.
func (u LimitUse) Fullness() Share {
	if u.Limit == 0 && u.Used > 0 {
		return 100 * Percent
	}
	return ShareOf(u.Used, u.Limit)
}

// HasAbout reports whether the limit is within a tenth of a value. One that is a share of a pool moves a little with
// the pool's size, which is no change.
func (u LimitUse) HasAbout(value Amount) bool {
	return value >= u.Limit-u.Limit/10 && value <= u.Limit+u.Limit/10
}

func (u LimitUse) step() Amount { return cmp.Or(u.Step, u.Resource.Unit().Whole()) }

// UseSlot is the time that one look at a source speaks for.
const UseSlot = 15 * time.Minute

const (
	day          = 24 * time.Hour
	slotsPerHour = int(time.Hour / UseSlot)
	slotsPerHalf = 12 * slotsPerHour
)

// Slots has a bit for each UseSlot of a day: the morning's, and then the afternoon's.
type Slots [2]int64

// slotsBetween has those from one moment to another of the same day in UTC, with both ends.
func slotsBetween(from, to time.Time) Slots {
	var slots Slots
	midnight := from.Truncate(day)
	last := min(int(to.Sub(midnight)/UseSlot), 2*slotsPerHalf-1)
	for i := int(from.Sub(midnight) / UseSlot); i <= last; i++ {
		slots[i/slotsPerHalf] |= 1 << (i % slotsPerHalf)
	}
	return slots
}

func (s Slots) has(i int) bool { return s[i/slotsPerHalf]&(1<<(i%slotsPerHalf)) != 0 }

func (s Slots) with(other Slots) Slots { return Slots{s[0] | other[0], s[1] | other[1]} }

func (s Slots) length() time.Duration {
	var length time.Duration
	for i := range 2 * slotsPerHalf {
		if s.has(i) {
			length += UseSlot
		}
	}
	return length
}

// start is how long after midnight the first one begins.
func (s Slots) start() time.Duration {
	for i := range 2 * slotsPerHalf {
		if s.has(i) {
			return time.Duration(i) * UseSlot
		}
	}
	return day
}

// longestHole is the longest time of day that has none, which may span midnight.
func (s Slots) longestHole() time.Duration {
	var hole, longest time.Duration
	for i := range 4 * slotsPerHalf {
		hole += UseSlot
		if s.has(i % (2 * slotsPerHalf)) {
			hole = 0
		}
		longest = max(longest, hole)
	}
	return longest
}

// DayOfUse is what was seen of one limit on one day in UTC.
type DayOfUse struct {
	LimitID
	Day     time.Time // its midnight
	Seen    Slots
	Peak    Amount // of the demand
	Lowest  Amount // that the limit was
	Refused bool
}

// During lists the days of a use that stayed the same from one moment to another. The two may be equal.
func (u LimitUse) During(from, to time.Time) []DayOfUse {
	var days []DayOfUse
	for at := from.UTC(); !at.After(to); at = at.Truncate(day).Add(day) {
		days = append(days, DayOfUse{
			LimitID: u.LimitID, Day: at.Truncate(day), Seen: slotsBetween(at, to), Peak: u.Demand(), Lowest: u.Limit, Refused: u.Refused,
		})
	}
	return days
}

// With joins two records of one limit and day. Neither their order nor a repeat makes a difference, so no time counts
// twice after a change of leader, or with a clock that was set back.
func (d DayOfUse) With(other DayOfUse) DayOfUse {
	d.Seen = d.Seen.with(other.Seen)
	d.Peak = max(d.Peak, other.Peak)
	d.Lowest = min(d.Lowest, other.Lowest)
	d.Refused = d.Refused || other.Refused
	return d
}
