// Package kueue works out what Kueue admits: from flavors, quotas, borrowing and lending, order and preemption. It
// follows Kueue 0.17, and knows nothing of objects, pods or nodes.
//
// A job becomes a Workload, which waits in a Queue. The queue has a Quota for each Slot, and may lend to and borrow from
// the others of its Cohort. The Queues are all of those together, at one moment.
package kueue

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// QueueName names a ClusterQueue.
type QueueName string

// CohortName names a group of queues that lend to each other.
type CohortName string

// FlavorName names a kind of node, such as one model of GPU.
type FlavorName string

// Slot is one resource of one flavor. Each has a quota of its own, and those of different flavors never add up.
type Slot struct {
	Flavor   FlavorName
	Resource quota.Resource
}

// Usage has an amount for each of several slots.
type Usage map[Slot]quota.Amount

// Slots lists them in order.
func (u Usage) Slots() []Slot { return slices.SortedFunc(maps.Keys(u), compareSlots) }

func compareSlots(a, b Slot) int {
	return cmp.Or(cmp.Compare(a.Flavor, b.Flavor), cmp.Compare(a.Resource, b.Resource))
}

// Add adds more to u.
func (u Usage) Add(more Usage) {
	for slot, amount := range more {
		u[slot] = u[slot].Plus(amount)
	}
}

func (u Usage) times(n quota.Amount) Usage {
	product := Usage{}
	for slot, amount := range u {
		product[slot] = amount.Times(n)
	}
	return product
}

// Quota is what a queue or a cohort owns of a slot. A limit that is not set is quota.NoLimit.
type Quota struct{ Nominal, BorrowingLimit, LendingLimit quota.Amount }

// Group is resources that a pod takes from one flavor together.
type Group struct {
	Resources []quota.Resource
	Flavors   []FlavorName // in the order in which they are tried
}

// Queue is a ClusterQueue.
type Queue struct {
	Name   QueueName
	Cohort CohortName // empty if it neither lends nor borrows
	Groups []Group
	Quotas map[Slot]Quota
	Used   Usage // with what it has borrowed

	Strict     bool // only its first workload is tried
	Preemption Preemption
	Search     Search

	Waiting []*Workload // those that Kueue tries
	Holding []*Workload // those that hold quota
}

// GroupOf is nil for a resource that the queue does not cover.
func (q *Queue) GroupOf(r quota.Resource) *Group {
	i := slices.IndexFunc(q.Groups, func(g Group) bool { return slices.Contains(g.Resources, r) })
	if i < 0 {
		return nil
	}
	return &q.Groups[i]
}

// Slots lists the queue's slots in the order of its flavors.
func (q *Queue) Slots() []Slot {
	var slots []Slot
	for _, group := range q.Groups {
		for _, flavor := range group.Flavors {
			for _, r := range group.Resources {
				slots = append(slots, Slot{flavor, r})
			}
		}
	}
	return slots
}

// Search says when a queue goes on to the next flavor. The zero value is Kueue's default.
type Search struct {
	PastBorrowing    bool // it looks further where it would have to borrow
	StopToPreempt    bool // it looks no further where it can preempt
	PreemptNotBorrow bool // of those two, it would rather preempt
}

// Cohort has quota of its own, or a parent. One that has neither need not be given.
type Cohort struct {
	Name, Parent CohortName
	Quotas       map[Slot]Quota
}

// Workload is a job, which is admitted with all of its pods or not at all.
type Workload struct {
	Namespace quota.Scope
	Name      string
	Priority  int32
	Queued    time.Time // its place among those of its priority
	UID       string    // breaks a tie, as times are in whole seconds
	Sets      []PodSet

	// These are set once it holds quota.
	Held     Usage
	HeldAt   time.Time
	Evicting bool
}

// Asks adds up all of its pods.
func (w *Workload) Asks() quota.Amounts {
	total := quota.Amounts{}
	for _, set := range w.Sets {
		total.Add(set.total())
	}
	return total
}

func (w *Workload) is(other *Workload) bool {
	return w.Namespace == other.Namespace && w.Name == other.Name
}

// inOrder puts the workload that Kueue tries first before the other.
func inOrder(a, b *Workload) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), a.Queued.Compare(b.Queued), cmp.Compare(a.UID, b.UID), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// PodSet is a workload's pods of one kind.
type PodSet struct {
	Count quota.Amount
	Least quota.Amount // with which it may be admitted in part; 0 if it may not
	Each  quota.Amounts
	// TooSmall has the flavors whose nodes could never hold the pods. Kueue does not look, but more quota of those is no use.
	TooSmall []FlavorName
	Placement
}

// pods is the resource under which a queue may count pods.
const pods quota.Resource = "pods"

func (s PodSet) total() quota.Amounts {
	total := quota.Amounts{}
	for r, amount := range s.Each {
		if amount > 0 {
			total[r] = amount.Times(s.Count)
		}
	}
	return total
}
