package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// recheckLive takes "live" back from a request whose values have gone, and gives it again if they return. Such requests
// pile up for good, so each call looks at the next few.
func (d *Desk) recheckLive(ctx context.Context, sources *sourceCache) error {
	const atOnce = 50
	round := &d.following.rollbacks
	requests, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Request, error) {
		return tx.OnceLiveRequests(round.after, atOnce)
	})
	if err != nil {
		round.due = true
		return err
	}
	round.after = 0
	if len(requests) == atOnce {
		round.after = requests[atOnce-1].ID
	}
	var errs []error
	for _, r := range requests {
		// What is wrong with a source is reported by the work that needs it.
		state, unread := sources.open(ctx, d.sourceOf(r))
		if unread != nil || !hasTurned(state, r) {
			continue
		}
		err := d.Store.Update(ctx, func(tx *storage.Tx) error { return storeTurn(tx, state, r) })
		if err != nil && !errors.Is(err, storage.ErrChanged) {
			round.due = true
			errs = append(errs, fmt.Errorf("follow %s: %w", r.ID, err))
		}
	}
	return errors.Join(errs...)
}

// hasTurned reports whether a live request has lost a value, or one that was rolled back has all of them again.
func hasTurned(state platform.State, r storage.Request) bool {
	if r.State == storage.Live {
		return len(lostChanges(state, r)) > 0
	}
	return allLive(state, r)
}

func allLive(state platform.State, r storage.Request) bool {
	return !slices.ContainsFunc(r.Revision.Changes, func(c quota.Change) bool { return !isLive(state, c) })
}

// lostChanges leaves out the size of workers, since those come and go with an autoscaler.
func lostChanges(state platform.State, r storage.Request) []quota.Change {
	return slices.DeleteFunc(slices.Clone(r.Revision.Changes), func(c quota.Change) bool {
		return c.Kind == quota.MachineSize || sightingOf(state, c) != notInEffect
	})
}

// storeTurn stores what has become of a request that hasTurned.
func storeTurn(tx *storage.Tx, state platform.State, r storage.Request) error {
	later, err := tx.RequestsAfter(r)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(later, func(l storage.Request) bool { return replaces(state, l, r) })
	if i >= 0 {
		r.State = storage.Closed
		return advance(tx, &r, storage.Step{Action: storage.Replaced, Note: "by " + later[i].ID.String()})
	}
	if r.State != storage.Live {
		r.State = storage.Live
		return advance(tx, &r, storage.Step{})
	}
	taken, err := tx.Taken(r)
	if err != nil {
		return err
	}
	// While its patch is still to be merged, the request goes on as it did before it was live.
	_, merged := r.Last(storage.Merged)
	r.State = storage.Closed
	if r.Revision.Patch != nil && !merged && !r.IsDropped() && !taken {
		r.State = storage.Opened
	}
	return advance(tx, &r, storage.Step{Action: storage.RolledBack})
}

// replaces reports whether a later request has put a value of its own on one of an earlier one's limits.
func replaces(state platform.State, later, earlier storage.Request) bool {
	targets := quota.ByTarget(earlier.Revision.Changes)
	return slices.ContainsFunc(later.Revision.Changes, func(c quota.Change) bool {
		_, sameLimit := targets[c.Target()]
		return sameLimit && isLive(state, c)
	})
}
