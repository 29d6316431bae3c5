package commands

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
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
	step, err := o.run(ctx)
	if err != nil {
		if later := d.retry(ctx, r, err); later != nil {
			return errors.Join(later, d.tellDelay(ctx, r, err))
		}
		step = o.giveUp(err)
	}
	commit := func() error {
		return d.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error {
			stored := o.Request
			return cmp.Or(advance(tx, &stored, step), tx.SetDelivery(stored))
		})
	}
	err = commit()
	if _, taken := errors.AsType[*storage.TakenError](err); taken { // by a value that only its new revision has
		o.Revision, step = r.Revision, o.giveUp(err)
		return commit()
	}
	return err
}

// giveUp fails the request, unless its pull request exists and only trouble that should have passed keeps the labels
// or the reviewers from it.
func (o *opening) giveUp(cause error) storage.Step {
	attempt := &o.Delivery.PatchAttempt
	if _, passes := errors.AsType[*notify.PassingError](cause); passes && attempt.Unfinished != nil {
		pull := attempt.Unfinished
		pull.Outlet, pull.Remarks = attempt.Outlet, []string{notify.Unable("add all of its labels and reviewers", cause.Error())}
		o.Delivery.Patch, attempt.Unfinished, attempt.UnsureAt = pull, nil, time.Time{}
		return o.opened()
	}
	o.State = storage.Failed
	return storage.Step{Note: cause.Error()}
}

// retry is nil once a failure is for people to hear of: it will not pass, or has not for too long.
func (d *Desk) retry(ctx context.Context, r storage.Request, failure error) error {
	const forAnOutage, forARateLimit = 10 * time.Minute, 70 * time.Minute
	waited := d.waited(r)
	_, passes := errors.AsType[*notify.PassingError](failure)
	if later, is := errors.AsType[*storage.LaterError](failure); is && waited < forARateLimit {
		// Back within a minute, or the card would not show a cancellation meanwhile.
		return &storage.LaterError{After: min(later.After, time.Minute), Cause: failure}
	} else if errors.Is(ctx.Err(), context.Canceled) || (passes || ctx.Err() != nil) && waited < forAnOutage {
		return failure
	}
	return nil
}

// waited is the time since a request became due to be opened.
func (d *Desk) waited(r storage.Request) time.Duration {
	due, _ := r.Last(storage.Action(storage.Approved), storage.Outdated)
	return d.Store.Now().Sub(due.At)
}

// tellDelay speaks up once, when a fault has lasted longer than people would wait without a word.
func (d *Desk) tellDelay(ctx context.Context, r storage.Request, cause error) error {
	if d.waited(r) < time.Minute || r.Steps[len(r.Steps)-1].Action == storage.Delayed || errors.Is(ctx.Err(), context.Canceled) {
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
	source   Source
	platform platform.State
}

// isOut reports whether an item is on a site. One in a folder is simply written again.
func isOut(item *storage.Item) bool { return item != nil && item.Outlet != "" }

func (o *opening) run(ctx context.Context) (step storage.Step, err error) {
	const mostTries = 5
	if o.platform, err = o.open(ctx, o.source, false); err != nil {
		return step, err
	}
	if incident, err := storage.Read(ctx, o.Store, func(tx *storage.Tx) (storage.Incident, error) { return tx.Incident(o.Incident) }); err == nil {
		o.Evidence = &incident
	}
	if err := cmp.Or(o.findTicket(ctx), o.findPatch(ctx)); err != nil {
		return step, err
	}
	for try := 1; !isOut(o.Delivery.Patch) && (o.Revision.Patch != nil || !isOut(o.Delivery.Ticket)); try++ {
		var done bool
		switch step, done, err = o.advanceOnce(ctx); {
		case errors.Is(err, notify.ErrBranchTaken) && try < mostTries:
			o.Delivery.PatchAttempt = storage.Attempt{}
		case errors.Is(err, notify.ErrStale) && try < mostTries:
		case err != nil || o.State != storage.Approved:
			return step, err
		case done:
			return o.opened(), nil
		}
	}
	return o.opened(), nil
}

func (o *opening) opened() storage.Step {
	var places []string
	for _, item := range []*storage.Item{o.Delivery.Patch, o.Delivery.Ticket} {
		if item != nil {
			// What an earlier attempt opened may have been merged or closed since; the first poll tells of that.
			places, item.Fate = append(places, item.At), storage.Pending
		}
	}
	o.State = storage.Opened
	return storage.Step{Note: strings.Join(places, " and ")}
}

// advanceOnce checks the approval against the present, and then opens the ticket or the patch. A ticket on a site
// takes a turn of its own, since the patch may need its id.
func (o *opening) advanceOnce(ctx context.Context) (step storage.Step, done bool, err error) {
	approved, now := o.Revision, o.Revision
	if isOut(o.Delivery.Ticket) {
		now.Task = o.Delivery.Ticket.ID
	}
	var file edited
	if now.Changes = rebased(o.platform, approved.Changes); len(now.Changes) > 0 {
		file, err = o.planTrusting(ctx, o.platform, &now, func() bool { return o.onlyFileMoved(now) })
	}
	switch {
	case len(now.Changes) == 0 || errors.Is(err, errNothingToPatch):
		o.State = storage.Closed
		return storage.Step{Note: "someone has made the change already, so no patch or ticket is needed"}, true, nil
	case err != nil:
		return step, false, err
	case isOut(o.Delivery.Ticket) && slices.ContainsFunc(now.Ticket, func(c quota.Change) bool {
		return !slices.ContainsFunc(approved.Ticket, func(filed quota.Change) bool { return filed.Target() == c.Target() })
	}):
		o.State = storage.Closed
		return storage.Step{Note: "its file can no longer be patched, and its ticket does not ask for those values; make a new request"}, true, nil
	case !sameEffect(approved, now):
		now.Number, now.Author, now.CounterOffer, now.Remark = now.Number+1, "", false, ""
		o.Revision, o.State = now, storage.Proposed
		return storage.Step{Action: storage.Returned, Note: "a value or its file had changed since the approval"}, true, nil
	}
	o.Revision = now // the same edits, but on the file's present lines
	if now.Patch == nil {
		o.Delivery.Patch = nil
	}
	if (len(now.Ticket) > 0 || now.Patch != nil && now.Patch.WithTicket) && !isOut(o.Delivery.Ticket) {
		if err := o.openTicket(ctx); err != nil || isOut(o.Delivery.Ticket) {
			return step, false, err
		}
	}
	if now.Patch != nil {
		err = o.openPatch(ctx, file)
	}
	return step, true, err
}

// rebased gives each change the platform's present value as its old one, and drops those that have been overtaken.
// A change that is live already stays as it is: sites may deploy first and patch afterwards.
func rebased(p platform.State, changes []quota.Change) []quota.Change {
	var kept []quota.Change
	for _, c := range changes {
		now := p.Observe(c)
		switch {
		case !now.Known || c.Kind == quota.MachineSize:
		case c.Kind == quota.Setting && !now.Met:
			c.From = now.Text
		case c.Kind == quota.Setting || now.Amount == c.New:
		case now.Met:
			continue
		default:
			c.Old = now.Amount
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
	return a.Patch == nil || platform.SameFile(*a.Patch, *b.Patch) && sameEdits(a, b)
}

func sameEdits(a, b storage.Revision) bool {
	return slices.EqualFunc(a.Patch.Edits, b.Patch.Edits, func(x, y patch.Edit) bool {
		return x == y || b.Task != "" && a.Patch.IsVersion(x) && x.Name == y.Name && x.Old == y.Old
	})
}

// onlyFileMoved reports whether the file was in step with the live values when the request was made, and somebody has
// edited it since. That explains a difference between them, and the reviewer is shown the file's new value.
func (o *opening) onlyFileMoved(now storage.Revision) bool {
	approved := o.Revision
	if approved.Patch == nil || !platform.SameFile(*approved.Patch, *now.Patch) || !slices.Equal(approved.Changes, now.Changes) {
		return false
	}
	returned, wasReturned := o.Last(storage.Returned)
	return !sameEdits(approved, now) || wasReturned && returned.Revision == approved.Number
}
