package commands

import (
	"context"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// No list of phrases knows every way to take a command back, so a denial or a cancellation can be taken back itself.

const reopenWithin = 24 * time.Hour

func reopenUsage() notify.Usage {
	return notify.Usage{
		Name: "reopen", Arguments: "ID", Summary: "Bring back a request that you have denied or cancelled",
		More: "It works for a day. The request goes back to review with the same values, and needs its approvals again. " +
			"If its patch or ticket was withdrawn, it gets a new id.",
		Examples: []string{"reopen R3"},
	}
}

func reopenCommand() command {
	return command{Usage: reopenUsage(), stores: true, changes: true, run: (*Desk).bringBack}
}

func (d *Desk) bringBack(ctx context.Context, call Call) (Reply, error) {
	line, seen, err := parseDecision(reopenUsage(), call)
	if err != nil {
		return Reply{}, err
	}
	if len(line.reason) > 0 {
		return Reply{}, misuse(reopenUsage(), "name one request, and nothing else")
	}
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		r, err := d.readRequest(tx, line.target)
		if err != nil {
			return Reply{}, err
		}
		if err := d.sourceOf(r).mayBringBack(call.Person, r, tx.Now); err != nil {
			return Reply{}, err
		}
		if r.IsRequester(call.Person) && !d.mayStillRequest(call.Person, r) {
			return Reply{}, refuse(errNotOwner, "you (%s) no longer own %s, so %s stays as it is; ask one of its owners", call.Person, r.Revision.Scope, r.ID)
		}
		if err := seen.mustBeLatest(r); err != nil {
			return Reply{}, err
		}
		back, step := backInReview(r, call.Person)
		if _, err := d.makeWay(tx, back); err != nil {
			return Reply{}, err
		}
		if err := advance(tx, &back, step); err != nil {
			return Reply{}, err
		}
		return Reply{Message: notify.BroughtBack(d.View(back), r.ID), Acted: back.ID}, nil
	})
}

func (d *Desk) mayStillRequest(p storage.Person, r storage.Request) bool {
	member := d.member(d.sourceOf(r), p)
	return !slices.ContainsFunc(scopesAskedFor(r.Revision), func(scope quota.Scope) bool { return !member.MayRequestFor(scope) })
}

func (s Source) mayBringBack(p storage.Person, r storage.Request, now time.Time) error {
	if err := s.mustBeParty(p, r, "reopen"); err != nil {
		return err
	}
	ending, _ := r.Last(storage.Action(r.State))
	_, tookEffect := r.TookEffectAt()
	switch {
	case r.State.Open():
		return refuse(errTooLate, "%s has not ended, so there is nothing to reopen", r.ID)
	case tookEffect || mayBeInFile(r):
		return refuse(errTooLate, "%s has been merged or has taken effect, so it cannot go back to review; make a new request", r.ID)
	case ending.Person != p:
		return refuse(errNotParty, "only whoever denied or cancelled %s may reopen it; make a new request", r.ID)
	case now.Sub(ending.At) > reopenWithin:
		return refuse(errTooLate, "%s ended over a day ago; make a new request", r.ID)
	}
	return nil
}

// backInReview is an ended request without its approvals. One whose patch or ticket is being withdrawn keeps that
// record, and a copy takes its place.
func backInReview(r storage.Request, by storage.Person) (storage.Request, storage.Step) {
	r.State = storage.Proposed
	r.Revision.Approvals = nil
	r.Revision.ConfirmedBy = ""
	r.Revision.Accepted = false
	if r.Delivery.Withdrawal == nil {
		return r, storage.Step{Person: by, Action: storage.BroughtBack}
	}
	again := storage.Request{
		Source: r.Source, Requester: r.Requester, Accounts: r.Accounts, Holders: r.Holders, Place: r.Place, Incident: r.Incident,
		State: storage.Proposed, Revision: r.Revision,
	}
	again.Revision.Number = 1
	again.Revision.Task = ""
	return again, storage.Step{Person: by, Note: "in place of " + r.ID.String()}
}
