package notify

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/quota/secret"
	"github.com/quotabot/quotabot/storage"
)

// Proposal is an approved request, as a forge or tracker gets it.
type Proposal struct {
	Request  storage.RequestID
	Revision int
	Title    string
	Body     prose.Message
	Trailers []string
	At       time.Time // of the approval

	// Mark names the branch or stands in the ticket, and TriedAt is when it was first used.
	Mark    string
	TriedAt time.Time

	// The rest is for a patch: Changes are made on the commit of Base.
	Patch        *storage.Patch
	Base         FileVersion
	Changes      []patch.Change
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

func (v ProposalView) proposal(changes []quota.Change, lead, more prose.Message) Proposal {
	rev := v.Revision
	titled := rev
	titled.Changes = changes
	sentence := prose.Plain{}.Line(prose.Sentence(title(titled)))
	p := Proposal{Request: v.ID, Revision: rev.Number, Title: escapeForgeTriggers(strings.TrimSuffix(sentence, "."))}
	p.Body = lead.Then(approvalSummary(rev, changes).WithoutHints()).Then(more)
	p.Body.Say(termWords(v.Request))
	p.Body.Say(v.evidence())
	approval, approved := v.Last(storage.Action(storage.Approved))
	if !approved {
		p.Body.Say(reasonOf(rev))
		return p
	}
	p.At = approval.At
	p.Trailers = []string{p.Identity()}
	p.Body.Say(asked(v.Request))
	if rev.CounterOffer { // no reviewer has been shown what the requester said in accepting
		p.Body.Say(confirmation(v.Request), prose.Sayf("%s accepted that.", v.Requester))
	} else if approval.Person != "" {
		p.Body.Say(approvedBy(v.Request, approval))
	}
	return p
}

// evidence has the incident's count and times alone. The errors' own words and the jobs' names were on no card, so the
// approval does not cover publishing them.
func (v ProposalView) evidence() prose.Text {
	i := v.Evidence
	switch {
	case i == nil:
		return ""
	case !i.WaitingSince.IsZero():
		return prose.Sayf("%s is about waiting %s since %s.", i.ID, waitingFor(i.Topic), prose.Moment(i.WaitingSince))
	default:
		return prose.Sayf("%s counted %s from %s to %s.", i.ID, prose.Counted(i.Errors(), "error"), prose.Moment(i.FirstAt), prose.Moment(i.LastAt))
	}
}

// PatchProposal words the patch of a request that has one.
func PatchProposal(v ProposalView, c Conventions) Proposal {
	rev := v.Revision
	ticket := v.Delivery.Ticket
	patched := rev
	patched.Changes = rev.Patched()
	var more prose.Message
	more.Say(carrying(rev.Carried))
	more.Say(prose.When(len(rev.Ticket) > 0,
		prose.Sayf("This alone is not enough. It also takes what no patch can do: %s.", prose.Listed(exactValues(rev, rev.Ticket), "and"))))
	if ticket == nil || ticket.Outlet == "" {
		ticket = &storage.Item{}
	} else {
		more.Say("Ticket: " + prose.LinkTo(ticket.At))
	}
	what := title(patched)
	forSubject := prose.When(!titleNamesSubject(patched), prose.Sayf(", for %s", rev.Subject))
	p := v.proposal(rev.Patched(), prose.New(prose.Sayf("This is to %s%s.", what, forSubject)), more)
	c.Title = cmp.Or(c.Title, rev.Patch.Style.Title)
	if c.Trailers == nil {
		c.Trailers = rev.Patch.Style.Trailers
	}
	fill := strings.NewReplacer(
		"{title}", p.Title,
		"{summary}", strings.ToLower(p.Title[:1])+p.Title[1:],
		"{request}", v.ID.String(),
		"{scope}", escapeForgeTriggers(prose.Clean(string(rev.Scope))),
		"{ticket}", Task(rev),
		"{ticket_url}", ticket.At,
	)
	var trailers []string
	for _, trailer := range c.Trailers {
		lacksTask := Task(rev) == "" && strings.Contains(trailer, "{ticket}")
		lacksURL := ticket.At == "" && strings.Contains(trailer, "{ticket_url}")
		if !lacksTask && !lacksURL {
			trailers = append(trailers, fill.Replace(trailer))
		}
	}
	p.Title = fill.Replace(cmp.Or(c.Title, "{title}"))
	p.Trailers = append(trailers, p.Trailers...)
	p.Patch = rev.Patch
	p.BranchPrefix = cmp.Or(c.BranchPrefix, "quotabot/")
	p.Labels = c.Labels
	p.Reviewers = slices.Clone(c.Reviewers)
	return p
}

// TicketProposal words the ticket for what no patch can change, or else the one that goes beside the patch.
func TicketProposal(v ProposalView) Proposal {
	rev := v.Revision
	if len(rev.Ticket) == 0 {
		return v.proposal(rev.Changes, prose.New(prose.Sayf("This tracks a patch to %s in %s.", filesOf(*rev.Patch), rev.Patch.Repository)),
			prose.Message{})
	}
	var why prose.Message
	why.Say(whyNoPatch(rev))
	if rev.Ticket[0].Kind == quota.Setting { // its values follow in full
		return v.proposal(rev.Ticket, prose.New("Please set:"), why)
	}
	lead := prose.New("Please set:")
	lead.List(prose.Bullets, exactValues(rev, rev.Ticket)...)
	if rev.TicketWords.Whole != "" {
		lead.Say("In full, to paste:")
		lead.Verbatim(rev.TicketWords.Whole)
	}
	clouds := changesOfKind(rev.Ticket, quota.CloudQuota)
	if len(clouds) > 0 {
		lead.Say("A justification, to paste into the provider's form:")
		lead.Verbatim(prose.Plain{Width: 68}.Block(prose.New(v.justification(clouds)).Blocks[0]))
	}
	return v.proposal(rev.Ticket, lead, why)
}

// justification says only what the request itself establishes.
func (v ProposalView) justification(changes []quota.Change) prose.Text {
	sentences := []prose.Text{prose.Plainly(v.Revision.TicketWords.Need)}
	if i := v.Evidence; i != nil {
		count := prose.Counted(i.Errors(), "quota error")
		sentences = append(sentences, prose.Sayf("Since %s we have had %s because of it.", prose.Moment(i.FirstAt), count))
	}
	if reason := v.Revision.Reason; reason != "" {
		sentences = append(sentences, prose.Sayf("Purpose: %s.", strings.TrimRight(reason, ".")))
	}
	raises := prose.Each(changes, func(c quota.Change) prose.Text {
		return prose.Sayf("%s %s from %s to %s", c.Resource, answer.InRegion(quota.Region(c.Name)), prose.Number(c.Old), prose.Number(c.New))
	})
	sentences = append(sentences, prose.Sayf("In the project %s, please raise %s.", changes[0].Scope, prose.Joined(raises, ", and ")))
	return prose.Joined(sentences, " ")
}

func exactValues(rev storage.Revision, changes []quota.Change) []prose.Text {
	return prose.Each(changes, func(c quota.Change) prose.Text { return exactValue(rev, c) })
}

// exactValue is a change in the platform's own names, for whoever makes it by hand.
func exactValue(rev storage.Revision, c quota.Change) prose.Text {
	from := c.Resource.LimitLiteral(c.Old)
	to := c.Resource.LimitLiteral(c.New)
	limit := rev.TicketWords.Limits[c.Target()]
	switch {
	case c.Kind == quota.Setting:
		place := cmp.Or(rev.Places[c.Rule], string(c.Rule))
		now := prose.When(c.From != "", " (now "+answer.Expression(c.From)+")")
		if c.To == "" {
			return prose.Sayf("On %s: remove `%s`%s", place, c.Name, now)
		}
		return prose.Sayf("On %s: `%s = %s`%s", place, c.Name, c.To, now)
	case c.Kind == quota.MachineSize:
		return prose.Sayf("workers with %s of allocatable %s; the largest has %s now", to, c.Resource, from)
	case limit != "":
		return prose.Sayf("%s: from %s to %s", limit, from, to)
	default:
		return prose.Sayf("%s, %s: from %s to %s", c.Scope, answer.LimitName(c), from, to)
	}
}

// Unable is a remark on something that a site would not do.
func Unable(what, why string) string {
	return fmt.Sprintf("I could not %s (%s).", what, cmp.Or(why, "no reason was given"))
}

// Draft shows in a chat what a request would open.
func Draft(files string, rev storage.Revision) prose.Message {
	m := prose.New("This is a draft: nothing has been stored or sent.")
	m.Verbatim(secret.MaskDiff(files))
	if rev.Partial && rev.Patch != nil {
		m.Say(outcomeInFull(rev), "Only reviewers see the file's own lines.")
	}
	return m
}
