package commands

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// Follow does for each request what needs no site: it expires those that nobody has decided on, watches the source
// until opened ones are live and have had their effect, keeps a patch in a folder up to date, notices a rollback, and
// sees to the end of those that have one.
func (d *Desk) Follow(ctx context.Context) error {
	f := &d.following
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := d.notice(ctx); err != nil {
		return err
	}
	sources := d.newSourceCache()
	var errs []error // no failure holds up the rest of the work
	for _, r := range f.requests {
		if isUndecided(r) {
			errs = append(errs, d.follow(ctx, sources, r))
		}
	}
	if f.steps.goesOn() {
		errs = append(errs, d.followNext(ctx, sources))
	}
	if f.rollbacks.goesOn() {
		errs = append(errs, d.recheckLive(ctx, sources))
	}
	f.watchSources(sources)
	return errors.Join(errs...)
}

func isUndecided(r storage.Request) bool {
	return r.State == storage.Proposed || r.State == storage.Failed
}

// followNext takes the round on by a share of the requests that are decided, so that it holds up no other work.
func (d *Desk) followNext(ctx context.Context, sources *sourceCache) error {
	const atOnce, patience = 200, time.Second
	f := &d.following
	deadline := time.Now().Add(patience)
	looked := 0
	var errs []error
	for _, r := range f.requests {
		if r.ID <= f.steps.after || isUndecided(r) {
			continue
		}
		if looked == atOnce || looked > 0 && time.Now().After(deadline) {
			return errors.Join(errs...)
		}
		looked++
		f.steps.after = r.ID
		errs = append(errs, d.follow(ctx, sources, r))
	}
	f.steps.after = 0
	return errors.Join(errs...)
}

// follow stores a request's next step, if it has one, and then the next towards its end.
func (d *Desk) follow(ctx context.Context, sources *sourceCache, r storage.Request) error {
	step, err := d.nextStep(ctx, sources, &r)
	if step != nil {
		err = d.Store.Update(ctx, func(tx *storage.Tx) error { return advance(tx, &r, *step) })
	}
	if err == nil {
		err = d.followEnd(ctx, sources, r)
	}
	if err == nil || errors.Is(err, storage.ErrChanged) {
		return nil
	}
	d.following.steps.due = true
	return fmt.Errorf("follow %s: %w", r.ID, err)
}

// nextStep is nil while there is nothing new. It gives the request the state that goes with the step.
func (d *Desk) nextStep(ctx context.Context, sources *sourceCache, r *storage.Request) (*storage.Step, error) {
	undecided := isUndecided(*r)
	idle := d.Store.Now().Sub(r.Steps[len(r.Steps)-1].At)
	source := d.sourceOf(*r)
	end, hasEnd := r.EndsAt()
	switch {
	case undecided && r.Revision.Sequel.Kind == storage.Return: // it is due for as long as it takes
		return nil, nil
	case isBotsProposal(*r) && untouched(*r) && !source.proposes(r.Revision):
		r.State = storage.Cancelled
		return &storage.Step{Note: "the policy now says that I am not to propose it"}, nil
	case undecided && hasEnd && !d.Store.Now().Before(end):
		r.State = storage.Expired
		return &storage.Step{Note: "its end has come before any decision"}, nil
	case undecided && d.ExpireAfter > 0 && idle >= d.ExpireAfter:
		r.State = storage.Expired
		return &storage.Step{Note: "nobody decided on it in time; make a new request if it is still needed"}, nil
	case r.State == storage.Approved, !r.State.Open() && r.State != storage.Live: // only its end may be left
		return nil, nil
	case source.gone:
		return orphanStep(*r, notify.SourceGone), nil
	case undecided:
		return nil, nil
	}
	state, err := sources.open(ctx, source)
	if err != nil {
		return nil, nil //nolint:nilerr // the sampling of history reports it, and the source is watched until it can be read
	}
	gone := sources.goneOf(ctx, *r)
	if gone != notify.NothingGone {
		return orphanStep(*r, gone), nil
	}
	if step := overtakenStep(state, r); step != nil {
		return step, nil
	}
	_, merged := r.Last(storage.Merged)
	if !merged && r.Revision.Patch != nil && r.Revision.Patch.Forge == "" {
		step, err := d.followFile(ctx, sources, state, r)
		if step != nil || err != nil {
			return step, err
		}
	}
	if r.State == storage.Live {
		return d.effectStep(ctx, state, *r)
	}
	return d.deploymentStep(ctx, state, r)
}

// orphanStep tells once that an open request has lost what it was about.
func orphanStep(r storage.Request, gone notify.Gone) *storage.Step {
	_, told := r.Last(storage.Orphaned)
	if told || !r.State.Open() {
		return nil
	}
	return &storage.Step{Action: storage.Orphaned, Note: prose.Plain{}.Line(gone.Clause(r))}
}

// deploymentStep looks in the source for the values of a request that is opened.
func (d *Desk) deploymentStep(ctx context.Context, state platform.State, r *storage.Request) (*storage.Step, error) {
	const overdue = 24 * time.Hour
	if allLive(state, *r) {
		e, err := d.effect(ctx, state, *r)
		if err != nil {
			return nil, err
		}
		r.State = storage.Live
		if e.Awaited() {
			return &storage.Step{Caveat: storage.EffectAwaited, Note: "its effect is not known yet"}, nil
		}
		return &storage.Step{}, nil
	}
	awaited := slices.ContainsFunc(r.Revision.Changes, func(c quota.Change) bool {
		sighting := sightingOf(state, c)
		return sighting != inEffect && sighting != writtenDown
	})
	accepted, isAccepted := r.Last(storage.Merged)
	if r.Revision.Patch == nil {
		accepted, isAccepted = r.Last(storage.TicketClosed)
	}
	_, toldOverdue := r.Last(storage.Overdue)
	switch {
	case !awaited && r.Revision.Patch == nil: // a ticket never merges
		r.State = storage.Closed
		return &storage.Step{Action: storage.WrittenDown}, nil
	case !awaited && isAccepted:
		r.State = storage.MergedOnly
		return &storage.Step{Action: storage.WrittenDown}, nil
	case isAccepted && !toldOverdue && d.Store.Now().Sub(accepted.At) >= overdue:
		step := &storage.Step{Action: storage.Overdue}
		if slices.ContainsFunc(r.Revision.Changes, func(c quota.Change) bool { return isLive(state, c) }) {
			step.Caveat = storage.PartlyLive
		}
		return step, nil
	default:
		return nil, nil
	}
}

// followFile notices when a checkout has the new values, or has changed so that the patch no longer applies.
func (d *Desk) followFile(ctx context.Context, sources *sourceCache, state platform.State, r *storage.Request) (*storage.Step, error) {
	where, _ := fileOf(state, r.Revision.Patched()[0].Scope)
	if where.Forge != "" { // the configuration has moved on
		return nil, nil
	}
	for _, name := range r.Revision.Patch.Files() {
		d.following.watchFile(filepath.Join(where.Repository, name))
	}
	text, err := sources.digestOf(ctx, where, r.Revision.Patch.Files())
	if err != nil {
		return nil, nil //nolint:nilerr // a file that cannot be read just now does not keep the source from being watched
	}
	check := checkedPatch{steps: len(r.Steps), text: text}
	isItsBase := text == r.Revision.Patch.Base && where.Holds(*r.Revision.Patch)
	if isItsBase || d.following.checked[r.ID] == check {
		return nil, nil
	}
	step, err := d.checkPatch(ctx, state, r, where)
	if step == nil && err == nil {
		d.following.checked[r.ID] = check
	}
	return step, err
}

// checkPatch works a request's patch out again, on its file's present text.
func (d *Desk) checkPatch(ctx context.Context, state platform.State, r *storage.Request, where platform.File) (*storage.Step, error) {
	now := r.Revision
	_, unpatchable := d.planPatch(ctx, state, &now)
	if errors.Is(unpatchable, errNothingToPatch) {
		return &storage.Step{Action: storage.Merged}, nil
	}
	obstacle, _ := errors.AsType[*patch.UnpatchableError](unpatchable)
	hasThirdValue := obstacle != nil && obstacle.Obstacle == patch.Differs && r.State == storage.Opened
	if !hasThirdValue && (unpatchable != nil || hunks(now.Patch.Diff) == hunks(r.Revision.Patch.Diff)) {
		return nil, nil //nolint:nilerr // a file that cannot be patched just now does not keep the source from being watched
	}
	outdated := &storage.Step{Action: storage.Outdated, Note: "the file has changed around it"}
	if r.State == storage.Opened {
		r.State = storage.Approved
		return outdated, nil
	}
	if !sameEffect(r.Revision, now) {
		return nil, nil
	}
	// What is live needs no second opening, only a patch that applies.
	r.Revision = now
	if err := d.rewritePatch(ctx, r, where); err != nil {
		return nil, err
	}
	return outdated, nil
}

// rewritePatch notes the new text first, so that a withdrawal knows the file for the bot's own.
func (d *Desk) rewritePatch(ctx context.Context, r *storage.Request, where platform.File) error {
	proposal := notify.PatchProposal(notify.ProposalView{Request: *r}, where.Conventions)
	r.Delivery.Written = append(slices.Clip(r.Delivery.Written), storage.DigestOf(proposal.Text()))
	if err := d.Store.Update(ctx, func(tx *storage.Tx) error { return tx.SetDelivery(*r) }); err != nil {
		return err
	}
	_, err := d.Forge.OpenPatch(ctx, proposal)
	return err
}

var lineNumbers = regexp.MustCompile(`(?m)^@@ .*$`)

// hunks is what git needs to find unchanged: a diff still applies where only its lines have moved.
func hunks(diff string) string { return lineNumbers.ReplaceAllString(diff, "") }
