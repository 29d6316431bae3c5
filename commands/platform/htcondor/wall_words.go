package htcondor

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// What is in the way of an HTCondor job, and what is behind that.

// holdCauses are by HoldReasonCode.
var holdCauses = map[int]prose.Text{
	1: "someone held it by hand", 3: "a rule in its own submit file held it", 6: "its program could not be started", 7: "its output file could not be opened",
	8: "its input file could not be opened", 12: "its output could not be sent back", 13: "its input could not be sent to the machine",
	14: "its working directory cannot be reached", 15: "it was submitted on hold", 16: "its input is still being copied, and it is released by itself after that",
	21: "a rule of its machine held it", 26: "a rule of the pool held it", 34: "it used more than it had asked for", 46: "it ran for longer than it may", 47: "it ran for longer than it may",
}

func (v jobView) hold() prose.Text {
	asked := v.Trial.Demand[quota.Memory]
	switch cause, known := holdCauses[v.Hold.Code]; {
	case v.Hold.ForMemory && v.Hold.Usage > asked && asked > 0:
		return prose.Sayf("it used %s of memory, and had asked for %s", inOwnUnit(quota.Memory, v.Hold.Usage), inOwnUnit(quota.Memory, asked))
	case v.Hold.ForMemory:
		return "it was stopped for the memory that it used"
	case known:
		return cause
	default:
		return prose.Sayf("HTCondor gives the code %d", v.Hold.Code)
	}
}

func (v jobView) shortages(cause quota.Cause) []quota.Blocker {
	return slices.DeleteFunc(slices.Clone(v.Blockers), func(b quota.Blocker) bool { return b.Cause != cause })
}

func (v jobView) lacking(cause quota.Cause) prose.Text {
	short := v.shortages(cause)
	return prose.Listed(prose.Each(short, func(b quota.Blocker) prose.Text { return inOwnUnitOf(b.Resource, b.Asked) }), "and") +
		prose.When(short[0].Rule == quota.Combination, " together")
}

// wall is a clause.
func (v jobView) wall(b quota.Blocker) prose.Text {
	switch {
	case b.Cause == quota.Held:
		return v.hold()
	case b.Rule == condor.GroupQuota && b.Limit < quota.Core:
		return prose.Sayf("the group %s has a quota of less than one core, and may not borrow", b.Name)
	case b.Rule == condor.GroupQuota:
		return prose.Sayf("%s uses %s, its quota is %s, and it may not borrow more", prose.Either(quota.Scope(b.Name) == v.Job.Group, prose.Sayf("its group %s", b.Name), prose.Sayf("its parent group %s", b.Name)), cores(b.Used), cores(b.Limit))
	case b.Rule == condor.UserCeiling:
		return prose.Sayf("%s uses %s, and an admin has set them a ceiling of %s", b.Name, cores(b.Used), cores(b.Limit))
	case b.Rule == condor.Concurrency && b.Test == quota.NotNow:
		return prose.Sayf("HTCondor says that the concurrency limit %s is reached", b.Name)
	case b.Rule == condor.Concurrency && b.Lasting:
		return prose.Sayf("it needs %s of the concurrency limit %s, which has only %s", prose.Counted(b.Asked, "unit"), b.Name, prose.Number(b.Limit))
	case b.Rule == condor.Concurrency:
		return prose.Sayf("running jobs hold %s of the %s of the concurrency limit %s%s", prose.Number(b.Used), prose.Counted(b.Limit, "unit"), b.Name, prose.When(b.Asked > 1, ", and it needs "+prose.Number(b.Asked)))
	case b.Cause == quota.TooLarge:
		return prose.Sayf("no machine%s has %s", prose.When(len(v.Trial.Eligible()) < len(v.Trial.Machines), " that it may use"), v.lacking(b.Cause))
	case b.Cause == quota.NoEligibleMachine:
		return v.clause()
	case v.Contest != nil && len(v.Contest.Causes) > 0:
		return prose.Sayf("no machine has %s free, and %s", v.lacking(b.Cause), v.contestCause(v.Contest.Causes[0]))
	default:
		return prose.Sayf("no machine%s has %s free", prose.When(len(v.Trial.Eligible()) < len(v.Trial.Machines), " that it may use"), v.lacking(b.Cause))
	}
}

func (v jobView) clause() prose.Text {
	switch c := v.Clause; {
	case c == nil:
		return "each machine is ruled out, though not all by the same rule"
	case c.Lacking != "":
		return prose.Sayf("it asks for %s, and no machine has any", c.Lacking)
	case !c.StartsAt.IsZero():
		return prose.Sayf("it has asked to start at %s", prose.Moment(c.StartsAt))
	case c.GPURule != "":
		return prose.Sayf("no machine has enough free GPUs that meet its %s", answer.Expression("require_gpus = "+c.GPURule))
	case c.NoNumber != "":
		return prose.Sayf("its `%s` is no number, so no machine can meet it", c.NoNumber)
	case c.Rule == condor.Start && strings.EqualFold(c.Detail, "false"):
		return prose.Either(c.Everywhere, "every machine is", "the machines that it accepts are") + " closed to all jobs"
	case c.NoRestart:
		return prose.Sayf("its requirement %s lets it start only once, and it has started before", answer.Expression(c.Detail))
	case c.Rule == condor.Requirement:
		return prose.Sayf("no machine meets its requirement %s%s", answer.Expression(c.Detail), prose.When(!c.Lasting, " at the moment"))
	default:
		return prose.Sayf("%s it%s, as their START rule asks for %s", prose.Either(c.Everywhere, "the machines refuse", "the machines that it accepts refuse"), prose.When(!c.Lasting, " at the moment"), answer.Expression(c.Detail))
	}
}

// background is whole sentences.
func (v jobView) background(b quota.Blocker) prose.Text {
	free := prose.When(v.FreeCores > 0, prose.Sayf("The pool has %s free, but", cores(v.FreeCores)))
	switch c := v.Clause; {
	case b.Cause == quota.Held:
		return prose.Joined([]prose.Text{prose.When(v.Hold.Code != 16, "A held job does not run until it is released."), prose.When(v.Hold.Reason != "", prose.Sayf("HTCondor says: %s.", prose.Quoted(v.Hold.Reason))),
			prose.When(v.Hold.ForMemory, "It was stopped on its way up, so it may need more than that.")}, " ")
	case b.Rule == condor.GroupQuota:
		return prose.Joined([]prose.Text{"A group's quota is the most cores that its jobs are given together.", prose.When(free != "", free+" this group takes no surplus."),
			prose.When(b.Used > b.Limit, "A group can be above its quota, as when it has borrowed, or has filled a machine that it was given."), prose.When(!b.Lasting, "The job can start when enough of the group's other jobs have ended.")}, " ")
	case b.Rule == condor.UserCeiling:
		return prose.Sayf("It can start when enough of their other jobs have ended. An admin can change that with `condor_userprio -setceiling`.")
	case b.Rule == condor.Concurrency:
		return prose.Joined([]prose.Text{"Such a limit counts something that all jobs share, such as licences.", prose.When(free != "", free+" that does not help."), prose.When(!b.Lasting, "The job can start when a holder ends.")}, " ")
	case b.Cause == quota.TooLarge:
		return prose.Joined(append(prose.Each(v.shortages(b.Cause), func(b quota.Blocker) prose.Text {
			return prose.Sayf("%s %s.", prose.Either(b.Rule == quota.Combination, "Of the machines that have the rest, the largest offers", "The largest offers"), prose.Either(b.Limit == 0, "no "+prose.Noun(b.Resource), inOwnUnitOf(b.Resource, b.Limit)))
		}), prose.Either(v.FixedSlots, "A machine that is cut into fixed slots counts as several, and a job must fit in one. Neither waiting nor more quota would help.",
			"A job must fit on one machine, so neither waiting nor more quota would help.")), " ")
	case b.Cause == quota.NoRoomNow:
		sentences := []prose.Text{"A job must fit on one machine.", v.holders()}
		// A job that is held, or blocked in another way, is in no contest for room.
		if v.Contest != nil && len(v.Contest.Causes) == 0 {
			sentences = append(sentences, v.prospects())
		}
		return prose.Joined(sentences, " ")
	case c == nil:
		return prose.Joined(prose.Each(v.Trial.Barred()[:min(len(v.Trial.Barred()), 4)], func(g quota.BarredGroup) prose.Text {
			return prose.Sayf("%s: %s %s.", prose.Counted(g.Machines, "machine"), prose.Either(g.Rule == condor.Start, "their owner's rule, START, asks for", "it asks for"), answer.Expression(g.Detail))
		}), " ")
	case c.NoRestart:
		return "It lost its machine, as by a drain or a preemption, and so can never match again."
	case c.Lacking != "":
		return "Waiting will not help. Submit it without that request, or to a pool that has them."
	case c.NoNumber != "":
		return prose.Sayf("Give it a plain number, with memory in MB and disk in KB: %s", v.client("condor_qedit", c.NoNumber, "NUMBER"))
	case c.Rule == condor.Start && strings.EqualFold(c.Detail, "false"):
		return prose.Sayf("Their START is `false`, as during maintenance. Ask an admin when they will open.")
	case !c.StartsAt.IsZero():
		return prose.Sayf("That comes from `deferral_time` or a `cron_` line in its submit file.")
	case c.GPURule != "":
		return "I see only the GPUs that are free, so I cannot tell whether the pool has such a GPU at all; an admin can."
	case c.Implied:
		return prose.Sayf("`condor_submit` adds such a clause for a job's universe, its container or a shared file system. A job that needs that would only fail without it, so change the submit file, or ask an admin for such a machine.")
	case c.IsValue:
		return prose.Sayf("For %s the machines have %s.", c.Missing, prose.Listed(prose.Each(c.Offered, answer.Expression), "and"))
	case c.Missing != "":
		return prose.Sayf("No machine has an attribute `%s`, and what is missing never matches.%s", c.Missing, prose.When(c.Likely != "", prose.Sayf(" There is `%s`, so it is probably a slip.", c.Likely)))
	case c.Rule == condor.Start:
		return "START is where a machine's owner says which jobs it takes." + prose.When(c.Lasting, " Waiting will not help.")
	default:
		return prose.When(c.Lasting, "Waiting will not help.")
	}
}

func (v jobView) holders() prose.Text {
	if v.Contest == nil || len(v.Contest.Holders) == 0 || v.Focus != quota.CPU {
		return ""
	}
	most := v.Contest.Holders[0]
	return prose.Sayf("On the machines that could run it, %s holds %s of the cores in use.", v.holder(most.Holder), prose.Either(len(v.Contest.Holders) == 1, "all", prose.Percent(most.Share)))
}

// prospects are of a job that no setting keeps from its turn.
func (v jobView) prospects() prose.Text {
	switch c := v.Contest; {
	case c.Preemption.Due:
		return "The pool's preemption rule lets it take a running job's place, so it should start within minutes."
	case c.Preemption.Later:
		return "The pool's preemption rule will let it take a running job's place once that has run for longer, and its retirement time is up."
	case c.Ahead > 0:
		return prose.Sayf("It can start as running jobs end, but %s with waiting jobs %s served first.", prose.Counted(c.Ahead, "user"), prose.Either(c.Ahead == 1, "is", "are"))
	default:
		return "It can start when enough running jobs have ended."
	}
}

// contestCause is a clause.
func (v jobView) contestCause(cause quota.Rule) prose.Text {
	switch cause {
	case condor.BrokenRule:
		return "the rule that should let it take another job's place can never be true"
	case condor.NoPreempting:
		return "the rule that would let it take another job's place is switched off"
	case condor.SlotsTooSmall:
		return "the jobs whose place it may take are each too small"
	case condor.ClaimReuse:
		return "others keep their room by starting job after job in it"
	default:
		return "smaller jobs take each piece of room as it comes free"
	}
}

// contest explains each cause, and what else bears on the job's turn.
func (v jobView) contest() (points []prose.Text) {
	c, p := v.Contest, v.Contest.Preemption
	for _, cause := range c.Causes {
		switch cause {
		case condor.BrokenRule:
			points = append(points, prose.Sayf("`PREEMPTION_REQUIREMENTS` names `%s`, which is defined nowhere, so nobody is ever preempted.%s", p.Undefined, prose.When(p.Likely != "", prose.Sayf(" HTCondor's name for it is `%s`.", p.Likely))))
		case condor.NoPreempting:
			points = append(points, prose.Sayf("`NEGOTIATOR_CONSIDER_PREEMPTION` is false, so `PREEMPTION_REQUIREMENTS` is never looked at."))
		case condor.SlotsTooSmall:
			points = append(points, prose.Sayf("A job can displace only one running job, whose slot must be at least its own size. None that the rule allows has %s.", coresAndMemory(v.Trial.Demand)))
		case condor.ClaimReuse:
			points = append(points, prose.Sayf("Claim reuse: a user who holds a slot may start their next job in it without asking again, %s. So %s can keep being served, although this job's turn comes first.",
				prose.Either(c.ClaimLife < 0, "for ever", prose.Sayf("until they have held it for %s (`CLAIM_WORKLIFE`)", prose.Duration(c.ClaimLife))), prose.Listed(prose.Each(c.Reusers, v.holder), "and")))
		default:
			points = append(points, prose.Sayf("Fragmentation: most jobs there %s, and more like them are waiting. Each that ends is replaced at once, so %s are hardly ever free together.",
				prose.Either(c.Typical < v.Trial.Demand[quota.CPU], "take "+cores(c.Typical)+" each", "are smaller than this one"), coresAndMemory(v.Trial.Demand)), v.draining())
		}
	}
	if c.Has(condor.BrokenRule) && !c.Has(condor.SlotsTooSmall) && c.Fitting > 0 {
		points = append(points, prose.Sayf("A job can displace only one running job, whose slot must be at least its own size; %s that large.", prose.Either(c.Fitting == 1, "1 slot is", prose.Number(c.Fitting)+" slots are")))
	}
	return append(points, prose.When(p.Later && len(c.Causes) > 0, "It may take a running job's place only once that has run for longer, and its retirement time is up."), prose.When(p.Unread != "", prose.Sayf("I cannot tell whether it may preempt: the rule has %s.", p.Unread)))
}

// draining says why the pool's own does not serve the job, if it has any.
func (v jobView) draining() prose.Text {
	switch d := v.Contest.Drain; {
	case !d.On:
		return prose.When(v.Contest.Draining > 0, prose.Sayf("Draining now: %s.", prose.Counted(v.Contest.Draining, "machine")))
	case d.NoRate:
		return prose.Sayf("`condor_defrag` runs, but its rate or one of its caps is 0, so it drains nothing. `DEFRAG_DRAINING_MACHINES_PER_HOUR` is 0 unless it is set.")
	case d.Excludes:
		return prose.Sayf("`condor_defrag` runs, but `DEFRAG_REQUIREMENTS` rules out every machine that could run this job. Only an admin can say whether that is meant.")
	case d.Content:
		return prose.Sayf("`condor_defrag` has stopped, as it counts `DEFRAG_MAX_WHOLE_MACHINES` machines as free, though none of them takes this job.")
	case d.StopsEarly != nil:
		return prose.Sayf("`condor_defrag` drains machines, but can stop with only %s free, which smaller jobs then take again.", coresAndMemory(d.StopsEarly))
	case d.Stolen:
		return prose.Sayf("`condor_defrag` frees enough room, but smaller jobs that are served first take it, since nothing keeps it for large ones.")
	default:
		return prose.Sayf("`condor_defrag` drains machines until there is room for it%s, so it should get its turn.%s", prose.When(v.Contest.Draining > 0, prose.Sayf(" (%s now)", prose.Number(v.Contest.Draining))),
			prose.When(d.Evicts, " Careful: running jobs get no time to finish, so each drain evicts them."))
	}
}
