package htcondor

import (
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// mostRows keeps the tables of a large pool short.
const mostRows = 5

// jobSums shows the room and the holders behind a diagnosis.
func jobSums(v jobView) prose.Message {
	return prose.New(prose.Sayf("The sums for job %s.", v.Name)).Then(v.sums())
}

func (v jobView) sums() prose.Message {
	var m prose.Message
	v.checkTable(&m)
	v.roomTable(&m)
	v.barredTable(&m)
	v.holderTable(&m)
	return m
}

func (v jobView) checkTable(m *prose.Message) {
	var rows [][]prose.Text
	for _, c := range v.Trial.Checks {
		unlimited := c.Rule == condor.Concurrency && c.Limit >= condor.NoLimit
		if c.Test != quota.AtMost || unlimited {
			continue
		}
		rows = append(rows, []prose.Text{
			prose.Sayf("%s %s", c.Rule, c.Name),
			prose.Size(c.Resource, c.Used),
			prose.Size(c.Resource, c.Limit),
			prose.Either(c.Passes(), "passes", "FAILS"),
		})
	}
	m.Table([]prose.Text{"Check", "In use", "Limit", ""}, rows)
}

func (v jobView) roomTable(m *prose.Message) {
	resources := v.Trial.Demand.Resources()
	if len(resources) == 0 {
		return
	}
	row := func(label prose.Text, amounts quota.Amounts) []prose.Text {
		cells := []prose.Text{label}
		for _, r := range resources {
			cells = append(cells, inOwnUnit(r, amounts[r]))
		}
		return cells
	}
	rows := [][]prose.Text{row("needed on one machine", v.Trial.Demand)}
	roomiest := v.Trial.Roomiest(v.Focus)
	for _, machine := range roomiest[:min(len(roomiest), mostRows)] {
		rows = append(rows, row(prose.Sayf("free on %s", machine.ID), machine.Free))
	}
	heading := append([]prose.Text{"Room"}, prose.Each(resources, prose.Plainly)...)
	m.Table(heading, rows)
	m.Say(prose.Sayf("The job may use %s of the %s.", prose.Number(len(roomiest)), prose.Counted(len(v.Trial.Machines), "machine")))
}

func (v jobView) barredTable(m *prose.Message) {
	var rows [][]prose.Text
	groups := v.Trial.Barred()
	for _, g := range groups[:min(len(groups), mostRows)] {
		rows = append(rows, []prose.Text{prose.Number(g.Machines), prose.Plainly(g.Rule), answer.Expression(g.Detail)})
	}
	m.Table([]prose.Text{"Machines", "Kept off by", "Clause"}, rows)
	m.Say(prose.LeftOut(len(groups), mostRows, "clause"))
}

func (v jobView) holderTable(m *prose.Message) {
	c := v.Contest
	if c == nil {
		return
	}
	var rows [][]prose.Text
	for _, h := range c.Holders[:min(len(c.Holders), mostRows)] {
		rows = append(rows, []prose.Text{v.holder(h.Holder), cores(h.Used), tenths(h.Share)})
	}
	m.Table([]prose.Text{"Holds those machines", "In use", "Share"}, rows)
	m.Say(prose.LeftOut(len(c.Holders), mostRows, "holder"))
	m.Say(prose.Sayf("Its owner's priority is %.1f, where lower is better. Users with waiting jobs who are served before them: %s.",
		c.Priority, prose.Number(c.Ahead)))
}
