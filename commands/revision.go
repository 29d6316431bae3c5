package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

var errNothingToPatch = errors.New("the file has these values already, so they only need deploying")

// revision works out what a request would change, and how.
func (d *Desk) revision(ctx context.Context, p platform, about subject, s settings, reason string) (storage.Revision, error) {
	o, err := about.propose(s)
	if err != nil {
		return storage.Revision{}, err
	}
	rev := storage.Revision{Subject: about.name(), Scope: about.scope(), Settings: o.settings, Reason: reason, Changes: o.changes}
	if rev.Advice, err = json.Marshal(o.advice); err != nil {
		return rev, fmt.Errorf("encode the advice: %w", err)
	}
	if rev.Carried, err = d.unmerged(ctx, p, rev.Scope); err != nil {
		return rev, err
	}
	return rev, d.plan(ctx, p, &rev)
}

// plan makes the patch against the file as it stands now. What no patch can change goes in a ticket.
func (d *Desk) plan(ctx context.Context, p platform, rev *storage.Revision) error {
	rev.Patch, rev.Obstacle = nil, nil
	rev.Ticket = slices.DeleteFunc(slices.Clone(rev.Changes), func(c quota.Change) bool { return c.Kind != quota.CloudQuota && c.Kind != quota.MachineSize })
	if len(rev.Patched()) == 0 {
		return nil
	}
	err := d.planPatch(ctx, p, rev)
	if obstacle, is := errors.AsType[*patch.UnpatchableError](err); is {
		rev.Patch, rev.Obstacle, rev.Ticket = nil, obstacle, rev.Changes
		return nil
	}
	if errors.Is(err, errNothingToPatch) && len(rev.Ticket) > 0 {
		rev.Patch = nil
		return nil
	}
	return err
}

func (d *Desk) planPatch(ctx context.Context, p platform, rev *storage.Revision) error {
	changes := rev.Patched()
	where, configured := p.file(changes[0].Scope)
	if !configured {
		return &patch.UnpatchableError{Obstacle: patch.Absent}
	}
	for _, c := range changes {
		if other, _ := p.file(c.Scope); other.Repository != where.Repository || other.Path != where.Path {
			return fmt.Errorf("%s and %s are set in different files; ask for them apart", changes[0].Scope, c.Scope)
		}
	}
	text, err := d.Forge.Read(ctx, where.Repository, where.Path)
	if err != nil {
		return fmt.Errorf("the file that sets these limits cannot be read (%w); an admin should check files in the configuration", err)
	}
	rev.Patch = &storage.Patch{Repository: where.Repository, File: where.Path}
	file, err := patch.Open(text)
	if err == nil {
		rev.Patch.Edits, err = p.edit(file, where, rev)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", where.Path, err)
	}
	if rev.Patch.Diff = file.Diff(where.Path); rev.Patch.Diff == "" {
		return errNothingToPatch
	}
	return nil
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
		if old := r.Revision; old.Scope == scope && old.Patch.Repository == where.Repository && old.Patch.File == where.Path {
			changes = append(changes, old.Patched()...)
		}
	}
	return slices.DeleteFunc(changes, func(c quota.Change) bool { return c.Kind == quota.PoolCap || !isLive(p, c) }), err
}

func isLive(p platform, c quota.Change) bool {
	value, known := p.current(c)
	return known && c.MetBy(value)
}
