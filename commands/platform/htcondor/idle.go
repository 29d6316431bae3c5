package htcondor

import (
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

var _ platform.Lowerer = pool{}

// LimitUses implements platform.Lowerer.
func (p pool) LimitUses() ([]quota.LimitUse, time.Time) { return p.Pool.LimitUses(), p.AsOf }

// Lowering gives nothing for a group whose quota is set by no setting that was read. A group has one limit.
func (p pool) Lowering(limits []quota.Idleness) ([]quota.Idleness, platform.Settings) {
	group := limits[0]
	changes, _ := p.LowerQuota(group.Scope, group.Safe) // a refusal has no changes
	if len(changes) == 0 {
		return nil, nil
	}
	return limits, platform.Settings{{Key: "cores", Value: quota.Millicores.Literal(group.Safe)}}
}
