package htcondor

import (
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

func (v jobView) remedies() []prose.Text {
	return prose.Each(v.Remedies, func(r condor.Remedy) prose.Text {
		if len(r.Changes) == 0 {
			return prose.Joined([]prose.Text{v.ownRemedy(r), v.left(r)}, " ")
		}
		return prose.Joined([]prose.Text{
			"An admin can " + v.aim(r) + ".",
			v.cost(r),
			v.left(r),
			prose.Detail(prose.Sayf("It is set on %s, and undone by reverting it.", hostsOf(r.Changes))),
			prose.When(!v.Planned, v.askFor(r)),
		}, " ")
	})
}

func (v jobView) askFor(r condor.Remedy) prose.Text {
	return prose.Sayf("%s `/request %s fix=%s`", prose.Shorter("Ask:", "To ask for it:"), prose.QuoteName(v.Subject), r.Kind)
}

// client is a command of HTCondor's on the job.
func (v jobView) client(program string, args ...string) prose.Text {
	words := []string{program}
	if v.Several {
		words = append(words, "-name", prose.Quote(v.Job.Schedd))
	}
	words = append(words, v.Job.ID)
	for _, arg := range args {
		words = append(words, prose.Quote(arg))
	}
	return prose.Sayf("`%s`", strings.Join(words, " "))
}

func (v jobView) ownRemedy(r condor.Remedy) prose.Text {
	commands := prose.Each(r.Edits, func(e condor.Edit) prose.Text { return v.client("condor_qedit", e.Attribute, e.Value) })
	edits := prose.Joined(commands, " and ")
	amounts := prose.Each(r.Sizes.Resources(), func(of quota.Resource) prose.Text { return inOwnUnitOf(of, r.Sizes[of]) })
	sizes := prose.Listed(amounts, "and")
	var what prose.Text
	c := v.Clause
	switch {
	case r.Kind == condor.Release:
		lead := prose.Either(v.Hold.Voluntary(), "To let it run", "Mend the cause, or it will be held again; then release it")
		what = prose.Sayf("%s: %s", lead, v.client("condor_release"))
	case r.Kind == condor.Enlarge:
		what = prose.Sayf("Give it %s, and release it: %s and then %s", sizes, edits, v.client("condor_release"))
	case r.Kind == condor.Shrink:
		what = prose.Sayf("If it can do with %s: %s", sizes, edits)
	case c.Rule == condor.Start:
		what = prose.Sayf("If you are entitled to those machines, say so in the job: %s", edits)
	case c.Likely != "":
		what = prose.Sayf("If you meant `%s`: %s", c.Likely, edits)
	case c.NoRestart:
		what = prose.Sayf("If it is safe to run it again from the start, submit it anew, or take that requirement out: %s", edits)
	default:
		what = prose.Sayf("If it can do without that requirement: %s", edits)
	}
	return what + "\n" + v.beyondThisJob(r)
}

// beyondThisJob says how to give the rest of its cluster, and later submissions, the same remedy.
func (v jobView) beyondThisJob(r condor.Remedy) prose.Text {
	var sentences []prose.Text
	if v.Alike > 0 {
		cluster, _, _ := strings.Cut(v.Job.ID, ".")
		others := prose.Either(v.Alike == 1, "other job", prose.Number(v.Alike)+" other jobs")
		sentences = append(sentences, prose.Sayf("For the %s of its cluster too, write %s in place of %s.", others, cluster, v.Job.ID))
	}
	if len(r.Edits) > 0 && (v.Clause == nil || !v.Clause.NoRestart) {
		sentences = append(sentences, prose.Spare("Change the submit file as well, for next time."))
	}
	return prose.Joined(sentences, " ")
}

// left says what a remedy leaves unsolved.
func (v jobView) left(r condor.Remedy) prose.Text {
	switch {
	case len(r.Left) == 0 && len(r.Changes) > 0:
		return ""
	case v.Undecided != "" || len(v.Trial.Machines) == 0:
		return "I cannot tell whether it would then start."
	case len(r.Left) == 0:
		return "There is room for it then."
	}
	state := prose.Either(quota.VerdictOf(r.Left) == quota.Blocked, "still be stuck, waiting", "then still wait")
	wall := answer.WaitingForWall(r.Left[0].Cause, r.Left[0].Resource)
	return prose.Sayf("It would %s %s.", state, strings.ReplaceAll(string(wall), "worker", "machine"))
}

// aim is a clause that starts with a verb.
func (v jobView) aim(r condor.Remedy) prose.Text {
	last := r.Changes[len(r.Changes)-1]
	switch r.Kind {
	case condor.MoveQuota:
		return prose.Sayf("raise the quota of %s from %s to %s", r.Grants[0].Group, charged(v.Sight, r.Grants[0].Old), charged(v.Sight, r.Grants[0].New))
	case condor.Lend:
		return prose.Sayf("let %s borrow the quota that other groups leave unused", strings.TrimPrefix(last.Name, "GROUP_ACCEPT_SURPLUS_"))
	case condor.RaiseLimit:
		return prose.Sayf("raise `%s`%s to %s", last.Name, prose.When(last.From != "", prose.Sayf(" from %s", last.From)), last.To)
	case condor.Preempt:
		p := v.Contest.Preemption
		var steps []prose.Text
		if p.Likely != "" {
			steps = append(steps, prose.Sayf("write `%s` in the preemption rule", p.Likely))
		}
		if p.Off {
			steps = append(steps, "switch preemption on")
		}
		if p.TooSmall {
			steps = append(steps, prose.Sayf("let one job displace several (`ALLOW_PSLOT_PREEMPTION`)"))
		}
		return prose.Listed(steps, "and")
	case condor.ShortenClaims:
		return prose.Sayf("set `CLAIM_WORKLIFE` to %s seconds%s", last.To, prose.Detail(", so that slots come back to be handed out by priority"))
	case condor.StopRegrouping:
		return prose.Sayf("switch `GROUP_AUTOREGROUP` off%s", prose.Detail(", so that no group is given room beyond its quota"))
	default:
		return drainAim(r.Drain)
	}
}

func drainAim(p condor.DrainPlan) prose.Text {
	take := prose.Either(p.AtOnce == 1, "takes", "take")
	room := coresAndMemory(quota.Amounts{quota.CPU: p.Cores, quota.Memory: p.Memory})
	return prose.Shorter(prose.Sayf("drain machines, %s at a time", prose.Number(p.AtOnce)),
		prose.Sayf("drain machines: %s at a time %s no new job until %s are free, and that room is then kept for large jobs for %s",
			prose.Number(p.AtOnce), take, room, prose.Duration(p.Gap)))
}

func (v jobView) losses(losses []condor.Loss) prose.Text {
	var named []prose.Text
	var others condor.Loss
	words := func(l condor.Loss, whose prose.Text) prose.Text {
		stranded := prose.When(l.Stranded > 0, prose.Sayf(" (%s could never restart)", prose.Number(l.Stranded)))
		return prose.Sayf("%s of %s%s", prose.Counted(l.Jobs, "job"), whose, stranded)
	}
	for _, l := range losses {
		if v.mayName(l.User) {
			named = append(named, words(l, prose.Plainly(l.User)))
		} else {
			others.Jobs += l.Jobs
			others.Stranded += l.Stranded
		}
	}
	if others.Jobs > 0 {
		named = append(named, words(others, "other users"))
	}
	return prose.Listed(named, "and")
}

// cost is whole sentences.
func (v jobView) cost(r condor.Remedy) prose.Text {
	switch r.Kind {
	case condor.MoveQuota:
		return v.quotaCost(r.Grants)
	case condor.Lend:
		return prose.Shorter("Nobody is evicted, so lenders wait to get their cores back.",
			"Nobody is evicted, so a group that wants its cores back has to wait for the borrowing jobs to end.")
	case condor.RaiseLimit:
		return "Nobody is evicted. That is right only if there really are so many of what it counts, or jobs will fail for lack of them."
	case condor.Preempt:
		evicted := v.losses(r.Evicts) + prose.When(v.Contest.Preemption.Later, ", once the rule's time is up")
		return prose.Shorter(prose.Sayf("It would evict %s, and puts at risk %s.", evicted, v.losses(r.Exposes)),
			prose.Sayf("For this job it would evict %s, and an evicted job loses its work so far. The rule holds for everyone: with those who wait now, it puts at risk %s.",
				evicted, v.losses(r.Exposes)))
	case condor.ShortenClaims:
		return "Nobody is evicted" + prose.Detail(", so it helps only as running jobs end, and a slot then stands idle for up to a minute between jobs") + "."
	case condor.StopRegrouping:
		return prose.Sayf("%s leaves about %s idle.", prose.Shorter("It", "Nobody is evicted, but it helps only as running jobs end, and with today's queues it"),
			charged(v.Sight, r.Idle.RoundUp(quota.Core)))
	default:
		return prose.Joined([]prose.Text{
			drainCost(r.Drain),
			prose.Either(len(r.Evicts) == 0, prose.Spare("No job that runs now would be."), prose.Sayf("A drain could evict %s.", v.losses(r.Evicts))),
			prose.When(r.Retires(), prose.Detail(retirementCost)),
			prose.When(r.Retires() && v.Contest.Preemption.Intended, "That would all but end this pool's preemption."),
			prose.When(r.Drain.Unaimed, "Machines that this job cannot use would be drained too, as they are too many to name."),
			prose.When(r.Stranded > 0, prose.Sayf("Of the running jobs, %s could never restart if evicted.", prose.Number(r.Stranded))),
		}, " ")
	}
}

// quotaCost says who gives up the cores. The first grant is the asker's.
func (v jobView) quotaCost(grants []condor.Grant) prose.Text {
	var sentences []prose.Text
	for _, g := range grants[1:] {
		wanted := prose.Either(g.Wanted == 0, "none", charged(v.Sight, g.Wanted))
		taken := prose.Sayf("That takes %s from %s, which keeps %s and asks for %s now.",
			charged(v.Sight, g.Old-g.New), v.holder(g.Group), charged(v.Sight, g.New), wanted)
		sentences = append(sentences, taken)
	}
	if len(grants) == 1 {
		sentences = append(sentences, "That much is given to no group.")
	}
	sentences = append(sentences, prose.Shorter("Nobody is evicted.", "The quotas add up to no more than there is, and nobody is evicted."))
	return prose.Joined(sentences, " ")
}

const retirementCost prose.Text = "That time also holds back every other eviction, and a graceful shutdown."

func drainCost(p condor.DrainPlan) prose.Text {
	return prose.Sayf("Up to %s stand idle%s. A job is evicted only after%s %s.",
		cores(max(p.MostIdle, p.Idle)), prose.Detail(" meanwhile"), prose.Detail(" it has run for"), prose.Duration(p.Retirement))
}
