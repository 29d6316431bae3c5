package commands

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// Poll asks the sites what has become of a request's pull request and ticket.
func (d *Desk) Poll(ctx context.Context, id storage.RequestID) error {
	return errors.Join(d.pollOne(ctx, id, d.pollPatch), d.pollOne(ctx, id, d.pollTicket))
}

// pollOne stores the step that look finds, if any. A site that refuses is told of once, and asked again all the same.
func (d *Desk) pollOne(ctx context.Context, id storage.RequestID, look func(context.Context, *storage.Request) (*storage.Step, error)) error {
	r, _, err := d.request(ctx, id.String())
	if err != nil || r.State != storage.Opened && r.State != storage.Live {
		return err
	}
	step, err := look(ctx, &r)
	if _, passes := errors.AsType[*notify.PassingError](err); passes || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	} else if err != nil && !slices.ContainsFunc(r.Steps, func(s storage.Step) bool { return s.Note == err.Error() }) {
		step = &storage.Step{Action: storage.Unreachable, Note: err.Error()}
	}
	if step == nil {
		return nil
	}
	return d.Store.Update(ctx, func(tx *storage.Tx) error { return cmp.Or(tx.SetDelivery(r), advance(tx, &r, *step)) })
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
			return "the file does not have the approved values"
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
	if ticket.Fate = fate; fate == storage.Accepted || r.State == storage.Live {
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
