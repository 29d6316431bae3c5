package commands

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

func (s Source) lookBack() time.Duration { return cmp.Or(s.LookBack, 7*24*time.Hour) }

// Sample adds to each source's history: a live one when its schedule says, and a dump when it is new. While a source
// cannot be read, it leaves a gap.
func (d *Desk) Sample(ctx context.Context) error {
	const poolsEvery = 5 * time.Minute
	return d.eachSource(func(s Source) error {
		now := d.Store.Now()
		if l := s.Live; l != nil && (l.Sampling == nil || !l.sampledAt.IsZero() && l.Sampling.Next(l.sampledAt).After(now)) {
			return nil
		} else if s.Services != nil && now.Sub(s.Services.sampledAt) < poolsEvery {
			return nil
		}
		p, err := d.open(ctx, s, false)
		if err != nil {
			return err
		}
		sample, ok := p.sample()
		if s.Services != nil {
			s.Services.sampledAt = now
		}
		if !ok {
			return nil
		}
		if err := d.Store.Update(ctx, func(tx *storage.Tx) error {
			if times, err := tx.SampleTimes(s.Name, sample.At.Add(-time.Second)); err != nil || slices.ContainsFunc(times, sample.At.Equal) {
				return err
			}
			return tx.AddSamples(s.Name, sample)
		}); err != nil || s.Live == nil {
			return err
		}
		s.Live.sampledAt = now
		_, err = d.Store.History(ctx, s.Name, s.lookBack()) // so that no answer waits for it
		return err
	})
}

// step is how far apart samples are, so that the past is filled in as densely.
func (l *Live) step(now time.Time) time.Duration {
	if l.Sampling == nil {
		return 5 * time.Minute
	}
	next := l.Sampling.Next(now)
	return min(max(l.Sampling.Next(next).Sub(next), time.Minute), time.Hour)
}

// Fill closes the gaps in each source's history from its Past. It may take minutes, and is for one caller at a time.
func (d *Desk) Fill(ctx context.Context) error {
	return d.eachSource(func(s Source) error {
		if s.Live == nil || s.Live.Past == nil {
			return nil
		}
		snap, err := s.current(ctx)
		if err != nil || len(snap.Cluster.Profiles()) == 0 { // without the nodes' labels, a replay would say little
			return err
		}
		c, now := snap.Cluster, d.Store.Now()
		step := s.Live.step(now)
		from := slices.MaxFunc([]time.Time{now.Add(-s.lookBack()), s.Live.filledTo}, time.Time.Compare)
		sampled, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]time.Time, error) { return tx.SampleTimes(s.Name, from.Add(-2*step)) })
		if err != nil {
			return err
		}
		// A query's answer has a value for each node, resource and step, so a large cluster is asked for less at a time.
		const mostValues = 100_000
		for _, gap := range gaps(sampled, from, now.Add(-step), step, max(mostValues/len(c.Profiles())/4, 2)) {
			samples, err := s.Live.Past.Samples(ctx, gap[0], gap[len(gap)-1], step, c.Profiles(), c.Offered())
			if err == nil {
				err = d.addSamples(ctx, s.Name, samples)
			}
			if err != nil {
				return err
			}
		}
		s.Live.filledTo = now.Add(-step)
		_, err = d.Store.History(ctx, s.Name, s.lookBack())
		return err
	})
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
		if len(run) > 0 && (!missing || len(run) == min(longest, mostPoints) || at.Add(step).After(to)) {
			runs, run = append(runs, run), nil
		}
	}
	slices.Reverse(runs)
	return runs
}
