package commands

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// No site can tell a repeated call from a new one. So each call that creates something is stored first, with a mark,
// and until it is known what came of it, the mark is looked for before anything else is done.

// settling is how long a site may be at work on a call whose answer never came.
const settling = 30 * time.Second

func (o *opening) ticket() notify.Proposal {
	p := notify.TicketProposal(o.ProposalView)
	p.Mark = o.Delivery.TicketAttempt.Mark
	p.TriedAt = o.Delivery.TicketAttempt.FirstAt
	return p
}

func (o *opening) patch() notify.Proposal {
	where, _ := fileOf(o.state, o.Revision.Patched()[0].Scope)
	p := notify.PatchProposal(o.ProposalView, where.Conventions)
	p.Mark = o.Delivery.PatchAttempt.Mark
	p.TriedAt = o.Delivery.PatchAttempt.FirstAt
	p.BranchPrefix = cmp.Or(o.Delivery.PatchAttempt.BranchPrefix, p.BranchPrefix)
	for _, reviewer := range o.source.approvers(o.Request) {
		login, _ := o.People.ID(reviewer, where.Accounts)
		if login != "" && !slices.Contains(p.Reviewers, login) {
			p.Reviewers = append(p.Reviewers, login)
		}
	}
	return p
}

func (o *opening) findTicket(ctx context.Context) error {
	attempt := &o.Delivery.TicketAttempt
	if attempt.Mark == "" || isOut(o.Delivery.Ticket) {
		return nil
	}
	item, err := o.tracker(attempt.Outlet).FindTicket(ctx, o.ticket())
	if err != nil {
		return fmt.Errorf("look for an earlier attempt: %w", err)
	}
	return o.found(attempt, &o.Delivery.Ticket, item)
}

func (o *opening) findPatch(ctx context.Context) error {
	attempt := &o.Delivery.PatchAttempt
	if attempt.Mark == "" || o.Revision.Patch == nil {
		return nil
	}
	item, err := o.forge(o.Revision.Patch.Forge).FindPatch(ctx, o.patch())
	if err != nil {
		attempt.Unfinished = cmp.Or(item, attempt.Unfinished)
		return err
	}
	return o.found(attempt, &o.Delivery.Patch, item)
}

// leftToSettle is how long a site may still be at work on a call. One that lies far ahead is from before the clock was
// set back, and is not waited for.
func leftToSettle(calledAt, now time.Time) time.Duration {
	if calledAt.Sub(now) > settling {
		return 0
	}
	return calledAt.Add(settling).Sub(now)
}

// found takes what a search for an earlier attempt gave. That there is nothing counts only once the site can no
// longer be at work on the call.
func (o *opening) found(attempt *storage.Attempt, slot **storage.Item, item *storage.Item) error {
	wait := leftToSettle(attempt.UnsureAt, o.Store.Now())
	if item == nil && wait > 0 {
		return &storage.LaterError{After: wait, Cause: fmt.Errorf("%s may still be at work on an earlier attempt", attempt.Outlet)}
	}
	if item != nil {
		item.Outlet = attempt.Outlet
		*slot = item
	}
	attempt.UnsureAt = time.Time{}
	attempt.Unfinished = nil
	return nil
}

func (o *opening) openTicket(ctx context.Context) error {
	err := o.attempt(ctx, &o.Delivery.TicketAttempt, &o.Delivery.Ticket, o.source.Tracker, func() (storage.Item, error) {
		if err := o.noteFile(ctx, o.source.Tracker, o.ticket()); err != nil {
			return storage.Item{}, err
		}
		return o.tracker(o.source.Tracker).OpenTicket(ctx, o.ticket())
	})
	if err != nil && o.source.Tracker != "" {
		return fmt.Errorf("open the ticket: %w", err)
	}
	return err
}

func (o *opening) openPatch(ctx context.Context, file edited) error {
	o.Delivery.PatchAttempt.BranchPrefix = o.patch().BranchPrefix
	if o.Revision.Patch.Forge != "" {
		o.Delivery.Mending = storage.Mending{Seen: file.state(*o.Revision.Patch)}
	}
	return o.attempt(ctx, &o.Delivery.PatchAttempt, &o.Delivery.Patch, o.Revision.Patch.Forge, func() (storage.Item, error) {
		p := o.patch()
		p.Base = file.base
		p.Changes = file.Draft.Changes()
		if err := o.noteFile(ctx, o.Revision.Patch.Forge, p); err != nil {
			return storage.Item{}, err
		}
		return o.forge(o.Revision.Patch.Forge).OpenPatch(ctx, p)
	})
}

func (o *opening) save(ctx context.Context) error {
	return o.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error { return tx.SetDelivery(o.Request) })
}

// noteFile stores the digest of what is about to be written to a folder, so that a withdrawal knows it for our own.
func (o *opening) noteFile(ctx context.Context, outlet storage.OutletName, p notify.Proposal) error {
	digest := storage.DigestOf(p.Text())
	if outlet != "" || slices.Contains(o.Delivery.Written, digest) {
		return nil
	}
	o.Delivery.Written = append(o.Delivery.Written, digest)
	return o.save(ctx)
}

// attempt stores that a call is about to be made, and afterwards what is known to have come of it.
func (o *opening) attempt(
	ctx context.Context, attempt *storage.Attempt, slot **storage.Item, outlet storage.OutletName, create func() (storage.Item, error),
) error {
	onSite := outlet != ""
	if onSite {
		attempt.UnsureAt = o.Store.Now()
		attempt.Outlet = outlet
		if attempt.Mark == "" {
			attempt.Mark = strings.ToLower(o.ID.String() + "-" + rand.Text()[:10])
			attempt.FirstAt = attempt.UnsureAt
		}
		if err := o.save(ctx); err != nil {
			return err
		}
	}
	item, failure := create()
	switch {
	case failure == nil:
		item.Outlet = outlet
		*slot = &item
		attempt.UnsureAt = time.Time{}
	case onSite && item.At != "":
		attempt.Unfinished = &item
	case onSite && outcomeUnknown(ctx, failure):
		attempt.UnsureAt = o.Store.Now()
	default:
		attempt.UnsureAt = time.Time{}
	}
	if err := o.save(ctx); err != nil {
		return err
	}
	return failure
}

// outcomeUnknown reports whether a site may have carried out a call whose answer never came.
func outcomeUnknown(ctx context.Context, err error) bool {
	if ctx.Err() != nil {
		return true
	}
	passing, passes := errors.AsType[*notify.PassingError](err)
	return passes && passing.Unsure
}
