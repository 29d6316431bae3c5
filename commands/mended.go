package commands

import (
	"context"
	"time"

	"github.com/quotabot/quotabot/storage"
)

// conclude stores what came of mending. It reads the request again, since that may have become live or been cancelled.
func (m *mending) conclude(ctx context.Context, result mendResult) error {
	return m.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error {
		r, err := tx.Request(m.ID)
		if err != nil {
			return err
		}
		r.Delivery.Mending.DueSince = time.Time{}
		if !r.AwaitsMerge() {
			r.Delivery.Mending.Closing = ""
			return tx.SetDelivery(r)
		}
		step, err := m.stepAfter(tx, &r, result)
		if err != nil {
			return err
		}
		return storeDelivery(tx, &r, step)
	})
}

// storeDelivery stores the step first, if there is one, since the next poll goes by the latest step.
func storeDelivery(tx *storage.Tx, r *storage.Request, step *storage.Step) error {
	if step != nil {
		if err := advance(tx, r, *step); err != nil {
			return err
		}
	}
	return tx.SetDelivery(*r)
}

// stepAfter is nil if the thread has nothing to learn. It gives the request the state that goes with the step.
func (m *mending) stepAfter(tx *storage.Tx, r *storage.Request, result mendResult) (*storage.Step, error) {
	progress := &r.Delivery.Mending
	switch result {
	case remade:
		next := progress.Next
		r.Revision.Patch = &next.Patch
		r.Delivery.Patch.Commit = next.ID
		*progress = storage.Mending{Seen: next.Base}
		return &storage.Step{Action: storage.Outdated, Note: "the file has changed around it"}, nil
	case closedByBot:
		return m.stepAfterClosing(tx, r)
	case notMended:
		wasTold := !progress.RetryAt.IsZero()
		progress.RetryAt = tx.Now.Add(time.Hour)
		if wasTold {
			return nil, nil
		}
		return &storage.Step{Action: storage.Unmended, Note: m.failure.Error()}, nil
	}
	progress.RetryAt = time.Time{}
	progress.Closing = ""
	if result == endedOnSite {
		return nil, tx.Poll(r.ID)
	}
	if !progress.HasNewConflict(tx.Now) {
		return nil, nil
	}
	progress.ConflictHandled = true
	if result != pushedTo {
		return nil, nil
	}
	return &storage.Step{Action: storage.Conflicted}, nil
}

func (m *mending) stepAfterClosing(tx *storage.Tx, r *storage.Request) (*storage.Step, error) {
	d := &r.Delivery
	why := d.Mending.Closing
	d.Mending = storage.Mending{}
	d.Patch.Fate = storage.Rejected
	if why == storage.NotNeeded {
		return &storage.Step{Action: storage.Merged, Caveat: storage.MadeByOthers, Note: "by someone else"}, nil
	}
	taken, err := tx.Taken(*r) // a live request no longer holds its limits
	if err != nil {
		return nil, err
	}
	if taken {
		return &storage.Step{Action: storage.Dropped, Caveat: storage.PullClosed}, nil
	}
	d.Former = append(d.Former, storage.FormerPull{Item: *d.Patch, Repository: r.Revision.Patch.Repository, ClosedAt: tx.Now})
	d.Patch = nil
	d.PatchAttempt = storage.Attempt{}
	if m.spareMark != "" {
		old := m.Delivery.PatchAttempt
		d.PatchAttempt = storage.Attempt{Mark: m.spareMark, FirstAt: tx.Now, Outlet: old.Outlet, BranchPrefix: old.BranchPrefix}
	}
	r.State = storage.Approved
	return &storage.Step{Action: storage.Outdated, Caveat: storage.PullClosed, Note: "its file has changed, so its pull request is closed"}, nil
}
