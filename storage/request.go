package storage

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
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
)

// Step is one entry in a request's record.
type Step struct {
	At       time.Time
	Person   Person
	Action   Action
	Revision int
	Note     string
}

// Request is a wish to move some limits, and its review.
type Request struct {
	ID         RequestID
	Source     SourceName
	Requester  Person
	Place      Place      // where the requester is told of each step; empty if they asked outside any chat
	Incident   IncidentID // 0 unless the bot proposed it
	State      State
	Revision   Revision // the latest
	Steps      []Step
	RemindedAt time.Time
	Delivery   Delivery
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
	step.At, step.Revision = tx.Now, r.Revision.Number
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
	changed, err := tx.exec(`INSERT INTO requests (id, source, requester, incident, state, revision, steps, place) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET requester = $3, state = $5, revision = $6, steps = $7, place = $8 WHERE requests.steps = $7 - 1`,
		r.ID, r.Source, r.Requester, r.Incident, r.State, r.Revision.Number, len(r.Steps)+1, string(place))
	if err != nil {
		return err
	} else if changed == 0 {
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
	if _, err := tx.exec(`INSERT INTO steps (request, number, at, person, action, revision, note) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		r.ID, len(r.Steps), step.At.UnixMilli(), step.Person, step.Action, step.Revision, step.Note); err != nil {
		return err
	}
	if err := tx.beginWithdrawal(r, step); err != nil {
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
	if _, err := tx.exec(`DELETE FROM targets WHERE request = $1`, r.ID); err != nil || !r.State.Open() {
		return err
	}
	for _, target := range r.Revision.Targets(r.Source) {
		holder, err := first(column[RequestID](tx, `INSERT INTO targets (target, request) VALUES ($1, $2)
			ON CONFLICT (target) DO UPDATE SET request = targets.request RETURNING request`, target, r.ID))
		if err != nil {
			return err
		} else if holder != r.ID {
			return &TakenError{By: holder}
		}
	}
	return nil
}

// Reminded records that those who must decide on a request have been reminded now.
func (tx *Tx) Reminded(id RequestID) error {
	_, err := tx.exec(`UPDATE requests SET reminded_at = $2 WHERE id = $1`, id, tx.Now.UnixMilli())
	return err
}

// Request returns ErrNotFound for an unknown id.
func (tx *Tx) Request(id RequestID) (Request, error) { return first(tx.requests(`id = $1`, id)) }

// OpenRequests lists those that have not ended, oldest first.
func (tx *Tx) OpenRequests() ([]Request, error) {
	return tx.requests(`state IN ($1, $2, $3, $4)`, Proposed, Approved, Opened, Failed)
}

// UnmergedRequests lists those that are live although their patch has not been merged, oldest first.
func (tx *Tx) UnmergedRequests() ([]Request, error) {
	requests, err := tx.requests(`state = $1 AND NOT EXISTS (SELECT 1 FROM steps WHERE steps.request = id AND action IN ($2, $3))`, Live, Merged, Dropped)
	return slices.DeleteFunc(requests, func(r Request) bool { return r.Revision.Patch == nil }), err
}

// FollowedRequests lists those that are open, and those that are live but whose merge or effect is still to come.
func (tx *Tx) FollowedRequests() ([]Request, error) {
	open, openErr := tx.OpenRequests()
	unmerged, unmergedErr := tx.UnmergedRequests()
	unsettled, err := tx.requests(`state = $1 AND EXISTS (SELECT 1 FROM steps WHERE steps.request = id AND action = $1 AND note <> '')
		AND NOT EXISTS (SELECT 1 FROM steps WHERE steps.request = id AND action = $2)`, Live, Settled)
	// One that is listed twice takes one step at most, as the second would find it changed.
	return slices.Concat(unmerged, unsettled, open), errors.Join(openErr, unmergedErr, err)
}

// RecentRequests lists the latest ones in any state, oldest first.
func (tx *Tx) RecentRequests(most int) ([]Request, error) {
	return tx.requests(`id IN (SELECT id FROM requests ORDER BY id DESC LIMIT $1)`, most)
}

// RequestsOn lists what the bot has proposed for any incident on a topic, oldest first.
func (tx *Tx) RequestsOn(topic Topic) ([]Request, error) {
	return tx.requests(`incident IN (SELECT id FROM incidents WHERE `+onTopic+`)`, topic.with()...)
}

func (tx *Tx) requests(where string, args ...any) ([]Request, error) {
	requests, err := collect(tx, func(r *Request) []any {
		return []any{&r.ID, &r.Source, &r.Requester, asJSON[Place]{&r.Place}, &r.Incident, &r.State, moment{&r.RemindedAt}, asJSON[Delivery]{&r.Delivery}, asJSON[Revision]{&r.Revision}}
	}, `SELECT id, source, requester, place, incident, state, reminded_at, delivery, body FROM requests JOIN revisions ON request = id AND number = revision
		WHERE `+where+` ORDER BY id`, args...)
	for i := 0; i < len(requests) && err == nil; i++ {
		requests[i].Steps, err = collect(tx, func(s *Step) []any { return []any{moment{&s.At}, &s.Person, &s.Action, &s.Revision, &s.Note} },
			`SELECT at, person, action, revision, note FROM steps WHERE request = $1 ORDER BY number`, requests[i].ID)
	}
	return requests, err
}

// asJSON reads or writes a column of JSON text.
type asJSON[T any] struct{ into *T }

func (j asJSON[T]) Scan(value any) error {
	text, _ := value.(string)
	return json.Unmarshal([]byte(text), j.into)
}

func (j asJSON[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.into)
	return string(text), err
}
