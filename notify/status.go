package notify

import (
	"cmp"
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

func stuckJobs(refs []kube.Ref, named func(quota.Scope) bool) Text {
	own := slices.DeleteFunc(slices.Clone(refs), func(r kube.Ref) bool { return !named(r.Namespace) })
	if len(own) == 0 {
		return ""
	}
	return sayf("Stuck: %s. To see why: `/why %s`", listed(each(own, func(r kube.Ref) Text { return name(r.String()) }), "and"), Quote(own[0].String()))
}

// Titled puts a source's name before a message, if it is one of several.
func Titled(source storage.SourceName, several bool, m Message) Message {
	if !several {
		return m
	}
	return message(sayf("%s: %s", source, m.Headline())).Then(Message{Blocks: m.Blocks[1:]})
}

// Namespace shows a namespace's use against its limits. Its jobs are named only to those who may see them.
func Namespace(s kube.NamespaceStatus, named bool) Message {
	var m Message
	if len(s.Quotas) == 0 {
		m.say(either(slices.Contains(s.Refused, "ResourceQuota"), sayf("I may not read the quotas of %s.", s.Namespace), sayf("%s has no quota%s.", s.Namespace, when(!s.Live, " in this data"))))
	} else {
		fullest := slices.MaxFunc(s.Quotas, func(a, b kube.QuotaUse) int {
			return int(quota.ShareOf(a.Used, a.Limit) - quota.ShareOf(b.Used, b.Limit))
		})
		m.say(sayf("%s uses %s of its fullest quota: %s of %s.", s.Namespace, percent(quota.ShareOf(fullest.Used, fullest.Limit)),
			size(fullest.Resource, fullest.Used), sizeOf(fullest.Resource, fullest.Limit)))
	}
	m.say(stale(s.Sight))
	var rows [][]Text
	for _, q := range append(s.Quotas, s.Unlimited...) {
		const most = 3
		holders := each(q.Holders[:min(len(q.Holders), most)], func(h quota.Standing) Text { return sayf("%s %s", h.Holder, size(q.Resource, h.Used)) })
		limit := either(q.Quota == "", "-", size(q.Resource, q.Limit))
		rows = append(rows, []Text{either(q.Quota == "", "-", name(q.Quota)), name(q.Resource), size(q.Resource, q.Used), limit, when(named, joined(holders, ", "))})
	}
	m.table([]Text{"Quota", "Of", "Used", "Limit", when(named, "Largest holders")}, rows)
	caps := each(s.Caps.Resources(), func(r quota.Resource) Text { return sizeOf(r, s.Caps[r]) })
	m.say(when(len(s.Quotas) > 0 && len(s.Stuck) > 0, "A quota also counts the pods that wait for a worker."), when(len(caps) > 0, sayf("One job may have at most %s.", listed(caps, "and"))), stuckJobs(s.Stuck, func(quota.Scope) bool { return named }))
	m.say(asOf(s.AsOf))
	return m
}

// Cluster shows the room on all workers. Tenants that the reader may not see are added up.
func Cluster(s kube.Status, named func(quota.Scope) bool) Message {
	m := message(either(!s.KnowsRoom, sentence(either(s.Only != "" && s.Nodes > 0, sayf("I may read the pods of %s only", s.Only), unseen(s.Sight, either(s.Nodes > 0, "pods", "nodes")))+", so the room on the workers is unknown"),
		sayf("The %s that %s any job %s %s of %s free, and at most %s on one.", counted(s.Open, "worker"), either(s.Open == 1, "takes", "take"), either(s.Open == 1, "has", "have"),
			size(quota.Memory, s.Free[quota.Memory]), sizeOf(quota.Memory, s.Size[quota.Memory]), size(quota.Memory, s.Roomiest[quota.Memory]))))
	m.say(freeDevices(s)...)
	m.say(stale(s.Sight))
	const most = 10
	var rows [][]Text
	var others quota.Amount
	for _, t := range s.Tenants {
		if named(t.Holder) && len(rows) < most {
			rows = append(rows, []Text{name(t.Holder), size(quota.Memory, t.Used)})
		} else {
			others += t.Used
		}
	}
	if others > 0 {
		rows = append(rows, []Text{"all others", size(quota.Memory, others)})
	}
	m.table([]Text{"Namespace", "Reserved memory"}, rows)
	hidden := slices.ContainsFunc(s.Tenants, func(t quota.Standing) bool { return !named(t.Holder) })
	m.say(when(hidden, "Only reviewers see other people's namespaces and jobs by name."), stuckJobs(s.Stuck, named))
	m.say(asOf(s.AsOf))
	return m
}

// freeDevices keeps much free memory from reading as room where every GPU is taken.
func freeDevices(s kube.Status) []Text {
	if !s.KnowsRoom {
		return nil
	}
	return each(s.Devices.Resources(), func(r quota.Resource) Text {
		free := number(s.FreeDevices[r]) + either(s.FreeDevices[r] == 1, " is", " are")
		return sayf("Of the cluster's %s, %s free.", sizeOf(r, s.Devices[r]), either(s.FreeDevices[r] == 0, "none is", free))
	})
}

// Quotas shows cloud quotas against their use.
func Quotas(quotas []quota.SharedQuota, f Facts, named bool) Message {
	known := slices.DeleteFunc(slices.Clone(quotas), func(q quota.SharedQuota) bool { return len(q.Limits) == 0 })
	if len(known) == 0 {
		return message(sayf("I know no limit for these pools. Give one as `--limit METRIC=N`, or under `limits` in the configuration.")).Then(Caveats(f))
	}
	full := slices.DeleteFunc(slices.Clone(known), func(q quota.SharedQuota) bool { return q.Fullness() < 100*quota.Percent })
	counters := slices.ContainsFunc(known, func(q quota.SharedQuota) bool { return q.LoadKnown || q.Limits[0].UseKnown })
	m := message(either(counters, sayf("Of the %s whose limit I know, %s used up.", counted(len(known), "cloud quota"), either(len(full) == 1, "1 is", number(len(full))+" are")),
		sayf("I know the limits of %s, but without counters not their use.", counted(len(known), "cloud quota"))))
	m.say(f.stale())
	const most = 12
	idle := len(known)
	if len(known) > most {
		known = slices.DeleteFunc(known, func(q quota.SharedQuota) bool { return q.Fullness() == 0 })
		slices.SortStableFunc(known, func(a, b quota.SharedQuota) int { return cmp.Compare(b.Fullness(), a.Fullness()) })
		known = known[:min(len(known), most)]
	}
	idle -= len(known)
	m.list(Bullets, each(known, func(q quota.SharedQuota) Text {
		return joined(append([]Text{sayf("%s in %s: %s. The caps of its %s add up to %s of it.", q.Metric, q.Project, limitsOf(q), counted(len(q.Pools), "pool"), number(q.Promised))},
			holdings(q, named && q.LoadKnown)...), " ")
	})...)
	m.say(append([]Text{when(idle > 0, sayf("%s more are less used, or not at all. For one of them: `/status METRIC`", number(idle)))}, f.caveats()...)...)
	return m
}
