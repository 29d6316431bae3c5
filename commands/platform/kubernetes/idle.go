package kubernetes

import (
	"cmp"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

var _ platform.Lowerer = cluster{}

// LimitUses implements platform.Lowerer.
func (c cluster) LimitUses() ([]quota.LimitUse, time.Time) { return c.Cluster.LimitUses(), c.AsOf }

// Lowering leaves the counts of objects alone, since they hold no room, and a line that several quotas have, since one
// key would set them all.
func (c cluster) Lowering(lines []quota.Idleness) ([]quota.Idleness, platform.Settings) {
	if _, isQueue := kube.QueueOfScope(lines[0].Scope); isQueue {
		return queueLowering(lines)
	}
	quotasWith := map[quota.Resource]int{}
	for _, line := range lines {
		quotasWith[canonical(line.Resource)]++
	}
	idle := quota.OnlyIdle(c.TieIdle(lines))
	slices.SortStableFunc(idle, func(a, b quota.Idleness) int { return cmp.Compare(a.Resource.Base(), b.Resource.Base()) })
	var lowered []quota.Idleness
	var settings platform.Settings
	for _, line := range idle {
		r := canonical(line.Resource)
		holdsRoom := r.Unit() != quota.Count || kube.IsDeviceLine(r)
		if !holdsRoom || quotasWith[r] > 1 {
			continue
		}
		lowered = append(lowered, line)
		settings = append(settings, storage.Argument{Key: string(r), Value: r.Unit().Literal(line.Safe)})
	}
	return lowered, settings
}
