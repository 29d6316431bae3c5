package kube

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// compareWithCluster holds the computed walls against the cluster's own last message. Where that names a wall which
// the dump cannot show, the cluster is right.
func (s *situation) compareWithCluster(d *Diagnosis) {
	findings := slices.DeleteFunc(ReadMessage(s.said), func(f quota.Finding) bool { return f.Aside || f.Cause == "" })
	if d.Lacks(NoPods) {
		// Without the pods, free room is overstated and the job's own use is counted twice.
		d.Blockers = slices.DeleteFunc(d.Blockers, func(b quota.Blocker) bool { return !b.Lasting && (s.unseen || b.Placement()) })
	}
	if s.state == Pending {
		s.compareWithScheduler(d, findings)
		return
	}
	s.compareWithRefusal(d, findings)
}

func (s *situation) compareWithScheduler(d *Diagnosis, findings []quota.Finding) {
	refused := s.reportRefusedClaim(d)
	if refused || s.heldByOthers() {
		return
	}
	d.CanEvict = slices.ContainsFunc(d.Blockers, quota.Blocker.Placement) && s.canEvict()
	if len(d.Blockers) > 0 {
		return
	}
	if s.said != "" && !d.Lacks(NoNodes, OthersHidden) {
		d.Gaps = append(d.Gaps, Gap{Kind: Disagreement})
	}
	if d.Lacks(NoNodes, OneNamespace, OthersHidden) {
		d.Reported = findings
		for i, f := range findings {
			newNodeMayHelp := f.Cause != quota.Storage && s.scaling.grows()
			d.Reported[i].Lasting = f.Lasting && !newNodeMayHelp
		}
	}
}

func (s *situation) compareWithRefusal(d *Diagnosis, findings []quota.Finding) {
	d.CanEvict = slices.ContainsFunc(d.Blockers, quota.Blocker.Placement) && s.canEvict()
	if s.said != "" && len(findings) == 0 {
		s.reportUnknownRefusal(d)
	}
	for _, f := range findings {
		i := slices.IndexFunc(d.Blockers, func(b quota.Blocker) bool { return b.Cause == f.Cause && b.Resource == f.Resource })
		if i < 0 {
			if s.stillHolds(f) {
				d.Reported = append(d.Reported, f)
			}
			continue
		}
		refusedMore := f.Cause == quota.OverQuota && f.Asked != nil && *f.Asked > d.Blockers[i].Asked
		if refusedMore && !d.Lacks(LargerPod) {
			d.Gaps = append(d.Gaps, Gap{Kind: LargerPod})
		}
	}
}

func (s *situation) reportUnknownRefusal(d *Diagnosis) {
	if slices.ContainsFunc(d.Blockers, isNotPlacement) {
		d.Gaps = append(d.Gaps, Gap{Kind: OtherRefusal, Detail: s.said}) // perhaps one of those walls, in new words
		return
	}
	// A webhook that times out refuses too, and that passes.
	lasting := strings.Contains(s.said, "forbidden") || strings.Contains(s.said, "denied")
	d.Reported = []quota.Finding{{Platform: quota.Kubernetes, Cause: quota.Policy, Rule: Refused, Detail: s.said, Lasting: lasting}}
}

// reportRefusedClaim covers a pod whose own volume or device claim has been refused by a quota.
func (s *situation) reportRefusedClaim(d *Diagnosis) bool {
	complaint := s.cluster.complaintAbout(s.pod)
	if complaint == nil {
		return false
	}
	for _, f := range ReadMessage(complaint.Message) {
		isComputed := slices.ContainsFunc(d.Blockers, func(b quota.Blocker) bool { return isOverQuota(b) && b.Resource == f.Resource })
		if f.Cause == quota.OverQuota && !isComputed && s.stillHolds(f) {
			d.Reported = append(d.Reported, f)
		}
	}
	if len(d.Reported) == 0 {
		return false
	}
	d.Said = complaint.Message
	return true
}

// outsideRefusal is a refusal in a namespace by a quota that is not among its own. It is empty if there is none.
func (c *Cluster) outsideRefusal(namespace string) string {
	s := c.space(namespace)
	said := ""
	for _, p := range s.objects[Event] {
		message := messagePath.In(p.body)
		if !isRefusal(reasonPath.In(p.body), message) {
			continue
		}
		m := exceededQuota.Groups(string(message))
		if m != nil && !s.has(quotas.kind, m[1]) {
			said = string(message)
		}
	}
	return said
}

// stillHolds reports whether a refusal that we could not reproduce would come again: the dump lacks its limit, or has
// one that would refuse the same amount.
func (s *situation) stillHolds(f quota.Finding) bool {
	if f.Name == "" {
		return s.limitRangeStillRefuses(f)
	}
	i := slices.IndexFunc(s.ledgers, func(l ledger) bool { return l.quota.Name == f.Name })
	if i < 0 || f.Inherited || s.isOfNamesake(f, s.ledgers[i]) {
		return true // it may be a quota over several namespaces, which is no ResourceQuota
	}
	hard, limited := s.ledgers[i].hard[f.Resource]
	return limited && f.Asked != nil && s.ledgers[i].used[f.Resource]+*f.Asked > hard
}

// openShiftLabel is on every node of OpenShift.
const openShiftLabel = "node.openshift.io/os_id"

// isOfNamesake reports whether a refusal is that of an OpenShift quota over several namespaces, which has the name of the
// namespace's own. The words are the same, but it has another limit, and counts more than the namespace holds.
func (s *situation) isOfNamesake(f quota.Finding, own ledger) bool {
	if f.Limit == nil || f.Used == nil {
		return false
	}
	differs := *f.Limit != own.hard[f.Resource] && *f.Used > own.used[f.Resource]
	return differs && slices.ContainsFunc(s.cluster.nodes, func(h *host) bool { return h.Labels[openShiftLabel] != "" })
}

func (s *situation) limitRangeStillRefuses(f quota.Finding) bool {
	if len(s.limitRanges) == 0 {
		knownToHaveNone := s.cluster.Live && s.cluster.sees(limitRanges.kind)
		return !knownToHaveNone
	}
	if f.Cause != quota.OverJobCap || f.Asked == nil {
		return false
	}
	return slices.ContainsFunc(s.limitRanges, func(l *corev1.LimitRange) bool {
		most, capped := capsOf(l, f.Rule)[f.Resource]
		return capped && *f.Asked > most
	})
}

// eventsOf lists an object's events, oldest first. A job that is made again has the same name but another uid.
func (c *Cluster) eventsOf(kind Kind, object metav1.Object) []*corev1.Event {
	list := slices.DeleteFunc(events.of(c, object.GetNamespace(), object.GetName()), func(e *corev1.Event) bool {
		about := e.InvolvedObject
		sameKind := strings.EqualFold(string(kindIn(about.APIVersion, about.Kind)), string(kind))
		return !sameKind || about.Name != object.GetName() || !mayBeSameUID(about.UID, object.GetUID())
	})
	slices.SortStableFunc(list, func(a, b *corev1.Event) int { return eventTime(a).Compare(eventTime(b)) })
	return list
}

// eventTime is when an event last happened. Each component fills in other fields.
func eventTime(e *corev1.Event) time.Time {
	times := []time.Time{e.CreationTimestamp.Time, e.EventTime.Time, e.LastTimestamp.Time}
	if e.Series != nil {
		times = append(times, e.Series.LastObservedTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
