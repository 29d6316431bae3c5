package storage

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// mostCells bounds one source's history in memory, at four bytes each: a week of 1,200 machines with four resources,
// sampled every five minutes. A larger one is thinned evenly.
const mostCells = 12 << 20

// historyCache is one source's history, which is read from the database only where that has changed.
type historyCache struct {
	mu       sync.Mutex // guards the rest
	history  quota.History
	version  int64
	period   time.Duration
	readAt   time.Time
	begunAt  time.Time
	loaded   map[time.Time]bool
	profiles map[digest]*quota.Profile
}

// History returns a source's samples over the period that ends now.
func (s *Store) History(ctx context.Context, source SourceName, period time.Duration) (quota.History, error) {
	entry, _ := s.histories.LoadOrStore(source, &historyCache{})
	c := entry.(*historyCache)
	now := s.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	var version int64
	err := s.db.QueryRowContext(ctx, `SELECT value FROM counters WHERE name = $1`, samplesCounter(source)).Scan(&version)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return quota.History{}, nil
	case err != nil:
		return quota.History{}, fmt.Errorf("query the database: %w", err)
	case version == c.version && period == c.period && now.Sub(c.readAt) < time.Minute:
		return c.history, nil
	}
	// A fresh start lets go of the machines that have left.
	if now.Sub(c.begunAt) > day {
		c.history = quota.History{}
		c.loaded = map[time.Time]bool{}
		c.profiles = map[digest]*quota.Profile{}
		c.begunAt = now
	}
	if err := c.refresh(ctx, s, source, now.Add(-period)); err != nil {
		return quota.History{}, err
	}
	c.version = version
	c.period = period
	c.readAt = now
	return c.history, nil
}

type sampleSize struct {
	at    time.Time
	cells int64
}

// thinned picks the first sample in each stretch of time, with stretches as short as memory allows.
func thinned(all []sampleSize) []time.Time {
	for stretch := time.Duration(0); ; stretch += 5 * time.Minute {
		var times []time.Time
		var cells int64
		var last time.Time
		for _, s := range all {
			start := s.at.Truncate(stretch)
			if !start.Equal(last) {
				times = append(times, s.at)
				cells += s.cells
				last = start
			}
		}
		if cells <= mostCells || stretch >= time.Hour {
			return times
		}
	}
}

func (c *historyCache) refresh(ctx context.Context, s *Store, source SourceName, after time.Time) error {
	all, err := Read(ctx, s, func(tx *Tx) ([]sampleSize, error) {
		return collect(tx, func(s *sampleSize) []any { return []any{moment{&s.at}, &s.cells} },
			`SELECT at, cells FROM samples WHERE source = $1 AND at > $2 ORDER BY at`, source, after.UnixMilli())
	})
	if err != nil {
		return err
	}
	kept := map[time.Time]bool{}
	missing := slices.DeleteFunc(thinned(all), func(at time.Time) bool {
		if c.loaded[at] {
			kept[at] = true
		}
		return kept[at]
	})
	c.history = c.history.Only(func(at time.Time) bool { return kept[at] })
	c.loaded = kept
	// In batches, so that others get their turn at the database.
	const batch = 32
	r := sampleReader{source: source, profiles: c.profiles}
	for times := range slices.Chunk(missing, batch) {
		samples, err := Read(ctx, s, func(tx *Tx) ([]quota.Sample, error) { return r.read(tx, times) })
		if err != nil {
			return err
		}
		c.history = c.history.With(samples...)
		for _, at := range times {
			c.loaded[at] = true
		}
	}
	return nil
}

type sampleReader struct {
	source     SourceName
	profiles   map[digest]*quota.Profile
	lastDigest digest
	lastFleet  *quota.Fleet
}

func (r *sampleReader) read(tx *Tx, times []time.Time) ([]quota.Sample, error) {
	type row struct {
		upperBound bool
		fleet      digest
		packed     []byte
	}
	var samples []quota.Sample
	for _, at := range times {
		stored, err := first(collect(tx, func(r *row) []any { return []any{&r.upperBound, &r.fleet, &r.packed} },
			`SELECT upper_bound, fleet, amounts FROM samples WHERE source = $1 AND at = $2`, r.source, at.UnixMilli()))
		if errors.Is(err, ErrNotFound) { // it has just been pruned
			continue
		}
		if err != nil {
			return nil, err
		}
		if r.lastFleet == nil || stored.fleet != r.lastDigest {
			r.lastDigest = stored.fleet
			r.lastFleet, err = r.fleet(tx, stored.fleet)
			if err != nil {
				return nil, err
			}
		}
		resources := r.lastFleet.Resources
		amounts := varints[quota.Amount](stored.packed)
		if len(amounts) != len(r.lastFleet.Machines)*len(resources) {
			return nil, fmt.Errorf("the sample of %s at %s is damaged", r.source, at)
		}
		for j, resource := range resources {
			step := resource.Unit().Step()
			for i := j; i < len(amounts); i += len(resources) {
				amounts[i] *= step
			}
		}
		samples = append(samples, quota.Sample{At: at, Fleet: r.lastFleet, Amounts: amounts, UpperBound: stored.upperBound})
	}
	return samples, nil
}

func (r *sampleReader) fleet(tx *Tx, id digest) (*quota.Fleet, error) {
	fleet := &quota.Fleet{}
	members, err := first(collect(tx, func(members *[]byte) []any { return []any{asJSON[[]quota.Resource]{&fleet.Resources}, members} },
		`SELECT resources, profiles FROM fleets WHERE digest = $1`, id))
	if err != nil {
		return nil, err
	}
	for _, member := range varints[digest](members) {
		if r.profiles[member] == nil {
			profile, err := first(collect(tx, func(p *quota.Profile) []any { return []any{asJSON[quota.Profile]{p}} }, `SELECT body FROM profiles WHERE digest = $1`, member))
			if err != nil {
				return nil, fmt.Errorf("read a machine's labels: %w", err)
			}
			r.profiles[member] = &profile
		}
		fleet.Machines = append(fleet.Machines, r.profiles[member])
	}
	return fleet, nil
}

// varints reads up to any damage.
func varints[T ~int64](packed []byte) []T {
	values := make([]T, 0, len(packed)/2)
	for {
		value, size := binary.Varint(packed)
		if size <= 0 {
			return values
		}
		values = append(values, T(value))
		packed = packed[size:]
	}
}
