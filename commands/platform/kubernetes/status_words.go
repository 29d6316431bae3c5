package kubernetes

import (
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
	return prose.Sayf("Stuck: %s. To see why: `/why %s`", prose.Listed(prose.Each(own, func(r kube.Ref) prose.Text { return prose.Plainly(r.String()) }), "and"), prose.Quote(own[0].String()))
}

// namespaceAnswer shows a namespace's use against its limits. Its jobs are named only to those who may see them.
func namespaceAnswer(s kube.NamespaceStatus, named bool) prose.Message {
	var m prose.Message
	if len(s.Quotas) == 0 {
		m.Say(prose.Either(slices.Contains(s.Refused, "ResourceQuota"), prose.Sayf("I may not read the quotas of %s.", s.Namespace), prose.Sayf("%s has no quota%s.", s.Namespace, prose.When(!s.Live, " in this data"))))
	} else {
		fullest := slices.MaxFunc(s.Quotas, func(a, b kube.QuotaUse) int {
			return int(quota.ShareOf(a.Used, a.Limit) - quota.ShareOf(b.Used, b.Limit))
		})
		m.Say(prose.Sayf("%s uses %s of its fullest quota: %s of %s.", s.Namespace, prose.Percent(quota.ShareOf(fullest.Used, fullest.Limit)),
			prose.Size(fullest.Resource, fullest.Used), prose.SizeOf(fullest.Resource, fullest.Limit)))
	}
	m.Say(stale(s.Sight))
	var rows [][]prose.Text
	for _, q := range append(s.Quotas, s.Unlimited...) {
		const most = 3
		holders := prose.Each(q.Holders[:min(len(q.Holders), most)], func(h quota.Standing) prose.Text {
			return prose.Sayf("%s %s", h.Holder, prose.Size(q.Resource, h.Used))
		})
		limit := prose.Either(q.Quota == "", "-", prose.Size(q.Resource, q.Limit))
		rows = append(rows, []prose.Text{prose.Either(q.Quota == "", "-", prose.Plainly(q.Quota)), prose.Plainly(q.Resource), prose.Size(q.Resource, q.Used), limit, prose.When(named, prose.Joined(holders, ", "))})
	}
	m.Table([]prose.Text{"Quota", "Of", "Used", "Limit", prose.When(named, "Largest holders")}, rows)
	caps := prose.Each(s.Caps.Resources(), func(r quota.Resource) prose.Text { return prose.SizeOf(r, s.Caps[r]) })
	m.Say(prose.When(len(s.Quotas) > 0 && len(s.Stuck) > 0, "A quota also counts the pods that wait for a worker."), prose.When(len(caps) > 0, prose.Sayf("One job may have at most %s.", prose.Listed(caps, "and"))), stuckJobs(s.Stuck, func(quota.Scope) bool { return named }))
	m.Say(answer.AsOf(s.AsOf))
	return m
}

// clusterAnswer shows the room on all workers. Tenants that the reader may not see are added up.
func clusterAnswer(s kube.Status, named func(quota.Scope) bool) prose.Message {
	m := prose.New(prose.Either(!s.KnowsRoom, prose.Sentence(prose.Either(s.Only != "" && s.Nodes > 0, prose.Sayf("I may read the pods of %s only", s.Only), unseen(s.Sight, prose.Either(s.Nodes > 0, "pods", "nodes")))+", so the room on the workers is unknown"),
		prose.Sayf("The %s that %s any job %s %s of %s free, and at most %s on one.", prose.Counted(s.Open, "worker"), prose.Either(s.Open == 1, "takes", "take"), prose.Either(s.Open == 1, "has", "have"),
			prose.Size(quota.Memory, s.Free[quota.Memory]), prose.SizeOf(quota.Memory, s.Size[quota.Memory]), prose.Size(quota.Memory, s.Roomiest[quota.Memory]))))
	m.Say(freeDevices(s)...)
	m.Say(stale(s.Sight))
	const most = 10
	var rows [][]prose.Text
	var others quota.Amount
	for _, t := range s.Tenants {
		if named(t.Holder) && len(rows) < most {
			rows = append(rows, []prose.Text{prose.Plainly(t.Holder), prose.Size(quota.Memory, t.Used)})
		} else {
			others += t.Used
		}
	}
	if others > 0 {
		rows = append(rows, []prose.Text{"all others", prose.Size(quota.Memory, others)})
	}
	m.Table([]prose.Text{"Namespace", "Reserved memory"}, rows)
	hidden := slices.ContainsFunc(s.Tenants, func(t quota.Standing) bool { return !named(t.Holder) })
	m.Say(prose.When(hidden, "Only reviewers see other people's namespaces and jobs by name."), stuckJobs(s.Stuck, named))
	m.Say(answer.AsOf(s.AsOf))
	return m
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
