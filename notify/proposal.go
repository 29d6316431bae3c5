package notify

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Proposal is an approved request, as a forge or tracker gets it.
type Proposal struct {
	Request  storage.RequestID
	Revision int
	Title    string
	Body     Message
	Trailers []string
	At       time.Time // of the approval

	// Mark names the branch or stands in the ticket, and TriedAt is when it was first used.
	Mark    string
	TriedAt time.Time

	// The rest is for a patch: Content replaces the file that was read as Base.
	Patch        *storage.Patch
	Base         FileVersion
	Content      []byte
	BranchPrefix string
	Labels       []string
	Reviewers    []string // by their names on the forge
}

// Branch is the one that the patch goes on.
func (p Proposal) Branch() string { return p.BranchPrefix + p.Mark }

// Identity is the trailer that every commit of the bot's has.
func (p Proposal) Identity() string {
	return fmt.Sprintf("Quotabot-Request: %s revision %d", p.Request, p.Revision)
}

// Since is when to start looking for an earlier attempt, by a clock that may differ from ours.
func (p Proposal) Since() time.Time { return p.TriedAt.Add(-time.Hour) }

// Conventions are how a site likes its patches. The title and the trailers may hold any of the Placeholders.
type Conventions struct {
	Title        string
	Trailers     []string
	Labels       []string
	Reviewers    []string // besides the source's own
	BranchPrefix string
	Ticket       bool // one goes beside each patch
}

// Placeholders stand for the bot's own title, the same in lower case, and what they say.
func Placeholders() []string {
	return []string{"{title}", "{summary}", "{request}", "{scope}", "{ticket}", "{ticket_url}"}
}

var taskID = regexp.MustCompile(`\bT\d{3,9}\b`)

// Task returns the ticket that was opened for a revision, or else the Phabricator task that it names.
func Task(rev storage.Revision) string {
	for _, s := range rev.Settings {
		if s.Key == "task" {
			return cmp.Or(rev.Task, s.Value)
		}
	}
	return cmp.Or(rev.Task, taskID.FindString(rev.Reason))
}

// ProposalView is a request, and the incident that it came of, if any.
type ProposalView struct {
	storage.Request
	Evidence *storage.Incident
}

func (v ProposalView) proposal(changes []quota.Change, lead, more Message) Proposal {
	rev, titled := v.Revision, v.Revision
	titled.Changes = changes
	p := Proposal{Request: v.ID, Revision: rev.Number, Title: inert(strings.TrimSuffix(Plain{}.Line(sentence(title(titled))), "."))}
	p.Body = lead.Then(substance(rev, changes).WithoutHints()).Then(more)
	p.Body.say(v.evidence())
	approval, approved := v.Last(storage.Action(storage.Approved))
	if !approved {
		p.Body.say(reasonOf(rev))
		return p
	}
	p.At, p.Trailers = approval.At, []string{p.Identity()}
	p.Body.say(asked(v.Request))
	if rev.CounterOffer { // no reviewer has been shown what the requester said in accepting
		p.Body.say(confirmation(rev), sayf("%s accepted that.", v.Requester))
	} else {
		p.Body.say(sayf("%s approved it%s", approval.Person, saying(approval.Note)))
	}
	return p
}

// evidence has the incident's count and times alone. The errors' own words and the jobs' names were on no card, so the
// approval does not cover publishing them.
func (v ProposalView) evidence() Text {
	switch i := v.Evidence; {
	case i == nil:
		return ""
	case !i.WaitingSince.IsZero():
		return sayf("%s is about waiting %s since %s.", i.ID, waitingFor(i.Topic), moment(i.WaitingSince))
	default:
		return sayf("%s counted %s from %s to %s.", i.ID, counted(i.Errors(), "error"), moment(i.FirstAt), moment(i.LastAt))
	}
}

// PatchProposal words the patch of a request that has one.
func PatchProposal(v ProposalView, c Conventions) Proposal {
	rev, ticket := v.Revision, v.Delivery.Ticket
	patched := rev
	patched.Changes = rev.Patched()
	var more Message
	more.say(carrying(rev.Carried))
	more.say(when(len(rev.Ticket) > 0, sayf("This alone is not enough. It also takes what no patch can do: %s.", listed(each(rev.Ticket, exactValue), "and"))))
	if ticket == nil || ticket.Outlet == "" {
		ticket = &storage.Item{}
	} else {
		more.say("Ticket: " + link(ticket.At))
	}
	p := v.proposal(rev.Patched(), message(sayf("This is to %s%s.", title(patched), when(!strings.Contains(string(title(patched)), rev.Subject), sayf(", for %s", rev.Subject)))), more)
	if rev.Patch.Toolforge {
		if c.Title = cmp.Or(c.Title, "maintain-kubeusers: {summary}"); c.Trailers == nil {
			c.Trailers = []string{"Bug: {ticket}"}
		}
	}
	fill := strings.NewReplacer(
		"{title}", p.Title, "{summary}", strings.ToLower(p.Title[:1])+p.Title[1:], "{request}", v.ID.String(), "{scope}", inert(clean(string(rev.Scope))),
		"{ticket}", Task(rev), "{ticket_url}", ticket.At,
	)
	var trailers []string
	for _, trailer := range c.Trailers {
		if (Task(rev) != "" || !strings.Contains(trailer, "{ticket}")) && (ticket.At != "" || !strings.Contains(trailer, "{ticket_url}")) {
			trailers = append(trailers, fill.Replace(trailer))
		}
	}
	p.Title, p.Trailers = fill.Replace(cmp.Or(c.Title, "{title}")), append(trailers, p.Trailers...)
	p.Patch, p.BranchPrefix, p.Labels, p.Reviewers = rev.Patch, cmp.Or(c.BranchPrefix, "quotabot/"), c.Labels, slices.Clone(c.Reviewers)
	return p
}

// TicketProposal words the ticket for what no patch can change, or else the one that goes beside the patch.
func TicketProposal(v ProposalView) Proposal {
	rev := v.Revision
	if len(rev.Ticket) == 0 {
		return v.proposal(rev.Changes, message(sayf("This tracks a patch to %s in %s.", rev.Patch.File, rev.Patch.Repository)), Message{})
	}
	var why Message
	why.say(whyNoPatch(rev))
	if rev.Ticket[0].Kind == quota.Setting { // its values follow in full
		return v.proposal(rev.Ticket, message("Please set:"), why)
	}
	lead := message("Please set:")
	lead.list(Bullets, each(rev.Ticket, exactValue)...)
	if clouds := slices.DeleteFunc(slices.Clone(rev.Ticket), func(c quota.Change) bool { return c.Kind != quota.CloudQuota }); len(clouds) > 0 {
		lead.say("A justification, to paste into the provider's form:")
		lead.verbatim(Plain{Width: 68}.block(message(v.justification(clouds)).Blocks[0]))
	}
	return v.proposal(rev.Ticket, lead, why)
}

// justification says only what the request itself establishes.
func (v ProposalView) justification(changes []quota.Change) Text {
	need := Text("Our worker pools need more than the present limit allows.")
	for _, s := range v.Revision.Settings {
		switch s.Key {
		case "region":
			need = "Our project needs more than the present limit allows."
		case "machines":
			need = sayf("Our worker pool %s needs to run %s machine%s at once, which the present limit does not allow.", v.Revision.Subject, s.Value, when(s.Value != "1", "s"))
		}
	}
	raises := each(changes, func(c quota.Change) Text {
		return sayf("%s %s from %s to %s", c.Resource, where(quota.Region(c.Name)), number(c.Old), number(c.New))
	})
	errors := Text("")
	if v.Evidence != nil {
		errors = sayf("Since %s we have had %s because of it.", moment(v.Evidence.FirstAt), counted(v.Evidence.Errors(), "quota error"))
	}
	return joined([]Text{need, errors, when(v.Revision.Reason != "", sayf("Purpose: %s.", strings.TrimRight(v.Revision.Reason, "."))),
		sayf("In the project %s, please raise %s.", changes[0].Scope, joined(raises, ", and "))}, " ")
}

// exactValue is a change in the platform's own names, for whoever makes it by hand.
func exactValue(c quota.Change) Text {
	from, to := c.Resource.Unit().Literal(c.Old), c.Resource.Unit().Literal(c.New)
	switch c.Kind {
	case quota.Setting:
		return sayf("On %s: `%s = %s`%s", hostWords[c.Rule], c.Name, c.To, when(c.From != "", " (now "+expression(c.From)+")"))
	case quota.CloudQuota:
		return sayf("project %s, metric %s, region %s: from %s to %s", c.Scope, c.Resource, c.Name, from, to)
	case quota.TotalQuota:
		return sayf("namespace %s, ResourceQuota %s, %s: from %s to %s", c.Scope, c.Name, c.Resource, from, to)
	case quota.JobCap:
		return sayf("namespace %s, LimitRange %s, %s of %s: from %s to %s", c.Scope, c.Name, c.Rule, c.Resource, from, to)
	case quota.MachineSize:
		return sayf("workers with %s of allocatable %s; the largest has %s now", to, c.Resource, from)
	default:
		return sayf("pool %s, maxCapacity: from %s to %s", c.Scope, from, to)
	}
}

// Unable is a remark on something that a site would not do.
func Unable(what, why string) string {
	return fmt.Sprintf("I could not %s (%s).", what, cmp.Or(why, "no reason was given"))
}

// Draft shows in a chat what a request would open.
func Draft(files string, rev storage.Revision) Message {
	m := message("This is a draft: nothing has been stored or sent.")
	m.verbatim(files)
	if rev.Partial && rev.Patch != nil {
		m.say(outcomeOf(rev), "Only reviewers see the file's own lines.")
	}
	return m
}
