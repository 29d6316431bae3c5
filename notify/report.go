package notify

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/pasted"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// Report is an answer for programs: what --json prints. Whatever is unknown is left out.
type Report interface{ report() }

type diagnosisReport struct {
	Subject    string                         `json:"subject,omitempty"`
	Verdict    quota.Verdict                  `json:"verdict,omitempty"`
	Summary    string                         `json:"summary"`
	Text       string                         `json:"text,omitempty"`
	Blockers   []blockerReport                `json:"blockers"`
	Doubt      kube.DoubtKind                 `json:"doubt,omitempty"`
	Said       string                         `json:"said,omitempty"`
	Ending     quota.Ending                   `json:"ending,omitempty"`
	LargestNow map[quota.Resource]json.Number `json:"largest_now,omitempty"`
	UpperBound bool                           `json:"upper_bound,omitempty"`
	Stale      bool                           `json:"stale,omitempty"`
	Autoscaler kube.ScalingState              `json:"autoscaler,omitempty"`
	Starting   quota.Amount                   `json:"starting,omitempty"`
	History    *historyReport                 `json:"history,omitempty"`
	Groups     []groupReport                  `json:"groups,omitempty"`
	Caveats    []string                       `json:"caveats,omitempty"`
	AsOf       time.Time                      `json:"as_of,omitzero"`
	Remedies   []remedyReport                 `json:"remedies"`
}

type blockerReport struct {
	Cause     quota.Cause    `json:"cause"`
	Rule      quota.Rule     `json:"rule,omitempty"`
	Resource  quota.Resource `json:"resource,omitempty"`
	Asked     json.Number    `json:"asked,omitempty"`
	Limit     json.Number    `json:"limit,omitempty"`
	Used      json.Number    `json:"used,omitempty"`
	Free      json.Number    `json:"free,omitempty"`
	Scope     quota.Region   `json:"scope,omitempty"`
	Family    string         `json:"family,omitempty"`
	Name      string         `json:"name,omitempty"`
	Container string         `json:"container,omitempty"`
}

// historyReport is in seconds, and in shares from 0 to 1. Its sizes are of the setting that the user writes.
type historyReport struct {
	Resource    quota.Resource `json:"resource"`
	Covered     int64          `json:"covered_seconds"`
	UsualLow    json.Number    `json:"usual_peak_low"`
	UsualHigh   json.Number    `json:"usual_peak_high"`
	Fitted      float64        `json:"fitted"`
	LongestWait int64          `json:"longest_wait_seconds"`
	Half        json.Number    `json:"size_fitted_50,omitempty"`
	Steady      json.Number    `json:"size_fitted_95,omitempty"`
	UpperBound  bool           `json:"upper_bound,omitempty"`
}

func (j jobWords) historyReport() *historyReport {
	o := j.Outlook
	if o == nil {
		return nil
	}
	sizeOf := func(s *kube.SteadySize) json.Number {
		if s == nil {
			return ""
		}
		return figure(j.Scarce, &s.Size)
	}
	r := historyOf(*o, j.Scarce)
	r.Half, r.Steady, r.UpperBound = sizeOf(j.HalfIfAllowed), sizeOf(j.SteadyIfAllowed), r.UpperBound || j.PastIgnoresPods
	return r
}

func historyOf(o quota.Outlook, r quota.Resource) *historyReport {
	return &historyReport{
		Resource: r, Covered: int64(o.Covered.Seconds()), UsualLow: figure(r, &o.UsualLow), UsualHigh: figure(r, &o.UsualHigh),
		Fitted: float64(o.Fitted) / float64(100*quota.Percent), LongestWait: int64(o.LongestWait.Seconds()), UpperBound: o.Overstated > 0,
	}
}

type remedyReport struct {
	Summary string `json:"summary"`
}

type auditReport struct {
	Pools          []poolReport     `json:"pools"`
	Unchecked      []quota.Resource `json:"unchecked"`
	PoolsRead      int              `json:"pools_read"`
	PoolsUnchecked int              `json:"pools_unchecked"`
	Starved        []starvedReport  `json:"starved,omitempty"`
	Near           []nearReport     `json:"near_limit,omitempty"`
}

type starvedReport struct {
	Pool   quota.Scope    `json:"pool"`
	Metric quota.Resource `json:"metric"`
}

type nearReport struct {
	Project quota.Scope    `json:"project"`
	Region  quota.Region   `json:"region,omitempty"`
	Metric  quota.Resource `json:"metric"`
	Used    quota.Amount   `json:"used"`
	Limit   quota.Amount   `json:"limit"`
}

type poolReport struct {
	Pool        quota.Scope    `json:"pool"`
	MaxCapacity quota.Amount   `json:"max_capacity"`
	Ceiling     quota.Amount   `json:"ceiling"`
	Suggested   quota.Amount   `json:"suggested,omitempty"`
	Metric      quota.Resource `json:"metric"`
}

func (diagnosisReport) report() {}
func (auditReport) report()     {}

// figure is in bytes, cores, or a cloud metric's own unit.
func figure(r quota.Resource, a *quota.Amount) json.Number {
	switch {
	case a == nil:
		return ""
	case r.Unit() == quota.Millicores:
		return json.Number(strconv.FormatFloat(float64(*a)/float64(quota.Core), 'f', -1, 64))
	default:
		return json.Number(strconv.FormatInt(int64(*a), 10))
	}
}

func newReport(subject string, verdict quota.Verdict, headline Text, remedies []Text) diagnosisReport {
	r := diagnosisReport{Subject: subject, Verdict: verdict, Summary: Plain{}.Line(headline), Blockers: []blockerReport{}, Remedies: []remedyReport{}}
	for _, remedy := range remedies {
		if remedy != "" {
			r.Remedies = append(r.Remedies, remedyReport{Plain{}.Line(remedy)})
		}
	}
	return r
}

func (r *diagnosisReport) addFindings(findings []quota.Finding) {
	for _, f := range findings {
		if r.Ending = cmp.Or(r.Ending, f.Ending); f.Cause != "" && !f.Aside {
			r.Blockers = append(r.Blockers, blockerReport{
				Cause: f.Cause, Rule: f.Rule, Resource: f.Resource, Scope: f.Region, Family: f.Family, Name: f.Name,
				Asked: figure(f.Resource, f.Asked), Limit: figure(f.Resource, f.Limit), Used: figure(f.Resource, f.Used),
			})
		}
	}
}

func (r *diagnosisReport) addLargest(sizes quota.Amounts) {
	r.LargestNow = map[quota.Resource]json.Number{}
	for resource, most := range sizes {
		r.LargestNow[resource] = figure(resource, &most)
	}
}

func (r *diagnosisReport) addCaveats(caveats []Text) {
	for _, caveat := range caveats {
		if caveat != "" {
			r.Caveats = append(r.Caveats, Plain{}.Line(caveat))
		}
	}
}

func blockerOf(b quota.Blocker) blockerReport {
	r := blockerReport{Cause: b.Cause, Rule: b.Rule, Resource: b.Resource, Name: b.Name, Container: b.Part}
	if b.Test == quota.Never || b.Test == quota.NotNow {
		return r
	}
	r.Asked, r.Limit = figure(b.Resource, &b.Asked), figure(b.Resource, &b.Limit)
	switch b.Cause {
	case quota.OverQuota, quota.PoolAtMax:
		r.Used = figure(b.Resource, &b.Used)
	case quota.NoRoomNow:
		r.Free, r.Limit = r.Limit, ""
	}
	return r
}

// JobReport is Job for programs.
func JobReport(v JobView) Report {
	j := jobWords{v.Diagnosis}
	r := newReport(j.Job.String(), j.Verdict, j.headline(), j.remedies(v.Name))
	r.AsOf, r.UpperBound = j.AsOf, j.UpperBound() && j.LargestNow != nil
	r.addFindings(j.Reported)
	if j.Doubt != nil {
		r.Doubt, r.Said = j.Doubt.Kind, j.Doubt.Said
	} else if len(j.Reported) > 0 {
		r.Said = j.Said
	}
	for _, b := range j.Blockers {
		r.Blockers = append(r.Blockers, blockerOf(b))
	}
	if cause, cloud := j.Scaling.Cause(), j.Scaling.Cloud; cause != "" {
		r.Blockers = append(r.Blockers, blockerReport{Cause: cause, Rule: "autoscaler", Name: j.Scaling.Pool, Resource: cloud.Resource, Scope: cloud.Region, Limit: figure(cloud.Resource, cloud.Limit)})
	}
	r.Stale, r.Autoscaler, r.History = j.Lost != "", j.Scaling.State, j.historyReport()
	r.addLargest(j.LargestNow)
	r.addCaveats(append(j.caveats(), j.relatives(), stale(j.Sight)))
	if j.Verdict == quota.Ended {
		r.Ending = j.End.How
	}
	return r
}

// PoolReport is Pool for programs.
func PoolReport(v PoolView) Report { return v.report() }

func (v PoolView) report() diagnosisReport {
	r := newReport(string(v.Ceiling.Pool.ID), v.Verdict, v.headline(), v.remedies())
	for _, b := range v.Blockers {
		blocker := blockerOf(b)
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
		r.Blockers = append(r.Blockers, blockerReport{Cause: quota.RateLimit})
	}
	r.AsOf, r.Stale = v.CountedAt, v.Lost != ""
	if l := v.Ceiling.Pool.Load; l != nil {
		r.Starting = l.Starting
	}
	return r
}

// TaskReport is TaskAnswer for programs.
func TaskReport(v TaskView) Report {
	r := newReport(string(v.ID), v.verdict(), v.headline(), v.remedies())
	if v.InPool != nil {
		pool := v.InPool.report()
		r.Blockers, r.AsOf, r.Stale, r.Starting = pool.Blockers, pool.AsOf, pool.Stale, pool.Starting
	} else if v.State == taskcluster.Unscheduled {
		r.Blockers = append(r.Blockers, blockerReport{Cause: quota.Held, Rule: "dependencies"})
	}
	return r
}

// ExplanationReport is Explanation for programs.
func ExplanationReport(findings []quota.Finding, text string) Report {
	var remedies []Text
	for _, f := range findings {
		if meaning := meaningOf(f); !f.Aside && !slices.Contains(remedies, meaning) {
			remedies = append(remedies, meaning)
		}
	}
	m := Explanation(findings, text)
	if len(findings) == 0 {
		remedies = m.Blocks[1].Items
	}
	r := newReport("", pasted.Verdict(findings), m.Headline(), remedies)
	r.addFindings(findings)
	return r
}

// TermReport is Term for programs. It is about no job, so it has no verdict.
func TermReport(m Message) Report {
	r := newReport("", "", m.Headline(), nil)
	r.Text = Plain{}.Render(m)
	return r
}

// AuditReport is Audit for programs.
func AuditReport(a quota.Audit) Report {
	r := auditReport{Pools: []poolReport{}, Unchecked: append([]quota.Resource{}, a.Unchecked...), PoolsRead: a.Pools, PoolsUnchecked: a.Pools - a.Checked}
	for _, c := range a.Over {
		r.Pools = append(r.Pools, poolReport{c.Pool.ID, c.Pool.Max, c.Slots, c.Suggested, c.Metric})
	}
	for _, q := range a.Starved {
		for _, s := range q.Standings {
			if s.Starving {
				r.Starved = append(r.Starved, starvedReport{s.Holder, q.Metric})
			}
		}
	}
	for _, l := range a.Near {
		r.Near = append(r.Near, nearReport{l.Project, l.Region, l.Metric, l.Used, l.Value})
	}
	return r
}
