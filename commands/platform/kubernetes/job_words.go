package kubernetes

import (
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// jobView is a diagnosis, and how much of it to show.
type jobView struct {
	kube.Diagnosis
	Name     string // finds the job again in a command
	Details  bool
	Reviewer bool // may see the other tenants
}

// jobAnswer answers "why is this job not running?".
func jobAnswer(v jobView) prose.Message {
	j := jobWords{v.Diagnosis}
	m := prose.New(j.headline())
	m.Say(stale(j.Sight))
	j.explain(&m)
	m.Steps(j.remedies(v.Name)...)
	if v.Details {
		j.details(&m, v.Reviewer)
	}
	footer := append(j.caveats(), answer.AsOf(j.AsOf))
	if !v.Details && len(j.Blockers) > 0 && j.Doubt == nil {
		footer = append(footer, prose.Detail(prose.Sayf("For the sums: `/why %s details`", prose.QuoteName(v.Name))))
	}
	m.Say(footer...)
	waitsForRoom := hasCause(j.Blockers, quota.NoRoomNow) && !j.Scaling.Adds() && !j.RoomIsComing() && j.Doubt == nil
	if v.Details || waitsForRoom {
		m.Image = j.chart()
	}
	return m
}

func (j jobWords) headline() prose.Text {
	job := prose.Plainly(j.Job.Name)
	switch {
	case j.Doubt != nil:
		return j.doubtHeadline()
	case j.State == kube.Vanished && j.End == nil:
		return prose.Sayf("%s is gone, and what is left of it does not tell why.", job)
	case j.Verdict == quota.Ended && j.LastSeen:
		return prose.Sayf("%s is gone, and I did not see how it ended. The last that I saw of it: %s.", job, j.end())
	case j.Verdict == quota.Ended:
		return prose.Sayf("%s has ended: %s.", job, j.end())
	case j.Verdict == quota.Running:
		return j.runningHeadline(job)
	case j.Verdict == quota.Unknown && j.Lacks(kube.NoNodes):
		return prose.Sayf("I cannot tell what holds %s back: %s.", job, unseen(j.Sight, "nodes"))
	case j.Verdict == quota.Unknown:
		why := prose.Either(j.Live, "I may not read all the pods", "pods are missing from the dump")
		return prose.Sayf("I cannot tell what holds %s back: %s.", job, why)
	default:
		return j.waitingHeadline(job)
	}
}

func (j jobWords) runningHeadline(job prose.Text) prose.Text {
	switch {
	case j.Killed != nil:
		return prose.Sayf("%s has a worker, but %s has been killed there for using more memory than its limit of %s.",
			job, j.part(j.Killed.Container), prose.Size(quota.Memory, j.Killed.Limit))
	case j.Stalled != "":
		return prose.Sayf("%s has a worker, but is not running there: %s.", job, j.Stalled)
	case j.OwnerStuck:
		return prose.Sayf("%s has a worker, but the %s %s that it belongs to is stuck.", job, j.Owner.Kind, j.Owner.Name)
	case j.Job == j.Maker:
		pods := prose.Either(j.Placed == 1, "1 pod on a worker", prose.Number(j.Placed)+" pods on workers")
		return prose.Sayf("%s has %s, and I see none that waits.", job, pods)
	case j.Starting:
		workers := prose.Either(j.Placed == 1, prose.Sayf("been given a worker, %s", j.Node), "workers for all its pods")
		return prose.Sayf("%s has %s, and is still starting there.", job, workers)
	case j.Placed > 1:
		return prose.Sayf("%s is not stuck: all %s of its pods have a worker.", job, prose.Number(j.Placed))
	default:
		return prose.Sayf("%s is not stuck: it has been given a worker, %s.", job, j.Node)
	}
}

func (j jobWords) waitingHeadline(job prose.Text) prose.Text {
	walls := answer.DistinctWalls(j.Blockers)
	scaling := j.scalingClause()
	switch {
	case j.Nominated != "" && j.RoomIsComing():
		return prose.Sayf("%s is about to start: less important jobs are being stopped to make room for it on the worker %s.", job, j.Nominated)
	case j.Leaving:
		return prose.Sayf("%s is waiting for a pod of its own to finish stopping, which holds its share of the quota until then.", job)
	case scaling != "" && (len(walls) == 0 || walls[0].Placement()):
		return prose.Sayf("%s %s: %s.", job, j.verdictWords(), scaling)
	case len(walls) > 0:
		return prose.Sayf("%s %s: %s.%s", job, j.verdictWords(), j.wall(walls[0]), moreWalls(len(walls)-1))
	case j.Queue != nil && j.Queue.Victims > 0 && j.Queue.Workload != "":
		return prose.Sayf("%s is about to start: Kueue is preempting %s to make room for it.", job, prose.Counted(j.Queue.Victims, "other job"))
	case j.Queue != nil && !j.Queue.Admitted && j.Queue.Workload != "":
		return prose.Sayf("%s is about to start: its queue %s has room for it.", job, j.Queue.Name)
	case len(j.Reported) > 0:
		return prose.Sayf("%s %s: %s.", job, j.verdictWords(), reported(j.Reported[0]))
	case j.State == kube.NextRun && j.Lacks(kube.Queue):
		return prose.Sayf("%s is waiting for its next scheduled run, which Kueue must then admit.", job)
	case j.State == kube.NextRun:
		return prose.Sayf("%s is waiting for its next scheduled run, and nothing would stop that now.", job)
	case j.End != nil && j.End.How != quota.Completed:
		return prose.Sayf("%s is waiting to try again after a failure, and nothing would stop that now.", job)
	default:
		return prose.Sayf("%s is waiting, but nothing that I can check is in its way now.", job)
	}
}

func moreWalls(n int) prose.Text {
	if n == 0 {
		return ""
	}
	things := prose.Either(n == 1, "One more thing is", prose.Number(n)+" more things are")
	return prose.ShorterOrNone(" More is in its way too.", prose.Sayf(" %s in its way too.", things))
}

func hasCause(blockers []quota.Blocker, causes ...quota.Cause) bool {
	return slices.ContainsFunc(blockers, func(b quota.Blocker) bool { return slices.Contains(causes, b.Cause) })
}

func (j jobWords) verdictWords() prose.Text {
	state := prose.Either(j.Verdict == quota.Blocked, "cannot start", "is waiting")
	switch {
	case j.State == kube.NextRun:
		return prose.Either(j.Verdict == quota.Blocked, "cannot start its next run", "would have to wait if it ran now")
	case j.Placed > 0 && j.Lacks(kube.UnreadKind):
		return prose.Sayf("has %s placed, and the next %s", prose.Counted(j.Placed, "pod"), state)
	case j.Placed > 0 && j.Placed >= j.Wanted && j.Owner.Kind == kube.Deployment && j.Job != j.Maker:
		return prose.Sayf("has %s placed, and the new one of its rollout %s", prose.Counted(j.Placed, "pod"), state)
	case j.Placed > 0:
		return prose.Sayf("has %s of its %s placed, and the next %s",
			prose.Number(j.Placed), prose.Counted(max(j.Wanted, j.Placed), "pod"), state)
	default:
		return state
	}
}

func (j jobWords) explain(m *prose.Message) {
	if j.Doubt != nil {
		j.explainDoubt(m)
		return
	}
	switch {
	case j.State == kube.Vanished && j.End == nil:
		m.Say(prose.Sayf("A finished job may be deleted within seconds, and the reason goes with it. For the usual causes: `/explain vanished`"))
	case j.Verdict == quota.Ended:
		j.explainEnd(m)
	case j.Leaving, j.Nominated != "" && j.RoomIsComing():
		m.Say("That usually takes under a minute, and there is nothing for you to do.")
		return
	case j.Verdict == quota.Running && (j.OwnerStuck || j.Job == j.Maker):
		m.Say(j.relatives())
	case j.Verdict == quota.Running:
		elsewhere := prose.Sayf("Neither a quota nor a lack of room holds it back. For anything else, see `kubectl describe pods -n %s` and its logs.",
			prose.QuoteName(j.Job.Namespace))
		m.Say(j.halving(), prose.When(j.Killed == nil, elsewhere))
	case j.End != nil:
		m.Say(prose.Sayf("The last time, %s.", j.end()), j.endAdvice())
	}
	walls := answer.DistinctWalls(j.Blockers)
	m.Say(j.whichPart(), j.preemption())
	j.explainWalls(m, walls)
	m.Say(j.inLine()...)
	m.Say(j.sharedQuota())
	waitsForRoom := hasCause(walls, quota.NoRoomNow) && !j.Scaling.Adds()
	if waitsForRoom && j.Outlook != nil && j.Trial.Demand[j.Scarce] > 0 {
		predict := j.Scaling.State == "" && !j.CanEvict
		m.Say(j.past(predict)...)
	}
	m.Say(j.scaling()...)
	j.quoteCluster(m, walls)
}

func (j jobWords) explainWalls(m *prose.Message, walls []quota.Blocker) {
	if len(walls) > 1 {
		points := prose.Each(walls, func(b quota.Blocker) prose.Text {
			wall := prose.Sentence(j.wall(b))
			if b == walls[0] && j.scalingClause() == "" { // the headline has it
				wall = prose.Detail(wall)
			}
			return prose.Joined([]prose.Text{wall, j.background(b)}, " ")
		})
		m.List(prose.Bullets, points...)
	}
	var sentences []prose.Text
	if len(walls) > 0 {
		sentences = append(sentences, j.halving())
	}
	placement := slices.ContainsFunc(walls, quota.Blocker.Placement)
	if j.Queue != nil && !j.Queue.Admitted && len(walls) > 0 {
		sentences = append(sentences, prose.Detail(whatAQueueIs))
	}
	if placement {
		sentences = append(sentences, workerDefined(), j.parts(), j.onItsFlavor())
	}
	if len(walls) == 1 {
		if placement && j.scalingClause() != "" { // the headline told of the autoscaler instead
			sentences = append(sentences, prose.Sentence(j.wall(walls[0])))
		}
		sentences = append(sentences, j.background(walls[0]))
	}
	sentences = append(sentences, j.crowd())
	sentences = append(sentences, j.prospects()...)
	m.Say(sentences...)
}

// quoteCluster gives the cluster's last words, where our own checks may not be the whole story.
func (j jobWords) quoteCluster(m *prose.Message, walls []quota.Blocker) {
	explained := len(walls) > 0 && len(j.Reported) == 0 && !j.Lacks(kube.OtherScheduler, kube.DeviceClaims)
	isQueued := j.Queue != nil && !j.Queue.Admitted
	if j.Said == "" || explained || isQueued {
		return
	}
	outdated := j.State != kube.Pending && len(j.Reported) == 0 && len(walls) == 0
	m.Say(
		prose.Sayf("The cluster last said: %s", prose.Quoted(j.Said)),
		prose.When(outdated, "That no longer holds. It tries again by itself: a Job within a minute, a Deployment within about 16."),
	)
}

// prospects says what the other workers add to a lack of room.
func (j jobWords) prospects() []prose.Text {
	if !hasCause(j.Blockers, quota.NoEligibleMachine, quota.TooLarge, quota.NoRoomNow) {
		return nil
	}
	nowhere := hasCause(j.Blockers, quota.NoEligibleMachine)
	// A taint may be the wall itself, and a flavor's selector is not one that the job's owner wrote.
	isTold := j.Queue != nil && !nowhere || slices.ContainsFunc(j.Blockers, func(b quota.Blocker) bool { return b.Rule == kube.Tainted })
	mayBeCloudQuota := j.Scaling.State == kube.CloudQuota || j.Scaling.State == kube.Failing
	noHelp := prose.Either(mayBeCloudQuota, "More quota for the namespace would not help.", "More quota would not help.")
	return []prose.Text{
		prose.When(!isTold, j.outOfBounds(nowhere)),
		prose.When(j.CanEvict, "Its priority lets the scheduler make room by stopping less important jobs; the sizes here stop none."),
		prose.When(!hasCause(j.Blockers, quota.OverQuota, quota.OverJobCap), noHelp),
	}
}

func (j jobWords) halving() prose.Text {
	s := j.Settings[quota.Memory]
	return prose.When(j.halved(quota.Memory) && j.Focus == quota.Memory,
		prose.Sayf("Toolforge reserves half%s `mem: %s` needs %s free.", prose.Shorter(":", prose.Sayf(" of a job's `mem`, so")),
			quota.Bytes.Literal(s.Size), prose.Size(quota.Memory, s.Request)))
}

func workerDefined() prose.Text {
	return prose.ShorterOrNone("A job must fit on one worker (machine).", whatAWorkerIs)
}

// parts explains a total that is not the number which the user has in mind.
func (j jobWords) parts() prose.Text {
	s := j.Settings[j.Focus]
	total := j.Trial.Demand[j.Focus]
	switch {
	case s.Container == "" || total == 0 || s.Only && s.Request == total:
		return ""
	case s.Request == total:
		return prose.Sayf("Its size is set by its container %s.", s.Container)
	default:
		return prose.Sayf("That is %s for its container %s, and %s for its other containers and overhead.",
			prose.Size(j.Focus, s.Request), s.Container, prose.Size(j.Focus, total-s.Request))
	}
}

// sharedQuota explains a refusal by a quota that is not the namespace's own, of which only the message is known.
func (j jobWords) sharedQuota() prose.Text {
	f, isOutside := j.outsideQuota()
	return prose.When(isOutside, prose.Sayf("The quota %s is not among the namespace's own, so it may be shared with others, such as a whole department. The figures are those of its last refusal.", f.Name))
}

func (j jobWords) outsideQuota() (quota.Finding, bool) {
	i := slices.IndexFunc(j.Reported, func(f quota.Finding) bool {
		return f.Cause == quota.OverQuota && f.Name != "" && !slices.Contains(j.OwnQuotas, f.Name)
	})
	if i < 0 || j.Lacks(kube.NoLimits) {
		return quota.Finding{}, false
	}
	return j.Reported[i], true
}
