package cloud

import (
	"cmp"
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

// quotasAnswer shows cloud quotas against their use.
func quotasAnswer(quotas []quota.SharedQuota, f facts, named bool) prose.Message {
	known := filter(quotas, func(q quota.SharedQuota) bool { return len(q.Limits) > 0 })
	if len(known) == 0 {
		return prose.New(prose.Sayf("I know no limit for these pools. Give one as `--limit METRIC=N`, or under `limits` in the configuration.")).Then(caveatsAnswer(f))
	}
	full := filter(known, func(q quota.SharedQuota) bool { return q.Fullness() >= 100*quota.Percent })
	counters := slices.ContainsFunc(known, func(q quota.SharedQuota) bool { return q.LoadKnown || q.Limits[0].UseKnown })
	count := prose.Counted(len(known), "cloud quota")
	headline := prose.Sayf("I know the limits of %s, but without counters not their use.", count)
	if counters {
		names := prose.Each(full, func(q quota.SharedQuota) prose.Text { return prose.Plainly(q.Metric) })
		which := prose.OnlyInShort(prose.When(len(full) > 0, ": "+prose.FirstFew(names, 3)))
		headline = prose.Sayf("Of the %s whose limit I know, %s used up%s.", count, oneOrMany(len(full), "1 is", " are"), which)
	}
	m := prose.New(headline)
	m.Say(f.stale())
	const most = 12
	idle := len(known)
	slices.SortStableFunc(known, func(a, b quota.SharedQuota) int { return cmp.Compare(b.Fullness(), a.Fullness()) })
	if len(known) > most {
		known = slices.DeleteFunc(known, func(q quota.SharedQuota) bool { return q.Fullness() == 0 })
		known = known[:min(len(known), most)]
	}
	idle -= len(known)
	const mostInShort = 2
	fullest := known[:min(len(known), mostInShort)]
	m.List(prose.Bullets, prose.Each(known, func(q quota.SharedQuota) prose.Text {
		gauge := gaugeOfQuota(q)
		mark := prose.When(gauge.Reaches(f.MarkAt), prose.Sayf(" (%s)", answer.Fullness(gauge, f.MarkAt)))
		limits := prose.Sayf("%s in %s%s: %s.", q.Metric, q.Project, mark, limitsOf(q))
		caps := prose.Spare(prose.Sayf("The caps of its %s add up to %s of it.", prose.Counted(len(q.Pools), "pool"), prose.Number(q.Promised)))
		line := prose.Joined(append([]prose.Text{limits, caps}, holdings(q, named && q.LoadKnown)...), " ")
		inShort := slices.ContainsFunc(fullest, func(kept quota.SharedQuota) bool { return quotaName(kept) == quotaName(q) })
		return prose.Either(inShort, line, prose.Detail(line))
	})...)
	leftOut := prose.When(idle > 0, prose.Sayf("%s more are less used, or not at all. For one of them: `/status METRIC`. For all: `/status all`", prose.Number(idle)))
	m.Say(append([]prose.Text{prose.OnlyInShort(prose.LeftOut(len(known)+idle, mostInShort, "quota")), prose.Detail(leftOut)}, f.caveats()...)...)
	return m
}
