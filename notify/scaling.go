package notify

import (
	"github.com/quotabot/quotabot/quota/kube"
)

// scalingClause says, for a first line, what an autoscaler is doing about a lack of room. It is empty if that is not
// the main thing.
func (j jobWords) scalingClause() Text {
	s := j.Scaling
	switch s.State {
	case kube.Coming:
		return either(s.Overdue, "a new worker was ordered for it, and is overdue", "a new worker is on its way for it")
	case kube.AtMaximum:
		return sayf("no worker has room for it, and %s at its maximum%s", either(s.Pool != "", sayf("the pool %s is", s.Pool), "each pool that might add one is"),
			when(s.Max > 0, " of "+counted(s.Max, "worker")))
	case kube.CloudQuota:
		return "no worker has room for it, and the cloud refuses another: " + reported(s.Cloud)
	case kube.OutOfStock:
		return sayf("no worker has room for it, and the cloud has run out of that kind of machine%s", when(s.Cloud.Detail != "", sayf(" in %s", s.Cloud.Detail)))
	case kube.Failing:
		return "no worker has room for it, and adding one has failed"
	default:
		return ""
	}
}

// scaling says what the autoscaler's state means for the job, and who can do what about it.
func (j jobWords) scaling() []Text {
	s := j.Scaling
	if s.State == "" {
		return nil
	}
	const what Text = "This cluster has an autoscaler, which adds workers when jobs need them."
	pool := when(s.Pool != "", sayf(" in the pool %s", s.Pool))
	said := when(s.Said != "", sayf("It said%s: %s", when(!s.At.IsZero(), " at "+moment(s.At)), quoted(s.Said)))
	doubt := when(!s.Tried, "It has not checked whether a worker from there would suit this job.")
	switch s.State {
	case kube.MayGrow:
		return []Text{what, sayf("It may add one%s for this job, but has not said so yet.", pool)}
	case kube.Coming:
		return []Text{what, sayf("It ordered one%s at %s.", pool, moment(s.At)),
			either(s.Overdue, "That usually takes a few minutes, so ask an admin to look at it.", "That usually takes a few minutes, and there is nothing for you to do.")}
	case kube.AtMaximum:
		return []Text{what, "It may add no more, so the job waits for others to end, unless an admin raises that maximum.", doubt, said}
	case kube.CloudQuota:
		return []Text{what, sayf("It could not add one%s. The quota in the way is the cloud's, for the whole cluster, and an admin must ask the provider for more.", pool), doubt, said}
	case kube.OutOfStock:
		return []Text{what, sayf("It could not add one%s, and will try again. No quota is involved; an admin can allow another zone or kind of machine.", pool), doubt, said}
	case kube.Failing:
		return []Text{what, sayf("It could not add one%s, and I cannot tell why. It will try again; if this lasts, show it to an admin.", pool), doubt, said}
	default:
		return []Text{"This cluster has an autoscaler, but none of its pools has a worker that would suit this job.",
			when(s.Full, "A pool that is at its maximum has its workers here already, and a higher maximum would only add more like them."), said}
	}
}
