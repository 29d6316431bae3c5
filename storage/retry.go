package storage

import (
	"context"
	"errors"
	"time"
)

const (
	// The wait after a failure doubles from one second up to this.
	longestRetry = time.Minute
	// The wait after a refusal is as long as the refusals have lasted, within these bounds.
	shortestRefusedWait = 5 * time.Second
	longestRefusedWait  = 15 * time.Minute
	// giveUpAfter is how long work may be refused. It outlasts a weekend.
	giveUpAfter = 72 * time.Hour
)

// LaterError is a failure that says when to try again, as a rate limit does.
type LaterError struct {
	After time.Duration
	Cause error
}

func (e *LaterError) Error() string { return e.Cause.Error() }
func (e *LaterError) Unwrap() error { return e.Cause }

// RefusedError is a failure that lasts until a person acts, as an archived channel does. The work is tried again rarely,
// and after three days not until its record changes.
type RefusedError struct{ Cause error }

func (e *RefusedError) Error() string { return e.Cause.Error() }
func (e *RefusedError) Unwrap() error { return e.Cause }

// refusedFor is how long a record's work has been refused, if the failure is a refusal.
func (c claim) refusedFor(failure error, now time.Time) (time.Duration, bool) {
	_, refused := errors.AsType[*RefusedError](failure)
	if !refused || c.refusedAt.IsZero() {
		return 0, refused
	}
	return now.Sub(c.refusedAt), true
}

func (c claim) retryWait(failure error, now time.Time) time.Duration {
	if lasted, refused := c.refusedFor(failure, now); refused {
		return min(max(lasted, shortestRefusedWait), longestRefusedWait)
	}
	if later, is := errors.AsType[*LaterError](failure); is {
		return later.After
	}
	return min(time.Second<<min(c.failures, 10), longestRetry)
}

// postpone ends a claim after a failure, and leaves the record to the sweep.
func (tx *Tx) postpone(r Record, c claim, failure error) error {
	if _, refused := c.refusedFor(failure, tx.Now); refused {
		if _, err := tx.exec(`UPDATE work SET refused_at = $4`+claimed+` AND refused_at = 0`, r.Of, r.ID, c.until, tx.Now.UnixMilli()); err != nil {
			return err
		}
	}
	retryAt := time.Now().Add(c.retryWait(failure, tx.Now))
	// A sweep_after of 0 is what endWait has left meanwhile.
	_, err := tx.exec(`UPDATE work SET claimed_until = 0, failures = failures + 1,
		sweep_after = CASE WHEN sweep_after = 0 THEN sweep_after ELSE $4 END`+claimed, r.Of, r.ID, c.until, retryAt.UnixMilli())
	return err
}

// endWait has a record that waits after a failure tried now. If a worker has it and fails, the next sweep brings it back.
func (tx *Tx) endWait(r Record) error {
	now := time.Now().UnixMilli()
	claims, err := column[int64](tx, `UPDATE work SET sweep_after = 0
		WHERE kind = $1 AND record = $2 AND wanted > delivered AND (failures > 0 OR claimed_until > $3) RETURNING claimed_until`, r.Of, r.ID, now)
	if err != nil || len(claims) == 0 || claims[0] > now {
		return err
	}
	return tx.enqueue(r)
}

// sweepAfter brings a record back as soon as a short rate limit ends. The regular sweep comes only every few seconds,
// which would halve the one post a second that a chat allows.
func (s *Store) sweepAfter(ctx context.Context, failure error) {
	const short = 5 * time.Second
	later, is := errors.AsType[*LaterError](failure)
	if !is || later.After > short || !s.sweepIsSet.CompareAndSwap(false, true) {
		return
	}
	time.AfterFunc(max(later.After, time.Second), func() {
		s.sweepIsSet.Store(false)
		_ = s.Update(ctx, (*Tx).Sweep) // the regular sweep makes up for a failure
	})
}

func (tx *Tx) countGivenUp(threads int) error {
	_, err := tx.exec(`INSERT INTO counters (name, value) VALUES ('given up', $1)
		ON CONFLICT (name) DO UPDATE SET value = counters.value + $1`, threads)
	return err
}

func (tx *Tx) givenUp() (int64, error) {
	return first(column[int64](tx, `SELECT COALESCE(max(value), 0) FROM counters WHERE name = 'given up'`))
}
