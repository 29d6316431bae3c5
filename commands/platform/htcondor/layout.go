package htcondor

import (
	"context"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// FileOf is the same for every scope, as a setting is the whole pool's.
func (p pool) FileOf(quota.Scope) (platform.File, bool) {
	if len(p.source.Files) == 0 {
		return platform.File{}, false
	}
	return p.source.Files[0], true
}

// Layout implements platform.Editor.
func (p pool) Layout(s platform.Survey) platform.Layout { return configLayout{p, s} }

// configLayout is files of HTCondor's own configuration language, or the variables from which such files are written.
type configLayout struct {
	pool pool
	platform.Survey
}

// Edit implements platform.Layout.
func (l configLayout) Edit(ctx context.Context, rev *storage.Revision) (platform.Edited, error) {
	repository, err := l.Whole(ctx)
	if err != nil {
		return platform.Edited{}, err
	}
	task := condor.Task{Live: l.pool.Config(), Changes: rev.Patched(), Reverts: rev.Sequel.Reverts(), Earlier: rev.Sequel.Edits}
	where, _ := l.pool.FileOf(rev.Scope)
	name := where.Path
	if repository.HasFolder(name) {
		if name, err = task.FindFile(repository, name); err != nil {
			return platform.Edited{}, err
		}
	}
	draft := repository.Draft()
	edits, check, err := task.Edit(draft, name)
	inStep := func(drift platform.Drift) error {
		for _, change := range task.Changes {
			if check(change, nil, nil) == nil {
				continue
			}
			ahead, behind, err := drift(change)
			if err != nil {
				return err
			}
			if err := check(change, ahead, behind); err != nil {
				return patch.InFile(name, err)
			}
		}
		return nil
	}
	return platform.Edited{Draft: draft, Edits: edits, Method: patch.BySettings, CheckInStep: inStep}, patch.InFile(name, err)
}

// Probes implements platform.Prober.
func (p pool) Probes() (probes [][]quota.Change) {
	for _, change := range p.SampleRaises() {
		probes = append(probes, []quota.Change{change})
	}
	return probes
}
