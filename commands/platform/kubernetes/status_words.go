package kubernetes

import (
	"cmp"
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

func stuckJobs(refs []kube.Ref, named func(quota.Scope) bool) prose.Text {
	own := slices.DeleteFunc(slices.Clone(refs), func(r kube.Ref) bool { return !named(r.Namespace) })
	if len(own) == 0 {
		return ""
	}
	names := prose.Each(own, func(r kube.Ref) prose.Text { return prose.Plainly(r.String()) })
	return prose.Sayf("Stuck: %s. To see why: `/why %s`", prose.FirstFew(names, 3), prose.Quote(own[0].String()))
}

// namespaceAnswer shows a namespace's use against its limits. Its jobs are named only to those who may see them.
func namespaceAnswer(s kube.NamespaceStatus, near quota.Share, named bool) prose.Message {
	var m prose.Message
	for _, q := range s.Queues {
		m.Say(queueSummary(q))
		queueTable(&m, q, near)
	}
	m.Say(prose.When(len(s.Quotas) > 0 || len(s.Queues) == 0, namespaceHeadline(s)))
	m.Say(stale(s.Sight))
	var rows [][]prose.Text
	const mostInShort = 4
	fullest := slices.Clone(s.Quotas)
	slices.SortStableFunc(fullest, func(a, b kube.QuotaUse) int { return quota.ByFullness(gaugeOf(a), gaugeOf(b)) })
	all := slices.Concat(fullest, s.Unlimited)
	for _, q := range all {
		rows = append(rows, quotaRow(q, near, named))
	}
	m.Table([]prose.Text{"Quota", "Of", "Used", "Limit", prose.When(named, "Largest holders")}, prose.FirstRows(rows, mostInShort))
	caps := prose.Each(s.Caps.Resources(), func(r quota.Resource) prose.Text { return prose.SizeOf(r, s.Caps[r]) })
	m.Say(
		prose.OnlyInShort(prose.LeftOut(len(all), mostInShort, "row")),
		prose.When(len(s.Quotas) > 0 && len(s.Stuck) > 0, prose.Spare("A quota also counts the pods that wait for a worker.")),
		prose.When(len(caps) > 0, prose.Sayf("One job may have at most %s.", prose.Listed(caps, "and"))),
		stuckJobs(s.Stuck, func(quota.Scope) bool { return named }),
	)
	m.Say(answer.AsOf(s.AsOf))
	return m
}

func namespaceHeadline(s kube.NamespaceStatus) prose.Text {
	if len(s.Quotas) == 0 {
		if slices.Contains(s.Refused, "ResourceQuota") {
			return prose.Sayf("I may not read the quotas of %s.", s.Namespace)
		}
		return prose.Sayf("%s has no quota%s.", s.Namespace, prose.When(!s.Live, " in this data"))
	}
	fullest := slices.MaxFunc(s.Quotas, func(a, b kube.QuotaUse) int { return quota.ByFullness(gaugeOf(b), gaugeOf(a)) })
	if fullest.Limit == 0 && fullest.Used > 0 {
		return prose.Sayf("%s is over a quota of 0: it uses %s.", s.Namespace, prose.SizeOf(fullest.Resource, fullest.Used))
	}
	share := quota.ShareOf(fullest.Used, fullest.Limit)
	return prose.Sayf("%s uses %s of its fullest quota: %s of %s.",
		s.Namespace, prose.Percent(share), prose.Size(fullest.Resource, fullest.Used), prose.SizeOf(fullest.Resource, fullest.Limit))
}

func gaugeOf(q kube.QuotaUse) quota.Gauge {
	return quota.Gauge{Limit: q.Limit, Used: q.Used, UseKnown: true}
}

func quotaRow(q kube.QuotaUse, near quota.Share, named bool) []prose.Text {
	const most = 3
	holders := prose.Each(q.Holders[:min(len(q.Holders), most)], func(h quota.Standing) prose.Text {
		return prose.Sayf("%s %s", h.Holder, prose.Size(q.Resource, h.Used))
	})
	unlimited := q.Quota == ""
	return []prose.Text{
		prose.Either(unlimited, "-", prose.Plainly(q.Quota)),
		prose.Plainly(q.Resource),
		prose.Size(q.Resource, q.Used),
		prose.Either(unlimited, "-", prose.Joined([]prose.Text{prose.Size(q.Resource, q.Limit), answer.Mark(gaugeOf(q), near)}, " ")),
		prose.When(named, prose.Shorter(prose.Joined(holders[:min(len(holders), 1)], ""), prose.Joined(holders, ", "))),
	}
}

// clusterAnswer shows the room on all workers, and the namespaces by their fullest quotas. Tenants that the reader may
// not see are added up.
func clusterAnswer(s kube.Status, fullest []quota.Gauge, near quota.Share, named func(quota.Scope) bool) prose.Message {
	m := prose.New(scarceHeadline(s))
	m.Say(append(freeDevices(s), prose.When(s.Scarce != quota.Memory, prose.Spare(clusterHeadline(s, quota.Memory))))...)
	m.Say(stale(s.Sight))
	fullest = slices.DeleteFunc(fullest, func(g quota.Gauge) bool { return !named(g.Scope) })
	m.SayVital(answer.NearTheirLimits(fullest, near))
	queuesTable(&m, s.Queues, named)
	tenantTable(&m, s.Scarce, s.Tenants, fullest, near)
	hidden := slices.ContainsFunc(s.Tenants, func(t quota.Standing) bool { return !named(t.Holder) })
	m.Say(prose.When(hidden, prose.Spare("Only reviewers see other people's namespaces and jobs by name.")))
	m.SayVital(stuckJobs(s.Stuck, named))
	m.Say(answer.AsOf(s.AsOf))
	return m
}

// tenantTable has the fullest namespaces, and the few that hold most however large their quotas are.
func tenantTable(m *prose.Message, r quota.Resource, tenants []quota.Standing, fullest []quota.Gauge, near quota.Share) {
	const mostHolders, mostOthers, mostOthersInShort = 3, 7, 3
	reserved := map[quota.Scope]quota.Amount{}
	var others quota.Amount
	for _, t := range tenants {
		reserved[t.Holder] = t.Used
		others += t.Used
	}
	fullest = slices.DeleteFunc(slices.Clone(fullest), func(g quota.Gauge) bool { return reserved[g.Scope] == 0 && g.Fullness() == 0 })
	byReserved := func(a, b quota.Gauge) int { return cmp.Compare(reserved[b.Scope], reserved[a.Scope]) }
	slices.SortStableFunc(fullest, func(a, b quota.Gauge) int { return cmp.Or(quota.ByFullness(a, b), byReserved(a, b)) })
	holders := slices.SortedStableFunc(slices.Values(fullest), byReserved)[:min(len(fullest), mostHolders)]
	anyLimit := slices.ContainsFunc(fullest, quota.Gauge.Measured)

	var rows [][]prose.Text
	othersInShort := others
	rest := 0 // how many of the rows are not of those holders
	for _, g := range fullest {
		isHolder := slices.Contains(holders, g)
		if !isHolder && rest == mostOthers {
			continue
		}
		use := prose.When(g.Measured(), prose.Noun(g.Resource)+" ") + answer.Fullness(g, near)
		row := []prose.Text{prose.Plainly(g.Scope), prose.Size(r, reserved[g.Scope]), prose.When(anyLimit, use)}
		others -= reserved[g.Scope]
		if isHolder || rest < mostOthersInShort {
			othersInShort -= reserved[g.Scope]
		} else {
			row = prose.Details(row...)
		}
		if !isHolder {
			rest++
		}
		rows = append(rows, row)
	}
	leftOut := len(fullest) > len(rows)
	if others > 0 {
		rows = append(rows, []prose.Text{"all others", prose.Shorter(prose.Size(r, othersInShort), prose.Size(r, others)), ""})
	} else if othersInShort > 0 {
		rows = append(rows, []prose.Text{prose.OnlyInShort("all others"), prose.OnlyInShort(prose.Size(r, othersInShort)), ""})
	}
	m.Table([]prose.Text{"Namespace", "Reserved " + prose.Noun(r), prose.When(anyLimit, "Fullest quota")}, rows)
	m.Say(prose.When(leftOut, prose.Sayf("For every namespace: `/status all`")))
}

// scarceHeadline keeps much free memory from reading as room where every GPU is taken.
func scarceHeadline(s kube.Status) prose.Text {
	if s.Devices[s.Scarce] > 0 {
		return freeOfDevice(s, s.Scarce)
	}
	return clusterHeadline(s, s.Scarce)
}

func clusterHeadline(s kube.Status, r quota.Resource) prose.Text {
	if !s.KnowsRoom {
		why := unseen(s.Sight, prose.Either(s.Nodes > 0, "pods", "nodes"))
		if s.Only != "" && s.Nodes > 0 {
			why = prose.Sayf("I may read the pods of %s only", s.Only)
		}
		return prose.Sentence(why + ", so the room on the workers is unknown")
	}
	take := prose.Either(s.Open == 1, "takes", "take")
	have := prose.Either(s.Open == 1, "has", "have")
	free := prose.Size(r, s.Free[r])
	size := prose.SizeOf(r, s.Size[r])
	roomiest := prose.Size(r, s.Roomiest[r])
	return prose.Sayf("The %s that %s any job %s %s of %s free, and at most %s on one.",
		prose.Counted(s.Open, "worker"), take, have, free, size, roomiest)
}

// freeDevices has those that the headline has not.
func freeDevices(s kube.Status) []prose.Text {
	return prose.Each(s.Devices.Resources(), func(r quota.Resource) prose.Text { return prose.When(s.KnowsRoom && r != s.Scarce, freeOfDevice(s, r)) })
}

func freeOfDevice(s kube.Status, r quota.Resource) prose.Text {
	free := prose.Number(s.FreeDevices[r]) + prose.Either(s.FreeDevices[r] == 1, " is", " are")
	return prose.Sayf("Of the cluster's %s, %s free.", prose.SizeOf(r, s.Devices[r]), prose.Either(s.FreeDevices[r] == 0, "none is", free))
}
