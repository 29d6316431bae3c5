package kube

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// An owner of a kind that is not read, such as a DaemonSet, is known by its pods and by the events about it.

// unreadRefusal is empty unless such an owner has been refused a pod, and has made none since.
func (c *Cluster) unreadRefusal(owner Ref) (since time.Time, said string) {
	if _, read := feedOf(owner.Kind); read {
		return since, ""
	}
	object := &metav1.ObjectMeta{Namespace: string(owner.Namespace), Name: owner.Name}
	if since, said = c.refusalOf(owner.Kind, object); said == "" {
		return since, ""
	}
	// An owner that has had many events gets no more for a while, so that of its success may be missing.
	history := c.eventsOf(owner.Kind, object)
	if last := eventTime(history[len(history)-1]); slices.ContainsFunc(c.space(object.Namespace).index().pods[owner.Name], func(p *pod) bool { return p.created().After(last) }) {
		return time.Time{}, ""
	}
	return since, said
}

// refusedOwners lists, in order, the owners that an event says were refused a pod.
func (s *space) refusedOwners() []Ref {
	var refs []Ref
	for _, p := range s.objects[Event] {
		if string(reasonPath.In(p.body)) == "FailedCreate" {
			refs = append(refs, Ref{Kind(aboutKindPath.In(p.body)), quota.Scope(s.name), p.owner})
		}
	}
	slices.SortFunc(refs, compareRefs)
	return slices.Compact(refs)
}

func (c *Cluster) refusedUnread(spaces ...*space) []Ref {
	var refs []Ref
	for _, s := range spaces {
		for _, ref := range s.refusedOwners() {
			if _, said := c.unreadRefusal(ref); said != "" {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// judgeUnread has no template to try, so it holds the cluster's words against the present limits.
func (c *Cluster) judgeUnread(d Diagnosis, said string) Diagnosis {
	namespace := string(d.Job.Namespace)
	s := &situation{
		cluster: c, state: NoPod, said: said, pod: &corev1.Pod{},
		limitRanges: limitRanges.in(c, namespace), ledgers: c.ledgers(namespace, nil),
	}
	d.State, d.Said, d.Gaps = NoPod, said, []Gap{{UnreadKind, string(d.Job.Kind)}}
	s.compareWithCluster(&d)
	if d.Verdict = d.verdict(); d.Verdict != quota.Blocked {
		d.Verdict = quota.Waiting
	}
	return d
}
