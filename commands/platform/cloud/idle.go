package cloud

import (
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

var _ platform.Lowerer = pools{}

// maxCapacity is what a pool's cap counts: the tasks that its machines can run at once.
const maxCapacity quota.Resource = "maxCapacity"

// LimitUses lists the caps of the pools whose machines and queue were counted.
func (p pools) LimitUses() ([]quota.LimitUse, time.Time) {
	var uses []quota.LimitUse
	for _, pool := range p.cloud.Pools {
		used, known := capacityInUse(pool)
		if !known || pool.Deleted || pool.Max == 0 {
			continue
		}
		uses = append(uses, quota.LimitUse{
			LimitID: quota.LimitID{Scope: pool.ID, Resource: maxCapacity},
			Limit:   pool.Max, Used: used, Waiting: pool.Load.Pending,
			Refused: len(pool.RefusedFor) > 0, Least: pool.Min, Step: pool.Slots(),
		})
	}
	return uses, p.snapshot.CountedAt
}

// capacityInUse takes each machine for the pool's largest kind, where only the machines were counted.
func capacityInUse(pool quota.Pool) (used quota.Amount, known bool) {
	load := pool.Load
	switch {
	case load == nil || load.QueueUnknown:
		return 0, false
	case load.Slots > 0 || load.Running == 0:
		return load.Slots, true
	}
	for _, launch := range pool.Launches {
		used = max(used, load.Running.Times(launch.Slots))
	}
	return used, used > 0
}

// Lowering implements platform.Lowerer. A pool has one limit.
func (pools) Lowering(limits []quota.Idleness) ([]quota.Idleness, platform.Settings) {
	return limits, platform.Settings{{Key: "max", Value: quota.Count.Literal(limits[0].Safe)}}
}
