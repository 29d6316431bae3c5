package notify

import (
	"reflect"
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota/secret"
	"github.com/quotabot/quotabot/storage"
)

// RequestView is a request, and who may decide on it. For someone who is no reviewer, its Revision is the one ForTenant.
type RequestView struct {
	storage.Request
	Approvers      []storage.Person
	Tally          Tally
	Gone           Gone
	LookUpFailed   bool // so it may have approvers that are not known just now
	SeveralSources bool // are configured, so the card says which it is of
	Whole          bool // with every step and comment
	Details        bool // with the sums and the diff
}

// confirmed reports whether enough who are still reviewers have typed or seen every value of a counter-offer.
func (v RequestView) confirmed() bool { return v.Tally.Met() }

// Deciders are the people whom a request is waiting for.
func (v RequestView) Deciders() []storage.Person {
	switch {
	case v.State != storage.Proposed || v.Gone != NothingGone:
		return nil
	case v.Revision.CounterOffer && v.confirmed():
		return []storage.Person{v.Requester}
	case v.Revision.CounterOffer && slices.Contains(v.Tally.Awaited(), v.Revision.Author) && !v.Tally.takesSeveral():
		return []storage.Person{v.Revision.Author}
	case v.Tally.Met(): // the rules have changed, and a person still has the last word
		return v.Approvers
	default:
		return v.Tally.Awaited()
	}
}

// approver is who approved the revision that stands, if anyone has.
func (v RequestView) approver() storage.Person {
	if step, approved := v.Last(storage.Action(storage.Approved)); approved && step.Revision == v.Revision.Number {
		return step.Person
	}
	return ""
}

func revisionName(r storage.Request) prose.Text {
	return prose.Plainly(r.ID.String()) + prose.When(r.Revision.Number > 1, prose.Sayf(" (revision %d)", r.Revision.Number))
}

// asked says who wants a request, and why. The reason is whole, since a patch or a ticket may publish all of it.
func asked(r storage.Request) prose.Text {
	rev := r.Revision
	who := prose.Sayf("%s asked for it.", r.Requester)
	if rev.Sequel.Kind == storage.Return {
		return coveredBy(rev.Sequel)
	}
	if r.Requester == "" {
		who = prose.Sayf("quotabot proposed it for %s.", r.Incident)
	}
	var revised prose.Text
	if rev.Number > 1 && rev.Author != "" && !r.IsRequester(rev.Author) {
		revised = prose.Sayf("(%s revised it%s)", rev.Author, saying(rev.Remark))
	}
	return prose.Joined([]prose.Text{who, reasonOf(rev), revised}, " ")
}

func reasonOf(rev storage.Revision) prose.Text {
	return prose.When(rev.Reason != "", prose.Sayf(`Reason: "%s"`, rev.Reason))
}

// saying ends a sentence about someone's step, with their words if they gave any.
func saying(words string) prose.Text {
	return prose.Either(words == "", ".", prose.Sayf(`: "%s"`, words))
}

// about names a request's subject, unless its title does, and its source if there are several.
func (v RequestView) about() prose.Text {
	named := titleNamesSubject(v.Revision)
	switch {
	case !named && v.SeveralSources:
		return prose.Sayf("It is for %s, in the source %s.", v.Revision.Subject, v.Source)
	case !named:
		return prose.Sayf("It is for %s.", v.Revision.Subject)
	case v.SeveralSources:
		return prose.Sayf("It is in the source %s.", v.Source)
	default:
		return ""
	}
}

// Card shows a request. It is edited at each step.
func Card(v RequestView) prose.Message {
	m := prose.New(prose.Sayf("%s %s: %s.", revisionName(v.Request), stateText(v.Request), title(v.Revision)))
	m.Say(v.about(), asked(v.Request))
	m.Say(v.decided())
	m.List(prose.Bullets, v.items(anyItem)...)
	m = m.Then(v.decisionSummary())
	if v.State != storage.Proposed {
		m = m.WithoutHints()
	}
	m.Say(prose.Either(v.Details, outcomeInFull(v.Revision), outcomeOf(v.Revision)))
	if v.Details && v.Revision.Patch != nil {
		m.Verbatim(secret.MaskDiff(v.Revision.Patch.Diff))
	}
	if v.Whole {
		m = m.Then(v.record())
	}
	isCut := v.State == storage.Proposed && len(v.Revision.Changes) > prose.MostVitalRows
	hasMore := !v.Details && len(Sums(v.Request).Blocks) > 0
	m.Say(prose.When(isCut, prose.Sayf("The thread lists all %d changes.", len(v.Revision.Changes))), v.next(),
		prose.When(hasMore && (v.Whole || v.State == storage.Proposed), prose.Sayf("More: `/show %s details`", v.ID)))
	m.Actions = v.actions()
	if hasMore || !v.Whole {
		m.Actions = append(m.Actions, prose.DetailsAction("show", v.ID.String(), "details"))
	}
	return m
}

// decisionSummary is each warning, each value, the end and the evidence, with as much of the reasoning as was asked for.
func (v RequestView) decisionSummary() prose.Message {
	_, advice := adviceOf(v.Revision)
	m := warningsOf(v.Request)
	listChanges(&m, v.Revision, v.Revision.Changes)
	m.Say(withheld(v.Revision), termWords(v.Request))
	reasoning := evidenceLines(v.Request, v.Whole).Then(advice)
	if v.Details {
		return m.Then(reasoning).Full()
	}
	return m.Full().Then(reasoning.Short())
}

// Sums is what a card leaves to its thread: the reasoning and the diff. It is empty if there is neither.
func Sums(r storage.Request) prose.Message {
	_, advice := adviceOf(r.Revision)
	advice = advice.WithoutHints()
	onCard := advice.Short().Blocks
	m := advice.Full()
	m.Blocks = slices.DeleteFunc(m.Blocks, func(b prose.Block) bool {
		return slices.ContainsFunc(onCard, func(shown prose.Block) bool { return reflect.DeepEqual(b, shown) })
	})
	if r.Revision.Patch != nil {
		m.Verbatim(secret.MaskDiff(r.Revision.Patch.Diff))
	}
	if len(m.Blocks) == 0 {
		return m
	}
	return prose.New(prose.Sayf("The details of %s.", revisionName(r))).Then(m)
}

// record lists every step and every comment.
func (v RequestView) record() prose.Message {
	var m prose.Message
	var rows [][]prose.Text
	for _, s := range v.Steps {
		rows = append(rows, []prose.Text{prose.Moment(s.At), person(s.Person), prose.Plainly(s.Action), prose.Number(s.Revision),
			prose.Plainly(s.Note)})
	}
	m.Table([]prose.Text{"When", "Who", "Step", "Revision", ""}, rows)
	m.List(prose.Bullets, prose.Each(v.Comments, func(c storage.Comment) prose.Text {
		return prose.Sayf("%s commented at %s%s", c.Person, prose.Moment(c.At), saying(c.Text))
	})...)
	return m
}

// decided says who approved or ended a request.
func (v RequestView) decided() prose.Text {
	ending, ended := v.Last(storage.Action(v.State))
	if ended && !v.State.Open() && ending.Person != "" {
		return prose.Sayf("%s %s it%s", ending.Person, ending.Action, saying(ending.Note))
	}
	if v.approver() == "" || v.State == storage.Proposed {
		return ""
	}
	approval, _ := v.Last(storage.Action(storage.Approved))
	if !v.Revision.CounterOffer {
		return approvedBy(v.Request, approval)
	}
	return prose.Joined([]prose.Text{confirmation(v.Request), prose.Sayf("%s accepted it.", v.Requester)}, " ")
}

// Preview is a request or a revision before it is sent, with the line that sends it.
func Preview(v RequestView, send Line) prose.Message {
	m := prose.New(prose.Sayf("This would %s%s. Nothing has been sent yet.", prose.When(v.ID != 0, prose.Sayf("revise %s, to ", v.ID)), title(v.Revision)))
	m = m.Then(v.decisionSummary().WithoutHints())
	var next prose.Text
	switch {
	case v.Revision.CounterOffer:
		next = prose.Sayf("%s would have to accept it.", v.Requester)
	case len(v.Approvers) == 0:
		next = v.next()
	default:
		next = wouldReview(v.Tally)
	}
	m.Say(outcomeOf(v.Revision), next)
	m.List(prose.Hint, "To send it: "+commandLine(send.Words, send.Reason))
	m.Actions = []prose.Action{{Kind: prose.Submit, Label: "Send request", Words: send.Exact()}}
	return m
}

// NothingToRequest is the preview of a size that the limits allow already.
func NothingToRequest(advice prose.Message) prose.Message {
	return prose.New("Your limits allow that already, so there is nothing to request.").Then(advice)
}

// Filed confirms a request whose card the requester gets in private.
func Filed(v RequestView) prose.Message {
	return Done(v).Then(warningsOf(v.Request)).Then(prose.New("Its card is in your direct messages with me, where I will tell you of each step."))
}

func (v RequestView) approveCommand() prose.Text {
	return prose.Sayf("`/approve %s%s`", v.ID, prose.When(v.Revision.Number > 1, prose.Sayf(" rev=%d", v.Revision.Number)))
}

// next says who may do what.
func (v RequestView) next() prose.Text {
	approve := v.approveCommand()
	deciders := prose.Joined(prose.Each(v.Deciders(), person), " or ")
	switch {
	case v.Gone != NothingGone && v.State.Open():
		return prose.Joined([]prose.Text{prose.Sentence(v.Gone.Clause(v.Request)), prose.Sayf("To end the request: `/cancel %s`", v.ID)}, " ")
	case v.State == storage.Failed:
		return "To try again: " + approve
	case v.State != storage.Proposed:
		return ""
	case len(v.Approvers) == 0 && v.LookUpFailed:
		return "I cannot look up its reviewers just now, and will call them once I can."
	case len(v.Approvers) == 0:
		return prose.Sayf("Nobody may approve it: the source %s needs a reviewer who is not the requester.", v.Source)
	case v.standing() != "":
		return v.nextOfSeveral()
	case v.Revision.CounterOffer && v.confirmed():
		return prose.Sayf("%s may accept it with %s, or answer with `/revise %s KEY=VALUE`.", deciders, approve, v.ID)
	case v.Revision.CounterOffer && v.Revision.Accepted:
		return prose.Sayf("%s has accepted it. No reviewer has typed all of these values, so %s has to confirm them with %s.",
			v.Requester, deciders, approve)
	case v.Revision.CounterOffer:
		return prose.Sayf("No reviewer has typed all of these values, so %s has to confirm them with %s. %s accepts with the same command.",
			deciders, approve, v.Requester)
	default:
		return prose.Sayf("%s may approve it with %s.", deciders, approve)
	}
}

// LateCall is for a request that nobody could approve when its card was posted, since an edit notifies nobody.
func LateCall(v RequestView) prose.Message {
	m := prose.New(prose.Sayf("%s has its reviewers now.", v.ID), v.next())
	m.Calls = v.Deciders()
	return m
}

// Done confirms the latest step in one line.
func Done(v RequestView) prose.Message {
	last := v.Steps[len(v.Steps)-1]
	if last.Person == "" && last.Action != storage.Action(storage.Proposed) {
		return Progress(v, last)
	}
	m := prose.New(prose.Sayf("%s %s.", revisionName(v.Request), stateText(v.Request)))
	m.Say(v.standing())
	if !v.State.Open() {
		m.Say(v.leftOpen())
	}
	return m
}
