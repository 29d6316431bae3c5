package storage

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// Two processes, rollbacks and prunings, held against a plain map.
func TestAnIDCountsOnceWhateverBecomesOfTheMemory(t *testing.T) {
	path, now, random := newPath(t), time.Now(), rand.New(rand.NewPCG(1, 1)) //nolint:gosec // seeded
	stores, cameAt, undone := []*Store{open(t, path), open(t, path)}, map[eventKey]time.Time{}, errors.New("undone")
	for _, s := range stores {
		s.now, s.ids.together = func() time.Time { return now }, 100
	}
	for step := range 300 {
		s, fails := stores[random.IntN(30)/29], random.IntN(15) == 0
		if now = now.Add(5 * time.Hour); random.IntN(20) == 0 {
			must(t, s.Prune(t.Context()))
			for key, at := range cameAt {
				if now.Sub(at) > KeepHistory {
					delete(cameAt, key)
				}
			}
		}
		events, fresh := make([]Event, 1+random.IntN(30)), map[eventKey]bool{}
		for i := range events {
			events[i] = Event{ID: fmt.Sprint(random.IntN(1500), `"\`), Topic: Topic{Source: SourceName(fmt.Sprint(random.IntN(2)))}}
			if key := keyOf(events[i].Topic.Source, events[i].ID); cameAt[key].IsZero() {
				fresh[key] = true
			}
		}
		err := s.Update(t.Context(), func(tx *Tx) error {
			added, err := tx.AddEvents(events)
			if err == nil && added != len(fresh) {
				return fmt.Errorf("step %d: %d were new; want %d", step, added, len(fresh))
			} else if err == nil && fails {
				return undone
			}
			return err
		})
		if !errors.Is(err, undone) {
			must(t, err)
			for key := range fresh {
				cameAt[key] = now
			}
		}
	}
	if filed, held := count(t, stores[0], "event_ids"), len(stores[0].ids.unfiled); filed > len(cameAt) || filed < len(cameAt)-300 || held > 300 {
		t.Errorf("of %d ids, %d are filed and %d in memory", len(cameAt), filed, held)
	}
}

func TestASlowTrickleIsFiledDespitePruningAndRestarts(t *testing.T) {
	for name, restarts := range map[string]bool{"pruning": false, "restarts": true} {
		s, now := open(t, newPath(t)), time.Now()
		s.now, s.ids.together = func() time.Time { return now }, 20
		for i := range 100 {
			if now = now.Add(15 * time.Hour); restarts {
				s.ids.unfiled = nil
			}
			must(t, s.Prune(t.Context()))
			addEvent(t, s, fmt.Sprint(i))
		}
		if kept, filed := count(t, s, "event_batches"), count(t, s, "event_ids"); kept != 49 || len(s.ids.unfiled) > 30 || filed+len(s.ids.unfiled) != kept {
			t.Errorf("%s: of %d ids, %d are filed and %d in memory", name, kept, filed, len(s.ids.unfiled))
		}
	}
}

func TestABatchKeepsEachEventsText(t *testing.T) {
	s := open(t, newPath(t))
	at := time.UnixMilli(5)
	must(t, s.Update(t.Context(), func(tx *Tx) error {
		_, err := tx.AddEvents([]Event{{ID: "1", Text: "a", At: at}, {ID: "1", Text: "b", At: at}, {ID: "2", Text: "a", At: at}, {ID: "3", Subject: "s", At: at}})
		return err
	}))
	body, err := Read(t.Context(), s, func(tx *Tx) (string, error) { return first(column[string](tx, `SELECT body FROM event_batches`)) })
	if must(t, err); body != `[{"id":"1","at":5,"subject":"","text":"a"},{"id":"2"},{"id":"3","subject":"s","text":""}]` {
		t.Error(body)
	}
}

func TestBatchesThatShareACommitAreEachToldTheirOwnCount(t *testing.T) {
	s, err := Open(t.Context(), Options{Path: newPath(t)})
	must(t, err)
	defer s.Close()
	var counts []int
	must(t, s.Update(t.Context(), func(tx *Tx) (err error) {
		counts, err = tx.AddBatches([][]Event{{{ID: "a"}, {ID: "b"}}, {}, {{ID: "b"}, {ID: "c"}, {ID: "c"}}})
		return err
	}))
	if want := []int{2, 0, 1}; !slices.Equal(counts, want) {
		t.Errorf("got %v, want %v", counts, want)
	}
}
