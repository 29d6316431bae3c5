package slurm

import (
	"context"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/quota/slurm"
	"github.com/quotabot/quotabot/storage"
)

var (
	_ platform.Editor = cluster{}
	_ platform.Prober = cluster{}
)

// FileOf implements platform.Editor.
func (c cluster) FileOf(scope quota.Scope) (platform.File, bool) { return c.source.FileFor(scope) }

// Layout implements platform.Editor.
func (c cluster) Layout(s platform.Survey) platform.Layout { return layout{c, s} }

// layout is sacctmgr's dumps, and slurm.conf.
type layout struct {
	cluster cluster
	platform.Survey
}

// Edit implements platform.Layout.
func (l layout) Edit(ctx context.Context, rev *storage.Revision) (platform.Edited, error) {
	repository, err := l.Whole(ctx)
	if err != nil {
		return platform.Edited{}, err
	}
	changes := rev.Patched()
	made, err := l.cluster.Edit(repository, changes, func(scope quota.Scope) string {
		file, _ := l.cluster.FileOf(scope)
		return file.Path
	})
	before := func(change quota.Change) (platform.InRepository, bool) {
		found, isSet := made.Before[change.Target()]
		return platform.InRepository{Amount: found.Amount, File: found.File, Name: string(change.Rule) + " of the " + change.Name}, isSet
	}
	return platform.Edited{Draft: made.Draft, Edits: made.Edits, Method: patch.BySettings, CheckInStep: platform.InStep(l.cluster, changes, before)}, err
}

// Probes implements platform.Prober.
func (c cluster) Probes() (probes [][]quota.Change) {
	for _, h := range c.Holders() {
		if limits := c.LimitsOf(h); len(limits) > 0 && h.Kind != slurm.OfUser {
			probes = append(probes, []quota.Change{limits[0].To(limits[0].Amount + limits[0].Resource.Unit().Whole())})
		}
	}
	return probes
}
