package answer

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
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
	Unit        Unit           `json:"unit"`
	Limit       json.Number    `json:"limit"`
	Used        json.Number    `json:"used"`
	Peak        json.Number    `json:"peak"`
	Safe        json.Number    `json:"safe"`
	SeenHours   int64          `json:"seen_hours"`
	MissedHours int64          `json:"missed_hours"`
}

func (idleReport) IsReport() {}

// Sheet has a row for each limit that is idle.
func (r idleReport) Sheet() Sheet {
	sheet := Sheet{Columns: []string{"source", "scope", "resource", "unit", "limit", "used", "peak", "safe", "seen_hours", "missed_hours", "command"}}
	for _, s := range r.Idle {
		for _, l := range s.Limits {
			sheet.Rows = append(sheet.Rows, []Cell{
				TextCell(s.Source), TextCell(s.Scope), TextCell(l.Resource), TextCell(l.Unit),
				NumberCell(l.Limit), NumberCell(l.Used), NumberCell(l.Peak), NumberCell(l.Safe),
				CountCell(l.SeenHours), CountCell(l.MissedHours), TextCell(s.Command),
			})
		}
	}
	return sheet
}

// Caveats says what the findings of a Report leave out.
func (l IdleList) Caveats() []prose.Text {
	undecided := slices.DeleteFunc(slices.Clone(l.Scopes), func(s IdleScope) bool { return !s.undecided() })
	held := slices.DeleteFunc(slices.Clone(l.Scopes), func(s IdleScope) bool { return !s.idleButHeld() })
	return l.leftOut(undecided, held)
}

// Report has every finding, for programs.
func (l IdleList) Report() List {
	report := idleReport{Idle: []idleScopeReport{}, Unread: l.Unread}
	for _, s := range findingsIn(l.Scopes) {
		finding := idleScopeReport{Source: s.Source, Scope: s.Scope, Command: s.command()}
		for _, i := range s.Lowered {
			finding.Limits = append(finding.Limits, idleLimitReport{
				Resource:    i.Resource,
				Unit:        UnitOf(i.Resource),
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
