package notify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// What is said of a Google project's quotas, whatever draws on them.

func placeOf(l quota.CloudLimit) Text {
	return joined([]Text{name(l.Metric), where(l.Region), when(l.Project != "", sayf("of %s", l.Project))}, " ")
}

func (m *Message) usageTable(limits quota.CloudLimits, f Facts, anyRegion Text) {
	const most = 20
	var rows [][]Text
	for _, l := range limits[:min(len(limits), most)] {
		known := l.UseKnown || l.Used > 0
		rows = append(rows, []Text{
			name(l.Metric), either(l.Region == "", anyRegion, name(l.Region)), name(l.Project), either(known, number(l.Used), "unknown"), number(l.Value),
			when(known, percent(l.Fullness())), either(known && !l.UseKnown && !l.Reported, "the pools' counters", f.originOf(l)),
		})
	}
	m.table([]Text{"Quota", "Region", "Project", "Used", "Limit", "Full", "From"}, rows)
	m.say(when(len(limits) > most, sayf("%s more are left out. For one quota: `/status METRIC`", number(len(limits)-most))))
}

// askForMore leaves the new limit to whoever knows what is planned.
func askForMore(l quota.CloudLimit) Text {
	return either(l.Fixed, sayf("The provider has refused more %s, so I do not ask for it.", l.Metric),
		sayf("To ask for more, with the new limit in place of N: `/request %s %s=N%s`", word(l.Project), word(l.Metric), when(l.Region != quota.Global, sayf(" region=%s", word(l.Region)))))
}

// Usages shows the quotas that are in use, the fullest first, and then those whose limit is known only from elsewhere
// than Google.
func Usages(limits quota.CloudLimits, near quota.Share, f Facts) Message {
	used := limits.InUse()
	warned := slices.DeleteFunc(slices.Clone(used), func(l quota.CloudLimit) bool { return l.Fullness() < near })
	measured := slices.ContainsFunc(limits, func(l quota.CloudLimit) bool { return l.UseKnown })
	oneMetric := !slices.ContainsFunc(limits, func(l quota.CloudLimit) bool { return l.Metric != limits[0].Metric })
	var m Message
	switch {
	case len(limits) == 0:
		m.say(sayf("I know no limit here. Let me read the project under `google`, or give one under `limits`, in the configuration."))
	case len(used) > 0:
		m.say(sayf("%s The fullest is %s, with %s of %s in use.", either(len(warned) == 0, sayf("No quota is %s full.", percent(near)),
			sayf("%s %s full or more.", either(len(warned) == 1, "1 quota is", number(len(warned))+" quotas are"), percent(near))), placeOf(used[0]), number(used[0].Used), number(used[0].Value)))
	case measured:
		m.say("Nothing is in use of any quota whose use I know.")
	default:
		m.say(sayf("I know %s, but not how much of them is in use.", counted(len(limits), "limit")))
	}
	rest := slices.DeleteFunc(slices.Clone(limits), func(l quota.CloudLimit) bool { return l.Used > 0 || l.Unlimited() || l.Reported && !oneMetric })
	slices.SortStableFunc(rest, func(a, b quota.CloudLimit) int { return cmp.Compare(b.Value, a.Value) })
	m.usageTable(append(used, rest...), f, "each")
	if len(warned) > 0 {
		m.say(askForMore(warned[0]))
	}
	families := slices.ContainsFunc(limits, func(l quota.CloudLimit) bool { return l.Reported && strings.Contains(string(l.Metric), ":") })
	f.NoEnvironment, f.UnknownTypes = false, nil
	m.say(slices.Concat([]Text{when(families, "Google gives no use of the quotas for each machine family, so I cannot warn of those.")}, f.caveats(), []Text{asOf(f.ReadAt)})...)
	return m
}

// ProjectAnalysis is for errors on a quota that no pool draws on. It is empty if no limit is known.
func ProjectAnalysis(refused, roomy quota.CloudLimits, f Facts) Message {
	if len(refused) == 0 {
		return Message{}
	}
	m := message(sayf("The limit is %s.", listed(each(refused, func(l quota.CloudLimit) Text {
		return number(l.Value) + " " + where(l.Region) + when(l.UseKnown, sayf(" (%s in use now)", number(l.Used)))
	}), "and")), f.origins(), f.stated(), "All the machines of the project share it, so whoever was refused may not be who holds it.")
	slices.SortStableFunc(roomy, func(a, b quota.CloudLimit) int { return cmp.Compare(b.Value-b.Used, a.Value-a.Used) })
	const most = 3
	places := each(roomy[:min(len(roomy), most)], func(l quota.CloudLimit) Text { return sayf("%s in %s", number(l.Value-l.Used), l.Region) })
	m.steps(askForMore(refused[0]), when(len(places) > 0, sayf("Or use another region. Of this quota, there is free: %s.", listed(places, "and"))))
	return m
}

// IncreaseAdvice is what a reviewer should know of the quotas that a request would raise.
func IncreaseAdvice(limits quota.CloudLimits, f Facts) Message {
	var m Message
	for _, l := range limits {
		if l.Value == 0 && strings.HasPrefix(string(l.Metric), "PREEMPTIBLE_") {
			m.warn(sayf("once %s has been asked for, spot machines can never again use the standard quota in its place", l.Metric))
		}
	}
	used := slices.DeleteFunc(slices.Clone(limits), func(l quota.CloudLimit) bool { return !l.UseKnown })
	m.say(when(len(used) > 0, sayf("In use now: %s.", listed(each(used, func(l quota.CloudLimit) Text { return sayf("%s of %s %s", number(l.Used), number(l.Value), l.Metric) }), "and"))),
		f.origins(), f.stated(), asOf(f.ReadAt))
	return m
}
