package storage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// RecordKind is a sort of record that the outside must be made to match.
type RecordKind string

// The kinds. Each has a queue of its own, so that a slow one holds up no other.
const (
	IncidentRecord RecordKind = "incident"
	RequestRecord  RecordKind = "request"
	ThreadRecord   RecordKind = "thread"
)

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
	// After a failure the sweep stands back, so that River's growing waits apply.
	retryWindow = 5 * time.Minute
	jobAttempts = 4
)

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
	if _, err := tx.store.jobs.InsertTx(tx.ctx, tx.sql, r, &river.InsertOpts{Queue: string(r.Of), MaxAttempts: jobAttempts}); err != nil {
		return fmt.Errorf("queue a job: %w", err)
	}
	_, err := tx.exec(`UPDATE work SET sweep_after = $3 WHERE kind = $1 AND record = $2`, r.Of, r.ID, time.Now().Add(sweepDelay).UnixMilli())
	return err
}

// Claimed reports whether a worker is acting on a record at this moment.
func (tx *Tx) Claimed(r Record) (bool, error) {
	found, err := column[int64](tx, `SELECT record FROM work WHERE kind = $1 AND record = $2 AND claimed_until > $3`, r.Of, r.ID, time.Now().UnixMilli())
	return len(found) > 0, err
}

// Deliver claims a record that lags, calls act, and notes that the version which it claimed has been delivered. It
// does nothing if the record is up to date, or another worker has it.
func (s *Store) Deliver(ctx context.Context, r Record, act func(context.Context, Record) error) error {
	var wanted []int64
	until := time.Now().Add(claimTerm).UnixMilli()
	err := s.Update(ctx, func(tx *Tx) (err error) {
		wanted, err = column[int64](tx, `UPDATE work SET claimed_until = $3
			WHERE kind = $1 AND record = $2 AND wanted > delivered AND claimed_until <= $4 RETURNING wanted`, r.Of, r.ID, until, time.Now().UnixMilli())
		return err
	})
	if err != nil || len(wanted) == 0 {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, jobTimeout)
	defer cancel()
	failure := act(limited, r)
	return errors.Join(failure, s.Update(context.WithoutCancel(ctx), func(tx *Tx) error {
		const mine = ` WHERE kind = $1 AND record = $2 AND claimed_until = $3`
		if failure != nil {
			retry := time.Now()
			if ctx.Err() == nil {
				retry = retry.Add(retryWindow)
			}
			_, err := tx.exec(`UPDATE work SET claimed_until = 0, sweep_after = $4`+mine, r.Of, r.ID, until, retry.UnixMilli())
			return err
		}
		lag, err := column[int64](tx, `UPDATE work SET claimed_until = 0, delivered = $4`+mine+` RETURNING wanted - delivered`, r.Of, r.ID, until, wanted[0])
		if err != nil || len(lag) == 0 || lag[0] == 0 {
			return err
		}
		return tx.enqueue(r)
	}))
}

// Lagging lists the records whose latest change has not been delivered, and that no worker has claimed.
func (tx *Tx) Lagging() ([]Record, error) { return tx.lagging(time.Now().Add(2 * retryWindow)) }

func (tx *Tx) lagging(sweptBy time.Time) ([]Record, error) {
	return collect(tx, func(r *Record) []any { return []any{&r.Of, &r.ID} },
		`SELECT kind, record FROM work WHERE wanted > delivered AND sweep_after <= $1 AND claimed_until <= $2 ORDER BY kind, record`,
		sweptBy.UnixMilli(), time.Now().UnixMilli())
}

// Sweep queues the records that still lag although their job should have run: it was lost in a crash, or gave up.
func (tx *Tx) Sweep() error {
	records, err := tx.lagging(time.Now())
	for _, r := range records {
		err = errors.Join(err, tx.enqueue(r))
	}
	return err
}

// Work runs jobs until ctx ends, and then lets those that have begun finish.
func (s *Store) Work(ctx context.Context, act func(context.Context, Record) error) error {
	const workersPerQueue, poll = 4, 200 * time.Millisecond
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[Record]) error {
		err := s.Deliver(ctx, job.Args, act)
		if err != nil {
			s.log.Warn("a job failed and will be tried again", "kind", job.Args.Of, "id", job.Args.ID, "error", err)
		}
		return err
	}))
	queues := map[string]river.QueueConfig{}
	for _, kind := range []RecordKind{IncidentRecord, RequestRecord, ThreadRecord} {
		queues[string(kind)] = river.QueueConfig{MaxWorkers: workersPerQueue}
	}
	client, err := river.NewClient(riversqlite.New(s.db), &river.Config{
		Logger: s.log, Workers: workers, Queues: queues, PollOnly: true, FetchPollInterval: poll,
		JobTimeout: claimTerm, RescueStuckJobsAfter: claimTerm, CompletedJobRetentionPeriod: time.Hour,
	})
	if err == nil {
		err = client.Start(context.WithoutCancel(ctx))
	}
	if err != nil {
		return fmt.Errorf("start the job workers: %w", err)
	}
	<-ctx.Done()
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimTerm)
	defer cancel()
	return client.Stop(drain)
}
