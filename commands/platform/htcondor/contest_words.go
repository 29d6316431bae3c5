package htcondor

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

func (v jobView) holders() prose.Text {
	if v.Contest == nil || len(v.Contest.Holders) == 0 || v.Focus != quota.CPU {
		return ""
	}
	most := v.Contest.Holders[0]
	return prose.Sayf("On the machines that could run it, %s holds %s of the cores in use.",
		v.holder(most.Holder), prose.Either(len(v.Contest.Holders) == 1, "all", prose.Percent(most.Share)))
}

// prospects are of a job that no setting keeps from its turn.
func (v jobView) prospects() prose.Text {
	c := v.Contest
	switch {
	case c.AllDrain():
		return "Every machine that could run it is draining or drained, and takes no job until that is over. An admin can end it with `condor_drain -cancel`."
	case c.Preemption.Due:
		return "The pool's preemption rule lets it take a running job's place, so it should start within minutes."
	case c.Preemption.Later:
		return "The pool's preemption rule will let it take a running job's place once that has run for longer, and its retirement time is up."
	case c.Ahead > 0:
		return prose.Sayf("It can start as running jobs end, but %s with waiting jobs %s served first.",
			prose.Counted(c.Ahead, "user"), prose.Either(c.Ahead == 1, "is", "are"))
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
func (v jobView) contest() []prose.Text {
	c := v.Contest
	var points []prose.Text
	for _, cause := range c.Causes {
		points = append(points, v.contestPoints(cause)...)
	}
	if c.Has(condor.BrokenRule) && !c.Has(condor.SlotsTooSmall) && c.Fitting > 0 {
		slots := prose.Either(c.Fitting == 1, "1 slot is", prose.Number(c.Fitting)+" slots are")
		points = append(points,
			prose.Shorter("A job can displace only one slot, at least its own size.",
				prose.Sayf("A job can displace only one running job, whose slot must be at least its own size; %s that large.", slots)))
	}
	if c.Preemption.Later && len(c.Causes) > 0 {
		points = append(points, "It may take a running job's place only once that has run for longer, and its retirement time is up.")
	}
	if c.Preemption.Unread != "" {
		points = append(points, prose.Sayf("I cannot tell whether it may preempt: the rule has %s.", c.Preemption.Unread))
	}
	return points
}

func (v jobView) contestPoints(cause quota.Rule) []prose.Text {
	c := v.Contest
	switch cause {
	case condor.BrokenRule:
		likely := prose.When(c.Preemption.Likely != "", prose.Sayf(" HTCondor's name for it is `%s`.", c.Preemption.Likely))
		return []prose.Text{prose.Sayf("`PREEMPTION_REQUIREMENTS` names `%s`, which is defined nowhere%s",
			c.Preemption.Undefined, prose.Shorter(".", ", so nobody is ever preempted."+likely))}
	case condor.NoPreempting:
		return []prose.Text{prose.Sayf("`NEGOTIATOR_CONSIDER_PREEMPTION` is false, so `PREEMPTION_REQUIREMENTS` is never looked at.")}
	case condor.SlotsTooSmall:
		return []prose.Text{prose.Sayf("A job can displace only one %s at least its own size. None that the rule allows has %s.",
			prose.Shorter("slot,", "running job, whose slot must be"), coresAndMemory(v.Trial.Demand))}
	case condor.ClaimReuse:
		howLong := prose.Either(c.ClaimLife < 0,
			"for ever",
			prose.Sayf("until they have held it for %s (`CLAIM_WORKLIFE`)", prose.Duration(c.ClaimLife)))
		reusers := prose.Listed(prose.Each(c.Reusers, v.holder), "and")
		short := prose.Sayf("Claim reuse: %s can start job after job in a slot, for %s.", reusers, prose.Either(c.ClaimLife < 0, "ever", prose.Duration(c.ClaimLife)))
		full := prose.Sayf("Claim reuse: a user who holds a slot may start their next job in it without asking again, %s. So %s can keep being served, although this job's turn comes first.", howLong, reusers)
		return []prose.Text{prose.Shorter(short, full)}
	default:
		size := prose.Either(c.Typical < v.Trial.Demand[quota.CPU], "take "+cores(c.Typical)+" each", "are smaller than this one")
		point := prose.Sayf("Fragmentation: most jobs there %s, and more like them are waiting. Each that ends is replaced at once, so %s are hardly ever free together.",
			size, coresAndMemory(v.Trial.Demand))
		return []prose.Text{prose.Shorter(prose.Sayf("Fragmentation: most jobs there %s.", size), point), v.draining()}
	}
}

// draining says why the pool's own does not serve the job, if it has any.
func (v jobView) draining() prose.Text {
	d := v.Contest.Drain
	switch {
	case !d.On:
		return prose.When(v.Contest.Draining > 0, prose.Sayf("Draining now: %s.", prose.Counted(v.Contest.Draining, "machine")))
	case d.NoRate:
		return prose.Sayf("`condor_defrag` runs, but its rate or one of its caps is 0, so it drains nothing. `DEFRAG_DRAINING_MACHINES_PER_HOUR` is 0 unless it is set.")
	case d.Excludes:
		return prose.Sayf("`condor_defrag` runs, but `DEFRAG_REQUIREMENTS` rules out every machine that could run this job. Only an admin can say whether that is meant.")
	case d.Content:
		return prose.Sayf("`condor_defrag` has stopped, as it counts `DEFRAG_MAX_WHOLE_MACHINES` machines as free, though none of them takes this job.")
	case d.StopsEarly != nil:
		return prose.Sayf("`condor_defrag` drains machines, but can stop with only %s free, which smaller jobs then take again.",
			coresAndMemory(d.StopsEarly))
	case d.Stolen:
		return prose.Sayf("`condor_defrag` frees enough room, but smaller jobs that are served first take it, since nothing keeps it for large ones.")
	default:
		now := prose.When(v.Contest.Draining > 0, prose.Sayf(" (%s now)", prose.Number(v.Contest.Draining)))
		warning := prose.When(d.Evicts, " Careful: running jobs get no time to finish, so each drain evicts them.")
		return prose.Sayf("`condor_defrag` drains machines until there is room for it%s, so it should get its turn.%s", now, warning)
	}
}
