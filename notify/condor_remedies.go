package notify

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

func (v CondorView) remedies() []Text {
	return each(v.Remedies, func(r condor.Remedy) Text {
		if len(r.Changes) == 0 {
			return joined([]Text{v.ownRemedy(r), v.left(r)}, " ")
		}
		return joined([]Text{
			"An admin can " + v.aim(r) + ".", v.cost(r), v.left(r), sayf("It is set on %s, and undone by reverting it.", hostsOf(r.Changes)),
			when(!v.Planned, sayf("To ask for it: `/request %s fix=%s`", word(v.Subject), r.Kind)),
		}, " ")
	})
}

// client is a command of HTCondor's on the job.
func (v CondorView) client(program string, args ...string) Text {
	words := []string{program}
	if v.Several {
		words = append(words, "-name", Quote(v.Job.Schedd))
	}
	words = append(words, v.Job.ID)
	for _, arg := range args {
		words = append(words, Quote(arg))
	}
	return sayf("`%s`", strings.Join(words, " "))
}

func (v CondorView) ownRemedy(r condor.Remedy) Text {
	edits := joined(each(r.Edits, func(e condor.Edit) Text { return v.client("condor_qedit", e.Attribute, e.Value) }), " and ")
	sizes := listed(each(r.Sizes.Resources(), func(resource quota.Resource) Text { return inOwnUnitOf(resource, r.Sizes[resource]) }), "and")
	var what Text
	switch c := v.Clause; {
	case r.Kind == condor.Release:
		what = sayf("%s: %s", either(v.Hold.Voluntary(), "To let it run", "Mend the cause, or it will be held again; then release it"), v.client("condor_release"))
	case r.Kind == condor.Enlarge:
		what = sayf("Give it %s, and release it: %s and then %s", sizes, edits, v.client("condor_release"))
	case r.Kind == condor.Shrink:
		what = sayf("If it can do with %s: %s", sizes, edits)
	case c.Rule == condor.Start:
		what = sayf("If you are entitled to those machines, say so in the job: %s", edits)
	case c.Likely != "":
		what = sayf("If you meant `%s`: %s", c.Likely, edits)
	case c.NoRestart:
		what = sayf("If it is safe to run it again from the start, submit it anew, or take that requirement out: %s", edits)
	default:
		what = sayf("If it can do without that requirement: %s", edits)
	}
	cluster, _, _ := strings.Cut(v.Job.ID, ".")
	return what + "\n" + joined([]Text{
		when(v.Alike > 0, sayf("For the %s of its cluster too, write %s in place of %s.", either(v.Alike == 1, "other job", number(v.Alike)+" other jobs"), cluster, v.Job.ID)),
		when(len(r.Edits) > 0 && (v.Clause == nil || !v.Clause.NoRestart), "Change the submit file as well, for next time."),
	}, " ")
}

// left says what a remedy leaves unsolved.
func (v CondorView) left(r condor.Remedy) Text {
	switch {
	case len(r.Left) == 0 && len(r.Changes) > 0:
		return ""
	case v.Undecided != "" || len(v.Trial.Machines) == 0:
		return "I cannot tell whether it would then start."
	case len(r.Left) == 0:
		return "There is room for it then."
	}
	return sayf("It would %s %s.", either(quota.VerdictOf(r.Left) == quota.Blocked, "still be stuck, waiting", "then still wait"), strings.ReplaceAll(string(waitingForWall(r.Left[0].Cause, r.Left[0].Resource)), "worker", "machine"))
}

// aim is a clause that starts with a verb.
func (v CondorView) aim(r condor.Remedy) Text {
	switch last := r.Changes[len(r.Changes)-1]; r.Kind {
	case condor.MoveQuota:
		return sayf("raise the quota of %s from %s to %s", r.Grants[0].Group, cores(r.Grants[0].Old), cores(r.Grants[0].New))
	case condor.Lend:
		return sayf("let %s borrow the quota that other groups leave unused", strings.TrimPrefix(last.Name, "GROUP_ACCEPT_SURPLUS_"))
	case condor.RaiseLimit:
		return sayf("raise `%s`%s to %s", last.Name, when(last.From != "", sayf(" from %s", last.From)), last.To)
	case condor.Preempt:
		p := v.Contest.Preemption
		return listed(slices.DeleteFunc([]Text{
			when(p.Likely != "", sayf("write `%s` in the preemption rule", p.Likely)), when(p.Off, "switch preemption on"), when(p.TooSmall, sayf("let one job displace several (`ALLOW_PSLOT_PREEMPTION`)")),
		}, func(t Text) bool { return t == "" }), "and")
	case condor.ShortenClaims:
		return sayf("set `CLAIM_WORKLIFE` to %s seconds, so that slots come back to be handed out by priority", last.To)
	case condor.StopRegrouping:
		return sayf("switch `GROUP_AUTOREGROUP` off, so that no group is given room beyond its quota")
	default:
		return drainAim(r.Drain)
	}
}

func drainAim(p condor.DrainPlan) Text {
	return sayf("drain machines: %s at a time %s no new job until %s are free, and that room is then kept for large jobs for %s",
		number(p.AtOnce), either(p.AtOnce == 1, "takes", "take"), coresAndMemory(quota.Amounts{quota.CPU: p.Cores, quota.Memory: p.Memory}), duration(p.Gap))
}

func (v CondorView) losses(losses []condor.Loss) Text {
	var named []Text
	var others condor.Loss
	words := func(l condor.Loss, whose Text) Text {
		return sayf("%s of %s%s", counted(l.Jobs, "job"), whose, when(l.Stranded > 0, sayf(" (%s could never restart)", number(l.Stranded))))
	}
	for _, l := range losses {
		if v.holder(l.User) == name(l.User) {
			named = append(named, words(l, name(l.User)))
		} else {
			others.Jobs, others.Stranded = others.Jobs+l.Jobs, others.Stranded+l.Stranded
		}
	}
	if others.Jobs > 0 {
		named = append(named, words(others, "other users"))
	}
	return listed(named, "and")
}

// cost is whole sentences.
func (v CondorView) cost(r condor.Remedy) Text {
	switch r.Kind {
	case condor.MoveQuota:
		return joined(append(each(r.Grants[1:], func(g condor.Grant) Text {
			return sayf("That takes %s from %s, which keeps %s and asks for %s now.", cores(g.Old-g.New), v.holder(g.Group), cores(g.New), either(g.Wanted == 0, "none", cores(g.Wanted)))
		}), when(len(r.Grants) == 1, "That much is given to no group."), "The quotas add up to no more than there is, and nobody is evicted."), " ")
	case condor.Lend:
		return "Nobody is evicted, so a group that wants its cores back has to wait for the borrowing jobs to end."
	case condor.RaiseLimit:
		return "Nobody is evicted. That is right only if there really are so many of what it counts, or jobs will fail for lack of them."
	case condor.Preempt:
		return sayf("For this job it would evict %s%s, and an evicted job loses its work so far. The rule holds for everyone: with those who wait now, it puts at risk %s.",
			v.losses(r.Evicts), when(v.Contest.Preemption.Later, ", once the rule's time is up"), v.losses(r.Exposes))
	case condor.ShortenClaims:
		return "Nobody is evicted, so it helps only as running jobs end, and a slot then stands idle for up to a minute between jobs."
	case condor.StopRegrouping:
		return sayf("Nobody is evicted, but it helps only as running jobs end, and with today's queues it leaves about %s idle.", cores(r.Idle.RoundUp(quota.Core)))
	default:
		return joined([]Text{drainCost(r.Drain), either(len(r.Evicts) == 0, "No job that runs now would be.", sayf("A drain could evict %s.", v.losses(r.Evicts))),
			when(r.Retires(), retirementCost), when(r.Retires() && v.Contest.Preemption.Intended, "That would all but end this pool's preemption."),
			when(r.Drain.Unaimed, "Machines that this job cannot use would be drained too, as they are too many to name."),
			when(r.Stranded > 0, sayf("Of the running jobs, %s could never restart if evicted.", number(r.Stranded)))}, " ")
	}
}

const retirementCost Text = "That time also holds back every other eviction, and a graceful shutdown."

func drainCost(p condor.DrainPlan) Text {
	return sayf("Up to %s stand idle meanwhile. A job is evicted only after it has run for %s.", cores(max(p.MostIdle, p.Idle)), duration(p.Retirement))
}

var hostWords = map[condor.Hosts]Text{condor.Manager: "the central manager", condor.Machines: "every execute host"}

func hostsOf(changes []quota.Change) Text {
	hosts := each(changes, func(c quota.Change) Text { return hostWords[c.Rule] })
	slices.Sort(hosts)
	return listed(hosts, "and")
}

func applying(changes []quota.Change, drains bool) Text {
	return sayf("It takes effect on %s with `condor_reconfig`, and nothing is restarted. To undo it, revert the change and run `condor_reconfig` again%s.",
		hostsOf(changes), when(drains, sayf("; `condor_drain -cancel HOST` ends a drain that is under way")))
}

// settingLines are as they stand in a file, under the hosts that they count on.
func settingLines(changes []quota.Change) string {
	var text strings.Builder
	for _, hosts := range []condor.Hosts{condor.Machines, condor.Manager} {
		heading := "# On " + string(hostWords[hosts]) + "\n"
		for _, c := range changes {
			if c.Rule == hosts {
				text.WriteString(heading + c.Name + " = " + c.To + "\n")
				heading = ""
			}
		}
	}
	return text.String()
}

// CondorAdvice is the reasoning that goes with a request for a remedy.
func CondorAdvice(v CondorView, r condor.Remedy) (m Message) {
	switch {
	case slices.ContainsFunc(r.Evicts, func(l condor.Loss) bool { return l.Stranded > 0 }):
		m.warn("this can evict jobs that could never restart")
	case r.Retires() && v.Contest.Preemption.Intended:
		m.warn("this holds back the pool's preemption")
	case len(r.Left) > 0:
		m.warn("this alone does not start the job", v.left(r))
	}
	m.say(v.headline())
	m.say("This is to "+v.aim(r)+".", v.cost(r))
	m.say(applying(r.Changes, r.Kind == condor.DrainMachines))
	return m
}

// CondorSettings shows the settings of each remedy that takes an admin.
func CondorSettings(v CondorView, remedies []condor.Remedy) Message {
	m := message(v.headline())
	for _, r := range remedies {
		m.say("An admin can "+v.aim(r)+".", v.cost(r), v.left(r))
		m.verbatim(settingLines(r.Changes))
		m.say(applying(r.Changes, r.Kind == condor.DrainMachines), sayf("To ask for it: `/request %s fix=%s`", word(v.Subject), r.Kind))
	}
	m.say(append(v.caveats(), staleSince(v.Lost, v.AsOf), asOf(v.AsOf))...)
	return m
}

// settingsTitle says in a few words what some settings do.
func settingsTitle(changes []quota.Change) Text {
	has := func(part string) bool {
		return slices.ContainsFunc(changes, func(c quota.Change) bool { return strings.Contains(c.Name, part) })
	}
	switch {
	case has("GROUP_QUOTA_"):
		return sayf("raise the quota of %s", strings.TrimPrefix(strings.TrimPrefix(changes[0].Name, "GROUP_QUOTA_"), "DYNAMIC_"))
	case has("DEFRAG_"):
		return "drain machines to make room for large jobs"
	case has("PREEMPTION"):
		return "make preemption work"
	default:
		return "set " + listed(each(changes, func(c quota.Change) Text { return sayf("%s to %s", c.Name, c.To) }), "and")
	}
}
