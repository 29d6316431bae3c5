package htcondor

import (
	"slices"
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
			"An admin can " + v.aim(r) + ".", v.cost(r), v.left(r), prose.Sayf("It is set on %s, and undone by reverting it.", hostsOf(r.Changes)),
			prose.When(!v.Planned, prose.Sayf("To ask for it: `/request %s fix=%s`", prose.QuoteName(v.Subject), r.Kind)),
		}, " ")
	})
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
	edits := prose.Joined(prose.Each(r.Edits, func(e condor.Edit) prose.Text { return v.client("condor_qedit", e.Attribute, e.Value) }), " and ")
	sizes := prose.Listed(prose.Each(r.Sizes.Resources(), func(resource quota.Resource) prose.Text { return inOwnUnitOf(resource, r.Sizes[resource]) }), "and")
	var what prose.Text
	switch c := v.Clause; {
	case r.Kind == condor.Release:
		what = prose.Sayf("%s: %s", prose.Either(v.Hold.Voluntary(), "To let it run", "Mend the cause, or it will be held again; then release it"), v.client("condor_release"))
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
	cluster, _, _ := strings.Cut(v.Job.ID, ".")
	return what + "\n" + prose.Joined([]prose.Text{
		prose.When(v.Alike > 0, prose.Sayf("For the %s of its cluster too, write %s in place of %s.", prose.Either(v.Alike == 1, "other job", prose.Number(v.Alike)+" other jobs"), cluster, v.Job.ID)),
		prose.When(len(r.Edits) > 0 && (v.Clause == nil || !v.Clause.NoRestart), "Change the submit file as well, for next time."),
	}, " ")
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
	return prose.Sayf("It would %s %s.", prose.Either(quota.VerdictOf(r.Left) == quota.Blocked, "still be stuck, waiting", "then still wait"), strings.ReplaceAll(string(answer.WaitingForWall(r.Left[0].Cause, r.Left[0].Resource)), "worker", "machine"))
}

// aim is a clause that starts with a verb.
func (v jobView) aim(r condor.Remedy) prose.Text {
	switch last := r.Changes[len(r.Changes)-1]; r.Kind {
	case condor.MoveQuota:
		return prose.Sayf("raise the quota of %s from %s to %s", r.Grants[0].Group, cores(r.Grants[0].Old), cores(r.Grants[0].New))
	case condor.Lend:
		return prose.Sayf("let %s borrow the quota that other groups leave unused", strings.TrimPrefix(last.Name, "GROUP_ACCEPT_SURPLUS_"))
	case condor.RaiseLimit:
		return prose.Sayf("raise `%s`%s to %s", last.Name, prose.When(last.From != "", prose.Sayf(" from %s", last.From)), last.To)
	case condor.Preempt:
		p := v.Contest.Preemption
		return prose.Listed(slices.DeleteFunc([]prose.Text{
			prose.When(p.Likely != "", prose.Sayf("write `%s` in the preemption rule", p.Likely)), prose.When(p.Off, "switch preemption on"), prose.When(p.TooSmall, prose.Sayf("let one job displace several (`ALLOW_PSLOT_PREEMPTION`)")),
		}, func(t prose.Text) bool { return t == "" }), "and")
	case condor.ShortenClaims:
		return prose.Sayf("set `CLAIM_WORKLIFE` to %s seconds, so that slots come back to be handed out by priority", last.To)
	case condor.StopRegrouping:
		return prose.Sayf("switch `GROUP_AUTOREGROUP` off, so that no group is given room beyond its quota")
	default:
		return drainAim(r.Drain)
	}
}

func drainAim(p condor.DrainPlan) prose.Text {
	return prose.Sayf("drain machines: %s at a time %s no new job until %s are free, and that room is then kept for large jobs for %s",
		prose.Number(p.AtOnce), prose.Either(p.AtOnce == 1, "takes", "take"), coresAndMemory(quota.Amounts{quota.CPU: p.Cores, quota.Memory: p.Memory}), prose.Duration(p.Gap))
}

func (v jobView) losses(losses []condor.Loss) prose.Text {
	var named []prose.Text
	var others condor.Loss
	words := func(l condor.Loss, whose prose.Text) prose.Text {
		return prose.Sayf("%s of %s%s", prose.Counted(l.Jobs, "job"), whose, prose.When(l.Stranded > 0, prose.Sayf(" (%s could never restart)", prose.Number(l.Stranded))))
	}
	for _, l := range losses {
		if v.holder(l.User) == prose.Plainly(l.User) {
			named = append(named, words(l, prose.Plainly(l.User)))
		} else {
			others.Jobs, others.Stranded = others.Jobs+l.Jobs, others.Stranded+l.Stranded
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
		return prose.Joined(append(prose.Each(r.Grants[1:], func(g condor.Grant) prose.Text {
			return prose.Sayf("That takes %s from %s, which keeps %s and asks for %s now.", cores(g.Old-g.New), v.holder(g.Group), cores(g.New), prose.Either(g.Wanted == 0, "none", cores(g.Wanted)))
		}), prose.When(len(r.Grants) == 1, "That much is given to no group."), "The quotas add up to no more than there is, and nobody is evicted."), " ")
	case condor.Lend:
		return "Nobody is evicted, so a group that wants its cores back has to wait for the borrowing jobs to end."
	case condor.RaiseLimit:
		return "Nobody is evicted. That is right only if there really are so many of what it counts, or jobs will fail for lack of them."
	case condor.Preempt:
		return prose.Sayf("For this job it would evict %s%s, and an evicted job loses its work so far. The rule holds for everyone: with those who wait now, it puts at risk %s.",
			v.losses(r.Evicts), prose.When(v.Contest.Preemption.Later, ", once the rule's time is up"), v.losses(r.Exposes))
	case condor.ShortenClaims:
		return "Nobody is evicted, so it helps only as running jobs end, and a slot then stands idle for up to a minute between jobs."
	case condor.StopRegrouping:
		return prose.Sayf("Nobody is evicted, but it helps only as running jobs end, and with today's queues it leaves about %s idle.", cores(r.Idle.RoundUp(quota.Core)))
	default:
		return prose.Joined([]prose.Text{drainCost(r.Drain), prose.Either(len(r.Evicts) == 0, "No job that runs now would be.", prose.Sayf("A drain could evict %s.", v.losses(r.Evicts))),
			prose.When(r.Retires(), retirementCost), prose.When(r.Retires() && v.Contest.Preemption.Intended, "That would all but end this pool's preemption."),
			prose.When(r.Drain.Unaimed, "Machines that this job cannot use would be drained too, as they are too many to name."),
			prose.When(r.Stranded > 0, prose.Sayf("Of the running jobs, %s could never restart if evicted.", prose.Number(r.Stranded)))}, " ")
	}
}

const retirementCost prose.Text = "That time also holds back every other eviction, and a graceful shutdown."

func drainCost(p condor.DrainPlan) prose.Text {
	return prose.Sayf("Up to %s stand idle meanwhile. A job is evicted only after it has run for %s.", cores(max(p.MostIdle, p.Idle)), prose.Duration(p.Retirement))
}

var hostWords = map[condor.Hosts]string{condor.Manager: "the central manager", condor.Machines: "every execute host"}

func hostsOf(changes []quota.Change) prose.Text {
	hosts := prose.Each(changes, func(c quota.Change) prose.Text { return prose.Plainly(hostWords[c.Rule]) })
	slices.Sort(hosts)
	return prose.Listed(hosts, "and")
}

func applying(changes []quota.Change, drains bool) prose.Text {
	return prose.Sayf("It takes effect on %s with `condor_reconfig`, and nothing is restarted. To undo it, revert the change and run `condor_reconfig` again%s.",
		hostsOf(changes), prose.When(drains, prose.Sayf("; `condor_drain -cancel HOST` ends a drain that is under way")))
}

// settingLines are as they stand in a file, under the hosts that they count on.
func settingLines(changes []quota.Change) string {
	var text strings.Builder
	for _, hosts := range []condor.Hosts{condor.Machines, condor.Manager} {
		heading := "# On " + hostWords[hosts] + "\n"
		for _, c := range changes {
			if c.Rule == hosts {
				text.WriteString(heading + c.Name + " = " + c.To + "\n")
				heading = ""
			}
		}
	}
	return text.String()
}

// remedyAdvice is the reasoning that goes with a request for a remedy.
func remedyAdvice(v jobView, r condor.Remedy) (m prose.Message) {
	switch {
	case slices.ContainsFunc(r.Evicts, func(l condor.Loss) bool { return l.Stranded > 0 }):
		m.Warn("this can evict jobs that could never restart")
	case r.Retires() && v.Contest.Preemption.Intended:
		m.Warn("this holds back the pool's preemption")
	case len(r.Left) > 0:
		m.Warn("this alone does not start the job", v.left(r))
	}
	m.Say(v.headline())
	m.Say("This is to "+v.aim(r)+".", v.cost(r))
	m.Say(applying(r.Changes, r.Kind == condor.DrainMachines))
	return m
}

// settingsAnswer shows the settings of each remedy that takes an admin.
func settingsAnswer(v jobView, remedies []condor.Remedy) prose.Message {
	m := prose.New(v.headline())
	for _, r := range remedies {
		m.Say("An admin can "+v.aim(r)+".", v.cost(r), v.left(r))
		m.Verbatim(settingLines(r.Changes))
		m.Say(applying(r.Changes, r.Kind == condor.DrainMachines), prose.Sayf("To ask for it: `/request %s fix=%s`", prose.QuoteName(v.Subject), r.Kind))
	}
	m.Say(append(v.caveats(), answer.StaleSince(v.Lost, v.AsOf), answer.AsOf(v.AsOf))...)
	return m
}

// titleOf says in a few words what some settings do. It is empty where their names say it best.
func titleOf(changes []quota.Change) string {
	has := func(part string) bool {
		return slices.ContainsFunc(changes, func(c quota.Change) bool { return strings.Contains(c.Name, part) })
	}
	switch {
	case has("GROUP_QUOTA_"):
		group := strings.TrimPrefix(changes[0].Name, "GROUP_QUOTA_")
		return "raise the quota of " + strings.TrimPrefix(group, "DYNAMIC_")
	case has("DEFRAG_"):
		return "drain machines to make room for large jobs"
	case has("PREEMPTION"):
		return "make preemption work"
	default:
		return ""
	}
}
