package htcondor

import (
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

var _ platform.Lowerer = pool{}

// LimitUses implements platform.Lowerer.
func (p pool) LimitUses() ([]quota.LimitUse, time.Time) { return p.Pool.LimitUses(), p.AsOf }

// Lowering implements platform.Lowerer. A group has one limit.
func (p pool) Lowering(limits []quota.Idleness) ([]quota.Idleness, platform.Settings) {
	return limits, platform.Settings{{Key: "cores", Value: quota.Millicores.Literal(limits[0].Safe)}}
}
