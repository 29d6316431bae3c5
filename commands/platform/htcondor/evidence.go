package htcondor

import (
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

var _ platform.Promiser = pool{}

// Promises implements platform.Promiser.
func (p pool) Promises() []quota.Promise { return p.Pool.Promises(nil) }

// PromisesAfter implements platform.Promiser.
func (p pool) PromisesAfter(changes []quota.Change) []quota.Promise { return p.Pool.Promises(changes) }
