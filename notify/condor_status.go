package notify

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

const (
	whatPriorityIs Text = "A user's priority is their recent use times their factor, and lower is better. Past use counts half as much with each day."
	howGroupsQueue Text = "The group that uses least of its quota is served first, and priority ranks only the users within a group."
)

var surplusWords = map[condor.Surplus]Text{condor.NoSurplus: "no", condor.Borrows: "unused quota", condor.Regroups: "whatever is left"}

func bare(a quota.Amount) Text {
	figure, _, _ := strings.Cut(string(cores(a)), " ")
	return Text(figure)
}

// groupTable is in cores.
func (m *Message) groupTable(groups []condor.Group, inUse quota.Amount) {
	var rows [][]Text
	for _, g := range groups {
		rows = append(rows, []Text{name(g.Name), bare(g.Used), tenths(quota.ShareOf(g.Used, inUse)), bare(g.Quota), bare(g.Waiting), surplusWords[g.Surplus]})
	}
	m.table([]Text{"Group", "Cores in use", "Share of use", "Quota", "Waiting for", "May borrow"}, rows)
}

func starving(g condor.Group) Text {
	return sayf("%s uses %s of its quota of %s while its jobs wait for %s.", g.Name, either(g.Used == 0, "none", bare(g.Used)), cores(g.Quota), cores(g.Waiting))
}

// CondorStatus shows a pool, or with only one group or user of it. sees says who may be named.
func CondorStatus(o condor.Overview, only quota.Scope, sees func(quota.Scope) bool) Message {
	const most = 15
	m := message(sayf("The pool has %s on %s, of which %s free.", cores(o.Cores), counted(o.Machines, "machine"), either(o.Free == 0, "none is", bare(o.Free)+either(o.Free == quota.Core, " is", " are"))))
	m.say(staleSince(o.Lost, o.AsOf))
	inUse := o.Cores - o.Free
	for _, g := range o.Groups {
		inUse = max(inUse, g.Used) // the accounts and the slots are of two moments
	}
	groups := slices.DeleteFunc(slices.Clone(o.Groups), func(g condor.Group) bool { return !sees(g.Name) })
	m.groupTable(groups, inUse)
	for _, g := range groups {
		m.say(when(g.Starving(), starving(g)+sayf(" More quota would not help. For the cause: `/why %s`", word(g.Name))))
	}
	m.say(when(only == "" && o.Promised > o.Cores+quota.Core, sayf("The quotas add up to %s, which is more than the pool has, so not every group can get its own.", cores(o.Promised))))
	users := slices.DeleteFunc(slices.Clone(o.Users), func(u condor.User) bool { return !sees(u.Scope) && !sees(u.Name) })
	var rows [][]Text
	for _, u := range users[:min(len(users), most)] {
		rows = append(rows, []Text{name(u.Name), sayf("%.1f", u.Priority), bare(u.Used), number(u.Running), number(u.Idle), number(u.Held)})
	}
	m.table([]Text{"User", "Priority", "Cores in use", "Jobs running", "Idle", "Held"}, rows)
	m.say(when(len(users) > most, sayf("Left out: %s with a worse priority.", counted(len(users)-most, "user"))), when(len(rows) > 0, whatPriorityIs), when(len(groups) > 0, howGroupsQueue),
		when(slices.ContainsFunc(groups, func(g condor.Group) bool { return strings.Contains(string(g.Name), ".") }), "A parent's row includes its subgroups."))
	m.say(slices.Concat([]Text{when(only == "" && len(groups)+len(users) < len(o.Groups)+len(o.Users), sayf("Only reviewers see every group and user. For your own, write `/status NAME`."))},
		troubles(o.Sight), []Text{asOf(o.AsOf)})...)
	return m
}

// NothingWaits is the answer for a user or a group with no job that is idle or held.
func NothingWaits(who string, c condor.Counts) Message {
	return message(sayf("%s has no job that is waiting or on hold%s.", who, when(c.Running > 0, sayf(", and %s running", number(c.Running)))))
}

// CondorWatch says how a job stands when someone asks to hear of it, or when that has changed.
func CondorWatch(v CondorView, news bool) Message {
	switch {
	case news && v.Verdict == quota.Running:
		return message(sayf("Job %s has started%s. I will say when it ends.", v.Name, when(v.Machine != "", sayf(", on %s", v.Machine))))
	case news:
		return CondorJob(v).withoutChart()
	default:
		return message(v.headline(), staleSince(v.Lost, v.AsOf))
	}
}

// LeftQueue is the end of a job that the schedd no longer has.
func LeftQueue(ref condor.Ref) Message {
	return message(sayf("Job %[1]s has left the queue. To see how it ended: `condor_history %[1]s`", ref.ID()))
}
