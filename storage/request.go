package storage

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// RequestID is written as R1, R2 and so on.
type RequestID int64

func (id RequestID) String() string { return fmt.Sprintf("R%d", int64(id)) }

// Record names the request for a job.
func (id RequestID) Record() Record { return Record{RequestRecord, int64(id)} }

// State is where a request stands. Each is also the Action of the step that leads to it.
type State string

// The states: proposed, approved, opened and live in that order, or one of the rest.
const (
	Proposed  State = "proposed"
	Approved  State = "approved"
	Opened    State = "opened"
	Live      State = "live"
	Denied    State = "denied"
	Cancelled State = "cancelled"
	Expired   State = "expired"
	Closed    State = "closed"
	Failed    State = "failed" // can be retried
	// MergedOnly takes the place of Live where the source is only a checkout, which cannot show what is running.
	MergedOnly State = "merged"
)

// Open reports whether the request still holds its values against other requests.
func (s State) Open() bool { return s == Proposed || s == Approved || s == Opened || s == Failed }

// Action is what a step did: reach a State, or one of these.
type Action string

// The actions that are not states.
const (
	Revised      Action = "revised"
	Returned     Action = "returned" // to review, because an old value had changed
	Outdated     Action = "outdated" // its patch no longer applied, so it is made again
	Merged       Action = "merged"   // kept apart from Live: sites deploy before it, or long after
	TicketClosed Action = "ticket closed"
	Delayed      Action = "delayed"     // opening it has failed for a while, and is tried again
	Dropped      Action = "dropped"     // its pull request was closed, although it is live
	Overdue      Action = "overdue"     // merged a day ago, and still not live
	Unreachable  Action = "unreachable" // its site refuses to say what has become of it
	Settled      Action = "settled"     // it is known what came of its being live

	OfferAccepted  Action = "accepted"     // by the requester, before a reviewer had confirmed the counter-offer
	OfferConfirmed Action = "confirmed"    // by a reviewer, before the requester had accepted it
	WrittenDown    Action = "written down" // its source has the new values, and cannot show whether they are live
	RolledBack     Action = "rolled back"  // it was live, and has lost a value
	Replaced       Action = "replaced"     // it was live, and a later request has set another value
	BroughtBack    Action = "brought back" // to review, by whoever had denied or cancelled it
	Orphaned       Action = "orphaned"     // its source, namespace or pool has gone
)

// Step is one entry in a request's record.
type Step struct {
	At       time.Time
	Person   Person
	Action   Action
	Revision int
	Caveat   Caveat
	Note     string // is only shown
}

// Caveat qualifies a step.
type Caveat string

// The caveats.
const (
	EffectAwaited Caveat = "effect-awaited" // the request became live before it was known what would come of that
	ValuesMissing Caveat = "values-missing" // the patch was merged, and the file lacks the approved values
)

// Request is a wish to move some limits, and its review.
type Request struct {
	ID        RequestID
	Source    SourceName
	Requester Person
	// Accounts are those that the requester had when they asked. Holders are whose they are today, and are not stored.
	Accounts   []Account
	Holders    []Person
	Place      Place      // where the requester is told of each step; empty if they asked outside any chat
	Incident   IncidentID // 0 unless the bot proposed it
	State      State
	Revision   Revision // the latest
	Steps      []Step
	Comments   []Comment // only where one request is read by its id
	RemindedAt time.Time
	Delivery   Delivery
}

// IsRequester goes by accounts too, so that no change of names turns the requester into someone else.
func (r Request) IsRequester(p Person) bool {
	return p != "" && (p == r.Requester || slices.Contains(r.Holders, p))
}

// Last returns the latest step with one of these actions.
func (r Request) Last(actions ...Action) (Step, bool) {
	for _, step := range slices.Backward(r.Steps) {
		if slices.Contains(actions, step.Action) {
			return step, true
		}
	}
	return Step{}, false
}

// ErrChanged is returned when someone else has acted on a request since it was read.
var ErrChanged = errors.New("the request has just changed")

// TakenError says that a value has an open request already.
type TakenError struct{ By RequestID }

func (e *TakenError) Error() string {
	return fmt.Sprintf("%s already asks to change one of these limits", e.By)
}

// Advance stores a request as it is after one more step, and gives a new one its ID. The error is ErrChanged if the
// request was out of date, and a *TakenError if another holds one of its values.
func (tx *Tx) Advance(r *Request, step Step) error {
	step.At = tx.Now
	step.Revision = r.Revision.Number
	if len(r.Steps) == 0 || r.Steps[len(r.Steps)-1].Revision != r.Revision.Number {
		r.Revision.Mark = Mark(rand.Text())
	}
	if r.ID == 0 {
		id, err := tx.next("request")
		if err != nil {
			return err
		}
		r.ID = RequestID(id)
	}
	place, err := json.Marshal(r.Place)
	if err != nil {
		return fmt.Errorf("encode the place: %w", err)
	}
	changed, err := tx.changeRequest(`INSERT INTO requests (id, source, requester, incident, state, revision, steps, place, accounts) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (id) DO UPDATE SET requester = $3, state = $5, revision = $6, steps = $7, place = $8, accounts = $9 WHERE requests.steps = $7 - 1`,
		r.ID, r.Source, r.Requester, r.Incident, r.State, r.Revision.Number, len(r.Steps)+1, string(place), asJSON[[]Account]{&r.Accounts})
	if err != nil {
		return err
	}
	if changed == 0 {
		return ErrChanged
	}
	body, err := json.Marshal(r.Revision)
	if err != nil {
		return fmt.Errorf("encode the revision: %w", err)
	}
	if _, err := tx.exec(`INSERT INTO revisions (request, number, body) VALUES ($1, $2, $3)
		ON CONFLICT (request, number) DO UPDATE SET body = $3`, r.ID, r.Revision.Number, string(body)); err != nil {
		return err
	}
	r.Steps = append(slices.Clip(r.Steps), step)
	if _, err := tx.exec(`INSERT INTO steps (request, number, at, person, action, revision, caveat, note) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		r.ID, len(r.Steps), step.At.UnixMilli(), step.Person, step.Action, step.Revision, step.Caveat, step.Note); err != nil {
		return err
	}
	if err := tx.beginWithdrawal(r, step); err != nil {
		return err
	}
	if err := tx.noteEnd(*r); err != nil {
		return err
	}
	if err := tx.holdTargets(*r); err != nil {
		return err
	}
	if r.Incident != 0 { // its message says where the request stands
		if err := tx.touch(r.Incident.record()); err != nil {
			return err
		}
	}
	return tx.touch(r.ID.Record())
}

func (tx *Tx) holdTargets(r Request) error {
	if _, err := tx.exec(`DELETE FROM targets WHERE request = $1`, r.ID); err != nil {
		return err
	}
	if !r.State.Open() {
		return nil
	}
	for _, target := range r.Revision.Targets(r.Source) {
		holder, err := first(column[RequestID](tx, `INSERT INTO targets (target, request) VALUES ($1, $2)
			ON CONFLICT (target) DO UPDATE SET request = targets.request RETURNING request`, target, r.ID))
		if err != nil {
			return err
		}
		// A return is due whatever else is being asked for, and an undo takes over from the request that it undoes.
		mayShare := r.Revision.Sequel.Kind == Return || holder == r.Revision.Sequel.Of
		if holder != r.ID && !mayShare {
			return &TakenError{By: holder}
		}
	}
	return nil
}

// Holders gives the open request of each of the targets that has one.
func (tx *Tx) Holders(targets []string) (map[string]RequestID, error) {
	type hold struct {
		target  string
		request RequestID
	}
	const atOnce = 100
	holders := map[string]RequestID{}
	for some := range slices.Chunk(targets, atOnce) {
		var marks []string
		var args []any
		for i, target := range some {
			marks = append(marks, fmt.Sprint("$", i+1))
			args = append(args, target)
		}
		holds, err := collect(tx, func(h *hold) []any { return []any{&h.target, &h.request} },
			`SELECT target, request FROM targets WHERE target IN (`+strings.Join(marks, ", ")+`)`, args...)
		if err != nil {
			return nil, err
		}
		for _, h := range holds {
			holders[h.target] = h.request
		}
	}
	return holders, nil
}

// Taken reports whether another request holds one of this one's values.
func (tx *Tx) Taken(r Request) (bool, error) {
	holders, err := tx.Holders(r.Revision.Targets(r.Source))
	for _, holder := range holders {
		if holder != r.ID {
			return true, nil
		}
	}
	return false, err
}

// SetAccounts ties a request to its requester's accounts.
func (tx *Tx) SetAccounts(id RequestID, accounts []Account) error {
	_, err := tx.changeRequest(`UPDATE requests SET accounts = $2 WHERE id = $1`, id, asJSON[[]Account]{&accounts})
	return err
}

// Reminded records that those who must decide on a request have been reminded now.
func (tx *Tx) Reminded(id RequestID) error {
	_, err := tx.changeRequest(`UPDATE requests SET reminded_at = $2 WHERE id = $1`, id, tx.Now.UnixMilli())
	return err
}

// Request returns ErrNotFound for an unknown id.
func (tx *Tx) Request(id RequestID) (Request, error) {
	r, err := first(tx.requests(`id = $1`, id))
	if err != nil {
		return Request{}, err
	}
	r.Comments, err = tx.comments(id)
	return r, err
}
