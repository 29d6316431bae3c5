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
func namespaceAnswer(s kube.NamespaceStatus, named bool) prose.Message {
	var m prose.Message
	m.Say(namespaceHeadline(s))
	m.Say(stale(s.Sight))
	var rows [][]prose.Text
	const mostInShort = 4
	fullest := slices.Clone(s.Quotas)
	slices.SortStableFunc(fullest, func(a, b kube.QuotaUse) int {
		return cmp.Compare(quota.ShareOf(b.Used, b.Limit), quota.ShareOf(a.Used, a.Limit))
	})
	all := slices.Concat(s.Quotas, s.Unlimited)
	inShort := slices.Concat(fullest, s.Unlimited)[:min(len(all), mostInShort)]
	for _, q := range all {
		row := quotaRow(q, named)
		if !slices.ContainsFunc(inShort, func(kept kube.QuotaUse) bool { return kept.Quota == q.Quota && kept.Resource == q.Resource }) {
			row = prose.Details(row...)
		}
		rows = append(rows, row)
	}
	m.Table([]prose.Text{"Quota", "Of", "Used", "Limit", prose.When(named, "Largest holders")}, rows)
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
	fullest := slices.MaxFunc(s.Quotas, func(a, b kube.QuotaUse) int {
		return int(quota.ShareOf(a.Used, a.Limit) - quota.ShareOf(b.Used, b.Limit))
	})
	share := quota.ShareOf(fullest.Used, fullest.Limit)
	return prose.Sayf("%s uses %s of its fullest quota: %s of %s.",
		s.Namespace, prose.Percent(share), prose.Size(fullest.Resource, fullest.Used), prose.SizeOf(fullest.Resource, fullest.Limit))
}

func quotaRow(q kube.QuotaUse, named bool) []prose.Text {
	const most = 3
	holders := prose.Each(q.Holders[:min(len(q.Holders), most)], func(h quota.Standing) prose.Text {
		return prose.Sayf("%s %s", h.Holder, prose.Size(q.Resource, h.Used))
	})
	unlimited := q.Quota == ""
	return []prose.Text{
		prose.Either(unlimited, "-", prose.Plainly(q.Quota)),
		prose.Plainly(q.Resource),
		prose.Size(q.Resource, q.Used),
		prose.Either(unlimited, "-", prose.Size(q.Resource, q.Limit)),
		prose.When(named, prose.Shorter(prose.Joined(holders[:min(len(holders), 1)], ""), prose.Joined(holders, ", "))),
	}
}

// clusterAnswer shows the room on all workers. Tenants that the reader may not see are added up.
func clusterAnswer(s kube.Status, named func(quota.Scope) bool) prose.Message {
	m := prose.New(clusterHeadline(s))
	m.Say(freeDevices(s)...)
	m.Say(stale(s.Sight))
	const most = 10
	var rows [][]prose.Text
	var others quota.Amount
	otherCount := 0
	for _, t := range s.Tenants {
		if named(t.Holder) && len(rows) < most {
			rows = append(rows, []prose.Text{prose.Plainly(t.Holder), prose.Size(quota.Memory, t.Used)})
		} else {
			others += t.Used
			otherCount++
		}
	}
	if others > 0 {
		rows = append(rows, []prose.Text{prose.Either(len(rows) == most, prose.Sayf("all %s", prose.Counted(otherCount, "other")), "all others"), prose.Size(quota.Memory, others)})
	}
	m.Table([]prose.Text{"Namespace", "Reserved memory"}, rows)
	hidden := slices.ContainsFunc(s.Tenants, func(t quota.Standing) bool { return !named(t.Holder) })
	m.Say(prose.When(hidden, prose.Spare("Only reviewers see other people's namespaces and jobs by name.")))
	m.SayVital(stuckJobs(s.Stuck, named))
	m.Say(answer.AsOf(s.AsOf))
	return m
}

func clusterHeadline(s kube.Status) prose.Text {
	if !s.KnowsRoom {
		why := unseen(s.Sight, prose.Either(s.Nodes > 0, "pods", "nodes"))
		if s.Only != "" && s.Nodes > 0 {
			why = prose.Sayf("I may read the pods of %s only", s.Only)
		}
		return prose.Sentence(why + ", so the room on the workers is unknown")
	}
	take := prose.Either(s.Open == 1, "takes", "take")
	have := prose.Either(s.Open == 1, "has", "have")
	free := prose.Size(quota.Memory, s.Free[quota.Memory])
	size := prose.SizeOf(quota.Memory, s.Size[quota.Memory])
	roomiest := prose.Size(quota.Memory, s.Roomiest[quota.Memory])
	return prose.Sayf("The %s that %s any job %s %s of %s free, and at most %s on one.",
		prose.Counted(s.Open, "worker"), take, have, free, size, roomiest)
}

// freeDevices keeps much free memory from reading as room where every GPU is taken.
func freeDevices(s kube.Status) []prose.Text {
	if !s.KnowsRoom {
		return nil
	}
	return prose.Each(s.Devices.Resources(), func(r quota.Resource) prose.Text {
		free := prose.Number(s.FreeDevices[r]) + prose.Either(s.FreeDevices[r] == 1, " is", " are")
		return prose.Sayf("Of the cluster's %s, %s free.", prose.SizeOf(r, s.Devices[r]), prose.Either(s.FreeDevices[r] == 0, "none is", free))
	})
}
