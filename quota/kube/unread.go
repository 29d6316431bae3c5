package kube

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// An owner of a kind that is not read, such as a JobSet, is known by what it has made, by the events about it, and
// where the object itself can be seen, by its roles and its status.

// unreadRefusal is empty unless such an owner has been refused a pod, and has made none since.
func (c *Cluster) unreadRefusal(owner Ref) (since time.Time, said string) {
	if !isUnread(owner.Kind) {
		return since, ""
	}
	object := &metav1.ObjectMeta{Namespace: string(owner.Namespace), Name: owner.Name}
	since, said = c.refusalOf(owner.Kind, object)
	if said == "" {
		return since, ""
	}
	// An owner that has had many events gets no more for a while, so that of its success may be missing.
	history := c.eventsOf(owner.Kind, object)
	last := eventTime(history[len(history)-1])
	if slices.ContainsFunc(c.space(object.Namespace).index().pods[owner.Name], func(p *pod) bool { return p.created().After(last) }) {
		return time.Time{}, ""
	}
	return since, said
}

// subjectOf is what an event is about.
func (s *space) subjectOf(event *packed) Ref {
	return Ref{kindIn(string(aboutVersionPath.In(event.body)), string(aboutKindPath.In(event.body))), quota.Scope(s.name), event.owner}
}

// refusedOwners lists, in order, the owners that an event says were refused a pod.
func (s *space) refusedOwners() []Ref {
	var refs []Ref
	for _, p := range s.objects[Event] {
		if isRefusal(reasonPath.In(p.body), messagePath.In(p.body)) {
			refs = append(refs, s.subjectOf(p))
		}
	}
	slices.SortFunc(refs, compareRefs)
	return slices.Compact(refs)
}

// stuckUnread lists the owners that have trouble which none of their pods or Jobs shows.
func (c *Cluster) stuckUnread(spaces ...*space) []Ref {
	var refs []Ref
	for _, s := range spaces {
		for _, ref := range s.refusedOwners() {
			_, said := c.unreadRefusal(ref)
			if said != "" {
				refs = append(refs, ref)
			}
		}
		for _, p := range s.objects[workloadKind] {
			owner := p.entry.owner
			if p.entry.waits() && isUnread(owner.Kind) && c.unreadObject(owner) == nil && len(s.named(owner.Name)) == 0 {
				refs = append(refs, owner)
			}
		}
		for _, p := range s.objects[unreadKind] {
			object := unpackUnread(p)
			if !object.isJob() || slices.Contains(refs, object.ref()) {
				continue
			}
			standing := c.standingOf(object.ref())
			if standing.stuck && standing.speaker.Name == "" {
				refs = append(refs, object.ref())
			}
		}
	}
	return refs
}

// standing is how an unread owner is doing.
type standing struct {
	state State
	stuck bool
	// speaker is the pod or job whose diagnosis is the answer, or its ground. It has no name if there is none.
	speaker Ref
	parts   parts
	refusal string
	doubt   *Doubt
	placed  int // pods
	ending  quota.Ending
}

// memberStandings sorts a family's members. Each field names the one that speaks for its sort.
type memberStandings struct {
	waiting, doubted, running, ended Ref
	placed                           int
	runningPod                       *corev1.Pod
}

func (c *Cluster) sortMembers(members []Ref) memberStandings {
	var m memberStandings
	var lastEnd time.Time
	for _, member := range members {
		w := c.ownWorkload(member)
		active := w.active()
		state := c.stageOf(w).state
		switch {
		case w.lacksPlace():
			m.waiting = member
		case state == Placed && c.placedDoubt(w) != nil:
			m.doubted = member
		case state == Placed && (m.running.Name == "" || largestKill(active) != nil):
			m.running = member
			m.runningPod = active[0]
		case state == Over && !w.changedAt().Before(lastEnd):
			m.ended = member
			lastEnd = w.changedAt()
		}
		m.placed += len(slices.DeleteFunc(active, unplaced))
	}
	return m
}

// standingOf goes by the worst news: a member that waits, then a refusal, then any doubt.
func (c *Cluster) standingOf(owner Ref) standing {
	f := c.familyOf(owner)
	object := c.unreadObject(owner)
	m := c.sortMembers(f.members)
	if object != nil && object.ending() != "" {
		return standing{state: Over, speaker: m.ended, ending: object.ending()}
	}
	all := c.partsOf(f)
	if len(all.waiting) > 0 {
		return standing{state: c.stageOf(all.waiting[0]).state, stuck: true, speaker: m.waiting, parts: all, placed: all.placed}
	}
	refusal := c.refusalAmong(f.owners)
	if refusal != "" {
		return standing{state: NoPod, stuck: true, refusal: refusal, placed: m.placed}
	}
	if m.doubted.Name != "" {
		return standing{state: Unclear, stuck: true, speaker: m.doubted}
	}
	if doubt := c.ownerDoubt(owner, object, m.placed); doubt != nil {
		return standing{state: Unclear, stuck: true, doubt: doubt, placed: m.placed}
	}
	switch {
	case m.running.Name == "" && m.ended.Name == "":
		return standing{state: Unclear, stuck: true, doubt: &Doubt{Kind: NoPodMade, About: owner}}
	case m.running.Name == "":
		return standing{state: Unclear, speaker: m.ended, doubt: &Doubt{Kind: MayGoOn, About: owner}}
	case all.placed < all.wanted || c.mayWantMore(owner, object, m.runningPod):
		return standing{state: Unclear, speaker: m.running, placed: m.placed, doubt: &Doubt{Kind: MayWantMore, About: owner}}
	default:
		return standing{state: Placed, speaker: m.running, placed: m.placed}
	}
}

func (c *Cluster) refusalAmong(owners []Ref) string {
	for _, owner := range owners {
		_, said := c.unreadRefusal(owner)
		if said != "" {
			return said
		}
		object := c.unreadObject(owner)
		if object != nil && object.Status.Refusal != "" {
			return object.Status.Refusal
		}
	}
	return ""
}

// ownerDoubt is nil unless the owner is held, or reports trouble. object is nil if it has not been seen.
func (c *Cluster) ownerDoubt(owner Ref, object *unreadObject, placed int) *Doubt {
	suspended := object != nil && object.suspended()
	mayBeHeld := suspended || object == nil && placed == 0
	queued := c.queueDoubt(owner, "")
	if queued != nil && mayBeHeld {
		return queued
	}
	switch {
	case suspended:
		return &Doubt{Kind: HeldByOwner, About: owner}
	case object != nil:
		return object.complaint()
	default:
		return nil
	}
}

// mayWantMore reports whether running pods fail to show that their owner has all that it wants. An owner that is
// there must say so itself. One that is not may have been refused in silence, if no further pod like its own would pass.
func (c *Cluster) mayWantMore(owner Ref, object *unreadObject, running *corev1.Pod) bool {
	if owner.Kind == daemonSet {
		return false // it wants one pod on each node, and an event tells of a refusal
	}
	if object != nil {
		return !object.says("Running", "Ready", "Available", "Healthy")
	}
	checks := quotaChecks(c.ledgers(running.Namespace, nil), running, nil)
	return anyFails(checks)
}

// judgeUnread answers for an owner through the member that speaks for it.
func (c *Cluster) judgeUnread(q Question) (Diagnosis, *situation, error) {
	owner := q.Job
	now := c.standingOf(q.Job)
	d := Diagnosis{Job: owner, Owner: owner, Sight: c.Sight, Placed: now.placed}
	switch {
	case len(now.parts.waiting) > 0:
		return c.judgeParts(q, now.parts)
	case now.speaker.Name == "" && q.planned():
		return d, nil, fmt.Errorf("the kind %s is not one that I read, so I cannot resize it; ask about its namespace, %s", owner.Kind, owner.Namespace)
	case now.refusal != "":
		return c.judgeRefusal(d, now.refusal), nil, nil
	case now.speaker.Name == "" && now.state == Over:
		d.State = Over
		d.Verdict = quota.Ended
		d.End = &End{How: now.ending}
		return d, nil, nil
	case now.speaker.Name == "":
		d.State = Unclear
		d.Verdict = quota.Unknown
		d.Doubt = now.doubt
		return d, nil, nil
	}
	q.Job = now.speaker
	q.Records = slices.DeleteFunc(slices.Clone(q.Records), func(r Record) bool { return !slices.Contains(r.Jobs, now.speaker) })
	d, s, err := c.judgeRead(q)
	if err != nil || q.planned() || now.stuck {
		return d, s, err
	}
	d.Job = owner
	d.Maker = owner
	d.State = now.state
	d.Placed = now.placed
	if now.doubt != nil {
		d.Verdict = quota.Unknown
		d.Doubt = now.doubt
	}
	if now.state == Over && (now.ending == quota.Completed || d.End.How == quota.Completed) {
		d.End = &End{How: now.ending}
	}
	return d, s, nil
}

// judgeRefusal has no template to try, so it holds the cluster's words against the present limits.
func (c *Cluster) judgeRefusal(d Diagnosis, said string) Diagnosis {
	namespace := string(d.Job.Namespace)
	s := &situation{
		cluster: c, state: NoPod, said: said, pod: &corev1.Pod{},
		limitRanges: limitRanges.in(c, namespace), ledgers: c.ledgers(namespace, nil),
	}
	d.State = NoPod
	d.Said = said
	d.OwnQuotas = c.space(namespace).names(quotas.kind)
	d.Gaps = []Gap{{UnreadKind, string(d.Job.Kind)}}
	s.compareWithCluster(&d)
	d.Verdict = d.verdict()
	if d.Verdict != quota.Blocked {
		d.Verdict = quota.Waiting
	}
	return d
}

// addRelatives keeps a pod or Job that is doing well from passing for the whole of what it belongs to.
func (c *Cluster) addRelatives(d *Diagnosis) {
	completed := d.Verdict == quota.Ended && d.End.How == quota.Completed
	if d.Verdict != quota.Running && !completed {
		return
	}
	if d.Maker.Name != "" && d.Maker.Kind != daemonSet && c.standingOf(d.Maker).stuck {
		d.Verdict = quota.Unknown
		d.Doubt = &Doubt{Kind: RelativeStuck, About: d.Maker}
		return
	}
	// The pods of these owners work, or fail to, each by itself.
	if d.Job.Kind == Pod && d.Owner != d.Job && c.Stuck(d.Owner) {
		d.OwnerStuck = true
	}
}
