package storage

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// Argument is one key=value of a request, as typed.
type Argument struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Patch is the edit of some files in one repository.
type Patch struct {
	Forge      OutletName   `json:"forge,omitempty"`
	Repository string       `json:"repository"`
	File       string       `json:"file"`
	MoreFiles  []string     `json:"more_files,omitempty"`
	Proof      Proof        `json:"proof,omitzero"`
	Edits      []patch.Edit `json:"edits"`
	Diff       string       `json:"diff"`
	Base       Digest       `json:"base,omitempty"`        // of the texts that it was made from
	WithTicket bool         `json:"with_ticket,omitempty"` // one is opened beside it
	Style      Style        `json:"style,omitzero"`
}

// Files lists all that it changes.
func (p Patch) Files() []string { return append([]string{p.File}, p.MoreFiles...) }

// DigestOfFiles is that of a patch's Base. A file that does not exist has no text.
func DigestOfFiles(texts [][]byte) Digest { return DigestOf(string(bytes.Join(texts, []byte{0}))) }

// Proof is how a patch is known to have its effect, and no other.
type Proof struct {
	Method patch.Method `json:"method,omitempty"`
	// FromLive says that the repository gave the live values before it. If not, earlier requests explain why.
	FromLive bool `json:"from_live,omitempty"`
}

// Style is what a kind of file asks of its patches, where the configuration has no conventions of its own.
type Style struct {
	Title    string   `json:"title,omitempty"`
	Trailers []string `json:"trailers,omitempty"`
	// TicketKey is the key in which the file records a change's ticket. One that the requester names will then do.
	TicketKey string `json:"ticket_key,omitempty"`
}

// location names the file.
func (p Patch) location() string { return string(p.Forge) + "|" + p.Repository + "|" + p.File }

// RecordsTicket reports whether an edit's new value is the id of a ticket.
func (p Patch) RecordsTicket(e patch.Edit) bool {
	return p.Style.TicketKey != "" && strings.HasSuffix(e.Name, "."+p.Style.TicketKey)
}

// TicketWords are a platform's own, for whoever makes a revision's changes by hand.
type TicketWords struct {
	// Limits names the limit of each change, by its Target, as in "namespace a, ResourceQuota b, pods".
	Limits map[string]string `json:"limits,omitempty"`
	// Need is a sentence for a provider on why the present limits are not enough.
	Need string `json:"need,omitempty"`
	// Whole is the text of an object that does not exist yet.
	Whole string `json:"whole,omitempty"`
}

// Mark is random, and tells a revision from any other that has had its numbers, as before a backup was restored.
type Mark string

// Revision is everything that an approval covers. Once it is stored, only who has agreed to it, the lines around its
// diff, and its Task may change.
type Revision struct {
	Number int    `json:"number"`
	Mark   Mark   `json:"mark,omitempty"` // empty in format 1
	Author Person `json:"author,omitempty"`

	CounterOffer bool   `json:"counter_offer,omitempty"`
	ConfirmedBy  Person `json:"confirmed_by,omitempty"` // the reviewer who has typed or seen every value of a counter-offer
	Accepted     bool   `json:"accepted,omitempty"`     // by the requester
	// Approvals has a reviewer's confirmation of a counter-offer too.
	Approvals []Approval `json:"approvals,omitempty"`

	Subject  string         `json:"subject"`
	Scope    quota.Scope    `json:"scope"` // of the subject
	Settings []Argument     `json:"settings,omitempty"`
	Reason   string         `json:"reason,omitempty"`
	Remark   string         `json:"remark,omitempty"` // the reviewer's, with a counter-offer
	Changes  []quota.Change `json:"changes"`
	Term     Term           `json:"term,omitzero"`
	Sequel   Sequel         `json:"sequel,omitzero"`
	Task     string         `json:"task,omitempty"` // the id of the ticket that was opened for it
	Patch    *Patch         `json:"patch,omitempty"`
	// Carried are earlier raises that are live but not in the file, which deploying the patch would otherwise undo.
	Carried []quota.Change `json:"carried,omitempty"`
	// Ticket holds the changes that no patch can make, and Obstacle why, if a file should have held them.
	Ticket   []quota.Change          `json:"ticket,omitempty"`
	Obstacle *patch.UnpatchableError `json:"obstacle,omitempty"`

	TicketWords TicketWords `json:"ticket_words,omitzero"`

	// Title and Places are the platform's words for changes that are settings: what they do, and where each Rule's go.
	Title  string                `json:"title,omitempty"`
	Places map[quota.Rule]string `json:"places,omitempty"`

	// SettingValues are the amounts that those of its settings stand for which are limits.
	SettingValues []quota.NewValue `json:"setting_values,omitempty"`

	// Unwatched says that its source cannot show whether the changes are live.
	Unwatched bool `json:"unwatched,omitempty"`

	Advice       json.RawMessage `json:"advice,omitempty"`        // the bot's reasoning, as a message
	TenantAdvice json.RawMessage `json:"tenant_advice,omitempty"` // the same without other tenants; empty in format 1
	// PublicAdvice is the same for a patch or a ticket, with only the tenants whose limits change. It is empty where Advice is so already.
	PublicAdvice json.RawMessage `json:"public_advice,omitempty"`
	Evidence     Evidence        `json:"evidence,omitzero"`
	// Withheld names the settings among the Changes that are other tenants'.
	Withheld []string `json:"withheld,omitempty"`
	// Partial is set on what ForTenant gives, which is only to be shown.
	Partial bool `json:"-"`
}

// ForTenant is the revision as someone who is no reviewer may see it. It has no line of the file, since even a line
// that changes can hold a neighbour's values.
func (r Revision) ForTenant() Revision {
	isWithheld := func(c quota.Change) bool { return slices.Contains(r.Withheld, c.Name) }
	r.Partial = true
	r.Advice = r.TenantAdvice
	r.PublicAdvice = nil
	r.Evidence = r.Evidence.ForTenant()
	r.Changes = slices.DeleteFunc(slices.Clone(r.Changes), isWithheld)
	r.Ticket = slices.DeleteFunc(slices.Clone(r.Ticket), isWithheld)
	if r.Patch != nil {
		p := *r.Patch
		p.Diff = ""
		p.Edits = slices.DeleteFunc(slices.Clone(p.Edits), func(e patch.Edit) bool {
			return slices.ContainsFunc(r.Withheld, func(name string) bool { return strings.EqualFold(name, e.Name) })
		})
		r.Patch = &p
	}
	return r
}

// Patched returns the changes that the patch makes.
func (r Revision) Patched() []quota.Change {
	return quota.Without(r.Changes, r.Ticket)
}

// Target names the limit that a change is of, among those of every source.
func (s SourceName) Target(c quota.Change) string { return string(s) + "|" + c.Target() }

// Targets names the values that a revision would change: in its source, and in its file, which another source may share.
func (r Revision) Targets(source SourceName) []string {
	if r.Sequel.Kind == Extension {
		return []string{string(source) + "|end of " + r.Sequel.Of.String()}
	}
	var targets []string
	for _, change := range r.Changes {
		targets = append(targets, source.Target(change))
	}
	if r.Patch != nil {
		// An object of one name may stand in several namespaces of one file. A pool's edit has its whole id.
		owner := string(r.Scope)
		if r.Patched()[0].Kind == quota.PoolCap {
			owner = ""
		}
		for _, edit := range r.Patch.Edits {
			targets = append(targets, "|"+r.Patch.location()+"|"+owner+"|"+edit.Name)
		}
	}
	return targets
}
