package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

var errNothingToPatch = errors.New("the file has these values already, so they only need deploying")

// edited is a file as it was read, and as a patch leaves it.
type edited struct {
	base notify.FileVersion
	text []byte
}

// plan makes the patch against the file as it stands now. What no patch can change goes in a ticket.
func (d *Desk) plan(ctx context.Context, p platform, rev *storage.Revision) (edited, error) {
	rev.Patch, rev.Obstacle = nil, nil
	rev.Ticket = slices.DeleteFunc(slices.Clone(rev.Changes), func(c quota.Change) bool { return c.Kind != quota.CloudQuota && c.Kind != quota.MachineSize })
	if len(rev.Patched()) == 0 {
		return edited{}, nil
	}
	file, err := d.planPatch(ctx, p, rev)
	if obstacle, is := errors.AsType[*patch.UnpatchableError](err); is {
		rev.Patch, rev.Obstacle, rev.Ticket = nil, obstacle, rev.Changes
		return edited{}, nil
	}
	if errors.Is(err, errNothingToPatch) && len(rev.Ticket) > 0 {
		rev.Patch = nil
		return edited{}, nil
	}
	return file, err
}

func (d *Desk) planPatch(ctx context.Context, p platform, rev *storage.Revision) (edited, error) {
	const patience = 10 * time.Second // half a job's time, so that an incident is posted although its forge hangs
	changes := rev.Patched()
	where, configured := p.file(changes[0].Scope)
	if !configured {
		return edited{}, &patch.UnpatchableError{Obstacle: patch.Absent}
	}
	for _, c := range changes {
		if other, _ := p.file(c.Scope); other.location() != where.location() {
			return edited{}, fmt.Errorf("%s and %s are set in different files; ask for them apart", changes[0].Scope, c.Scope)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	base, err := d.ReadFile(ctx, where)
	if err != nil && where.Forge != "" {
		return edited{}, err
	} else if err != nil {
		return edited{}, fmt.Errorf("the file that sets these limits cannot be read (%w); an admin should check files in the configuration", err)
	}
	rev.Patch = &storage.Patch{Forge: where.Forge, Repository: where.Repository, File: where.Path}
	open := patch.Open
	if changes[0].Kind == quota.Setting {
		open = patch.OpenPlain
	}
	file, err := open(base.Text)
	if err == nil {
		rev.Patch.Edits, err = p.edit(file, where, rev)
	}
	if err != nil {
		return edited{}, fmt.Errorf("%s: %w", where.Path, err)
	}
	// On Toolforge, a task that the requester names is the ticket.
	rev.Patch.WithTicket = where.Conventions.Ticket && (!rev.Patch.Toolforge || rev.Task != "" || notify.Task(*rev) == "")
	if rev.Patch.Diff = file.Diff(where.Path); rev.Patch.Diff == "" {
		return edited{}, errNothingToPatch
	}
	return edited{base, file.Text()}, nil
}

func (f File) location() string {
	return storage.Patch{Forge: f.Forge, Repository: f.Repository, File: f.Path}.Location()
}

// unmerged lists the scope's raises that are still live, but not in its file yet.
func (d *Desk) unmerged(ctx context.Context, p platform, scope quota.Scope) ([]quota.Change, error) {
	if d.Store == nil {
		return nil, nil
	}
	requests, err := storage.Read(ctx, d.Store, (*storage.Tx).UnmergedRequests)
	where, _ := p.file(scope)
	var changes []quota.Change
	for _, r := range requests {
		if old := r.Revision; old.Scope == scope && old.Patch.Location() == where.location() {
			changes = append(changes, old.Patched()...)
		}
	}
	return slices.DeleteFunc(changes, func(c quota.Change) bool { return c.Kind == quota.PoolCap || c.Kind == quota.Setting || !isLive(p, c) }), err
}
