package notify

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// AuditView is an audit, with the cloud that it is of.
type AuditView struct {
	quota.Audit
	Facts
	Cloud     quota.Cloud
	Threshold quota.Share // from which a quota is near its limit
	Details   bool
	Named     bool // who holds a quota may be told
	// Hides says which pools are only counted. It is nil if none is.
	Hides    func(quota.Scope) bool
	Baseline bool // it has only what a change makes worse
	Old      int  // findings that are left out as not new
}

// Audit lists the caps that exceed their quotas, the pools that starve, and the quotas that are nearly full.
func Audit(v AuditView) Message {
	var m Message
	load := len(v.Starved)+len(v.Near) > 0
	switch {
	case v.Pools == 0 && v.Blind():
		m.say("Nothing could be checked: there are no pools, and I know the use of no quota.")
	case v.Pools == 0:
		m.say(sayf("%s %s full or more.", either(len(v.Near) == 0, "No quota is", either(len(v.Near) == 1, "1 quota is", number(len(v.Near))+" quotas are")), percent(v.Threshold)))
	case v.Checked == 0:
		m.say(sayf("None of the %s could be checked: I know no limit that applies in all of a pool's regions.", counted(v.Pools, "pool")))
	case v.Baseline:
		m.say(either(len(v.Over) == 0, "The change takes no cap above its ceiling, or further above it.",
			sayf("The change takes the maxCapacity of %s above what the cloud quota can ever run, or further above it.", counted(len(v.Over), "pool"))),
			when(v.Old > 0, sayf("%s too high before, and no worse now.", either(v.Old == 1, "1 cap was", number(v.Old)+" caps were"))))
	case len(v.Over) == 0:
		m.say(sayf("No cap is above its ceiling among the %s of %s whose quota I know%s.", number(v.Checked), counted(v.Pools, "pool"), when(load, ", but some quota is tight now")))
	default:
		m.say(sayf("%s of %s %s a maxCapacity above what %s cloud quota can ever run.", number(len(v.Over)), counted(v.Pools, "pool"),
			either(len(v.Over) == 1, "has", "have"), either(len(v.Over) == 1, "its", "their")))
	}
	m.say(v.stale())
	v.findings(&m)
	m.say(slices.Concat([]Text{
		when(v.Checked > 0 && v.Checked < v.Pools, sayf("%s of the pools could not be checked, which does not mean that they are safe.", number(v.Pools-v.Checked))),
		when(len(v.Unchecked) > 0, sayf("I lack limits for: %s. Give one as `--limit METRIC=N`, or under `limits` in the configuration.", joined(each(v.Unchecked, name), ", "))),
	}, v.caveats(), []Text{when(len(v.Over) > 0 && !v.Details, sayf("For the sums: `/audit details`"))})...)
	return m
}

// Digest is a scheduled audit's news. It is empty if there is none.
func Digest(source storage.SourceName, v AuditView) Message {
	if v.Findings() == 0 {
		return Message{}
	}
	news := slices.DeleteFunc([]Text{
		when(len(v.Over) > 0, sayf("%s with a maxCapacity above what the quota can run", counted(len(v.Over), "pool"))),
		when(len(v.Starved) > 0, sayf("%s in which pools starve others", counted(len(v.Starved), "quota"))),
		when(len(v.Near) > 0, sayf("%s at %s or more", counted(len(v.Near), "quota"), percent(v.Threshold))),
	}, func(t Text) bool { return t == "" })
	m := message(sayf("New in the audit of %s: %s.", source, listed(news, "and")))
	v.findings(&m)
	m.say(append(v.caveats(), when(v.Old > 0, sayf("%s told before, and left out.", either(v.Old == 1, "1 more finding was", number(v.Old)+" more findings were"))), sayf("For all of it: `/audit`"))...)
	return m
}

func (v AuditView) findings(m *Message) {
	m.say(when(len(v.Over) > 0, sayf("The ceiling is the most that a pool could run alone. The suggestion leaves %s of a shared quota for the other pools.", percent(v.Cloud.Reserve))))
	withheld := false
	for _, q := range v.Cloud.Quotas() {
		over := slices.DeleteFunc(slices.Clone(v.Over), func(c quota.Ceiling) bool { return c.Pool.Project != q.Project || c.Metric != q.Metric })
		if len(over) == 0 {
			continue
		}
		m.say(sayf("%s in %s: %s.", q.Metric, q.Project, limitsOf(q)))
		if v.Hides != nil && slices.ContainsFunc(over, func(c quota.Ceiling) bool { return v.Hides(c.Pool.ID) }) {
			ceilingTable(m, slices.DeleteFunc(over, func(c quota.Ceiling) bool { return v.Hides(c.Pool.ID) }), v.Details)
			withheld = true
			continue
		}
		ceilingTable(m, over, v.Details)
		for _, c := range over {
			m.say(when(c.Pool.Min > c.Slots, sayf("For %s, its minCapacity of %s beats any cap, so that must be lowered by hand.", c.Pool.ID, number(c.Pool.Min))))
		}
		caps := v.Cloud.SafeCaps(q)
		if len(caps) == 0 {
			m.say(when(over[0].Suggested == 0, sayf("No lower cap helps: %s.", capless(over[0]))))
			continue
		}
		if !v.Baseline { // whose author has the file open
			m.say(sayf("To lower them: `/request %s`", quotaName(q)))
			m.oversubscription(v.Cloud, q, caps, sayf("request %s", quotaName(q)))
		}
	}
	m.say(when(withheld, othersPools()))
	for _, q := range v.Starved {
		_, canSplit := v.Cloud.SplitCaps(q)
		m.say(slices.Concat([]Text{sayf("Some pools starve others of %s in %s.", q.Metric, q.Project)}, holdings(q, v.Named),
			[]Text{when(canSplit, sayf("To split it by demand: `/suggest %s caps=split`", quotaName(q)))})...)
	}
	if len(v.Near) > 0 {
		m.say(when(v.Pools > 0, sayf("These quotas are %s full or more.", percent(v.Threshold))))
		m.usageTable(v.Near, v.Facts, "all")
		if i := slices.IndexFunc(v.Near, func(l quota.CloudLimit) bool { return !l.Fixed && l.Region != "" }); i >= 0 {
			m.say(askForMore(v.Near[i]))
		}
	}
}
