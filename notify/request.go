package notify

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

func person(p storage.Person) Text { return either(p == "", "quotabot", sayf("%s", p)) }

// title says in a few words what a revision does.
func title(rev storage.Revision) Text {
	first := rev.Changes[0]
	ofKind := func(kind quota.ChangeKind) []quota.Change {
		return slices.DeleteFunc(slices.Clone(rev.Changes), func(c quota.Change) bool { return c.Kind != kind })
	}
	switch caps, clouds := ofKind(quota.PoolCap), ofKind(quota.CloudQuota); {
	case len(clouds) > 0:
		return sayf("raise the cloud quota %s of %s", listed(each(clouds, func(c quota.Change) Text { return name(c.Resource) }), "and"), clouds[0].Scope)
	case len(caps) > 0:
		verb := either(slices.ContainsFunc(caps, func(c quota.Change) bool { return c.New > c.Old }), "change", "lower")
		return sayf("%s maxCapacity of %s", verb, either(len(caps) == 1, name(first.Scope), counted(len(caps), "pool")))
	case len(ofKind(quota.MachineSize)) == len(rev.Changes):
		return sayf("add workers that offer %s", sizeOf(first.Resource, first.New))
	default:
		var nouns []Text
		for _, c := range rev.Changes {
			if c.Kind != quota.MachineSize && !slices.Contains(nouns, noun(c.Resource)) {
				first, nouns = c, append(nouns, noun(c.Resource))
			}
		}
		return sayf("raise the %s quota of %s", listed(nouns, "and"), first.Scope)
	}
}

// standing is where a request stands, after its name.
func standing(r storage.Request) Text {
	_, merged := r.Last(storage.Merged)
	switch r.State {
	case storage.Proposed:
		return either(r.Revision.CounterOffer, sayf("is a counter-offer, waiting for %s", person(r.Requester)), "is waiting for review")
	case storage.Opened:
		return either(merged, "is merged, but not live yet", "is approved and opened, but not live yet")
	case storage.Live:
		return "is live"
	case storage.Failed:
		return "is approved, but could not be opened"
	case storage.Approved:
		return "is approved"
	case storage.Expired:
		return "has expired"
	default:
		return sayf("was %s", r.State)
	}
}

var changeHeading = []Text{"Limit", "Now", "New"}

func changeRows(changes []quota.Change) [][]Text {
	var rows [][]Text
	for _, c := range changes {
		label := limitName(c)
		if c.Name != "" && c.Kind != quota.CloudQuota && c.Name != string(c.Scope) {
			label += sayf(" (%s)", c.Name)
		}
		rows = append(rows, []Text{label, size(c.Resource, c.Old), size(c.Resource, c.New)})
	}
	return rows
}

// adviceOf is the bot's reasoning on a revision, with its warning apart.
func adviceOf(rev storage.Revision) (warning, advice Message) {
	// Advice that cannot be read is left out; the values beside it are what is approved.
	_ = json.Unmarshal(rev.Advice, &advice)
	if strings.HasPrefix(string(advice.Headline()), "Warning:") {
		warning.steps(advice.Headline())
		advice.Blocks = advice.Blocks[1:]
	}
	return warning, advice
}

// substance is what an approval covers, and why: the same in a card, a patch and a ticket.
func substance(rev storage.Revision, changes []quota.Change) Message {
	m, advice := adviceOf(rev)
	m.changes(changes)
	return m.Then(advice)
}

// changes adds the values that an approval covers, which are the last to be cut.
func (m *Message) changes(changes []quota.Change) {
	if m.table(changeHeading, changeRows(changes)); len(changes) > 0 {
		m.Blocks[len(m.Blocks)-1].Vital = true
	}
}

// AllChanges lists the changes of a revision that has too many for a card, in as many messages as that takes.
func AllChanges(r storage.Request) (pages []Message) {
	all, first := r.Revision.Changes, 1
	if len(all) <= mostVitalRows {
		return nil
	}
	for changes := range slices.Chunk(all, mostVitalRows) {
		m := message(sayf("%s, changes %d to %d of %d.", revisionName(r), first, first+len(changes)-1, len(all)))
		m.changes(changes)
		pages, first = append(pages, m), first+len(changes)
	}
	return pages
}

// outcomeOf says what an approval would open.
func outcomeOf(rev storage.Revision) Text {
	var sentences []Text
	if p := rev.Patch; p != nil {
		sameAsTable := !slices.ContainsFunc(p.Edits, func(e patch.Edit) bool {
			return !slices.ContainsFunc(rev.Changes, func(c quota.Change) bool { return string(c.Scope) == e.Name && quota.Count.Literal(c.Old) == e.Old })
		})
		edits := each(p.Edits, func(e patch.Edit) Text {
			return sayf("%s %sto %s", e.Name, when(e.Old != "", sayf("from %s ", e.Old)), either(p.WithTicket && p.IsVersion(e) && rev.Task == "", "the ticket's id", name(e.New)))
		})
		file := name(p.File) + when(p.Forge != "", sayf(" of %s", p.Repository))
		sentences = append(sentences, either(sameAsTable, sayf("The patch changes only these values in %s.", file), sayf("The patch sets, in %s: %s.", file, joined(edits, "; "))), carrying(rev.Carried),
			when(p.WithTicket && len(rev.Ticket) == 0, "A ticket goes beside it."))
	}
	if len(rev.Ticket) > 0 {
		sentences = append(sentences, obstacle(rev)+", so "+either(rev.Patch == nil, "this", "that part")+" becomes a ticket.")
	}
	return joined(sentences, " ")
}

func carrying(carried []quota.Change) Text {
	return when(len(carried) > 0, sayf("It also carries what is live but not merged yet: %s.", listed(each(shown(carried), change), "and")))
}

func obstacle(rev storage.Revision) Text {
	o := rev.Obstacle
	if o == nil {
		return either(rev.Ticket[0].Kind == quota.CloudQuota, "No file holds a cloud quota", "No file holds the size of workers")
	}
	switch o.Obstacle {
	case patch.Shared:
		return sayf("In its file, %s is shared with values that nobody asked to change", o.Name)
	case patch.Generated:
		return either(o.Name == "", "Its file is generated, or a template", sayf("In its file, %s is not a plain value", o.Name))
	case patch.Encoding:
		return "Its file is not UTF-8 text"
	default:
		return either(o.Name == "", "The configuration names no file for these limits", sayf("Its file has no place for %s", o.Name))
	}
}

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
	}
	return m
}

// Requests lists requests. withheld counts those that the asker could see elsewhere.
func Requests(requests []storage.Request, all bool, withheld int) Message {
	const elsewhere Text = "Others read along here, so ask in private or among the alerts for those of other tenants."
	if len(requests) == 0 && withheld > 0 {
		return message(elsewhere)
	} else if len(requests) == 0 {
		return message(either(all, "There are no requests.", sayf("No request is open. For those that have ended: `/requests all`")))
	}
	m := message(sayf("%s%s.", counted(len(requests), "request"), when(!all, either(len(requests) == 1, " is open", " are open"))))
	var rows [][]Text
	for _, r := range requests {
		rows = append(rows, []Text{revisionName(r), name(r.State), person(r.Requester), title(r.Revision)})
	}
	m.table([]Text{"Request", "State", "Asked by", "To"}, rows)
	m.say(when(withheld > 0, elsewhere))
	return m
}
