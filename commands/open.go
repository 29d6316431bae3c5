package commands

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Open hands an approved request to the forge or tracker, and does nothing to any other. If a value has changed since
// the approval, it opens nothing and sends the request back to review. The caller must have claimed the request.
func (d *Desk) Open(ctx context.Context, id storage.RequestID) error {
	r, source, err := d.request(ctx, id.String())
	if err != nil || r.State != storage.Approved {
		return err
	}
	step, err := d.deliver(ctx, source, &r)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return err // the next start tries again
	} else if err != nil {
		r.State, step = storage.Failed, storage.Step{Note: err.Error()}
	}
	return d.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error { return advance(tx, &r, step) })
}

func (d *Desk) deliver(ctx context.Context, source Source, r *storage.Request) (storage.Step, error) {
	p, err := d.open(ctx, source, false)
	if err != nil {
		return storage.Step{}, err
	}
	approved, now := r.Revision, r.Revision
	if now.Changes = rebased(p, approved.Changes); len(now.Changes) > 0 {
		err = d.plan(ctx, p, &now)
	}
	switch {
	case len(now.Changes) == 0 || errors.Is(err, errNothingToPatch):
		r.State = storage.Closed
		return storage.Step{Note: "someone has made the change already, so nothing was opened"}, nil
	case err != nil:
		return storage.Step{}, err
	case !sameEffect(approved, now):
		now.Number, now.Author, now.CounterOffer = now.Number+1, "", false
		r.Revision, r.State = now, storage.Proposed
		return storage.Step{Action: storage.Returned, Note: "a value had changed since the approval"}, nil
	}
	// The same edits, but on the file's present lines.
	r.Revision = now
	var places []string
	for _, proposal := range notify.Proposals(*r) {
		open := d.Tracker.OpenTicket
		if proposal.Patch != nil {
			open = d.Forge.OpenPatch
		}
		place, err := open(ctx, proposal)
		if err != nil {
			return storage.Step{}, err
		}
		places = append(places, place)
	}
	r.State = storage.Opened
	return storage.Step{Note: strings.Join(places, " and ")}, nil
}

// rebased gives each change the platform's present value as its old one, and drops those that have been overtaken.
// A change that is live already stays as it is: sites may deploy first and patch afterwards.
func rebased(p platform, changes []quota.Change) []quota.Change {
	var kept []quota.Change
	for _, c := range changes {
		if value, known := p.current(c); known && value != c.New && c.Kind != quota.MachineSize {
			if c.MetBy(value) {
				continue
			}
			c.Old = value
		}
		kept = append(kept, c)
	}
	return kept
}

// sameEffect reports whether two revisions change the same values, from and to the same, in the same place.
func sameEffect(a, b storage.Revision) bool {
	if (a.Patch == nil) != (b.Patch == nil) || !slices.Equal(a.Changes, b.Changes) || !slices.Equal(a.Ticket, b.Ticket) {
		return false
	}
	return a.Patch == nil || a.Patch.File == b.Patch.File && a.Patch.Repository == b.Patch.Repository && slices.Equal(a.Patch.Edits, b.Patch.Edits)
}
