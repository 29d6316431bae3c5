package commands

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Follow does for each request what needs no site: it expires those that nobody has decided on, watches the source
// until opened ones are live and have had their effect, and keeps a patch in a folder up to date.
func (d *Desk) Follow(ctx context.Context) error {
	requests, err := storage.Read(ctx, d.Store, (*storage.Tx).FollowedRequests)
	errs := []error{err}
	for _, r := range requests {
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
	const overdue = 24 * time.Hour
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
	if _, merged := r.Last(storage.Merged); !merged && r.Revision.Patch != nil && r.Revision.Patch.Forge == "" {
		if step, err := d.followFile(ctx, p, r); step != nil || err != nil {
			return step, err
		}
	}
	if r.State == storage.Live {
		return d.effectStep(ctx, p, *r)
	}
	if !slices.ContainsFunc(r.Revision.Changes, func(c quota.Change) bool { return !isLive(p, c) }) {
		e, err := d.effect(ctx, p, *r)
		if r.State = storage.Live; e.Awaited() {
			return &storage.Step{Note: "its effect is not known yet"}, nil
		}
		return &storage.Step{}, err
	}
	accepted, isAccepted := r.Last(storage.Merged)
	if r.Revision.Patch == nil {
		accepted, isAccepted = r.Last(storage.TicketClosed)
	}
	if _, told := r.Last(storage.Overdue); isAccepted && !told && d.Store.Now().Sub(accepted.At) >= overdue {
		return &storage.Step{Action: storage.Overdue}, nil
	}
	return nil, nil
}

// followFile notices when a checkout has the new values, or has changed so that the patch no longer applies.
func (d *Desk) followFile(ctx context.Context, p platform, r *storage.Request) (*storage.Step, error) {
	where, _ := p.file(r.Revision.Patched()[0].Scope)
	if where.Forge != "" { // the configuration has moved on
		return nil, nil
	}
	now, outdated := r.Revision, storage.Step{Action: storage.Outdated, Note: "the file has changed around it"}
	switch _, err := d.planPatch(ctx, p, &now); {
	case errors.Is(err, errNothingToPatch):
		return &storage.Step{Action: storage.Merged}, nil
	case err != nil || hunks(now.Patch.Diff) == hunks(r.Revision.Patch.Diff):
	case r.State == storage.Opened:
		r.State = storage.Approved
		return &outdated, nil
	case sameEffect(r.Revision, now):
		// What is live needs no second opening, only a patch that applies.
		r.Revision = now
		if _, err := d.Forge.OpenPatch(ctx, notify.PatchProposal(notify.ProposalView{Request: *r}, where.Conventions)); err != nil {
			return nil, err
		}
		return &outdated, nil
	}
	return nil, nil //nolint:nilerr // a file that cannot be patched just now does not keep the source from being watched
}

var lineNumbers = regexp.MustCompile(`(?m)^@@ .*$`)

// hunks is what git needs to find unchanged: a diff still applies where only its lines have moved.
func hunks(diff string) string { return lineNumbers.ReplaceAllString(diff, "") }
