package kubernetes

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

var (
	_ platform.Planner = cluster{}
	_ platform.Gauger  = cluster{}
)

// Gauges implements platform.Gauger.
func (c cluster) Gauges() platform.Gauges {
	return platform.Gauges{List: c.Cluster.Gauges(), AsOf: c.AsOf, Caveats: []prose.Text{
		prose.When(!c.SeesQuotas(), prose.Sentence(unseen(c.Sight, "quotas")+", so any limits are unknown")),
		prose.When(c.Only != "", prose.Sayf("I may read only %s, so other namespaces are missing.", c.Only)),
	}}
}

// Capacity implements platform.Planner.
func (c cluster) Capacity(approved []storage.Revision, v platform.Viewer) answer.Capacity {
	var grants []quota.Grant
	sizes := job{cluster: c}.sizes()
	for _, rev := range approved {
		size, _ := platform.Settings(rev.Settings).Amounts(sizes) // they were read when the request was made
		grants = append(grants, quota.Grant{Changes: rev.Changes, Job: size})
	}
	found := c.Cluster.Capacity(grants)
	capacity := answer.Capacity{Worker: "worker", Job: "pod", Stale: stale(c.Sight), AsOf: c.AsOf}
	promises := c.Promises()
	for _, p := range promises {
		capacity.Rooms = append(capacity.Rooms, answer.RoomOf(p, found.Counted()))
	}
	memory := quota.PromiseOf(promises, quota.Memory)
	capacity.Notes = promiseNotes(memory, v)
	if !found.Counted() {
		capacity.NoCount = noCount(found.Gaps[0], c.Sight)
		capacity.Caveats = []prose.Text{
			prose.When(memory.Partial, "Other namespaces may be promised more."),
			prose.When(!c.Live, prose.Sayf("For a whole dump: `%s`", kube.DumpCommand)),
		}
		return capacity
	}
	capacity.Shortage = answer.SeenBy(found.Shortage, v.Sees)
	roomiest := prose.When(found.Roomiest > 0, prose.Spare(prose.Sayf("At most %s is free on one worker.", prose.Size(quota.Memory, found.Roomiest))))
	capacity.Notes = append([]prose.Text{roomiest, autoscalerNote(found)}, capacity.Notes...)
	capacity.Caveats = append(prose.Each(found.Gaps, capacityGap), refusedKinds(c.Sight),
		prose.When(found.Waiting.InFreeRoom > 0, "A pod that has room and stays pending is held by a rule that I do not check."),
		prose.When(c.Live && !c.SeesQuotas(), "I may not read quotas, so what is promised is unknown."))
	return capacity
}

func noCount(gap kube.Gap, s kube.Sight) prose.Text {
	why := unseen(s, "pods")
	switch {
	case gap.Kind == kube.OthersHidden:
		why = prose.Sayf("I may read the pods of %s only", s.Only)
	case gap.Kind == kube.NoNodes && s.Live && !slices.Contains(s.Refused, kube.Node):
		why = "the cluster has none to go by"
	case gap.Kind == kube.NoNodes:
		why = unseen(s, "nodes")
	}
	return prose.Sayf("I cannot tell how many workers are needed: %s.", why)
}

func capacityGap(gap kube.Gap) prose.Text {
	if gap.Kind == kube.OneNamespace {
		return "The dump has the pods of one namespace only; if there are others, more is used and needed."
	}
	return prose.Sayf("The rules of the scheduler %s are unchecked.", gap.Detail)
}

// promiseNotes says where the sums of memory are not the whole story.
func promiseNotes(p quota.Promise, v platform.Viewer) []prose.Text {
	seen := slices.DeleteFunc(slices.Clone(p.Unlimited), func(s quota.Scope) bool { return !v.Sees(s) })
	names := prose.When(len(seen) > 0, prose.Detail(prose.Sayf(" (%s)", prose.Listed(prose.Each(seen, prose.Plainly), "and"))))
	unlimited := prose.Sayf("%s%s can use more than is promised, having no %s quota.", prose.Counted(len(p.Unlimited), "namespace"), names, p.Resource)
	return []prose.Text{
		prose.When(len(p.Unlimited) > 0 && p.Promised > 0, prose.Spare(unlimited)),
		prose.When(p.Tainted > 0 && p.Untainted() == 0, prose.Spare(prose.Sayf("Tainted workers hold %s of the total.", prose.Size(p.Resource, p.Tainted)))),
		prose.When(p.Closed > 0, prose.Spare(prose.Sayf("Another %s is on workers that are cordoned or unwell.", prose.Size(p.Resource, p.Closed)))),
	}
}

// autoscalerNote keeps someone from buying what is on its way, or from waiting for what is not.
func autoscalerNote(c kube.Capacity) prose.Text {
	if c.Scaling.State == "" || c.More().More() == 0 && c.Waiting.Unplaced[quota.TooLarge]+c.Waiting.Unplaced[quota.NoEligibleMachine] == 0 {
		return prose.When(c.Scaling.State != "", prose.Spare("An autoscaler changes the total."))
	}
	switch c.Scaling.State {
	case kube.MayGrow, kube.Coming:
		return "An autoscaler may add workers by itself, also of other kinds" +
			prose.When(c.Ordered > 0, prose.Sayf(", and has ordered %s that I did not count", prose.Number(c.Ordered))) + "."
	case kube.AtMaximum:
		return "The autoscaler is at its maximum, so it adds none until that is raised."
	case kube.CloudQuota:
		return prose.Sayf("The autoscaler cannot add them: %s.", answer.CloudRefusal(c.Scaling.Cloud))
	case kube.CannotServe:
		return "The autoscaler says that none of its pools suits some of the pods."
	default:
		return "The autoscaler has failed to add a worker."
	}
}
