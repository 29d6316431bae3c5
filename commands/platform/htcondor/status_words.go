package htcondor

import (
	"cmp"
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

var surplusWords = map[condor.Surplus]prose.Text{
	condor.NoSurplus: "no",
	condor.Borrows:   "unused quota",
	condor.Regroups:  "whatever is left",
}

// useHeading is that of a column of what quotas count.
func useHeading(s condor.Sight) prose.Text {
	unit := prose.Either(s.Weighted, "Units", "Cores")
	return prose.Shorter(unit, unit+" in use")
}

// groupTable has a row for each group. mark flags a group that is near its quota.
func groupTable(m *prose.Message, s condor.Sight, groups []condor.Group, inUse quota.Amount, mark func(condor.Group) prose.Text) {
	const mostInShort = 4
	busiest := slices.Clone(groups)
	slices.SortStableFunc(busiest, func(a, b condor.Group) int { return cmp.Compare(b.Used+b.Waiting, a.Used+a.Waiting) })
	// The first that is marked is shown, however small it is.
	if i := slices.IndexFunc(groups, func(g condor.Group) bool { return mark(g) != "" }); i >= 0 {
		busiest = append([]condor.Group{groups[i]}, slices.DeleteFunc(busiest, func(g condor.Group) bool { return g == groups[i] })...)
	}
	busiest = busiest[:min(len(busiest), mostInShort)]
	var rows [][]prose.Text
	for _, g := range groups {
		share := tenths(quota.ShareOf(g.Used, inUse))
		row := []prose.Text{prose.Plainly(g.Name), bare(g.Used), share, prose.Joined([]prose.Text{bare(g.Quota), mark(g)}, " "), bare(g.Waiting), surplusWords[g.Surplus]}
		if !slices.ContainsFunc(busiest, func(busy condor.Group) bool { return busy.Name == g.Name }) {
			row = prose.Details(row...)
		}
		rows = append(rows, row)
	}
	m.Table([]prose.Text{
		"Group", useHeading(s), prose.Shorter("Share", "Share of use"), "Quota", prose.Shorter("Waiting", "Waiting for"), prose.Detail("May borrow"),
	}, rows)
	m.Say(prose.OnlyInShort(prose.LeftOut(len(groups), mostInShort, "group")))
}

func starving(s condor.Sight, g condor.Group) prose.Text {
	return prose.Sayf("%s uses %s of its quota of %s while its jobs wait for %s.",
		g.Name, prose.Either(g.Used == 0, "none", bare(g.Used)), charged(s, g.Quota), charged(s, g.Waiting))
}

// statusAnswer shows a pool, or only one group or user of it. sees says who may be named.
func statusAnswer(o condor.Overview, only quota.Scope, near quota.Share, sees func(quota.Scope) bool) prose.Message {
	m := prose.New(poolHeadline(o))
	m.Say(answer.StaleSince(o.Lost, o.AsOf))
	inUse := o.Claimed
	for _, g := range o.Groups {
		inUse = max(inUse, g.Used) // the accounts and the slots are of two moments
	}
	groups := slices.DeleteFunc(slices.Clone(o.Groups), func(g condor.Group) bool { return !sees(g.Name) })
	slices.SortStableFunc(groups, func(a, b condor.Group) int { return quota.ByFullness(gaugeOf(a), gaugeOf(b)) })
	groupTable(&m, o.Sight, groups, inUse, func(g condor.Group) prose.Text { return answer.Mark(gaugeOf(g), near) })
	starved := slices.DeleteFunc(slices.Clone(groups), func(g condor.Group) bool { return !g.Starving() })
	for i, g := range starved {
		text := starving(o.Sight, g) + prose.Sayf(" More quota would not help. For the cause: `/why %s`", prose.QuoteName(g.Name))
		m.SayVital(prose.Either(i == 0, text, prose.Detail(text)))
	}
	m.Say(prose.OnlyInShort(prose.When(len(starved) > 1, prose.Sayf("The same goes for %s.", prose.Counted(len(starved)-1, "more group")))))
	wholePool := only == ""
	if wholePool && o.Promised > o.Weight+quota.Core {
		m.Say(prose.Sayf("The quotas add up to %s, which is more than the pool has, so not every group can get its own.", charged(o.Sight, o.Promised)))
	}
	users := slices.DeleteFunc(slices.Clone(o.Users), func(u condor.User) bool { return !sees(u.Scope) && !sees(u.Name) })
	userTable(&m, o.Sight, users)
	hasSubgroups := slices.ContainsFunc(groups, func(g condor.Group) bool { return strings.Contains(string(g.Name), ".") })
	m.Say(
		prose.When(len(users) > 0, prose.ShorterOrNone("A lower priority is better.", whatPriorityIs)),
		prose.When(len(groups) > 0, prose.Detail(howGroupsQueue)),
		prose.When(hasSubgroups, "A parent's row includes its subgroups."),
	)
	var footer []prose.Text
	someHidden := len(groups)+len(users) < len(o.Groups)+len(o.Users)
	if wholePool && someHidden {
		footer = append(footer, prose.Spare(prose.Sayf("Only reviewers see every group and user. For your own, write `/status NAME`.")))
	}
	footer = append(footer, troubles(o.Sight)...)
	footer = append(footer, answer.AsOf(o.AsOf))
	m.Say(footer...)
	return m
}

func poolHeadline(o condor.Overview) prose.Text {
	free := prose.Text("none is")
	if o.Free != 0 {
		free = bare(o.Free) + prose.Either(o.Free == quota.Core, " is", " are")
	}
	return prose.Sayf("The pool has %s on %s, of which %s free.", cores(o.Cores), prose.Counted(o.Machines, "machine"), free)
}

const mostUsers = 15

func userTable(m *prose.Message, s condor.Sight, users []condor.User) {
	const mostInShort = 3
	var rows [][]prose.Text
	for _, u := range users[:min(len(users), mostUsers)] {
		row := []prose.Text{
			prose.Plainly(u.Name), prose.Sayf("%.1f", u.Priority), bare(u.Used),
			prose.Number(u.Running), prose.Number(u.Idle), prose.Number(u.Held),
		}
		rows = append(rows, row)
	}
	m.Table([]prose.Text{"User", "Priority", useHeading(s), prose.Detail("Jobs running"), "Idle", "Held"},
		prose.FirstRows(rows, mostInShort))
	m.Say(prose.OnlyInShort(prose.LeftOut(len(users), mostInShort, "user")),
		prose.Detail(prose.When(len(users) > mostUsers, prose.Sayf("Left out: %s with a worse priority.", prose.Counted(len(users)-mostUsers, "user")))))
}

// nothingWaitsAnswer is the answer for a user or a group with no job that is idle or held.
func nothingWaitsAnswer(who string, c condor.Counts) prose.Message {
	running := prose.When(c.Running > 0, prose.Sayf(", and %s running", prose.Number(c.Running)))
	return prose.New(prose.Sayf("%s has no job that is waiting or on hold%s.", who, running))
}
