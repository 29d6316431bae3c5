package notify

import (
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Tally is how a revision's approvals stand under today's rules.
type Tally struct {
	Given []storage.Person // whose approvals count
	Needs []Need           // one, unless its scopes have different rules
}

// Need is what the rules ask for one or more of a revision's scopes.
type Need struct {
	Scope     quota.Scope // the first of those
	Approvals int
	Given     int
	From      []storage.Person // who may approve, and has not
}

func (n Need) missing() int { return max(n.Approvals-n.Given, 0) }

func (t Tally) unmet() []Need {
	return slices.DeleteFunc(slices.Clone(t.Needs), func(n Need) bool { return n.missing() == 0 })
}

// Met is never true without a person's approval.
func (t Tally) Met() bool { return len(t.Given) > 0 && len(t.unmet()) == 0 }

// Awaited lists those whose approval would help.
func (t Tally) Awaited() []storage.Person {
	var people []storage.Person
	for _, n := range t.unmet() {
		for _, p := range n.From {
			if !slices.Contains(people, p) {
				people = append(people, p)
			}
		}
	}
	return people
}

// takesSeveral is false where any one reviewer will do.
func (t Tally) takesSeveral() bool {
	return len(t.Needs) > 1 || len(t.Needs) == 1 && t.Needs[0].Approvals > 1
}

func people(names []storage.Person, conjunction prose.Text) prose.Text {
	return prose.Listed(prose.Each(names, person), conjunction)
}

// from says who is to give the approvals that are missing.
func (n Need) from() prose.Text {
	switch {
	case n.missing() == 1:
		return people(n.From, "or")
	case n.missing() == len(n.From):
		return people(n.From, "and")
	default:
		return prose.Sayf("%d of %s", n.missing(), people(n.From, "and"))
	}
}

// awaitedWords names who has yet to approve. A tenant is not told which other groups a request changes.
func (v RequestView) awaitedWords() prose.Text {
	namesScopes := len(v.Tally.Needs) > 1 && withheld(v.Revision) == ""
	return prose.Joined(prose.Each(v.Tally.unmet(), func(n Need) prose.Text {
		return n.from() + prose.When(namesScopes, prose.Sayf(" (for %s)", n.Scope))
	}), ", and ")
}

// tooFewReviewers is empty unless the rules ask for more approvals than there are people to give them.
func (v RequestView) tooFewReviewers() prose.Text {
	for _, n := range v.Tally.unmet() {
		if len(n.From) < n.missing() {
			return prose.Sayf("It needs %s, and has too few reviewers besides the requester: an admin has to add %d.",
				prose.Counted(n.missing(), prose.Either(len(v.Tally.Given) > 0, "more approval", "approval")), n.missing()-len(n.From))
		}
	}
	return ""
}

// standing is the count of a request that waits for some of several approvals. It is empty for any other.
func (v RequestView) standing() prose.Text {
	t := v.Tally
	if v.State != storage.Proposed || !t.takesSeveral() || t.Met() {
		return ""
	}
	var count prose.Text
	switch {
	case len(t.Needs) > 1 && len(t.Given) > 0:
		count = prose.Sayf("Approved so far by %s.", people(t.Given, "and"))
	case len(t.Needs) > 1:
		count = "Its scopes have different rules of review."
	case len(t.Given) > 0:
		count = prose.Sayf("It has %d of %d approvals: %s.", t.Needs[0].Given, t.Needs[0].Approvals, people(t.Given, "and"))
	default:
		count = prose.Sayf("It needs %d approvals, from different people.", t.Needs[0].Approvals)
	}
	if tooFew := v.tooFewReviewers(); tooFew != "" {
		return prose.When(len(t.Given) > 0, count+" ") + tooFew
	}
	return prose.Sayf("%s It waits for %s.", count, v.awaitedWords())
}

// nextOfSeveral is next for a request that has a standing.
func (v RequestView) nextOfSeveral() prose.Text {
	toAccept := v.Revision.CounterOffer && !v.Revision.Accepted
	return prose.Joined([]prose.Text{
		v.standing(),
		prose.When(len(v.Tally.Awaited()) > 0, "To approve: "+v.approveCommand()),
		prose.When(toAccept, prose.Sayf("(%s accepts the counter-offer with the same command.)", v.Requester)),
	}, " ")
}

// wouldReview says who would decide on a request that has not been sent.
func wouldReview(t Tally) prose.Text {
	v := RequestView{Tally: t}
	switch {
	case len(t.Awaited()) == 0:
		return "Nobody would review it."
	case !t.takesSeveral():
		return prose.Sayf("%s would review it.", people(t.Awaited(), "or"))
	case v.tooFewReviewers() != "":
		return v.tooFewReviewers()
	default:
		return prose.Sayf("It would need the approval of %s.", prose.Joined(prose.Each(t.Needs, Need.from), ", and of "))
	}
}

// approvedBy says who approved a request, and what the last of them said.
func approvedBy(r storage.Request, last storage.Step) prose.Text {
	all := r.ApprovedByAll()
	if len(all) < 2 {
		return prose.Sayf("%s approved it%s", last.Person, saying(last.Note))
	}
	return prose.Sayf("%s approved it.%s", people(all, "and"), prose.When(last.Note != "", prose.Sayf(" %s said%s", last.Person, saying(last.Note))))
}

// confirmation is empty where the reviewer who made a counter-offer also answers for it alone.
func confirmation(r storage.Request) prose.Text {
	rev := r.Revision
	if all := r.ApprovedByAll(); len(all) > 1 {
		return prose.Sayf("%s approved it.", people(all, "and"))
	}
	return prose.When(rev.ConfirmedBy != "" && rev.ConfirmedBy != rev.Author, prose.Sayf("%s confirmed its values.", rev.ConfirmedBy))
}
