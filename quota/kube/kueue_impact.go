package kube

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// QueueImpact is what a request does to one of a queue's slots, and to the other queues.
type QueueImpact struct {
	Before, After kueue.Room
	InCohort      bool // it has neighbours
	// Losers are the queues of its cohort that could take less than now, once the queue uses all that it then may.
	Losers []QueueLoss
	// Promised is what all queues then own of the slot, and Size what the nodes of its flavor have; 0 if those are unknown.
	Promised, Size quota.Amount
}

// Grows reports whether the queue may then have more.
func (i QueueImpact) Grows() bool {
	return i.After.Most > i.Before.Most || i.After.Nominal > i.Before.Nominal
}

// QueueLoss is how much one queue could take, before a change and after it.
type QueueLoss struct {
	Scope         quota.Scope
	Before, After quota.Amount
}

// ImpactsOnQueues has one for each slot that some changes move. It passes over those to anything but a queue.
func (c *Cluster) ImpactsOnQueues(changes []quota.Change) []QueueImpact {
	var impacts []QueueImpact
	for i, change := range changes {
		before, exists := c.queueOfScope(change.Scope)
		isRepeated := slices.ContainsFunc(changes[:i], func(earlier quota.Change) bool {
			return earlier.Scope == change.Scope && slotOf(earlier) == slotOf(change)
		})
		if exists && !isRepeated {
			impacts = append(impacts, c.impactOnSlot(slotOf(change), before, afterChanges(before, changes)))
		}
	}
	return impacts
}

func (c *Cluster) impactOnSlot(slot kueue.Slot, before, after kueue.View) QueueImpact {
	impact := QueueImpact{Before: before.Room(slot), After: after.Room(slot), InCohort: len(before.Neighbours()) > 0}
	impact.Promised = c.queues().Owned(slot) + impact.After.Nominal - impact.Before.Nominal
	leftBefore, leftAfter := before.LeftToOthers(slot, impact.Grows()), after.LeftToOthers(slot, impact.Grows())
	for _, name := range slices.Sorted(maps.Keys(leftBefore)) {
		if leftAfter[name] < leftBefore[name] {
			impact.Losers = append(impact.Losers, QueueLoss{ScopeOfQueue(name), leftBefore[name], leftAfter[name]})
		}
	}
	ofFlavor := &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: before.Flavor(slot.Flavor).Labels, Tolerations: everyToleration}}
	static := staticFilter(ofFlavor)
	grows := c.mayGrow()
	for _, n := range c.nodes {
		if static(n.Node) == nil && !grows {
			impact.Size = impact.Size.Plus(n.size[slot.Resource])
		}
	}
	return impact
}

var everyToleration = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
