package storage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/fixtures/postgres"
	"github.com/quotabot/quotabot/quota"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), Options{Path: path})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func newPath(t *testing.T) string { return postgres.Or(t, newFile(t)) }

// An odd name, since the path goes into a URL.
func newFile(t *testing.T) string { return filepath.Join(t.TempDir(), "new", "my 100% #1.db") }

func addEvent(t *testing.T, s *Store, id string) {
	t.Helper()
	must(t, s.Update(t.Context(), func(tx *Tx) error {
		_, err := tx.AddEvents([]Event{{ID: id, Text: "'; DROP TABLE events; --\x00\xff", Topic: Topic{Source: "ci"}}})
		return err
	}))
}

func count(t *testing.T, s *Store, table string) int {
	t.Helper()
	var n int
	must(t, s.db.QueryRowContext(t.Context(), "SELECT count(*) FROM "+table).Scan(&n))
	return n
}

func TestWhatIsStoredOpensAgain(t *testing.T) {
	path := newPath(t)
	first := open(t, path)
	fleet := &quota.Fleet{Resources: []quota.Resource{quota.Memory}, Machines: []*quota.Profile{{ID: "a", Labels: map[string]string{"k": "v"}, Taints: []quota.Taint{{Key: "t"}}}}}
	history := []quota.Sample{{At: first.Now().Add(-time.Hour), Fleet: fleet, Amounts: []quota.Amount{quota.TiB}}, {At: first.Now(), Fleet: fleet, Amounts: []quota.Amount{0}}}
	request := Request{Source: "ci", Requester: "ana", State: Proposed, Revision: Revision{Number: 1, Changes: []quota.Change{{Kind: quota.PoolCap, Old: 4, New: 2}}}}
	must(t, first.Update(t.Context(), func(tx *Tx) error {
		return errors.Join(tx.AddSamples("ci", history...), tx.AddSamples("ci", history...), tx.Advance(&request, Step{Person: "ana", Note: "ü"}))
	}))
	must(t, first.Close())

	again := open(t, path)
	gotHistory, err := Read(t.Context(), again, func(tx *Tx) ([]quota.Sample, error) {
		return (&sampleReader{source: "ci", profiles: map[digest]*quota.Profile{}}).read(tx, []time.Time{history[0].At, history[1].At})
	})
	must(t, err)
	gotRequest, err := Read(t.Context(), again, func(tx *Tx) (Request, error) { return tx.Request(request.ID) })
	must(t, err)
	if diff := cmp.Diff(history, gotHistory) + cmp.Diff(request, gotRequest); diff != "" || count(t, again, "fleets") != 1 {
		t.Errorf("%d fleets\n%s", count(t, again, "fleets"), diff)
	}
}

func TestSeveralMayOpenANewDatabaseAtOnce(t *testing.T) {
	for range 3 {
		path, errs := newPath(t), make([]error, 4)
		var all sync.WaitGroup
		for i := range errs {
			all.Go(func() {
				var s *Store
				if s, errs[i] = Open(t.Context(), Options{Path: path}); errs[i] == nil {
					errs[i] = s.Close()
				}
			})
		}
		all.Wait()
		must(t, errors.Join(errs...))
		addEvent(t, open(t, path), "1")
	}
}

func TestAChangeAndItsJobCommitTogether(t *testing.T) {
	s := open(t, newPath(t))
	failure := errors.New("no")
	if err := s.Update(t.Context(), func(tx *Tx) error {
		_, err := tx.AddEvents([]Event{{ID: "0"}})
		return errors.Join(err, failure)
	}); !errors.Is(err, failure) || count(t, s, "event_batches")+count(t, s, "river_job") != 0 {
		t.Fatalf("after %v, something is left", err)
	}
	for _, id := range []string{"1", "2", "2", "3"} {
		addEvent(t, s, id)
	}
	if events, jobs := count(t, s, "event_batches"), count(t, s, "river_job"); events != 3 || jobs != 1 {
		t.Errorf("%d events and %d jobs; want 3 and 1", events, jobs)
	}
}

func TestAChangeMadeWhileItsJobRunsIsNotDropped(t *testing.T) {
	s, record, runs := open(t, newPath(t)), IncidentID(1).record(), 0
	addEvent(t, s, "1")
	act := func(ctx context.Context, r Record) error {
		if runs++; runs > 1 {
			return nil
		}
		addEvent(t, s, "2")
		must(t, s.Update(ctx, func(tx *Tx) error { return tx.AgeIncidents(time.Hour) }))
		return s.Deliver(ctx, r, func(context.Context, Record) error { return errors.New("a second worker got the claim") })
	}
	for range 3 {
		must(t, s.Deliver(t.Context(), record, act))
	}
	if runs != 2 || count(t, s, "river_job") != 2 {
		t.Errorf("%d runs and %d jobs; want 2 and 2", runs, count(t, s, "river_job"))
	}
}

func TestTheSweepRequeuesWhatAKilledWorkerHeld(t *testing.T) {
	s := open(t, newPath(t))
	addEvent(t, s, "1")
	for _, c := range []struct {
		claimedUntil time.Time
		jobs         int
	}{{time.Now().Add(time.Hour), 1}, {time.Now().Add(-time.Second), 2}} {
		_, err := s.db.ExecContext(t.Context(), `UPDATE work SET sweep_after = 0, claimed_until = $1`, c.claimedUntil.UnixMilli())
		must(t, err)
		if must(t, errors.Join(s.Update(t.Context(), (*Tx).Sweep), s.Update(t.Context(), (*Tx).Sweep))); count(t, s, "river_job") != c.jobs {
			t.Errorf("%d jobs; want %d", count(t, s, "river_job"), c.jobs)
		}
	}
}

func TestAStepOnAnOutdatedRequestIsRefused(t *testing.T) {
	s, request := open(t, newPath(t)), Request{State: Proposed}
	advance := func(r *Request) error {
		return s.Update(t.Context(), func(tx *Tx) error { return tx.Advance(r, Step{}) })
	}
	must(t, advance(&request))
	outdated := request
	if must(t, advance(&request)); !errors.Is(advance(&outdated), ErrChanged) {
		t.Error("both were stored")
	}
}

func TestOneHolderLeadsAtATime(t *testing.T) {
	s := open(t, newPath(t))
	for i, c := range []struct {
		holder string
		term   time.Duration
		want   bool
	}{{"a", time.Hour, true}, {"b", time.Hour, false}, {"a", 0, true}, {"b", time.Hour, true}, {"a", time.Hour, false}} {
		if got, err := s.Lead(t.Context(), c.holder, c.term); got != c.want || err != nil {
			t.Errorf("step %d: got %t, %v", i, got, err)
		}
	}
}

func TestWhatIsNotOursIsRefusedUntouched(t *testing.T) {
	newer := func(path, change string) string {
		s := open(t, path)
		_, err := s.db.ExecContext(t.Context(), change)
		must(t, errors.Join(err, s.Close()))
		return path
	}
	const format, queue = `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`, `INSERT INTO river_migration (line, version) VALUES ('main', 9999)`
	backup := filepath.Join(t.TempDir(), "backup.db")
	must(t, Backup(t.Context(), newer(newFile(t), format), backup))
	foreign := newer(newPath(t), `ALTER TABLE event_batches RENAME TO theirs`)
	text := filepath.Join(t.TempDir(), "notes.txt")
	must(t, os.WriteFile(text, []byte(strings.Repeat("not a database\n", 20)), 0o600))
	for path, want := range map[string]string{newer(newPath(t), format): "a newer quotabot", newer(newPath(t), queue): "its queue", backup: "a newer quotabot", foreign: "another program", text: "not a database"} {
		before, _ := os.ReadFile(path)
		_, err := Open(t.Context(), Options{Path: path})
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(before) != string(after) {
			t.Errorf("%s: got %v, changed %t", want, err, string(before) != string(after))
		}
	}
}

func TestAPasswordIsInNoError(t *testing.T) {
	for _, url := range []string{"postgres://ana:marker@127.0.0.1:1/example", "postgres://ana:marker@127.0.0.1:port/example", "mysql://ana:marker@127.0.0.1/example"} {
		if _, err := Open(t.Context(), Options{Path: url}); err == nil || strings.Contains(err.Error(), "marker") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestASchemaOfItsOwnSharesADatabase(t *testing.T) {
	path := newPath(t)
	if !IsPostgres(path) {
		t.Skip("it is for .ci/live postgres")
	}
	other := open(t, path)
	_, err := other.db.ExecContext(t.Context(), `ALTER TABLE event_batches RENAME TO theirs; CREATE SCHEMA ours`)
	must(t, err)
	s := open(t, path+"?search_path=ours")
	addEvent(t, s, "1")
	if ours, theirs := count(t, s, "river_job"), count(t, other, "river_job"); ours != 1 || theirs != 0 {
		t.Errorf("%d jobs in our schema, and %d in theirs", ours, theirs)
	}
}
