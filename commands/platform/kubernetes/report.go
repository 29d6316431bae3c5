package kubernetes

import (
	"encoding/json"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// jobReport is jobAnswer for programs.
func jobReport(v jobView) answer.Report {
	j := jobWords{v.Diagnosis}
	r := answer.NewReport(j.Job.String(), j.Verdict, j.headline(), j.remedies(v.Name))
	r.AsOf = j.AsOf
	r.UpperBound = j.UpperBound() && j.LargestNow != nil
	r.AddFindings(j.Reported)
	if j.Doubt != nil {
		r.Doubt = answer.Doubt(j.Doubt.Kind)
		r.Said = j.Doubt.Said
	} else if len(j.Reported) > 0 {
		r.Said = j.Said
	}
	for _, b := range j.Blockers {
		blocker := answer.BlockerOf(b)
		if kube.IsQueueQuota(b.Check) {
			blocker.Flavor = b.Detail
		}
		r.Blockers = append(r.Blockers, blocker)
	}
	r.Pods = j.podsReport()
	r.Queue = j.queueReport()
	r.Preempted = j.Preempted || j.Queue != nil && j.Queue.Preempted != ""
	cause := j.Scaling.Cause()
	if cause != "" {
		cloud := j.Scaling.Cloud
		autoscaler := answer.Blocker{
			Cause:    cause,
			Rule:     "autoscaler",
			Name:     j.Scaling.Pool,
			Resource: cloud.Resource,
			Scope:    cloud.Region,
			Limit:    answer.Figure(cloud.Resource, cloud.Limit),
		}
		r.Blockers = append(r.Blockers, autoscaler)
	}
	r.Stale = j.Lost != ""
	r.Autoscaler = answer.ScalingState(j.Scaling.State)
	r.History = j.historyReport()
	r.AddLargest(j.LargestNow)
	r.AddCaveats(append(j.caveats(), j.relatives(), j.preemption(), stale(j.Sight)))
	if j.Verdict == quota.Ended {
		r.Ending = j.End.How
	}
	return r
}

func (j jobWords) historyReport() *answer.History {
	o := j.Outlook
	if o == nil {
		return nil
	}
	sizeOf := func(s *kube.SteadySize) json.Number {
		if s == nil {
			return ""
		}
		return answer.Figure(j.Scarce, &s.Size)
	}
	r := answer.HistoryOf(*o, j.Scarce)
	r.Half = sizeOf(j.HalfIfAllowed)
	r.Steady = sizeOf(j.SteadyIfAllowed)
	r.UpperBound = r.UpperBound || j.PastIgnoresPods
	return r
}
