package kubernetes

import (
	"encoding/json"
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// The words for a job that goes through Kueue.

const whatAQueueIs prose.Text = "Kueue holds jobs in queues, and lets one go when its queue has quota for all of its pods."

// queueWall is a clause on one of Kueue's walls. It is empty for any other.
func (j jobWords) queueWall(b quota.Blocker) prose.Text {
	if kube.IsQueueQuota(b.Check) {
		return j.queueQuotaWall(b)
	}
	switch b.Rule {
	case kube.QueueMissing:
		return prose.Sayf("it names the queue %s, which %s does not have", b.Name, j.Job.Namespace)
	case kube.QueueStopped:
		return prose.Sayf("an admin has stopped its queue %s", b.Name)
	case kube.QueueBroken:
		return prose.Sayf("its queue %s is out of order", b.Name)
	case kube.QueueClosed:
		return prose.Sayf("its queue %s takes no jobs from %s", b.Name, j.Job.Namespace)
	case kube.Uncovered:
		return prose.Sayf("it asks for %s, of which its queue %s has no quota at all", b.Resource, b.Name)
	case kube.NoFlavor:
		return prose.Sayf("its selectors and tolerations rule out every kind of worker that its queue %s has (%s)", b.Name, b.Detail)
	case kube.Behind:
		if !j.Queue.Strict {
			return prose.Sayf("it is behind a job in its queue %s, which waits for quota that is kept for another queue's first job", b.Name)
		}
		return prose.Sayf("it is behind %s in its queue %s, which lets no job overtake", j.firstAhead(), b.Name)
	case kube.CheckPending:
		return prose.Sayf("it has its quota, but the admission check %s has not passed it yet", b.Name)
	case kube.Deactivated:
		return "it has been deactivated, so Kueue no longer tries it"
	case kube.BackingOff:
		return "Kueue has stopped it, and pauses before it tries again"
	default:
		return ""
	}
}

func (j jobWords) queueQuotaWall(b quota.Blocker) prose.Text {
	needs := j.queuedNeed(b)
	queue := prose.Sayf("its queue %s", b.Name)
	left := prose.Either(b.Used >= b.Limit, "none", "only "+prose.Size(b.Resource, b.Limit-b.Used))
	switch {
	case b.Asked > b.Limit:
		return prose.Sayf("%s, and %s can never have more than %s", needs, queue, prose.Size(b.Resource, b.Limit))
	case b.Rule == kube.BorrowingLimit:
		return prose.Sayf("%s, and %s has %s left within its borrowing limit", needs, queue, left)
	case b.Rule == kube.LentOut:
		return prose.Sayf("%s, and %s has %s free, as its quota is lent out", needs, queue, left)
	case b.Rule == kube.SetAside:
		return prose.Sayf("%s, and what is free for %s is set aside for a job of another queue", needs, queue)
	case b.Rule == kube.CohortFull:
		return prose.Sayf("%s, and %s has %s left, with all that it can borrow", needs, queue, left)
	default:
		return prose.Sayf("%s, and %s has %s left of its %s", needs, queue, left, prose.Size(b.Resource, b.Limit))
	}
}

func (j jobWords) queuedNeed(b quota.Blocker) prose.Text {
	asked := prose.SizeOf(b.Resource, b.Asked)
	switch {
	case b.Resource == kube.Pods:
		return "it has " + asked
	case j.Queue.Part > 0:
		return prose.Sayf("even with only %s it needs %s", prose.Counted(j.Queue.Part, "pod"), asked)
	case j.Queue.Count > 1:
		return prose.Sayf("its %s pods need %s together", prose.Number(j.Queue.Count), asked)
	default:
		return "it needs " + asked
	}
}

func (j jobWords) firstAhead() prose.Text {
	if len(j.Queue.Ahead) == 0 || j.Queue.Ahead[0].Name == "" {
		return "another job"
	}
	return j.nameOf(j.Queue.Ahead[0])
}

// nameOf leaves out the job's own namespace.
func (j jobWords) nameOf(ref kube.Ref) prose.Text {
	return prose.Either(ref.Namespace == j.Job.Namespace, prose.Plainly(ref.Name), prose.Plainly(ref.String()))
}

// queueBackground is what a reader needs to know about one of Kueue's walls.
func (j jobWords) queueBackground(b quota.Blocker) prose.Text {
	if kube.IsQueueQuota(b.Check) {
		return j.queueFigures(b)
	}
	said := prose.When(b.Detail != "", prose.Sayf("Kueue says: %s.", prose.Quoted(b.Detail)))
	switch b.Rule {
	case kube.QueueMissing:
		names := prose.Each(j.Queue.Others, prose.Plainly)
		return prose.Either(len(names) == 0, "The namespace has no queue at all; ask an admin for one.", prose.Sayf("The namespace has %s.", prose.Listed(names, "and")))
	case kube.QueueStopped:
		return prose.Sayf("It stays in line, and can start once an admin sets `stopPolicy: None` on the %s.", b.Detail)
	case kube.QueueBroken:
		return said + " That is for an admin to mend."
	case kube.QueueClosed:
		return prose.Either(b.Detail == "",
			prose.Sayf("The ClusterQueue has no `namespaceSelector`, so it admits nobody. That is for an admin to mend."),
			prose.Sayf("It takes only namespaces with the labels `%s`. Ask an admin for those, or for another queue.", b.Detail))
	case kube.Uncovered:
		return prose.Sayf("Kueue never admits such a job. An admin can add %s to the queue.", b.Resource)
	case kube.Behind:
		return prose.When(j.Queue.Strict && j.Queue.FirstNeverFits, "The first job is larger than the queue can ever be, so nothing moves until that is deleted or made smaller.")
	case kube.CheckPending:
		return prose.Joined([]prose.Text{"Another program decides that, so ask an admin if it takes long.", said}, " ")
	case kube.Deactivated:
		return prose.Joined([]prose.Text{said, prose.Sayf("If the cause is gone: `kubectl patch %s -n %s --type=merge -p '{\"spec\":{\"active\":true}}'`",
			prose.Quote("workload/"+b.Name), prose.QuoteName(j.Job.Namespace))}, " ")
	case kube.BackingOff:
		return said
	default:
		return ""
	}
}

// queueFigures gives what the queue owns, borrows and lends.
func (j jobWords) queueFigures(b quota.Blocker) prose.Text {
	room := j.Queue.Room(b.Check)
	size := func(a quota.Amount) prose.Text { return prose.Size(b.Resource, a) }
	apart := prose.When(j.hasFlavorsOf(b.Resource), prose.Sayf("That is on %s workers; the quotas for other kinds do not add to it.", b.Detail))
	var figures prose.Text
	switch b.Rule {
	case kube.BorrowingLimit:
		figures = prose.Sayf("The queue owns %s, may borrow %s more, and uses %s.", size(room.Nominal), size(room.BorrowingLimit), size(room.Used))
	case kube.LentOut:
		figures = prose.Sayf("The queue owns %s and uses %s. Other queues of its cohort %s have borrowed %s, %s.",
			size(room.Nominal), size(room.Used), j.Queue.Cohort, size(room.Lent()),
			prose.Either(j.Queue.Reclaims, "which its rules of preemption do not take back for this job", "and keep that until their jobs end"))
	case kube.SetAside:
		figures = prose.Sayf("That job is first in a strict queue of the cohort %s, and goes first once enough is free.", j.Queue.Cohort)
	case kube.CohortFull:
		figures = prose.Sayf("The queue owns %s and uses %s. With its cohort %s, it can have up to %s.",
			size(room.Nominal), size(room.Used), j.Queue.Cohort, size(room.Most))
		figures += prose.When(room.Withheld > 0, prose.Sayf(" Limits on lending or borrowing keep it from %s more that nobody uses.", size(room.Withheld)))
	}
	tooMany := prose.When(b.Lasting && b.Asked <= b.Limit, "Its own pods need more than the queue can ever have, so waiting will not help.")
	return prose.Joined([]prose.Text{figures, apart, tooMany}, " ")
}

// hasFlavorsOf reports whether the job's queue has more than one quota of a resource.
func (j jobWords) hasFlavorsOf(r quota.Resource) bool {
	ofOthers := func(room kueue.Room) bool { return room.Resource != r }
	return len(slices.DeleteFunc(slices.Clone(j.Queue.Rooms), ofOthers)) > 1
}

// preemption tells a job that has run before why it no longer does.
func (j jobWords) preemption() prose.Text {
	switch {
	case j.Queue != nil && j.Queue.Preempted == kube.HigherPriority:
		return "It was running, until Kueue preempted it for a job of higher priority. It has not failed."
	case j.Queue != nil && j.Queue.Preempted == kube.Lender:
		return "It was running on borrowed quota, until Kueue preempted it for another queue. It has not failed."
	case j.Preempted && j.End == nil:
		return "It was running, until its pod was preempted for a more important one. This is the pod that replaces it."
	default:
		return ""
	}
}

// onItsFlavor explains a selector that the job's owner did not write.
func (j jobWords) onItsFlavor() prose.Text {
	if j.Queue == nil || len(j.Queue.Flavors) == 0 {
		return ""
	}
	flavors := prose.Listed(prose.Each(j.Queue.Flavors, prose.Plainly), "and")
	if j.Queue.Admitted {
		return prose.Sayf("Kueue has admitted it on the flavor %s, and keeps it to those workers.", flavors)
	}
	return prose.Detail(prose.Sayf("Those are the workers of the flavor %s.", flavors))
}

// throughQueue says how a planned job was tried.
func (j jobWords) throughQueue() prose.Text {
	q := j.Queue
	if q == nil || q.Name == "" {
		return ""
	}
	label := prose.When(j.Job.Kind == kube.Namespace && q.Local != "default", prose.Sayf("Give it the label `kueue.x-k8s.io/queue-name: %s`.", q.Local))
	return prose.Joined([]prose.Text{
		prose.Sayf("I tried it in the queue %s%s.", q.Local, prose.When(len(q.Flavors) > 0, prose.Sayf(", on the flavor %s", prose.Listed(prose.Each(q.Flavors, prose.Plainly), "and")))),
		prose.When(q.Victims > 0, prose.Sayf("Kueue would preempt %s for it.", prose.Counted(q.Victims, "other job"))),
		prose.When(q.Part > 0 && len(j.Blockers) == 0, prose.Sayf("Kueue would start it with only %s.", prose.Counted(q.Part, "pod"))),
		label,
	}, " ")
}

func queueGap(setting kube.QueueSetting) prose.Text {
	switch setting {
	case kube.Transformations:
		return "Kueue's own settings make it count other amounts than the pods request, so I go by its figures and try no other size."
	case kube.FairSharing:
		return "Kueue shares fairly here, so its order and its preemptions may differ from mine."
	case kube.Topology:
		return "Kueue also places pods by topology here, which is unchecked."
	case kube.NamespaceLabels:
		return "Whether the queue takes this namespace goes by labels that I cannot see."
	case kube.Checks:
		return "The queue's admission checks must pass it too."
	default:
		return "I cannot see the other namespaces' jobs, which it might preempt."
	}
}

func (j jobWords) queueReport() *answer.QueueReport {
	q := j.Queue
	if q == nil {
		return nil
	}
	r := &answer.QueueReport{
		Name: string(q.Name), Local: q.Local, Cohort: string(q.Cohort), Admitted: q.Admitted, Flavors: input.Strings(q.Flavors),
		Waiting: q.Waiting + q.Unseen, Waited: int64(q.Waited.Seconds()), Preempts: q.Victims, AheadAsks: map[quota.Resource]json.Number{},
	}
	if q.Unseen > 0 {
		return r
	}
	r.Place = q.Place
	for _, ref := range q.Ahead {
		if ref.Name != "" {
			r.Ahead = append(r.Ahead, ref.String())
		}
	}
	for resource, amount := range q.AheadAsks {
		r.AheadAsks[resource] = answer.Figure(resource, &amount)
	}
	return r
}

// queueShortage says what a planned job lacks in its queue now.
func (j jobWords) queueShortage() prose.Text {
	i := slices.IndexFunc(j.Blockers, func(b quota.Blocker) bool { return kube.IsQueueQuota(b.Check) })
	if i < 0 {
		return ""
	}
	b := j.Blockers[i]
	return prose.Joined([]prose.Text{prose.Sentence(j.wall(b)), prose.Spare(j.queueFigures(b)), prose.When(!b.Lasting, "Without a raise, it would wait in line.")}, " ")
}
