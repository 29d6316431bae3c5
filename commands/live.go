package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/snapshot"
	"github.com/quotabot/quotabot/storage"
)

// Live is what a running cluster has that a dump has not.
type Live struct {
	// Endings returns those that have been seen since the last call. It is nil where none are kept.
	Endings func() []kube.Record
	// AlertAfter is how long a job may wait before that is an incident. A refusal by a quota is one at once.
	AlertAfter time.Duration
	Sampling   cron.Schedule // nil is never
	Past       Past          // nil if there is none

	mu       sync.Mutex    // guards unstored
	unstored []kube.Record // without a database, they stay here

	// These belong to the one who holds the lease.
	verdicts  map[string]verdict
	progress  condor.Progress
	sampledAt time.Time
	filledTo  time.Time
}

// Past knows a cluster's free room from before the bot did.
type Past interface {
	Samples(ctx context.Context, from, to time.Time, step time.Duration, present []*quota.Profile, resources []quota.Resource) ([]quota.Sample, error)
}

// KeepEndings stores what the live sources have seen end.
func (d *Desk) KeepEndings(ctx context.Context) error {
	return d.eachSource(func(s Source) error { return d.keepEndings(ctx, s) })
}

// keepEndings stores what a source has seen end. After a failure, the next call tries again.
func (d *Desk) keepEndings(ctx context.Context, s Source) error {
	if s.Live == nil || s.Live.Endings == nil {
		return nil
	}
	const batch, most = 500, 50_000
	s.Live.mu.Lock()
	defer s.Live.mu.Unlock()
	s.Live.unstored = append(s.Live.unstored, s.Live.Endings()...)
	if over := len(s.Live.unstored) - most; over > 0 {
		s.Live.unstored = slices.Delete(s.Live.unstored, 0, over)
	}
	for d.Store != nil && len(s.Live.unstored) > 0 {
		n := min(len(s.Live.unstored), batch)
		if err := d.Store.Update(ctx, func(tx *storage.Tx) error { return tx.AddEndings(s.Name, s.Live.unstored[:n]) }); err != nil {
			return err
		}
		if s.Live.unstored = s.Live.unstored[n:]; len(s.Live.unstored) == 0 {
			s.Live.unstored = nil
		}
	}
	return nil
}

// endings is what is on record of one source's jobs. If that cannot be read, an answer says that it cannot tell.
type endings struct {
	named func(name string) []storage.EndedJob
	of    func(kube.Ref) []kube.Record
}

func (d *Desk) endings(ctx context.Context, s Source) endings {
	e := endings{func(string) []storage.EndedJob { return nil }, func(kube.Ref) []kube.Record { return nil }}
	switch {
	case s.Live == nil:
	case d.Store == nil:
		e.of = func(job kube.Ref) []kube.Record {
			_ = d.keepEndings(ctx, s) // it has nothing to write to
			s.Live.mu.Lock()
			defer s.Live.mu.Unlock()
			var own []kube.Record
			for _, r := range s.Live.unstored {
				if slices.Contains(r.Jobs, job) {
					own = append(own, r)
				}
			}
			slices.SortStableFunc(own, func(a, b kube.Record) int { return b.At.Compare(a.At) })
			return own
		}
	default:
		_ = d.keepEndings(ctx, s) // the schedule reports what is wrong
		e.named = func(name string) []storage.EndedJob {
			jobs, _ := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.EndedJob, error) { return tx.EndedJobs(s.Name, name) })
			return jobs
		}
		e.of = func(job kube.Ref) []kube.Record {
			records, _ := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]kube.Record, error) { return tx.Endings(s.Name, job) })
			return records
		}
	}
	return e
}

// current returns a source's state, unless the view of it is stale.
func (s Source) current(ctx context.Context) (*snapshot.Snapshot, error) {
	snap, err := s.Reader.Read(ctx)
	switch {
	case err != nil:
		return nil, err
	case snap.Cluster != nil && snap.Cluster.Lost != "":
		return nil, fmt.Errorf("%w since %s", errStale, snap.Cluster.AsOf.Format(time.RFC3339))
	case snap.Lost != "":
		return nil, fmt.Errorf("%w: %s", errStale, snap.Lost)
	}
	return snap, nil
}

var errStale = errors.New("there has been no contact with the cluster")

// eachSource goes on after a source that fails.
func (d *Desk) eachSource(do func(Source) error) error {
	var errs []error
	for _, s := range d.Sources {
		if err := do(s); err != nil {
			errs = append(errs, fmt.Errorf("source %s: %w", s.Name, err))
		}
	}
	return errors.Join(errs...)
}
