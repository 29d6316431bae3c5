package cloud

import (
	"cmp"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

// capAnswer answers "what is a safe maxCapacity?".
func capAnswer(c quota.Ceiling, f facts) prose.Message {
	var m prose.Message
	switch {
	case !c.Known:
		m.Say(prose.Sayf("I cannot work out a safe cap for %s.", c.Pool.ID))
	case c.Suggested == 0:
		m.Say(prose.Sayf("No cap helps %s: %s.", c.Pool.ID, capless(c)))
	default:
		m.Say(prose.Sayf("A safe maxCapacity for %s is %s%s; it has %s.", c.Pool.ID,
			prose.When(c.Suggested >= c.Pool.Max, "up to "), prose.Number(c.Suggested), prose.Number(c.Pool.Max)))
	}
	m.Say(f.stale())
	m.Say(ceilingWords(c)...)
	m.Say(prose.When(c.Pool.Bound > 0 && c.Pool.Bound < c.Pool.Max, heldByBound(c.Pool)))
	m.Say(prose.When(c.Suggested > 0,
		prose.Sayf("Less what is in use outside the pools and a reserve for those that share the quota, that is %s.", suggestion(c))),
		prose.When(c.Suggested > 0 && c.Suggested == c.Pool.Min, "It cannot go below its minCapacity."))
	_, lower := c.Lowering()
	m.Steps(prose.When(lower, prose.Sayf("To set it: `/request %s`", prose.QuoteName(c.Pool.ID))),
		prose.When(c.Known, prose.Sayf("If it should run more, see what that takes: `/suggest %s machines=%d`",
			prose.QuoteName(c.Pool.ID), c.Pool.MachinesFor(c.Slots)+1)))
	m.Say(f.caveats()...)
	return m
}

// suggestion writes the sum behind a safe cap, with its result. The least that a pool can have may be more than the sum.
func suggestion(c quota.Ceiling) prose.Text {
	if c.Suggested == 0 {
		return "none"
	}
	least := c.Suggested == max(c.Pool.Min, c.Pool.Slots())
	return prose.Sayf("%s%s %s", arithmetic(c, true), prose.Either(least, ", but at least", " ="), prose.Number(c.Suggested))
}

// capless says why a pool gets no suggestion.
func capless(c quota.Ceiling) prose.Text {
	if l, ungranted := c.Ungranted(); ungranted {
		return prose.Sayf("no %s has been granted %s, so ask the provider for some, or do without it there", l.Metric, answer.InRegion(l.Region))
	}
	return prose.Sayf("its quota of %s is too small for one machine, so ask the provider for more", c.Metric)
}

// machinesAnswer answers "what would this many machines need?".
func machinesAnswer(p quota.Pool, machines quota.Amount, needs []quota.Increase, command bool) prose.Message {
	short := filter(needs, quota.Increase.Short)
	fixed := slices.ContainsFunc(short, func(n quota.Increase) bool { return n.Limit.Fixed })
	subject := prose.Sayf("%s of %s", prose.Counted(machines, "machine"), p.ID)
	var m prose.Message
	switch {
	case len(short) > 0:
		worst := slices.MaxFunc(short, func(a, b quota.Increase) int {
			return cmp.Compare(quota.ShareOf(b.Limit.Value, b.Needed), quota.ShareOf(a.Limit.Value, a.Needed))
		})
		evenShare := worst.Machines*quota.Amount(len(p.Regions())) >= machines && worst.Machines < machines
		even := len(p.RegionsOf(worst.Limit.Metric)) > 1 && evenShare
		where := prose.Either(even && len(short) > 1, "a region", answer.InRegion(worst.Limit.Region))
		refused := prose.When(fixed, " and the provider has refused more")
		m.Say(prose.Sayf("%s would need %s %s %s, where the limit is %s%s.",
			subject, prose.Number(worst.Needed), worst.Limit.Metric, where, prose.Number(worst.Limit.Value), refused))
	case slices.ContainsFunc(needs, func(n quota.Increase) bool { return n.Known }):
		m.Say(prose.Sayf("%s would fit every quota whose limit I know, if the other pools leave room.", subject))
	default:
		m.Say(prose.Sayf("I cannot tell whether %s would fit: I know none of its limits.", subject))
	}
	needsTable(&m, p, needs)
	capped := machines > p.MachinesFor(p.Max)
	asWell := prose.When(len(short) > 0, " as well")
	m.Say(prose.When(len(short) > 0, prose.Shorter("Other pools come on top.", "That is for this pool alone; whatever other pools run at the same time comes on top.")),
		prose.When(capped, prose.Sayf("Its maxCapacity of %s is too low for that%s.", prose.Number(p.Max), asWell)),
		prose.When(p.BoundBelow(machines), heldByBound(p)), prose.When(p.BoundBelow(machines), raiseBound()))
	if command {
		canAsk := !fixed && (len(short) > 0 || capped)
		untilThen := prose.When(!fixed, " until then")
		m.Steps(prose.When(canAsk, prose.Sayf("To ask for it: `/request %s machines=%d`", prose.QuoteName(p.ID), machines)),
			prose.When(len(short) > 0, prose.Sayf("To live within the quota%s: `/suggest %s`", untilThen, prose.QuoteName(p.ID))))
	}
	return m
}

func heldByBound(p quota.Pool) prose.Text {
	return prose.Sayf("The caps of its launch configurations hold it to %s, whatever its maxCapacity.", prose.Number(p.Bound))
}

func raiseBound() prose.Text {
	return prose.Sayf("To lift the caps of its launch configurations, its owner must raise `maxCapacity` under `worker-manager-config`.")
}

// needsTable puts the quotas whose limit is known first.
func needsTable(m *prose.Message, p quota.Pool, needs []quota.Increase) {
	known := filter(needs, func(n quota.Increase) bool { return n.Known })
	unknown := filter(needs, func(n quota.Increase) bool { return !n.Known })
	var rows [][]prose.Text
	for _, n := range slices.Concat(known, unknown) {
		outside := prose.When(n.Limit.Outside > 0, " + "+prose.Number(n.Limit.Outside))
		sum := prose.Sayf("%s x %s%s", prose.Number(n.Machines), prose.Number(p.PerMachine(n.Limit.Metric)), outside)
		allowed := prose.Either(n.Known, prose.Number(n.Limit.Value), "unknown")
		short := prose.When(n.Short(), prose.Number(n.Needed-n.Limit.Value))
		row := []prose.Text{prose.Plainly(n.Limit.Metric), prose.Plainly(n.Limit.Region), sum, prose.Number(n.Needed), allowed, short}
		if !n.Short() {
			row = prose.Details(row...)
		}
		rows = append(rows, row)
	}
	m.Table([]prose.Text{"Quota", "Region", prose.Detail("Machines x each"), "Needed", "Allowed", "Short"}, rows)
	unchecked := prose.Each(unknown, func(n quota.Increase) prose.Text { return prose.Plainly(n.Limit.Metric) })
	slices.Sort(unchecked)
	m.Say(prose.OnlyInShort(prose.When(len(unknown) > 0, prose.Sayf("Limits unknown: %s.", prose.Listed(unchecked, "and")))))
}

// capsAdviceOnCard is the reasoning for new caps on some pools. It says which pools hold the quota if the viewer sees them all.
func capsAdviceOnCard(cloud quota.Cloud, changes []quota.Change, split bool, v platform.Viewer) prose.Message {
	return capsAdvice(cloud, changes, split, v, "")
}

// seesHolders reports whether a viewer may be told of every pool that holdings would name.
func seesHolders(v platform.Viewer, q quota.SharedQuota) bool {
	if !q.LoadKnown {
		return !slices.ContainsFunc(q.Pools, func(p quota.Pool) bool { return !v.Sees(p.ID) })
	}
	return !slices.ContainsFunc(q.Standings, func(s quota.Standing) bool { return (s.Used > 0 || s.Starving) && !v.Sees(s.Holder) })
}

func capsAdvice(cloud quota.Cloud, changes []quota.Change, split bool, v platform.Viewer, command prose.Text) prose.Message {
	var m prose.Message
	var ceilings []quota.Ceiling
	var warnings []prose.Text
	for _, c := range changes {
		p, found := cloud.Pool(c.Scope)
		if !found || c.Kind != quota.PoolCap {
			continue
		}
		if c.New > c.Old && p.BoundBelow(p.MachinesFor(c.New)) {
			warnings = append(warnings, prose.Sayf("the caps of its launch configurations would still hold %s to %s", p.ID, prose.Number(p.Bound)))
		}
		ceiling := cloud.Ceiling(p)
		if !ceiling.Known {
			warnings = append(warnings, prose.Sayf("I know no quota to check the cap of %s against", p.ID))
			continue
		}
		ceilings = append(ceilings, ceiling)
		if c.New > ceiling.Slots {
			warnings = append(warnings,
				prose.Sayf("%s for %s is above the %s that its quota can ever run, so the errors would go on",
					prose.Number(c.New), p.ID, prose.Number(ceiling.Slots)))
		}
	}
	m.Warn(prose.Joined(warnings, "; "))
	for _, q := range cloud.Quotas() {
		var rows [][]prose.Text
		for _, c := range ceilings {
			if c.Pool.Project == q.Project && c.Metric == q.Metric {
				rows = append(rows, []prose.Text{prose.Plainly(c.Pool.ID),
					prose.Sayf("%s = %s", arithmetic(c, false), prose.Number(c.Slots)), suggestion(c)})
			}
		}
		if len(rows) == 0 {
			continue
		}
		evidence := prose.When(command == "" && len(q.Standings) > 0, prose.Joined(holdings(q, seesHolders(v, q)), " "))
		refused := prose.When(q.Fixed(), ", and the provider has refused more")
		method := prose.Text("A safe cap leaves a reserve for the other pools.")
		if split {
			method = prose.Sayf("These caps divide it by %s.", prose.Either(q.LoadKnown, "present demand", "equal shares"))
		}
		m.Say(prose.Sayf("%s in %s allows %s%s.", q.Metric, q.Project, limitsOf(q), refused), prose.Detail(evidence), prose.Detail(method))
		if !split {
			m.Table([]prose.Text{"Pool", "Ceiling", "Safe cap"}, prose.FirstRows(rows, 0))
		}
		oversubscription(&m, cloud, q, changes, command)
	}
	return m
}

// capsAnswer answers "what are safe caps for the pools of this quota?".
func capsAnswer(cloud quota.Cloud, q quota.SharedQuota, changes []quota.Change, split bool) prose.Message {
	if len(changes) == 0 {
		return prose.New(prose.Either(q.Complete(), prose.Sayf("No cap on %s in %s needs lowering.", q.Metric, q.Project),
			prose.Sayf("I cannot work out caps for %s: I lack its limit in %s.",
				q.Metric, prose.Listed(prose.Each(q.UnknownRegions, prose.Plainly), "and"))))
	}
	subject := prose.Sayf("%s that share %s", prose.Counted(len(changes), "pool"), q.Metric)
	if len(changes) == 1 {
		subject = prose.Sayf("1 pool on %s", q.Metric)
	}
	m := prose.New(prose.Sayf("%s %s a lower maxCapacity.", subject, prose.Either(len(changes) == 1, "needs", "need")))
	const mostInShort = 8
	m.Table(answer.ChangeHeading, prose.FirstRows(answer.ChangeRows(changes), mostInShort))
	m.Say(prose.OnlyInShort(prose.LeftOut(len(changes), mostInShort, "pool")))
	m = m.Then(capsAdvice(cloud, changes, split, platform.Viewer{}, prose.Sayf("suggest %s", quotaName(q))))
	m.Say(prose.Sayf("To set them: `/request %s%s`", quotaName(q), prose.When(split, " caps=split")))
	return m
}

// capsWithheld replaces capsAnswer for someone who may not see all of the pools.
func capsWithheld(q quota.SharedQuota, pools int) prose.Message {
	return prose.New(prose.Sayf("I would lower the maxCapacity of %s on %s.", prose.Counted(pools, "pool"), q.Metric), othersPools())
}

func othersPools() prose.Text {
	return prose.Sayf("Only reviewers see other people's pools by name. For your own, write `/suggest POOL`.")
}
