package notify

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/secret"
	"github.com/quotabot/quotabot/storage"
)

// Requests and incidents for programs.

type requestReport struct {
	ID         string             `json:"id"`
	Revision   int                `json:"revision"`
	Source     storage.SourceName `json:"source"`
	Scope      quota.Scope        `json:"scope"`
	Subject    string             `json:"subject"`
	State      storage.State      `json:"state"`
	Summary    string             `json:"summary"`
	AskedBy    storage.Person     `json:"asked_by,omitempty"` // nobody, if the bot proposed it
	AskedAt    time.Time          `json:"asked_at"`
	ApprovedBy []storage.Person   `json:"approved_by,omitempty"`
	ApprovedAt time.Time          `json:"approved_at,omitzero"`
	DeniedBy   storage.Person     `json:"denied_by,omitempty"`
	DeniedAt   time.Time          `json:"denied_at,omitzero"`
	DeniedFor  string             `json:"denial_reason,omitempty"`
	LiveAt     time.Time          `json:"live_at,omitzero"`
	ForSeconds int64              `json:"for_seconds,omitempty"`
	EndsAt     time.Time          `json:"ends_at,omitzero"`
	Reason     string             `json:"reason,omitempty"`
	Changes    []changeReport     `json:"changes"`
	Patch      string             `json:"patch,omitempty"`
	Ticket     string             `json:"ticket,omitempty"`
	// Only "show" has the rest.
	Steps    []stepReport    `json:"steps,omitempty"`
	Comments []commentReport `json:"comments,omitempty"`
	Diff     string          `json:"diff,omitempty"`
}

// changeReport has no Old for a first limit, and no New for one that is taken away. A setting has From and To instead.
type changeReport struct {
	Kind     quota.ChangeKind `json:"kind"`
	Scope    quota.Scope      `json:"scope,omitempty"`
	Name     string           `json:"name,omitempty"`
	Resource quota.Resource   `json:"resource,omitempty"`
	Unit     answer.Unit      `json:"unit,omitempty"`
	Old      json.Number      `json:"old,omitempty"`
	New      json.Number      `json:"new,omitempty"`
	From     string           `json:"from,omitempty"`
	To       string           `json:"to,omitempty"`
}

type stepReport struct {
	At       time.Time      `json:"at"`
	By       storage.Person `json:"by,omitempty"`
	Action   storage.Action `json:"action"`
	Revision int            `json:"revision"`
	Note     string         `json:"note,omitempty"`
}

type commentReport struct {
	At   time.Time      `json:"at"`
	By   storage.Person `json:"by"`
	Text string         `json:"text"`
}

func (requestReport) IsReport() {}

func reportOn(r storage.Request) requestReport {
	denial := denialOf(r)
	live, _ := r.Last(storage.Action(storage.Live))
	report := requestReport{
		ID: r.ID.String(), Revision: r.Revision.Number, Source: r.Source, Scope: r.Revision.Scope, Subject: r.Revision.Subject,
		State: r.State, Summary: prose.Plain{}.Line(title(r.Revision)), Reason: r.Revision.Reason,
		AskedBy: r.Requester, AskedAt: answer.Instant(r.Steps[0].At),
		ApprovedBy: approversOf(r), ApprovedAt: answer.Instant(approvedAt(r)),
		DeniedBy: denial.Person, DeniedAt: answer.Instant(denial.At), DeniedFor: denial.Note,
		LiveAt: answer.Instant(live.At), ForSeconds: int64(r.Revision.Term.For.Seconds()),
	}
	if end, ends := r.EndsAt(); ends {
		report.EndsAt = answer.Instant(end)
	}
	for _, c := range r.Revision.Changes {
		report.Changes = append(report.Changes, changeReportOf(c))
	}
	if r.Delivery.Patch != nil {
		report.Patch = r.Delivery.Patch.At
	}
	if r.Delivery.Ticket != nil {
		report.Ticket = r.Delivery.Ticket.At
	}
	return report
}

func changeReportOf(c quota.Change) changeReport {
	report := changeReport{Kind: c.Kind, Scope: c.Scope, Name: c.Name, Resource: c.Resource, From: c.From, To: c.To}
	if c.Kind != quota.Setting {
		report.Unit = answer.UnitOf(c.Resource)
		report.Old = answer.FigureIf(c.Old != quota.NoLimit, c.Resource, c.Old)
		report.New = answer.FigureIf(c.New != quota.NoLimit, c.Resource, c.New)
	}
	return report
}

// RequestReport is one request with its steps, its comments and its diff.
func RequestReport(v RequestView) answer.Report {
	report := reportOn(v.Request)
	for _, s := range v.Steps {
		report.Steps = append(report.Steps, stepReport{At: answer.Instant(s.At), By: s.Person, Action: s.Action, Revision: s.Revision, Note: s.Note})
	}
	for _, c := range v.Comments {
		report.Comments = append(report.Comments, commentReport{At: answer.Instant(c.At), By: c.Person, Text: c.Text})
	}
	if v.Revision.Patch != nil {
		report.Diff = secret.MaskDiff(v.Revision.Patch.Diff)
	}
	return report
}

type requestsReport []requestReport

func (requestsReport) IsReport() {}

// Report has every request of the list.
func (l RequestList) Report() answer.List {
	report := requestsReport{}
	for _, r := range l.Requests {
		report = append(report, reportOn(r.Request))
	}
	return report
}

// Sheet has a row for each limit that a request changes, so that every amount has a cell of its own.
func (requests requestsReport) Sheet() answer.Sheet {
	sheet := answer.Sheet{Columns: []string{
		"id", "revision", "source", "scope", "subject", "state", "asked_by", "asked_at", "approved_by", "approved_at", "denied_by", "denied_at",
		"live_at", "for_seconds", "ends_at", "kind", "name", "resource", "unit", "old", "new", "from", "to", "reason", "denial_reason", "patch", "ticket",
	}}
	for _, r := range requests {
		for _, c := range r.Changes {
			sheet.Rows = append(sheet.Rows, r.row(c))
		}
	}
	return sheet
}

func (r requestReport) row(c changeReport) []answer.Cell {
	scope := r.Scope
	if c.Scope != "" {
		scope = c.Scope
	}
	var length answer.Cell
	if r.ForSeconds > 0 {
		length = answer.CountCell(r.ForSeconds)
	}
	return []answer.Cell{
		answer.TextCell(r.ID), answer.CountCell(r.Revision), answer.TextCell(r.Source), answer.TextCell(scope), answer.TextCell(r.Subject),
		answer.TextCell(r.State), answer.TextCell(r.AskedBy), answer.TimeCell(r.AskedAt),
		answer.TextCell(strings.Join(input.Strings(r.ApprovedBy), ", ")), answer.TimeCell(r.ApprovedAt),
		answer.TextCell(r.DeniedBy), answer.TimeCell(r.DeniedAt), answer.TimeCell(r.LiveAt), length, answer.TimeCell(r.EndsAt),
		answer.TextCell(c.Kind), answer.TextCell(c.Name), answer.TextCell(c.Resource), answer.TextCell(c.Unit),
		answer.NumberCell(c.Old), answer.NumberCell(c.New), answer.TextCell(c.From), answer.TextCell(c.To),
		answer.TextCell(r.Reason), answer.TextCell(r.DeniedFor), answer.TextCell(r.Patch), answer.TextCell(r.Ticket),
	}
}

// IncidentReport is an incident for programs.
type IncidentReport struct {
	ID           string             `json:"id"`
	Source       storage.SourceName `json:"source"`
	Scope        quota.Scope        `json:"scope,omitempty"`
	Cause        quota.Cause        `json:"cause,omitempty"`
	Resource     quota.Resource     `json:"resource,omitempty"`
	FirstAt      time.Time          `json:"first_at"`
	LastAt       time.Time          `json:"last_at"`
	WaitingSince time.Time          `json:"waiting_since,omitzero"`
	ResolvedAt   time.Time          `json:"resolved_at,omitzero"`
	MutedUntil   time.Time          `json:"muted_until,omitzero"`
	Errors       int64              `json:"errors,omitempty"`
	Example      string             `json:"example,omitempty"`
	Subjects     []subjectReport    `json:"subjects,omitempty"`
}

type subjectReport struct {
	Name    string          `json:"name,omitempty"`
	Region  quota.Region    `json:"region,omitempty"`
	Errors  int64           `json:"errors,omitempty"`
	Outcome storage.Outcome `json:"outcome,omitempty"`
}

// IsReport implements answer.Report.
func (IncidentReport) IsReport() {}

// IncidentReportOf counts no errors for an incident of jobs that wait.
func IncidentReportOf(i storage.Incident) IncidentReport {
	report := IncidentReport{
		ID: i.ID.String(), Source: i.Source, Scope: i.Scope, Cause: i.Cause, Resource: i.Resource, Example: i.Example,
		FirstAt: answer.Instant(i.FirstAt), LastAt: answer.Instant(i.LastAt), WaitingSince: answer.Instant(i.WaitingSince),
		ResolvedAt: answer.Instant(i.ResolvedAt), MutedUntil: answer.Instant(i.MutedUntil),
	}
	for _, line := range i.Lines {
		subject := subjectReport{Name: line.Subject, Region: line.Region, Outcome: line.Outcome}
		if i.WaitingSince.IsZero() {
			subject.Errors = line.Errors
		}
		report.Errors += subject.Errors
		report.Subjects = append(report.Subjects, subject)
	}
	return report
}
