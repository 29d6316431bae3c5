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
	if len(v.Others) > 0 {
		others := prose.Each(v.Others, prose.Plainly)
		m.Say(prose.Sayf("%s %s.", prose.Shorter("Also not running:", "This is the one that has waited longest. Also not running, each with its own answer:"),
			prose.Listed(others, "and")))
	}
	footer := append(v.caveats(), answer.AsOf(v.AsOf))
	if !v.Details && !v.Planned && len(v.Blockers) > 0 {
		footer = append(footer, prose.Detail(prose.Sayf("For the sums: `/why %s details`", prose.QuoteName(v.Name))))
	}
	m.Say(footer...)
	if v.Details || v.has(quota.NoRoomNow) {
		m.Image = answer.ChartOf(v.job(), v.Focus, v.Trial.Demand[v.Focus], v.Past, v.Outlook, answer.ChartOptions{})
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
	return prose.Either(v.mayName(scope), prose.Plainly(scope), "someone else")
}

func (v jobView) mayName(scope quota.Scope) bool {
	isOwn := scope == v.Job.Account || scope == v.Job.Scope()
	return isOwn || v.Sees != nil && v.Sees(scope)
}

// walls has one blocker for each thing to be told: all shortages of one cause are one, with what is behind them.
func (v jobView) walls() []quota.Blocker {
	var walls []quota.Blocker
	for _, b := range v.Blockers {
		sameCause := func(w quota.Blocker) bool { return w.Cause == b.Cause }
		repeated := b.Placement() && slices.ContainsFunc(walls, sameCause)
		if b.Cause != quota.Policy && !repeated {
			walls = append(walls, b)
		}
	}
	// What would stop it in an empty pool matters most.
	slices.SortStableFunc(walls, lastingFirst)
	return walls
}

func lastingFirst(a, b quota.Blocker) int {
	switch {
	case a.Lasting == b.Lasting:
		return 0
	case a.Lasting:
		return -1
	default:
		return 1
	}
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
	case v.Verdict == quota.Running && v.Job.Status == condor.Suspended:
		return prose.Sayf("%s has started%s, but is suspended. If a person did that, `condor_continue %s` lets it go on; otherwise the machine's own rules decide.",
			v.job(), prose.When(v.Machine != "", prose.Sayf(" on %s", v.Machine)), v.Job.ID)
	case v.Verdict == quota.Running:
		return prose.Sayf("%s is not stuck: it is running%s.", v.job(), prose.When(v.Machine != "", prose.Sayf(" on %s", v.Machine)))
	case v.Verdict == quota.Ended:
		return prose.Sayf("%s has ended: %s.", v.job(), prose.Either(v.Job.Status == condor.Removed, "it was removed", "it ran to its end"))
	case v.Hold != nil:
		return prose.Joined([]prose.Text{prose.Sayf("%s is on hold: %s.", v.job(), v.hold()), afterRelease(walls)}, " ")
	case len(walls) > 0:
		state := prose.Either(v.Planned, "would wait", "is waiting")
		if v.Verdict == quota.Blocked {
			state = prose.Either(v.Planned, "could never start", "cannot start")
		}
		return prose.Sayf("%s %s: %s.%s", v.job(), state, v.wall(walls[0]), prose.When(len(walls) > 1, " More is in its way too."))
	case v.Elsewhere:
		return prose.Sayf("I cannot tell what holds job %s back: I do not model how jobs of its universe are placed.", v.Name)
	case v.Undecided != "":
		return prose.Sayf("I cannot tell whether job %s can run: that depends on %s, which I cannot work out.", v.Name, v.Undecided)
	case v.NoNegotiator:
		return prose.Sayf("Job %s has room, but the negotiator, which hands room out, gives me no answer. If it is down, no job starts until an admin brings it back.", v.Name)
	case v.FalseStarts > 1:
		return prose.Sayf("Job %s has room, but has been given a machine %s without getting to run. Its log file says why.",
			v.Name, prose.Counted(v.FalseStarts, "time"))
	case v.Verdict == quota.Unknown:
		return prose.Sayf("I cannot tell what holds job %s back: I see no machines in the pool.", v.Name)
	default:
		return prose.Sayf("%s %s nothing that I can check is in its way now.",
			v.job(), prose.Either(v.Planned, "would have room:", "is waiting, but"))
	}
}

func (v jobView) explain(m *prose.Message) {
	walls := v.walls()
	switch {
	case v.Verdict == quota.Running || v.Verdict == quota.Ended:
		return
	case len(walls) == 0 && v.Verdict == quota.Waiting:
		withRoom := slices.DeleteFunc(v.Trial.Eligible(), func(m quota.Machine) bool { return !m.Free.Covers(v.Trial.Demand) })
		m.Say(prose.Sayf("Room for it is free on %s. HTCondor hands out room about once a minute, so it should start then, unless jobs that are served first take that room.",
			prose.Counted(len(withRoom), "machine")))
	case len(walls) == 1:
		m.Say(v.background(walls[0]))
	default:
		m.List(prose.Bullets, prose.Each(walls, func(b quota.Blocker) prose.Text {
			wall := prose.Sentence(v.wall(b))
			if b == walls[0] { // the headline has it
				wall = prose.Detail(wall)
			}
			return prose.Joined([]prose.Text{wall, v.background(b)}, " ")
		})...)
	}
	if v.Contest != nil {
		m.List(prose.Bullets, v.contest()...)
		m.Say(v.moreQuota())
	}
	if v.Outlook != nil && v.has(quota.NoRoomNow) {
		m.Say(answer.HowItFared(*v.Outlook, v.Focus, v.Trial.Demand[v.Focus], false)...)
	}
	hasUsedItsStart := v.Clause != nil && v.Clause.NoRestart
	if v.OneStart && !hasUsedItsStart {
		m.Say(prose.Shorter("Careful: it may start only once; if evicted, it can never run again.",
			"Careful: its requirements let it start only once. If it is ever evicted, it can never run again."))
	}
}

// moreQuota is for a job that waits for room.
func (v jobView) moreQuota() prose.Text {
	g := v.Group
	switch {
	case v.has(quota.OverQuota) || slices.Contains(v.Gaps, condor.NoAccounting):
		return ""
	case g != nil && g.Used < g.Quota:
		return prose.Sayf("More quota would not help: %s uses %s of its quota of %s.",
			g.Name, prose.Either(g.Used == 0, "none", charged(v.Sight, g.Used)), charged(v.Sight, g.Quota))
	default:
		return prose.Spare("No quota is in its way.")
	}
}

func (v jobView) caveats() []prose.Text {
	if v.Verdict == quota.Running || v.Verdict == quota.Ended {
		return nil
	}
	undecided := prose.Sayf("Whether a machine would then take it depends on %s, which I cannot work out.", v.Undecided)
	caveats := append(troubles(v.Sight), prose.When(v.Undecided != "" && len(v.Blockers) > 0, undecided))
	for _, gap := range v.Gaps {
		caveats = append(caveats, gapWords[gap])
	}
	return caveats
}

var gapWords = map[condor.Gap]prose.Text{
	condor.NoSlots:      "Without the machines, room and requirements are unchecked.",
	condor.NoAccounting: "I have no priorities or quotas of this pool, so those are unchecked.",
	condor.NoConfig:     "I do not have the pool's settings, so limits and preemption are unchecked, and I propose no setting.",
}

func troubles(s condor.Sight) []prose.Text {
	sentences := prose.Each(s.Troubles, func(trouble string) prose.Text { return prose.Sentence(prose.Plainly(trouble)) })
	if s.Weighted {
		sentences = append(sentences, "This pool counts quotas and their use in units of its `SLOT_WEIGHT`, not in cores.")
	}
	return sentences
}
