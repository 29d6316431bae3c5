package htcondor

import (
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota/condor"
)

// clause says which requirement rules every machine out.
func (v jobView) clause() prose.Text {
	c := v.Clause
	switch {
	case c == nil:
		return "each machine is ruled out, though not all by the same rule"
	case c.Lacking != "":
		return prose.Sayf("it asks for %s, and no machine has any", c.Lacking)
	case !c.StartsAt.IsZero():
		return prose.Sayf("it has asked to start at %s", prose.Moment(c.StartsAt))
	case c.GPURule != "":
		return prose.Sayf("no machine has enough free GPUs that meet its %s", answer.Expression("require_gpus = "+c.GPURule))
	case c.NoNumber != "":
		return prose.Sayf("its `%s` is no number, so no machine can meet it", c.NoNumber)
	case c.Rule == condor.Start && strings.EqualFold(c.Detail, "false"):
		return prose.Either(c.Everywhere, "every machine is", "the machines that it accepts are") + " closed to all jobs"
	case c.NoRestart:
		return prose.Sayf("its requirement %s lets it start only once, and it has started before", answer.Expression(c.Detail))
	case c.Rule == condor.Requirement:
		return prose.Sayf("no machine meets its requirement %s%s", answer.Expression(c.Detail), prose.When(!c.Lasting, " at the moment"))
	default:
		refuse := prose.Either(c.Everywhere, "the machines refuse", "the machines that it accepts refuse")
		return prose.Sayf("%s it%s, as their START rule asks for %s",
			refuse, prose.When(!c.Lasting, " at the moment"), answer.Expression(c.Detail))
	}
}

// clauseBackground is whole sentences on a requirement that no machine meets.
func (v jobView) clauseBackground() prose.Text {
	c := v.Clause
	switch {
	case c == nil:
		return v.barredMachines()
	case c.NoRestart:
		return "It lost its machine, as by a drain or a preemption, and so can never match again."
	case c.Lacking != "":
		return "Waiting will not help. Submit it without that request, or to a pool that has them."
	case c.NoNumber != "":
		return prose.Sayf("Give it a plain number, with memory in MB and disk in KB: %s", v.client("condor_qedit", c.NoNumber, "NUMBER"))
	case c.Rule == condor.Start && strings.EqualFold(c.Detail, "false"):
		return prose.Sayf("Their START is `false`, as during maintenance. Ask an admin when they will open.")
	case !c.StartsAt.IsZero():
		return prose.Sayf("That comes from `deferral_time` or a `cron_` line in its submit file.")
	case c.GPURule != "":
		return "I see only the GPUs that are free, so I cannot tell whether the pool has such a GPU at all; an admin can."
	case c.Implied:
		return prose.Sayf("`condor_submit` adds such a clause for a job's universe, its container or a shared file system. A job that needs that would only fail without it, so change the submit file, or ask an admin for such a machine.")
	case c.IsValue:
		return prose.Sayf("For %s the machines have %s.", c.Missing, prose.Listed(prose.Each(c.Offered, answer.Expression), "and"))
	case c.Missing != "":
		return prose.Sayf("No machine has an attribute `%s`, and what is missing never matches.%s",
			c.Missing, prose.When(c.Likely != "", prose.Sayf(" There is `%s`, so it is probably a slip.", c.Likely)))
	case c.Rule == condor.Start:
		return "START is where a machine's owner says which jobs it takes." + prose.When(c.Lasting, " Waiting will not help.")
	default:
		return prose.When(c.Lasting, "Waiting will not help.")
	}
}

// barredMachines says what rules each group of machines out, where no one clause does so for all.
func (v jobView) barredMachines() prose.Text {
	const most = 4
	var sentences []prose.Text
	groups := v.Trial.Barred()
	for _, g := range groups[:min(len(groups), most)] {
		asks := prose.Either(g.Rule == condor.Start, "their owner's rule, START, asks for", "it asks for")
		sentences = append(sentences, prose.Sayf("%s: %s %s.", prose.Counted(g.Machines, "machine"), asks, answer.Expression(g.Detail)))
	}
	sentences = append(sentences, prose.LeftOut(len(groups), most, "clause"))
	return prose.Joined(sentences, " ")
}
