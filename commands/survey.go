package commands

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// survey gathers what a layout needs to judge an edit.
func (d *Desk) survey(where platform.File, file edited, changes []quota.Change, trustValues bool) platform.Survey {
	s := platform.Survey{Changes: changes, Text: file.base.Text, File: file.before, TrustValues: trustValues}
	for _, source := range d.Sources {
		s.AllFiles = append(s.AllFiles, source.Files...)
	}
	s.Repository = func(ctx context.Context) (patch.Repository, error) { return d.repository(ctx, where, file.base) }
	var earlier map[string][]storage.Earlier // read once, and only if it is needed
	s.Drift = func(ctx context.Context, c quota.Change) (ahead, behind []quota.Change, err error) {
		if earlier == nil && d.Store != nil {
			earlier, err = storage.Read(ctx, d.Store, func(tx *storage.Tx) (map[string][]storage.Earlier, error) { return tx.EarlierPatches(changes) })
		}
		ahead, behind = drift(where, earlier[c.Target()])
		return ahead, behind, err
	}
	return s
}

// drift lists our earlier changes to a limit that may be in a file but not live, and those that may be live but not in
// the file.
func drift(where platform.File, earlier []storage.Earlier) (ahead, behind []quota.Change) {
	for _, e := range earlier {
		if !where.Holds(e.Patch) {
			continue
		}
		if e.Opened && e.State != storage.Live {
			ahead = append(ahead, e.Change)
		}
		// An alert advises setting the proposed caps on the live pools at once, whatever becomes of the request.
		isStopgap := e.Change.Kind == quota.PoolCap && e.Change.New < e.Change.Old
		if (e.Opened || isStopgap) && !e.Merged {
			behind = append(behind, e.Change)
		}
	}
	return ahead, behind
}

// repository gives the files around one that has been read, as they stood at that moment.
func (d *Desk) repository(ctx context.Context, where platform.File, base notify.FileVersion) (patch.Repository, error) {
	const mostFromDisk, mostFromAForge, atOnce = 5000, 100, 8
	forge := d.forge(where.Forge)
	repository := patch.Repository{MostRead: mostFromAForge}
	if where.Forge == "" {
		repository.MostRead = mostFromDisk
	}
	repository.Read = func(entries []patch.Entry) ([][]byte, error) {
		texts := make([][]byte, len(entries))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(atOnce)
		for i, entry := range entries {
			group.Go(func() (err error) {
				texts[i], err = forge.ReadEntry(ctx, where.Repository, entry)
				return err
			})
		}
		return texts, group.Wait()
	}
	if where.Forge != "" {
		repository.Listing = base.Listing
		return repository, nil
	}
	var err error
	repository.Listing, err = folder.List(ctx, where.Repository)
	return repository, err
}
