package answer

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Capacities is the answer to "capacity" for some sources.
type Capacities struct {
	Sources []Capacity
	Unread  []Unread
}

type capacitiesReport struct {
	Sources []capacityReport     `json:"sources"`
	Unread  []storage.SourceName `json:"unread_sources,omitempty"`
}

type capacityReport struct {
	Source    storage.SourceName `json:"source"`
	Summary   string             `json:"summary"`
	Resources []roomReport       `json:"resources"`
	Workers   *workersReport     `json:"workers,omitempty"`
	Waiting   *waitingReport     `json:"waiting,omitempty"`
	Raises    *raisesReport      `json:"raises,omitempty"`
	AsOf      time.Time          `json:"as_of,omitzero"`
	Stale     bool               `json:"stale,omitempty"`
	Caveats   []string           `json:"caveats,omitempty"`
}

type roomReport struct {
	Name     string         `json:"name,omitempty"`
	Resource quota.Resource `json:"resource"`
	Unit     Unit           `json:"unit"`
	Promised json.Number    `json:"promised,omitempty"`
	Total    json.Number    `json:"total,omitempty"`
	Used     json.Number    `json:"used,omitempty"`
	Free     json.Number    `json:"free,omitempty"`

	UntaintedTotal json.Number `json:"untainted_total,omitempty"`
	UntaintedUsed  json.Number `json:"untainted_used,omitempty"`
}

// workersReport is of all the workers, or of one of their Kinds.
type workersReport struct {
	Name       string                         `json:"name,omitempty"`
	Size       map[quota.Resource]json.Number `json:"size,omitempty"`
	Present    int                            `json:"present"`
	More       int                            `json:"more"`
	ForWaiting int                            `json:"for_waiting"`
	ForRaises  *int                           `json:"for_raises,omitempty"`
	AtLeast    bool                           `json:"at_least,omitempty"`
	Kinds      []workersReport                `json:"kinds,omitempty"`
}

type waitingReport struct {
	Jobs        quota.Amount                 `json:"jobs"`
	FitNow      quota.Amount                 `json:"fit_now"`
	NeedWorkers quota.Amount                 `json:"need_workers"`
	NotHelped   map[quota.Cause]quota.Amount `json:"not_helped,omitempty"`
	Scopes      map[quota.Scope]quota.Amount `json:"scopes,omitempty"`
}

type raisesReport struct {
	Requests int                            `json:"requests"`
	Admitted quota.Amount                   `json:"jobs_admitted"`
	Added    map[quota.Resource]json.Number `json:"added,omitempty"`
}

func (capacitiesReport) IsReport() {}

func (c Capacity) caveats() []prose.Text {
	noCount := prose.When(c.Shortage == nil, c.NoCount)
	return slices.Concat([]prose.Text{c.Stale, noCount}, c.Notes, c.Caveats, []prose.Text{c.withoutRaises()})
}

// Caveats says what the figures of a Report do without.
func (l Capacities) Caveats() []prose.Text {
	caveats := prose.Each(l.Unread, Unread.Words)
	for _, c := range l.Sources {
		for _, caveat := range c.caveats() {
			caveats = append(caveats, prose.When(caveat != "" && len(l.Sources) > 1, prose.Sayf("%s: ", c.Source))+caveat)
		}
	}
	return caveats
}

// Report has every resource and every kind of worker.
func (l Capacities) Report() List {
	report := capacitiesReport{Sources: []capacityReport{}, Unread: NamesOfUnread(l.Unread)}
	for _, c := range l.Sources {
		report.Sources = append(report.Sources, c.report())
	}
	return report
}

func (c Capacity) report() capacityReport {
	report := capacityReport{
		Source: c.Source, Summary: prose.Plain{}.Line(c.headline()), Resources: []roomReport{},
		AsOf: Instant(c.AsOf), Stale: c.Stale != "", Caveats: Lines(c.caveats()),
	}
	for _, r := range c.Rooms {
		room := roomReport{
			Name: r.Name, Resource: r.Resource, Unit: UnitOf(r.Resource),
			Promised: Figure(r.Resource, r.Promised), Total: Figure(r.Resource, r.Size), Used: Figure(r.Resource, r.Used), Free: Figure(r.Resource, r.free()),
		}
		if r.Untainted != nil {
			room.UntaintedTotal = Figure(r.Resource, r.Untainted.Size)
			room.UntaintedUsed = Figure(r.Resource, r.Untainted.Used)
		}
		report.Resources = append(report.Resources, room)
	}
	s := c.Shortage
	if s == nil {
		return report
	}
	all := c.workersReport(s.More())
	all.Present = s.Workers
	all.AtLeast = s.Waiting.Untried+s.Raised.Untried > 0
	for _, need := range s.Needs {
		all.Kinds = append(all.Kinds, c.workersReport(need))
	}
	report.Workers = &all
	report.Waiting = &waitingReport{
		Jobs: s.Waiting.Jobs(), FitNow: s.Waiting.InFreeRoom, NeedWorkers: s.Waiting.OnAdded + s.Waiting.Untried,
		NotHelped: s.Waiting.Unplaced, Scopes: s.Waiting.AddedFor,
	}
	if c.KnowsRaises {
		report.Raises = &raisesReport{Requests: s.Grants, Admitted: s.Admitted, Added: figuresOf(s.Granted)}
	}
	return report
}

func (c Capacity) workersReport(n quota.WorkerNeed) workersReport {
	report := workersReport{Name: n.Name, Size: figuresOf(offerOf(n.WorkerKind)), Present: n.Present, More: n.More(), ForWaiting: n.ForWaiting}
	if c.KnowsRaises {
		report.ForRaises = &n.ForRaises
	}
	return report
}

func figuresOf(amounts quota.Amounts) map[quota.Resource]json.Number {
	numbers := map[quota.Resource]json.Number{}
	for r, amount := range amounts {
		numbers[r] = Figure(r, &amount)
	}
	return numbers
}

var capacityColumns = []string{
	"source", "row", "name", "resource", "unit", "promised", "total", "used", "free",
	"each", "workers", "more_workers", "for_waiting", "for_raises", "jobs", "as_of", "stale", "untainted_total", "untainted_used",
}

// Sheet has three sorts of row, so that each column can be added up: for a resource, for a kind of worker that is
// needed, and for the jobs that wait for one cause.
func (r capacitiesReport) Sheet() Sheet {
	sheet := Sheet{Columns: capacityColumns}
	for _, c := range r.Sources {
		for _, cells := range slices.Concat(c.resourceRows(), c.workerRows(), c.jobRows()) {
			cells["source"] = TextCell(c.Source)
			cells["as_of"] = TimeCell(c.AsOf)
			cells["stale"] = FlagCell(c.Stale)
			row := make([]Cell, len(capacityColumns))
			for i, column := range capacityColumns {
				row[i] = cells[column]
			}
			sheet.Rows = append(sheet.Rows, row)
		}
	}
	return sheet
}

// cellsByColumn is a row that leaves most of its columns empty.
type cellsByColumn map[string]Cell

func (c capacityReport) resourceRows() (rows []cellsByColumn) {
	for _, r := range c.Resources {
		rows = append(rows, cellsByColumn{
			"row": TextCell("resource"), "name": TextCell(r.Name), "resource": TextCell(r.Resource), "unit": TextCell(r.Unit),
			"promised": NumberCell(r.Promised), "total": NumberCell(r.Total), "used": NumberCell(r.Used), "free": NumberCell(r.Free),
			"untainted_total": NumberCell(r.UntaintedTotal), "untainted_used": NumberCell(r.UntaintedUsed),
		})
	}
	return rows
}

// workerRows has one row for all the workers if no more are needed.
func (c capacityReport) workerRows() (rows []cellsByColumn) {
	if c.Workers == nil {
		return nil
	}
	kinds := c.Workers.Kinds
	if len(kinds) == 0 {
		kinds = []workersReport{*c.Workers}
	}
	for _, kind := range kinds {
		row := cellsByColumn{
			"row": TextCell("workers"), "name": TextCell(kind.Name),
			"workers": CountCell(kind.Present), "more_workers": CountCell(kind.More), "for_waiting": CountCell(kind.ForWaiting),
		}
		if memory, has := kind.Size[quota.Memory]; has { // it tells apart the kinds that have no name
			maps.Copy(row, cellsByColumn{"resource": TextCell(quota.Memory), "unit": TextCell(UnitOf(quota.Memory)), "each": NumberCell(memory)})
		}
		if kind.ForRaises != nil {
			row["for_raises"] = CountCell(*kind.ForRaises)
		}
		rows = append(rows, row)
	}
	return rows
}

func (c capacityReport) jobRows() (rows []cellsByColumn) {
	if c.Waiting == nil {
		return nil
	}
	add := func(name quota.Cause, jobs quota.Amount) {
		rows = append(rows, cellsByColumn{"row": TextCell("waiting"), "name": TextCell(name), "jobs": CountCell(jobs)})
	}
	add("fit-now", c.Waiting.FitNow)
	add("need-workers", c.Waiting.NeedWorkers)
	for _, cause := range slices.Sorted(maps.Keys(c.Waiting.NotHelped)) {
		add(cause, c.Waiting.NotHelped[cause])
	}
	return rows
}
