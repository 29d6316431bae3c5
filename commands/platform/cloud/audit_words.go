package cloud

import (
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// auditView is an audit, with the cloud that it is of.
type auditView struct {
	quota.Audit
	facts
	Cloud     quota.Cloud
	Threshold quota.Share // from which a quota is near its limit
	Details   bool
	Named     bool // who holds a quota may be told
	// Hides says which pools are only counted. It is nil if none is.
	Hides    func(quota.Scope) bool
	Baseline bool // it has only what a change makes worse
	Old      int  // findings that are left out as not new
}

// auditAnswer lists the caps that exceed their quotas, the pools that starve, and the quotas that are nearly full.
func auditAnswer(v auditView) prose.Message {
	m := prose.New(v.summary()...)
	m.Say(v.stale())
	v.findings(&m)
	unchecked := prose.Joined(prose.Each(v.Unchecked, prose.Plainly), ", ")
	notes := []prose.Text{
		prose.When(v.Checked > 0 && v.Checked < v.Pools,
			prose.Sayf("%s of the pools could not be checked, which does not mean that they are safe.", prose.Number(v.Pools-v.Checked))),
		prose.When(len(v.Unchecked) > 0,
			prose.Sayf("I lack limits for: %s. Give one as `--limit METRIC=N`, or under `limits` in the configuration.", unchecked)),
	}
	notes = append(notes, v.caveats()...)
	notes = append(notes, prose.When(len(v.Over) > 0 && !v.Details, prose.Sayf("For the sums: `/audit details`")))
	m.Say(notes...)
	return m
}

// summary is the sentences of an audit's first line.
func (v auditView) summary() []prose.Text {
	if v.Baseline && v.Pools > 0 && v.Checked > 0 {
		old := prose.Sayf("%s too high before, and no worse now.", oneOrMany(v.Old, "1 cap was", " caps were"))
		return []prose.Text{v.headline(), prose.When(v.Old > 0, old)}
	}
	return []prose.Text{v.headline()}
}

func (v auditView) headline() prose.Text {
	switch {
	case v.Pools == 0 && v.Blind():
		return "Nothing could be checked: there are no pools, and I know the use of no quota."
	case v.Pools == 0:
		near := prose.Either(len(v.Near) == 0, "No quota is", oneOrMany(len(v.Near), "1 quota is", " quotas are"))
		return prose.Sayf("%s %s full or more.", near, prose.Percent(v.Threshold))
	case v.Checked == 0:
		return prose.Sayf("None of the %s could be checked: I know no limit that applies in all of a pool's regions.", prose.Counted(v.Pools, "pool"))
	case v.Baseline && len(v.Over) == 0:
		return "The change takes no cap above its ceiling, or further above it."
	case v.Baseline:
		return prose.Sayf("The change takes the maxCapacity of %s above what the cloud quota can ever run, or further above it.", prose.Counted(len(v.Over), "pool"))
	case len(v.Over) == 0:
		tight := prose.When(len(v.Starved)+len(v.Near) > 0, ", but some quota is tight now")
		return prose.Sayf("No cap is above its ceiling among the %s of %s whose quota I know%s.",
			prose.Number(v.Checked), prose.Counted(v.Pools, "pool"), tight)
	default:
		return prose.Sayf("%s of %s %s a maxCapacity above what %s cloud quota can ever run.",
			prose.Number(len(v.Over)), prose.Counted(v.Pools, "pool"),
			prose.Either(len(v.Over) == 1, "has", "have"), prose.Either(len(v.Over) == 1, "its", "their"))
	}
}

// digestAnswer is a scheduled audit's news. It is empty if there is none.
func digestAnswer(source storage.SourceName, v auditView) prose.Message {
	if v.Findings() == 0 {
		return prose.Message{}
	}
	news := slices.DeleteFunc([]prose.Text{
		prose.When(len(v.Over) > 0, prose.Sayf("%s with a maxCapacity above what the quota can run", prose.Counted(len(v.Over), "pool"))),
		prose.When(len(v.Starved) > 0, prose.Sayf("%s in which pools starve others", prose.Counted(len(v.Starved), "quota"))),
		prose.When(len(v.Near) > 0, prose.Sayf("%s at %s or more", prose.Counted(len(v.Near), "quota"), prose.Percent(v.Threshold))),
	}, func(t prose.Text) bool { return t == "" })
	m := prose.New(prose.Sayf("New in the audit of %s: %s.", source, prose.Listed(news, "and")))
	v.findings(&m)
	old := prose.Sayf("%s told before, and left out.", oneOrMany(v.Old, "1 more finding was", " more findings were"))
	m.Say(append(v.caveats(), prose.When(v.Old > 0, old), prose.Sayf("For all of it: `/audit`"))...)
	return m
}

func (v auditView) findings(m *prose.Message) {
	v.sayCapsOver(m)
	v.sayStarved(m)
	v.sayNearlyFull(m)
}

func (v auditView) sayCapsOver(m *prose.Message) {
	m.Say(prose.When(len(v.Over) > 0,
		prose.Sayf("The ceiling is the most that a pool could run alone. The suggestion leaves %s of a shared quota for the other pools.", prose.Percent(v.Cloud.Reserve))))
	withheld := false
	for _, q := range v.Cloud.Quotas() {
		over := filter(v.Over, func(c quota.Ceiling) bool { return c.Pool.Project == q.Project && c.Metric == q.Metric })
		if len(over) == 0 {
			continue
		}
		m.Say(prose.Sayf("%s in %s: %s.", q.Metric, q.Project, limitsOf(q)))
		if v.Hides != nil && slices.ContainsFunc(over, func(c quota.Ceiling) bool { return v.Hides(c.Pool.ID) }) {
			ceilingTable(m, slices.DeleteFunc(over, func(c quota.Ceiling) bool { return v.Hides(c.Pool.ID) }), v.Details)
			withheld = true
			continue
		}
		ceilingTable(m, over, v.Details)
		for _, c := range over {
			m.Say(prose.When(c.Pool.Min > c.Slots,
				prose.Sayf("For %s, its minCapacity of %s beats any cap, so that must be lowered by hand.", c.Pool.ID, prose.Number(c.Pool.Min))))
		}
		caps := v.Cloud.SafeCaps(q)
		if len(caps) == 0 {
			m.Say(prose.When(over[0].Suggested == 0, prose.Sayf("No lower cap helps: %s.", capless(over[0]))))
			continue
		}
		if !v.Baseline { // whose author has the file open
			m.Say(prose.Sayf("To lower them: `/request %s`", quotaName(q)))
			oversubscription(m, v.Cloud, q, caps, prose.Sayf("request %s", quotaName(q)))
		}
	}
	m.Say(prose.When(withheld, othersPools()))
}

func (v auditView) sayStarved(m *prose.Message) {
	for _, q := range v.Starved {
		_, canSplit := v.Cloud.SplitCaps(q)
		sentences := []prose.Text{prose.Sayf("Some pools starve others of %s in %s.", q.Metric, q.Project)}
		sentences = append(sentences, holdings(q, v.Named)...)
		if canSplit {
			sentences = append(sentences, prose.Sayf("To split it by demand: `/suggest %s caps=split`", quotaName(q)))
		}
		m.Say(sentences...)
	}
}

func (v auditView) sayNearlyFull(m *prose.Message) {
	if len(v.Near) == 0 {
		return
	}
	m.Say(prose.When(v.Pools > 0, prose.Sayf("These quotas are %s full or more.", prose.Percent(v.Threshold))))
	usageTable(m, v.Near, v.facts, "all")
	raisable := filter(v.Near, func(l quota.CloudLimit) bool { return !l.Fixed && l.Region != "" })
	if len(raisable) > 0 {
		m.Say(askForMore(raisable[0]))
	}
}
