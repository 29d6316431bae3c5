package answer

import (
	"cmp"
	"encoding/json"
	"strconv"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

// Report is an answer for programs: what --json prints. Whatever is unknown is left out.
type Report interface{ IsReport() }

// Diagnosis is the Report on one subject or message: its verdict, what is in its way, and the remedies.
type Diagnosis struct {
	Subject       string                         `json:"subject,omitempty"`
	Verdict       quota.Verdict                  `json:"verdict,omitempty"`
	Summary       string                         `json:"summary"`
	Text          string                         `json:"text,omitempty"`
	Blockers      []Blocker                      `json:"blockers"`
	Doubt         Doubt                          `json:"doubt,omitempty"`
	Said          string                         `json:"said,omitempty"`
	Ending        quota.Ending                   `json:"ending,omitempty"`
	LargestNow    map[quota.Resource]json.Number `json:"largest_now,omitempty"`
	UpperBound    bool                           `json:"upper_bound,omitempty"`
	Stale         bool                           `json:"stale,omitempty"`
	Autoscaler    ScalingState                   `json:"autoscaler,omitempty"`
	Starting      quota.Amount                   `json:"starting,omitempty"`
	Pods          *PodsReport                    `json:"pods,omitempty"`
	Queue         *QueueReport                   `json:"queue,omitempty"`
	ExpectedStart time.Time                      `json:"expected_start,omitzero"`
	Preempted     bool                           `json:"preempted,omitempty"`
	History       *History                       `json:"history,omitempty"`
	Groups        []GroupReport                  `json:"groups,omitempty"`
	Caveats       []string                       `json:"caveats,omitempty"`
	AsOf          time.Time                      `json:"as_of,omitzero"`
	Remedies      []remedyReport                 `json:"remedies"`
	// RaiseRefused says that the provider has turned down more of the quota that is in the way.
	RaiseRefused bool `json:"-"`
}

// Blocker is one thing in a subject's way, with its amounts as Figure writes them.
type Blocker struct {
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
	Flavor    string         `json:"flavor,omitempty"`
	Container string         `json:"container,omitempty"`

	Requirement *Requirement `json:"requirement,omitempty"`
}

// PodsReport accounts for the pods of a job that has several.
type PodsReport struct {
	Wanted int `json:"wanted"`
	Placed int `json:"placed"`
	// LargestCount is of the pods that are like the one which waits.
	LargestCount *quota.Amount `json:"largest_count,omitempty"`
}

// QueueReport is how a job stands in a queue.
type QueueReport struct {
	Name     string   `json:"name,omitempty"`
	Local    string   `json:"local_queue,omitempty"`
	Cohort   string   `json:"cohort,omitempty"`
	Admitted bool     `json:"admitted"`
	Flavors  []string `json:"flavors,omitempty"`
	Place    int      `json:"place,omitempty"`
	Waiting  int      `json:"waiting,omitempty"`
	// Ahead names the first few, as far as the reader may see them. AheadAsks adds up all of them.
	Ahead     []string                       `json:"ahead,omitempty"`
	AheadAsks map[quota.Resource]json.Number `json:"ahead_asks,omitempty"`
	Waited    int64                          `json:"waited_seconds,omitempty"`
	Preempts  int                            `json:"preempts,omitempty"`
}

// Requirement is the condition that keeps a job off the machines. Its values are written as the platform writes them.
type Requirement struct {
	Clause          string   `json:"clause"`
	Attribute       string   `json:"attribute,omitempty"`
	Offered         []string `json:"offered,omitempty"`
	LikelyAttribute string   `json:"likely_attribute,omitempty"`
	LikelyValue     string   `json:"likely_value,omitempty"`
}

// History is in seconds, and in shares from 0 to 1. Its sizes are of the setting that the user writes.
type History struct {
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

// HistoryOf reports a resource's past. It leaves Half and Steady to the caller.
func HistoryOf(o quota.Outlook, r quota.Resource) *History {
	return &History{
		Resource: r, Covered: int64(o.Covered.Seconds()), UsualLow: Figure(r, &o.UsualLow), UsualHigh: Figure(r, &o.UsualHigh),
		Fitted: float64(o.Fitted) / float64(100*quota.Percent), LongestWait: int64(o.LongestWait.Seconds()), UpperBound: o.Overstated > 0,
	}
}

type remedyReport struct {
	Summary string `json:"summary"`
}

// IsReport implements Report.
func (Diagnosis) IsReport() {}

// Figure is in bytes, cores, or a cloud metric's own unit.
func Figure(r quota.Resource, a *quota.Amount) json.Number {
	switch {
	case a == nil:
		return ""
	case r.Unit() == quota.Millicores:
		return json.Number(strconv.FormatFloat(float64(*a)/float64(quota.Core), 'f', -1, 64))
	default:
		return json.Number(strconv.FormatInt(int64(*a), 10))
	}
}

// NewReport starts a Diagnosis with no blockers. Empty remedies are left out.
func NewReport(subject string, verdict quota.Verdict, headline prose.Text, remedies []prose.Text) Diagnosis {
	r := Diagnosis{Subject: subject, Verdict: verdict, Summary: prose.Plain{}.Line(headline), Blockers: []Blocker{}, Remedies: []remedyReport{}}
	for _, remedy := range remedies {
		if remedy != "" {
			r.Remedies = append(r.Remedies, remedyReport{prose.Plain{}.Line(remedy)})
		}
	}
	return r
}

// AddFindings adds a blocker for each finding that has a cause and is no aside, and keeps the first ending.
func (r *Diagnosis) AddFindings(findings []quota.Finding) {
	for _, f := range findings {
		r.Ending = cmp.Or(r.Ending, f.Ending)
		if f.Cause != "" && !f.Aside {
			r.Blockers = append(r.Blockers, Blocker{
				Cause: f.Cause, Rule: f.Rule, Resource: f.Resource, Scope: f.Region, Family: f.Family, Name: f.Name,
				Asked: Figure(f.Resource, f.Asked), Limit: Figure(f.Resource, f.Limit), Used: Figure(f.Resource, f.Used),
			})
		}
	}
}

// AddLargest sets the largest sizes that would start now.
func (r *Diagnosis) AddLargest(sizes quota.Amounts) {
	r.LargestNow = map[quota.Resource]json.Number{}
	for resource, most := range sizes {
		r.LargestNow[resource] = Figure(resource, &most)
	}
}

// AddCaveats adds those that are not empty, as plain text.
func (r *Diagnosis) AddCaveats(caveats []prose.Text) {
	r.Caveats = append(r.Caveats, Lines(caveats)...)
}

// Lines writes the texts that are not empty as plain text.
func Lines(texts []prose.Text) (lines []string) {
	for _, text := range texts {
		if text != "" {
			lines = append(lines, prose.Plain{}.Line(text))
		}
	}
	return lines
}

// BlockerOf reports one of the engine's blockers, with only the amounts that apply to its cause.
func BlockerOf(b quota.Blocker) Blocker {
	r := Blocker{Cause: b.Cause, Rule: b.Rule, Resource: b.Resource, Name: b.Name, Container: b.Part}
	if b.Test == quota.Never || b.Test == quota.NotNow {
		return r
	}
	r.Asked, r.Limit = Figure(b.Resource, &b.Asked), Figure(b.Resource, &b.Limit)
	switch b.Cause {
	case quota.OverQuota, quota.PoolAtMax:
		r.Used = Figure(b.Resource, &b.Used)
	case quota.NoRoomNow:
		r.Free = r.Limit
		r.Limit = ""
	}
	return r
}

// GroupReport is how one group stands in a pool that several share.
type GroupReport struct {
	Name    quota.Scope `json:"name"`
	Used    json.Number `json:"used,omitempty"`
	Share   *float64    `json:"share,omitempty"`
	Quota   json.Number `json:"quota,omitempty"`
	Waiting json.Number `json:"waiting,omitempty"`
}

// Doubt says, in a platform's own terms, why a verdict is unknown.
type Doubt string

// ScalingState says, in a platform's own terms, what its autoscaler is doing for a job.
type ScalingState string
