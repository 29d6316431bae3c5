package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

func undoUsage() notify.Usage {
	return notify.Usage{
		Name: "undo", Arguments: "ID [REASON]", Summary: "Ask for the values from before a request",
		More: "It makes a new request, which is reviewed like any other. The earlier one must have been merged or live; until then, use \"cancel\". " +
			"It takes --preview and --draft, as \"request\" does.",
		Examples: []string{"undo R3", "undo R3 the import is done"},
	}
}

func undoCommand() command {
	return command{Usage: undoUsage(), stores: true, changes: true, run: (*Desk).undo}
}

func (d *Desk) undo(ctx context.Context, call Call) (Reply, error) {
	flags := takeTrialFlag(&call.typed)
	line, words, err := lineOnRequest(undoUsage(), call.typed)
	if err != nil {
		return Reply{}, err
	}
	line.flags = flags
	line.reason = reasonIn(words)
	if err := checkLength(line.reason); err != nil {
		return Reply{}, err
	}
	if err := line.checkEnding(); err != nil {
		return Reply{}, err
	}
	earlier, state, err := d.requestToFollowUp(ctx, call, line.target)
	if err != nil {
		return Reply{}, err
	}
	if err := checkUndoable(earlier); err != nil {
		return Reply{}, err
	}
	if err := d.checkRevivesNoTerm(ctx, earlier); err != nil {
		return Reply{}, err
	}
	r := d.newRequest(call, d.sourceOf(earlier))
	r.Revision, err = d.undoing(ctx, r, state, earlier)
	if err != nil {
		return Reply{}, err
	}
	r.Revision.Reason = stored(line.reason)
	return d.submit(ctx, call, r, state, line)
}

func checkUndoable(r storage.Request) error {
	applied := wasApplied(r)
	switch {
	case !applied && r.State.Open():
		return fmt.Errorf("%[1]s has not been applied yet, so there is nothing to undo; to withdraw it, write \"cancel %[1]s\"", r.ID)
	case !applied:
		return fmt.Errorf("%s was never applied, as it ended %s, so there is nothing to undo", r.ID, r.State)
	case len(r.Revision.Reversible()) == 0:
		return fmt.Errorf("%s asked for a provider's quota or for new workers, which I cannot take back; ask whoever made that change", r.ID)
	}
	return nil
}

// checkRevivesNoTerm refuses to undo the return or the undo of a request with an end. Its values would be back for good.
func (d *Desk) checkRevivesNoTerm(ctx context.Context, r storage.Request) error {
	if !r.Revision.Sequel.Reverts() {
		return nil
	}
	first, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(r.Revision.Sequel.Of) })
	if err != nil || first.Revision.Term.IsZero() {
		return err
	}
	again := slices.Concat([]string{"request", first.Revision.Subject}, platform.Settings(first.Revision.Settings).Words(), []string{"for=3d"})
	return fmt.Errorf("%s took back %s, which was asked for with an end; to have its values again, make a new request, as in \"%s\"",
		r.ID, first.ID, strings.Join(again, " "))
}

// undoing works out the revision that goes from the present values to those from before a request.
func (d *Desk) undoing(ctx context.Context, r storage.Request, state platform.State, earlier storage.Request) (storage.Revision, error) {
	reversed, err := d.changesThatUndo(ctx, earlier.ID)
	if err != nil {
		return storage.Revision{}, err
	}
	changes := earlier.Revision.Reversible()
	pending := fromPresent(state, reversed)
	nothingToUndo := fmt.Errorf("the values from before %s are back already, so there is nothing to undo", earlier.ID)
	rev := sequelOf(earlier, storage.Undo, pending)
	if len(pending) == 0 { // a patch may be merged and not deployed
		rev.Changes = reversed
	}
	if len(otherValues(state, changes)) > 0 || !reversesOnly(reversed, changes) { // the file no longer has the text of that patch
		rev.Sequel.Edits = nil
	}
	if err := d.prepareReversal(ctx, r, state, &rev); err != nil {
		return rev, err
	}
	_, err = d.plan(ctx, state, &rev)
	fileIsBack := errors.Is(err, errNothingToPatch)
	switch {
	case err != nil && !fileIsBack:
		return rev, nothingStored(err)
	case len(pending) == 0 && (fileIsBack || rev.Patch == nil):
		return rev, nothingToUndo
	default:
		return rev, nil
	}
}

// changesThatUndo go from a request's values to those from before it.
func (d *Desk) changesThatUndo(ctx context.Context, id storage.RequestID) ([]quota.Change, error) {
	chain, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Request, error) { return withExtended(tx, id) })
	if err != nil {
		return nil, err
	}
	values, err := d.lineageOf(ctx, chain[0])
	if err != nil {
		return nil, err
	}
	return values.reversed(chain[len(chain)-1], chain[0].Revision.Reversible()), nil
}

// isOutdatedUndo reports whether an undo goes back to a value whose time ended while the undo was in review.
func (d *Desk) isOutdatedUndo(ctx context.Context, rev storage.Revision) (bool, error) {
	changes, err := d.changesThatUndo(ctx, rev.Sequel.Of)
	wanted := quota.ByTarget(changes)
	return slices.ContainsFunc(rev.Changes, func(c quota.Change) bool {
		now, found := wanted[c.Target()]
		return found && (now.New != c.New || now.To != c.To)
	}), err
}

// fromPresent gives each change the present value as its old one, and drops those that have their new one.
func fromPresent(state platform.State, changes []quota.Change) (pending []quota.Change) {
	for _, c := range changes {
		now := state.Observe(c)
		switch {
		case hasValue(state, c):
			continue
		case now.Known && c.Kind == quota.Setting:
			c.From = now.Text
		case now.Known:
			c.Old = now.Amount
		}
		pending = append(pending, c)
	}
	return pending
}
