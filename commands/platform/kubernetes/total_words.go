package kubernetes

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// total shows how a new total comes about, and measures it against the cluster.
func (j jobWords) total(changes []quota.Change, measure func(quota.Change) prose.Text) prose.Text {
	for _, c := range changes {
		for _, check := range j.Trial.Checks {
			if c.Kind != quota.TotalQuota || check.Cause != quota.OverQuota || check.Name != c.Name || check.Resource != c.Resource {
				continue
			}
			parts := []prose.Text{j.covers(c, check), j.tie(c, check), j.alsoWaiting(), measure(c)}
			return prose.Joined(parts, " ")
		}
	}
	return ""
}

// totalInShort is total, of which a short answer keeps only what could mislead if it were left out.
func (j jobWords) totalInShort(changes []quota.Change) prose.Text {
	above := prose.Each(answer.WithoutTwins(changes), func(c quota.Change) prose.Text { return prose.Sentence(j.aboveCluster(c)) })
	return prose.Shorter(prose.Joined(append(above, j.alsoWaiting()), " "), j.total(changes, j.measured))
}

// covers says what a new total has room for, if that is all of the jobs.
func (j jobWords) covers(c quota.Change, check quota.Check) prose.Text {
	needed := check.Used.Plus(check.Asked.Times(j.Copies))
	if needed > c.New || c.Resource.Unit() == quota.Count {
		return ""
	}
	others := prose.When(check.Used > 0, prose.Sayf(" beside the %s that other jobs hold now", prose.Size(c.Resource, check.Used)))
	return prose.Sayf("%s covers %s of %s%s.",
		prose.Size(c.Resource, c.New), prose.Counted(j.Copies, "job"), prose.Size(c.Resource, check.Asked), others)
}

// tie says why a tool's total is above its sum, where the limit on requests has decided it.
func (j jobWords) tie(c quota.Change, own quota.Check) prose.Text {
	needed := func(check quota.Check) quota.Amount { return check.Used.Plus(check.Asked.Times(j.Copies)) }
	i := slices.IndexFunc(j.Trial.Checks, func(other quota.Check) bool {
		return other.Cause == quota.OverQuota && other.Name == c.Name && other.Resource == "requests.memory"
	})
	if !j.Toolforge || c.Resource != "limits.memory" || i < 0 || c.New <= needed(own).RoundUp(quota.GiB) {
		return ""
	}
	requests := j.Trial.Checks[i]
	least := requests.Limit
	if needed(requests) > least {
		least = needed(requests).RoundUp(quota.GiB)
	}
	return prose.When(c.New == (2*least).RoundUp(quota.GiB),
		prose.Sayf("It is more than their sum because Toolforge lets a tool reserve half of its total, and that half must not be under %s.",
			prose.Size(c.Resource, least)))
}

// measured holds a new total against the size of the cluster, whichever is larger.
func (j jobWords) measured(c quota.Change) prose.Text {
	return prose.Sentence(j.aboveCluster(c)) + j.shareOfCluster(c)
}

// aboveCluster is a clause on a total that all the workers together could not give.
func (j jobWords) aboveCluster(c quota.Change) prose.Text {
	capacity := j.Trial.Capacity(c.Resource.Base())
	if c.Kind != quota.TotalQuota || kube.IsQueueChange(c) || capacity == 0 || c.New <= capacity {
		return ""
	}
	return prose.Sayf("a total of %s is more than the %s that the workers have together%s",
		prose.Size(c.Resource, c.New), prose.SizeOf(c.Resource, capacity), j.withoutBarred(c.Resource.Base()))
}

// withoutBarred labels a size of the cluster that leaves some workers out, such as tainted ones.
func (j jobWords) withoutBarred(r quota.Resource) prose.Text {
	var all quota.Amount
	for _, m := range j.Trial.Machines {
		all = all.Plus(m.Size[r])
	}
	return prose.When(all > j.Trial.Capacity(r), ", without those that its pods may not use")
}

// meantAsTotal is for a planned job that no worker could hold, whose size may have been meant for the whole namespace.
func (j jobWords) meantAsTotal(blockers []quota.Blocker, changes []quota.Change) prose.Text {
	var settings []string
	for _, b := range blockers {
		for _, c := range changes {
			wouldRaise := c.Kind == quota.TotalQuota && c.Resource.Base() == b.Resource && c.Old < b.Asked
			key := string(canonical(c.Resource))
			if b.Resource == quota.Memory {
				key = totalKey
			}
			setting := key + "=" + b.Resource.Unit().Literal(j.Stated[b.Resource])
			if b.Cause == quota.TooLarge && wouldRaise && j.Stated[b.Resource] > 0 && !slices.Contains(settings, setting) {
				settings = append(settings, setting)
			}
		}
	}
	return prose.When(j.Job.Kind == kube.Namespace && len(settings) > 0,
		prose.Sayf("If you meant all jobs together, ask for this instead: `/request %s %s`", prose.QuoteName(j.Job.Namespace), strings.Join(settings, " ")))
}

// shareOfCluster holds a new total against the size of the cluster, unless it is above that.
func (j jobWords) shareOfCluster(c quota.Change) prose.Text {
	capacity := j.Trial.Capacity(c.Resource.Base())
	if c.Kind != quota.TotalQuota || c.New > capacity {
		return ""
	}
	return prose.Sayf("A total of %s is %s of the %s that the workers have together%s.",
		prose.Size(c.Resource, c.New), prose.Percent(quota.ShareOf(c.New, capacity)), prose.SizeOf(c.Resource, capacity), j.withoutBarred(c.Resource.Base()))
}
