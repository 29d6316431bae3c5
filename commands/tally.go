package commands

import (
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// How approvals are counted. The request must have been identified, so that each name is today's.

// countedApprovals keeps one approval for each person who may approve the request now.
func (s Source) countedApprovals(r storage.Request) []storage.Approval {
	approvers := s.approvers(r)
	var counted []storage.Approval
	for _, a := range r.Revision.Approvals {
		names := append([]storage.Person{a.Person}, a.Holders...)
		isRepeat := slices.ContainsFunc(counted, func(earlier storage.Approval) bool { return slices.ContainsFunc(names, earlier.IsBy) })
		if !isRepeat && slices.ContainsFunc(approvers, a.IsBy) && !slices.ContainsFunc(names, r.IsRequester) {
			counted = append(counted, a)
		}
	}
	return counted
}

// tally holds a request's approvals against what each of its parts needs.
func (s Source) tally(r storage.Request) notify.Tally {
	var t notify.Tally
	counted := s.countedApprovals(r)
	for _, a := range counted {
		t.Given = append(t.Given, a.Person)
	}
	type rules struct {
		reviewers []storage.Person
		approvals int
	}
	var seen []rules
	for _, p := range partsOf(r.Revision) {
		own := rules{s.reviewersFor(p), s.approvalsFor(p)}
		if slices.ContainsFunc(seen, func(o rules) bool { return o.approvals == own.approvals && slices.Equal(o.reviewers, own.reviewers) }) {
			continue
		}
		seen = append(seen, own)
		need := notify.Need{Scope: p.scope, Approvals: own.approvals}
		for _, a := range counted {
			if slices.ContainsFunc(own.reviewers, a.IsBy) {
				need.Given++
			}
		}
		need.From = slices.DeleteFunc(withPeople(nil, own.reviewers), func(p storage.Person) bool {
			return r.IsRequester(p) || hasApproved(counted, p)
		})
		t.Needs = append(t.Needs, need)
	}
	return t
}

func hasApproved(approvals []storage.Approval, p storage.Person) bool {
	return slices.ContainsFunc(approvals, func(a storage.Approval) bool { return a.IsBy(p) })
}

// agree gives a request the word of someone who may approve it, and returns the action of that step. A counter-offer
// needs the requester's acceptance too, which is no approval, and may come before or after those.
func (s Source) agree(word storage.Approval, r *storage.Request) (storage.Action, error) {
	rev := &r.Revision
	retries := r.State == storage.Failed
	if retries && rev.Sequel.Kind == storage.Return { // it was approved along with what it puts back
		r.State = storage.Approved
		return storage.Action(storage.Approved), nil
	}
	byRequester := r.IsRequester(word.Person)
	if err := s.mustBeTheirTurn(word.Person, *r); err != nil {
		return "", err
	}
	if !byRequester && !hasApproved(s.countedApprovals(*r), word.Person) {
		rev.Approvals = append(slices.Clip(rev.Approvals), word)
	}
	counted := s.countedApprovals(*r)
	if rev.CounterOffer {
		rev.Accepted = rev.Accepted || byRequester || retries
		rev.ConfirmedBy = ""
		if len(counted) > 0 {
			rev.ConfirmedBy = counted[len(counted)-1].Person
		}
	}
	r.State = storage.Proposed // also for a retry, if the rules now ask for more
	switch {
	case rev.CounterOffer && !rev.Accepted:
		return storage.OfferConfirmed, nil
	case s.tally(*r).Met():
		rev.Approvals = counted // only now, since a look-up that fails may leave a reviewer out for a moment
		r.State = storage.Approved
		return storage.Action(storage.Approved), nil
	case byRequester:
		return storage.OfferAccepted, nil
	default:
		return storage.PartlyApproved, nil
	}
}

// mustBeTheirTurn refuses a word that would bring a request no nearer to its approval. Once there are enough
// approvals, as after a change of the rules, any of the parties may say the last word.
func (s Source) mustBeTheirTurn(p storage.Person, r storage.Request) error {
	t := s.tally(r)
	retries := r.State == storage.Failed
	accepted := !r.Revision.CounterOffer || r.Revision.Accepted || retries
	switch {
	case r.IsRequester(p) && accepted && !t.Met():
		return refuse(errOtherPartysTurn, "you have accepted %s already, and a reviewer has yet to confirm its values", r.ID)
	case r.IsRequester(p), retries:
		return nil
	case t.Met() && !accepted:
		return refuse(errOtherPartysTurn, "%s is a counter-offer, which only %s can accept; a reviewer may revise or deny it", r.ID, r.Requester)
	case t.Met() || slices.Contains(t.Awaited(), p):
		return nil
	}
	next := "an admin has to add a reviewer"
	if len(t.Awaited()) > 0 {
		next = "ask " + anyOneOf(t.Awaited())
	}
	if hasApproved(r.Revision.Approvals, p) {
		return refuse(errApprovedAlready, "you have approved %s already, and it needs the approval of another person; %s", r.ID, next)
	}
	return refuse(errApprovedAlready, "the part of %s that you review is approved already, and the rest is not; %s", r.ID, next)
}
