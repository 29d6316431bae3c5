package kubernetes

import (
	"fmt"
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// The words for a job of many pods.

// crowd says how many of the job's pods fit.
func (j jobWords) crowd() prose.Text {
	c := j.Crowd
	if c == nil || len(j.Blockers) == 0 || c.Now >= c.Wanted || c.Ever == 0 || j.Outdated && c.Ever >= c.Wanted {
		return ""
	}
	pods := prose.Either(int(c.Wanted) < j.Wanted, "such pods", "pods")
	now := prose.Either(c.Now == 0, "none", prose.Number(c.Now))
	ever := prose.When(c.Ever < c.Wanted && c.Ever > c.Now, prose.Sayf(", and at most %s ever would", prose.Number(c.Ever)))
	if c.Ever == c.Now {
		ever = ", and no more ever would"
	}
	inTurns := prose.When(c.Ever < c.Wanted && j.Verdict == quota.Waiting, " They can take turns, unless they need each other to finish.")
	return prose.Sayf("Of its %s %s, %s %s now%s.%s", prose.Number(c.Wanted), pods, now, prose.Either(c.Now <= 1, "fits", "fit"), ever, inTurns)
}

// whichPart names the part of a job that the walls are of.
func (j jobWords) whichPart() prose.Text {
	others := prose.When(j.OtherParts > 0 && (j.Queue == nil || j.Queue.Admitted),
		prose.Sayf(" %s of it %s too.", prose.Counted(j.OtherParts, "other part"), prose.Either(j.OtherParts == 1, "waits", "wait")))
	if j.PodSet != "" {
		return prose.Sayf("I answer for its %s pods, with the others as they are.", j.PodSet)
	}
	if j.Part.Name == "" {
		return prose.Text(strings.TrimSpace(string(others)))
	}
	return prose.Spare(prose.Sayf("That is its %s %s.", prose.Either(j.Part.Kind == kube.Pod, "pod", prose.Plainly(j.Part.Kind)), j.Part.Name)) + others
}

// togetherWall is for workers that have room for some of the pods which must start together.
func (j jobWords) togetherWall(b quota.Blocker) prose.Text {
	each := max(j.Trial.Demand[b.Resource], 1)
	evenEmpty := prose.When(b.Cause == quota.TooLarge, ", even when empty")
	if b.Limit == 0 {
		return prose.Sayf("the workers have no %s left for it beside the pods that start with it or before it%s", prose.Noun(b.Resource), evenEmpty)
	}
	return prose.Sayf("the workers have room for only %s of its %s pods of %s%s%s", prose.Number(b.Limit/each), prose.Number(b.Asked/each),
		prose.SizeOf(b.Resource, each), prose.When(j.PodSet != "", " beside its other pods"), evenEmpty)
}

// podGroup is empty unless the job is only a group of pods in a queue.
func (j jobWords) podGroup() string {
	if j.Queue == nil {
		return ""
	}
	return j.Queue.Group
}

func (j jobWords) fewerPods(r kube.Remedy) prose.Text {
	var starts prose.Text
	switch {
	case len(r.Left) > 0:
		starts = "That would wait its turn."
	case j.Outdated && j.State != kube.Planned:
		starts = "That many fit once its old pods have gone. Ask me again if it then still waits for those."
	case j.Placed >= int(r.Count) && j.State != kube.Planned:
		starts = "That many are placed already."
	default:
		starts = "That would start now."
	}
	switch {
	case j.State == kube.Planned:
		return prose.Sayf("If it can do with fewer pods, run %s. %s", prose.Number(r.Count), starts)
	case j.podGroup() != "":
		return prose.Sayf("If it can do with fewer pods, delete the group and submit %s, with `kueue.x-k8s.io/pod-group-total-count: \"%d\"`. %s", prose.Number(r.Count), r.Count, starts)
	case j.Maker.Name != "":
		return prose.Sayf("If it can do with %s like this, set that in the %s. %s", prose.Counted(r.Count, "pod"), j.Maker.Kind, starts)
	case j.Owner.Kind == kube.Job || j.Owner.Kind == kube.CronJob:
		return prose.Sayf("If it can do with fewer pods at once, write `parallelism: %d`. %s", r.Count, starts)
	default:
		return prose.Sayf("Run only as many as fit: `kubectl scale %s -n %s --replicas=%d`\n%s", object(j.Owner), prose.QuoteName(j.Job.Namespace), r.Count, starts)
	}
}

func (j jobWords) stopOldFirst(r kube.Remedy) prose.Text {
	strategy := fmt.Sprintf(`{"spec":{"strategy":{"rollingUpdate":{"maxSurge":0,"maxUnavailable":%d}}}}`, r.Count)
	meanwhile := prose.Either(int(r.Count) >= j.Wanted, "it serves nothing", prose.Sayf("it is %s short", prose.Counted(r.Count, "pod")))
	return prose.Sayf("Let it stop an old pod first, which needs no more quota: `kubectl patch %s -n %s -p %s`\nThe rollout then finishes. Meanwhile %s.",
		object(j.Owner), prose.QuoteName(j.Job.Namespace), prose.Quote(strategy), meanwhile)
}

func (j jobWords) podsReport() *answer.PodsReport {
	if j.Wanted < 2 || j.Verdict == quota.Ended {
		return nil
	}
	r := &answer.PodsReport{Wanted: j.Wanted, Placed: j.Placed}
	if j.Crowd != nil {
		r.LargestCount = &j.Crowd.Now
	}
	return r
}
