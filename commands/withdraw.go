package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// Withdraw takes back what a request had opened when it was cancelled, denied or expired, and does nothing to any
// other. An error means that it must be called again. The caller must have claimed the request.
func (d *Desk) Withdraw(ctx context.Context, id storage.RequestID) error {
	r, _, err := d.request(ctx, id.String())
	if err != nil || !r.Delivery.Withdrawal.Due() {
		return err
	}
	w := &withdrawing{Desk: d, request: r, Withdrawal: r.Delivery.Withdrawal}
	// One site's outage does not hold up the other.
	patchErr := w.finish(ctx, w.patchPart())
	ticketErr := w.finish(ctx, w.ticketPart())
	failure := patchErr
	if failure == nil {
		failure = ticketErr
	}
	delayed := failure != nil && ctx.Err() == nil && d.Store.Now().Sub(w.Since) >= time.Minute
	if delayed && w.Delay == "" {
		w.Delay = failure.Error()
	}
	return errors.Join(failure, w.save(ctx))
}

// withdrawing is one attempt at a withdrawal.
type withdrawing struct {
	*Desk
	*storage.Withdrawal
	request storage.Request
}

// outletPart is the patch or the ticket, with the calls of the place that has it.
type outletPart struct {
	*storage.WithdrawalPart
	noun     string
	outlet   storage.OutletName
	attempt  storage.Attempt
	item     *storage.Item
	find     func(context.Context, notify.Proposal) (*storage.Item, error)
	withdraw func(context.Context, notify.Retraction) ([]storage.Withdrawn, error)
}

func outletOf(item *storage.Item, attempt storage.Attempt) storage.OutletName {
	if item != nil {
		return item.Outlet
	}
	return attempt.Outlet
}

func (w *withdrawing) patchPart() outletPart {
	delivery := w.request.Delivery
	outlet := outletOf(delivery.Patch, delivery.PatchAttempt)
	if w.request.Revision.Patch == nil {
		outlet = "" // it has become a ticket since, and so has no pull request
	}
	forge := w.forge(outlet)
	item := cmp.Or(delivery.Patch, delivery.PatchAttempt.Unfinished)
	return outletPart{&w.Patch, "pull request", outlet, delivery.PatchAttempt, item, forge.FindPatch, forge.WithdrawPatch}
}

func (w *withdrawing) ticketPart() outletPart {
	delivery := w.request.Delivery
	outlet := outletOf(delivery.Ticket, delivery.TicketAttempt)
	tracker := w.tracker(outlet)
	return outletPart{&w.Ticket, "ticket", outlet, delivery.TicketAttempt, delivery.Ticket, tracker.FindTicket, tracker.WithdrawTicket}
}

func (w *withdrawing) save(ctx context.Context) error {
	return w.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error { return tx.SetDelivery(w.request) })
}

// finish gives up on a part when its site refuses, or has been down for a day. Then it is for a person to do.
func (w *withdrawing) finish(ctx context.Context, part outletPart) error {
	const patience = 24 * time.Hour
	if part.Done {
		return nil
	}
	items, err := w.try(ctx, &part)
	if err != nil && mayPass(ctx, err) && w.Store.Now().Sub(w.Since) < patience {
		return err
	}
	if err != nil {
		stuck := storage.Withdrawn{Noun: part.noun, Disposal: storage.Stuck, Trouble: err.Error()}
		if part.item != nil {
			stuck.Noun = cmp.Or(part.item.Noun, "file")
			stuck.At = part.item.At
		}
		items = []storage.Withdrawn{stuck}
	}
	part.Done = true
	part.Items = items
	if part.WithdrawalPart == &w.Patch && part.outlet == "" && part.item != nil {
		w.Applied = w.isApplied(ctx)
	}
	if part.WithdrawalPart == &w.Patch && part.outlet != "" && part.item != nil {
		w.watchPull(*part.item, part.outlet, items[0].Disposal)
	}
	return nil
}

// watchPull has polls notice a reopening. A merge is left for them to find, since they store its step.
func (w *withdrawing) watchPull(pull storage.Item, outlet storage.OutletName, disposal storage.Disposal) {
	pull.Outlet = outlet
	_, isKnownMerged := w.request.Last(storage.Merged)
	switch {
	case disposal == storage.ClosedByBot || disposal == storage.AlreadyClosed:
		pull.Fate = storage.Rejected
	case !isKnownMerged:
		pull.Fate = storage.Pending
	}
	w.request.Delivery.Patch = &pull
}

func (w *withdrawing) try(ctx context.Context, part *outletPart) ([]storage.Withdrawn, error) {
	retraction := notify.NewRetraction(w.request, part.attempt)
	retraction.Item = part.item
	if part.outlet == "" {
		return part.withdraw(ctx, retraction)
	}
	if part.item == nil {
		found, err := part.find(ctx, retraction.Proposal)
		if err != nil {
			return nil, err
		}
		if found == nil {
			return nil, w.awaitSettling(part.outlet, part.attempt.UnsureAt)
		}
		part.item = found
		retraction.Item = found
	}
	if err := w.awaitSettling(part.outlet, part.UnsureAt); err != nil {
		return nil, err
	}
	part.UnsureAt = w.Store.Now()
	if err := w.save(ctx); err != nil {
		return nil, &notify.PassingError{Cause: err}
	}
	items, err := part.withdraw(ctx, retraction)
	part.UnsureAt = time.Time{}
	if outcomeUnknown(ctx, err) {
		part.UnsureAt = w.Store.Now()
	}
	return items, err
}

// awaitSettling is an error while a site may still be at work on a call whose answer never came.
func (d *Desk) awaitSettling(outlet storage.OutletName, unsureAt time.Time) error {
	wait := leftToSettle(unsureAt, d.Store.Now())
	if wait <= 0 {
		return nil
	}
	later := &storage.LaterError{After: wait, Cause: fmt.Errorf("%s may still be at work on an earlier attempt", outlet)}
	return &notify.PassingError{Cause: later}
}

// isApplied reports whether the checkout is known to have the patch's values. No server need have noticed that yet.
func (w *withdrawing) isApplied(ctx context.Context) bool {
	revision := w.request.Revision
	if revision.Patch == nil {
		return false
	}
	state, err := w.open(ctx, w.sourceOf(w.request))
	if err != nil {
		_, merged := w.request.Last(storage.Merged)
		return merged
	}
	_, err = w.planPatch(ctx, state, &revision)
	return errors.Is(err, errNothingToPatch)
}
