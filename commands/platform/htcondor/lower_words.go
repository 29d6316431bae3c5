package htcondor

import (
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

var _ platform.Adviser = pool{}

const nothingIsEvicted prose.Text = "The new value itself stops no running job, but new ones wait until the use has fallen."

// lowered measures the quotas and limits that some changes lower. The first change is the asker's own; another group's
// is left out for whoever may not see it.
func (p pool) lowered(changes []quota.Change, v platform.Viewer) []condor.Impact {
	var impacts []condor.Impact
	for i, c := range changes {
		impact, isLimit := p.ImpactOf(c)
		isShown := i == 0 || impact.Group == "" || v.Sees(impact.Group)
		if isLimit && isShown && impact.New < impact.Old {
			impacts = append(impacts, impact)
		}
	}
	return impacts
}

// AdviceOn implements platform.Adviser.
func (p pool) AdviceOn(changes []quota.Change, v platform.Viewer) prose.Message {
	var m prose.Message
	own, _ := p.ImpactOf(changes[0]) // the card's evidence has its use
	for _, i := range p.lowered(changes, v) {
		m.SayFirst(holdsBack(i), prose.When(i != own, useOf(i)))
		m.Warn(excess(i), afterExcess(i))
	}
	m.Say(prose.Sayf("It takes effect on %s with `condor_reconfig`, and nothing is restarted.", hostsOf(changes)), answer.StaleSince(p.Lost, p.AsOf))
	return m
}

// RunningAbove implements platform.Adviser.
func (p pool) RunningAbove(changes []quota.Change, v platform.Viewer) prose.Message {
	var m prose.Message
	for _, i := range p.lowered(changes, v) {
		if i.Used > i.New {
			m.Say(prose.Sentence(excess(i)), afterExcess(i))
		} else if i.Used+i.Waiting > i.New {
			m.Say(holdsBack(i), useOf(i))
		}
	}
	return m
}

func sizeIn(i condor.Impact, a quota.Amount) prose.Text {
	return prose.Either(i.Group == "", prose.Number(a), prose.Size(quota.CPU, a))
}

func holdsBack(i condor.Impact) prose.Text {
	if i.Group == "" {
		return prose.Sayf("Anyone's jobs that need %s would wait once %s are in use.", i.Limit, sizeIn(i, i.New))
	}
	return prose.Sayf("Jobs of %s would wait once it uses %s%s.", i.Group, sizeIn(i, i.New), prose.When(i.Borrows, ", unless others leave room"))
}

func useOf(i condor.Impact) prose.Text {
	return prose.Sayf("In use now: %s%s.", sizeIn(i, i.Used), prose.When(i.Waiting > 0, prose.Sayf(", and jobs wait for %s more", sizeIn(i, i.Waiting))))
}

// excess is a clause, which is empty unless the use is above the new value.
func excess(i condor.Impact) prose.Text {
	what := prose.Either(i.Group == "", prose.Sayf("of %s", i.Limit), prose.Sayf("by %s", i.Group))
	return prose.When(i.Used > i.New, prose.Sayf("the use %s is %s, which is above %s", what, sizeIn(i, i.Used), sizeIn(i, i.New)))
}

func afterExcess(i condor.Impact) prose.Text {
	return prose.Either(i.Borrows, "The new value itself stops no running job, but new ones start only on what others leave unused.", nothingIsEvicted)
}

// raisedAdvice is the reasoning for a higher quota or limit that holds back no job.
func (p pool) raisedAdvice(changes []quota.Change, v platform.Viewer) prose.Message {
	return prose.New("No job is held back by the present value.").Then(p.AdviceOn(changes, v))
}
