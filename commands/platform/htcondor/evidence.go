package htcondor

import (
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/storage"
)

var (
	_ platform.Promiser    = pool{}
	_ platform.Witness     = pool{}
	_ platform.SharedMeter = pool{}
)

// Promises implements platform.Promiser.
func (p pool) Promises() []quota.Promise { return p.Pool.Promises(nil) }

// PromisesAfter implements platform.Promiser.
func (p pool) PromisesAfter(changes []quota.Change) []quota.Promise { return p.Pool.Promises(changes) }

// ScopeKind implements platform.Promiser.
func (pool) ScopeKind() string { return "group" }

// SharedUses implements platform.SharedMeter.
func (p pool) SharedUses() ([]quota.LimitUse, time.Time) { return p.ConcurrencyUses(), p.AsOf }

// Moves implements platform.Witness. The first change is the asker's own. Where that is no quota or limit, the asker's
// group bears on it.
func (p pool) Moves(rev storage.Revision) []quota.Move {
	own := rev.Changes[0]
	impact, isLimit := p.ImpactOf(own)
	if !isLimit || impact.Old == quota.NoLimit {
		return p.standing(rev.Scope)
	}
	move := quota.Move{New: impact.New, Target: own.Target(), Key: "cores", Unknown: p.NoNegotiator || p.QueueMissing}
	move.LimitUse = quota.LimitUse{Limit: impact.Old, Used: impact.Used, Waiting: impact.Waiting}
	move.LimitID = quota.LimitID{Scope: impact.Group, Resource: quota.CPU}
	if impact.Group == "" {
		move.LimitID = condor.LimitID(impact.Limit)
		move.Key = "limit"
	}
	if p.Observe(own).Text == own.To { // as while a raise is extended
		move.Limit = impact.New
	}
	return []quota.Move{move}
}

// standing is a group's quota, which stays as it is. It is empty for a scope that has none.
func (p pool) standing(group quota.Scope) []quota.Move {
	for _, use := range p.Pool.LimitUses() {
		if use.Scope == group {
			return []quota.Move{{LimitUse: use, New: use.Limit}}
		}
	}
	return nil
}
