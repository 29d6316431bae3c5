package storage

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/quota"
)

func TestPruneKeepsRequestsLimitsAndWhatIsStillToBeSent(t *testing.T) {
	s := open(t, newPath(t))
	events := []Event{{ID: "asked", Topic: Topic{Scope: "asked"}}, {ID: "stated", Topic: Topic{Scope: "stated"}, Limit: new(quota.Amount(8))}}
	for i := range 6000 {
		events = append(events, Event{ID: fmt.Sprint(i)})
	}
	must(t, s.Update(t.Context(), func(tx *Tx) error {
		_, err := tx.AddEvents(events)
		errs := []error{err, tx.AgeIncidents(0), tx.Advance(&Request{State: Denied, Incident: 1}, Step{}), tx.Receive(Incoming{Key: "a"}), tx.Receive(Incoming{Key: "b"}), tx.Answered(Incoming{ID: 1})}
		for _, name := range []string{"I1", "I2", "I3", "R1", "answer/1", "answer/2", "given up"} {
			errs = append(errs, tx.Post(Post{Name: name, Body: "text"}))
		}
		_, sentErr := tx.exec(`UPDATE messages SET sent_version = version, tried_at = $1 WHERE name NOT IN ('answer/2', 'given up')`, tx.Now.UnixMilli())
		_, doneErr := tx.exec(`UPDATE work SET delivered = wanted WHERE kind <> 'thread' OR record <> (SELECT thread FROM messages WHERE name = 'answer/2')`)
		return errors.Join(append(errs, sentErr, doneErr)...)
	}))
	for _, c := range []struct {
		after time.Duration
		want  map[string]int
	}{
		{29 * day, map[string]int{"event_batches": 1, "incidents": 3, "messages": 6, "inbox": 2, "requests": 1, "work": 11}},
		{31 * day, map[string]int{"event_batches": 0, "event_ids": 0, "incidents": 2, "messages": 4, "inbox": 1, "requests": 1, "work": 8}},
	} {
		s.now = func() time.Time { return time.Now().Add(c.after) }
		must(t, s.Prune(t.Context()))
		got := map[string]int{}
		for table := range c.want {
			got[table] = count(t, s, table)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("after %v: %s", c.after, diff)
		}
	}
}

func TestAFullDiskStoresNoPartOfABatch(t *testing.T) {
	s := open(t, newFile(t))
	_, err := s.db.ExecContext(t.Context(), `PRAGMA max_page_count = 1`) // SQLite takes that for its present size
	must(t, err)
	events := make([]Event, 1000)
	for i := range events {
		events[i] = Event{ID: fmt.Sprint(i), Text: fmt.Sprint("an example of an error ", i)}
	}
	err = s.Update(t.Context(), func(tx *Tx) error {
		_, err := tx.AddEvents(events)
		return err
	})
	if err == nil || count(t, s, "event_batches")+count(t, s, "incidents") > 0 {
		t.Errorf("got %v, with %d batches", err, count(t, s, "event_batches"))
	}
}
