package kubernetes

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

const whatAWorkerIs prose.Text = "A worker is one of the machines that run jobs, and a job must fit on a single one."

// jobWords words the walls of one job.
type jobWords struct{ kube.Diagnosis }

// part is "it", or the container where the job has several.
func (j jobWords) part(container string) prose.Text {
	return prose.Either(container == "" || j.Settings[j.Focus].Only, "it", prose.Sayf("its container %s", container))
}

// wall is a clause that says what stands in the way.
func (j jobWords) wall(b quota.Blocker) prose.Text {
	asked, limit := prose.SizeOf(b.Resource, b.Asked), prose.Size(b.Resource, b.Limit)
	switch {
	case b.Placement():
		return j.placementWall(b)
	case b.Cause == quota.OverQuota && b.Asked > b.Limit:
		return prose.Sayf("it %s %s, and its whole quota is %s", answer.VerbFor(b.Resource), asked, limit)
	case b.Cause == quota.OverQuota:
		return prose.Sayf("it %s %s, and %s left of its quota of %s", answer.VerbFor(b.Resource), asked,
			prose.Either(b.Used >= b.Limit, "nothing is", prose.Sayf("only %s is", prose.Size(b.Resource, b.Limit-b.Used))), limit)
	}
	if clause := brokenRule(b.Rule, j.part(b.Part), b.Name, asked, limit); clause != "" {
		return clause
	}
	switch b.Rule {
	case kube.AbovePodLevel:
		return prose.Sayf("its containers ask for %s, more than the %s set for the whole pod", asked, limit)
	case kube.LimitRatio:
		return prose.Sayf("%s has a limit of %s, and with so small a request the most allowed is %s", j.part(b.Part), asked, limit)
	case kube.MustSpecify:
		return prose.Sayf("%s does not set %s, which is required here", j.part(b.Part), prose.Listed(prose.Each(strings.Split(b.Detail, ", "), prose.Plainly), "and"))
	case kube.Suspended:
		return "it has been suspended"
	case kube.ScaledToZero:
		return "it is set to run no pods"
	case kube.Queued:
		return prose.Sayf("Kueue holds it%s", inQueue(b.Name))
	case kube.OwnerSuspended:
		return "what made it has suspended it"
	case kube.Gated:
		return prose.Sayf("the scheduling gate %s holds it back", b.Name)
	default:
		return prose.Sayf("it fails the check %s", b.Rule)
	}
}

// brokenRule words the rules that read the same whether we computed the wall or a message reported it, and is empty
// for the rest. Who is the job or one of its containers; a message may leave out the claim or the limit.
func brokenRule(rule quota.Rule, who prose.Text, claim string, asked, limit prose.Text) prose.Text {
	wholeJob := who == "it" || who == theJob
	ownClaim := prose.Joined([]prose.Text{prose.Either(who == theJob, "the job's", "its"), "volume claim", prose.Plainly(claim)}, " ")
	switch rule {
	case kube.ContainerMax, kube.PodMax:
		return prose.Sayf("%s asks for %s, and the most allowed for one %s is %s", who, asked, prose.Either(wholeJob, "job", "container"), limit)
	case kube.ContainerMin, kube.PodMin:
		return prose.Sayf("%s asks for %s, and the least allowed is %s", who, asked, limit)
	case kube.RequestAboveLimit:
		return prose.Sayf("%s requests %s, more than its own limit%s", who, asked, prose.When(limit != "", " of "+limit))
	case kube.ClaimUnbound:
		return ownClaim + " has been given no storage"
	case kube.ClaimMissing:
		return ownClaim + " does not exist"
	case kube.ClaimInUse:
		return ownClaim + " takes one pod at a time, and another has it"
	default:
		return ""
	}
}

const theJob prose.Text = "the job"

func (j jobWords) placementWall(b quota.Blocker) prose.Text {
	asks := prose.Either(j.halved(b.Resource), "needs", "asks for")
	switch {
	case b.Cause == quota.NoEligibleMachine && len(j.Trial.Machines) == 0:
		return "the cluster has no workers" + prose.When(!b.Lasting, " right now")
	case b.Cause == quota.NoEligibleMachine:
		return "none of the workers is open to it" + prose.When(!b.Lasting, " right now")
	case b.Rule == quota.Combination:
		short := slices.DeleteFunc(slices.Clone(j.Blockers), func(o quota.Blocker) bool { return o.Rule != quota.Combination })
		if len(short) == 0 {
			short = []quota.Blocker{b}
		}
		all := prose.Listed(prose.Each(short, func(o quota.Blocker) prose.Text { return prose.SizeOf(o.Resource, o.Asked) }), "and")
		return prose.Sayf("no one worker has %s %s", all, prose.Either(b.Cause == quota.TooLarge, "together, even when empty", "free at the same time"))
	case b.Resource == kube.Pods:
		return "every worker already runs as many pods as it may"
	case b.Cause == quota.TooLarge && slices.ContainsFunc(j.Trial.Machines, func(m quota.Machine) bool { return m.Size[b.Resource] >= b.Asked }):
		return prose.Sayf("it %s %s, and no worker that is open to it has that much", asks, prose.SizeOf(b.Resource, b.Asked))
	case b.Cause == quota.TooLarge:
		return prose.Sayf("it %s %s, and no worker has that much even when empty", asks, prose.SizeOf(b.Resource, b.Asked))
	case b.Resource.Unit() == quota.Bytes:
		return prose.Sayf("no worker has the %s of free %s that it %s", prose.Size(b.Resource, b.Asked), b.Resource, asks)
	default:
		return prose.Sayf("no worker has the %s free that it %s", prose.SizeOf(b.Resource, b.Asked), asks)
	}
}

// halved reports whether Toolforge reserves less of the resource than the user wrote.
func (j jobWords) halved(r quota.Resource) bool {
	s := j.Settings[r]
	return s.Toolforge && r == quota.Memory && s.Request < s.Limit
}

// background is what a reader needs to know about a wall, after the clause that names it.
func (j jobWords) background(b quota.Blocker) prose.Text {
	switch {
	case b.Cause == quota.OverQuota:
		holders := prose.Each(j.Holders[b.Resource], func(s quota.Standing) prose.Text {
			return prose.Sayf("%s (%s)", s.Holder, prose.Size(b.Resource, s.Used))
		})
		return prose.Joined([]prose.Text{
			prose.Sayf("That quota (%s, `%s`) is for %s together.", b.Name, b.Resource, prose.Either(j.Toolforge, "your tool's jobs", "the namespace's jobs")),
			prose.When(len(holders) > 0, prose.Sayf("It is in use by %s.", prose.Listed(holders, "and"))),
			prose.When(b.Lasting && b.Asked <= b.Limit, "Its own pods hold too much of it for waiting to help."),
		}, " ")
	case b.Cause == quota.OverJobCap:
		return "That cap is apart from the total quota, so a larger total alone would change nothing."
	case b.Rule == kube.RequestAboveLimit:
		return "It sets no limit itself, so it got the namespace's default. A request is what is reserved for a job, and a limit the most that it may use."
	case b.Rule == kube.MustSpecify:
		return prose.Sayf("The rule %s needs them on every container, init containers too. Nothing is used up.", b.Name)
	case b.Cause == quota.Storage:
		return prose.Joined([]prose.Text{"The workers are not the problem.", prose.When(b.Detail != "", prose.Sayf("The cluster says: %s.", prose.Quoted(b.Detail))),
			prose.Sayf("See `kubectl describe pvc %s -n %s`, or show that to an admin.", prose.QuoteName(b.Name), prose.QuoteName(j.Job.Namespace))}, " ")
	case b.Rule == kube.Suspended:
		return j.resume()
	case b.Rule == kube.Queued:
		return leaveToKueue
	case b.Rule == kube.ScaledToZero:
		return prose.Either(j.Owner.Kind == kube.Job, prose.Sayf("Set its `parallelism` to 1 or more."), prose.Sayf("To start one: `kubectl scale %s -n %s --replicas=1`", object(j.Owner), prose.QuoteName(j.Job.Namespace)))
	case b.Rule == kube.Gated:
		return "Whatever set the gate, such as a queueing system, takes it off when it is the job's turn."
	case b.Cause == quota.NoRoomNow && b.Lasting:
		return prose.Joined([]prose.Text{j.room(b), "Its own pods hold the room that it needs, and do not end, so waiting will not help."}, " ")
	case b.Cause == quota.NoRoomNow || b.Cause == quota.TooLarge:
		return j.room(b)
	default:
		return ""
	}
}

// resume is for a suspension that shows no sign of a queue. Not every queue leaves one.
func (j jobWords) resume() prose.Text {
	suspended := j.Owner
	if j.Run != "" {
		suspended = j.Waiting
	}
	command := prose.Sayf("`kubectl patch %s -n %s -p '{\"spec\":{\"suspend\":false}}'`", object(suspended), prose.QuoteName(j.Job.Namespace))
	if suspended.Kind == kube.CronJob {
		return "To resume it: " + command
	}
	return "If a queueing system suspended it, leave it to that. If a person did, resume it: " + command
}

func object(ref kube.Ref) string {
	return prose.Quote(strings.ToLower(string(ref.Kind)) + "/" + ref.Name)
}

func (j jobWords) room(b quota.Blocker) prose.Text {
	eligible := len(j.Trial.Eligible())
	which := prose.Either(eligible == 1, "The one worker that it may use", prose.Sayf("The roomiest of the %s", prose.Counted(eligible, "worker")))
	large := slices.DeleteFunc(j.Trial.Eligible(), func(m quota.Machine) bool { return !m.Size.Covers(j.Trial.Demand) })
	if n := len(large); b.Cause == quota.NoRoomNow && n > 0 && n < eligible {
		which = prose.Either(n == 1, "The one worker that is large enough for it", prose.Sayf("The roomiest of the %s that are large enough for it", prose.Counted(n, "worker")))
	}
	switch {
	case b.Resource == kube.Pods:
		return "Its size makes no difference."
	case b.Rule == quota.Combination:
		var parts []prose.Text
		for _, o := range j.Blockers {
			if o.Rule == quota.Combination {
				parts = append(parts, prose.Sayf("at most %s", prose.SizeOf(o.Resource, o.Limit)))
			}
		}
		return prose.Sayf("Each is to be had, but on different workers. Beside the rest of the job, there is room for %s.", prose.Listed(parts, "or"))
	case b.Cause == quota.TooLarge && !b.Lasting:
		return ""
	case b.Cause == quota.TooLarge && b.Limit == 0:
		return "No worker that it may use has any, so waiting will not help."
	case b.Cause == quota.TooLarge:
		return prose.Sayf("The largest worker that it may use offers %s to jobs, so waiting will not help.", prose.Size(b.Resource, b.Limit))
	case prose.Size(b.Resource, b.Limit) == prose.Size(b.Resource, b.Asked):
		return prose.Sayf("%s is short by %s.", which, prose.Size(b.Resource, b.Asked-b.Limit))
	default:
		return prose.Sayf("%s has %s free.", which, prose.Either(b.Limit == 0, "none", prose.Size(b.Resource, b.Limit)))
	}
}

// barred says why some workers are out of bounds, as the end of a sentence that starts with them.
func barred(rule quota.Rule, detail string, plural bool) prose.Text {
	is, has, does := prose.Either(plural, "are", "is"), prose.Either(plural, "have", "has"), prose.Either(plural, "do", "does")
	matching := prose.When(detail != "", prose.Sayf(" (`%s`)", detail))
	switch rule {
	case kube.Cordoned:
		return is + " closed to new jobs (cordoned)"
	case kube.Unhealthy:
		return is + " down or in trouble, which is for an admin to mend" + matching
	case kube.Tainted:
		return is + " set aside for other work" + prose.Either(detail == "", " (tainted)", prose.Sayf(" (taint `%s`)", detail))
	case kube.Selector:
		return does + " not have the labels that the job asks for" + matching
	case kube.OtherNode:
		return is + prose.Sayf(" not the worker that the job names, %s", detail)
	case kube.HostPort:
		return has + " the job's host port in use" + matching
	case kube.VolumeZone:
		return "cannot reach the job's volume" + matching
	case kube.Spread:
		return "would put too many of its pods in one place (topology spread" + prose.When(detail != "", prose.Sayf(" by `%s`", detail)) + ")"
	case kube.SpreadLabel:
		return does + " not have the label that the job's pods are spread by" + matching
	case kube.PodAffinity:
		return is + " not near the pods that the job must run beside" + matching
	case kube.PodRepulsion:
		return is + " too near a pod that the job must keep away from" + matching
	default:
		return is + " ruled out"
	}
}

// outOfBounds lists the workers that the job may not use: all of them, or only those that would have room.
func (j jobWords) outOfBounds(all bool) prose.Text {
	var clauses []prose.Text
	for _, g := range j.Trial.Barred() {
		// The machines that run the cluster itself are never an option, so their room is not worth a mention.
		if n := g.WithRoom; all || n > 0 && !strings.HasPrefix(g.Detail, "node-role.kubernetes.io/") {
			if all {
				n = g.Machines
			}
			clauses = append(clauses, prose.Sayf("%s %s", prose.Either(all, prose.Counted(n, "worker"), prose.Number(n)), barred(g.Rule, g.Detail, n != 1)))
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return prose.Either(all, "", "Other workers have room, but ") + prose.Listed(clauses, "and") + "."
}

// ending says how a job stopped, and what helps.
func ending(how quota.Ending, toolforge bool) (clause, advice prose.Text) {
	retries := prose.Either(toolforge, prose.Sayf("Retries get past this: set `retry: 2` in jobs.yaml, and `emails: onfailure` to hear of it."),
		prose.Sayf("Retries get past this: set the Job's `backoffLimit` above 0."))
	switch how {
	case quota.Completed:
		return "it ran to its end", ""
	case quota.OutOfMemory:
		return "it was killed for using more memory than its limit", "It gets no warning, so nothing reaches its error file. Give it more memory, or make it use less."
	case quota.OutOfDisk:
		return "it was stopped for writing more to its temporary disk than its limit", prose.Sayf("A retry would end the same way. Raise its limit of `ephemeral-storage`, or the `sizeLimit` of its emptyDir, or make it write less.")
	case quota.Evicted:
		return "its worker ran short and evicted it", "That can happen below its limit, if it uses more than is reserved for it. " + retries
	case quota.Drained:
		return "its worker was emptied for maintenance", "The job did nothing wrong. " + retries
	case quota.Preempted:
		return "a job of higher priority took its place", "The job did nothing wrong. " + retries
	case quota.MachineLost:
		return "its worker went away", "The job did nothing wrong. " + retries
	case quota.Rejected:
		return "its worker turned it away at the last moment", "The room that the scheduler had counted on was not there. " + retries
	case quota.Deleted:
		return "it is being deleted", ""
	case quota.TimedOut:
		return "it ran past its deadline", "Give it longer in " + prose.Either(toolforge, prose.Sayf("`timeout:`"), prose.Sayf("`activeDeadlineSeconds`")) + ", or split the work. Any time that it waited to start counts too."
	default:
		return "it failed", "That alone does not say why: a crash, a kill for memory and a drained worker all end this way. Its logs may tell."
	}
}
