package kubernetes

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/kueue"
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
	if !slices.ContainsFunc(changes, func(c quota.Change) bool { return !kube.IsQueueChange(c) }) {
		return nil // the advice holds a queue's quota against its flavor's nodes
	}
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
		if _, isQueue := kube.QueueOfScope(m.Scope); isQueue {
			moves[i].Key = queueKeyIn(rev, m)
			continue
		}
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
	forOne := d.RaiseFor(1)
	return slices.DeleteFunc(slices.Clone(raises), func(c quota.Change) bool {
		if kube.IsQueueChange(c) {
			return d.Copies > 1
		}
		return !slices.ContainsFunc(forOne, func(needed quota.Change) bool { return needed.Resource.Base() == c.Resource.Base() })
	})
}

// queueKeyIn is the key by which a request has set a queue's quota. It is empty if that was worked out from a job.
func queueKeyIn(rev storage.Revision, m quota.Move) string {
	if rev.Scope != m.Scope {
		return ""
	}
	for _, r := range []quota.Resource{m.Resource, "gpu"} {
		for _, key := range []string{string(r), slotKey(kueue.FlavorName(m.Name), r)} {
			_, isTyped := platform.Settings(rev.Settings).Get(key)
			if isTyped && strings.HasSuffix(string(m.Resource), string(r)) {
				return key
			}
		}
	}
	return slotKey(kueue.FlavorName(m.Name), m.Resource)
}
