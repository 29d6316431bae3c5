package commands

import (
	"context"
	"slices"
	"strconv"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// What is put back at a request's end, and what is left as it is.

// storeEnd closes a request and those that it has extended, and files their return if there is anything to put back.
func (d *Desk) storeEnd(ctx context.Context, state platform.State, chain, neighbours []storage.Request) error {
	r := chain[0]
	closeWithNothingLeft := func(tx *storage.Tx) error { return closeChain(tx, chain, storage.Step{Caveat: storage.ValuesGone}) }
	if hasNothingToReturn(state, chain) {
		return d.Store.Update(ctx, closeWithNothingLeft)
	}
	values, err := d.lineageOf(ctx, r)
	if err != nil {
		return err
	}
	own := withoutSettled(state, chain, values)
	own, heirs := withoutCovered(state, own, neighbours)
	own, others := withoutOthersValues(state, own)
	back := storage.Request{Source: r.Source, Requester: r.Requester, Accounts: r.Accounts, Place: r.Place, State: storage.Approved}
	rev := returnOf(chain, own, values)
	returns := len(rev.Changes) > 0
	if returns {
		if err := d.prepareReversal(ctx, back, state, &rev); err != nil {
			return err
		}
		back.Revision = rev
	}
	if !returns && len(others) == 0 && len(heirs) == 0 {
		return d.Store.Update(ctx, closeWithNothingLeft)
	}
	return d.Store.Update(ctx, func(tx *storage.Tx) error {
		if returns {
			if err := advance(tx, &back, storage.Step{}); err != nil {
				return err
			}
		}
		step := storage.Step{Note: notify.EndNote(others, heirs, back.ID)}
		if len(others) > 0 {
			step.Caveat = storage.ValuesChanged
		}
		return closeChain(tx, chain, step)
	})
}

func hasNothingToReturn(state platform.State, chain []storage.Request) bool {
	r := chain[0]
	reversed := reversedChanges(r)
	if slices.ContainsFunc(reversed, func(c quota.Change) bool { return state.Observe(c).ScopeGone }) {
		return true
	}
	_, begun := r.TookEffectAt()
	inFile := mayBeInFile(chain[len(chain)-1])
	if !begun && !inFile {
		return !stillStands(state, r)
	}
	// With the old values live, a file may still have the new ones, unless a later request has seen to it.
	_, replaced := r.Last(storage.Replaced)
	return hasAllValues(state, reversed) && (replaced || !inFile)
}

// withoutSettled lists a request's changes, but for those that need no return: a later request has set the same value
// again, or an undo has gone back past an earlier raise that has ended.
func withoutSettled(state platform.State, chain []storage.Request, values lineage) []quota.Change {
	first := chain[len(chain)-1]
	return slices.DeleteFunc(chain[0].Revision.Reversible(), func(c quota.Change) bool {
		if hasValue(state, c) {
			return values.isSetAgain(first, c)
		}
		back := values.pastEndedValues(first, c.Reversed())
		goesFurtherBack := back != c.Reversed()
		return goesFurtherBack && hasValue(state, back)
	})
}

// withoutCovered leaves out the limits on which another request has set a value for a time, and lists those requests.
// Each of them goes back to this one's old value at its own end.
func withoutCovered(state platform.State, changes []quota.Change, neighbours []storage.Request) (own []quota.Change, heirs []storage.RequestID) {
	for _, c := range changes {
		i := slices.IndexFunc(neighbours, func(other storage.Request) bool {
			theirs, sharesLimit := quota.ByTarget(other.Revision.Changes)[c.Target()]
			return sharesLimit && other.AwaitsEnd() && hasValue(state, theirs) && !hasValue(state, c)
		})
		switch {
		case i < 0:
			own = append(own, c)
		case !slices.Contains(heirs, neighbours[i].ID):
			heirs = append(heirs, neighbours[i].ID)
		}
	}
	return own, heirs
}

// withoutOthersValues leaves out the limits that someone has set to a third value, and all that go together with those.
func withoutOthersValues(state platform.State, changes []quota.Change) (own []quota.Change, others []notify.OtherValue) {
	others = otherValues(state, changes)
	own = slices.DeleteFunc(slices.Clone(changes), func(c quota.Change) bool {
		return slices.ContainsFunc(others, func(o notify.OtherValue) bool { return goTogether(c, o.Change, changes) })
	})
	return own, others
}

// goTogether reports whether a change makes no sense without another. All limits on one resource do, and all settings of
// one remedy. But what a group has borrowed from others can be taken back whatever has become of those.
func goTogether(c, other quota.Change, all []quota.Change) bool {
	if c.Kind != quota.Setting {
		return c.Scope == other.Scope && c.Resource.Base() == other.Resource.Base()
	}
	areNumbers := !slices.ContainsFunc(all, func(c quota.Change) bool {
		_, err := strconv.ParseFloat(c.To, 64)
		return err != nil
	})
	return c == other || other == all[0] || !areNumbers
}

// returnOf is the revision that takes some of a request's changes back, under that request's approval. It has no changes
// if there is nothing to take back.
func returnOf(chain []storage.Request, changes []quota.Change, values lineage) storage.Revision {
	r, first := chain[0], chain[len(chain)-1]
	reversed := values.reversed(first, changes)
	changesNothing := func(c quota.Change) bool { return c.Old == c.New && c.From == c.To }
	rev := sequelOf(r, storage.Return, slices.DeleteFunc(slices.Clone(reversed), changesNothing))
	if !reversesOnly(reversed, changes) {
		rev.Sequel.Edits = nil // their old text was only for a time
	}
	rev.Number = 1
	rev.Sequel.ApprovedBy = r.ApprovedBy()
	return rev
}

// closeChain ends a request with a step, and those that it has extended without a word.
func closeChain(tx *storage.Tx, chain []storage.Request, step storage.Step) error {
	for _, r := range chain {
		// A state that says how a request was called off stays.
		if r.State == storage.Opened || r.State == storage.Live || r.State == storage.MergedOnly {
			r.State = storage.Closed
		}
		step.Action = storage.Ended
		if err := advance(tx, &r, step); err != nil {
			return err
		}
		step = storage.Step{Caveat: storage.ValuesGone}
	}
	return nil
}

// overtakenStep calls off a return that is still to be merged, once someone has set a third value. It is nil otherwise.
func overtakenStep(state platform.State, r *storage.Request) *storage.Step {
	if !isUnmergedReturn(*r) || r.State != storage.Opened {
		return nil
	}
	others := otherValues(state, reversedChanges(*r))
	if len(others) == 0 {
		return nil
	}
	r.State = storage.Expired
	return &storage.Step{Caveat: storage.ValuesChanged, Note: notify.EndNote(others, nil, 0)}
}
