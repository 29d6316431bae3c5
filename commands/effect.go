package commands

import (
	"context"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// effect looks at the job that a request was for, and at the errors that it was meant to stop.
func (d *Desk) effect(ctx context.Context, p platform, r storage.Request) (notify.Effect, error) {
	e := notify.Effect{HadErrors: r.Incident != 0 && d.sourceOf(r).Live == nil}
	if about, exists := subjectOf(p, r.Revision); exists {
		if j, isJob := about.(interface{ fate() *notify.Fate }); isJob {
			e.Job = j.fate()
		}
	}
	open, err := storage.Read(ctx, d.Store, (*storage.Tx).OpenIncidents)
	// A job that waits makes no errors: it speaks for itself.
	e.Errors = slices.DeleteFunc(open, func(i storage.Incident) bool {
		return !i.WaitingSince.IsZero() || i.ID != r.Incident && (i.Source != r.Source || i.Cause != quota.OverQuota && i.Cause != quota.OverJobCap ||
			!slices.ContainsFunc(r.Revision.Changes, func(c quota.Change) bool {
				return c.Scope == i.Scope && c.Resource.Base() == i.Resource || slices.ContainsFunc(i.Lines, func(l storage.Line) bool { return l.Subject == string(c.Scope) })
			}))
	})
	return e, err
}

// effectStep is nil until a live request's job has started and its errors have stopped, or it is plain that they have not.
func (d *Desk) effectStep(ctx context.Context, p platform, r storage.Request) (*storage.Step, error) {
	const forErrors, forAJob = 15 * time.Minute, 24 * time.Hour
	live, _ := r.Last(storage.Action(storage.Live))
	if _, told := r.Last(storage.Settled); told || live.Note == "" {
		return nil, nil
	}
	e, err := d.effect(ctx, p, r)
	errorsGoOn := slices.ContainsFunc(e.Errors, func(i storage.Incident) bool { return i.LastAt.Sub(live.At) >= forErrors })
	if err != nil || e.Awaited() && !errorsGoOn && d.Store.Now().Sub(live.At) < forAJob {
		return nil, err
	}
	return &storage.Step{Action: storage.Settled}, nil
}

// Progress words a step. For a request that is live, it adds what has come of it, and what is left to do.
func (d *Desk) Progress(ctx context.Context, r storage.Request, step storage.Step) notify.Message {
	m, isLive := notify.Progress(d.View(r), step), step.Action == storage.Action(storage.Live)
	if !isLive && step.Action != storage.Settled {
		return m
	}
	p, err := d.open(ctx, d.sourceOf(r), true)
	if err != nil {
		return m
	}
	if about, exists := subjectOf(p, r.Revision); exists && isLive {
		m = m.Then(about.afterwards(r.Revision.Settings))
	}
	if e, err := d.effect(ctx, p, r); err == nil {
		e.HadErrors = e.HadErrors || !isLive && e.Job == nil && !e.Awaited() && r.Revision.Changes[0].Kind == quota.PoolCap
		m = m.Then(e.Words(isLive && step.Note != ""))
	}
	return m
}
