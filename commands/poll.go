package commands

import (
	"context"
	"errors"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// Poll asks the sites what has become of a request's pull request and ticket. A site that cannot be asked is told of
// once, at a refusal or after an hour, and is asked again all the same.
func (d *Desk) Poll(ctx context.Context, id storage.RequestID) error {
	r, _, err := d.request(ctx, id.String())
	if err != nil {
		return err
	}
	var failure error // the first; one site's outage does not hold up the other
	for _, poll := range []func(context.Context, *storage.Request) (*storage.Step, error){d.pollPatch, d.pollTicket} {
		if r.State != storage.Opened && r.State != storage.Live {
			return nil
		}
		step, err := poll(ctx, &r)
		if failure == nil {
			failure = err
		}
		if step == nil {
			continue
		}
		if err := d.savePoll(ctx, &r, step); err != nil {
			return err
		}
	}
	if failure == nil {
		r.Delivery.UnseenSince = time.Time{}
		return d.savePoll(ctx, &r, nil)
	}
	now := d.Store.Now()
	if r.Delivery.UnseenSince.IsZero() {
		r.Delivery.UnseenSince = now
	}
	return d.savePoll(ctx, &r, unreachableStep(r, failure, now))
}

// unreachableStep is nil if this outage has been told of, or may yet pass.
func unreachableStep(r storage.Request, failure error, now time.Time) *storage.Step {
	const patience = time.Hour
	since := r.Delivery.UnseenSince
	_, passes := errors.AsType[*notify.PassingError](failure)
	if passes && now.Sub(since) < patience {
		return nil
	}
	told, wasTold := r.Last(storage.Unreachable)
	if wasTold && !told.At.Before(since) {
		return nil
	}
	return &storage.Step{Action: storage.Unreachable, Note: failure.Error()}
}

// savePoll stores a request's delivery, and the step if there is one.
func (d *Desk) savePoll(ctx context.Context, r *storage.Request, step *storage.Step) error {
	return d.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error {
		now, err := tx.Request(r.ID)
		if err != nil {
			return err
		}
		// The request may have been cancelled while the site was asked, and its withdrawal must not be overwritten.
		if now.Delivery.Withdrawal != nil {
			return nil
		}
		if err := tx.SetDelivery(*r); err != nil {
			return err
		}
		if step == nil {
			return nil
		}
		return advance(tx, r, *step)
	})
}

func (d *Desk) pollPatch(ctx context.Context, r *storage.Request) (step *storage.Step, err error) {
	pull := r.Delivery.Patch
	if !pull.Followed() {
		return nil, nil
	}
	fate, err := d.forge(pull.Outlet).PatchFate(ctx, r.Revision.Patch.Repository, pull.ID)
	if err != nil || fate == storage.Pending {
		return nil, err
	}
	pull.Fate = fate
	switch {
	case fate == storage.Accepted && d.lacksValues(ctx, *r):
		const note = "the file on the default branch does not have the approved values"
		return &storage.Step{Action: storage.Merged, Caveat: storage.ValuesMissing, Note: note}, nil
	case fate == storage.Accepted:
		return &storage.Step{Action: storage.Merged}, nil
	case r.State == storage.Live:
		return &storage.Step{Action: storage.Dropped}, nil
	default:
		r.State = storage.Closed
		return &storage.Step{Note: "its " + pull.Noun + " was closed without being merged"}, nil
	}
}

// lacksValues reports whether a request's file is known to lack the approved values, as after a person's push.
func (d *Desk) lacksValues(ctx context.Context, r storage.Request) bool {
	state, err := d.open(ctx, d.sourceOf(r))
	if err != nil {
		return false
	}
	_, err = d.planPatch(ctx, state, &r.Revision)
	return err == nil
}

// pollTicket leaves alone a ticket that only goes beside a patch.
func (d *Desk) pollTicket(ctx context.Context, r *storage.Request) (step *storage.Step, err error) {
	ticket := r.Delivery.Ticket
	if !ticket.Followed() || len(r.Revision.Ticket) == 0 {
		return nil, nil
	}
	fate, err := d.tracker(ticket.Outlet).TicketFate(ctx, ticket.ID)
	if err != nil || fate == storage.Pending {
		return nil, err
	}
	ticket.Fate = fate
	if fate != storage.Rejected || r.State == storage.Live {
		return &storage.Step{Action: storage.TicketClosed}, nil
	}
	r.State = storage.Closed
	return &storage.Step{Note: "its " + ticket.Noun + " was turned down"}, nil
}

// Notice has the requests polled now whose pull request or ticket has an id. A webhook says no more than that: what
// became of it is asked of the site.
func (d *Desk) Notice(ctx context.Context, id string) error {
	return d.Store.Update(ctx, func(tx *storage.Tx) error {
		requests, err := tx.PolledRequests()
		if err != nil {
			return err
		}
		for _, r := range requests {
			if !hasID(r.Delivery.Patch, id) && !hasID(r.Delivery.Ticket, id) {
				continue
			}
			if err := tx.Poll(r.ID); err != nil {
				return err
			}
		}
		return nil
	})
}

func hasID(item *storage.Item, id string) bool { return item != nil && item.ID == id }
