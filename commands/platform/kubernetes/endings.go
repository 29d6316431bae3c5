package kubernetes

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

// endings is what is on record of one source's jobs. If that cannot be read, an answer says that it cannot tell.
type endings struct {
	named func(name string) []storage.EndedJob
	of    func(kube.Ref) []kube.Record
}

var noEndings = endings{
	named: func(string) []storage.EndedJob { return nil },
	of:    func(kube.Ref) []kube.Record { return nil },
}

func (l *Live) endings(ctx context.Context, source platform.Source) endings {
	if source.Store == nil {
		return endings{named: noEndings.named, of: l.unstoredOf}
	}
	_ = l.Record(ctx, source.Name, source.Store) // the schedule reports what is wrong
	named := func(name string) []storage.EndedJob {
		jobs, _ := storage.Read(ctx, source.Store, func(tx *storage.Tx) ([]storage.EndedJob, error) {
			return tx.EndedJobs(source.Name, name)
		})
		return jobs
	}
	of := func(job kube.Ref) []kube.Record {
		bodies, _ := storage.Read(ctx, source.Store, func(tx *storage.Tx) ([]json.RawMessage, error) {
			return tx.Endings(source.Name, keyOf(job))
		})
		return decodeRecords(bodies)
	}
	return endings{named: named, of: of}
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
