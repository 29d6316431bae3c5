package commands

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// Poll asks the sites what has become of a request's pull requests and ticket. A site that cannot be asked is told of
// once, at a refusal or after an hour, and is asked again all the same.
func (d *Desk) Poll(ctx context.Context, id storage.RequestID) error {
	r, _, err := d.request(ctx, id.String())
	if err != nil {
		return err
	}
	// The request's own job is at work on the delivery then.
	if r.State == storage.Approved || r.Delivery.Withdrawal.Due() || r.Delivery.Mending.Due() {
		return nil
	}
	p := &polling{Desk: d, Request: r, stored: r.Delivery.Digest()}
	err = p.run(ctx)
	if errors.Is(err, storage.ErrChanged) {
		return storage.ErrMore
	}
	return err
}

// polling is one look at what a request has opened.
type polling struct {
	*Desk
	storage.Request
	stored storage.Digest // of the Delivery, as this poll last read or wrote it

	seen         *storage.Item // the pull request, if the site has just shown it
	needsMending bool
}

func (p *polling) run(ctx context.Context) error {
	var failure error // the first; one site's outage does not hold up the other
	for _, look := range []func(context.Context) (*storage.Step, error){p.lookAtPatch, p.lookAtTicket, p.lookAtFormer, p.lookAtFile} {
		step, err := look(ctx)
		if failure == nil {
			failure = err
		}
		if step == nil {
			continue
		}
		if err := p.save(ctx, step); err != nil {
			return err
		}
	}
	now := p.Store.Now()
	if p.needsMending {
		p.Delivery.Mending.DueSince = now
	}
	if failure == nil || !p.awaitsNews() {
		p.Delivery.UnseenSince = time.Time{}
		return p.save(ctx, nil)
	}
	if p.Delivery.UnseenSince.IsZero() {
		p.Delivery.UnseenSince = now
	}
	return p.save(ctx, unreachableStep(p.Request, failure, now))
}

// awaitsNews is false when only what is closed is looked at, where an outage is not worth a message.
func (p *polling) awaitsNews() bool {
	return p.IsUnderWay() && (p.Delivery.Patch.Followed() || p.WatchesTicket(p.Store.Now()))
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

// save stores the delivery, and the step if there is one. The error is storage.ErrChanged if anything has happened to
// the request while the site was asked, such as a cancellation.
func (p *polling) save(ctx context.Context, step *storage.Step) error {
	return p.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error {
		now, err := tx.Request(p.ID)
		if err != nil {
			return err
		}
		if len(now.Steps) != len(p.Steps) || now.Delivery.Digest() != p.stored {
			return storage.ErrChanged
		}
		if err := storeDelivery(tx, &p.Request, step); err != nil {
			return err
		}
		p.stored = p.Delivery.Digest()
		if p.Delivery.Mending.Due() {
			return tx.Mend(p.ID)
		}
		return nil
	})
}

func (p *polling) lookAtPatch(ctx context.Context) (*storage.Step, error) {
	if !p.WatchesPatch(p.Store.Now()) {
		return nil, nil
	}
	pull := p.Delivery.Patch
	now, err := p.pull(ctx, p.Revision.Patch.Repository, *pull)
	if err != nil {
		return nil, err
	}
	p.seen = &now
	if now.Fate == pull.Fate {
		return nil, nil
	}
	if now.Fate == storage.Rejected && p.Delivery.Mending.Closing != "" && p.AwaitsMerge() {
		p.needsMending = true // it may be the bot that has closed it
		return nil, nil
	}
	_, wasMerged := p.Last(storage.Merged)
	isWanted := p.IsUnderWay() && !wasMerged && !p.IsDropped()
	switch {
	case now.Fate != storage.Rejected && !isWanted:
		return p.patchIsBack(ctx, now.Fate)
	case !isWanted:
		pull.Fate = now.Fate
		p.Delivery.Withdrawal.NoteFate(now.Fate)
		return nil, nil
	}
	pull.Fate = now.Fate
	switch {
	case now.Fate == storage.Accepted:
		return p.mergedStep(ctx), nil
	case p.State == storage.Live:
		return &storage.Step{Action: storage.Dropped}, nil
	default:
		p.State = storage.Closed
		return &storage.Step{Caveat: storage.TurnedDown, Note: "its " + pull.Noun + " was closed without being merged"}, nil
	}
}

func (p *polling) pull(ctx context.Context, repository string, item storage.Item) (storage.Item, error) {
	host, err := p.pullHost(item.Outlet)
	if err != nil {
		return storage.Item{}, err
	}
	return host.Pull(ctx, repository, item.ID)
}

func (p *polling) mergedStep(ctx context.Context) *storage.Step {
	if p.lacksValues(ctx, p.Request) {
		const note = "the file on the default branch does not have the approved values"
		return &storage.Step{Action: storage.Merged, Caveat: storage.ValuesMissing, Note: note}
	}
	return &storage.Step{Action: storage.Merged}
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

// lookAtFile finds out whether the pull request may be out of date. What to do about that is for Mend to decide.
func (p *polling) lookAtFile(ctx context.Context) (*storage.Step, error) {
	if p.seen == nil || !p.AwaitsMerge() {
		return nil, nil
	}
	m := &p.Delivery.Mending
	host, err := p.pullHost(p.Delivery.Patch.Outlet)
	if err != nil {
		return nil, err
	}
	file, err := host.FileState(ctx, *p.Revision.Patch, m.Seen)
	if err != nil {
		return nil, err
	}
	now := p.Store.Now()
	changed := file.Text != m.Seen.Text
	m.Seen = file
	if changed {
		m.ConflictSince = time.Time{} // the site has to check again
	}
	switch {
	case p.seen.Mergeability == storage.Mergeable:
		m.ConflictSince = time.Time{}
		m.ConflictHandled = false
	case p.seen.Mergeability == storage.Conflicting && m.ConflictSince.IsZero():
		m.ConflictSince = now
	}
	isDue := p.seen.Mergeability == storage.Conflicting && m.HasNewConflict(now)
	if !m.RetryAt.IsZero() {
		isDue = !now.Before(m.RetryAt)
	}
	p.needsMending = p.needsMending || changed || isDue
	return nil, nil
}

func (p *polling) lookAtTicket(ctx context.Context) (*storage.Step, error) {
	if !p.WatchesTicket(p.Store.Now()) {
		return nil, nil
	}
	ticket := p.Delivery.Ticket
	fate, err := p.tracker(ticket.Outlet).TicketFate(ctx, ticket.ID)
	if err != nil || fate == ticket.Fate {
		return nil, err
	}
	if ticket.Fate == storage.Rejected {
		return p.ticketIsBack(ctx, fate)
	}
	ticket.Fate = fate
	if fate != storage.Rejected || p.State == storage.Live {
		return &storage.Step{Action: storage.TicketClosed}, nil
	}
	p.State = storage.Closed
	return &storage.Step{Caveat: storage.TurnedDown, Note: "its " + ticket.Noun + " was turned down"}, nil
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
			isFormer := slices.ContainsFunc(r.Delivery.Former, func(f storage.FormerPull) bool { return f.ID == id })
			if !isFormer && !hasID(r.Delivery.Patch, id) && !hasID(r.Delivery.Ticket, id) {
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
