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

// OpenFile implements platform.Editor.
func (p pool) OpenFile(where platform.File, text []byte) (*patch.File, platform.Layout, error) {
	file, err := patch.OpenPlain(text)
	return file, configLayout{pool: p, path: where.Path}, err
}

// configLayout is a file of HTCondor's own configuration language.
type configLayout struct {
	pool pool
	path string
}

// Edit implements platform.Layout.
func (configLayout) Edit(file *patch.File, rev *storage.Revision) ([]patch.Edit, error) {
	if rev.Sequel.Reverts() {
		return condor.RevertConfig(file, rev.Patched(), rev.Sequel.Edits)
	}
	return condor.EditConfig(file, rev.Patched())
}

// Vouch implements platform.Layout.
func (l configLayout) Vouch(ctx context.Context, s platform.Survey) error {
	language := patch.LanguageOfName(l.path)
	if language != patch.Unrecognised {
		return &patch.UnpatchableError{Obstacle: patch.Foreign, Language: language}
	}
	repository, err := s.Repository(ctx)
	if err != nil {
		return err
	}
	files, err := condor.ReadLayout(repository, l.path, s.Text)
	if err != nil {
		return err
	}
	if err := files.CheckEffect(l.pool.Config(), s.Changes); err != nil {
		return err
	}
	if s.TrustValues {
		return nil
	}
	for _, change := range s.Changes {
		ahead, behind, err := s.Drift(ctx, change)
		if err != nil {
			return err
		}
		if err := files.CheckInStep(l.pool.Config(), change, ahead, behind); err != nil {
			return err
		}
	}
	return nil
}
