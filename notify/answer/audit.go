package answer

import "github.com/quotabot/quotabot/quota"

type auditReport struct {
	Pools          []poolReport     `json:"pools"`
	Unchecked      []quota.Resource `json:"unchecked"`
	PoolsRead      int              `json:"pools_read"`
	PoolsUnchecked int              `json:"pools_unchecked"`
	UnknownDisks   []string         `json:"unknown_disk_types,omitempty"`
	Starved        []starvedReport  `json:"starved,omitempty"`
	Near           []nearReport     `json:"near_limit,omitempty"`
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
	for _, l := range a.Near {
		r.Near = append(r.Near, nearReport{l.Project, l.Region, l.Metric, l.Used, l.Value})
	}
	return r
}
