package commands

import (
	"context"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// survey is a repository that is being read for a patch.
type survey struct {
	platform.Survey
	base  notify.FileVersion
	whole *patch.Repository // nil until a layout asks for it
}

// survey reads the file that an entry of the configuration names. The others are read as a layout needs them, within ctx.
func (d *Desk) survey(ctx context.Context, where platform.File) (*survey, error) {
	s := &survey{Survey: platform.Survey{Where: where}}
	var err error
	s.base, err = d.ReadFile(ctx, where)
	switch {
	case err != nil && where.Forge != "":
		return s, err
	case err != nil:
		return s, fmt.Errorf("the file that sets these limits cannot be read (%w); an admin should check files in the configuration", err)
	}
	for _, source := range d.Sources {
		s.AllFiles = append(s.AllFiles, source.Files...)
	}
	s.Named = d.repository(ctx, s, s.base.Listing)
	if where.Forge != "" {
		s.whole = s.Named
	}
	s.Whole = func(listing context.Context) (*patch.Repository, error) {
		if s.whole != nil {
			return s.whole, nil
		}
		all, err := folder.List(listing, where.Repository)
		// The named file may be in a hidden folder.
		all.Entries = append(all.Entries, slices.DeleteFunc(slices.Clone(s.base.Listing.Entries), func(e patch.Entry) bool { return all.Has(e.Path) })...)
		s.whole = d.repository(ctx, s, all)
		return s.whole, err
	}
	return s, nil
}

func (d *Desk) repository(ctx context.Context, s *survey, listing patch.Listing) *patch.Repository {
	repository := patch.NewRepository(listing, func(entries []patch.Entry) ([][]byte, error) {
		return d.forge(s.Where.Forge).ReadEntries(ctx, s.Where.Repository, s.base.Commit, entries)
	})
	if s.base.Text != nil {
		repository.Remember(s.Where.Path, s.base.Text)
	}
	return repository
}

// err is the first failure to read one of the other files.
func (s *survey) err() error {
	if s.whole == nil {
		return s.Named.Err()
	}
	return s.whole.Err()
}

// checkInStep holds the repository's values against the live ones, and notes in the patch whether they were the same.
func (d *Desk) checkInStep(ctx context.Context, where platform.File, file edited, rev *storage.Revision) error {
	rev.Patch.Proof.FromLive = true
	var earlier map[string][]storage.Earlier // read once, and only if it is needed
	return file.CheckInStep(func(c quota.Change) (ahead, behind []quota.Change, err error) {
		rev.Patch.Proof.FromLive = false
		if earlier == nil && d.Store != nil {
			earlier, err = storage.Read(ctx, d.Store, func(tx *storage.Tx) (map[string][]storage.Earlier, error) { return tx.EarlierPatches(rev.Patched()) })
		}
		ahead, behind = drift(where, earlier[c.Target()])
		return ahead, behind, err
	})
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
