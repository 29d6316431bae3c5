package notify

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// JobView is a diagnosis, and how much of it to show.
type JobView struct {
	kube.Diagnosis
	Name     string // finds the job again in a command
	Details  bool
	Reviewer bool // may see the other tenants
}

// Job answers "why is this job not running?".
func Job(v JobView) Message {
	j := jobWords{v.Diagnosis}
	m := message(j.headline())
	m.say(stale(j.Sight))
	j.explain(&m)
	m.steps(j.remedies(v.Name)...)
	if v.Details {
		j.details(&m, v.Reviewer)
	}
	m.say(slices.Concat(j.caveats(), []Text{asOf(j.AsOf), when(!v.Details && len(j.Blockers) > 0 && j.Doubt == nil, sayf("For the sums: `/why %s details`", word(v.Name)))})...)
	if v.Details || slices.ContainsFunc(j.Blockers, func(b quota.Blocker) bool { return b.Cause == quota.NoRoomNow }) && !j.Scaling.Adds() && !j.RoomIsComing() {
		m.Image = j.chart()
	}
	return m
}

func (j jobWords) headline() Text {
	job := name(j.Job.Name)
	walls := distinct(j.Blockers)
	switch {
	case j.Doubt != nil:
		return j.doubtHeadline()
	case j.State == kube.Vanished && j.End == nil:
		return sayf("%s is gone, and what is left of it does not tell why.", job)
	case j.Verdict == quota.Ended && j.LastSeen:
		return sayf("%s is gone, and I did not see how it ended. The last that I saw of it: %s.", job, j.end())
	case j.Verdict == quota.Ended:
		return sayf("%s has ended: %s.", job, j.end())
	case j.Verdict == quota.Running && j.Killed != nil:
		return sayf("%s has a worker, but %s has been killed there for using more memory than its limit of %s.", job, j.part(j.Killed.Container), size(quota.Memory, j.Killed.Limit))
	case j.Verdict == quota.Running && j.Stalled != "":
		return sayf("%s has a worker, but is not running there: %s.", job, j.Stalled)
	case j.Verdict == quota.Running && j.OwnerStuck:
		return sayf("%s has a worker, but the %s %s that it belongs to is stuck.", job, j.Owner.Kind, j.Owner.Name)
	case j.Verdict == quota.Running && j.Job == j.Maker:
		return sayf("%s has %s, and I see none that waits.", job, either(j.Placed == 1, "1 pod on a worker", number(j.Placed)+" pods on workers"))
	case j.Verdict == quota.Running && j.Starting:
		return sayf("%s has %s, and is still starting there.", job, either(j.Placed == 1, sayf("been given a worker, %s", j.Node), "workers for all its pods"))
	case j.Verdict == quota.Running && j.Placed > 1:
		return sayf("%s is not stuck: all %s of its pods have a worker.", job, number(j.Placed))
	case j.Verdict == quota.Running:
		return sayf("%s is not stuck: it has been given a worker, %s.", job, j.Node)
	case j.Verdict == quota.Unknown && j.Lacks(kube.NoNodes):
		return sayf("I cannot tell what holds %s back: %s.", job, unseen(j.Sight, "nodes"))
	case j.Verdict == quota.Unknown:
		return sayf("I cannot tell what holds %s back: %s.", job, either(j.Live, "I may not read all the pods", "pods are missing from the dump"))
	case j.Nominated != "" && j.RoomIsComing():
		return sayf("%s is about to start: less important jobs are being stopped to make room for it on the worker %s.", job, j.Nominated)
	case j.Leaving:
		return sayf("%s is waiting for a pod of its own to finish stopping, which holds its share of the quota until then.", job)
	case j.scalingClause() != "" && (len(walls) == 0 || walls[0].Placement()):
		return sayf("%s %s: %s.", job, j.verdictWords(), j.scalingClause())
	case len(walls) == 0 && len(j.Reported) > 0:
		return sayf("%s %s: %s.", job, j.verdictWords(), reported(j.Reported[0]))
	case len(walls) == 0 && j.State == kube.NextRun && j.Lacks(kube.Queue):
		return sayf("%s is waiting for its next scheduled run, which Kueue must then admit.", job)
	case len(walls) == 0 && j.State == kube.NextRun:
		return sayf("%s is waiting for its next scheduled run, and nothing would stop that now.", job)
	case len(walls) == 0 && j.End != nil && j.End.How != quota.Completed:
		return sayf("%s is waiting to try again after a failure, and nothing would stop that now.", job)
	case len(walls) == 0:
		return sayf("%s is waiting, but nothing that I can check is in its way now.", job)
	default:
		return sayf("%s %s: %s.%s", job, j.verdictWords(), j.wall(walls[0]),
			when(len(walls) > 1, sayf(" %s in its way too.", either(len(walls) == 2, "One more thing is", number(len(walls)-1)+" more things are"))))
	}
}

// end is a clause on how the job, or its last run, stopped.
func (j jobWords) end() Text {
	if j.End.Limit > 0 {
		return sayf("%s was killed for using more memory than its limit of %s", j.part(j.End.Container), size(quota.Memory, j.End.Limit))
	}
	if j.End.How == quota.Deleted && (j.Deleted || j.State != kube.Over) {
		return "it was deleted" + when(j.Job.Kind == kube.Job || j.Job.Kind == kube.Pod || !j.Deleted, " before it had finished")
	} else if j.End.Waiting {
		return "its deadline passed while it was still waiting to start"
	}
	how, _ := ending(j.End.How, j.Toolforge)
	return how + when(j.End.ExitCode != 0, sayf(" with exit code %d", j.End.ExitCode))
}

// endAdvice says what helps against the way in which it stopped.
func (j jobWords) endAdvice() Text {
	switch _, advice := ending(j.End.How, j.Toolforge); {
	case j.End.Waiting:
		return sayf("A deadline counts the wait too, so a longer one helps only if the job can start. To see whether it can: `/suggest %s`", word(j.Job.String()))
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
func (j jobWords) earlierKill() Text {
	if j.Killed == nil {
		return ""
	}
	return sayf("%s, %s was killed for using more memory than its limit of %s.",
		either(j.Killed.At.IsZero(), "Earlier", "At "+moment(j.Killed.At)), j.part(j.Killed.Container), size(quota.Memory, j.Killed.Limit))
}

func (j jobWords) verdictWords() Text {
	switch {
	case j.State == kube.NextRun:
		return either(j.Verdict == quota.Blocked, "cannot start its next run", "would have to wait if it ran now")
	case j.Placed > 0 && j.Lacks(kube.UnreadKind):
		return sayf("has %s placed, and the next %s", counted(j.Placed, "pod"), either(j.Verdict == quota.Blocked, "cannot start", "is waiting"))
	case j.Placed > 0 && j.Placed >= j.Wanted && j.Owner.Kind == kube.Deployment:
		return sayf("has %s placed, and the new one of its rollout %s", counted(j.Placed, "pod"), either(j.Verdict == quota.Blocked, "cannot start", "is waiting"))
	case j.Placed > 0:
		return sayf("has %s of its %s placed, and the next %s", number(j.Placed), counted(max(j.Wanted, j.Placed), "pod"), either(j.Verdict == quota.Blocked, "cannot start", "is waiting"))
	default:
		return either(j.Verdict == quota.Blocked, "cannot start", "is waiting")
	}
}

func (j jobWords) explain(m *Message) {
	if j.Doubt != nil {
		j.explainDoubt(m)
		return
	}
	walls := distinct(j.Blockers)
	placement := slices.ContainsFunc(walls, quota.Blocker.Placement)
	switch {
	case j.State == kube.Vanished && j.End == nil:
		m.say(sayf("A finished job may be deleted within seconds, and the reason goes with it. For the usual causes: `/explain vanished`"))
	case j.Verdict == quota.Ended:
		m.say(when(!j.End.At.IsZero(), sayf("That was at %s%s.", moment(j.End.At), when(j.Deleted && j.End.How != quota.Deleted, ", and it has been deleted since"))),
			j.endAdvice(), when(j.End.Limit == 0 && j.End.How != quota.Completed, j.earlierKill()))
		m.say(j.relatives())
	case j.Leaving, j.Nominated != "" && j.RoomIsComing():
		m.say("That usually takes under a minute, and there is nothing for you to do.")
		return
	case j.Verdict == quota.Running && (j.OwnerStuck || j.Job == j.Maker):
		m.say(j.relatives())
	case j.Verdict == quota.Running:
		m.say(j.halving(), when(j.Killed == nil, sayf("Neither a quota nor a lack of room holds it back. For anything else, see `kubectl describe pods -n %s` and its logs.", word(j.Job.Namespace))))
	case j.End != nil:
		m.say(sayf("The last time, %s.", j.end()), j.endAdvice())
	}
	if len(walls) > 1 {
		m.list(Bullets, each(walls, func(b quota.Blocker) Text { return joined([]Text{sentence(j.wall(b)), j.background(b)}, " ") })...)
	}
	var sentences []Text
	if len(walls) > 0 {
		sentences = append(sentences, j.halving(), when(placement, whatAWorkerIs), when(placement, j.parts()))
	}
	if len(walls) == 1 {
		sentences = append(sentences, when(placement && j.scalingClause() != "", sentence(j.wall(walls[0]))), j.background(walls[0]))
	}
	m.say(append(sentences, j.prospects()...)...)
	if j.Outlook != nil && j.Trial.Demand[j.Scarce] > 0 && !j.Scaling.Adds() && slices.ContainsFunc(walls, func(b quota.Blocker) bool { return b.Cause == quota.NoRoomNow }) {
		m.say(j.past(j.Scaling.State == "" && !j.CanEvict)...)
	}
	m.say(j.scaling()...)
	if j.Said != "" && (len(j.Reported) > 0 || len(walls) == 0 || j.Lacks(kube.OtherScheduler, kube.DeviceClaims)) {
		stale := j.State != kube.Pending && len(j.Reported) == 0 && len(walls) == 0
		m.say(sayf("The cluster last said: %s", quoted(j.Said)),
			when(stale, "That no longer holds. It tries again by itself: a Job within a minute, a Deployment within about 16."))
	}
}

// prospects says what the other workers add to a lack of room.
func (j jobWords) prospects() []Text {
	has := func(causes ...quota.Cause) bool {
		return slices.ContainsFunc(j.Blockers, func(b quota.Blocker) bool { return slices.Contains(causes, b.Cause) })
	}
	if !has(quota.NoEligibleMachine, quota.TooLarge, quota.NoRoomNow) {
		return nil
	}
	return []Text{
		j.outOfBounds(has(quota.NoEligibleMachine)),
		when(j.CanEvict, "Its priority lets the scheduler make room by stopping less important jobs; the sizes here stop none."),
		when(!has(quota.OverQuota, quota.OverJobCap), either(j.Scaling.State == kube.CloudQuota, "More quota for the namespace would not help.", "More quota would not help.")),
	}
}

func (j jobWords) halving() Text {
	s := j.Settings[quota.Memory]
	return when(j.halved(quota.Memory) && j.Focus == quota.Memory,
		sayf("Toolforge reserves half of a job's `mem`, so `mem: %s` needs %s free.", quota.Bytes.Literal(s.Size), size(quota.Memory, s.Request)))
}

// parts explains a total that is not the number which the user has in mind.
func (j jobWords) parts() Text {
	s, total := j.Settings[j.Focus], j.Trial.Demand[j.Focus]
	switch {
	case s.Container == "" || total == 0 || s.Only && s.Request == total:
		return ""
	case s.Request == total:
		return sayf("Its size is set by its container %s.", s.Container)
	default:
		return sayf("That is %s for its container %s, and %s for its other containers and overhead.", size(j.Focus, s.Request), s.Container, size(j.Focus, total-s.Request))
	}
}

func (j jobWords) details(m *Message, reviewer bool) {
	var checks, workers, tenants [][]Text
	for _, c := range j.Trial.Checks {
		if c.Test == quota.AtMost && c.Cause != quota.InvalidRequest || !c.Passes() && c.Resource != "" {
			what := either(c.Cause == quota.OverQuota, sayf("quota %s", c.Name), sayf("%s %s", c.Rule, c.Part))
			checks = append(checks, []Text{
				what, name(c.Resource), size(c.Resource, c.Asked), when(c.Cause == quota.OverQuota, size(c.Resource, c.Used)), size(c.Resource, c.Limit), either(c.Passes(), "passes", "FAILS"),
			})
		}
	}
	m.table([]Text{"Check", "Of", "Asked", "Other jobs", "Limit", ""}, checks)
	const most = 5
	resources := j.Trial.Demand.Resources()
	row := func(label Text, amounts quota.Amounts) []Text {
		return append([]Text{label}, each(resources, func(r quota.Resource) Text { return size(r, max(amounts[r], 0)) })...)
	}
	roomiest := j.Trial.Roomiest(j.Focus)
	for i := 0; i < min(len(roomiest), most) && j.Trial.KnowsRoom(); i++ {
		machine := roomiest[i]
		workers = append(workers, row(sayf("free on %s", machine.ID), machine.Free))
	}
	if len(resources) > 0 {
		m.table(append([]Text{"Room"}, each(resources, name)...), append([][]Text{row("needed on one worker", j.Trial.Demand)}, workers...))
	}
	var largest []Text
	for _, r := range j.LargestNow.Resources() {
		largest = append(largest, either(j.LargestNow[r] == 0, sayf("no size of %s", r), sayf("`%s: %s`", key(j.Settings[r]), r.Unit().Literal(j.LargestNow[r]))))
	}
	m.say(when(len(j.Trial.Machines) > 0, sayf("Free room is what a worker offers, less what its jobs have reserved; their real use plays no part. The job may use %s of the %s.",
		number(len(roomiest)), counted(len(j.Trial.Machines), "worker"))), j.outOfBounds(true),
		when(len(largest) > 0, sayf("The most that would start now in its place, with the rest unchanged: %s.", listed(largest, "or"))))
	var others quota.Amount
	for _, t := range j.Tenants {
		if t.Holder == j.Job.Namespace || reviewer && len(tenants) < most {
			tenants = append(tenants, []Text{name(t.Holder), size(j.Focus, t.Used)})
		} else {
			others += t.Used
		}
	}
	if others > 0 {
		tenants = append(tenants, []Text{"all others", size(j.Focus, others)})
	}
	m.table([]Text{"Namespace", sayf("Reserved %s", j.Focus)}, tenants)
}
