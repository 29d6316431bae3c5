package notify

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// StatusList is every limit of some sources: the answer to "status all", and what "status" exports.
type StatusList struct {
	Sources   []SourceGauges
	Unread    []answer.Unread
	Incidents []storage.Incident
	OnlyNear  bool // the limits that have no mark are left out
	Partial   bool // the viewer may not see every scope
}

// SourceGauges are the limits of one source that a viewer may see.
type SourceGauges struct {
	Source  storage.SourceName
	Gauges  []quota.Gauge
	Near    quota.Share
	AsOf    time.Time
	Stale   error
	Caveats []prose.Text
}

// sourcedGauge is a gauge among those of several sources.
type sourcedGauge struct {
	quota.Gauge
	of SourceGauges
}

// sorted merges what pick keeps of each source, the fullest first.
func (l StatusList) sorted(pick func([]quota.Gauge) []quota.Gauge) (all []sourcedGauge) {
	for _, s := range l.Sources {
		for _, g := range pick(s.Gauges) {
			all = append(all, sourcedGauge{g, s})
		}
	}
	slices.SortStableFunc(all, func(a, b sourcedGauge) int { return quota.ByFullness(a.Gauge, b.Gauge) })
	return all
}

func (l StatusList) wanted(all []sourcedGauge) []sourcedGauge {
	return slices.DeleteFunc(slices.Clone(all), func(g sourcedGauge) bool { return l.OnlyNear && !g.Reaches(g.of.Near) })
}

// Message has a row for each scope, with its fullest limit. Only a terminal gets all of a long list.
func (l StatusList) Message(uncut bool) prose.Message {
	const mostInChat = 50
	all := l.sorted(quota.FullestOfEach)
	wanted := l.wanted(all)
	shown := wanted
	if !uncut {
		shown = wanted[:min(len(wanted), mostInChat)]
	}
	several := len(l.Sources)+len(l.Unread) > 1
	var rows [][]prose.Text
	for _, g := range shown {
		rows = append(rows, g.row(several))
	}
	m := prose.New(l.headline(all))
	m.Table([]prose.Text{"Scope", "Fullest", "Used", "Limit", "Full"}, rows)
	if len(shown) < len(wanted) {
		m.SayVital(prose.Sayf("That leaves out %s less full. `/status NAME` shows any one, and a terminal gets all with `quotabot status all`.",
			prose.Number(len(wanted)-len(shown))))
	}
	m.SayVital(prose.Joined(l.Caveats(), " "))
	if !several && len(l.Sources) == 1 {
		m.Say(answer.AsOf(l.Sources[0].AsOf))
	}
	return m
}

func (l StatusList) headline(all []sourcedGauge) prose.Text {
	if len(all) == 0 {
		return "I see no scope to list here."
	}
	marked, measured := 0, 0
	for _, g := range all {
		if g.Reaches(g.of.Near) {
			marked++
		}
		if g.Measured() {
			measured++
		}
	}
	if measured == 0 {
		return "I see no limit here whose use I know."
	}
	level := prose.Sayf("at %s of a limit or more", prose.Percent(l.Sources[0].Near))
	if slices.ContainsFunc(l.Sources, func(s SourceGauges) bool { return s.Near != l.Sources[0].Near }) {
		level = "near a limit"
	}
	noun := prose.Text("scope")
	if slices.ContainsFunc(all, func(g sourcedGauge) bool { return g.Shared }) {
		noun = prose.Either(len(all) > 1, "scopes and cloud quota", "cloud quota")
	}
	count := prose.Either(marked == 0, "none", prose.Number(marked))
	return prose.Sayf("Of %s, %s %s %s.", prose.Counted(len(all), noun), count, prose.Either(marked > 1, "are", "is"), level)
}

func (g sourcedGauge) row(withSource bool) []prose.Text {
	scope := prose.Plainly(cmp.Or(g.Scope, "any project"))
	region := prose.When(g.Shared && g.Name != "", prose.Sayf(" in %s", g.Name))
	return []prose.Text{
		prose.When(withSource, prose.Sayf("%s:", g.of.Source)) + scope,
		prose.Plainly(g.Resource) + region,
		prose.Either(g.UseKnown, prose.Size(g.Resource, g.Used), "unknown"),
		prose.Either(g.Limit == quota.NoLimit, "-", prose.Size(g.Resource, g.Limit)),
		answer.Fullness(g.Gauge, g.of.Near),
	}
}

// Caveats says what the list lacks, or may have wrong.
func (l StatusList) Caveats() []prose.Text {
	caveats := prose.Each(l.Unread, answer.Unread.Words)
	for _, s := range l.Sources {
		if s.Stale != nil {
			caveats = append(caveats, prose.Sayf("The figures of %s are stale: %s.", s.Source, s.Stale.Error()))
		}
		for _, caveat := range s.Caveats {
			caveats = append(caveats, prose.When(caveat != "" && len(l.Sources) > 1, prose.Sayf("%s: ", s.Source))+caveat)
		}
	}
	return append(caveats, prose.When(l.Partial, "This covers only the scopes that you may see here."))
}

type statusReport struct {
	Limits    []limitReport        `json:"limits"`
	Sources   []sourceReport       `json:"sources"`
	Unread    []storage.SourceName `json:"unread_sources,omitempty"`
	Incidents []IncidentReport     `json:"incidents,omitempty"`
}

type sourceReport struct {
	Source      storage.SourceName `json:"source"`
	WarnPercent json.Number        `json:"warn_percent"`
	AsOf        time.Time          `json:"as_of,omitzero"`
	Stale       bool               `json:"stale,omitempty"`
	Caveats     []string           `json:"caveats,omitempty"`
}

type limitReport struct {
	Source   storage.SourceName `json:"source"`
	Scope    quota.Scope        `json:"scope,omitempty"`
	Name     string             `json:"name,omitempty"`
	Resource quota.Resource     `json:"resource"`
	Unit     answer.Unit        `json:"unit"`
	Used     json.Number        `json:"used,omitempty"`
	Limit    json.Number        `json:"limit,omitempty"`
	Percent  json.Number        `json:"percent,omitempty"`
	Near     *bool              `json:"near,omitempty"`
}

func (statusReport) IsReport() {}

// Report has every limit, the fullest first.
func (l StatusList) Report() answer.List {
	report := statusReport{Limits: []limitReport{}, Sources: []sourceReport{}, Unread: answer.NamesOfUnread(l.Unread)}
	for _, g := range l.wanted(l.sorted(slices.Clone)) {
		limit := limitReport{
			Source: g.of.Source, Scope: g.Scope, Name: g.Name, Resource: g.Resource, Unit: answer.UnitOf(g.Resource),
			Used: answer.FigureIf(g.UseKnown, g.Resource, g.Used), Limit: answer.FigureIf(g.Limit != quota.NoLimit, g.Resource, g.Limit),
		}
		if g.Measured() {
			limit.Percent = answer.PercentFigure(g.Fullness())
			limit.Near = new(g.Reaches(g.of.Near))
		}
		report.Limits = append(report.Limits, limit)
	}
	for _, s := range l.Sources {
		report.Sources = append(report.Sources, sourceReport{
			Source: s.Source, WarnPercent: answer.PercentFigure(s.Near), AsOf: answer.Instant(s.AsOf), Stale: s.Stale != nil, Caveats: answer.Lines(s.Caveats),
		})
	}
	for _, incident := range l.Incidents {
		report.Incidents = append(report.Incidents, IncidentReportOf(incident))
	}
	return report
}

// Sheet has a row for each limit.
func (r statusReport) Sheet() answer.Sheet {
	sheet := answer.Sheet{Columns: []string{"source", "scope", "name", "resource", "unit", "used", "limit", "percent", "near", "as_of", "stale"}}
	sources := map[storage.SourceName]sourceReport{}
	for _, s := range r.Sources {
		sources[s.Source] = s
	}
	for _, l := range r.Limits {
		var near answer.Cell
		if l.Near != nil {
			near = answer.FlagCell(*l.Near)
		}
		sheet.Rows = append(sheet.Rows, []answer.Cell{
			answer.TextCell(l.Source), answer.TextCell(l.Scope), answer.TextCell(l.Name), answer.TextCell(l.Resource), answer.TextCell(l.Unit),
			answer.NumberCell(l.Used), answer.NumberCell(l.Limit), answer.NumberCell(l.Percent), near,
			answer.TimeCell(sources[l.Source].AsOf), answer.FlagCell(sources[l.Source].Stale),
		})
	}
	return sheet
}
