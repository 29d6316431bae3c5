package commands

import (
	"context"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// effect looks at the job that a request was for, and at the errors that it was meant to stop.
func (d *Desk) effect(ctx context.Context, state platform.State, r storage.Request) (notify.Effect, error) {
	if r.Revision.Sequel.Kind != "" { // it is meant to start nothing
		return notify.Effect{}, nil
	}
	e := notify.Effect{HadErrors: r.Incident != 0 && d.sourceOf(r).Live == nil}
	about, _ := subjectOf(state, r.Revision)
	if job, isJob := about.(platform.Starter); isJob {
		e.Job = job.Fate()
	}
	open, err := storage.Read(ctx, d.Store, (*storage.Tx).OpenIncidents)
	for _, incident := range open {
		if meantToStop(r, incident) {
			e.Errors = append(e.Errors, incident)
		}
	}
	return e, err
}

func meantToStop(r storage.Request, i storage.Incident) bool {
	if !i.WaitingSince.IsZero() {
		return false // a waiting job makes no errors
	}
	if i.ID == r.Incident {
		return true
	}
	overLimit := i.Cause == quota.OverQuota || i.Cause == quota.OverJobCap
	changesItsLimit := slices.ContainsFunc(r.Revision.Changes, func(c quota.Change) bool { return isLimitOf(c, i) })
	return i.Source == r.Source && overLimit && changesItsLimit
}

// isLimitOf reports whether a change is of an incident's own quota, or of one of the pools that have its errors.
func isLimitOf(c quota.Change, i storage.Incident) bool {
	if c.Scope == i.Scope && c.Resource.Base() == i.Resource {
		return true
	}
	return slices.ContainsFunc(i.Lines, func(l storage.Line) bool { return l.Subject == string(c.Scope) })
}

// effectStep is nil until a live request's job has started and its errors have stopped, or it is plain that they have not.
func (d *Desk) effectStep(ctx context.Context, state platform.State, r storage.Request) (*storage.Step, error) {
	const forErrors, forAJob = 15 * time.Minute, 24 * time.Hour
	live, _ := r.Last(storage.Action(storage.Live))
	_, told := r.Last(storage.Settled)
	if told || live.Caveat != storage.EffectAwaited {
		return nil, nil
	}
	e, err := d.effect(ctx, state, r)
	if err != nil {
		return nil, err
	}
	errorsGoOn := slices.ContainsFunc(e.Errors, func(i storage.Incident) bool { return i.LastAt.Sub(live.At) >= forErrors })
	waitedEnough := d.Store.Now().Sub(live.At) >= forAJob
	if e.Awaited() && !errorsGoOn && !waitedEnough {
		return nil, nil
	}
	return &storage.Step{Action: storage.Settled}, nil
}

// Progress words a step. For a request that is live, it adds what has come of it, and what is left to do.
func (d *Desk) Progress(ctx context.Context, r storage.Request, step storage.Step) prose.Message {
	if step.Action == storage.EndNear {
		return d.endNotice(ctx, r)
	}
	m := notify.Progress(d.View(r), step)
	isLive := step.Action == storage.Action(storage.Live)
	if !isLive && step.Action != storage.Settled {
		return m
	}
	state, err := d.openWithHistory(ctx, d.sourceOf(r))
	if err != nil {
		return m
	}
	if isLive {
		m = notify.Progress(d.View(withLiveValues(state, r)), step)
	}
	if r.Revision.Sequel.Kind != "" {
		return m
	}
	about, _ := subjectOf(state, r.Revision)
	if followUp, hasOne := about.(platform.FollowUp); hasOne && isLive {
		m = m.Then(followUp.Afterwards(r.Revision.Settings))
	}
	e, err := d.effect(ctx, state, r)
	if err != nil {
		return m
	}
	// With no job to wait for, a pool's cap can only have waited for its errors to stop.
	settledWithoutJob := !isLive && e.Job == nil && !e.Awaited()
	if settledWithoutJob && r.Revision.Changes[0].Kind == quota.PoolCap {
		e.HadErrors = true
	}
	return m.Then(e.Words(step.Caveat == storage.EffectAwaited))
}

// withLiveValues is a request with the values that it is live with, which may go further than those that it asked for.
func withLiveValues(state platform.State, r storage.Request) storage.Request {
	r.Revision.Changes = slices.Clone(r.Revision.Changes)
	for i, c := range r.Revision.Changes {
		if now := state.Observe(c); now.Met && c.Kind != quota.Setting {
			r.Revision.Changes[i].New = now.Amount
		}
	}
	return r
}
