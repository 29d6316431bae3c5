package notify

import (
	"cmp"
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Short answers to questions about a request.

// Angle is what someone asks about a request.
type Angle int

// The angles.
const (
	ItsState Angle = iota
	ItsEnd
	ItsApprovers
	ItsEffect
)

// AnswerOn gives a question its own answer first, and then says which request that is.
func AnswerOn(v RequestView, angle Angle) prose.Message {
	state := prose.Sayf("%s %s: %s.", revisionName(v.Request), stateText(v.Request), title(v.Revision))
	var m prose.Message
	switch angle {
	case ItsEnd:
		m.Say(cmp.Or(termWords(v.Request), prose.Sayf("It is permanent: it has no end, and stays until someone changes it or writes `/undo %s`.", v.ID)))
		m.Say(state)
	case ItsApprovers:
		m.Say(cmp.Or(v.next(), v.decided(), "Nobody has to decide on it any more."))
		m.Say(state, asked(v.Request))
	case ItsEffect:
		warnings, advice := adviceOf(v.Revision)
		m.Say(prose.Either(len(warnings.Blocks) > 0, "Not for certain, as its card has a warning.", "Its card has no warning."))
		m = m.Then(warnings).Then(prose.Message{Blocks: advice.Blocks[:min(len(advice.Blocks), 1)]}.WithoutHints())
		m.Say(state)
	default:
		m.Say(state)
		m.Say(v.decided(), v.next(), v.whatIsLeft())
		m.List(prose.Bullets, v.items(anyItem)...)
	}
	m.Say(prose.Sayf("For all of it: `/show %s`", v.ID))
	m.Actions = []prose.Action{prose.DetailsAction("show", v.ID.String())}
	return m
}

// whatIsLeft says what must happen before the new values can be used.
func (v RequestView) whatIsLeft() prose.Text {
	_, merged := v.Last(storage.Merged)
	switch {
	case v.State == storage.Proposed:
		return "After that, an admin still has to merge and deploy it. I cannot say how long people will take."
	case v.State != storage.Approved && v.State != storage.Opened:
		return termWords(v.Request)
	case v.Revision.Patch == nil:
		return "Someone has to carry out its ticket first, and I will say when I see that."
	default:
		return prose.Sayf("An admin has to %sdeploy it first, and I will say when I see that.", prose.When(!merged, "merge and "))
	}
}

// HowToDecide answers words that read like a decision, which only the command can make.
func HowToDecide(v RequestView, speaker storage.Person, denies bool) prose.Message {
	mayAct := slices.Contains(v.Approvers, speaker) || v.Revision.CounterOffer && v.IsRequester(speaker)
	switch {
	case v.State != storage.Proposed && v.State != storage.Failed:
		return prose.New(prose.Sayf("%s %s, so there is nothing to decide.", v.ID, stateText(v.Request)))
	case !mayAct:
		return prose.New(prose.Sayf("%s %s, and nothing has changed.", v.ID, stateText(v.Request)), v.next())
	case !denies && !v.IsRequester(speaker) && v.standing() != "" && !slices.Contains(v.Deciders(), speaker):
		return prose.New(prose.Sayf("%s needs nothing more from you.", v.ID), v.standing())
	case denies && !v.IsRequester(speaker):
		return prose.New(prose.Sayf("Words decide nothing. To deny %s, write `/deny %s REASON`.", v.ID, v.ID))
	}
	m := prose.New(prose.Sayf("Words decide nothing. To %s it, write %s.", prose.Either(v.IsRequester(speaker), "accept", "approve"), v.approveCommand()))
	m.Say(prose.Sayf("%s is to %s.", v.ID, title(v.Revision)))
	return m
}

// NoRequestMeant answers a question about a request when there is none that it could be.
func NoRequestMeant() prose.Message {
	return prose.New(prose.Sayf("I see no request that this could be about, so nothing has changed. Which do you mean? `/requests all` lists them."))
}

// WhichRequest asks for an id.
func WhichRequest(candidates []RequestView) prose.Message {
	const mostListed = 8
	m := prose.New("Which request do you mean?")
	m.List(prose.Bullets, prose.Each(candidates[max(len(candidates)-mostListed, 0):], func(v RequestView) prose.Text {
		return prose.Sayf("%s %s: %s.", v.ID, stateText(v.Request), title(v.Revision))
	})...)
	return m
}

// UnderWay says whether any request is open for a subject.
func UnderWay(subject string, open []RequestView) prose.Message {
	if len(open) == 0 {
		return prose.New(prose.Sayf("No, I see no open request for %s. For what would help: `/why %s`", subject, prose.Quote(subject)))
	}
	latest := open[len(open)-1]
	m := prose.New(prose.Sayf("Yes, %s %s: %s.", latest.ID, stateText(latest.Request), title(latest.Revision)))
	m.Say(latest.next(), latest.whatIsLeft())
	return m
}
