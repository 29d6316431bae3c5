package notify

import (
	"cmp"
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Cap answers "what is a safe maxCapacity?".
func Cap(c quota.Ceiling, f Facts) Message {
	var m Message
	switch {
	case !c.Known:
		m.say(sayf("I cannot work out a safe cap for %s.", c.Pool.ID))
	case c.Suggested == 0:
		m.say(sayf("No cap helps %s: %s.", c.Pool.ID, capless(c)))
	default:
		m.say(sayf("A safe maxCapacity for %s is %s%s; it has %s.", c.Pool.ID, when(c.Suggested >= c.Pool.Max, "up to "), number(c.Suggested), number(c.Pool.Max)))
	}
	m.say(f.stale())
	m.say(ceilingWords(c)...)
	m.say(when(c.Suggested > 0, sayf("Less what is in use outside the pools and a reserve for those that share the quota, that is %s.", suggestion(c))),
		when(c.Suggested > 0 && c.Suggested == c.Pool.Min, "It cannot go below its minCapacity."))
	_, lower := c.Lowering()
	m.steps(when(lower, sayf("To set it: `/request %s`", word(c.Pool.ID))),
		when(c.Known, sayf("If it should run more, see what that takes: `/suggest %s machines=%d`", word(c.Pool.ID), c.Pool.MachinesFor(c.Slots)+1)))
	m.say(f.caveats()...)
	return m
}

// suggestion writes the sum behind a safe cap, with its result. The least that a pool can have may be more than the sum.
func suggestion(c quota.Ceiling) Text {
	least := c.Suggested == max(c.Pool.Min, c.Pool.Slots())
	return either(c.Suggested == 0, "none", sayf("%s%s %s", arithmetic(c, true), either(least, ", but at least", " ="), number(c.Suggested)))
}

// capless says why a pool gets no suggestion.
func capless(c quota.Ceiling) Text {
	if l, ungranted := c.Ungranted(); ungranted {
		return sayf("no %s has been granted %s, so ask the provider for some, or do without it there", l.Metric, where(l.Region))
	}
	return sayf("its quota of %s is too small for one machine, so ask the provider for more", c.Metric)
}

// Machines answers "what would this many machines need?".
func Machines(p quota.Pool, machines quota.Amount, needs []quota.Increase, command bool) Message {
	short := slices.DeleteFunc(slices.Clone(needs), func(n quota.Increase) bool { return !n.Short() })
	fixed := slices.ContainsFunc(short, func(n quota.Increase) bool { return n.Limit.Fixed })
	subject := sayf("%s of %s", counted(machines, "machine"), p.ID)
	var m Message
	switch {
	case len(short) > 0:
		worst := slices.MaxFunc(short, func(a, b quota.Increase) int {
			return cmp.Compare(quota.ShareOf(b.Limit.Value, b.Needed), quota.ShareOf(a.Limit.Value, a.Needed))
		})
		even := len(p.RegionsOf(worst.Limit.Metric)) > 1 && worst.Machines*quota.Amount(len(p.Regions())) >= machines && worst.Machines < machines
		m.say(sayf("%s would need %s %s %s, where the limit is %s%s.", subject, number(worst.Needed), worst.Limit.Metric,
			either(even && len(short) > 1, "a region", where(worst.Limit.Region)), number(worst.Limit.Value), when(fixed, " and the provider has refused more")))
	case slices.ContainsFunc(needs, func(n quota.Increase) bool { return n.Known }):
		m.say(sayf("%s would fit every quota whose limit I know, if the other pools leave room.", subject))
	default:
		m.say(sayf("I cannot tell whether %s would fit: I know none of its limits.", subject))
	}
	var rows [][]Text
	unknown := slices.DeleteFunc(slices.Clone(needs), func(n quota.Increase) bool { return n.Known })
	for _, n := range append(slices.DeleteFunc(slices.Clone(needs), func(n quota.Increase) bool { return !n.Known }), unknown...) {
		rows = append(rows, []Text{
			name(n.Limit.Metric), name(n.Limit.Region), sayf("%s x %s%s", number(n.Machines), number(p.PerMachine(n.Limit.Metric)), when(n.Limit.Outside > 0, " + "+number(n.Limit.Outside))),
			number(n.Needed), either(n.Known, number(n.Limit.Value), "unknown"), when(n.Short(), number(n.Needed-n.Limit.Value)),
		})
	}
	m.table([]Text{"Quota", "Region", "Machines x each", "Needed", "Allowed", "Short"}, rows)
	capped := machines > p.MachinesFor(p.Max)
	m.say(when(len(short) > 0, "That is for this pool alone; whatever other pools run at the same time comes on top."),
		when(capped, sayf("Its maxCapacity of %s is too low for that%s.", number(p.Max), when(len(short) > 0, " as well"))))
	if command {
		m.steps(when(!fixed && (len(short) > 0 || capped), sayf("To ask for it: `/request %s machines=%d`", word(p.ID), machines)),
			when(len(short) > 0, sayf("To live within the quota%s: `/suggest %s`", when(!fixed, " until then"), word(p.ID))))
	}
	return m
}

// CapsAdvice is the reasoning for new caps on some pools. With named, it says which pools hold the quota.
func CapsAdvice(cloud quota.Cloud, changes []quota.Change, split, named bool) Message {
	return capsAdvice(cloud, changes, split, named, "")
}

func capsAdvice(cloud quota.Cloud, changes []quota.Change, split, named bool, command Text) Message {
	var m Message
	var ceilings []quota.Ceiling
	var warnings []Text
	for _, c := range changes {
		if p, found := cloud.Pool(c.Scope); found && c.Kind == quota.PoolCap {
			ceiling := cloud.Ceiling(p)
			if !ceiling.Known {
				warnings = append(warnings, sayf("I know no quota to check the cap of %s against", p.ID))
				continue
			}
			if ceilings = append(ceilings, ceiling); c.New > ceiling.Slots {
				warnings = append(warnings, sayf("%s for %s is above the %s that its quota can ever run, so the errors would go on", number(c.New), p.ID, number(ceiling.Slots)))
			}
		}
	}
	m.warn(joined(warnings, "; "))
	for _, q := range cloud.Quotas() {
		var rows [][]Text
		for _, c := range ceilings {
			if c.Pool.Project == q.Project && c.Metric == q.Metric {
				rows = append(rows, []Text{name(c.Pool.ID), sayf("%s = %s", arithmetic(c, false), number(c.Slots)), suggestion(c)})
			}
		}
		if len(rows) == 0 {
			continue
		}
		evidence := when(command == "" && len(q.Standings) > 0, joined(holdings(q, named), " "))
		m.say(sayf("%s in %s allows %s%s.", q.Metric, q.Project, limitsOf(q), when(q.Fixed(), ", and the provider has refused more")), evidence,
			either(split, sayf("These caps divide it by %s.", either(q.LoadKnown, "present demand", "equal shares")), "A safe cap leaves a reserve for the other pools."))
		if !split {
			m.table([]Text{"Pool", "Ceiling", "Safe cap"}, rows)
		}
		m.oversubscription(cloud, q, changes, command)
	}
	return m
}

// Caps answers "what are safe caps for the pools of this quota?".
func Caps(cloud quota.Cloud, q quota.SharedQuota, changes []quota.Change, split bool) Message {
	if len(changes) == 0 {
		return message(either(q.Complete(), sayf("No cap on %s in %s needs lowering.", q.Metric, q.Project),
			sayf("I cannot work out caps for %s: I lack its limit in %s.", q.Metric, listed(each(q.UnknownRegions, name), "and"))))
	}
	m := message(sayf("%s %s a lower maxCapacity.", either(len(changes) == 1, sayf("1 pool on %s", q.Metric), sayf("%s that share %s", counted(len(changes), "pool"), q.Metric)), either(len(changes) == 1, "needs", "need")))
	m.table(changeHeading, changeRows(changes))
	m = m.Then(capsAdvice(cloud, changes, split, false, sayf("suggest %s", quotaName(q))))
	m.say(sayf("To set them: `/request %s%s`", quotaName(q), when(split, " caps=split")))
	return m
}

// CapsWithheld is Caps for someone who may not see all of the pools.
func CapsWithheld(q quota.SharedQuota, pools int) Message {
	return message(sayf("I would lower the maxCapacity of %s on %s.", counted(pools, "pool"), q.Metric), othersPools())
}

func othersPools() Text {
	return sayf("Only reviewers see other people's pools by name. For your own, write `/suggest POOL`.")
}
