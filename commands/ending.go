package commands

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/internal/calendar"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// At a request's end the bot files its return: a request for the old values, which the first one's approval covers.
// The return and the step that tells of it commit together, so an end fires once.

// followEnd stores the next step towards a request's end, if one is due.
func (d *Desk) followEnd(ctx context.Context, sources *sourceCache, r storage.Request) error {
	if !r.AwaitsEnd() || r.State.Open() && r.State != storage.Opened {
		return nil
	}
	now := d.Store.Now()
	end, hasEnd := r.EndsAt()
	start, begun := r.TookEffectAt()
	calledOff := !begun && !r.State.Open()
	if calledOff || hasEnd && !now.Before(end) {
		return d.reachEnd(ctx, sources, r)
	}
	_, warned := r.Last(storage.EndNear)
	if !begun || warned || now.Before(end.Add(-noticeFor(end.Sub(start)))) {
		return nil
	}
	state, err := sources.openCurrent(ctx, d.sourceOf(r))
	if err != nil || !slices.ContainsFunc(r.Revision.Reversible(), func(c quota.Change) bool { return hasValue(state, c) }) {
		return nil //nolint:nilerr // the source is watched until it can be read
	}
	return d.saveStep(ctx, r, storage.Step{Action: storage.EndNear})
}

// noticeFor is how long before its end an owner is told: a day, or half of a time that is no longer than that.
func noticeFor(lifetime time.Duration) time.Duration {
	if lifetime <= calendar.Day {
		return lifetime / 2
	}
	return calendar.Day
}

func (d *Desk) saveStep(ctx context.Context, r storage.Request, step storage.Step) error {
	return d.Store.Update(ctx, func(tx *storage.Tx) error { return advance(tx, &r, step) })
}

// reachEnd first has a patch withdrawn that is still out. Only then is it known whether that was merged.
func (d *Desk) reachEnd(ctx context.Context, sources *sourceCache, r storage.Request) error {
	chain, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Request, error) { return withExtended(tx, r.ID) })
	if err != nil {
		return err
	}
	if len(chain[0].Steps) != len(r.Steps) {
		return storage.ErrChanged
	}
	first := chain[len(chain)-1]
	if couldStillMerge(first) {
		first.State = storage.Expired
		return d.saveStep(ctx, first, storage.Step{Note: "its time is up, and it has not been merged or carried out"})
	}
	if first.Delivery.Withdrawal.Due() {
		return nil
	}
	source := d.sourceOf(r)
	state, err := sources.openCurrent(ctx, source)
	if err != nil {
		return d.postponeEnd(ctx, r, "its source cannot be read ("+err.Error()+")")
	}
	followed, err := storage.Read(ctx, d.Store, (*storage.Tx).FollowedRequests)
	if err != nil {
		return err
	}
	neighbours := slices.DeleteFunc(followed, func(other storage.Request) bool { return other.ID == r.ID || other.Source != r.Source })
	if obstacle := obstacleToEnd(state, r, neighbours); obstacle != "" {
		return d.postponeEnd(ctx, r, obstacle)
	}
	return d.storeEnd(ctx, state, chain, neighbours)
}

// obstacleToEnd is empty unless a limit cannot be seen, or an approved request is about to change it. One that nobody
// has approved holds nothing up, or asking again and again would keep a raise for ever.
func obstacleToEnd(state platform.State, r storage.Request, neighbours []storage.Request) string {
	for _, c := range r.Revision.Reversible() {
		if now := state.Observe(c); !now.Known && !now.ScopeGone {
			return "its source shows no value for " + prose.Plain{}.Line(answer.LimitName(c))
		}
		for _, other := range neighbours {
			_, sharesLimit := quota.ByTarget(other.Revision.Changes)[c.Target()]
			if sharesLimit && (other.State == storage.Approved || other.State == storage.Opened) {
				return fmt.Sprintf("%s is about to change the same limit", other.ID)
			}
		}
	}
	return ""
}

// postponeEnd tells once what an end is waiting for.
func (d *Desk) postponeEnd(ctx context.Context, r storage.Request, cause string) error {
	const patience = 5 * time.Minute // a source may be just starting, or out of reach for a moment
	end, hasEnd := r.EndsAt()
	_, told := r.Last(storage.EndPostponed)
	if told || !hasEnd || d.Store.Now().Sub(end) < patience {
		return nil
	}
	return d.saveStep(ctx, r, storage.Step{Action: storage.EndPostponed, Note: cause})
}

// endNotice adds to the notice of a request's end what is running above its old values.
func (d *Desk) endNotice(ctx context.Context, r storage.Request) prose.Message {
	source := d.sourceOf(r)
	var above prose.Message
	if state, err := d.openCurrent(ctx, source); err == nil {
		v := d.member(source, r.Requester).Viewer
		v.Reviewer = !r.Revision.Partial
		above = runningAbove(state, r, v)
	}
	return notify.EndNotice(d.View(r), above, source.ownersOf(r.Revision.Scope))
}
