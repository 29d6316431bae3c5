package commands

import (
	"context"
	"fmt"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

func (d *Desk) forge(name storage.OutletName) notify.Forge {
	if name == "" {
		return d.Forge
	}
	if forge, known := d.Forges[name]; known {
		return forge
	}
	return Unusable{fmt.Errorf("the forge %s has left the configuration; an admin has to put it back", name)}
}

// pullHost is the forge of a pull request.
func (d *Desk) pullHost(name storage.OutletName) (notify.PullHost, error) {
	switch forge := d.forge(name).(type) {
	case notify.PullHost:
		return forge, nil
	case Unusable:
		return nil, forge.Cause
	default:
		return nil, fmt.Errorf("the forge %s has no pull requests", name)
	}
}

func (d *Desk) tracker(name storage.OutletName) notify.Tracker {
	if name == "" {
		return d.Tracker
	}
	if tracker, known := d.Trackers[name]; known {
		return tracker
	}
	return Unusable{fmt.Errorf("the tracker %s has left the configuration; an admin has to put it back", name)}
}

// ReadFile reads a file from the forge or the folder that holds it.
func (d *Desk) ReadFile(ctx context.Context, f platform.File) (notify.FileVersion, error) {
	return d.forge(f.Forge).Read(ctx, f.Repository, f.Path)
}

// Unusable is a forge and a tracker whose every call fails in one way.
type Unusable struct{ Cause error }

// Read implements notify.Forge.
func (u Unusable) Read(context.Context, string, string) (notify.FileVersion, error) {
	return notify.FileVersion{}, u.Cause
}

// ReadEntries implements notify.Forge.
func (u Unusable) ReadEntries(context.Context, string, string, []patch.Entry) ([][]byte, error) {
	return nil, u.Cause
}

// WithdrawPatch implements notify.Forge.
func (u Unusable) WithdrawPatch(context.Context, notify.Retraction) ([]storage.Withdrawn, error) {
	return nil, u.Cause
}

// FindPatch implements notify.Forge.
func (u Unusable) FindPatch(context.Context, notify.Proposal) (*storage.Item, error) {
	return nil, u.Cause
}

// OpenPatch implements notify.Forge.
func (u Unusable) OpenPatch(context.Context, notify.Proposal) (storage.Item, error) {
	return storage.Item{}, u.Cause
}

// FindTicket implements notify.Tracker.
func (u Unusable) FindTicket(context.Context, notify.Proposal) (*storage.Item, error) {
	return nil, u.Cause
}

// OpenTicket implements notify.Tracker.
func (u Unusable) OpenTicket(context.Context, notify.Proposal) (storage.Item, error) {
	return storage.Item{}, u.Cause
}

// TicketFate implements notify.Tracker.
func (u Unusable) TicketFate(context.Context, string) (storage.Fate, error) { return "", u.Cause }

// WithdrawTicket implements notify.Tracker.
func (u Unusable) WithdrawTicket(context.Context, notify.Retraction) ([]storage.Withdrawn, error) {
	return nil, u.Cause
}
