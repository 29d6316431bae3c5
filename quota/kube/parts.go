package kube

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// A job of a kind that is not read is judged by its parts. Each is a set of pods that are alike.

// parts are those of one owner.
type parts struct {
	waiting        []workload
	placed, wanted int // pods, of all parts
}

// queuedParts are the sets of pods of an owner that Kueue holds, which need have made none of them yet.
func (c *Cluster) queuedParts(owner Ref) (all parts) {
	entry := c.entryFor(owner)
	if entry == nil || !entry.waits() {
		return all
	}
	object := c.objectOf(entry)
	held := c.queueDoubt(owner, entry.localQueue)
	for _, set := range object.Spec.PodSets {
		count := int(countOf(object, set.Name))
		if count == 0 || len(set.Template.Spec.Containers) == 0 {
			continue
		}
		all.wanted += count
		all.waiting = append(all.waiting, workload{
			ref: owner, template: &set.Template, wanted: count, podSet: set.Name, queue: entry.localQueue, hold: Suspended, held: held, created: entry.created,
		})
	}
	return all
}

// partsOf accounts for all of a family's pods: those that exist, and those that a member or a role still lacks.
func (c *Cluster) partsOf(f family) parts {
	if queued := c.queuedParts(f.owners[0]); len(queued.waiting) > 0 {
		return queued
	}
	var all []workload
	inRole := map[string]bool{}
	for _, owner := range f.owners {
		for _, w := range c.rolesOf(owner) {
			w.refusal = c.refusalAmong([]Ref{owner})
			all = append(all, w)
			for _, pod := range w.pods {
				inRole[pod.Name] = true
			}
		}
	}
	var loose []*corev1.Pod
	for _, member := range f.members {
		w := c.ownWorkload(member)
		if member.Kind != Pod {
			w.together = w.together || c.parentOf(member).Kind == "JobSet" && c.runsAllAtOnce(member)
			all = append(all, w)
		} else if !inRole[member.Name] {
			loose = append(loose, w.active()...)
		}
	}
	return c.sortParts(append(all, alike(loose)...))
}

// runsAllAtOnce reports whether a Job has no more pods to make than run together.
func (c *Cluster) runsAllAtOnce(ref Ref) bool {
	job := jobs.get(c, string(ref.Namespace), ref.Name)
	return job != nil && orOne(job.Spec.Completions) <= orOne(job.Spec.Parallelism)
}

// alike groups pods by their owner and their size.
func alike(pods []*corev1.Pod) []workload {
	var groups []workload
	positions := map[string]int{}
	for _, pod := range oldestFirst(pods, func(*corev1.Pod) bool { return true }) {
		key := fmt.Sprint(pod.OwnerReferences[0].Name, demandOf(pod), pod.Spec.NodeSelector)
		if _, known := positions[key]; !known {
			positions[key] = len(groups)
			groups = append(groups, workload{})
		}
		w := &groups[positions[key]]
		w.pods = append(w.pods, pod)
		w.wanted++
		if unplaced(pod) || w.ref.Name == "" {
			w.ref = refOfPod(pod)
		}
	}
	return groups
}

func (c *Cluster) sortParts(all []workload) (sorted parts) {
	var placed []*corev1.Pod
	charges, demand := quota.Amounts{}, quota.Amounts{}
	for _, w := range all {
		if w.ending != nil || w.nextRun || w.hold != "" && w.held == nil {
			continue
		}
		active := w.active()
		sorted.wanted += max(w.wanted, len(active))
		placed = append(placed, slices.DeleteFunc(active, unplaced)...)
		// For now these have its own share, which is taken from the sums below.
		w.kinCharges, w.kinDemand = c.needsTogether(w)
		charges.Add(w.kinCharges)
		demand.Add(w.kinDemand)
		if w.lacksPlace() && !c.isMerelyUnmade(w) {
			sorted.waiting = append(sorted.waiting, w)
		}
	}
	sorted.placed = len(placed)
	for i, w := range sorted.waiting {
		sorted.waiting[i].kinCharges = charges.Minus(w.kinCharges)
		sorted.waiting[i].kinDemand = demand.Minus(w.kinDemand)
		own := setOf(w.pods)
		sorted.waiting[i].kin = slices.DeleteFunc(slices.Clone(placed), func(pod *corev1.Pod) bool { return own.names[pod.Name] })
	}
	return sorted
}

// needsTogether adds up all the pods of a part that needs them at once. It is empty for any other.
func (c *Cluster) needsTogether(w workload) (charges, demand quota.Amounts) {
	if !w.together || w.template == nil {
		return nil, nil
	}
	pod, _ := c.admit(string(w.ref.Namespace), w.template)
	return amountsOf(multiplied(chargesOf(pod), int64(w.wanted))), demandOf(pod).Times(quota.Amount(w.wanted))
}

// isMerelyUnmade reports whether a role lacks pods that nothing refuses. Its owner may have its reasons.
func (c *Cluster) isMerelyUnmade(w workload) bool {
	if !isUnread(w.ref.Kind) || w.refusal != "" || slices.ContainsFunc(w.active(), unplaced) {
		return false
	}
	namespace := string(w.ref.Namespace)
	pod, _ := c.admit(namespace, w.template)
	return !anyFails(slices.Concat(limitRangeChecks(limitRanges.in(c, namespace), pod), quotaChecks(c.ledgers(namespace, nil), pod, nil)))
}

// judgeParts answers for the part that is worst off, and of those for the largest.
func (c *Cluster) judgeParts(q Question, all parts) (Diagnosis, *situation, error) {
	const mostJudged = 8
	owner := q.Job
	q.Records = nil
	waiting := slices.Clone(all.waiting)
	slices.SortStableFunc(waiting, func(a, b workload) int {
		if q.Replicas > 0 && a.wanted != b.wanted { // that number is meant for the workers, and not for their leader
			return cmp.Compare(b.wanted, a.wanted)
		}
		return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(b.wanted, a.wanted))
	})
	rank := func(d Diagnosis) int {
		return slices.Index([]quota.Verdict{quota.Unknown, quota.Waiting, quota.Blocked}, d.Verdict)*2 + min(len(d.Blockers)+len(d.Reported), 1)
	}
	var worst Diagnosis
	var worstSituation *situation
	chosen := 0
	for i, w := range waiting[:min(len(waiting), mostJudged)] {
		q.Job = w.ref
		d, s, err := c.judgeWorkload(q, w, Diagnosis{})
		if err != nil {
			return d, s, err
		}
		if i == 0 || rank(d) > rank(worst) && !q.planned() {
			worst, worstSituation, chosen = d, s, i
		}
	}
	if worst.Job != owner {
		worst.Part = worst.Job
	}
	worst.Job = owner
	worst.Maker = cmp.Or(worst.Maker, owner)
	worst.Placed = all.placed
	worst.Wanted = all.wanted
	worst.OtherParts = len(waiting) - 1
	if worst.OtherParts > 0 {
		worst.PodSet = waiting[chosen].podSet
	}
	if !q.planned() && (worst.Queue == nil || worst.Queue.Admitted) { // a queue's trial has all parts already
		needed := c.unmadeCharges(slices.Delete(waiting, chosen, chosen+1))
		needed.Add(worst.AlsoNeeded)
		worst.AlsoNeeded = needed
	}
	return worst, worstSituation, nil
}

// unmadeCharges adds up what the pods that some parts still lack would count for under a quota.
func (c *Cluster) unmadeCharges(waiting []workload) quota.Amounts {
	sum := quota.Amounts{}
	for _, w := range waiting {
		missing := w.wanted - len(w.active())
		if missing > 0 && w.template != nil {
			pod, _ := c.admit(string(w.ref.Namespace), w.template)
			sum.Add(amountsOf(multiplied(chargesOf(pod), int64(missing))))
		}
	}
	return sum
}

// weight is roughly how hard one of a part's pods is to place, or all of them to admit if Kueue holds them.
func (w workload) weight() quota.Amount {
	var pod *corev1.Pod
	switch {
	case len(w.pods) > 0:
		pod = w.pods[0]
	case w.template != nil:
		pod = &corev1.Pod{Spec: w.template.Spec}
	default:
		return 0
	}
	var weight quota.Amount
	for _, container := range pod.Spec.Containers {
		for r, amount := range amountsOf(filled(container.Resources.Requests, container.Resources.Limits)) {
			if IsDevice(r) {
				amount = amount.Times(quota.TiB)
			}
			weight = weight.Plus(amount)
		}
	}
	if w.podSet != "" {
		return weight.Times(quota.Amount(w.wanted))
	}
	return weight
}
