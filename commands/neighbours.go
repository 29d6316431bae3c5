package commands

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/quota/patch"
)

// repository gives the files around one that has been read, as they stood at that moment.
func (d *Desk) repository(ctx context.Context, where File, base notify.FileVersion) (patch.Repository, error) {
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
