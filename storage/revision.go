package storage

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// Setting is one key=value of a request, as typed.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Patch is the edit of one file.
type Patch struct {
	Forge      OutletName   `json:"forge,omitempty"`
	Repository string       `json:"repository"`
	File       string       `json:"file"`
	Edits      []patch.Edit `json:"edits"`
	Diff       string       `json:"diff"`
	Toolforge  bool         `json:"toolforge,omitempty"`
	WithTicket bool         `json:"with_ticket,omitempty"` // one is opened beside it
}

// Location names the file.
func (p Patch) Location() string { return string(p.Forge) + "|" + p.Repository + "|" + p.File }

// IsVersion reports whether an edit is of Toolforge's version, which takes the id of a ticket.
func (p Patch) IsVersion(e patch.Edit) bool {
	return p.Toolforge && strings.HasSuffix(e.Name, ".version")
}

// Revision is everything that an approval covers. Once it is stored, only the lines around its diff, and its Task, may change.
type Revision struct {
	Number       int            `json:"number"`
	Author       Person         `json:"author,omitempty"`
	CounterOffer bool           `json:"counter_offer,omitempty"`
	Subject      string         `json:"subject"`
	Scope        quota.Scope    `json:"scope"` // of the subject
	Settings     []Setting      `json:"settings,omitempty"`
	Reason       string         `json:"reason,omitempty"`
	Remark       string         `json:"remark,omitempty"` // the reviewer's, with a counter-offer
	Changes      []quota.Change `json:"changes"`
	Task         string         `json:"task,omitempty"` // the id of the ticket that was opened for it
	Patch        *Patch         `json:"patch,omitempty"`
	// Carried are earlier raises that are live but not in the file, which deploying the patch would otherwise undo.
	Carried []quota.Change `json:"carried,omitempty"`
	// Ticket holds the changes that no patch can make, and Obstacle why, if a file should have held them.
	Ticket   []quota.Change          `json:"ticket,omitempty"`
	Obstacle *patch.UnpatchableError `json:"obstacle,omitempty"`
	Advice   json.RawMessage         `json:"advice,omitempty"` // the bot's reasoning, as a message
}

// Patched returns the changes that the patch makes.
func (r Revision) Patched() []quota.Change {
	return slices.DeleteFunc(slices.Clone(r.Changes), func(c quota.Change) bool { return slices.Contains(r.Ticket, c) })
}

// Target names the limit that a change is of, among those of every source.
func (s SourceName) Target(c quota.Change) string { return string(s) + "|" + c.Target() }

// Targets names the values that a revision would change: in its source, and in its file, which another source may share.
func (r Revision) Targets(source SourceName) []string {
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
			targets = append(targets, "|"+r.Patch.Location()+"|"+owner+"|"+edit.Name)
		}
	}
	return targets
}
