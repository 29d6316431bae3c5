package storage

import (
	"slices"
	"time"
)

// The steps for what people do to a pull request or a ticket that was closed.
const (
	Reopened       Action = "reopened"
	ReopenedLate   Action = "reopened too late" // the request does not go on
	TicketReopened Action = "ticket reopened"
	FormerReopened Action = "outdated pull request reopened"
	FormerMerged   Action = "outdated pull request merged"
)

// The caveats that go with them.
const (
	TurnedDown Caveat = "turned-down" // of Closed: people closed its pull request or ticket, and may reopen that
	TooLate    Caveat = "too-late"    // of Merged and TicketReopened: the request does not go on
	ByFormer   Caveat = "by-former"   // of Merged: it was an outdated pull request
)

// WatchClosedFor is how long a closed pull request or ticket is still looked at.
const WatchClosedFor = 30 * 24 * time.Hour

// FormerPull is a pull request that the bot has closed because it was out of date.
type FormerPull struct {
	Item
	Repository string    `json:"repository"`
	ClosedAt   time.Time `json:"closed_at"`
	// Linked says that it has been given the address of the one that replaces it.
	Linked bool `json:"linked,omitempty"`
}

// IsWatched reports whether it is still looked at.
func (f FormerPull) IsWatched(now time.Time) bool {
	return f.Fate != Accepted && now.Sub(f.ClosedAt) < WatchClosedFor
}

// IsUnderWay reports whether a request is opened or live.
func (r Request) IsUnderWay() bool { return r.State == Opened || r.State == Live }

// IsDropped reports whether a request's pull request was closed while it was live, and has not been taken up again.
func (r Request) IsDropped() bool {
	last, _ := r.Last(Dropped, Reopened)
	return last.Action == Dropped
}

// WasTurnedDown reports whether a request has ended for no other reason than that people closed what it had opened.
func (r Request) WasTurnedDown() bool {
	last, _ := r.Last(Action(Closed), RolledBack, Replaced, WrittenDown)
	return r.State == Closed && last.Caveat == TurnedDown
}

// WatchesPatch reports whether a request has a pull request that may yet be merged, and is still looked at.
func (r Request) WatchesPatch(now time.Time) bool {
	pull := r.Delivery.Patch
	if pull == nil || pull.Outlet == "" || pull.Fate == Accepted || r.Revision.Patch == nil {
		return false
	}
	if r.IsUnderWay() && pull.Fate == Pending {
		return true
	}
	isBeforeOpening := r.State.Open() && r.State != Opened
	return !isBeforeOpening && r.idleFor(now) < WatchClosedFor
}

// WatchesTicket does the same for a ticket. It leaves out one that only goes beside a patch.
func (r Request) WatchesTicket(now time.Time) bool {
	ticket := r.Delivery.Ticket
	if ticket == nil || ticket.Outlet == "" || len(r.Revision.Ticket) == 0 {
		return false
	}
	if r.IsUnderWay() {
		return ticket.Fate == Pending
	}
	return ticket.Fate == Rejected && r.WasTurnedDown() && r.idleFor(now) < WatchClosedFor
}

func (r Request) idleFor(now time.Time) time.Duration {
	if len(r.Steps) == 0 {
		return 0
	}
	return now.Sub(r.Steps[len(r.Steps)-1].At)
}

// pollDelay is what a request's next poll waits besides the usual time. It is false if there is nothing to poll.
// What is closed is looked at ever more rarely, down to four times a day.
func (r Request) pollDelay(now time.Time) (time.Duration, bool) {
	const shareOfAge, longest = 10, 6 * time.Hour
	patch, ticket := r.WatchesPatch(now), r.WatchesTicket(now)
	if r.IsUnderWay() && (ticket || r.Delivery.Patch.Followed()) {
		return 0, true
	}
	former := slices.ContainsFunc(r.Delivery.Former, func(f FormerPull) bool { return f.IsWatched(now) })
	return min(max(r.idleFor(now), 0)/shareOfAge, longest), patch || ticket || former
}
