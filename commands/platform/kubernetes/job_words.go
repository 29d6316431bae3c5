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
	m.Say(slices.Concat(j.caveats(), []prose.Text{answer.AsOf(j.AsOf), prose.When(!v.Details && len(j.Blockers) > 0 && j.Doubt == nil, prose.Sayf("For the sums: `/why %s details`", prose.QuoteName(v.Name)))})...)
	if v.Details || slices.ContainsFunc(j.Blockers, func(b quota.Blocker) bool { return b.Cause == quota.NoRoomNow }) && !j.Scaling.Adds() && !j.RoomIsComing() {
		m.Image = j.chart()
	}
	return m
}

func (j jobWords) headline() prose.Text {
	job := prose.Plainly(j.Job.Name)
	walls := answer.DistinctWalls(j.Blockers)
	switch {
	case j.Doubt != nil:
		return j.doubtHeadline()
	case j.State == kube.Vanished && j.End == nil:
		return prose.Sayf("%s is gone, and what is left of it does not tell why.", job)
	case j.Verdict == quota.Ended && j.LastSeen:
		return prose.Sayf("%s is gone, and I did not see how it ended. The last that I saw of it: %s.", job, j.end())
	case j.Verdict == quota.Ended:
		return prose.Sayf("%s has ended: %s.", job, j.end())
	case j.Verdict == quota.Running && j.Killed != nil:
		return prose.Sayf("%s has a worker, but %s has been killed there for using more memory than its limit of %s.", job, j.part(j.Killed.Container), prose.Size(quota.Memory, j.Killed.Limit))
	case j.Verdict == quota.Running && j.Stalled != "":
		return prose.Sayf("%s has a worker, but is not running there: %s.", job, j.Stalled)
	case j.Verdict == quota.Running && j.OwnerStuck:
		return prose.Sayf("%s has a worker, but the %s %s that it belongs to is stuck.", job, j.Owner.Kind, j.Owner.Name)
	case j.Verdict == quota.Running && j.Job == j.Maker:
		return prose.Sayf("%s has %s, and I see none that waits.", job, prose.Either(j.Placed == 1, "1 pod on a worker", prose.Number(j.Placed)+" pods on workers"))
	case j.Verdict == quota.Running && j.Starting:
		return prose.Sayf("%s has %s, and is still starting there.", job, prose.Either(j.Placed == 1, prose.Sayf("been given a worker, %s", j.Node), "workers for all its pods"))
	case j.Verdict == quota.Running && j.Placed > 1:
		return prose.Sayf("%s is not stuck: all %s of its pods have a worker.", job, prose.Number(j.Placed))
	case j.Verdict == quota.Running:
		return prose.Sayf("%s is not stuck: it has been given a worker, %s.", job, j.Node)
	case j.Verdict == quota.Unknown && j.Lacks(kube.NoNodes):
		return prose.Sayf("I cannot tell what holds %s back: %s.", job, unseen(j.Sight, "nodes"))
	case j.Verdict == quota.Unknown:
		return prose.Sayf("I cannot tell what holds %s back: %s.", job, prose.Either(j.Live, "I may not read all the pods", "pods are missing from the dump"))
	case j.Nominated != "" && j.RoomIsComing():
		return prose.Sayf("%s is about to start: less important jobs are being stopped to make room for it on the worker %s.", job, j.Nominated)
	case j.Leaving:
		return prose.Sayf("%s is waiting for a pod of its own to finish stopping, which holds its share of the quota until then.", job)
	case j.scalingClause() != "" && (len(walls) == 0 || walls[0].Placement()):
		return prose.Sayf("%s %s: %s.", job, j.verdictWords(), j.scalingClause())
	case len(walls) == 0 && len(j.Reported) > 0:
		return prose.Sayf("%s %s: %s.", job, j.verdictWords(), reported(j.Reported[0]))
	case len(walls) == 0 && j.State == kube.NextRun && j.Lacks(kube.Queue):
		return prose.Sayf("%s is waiting for its next scheduled run, which Kueue must then admit.", job)
	case len(walls) == 0 && j.State == kube.NextRun:
		return prose.Sayf("%s is waiting for its next scheduled run, and nothing would stop that now.", job)
	case len(walls) == 0 && j.End != nil && j.End.How != quota.Completed:
		return prose.Sayf("%s is waiting to try again after a failure, and nothing would stop that now.", job)
	case len(walls) == 0:
		return prose.Sayf("%s is waiting, but nothing that I can check is in its way now.", job)
	default:
		return prose.Sayf("%s %s: %s.%s", job, j.verdictWords(), j.wall(walls[0]),
			prose.When(len(walls) > 1, prose.Sayf(" %s in its way too.", prose.Either(len(walls) == 2, "One more thing is", prose.Number(len(walls)-1)+" more things are"))))
	}
}

// end is a clause on how the job, or its last run, stopped.
func (j jobWords) end() prose.Text {
	if j.End.Limit > 0 {
		return prose.Sayf("%s was killed for using more memory than its limit of %s", j.part(j.End.Container), prose.Size(quota.Memory, j.End.Limit))
	}
	if j.End.How == quota.Deleted && (j.Deleted || j.State != kube.Over) {
		return "it was deleted" + prose.When(j.Job.Kind == kube.Job || j.Job.Kind == kube.Pod || !j.Deleted, " before it had finished")
	} else if j.End.Waiting {
		return "its deadline passed while it was still waiting to start"
	}
	how, _ := ending(j.End.How, j.Toolforge)
	return how + prose.When(j.End.ExitCode != 0, prose.Sayf(" with exit code %d", j.End.ExitCode))
}

// endAdvice says what helps against the way in which it stopped.
func (j jobWords) endAdvice() prose.Text {
	switch _, advice := ending(j.End.How, j.Toolforge); {
	case j.End.Waiting:
		return prose.Sayf("A deadline counts the wait too, so a longer one helps only if the job can start. To see whether it can: `/suggest %s`", prose.QuoteName(j.Job.String()))
	case j.End.How == quota.Failed && j.State == kube.Vanished:
		return "It has been deleted since, with its logs and the reason. Only a bot that was serving at the time can know more."
	case j.End.How == quota.Failed && j.Deleted:
		return "Its logs went with it, unless the cluster keeps them elsewhere."
	case j.LastSeen && j.End.How != quota.OutOfMemory:
		return ""
	default:
		return advice
	}
}

// earlierKill explains advice on memory that the ending itself does not call for.
func (j jobWords) earlierKill() prose.Text {
	if j.Killed == nil {
		return ""
	}
	return prose.Sayf("%s, %s was killed for using more memory than its limit of %s.",
		prose.Either(j.Killed.At.IsZero(), "Earlier", "At "+prose.Moment(j.Killed.At)), j.part(j.Killed.Container), prose.Size(quota.Memory, j.Killed.Limit))
}

func (j jobWords) verdictWords() prose.Text {
	switch {
	case j.State == kube.NextRun:
		return prose.Either(j.Verdict == quota.Blocked, "cannot start its next run", "would have to wait if it ran now")
	case j.Placed > 0 && j.Lacks(kube.UnreadKind):
		return prose.Sayf("has %s placed, and the next %s", prose.Counted(j.Placed, "pod"), prose.Either(j.Verdict == quota.Blocked, "cannot start", "is waiting"))
	case j.Placed > 0 && j.Placed >= j.Wanted && j.Owner.Kind == kube.Deployment:
		return prose.Sayf("has %s placed, and the new one of its rollout %s", prose.Counted(j.Placed, "pod"), prose.Either(j.Verdict == quota.Blocked, "cannot start", "is waiting"))
	case j.Placed > 0:
		return prose.Sayf("has %s of its %s placed, and the next %s", prose.Number(j.Placed), prose.Counted(max(j.Wanted, j.Placed), "pod"), prose.Either(j.Verdict == quota.Blocked, "cannot start", "is waiting"))
	default:
		return prose.Either(j.Verdict == quota.Blocked, "cannot start", "is waiting")
	}
}

func (j jobWords) explain(m *prose.Message) {
	if j.Doubt != nil {
		j.explainDoubt(m)
		return
	}
	walls := answer.DistinctWalls(j.Blockers)
	placement := slices.ContainsFunc(walls, quota.Blocker.Placement)
	switch {
	case j.State == kube.Vanished && j.End == nil:
		m.Say(prose.Sayf("A finished job may be deleted within seconds, and the reason goes with it. For the usual causes: `/explain vanished`"))
	case j.Verdict == quota.Ended:
		m.Say(prose.When(!j.End.At.IsZero(), prose.Sayf("That was at %s%s.", prose.Moment(j.End.At), prose.When(j.Deleted && j.End.How != quota.Deleted, ", and it has been deleted since"))),
			j.endAdvice(), prose.When(j.End.Limit == 0 && j.End.How != quota.Completed, j.earlierKill()))
		m.Say(j.relatives())
	case j.Leaving, j.Nominated != "" && j.RoomIsComing():
		m.Say("That usually takes under a minute, and there is nothing for you to do.")
		return
	case j.Verdict == quota.Running && (j.OwnerStuck || j.Job == j.Maker):
		m.Say(j.relatives())
	case j.Verdict == quota.Running:
		m.Say(j.halving(), prose.When(j.Killed == nil, prose.Sayf("Neither a quota nor a lack of room holds it back. For anything else, see `kubectl describe pods -n %s` and its logs.", prose.QuoteName(j.Job.Namespace))))
	case j.End != nil:
		m.Say(prose.Sayf("The last time, %s.", j.end()), j.endAdvice())
	}
	if len(walls) > 1 {
		m.List(prose.Bullets, prose.Each(walls, func(b quota.Blocker) prose.Text {
			return prose.Joined([]prose.Text{prose.Sentence(j.wall(b)), j.background(b)}, " ")
		})...)
	}
	var sentences []prose.Text
	if len(walls) > 0 {
		sentences = append(sentences, j.halving(), prose.When(placement, whatAWorkerIs), prose.When(placement, j.parts()))
	}
	if len(walls) == 1 {
		sentences = append(sentences, prose.When(placement && j.scalingClause() != "", prose.Sentence(j.wall(walls[0]))), j.background(walls[0]))
	}
	m.Say(append(sentences, j.prospects()...)...)
	if j.Outlook != nil && j.Trial.Demand[j.Scarce] > 0 && !j.Scaling.Adds() && slices.ContainsFunc(walls, func(b quota.Blocker) bool { return b.Cause == quota.NoRoomNow }) {
		m.Say(j.past(j.Scaling.State == "" && !j.CanEvict)...)
	}
	m.Say(j.scaling()...)
	if j.Said != "" && (len(j.Reported) > 0 || len(walls) == 0 || j.Lacks(kube.OtherScheduler, kube.DeviceClaims)) {
		stale := j.State != kube.Pending && len(j.Reported) == 0 && len(walls) == 0
		m.Say(prose.Sayf("The cluster last said: %s", prose.Quoted(j.Said)),
			prose.When(stale, "That no longer holds. It tries again by itself: a Job within a minute, a Deployment within about 16."))
	}
}

// prospects says what the other workers add to a lack of room.
func (j jobWords) prospects() []prose.Text {
	has := func(causes ...quota.Cause) bool {
		return slices.ContainsFunc(j.Blockers, func(b quota.Blocker) bool { return slices.Contains(causes, b.Cause) })
	}
	if !has(quota.NoEligibleMachine, quota.TooLarge, quota.NoRoomNow) {
		return nil
	}
	return []prose.Text{
		j.outOfBounds(has(quota.NoEligibleMachine)),
		prose.When(j.CanEvict, "Its priority lets the scheduler make room by stopping less important jobs; the sizes here stop none."),
		prose.When(!has(quota.OverQuota, quota.OverJobCap), prose.Either(j.Scaling.State == kube.CloudQuota, "More quota for the namespace would not help.", "More quota would not help.")),
	}
}

func (j jobWords) halving() prose.Text {
	s := j.Settings[quota.Memory]
	return prose.When(j.halved(quota.Memory) && j.Focus == quota.Memory,
		prose.Sayf("Toolforge reserves half of a job's `mem`, so `mem: %s` needs %s free.", quota.Bytes.Literal(s.Size), prose.Size(quota.Memory, s.Request)))
}

// parts explains a total that is not the number which the user has in mind.
func (j jobWords) parts() prose.Text {
	s, total := j.Settings[j.Focus], j.Trial.Demand[j.Focus]
	switch {
	case s.Container == "" || total == 0 || s.Only && s.Request == total:
		return ""
	case s.Request == total:
		return prose.Sayf("Its size is set by its container %s.", s.Container)
	default:
		return prose.Sayf("That is %s for its container %s, and %s for its other containers and overhead.", prose.Size(j.Focus, s.Request), s.Container, prose.Size(j.Focus, total-s.Request))
	}
}

func (j jobWords) details(m *prose.Message, reviewer bool) {
	var checks, workers, tenants [][]prose.Text
	for _, c := range j.Trial.Checks {
		if c.Test == quota.AtMost && c.Cause != quota.InvalidRequest || !c.Passes() && c.Resource != "" {
			what := prose.Either(c.Cause == quota.OverQuota, prose.Sayf("quota %s", c.Name), prose.Sayf("%s %s", c.Rule, c.Part))
			checks = append(checks, []prose.Text{
				what, prose.Plainly(c.Resource), prose.Size(c.Resource, c.Asked), prose.When(c.Cause == quota.OverQuota, prose.Size(c.Resource, c.Used)), prose.Size(c.Resource, c.Limit), prose.Either(c.Passes(), "passes", "FAILS"),
			})
		}
	}
	m.Table([]prose.Text{"Check", "Of", "Asked", "Other jobs", "Limit", ""}, checks)
	const most = 5
	resources := j.Trial.Demand.Resources()
	row := func(label prose.Text, amounts quota.Amounts) []prose.Text {
		return append([]prose.Text{label}, prose.Each(resources, func(r quota.Resource) prose.Text { return prose.Size(r, max(amounts[r], 0)) })...)
	}
	roomiest := j.Trial.Roomiest(j.Focus)
	for i := 0; i < min(len(roomiest), most) && j.Trial.KnowsRoom(); i++ {
		machine := roomiest[i]
		workers = append(workers, row(prose.Sayf("free on %s", machine.ID), machine.Free))
	}
	if len(resources) > 0 {
		m.Table(append([]prose.Text{"Room"}, prose.Each(resources, prose.Plainly)...), append([][]prose.Text{row("needed on one worker", j.Trial.Demand)}, workers...))
	}
	var largest []prose.Text
	for _, r := range j.LargestNow.Resources() {
		largest = append(largest, prose.Either(j.LargestNow[r] == 0, prose.Sayf("no size of %s", r), prose.Sayf("`%s: %s`", key(j.Settings[r]), r.Unit().Literal(j.LargestNow[r]))))
	}
	m.Say(prose.When(len(j.Trial.Machines) > 0, prose.Sayf("Free room is what a worker offers, less what its jobs have reserved; their real use plays no part. The job may use %s of the %s.",
		prose.Number(len(roomiest)), prose.Counted(len(j.Trial.Machines), "worker"))), j.outOfBounds(true),
		prose.When(len(largest) > 0, prose.Sayf("The most that would start now in its place, with the rest unchanged: %s.", prose.Listed(largest, "or"))))
	var others quota.Amount
	for _, t := range j.Tenants {
		if t.Holder == j.Job.Namespace || reviewer && len(tenants) < most {
			tenants = append(tenants, []prose.Text{prose.Plainly(t.Holder), prose.Size(j.Focus, t.Used)})
		} else {
			others += t.Used
		}
	}
	if others > 0 {
		tenants = append(tenants, []prose.Text{"all others", prose.Size(j.Focus, others)})
	}
	m.Table([]prose.Text{"Namespace", prose.Sayf("Reserved %s", j.Focus)}, tenants)
}

// jobSums shows the checks and the free room behind a diagnosis, and names no other tenant.
func jobSums(d kube.Diagnosis) prose.Message {
	m := prose.New(prose.Sayf("The sums for %s.", d.Job.Name))
	jobWords{d}.details(&m, false)
	return m
}
