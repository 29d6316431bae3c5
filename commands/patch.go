package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

var errNothingToPatch = errors.New("the file has these values already, so they only need deploying")

// edited is a repository as it was read, and as a patch leaves it.
type edited struct {
	platform.Edited
	base notify.FileVersion
}

// state is what tells this version of the patch's files from a later one.
func (e edited) state(p storage.Patch) storage.FileState {
	return storage.FileState{Branch: e.base.Branch, Commit: e.base.Commit, Text: p.Base}
}

// fileOf says where the limits of a scope are set. It is false if nowhere.
func fileOf(state platform.State, scope quota.Scope) (platform.File, bool) {
	editor, edits := state.(platform.Editor)
	if !edits {
		return platform.File{}, false
	}
	return editor.FileOf(scope)
}

// planPatience is half a job's time, so that an incident is posted although its forge hangs.
const planPatience = 10 * time.Second

// plan makes the patch against the file as it stands now. What no patch is sure to change goes in a ticket.
func (d *Desk) plan(ctx context.Context, state platform.State, rev *storage.Revision) (edited, error) {
	neverTrust := func() bool { return false }
	return d.planTrusting(ctx, state, rev, neverTrust)
}

// planTrusting asks trustValues, once the revision has its edits, whether the file's values may differ from the live ones.
func (d *Desk) planTrusting(ctx context.Context, state platform.State, rev *storage.Revision, trustValues func() bool) (edited, error) {
	file, err := d.divide(ctx, state, rev, trustValues)
	rev.TicketWords = storage.TicketWords{}
	if writer, hasWords := state.(platform.TicketWriter); hasWords && len(rev.Ticket) > 0 {
		rev.TicketWords = writer.TicketWords(*rev)
	}
	return file, err
}

// divide shares a revision's changes between its patch and its ticket.
func (d *Desk) divide(ctx context.Context, state platform.State, rev *storage.Revision, trustValues func() bool) (edited, error) {
	ctx, cancel := context.WithTimeout(ctx, planPatience)
	defer cancel()
	rev.Patch = nil
	rev.Obstacle = nil
	rev.Ticket = slices.DeleteFunc(slices.Clone(rev.Changes), func(c quota.Change) bool {
		return c.Kind != quota.CloudQuota && c.Kind != quota.MachineSize && !isSetElsewhere(state, *rev, c)
	})
	if len(rev.Patched()) == 0 {
		return edited{}, nil
	}
	where, _ := fileOf(state, rev.Patched()[0].Scope)
	file, err := d.planPatch(ctx, state, rev)
	// A file that seems to need no edit may be overridden as well.
	if (err == nil || errors.Is(err, errNothingToPatch)) && !trustValues() {
		err = cmp.Or(d.checkInStep(ctx, where, file, rev), err)
	}
	if obstacle, is := errors.AsType[*patch.UnpatchableError](err); is {
		obstacle.File = cmp.Or(obstacle.File, where.Path)
		rev.Patch = nil
		rev.Obstacle = obstacle
		rev.Ticket = rev.Changes
		return edited{}, nil
	}
	if errors.Is(err, errNothingToPatch) && len(rev.Ticket) > 0 {
		rev.Patch = nil
		return edited{}, nil
	}
	return file, err
}

// isSetElsewhere tells a quota above the asker's own scope, such as a queue's, that is not in the repository which is patched
// for that scope. Neither part would help alone, so they stay one request.
func isSetElsewhere(state platform.State, rev storage.Revision, c quota.Change) bool {
	changesOwn := slices.ContainsFunc(rev.Changes, func(other quota.Change) bool { return other.Scope == rev.Scope })
	if c.Kind != quota.TotalQuota || c.Scope == rev.Scope || !changesOwn {
		return false
	}
	own, _ := fileOf(state, rev.Scope)
	other, _ := fileOf(state, c.Scope)
	return !own.Holds(other.Patch())
}

// planPatch edits the repository, and does not ask whether that has the live values.
func (d *Desk) planPatch(ctx context.Context, state platform.State, rev *storage.Revision) (edited, error) {
	ctx, cancel := context.WithTimeout(ctx, planPatience)
	defer cancel()
	changes := rev.Patched()
	editor, edits := state.(platform.Editor)
	where, configured := fileOf(state, changes[0].Scope)
	if !edits || !configured {
		return edited{}, &patch.UnpatchableError{Obstacle: patch.Absent}
	}
	for _, c := range changes {
		other, _ := fileOf(state, c.Scope)
		if !where.Holds(other.Patch()) {
			return edited{}, fmt.Errorf("%s and %s are set in different repositories; ask for them apart", changes[0].Scope, c.Scope)
		}
	}
	read, err := d.survey(ctx, where)
	// A scope that has no limits may have no file either. Nothing shows that a new one would be deployed.
	if isMissing(read.base, where, err) && !slices.ContainsFunc(changes, hasLimitThroughout) {
		return edited{}, &patch.UnpatchableError{Obstacle: patch.Missing}
	}
	if err != nil {
		return edited{}, err
	}
	return read.edit(ctx, editor.Layout(read.Survey), rev)
}

// edit gives a revision its patch.
func (s *survey) edit(ctx context.Context, layout platform.Layout, rev *storage.Revision) (edited, error) {
	earlier := rev.Patch
	rev.Patch = new(s.Where.Patch())
	made, err := layout.Edit(ctx, rev)
	if err = cmp.Or(s.err(), err); err != nil { // what could not be read was taken to be missing
		return edited{}, err
	}
	p := rev.Patch
	p.Edits, p.Proof.Method, p.Diff = made.Edits, made.Method, made.Draft.Diff()
	requesterNamesTask := rev.Task == "" && notify.Task(*rev) != ""
	taskIsTicket := requesterNamesTask && p.Style.TicketKey != ""
	p.WithTicket = s.Where.Conventions.Ticket && !taskIsTicket
	if p.Diff == "" {
		return edited{made, s.base}, errNothingToPatch
	}
	var before [][]byte
	for _, change := range made.Draft.Changes() {
		before = append(before, change.Before)
	}
	files := made.Draft.Changed()
	p.File, p.Base = files[0], storage.DigestOfFiles(before)
	if len(files) > 1 {
		p.MoreFiles = files[1:]
	}
	// A patch that is out already stays as it is while it works, even if today's would have more context.
	if earlier != nil && platform.SameFiles(*earlier, *p) && (hunks(earlier.Diff) == hunks(p.Diff) || made.Draft.IsMadeBy(earlier.Diff)) {
		p.Diff = earlier.Diff
	}
	return edited{made, s.base}, nil
}

func hasLimitThroughout(c quota.Change) bool { return c.Old != quota.NoLimit && c.New != quota.NoLimit }

// isMissing reports whether a file could not be read because it does not exist.
func isMissing(base notify.FileVersion, where platform.File, err error) bool {
	isListed := base.Listing.Has(where.Path)
	isWhole := len(base.Listing.Entries) > 0 && !base.Listing.Partial
	return errors.Is(err, fs.ErrNotExist) || err != nil && isWhole && !isListed
}

// unmerged lists the scope's changes that are still live, but not in its file yet: for each limit, the latest. Those
// that have an end are left out, since another patch might bring them back after it.
func (d *Desk) unmerged(ctx context.Context, state platform.State, scope quota.Scope) ([]quota.Change, error) {
	if d.Store == nil {
		return nil, nil
	}
	requests, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Request, error) { return tx.UnmergedRequests(scope) })
	if err != nil {
		return nil, err
	}
	where, _ := fileOf(state, scope)
	var changes []quota.Change
	for _, r := range requests {
		old := r.Revision
		if old.Scope == scope && where.Holds(*old.Patch) && old.Term.IsZero() {
			live := slices.DeleteFunc(old.Patched(), func(c quota.Change) bool {
				return c.Kind == quota.PoolCap || c.Kind == quota.Setting || !isLive(state, c)
			})
			changes = quota.Override(changes, live)
		}
	}
	return changes, nil
}
