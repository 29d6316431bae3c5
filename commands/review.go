package commands

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// The rules of review. Every way of acting on a request passes through them, and an error refuses.
var (
	errNotOwner         = errors.New("only an owner may ask for a scope")
	errNotListed        = errors.New("only a listed person may mute")
	errOthersPools      = errors.New("a request for a whole quota would name other tenants' pools")
	errNotReviewer      = errors.New("only a reviewer may decide")
	errOwnRequest       = errors.New("nobody decides on their own request")
	errNoReviewer       = errors.New("the source has no other reviewer")
	errNotParty         = errors.New("only the requester or a reviewer may act on a request")
	errRequesterUnknown = errors.New("the requester's accounts are not known")
	errTooLate          = errors.New("the request is past that")
	errUnseenRevision   = errors.New("a decision must be on the latest revision")
	errOtherCard        = errors.New("the button is of another request")
	errOtherPartysTurn  = errors.New("a counter-offer takes the requester and a reviewer")
	errApprovedAlready  = errors.New("an approval counts once")
	errNoNewValue       = errors.New("a revision must change a value")
	errGone             = errors.New("what the request is about has gone")
	errReturnIsDue      = errors.New("a return is part of an earlier approval")
	errBeingOpened      = errors.New("the request is being opened")
)

// refusal is a rule that a command would break, in words for the person who typed it.
type refusal struct {
	rule  error
	words string
}

func (r refusal) Error() string { return r.words }
func (r refusal) Unwrap() error { return r.rule }

func refuse(rule error, format string, args ...any) error {
	return refusal{rule: rule, words: fmt.Sprintf(format, args...)}
}

// mayRequest takes the settings that were typed, since a pool that they name is no secret to whoever typed them.
func (v viewer) mayRequest(rev storage.Revision, typed platform.Settings) error {
	for _, scope := range scopesAskedFor(rev) {
		named := scope == rev.Scope || typed.NamesScope(scope)
		if !named && !v.inPrivate().MayLookInto(scope) {
			return refuse(errOthersPools, "you (%s) are not listed as an owner of every pool that this would cap; ask for your own by its name, as in \"request POOL max=N\", or ask a reviewer",
				v.person)
		}
		if !v.MayRequestFor(scope) {
			return refuse(errNotOwner, "you (%s) are not listed as an owner of %s; ask one of its owners, or an admin to make you one",
				v.person, scope)
		}
	}
	return nil
}

// scopesAskedFor gives each pool whose cap a revision changes, or else the scope that it is filed under.
func scopesAskedFor(rev storage.Revision) []quota.Scope {
	var pools []quota.Scope
	for _, c := range rev.Changes {
		if c.Kind != quota.PoolCap {
			return []quota.Scope{rev.Scope}
		}
		pools = append(pools, c.Scope)
	}
	return pools
}

// approvers are a request's reviewers but for the requester. No reviewers means that nobody may approve.
func (s Source) approvers(r storage.Request) []storage.Person {
	return slices.DeleteFunc(s.reviewersOf(r), r.IsRequester)
}

func anyOneOf(people []storage.Person) string { return strings.Join(input.Strings(people), " or ") }

func (s Source) mustReview(p storage.Person, r storage.Request, verb string) error {
	approvers := s.approvers(r)
	switch {
	case slices.Contains(approvers, p):
		return nil
	case len(approvers) == 0 && len(s.Policy) > 0:
		return refuse(errNoReviewer, "nobody may %s %s, as it has no reviewer other than the requester; an admin can add one under policy or reviewers",
			verb, r.ID)
	case len(approvers) == 0:
		return refuse(errNoReviewer, "nobody may %s %s, as the source has no reviewer other than the requester; an admin can add one under reviewers",
			verb, r.ID)
	case r.IsRequester(p):
		return refuse(errOwnRequest, "nobody may %s their own request; ask %s", verb, anyOneOf(approvers))
	case s.reviews(p):
		return refuse(errNotReviewer, "the policy gives %s to other reviewers, so you (%s) may not %s it; ask %s", r.ID, p, verb, anyOneOf(approvers))
	default:
		return refuse(errNotReviewer, "only a reviewer may %s %s, and you (%s) are not one; ask %s", verb, r.ID, p, anyOneOf(approvers))
	}
}

// mustBeParty does not name the requester, who may be another tenant.
func (s Source) mustBeParty(p storage.Person, r storage.Request, verb string) error {
	reviewers := s.reviewersOf(r)
	if r.IsRequester(p) || slices.Contains(reviewers, p) {
		return nil
	}
	if len(reviewers) == 0 {
		return refuse(errNotParty, "only its requester or a reviewer may %s %s; ask an admin to add a reviewer", verb, r.ID)
	}
	return refuse(errNotParty, "only its requester or a reviewer may %s %s; ask %s", verb, r.ID, anyOneOf(reviewers))
}

func mustBe(r storage.Request, verb string, states ...storage.State) error {
	if slices.Contains(states, r.State) {
		return nil
	}
	return refuse(errTooLate, "%s is already %s, so there is nothing to %s; \"show %s\" has its steps", r.ID, r.State, verb, r.ID)
}

func (s Source) mayApprove(p storage.Person, r storage.Request, seen seenRevision, gone notify.Gone) error {
	accepts := r.Revision.CounterOffer && r.IsRequester(p)
	if !accepts {
		if err := s.mustReview(p, r, "approve"); err != nil {
			return err
		}
	}
	if err := mustBe(r, "approve", storage.Proposed, storage.Failed); err != nil {
		return err
	}
	if gone != notify.NothingGone {
		return refuse(errGone, "%s, so %s cannot be carried out; to end it, write \"cancel %s\"",
			prose.Plain{}.Line(gone.Clause(r)), r.ID, r.ID)
	}
	if r.Requester != "" && len(r.Accounts) == 0 {
		return refuse(errRequesterUnknown, "%s was asked for by %s, who is no longer under people, so I cannot tell that you are someone else; cancel it, and have it asked for again",
			r.ID, r.Requester)
	}
	if err := seen.mustBeLatest(r); err != nil {
		return err
	}
	if seen.number == 0 && r.Revision.Number > 1 {
		return refuse(errUnseenRevision, "%[1]s has been revised, so an approval must name the revision; read it with \"show %[1]s\", then write \"approve %[1]s rev=%[2]d\"",
			r.ID, r.Revision.Number)
	}
	return nil
}

// mustBeLatest refuses a decision on an earlier revision, or on another request that once had this one's id.
func (seen seenRevision) mustBeLatest(r storage.Request) error {
	if seen.number != 0 && seen.number != r.Revision.Number {
		return refuse(errUnseenRevision, "%s is at revision %d, not %d; read it with \"show %s\" before you decide",
			r.ID, r.Revision.Number, seen.number, r.ID)
	}
	if seen.pressed && seen.mark != r.Revision.Mark {
		return refuse(errOtherCard, "that card is not of %[1]s as I have it now, as after a restored backup; read it with \"show %[1]s\" before you decide",
			r.ID)
	}
	return nil
}

// mayStopReturn leaves that to another reviewer, since it makes a raise last for good.
func (s Source) mayStopReturn(p storage.Person, r storage.Request) error {
	if r.Revision.Sequel.Kind != storage.Return || !r.State.Open() || slices.Contains(s.approvers(r), p) {
		return nil
	}
	return refuse(errReturnIsDue, "%[1]s puts back what %[2]s had set for a time, and only a reviewer who did not ask for that may stop it; to ask for longer, write \"request %[2]s for=3d\"",
		r.ID, r.Revision.Sequel.Of)
}

func (s Source) mayDeny(p storage.Person, r storage.Request) error {
	if err := s.mayStopReturn(p, r); err != nil {
		return err
	}
	if r.IsRequester(p) && r.State.Open() {
		return refuse(errOwnRequest, "%s is your own request; to withdraw it, write \"cancel %s\"", r.ID, r.ID)
	}
	if err := s.mustReview(p, r, "deny"); err != nil {
		return err
	}
	return mustBe(r, "deny", storage.Proposed, storage.Approved, storage.Failed)
}

func (s Source) mayCancel(p storage.Person, r storage.Request) error {
	if err := s.mayStopReturn(p, r); err != nil {
		return err
	}
	if err := s.mustBeParty(p, r, "cancel"); err != nil {
		return err
	}
	return mustBe(r, "cancel", storage.Proposed, storage.Approved, storage.Opened, storage.Failed)
}

func (s Source) mayRevise(p storage.Person, r storage.Request) error {
	if err := s.mustBeParty(p, r, "revise"); err != nil {
		return err
	}
	_, begun := r.TookEffectAt()
	if begun && r.AwaitsEnd() {
		return refuse(errTooLate, "%[1]s has taken effect already; to ask for longer, write \"request %[1]s for=3d\"", r.ID)
	}
	if r.Revision.Sequel.Reverts() {
		return refuse(errNoNewValue, "%s has the values from before %s, and can have no others; for others, make a new request", r.ID, r.Revision.Sequel.Of)
	}
	if r.State == storage.Opened {
		return refuse(errTooLate, "%s is already opened; cancel it, and make a new request", r.ID)
	}
	if r.State.Open() && r.Delivery.Begun() {
		return refuse(errTooLate, "%s may be opened in part, so a revision could open it twice; go on with it as it is, or cancel it and make a new request",
			r.ID)
	}
	return mustBe(r, "revise", storage.Proposed, storage.Approved, storage.Failed)
}

func (s Source) mayComment(p storage.Person, r storage.Request) error {
	if s.reviews(p) || slices.ContainsFunc(scopesOf(r.Revision), func(scope quota.Scope) bool { return s.owns(p, scope) }) {
		return nil
	}
	return s.mustBeParty(p, r, "comment on")
}

// takesOver reports whether revising makes a request that the bot proposed this owner's own.
func (s Source) takesOver(p storage.Person, r storage.Request) bool {
	return r.Requester == "" && r.State == storage.Proposed && !slices.Contains(s.reviewersOf(r), p) && s.owns(p, r.Revision.Scope)
}

// mustBeIdle keeps a request from changing under the worker that is opening it.
func mustBeIdle(tx *storage.Tx, r storage.Request) error {
	claimed, err := tx.Claimed(r.ID.Record())
	if claimed && r.State == storage.Approved {
		return refuse(errBeingOpened, "%s is being opened at this moment; try again in a few seconds", r.ID)
	}
	return err
}
