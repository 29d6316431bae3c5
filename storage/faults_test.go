package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/quotabot/quotabot/quota"
)

func change(t *testing.T, s *Store, query string, args ...any) {
	t.Helper()
	must(t, s.Update(t.Context(), func(tx *Tx) error {
		_, err := tx.exec(query, args...)
		return err
	}))
}

func numbers(t *testing.T, s *Store, query string) []int64 {
	t.Helper()
	found, err := Read(t.Context(), s, func(tx *Tx) ([]int64, error) { return column[int64](tx, query) })
	must(t, err)
	return found
}

func addEvents(t *testing.T, s *Store, events ...Event) {
	t.Helper()
	must(t, s.Update(t.Context(), func(tx *Tx) error {
		_, err := tx.AddEvents(events)
		return err
	}))
}

func lead(t *testing.T, s *Store, holder string) bool {
	t.Helper()
	leads, err := s.Lead(t.Context(), holder, 10*time.Second)
	must(t, err)
	return leads
}

func TestNothingWaitsForATimeFromBeforeTheClockWasSetBack(t *testing.T) {
	s := open(t, newPath(t))
	topic := Topic{Source: "ci", Cause: quota.OverQuota}
	addEvents(t, s, Event{ID: "1", Topic: topic})
	must(t, s.Update(t.Context(), func(tx *Tx) error { return tx.Mute(topic, tx.Now.Add(time.Second), "ana", "") }))
	lead(t, s, "killed")
	change(t, s, `UPDATE work SET claimed_until = $1`, time.Now().UnixMilli())
	for _, query := range []string{
		`UPDATE leases SET until_at = until_at + $1`,
		`UPDATE work SET claimed_until = claimed_until + $1, sweep_after = sweep_after + $1`,
		`UPDATE incidents SET first_at = first_at + $1, last_at = last_at + $1, counted_at = counted_at + $1`,
		`UPDATE mutes SET until_at = until_at + $1`,
	} {
		change(t, s, query, time.Hour.Milliseconds())
	}
	if err := s.Led(t.Context()); !errors.Is(err, ErrSetBack) {
		t.Errorf("before the next leader: %v", err)
	}
	if !lead(t, s, "next") || lead(t, s, "third") {
		t.Fatal("the lease has not gone to the next holder alone")
	}
	must(t, s.Led(t.Context()))
	must(t, s.Update(t.Context(), func(tx *Tx) error {
		due, err := tx.lagging(time.Now())
		if len(due) != 1 {
			t.Errorf("the records that are due: %v", due)
		}
		return errors.Join(err, tx.AgeIncidents(0))
	}))
	if left := numbers(t, s, `SELECT id FROM incidents WHERE resolved_at = 0 UNION ALL SELECT until_at FROM mutes`); len(left) > 0 {
		t.Errorf("an incident or a mute has not ended: %v", left)
	}
}

func TestALeaderThatRunsNoScheduleShows(t *testing.T) {
	s := open(t, newPath(t))
	if err := s.Led(t.Context()); !errors.Is(err, ErrNoLeader) {
		t.Errorf("without a lease: %v", err)
	}
	lead(t, s, "a")
	change(t, s, `UPDATE leases SET until_at = 1 WHERE name = $1`, scheduleLease)
	lead(t, s, "a")
	if err := s.Led(t.Context()); !errors.Is(err, ErrNotLed) {
		t.Errorf("with only the lease renewed: %v", err)
	}
	must(t, s.Update(t.Context(), (*Tx).NoteRound))
	must(t, s.Led(t.Context()))
}

func TestADamagedPageIsFoundAndRemembered(t *testing.T) {
	path := newFile(t)
	s, err := Open(t.Context(), Options{Path: path})
	must(t, err)
	must(t, s.Verify(t.Context()))
	page := numbers(t, s, `SELECT rootpage FROM sqlite_master WHERE name = 'cursors'`)[0]
	size := numbers(t, s, `PRAGMA page_size`)[0]
	must(t, s.Close())
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt(bytes.Repeat([]byte{0xff}, int(size)), (page-1)*size)
	must(t, errors.Join(err, file.Close()))

	for name, find := range map[string]func(*Store, context.Context) error{
		"the check": (*Store).Verify,
		"a query": func(s *Store, ctx context.Context) error {
			return s.Update(ctx, func(tx *Tx) error { return tx.SetCursor("a", "b") })
		},
	} {
		s := open(t, path)
		if err := find(s, t.Context()); !errors.Is(err, ErrDamaged) || !errors.Is(s.Damage(), ErrDamaged) {
			t.Errorf("%s gives %v, and the store remembers %v", name, err, s.Damage())
		}
	}
}

func TestResolvedStormsLeaveOneStatedLimitForEachRegion(t *testing.T) {
	s := open(t, newPath(t))
	topic := Topic{Source: "ci", Scope: "project", Cause: quota.OverQuota, Resource: "CPUS"}
	for storm := range 3 {
		var events []Event
		for n := range 100 {
			events = append(events, Event{
				ID: fmt.Sprint(storm, "-", n), Subject: fmt.Sprint("vm-", n), Topic: topic, Region: quota.Region(fmt.Sprint("region-", n%2)),
				Limit: new(quota.Amount(100 + storm)), At: time.Now().Add(time.Duration(storm-5) * time.Hour),
			})
		}
		addEvents(t, s, events...)
		must(t, s.Update(t.Context(), func(tx *Tx) error { return tx.AgeIncidents(time.Minute) }))
	}
	if kept := fmt.Sprint(numbers(t, s, `SELECT stated_limit FROM incident_lines WHERE stated_limit IS NOT NULL`)); kept != "[102 102]" {
		t.Errorf("it keeps %s", kept)
	}
}

func TestTheJobsOfAStormYieldToOtherAlerts(t *testing.T) {
	s := open(t, newPath(t))
	var events []Event
	for n := range 50 {
		events = append(events, Event{ID: fmt.Sprint(n), Topic: Topic{Source: "cluster", Scope: quota.Scope(fmt.Sprint("team-", n)), Cause: quota.OverQuota}})
	}
	addEvents(t, s, events...)
	addEvents(t, s, Event{ID: "other", Topic: Topic{Source: "ci", Cause: quota.OverQuota}})
	ahead := numbers(t, s, `SELECT id FROM river_job WHERE priority <= (SELECT priority FROM river_job ORDER BY id DESC LIMIT 1)`)
	if len(ahead) > 10 {
		t.Errorf("the other alert is number %d in the queue", len(ahead))
	}
}

func TestASoundDatabasePassesItsCheck(t *testing.T) {
	s := open(t, newPath(t))
	addEvents(t, s, Event{ID: "1", Topic: Topic{Source: "ci"}})
	must(t, s.Verify(t.Context()))
	must(t, s.Damage())
}
