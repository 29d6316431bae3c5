package cloud

import (
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// poolReport is poolAnswer for programs.
func poolReport(v poolView) answer.Report { return v.report() }

func (v poolView) report() answer.Diagnosis {
	r := answer.NewReport(string(v.Ceiling.Pool.ID), v.Verdict, v.headline(), v.remedies())
	r.RaiseRefused = v.raiseRefused()
	for _, b := range v.Blockers {
		blocker := answer.BlockerOf(b)
		if b.Cause == quota.OverQuota && (b.Resource != v.Quota.Metric || !v.Quota.Complete()) {
			blocker.Limit = ""
		}
		if v.Ceiling.Pool.Load == nil || b.Cause == quota.OverQuota && b.Asked == 0 {
			blocker.Used = ""
		}
		if b.Asked == 0 { // of a pool on another cloud
			blocker.Asked = ""
		}
		r.Blockers = append(r.Blockers, blocker)
	}
	if v.Throttled && v.Verdict == quota.Waiting {
		r.Blockers = append(r.Blockers, answer.Blocker{Cause: quota.RateLimit})
	}
	r.AddCaveats([]prose.Text{v.doubts()})
	r.AsOf = v.CountedAt
	r.Stale = v.Lost != ""
	if l := v.Ceiling.Pool.Load; l != nil {
		r.Starting = l.Starting
	}
	return r
}

// taskReport is taskAnswer for programs.
func taskReport(v taskView) answer.Report {
	r := answer.NewReport(string(v.ID), v.verdict(), v.headline(), v.remedies())
	if v.InPool != nil {
		pool := v.InPool.report()
		r.Blockers = pool.Blockers
		r.Caveats = pool.Caveats
		r.AsOf = pool.AsOf
		r.Stale = pool.Stale
		r.Starting = pool.Starting
	} else if v.State == taskcluster.Unscheduled {
		r.Blockers = append(r.Blockers, answer.Blocker{Cause: quota.Held, Rule: "dependencies"})
	}
	return r
}
