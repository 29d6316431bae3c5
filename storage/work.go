package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
)

// RecordKind is a sort of record that the outside must be made to match.
type RecordKind string

// The kinds. Each has a queue of its own, so that a slow one holds up no other.
const (
	IncidentRecord     RecordKind = "incident"
	SummaryRecord      RecordKind = "summary"
	RequestRecord      RecordKind = "request"
	ConversationRecord RecordKind = "conversation"
	PollRecord         RecordKind = "poll" // of a request's pull request and ticket
	threadRecord       RecordKind = "thread"
)

// threadKind is of its own for each chat, so that one which hangs holds up no other.
func threadKind(chat ChatName) RecordKind {
	if chat == Slack || chat == Matrix {
		return threadRecord + "-" + RecordKind(chat)
	}
	return threadRecord
}

// Record is all that a job carries. The job reads the record's present state, so repeats and reordering are harmless.
type Record struct {
	Of RecordKind `json:"of"`
	ID int64      `json:"id"`
}

// Kind names the job for River.
func (Record) Kind() string { return "deliver" }

const (
	jobTimeout = 20 * time.Second
	claimTerm  = 30 * time.Second // a killed worker's record is free again after this
	sweepDelay = 15 * time.Second
	// River announces only one new job of a queue within this time.
	announceEach = time.Millisecond
)

// ErrMore is what a job returns when it has done a share of its work, and the rest should be another job's.
var ErrMore = errors.New("there is more to do")

// touch notes that a record has changed. One that lags already has a job, which will queue another when it ends.
func (tx *Tx) touch(r Record) error {
	lag, err := first(column[int64](tx, `INSERT INTO work (kind, record, wanted, sweep_after) VALUES ($1, $2, 1, 0)
		ON CONFLICT (kind, record) DO UPDATE SET wanted = work.wanted + 1 RETURNING wanted - delivered`, r.Of, r.ID))
	if err != nil || lag > 1 {
		return err
	}
	return tx.enqueue(r)
}

func (tx *Tx) enqueue(r Record) error {
	priority, err := tx.priorityOf(r)
	if err != nil {
		return err
	}
	if _, err := tx.store.jobs.InsertTx(tx.ctx, tx.sql, r, &river.InsertOpts{Queue: string(r.Of), MaxAttempts: 1, Priority: priority}); err != nil {
		return fmt.Errorf("queue a job: %w", err)
	}
	_, err = tx.exec(`UPDATE work SET sweep_after = $3 WHERE kind = $1 AND record = $2`, r.Of, r.ID, time.Now().Add(sweepDelay).UnixMilli())
	return err
}

// Claimed reports whether a worker is acting on a record at this moment.
func (tx *Tx) Claimed(r Record) (bool, error) {
	found, err := column[int64](tx, `SELECT record FROM work WHERE kind = $1 AND record = $2 AND claimed_until > $3`, r.Of, r.ID, time.Now().UnixMilli())
	return len(found) > 0, err
}

// claim is one worker's hold on a record.
type claim struct {
	until    int64 // when it lapses, which also tells it from a later claim
	wanted   int64 // the version that is being delivered
	failures int64 // in a row, before this try

	refusedAt time.Time // zero unless the work is being refused
}

// claimed selects a record's row as long as one claim holds it.
const claimed = ` WHERE kind = $1 AND record = $2 AND claimed_until = $3`

// Deliver claims a record that lags, calls act, and notes that the version which it claimed has been delivered. It
// does nothing if the record is up to date, or another worker has it. After a failure, the sweep brings the record
// back, for as long as it takes. Only work that is refused is given up in the end.
func (s *Store) Deliver(ctx context.Context, r Record, act func(context.Context, Record) error) error {
	c, err := s.claim(ctx, r)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, jobTimeout)
	defer cancel()
	failure := act(limited, r)
	if errors.Is(failure, ErrMore) {
		failure = nil
		c.wanted-- // so that it still lags, and gets another job
	}
	if lasted, _ := c.refusedFor(failure, s.Now()); lasted >= giveUpAfter {
		s.log.Error("background work has been refused for three days, and is given up", "kind", r.Of, "id", r.ID, "error", failure)
		return s.Update(context.WithoutCancel(ctx), func(tx *Tx) error { return errors.Join(tx.countGivenUp(1), tx.release(r, c, nil)) })
	}
	// Trouble that lasts is logged ever more rarely: at its 1st, 2nd, 4th and 8th failure, and so on.
	if failure != nil && c.failures&(c.failures+1) == 0 {
		s.log.Warn("background work did not go through, and will be tried again", "kind", r.Of, "id", r.ID, "error", failure)
	}
	err = s.Update(context.WithoutCancel(ctx), func(tx *Tx) error { return tx.release(r, c, failure) })
	return errors.Join(failure, err)
}

// claim returns ErrNotFound if the record is up to date, or another worker has it.
func (s *Store) claim(ctx context.Context, r Record) (claim, error) {
	var c claim
	until := time.Now().Add(claimTerm).UnixMilli()
	err := s.Update(ctx, func(tx *Tx) (err error) {
		c, err = first(collect(tx, func(c *claim) []any { return []any{&c.wanted, &c.failures, moment{&c.refusedAt}} }, `UPDATE work SET claimed_until = $3
			WHERE kind = $1 AND record = $2 AND wanted > delivered AND claimed_until <= $4 RETURNING wanted, failures, refused_at`, r.Of, r.ID, until, time.Now().UnixMilli()))
		return err
	})
	c.until = until
	return c, err
}

// release ends a claim. After a success, it queues another job if the record still lags.
func (tx *Tx) release(r Record, c claim, failure error) error {
	if failure != nil {
		return tx.postpone(r, c, failure)
	}
	lag, err := column[int64](tx, `UPDATE work SET claimed_until = 0, failures = 0, refused_at = 0, delivered = $4`+claimed+` RETURNING wanted - delivered`,
		r.Of, r.ID, c.until, c.wanted)
	if err != nil {
		return err
	}
	if len(lag) == 0 || lag[0] == 0 {
		return nil
	}
	return tx.enqueue(r)
}

// Lagging lists the records whose latest change has not been delivered, and that no worker has claimed.
func (tx *Tx) Lagging() ([]Record, error) { return tx.lagging(time.Now().AddDate(1, 0, 0)) }

func (tx *Tx) lagging(sweptBy time.Time) ([]Record, error) {
	return collect(tx, func(r *Record) []any { return []any{&r.Of, &r.ID} },
		`SELECT kind, record FROM work WHERE wanted > delivered AND sweep_after <= $1 AND claimed_until <= $2 ORDER BY kind, record`,
		sweptBy.UnixMilli(), time.Now().UnixMilli())
}

// Sweep queues the records that still lag although their job should have run: it failed, or was lost in a crash.
func (tx *Tx) Sweep() error {
	records, err := tx.lagging(time.Now())
	if err != nil {
		return err
	}
	for _, r := range records {
		if err := tx.enqueue(r); err != nil {
			return err
		}
	}
	return nil
}

// Work runs jobs until ctx ends, and then lets those that have begun finish.
func (s *Store) Work(ctx context.Context, act func(context.Context, Record) error) error {
	kinds := []RecordKind{IncidentRecord, SummaryRecord, RequestRecord, ConversationRecord, PollRecord, threadRecord, threadKind(Slack)}
	if !s.postgres {
		kinds = append(kinds, threadKind(Matrix))
	}
	return s.work(ctx, kinds, act)
}

// WorkAsLeader runs the jobs that replicas leave to the holder of the lease: those for Matrix.
func (s *Store) WorkAsLeader(ctx context.Context, act func(context.Context, Record) error) error {
	if !s.postgres {
		return nil
	}
	return s.work(ctx, []RecordKind{threadKind(Matrix)}, act)
}

func (s *Store) work(ctx context.Context, kinds []RecordKind, act func(context.Context, Record) error) error {
	const workersPerQueue = 4
	poll := 2 * time.Second // in SQLite a new job is announced, so polling only makes up for a missed one
	if s.postgres {
		poll = 200 * time.Millisecond
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(jobCtx context.Context, job *river.Job[Record]) error {
		// Deliver has logged a failure, and the sweep is what tries again.
		failure := s.Deliver(jobCtx, job.Args, act)
		s.sweepAfter(ctx, failure)
		return nil
	}))
	queues := map[string]river.QueueConfig{}
	for _, kind := range kinds {
		queues[string(kind)] = river.QueueConfig{MaxWorkers: workersPerQueue}
	}
	var client *river.Client[*sql.Tx]
	// A database that is locked at the start is waited for, as it would be later.
	for {
		var err error
		client, err = river.NewClient(s.driver(), &river.Config{
			Logger:                      slog.New(newSparing(s.log.Handler())),
			Workers:                     workers,
			Queues:                      queues,
			FetchCooldown:               announceEach,
			FetchPollInterval:           poll,
			JobTimeout:                  claimTerm,
			RescueStuckJobsAfter:        claimTerm,
			CompletedJobRetentionPeriod: time.Hour,
		})
		if err != nil {
			return fmt.Errorf("set up the job workers: %w", err)
		}
		err = client.Start(context.WithoutCancel(ctx))
		if err == nil {
			break
		}
		s.log.Warn("the job workers could not start, and will try again", "error", err)
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil
		}
	}
	<-ctx.Done()
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimTerm)
	defer cancel()
	return client.Stop(drain)
}
