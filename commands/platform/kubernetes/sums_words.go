package kubernetes

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// jobSums shows the checks and the free room behind a diagnosis, and names no other tenant.
func jobSums(d kube.Diagnosis) prose.Message {
	m := prose.New(prose.Sayf("The sums for %s.", d.Job.Name))
	jobWords{d}.details(&m, false)
	return m
}

func (j jobWords) details(m *prose.Message, reviewer bool) {
	j.checkTable(m)
	j.roomTable(m)
	j.tenantTable(m, reviewer)
}

func (j jobWords) checkTable(m *prose.Message) {
	var rows [][]prose.Text
	for _, c := range j.Trial.Checks {
		isCap := c.Test == quota.AtMost && c.Cause != quota.InvalidRequest
		failsOnAmount := !c.Passes() && c.Resource != ""
		if !isCap && !failsOnAmount {
			continue
		}
		isQuota := c.Cause == quota.OverQuota
		name := prose.Either(isQuota, prose.Sayf("quota %s", c.Name), prose.Sayf("%s %s", c.Rule, c.Part))
		if kube.IsQueueQuota(c) {
			name = prose.Sayf("queue %s, %s", c.Name, c.Detail)
		}
		rows = append(rows, []prose.Text{
			name,
			prose.Plainly(c.Resource),
			prose.Size(c.Resource, c.Asked),
			prose.When(isQuota, prose.Size(c.Resource, c.Used)),
			prose.Size(c.Resource, c.Limit),
			prose.Either(c.Passes(), "passes", "FAILS"),
		})
	}
	m.Table([]prose.Text{"Check", "Of", "Asked", "Other jobs", "Limit", ""}, rows)
}

func (j jobWords) roomTable(m *prose.Message) {
	const most = 5
	resources := j.Trial.Demand.Resources()
	row := func(label prose.Text, amounts quota.Amounts) []prose.Text {
		cells := []prose.Text{label}
		for _, r := range resources {
			cells = append(cells, prose.Size(r, max(amounts[r], 0)))
		}
		return cells
	}
	rows := [][]prose.Text{row("needed on one worker", j.Trial.Demand)}
	roomiest := j.Trial.Roomiest(j.Focus)
	if j.Trial.KnowsRoom() {
		for _, machine := range roomiest[:min(len(roomiest), most)] {
			rows = append(rows, row(prose.Sayf("free on %s", machine.ID), machine.Free))
		}
	}
	if len(resources) > 0 {
		heading := append([]prose.Text{"Room"}, prose.Each(resources, prose.Plainly)...)
		m.Table(heading, rows)
	}
	usable := prose.Sayf("Free room is what a worker offers, less what its jobs have reserved; their real use plays no part. The job may use %s of the %s.",
		prose.Number(len(roomiest)), prose.Counted(len(j.Trial.Machines), "worker"))
	m.Say(prose.When(len(j.Trial.Machines) > 0, usable), j.outOfBounds(true), j.largestSizes())
}

func (j jobWords) largestSizes() prose.Text {
	var sizes, useless []prose.Text
	for _, r := range j.LargestNow.Resources() {
		if j.LargestNow[r] == 0 {
			useless = append(useless, prose.Plainly(r))
		} else {
			sizes = append(sizes, prose.Sayf("`%s: %s`", key(j.Settings[r]), r.Unit().Literal(j.LargestNow[r])))
		}
	}
	if len(useless) > 0 {
		sizes = append(sizes, "no size of "+prose.Listed(useless, "or"))
	}
	if len(sizes) == 0 {
		return ""
	}
	return prose.Sayf("The most that would start now in its place, with the rest unchanged: %s.", prose.Listed(sizes, "or"))
}

// tenantTable names other namespaces only to a reviewer.
func (j jobWords) tenantTable(m *prose.Message, reviewer bool) {
	const most = 5
	var rows [][]prose.Text
	var others quota.Amount
	for _, t := range j.Tenants {
		if t.Holder == j.Job.Namespace || reviewer && len(rows) < most {
			rows = append(rows, []prose.Text{prose.Plainly(t.Holder), prose.Size(j.Focus, t.Used)})
		} else {
			others += t.Used
		}
	}
	if others > 0 {
		rows = append(rows, []prose.Text{"all others", prose.Size(j.Focus, others)})
	}
	m.Table([]prose.Text{"Namespace", prose.Sayf("Reserved %s", j.Focus)}, rows)
}
