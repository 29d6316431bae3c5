package storage

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	leaderLease = "leader"
	// The leader renews this one with each round of its schedule, so it lapses if that is stuck or keeps failing.
	scheduleLease = "schedule"
	scheduleTerm  = 40 * time.Second
	// clockSlack is how far the clocks of replicas may differ.
	clockSlack = 10 * time.Second
)

type lease struct {
	holder string
	until  time.Time
}

// lease is the zero lease if nobody has ever held it.
func (tx *Tx) lease(name string) (lease, error) {
	l, err := first(collect(tx, func(l *lease) []any { return []any{&l.holder, moment{&l.until}} },
		`SELECT holder, until_at FROM leases WHERE name = $1`, name))
	if errors.Is(err, ErrNotFound) {
		return lease{}, nil
	}
	return l, err
}

func (tx *Tx) setLease(name string, l lease) error {
	_, err := tx.exec(`INSERT INTO leases (name, holder, until_at) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET holder = $2, until_at = $3`, name, l.holder, l.until.UnixMilli())
	return err
}

// Lead takes or renews the lease whose holder runs the schedules, and reports whether this holder has it. A term of 0
// gives it back. A lease that ends later than any could shows that the clock was set back, and counts for nothing.
func (s *Store) Lead(ctx context.Context, holder string, term time.Duration) (leads bool, err error) {
	err = s.Update(ctx, func(tx *Tx) error {
		now := time.Now()
		old, err := tx.lease(leaderLease)
		if err != nil {
			return err
		}
		ahead := old.until.Sub(now)
		setBack := term > 0 && ahead > term+clockSlack
		leads = old.holder == holder || ahead <= 0 || setBack
		if !leads {
			return nil
		}
		if setBack {
			s.log.Warn("the clock has been set back, so the stored times that lay ahead have been moved", "by", ahead.Round(time.Second))
			if err := tx.rewind(ahead); err != nil {
				return err
			}
		}
		if old.holder != holder || setBack {
			if err := tx.setLease(scheduleLease, lease{until: now.Add(scheduleTerm)}); err != nil {
				return err
			}
		}
		return tx.setLease(leaderLease, lease{holder, now.Add(term)})
	})
	return leads && err == nil, err
}

// rewind moves the times that hold work up, after the clock has gone back by about so much. What is only a record, such
// as a request's steps, stays as it is, since it may be the clock that is wrong now.
func (tx *Tx) rewind(by time.Duration) error {
	now := tx.Now.UnixMilli()
	for _, c := range []struct{ table, column, where string }{
		{"incidents", "first_at", "resolved_at = 0"},
		{"incidents", "last_at", "resolved_at = 0"},
		{"incidents", "counted_at", "resolved_at = 0"},
		{"incidents", "waiting_since", "resolved_at = 0"},
		{"incidents", "resolved_at", "TRUE"},
		{"incident_lines", "last_at", "TRUE"},
		{"incident_lines", "stated_at", "TRUE"},
		{"summaries", "begun_at", "TRUE"},
		{"summaries", "counted_at", "TRUE"},
		{"requests", "polled_at", "TRUE"},
		{"requests", "reminded_at", "TRUE"},
		{"watches", "since", "TRUE"},
		{"work", "sweep_after", "TRUE"}, // so a job that was queued for later gets another now
	} {
		query := fmt.Sprintf(`UPDATE %[1]s SET %[2]s = $1 WHERE %[2]s > $1 AND %[3]s`, c.table, c.column, c.where)
		if _, err := tx.exec(query, now); err != nil {
			return err
		}
	}
	// These keep their distance from the moment at which they were written.
	for _, query := range []string{
		`UPDATE mutes SET until_at = until_at - $2 WHERE until_at > $1`,
		`UPDATE holds SET until_at = until_at - $2 WHERE until_at > $1`,
		`UPDATE work SET claimed_until = claimed_until - $2 WHERE claimed_until > $1`,
		`UPDATE messages SET tried_at = tried_at - $2 WHERE tried_at > $1`,
	} {
		if _, err := tx.exec(query, now, by.Milliseconds()); err != nil {
			return err
		}
	}
	return nil
}

// NoteRound records that the leader's schedule is running. It writes only every few seconds.
func (tx *Tx) NoteRound() error {
	const every = 5 * time.Second
	until := time.Now().Add(scheduleTerm)
	_, err := tx.exec(`UPDATE leases SET until_at = $2 WHERE name = $1 AND until_at < $3`, scheduleLease, until.UnixMilli(), until.Add(-every).UnixMilli())
	return err
}

// The ways in which the schedules can be without a working leader.
var (
	ErrNoLeader = errors.New("no process holds the leader's lease, so nothing resolves and no schedule runs")
	ErrNotLed   = errors.New("the process that holds the leader's lease is not running the schedules")
	ErrSetBack  = errors.New("the leader's lease ends far in the future, so a clock is wrong or was set back")
)

// Led returns one of those errors, or nil if a leader is at work.
func (s *Store) Led(ctx context.Context) error {
	return s.View(ctx, func(tx *Tx) error {
		leader, err := tx.lease(leaderLease)
		if err != nil {
			return err
		}
		schedule, err := tx.lease(scheduleLease)
		now := time.Now()
		switch {
		case err != nil:
			return err
		case !leader.until.After(now):
			return ErrNoLeader
		case leader.until.After(now.Add(scheduleTerm)):
			return ErrSetBack
		case !schedule.until.After(now):
			return ErrNotLed
		default:
			return nil
		}
	})
}
