package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Open hands an approved request to the forge or tracker, and does nothing to any other. If a value has changed since
// the approval, it opens nothing and sends the request back to review. An error means that it must be called again.
// The caller must have claimed the request.
func (d *Desk) Open(ctx context.Context, id storage.RequestID) error {
	r, source, err := d.request(ctx, id.String())
	if err != nil || r.State != storage.Approved {
		return err
	}
	o := &opening{Desk: d, source: source, ProposalView: notify.ProposalView{Request: r}}
	switch r.Revision.Sequel.Kind {
	case storage.Extension:
		return d.extend(ctx, r)
	case storage.Undo:
		isOutdated, err := d.isOutdatedUndo(ctx, r.Revision)
		if err != nil {
			return err
		}
		if isOutdated {
			o.State = storage.Closed
			note := fmt.Sprintf("it would bring back a value whose time has ended meanwhile; write \"undo %s\" again", r.Revision.Sequel.Of)
			return o.storeStep(ctx, storage.Step{Note: note})
		}
		if err := d.callOffUndone(ctx, r); err != nil {
			return err
		}
	}
	step, err := o.run(ctx)
	if err != nil {
		if later := d.retry(ctx, r, err); later != nil {
			return errors.Join(later, d.tellDelay(ctx, r, err))
		}
		step = o.giveUp(err)
	}
	err = o.storeStep(ctx, step)
	if _, taken := errors.AsType[*storage.TakenError](err); taken { // by a value that only its new revision has
		step = o.giveUp(err)
		o.Revision = r.Revision
		return o.storeStep(ctx, step)
	}
	return err
}

// storeStep works on a copy of the request, so that a failure leaves the attempt as it was.
func (o *opening) storeStep(ctx context.Context, step storage.Step) error {
	return o.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error {
		r := o.Request
		if err := advance(tx, &r, step); err != nil {
			return err
		}
		return tx.SetDelivery(r)
	})
}

// giveUp fails the request, unless its pull request exists and only trouble that should have passed keeps the labels
// or the reviewers from it.
func (o *opening) giveUp(cause error) storage.Step {
	attempt := &o.Delivery.PatchAttempt
	if _, passes := errors.AsType[*notify.PassingError](cause); passes && attempt.Unfinished != nil {
		pull := attempt.Unfinished
		pull.Outlet = attempt.Outlet
		pull.Remarks = []string{notify.Unable("add all of its labels and reviewers", cause.Error())}
		o.Delivery.Patch = pull
		attempt.Unfinished = nil
		attempt.UnsureAt = time.Time{}
		return o.opened()
	}
	o.State = storage.Failed
	return storage.Step{Note: cause.Error()}
}

// retry is nil once a failure is for people to hear of: it will not pass, or has not for too long.
func (d *Desk) retry(ctx context.Context, r storage.Request, failure error) error {
	const forAnOutage, forARateLimit = 10 * time.Minute, 70 * time.Minute
	waited := d.waited(r)
	if later, is := errors.AsType[*storage.LaterError](failure); is && waited < forARateLimit {
		// Back within a minute, or the card would not show a cancellation meanwhile.
		return &storage.LaterError{After: min(later.After, time.Minute), Cause: failure}
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return failure
	}
	if mayPass(ctx, failure) && waited < forAnOutage {
		return failure
	}
	return nil
}

// mayPass reports whether a call that has failed could work at another time.
func mayPass(ctx context.Context, failure error) bool {
	_, passes := errors.AsType[*notify.PassingError](failure)
	return passes || ctx.Err() != nil
}

// waited is the time since a request became due to be opened.
func (d *Desk) waited(r storage.Request) time.Duration {
	due, _ := r.Last(storage.Action(storage.Approved), storage.Outdated)
	return d.Store.Now().Sub(due.At)
}

// tellDelay speaks up once, when a fault has lasted longer than people would wait without a word.
func (d *Desk) tellDelay(ctx context.Context, r storage.Request, cause error) error {
	if d.waited(r) < time.Minute {
		return nil
	}
	told := r.Steps[len(r.Steps)-1].Action == storage.Delayed
	if told || errors.Is(ctx.Err(), context.Canceled) {
		return nil
	}
	return d.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error {
		return advance(tx, &r, storage.Step{Action: storage.Delayed, Note: cause.Error()})
	})
}

// opening is one attempt at a request.
type opening struct {
	*Desk
	notify.ProposalView
	source Source
	state  platform.State
}

// isOut reports whether an item is on a site. One in a folder is simply written again.
func isOut(item *storage.Item) bool { return item != nil && item.Outlet != "" }

func (o *opening) run(ctx context.Context) (step storage.Step, err error) {
	const mostTries = 5
	o.state, err = o.open(ctx, o.source)
	if err != nil {
		return step, err
	}
	incident, err := storage.Read(ctx, o.Store, func(tx *storage.Tx) (storage.Incident, error) { return tx.Incident(o.Incident) })
	if err == nil {
		o.Evidence = &incident
	}
	// Both are looked for, so that a pull request is known of even if the tracker fails.
	ticketErr := o.findTicket(ctx)
	patchErr := o.findPatch(ctx)
	if ticketErr != nil {
		return step, ticketErr
	}
	if patchErr != nil {
		return step, patchErr
	}
	for try := 1; !o.allIsOut(); try++ {
		step, done, err := o.advanceOnce(ctx)
		switch {
		case errors.Is(err, notify.ErrBranchTaken) && try < mostTries:
			o.Delivery.PatchAttempt = storage.Attempt{}
		case errors.Is(err, notify.ErrStale) && try < mostTries: // the next try reads the file again
		case err != nil || o.State != storage.Approved:
			return step, err
		case done:
			return o.opened(), nil
		}
	}
	return o.opened(), nil
}

// allIsOut goes by the patch if there is one, since that is opened last.
func (o *opening) allIsOut() bool {
	if isOut(o.Delivery.Patch) {
		return true
	}
	return o.Revision.Patch == nil && isOut(o.Delivery.Ticket)
}

func (o *opening) opened() storage.Step {
	var places []string
	for _, item := range []*storage.Item{o.Delivery.Patch, o.Delivery.Ticket} {
		if item != nil {
			// What an earlier attempt opened may have been merged or closed since; the first poll tells of that.
			item.Fate = storage.Pending
			places = append(places, item.At)
		}
	}
	o.State = storage.Opened
	return storage.Step{Note: strings.Join(places, " and ")}
}

// advanceOnce checks the approval against the present, and then opens the ticket or the patch. A ticket on a site
// takes a turn of its own, since the patch may need its id.
func (o *opening) advanceOnce(ctx context.Context) (step storage.Step, done bool, err error) {
	approved := o.Revision
	if approved.Sequel.Kind == storage.Return {
		return o.advanceReturn(ctx)
	}
	now, file, err := o.replan(ctx)
	switch {
	case errors.Is(err, errNothingToPatch) && approved.Sequel.Kind == storage.Undo && slices.Equal(approved.Changes, now.Changes):
		return o.awaitDeployment(now), true, nil
	case len(now.Changes) == 0 || errors.Is(err, errNothingToPatch):
		o.State = storage.Closed
		return storage.Step{Note: "someone has made the change already, so no patch or ticket is needed"}, true, nil
	case err != nil:
		return step, false, err
	case isOut(o.Delivery.Ticket) && !coversTargets(approved.Ticket, now.Ticket):
		o.State = storage.Closed
		return storage.Step{Note: "its file can no longer be patched, and its ticket does not ask for those values; make a new request"}, true, nil
	case !sameEffect(approved, now):
		o.returnToReview(now)
		o.Revision = o.reweighed(ctx, o.Request, o.state)
		return storage.Step{Action: storage.Returned, Note: "a value or its file had changed since the approval"}, true, nil
	}
	o.Revision = now // the same edits, but on the file's present lines
	done, err = o.deliver(ctx, file)
	return step, done, err
}

// replan works the approved revision out again, on the live values and the file as they are now.
func (o *opening) replan(ctx context.Context) (now storage.Revision, file edited, err error) {
	now = o.Revision
	if isOut(o.Delivery.Ticket) {
		now.Task = o.Delivery.Ticket.ID
	}
	now.Changes = rebased(o.state, now.Changes)
	if len(now.Changes) > 0 {
		file, err = o.planTrusting(ctx, o.state, &now, func() bool { return o.onlyFileMoved(now) })
	}
	return now, file, err
}

// coversTargets reports whether each needed change is of a value that a filed one is of too.
func coversTargets(filed, needed []quota.Change) bool {
	targets := quota.ByTarget(filed)
	for _, c := range needed {
		if _, isFiled := targets[c.Target()]; !isFiled {
			return false
		}
	}
	return true
}

// returnToReview makes a revision of the bot's own, which nobody has approved.
func (o *opening) returnToReview(next storage.Revision) {
	next.Number++
	next.Author = ""
	next.CounterOffer = false
	next.Approvals = nil
	next.Remark = ""
	o.Revision = next
	o.State = storage.Proposed
}

// deliver opens the ticket and the patch. It stops after a ticket on a site, and is then not done.
func (o *opening) deliver(ctx context.Context, file edited) (done bool, err error) {
	hasPatch := o.Revision.Patch != nil
	if !hasPatch {
		o.Delivery.Patch = nil
	}
	needsTicket := len(o.Revision.Ticket) > 0 || hasPatch && o.Revision.Patch.WithTicket
	if needsTicket && !isOut(o.Delivery.Ticket) {
		if err := o.openTicket(ctx); err != nil {
			return false, err
		}
		if isOut(o.Delivery.Ticket) {
			return false, nil
		}
	}
	if !hasPatch {
		return true, nil
	}
	return true, o.openPatch(ctx, file)
}
