package cloud

import (
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

var _ platform.Adviser = pools{}

const noMachineStops prose.Text = "No machine is stopped, but none is added until the pool is below its cap, so tasks wait longer."

// loweredCap is a pool with the lower maxCapacity that it is to get.
type loweredCap struct {
	quota.Pool
	to quota.Amount
}

func (p pools) loweredCaps(changes []quota.Change) []loweredCap {
	var caps []loweredCap
	for _, c := range changes {
		found, exists := p.cloud.Pool(c.Scope)
		if exists && c.Kind == quota.PoolCap && c.Lowers() {
			caps = append(caps, loweredCap{found, c.New})
		}
	}
	return caps
}

// use is in the cap's own unit. The load must be known.
func (c loweredCap) use() quota.Amount { return c.Load.Running.Times(c.Slots()) }

func (c loweredCap) running() prose.Text {
	return prose.Counted(c.Load.Running, "machine") + prose.When(c.Slots() > 1, prose.Sayf(" (a capacity of %s)", prose.Number(c.use())))
}

// excesses is a clause on the pools that run more than their new caps.
func excesses(caps []loweredCap) prose.Text {
	var above []prose.Text
	for _, c := range caps {
		if c.Load != nil && c.use() > c.to {
			above = append(above, prose.Sayf("the pool %s runs %s, which is above a cap of %s", c.ID, c.running(), prose.Number(c.to)))
		}
	}
	return prose.Listed(above, "and")
}

// AdviceOn implements platform.Adviser. It names only the pools that the changes name.
func (p pools) AdviceOn(changes []quota.Change, v platform.Viewer) prose.Message {
	var m prose.Message
	caps := p.loweredCaps(changes)
	if len(caps) == 1 { // the table says it better for many
		c := caps[0]
		use := prose.Text("I cannot see how many machines it runs now.")
		if c.Load != nil {
			use = prose.Sayf("It runs %s now.", c.running())
		}
		m.SayFirst(prose.Sayf("Tasks would wait once %s has a capacity of %s.", c.ID, prose.Number(c.to)), use)
	}
	m.Warn(excesses(caps), noMachineStops)
	return m.Then(capsAdviceOnCard(p.cloud, changes, false, v))
}

// RunningAbove implements platform.Adviser.
func (p pools) RunningAbove(changes []quota.Change, _ platform.Viewer) prose.Message {
	var m prose.Message
	caps := p.loweredCaps(changes)
	if above := excesses(caps); above != "" {
		m.Say(prose.Sentence(above), noMachineStops)
	}
	var unknown []prose.Text
	for _, c := range caps {
		if c.Load == nil {
			unknown = append(unknown, prose.Plainly(c.ID))
		}
	}
	m.Say(prose.When(len(unknown) > 0, prose.Sayf("I cannot see how many machines run in %s.", prose.Listed(unknown, "and"))))
	return m
}
