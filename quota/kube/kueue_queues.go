package kube

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// queueBook is Kueue's objects, made ready for its sums. It is put together when a question first needs it.
type queueBook struct {
	*kueue.Queues
	objects map[kueue.QueueName]*clusterQueue
	// feeders are the namespaces that have a LocalQueue to each queue.
	feeders map[kueue.QueueName][]quota.Scope
	// seen counts the Workloads that wait for each queue, whether Kueue tries them or not.
	seen map[kueue.QueueName]int
	// served are those that have got quota from each queue.
	served map[kueue.QueueName][]*queueEntry
}

// seesQueues reports whether admission can be worked out.
func (c *Cluster) seesQueues() bool {
	hasQueues := c.counts[clusterQueues.kind] > 0 || c.counts[localQueues.kind] > 0 || c.counts[workloadKind] > 0
	seesLocal := c.sees(localQueues.kind) || c.counts[localQueues.kind] > 0 // perhaps those of one namespace
	return hasQueues && seesLocal && c.sees(clusterQueues.kind) && c.sees(resourceFlavors.kind)
}

func (c *Cluster) readQueues() *queueBook {
	book := &queueBook{
		objects: map[kueue.QueueName]*clusterQueue{}, feeders: map[kueue.QueueName][]quota.Scope{},
		seen: map[kueue.QueueName]int{}, served: map[kueue.QueueName][]*queueEntry{},
	}
	byName := map[kueue.QueueName]*kueue.Queue{}
	var queues []*kueue.Queue
	for _, object := range clusterQueues.in(c, "") {
		q := queueFrom(object)
		book.objects[q.Name] = object
		byName[q.Name] = q
		queues = append(queues, q)
	}
	for _, s := range c.spaces {
		c.addEntries(book, byName, s)
	}
	for _, q := range queues {
		// The status counts the Workloads that cannot be seen, and those that can may be ahead of it.
		held := kueue.Usage{}
		for _, w := range q.Holding {
			held.Add(w.Held)
		}
		for slot, amount := range held {
			q.Used[slot] = max(q.Used[slot], amount)
		}
	}
	var groups []kueue.Cohort
	for _, object := range cohorts.in(c, "") {
		_, quotas := quotasIn(object.Spec.ResourceGroups)
		groups = append(groups, kueue.Cohort{Name: kueue.CohortName(object.Name), Parent: object.Spec.ParentName, Quotas: quotas})
	}
	flavors := map[kueue.FlavorName]kueue.Flavor{}
	for _, object := range resourceFlavors.in(c, "") {
		spec := object.Spec
		flavors[kueue.FlavorName(object.Name)] = kueue.Flavor{Labels: spec.NodeLabels, Taints: spec.NodeTaints, Tolerations: spec.Tolerations, HasTopology: spec.TopologyName != ""}
	}
	book.Queues = kueue.New(queues, groups, flavors)
	return book
}

// addEntries puts a namespace's Workloads in their queues.
func (c *Cluster) addEntries(book *queueBook, queues map[kueue.QueueName]*kueue.Queue, s *space) {
	leadsTo := map[string]kueue.QueueName{}
	isTried := map[string]bool{}
	for _, local := range localQueues.in(c, s.name) {
		name := local.Spec.ClusterQueue
		if !slices.Contains(book.feeders[name], quota.Scope(s.name)) {
			book.feeders[name] = append(book.feeders[name], quota.Scope(s.name))
		}
		leadsTo[local.Name] = name
		isTried[local.Name] = queues[name] != nil && len(c.queueHolds(local, book.objects[name])) == 0
	}
	for _, p := range s.objects[workloadKind] {
		e := p.entry
		if queues[e.heldIn] != nil {
			book.served[e.heldIn] = append(book.served[e.heldIn], e)
		}
		switch name := leadsTo[e.localQueue]; {
		case e.Held != nil && queues[e.heldIn] != nil:
			queues[e.heldIn].Holding = append(queues[e.heldIn].Holding, &e.Workload)
		case e.stage == inLine && isTried[e.localQueue]:
			queues[name].Waiting = append(queues[name].Waiting, &e.Workload)
			book.seen[name]++
		case e.stage == inLine || e.stage == backingOff:
			book.seen[name]++
		}
	}
}

func queueFrom(object *clusterQueue) *kueue.Queue {
	spec := object.Spec
	q := &kueue.Queue{Name: kueue.QueueName(object.Name), Cohort: spec.CohortName, Used: kueue.Usage{}, Strict: spec.QueueingStrategy == "StrictFIFO"}
	q.Groups, q.Quotas = quotasIn(spec.ResourceGroups)
	for _, flavor := range object.Status.Reserved {
		for _, r := range flavor.Resources {
			q.Used[kueue.Slot{Flavor: flavor.Name, Resource: quota.Resource(r.Name)}] = amountOf(r.Name, r.Total)
		}
	}
	borrowing := spec.Preemption.BorrowWithinCohort
	q.Preemption = kueue.Preemption{
		Within: spec.Preemption.WithinClusterQueue, Reclaim: spec.Preemption.ReclaimWithinCohort,
		WhileBorrowing: borrowing.Policy.Allows(), Threshold: math.MaxInt32,
	}
	if borrowing.MaxPriorityThreshold != nil {
		q.Preemption.Threshold = *borrowing.MaxPriorityThreshold
	}
	search := spec.FlavorFungibility
	q.Search = kueue.Search{
		PastBorrowing:    search.WhenCanBorrow == "TryNextFlavor",
		StopToPreempt:    search.WhenCanPreempt == "MayStopSearch" || search.WhenCanPreempt == "Preempt",
		PreemptNotBorrow: search.Preference == "PreemptionOverBorrowing",
	}
	return q
}

func quotasIn(groups []resourceGroup) ([]kueue.Group, map[kueue.Slot]kueue.Quota) {
	var all []kueue.Group
	quotas := map[kueue.Slot]kueue.Quota{}
	for _, g := range groups {
		group := kueue.Group{Resources: g.Covered}
		for _, flavor := range g.Flavors {
			group.Flavors = append(group.Flavors, flavor.Name)
			for _, r := range flavor.Resources {
				q := kueue.Quota{Nominal: amountOf(r.Name, r.NominalQuota), BorrowingLimit: quota.NoLimit, LendingLimit: quota.NoLimit}
				if r.BorrowingLimit != nil {
					q.BorrowingLimit = amountOf(r.Name, *r.BorrowingLimit)
				}
				if r.LendingLimit != nil {
					q.LendingLimit = amountOf(r.Name, *r.LendingLimit)
				}
				quotas[kueue.Slot{Flavor: flavor.Name, Resource: quota.Resource(r.Name)}] = q
			}
		}
		all = append(all, group)
	}
	return all, quotas
}

// queueHolds lists what keeps every job of a LocalQueue out, whatever its size. shared is nil if it does not exist.
func (c *Cluster) queueHolds(local *localQueue, shared *clusterQueue) []quota.Check {
	var holds []quota.Check
	add := func(cause quota.Cause, rule quota.Rule, name, detail string) {
		holds = append(holds, quota.Check{Cause: cause, Rule: rule, Test: quota.Never, Name: name, Detail: detail})
	}
	if local.Spec.StopPolicy.stops() {
		add(quota.Held, QueueStopped, local.Name, string(localQueues.kind))
	}
	if shared == nil {
		add(quota.Held, QueueBroken, local.Name, "ClusterQueue "+string(local.Spec.ClusterQueue)+" doesn't exist")
		return holds
	}
	// For a moment after a queue has been let go, its condition still says that it is stopped.
	active := shared.Status.Conditions.get("Active")
	if shared.Spec.StopPolicy.stops() {
		add(quota.Held, QueueStopped, shared.Name, string(clusterQueues.kind))
	} else if active.fails() && active.Reason != "Stopped" {
		add(quota.Held, QueueBroken, shared.Name, active.Message)
	}
	if isOpen, known := c.isOpenTo(shared, local.Namespace); known && !isOpen {
		selector := ""
		if shared.Spec.NamespaceSelector != nil {
			selector = metav1.FormatLabelSelector(shared.Spec.NamespaceSelector)
		}
		add(quota.Policy, QueueClosed, shared.Name, selector)
	}
	return holds
}

// isOpenTo holds a namespace against a queue's selector. Without one, a queue admits nobody.
func (c *Cluster) isOpenTo(queue *clusterQueue, namespace string) (isOpen, known bool) {
	selector, err := metav1.LabelSelectorAsSelector(queue.Spec.NamespaceSelector)
	if err != nil || queue.Spec.NamespaceSelector == nil {
		return false, true
	}
	own := labels.Set{corev1.LabelMetadataName: namespace}
	object := namespaces.get(c, "", namespace)
	if object != nil {
		maps.Copy(own, object.Labels)
	}
	requirements, _ := selector.Requirements()
	needsLabels := slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
	return selector.Matches(own), object != nil || !needsLabels
}

// LocalQueues lists the names of a namespace's queues.
func (c *Cluster) LocalQueues(namespace quota.Scope) []string {
	return c.space(string(namespace)).names(localQueues.kind)
}

// QueueMates lists the namespaces whose Workloads bear on a job. It is empty for a job that is in no queue.
func (c *Cluster) QueueMates(job Ref) []quota.Scope {
	if len(c.LocalQueues(job.Namespace)) == 0 {
		return nil
	}
	d, _ := c.Judge(Question{Job: job}) // one that cannot be judged is in no queue
	if d.Queue == nil {
		return nil
	}
	var mates []quota.Scope
	queues, _ := c.queuesKept(string(job.Namespace))
	for name := range queues {
		mates = append(mates, c.queues().feeders[name]...)
	}
	return mates
}
