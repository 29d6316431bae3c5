package htcondor

import (
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// jobView is the diagnosis of a job in an HTCondor pool, and how much of it to show.
type jobView struct {
	condor.Diagnosis
	Subject string // what a request for it would name
	Details bool
	Planned bool                   // it is of other sizes than the job has
	Sees    func(quota.Scope) bool // whether another group or user may be named
	Alike   int                    // other jobs of its cluster in the same state
	Others  []string               // one job of each further cluster that was asked about
}

// jobAnswer answers "why is this job not running?".
func jobAnswer(v jobView) prose.Message {
	m := prose.New(v.headline())
	m.Say(answer.StaleSince(v.Lost, v.AsOf))
	v.explain(&m)
	m.Steps(v.remedies()...)
	if v.Details {
		m = m.Then(v.sums())
	}
	m.Say(prose.When(len(v.Others) > 0, prose.Sayf("This is the one that has waited longest. Also not running, each with its own answer: %s.", prose.Listed(prose.Each(v.Others, prose.Plainly), "and"))))
	m.Say(append(v.caveats(), answer.AsOf(v.AsOf), prose.When(!v.Details && !v.Planned && len(v.Blockers) > 0, prose.Sayf("For the sums: `/why %s details`", prose.QuoteName(v.Name))))...)
	if v.Details || v.has(quota.NoRoomNow) {
		m.Image = answer.ChartOf(v.job(), v.Focus, v.Trial.Demand[v.Focus], v.Past, v.Outlook, false)
	}
	return m
}

func (v jobView) job() prose.Text {
	return prose.Either(v.Planned, prose.Sayf("With those sizes, job %s", v.Name), prose.Sayf("Job %s", v.Name))
}

func (v jobView) has(causes ...quota.Cause) bool {
	return slices.ContainsFunc(v.Blockers, func(b quota.Blocker) bool { return slices.Contains(causes, b.Cause) })
}

// holder names a group or a user, unless the reader may not know of them.
func (v jobView) holder(scope quota.Scope) prose.Text {
	isOwn := scope == v.Job.Account || scope == v.Job.Scope()
	return prose.Either(isOwn || v.Sees != nil && v.Sees(scope), prose.Plainly(scope), "someone else")
}

// inOwnUnit writes memory as a submit file does.
func inOwnUnit(r quota.Resource, a quota.Amount) prose.Text {
	if r == quota.Memory {
		return prose.Number(a/quota.MiB) + " MB"
	} else if r == condor.Disk && a < quota.MiB {
		return prose.Number(a/quota.KiB) + " KB"
	}
	return prose.Size(r, a)
}

func inOwnUnitOf(r quota.Resource, a quota.Amount) prose.Text {
	return prose.Either(r == quota.Memory, inOwnUnit(r, a)+" of memory", prose.SizeOf(r, a))
}

func cores(a quota.Amount) prose.Text {
	const many = 100 * quota.Core // a fraction of one says nothing then
	if a >= many {
		return prose.Number((a+quota.Core/2)/quota.Core) + " cores"
	}
	return prose.Size(quota.CPU, (a + quota.Core/200).RoundDown(quota.Core/100))
}

func coresAndMemory(a quota.Amounts) prose.Text {
	return cores(a[quota.CPU]) + prose.When(a[quota.Memory] > 0, " and "+inOwnUnit(quota.Memory, a[quota.Memory]))
}

// walls has one blocker for each thing to be told: all shortages of one cause are one, with what is behind them.
func (v jobView) walls() (walls []quota.Blocker) {
	for _, b := range v.Blockers {
		if b.Cause != quota.Policy && (!b.Placement() || !slices.ContainsFunc(walls, func(w quota.Blocker) bool { return w.Cause == b.Cause })) {
			walls = append(walls, b)
		}
	}
	// What would stop it in an empty pool matters most.
	slices.SortStableFunc(walls, func(a, b quota.Blocker) int {
		return map[bool]int{true: 1}[b.Lasting] - map[bool]int{true: 1}[a.Lasting]
	})
	return walls
}

// afterRelease tells of the walls behind a hold.
func afterRelease(walls []quota.Blocker) prose.Text {
	switch {
	case len(walls) <= 1:
		return ""
	case slices.ContainsFunc(walls, func(b quota.Blocker) bool { return b.Cause != quota.Held && b.Cause != quota.NoRoomNow }):
		return "Releasing it would not be enough."
	default:
		return "Once it is released, it has to wait for room."
	}
}

func (v jobView) headline() prose.Text {
	walls := v.walls()
	switch {
	case v.Verdict == quota.Running:
		return prose.Sayf("%s is not stuck: it is running%s.", v.job(), prose.When(v.Machine != "", prose.Sayf(" on %s", v.Machine)))
	case v.Verdict == quota.Ended:
		return prose.Sayf("%s has ended: %s.", v.job(), prose.Either(v.Job.Status == condor.Removed, "it was removed", "it ran to its end"))
	case v.Hold != nil:
		return prose.Joined([]prose.Text{prose.Sayf("%s is on hold: %s.", v.job(), v.hold()), afterRelease(walls)}, " ")
	case len(walls) > 0:
		state := prose.Either(v.Verdict == quota.Blocked, prose.Either(v.Planned, "could never start", "cannot start"), prose.Either(v.Planned, "would wait", "is waiting"))
		return prose.Sayf("%s %s: %s.%s", v.job(), state, v.wall(walls[0]), prose.When(len(walls) > 1, " More is in its way too."))
	case v.Elsewhere:
		return prose.Sayf("I cannot tell what holds job %s back: I do not model how jobs of its universe are placed.", v.Name)
	case v.Undecided != "":
		return prose.Sayf("I cannot tell whether job %s can run: that depends on %s, which I cannot work out.", v.Name, v.Undecided)
	case v.NoNegotiator:
		return prose.Sayf("Job %s has room, but the negotiator, which hands room out, gives me no answer. If it is down, no job starts until an admin brings it back.", v.Name)
	case v.FalseStarts > 1:
		return prose.Sayf("Job %s has room, but has been given a machine %s without getting to run. Its log file says why.", v.Name, prose.Counted(v.FalseStarts, "time"))
	case v.Verdict == quota.Unknown:
		return prose.Sayf("I cannot tell what holds job %s back: I see no machines in the pool.", v.Name)
	default:
		return prose.Sayf("%s %s nothing that I can check is in its way now.", v.job(), prose.Either(v.Planned, "would have room:", "is waiting, but"))
	}
}

func (v jobView) explain(m *prose.Message) {
	walls := v.walls()
	switch {
	case v.Verdict == quota.Running || v.Verdict == quota.Ended:
		return
	case len(walls) == 0 && v.Verdict == quota.Waiting:
		m.Say(prose.Sayf("Room for it is free on %s. HTCondor hands out room about once a minute, so it should start then, unless jobs that are served first take that room.",
			prose.Counted(len(slices.DeleteFunc(v.Trial.Eligible(), func(m quota.Machine) bool { return !m.Free.Covers(v.Trial.Demand) })), "machine")))
	case len(walls) == 1:
		m.Say(v.background(walls[0]))
	default:
		m.List(prose.Bullets, prose.Each(walls, func(b quota.Blocker) prose.Text {
			return prose.Joined([]prose.Text{prose.Sentence(v.wall(b)), v.background(b)}, " ")
		})...)
	}
	if v.Contest != nil {
		m.List(prose.Bullets, v.contest()...)
		m.Say(v.moreQuota())
	}
	if v.Outlook != nil && v.has(quota.NoRoomNow) {
		m.Say(answer.HowItFared(*v.Outlook, v.Focus, v.Trial.Demand[v.Focus], false)...)
	}
	m.Say(prose.When(v.OneStart && (v.Clause == nil || !v.Clause.NoRestart), "Careful: its requirements let it start only once. If it is ever evicted, it can never run again."))
}

// moreQuota is for a job that waits for room.
func (v jobView) moreQuota() prose.Text {
	switch g := v.Group; {
	case v.has(quota.OverQuota) || slices.Contains(v.Gaps, condor.NoAccounting):
		return ""
	case g != nil && g.Used < g.Quota:
		return prose.Sayf("More quota would not help: %s uses %s of its quota of %s.", g.Name, prose.Either(g.Used == 0, "none", cores(g.Used)), cores(g.Quota))
	default:
		return "No quota is in its way."
	}
}

func (v jobView) caveats() []prose.Text {
	if v.Verdict == quota.Running || v.Verdict == quota.Ended {
		return nil
	}
	caveats := append(troubles(v.Sight), prose.When(v.Undecided != "" && len(v.Blockers) > 0, prose.Sayf("Whether a machine would then take it depends on %s, which I cannot work out.", v.Undecided)))
	for _, gap := range v.Gaps {
		caveats = append(caveats, map[condor.Gap]prose.Text{
			condor.NoSlots:      "Without the machines, room and requirements are unchecked.",
			condor.NoAccounting: "I have no priorities or quotas of this pool, so those are unchecked.",
			condor.NoConfig:     "I do not have the pool's settings, so limits and preemption are unchecked, and I propose no setting.",
		}[gap])
	}
	return caveats
}

func troubles(s condor.Sight) []prose.Text {
	return prose.Each(s.Troubles, func(trouble string) prose.Text { return prose.Sentence(prose.Plainly(trouble)) })
}

// jobSums shows the room and the holders behind a diagnosis.
func jobSums(v jobView) prose.Message {
	return prose.New(prose.Sayf("The sums for job %s.", v.Name)).Then(v.sums())
}

func (v jobView) sums() (m prose.Message) {
	const most = 5
	var checks, barred, holders [][]prose.Text
	for _, c := range v.Trial.Checks {
		if c.Test == quota.AtMost && (c.Rule != condor.Concurrency || c.Limit < condor.NoLimit) {
			checks = append(checks, []prose.Text{prose.Sayf("%s %s", c.Rule, c.Name), prose.Size(c.Resource, c.Used), prose.Size(c.Resource, c.Limit), prose.Either(c.Passes(), "passes", "FAILS")})
		}
	}
	m.Table([]prose.Text{"Check", "In use", "Limit", ""}, checks)
	resources, roomiest := v.Trial.Demand.Resources(), v.Trial.Roomiest(v.Focus)
	row := func(label prose.Text, amounts quota.Amounts) []prose.Text {
		return append([]prose.Text{label}, prose.Each(resources, func(r quota.Resource) prose.Text { return inOwnUnit(r, amounts[r]) })...)
	}
	room := [][]prose.Text{row("needed on one machine", v.Trial.Demand)}
	for _, machine := range roomiest[:min(len(roomiest), most)] {
		room = append(room, row(prose.Sayf("free on %s", machine.ID), machine.Free))
	}
	if len(resources) > 0 {
		m.Table(append([]prose.Text{"Room"}, prose.Each(resources, prose.Plainly)...), room)
		m.Say(prose.Sayf("The job may use %s of the %s.", prose.Number(len(roomiest)), prose.Counted(len(v.Trial.Machines), "machine")))
	}
	for _, g := range v.Trial.Barred() {
		if len(barred) < most {
			barred = append(barred, []prose.Text{prose.Number(g.Machines), prose.Plainly(g.Rule), answer.Expression(g.Detail)})
		}
	}
	m.Table([]prose.Text{"Machines", "Kept off by", "Clause"}, barred)
	if c := v.Contest; c != nil {
		for _, h := range c.Holders[:min(len(c.Holders), most)] {
			holders = append(holders, []prose.Text{v.holder(h.Holder), cores(h.Used), tenths(h.Share)})
		}
		m.Table([]prose.Text{"Holds those machines", "In use", "Share"}, holders)
		m.Say(prose.Sayf("Its owner's priority is %.1f, where lower is better. Users with waiting jobs who are served before them: %s.", c.Priority, prose.Number(c.Ahead)))
	}
	return m
}

// tenths is a share to one decimal.
func tenths(s quota.Share) prose.Text { return prose.Sayf("%.1f%%", float64(s)/float64(quota.Percent)) }

// jobReport is CondorJob for programs.
func jobReport(v jobView) answer.Report {
	r := answer.NewReport(v.Name, v.Verdict, v.headline(), v.remedies())
	r.AsOf, r.Stale = v.AsOf, v.Lost != ""
	for _, b := range v.Blockers {
		blocker := answer.BlockerOf(b)
		if b.Cause == quota.OverQuota && b.Rule != condor.Concurrency && b.Test == quota.AtMost {
			asked := v.Trial.Demand[quota.CPU]
			blocker.Asked = answer.Figure(b.Resource, &asked)
		}
		r.Blockers = append(r.Blockers, blocker)
	}
	r.AddLargest(v.LargestNow)
	r.AddCaveats(append(v.caveats(), answer.StaleSince(v.Lost, v.AsOf)))
	if v.Outlook != nil {
		r.History = answer.HistoryOf(*v.Outlook, v.Focus)
	}
	return r
}
