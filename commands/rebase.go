package commands

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// Whether what was approved is still what would be opened.

// rebased gives each change the platform's present value as its old one, and drops those that have been overtaken.
// A change that is live already stays as it is: sites may deploy first and patch afterwards.
func rebased(state platform.State, changes []quota.Change) []quota.Change {
	var kept []quota.Change
	for _, c := range changes {
		now := state.Observe(c)
		switch {
		case !now.Known || c.Kind == quota.MachineSize:
		case c.Kind == quota.Setting && state.Observe(c.Reversed()).Met: // its old text may have macros
		case c.Kind == quota.Setting && !now.Met:
			c.From = now.Text
		case c.Kind == quota.Setting || now.Amount == c.New:
		case now.Met:
			continue
		default:
			c.Old = now.Amount
		}
		kept = append(kept, c)
	}
	return kept
}

// sameEffect reports whether two revisions change the same values, from and to the same, in the same place.
func sameEffect(a, b storage.Revision) bool {
	if (a.Patch == nil) != (b.Patch == nil) || !slices.Equal(a.Changes, b.Changes) || !slices.Equal(a.Ticket, b.Ticket) {
		return false
	}
	return a.Patch == nil || platform.SameFiles(*a.Patch, *b.Patch) && sameEdits(a, b)
}

func sameEdits(a, b storage.Revision) bool {
	return slices.EqualFunc(a.Patch.Edits, b.Patch.Edits, func(x, y patch.Edit) bool {
		if x == y {
			return true
		}
		takesTask := b.Task != "" && a.Patch.RecordsTicket(x)
		return takesTask && x.Name == y.Name && x.Old == y.Old
	})
}

// onlyFileMoved reports whether the file was in step with the live values when the request was made, and somebody has
// edited it since. That explains a difference between them, and the reviewer is shown the file's new value.
func (o *opening) onlyFileMoved(now storage.Revision) bool {
	approved := o.Revision
	if approved.Patch == nil || !platform.SameFiles(*approved.Patch, *now.Patch) || !slices.Equal(approved.Changes, now.Changes) {
		return false
	}
	if !sameEdits(approved, now) {
		return true
	}
	returned, wasReturned := o.Last(storage.Returned)
	return wasReturned && returned.Revision == approved.Number
}
