package notify

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// AuditView is an audit, with the cloud that it is of.
type AuditView struct {
	quota.Audit
	Facts
	Cloud   quota.Cloud
	Details bool
}

// Audit lists the caps that exceed their quotas.
func Audit(v AuditView) Message {
	var m Message
	switch {
	case v.Checked == 0:
		m.say(sayf("None of the %s could be checked: I know no limit that applies in all of a pool's regions.", counted(v.Pools, "pool")))
	case len(v.Over) == 0:
		m.say(sayf("No cap is above its ceiling among the %s of %s whose quota I know.", number(v.Checked), counted(v.Pools, "pool")))
	default:
		m.say(sayf("%s of %s %s a maxCapacity above what %s cloud quota can ever run.", number(len(v.Over)), counted(v.Pools, "pool"),
			either(len(v.Over) == 1, "has", "have"), either(len(v.Over) == 1, "its", "their")))
		m.say(sayf("The ceiling is the most that a pool could run alone. The suggestion leaves %s of a shared quota for the other pools.", percent(v.Cloud.Reserve)))
	}
	for _, q := range v.Cloud.Quotas() {
		over := slices.DeleteFunc(slices.Clone(v.Over), func(c quota.Ceiling) bool { return c.Pool.Project != q.Project || c.Metric != q.Metric })
		if len(over) == 0 {
			continue
		}
		m.say(sayf("%s in %s: %s.", q.Metric, q.Project, limitsOf(q)))
		ceilingTable(&m, over, v.Details)
		caps := v.Cloud.SafeCaps(q)
		if len(caps) == 0 {
			m.say(sayf("No lower cap helps: %s.", capless(over[0])))
			continue
		}
		m.say(sayf("To lower them: `/request %s`", quotaName(q)))
		m.oversubscription(v.Cloud, q, caps, sayf("request %s", quotaName(q)))
	}
	m.say(slices.Concat([]Text{
		when(v.Checked > 0 && v.Checked < v.Pools, sayf("%s of the pools could not be checked, which does not mean that they are safe.", number(v.Pools-v.Checked))),
		when(len(v.Unchecked) > 0, sayf("I lack limits for: %s. Give one as `--limit METRIC=N`, or under `limits` in the configuration.", joined(each(v.Unchecked, name), ", "))),
	}, v.caveats(), []Text{when(len(v.Over) > 0 && !v.Details, sayf("For the sums: `/audit details`"))})...)
	return m
}
