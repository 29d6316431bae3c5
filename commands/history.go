package commands

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// HistoryPeriod is how much history of room an answer goes by.
func (s Source) HistoryPeriod() time.Duration { return cmp.Or(s.LookBack, 7*24*time.Hour) }

// Sample adds to each source's history of room and of use: a live one's when that is due, and a dump's when it is new.
// While a source cannot be read, it leaves a gap.
func (d *Desk) Sample(ctx context.Context) error {
	return d.eachSource(func(s Source) error {
		if err := d.sample(ctx, s); err != nil {
			return err
		}
		return d.sampleUse(ctx, s)
	})
}

func (s Source) sampleIsDue(now time.Time) bool {
	const polledEvery = 5 * time.Minute
	switch {
	case s.Polling != nil:
		return !isRecent(s.Polling.sampledAt, now, polledEvery)
	case s.Live == nil:
		return true
	case s.Live.Sampling == nil:
		return false
	default:
		last := s.Live.sampledAt
		return last.IsZero() || last.After(now) || !s.Live.Sampling.Next(last).After(now)
	}
}

// isRecent is false for a time that lies ahead, as one does after the clock has been set back.
func isRecent(at, now time.Time, within time.Duration) bool {
	return !at.After(now) && now.Sub(at) < within
}

func (d *Desk) sample(ctx context.Context, s Source) error {
	now := d.Store.Now()
	if !s.sampleIsDue(now) {
		return nil
	}
	snap, err := s.Reader.Read(ctx)
	if err != nil {
		return err
	}
	if s.Live != nil || s.Polling != nil {
		return d.sampleOf(ctx, s, snap, now)
	}
	stored, _ := d.sampled.Load(s.Name)
	last, _ := stored.(platform.Snapshot)
	if sameSnapshot(last, snap) {
		return nil
	}
	if err := d.sampleOf(ctx, s, snap, now); err != nil {
		return err
	}
	d.sampled.Store(s.Name, snap)
	return nil
}

func (d *Desk) sampleOf(ctx context.Context, s Source, snap platform.Snapshot, now time.Time) error {
	state, err := snap.Open(ctx, d.platformSource(s))
	if err != nil {
		return err
	}
	if s.Polling != nil {
		s.Polling.sampledAt = now
	}
	sampler, samples := state.(platform.Sampler)
	if !samples {
		return nil
	}
	sample, found := sampler.HistorySample()
	if !found {
		return nil
	}
	if err := d.Store.Update(ctx, func(tx *storage.Tx) error { return addSampleOnce(tx, s.Name, sample) }); err != nil {
		return err
	}
	if s.Live == nil {
		return nil
	}
	s.Live.sampledAt = now
	return d.loadHistory(ctx, s)
}

func addSampleOnce(tx *storage.Tx, source storage.SourceName, sample quota.Sample) error {
	times, err := tx.SampleTimes(source, sample.At.Add(-time.Second))
	if err != nil || slices.ContainsFunc(times, sample.At.Equal) {
		return err
	}
	return tx.AddSamples(source, sample)
}

// loadHistory fills the store's cache, so that no answer waits for that.
func (d *Desk) loadHistory(ctx context.Context, s Source) error {
	_, err := d.Store.History(ctx, s.Name, s.HistoryPeriod())
	return err
}

// step is how far apart samples are, so that the past is filled in as densely.
func (l *Live) step(now time.Time) time.Duration {
	if l.Sampling == nil {
		return 5 * time.Minute
	}
	next := l.Sampling.Next(now)
	return min(max(l.Sampling.Next(next).Sub(next), time.Minute), time.Hour)
}

// Fill closes the gaps in the history of each source that knows its past. It may take minutes, and is for one caller
// at a time.
func (d *Desk) Fill(ctx context.Context) error {
	return d.eachSource(func(s Source) error {
		backfiller, knowsPast := s.Reader.(platform.Backfiller)
		if !knowsPast || s.Live == nil {
			return nil
		}
		past, err := backfiller.Past(ctx)
		if err != nil || past == nil {
			return err
		}
		return d.fill(ctx, s, past)
	})
}

func (d *Desk) fill(ctx context.Context, s Source, past *platform.Past) error {
	now := d.Store.Now()
	step := s.Live.step(now)
	from := now.Add(-s.HistoryPeriod())
	if s.Live.filledTo.After(from) {
		from = s.Live.filledTo
	}
	to := now.Add(-step)
	sampled, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]time.Time, error) {
		return tx.SampleTimes(s.Name, from.Add(-2*step))
	})
	if err != nil {
		return err
	}
	// A query's answer has a value for each node, resource and step, so a large cluster is asked for less at a time.
	const mostValues, usualResources = 100_000, 4
	mostSteps := max(mostValues/past.Machines/usualResources, 2)
	for _, gap := range gaps(sampled, from, to, step, mostSteps) {
		samples, err := past.Samples(ctx, gap[0], gap[len(gap)-1], step)
		if err != nil {
			return err
		}
		if err := d.addSamples(ctx, s.Name, samples); err != nil {
			return err
		}
	}
	s.Live.filledTo = to
	return d.loadHistory(ctx, s)
}

func (d *Desk) addSamples(ctx context.Context, source storage.SourceName, samples []quota.Sample) error {
	const batch = 100
	for some := range slices.Chunk(samples, batch) {
		if err := d.Store.Update(ctx, func(tx *storage.Tx) error { return tx.AddSamples(source, some...) }); err != nil {
			return err
		}
	}
	return nil
}

// gaps lists the runs of steps that have no sample near them, the latest first, and none longer than longest.
func gaps(sampled []time.Time, from, to time.Time, step time.Duration, longest int) (runs [][]time.Time) {
	const mostPoints = 10_000 // Prometheus refuses more than 11,000
	var run []time.Time
	for at := from.Truncate(step).Add(step); !at.After(to); at = at.Add(step) {
		i, _ := slices.BinarySearchFunc(sampled, at.Add(-step*2/3), time.Time.Compare)
		missing := i == len(sampled) || sampled[i].Sub(at) > step*2/3
		if missing {
			run = append(run, at)
		}
		isFull := len(run) == min(longest, mostPoints)
		isLastStep := at.Add(step).After(to)
		runEnds := !missing || isFull || isLastStep
		if len(run) > 0 && runEnds {
			runs = append(runs, run)
			run = nil
		}
	}
	slices.Reverse(runs)
	return runs
}

// KeepEndings stores what the live sources have seen end.
func (d *Desk) KeepEndings(ctx context.Context) error {
	return d.eachSource(func(s Source) error { return d.keepEndings(ctx, s) })
}

func (d *Desk) keepEndings(ctx context.Context, s Source) error {
	recorder, records := s.Reader.(platform.Recorder)
	if !records {
		return nil
	}
	return recorder.Record(ctx, s.Name, d.Store)
}
