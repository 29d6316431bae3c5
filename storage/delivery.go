package storage

import (
	"encoding/json"
	"fmt"
	"time"
)

// OutletName is a forge's or a tracker's name in the configuration. The empty one is the folder.
type OutletName string

// Fate is what has become of a pull request or a ticket.
type Fate string

// The fates.
const (
	Pending   Fate = ""
	Accepted  Fate = "accepted"  // merged, or closed as done
	Duplicate Fate = "duplicate" // of a ticket
	Moved     Fate = "moved"     // a ticket that is closed, and goes on as a copy elsewhere
	Rejected  Fate = "rejected"
)

// Item is a pull request, a ticket or a file that a request has opened.
type Item struct {
	Outlet OutletName `json:"outlet,omitempty"`
	ID     string     `json:"id,omitempty"` // as its site writes it: 12, T34
	Noun   string     `json:"noun,omitempty"`
	At     string     `json:"at"` // its URL or path
	Fate   Fate       `json:"fate,omitempty"`
	// Checkout is where a patch file applies, from the same working folder as its path. Older items lack it.
	Checkout string `json:"checkout,omitempty"`
	// Commit is the bot's own on a pull request's branch, if that is known.
	Commit string `json:"commit,omitempty"`
	// Mergeability is only for what a site has just said.
	Mergeability Mergeability `json:"-"`
	// Remarks say what could not be done for it, such as adding a reviewer.
	Remarks []string `json:"remarks,omitempty"`
}

// Followed reports whether there is a site to ask what has become of it.
func (i *Item) Followed() bool { return i != nil && i.Outlet != "" && i.Fate == Pending }

// Attempt is stored before a call that creates something, so that what it made is found after a crash.
type Attempt struct {
	// Mark names the branch, or stands in the ticket. It is unique beyond this database.
	Mark    string    `json:"mark"`
	FirstAt time.Time `json:"first_at"`
	// Where it was made, since the configuration may change before it is looked for.
	Outlet       OutletName `json:"outlet"`
	BranchPrefix string     `json:"branch_prefix,omitempty"`
	// Unfinished is a pull request that exists, but may lack its labels or reviewers.
	Unfinished *Item `json:"unfinished,omitempty"`
	// UnsureAt is when a call began that may have got through. It is zero if none can have.
	UnsureAt time.Time `json:"unsure_at,omitzero"`
}

// Delivery is how far an approved request has got outside.
type Delivery struct {
	PatchAttempt  Attempt `json:"patch_attempt,omitzero"`
	TicketAttempt Attempt `json:"ticket_attempt,omitzero"`
	Patch         *Item   `json:"patch,omitempty"`
	Ticket        *Item   `json:"ticket,omitempty"`
	// UnseenSince is when looking at them began to fail, if it does.
	UnseenSince time.Time `json:"unseen_since,omitzero"`
	// Written has every text that went to a folder. Each is stored before its file, so a crash hides none.
	Written    []Digest    `json:"written,omitempty"`
	Withdrawal *Withdrawal `json:"withdrawal,omitempty"`

	Mending Mending      `json:"mending,omitzero"`
	Former  []FormerPull `json:"former,omitempty"` // oldest first
}

// Digest shows whether a delivery has changed.
func (d Delivery) Digest() Digest {
	body, _ := json.Marshal(d) // SetDelivery reports what cannot be encoded
	return DigestOf(string(body))
}

// Begun reports whether anything has been opened outside, or may have been. A tracker may refuse a call after it has
// made the ticket.
func (d Delivery) Begun() bool {
	patchOnSite := d.Patch != nil && d.Patch.Outlet != ""
	patchMayExist := d.PatchAttempt.Unfinished != nil || !d.PatchAttempt.UnsureAt.IsZero()
	return d.TicketAttempt.Mark != "" || patchOnSite || patchMayExist
}

// SetDelivery stores a request's Delivery, which Advance leaves alone.
func (tx *Tx) SetDelivery(r Request) error {
	body, err := json.Marshal(r.Delivery)
	if err != nil {
		return fmt.Errorf("encode the delivery: %w", err)
	}
	var pollAt int64
	delay, isPolled := r.pollDelay(tx.Now)
	if isPolled {
		pollAt = tx.Now.Add(delay).UnixMilli()
	}
	_, err = tx.changeRequest(`UPDATE requests SET delivery = $2, polled_at = $3 WHERE id = $1`, r.ID, string(body), pollAt)
	return err
}

// PollDue queues a look at each pull request or ticket that is still watched, and has not had one for a while.
func (tx *Tx) PollDue(every time.Duration) error {
	ids, err := column[RequestID](tx, `UPDATE requests SET polled_at = $1 WHERE polled_at <> 0 AND polled_at <= $2 RETURNING id`,
		tx.Now.UnixMilli(), tx.Now.Add(-every).UnixMilli())
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := tx.Poll(id); err != nil {
			return err
		}
	}
	return nil
}

// Poll queues a look at what a request has opened.
func (tx *Tx) Poll(id RequestID) error { return tx.touch(Record{PollRecord, int64(id)}) }

// Mend queues the request's own job, for a Mending that is due.
func (tx *Tx) Mend(id RequestID) error { return tx.touch(id.Record()) }

// PolledRequests lists those whose pull request or ticket is still watched, oldest first.
func (tx *Tx) PolledRequests() ([]Request, error) {
	return tx.requests(`polled_at <> 0`)
}
