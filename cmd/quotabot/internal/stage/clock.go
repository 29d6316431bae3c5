package stage

import (
	"context"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

const (
	day         = 24 * time.Hour
	sampleEvery = 5 * time.Minute
)

// passTime goes through a length of time as "serve" would. The dumps stand for running systems, so what they hold is
// sampled throughout, and the bot does what comes due on the way.
func (st *Stage) passTime(ctx context.Context, length time.Duration) error {
	start := st.now
	end := start.Add(length)
	for st.now.Before(end) {
		next, err := st.nextStop(ctx, start, end)
		if err != nil {
			return err
		}
		for _, source := range st.bot.Desk.Sources {
			if err := st.sampleUntil(ctx, source, next, end); err != nil {
				return err
			}
		}
		if err := st.wait(ctx, next.Sub(st.now)); err != nil {
			return err
		}
	}
	return st.bot.Desk.Store.Prune(ctx)
}

// nextStop is when the bot next looks at what is due. Most things come due soon after a command, so the stops grow
// further apart. There is one at each midnight of the first month, at the end of each raise, and a day before that end.
func (st *Stage) nextStop(ctx context.Context, start, end time.Time) (time.Time, error) {
	passed := st.now.Sub(start)
	stops := []time.Time{st.now.Add(max(passed/3, sampleEvery))}
	if passed < storage.KeepHistory {
		stops = append(stops, st.now.Truncate(day).Add(day))
	}
	temporary, err := storage.Read(ctx, st.bot.Desk.Store, (*storage.Tx).RequestsAwaitingEnd)
	if err != nil {
		return end, err
	}
	for _, r := range temporary {
		if endsAt, known := r.EndsAt(); known {
			stops = append(stops, endsAt.Add(-day), endsAt)
		}
	}
	next := end
	for _, stop := range stops {
		if stop.After(st.now) && stop.Before(next) {
			next = stop
		}
	}
	return next, nil
}

// sampleUntil stores a source's present room and use for the time up to the next stop. It leaves out the room that will
// be too old for any answer at the end of the wait.
func (st *Stage) sampleUntil(ctx context.Context, source commands.Source, next, end time.Time) error {
	state, readable := st.stateOf(ctx, source)
	if !readable {
		return nil // that is a gap, and the bot itself says what is wrong
	}
	var samples []quota.Sample
	if sampler, keepsRoom := state.(platform.Sampler); keepsRoom {
		sample, found := sampler.HistorySample()
		from := later(st.now, end.Add(-source.HistoryPeriod()))
		for at := from.Truncate(sampleEvery).Add(sampleEvery); found && !at.After(next); at = at.Add(sampleEvery) {
			sample.At = at
			samples = append(samples, sample)
		}
	}
	var days []quota.DayOfUse
	for _, use := range usesIn(state) {
		days = append(days, use.During(later(st.now, next.Add(-storage.KeepHistory)), next)...)
	}
	return st.bot.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
		if err := tx.AddSamples(source.Name, samples...); err != nil {
			return err
		}
		return tx.AddUses(source.Name, days)
	})
}

// recallUse stores a source's use from before the demo starts.
func (st *Stage) recallUse(ctx context.Context, source commands.Source) error {
	state, _ := st.stateOf(ctx, source)
	past := demo.PastUse(usesIn(state))
	return st.bot.Desk.Store.Update(ctx, func(tx *storage.Tx) error { return tx.AddUses(source.Name, past) })
}

func (st *Stage) stateOf(ctx context.Context, source commands.Source) (state platform.State, readable bool) {
	snap, err := source.Reader.Read(ctx)
	if err != nil {
		return nil, false
	}
	state, err = snap.Open(ctx, platform.Source{Name: source.Name, Store: st.bot.Desk.Store})
	return state, err == nil
}

func usesIn(state platform.State) []quota.LimitUse {
	lowerer, hasLimits := state.(platform.Lowerer)
	if !hasLimits {
		return nil
	}
	uses, _ := lowerer.LimitUses()
	return uses
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
