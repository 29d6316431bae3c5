package kubernetes

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

var _ platform.Adviser = cluster{}

// impacts measures the changes that lower a limit, or set a first one.
func (c cluster) impacts(changes []quota.Change) []kube.Impact {
	var impacts []kube.Impact
	for _, change := range changes {
		if change.Lowers() && change.Kind != quota.MachineSize && !kube.IsQueueChange(change) {
			impacts = append(impacts, c.ImpactOf(change))
		}
	}
	return impacts
}

// AdviceOn implements platform.Adviser.
func (c cluster) AdviceOn(changes []quota.Change, v platform.Viewer) prose.Message {
	var m prose.Message
	impacts := c.impacts(changes)
	distinct := withoutTwins(impacts)
	m.SayFirst(refusals(distinct), largestJob(distinct))
	m.Warn(prose.Joined(excesses(impacts, v), "; "), aftermath(impacts))
	m.Warn(needsSizes(impacts, v))
	if len(impacts) > 0 {
		m.Say(stale(c.Sight))
	}
	if slices.ContainsFunc(changes, func(c quota.Change) bool { return c.New == quota.NoLimit && !kube.IsQueueChange(c) }) {
		m.Say(prose.Sayf("Where a whole ResourceQuota goes, `kubectl apply` does not delete it unless it prunes."))
	}
	return m.Then(c.queueAdvice(changes, v))
}

// RunningAbove implements platform.Adviser.
func (c cluster) RunningAbove(changes []quota.Change, v platform.Viewer) prose.Message {
	impacts := c.impacts(changes)
	var m prose.Message
	m.Say(prose.Sentence(prose.Joined(excesses(impacts, v), "; ")), aftermath(impacts))
	if slices.ContainsFunc(impacts, func(i kube.Impact) bool { return !i.Known }) {
		m.Say("I cannot see all that is in use, so check that it fits the lower limits.")
	}
	for _, impact := range c.ImpactsOnQueues(changes) {
		m.Say(prose.Sentence(queueExcess(impact)))
	}
	return m
}

// withoutTwins drops a quota's requests line where its limits line has the same figures.
func withoutTwins(impacts []kube.Impact) []kube.Impact {
	return slices.DeleteFunc(slices.Clone(impacts), func(i kube.Impact) bool {
		return slices.ContainsFunc(impacts, func(twin kube.Impact) bool {
			isTwin := twin.Kind == i.Kind && twin.Resource != i.Resource && twin.Resource == "limits."+i.Resource.Base()
			return isTwin && twin.New == i.New && twin.Used == i.Used
		})
	})
}

// lineSize is an amount of what a limit counts, as in "4 GiB of reserved memory".
func lineSize(c quota.Change, a quota.Amount) prose.Text {
	isReserved := c.Kind == quota.TotalQuota && answer.VerbFor(c.Resource) == "reserves"
	return prose.SizeOf(c.Resource, a) + prose.When(isReserved, " reserved")
}

// refusals says what the new values would turn away.
func refusals(impacts []kube.Impact) prose.Text {
	var caps, totals, clauses []prose.Text
	for _, i := range impacts {
		if i.Kind == quota.JobCap {
			caps = append(caps, lineSize(i.Change, i.New))
		} else {
			totals = append(totals, lineSize(i.Change, i.New))
		}
	}
	if len(caps) > 0 {
		clauses = append(clauses, prose.Sayf("any job that asks for more than %s", prose.Listed(caps, "or")))
	}
	if len(totals) > 0 {
		clauses = append(clauses, prose.Sayf("whatever takes %s above %s", impacts[0].Scope, prose.Listed(totals, "or")))
	}
	return prose.When(len(clauses) > 0, prose.Sayf("This would refuse %s.", prose.Joined(clauses, ", and ")))
}

// largestJob is for the caps among some changes. The card's evidence has the use of the totals.
func largestJob(impacts []kube.Impact) prose.Text {
	var largest, unknown []prose.Text
	hasCaps := false
	for _, i := range impacts {
		if i.Kind != quota.JobCap {
			continue
		}
		hasCaps = true
		switch {
		case !i.Known:
			unknown = append(unknown, prose.Noun(i.Resource))
		case i.Used > 0:
			largest = append(largest, lineSize(i.Change, i.Used))
		}
	}
	return prose.Joined([]prose.Text{
		prose.When(len(largest) > 0, prose.Sayf("The largest job now has %s.", prose.Listed(largest, "and"))),
		prose.When(len(unknown) > 0, prose.Sayf("I cannot see its use of %s.", prose.Listed(unknown, "and"))),
		prose.When(hasCaps && len(largest)+len(unknown) == 0, "No job has any now."),
	}, " ")
}

// excesses has a clause for each cap that some job is above, and for each resource whose use is above its total.
func excesses(impacts []kube.Impact, v platform.Viewer) []prose.Text {
	const mostHolders = 3
	var clauses []prose.Text
	told := map[quota.Resource]bool{}
	for _, i := range impacts {
		if !i.Exceeded() {
			continue
		}
		jobs := prose.Each(i.Jobs, func(j quota.Standing) prose.Text {
			return prose.Sayf("%s (%s)", j.Holder, prose.Size(i.Resource, j.Used))
		})
		named := v.MayLookInto(i.Scope) && len(jobs) > 0
		if i.Kind == quota.JobCap {
			who := prose.Either(named, prose.Listed(jobs, "and"), prose.Counted(len(jobs), "job"))
			clauses = append(clauses, prose.Sayf("a cap of %s is below the size of %s", lineSize(i.Change, i.New), who))
		} else if !told[i.Resource.Base()] {
			told[i.Resource.Base()] = true
			if len(jobs) > mostHolders {
				jobs = append(jobs[:mostHolders], "others")
			}
			holders := prose.When(named, " by "+prose.Listed(jobs, "and"))
			clauses = append(clauses, prose.Sayf("a total of %s is below the %s in use%s", lineSize(i.Change, i.New), prose.Size(i.Resource, i.Used), holders))
		}
	}
	return clauses
}

// aftermath says what becomes of the jobs that are above a limit.
func aftermath(impacts []kube.Impact) prose.Text {
	exceeded := func(kind quota.ChangeKind) bool {
		return slices.ContainsFunc(impacts, func(i kube.Impact) bool { return i.Kind == kind && i.Exceeded() })
	}
	switch {
	case exceeded(quota.TotalQuota) && exceeded(quota.JobCap):
		return "Nothing that runs is stopped, but new pods are refused until the use has fallen, and those above the cap for good."
	case exceeded(quota.TotalQuota):
		return "Nothing that runs is stopped, but new pods are refused until the use has fallen, even those that replace a running one."
	case exceeded(quota.JobCap):
		return "Nothing that runs is stopped, but a new pod of that size is refused, even one that replaces a running one."
	default:
		return ""
	}
}

// needsSizes is a clause on first limits that would refuse the pods which state no size.
func needsSizes(impacts []kube.Impact, v platform.Viewer) prose.Text {
	var lines, jobs []prose.Text
	for _, i := range impacts {
		if i.NeedsSize {
			lines = append(lines, prose.Plainly(i.Resource))
			jobs = append(jobs, prose.Each(i.Unsized, prose.Plainly)...)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	slices.Sort(jobs)
	jobs = slices.Compact(jobs)
	who := prose.Either(v.MayLookInto(impacts[0].Scope), prose.Listed(jobs, "and"), prose.Counted(len(jobs), "present job"))
	return prose.Sayf("every new pod must then state its %s, or it is refused, since no LimitRange of %s gives a default%s",
		prose.Listed(lines, "and"), impacts[0].Scope, prose.When(len(jobs) > 0, "; that would hit "+who))
}
