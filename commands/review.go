package commands

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// The rules of review. Every way of acting on a request passes through them, and an error refuses.

func (s Source) mayRequest(p storage.Person, rev storage.Revision) error {
	// Caps are asked for pool by pool, whatever the request is filed under.
	scopes := []quota.Scope{rev.Scope}
	if !slices.ContainsFunc(rev.Changes, func(c quota.Change) bool { return c.Kind != quota.PoolCap }) {
		scopes = nil
		for _, c := range rev.Changes {
			scopes = append(scopes, c.Scope)
		}
	}
	for _, scope := range scopes {
		if !s.mayActFor(p, scope) {
			return fmt.Errorf("you (%s) are not listed as an owner of %s; ask one of its owners, or an admin to add you under owners", p, scope)
		}
	}
	return nil
}

func (s Source) maySee(p storage.Person, r storage.Request) bool {
	return p == r.Requester || s.mayActFor(p, r.Revision.Scope) || slices.ContainsFunc(r.Revision.Changes, func(c quota.Change) bool { return s.mayActFor(p, c.Scope) })
}

// approvers are the reviewers but for the requester. No reviewers means that nobody may approve.
func (s Source) approvers(r storage.Request) []storage.Person {
	return slices.DeleteFunc(slices.Clone(s.Reviewers), func(p storage.Person) bool { return p == r.Requester || p == "" })
}

func (s Source) mustReview(p storage.Person, r storage.Request, verb string) error {
	switch approvers := s.approvers(r); {
	case slices.Contains(approvers, p):
		return nil
	case len(approvers) == 0:
		return fmt.Errorf("nobody may %s %s, as the source has no reviewer other than the requester; an admin can add one under reviewers", verb, r.ID)
	case p == r.Requester:
		return fmt.Errorf("nobody may %s their own request; ask %s", verb, strings.Join(input.Strings(approvers), " or "))
	default:
		return fmt.Errorf("only a reviewer may %s %s, and you (%s) are not one; ask %s", verb, r.ID, p, strings.Join(input.Strings(approvers), " or "))
	}
}

func mustBe(r storage.Request, verb string, states ...storage.State) error {
	if slices.Contains(states, r.State) {
		return nil
	}
	return fmt.Errorf("%s is already %s, so there is nothing to %s; \"show %s\" has its steps", r.ID, r.State, verb, r.ID)
}

// mayApprove takes the revision that the approval names, or 0 if it names none.
func (s Source) mayApprove(p storage.Person, r storage.Request, revision int) error {
	if err := mustBe(r, "approve", storage.Proposed, storage.Failed); err != nil {
		return err
	}
	rev := r.Revision
	switch {
	case rev.CounterOffer && !s.reviews(rev.Author):
		return fmt.Errorf("%s made this counter-offer, and is no longer a reviewer; revise %s to have it reviewed afresh", rev.Author, r.ID)
	case rev.CounterOffer && p != r.Requester && (r.State == storage.Proposed || !s.reviews(p)):
		return fmt.Errorf("%s is a counter-offer, which only %s can accept; a reviewer may revise or deny it", r.ID, r.Requester)
	case !rev.CounterOffer:
		if err := s.mustReview(p, r, "approve"); err != nil {
			return err
		}
	}
	switch {
	case revision == 0 && rev.Number > 1:
		return fmt.Errorf("%s has been revised, so an approval must name the revision; read it with \"show %s\", then write \"approve %s rev=%d\"", r.ID, r.ID, r.ID, rev.Number)
	case revision != 0 && revision != rev.Number:
		return fmt.Errorf("%s is at revision %d, not %d; read it with \"show %s\" before you approve", r.ID, rev.Number, revision, r.ID)
	}
	return nil
}

func (s Source) mayDeny(p storage.Person, r storage.Request) error {
	if p == r.Requester && r.State.Open() {
		return fmt.Errorf("%s is your own request; to withdraw it, write \"cancel %s\"", r.ID, r.ID)
	}
	return cmp.Or(mustBe(r, "deny", storage.Proposed, storage.Approved, storage.Failed), s.mustReview(p, r, "deny"))
}

func (s Source) mustBeParty(p storage.Person, r storage.Request, verb string) error {
	if p == r.Requester || s.reviews(p) {
		return nil
	}
	parties := slices.DeleteFunc(append([]storage.Person{r.Requester}, s.approvers(r)...), func(p storage.Person) bool { return p == "" })
	return fmt.Errorf("only its requester or a reviewer may %s %s; ask %s", verb, r.ID, cmp.Or(strings.Join(input.Strings(parties), " or "), "an admin to add a reviewer"))
}

func (s Source) mayCancel(p storage.Person, r storage.Request) error {
	return cmp.Or(mustBe(r, "cancel", storage.Proposed, storage.Approved, storage.Opened, storage.Failed), s.mustBeParty(p, r, "cancel"))
}

func (s Source) mayRevise(p storage.Person, r storage.Request) error {
	if r.State == storage.Opened {
		return fmt.Errorf("%s is already opened; cancel it, and make a new request", r.ID)
	} else if r.State.Open() && r.Delivery.Begun() {
		return fmt.Errorf("%s may be opened in part, so a revision could open it twice; go on with it as it is, or cancel it and make a new request", r.ID)
	}
	if s.takesOver(p, r) {
		r.Requester = p
	}
	return cmp.Or(mustBe(r, "revise", storage.Proposed, storage.Approved, storage.Failed), s.mustBeParty(p, r, "revise"))
}

// takesOver reports whether revising makes a request that the bot proposed this owner's own.
func (s Source) takesOver(p storage.Person, r storage.Request) bool {
	return r.Requester == "" && r.State == storage.Proposed && !s.reviews(p) && s.owns(p, r.Revision.Scope)
}

// revise voids any approval. A reviewer's revision is a counter-offer, except that the bot accepts at once.
func revise(tx *storage.Tx, r *storage.Request, next storage.Revision, by storage.Person) error {
	if err := mustBeIdle(tx, *r); err != nil {
		return err
	} else if now, err := tx.Request(r.ID); err != nil || now.Delivery.Begun() != r.Delivery.Begun() {
		return cmp.Or(err, fmt.Errorf("%w; read it again with \"show %s\"", storage.ErrChanged, r.ID))
	}
	next.Task = r.Revision.Task
	next.Number, next.Author, next.CounterOffer = r.Revision.Number+1, by, by != r.Requester && r.Requester != ""
	r.Revision, r.State = next, storage.Proposed
	if err := advance(tx, r, storage.Step{Person: by, Action: storage.Revised}); err != nil || r.Requester != "" {
		return err
	}
	r.State = storage.Approved
	return advance(tx, r, storage.Step{Person: by})
}

// mustBeIdle keeps a request from changing under the worker that is opening it.
func mustBeIdle(tx *storage.Tx, r storage.Request) error {
	claimed, err := tx.Claimed(r.ID.Record())
	if claimed && r.State == storage.Approved {
		return fmt.Errorf("%s is being opened at this moment; try again in a few seconds", r.ID)
	}
	return err
}

// advance stores a step, whose action is the request's new state unless it says otherwise.
func advance(tx *storage.Tx, r *storage.Request, step storage.Step) error {
	step.Action = cmp.Or(step.Action, storage.Action(r.State))
	err := tx.Advance(r, step)
	if taken, is := errors.AsType[*storage.TakenError](err); is {
		return fmt.Errorf("%w, and a limit has one open request at most; \"show %s\" says where that stands", taken, taken.By)
	} else if errors.Is(err, storage.ErrChanged) {
		return fmt.Errorf("%w; read it again with \"show %s\"", err, r.ID)
	}
	return err
}
