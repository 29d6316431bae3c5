package notify

import (
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Progress tells a request's thread of a step, and calls whoever has to know of it.
func Progress(v RequestView, step storage.Step) prose.Message {
	told := v.Requester != "" && v.Requester != step.Person
	m := v.progress(step, prose.When(told, prose.Sayf("%s: ", v.Requester)))
	if told {
		m.Calls = []storage.Person{v.Requester}
	}
	m.Calls = append(m.Calls, v.calledForEnd(step)...)
	if v.isUnwanted(step) {
		m.Calls = append(m.Calls, v.Approvers...)
	}
	switch step.Action {
	case storage.Revised, storage.Returned:
		m.Actions = v.actions()
		// The bot revises its own proposal as a storm goes on, and the reviewers have been called already.
		if step.Person != "" || step.Action == storage.Returned {
			m.Calls = append(m.Calls, v.othersToDecide(step.Person)...)
		}
	case storage.OfferAccepted, storage.OfferConfirmed, storage.PartlyApproved, storage.BroughtBack:
		m.Actions = v.actions()
		m.Calls = append(m.Calls, v.othersToDecide(step.Person)...)
	case storage.Action(storage.Failed):
		m.Actions = v.actions()
		if v.State == storage.Failed {
			m.Calls = append(m.Calls, v.approver())
		}
	}
	return m
}

// othersToDecide leaves out whoever has just acted, and the requester, who is told of every step anyway.
func (v RequestView) othersToDecide(actor storage.Person) []storage.Person {
	return slices.DeleteFunc(slices.Clone(v.Deciders()), func(p storage.Person) bool { return p == actor || p == v.Requester })
}

func (v RequestView) progress(step storage.Step, to prose.Text) prose.Message {
	ofPull, isOfPull := v.ofPull(step, to)
	if isOfPull {
		return ofPull
	}
	if m, isOwn := v.termProgress(step, to); isOwn {
		return m
	}
	switch step.Action {
	case storage.Action(storage.Opened):
		return v.opened(step, to)
	case storage.Delayed:
		return prose.New(prose.Sayf("%s%s is not opened yet: %s. I keep trying.", to, v.ID, step.Note))
	case storage.Merged:
		if step.Caveat == storage.ValuesMissing {
			return prose.New(prose.Sayf("%s%s is merged, but %s. If that is intended, end the request with `/cancel %s`, or it keeps waiting for them.",
				to, v.ID, step.Note, v.ID))
		}
		return prose.New(prose.Sayf("%s%s is merged.%s", to, v.ID,
			prose.When(v.State != storage.Live, " That does not make it live: it still has to be deployed.")))
	case storage.TicketClosed:
		duplicate := prose.When(v.Delivery.Ticket.Fate == storage.Duplicate, " as a duplicate, and I do not follow the other")
		notLive := prose.When(v.State != storage.Live, " I do not see the new value yet, and will say when I do.")
		if v.Delivery.Ticket.Fate == storage.Moved {
			return prose.New(prose.Sayf("%sThe ticket of %s has moved, and I do not follow its copy.%s", to, v.ID, notLive))
		}
		return prose.New(prose.Sayf("%sThe ticket of %s is closed%s.%s", to, v.ID, duplicate, notLive))
	case storage.Dropped:
		return prose.New(prose.Sayf("%s%s is live, but its %s was closed without being merged, so the next deploy may undo it.",
			to, v.ID, v.pullNoun()))
	case storage.Overdue:
		return v.overdue(to)
	case storage.Unreachable:
		return prose.New(prose.Sayf("%sI cannot see what becomes of %s: %s. I keep trying, and still watch for the new value.", to, v.ID, step.Note))
	case storage.Settled:
		return prose.New(prose.Sayf("%sHere is what has come of %s.", to, v.ID))
	case storage.Outdated:
		return prose.New(prose.Sayf("%sThe patch of %s is made again: %s.", to, v.ID, step.Note))
	case storage.Revised:
		if step.Person == "" {
			return v.changed(prose.Sayf("%s has a new revision: %s.", v.ID, step.Note))
		}
		return v.changed(prose.Sayf("%s%s %s %s%s", to, step.Person,
			prose.Either(v.Revision.CounterOffer, "makes a counter-offer in", "has revised"), revisionName(v.Request), saying(v.Revision.Remark)))
	case storage.OfferAccepted, storage.OfferConfirmed:
		return v.changed(prose.Sayf("%s%s has %s the counter-offer in %s%s",
			to, step.Person, step.Action, revisionName(v.Request), saying(step.Note)))
	case storage.PartlyApproved:
		return v.changed(prose.Sayf("%s%s has given an approval to %s%s", to, step.Person, revisionName(v.Request), saying(step.Note)))
	case storage.BroughtBack:
		return v.changed(prose.Sayf("%s%s has brought %s back to review.", to, step.Person, revisionName(v.Request)))
	case storage.WrittenDown:
		return prose.New(prose.Sayf("%sThe files that I read have the values of %s. They cannot show me whether those are live, so I follow it no further.", to, v.ID))
	case storage.RolledBack:
		m := prose.New(prose.Sayf("%s%s is no longer live: what it had set has been changed back.", to, v.ID))
		next := prose.Either(v.State == storage.Opened, "Its patch is not merged as far as I know, so a deploy may have undone it.",
			"If it is still needed, ask for it again.")
		m.Say(next, "I will say if I see it live again.")
		return m
	case storage.Replaced:
		return prose.New(prose.Sayf("%s%s has been replaced %s, whose value is live now.", to, v.ID, step.Note))
	case storage.Orphaned:
		return prose.New(prose.Sayf("%s%s cannot go on: %s. To end it: `/cancel %s`", to, v.ID, step.Note, v.ID))
	case storage.Returned:
		if len(v.Delivery.Former) > 0 {
			return v.changed(prose.Sayf("%s%s is back in review: a value, or the file that it goes in, has changed since it was approved.", to, v.ID))
		}
		return v.changed(prose.Sayf("%s%s is back in review, and %s was opened: a value, or the file that it goes in, had changed since it was approved.",
			to, v.ID, prose.Either(v.Delivery.Begun(), "no patch", "nothing")))
	case storage.Action(storage.Live):
		m := prose.New(prose.Sayf("%s%s is live: %s.", to, v.ID, liveValues(v.Revision.Changes)), termWords(v.Request))
		if pull := v.Delivery.Patch; pull.Followed() {
			m.Say(prose.Sayf("Its %s is not merged as far as I know, and until it is, a deploy may undo this: %s", pull.Noun, prose.LinkTo(pull.At)))
		}
		return m
	case storage.Action(storage.Failed):
		m := prose.New(prose.Sayf("%s%s could not be opened: %s.", to, v.ID, step.Note))
		m.Say(v.leftOpen())
		m.Say(prose.When(v.State == storage.Failed, prose.Sayf("%s (%s approved it)", v.next(), person(v.ApprovedBy()))))
		return m
	}
	return v.ended(step, to)
}

func (v RequestView) overdue(to prose.Text) prose.Message {
	m := prose.New(prose.Sayf("%s%s has been merged for a day, and is still not live.", to, v.ID))
	if v.Revision.Patch == nil {
		m = prose.New(prose.Sayf("%sThe ticket of %s has been closed for a day, and the change is still not live.", to, v.ID))
	}
	ticket := v.Delivery.Ticket
	moved := ticket != nil && ticket.Fate == storage.Moved
	if v.Revision.Patch == nil && moved {
		m = prose.New(prose.Sayf("%sThe ticket of %s moved a day ago, and the change is still not live.", to, v.ID))
	}
	ticketPending := len(v.Revision.Ticket) > 0 && (ticket == nil || ticket.Fate == storage.Pending || moved)
	cause := prose.Either(ticketPending, "Its ticket may not have been carried out yet.", "It may not have been deployed, or my data may be old.")
	m.Say(cause, prose.Sayf("If it is not going to happen: `/cancel %s`", v.ID))
	return m
}

// ended words a step that has no words of its own, such as a denial or an expiry.
func (v RequestView) ended(step storage.Step, to prose.Text) prose.Message {
	m := prose.New(prose.Sayf("%s%s %s: %s.", to, v.ID, stateText(v.Request), step.Note))
	if step.Person != "" {
		m = prose.New(prose.Sayf("%s%s was %s by %s.", to, v.ID, step.Action, step.Person),
			prose.When(step.Note != "", prose.Sayf(`Reason: "%s"`, step.Note)))
	}
	if v.Delivery.Withdrawal != nil {
		return m // a message of its own says what has become of its patch and ticket
	}
	m.Say(prose.When(step.Caveat == storage.TurnedDown, prose.Sayf("If that is reopened within %s, %s goes on.", prose.Duration(storage.WatchClosedFor), v.ID)))
	m.Say(v.leftOpen())
	return m
}

func liveValues(changes []quota.Change) prose.Text {
	const mostListed = 3
	if len(changes) > mostListed {
		return prose.Sayf("all %d %s have their new values", len(changes), prose.Either(changes[0].Kind == quota.Setting, "settings", "limits"))
	}
	return prose.Listed(prose.Each(answer.WithoutTwins(changes), func(c quota.Change) prose.Text {
		return prose.Sayf("%s is now %s", answer.LimitName(c), answer.NewValue(c))
	}), "and")
}

// items lists what a request has on a site, or else what has become of all that it had opened.
func (v RequestView) items(keep func(*storage.Item) bool) []prose.Text {
	if v.Delivery.Withdrawal != nil {
		return withdrawalLines(v.Request)
	}
	return v.onSites(keep)
}

// onSites lists pull requests and tickets, each with its link.
func (v RequestView) onSites(keep func(*storage.Item) bool) (texts []prose.Text) {
	for _, item := range []*storage.Item{v.Delivery.Patch, v.Delivery.Ticket} {
		if item != nil && item.Outlet != "" && keep(item) {
			texts = append(texts, prose.Sayf("%s %s", item.Noun, prose.LinkTo(item.At)))
		}
	}
	return texts
}

func anyItem(*storage.Item) bool { return true }

// leftOpen tells of what stays on a site when a request goes no further.
func (v RequestView) leftOpen() prose.Text {
	if v.Delivery.Withdrawal != nil {
		return stillOut(v.Request)
	}
	patch, ticket := v.Delivery.PatchAttempt, v.Delivery.TicketAttempt
	open := v.onSites((*storage.Item).Followed)
	var unsure prose.Text
	switch {
	case patch.Unfinished != nil:
		open = append(open, prose.Sayf("%s %s", patch.Unfinished.Noun, prose.LinkTo(patch.Unfinished.At)))
	case patch.UnsureAt.IsZero() && ticket.UnsureAt.IsZero():
	case v.State.Open():
		unsure = "It may have got through all the same; another try will find it, and open no second one."
	case !patch.UnsureAt.IsZero():
		unsure = prose.Sayf("An attempt may have got through. If %s has a pull request from the branch `%s`, please close it.",
			v.Revision.Patch.Repository, patch.BranchPrefix+patch.Mark)
	default:
		unsure = prose.Sayf("An attempt may have got through. If %s has a ticket with `%s` in it, please close it.", ticket.Outlet, ticket.Mark)
	}
	if len(open) == 0 {
		return unsure
	}
	toClose := prose.When(!v.State.Open(), ", for someone to close")
	return prose.Joined([]prose.Text{unsure, prose.Sayf("Still open%s: %s", toClose, prose.Joined(open, " and "))}, " ")
}

func (v RequestView) opened(step storage.Step, to prose.Text) prose.Message {
	patch, ticket := v.Delivery.Patch, v.Delivery.Ticket
	m := prose.New(prose.Sayf("%s%s is approved and written to %s", to, v.ID, step.Note))
	if out := v.onSites(anyItem); len(out) > 0 {
		m = prose.New(prose.Sayf("%s%s is approved and opened: %s", to, v.ID, prose.Joined(out, " and ")))
	}
	seen := prose.Either(v.Revision.Unwatched, "in the files that I read", "live")
	switch {
	case patch == nil:
	case patch.Outlet == "":
		m.Say(prose.Sayf("An admin has to apply and deploy %s; I will say when I see it %s.",
			prose.Either(len(v.onSites(anyItem)) > 0, prose.Plainly(patch.At), "it"), seen))
	default:
		m.Say(prose.Sayf("It takes effect only once it is merged and deployed; I will say when it is merged, and when I see it %s.", seen))
		m.Say(prose.Each(patch.Remarks, prose.Plainly)...)
	}
	switch {
	case ticket == nil:
	case ticket.Outlet == "":
		m.Say(prose.Sayf("Send the ticket%s to whoever can make the change; I will say when I see it %s.",
			prose.When(len(v.onSites(anyItem)) > 0, prose.Sayf(" %s", ticket.At)), seen))
	default:
		m.Say(append(prose.Each(ticket.Remarks, prose.Plainly),
			prose.When(patch == nil, prose.Sayf("I will say when it is closed, and when I see the change %s.", seen)))...)
	}
	return m
}

// HowToApply is for reviewers alone. It is empty unless a request's patch is a file that waits to be applied.
func HowToApply(r storage.Request) prose.Message {
	patch := r.Delivery.Patch
	if r.State != storage.Opened || r.Revision.Patch == nil || patch == nil || patch.Outlet != "" {
		return prose.Message{}
	}
	return prose.New(prose.Sayf("For the admin: run `git apply` on %s in `%s`.", patch.At, checkoutOf(r)))
}

// changed shows all that an approval of the latest revision covers, since it can be approved from this message.
func (v RequestView) changed(headline prose.Text) prose.Message {
	m := prose.New(headline)
	m = m.Then(warningsOf(v.Request))
	listChanges(&m, v.Revision, v.Revision.Changes)
	m.Say(withheld(v.Revision), reasonOf(v.Revision))
	m.Say(outcomeOf(v.Revision), termWords(v.Request), v.next())
	return m
}

// Reminder calls those who have yet to decide. left is the time until the request expires, or 0 if it never does.
func Reminder(v RequestView, waited, left time.Duration) prose.Message {
	m := v.changed(prose.Sayf("Reminder: %s has waited %s for a decision: %s.",
		revisionName(v.Request), prose.Duration(waited), title(v.Revision)))
	m.Say(prose.When(left > 0, prose.Sayf("It expires in %s.", prose.Duration(left))))
	m.Calls = v.Deciders()
	m.Actions = v.actions()
	return m
}

// NotOpenedYet tells a terminal that an approval is left for the server to carry out.
func NotOpenedYet(cause error) prose.Message {
	return prose.New(prose.Sayf("It could not be opened from here (%s). `quotabot serve` will keep trying.", cause.Error()))
}
