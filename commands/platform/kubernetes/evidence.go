package kubernetes

import (
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

var _ platform.Promiser = cluster{}

// Promises implements platform.Promiser.
func (c cluster) Promises() []quota.Promise { return c.Cluster.Promises(nil) }

// PromisesAfter implements platform.Promiser.
func (c cluster) PromisesAfter(changes []quota.Change) []quota.Promise {
	return c.Cluster.Promises(changes)
}
