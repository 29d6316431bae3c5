package notify

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// CondorView is the diagnosis of a job in an HTCondor pool, and how much of it to show.
type CondorView struct {
	condor.Diagnosis
	Subject string // what a request for it would name
	Details bool
	Planned bool                   // it is of other sizes than the job has
	Sees    func(quota.Scope) bool // whether another group or user may be named
	Alike   int                    // other jobs of its cluster in the same state
	Others  []string               // one job of each further cluster that was asked about
}

// CondorJob answers "why is this job not running?".
func CondorJob(v CondorView) Message {
	m := message(v.headline())
	m.say(staleSince(v.Lost, v.AsOf))
	v.explain(&m)
	m.steps(v.remedies()...)
	if v.Details {
		m = m.Then(v.sums())
	}
	m.say(when(len(v.Others) > 0, sayf("This is the one that has waited longest. Also not running, each with its own answer: %s.", listed(each(v.Others, name), "and"))))
	m.say(append(v.caveats(), asOf(v.AsOf), when(!v.Details && !v.Planned && len(v.Blockers) > 0, sayf("For the sums: `/why %s details`", word(v.Name))))...)
	if v.Details || v.has(quota.NoRoomNow) {
		m.Image = chartOf(v.job(), v.Focus, v.Trial.Demand[v.Focus], v.Past, v.Outlook, false)
	}
	return m
}

func (v CondorView) job() Text {
	return either(v.Planned, sayf("With those sizes, job %s", v.Name), sayf("Job %s", v.Name))
}

func (v CondorView) has(causes ...quota.Cause) bool {
	return slices.ContainsFunc(v.Blockers, func(b quota.Blocker) bool { return slices.Contains(causes, b.Cause) })
}

// holder names a group or a user, unless the reader may not know of them.
func (v CondorView) holder(scope quota.Scope) Text {
	isOwn := scope == v.Job.Account || scope == v.Job.Scope()
	return either(isOwn || v.Sees != nil && v.Sees(scope), name(scope), "someone else")
}

// inOwnUnit writes memory as a submit file does.
func inOwnUnit(r quota.Resource, a quota.Amount) Text {
	if r == quota.Memory {
		return number(a/quota.MiB) + " MB"
	} else if r == condor.Disk && a < quota.MiB {
		return number(a/quota.KiB) + " KB"
	}
	return size(r, a)
}

func inOwnUnitOf(r quota.Resource, a quota.Amount) Text {
	return either(r == quota.Memory, inOwnUnit(r, a)+" of memory", sizeOf(r, a))
}

func cores(a quota.Amount) Text {
	const many = 100 * quota.Core // a fraction of one says nothing then
	if a >= many {
		return number((a+quota.Core/2)/quota.Core) + " cores"
	}
	return size(quota.CPU, (a + quota.Core/200).RoundDown(quota.Core/100))
}

func coresAndMemory(a quota.Amounts) Text {
	return cores(a[quota.CPU]) + when(a[quota.Memory] > 0, " and "+inOwnUnit(quota.Memory, a[quota.Memory]))
}

// expression shows one of HTCondor's, cut to a length that can be read.
func expression(text string) Text {
	const longest = 300
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return sayf("`%s`", text)
}

// walls has one blocker for each thing to be told: all shortages of one cause are one, with what is behind them.
func (v CondorView) walls() (walls []quota.Blocker) {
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
func afterRelease(walls []quota.Blocker) Text {
	switch {
	case len(walls) <= 1:
		return ""
	case slices.ContainsFunc(walls, func(b quota.Blocker) bool { return b.Cause != quota.Held && b.Cause != quota.NoRoomNow }):
		return "Releasing it would not be enough."
	default:
		return "Once it is released, it has to wait for room."
	}
}

func (v CondorView) headline() Text {
	walls := v.walls()
	switch {
	case v.Verdict == quota.Running:
		return sayf("%s is not stuck: it is running%s.", v.job(), when(v.Machine != "", sayf(" on %s", v.Machine)))
	case v.Verdict == quota.Ended:
		return sayf("%s has ended: %s.", v.job(), either(v.Job.Status == condor.Removed, "it was removed", "it ran to its end"))
	case v.Hold != nil:
		return joined([]Text{sayf("%s is on hold: %s.", v.job(), v.hold()), afterRelease(walls)}, " ")
	case len(walls) > 0:
		state := either(v.Verdict == quota.Blocked, either(v.Planned, "could never start", "cannot start"), either(v.Planned, "would wait", "is waiting"))
		return sayf("%s %s: %s.%s", v.job(), state, v.wall(walls[0]), when(len(walls) > 1, " More is in its way too."))
	case v.Elsewhere:
		return sayf("I cannot tell what holds job %s back: I do not model how jobs of its universe are placed.", v.Name)
	case v.Undecided != "":
		return sayf("I cannot tell whether job %s can run: that depends on %s, which I cannot work out.", v.Name, v.Undecided)
	case v.NoNegotiator:
		return sayf("Job %s has room, but the negotiator, which hands room out, gives me no answer. If it is down, no job starts until an admin brings it back.", v.Name)
	case v.FalseStarts > 1:
		return sayf("Job %s has room, but has been given a machine %s without getting to run. Its log file says why.", v.Name, counted(v.FalseStarts, "time"))
	case v.Verdict == quota.Unknown:
		return sayf("I cannot tell what holds job %s back: I see no machines in the pool.", v.Name)
	default:
		return sayf("%s %s nothing that I can check is in its way now.", v.job(), either(v.Planned, "would have room:", "is waiting, but"))
	}
}

func (v CondorView) explain(m *Message) {
	walls := v.walls()
	switch {
	case v.Verdict == quota.Running || v.Verdict == quota.Ended:
		return
	case len(walls) == 0 && v.Verdict == quota.Waiting:
		m.say(sayf("Room for it is free on %s. HTCondor hands out room about once a minute, so it should start then, unless jobs that are served first take that room.",
			counted(len(slices.DeleteFunc(v.Trial.Eligible(), func(m quota.Machine) bool { return !m.Free.Covers(v.Trial.Demand) })), "machine")))
	case len(walls) == 1:
		m.say(v.background(walls[0]))
	default:
		m.list(Bullets, each(walls, func(b quota.Blocker) Text { return joined([]Text{sentence(v.wall(b)), v.background(b)}, " ") })...)
	}
	if v.Contest != nil {
		m.list(Bullets, v.contest()...)
		m.say(v.moreQuota())
	}
	if v.Outlook != nil && v.has(quota.NoRoomNow) {
		m.say(fared(*v.Outlook, v.Focus, v.Trial.Demand[v.Focus], false)...)
	}
	m.say(when(v.OneStart && (v.Clause == nil || !v.Clause.NoRestart), "Careful: its requirements let it start only once. If it is ever evicted, it can never run again."))
}

// moreQuota is for a job that waits for room.
func (v CondorView) moreQuota() Text {
	switch g := v.Group; {
	case v.has(quota.OverQuota) || slices.Contains(v.Gaps, condor.NoAccounting):
		return ""
	case g != nil && g.Used < g.Quota:
		return sayf("More quota would not help: %s uses %s of its quota of %s.", g.Name, either(g.Used == 0, "none", cores(g.Used)), cores(g.Quota))
	default:
		return "No quota is in its way."
	}
}

func (v CondorView) caveats() []Text {
	if v.Verdict == quota.Running || v.Verdict == quota.Ended {
		return nil
	}
	caveats := append(troubles(v.Sight), when(v.Undecided != "" && len(v.Blockers) > 0, sayf("Whether a machine would then take it depends on %s, which I cannot work out.", v.Undecided)))
	for _, gap := range v.Gaps {
		caveats = append(caveats, map[condor.Gap]Text{
			condor.NoSlots:      "Without the machines, room and requirements are unchecked.",
			condor.NoAccounting: "I have no priorities or quotas of this pool, so those are unchecked.",
			condor.NoConfig:     "I do not have the pool's settings, so limits and preemption are unchecked, and I propose no setting.",
		}[gap])
	}
	return caveats
}

func troubles(s condor.Sight) []Text {
	return each(s.Troubles, func(trouble string) Text { return sentence(name(trouble)) })
}

// CondorSums shows the room and the holders behind a diagnosis.
func CondorSums(v CondorView) Message {
	return message(sayf("The sums for job %s.", v.Name)).Then(v.sums())
}

func (v CondorView) sums() (m Message) {
	const most = 5
	var checks, barred, holders [][]Text
	for _, c := range v.Trial.Checks {
		if c.Test == quota.AtMost && (c.Rule != condor.Concurrency || c.Limit < condor.NoLimit) {
			checks = append(checks, []Text{sayf("%s %s", c.Rule, c.Name), size(c.Resource, c.Used), size(c.Resource, c.Limit), either(c.Passes(), "passes", "FAILS")})
		}
	}
	m.table([]Text{"Check", "In use", "Limit", ""}, checks)
	resources, roomiest := v.Trial.Demand.Resources(), v.Trial.Roomiest(v.Focus)
	row := func(label Text, amounts quota.Amounts) []Text {
		return append([]Text{label}, each(resources, func(r quota.Resource) Text { return inOwnUnit(r, amounts[r]) })...)
	}
	room := [][]Text{row("needed on one machine", v.Trial.Demand)}
	for _, machine := range roomiest[:min(len(roomiest), most)] {
		room = append(room, row(sayf("free on %s", machine.ID), machine.Free))
	}
	if len(resources) > 0 {
		m.table(append([]Text{"Room"}, each(resources, name)...), room)
		m.say(sayf("The job may use %s of the %s.", number(len(roomiest)), counted(len(v.Trial.Machines), "machine")))
	}
	for _, g := range v.Trial.Barred() {
		if len(barred) < most {
			barred = append(barred, []Text{number(g.Machines), name(g.Rule), expression(g.Detail)})
		}
	}
	m.table([]Text{"Machines", "Kept off by", "Clause"}, barred)
	if c := v.Contest; c != nil {
		for _, h := range c.Holders[:min(len(c.Holders), most)] {
			holders = append(holders, []Text{v.holder(h.Holder), cores(h.Used), tenths(h.Share)})
		}
		m.table([]Text{"Holds those machines", "In use", "Share"}, holders)
		m.say(sayf("Its owner's priority is %.1f, where lower is better. Users with waiting jobs who are served before them: %s.", c.Priority, number(c.Ahead)))
	}
	return m
}

// tenths is a share to one decimal.
func tenths(s quota.Share) Text { return sayf("%.1f%%", float64(s)/float64(quota.Percent)) }

// CondorReport is CondorJob for programs.
func CondorReport(v CondorView) Report {
	r := newReport(v.Name, v.Verdict, v.headline(), v.remedies())
	r.AsOf, r.Stale = v.AsOf, v.Lost != ""
	for _, b := range v.Blockers {
		blocker := blockerOf(b)
		if b.Cause == quota.OverQuota && b.Rule != condor.Concurrency && b.Test == quota.AtMost {
			asked := v.Trial.Demand[quota.CPU]
			blocker.Asked = figure(b.Resource, &asked)
		}
		r.Blockers = append(r.Blockers, blocker)
	}
	r.addLargest(v.LargestNow)
	r.addCaveats(append(v.caveats(), staleSince(v.Lost, v.AsOf)))
	if v.Outlook != nil {
		r.History = historyOf(*v.Outlook, v.Focus)
	}
	return r
}
