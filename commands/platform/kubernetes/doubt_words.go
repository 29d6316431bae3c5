package kubernetes

import (
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// The words for a job that the checks do not account for.

const leaveToKueue prose.Text = "Kueue is the cluster's queueing system, and decides when the job may run. Do not release it by hand: Kueue would stop it again."

func inQueue(queue string) prose.Text {
	return prose.When(queue != "", prose.Sayf(" in the queue %s", queue))
}

func (j jobWords) doubtHeadline() prose.Text {
	job := prose.Plainly(j.Job.Name)
	doubt := j.Doubt
	// The trouble may be that of one pod among several.
	pod := job
	if doubt.About != j.Job && j.Placed > 1 {
		pod = prose.Sayf("The pod %s of %s", doubt.About.Name, job)
	}
	if j.isStuckOnNode() {
		return j.onNodeHeadline(pod)
	}
	switch doubt.Kind {
	case kube.NodeDown:
		return prose.Sayf("%s is on the worker %s, which is down or unreachable, so I cannot tell whether it runs.", pod, doubt.Name)
	case kube.NodeGone:
		return prose.Sayf("%s was given the worker %s, which is %s, so I cannot tell whether it runs.",
			pod, doubt.Name, prose.Either(j.Live, "gone", "not in the dump"))
	case kube.CannotRun:
		return prose.Sayf("%s has a worker, but is not running there: %s.", pod, doubt.Name)
	case kube.Crashing:
		return prose.Sayf("%s has a worker, but keeps stopping there: %s.", pod, doubt.Name)
	case kube.SlowStart:
		return prose.Sayf("%s has a worker, but has not started there, and I cannot tell why.", pod)
	case kube.NotReady:
		return prose.Sayf("%s has a worker, but is not ready there, and I cannot tell why.", pod)
	case kube.ResizeWaits:
		return prose.Sayf("%s has a worker, but its resize has not been carried out there.", pod)
	case kube.BeingStopped:
		return prose.Sayf("%s has a worker, but the cluster is about to stop it.", pod)
	case kube.OddCondition:
		return prose.Sayf("I cannot tell how %s is doing: its condition %s reports something that I do not check.", job, doubt.Name)
	case kube.InQueue:
		if j.Placed > 0 {
			return prose.Sayf("%s has %s placed, and Kueue holds the next%s.", job, prose.Counted(j.Placed, "pod"), inQueue(doubt.Name))
		}
		return prose.Sayf("%s is not running: Kueue holds it%s, and I cannot tell whether or when it will be let go.", job, inQueue(doubt.Name))
	case kube.BehindGate:
		return prose.Sayf("%s is held back by the scheduling gate %s, and I cannot tell for how long.", job, doubt.Name)
	case kube.NotPlaced:
		return prose.Sayf("%s has %s, for a reason that I do not check.",
			job, prose.Either(j.Placed > 0, "a pod without a worker", "no worker"))
	case kube.NoPodMade:
		return prose.Sayf("%s lacks a pod, and I cannot tell why none has been made.", job)
	case kube.OtherController:
		return prose.Sayf("I cannot tell how %s is doing: it is run by %s, which I do not read.", job, doubt.Name)
	case kube.HeldByOwner:
		return prose.Sayf("%s is suspended, and I cannot tell by whom or for how long.", job)
	case kube.MayWantMore:
		return prose.Sayf("I cannot tell whether %s has all its pods: it has %s on workers, but I do not read a %s.",
			job, prose.Number(j.Placed), doubt.About.Kind)
	case kube.MayGoOn:
		return prose.Sayf("I cannot tell whether %s is over: none of its pods runs now, but I do not read a %s, and it may want more.",
			job, doubt.About.Kind)
	default:
		return j.relativeHeadline()
	}
}

func (j jobWords) relativeHeadline() prose.Text {
	other := j.Doubt.About
	if other.Kind == kube.Pod {
		return prose.Sayf("%s has a worker, but the pod %s that it has made has none.", j.Job.Name, other.Name)
	}
	own := prose.Either(j.State == kube.Over, "has done its part", "has a worker")
	return prose.Sayf("%s %s, but the %s %s that it belongs to is stuck.", j.Job.Name, own, other.Kind, other.Name)
}

// explainDoubt gives the cluster's own words, and where to look next.
func (j jobWords) explainDoubt(m *prose.Message) {
	doubt := j.Doubt
	if j.isStuckOnNode() {
		m.Say(prose.Detail(prose.Sayf("The cluster says: %s", prose.Quoted(doubt.Said))))
		return
	}
	if doubt.Said != "" {
		m.Say(prose.Sayf("%s says: %s", prose.Either(doubt.Kind == kube.InQueue, "Kueue", "The cluster"), prose.Quoted(doubt.Said)))
	}
	if doubt.Kind == kube.MayGoOn && j.End != nil && j.End.How != quota.Completed {
		m.Say(prose.Sayf("Of its last pod, I know that %s.", j.end()))
	}
	m.Say(j.earlierKill(), j.nextLook())
}

func (j jobWords) nextLook() prose.Text {
	about := j.Doubt.About
	namespace := prose.QuoteName(about.Namespace)
	describe := prose.Sayf("`kubectl describe %s -n %s`", object(about), namespace)
	if about.Kind == "VolcanoJob" { // which is our name for it
		describe = prose.Sayf("`kubectl describe jobs.batch.volcano.sh/%s -n %s`", prose.QuoteName(about.Name), namespace)
	}
	switch j.Doubt.Kind {
	case kube.NodeDown, kube.NodeGone:
		return "That is for an admin to look at. Unless the worker comes back, the cluster usually removes the pod within minutes."
	case kube.Crashing:
		return prose.Sayf("Its logs may tell why: `kubectl logs %s -n %s --previous`", object(about), namespace)
	case kube.InQueue:
		return leaveToKueue + prose.Sayf(" For more: `kubectl describe workloads -n %s`", namespace) + prose.When(j.LacksQueues, "\n"+j.howToSeeQueues())
	case kube.BehindGate:
		return "Whatever set the gate, such as a queueing system, takes it off when it is the job's turn."
	case kube.HeldByOwner:
		return prose.Sayf("Its %s decides that, perhaps for a queueing system. For more: %s", about.Kind, describe)
	case kube.RelativeStuck:
		return prose.Sayf("To see why: `/why %s`", prose.QuoteName(about.String()))
	default:
		return "For more: " + describe
	}
}

// doubtCaveats keeps to the gaps that may be the cause. The rest bound a size, and none is given.
func (j jobWords) doubtCaveats() []prose.Text {
	var caveats []prose.Text
	for _, g := range j.Gaps {
		mayBeCause := slices.Contains([]kube.GapKind{kube.OtherScheduler, kube.DeviceClaims, kube.VolumeUnchecked, kube.OneNamespace}, g.Kind)
		if mayBeCause && j.Doubt.Kind == kube.NotPlaced {
			caveats = append(caveats, j.gap(g))
		}
	}
	return append(caveats, refusedKinds(j.Sight))
}

// relatives says what a job that runs or has ended does not show of its owner.
func (j jobWords) relatives() prose.Text {
	switch {
	case j.OwnerStuck:
		return prose.Sayf("To see why its %s is stuck: `/why %s`", j.Owner.Kind, prose.QuoteName(j.Owner.String()))
	case j.Verdict == quota.Running && j.Job == j.Maker:
		return prose.Sayf("I go by the pods and events of this %s, which may want more pods later.", j.Job.Kind)
	case j.Verdict == quota.Ended && j.Maker.Name != "" && j.Job != j.Maker:
		return prose.Sayf("That does not show that its %s %s has ended.", j.Maker.Kind, j.Maker.Name)
	default:
		return ""
	}
}
