package htcondor

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

var hostWords = map[condor.Hosts]string{condor.Manager: "the central manager", condor.Machines: "every execute host"}

// settingsAnswer shows the settings of each remedy that takes an admin.
func settingsAnswer(v jobView, remedies []condor.Remedy) prose.Message {
	m := prose.New(v.headline())
	for _, r := range remedies {
		const mostInShort = 3
		m.Say("An admin can "+v.aim(r)+".", v.cost(r), v.left(r))
		var lines prose.Message
		lines.Verbatim(settingLines(r.Changes))
		if len(r.Changes) > mostInShort {
			lines = lines.AsDetails()
		}
		m = m.Then(lines)
		m.Say(prose.OnlyInShort(prose.When(len(r.Changes) > mostInShort, prose.Sayf("That takes %s.", prose.Counted(len(r.Changes), "setting")))),
			prose.Detail(applying(r.Changes, r.Kind == condor.DrainMachines)), v.askFor(r))
	}
	m.Say(append(v.caveats(), answer.StaleSince(v.Lost, v.AsOf), answer.AsOf(v.AsOf))...)
	return m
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
	m.Say(prose.Detail(v.headline()))
	// A reviewer weighs the whole cost, so the card has no short form of it.
	m = m.Then(prose.New(prose.Detail("This is to " + v.aim(r) + "."))).Then(prose.New(v.cost(r)).Full())
	m.Say(prose.Detail(applying(r.Changes, r.Kind == condor.DrainMachines)))
	return m
}

// titleOf says in a few words what some settings do. It is empty where their names say it best.
func (p pool) titleOf(changes []quota.Change) string {
	has := func(part string) bool {
		return slices.ContainsFunc(changes, func(c quota.Change) bool { return strings.Contains(c.Name, part) })
	}
	switch {
	case has("GROUP_QUOTA_"):
		group := strings.TrimPrefix(changes[0].Name, "GROUP_QUOTA_")
		verb := "raise"
		if own, _ := p.ImpactOf(changes[0]); own.New < own.Old {
			verb = "lower"
		}
		return verb + " the quota of " + strings.TrimPrefix(group, "DYNAMIC_")
	case has("DEFRAG_"):
		return "drain machines to make room for large jobs"
	case has("PREEMPTION"):
		return "make preemption work"
	default:
		return ""
	}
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

func applying(changes []quota.Change, drains bool) prose.Text {
	return prose.Sayf("It takes effect on %s with `condor_reconfig`, and nothing is restarted. To undo it, revert the change and run `condor_reconfig` again%s.",
		hostsOf(changes), prose.When(drains, prose.Sayf("; `condor_drain -cancel HOST` ends a drain that is under way")))
}

func hostsOf(changes []quota.Change) prose.Text {
	hosts := prose.Each(changes, func(c quota.Change) prose.Text { return prose.Plainly(hostWords[c.Rule]) })
	slices.Sort(hosts)
	return prose.Listed(hosts, "and")
}
