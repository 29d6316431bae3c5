package kube

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// A ClusterQueue belongs to no namespace, so it is a scope of its own. Its limits are named after their flavors.

const queuePrefix = "clusterqueue/"

// ScopeOfQueue is the scope of a ClusterQueue's limits.
func ScopeOfQueue(name kueue.QueueName) quota.Scope { return quota.Scope(queuePrefix + name) }

// QueueOfScope is false for a namespace.
func QueueOfScope(scope quota.Scope) (kueue.QueueName, bool) {
	name, isQueue := strings.CutPrefix(string(scope), queuePrefix)
	return kueue.QueueName(name), isQueue
}

// IsQueueChange reports whether a change is to a ClusterQueue.
func IsQueueChange(c quota.Change) bool {
	_, isQueue := QueueOfScope(c.Scope)
	return isQueue
}

func slotOf(c quota.Change) kueue.Slot {
	return kueue.Slot{Flavor: kueue.FlavorName(c.Name), Resource: c.Resource}
}

// queueChanges lists the differences between two quotas of a slot.
func queueChanges(name kueue.QueueName, slot kueue.Slot, old, wanted kueue.Quota) []quota.Change {
	nominal := quota.Change{Kind: quota.TotalQuota, Scope: ScopeOfQueue(name), Name: string(slot.Flavor), Resource: slot.Resource, Old: old.Nominal, New: wanted.Nominal}
	borrowing := nominal
	borrowing.Rule = quota.Borrowing
	borrowing.Old = old.BorrowingLimit
	borrowing.New = wanted.BorrowingLimit
	return slices.DeleteFunc([]quota.Change{nominal, borrowing}, func(c quota.Change) bool { return c.Old == c.New })
}

// afterChanges passes over those that are to anything but this queue.
func afterChanges(view kueue.View, changes []quota.Change) kueue.View {
	for _, c := range changes {
		if c.Scope != ScopeOfQueue(view.Name) {
			continue
		}
		q := view.Room(slotOf(c)).Quota
		if c.Rule == quota.Borrowing {
			q.BorrowingLimit = c.New
		} else {
			q.Nominal = c.New
		}
		view = view.WithQuota(slotOf(c), q)
	}
	return view
}

// queueOfScope is false unless the scope is a ClusterQueue that exists.
func (c *Cluster) queueOfScope(scope quota.Scope) (kueue.View, bool) {
	name, isQueue := QueueOfScope(scope)
	if !isQueue || c.counts[clusterQueues.kind] == 0 {
		return kueue.View{}, false
	}
	return c.queues().Get(name)
}

// QueueScopes lists the ClusterQueues.
func (c *Cluster) QueueScopes() []quota.Scope {
	var scopes []quota.Scope
	for _, name := range c.space("").names(clusterQueues.kind) {
		scopes = append(scopes, ScopeOfQueue(kueue.QueueName(name)))
	}
	return scopes
}

// HasScope reports whether a namespace or a queue exists. A queue that may not be read is taken to.
func (c *Cluster) HasScope(scope quota.Scope) bool {
	name, isQueue := QueueOfScope(scope)
	if isQueue {
		return c.space("").has(clusterQueues.kind, string(name)) || !c.sees(clusterQueues.kind)
	}
	return c.HasNamespace(scope)
}

// Feeders lists the namespaces that have a LocalQueue to a ClusterQueue.
func (c *Cluster) Feeders(scope quota.Scope) []quota.Scope {
	view, exists := c.queueOfScope(scope)
	if !exists {
		return nil
	}
	return c.queues().feeders[view.Name]
}

func (c *Cluster) currentOfQueue(change quota.Change) (quota.Amount, bool) {
	view, exists := c.queueOfScope(change.Scope)
	if !exists {
		return 0, false
	}
	q, isSet := view.Quotas[slotOf(change)]
	if change.Rule == quota.Borrowing {
		return q.BorrowingLimit, isSet
	}
	return q.Nominal, isSet
}

// QueueStatus is how a ClusterQueue stands.
type QueueStatus struct {
	Scope   quota.Scope
	Name    kueue.QueueName
	Cohort  kueue.CohortName
	Local   []string // the LocalQueues that lead to it from the namespace that was asked about
	Rooms   []kueue.Room
	Stopped bool
	Waiting int
	Asks    kueue.Usage // of those that wait, on the flavors that come closest
	First   []Ref       // the first few of those
}

// QueueStatus is false if there is no such queue.
func (c *Cluster) QueueStatus(scope quota.Scope) (QueueStatus, bool) {
	const mostNamed = 3
	view, exists := c.queueOfScope(scope)
	if !exists {
		return QueueStatus{}, false
	}
	object := c.queues().objects[view.Name]
	status := QueueStatus{
		Scope: scope, Name: view.Name, Cohort: view.Cohort, Asks: kueue.Usage{},
		Stopped: object.Spec.StopPolicy.stops() || object.Status.Conditions.get("Active").fails(),
		Waiting: max(object.Status.Pending, c.queues().seen[view.Name]),
	}
	for _, slot := range view.Slots() {
		status.Rooms = append(status.Rooms, view.Room(slot))
	}
	for i, w := range view.Waiting {
		status.Asks.Add(view.Demand(w))
		if i < mostNamed {
			status.First = append(status.First, c.jobOf(w))
		}
	}
	return status, true
}

// queueStatuses lists every queue.
func (c *Cluster) queueStatuses() []QueueStatus {
	var all []QueueStatus
	for _, scope := range c.QueueScopes() {
		status, _ := c.QueueStatus(scope)
		all = append(all, status)
	}
	return all
}

// queuesOf lists the queues that a namespace's LocalQueues lead to.
func (c *Cluster) queuesOf(namespace quota.Scope) []QueueStatus {
	var all []QueueStatus
	for _, local := range localQueues.in(c, string(namespace)) {
		i := slices.IndexFunc(all, func(q QueueStatus) bool { return q.Name == local.Spec.ClusterQueue })
		if i >= 0 {
			all[i].Local = append(all[i].Local, local.Name)
		} else if status, exists := c.QueueStatus(ScopeOfQueue(local.Spec.ClusterQueue)); exists {
			status.Local = []string{local.Name}
			all = append(all, status)
		}
	}
	return all
}

// LimitUses has a line for each slot. What others may have borrowed of it is not idle, so the queue must keep that.
func (q QueueStatus) LimitUses() []quota.LimitUse {
	var uses []quota.LimitUse
	for _, room := range q.Rooms {
		use := quota.LimitUse{
			LimitID: quota.LimitID{Scope: q.Scope, Name: string(room.Flavor), Resource: room.Resource},
			Limit:   room.Nominal, Used: room.Used, Waiting: q.Asks[room.Slot], Borrows: room.Most > room.Nominal,
			Least: room.Used + min(max(room.Nominal-room.Used, 0), room.Borrowed, room.LendingLimit),
		}
		if room.LendingLimit != quota.NoLimit { // Kueue refuses a quota below that
			use.Least = max(use.Least, room.LendingLimit)
		}
		uses = append(uses, use)
	}
	return uses
}

// queueMoves measures the quotas that some changes move. A borrowing limit is weighed with the quota that it adds to.
func (c *Cluster) queueMoves(changes []quota.Change) []quota.Move {
	var moves []quota.Move
	for _, change := range changes {
		status, exists := c.QueueStatus(change.Scope)
		movesQuotaToo := slices.ContainsFunc(changes, func(c quota.Change) bool { return c.Rule != quota.Borrowing && slotOf(c) == slotOf(change) })
		if !exists || change.Rule == quota.Borrowing && movesQuotaToo {
			continue
		}
		for _, use := range status.LimitUses() {
			if use.Name != change.Name || use.Resource != change.Resource {
				continue
			}
			move := quota.Move{LimitUse: use, New: change.New, Target: change.Target()}
			if change.Rule == quota.Borrowing {
				move.New = use.Limit
			}
			moves = append(moves, move)
		}
	}
	return moves
}
