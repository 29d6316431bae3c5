package kubernetes

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

func (j jobWords) placementWall(b quota.Blocker) prose.Text {
	asks := prose.Either(j.halved(b.Resource), "needs", "asks for")
	switch {
	case b.Rule == kube.Tainted:
		return prose.Sayf("the workers that have %s are all tainted (`%s`), and it lacks the toleration", prose.Noun(b.Resource), b.Name)
	case b.Rule == quota.Together:
		return j.togetherWall(b)
	case b.Cause == quota.NoEligibleMachine && len(j.Trial.Machines) == 0:
		return "the cluster has no workers" + prose.When(!b.Lasting, " right now")
	case b.Cause == quota.NoEligibleMachine:
		return "none of the workers is open to it" + prose.When(!b.Lasting, " right now")
	case b.Rule == quota.Combination:
		short := slices.DeleteFunc(slices.Clone(j.Blockers), func(o quota.Blocker) bool { return o.Rule != quota.Combination })
		if len(short) == 0 {
			short = []quota.Blocker{b}
		}
		all := prose.Listed(prose.Each(short, func(o quota.Blocker) prose.Text { return prose.SizeOf(o.Resource, o.Asked) }), "and")
		return prose.Sayf("no one worker has %s %s",
			all, prose.Either(b.Cause == quota.TooLarge, "together, even when empty", "free at the same time"))
	case b.Resource == kube.Pods:
		return "every worker already runs as many pods as it may"
	case b.Cause == quota.TooLarge && !j.anyWorkerHas(b.Resource, 1) && kube.IsClaimedDevice(b.Resource):
		return prose.Sayf("it claims %s, and no worker has one that matches the claim's class and selectors", prose.SizeOf(b.Resource, b.Asked))
	case b.Cause == quota.TooLarge && !j.anyWorkerHas(b.Resource, 1):
		return prose.Sayf("it %s %s, and no worker has any", asks, prose.SizeOf(b.Resource, b.Asked))
	case b.Cause == quota.TooLarge && j.anyWorkerHas(b.Resource, b.Asked):
		return prose.Sayf("it %s %s, and no worker that is open to it has that much", asks, prose.SizeOf(b.Resource, b.Asked))
	case b.Cause == quota.TooLarge:
		return prose.Sayf("it %s %s, and no worker has that much even when empty", asks, prose.SizeOf(b.Resource, b.Asked))
	case b.Resource.Unit() == quota.Bytes:
		return prose.Sayf("no worker has the %s of free %s that it %s", prose.Size(b.Resource, b.Asked), b.Resource, asks)
	default:
		return prose.Sayf("no worker has the %s free that it %s", prose.SizeOf(b.Resource, b.Asked), asks)
	}
}

// anyWorkerHas counts the workers that the job may not use too.
func (j jobWords) anyWorkerHas(r quota.Resource, size quota.Amount) bool {
	return slices.ContainsFunc(j.Trial.Machines, func(m quota.Machine) bool { return m.Size[r] >= size })
}

func (j jobWords) room(b quota.Blocker) prose.Text {
	eligible := len(j.Trial.Eligible())
	which := prose.Either(eligible == 1,
		"The one worker that it may use",
		prose.Shorter("The roomiest worker", prose.Sayf("The roomiest of the %s", prose.Counted(eligible, "worker"))))
	large := slices.DeleteFunc(j.Trial.Eligible(), func(m quota.Machine) bool { return !m.Size.Covers(j.Trial.Demand) })
	n := len(large)
	if b.Cause == quota.NoRoomNow && n > 0 && n < eligible {
		which = prose.Either(n == 1,
			"The one worker that is large enough for it",
			prose.Sayf("The roomiest of the %s that are large enough for it", prose.Counted(n, "worker")))
	}
	switch {
	case b.Resource == kube.Pods:
		return "Its size makes no difference."
	case b.Rule == quota.Combination:
		var parts []prose.Text
		for _, o := range j.Blockers {
			if o.Rule == quota.Combination {
				parts = append(parts, prose.Sayf("at most %s", prose.SizeOf(o.Resource, o.Limit)))
			}
		}
		return prose.Sayf("Each is to be had, but on different workers. Beside the rest of the job, there is room for %s.",
			prose.Listed(parts, "or"))
	case b.Cause == quota.TooLarge && b.Limit == 0 && j.offeredInstead() != "":
		return j.offeredInstead()
	case b.Cause == quota.TooLarge && b.Limit == 0 && kube.IsClaimedDevice(b.Resource):
		return prose.Sayf("To see which devices there are: `kubectl get resourceslices -o yaml`")
	case b.Cause == quota.TooLarge && !b.Lasting:
		return ""
	case b.Cause == quota.TooLarge && b.Limit == 0:
		return "No worker that it may use has any, so waiting will not help."
	case b.Cause == quota.TooLarge:
		return prose.Sayf("The largest worker that it may use offers %s to jobs, so waiting will not help.", prose.Size(b.Resource, b.Limit))
	case prose.Size(b.Resource, b.Limit) == prose.Size(b.Resource, b.Asked):
		return prose.Sayf("%s is short by %s.", which, prose.Size(b.Resource, b.Asked-b.Limit))
	default:
		return prose.Sayf("%s has %s free.", which, prose.Either(b.Limit == 0, "none", prose.Size(b.Resource, b.Limit)))
	}
}

// barred says why some workers are out of bounds, as the end of a sentence that starts with them.
func barred(rule quota.Rule, detail string, plural bool) prose.Text {
	is := prose.Either(plural, "are", "is")
	has := prose.Either(plural, "have", "has")
	does := prose.Either(plural, "do", "does")
	matching := prose.When(detail != "", prose.Sayf(" (`%s`)", detail))
	switch rule {
	case kube.Cordoned:
		return is + " closed to new jobs (cordoned)"
	case kube.Unhealthy:
		return is + " down or in trouble, which is for an admin to mend" + matching
	case kube.Tainted:
		return is + " set aside for other work" + prose.Either(detail == "", " (tainted)", prose.Sayf(" (taint `%s`)", detail))
	case kube.Selector:
		return does + " not have the labels that the job asks for" + matching
	case kube.OtherNode:
		return is + prose.Sayf(" not the worker that the job names, %s", detail)
	case kube.HostPort:
		return has + " the job's host port in use" + matching
	case kube.VolumeZone:
		return "cannot reach the job's volume" + matching
	case kube.Spread:
		return "would put too many of its pods in one place (topology spread" + prose.When(detail != "", prose.Sayf(" by `%s`", detail)) + ")"
	case kube.SpreadLabel:
		return does + " not have the label that the job's pods are spread by" + matching
	case kube.PodAffinity:
		return is + " not near the pods that the job must run beside" + matching
	case kube.PodRepulsion:
		return is + " too near a pod that the job must keep away from" + matching
	default:
		return is + " ruled out"
	}
}

// outOfBounds lists the workers that the job may not use: all of them, or only those that would have room.
func (j jobWords) outOfBounds(all bool) prose.Text {
	var clauses []prose.Text
	for _, g := range j.Trial.Barred() {
		if all {
			clauses = append(clauses, prose.Sayf("%s %s", prose.Counted(g.Machines, "worker"), barred(g.Rule, g.Detail, g.Machines != 1)))
			continue
		}
		// The machines that run the cluster itself are never an option, so their room is not worth a mention.
		runsCluster := strings.HasPrefix(g.Detail, "node-role.kubernetes.io/")
		if g.WithRoom > 0 && !runsCluster {
			clauses = append(clauses, prose.Sayf("%s %s", prose.Number(g.WithRoom), barred(g.Rule, g.Detail, g.WithRoom != 1)))
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return prose.Either(all, "", "Other workers have room, but ") + prose.Listed(clauses, "and") + "."
}
