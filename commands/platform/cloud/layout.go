package cloud

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/quota/taskcluster"
	"github.com/quotabot/quotabot/storage"
)

// PoolsFile is the usual name of the file that defines worker pools.
const PoolsFile = "worker-pools.yml"

// FileOf is, unless the configuration says otherwise, the one that the pools were read from. A running deployment has none.
func (p pools) FileOf(scope quota.Scope) (platform.File, bool) {
	if f, found := p.source.FileFor(scope); found {
		if f.Path == "." {
			f.Path = PoolsFile
		}
		return f, true
	}
	path := p.snapshot.PoolsFile
	return platform.File{Repository: folder.Absolute(filepath.Dir(path)), Path: filepath.Base(path)}, path != ""
}

// Layout implements platform.Editor.
func (p pools) Layout(s platform.Survey) platform.Layout { return poolsLayout{p, s} }

// poolsLayout is worker-pools.yml.
type poolsLayout struct {
	pools pools
	platform.Survey
}

// Edit implements platform.Layout.
func (l poolsLayout) Edit(_ context.Context, rev *storage.Revision) (platform.Edited, error) {
	changes := rev.Patched()
	for _, change := range changes {
		if other, _ := l.pools.FileOf(change.Scope); !l.Where.Is(other) {
			return platform.Edited{}, fmt.Errorf("%s and %s are set in different files; ask for them apart", changes[0].Scope, change.Scope)
		}
	}
	edited := platform.Edited{Draft: l.Named.Draft()}
	file, err := edited.Draft.Open(l.Where.Path)
	if err != nil {
		return edited, err
	}
	before := *file
	edited.CheckInStep = func(drift platform.Drift) error { return l.checkInStep(&before, changes, drift) }
	edited.Edits, err = l.pools.snapshot.Pools.SetCaps(file, changes)
	if err != nil || !rev.Sequel.Reverts() {
		return edited, patch.InFile(l.Where.Path, err)
	}
	// Putting values back overwrites none that somebody has set since.
	for _, change := range changes {
		old := quota.Count.Literal(change.Old)
		i := slices.IndexFunc(edited.Edits, func(e patch.Edit) bool { return e.Name == string(change.Scope) && e.Old != old })
		if i >= 0 {
			return edited, &patch.UnpatchableError{Obstacle: patch.Differs, Name: capName(change), InFile: edited.Edits[i].Old, Live: old}
		}
	}
	return edited, nil
}

func (l poolsLayout) checkInStep(before *patch.File, changes []quota.Change, drift platform.Drift) error {
	if l.pools.snapshot.PoolsFile != "" {
		return nil // the pools were read from a checkout, so no live value is known
	}
	caps, err := taskcluster.CapsIn(before)
	if err != nil {
		return err
	}
	return platform.InStep(l.pools, changes, func(change quota.Change) (platform.InRepository, bool) {
		value, found := caps[change.Scope]
		return platform.InRepository{Amount: value, Name: capName(change)}, found
	})(drift)
}

func capName(change quota.Change) string { return "maxCapacity of " + string(change.Scope) }
