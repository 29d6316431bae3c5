package notify

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Proposal is an approved request, as a forge or tracker gets it.
type Proposal struct {
	Marker   string // the request's name, by which an earlier attempt is found
	Title    string
	Body     Message
	Trailers []string
	At       time.Time
	Patch    *storage.Patch // nil for a ticket
}

// Forge holds the files that set limits, and takes patches to them.
type Forge interface {
	// Read returns a file as it stands now.
	Read(ctx context.Context, repository, file string) ([]byte, error)
	// OpenPatch returns where the patch can be found. The same proposal again opens nothing new.
	OpenPatch(ctx context.Context, p Proposal) (string, error)
}

// Tracker takes tickets.
type Tracker interface {
	// OpenTicket returns where the ticket can be found. The same proposal again opens nothing new.
	OpenTicket(ctx context.Context, p Proposal) (string, error)
}

var taskID = regexp.MustCompile(`\bT\d{3,9}\b`)

// Task returns the Phabricator task that a revision names in its settings or its reason.
func Task(rev storage.Revision) string {
	for _, s := range rev.Settings {
		if s.Key == "task" {
			return s.Value
		}
	}
	return taskID.FindString(rev.Reason)
}

func proposal(r storage.Request, changes []quota.Change) Proposal {
	titled := r.Revision
	titled.Changes = changes
	p := Proposal{Marker: r.ID.String(), Title: strings.TrimSuffix(Plain{}.Line(sentence(title(titled))), "."), Body: substance(r.Revision, changes).WithoutHints()}
	if carried := r.Revision.Carried; r.Revision.Patch != nil && !slices.Equal(changes, r.Revision.Ticket) {
		p.Body.say(carrying(carried))
	}
	if approval, approved := r.Last(storage.Action(storage.Approved)); approved {
		p.At = approval.At
		p.Body.say(asked(r))
		p.Body.say(either(r.Revision.CounterOffer, sayf("%s accepted that.", r.Requester), sayf("%s approved it.", approval.Person)))
		p.Trailers = []string{Plain{}.Line(sayf("Quotabot-Request: %s revision %d", r.ID, r.Revision.Number))}
	} else {
		p.Body.say(when(r.Revision.Reason != "", sayf("Reason: %s", quoted(r.Revision.Reason))))
	}
	return p
}

// Proposals words what a request opens: its patch, its ticket, or both.
func Proposals(r storage.Request) []Proposal {
	rev := r.Revision
	var proposals []Proposal
	if rev.Patch != nil {
		p := proposal(r, rev.Patched())
		if p.Patch = rev.Patch; rev.Patch.Toolforge {
			p.Title = "maintain-kubeusers: " + strings.ToLower(p.Title[:1]) + p.Title[1:]
		}
		if task := Task(rev); task != "" && rev.Patch.Toolforge {
			p.Trailers = append([]string{"Bug: " + task}, p.Trailers...)
		}
		proposals = append(proposals, p)
	}
	if len(rev.Ticket) > 0 {
		p := proposal(r, rev.Ticket)
		var exact Message
		exact.say("Please set:")
		exact.list(Bullets, each(rev.Ticket, exactValue)...)
		p.Body = exact.Then(p.Body)
		proposals = append(proposals, p)
	}
	return proposals
}

// exactValue is a change in the platform's own names, for whoever makes it by hand.
func exactValue(c quota.Change) Text {
	from, to := c.Resource.Unit().Literal(c.Old), c.Resource.Unit().Literal(c.New)
	switch c.Kind {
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

// structure matches the lines at which git would take a commit message to end, or a diff to begin.
var structure = regexp.MustCompile(`(?m)^(---|\+\+\+|@@|diff |Index: |From )`)

// Text writes the proposal as a file: a ticket's text, or a patch that both "git apply" and "git am" take.
func (p Proposal) Text() string {
	const width = 72
	var blocks []string
	for _, b := range p.Body.Blocks {
		blocks = append(blocks, Plain{Width: width}.Block(b))
	}
	if len(p.Trailers) > 0 {
		blocks = append(blocks, strings.Join(p.Trailers, "\n")+"\n")
	}
	body := structure.ReplaceAllString(strings.Join(blocks, "\n"), " $1")
	if p.Patch == nil {
		return p.Title + "\n\n" + body
	}
	header := "From: quotabot <quotabot@localhost>\n"
	if !p.At.IsZero() {
		header += "Date: " + p.At.Format(time.RFC1123Z) + "\n"
	}
	return header + "Subject: [PATCH] " + p.Title + "\nContent-Type: text/plain; charset=UTF-8\n\n" + body + "---\n" + p.Patch.Diff
}

// Draft shows in a chat what a request would open.
func Draft(files string) Message {
	m := message("This is a draft: nothing has been stored or sent.")
	m.verbatim(files)
	return m
}
