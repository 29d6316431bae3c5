package commands

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// What an undo, a return and an extension share. Each is a request of its own, about the values of an earlier one.

// sequelOf starts a revision for the same limits as an earlier request's.
func sequelOf(earlier storage.Request, kind storage.SequelKind, changes []quota.Change) storage.Revision {
	was := earlier.Revision
	rev := storage.Revision{
		Subject: was.Subject, Scope: was.Scope, Changes: changes, Places: was.Places, Withheld: was.Withheld, Unwatched: was.Unwatched,
		Sequel: storage.Sequel{Kind: kind, Of: earlier.ID},
	}
	if rev.Sequel.Reverts() { // which is for no job
		rev.Subject = string(was.Scope)
	}
	switch {
	case was.Sequel.Kind == storage.Extension:
		rev.Sequel.Edits, rev.Sequel.Diff = was.Sequel.Edits, was.Sequel.Diff
	case was.Patch != nil:
		rev.Sequel.Edits, rev.Sequel.Diff = was.Patch.Edits, was.Patch.Diff
	}
	return rev
}

func reversedChanges(r storage.Request) []quota.Change {
	changes := r.Revision.Reversible()
	for i, c := range changes {
		changes[i] = c.Reversed()
	}
	return changes
}

// prepareReversal gives an undo or a return all but its patch.
func (d *Desk) prepareReversal(ctx context.Context, r storage.Request, state platform.State, rev *storage.Revision) error {
	advice := func(v platform.Viewer) prose.Message {
		adviser, advises := state.(platform.Adviser)
		if !advises {
			return prose.Message{}
		}
		return adviser.AdviceOn(rev.Changes, v)
	}
	if err := d.advise(ctx, r, state, platform.Offer{Advice: advice}, rev); err != nil {
		return err
	}
	unmerged, err := d.unmerged(ctx, state, rev.Scope)
	own := quota.ByTarget(rev.Changes)
	rev.Carried = slices.DeleteFunc(unmerged, func(c quota.Change) bool {
		_, isTakenBack := own[c.Target()]
		return isTakenBack
	})
	return err
}

// runningAbove says what the values from before a request would not allow now.
func runningAbove(state platform.State, r storage.Request, v platform.Viewer) prose.Message {
	adviser, advises := state.(platform.Adviser)
	if !advises {
		return prose.Message{}
	}
	above := adviser.RunningAbove(reversedChanges(r), v)
	if len(above.Blocks) == 0 {
		return notify.NothingAbove(r)
	}
	return above
}

// hasValue reports whether a limit has exactly the new value of a change.
func hasValue(state platform.State, c quota.Change) bool {
	now := state.Observe(c)
	if c.Kind == quota.Setting {
		return now.Known && now.Met
	}
	return now.Known && now.Amount == c.New
}

func hasAllValues(state platform.State, changes []quota.Change) bool {
	return !slices.ContainsFunc(changes, func(c quota.Change) bool { return !hasValue(state, c) })
}

// stillStands reports whether each limit has the value that a request gave it.
func stillStands(state platform.State, r storage.Request) bool {
	return hasAllValues(state, r.Revision.Reversible())
}

// otherValues lists the limits that have neither value of their change.
func otherValues(state platform.State, changes []quota.Change) (others []notify.OtherValue) {
	for _, c := range changes {
		now := state.Observe(c)
		if now.Known && !hasValue(state, c) && !hasValue(state, c.Reversed()) {
			others = append(others, notify.OtherValue{Change: c, Amount: now.Amount, Text: now.Text})
		}
	}
	return others
}

// mayBeInFile reports whether a request's patch is known to have been merged, whatever has become of it since.
func mayBeInFile(r storage.Request) bool {
	if merge, merged := r.Last(storage.Merged); merged {
		return merge.Caveat != storage.ValuesMissing
	}
	w := r.Delivery.Withdrawal
	if w == nil {
		return false
	}
	return w.Applied || slices.ContainsFunc(w.Patch.Items, func(i storage.Withdrawn) bool { return i.Disposal == storage.AlreadyMerged })
}

// withExtended lists a request, and then each that it has taken its values over from. The last one made the patch.
func withExtended(tx *storage.Tx, id storage.RequestID) ([]storage.Request, error) {
	var chain []storage.Request
	for {
		r, err := tx.Request(id)
		if err != nil {
			return nil, err
		}
		chain = append(chain, r)
		if r.Revision.Sequel.Kind != storage.Extension {
			return chain, nil
		}
		id = r.Revision.Sequel.Of
	}
}

// couldStillMerge reports whether a request has a patch or a ticket out that would bring its values once more.
func couldStillMerge(r storage.Request) bool {
	if r.State != storage.Opened && r.State != storage.Live {
		return false
	}
	if r.Revision.Patch == nil {
		_, closed := r.Last(storage.TicketClosed)
		return r.State == storage.Opened && !closed
	}
	_, merged := r.Last(storage.Merged)
	return !merged && !r.IsDropped()
}
