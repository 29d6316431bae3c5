package notify

import (
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Progress tells a request's thread of a step, and calls whoever has to know of it.
func Progress(v RequestView, step storage.Step) Message {
	told := v.Requester != "" && v.Requester != step.Person
	m := v.progress(step, when(told, sayf("%s: ", v.Requester)))
	if told {
		m.Calls = []storage.Person{v.Requester}
	}
	switch step.Action {
	case storage.Revised, storage.Returned:
		m.Actions = v.actions()
		// The bot revises its own proposal as a storm goes on, and the reviewers have been called already.
		if step.Person != "" || step.Action == storage.Returned {
			m.Calls = append(m.Calls, v.othersToDecide(step.Person)...)
		}
	case storage.OfferAccepted, storage.OfferConfirmed:
		m.Actions = v.actions()
		m.Calls = append(m.Calls, v.othersToDecide(step.Person)...)
	case storage.Action(storage.Failed):
		if m.Actions = v.actions(); v.State == storage.Failed {
			m.Calls = append(m.Calls, v.approver())
		}
	}
	return m
}

// othersToDecide leaves out whoever has just acted, and the requester, who is told of every step anyway.
func (v RequestView) othersToDecide(actor storage.Person) []storage.Person {
	return slices.DeleteFunc(slices.Clone(v.Deciders()), func(p storage.Person) bool { return p == actor || p == v.Requester })
}

func (v RequestView) progress(step storage.Step, to Text) Message {
	switch step.Action {
	case storage.Action(storage.Opened):
		return v.opened(step, to)
	case storage.Delayed:
		return message(sayf("%s%s is not opened yet: %s. I keep trying.", to, v.ID, step.Note))
	case storage.Merged:
		if step.Note != "" {
			return message(sayf("%s%s is merged, but %s. If that is intended, end the request with `/cancel %s`, or it keeps waiting for them.", to, v.ID, step.Note, v.ID))
		}
		return message(sayf("%s%s is merged.%s", to, v.ID, when(v.State != storage.Live, " That does not make it live: it still has to be deployed.")))
	case storage.TicketClosed:
		return message(sayf("%sThe ticket of %s is closed%s.%s", to, v.ID, when(v.Delivery.Ticket.Fate == storage.Duplicate, " as a duplicate, and I do not follow the other"),
			when(v.State != storage.Live, " I do not see the new value yet, and will say when I do.")))
	case storage.Dropped:
		return message(sayf("%s%s is live, but its %s was closed without being merged, so the next deploy may undo it.", to, v.ID, v.Delivery.Patch.Noun))
	case storage.Overdue:
		m := message(sayf("%s%s has been merged for a day, and is still not live.", to, v.ID))
		if v.Revision.Patch == nil {
			m = message(sayf("%sThe ticket of %s has been closed for a day, and the change is still not live.", to, v.ID))
		}
		ticket := v.Delivery.Ticket
		m.say(either(len(v.Revision.Ticket) > 0 && (ticket == nil || ticket.Fate == storage.Pending), "Its ticket may not have been carried out yet.",
			"It may not have been deployed, or my data may be old."), sayf("If it is not going to happen: `/cancel %s`", v.ID))
		return m
	case storage.Unreachable:
		return message(sayf("%sI cannot see what becomes of %s: %s. I keep trying, and still watch for the new value.", to, v.ID, step.Note))
	case storage.Settled:
		return message(sayf("%sHere is what has come of %s.", to, v.ID))
	case storage.Outdated:
		return message(sayf("%sThe patch of %s is made again: %s.", to, v.ID, step.Note))
	case storage.Revised:
		if step.Person == "" {
			return v.changed(sayf("%s has a new revision: %s.", v.ID, step.Note))
		}
		return v.changed(sayf("%s%s %s %s%s", to, step.Person, either(v.Revision.CounterOffer, "makes a counter-offer in", "has revised"), revisionName(v.Request), saying(v.Revision.Remark)))
	case storage.OfferAccepted, storage.OfferConfirmed:
		return v.changed(sayf("%s%s has %s the counter-offer in %s%s", to, step.Person, step.Action, revisionName(v.Request), saying(step.Note)))
	case storage.WrittenDown:
		return message(sayf("%sThe files that I read have the values of %s. They cannot show me whether those are live, so I follow it no further.", to, v.ID))
	case storage.RolledBack:
		m := message(sayf("%s%s is no longer live: what it had set has been changed back.", to, v.ID))
		next := either(v.State == storage.Opened, "Its patch is not merged as far as I know, so a deploy may have undone it.", "If it is still needed, ask for it again.")
		m.say(next, "I will say if I see it live again.")
		return m
	case storage.Replaced:
		return message(sayf("%s%s has been replaced %s, whose value is live now.", to, v.ID, step.Note))
	case storage.Orphaned:
		return message(sayf("%s%s cannot go on: %s. To end it: `/cancel %s`", to, v.ID, step.Note, v.ID))
	case storage.Returned:
		return v.changed(sayf("%s%s is back in review, and %s was opened: a value, or the file that it goes in, had changed since it was approved.", to, v.ID, either(v.Delivery.Begun(), "no patch", "nothing")))
	case storage.Action(storage.Live):
		m := message(sayf("%s%s is live: %s.", to, v.ID, liveValues(v.Revision.Changes)))
		if pull := v.Delivery.Patch; pull.Followed() {
			m.say(sayf("Its %s is not merged as far as I know, and until it is, a deploy may undo this: %s", pull.Noun, link(pull.At)))
		}
		return m
	case storage.Action(storage.Failed):
		m := message(sayf("%s%s could not be opened: %s.", to, v.ID, step.Note))
		m.say(v.leftOpen())
		m.say(when(v.State == storage.Failed, sayf("%s (%s approved it)", v.next(), person(v.approver()))))
		return m
	}
	m := message(sayf("%s%s %s: %s.", to, v.ID, standing(v.Request), step.Note))
	if step.Person != "" {
		m = message(sayf("%s%s was %s by %s.", to, v.ID, step.Action, step.Person), when(step.Note != "", sayf(`Reason: "%s"`, step.Note)))
	}
	if v.Delivery.Withdrawal != nil {
		return m // a message of its own says what has become of its patch and ticket
	}
	m.say(when(len(v.onSites(func(i *storage.Item) bool { return i.Fate == storage.Rejected })) > 0, "I will not follow it if it is reopened."))
	m.say(v.leftOpen())
	return m
}

func liveValues(changes []quota.Change) Text {
	const mostListed = 3
	if len(changes) > mostListed {
		return sayf("all %d %s have their new values", len(changes), either(changes[0].Kind == quota.Setting, "settings", "limits"))
	}
	return listed(each(shown(changes), func(c quota.Change) Text { return sayf("%s is now %s", limitName(c), newValue(c)) }), "and")
}

// items lists what a request has on a site, or else what has become of all that it had opened.
func (v RequestView) items(keep func(*storage.Item) bool) []Text {
	if v.Delivery.Withdrawal != nil {
		return withdrawalLines(v.Request)
	}
	return v.onSites(keep)
}

// onSites lists pull requests and tickets, each with its link.
func (v RequestView) onSites(keep func(*storage.Item) bool) (texts []Text) {
	for _, item := range []*storage.Item{v.Delivery.Patch, v.Delivery.Ticket} {
		if item != nil && item.Outlet != "" && keep(item) {
			texts = append(texts, sayf("%s %s", item.Noun, link(item.At)))
		}
	}
	return texts
}

func anyItem(*storage.Item) bool { return true }

// leftOpen tells of what stays on a site when a request goes no further.
func (v RequestView) leftOpen() Text {
	if v.Delivery.Withdrawal != nil {
		return stillOut(v.Request)
	}
	patch, ticket := v.Delivery.PatchAttempt, v.Delivery.TicketAttempt
	open := v.onSites((*storage.Item).Followed)
	var unsure Text
	switch {
	case patch.Unfinished != nil:
		open = append(open, sayf("%s %s", patch.Unfinished.Noun, link(patch.Unfinished.At)))
	case patch.UnsureAt.IsZero() && ticket.UnsureAt.IsZero():
	case v.State.Open():
		unsure = "It may have got through all the same; another try will find it, and open no second one."
	case !patch.UnsureAt.IsZero():
		unsure = sayf("An attempt may have got through. If %s has a pull request from the branch `%s`, please close it.", v.Revision.Patch.Repository, patch.BranchPrefix+patch.Mark)
	default:
		unsure = sayf("An attempt may have got through. If %s has a ticket with `%s` in it, please close it.", ticket.Outlet, ticket.Mark)
	}
	return joined([]Text{unsure, when(len(open) > 0, sayf("Still open%s: %s", when(!v.State.Open(), ", for someone to close"), joined(open, " and ")))}, " ")
}

func (v RequestView) opened(step storage.Step, to Text) Message {
	patch, ticket := v.Delivery.Patch, v.Delivery.Ticket
	m := message(sayf("%s%s is approved and written to %s", to, v.ID, step.Note))
	if out := v.onSites(anyItem); len(out) > 0 {
		m = message(sayf("%s%s is approved and opened: %s", to, v.ID, joined(out, " and ")))
	}
	seen := either(v.Revision.Unwatched, "in the files that I read", "live")
	switch {
	case patch == nil:
	case patch.Outlet == "":
		m.say(sayf("To apply the patch, run `git apply` on %s in `%s`. It takes effect only once it is deployed; I will say when I see it %s.",
			either(len(v.onSites(anyItem)) > 0, name(patch.At), "it"), checkoutOf(v.Request), seen))
	default:
		m.say(sayf("It takes effect only once it is merged and deployed; I will say when it is merged, and when I see it %s.", seen))
		m.say(each(patch.Remarks, name)...)
	}
	switch {
	case ticket == nil:
	case ticket.Outlet == "":
		m.say(sayf("Send the ticket%s to whoever can make the change; I will say when I see it %s.", when(len(v.onSites(anyItem)) > 0, sayf(" %s", ticket.At)), seen))
	default:
		m.say(append(each(ticket.Remarks, name), when(patch == nil, sayf("I will say when it is closed, and when I see the change %s.", seen)))...)
	}
	return m
}

// changed shows all that an approval of the latest revision covers, since it can be approved from this message.
func (v RequestView) changed(headline Text) Message {
	m := message(headline)
	warning, _ := adviceOf(v.Revision)
	m = m.Then(warning)
	m.changes(v.Revision.Changes)
	m.say(withheld(v.Revision), reasonOf(v.Revision))
	m.say(outcomeOf(v.Revision), v.next())
	return m
}

// Reminder calls those who have yet to decide. left is the time until the request expires, or 0 if it never does.
func Reminder(v RequestView, waited, left time.Duration) Message {
	m := v.changed(sayf("Reminder: %s has waited %s for a decision: %s.", revisionName(v.Request), duration(waited), title(v.Revision)))
	m.say(when(left > 0, sayf("It expires in %s.", duration(left))))
	m.Calls, m.Actions = v.Deciders(), v.actions()
	return m
}

// NotOpenedYet tells a terminal that an approval is left for the server to carry out.
func NotOpenedYet(cause error) Message {
	return message(sayf("It could not be opened from here (%s). `quotabot serve` will keep trying.", cause.Error()))
}
