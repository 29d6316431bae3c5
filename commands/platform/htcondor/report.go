package htcondor

import (
	"cmp"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// jobReport is jobAnswer for programs.
func jobReport(v jobView) answer.Report {
	r := answer.NewReport(v.Name, v.Verdict, v.headline(), v.remedies())
	r.AsOf = v.AsOf
	r.Stale = v.Lost != ""
	for _, b := range v.Blockers {
		blocker := answer.BlockerOf(b)
		if b.Cause == quota.OverQuota && b.Rule != condor.Concurrency && b.Test == quota.AtMost {
			asked := v.Trial.Demand[quota.CPU]
			blocker.Asked = answer.Figure(b.Resource, &asked)
		}
		if b.Cause == quota.NoEligibleMachine && v.Clause != nil {
			blocker.Requirement = requirementReport(*v.Clause)
		}
		r.Blockers = append(r.Blockers, blocker)
	}
	if v.Hold != nil {
		r.Said = v.Hold.Reason
	}
	r.AddLargest(v.LargestNow)
	r.AddCaveats(append(v.caveats(), answer.StaleSince(v.Lost, v.AsOf)))
	if v.Outlook != nil {
		r.History = answer.HistoryOf(*v.Outlook, v.Focus)
	}
	return r
}

func requirementReport(c condor.Clause) *answer.Requirement {
	r := &answer.Requirement{Clause: c.Detail, Attribute: cmp.Or(c.Missing, c.Lacking, c.NoNumber), Offered: c.Offered}
	if c.IsValue {
		r.LikelyValue = c.Likely
	} else {
		r.LikelyAttribute = c.Likely
	}
	return r
}

// shortagesIn has a blocker for each resource that is short, or one without a resource if the steps name none.
func shortagesIn(a *condor.Analysis) (blockers []answer.Blocker) {
	for _, resource := range a.Short() {
		blocker := answer.Blocker{Cause: quota.NoRoomNow, Resource: resource}
		if asked, known := a.Demand[resource]; known {
			blocker.Asked = answer.Figure(resource, &asked)
		}
		blockers = append(blockers, blocker)
	}
	if blockers == nil {
		return []answer.Blocker{{Cause: quota.NoRoomNow}}
	}
	return blockers
}

// pastedReport is pastedAnswer for programs.
func pastedReport(pasted *condor.Pasted) answer.Report {
	p := newPastedPool(pasted)
	r := answer.NewReport("", quota.Unknown, p.headline(), p.remedies())
	a := p.Analysis
	if a != nil {
		r.Subject = a.Job
		switch {
		case p.fragmented:
			asked := a.Demand[quota.CPU]
			r.Verdict = quota.Waiting
			r.Blockers = []answer.Blocker{
				{Cause: quota.NoRoomNow, Resource: quota.CPU, Asked: answer.Figure(quota.CPU, &asked)},
				{Cause: quota.Policy, Rule: condor.Fragmentation},
			}
		case a.SuitsNone():
			r.Verdict = quota.Blocked
			r.Blockers = []answer.Blocker{{Cause: quota.NoEligibleMachine}}
		case a.Limit() != "":
			r.Verdict = quota.Waiting
			r.Blockers = []answer.Blocker{{Cause: quota.OverQuota, Rule: condor.Concurrency, Name: a.Limit()}}
		case a.LacksRoom():
			r.Verdict = quota.Waiting
			r.Blockers = shortagesIn(a)
		}
	}
	for _, g := range p.Groups {
		group := answer.GroupReport{Name: g.Name}
		if p.HasUse {
			share := float64(quota.ShareOf(g.Used, p.InUse)) / float64(100*quota.Percent)
			group.Used = answer.Figure(quota.CPU, &g.Used)
			group.Share = &share
		}
		if p.HasQuotas {
			group.Quota = answer.Figure(quota.CPU, &g.Quota)
		}
		if p.HasUse && p.HasQuotas {
			group.Waiting = answer.Figure(quota.CPU, &g.Waiting)
		}
		r.Groups = append(r.Groups, group)
	}
	return r
}
