package notify

import (
	"encoding/json"
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// pastedPool is HTCondor's own tables, with what follows from them.
type pastedPool struct {
	*condor.Pasted
	starved    *condor.Group
	fragmented bool
}

func newPastedPool(p *condor.Pasted) pastedPool {
	return pastedPool{p, p.Starved(), p.Analysis != nil && p.Analysis.LooksFragmented()}
}

func (p pastedPool) job() Text {
	return either(p.Analysis.Job == "", "the job", sayf("job %s", p.Analysis.Job))
}

func (p pastedPool) headline() Text {
	switch a := p.Analysis; {
	case p.fragmented:
		return sayf("The likely cause is fragmentation: smaller jobs take each core as it comes free, so the %s that %s needs are hardly ever free together on one machine.", cores(a.Demand[quota.CPU]), p.job())
	case a != nil && a.SuitsNone():
		return sayf("No machine can run %s: none meets %s.", p.job(), either(len(a.Steps) > 0 && a.Scarcest().Slots == 0, "all of its requirements. No slot now meets "+expression(a.Scarcest().Clause), "all of its requirements together"))
	case a != nil && a.Able == 0 && a.Refusing > 0:
		return sayf("No machine takes %s at the moment: %s, by a START rule or while draining.", p.job(), either(a.Refusing == 1, "1 refuses it", number(a.Refusing)+" refuse it"))
	case a != nil && a.Limit() != "":
		return sayf("When it was last tried, %s was held back by the concurrency limit %s.", p.job(), a.Limit())
	case p.starved != nil:
		return starving(*p.starved) + " More quota cannot help it."
	case a != nil:
		return sayf("This output does not show why %s is not running.", p.job())
	case p.HasUse && len(p.Groups) > 0:
		return sayf("%s holds the most: %s of the cores in use.", p.Groups[0].Name, tenths(quota.ShareOf(p.Groups[0].Used, p.InUse)))
	case len(p.Users) > 0:
		return sayf("Of these users, %s has the best priority, %.1f.", p.Users[0].Name, p.Users[0].Priority)
	default:
		return sayf("These are quotas, without their use. Add the output of `condor_userprio -usage`.")
	}
}

// CondorPasted explains the output of condor_userprio and condor_q -better-analyze.
func CondorPasted(pasted *condor.Pasted) Message {
	p := newPastedPool(pasted)
	m := message(p.headline())
	p.groups(&m)
	m.say(when(len(p.Users) > 0, whatPriorityIs), when(len(p.Users) > 0 && len(p.Groups) > 0, howGroupsQueue))
	if a := p.Analysis; a != nil {
		cpus, counts := a.CoresStep()
		m.say(when(a.Able > 0, sayf(`"%s are able to run your job" means only that so many machines could if they were empty. It leaves out quotas, limits and what runs there now.`, number(a.Able))),
			when(p.fragmented && counts, sayf("Only %s of %s %s that large now.", number(cpus.Slots), counted(a.Slots(), "slot"), either(cpus.Slots == 1, "is", "are"))))
		m.say(when(a.OneStart, "Careful: the job's requirements let it start only once. If a drain or a preemption evicts it, it can never run again."))
	}
	m.steps(p.remedies()...)
	if p.fragmented && p.Analysis.Demand[quota.Memory] > 0 {
		changes := p.plan().Changes(condor.Config{}, p.Analysis.Demand, "")
		m.verbatim(settingLines(changes))
		m.say(sayf("I cannot see the pool's settings: keep `MAXJOBRETIREMENTTIME` as it is if it is longer, and raise it if jobs run for longer."), retirementCost, applying(changes, true))
	}
	m.say(p.unknown(), sayf("For a firm answer, I need the pool itself: `quotabot why JOB --htcondor`"))
	return m
}

func (p pastedPool) groups(m *Message) {
	if p.HasUse && p.HasQuotas {
		m.groupTable(p.Groups, p.InUse)
	} else {
		var rows [][]Text
		for _, g := range p.Groups {
			rows = append(rows, []Text{name(g.Name), either(p.HasUse, bare(g.Used), bare(g.Quota)), when(p.HasUse, tenths(quota.ShareOf(g.Used, p.InUse)))})
		}
		m.table([]Text{"Group", either(p.HasUse, "Cores in use", "Quota"), when(p.HasUse, "Share of use")}, rows)
	}
	if !p.HasUse || len(p.Groups) == 0 {
		return
	}
	m.say(sayf("The shares are of the %s in use now. Total Usage adds up hours since the books were opened, and says nothing of today.", cores(p.InUse)))
	if !p.HasQuotas {
		m.say(sayf("To hold that against the quotas, add the output of `condor_userprio -quotas`."))
		return
	}
	var points []Text
	for _, g := range slices.Backward(p.Groups) {
		if g.Waiting > 0 && g.AsksWithinQuota() {
			points = append(points, sayf("More quota cannot help %s: it asks for %s in all, and its quota is %s.", g.Name, cores(g.Used+g.Waiting), bare(g.Quota)))
		} else if g.Waiting > 0 && g.Used+quota.Core > g.Quota && g.Surplus == condor.NoSurplus {
			points = append(points, sayf("%s is at its quota and may not borrow, so its other jobs wait.", g.Name))
		}
	}
	m.list(Bullets, points...)
}

func (p pastedPool) plan() condor.DrainPlan {
	waiting := 1
	if p.starved != nil {
		waiting = int(p.starved.Waiting / p.Analysis.Demand[quota.CPU])
	}
	return condor.PlanDrain(p.Analysis.Demand, p.Analysis.Able, waiting, condor.Tuning{})
}

func (p pastedPool) draining() Text {
	if p.Analysis.Demand[quota.Memory] == 0 {
		return sayf("An admin can drain machines, but settings that go by cores alone do not work, and this output has no number for the job's memory. Paste it again with a line such as `RequestMemory = 24000`.")
	}
	plan := p.plan()
	return sayf("With the settings below, an admin can %s. About %s stand idle meanwhile, or more where memory is the last to come free. A job is evicted only after it has run for %s.",
		drainAim(plan), cores(plan.Idle), duration(plan.Retirement))
}

func (p pastedPool) remedies() []Text {
	if !p.fragmented {
		return nil
	}
	regroups := p.HasUse && p.HasQuotas && slices.ContainsFunc(p.Groups, func(g condor.Group) bool { return g.Surplus == condor.Regroups && g.Used > g.Quota })
	return []Text{
		p.draining(),
		when(regroups, sayf("Or set `GROUP_AUTOREGROUP = false` on the central manager, so that no group is given room beyond its quota. Nobody is evicted, but with these queues it leaves about %s idle.", cores(condor.IdleWithoutRegroup(p.Groups)))),
	}
}

// unknown admits that the tables do not tell why one group that waits within its quota does better than another.
func (p pastedPool) unknown() Text {
	if p.starved == nil {
		return ""
	}
	i := slices.IndexFunc(p.Groups, func(g condor.Group) bool { return g.Name != p.starved.Name && g.Waiting > 0 && g.Used < g.Quota })
	if i < 0 {
		return ""
	}
	return sayf("This output does not show why %s fares better than %s. The sizes and requirements of both groups' jobs would: `condor_q -allusers -af AcctGroup RequestCpus RequestMemory Requirements`.", p.Groups[i].Name, p.starved.Name)
}

type groupReport struct {
	Name    quota.Scope `json:"name"`
	Used    json.Number `json:"used,omitempty"`
	Share   *float64    `json:"share,omitempty"`
	Quota   json.Number `json:"quota,omitempty"`
	Waiting json.Number `json:"waiting,omitempty"`
}

// CondorPastedReport is CondorPasted for programs.
func CondorPastedReport(pasted *condor.Pasted) Report {
	p := newPastedPool(pasted)
	r := newReport("", quota.Unknown, p.headline(), p.remedies())
	if a := p.Analysis; a != nil {
		switch r.Subject = a.Job; {
		case p.fragmented:
			asked := a.Demand[quota.CPU]
			r.Verdict, r.Blockers = quota.Waiting, []blockerReport{{Cause: quota.NoRoomNow, Resource: quota.CPU, Asked: figure(quota.CPU, &asked)}, {Cause: quota.Policy, Rule: condor.Fragmentation}}
		case a.SuitsNone():
			r.Verdict, r.Blockers = quota.Blocked, []blockerReport{{Cause: quota.NoEligibleMachine}}
		case a.Limit() != "":
			r.Verdict, r.Blockers = quota.Waiting, []blockerReport{{Cause: quota.OverQuota, Rule: condor.Concurrency, Name: a.Limit()}}
		}
	}
	for _, g := range p.Groups {
		group := groupReport{Name: g.Name}
		if p.HasUse {
			group.Used, group.Share = figure(quota.CPU, &g.Used), new(float64(quota.ShareOf(g.Used, p.InUse))/float64(100*quota.Percent))
		}
		if p.HasQuotas {
			group.Quota = figure(quota.CPU, &g.Quota)
		}
		if p.HasUse && p.HasQuotas {
			group.Waiting = figure(quota.CPU, &g.Waiting)
		}
		r.Groups = append(r.Groups, group)
	}
	return r
}
