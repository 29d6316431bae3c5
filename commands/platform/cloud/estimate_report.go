package cloud

import (
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

type estimateReport struct {
	Summary     string       `json:"summary"`
	Needs       []needReport `json:"needs"`
	Assumptions []string     `json:"assumptions"`
	Request     []string     `json:"request,omitempty"`
}

type needReport struct {
	Metric       quota.Resource `json:"metric"`
	Needed       quota.Amount   `json:"needed"`
	Base         quota.Amount   `json:"base"`
	Workload     quota.Amount   `json:"workload"`
	Allowed      *quota.Amount  `json:"allowed,omitempty"`
	Used         *quota.Amount  `json:"used,omitempty"`
	Short        *quota.Amount  `json:"short,omitempty"`
	ShortForBase *quota.Amount  `json:"short_for_base,omitempty"`
}

func (estimateReport) IsReport() {}

// reportOfEstimate is estimateAnswer for programs.
func reportOfEstimate(v estimateView) answer.Report {
	r := estimateReport{Summary: prose.Plain{}.Line(v.headline()), Needs: []needReport{}, Request: v.request(false)}
	for _, n := range v.Needs {
		need := needReport{Metric: n.Limit.Metric, Needed: n.Needed(), Base: n.Base, Workload: n.Workload}
		if n.Known {
			need.Short = new(n.Short())
			need.ShortForBase = new(n.ShortForBase())
		}
		if n.Known && !n.Limit.Unlimited() {
			need.Allowed = &n.Limit.Value
		}
		if n.Limit.UseKnown || n.Limit.Taken() > 0 {
			need.Used = new(n.Limit.Taken())
		}
		r.Needs = append(r.Needs, need)
	}
	for _, text := range append(v.assumptions(), v.caveats()...) {
		if text != "" {
			r.Assumptions = append(r.Assumptions, prose.Plain{}.Line(text))
		}
	}
	return r
}
