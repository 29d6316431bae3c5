package htcondor

import (
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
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
	fragmented := p.Analysis != nil && p.Analysis.LooksFragmented()
	return pastedPool{Pasted: p, starved: p.Starved(), fragmented: fragmented}
}

func (p pastedPool) job() prose.Text {
	return prose.Either(p.Analysis.Job == "", "the job", prose.Sayf("job %s", p.Analysis.Job))
}

func (p pastedPool) headline() prose.Text {
	a := p.Analysis
	switch {
	case p.fragmented:
		return prose.Sayf("The likely cause is fragmentation: smaller jobs take each core as it comes free, so the %s that %s needs are hardly ever free together on one machine.",
			cores(a.Demand[quota.CPU]), p.job())
	case a != nil && a.SuitsNone():
		unmet := prose.Text("all of its requirements together")
		scarcest := a.Scarcest()
		if len(a.Steps) > 0 && scarcest.Slots == 0 && scarcest.IfDrained == 0 {
			unmet = "all of its requirements. No slot now meets " + answer.Expression(scarcest.Clause)
		}
		return prose.Sayf("No machine can run %s: none meets %s.", p.job(), unmet)
	case a != nil && a.IsRefused():
		return prose.Sayf("No machine takes %s at the moment: %s, by a START rule or while draining.",
			p.job(), prose.Either(a.Refusing == 1, "1 refuses it", prose.Number(a.Refusing)+" refuse it"))
	case a != nil && a.Limit() != "":
		return prose.Sayf("When it was last tried, %s was held back by the concurrency limit %s.", p.job(), a.Limit())
	case a != nil && a.LacksRoom():
		return prose.Sayf("No slot has room for %s now%s.", p.job(), p.shortage())
	case p.starved != nil:
		return starving(condor.Sight{}, *p.starved) + " More quota cannot help it."
	case a != nil && a.State != "":
		return prose.Sayf("This output says that %s is %s, so it is not waiting for a slot.", p.job(), a.State)
	case a != nil:
		return prose.Sayf("This output does not show why %s is not running.", p.job())
	case p.HasUse && len(p.Groups) > 0:
		return prose.Sayf("%s holds the most: %s of the cores in use.", p.Groups[0].Name, tenths(quota.ShareOf(p.Groups[0].Used, p.InUse)))
	case len(p.Users) > 0:
		return prose.Sayf("Of these users, %s has the best priority, %.1f.", p.Users[0].Name, p.Users[0].Priority)
	default:
		return prose.Sayf("These are quotas, without their use. Add the output of `condor_userprio -usage`.")
	}
}

// shortage is a clause on what is short, if the steps tell.
func (p pastedPool) shortage() prose.Text {
	short := prose.Each(p.Analysis.Short(), func(r quota.Resource) prose.Text {
		asked := p.Analysis.Demand[r]
		return prose.Either(asked > 0, inOwnUnitOf(r, asked), "enough "+prose.Noun(r))
	})
	return prose.When(len(short) > 0, prose.Sayf(": none has %s free", prose.Listed(short, "or")))
}

// pastedAnswer explains the output of condor_userprio and condor_q -better-analyze.
func pastedAnswer(pasted *condor.Pasted) prose.Message {
	p := newPastedPool(pasted)
	m := prose.New(p.headline())
	p.groups(&m)
	if len(p.Users) > 0 {
		m.Say(whatPriorityIs, prose.When(len(p.Groups) > 0, howGroupsQueue))
	}
	if p.Analysis != nil {
		p.explainAnalysis(&m)
	}
	m.Steps(p.remedies()...)
	if p.fragmented && p.Analysis.Demand[quota.Memory] > 0 {
		changes := p.plan().Changes(condor.Config{}, p.Analysis.Demand, "")
		m.Verbatim(settingLines(changes))
		m.Say(
			prose.Sayf("I cannot see the pool's settings: keep `MAXJOBRETIREMENTTIME` as it is if it is longer, and raise it if jobs run for longer."),
			retirementCost,
			applying(changes, true),
		)
	}
	m.Say(p.unknown(), prose.Sayf("For a firm answer, I need the pool itself: `quotabot why JOB --htcondor`"))
	return m
}

func (p pastedPool) explainAnalysis(m *prose.Message) {
	a := p.Analysis
	var able, large prose.Text
	if a.Able > 0 {
		able = prose.Sayf(`"%s are able to run your job" means only that so many machines could if they were empty. It leaves out quotas, limits and what runs there now.`,
			prose.Number(a.Able))
	}
	cpus, counts := a.CoresStep()
	if p.fragmented && counts {
		are := prose.Either(cpus.Slots == 1, "is", "are")
		large = prose.Sayf("Only %s of %s %s that large now.", prose.Number(cpus.Slots), prose.Counted(a.Slots(), "slot"), are)
	}
	m.Say(able, large,
		prose.When(a.Willing > 0, prose.Sayf(`"%s slots match and are willing" means that so many have room for it now. That leaves out quotas, limits and who comes first.`,
			prose.Number(a.Willing))),
		prose.When(a.IfDrained > 0, prose.Sayf("%s would have room once the jobs there had ended.", prose.Counted(a.IfDrained, "slot"))),
		prose.When(a.LacksRoom(), "It may start when other jobs end, and more quota would make no room."),
		prose.When(a.LacksRoom() && a.IfDrained > 0 && a.Demand[quota.CPU] > quota.Core,
			"If smaller jobs take each core as it comes free, it waits until an admin drains a machine."))
	if a.OneStart {
		m.Say("Careful: the job's requirements let it start only once. If a drain or a preemption evicts it, it can never run again.")
	}
}

func (p pastedPool) groups(m *prose.Message) {
	if p.HasUse && p.HasQuotas {
		groupTable(m, condor.Sight{}, p.Groups, p.InUse, func(condor.Group) prose.Text { return "" })
	} else {
		var rows [][]prose.Text
		for _, g := range p.Groups {
			amount := prose.Either(p.HasUse, bare(g.Used), bare(g.Quota))
			share := prose.When(p.HasUse, tenths(quota.ShareOf(g.Used, p.InUse)))
			rows = append(rows, []prose.Text{prose.Plainly(g.Name), amount, share})
		}
		m.Table([]prose.Text{"Group", prose.Either(p.HasUse, "Cores in use", "Quota"), prose.When(p.HasUse, "Share of use")}, rows)
	}
	if !p.HasUse || len(p.Groups) == 0 {
		return
	}
	m.Say(prose.Sayf("The shares are of the %s in use now. Total Usage adds up hours since the books were opened, and says nothing of today.", cores(p.InUse)))
	if !p.HasQuotas {
		m.Say(prose.Sayf("To hold that against the quotas, add the output of `condor_userprio -quotas`."))
		return
	}
	var points []prose.Text
	for _, g := range slices.Backward(p.Groups) {
		if g.Waiting > 0 && g.AsksWithinQuota() {
			points = append(points,
				prose.Sayf("More quota cannot help %s: it asks for %s in all, and its quota is %s.", g.Name, cores(g.Used+g.Waiting), bare(g.Quota)))
		} else if g.Waiting > 0 && g.Used+quota.Core > g.Quota && g.Surplus == condor.NoSurplus {
			points = append(points, prose.Sayf("%s is at its quota and may not borrow, so its other jobs wait.", g.Name))
		}
	}
	m.List(prose.Bullets, points...)
}

func (p pastedPool) plan() condor.DrainPlan {
	waiting := 1
	if p.starved != nil {
		waiting = int(p.starved.Waiting / p.Analysis.Demand[quota.CPU])
	}
	return condor.PlanDrain(p.Analysis.Demand, p.Analysis.Able, waiting, condor.Tuning{})
}

func (p pastedPool) draining() prose.Text {
	if p.Analysis.Demand[quota.Memory] == 0 {
		return prose.Sayf("An admin can drain machines, but settings that go by cores alone do not work, and this output has no number for the job's memory. Paste it again with a line such as `RequestMemory = 24000`.")
	}
	plan := p.plan()
	return prose.Sayf("With the settings below, an admin can %s. About %s stand idle meanwhile, or more where memory is the last to come free. A job is evicted only after it has run for %s.",
		drainAim(plan), cores(plan.Idle), prose.Duration(plan.Retirement))
}

func (p pastedPool) remedies() []prose.Text {
	if !p.fragmented {
		return nil
	}
	isAboveQuota := func(g condor.Group) bool { return g.Surplus == condor.Regroups && g.Used > g.Quota }
	regroups := p.HasUse && p.HasQuotas && slices.ContainsFunc(p.Groups, isAboveQuota)
	return []prose.Text{
		p.draining(),
		prose.When(regroups,
			prose.Sayf("Or set `GROUP_AUTOREGROUP = false` on the central manager, so that no group is given room beyond its quota. Nobody is evicted, but with these queues it leaves about %s idle.",
				cores(condor.IdleWithoutRegroup(p.Groups)))),
	}
}

// unknown admits that the tables do not tell why one group that waits within its quota does better than another.
func (p pastedPool) unknown() prose.Text {
	if p.starved == nil {
		return ""
	}
	i := slices.IndexFunc(p.Groups, func(g condor.Group) bool { return g.Name != p.starved.Name && g.Waiting > 0 && g.Used < g.Quota })
	if i < 0 {
		return ""
	}
	return prose.Sayf("This output does not show why %s fares better than %s. The sizes and requirements of both groups' jobs would: `condor_q -allusers -af AcctGroup RequestCpus RequestMemory Requirements`.",
		p.Groups[i].Name, p.starved.Name)
}
