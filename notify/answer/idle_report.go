package answer

import (
	"encoding/json"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

type idleReport struct {
	Idle      []idleScopeReport    `json:"idle"`
	Undecided []idleScopeReport    `json:"undecided,omitempty"`
	Unread    []storage.SourceName `json:"unread_sources,omitempty"`
}

type idleScopeReport struct {
	Source  storage.SourceName `json:"source"`
	Scope   quota.Scope        `json:"scope"`
	Limits  []idleLimitReport  `json:"limits,omitempty"`
	Command string             `json:"command,omitempty"`
}

type idleLimitReport struct {
	Resource    quota.Resource `json:"resource"`
	Limit       json.Number    `json:"limit"`
	Used        json.Number    `json:"used"`
	Peak        json.Number    `json:"peak"`
	Safe        json.Number    `json:"safe"`
	SeenHours   int64          `json:"seen_hours"`
	MissedHours int64          `json:"missed_hours"`
}

func (idleReport) IsReport() {}

// Report has every finding, for programs.
func (l IdleList) Report() Report {
	report := idleReport{Idle: []idleScopeReport{}, Unread: l.Unread}
	for _, s := range findingsIn(l.Scopes) {
		finding := idleScopeReport{Source: s.Source, Scope: s.Scope, Command: s.command()}
		for _, i := range s.Lowered {
			finding.Limits = append(finding.Limits, idleLimitReport{
				Resource:    i.Resource,
				Limit:       Figure(i.Resource, &i.Limit),
				Used:        Figure(i.Resource, &i.Used),
				Peak:        Figure(i.Resource, &i.Peak),
				Safe:        Figure(i.Resource, &i.Safe),
				SeenHours:   int64(i.Seen / time.Hour),
				MissedHours: int64(i.Missed / time.Hour),
			})
		}
		report.Idle = append(report.Idle, finding)
	}
	for _, s := range l.Scopes {
		if s.undecided() {
			report.Undecided = append(report.Undecided, idleScopeReport{Source: s.Source, Scope: s.Scope})
		}
	}
	return report
}
