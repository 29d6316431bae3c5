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
	if err != nil || !stillStands(state, r) {
		return nil //nolint:nilerr // the source is watched until it can be read
	}
	return d.store(ctx, r, storage.Step{Action: storage.EndNear})
}

// noticeFor is how long before its end an owner is told: a day, or half of a time that is no longer than that.
func noticeFor(lifetime time.Duration) time.Duration {
	if lifetime <= calendar.Day {
		return lifetime / 2
	}
	return calendar.Day
}

func (d *Desk) store(ctx context.Context, r storage.Request, step storage.Step) error {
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
		return d.store(ctx, first, storage.Step{Note: "its time is up, and it has not been merged or carried out"})
	}
	if first.Delivery.Withdrawal.Due() {
		return nil
	}
	source := d.sourceOf(r)
	state, err := sources.openCurrent(ctx, source)
	if err != nil {
		return d.postponeEnd(ctx, r, "its source cannot be read ("+err.Error()+")")
	}
	obstacle, err := d.obstacleToEnd(ctx, state, r)
	if err != nil {
		return err
	}
	if obstacle != "" {
		return d.postponeEnd(ctx, r, obstacle)
	}
	return d.storeEnd(ctx, state, chain)
}

// postponeEnd tells once what an end is waiting for.
func (d *Desk) postponeEnd(ctx context.Context, r storage.Request, cause string) error {
	const patience = 5 * time.Minute // a source may be just starting, or out of reach for a moment
	end, hasEnd := r.EndsAt()
	_, told := r.Last(storage.EndPostponed)
	if told || !hasEnd || d.Store.Now().Sub(end) < patience {
		return nil
	}
	return d.store(ctx, r, storage.Step{Action: storage.EndPostponed, Note: cause})
}

// obstacleToEnd is empty unless a limit cannot be seen, or a later request has yet to show what becomes of it. One
// that nobody has approved holds nothing up, or asking again and again would keep a raise for ever.
func (d *Desk) obstacleToEnd(ctx context.Context, state platform.State, r storage.Request) (string, error) {
	for _, c := range r.Revision.Reversible() {
		if now := state.Observe(c); !now.Known && !now.ScopeGone {
			return "its source shows no value for " + prose.Plain{}.Line(answer.LimitName(c)), nil
		}
	}
	followed, err := storage.Read(ctx, d.Store, (*storage.Tx).FollowedRequests)
	targets := quota.ByTarget(r.Revision.Reversible())
	for _, other := range followed {
		sharesLimit := other.Source == r.Source && slices.ContainsFunc(other.Revision.Changes, func(c quota.Change) bool {
			_, shared := targets[c.Target()]
			return shared
		})
		underWay := other.State == storage.Approved || other.State == storage.Opened
		standsOnTop := other.AwaitsEnd() && !other.State.Open() && tookEffectAfter(other, r)
		if other.ID != r.ID && sharesLimit && (underWay || standsOnTop) {
			return fmt.Sprintf("%s changes the same limit, and is not done with it", other.ID), nil
		}
	}
	return "", err
}

// tookEffectAfter reports whether one request's values were set on top of another's. Ids do not tell, as an extension
// has a later one than its values.
func tookEffectAfter(r, other storage.Request) bool {
	below := quota.ByTarget(other.Revision.Changes)
	_, begun := r.TookEffectAt()
	return begun && slices.ContainsFunc(r.Revision.Changes, func(c quota.Change) bool {
		under, shared := below[c.Target()]
		startsFromIt := c.Old == under.New && c.From == under.To
		goesBack := c.New == under.Old && c.To == under.From
		return shared && startsFromIt && (!goesBack || r.ID > other.ID)
	})
}

// storeEnd closes a request and those that it has extended, and files their return if there is anything to put back.
func (d *Desk) storeEnd(ctx context.Context, state platform.State, chain []storage.Request) error {
	r, first := chain[0], chain[len(chain)-1]
	step := storage.Step{Action: storage.Ended}
	reversed := reversedChanges(r)
	others := otherValues(state, r.Revision.Reversible())
	_, replaced := r.Last(storage.Replaced)
	scopeGone := slices.ContainsFunc(reversed, func(c quota.Change) bool { return state.Observe(c).ScopeGone })
	_, begun := r.TookEffectAt()
	neverApplied := !begun && !mayBeInFile(first) && !stillStands(state, r)
	var back storage.Request
	switch {
	case neverApplied || scopeGone || hasAllValues(state, reversed) && (replaced || !mayBeInFile(first)):
		step.Caveat = storage.ValuesGone
	case len(others) > 0:
		step.Caveat = storage.ValuesChanged
		step.Note = notify.BothValues(others)
	default:
		back = returnOf(r)
		if err := d.prepareReversal(ctx, back, state, &back.Revision); err != nil {
			return err
		}
	}
	return d.Store.Update(ctx, func(tx *storage.Tx) error {
		if err := closeExtended(tx, chain[1:]); err != nil {
			return err
		}
		if step.Caveat == "" {
			if err := advance(tx, &back, storage.Step{}); err != nil {
				return err
			}
			step.Note = back.ID.String() + " puts the old values back"
		}
		r.State = endedState(r.State)
		return advance(tx, &r, step)
	})
}

func closeExtended(tx *storage.Tx, extended []storage.Request) error {
	for _, r := range extended {
		r.State = endedState(r.State)
		if err := advance(tx, &r, storage.Step{Action: storage.Ended, Caveat: storage.ValuesGone}); err != nil {
			return err
		}
	}
	return nil
}

// endedState leaves alone a state that says how a request was called off.
func endedState(state storage.State) storage.State {
	if state == storage.Opened || state == storage.Live || state == storage.MergedOnly {
		return storage.Closed
	}
	return state
}

// returnOf is approved already, and is its requester's, so that they are told of each step where they asked.
func returnOf(r storage.Request) storage.Request {
	back := storage.Request{Source: r.Source, Requester: r.Requester, Accounts: r.Accounts, Place: r.Place, State: storage.Approved}
	back.Revision = sequelOf(r, storage.Return, reversedChanges(r))
	back.Revision.Number = 1
	back.Revision.Sequel.ApprovedBy = r.ApprovedBy()
	return back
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
