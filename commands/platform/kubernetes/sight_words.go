package kubernetes

import (
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// What could not be seen of a cluster.

// stale is empty while a view is current.
func stale(s kube.Sight) prose.Text { return answer.StaleSince(s.Lost, s.AsOf) }

// unseen says that something is missing from a dump, or may not be read.
func unseen(s kube.Sight, what prose.Text) prose.Text {
	return prose.Either(s.Live, "I may not read "+what, "the dump has no "+what)
}

// refusedKinds lists the kinds of job that could not be read.
func refusedKinds(s kube.Sight) prose.Text {
	ofJobs := []kube.Kind{kube.Pod, kube.Job, kube.CronJob, kube.Deployment, kube.ReplicaSet, kube.StatefulSet, kube.Event}
	var kinds []prose.Text
	for _, k := range s.Refused {
		if slices.Contains(ofJobs, k) {
			kinds = append(kinds, prose.Plainly(k)+"s")
		}
	}
	if len(kinds) == 0 {
		return ""
	}
	return prose.Sayf("I may not read %s, so I miss what only they would show.", prose.Listed(kinds, "or"))
}

func (j jobWords) caveats() []prose.Text {
	if j.Verdict == quota.Running || j.Verdict == quota.Ended && len(j.Remedies) == 0 {
		return nil
	}
	if j.Doubt != nil {
		return j.doubtCaveats()
	}
	incomplete := j.Lacks(kube.NoNodes, kube.NoPods, kube.OthersHidden) || j.Verdict == quota.Unknown && j.State != kube.Vanished
	howToSeeAll := prose.Either(j.Live,
		"Someone who may read the whole cluster can get the rest.",
		prose.Sayf("For a whole dump: `%s`", kube.DumpCommand))
	return append(prose.Each(j.Gaps, j.gap),
		refusedKinds(j.Sight),
		prose.When(j.UpperBound() && j.LargestNow[j.Focus] > 0, "So any size here is an upper bound."),
		prose.When(incomplete, howToSeeAll),
	)
}

func (j jobWords) gap(g kube.Gap) prose.Text {
	switch g.Kind {
	case kube.NoNodes:
		return prose.Sentence(unseen(j.Sight, "nodes") + ", so room on the workers is unchecked")
	case kube.NoPods:
		return prose.Either(j.Live, "I may not read pods", "Pods are missing from the dump") + ", so free room is unknown."
	case kube.OneNamespace:
		return "The dump has no pods of other namespaces; if there are any, the workers have less room than it shows."
	case kube.OthersHidden:
		return prose.Sayf("I may read the pods of %s only, so I know how large the workers are, but not how much of them is free.", j.Only)
	case kube.NoLimits:
		limits := prose.Either(j.Live, "both quotas and LimitRanges", "quotas or LimitRanges")
		return prose.Sentence(unseen(j.Sight, limits) + "; if there are any, they are unchecked")
	case kube.NoRuntimeClass:
		return prose.Sayf("The RuntimeClass %s is not %s, and may take more room.", g.Detail, prose.Either(j.Live, "to be seen", "in the dump"))
	case kube.NoNamespaceLabels:
		return "Its affinity goes by the labels of namespaces, which " + prose.Either(j.Live, "I may not read.", "are not in the dump.")
	case kube.VolumeUnchecked:
		return prose.Sayf("Which workers can reach its volume %s is unchecked.", g.Detail)
	case kube.OtherScheduler:
		return prose.Sayf("It uses the scheduler %s, whose own rules are unchecked.", g.Detail)
	case kube.LargerPod:
		return "The pod that the cluster refused was larger than its template, so a webhook may be adding to it."
	case kube.OtherRefusal:
		return prose.Sayf("The cluster also said something that I do not recognise: %s.", prose.Quoted(g.Detail))
	case kube.UnreadKind:
		return prose.Sayf("I see no template of this %s, so this goes by the cluster's words, which it may keep for only an hour. For a size that would start: `/suggest %s`",
			g.Detail, prose.QuoteName(j.Job.Namespace))
	case kube.Queue:
		return "Kueue must admit each new pod of it, and its queues are unchecked. " + j.howToSeeQueues()
	case kube.QueueRule:
		return queueGap(kube.QueueSetting(g.Detail))
	case kube.WhichQueue:
		return prose.Sayf("I tried it in none of the namespace's queues (%s); add `queue=NAME` for one.", g.Detail)
	case kube.OutsideQuota:
		return prose.Sayf("A quota that I cannot see applies here too. The cluster said: %s.", prose.Quoted(g.Detail))
	case kube.PresentTrouble:
		return prose.Sayf("The job has other trouble now, which no size may mend%s. For more: `/why %s`",
			prose.When(g.Detail != "", ": "+prose.Quoted(g.Detail)), prose.QuoteName(j.Job.String()))
	case kube.DeviceClaims:
		return "Its device claims are checked only in part." + prose.When(!j.Live && j.LacksDevices, prose.Sayf(" To add the devices to the dump: `%s`", kube.DeviceDumpCommand))
	default:
		return prose.Sayf("The scheduler found no place where %s one: either room has come free since, or a rule applies that I do not check.",
			prose.Either(j.Live, "I see", "the dump shows"))
	}
}

// howToSeeQueues is empty where they can be seen.
func (j jobWords) howToSeeQueues() prose.Text {
	return prose.When(j.LacksQueues, prose.Either(j.Live,
		"For the numbers, I need the right to list Kueue's objects.",
		prose.Sayf("For the numbers, add Kueue's objects to the dump: `%s`", kube.KueueDumpCommand)))
}
