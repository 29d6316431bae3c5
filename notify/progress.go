package notify

import (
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
		if (step.Person != "" || step.Action == storage.Returned) && !v.Revision.CounterOffer {
			m.Calls = append(m.Calls, v.Deciders()...)
		}
	case storage.Action(storage.Failed):
		if m.Actions = v.actions(); v.State == storage.Failed {
			m.Calls = append(m.Calls, v.approver())
		}
	}
	return m
}

func (v RequestView) progress(step storage.Step, to Text) Message {
	switch step.Action {
	case storage.Action(storage.Opened):
		m := message(sayf("%s%s is approved and written to %s", to, v.ID, step.Note))
		if p := v.Revision.Patch; p != nil {
			m.say(sayf("To apply the patch, run `git apply` on it in `%s`. It takes effect only once it is deployed; I will say when I see it live.", p.Repository))
		}
		m.say(when(len(v.Revision.Ticket) > 0, "Send the ticket to whoever can make the change; I will say when I see it live."))
		return m
	case storage.Merged:
		return message(sayf("%s%s is merged.%s", to, v.ID, when(v.State != storage.Live, " That does not make it live: it still has to be deployed.")))
	case storage.Outdated:
		return message(sayf("%sThe patch of %s is made again: %s.", to, v.ID, step.Note))
	case storage.Revised:
		if step.Person == "" {
			return v.changed(sayf("%s has a new revision: %s.", v.ID, step.Note))
		}
		return v.changed(sayf("%s%s %s %s%s", to, step.Person, either(v.Revision.CounterOffer, "makes a counter-offer in", "has revised"), revisionName(v.Request),
			either(v.Revision.Remark == "", ".", ": "+quoted(v.Revision.Remark))))
	case storage.Returned:
		return v.changed(sayf("%s%s is back in review, and nothing was opened: a value had changed since it was approved.", to, v.ID))
	case storage.Action(storage.Live):
		return message(sayf("%s%s is live: %s.", to, v.ID, either(len(v.Revision.Changes) > 3, sayf("all %d limits have their new values", len(v.Revision.Changes)),
			listed(each(shown(v.Revision.Changes), func(c quota.Change) Text { return sayf("%s is now %s", limitName(c), size(c.Resource, c.New)) }), "and"))))
	case storage.Action(storage.Failed):
		return message(sayf("%s%s could not be opened: %s.", to, v.ID, step.Note), when(v.State == storage.Failed, sayf("%s: %s", person(v.approver()), v.next())))
	}
	if step.Person != "" {
		return message(sayf("%s%s was %s by %s.", to, v.ID, step.Action, step.Person), when(step.Note != "", sayf("Reason: %s", quoted(step.Note))))
	}
	return message(sayf("%s%s %s: %s.", to, v.ID, standing(v.Request), step.Note))
}

// changed shows all that an approval of the latest revision covers, since it can be approved from this message.
func (v RequestView) changed(headline Text) Message {
	m := message(headline)
	warning, _ := adviceOf(v.Revision)
	m = m.Then(warning)
	m.changes(v.Revision.Changes)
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
