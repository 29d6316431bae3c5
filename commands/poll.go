package commands

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// Poll asks the sites what has become of a request's pull request and ticket. A site that cannot be asked is told of
// once, at a refusal or after an hour, and is asked again all the same.
func (d *Desk) Poll(ctx context.Context, id storage.RequestID) error {
	const patience = time.Hour
	r, _, err := d.request(ctx, id.String())
	if err != nil {
		return err
	}
	save := func(step *storage.Step) error {
		return d.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error {
			// The request may have been cancelled while the site was asked, and its withdrawal must not be overwritten.
			now, err := tx.Request(r.ID)
			if err != nil || now.Delivery.Withdrawal != nil {
				return err
			}
			if err := tx.SetDelivery(r); err != nil || step == nil {
				return err
			}
			return advance(tx, &r, *step)
		})
	}
	var failure error
	for _, look := range []func(context.Context, *storage.Request) (*storage.Step, error){d.pollPatch, d.pollTicket} {
		if r.State != storage.Opened && r.State != storage.Live {
			return nil
		}
		step, err := look(ctx, &r)
		if failure = cmp.Or(failure, err); step != nil {
			if err := save(step); err != nil {
				return err
			}
		}
	}
	since, now := &r.Delivery.UnseenSince, d.Store.Now()
	if failure == nil {
		*since = time.Time{}
		return save(nil)
	}
	*since = cmp.Or(*since, now)
	_, passes := errors.AsType[*notify.PassingError](failure)
	if told, wasTold := r.Last(storage.Unreachable); (!passes || now.Sub(*since) >= patience) && (!wasTold || told.At.Before(*since)) {
		return save(&storage.Step{Action: storage.Unreachable, Note: failure.Error()})
	}
	return save(nil)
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
	switch pull.Fate = fate; {
	case fate == storage.Accepted:
		return &storage.Step{Action: storage.Merged, Note: d.mergedOtherwise(ctx, *r)}, nil
	case r.State == storage.Live:
		return &storage.Step{Action: storage.Dropped}, nil
	default:
		r.State = storage.Closed
		return &storage.Step{Note: "its " + pull.Noun + " was closed without being merged"}, nil
	}
}

// mergedOtherwise is empty unless the file is known to lack the approved values, as after a person's push.
func (d *Desk) mergedOtherwise(ctx context.Context, r storage.Request) string {
	if p, err := d.open(ctx, d.sourceOf(r), false); err == nil {
		if _, err := d.planPatch(ctx, p, &r.Revision); err == nil {
			return "the file on the default branch does not have the approved values"
		}
	}
	return ""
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
	if ticket.Fate = fate; fate != storage.Rejected || r.State == storage.Live {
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
		for _, r := range requests {
			if patch, ticket := r.Delivery.Patch, r.Delivery.Ticket; patch != nil && patch.ID == id || ticket != nil && ticket.ID == id {
				err = errors.Join(err, tx.Poll(r.ID))
			}
		}
		return err
	})
}
