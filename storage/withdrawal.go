package storage

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// Digest tells a file that the bot wrote from one that somebody has changed since.
type Digest string

// DigestOf takes the whole text of a file.
func DigestOf(text string) Digest { return Digest(fmt.Sprintf("%x", sha256.Sum256([]byte(text)))) }

// Disposal is what came of withdrawing one pull request, ticket or file.
type Disposal string

// The disposals.
const (
	Removed       Disposal = "removed"        // a file
	Missing       Disposal = "missing"        // a file that is not in its folder any more
	Altered       Disposal = "altered"        // a file that is not as the bot wrote it, and so stays
	ClosedByBot   Disposal = "closed"         // a pull request
	PushedTo      Disposal = "pushed-to"      // a pull request that holds a person's work, and so stays open
	OpenAgain     Disposal = "open-again"     // a pull request that people have reopened since
	AlreadyMerged Disposal = "already-merged" // a pull request
	AlreadyClosed Disposal = "already-closed" // a pull request or a ticket
	MovedAway     Disposal = "moved-away"     // a ticket whose copy may still be open
	Told          Disposal = "told"           // a ticket that has a comment now, and stays open
	Stuck         Disposal = "stuck"          // the site or the folder did not let the bot do it
)

// Withdrawn is one thing that a request had opened, and what became of it.
type Withdrawn struct {
	Noun     string   `json:"noun"`
	At       string   `json:"at"` // empty if it is not known whether the thing exists
	Disposal Disposal `json:"disposal"`
	// Trouble is why it is Stuck, or why a pull request has no comment.
	Trouble string `json:"trouble,omitempty"`
}

// WithdrawalPart is the patch's or the ticket's share of a Withdrawal.
type WithdrawalPart struct {
	Done  bool        `json:"done,omitempty"`
	Items []Withdrawn `json:"items,omitempty"`
	// UnsureAt is when a call began that may have left a comment. It is zero if none can have.
	UnsureAt time.Time `json:"unsure_at,omitzero"`
}

// Withdrawal is how far the bot has got with taking back what an ended request had opened.
type Withdrawal struct {
	Since  time.Time      `json:"since"`
	By     Person         `json:"by,omitempty"` // empty if the request expired
	Patch  WithdrawalPart `json:"patch,omitzero"`
	Ticket WithdrawalPart `json:"ticket,omitzero"`
	// Applied says that the patch file had been applied to its checkout, which removing it does not undo.
	Applied bool `json:"applied,omitempty"`
	// Delay is the failure that has held it up for longer than people would wait without a word.
	Delay string `json:"delay,omitempty"`
}

// Due reports whether there is a withdrawal with work left.
func (w *Withdrawal) Due() bool { return w != nil && (!w.Patch.Done || !w.Ticket.Done) }

// FoundMerged reports whether there is a withdrawal, and its pull request is known to be merged.
func (w *Withdrawal) FoundMerged() bool {
	return w != nil && len(w.Patch.Items) > 0 && w.Patch.Items[0].Disposal == AlreadyMerged
}

// NoteFate keeps what a withdrawal says of its pull request true, when people reopen, merge or close that later.
func (w *Withdrawal) NoteFate(fate Fate) {
	if w == nil || len(w.Patch.Items) == 0 {
		return
	}
	pull := &w.Patch.Items[0]
	switch {
	case fate == Accepted:
		pull.Disposal = AlreadyMerged
	case fate == Pending:
		pull.Disposal = OpenAgain
	case pull.Disposal != ClosedByBot:
		pull.Disposal = AlreadyClosed
	}
}

// beginWithdrawal notes, along with the step that calls a request off, that what it has opened is to be taken back.
// The note is what the job goes by, so a request that ended without one is never withdrawn later.
func (tx *Tx) beginWithdrawal(r *Request, step Step) error {
	if !callsOff(step) {
		return nil
	}
	stored, err := tx.Request(r.ID)
	if err != nil {
		return err
	}
	d := stored.Delivery
	if !d.Begun() && d.Patch == nil && d.Ticket == nil && len(d.Written) == 0 {
		return nil
	}
	d.Withdrawal = &Withdrawal{Since: tx.Now, By: step.Person}
	r.Delivery = d
	return tx.SetDelivery(*r)
}

// callsOff leaves out a request that the bot closes, since people on the site have decided about that one.
func callsOff(step Step) bool {
	switch State(step.Action) {
	case Cancelled, Denied, Expired:
		return true
	case Closed:
		return step.Person != ""
	default:
		return false
	}
}
