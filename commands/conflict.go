package commands

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// conflicts finds the earlier requests that a revision works against. Two open requests for one limit are refused
// outright, so these are the ones that clash through different limits, or that the revision would undo.
func (d *Desk) conflicts(ctx context.Context, r storage.Request, state platform.State, rev storage.Revision) ([]notify.Conflict, error) {
	const lookBack = 200
	if d.Store == nil || rev.Sequel.Kind == storage.Return || rev.Sequel.Kind == storage.Extension {
		return nil, nil
	}
	earlier, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Request, error) {
		if _, openOnesClash := state.(platform.ConflictFinder); !openOnesClash {
			return tx.CarriedOutRequests(r.Source, lookBack)
		}
		return tx.StandingRequests(r.Source, lookBack)
	})
	if err != nil {
		return nil, err
	}
	changes := quota.ByTarget(rev.Changes)
	var conflicts []notify.Conflict
	for _, other := range earlier {
		if other.ID == r.ID || other.ID == rev.Sequel.Of {
			continue
		}
		if conflict, found := conflictBetween(state, rev, changes, other); found {
			conflict.With = other.ID
			conflicts = append(conflicts, conflict)
		}
	}
	return conflicts, nil
}

// conflictBetween also takes the revision's changes by their target.
func conflictBetween(state platform.State, rev storage.Revision, changes map[string]quota.Change, other storage.Request) (notify.Conflict, bool) {
	if change, found := startsFrom(other.Revision, changes); found && other.AwaitsEnd() && rev.Term.IsZero() {
		return notify.Conflict{Kind: notify.Outlasts, Change: change}, true
	}
	if !other.State.Open() {
		change, found := undone(other.Revision, changes)
		if rev.Sequel.Kind == storage.Undo && other.ID > rev.Sequel.Of { // whichever way that went
			change, found = startsFrom(other.Revision, changes)
		}
		return notify.Conflict{Kind: notify.Undoes, Change: change}, found
	}
	finder, hasConflicts := state.(platform.ConflictFinder)
	if !hasConflicts {
		return notify.Conflict{}, false
	}
	if change, found := finder.Defeats(other.Revision, rev); found {
		return notify.Conflict{Kind: notify.DefeatedBy, Change: change}, true
	}
	change, found := finder.Defeats(rev, other.Revision)
	return notify.Conflict{Kind: notify.Defeats, Change: change}, found
}

// startsFrom finds a change of an earlier revision whose value a later one replaces.
func startsFrom(earlier storage.Revision, later map[string]quota.Change) (quota.Change, bool) {
	for _, was := range earlier.Changes {
		if c, sameLimit := later[was.Target()]; sameLimit && c.Old == was.New && c.From == was.To {
			return was, true
		}
	}
	return quota.Change{}, false
}

// undone finds a change of an earlier revision that still stands, and that a later one moves back.
func undone(earlier storage.Revision, later map[string]quota.Change) (quota.Change, bool) {
	for _, was := range earlier.Changes {
		c, sameLimit := later[was.Target()]
		goesOtherWay := (c.New > c.Old) != (was.New > was.Old)
		if sameLimit && goesOtherWay && c.Old == was.New {
			return was, true
		}
	}
	return quota.Change{}, false
}

// conflictsSeenBy withholds the earlier requests' changes in scopes that a viewer may not look into.
func conflictsSeenBy(v platform.Viewer, conflicts []notify.Conflict) []notify.Conflict {
	seen := slices.Clone(conflicts)
	for i, c := range seen {
		isOwnChange := c.Kind == notify.Defeats
		seen[i].Withheld = !isOwnChange && !v.MayLookInto(c.Change.Scope)
	}
	return seen
}
