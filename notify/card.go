package notify

import (
	"regexp"

	"github.com/quotabot/quotabot/storage"
)

// RequestView is a request, and who may decide on it.
type RequestView struct {
	storage.Request
	Approvers []storage.Person
	Whole     bool // with every step
	Reviewer  bool // may see the lines around the change, which can be other tenants'
}

// Deciders are the people whom a request is waiting for.
func (v RequestView) Deciders() []storage.Person {
	switch {
	case v.State != storage.Proposed:
		return nil
	case v.Revision.CounterOffer:
		return []storage.Person{v.Requester}
	default:
		return v.Approvers
	}
}

// approver is who approved the revision that stands, if anyone has.
func (v RequestView) approver() storage.Person {
	if step, approved := v.Last(storage.Action(storage.Approved)); approved && step.Revision == v.Revision.Number {
		return step.Person
	}
	return ""
}

func revisionName(r storage.Request) Text {
	return name(r.ID.String()) + when(r.Revision.Number > 1, sayf(" (revision %d)", r.Revision.Number))
}

func asked(r storage.Request) Text {
	rev := r.Revision
	return joined([]Text{
		either(r.Requester == "", sayf("quotabot proposed it for %s.", r.Incident), sayf("%s asked for it.", r.Requester)),
		when(rev.Reason != "", sayf("Reason: %s", quoted(rev.Reason))),
		when(rev.Number > 1 && rev.Author != r.Requester && rev.Author != "", sayf("(%s revised it%s)", rev.Author, either(rev.Remark == "", ".", ": "+quoted(rev.Remark)))),
	}, " ")
}

// Card shows a request. It is edited at each step.
func Card(v RequestView) Message {
	m := message(sayf("%s %s: %s.", revisionName(v.Request), standing(v.Request), title(v.Revision)))
	m.say(asked(v.Request))
	m.say(v.decided())
	m.list(Bullets, v.items(anyItem)...)
	m = m.Then(substance(v.Revision, v.Revision.Changes))
	if v.State != storage.Proposed {
		m = m.WithoutHints()
	}
	m.say(outcomeOf(v.Revision))
	if v.Revision.Patch != nil {
		m.verbatim(v.diff())
	}
	if v.Whole {
		var rows [][]Text
		for _, s := range v.Steps {
			rows = append(rows, []Text{moment(s.At), person(s.Person), name(s.Action), number(s.Revision), name(s.Note)})
		}
		m.table([]Text{"When", "Who", "Step", "Revision", ""}, rows)
	}
	m.say(when(v.State == storage.Proposed && len(v.Revision.Changes) > mostVitalRows, sayf("The thread lists all %d changes.", len(v.Revision.Changes))), v.next())
	if m.Actions = v.actions(); !v.Whole {
		m.Actions = append(m.Actions, detailsAction("show", v.ID.String()))
	}
	return m
}

var contextLine = regexp.MustCompile(`(?m)^ .*\n`)

func (v RequestView) diff() string {
	if v.Reviewer {
		return v.Revision.Patch.Diff
	}
	return contextLine.ReplaceAllString(v.Revision.Patch.Diff, "")
}

// decided says who approved or ended a request.
func (v RequestView) decided() Text {
	if last := v.Steps[len(v.Steps)-1]; !v.State.Open() && last.Person != "" {
		return sayf("%s %s it%s", last.Person, last.Action, either(last.Note == "", ".", ": "+quoted(last.Note)))
	}
	return when(v.approver() != "", sayf("%s %s it.", v.approver(), either(v.Revision.CounterOffer, "accepted", "approved")))
}

// Preview is a request as its reviewers would see it. The words are the command that sends it.
func Preview(v RequestView, words []string) Message {
	m := message(sayf("This would %s. Nothing has been sent yet.", title(v.Revision))).Then(substance(v.Revision, v.Revision.Changes).WithoutHints())
	m.say(outcomeOf(v.Revision), either(len(v.Approvers) == 0, v.next(), sayf("%s would review it.", listed(each(v.Approvers, person), "or"))))
	m.list(Hint, "To send it: "+commandLine(words))
	m.Actions = []Action{{Submit, "Send request", words}}
	return m
}

// NothingToRequest is the preview of a size that the limits allow already.
func NothingToRequest(advice Message) Message {
	return message("Your limits allow that already, so there is nothing to request.").Then(advice)
}

// Filed confirms a request whose card the requester gets in private.
func Filed(v RequestView) Message {
	warning, _ := adviceOf(v.Revision)
	return Done(v).Then(warning).Then(message("Its card is in your direct messages with me, where I will tell you of each step."))
}

func (v RequestView) next() Text {
	approve := sayf("`/approve %s%s`", v.ID, when(v.Revision.Number > 1, sayf(" rev=%d", v.Revision.Number)))
	switch {
	case v.State == storage.Failed:
		return "To try again: " + approve
	case v.State != storage.Proposed:
		return ""
	case v.Revision.CounterOffer:
		return sayf("%s may accept it with %s, or answer with `/revise %s KEY=VALUE`.", v.Requester, approve, v.ID)
	case len(v.Approvers) == 0:
		return sayf("Nobody may approve it: the source %s needs a reviewer who is not the requester.", v.Source)
	default:
		return sayf("%s may approve it with %s.", joined(each(v.Approvers, person), " or "), approve)
	}
}

// Done confirms the latest step in one line.
func Done(v RequestView) Message {
	m := message(sayf("%s %s.", revisionName(v.Request), standing(v.Request)))
	if last := v.Steps[len(v.Steps)-1]; last.Person == "" && last.Action != storage.Action(storage.Proposed) {
		m = Progress(v, last)
	} else if !v.State.Open() {
		m.say(v.leftOpen())
	}
	return m
}
