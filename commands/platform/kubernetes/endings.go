package kubernetes

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

// endings is what is on record of one source's jobs. The zero value has none. A read that fails gives none too, so an
// answer that goes by their lack must ask unread first.
type endings struct {
	readNamed func(name string) ([]storage.EndedJob, error)
	readOf    func(kube.Ref) ([]kube.Record, error)
	unstored  error // why the latest are not on record yet

	failure atomic.Pointer[error]
}

func (l *Live) endings(ctx context.Context, source platform.Source) *endings {
	if source.Store == nil {
		return &endings{readOf: func(job kube.Ref) ([]kube.Record, error) { return l.unstoredOf(job), nil }}
	}
	e := &endings{unstored: l.Record(ctx, source.Name, source.Store)}
	e.readNamed = func(name string) ([]storage.EndedJob, error) {
		return storage.Read(ctx, source.Store, func(tx *storage.Tx) ([]storage.EndedJob, error) { return tx.EndedJobs(source.Name, name) })
	}
	e.readOf = func(job kube.Ref) ([]kube.Record, error) {
		bodies, err := storage.Read(ctx, source.Store, func(tx *storage.Tx) ([]json.RawMessage, error) {
			return tx.Endings(source.Name, keyOf(job))
		})
		return decodeRecords(bodies), err
	}
	return e
}

// named lists the jobs of one name that have ended.
func (e *endings) named(name string) []storage.EndedJob {
	if e.readNamed == nil {
		return nil
	}
	jobs, err := e.readNamed(name)
	e.note(err)
	return jobs
}

// of lists a job's endings, the latest first.
func (e *endings) of(job kube.Ref) []kube.Record {
	if e.readOf == nil {
		return nil
	}
	records, err := e.readOf(job)
	e.note(err)
	return records
}

func (e *endings) note(err error) {
	if err != nil {
		e.failure.Store(&err)
	}
}

// unread is nil unless a read has failed.
func (e *endings) unread() error {
	failure := e.failure.Load()
	if failure == nil {
		return nil
	}
	return fmt.Errorf("the record of ended jobs cannot be read just now (%w); try again", *failure)
}

// unstoredOf lists a job's endings, the latest first.
func (l *Live) unstoredOf(job kube.Ref) []kube.Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.takeEndings()
	var own []kube.Record
	for _, r := range l.unstored {
		if slices.Contains(r.Jobs, job) {
			own = append(own, r)
		}
	}
	slices.SortStableFunc(own, func(a, b kube.Record) int { return b.At.Compare(a.At) })
	return own
}

// takeEndings drops the oldest where too many are waiting to be stored. The caller holds the lock.
func (l *Live) takeEndings() {
	const most = 50_000
	l.unstored = append(l.unstored, l.Cluster.Endings()...)
	l.unstored = slices.Delete(l.unstored, 0, max(len(l.unstored)-most, 0))
}

// Record implements platform.Recorder.
func (l *Live) Record(ctx context.Context, source storage.SourceName, store *storage.Store) error {
	const batch = 500
	l.mu.Lock()
	defer l.mu.Unlock()
	l.takeEndings()
	for len(l.unstored) > 0 {
		n := min(len(l.unstored), batch)
		encoded, err := encodeRecords(l.unstored[:n])
		if err != nil {
			return err
		}
		err = store.Update(ctx, func(tx *storage.Tx) error { return tx.AddEndings(source, encoded) })
		if err != nil {
			return err
		}
		l.unstored = l.unstored[n:]
	}
	l.unstored = nil // frees the array
	return nil
}

func keyOf(job kube.Ref) storage.JobKey {
	return storage.JobKey{Scope: job.Namespace, Kind: string(job.Kind), Name: job.Name}
}

func encodeRecords(records []kube.Record) ([]storage.Ending, error) {
	var encoded []storage.Ending
	for _, r := range records {
		body, err := json.Marshal(r)
		if err != nil {
			return nil, fmt.Errorf("encode an ending: %w", err)
		}
		ending := storage.Ending{ID: r.ID, At: r.At, Body: body}
		for _, job := range r.Jobs {
			ending.Jobs = append(ending.Jobs, keyOf(job))
		}
		encoded = append(encoded, ending)
	}
	return encoded, nil
}

// decodeRecords gives none if one cannot be read, since the rest might tell of an earlier run.
func decodeRecords(bodies []json.RawMessage) []kube.Record {
	records := make([]kube.Record, len(bodies))
	for i, body := range bodies {
		if err := json.Unmarshal(body, &records[i]); err != nil {
			return nil
		}
	}
	return records
}
