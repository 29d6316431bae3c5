package kubernetes

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

var (
	_ platform.Promiser = cluster{}
	_ platform.Witness  = cluster{}
)

// Promises implements platform.Promiser.
func (c cluster) Promises() []quota.Promise { return c.Cluster.Promises(nil) }

// PromisesAfter implements platform.Promiser.
func (c cluster) PromisesAfter(changes []quota.Change) []quota.Promise {
	return c.Cluster.Promises(changes)
}

// ScopeKind implements platform.Promiser.
func (cluster) ScopeKind() string { return "namespace" }

// Moves implements platform.Witness. One key sets all the lines on memory, unless the request names them one by one.
func (c cluster) Moves(rev storage.Revision) []quota.Move {
	moves := c.Cluster.Moves(rev.Scope, rev.Changes)
	namesNoJob := slices.ContainsFunc(c.refs(rev.Subject), func(ref kube.Ref) bool { return ref.Kind == kube.Namespace })
	for i, m := range moves {
		moves[i].Wished = namesNoJob
		moves[i].Key = string(canonical(m.Resource))
		_, isNamed := platform.Settings(rev.Settings).Get(moves[i].Key)
		if !isNamed && m.Resource.Base() == quota.Memory {
			moves[i].Key = totalKey
		}
		for short, line := range countKeys {
			if _, isTyped := platform.Settings(rev.Settings).Get(short); isTyped && line == m.Resource {
				moves[i].Key = short
			}
		}
	}
	return moves
}

// neededFor keeps the raises that the job cannot start without. That more copies of it are to run at once is only a
// wish, which the card holds against the use.
func neededFor(d kube.Diagnosis, raises []quota.Change) []quota.Change {
	forOne := quota.Raise(d.Job.Namespace, d.Trial.Checks, 1)
	return slices.DeleteFunc(slices.Clone(raises), func(c quota.Change) bool {
		return !slices.ContainsFunc(forOne, func(needed quota.Change) bool { return needed.Resource.Base() == c.Resource.Base() })
	})
}
