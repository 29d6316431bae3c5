package cloud

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/quota/taskcluster"
	"github.com/quotabot/quotabot/storage"
)

// FileOf is, unless the configuration says otherwise, the one that the pools were read from. A running deployment has none.
func (p pools) FileOf(scope quota.Scope) (platform.File, bool) {
	if f, found := p.source.FileFor(scope); found {
		return f, true
	}
	path := p.snapshot.PoolsFile
	return platform.File{Repository: folder.Absolute(filepath.Dir(path)), Path: filepath.Base(path)}, path != ""
}

// OpenFile implements platform.Editor.
func (p pools) OpenFile(_ platform.File, text []byte) (*patch.File, platform.Layout, error) {
	file, err := patch.Open(text)
	return file, poolsLayout{p}, err
}

// poolsLayout is worker-pools.yml.
type poolsLayout struct{ pools pools }

// Edit implements platform.Layout.
func (l poolsLayout) Edit(file *patch.File, rev *storage.Revision) ([]patch.Edit, error) {
	edits, err := l.pools.snapshot.Pools.SetCaps(file, rev.Patched())
	if err != nil || !rev.Sequel.Reverts() {
		return edits, err
	}
	// Putting values back overwrites none that somebody has set since.
	for _, change := range rev.Patched() {
		old := quota.Count.Literal(change.Old)
		i := slices.IndexFunc(edits, func(e patch.Edit) bool { return e.Name == string(change.Scope) && e.Old != old })
		if i >= 0 {
			return nil, &patch.UnpatchableError{Obstacle: patch.Differs, Name: capName(change), InFile: edits[i].Old, Live: old}
		}
	}
	return edits, nil
}

// Vouch implements platform.Layout.
func (l poolsLayout) Vouch(ctx context.Context, s platform.Survey) error {
	if l.pools.snapshot.PoolsFile != "" {
		return nil // the pools were read from a checkout, so no live value is known
	}
	caps, err := taskcluster.CapsIn(s.File)
	if err != nil {
		return err
	}
	read := func(_ *patch.File, change quota.Change) (quota.Amount, bool) {
		value, found := caps[change.Scope]
		return value, found
	}
	return s.CheckAmounts(ctx, l.pools, platform.Amounts{Read: read, KeyOf: capName})
}

func capName(change quota.Change) string { return "maxCapacity of " + string(change.Scope) }
