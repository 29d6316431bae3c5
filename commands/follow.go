package commands

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Follow expires the requests that nobody has decided on, and notices when opened ones are merged or live, or
// their patch has to be made again.
func (d *Desk) Follow(ctx context.Context) error {
	requests, err := storage.Read(ctx, d.Store, (*storage.Tx).OpenRequests)
	unmerged, unmergedErr := storage.Read(ctx, d.Store, (*storage.Tx).UnmergedRequests)
	errs := []error{err, unmergedErr}
	for _, r := range append(unmerged, requests...) {
		step, err := d.nextStep(ctx, &r)
		if step != nil {
			err = d.Store.Update(ctx, func(tx *storage.Tx) error { return advance(tx, &r, *step) })
		}
		if err != nil && !errors.Is(err, storage.ErrChanged) {
			errs = append(errs, fmt.Errorf("follow %s: %w", r.ID, err))
		}
	}
	return errors.Join(errs...)
}

func (d *Desk) nextStep(ctx context.Context, r *storage.Request) (*storage.Step, error) {
	idle := d.Store.Now().Sub(r.Steps[len(r.Steps)-1].At)
	if (r.State == storage.Proposed || r.State == storage.Failed) && d.ExpireAfter > 0 && idle >= d.ExpireAfter {
		r.State = storage.Expired
		return &storage.Step{Note: "nobody decided on it in time; make a new request if it is still needed"}, nil
	} else if r.State != storage.Opened && r.State != storage.Live {
		return nil, nil
	}
	p, err := d.open(ctx, d.sourceOf(*r), false)
	if err != nil {
		return nil, err
	}
	if _, merged := r.Last(storage.Merged); !merged && r.Revision.Patch != nil {
		now, outdated := r.Revision, storage.Step{Action: storage.Outdated, Note: "the file has changed around it"}
		switch err := d.planPatch(ctx, p, &now); {
		case errors.Is(err, errNothingToPatch):
			return &storage.Step{Action: storage.Merged}, nil
		case err != nil || hunks(now.Patch.Diff) == hunks(r.Revision.Patch.Diff):
		case r.State == storage.Opened:
			r.State = storage.Approved
			return &outdated, nil
		case sameEffect(r.Revision, now):
			// What is live needs no second opening, only a patch that applies.
			r.Revision = now
			if _, err := d.Forge.OpenPatch(ctx, notify.Proposals(*r)[0]); err != nil {
				return nil, err
			}
			return &outdated, nil
		}
	}
	if r.State == storage.Live || slices.ContainsFunc(r.Revision.Changes, func(c quota.Change) bool { return !isLive(p, c) }) {
		return nil, nil
	}
	r.State = storage.Live
	return &storage.Step{}, nil
}

var lineNumbers = regexp.MustCompile(`(?m)^@@ .*$`)

// hunks is what git needs to find unchanged: a diff still applies where only its lines have moved.
func hunks(diff string) string { return lineNumbers.ReplaceAllString(diff, "") }

// Progress words a step that the bot took. For a request that is live, it adds what is left to do.
func (d *Desk) Progress(ctx context.Context, r storage.Request, step storage.Step) notify.Message {
	m := notify.Progress(d.View(r), step)
	if step.Action == storage.Action(storage.Live) {
		if p, err := d.open(ctx, d.sourceOf(r), true); err == nil {
			if about, exists := subjectOf(p, r.Revision); exists {
				return m.Then(about.afterwards(r.Revision.Settings))
			}
		}
	}
	return m
}
