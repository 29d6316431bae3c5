package answer

import (
	"time"

	"github.com/quotabot/quotabot/quota"
)

type auditReport struct {
	Changes        []moveReport     `json:"changes,omitempty"`
	Problems       []problemReport  `json:"problems,omitempty"`
	Pools          []poolReport     `json:"pools"`
	Unchecked      []quota.Resource `json:"unchecked"`
	PoolsRead      int              `json:"pools_read"`
	PoolsUnchecked int              `json:"pools_unchecked"`
	UnknownDisks   []string         `json:"unknown_disk_types,omitempty"`
	Starved        []starvedReport  `json:"starved,omitempty"`
	Near           []nearReport     `json:"near_limit,omitempty"`
	Scopes         []fillingReport  `json:"scopes,omitempty"`
	Unread         []string         `json:"unread_sources,omitempty"`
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

type fillingReport struct {
	Source   string         `json:"source"`
	Scope    quota.Scope    `json:"scope,omitempty"`
	Name     string         `json:"name,omitempty"`
	Resource quota.Resource `json:"resource"`
	Used     float64        `json:"used"`
	Limit    float64        `json:"limit"`
	Percent  float64        `json:"percent"`
	Peak     float64        `json:"peak,omitempty"`
	FullOn   string         `json:"full_on,omitempty"`
}

func reportOfFilling(f quota.Filling) fillingReport {
	r := fillingReport{
		Source: f.Source, Scope: f.Scope, Name: f.Name, Resource: f.Resource,
		Used: inReport(f.Resource, f.Used), Limit: inReport(f.Resource, f.Limit), Percent: float64(f.Fullness()) / float64(quota.Percent),
		Peak: inReport(f.Resource, f.Peak),
	}
	if !f.FullOn.IsZero() {
		r.FullOn = f.FullOn.Format(time.DateOnly)
	}
	return r
}

// moveReport leaves out a value where there is no limit.
type moveReport struct {
	Scope    quota.Scope      `json:"scope,omitempty"`
	Kind     quota.ChangeKind `json:"kind,omitempty"`
	Name     string           `json:"name,omitempty"`
	Resource quota.Resource   `json:"resource"`
	Old      *float64         `json:"old,omitempty"`
	New      *float64         `json:"new,omitempty"`
}

type problemReport struct {
	Problem quota.HarmKind `json:"problem"`
	moveReport
	Job    string  `json:"job,omitempty"`
	Amount float64 `json:"amount,omitempty"`
}

func reportOfMove(c quota.Change) moveReport {
	r := moveReport{Scope: c.Scope, Kind: c.Kind, Name: c.Name, Resource: c.Resource}
	if c.Old != quota.NoLimit {
		r.Old = new(inReport(c.Resource, c.Old))
	}
	if c.New != quota.NoLimit {
		r.New = new(inReport(c.Resource, c.New))
	}
	return r
}

// inReport is in bytes, cores or a count.
func inReport(r quota.Resource, a quota.Amount) float64 {
	if r.Unit() == quota.Millicores {
		return float64(a) / float64(quota.Core)
	}
	return float64(a)
}

type poolReport struct {
	Pool        quota.Scope    `json:"pool"`
	MaxCapacity quota.Amount   `json:"max_capacity"`
	Ceiling     quota.Amount   `json:"ceiling"`
	Suggested   quota.Amount   `json:"suggested,omitempty"`
	Metric      quota.Resource `json:"metric"`
}

func (auditReport) IsReport() {}

// AuditReport is an audit for programs.
func AuditReport(a quota.Audit) Report {
	r := auditReport{Pools: []poolReport{}, Unchecked: append([]quota.Resource{}, a.Unchecked...), PoolsRead: a.Pools,
		PoolsUnchecked: a.Pools - a.Checked, UnknownDisks: a.UnknownDisks, Unread: a.Unread}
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
	for _, f := range a.Filling {
		r.Scopes = append(r.Scopes, reportOfFilling(f))
	}
	for _, c := range a.Changes {
		r.Changes = append(r.Changes, reportOfMove(c))
	}
	for _, h := range a.Harms {
		r.Problems = append(r.Problems, problemReport{h.Kind, reportOfMove(h.Change), h.Job, inReport(h.Change.Resource, h.Needed)})
	}
	for _, l := range a.Near {
		r.Near = append(r.Near, nearReport{l.Project, l.Region, l.Metric, l.Used, l.Value})
	}
	return r
}
