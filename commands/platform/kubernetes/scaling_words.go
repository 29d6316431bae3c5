package kubernetes

import (
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// scalingClause says, for a first line, what an autoscaler is doing about a lack of room. It is empty if that is not
// the main thing.
func (j jobWords) scalingClause() prose.Text {
	s := j.Scaling
	switch s.State {
	case kube.Coming:
		return prose.Either(s.Overdue, "a new worker was ordered for it, and is overdue", "a new worker is on its way for it")
	case kube.AtMaximum:
		pool := prose.Either(s.Pool != "", prose.Sayf("the pool %s is", s.Pool), "each pool that might add one is")
		if s.OfCluster {
			pool = "the cluster is"
		}
		size := prose.When(s.Max > 0, " of "+prose.Counted(s.Max, "worker"))
		return prose.Sayf("no worker has room for it, and %s at its maximum%s", pool, size)
	case kube.CloudQuota:
		return "no worker has room for it, and the cloud refuses another: " + answer.CloudRefusal(s.Cloud)
	case kube.OutOfStock:
		return prose.Sayf("no worker has room for it, and the cloud has run out of that kind of machine%s",
			prose.When(s.Cloud.Detail != "", prose.Sayf(" in %s", s.Cloud.Detail)))
	case kube.Failing:
		return "no worker has room for it, and adding one has failed"
	default:
		return ""
	}
}

// scaling says what the autoscaler's state means for the job, and who can do what about it.
func (j jobWords) scaling() []prose.Text {
	s := j.Scaling
	if s.State == "" {
		return nil
	}
	what := prose.Shorter("This cluster has an autoscaler.", "This cluster has an autoscaler, which adds workers when jobs need them.")
	pool := prose.When(s.Pool != "", prose.Sayf(" in the pool %s", s.Pool))
	at := prose.When(!s.At.IsZero(), " at "+prose.Moment(s.At))
	said := prose.When(s.Said != "", prose.Spare(prose.Sayf("It said%s: %s", at, prose.Quoted(s.Said))))
	doubt := prose.When(!s.Tried, "It has not checked whether a worker from there would suit this job.")
	switch s.State {
	case kube.MayGrow:
		return []prose.Text{what, prose.Sayf("It may add one%s for this job, but has not said so yet.", pool)}
	case kube.Coming:
		return []prose.Text{what, prose.Sayf("It ordered one%s at %s.", pool, prose.Moment(s.At)),
			prose.Either(s.Overdue,
				"That usually takes a few minutes, so ask an admin to look at it.",
				"That usually takes a few minutes, and there is nothing for you to do.")}
	case kube.AtMaximum:
		return []prose.Text{what, "It may add no more, so the job waits for others to end, unless an admin raises that maximum.", doubt, said}
	case kube.CloudQuota:
		return []prose.Text{
			what,
			prose.Sayf("It could not add one%s. The quota in the way is the cloud's, for the whole cluster, and an admin must ask the provider for more.", pool),
			doubt,
			said,
		}
	case kube.OutOfStock:
		return []prose.Text{
			what,
			prose.Sayf("It could not add one%s, and will try again. No quota is involved; an admin can allow another zone or kind of machine.", pool),
			doubt,
			said,
		}
	case kube.Failing:
		return []prose.Text{
			what,
			prose.Either(s.SubnetFull,
				prose.Sayf("It could not add one%s, because the cloud's subnet has no free address. An admin can add a subnet or a larger one.", pool),
				prose.Sayf("It could not add one%s, and I cannot tell why. It will try again; if this lasts, show it to an admin.", pool)),
			doubt,
			said,
		}
	default:
		return []prose.Text{"This cluster has an autoscaler, but none of its pools has a worker that would suit this job.",
			prose.When(s.Full,
				"A pool that is at its maximum has its workers here already, and a higher maximum would only add more like them."), said}
	}
}

// explainScaling words an autoscaler's message. It is false for any other finding.
func explainScaling(f quota.Finding) (clause, advice prose.Text, isScaling bool) {
	const untilRaised = "The job waits for others to end, unless an admin raises that maximum. It is the autoscaler's own, so more quota for the namespace would not help."
	switch f.Rule {
	case kube.ClusterMaximum:
		of := prose.Either(f.Detail != "", prose.Plainly(f.Detail), "workers")
		return prose.Sayf("the autoscaler may add no worker: the cluster is at its maximum of %s", of), untilRaised, true
	case kube.PoolMaximum:
		pool := prose.Either(f.Name != "", prose.Sayf("the pool %s", f.Name), "a pool")
		return prose.Sayf("the autoscaler may add no worker to %s, which is at its maximum", pool),
			untilRaised + " It has not checked whether a worker from there would suit the job.", true
	case kube.NoNewNode:
		why := prose.Either(f.Cause == quota.TooLarge, prose.Sayf("even an empty one would have too little %s for the job", f.Resource), "none that it can get would suit the job")
		return "the autoscaler adds no worker: " + why,
			"Ask for less, change where the job asks to run, or ask an admin for a pool of other workers. More quota would not help.", true
	case kube.ScaleUpFailed:
		return "the autoscaler could not add a worker",
			"It has these words for a cloud's quota, for a lack of machines and for other faults alike. The cloud's own error says which; if this lasts, show it to an admin.", true
	default:
		return "", "", false
	}
}
