package htcondor

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

const (
	whatPriorityIs prose.Text = "A user's priority is their recent use times their factor, and lower is better. Past use counts half as much with each day."
	howGroupsQueue prose.Text = "The group that uses least of its quota is served first, and priority ranks only the users within a group."
)

var surplusWords = map[condor.Surplus]prose.Text{condor.NoSurplus: "no", condor.Borrows: "unused quota", condor.Regroups: "whatever is left"}

func bare(a quota.Amount) prose.Text {
	figure, _, _ := strings.Cut(string(cores(a)), " ")
	return prose.Text(figure)
}

// groupTable is in cores.
func groupTable(m *prose.Message, groups []condor.Group, inUse quota.Amount) {
	var rows [][]prose.Text
	for _, g := range groups {
		rows = append(rows, []prose.Text{prose.Plainly(g.Name), bare(g.Used), tenths(quota.ShareOf(g.Used, inUse)), bare(g.Quota), bare(g.Waiting), surplusWords[g.Surplus]})
	}
	m.Table([]prose.Text{"Group", "Cores in use", "Share of use", "Quota", "Waiting for", "May borrow"}, rows)
}

func starving(g condor.Group) prose.Text {
	return prose.Sayf("%s uses %s of its quota of %s while its jobs wait for %s.", g.Name, prose.Either(g.Used == 0, "none", bare(g.Used)), cores(g.Quota), cores(g.Waiting))
}

// statusAnswer shows a pool, or with only one group or user of it. sees says who may be named.
func statusAnswer(o condor.Overview, only quota.Scope, sees func(quota.Scope) bool) prose.Message {
	const most = 15
	m := prose.New(prose.Sayf("The pool has %s on %s, of which %s free.", cores(o.Cores), prose.Counted(o.Machines, "machine"), prose.Either(o.Free == 0, "none is", bare(o.Free)+prose.Either(o.Free == quota.Core, " is", " are"))))
	m.Say(answer.StaleSince(o.Lost, o.AsOf))
	inUse := o.Cores - o.Free
	for _, g := range o.Groups {
		inUse = max(inUse, g.Used) // the accounts and the slots are of two moments
	}
	groups := slices.DeleteFunc(slices.Clone(o.Groups), func(g condor.Group) bool { return !sees(g.Name) })
	groupTable(&m, groups, inUse)
	for _, g := range groups {
		m.Say(prose.When(g.Starving(), starving(g)+prose.Sayf(" More quota would not help. For the cause: `/why %s`", prose.QuoteName(g.Name))))
	}
	m.Say(prose.When(only == "" && o.Promised > o.Cores+quota.Core, prose.Sayf("The quotas add up to %s, which is more than the pool has, so not every group can get its own.", cores(o.Promised))))
	users := slices.DeleteFunc(slices.Clone(o.Users), func(u condor.User) bool { return !sees(u.Scope) && !sees(u.Name) })
	var rows [][]prose.Text
	for _, u := range users[:min(len(users), most)] {
		rows = append(rows, []prose.Text{prose.Plainly(u.Name), prose.Sayf("%.1f", u.Priority), bare(u.Used), prose.Number(u.Running), prose.Number(u.Idle), prose.Number(u.Held)})
	}
	m.Table([]prose.Text{"User", "Priority", "Cores in use", "Jobs running", "Idle", "Held"}, rows)
	m.Say(prose.When(len(users) > most, prose.Sayf("Left out: %s with a worse priority.", prose.Counted(len(users)-most, "user"))), prose.When(len(rows) > 0, whatPriorityIs), prose.When(len(groups) > 0, howGroupsQueue),
		prose.When(slices.ContainsFunc(groups, func(g condor.Group) bool { return strings.Contains(string(g.Name), ".") }), "A parent's row includes its subgroups."))
	m.Say(slices.Concat([]prose.Text{prose.When(only == "" && len(groups)+len(users) < len(o.Groups)+len(o.Users), prose.Sayf("Only reviewers see every group and user. For your own, write `/status NAME`."))},
		troubles(o.Sight), []prose.Text{answer.AsOf(o.AsOf)})...)
	return m
}

// nothingWaitsAnswer is the answer for a user or a group with no job that is idle or held.
func nothingWaitsAnswer(who string, c condor.Counts) prose.Message {
	return prose.New(prose.Sayf("%s has no job that is waiting or on hold%s.", who, prose.When(c.Running > 0, prose.Sayf(", and %s running", prose.Number(c.Running)))))
}

// watchAnswer says how a job stands when someone asks to hear of it, or when that has changed.
func watchAnswer(v jobView, news bool) prose.Message {
	switch {
	case news && v.Verdict == quota.Running:
		return prose.New(prose.Sayf("Job %s has started%s. I will say when it ends.", v.Name, prose.When(v.Machine != "", prose.Sayf(", on %s", v.Machine))))
	case news:
		return jobAnswer(v).WithoutChart()
	default:
		return prose.New(v.headline(), answer.StaleSince(v.Lost, v.AsOf))
	}
}

// leftQueue is the end of a job that the schedd no longer has.
func leftQueue(ref condor.Ref) prose.Message {
	return prose.New(prose.Sayf("Job %[1]s has left the queue. To see how it ended: `condor_history %[1]s`", ref.ID()))
}

// fateOf is that of an HTCondor job or, where none was found waiting, of a user's or a group's.
func fateOf(v jobView, found bool, who string) *answer.Fate {
	if !found {
		return &answer.Fate{Verdict: quota.Running, Words: prose.Sayf("No job of %s is waiting any more.", who)}
	}
	return &answer.Fate{Verdict: v.Verdict, Words: prose.Either(v.Verdict == quota.Running, prose.Sayf("Job %s has started.", v.Name), v.headline())}
}
