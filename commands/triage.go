package commands

import (
	"context"
	"errors"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/pasted"
	"github.com/quotabot/quotabot/storage"
)

// Report is an error as a source sent it.
type Report struct {
	ID      string
	Source  storage.SourceName
	Subject string // the pool or job that met it
	Text    string
}

// Classify reads each report and gives it its topic. A source that cannot be read just now costs a report its scope,
// but does not lose it.
func (d *Desk) Classify(ctx context.Context, reports []Report) ([]storage.Event, error) {
	platforms := map[storage.SourceName]platform{}
	known := map[Report]storage.Event{} // a storm repeats itself
	events := make([]storage.Event, len(reports))
	for i, r := range reports {
		if _, opened := platforms[r.Source]; !opened {
			source, err := d.Source(r.Source)
			if err != nil {
				return nil, err
			}
			if p, err := d.open(ctx, source, false); err == nil {
				platforms[r.Source] = p
			} else {
				platforms[r.Source] = nil
			}
		}
		id := r.ID
		r.ID = ""
		if _, seen := known[r]; !seen {
			known[r] = classify(platforms[r.Source], r)
		}
		events[i] = known[r]
		events[i].ID = id
	}
	return events, nil
}

func classify(p platform, r Report) storage.Event {
	e := storage.Event{Subject: r.Subject, Text: r.Text, Topic: storage.Topic{Source: r.Source}}
	findings := pasted.Read(r.Text)
	if i := slices.IndexFunc(findings, func(f quota.Finding) bool { return !f.Aside && f.Cause != "" }); i >= 0 {
		f := findings[i]
		e.Topic.Cause, e.Topic.Resource, e.Region, e.Limit = f.Cause, f.Resource.Base(), f.Region, f.Limit
		if f.Cause == quota.StockOut {
			e.Region = quota.Region(f.Detail) // its zone
		}
		if p != nil {
			e.Topic.Scope, e.Topic.Resource = p.topic(r.Subject, f)
		}
	}
	return e
}

// Triage explains an incident. If a request would help, and none has been made or turned down, it returns that too,
// to be stored with Propose.
func (d *Desk) Triage(ctx context.Context, incident storage.Incident) (notify.IncidentView, *storage.Request, error) {
	view := notify.IncidentView{Incident: incident}
	if incident.Cause != "" {
		view.Findings = pasted.Read(incident.Example)
	}
	var earlier, open []storage.Request
	if err := d.Store.View(ctx, func(tx *storage.Tx) error {
		var errs [2]error
		earlier, errs[0] = tx.RequestsOn(incident.Topic)
		open, errs[1] = tx.OpenRequests()
		return errors.Join(errs[:]...)
	}); err != nil {
		return view, nil, err
	}
	for _, r := range earlier {
		if r.Incident == incident.ID || r.State.Open() {
			view.Request = &r
		}
	}
	if !incident.ResolvedAt.IsZero() || incident.Cause == "" {
		return view, nil, nil
	}
	p, err := d.open(ctx, d.sourceOf(storage.Request{Source: incident.Source}), true)
	if err != nil {
		view.Trouble = err
		return view, nil, nil //nolint:nilerr // the message says so, and still has the count
	}
	var about subject
	var s settings
	if view.Analysis, about, s = p.assess(incident); about == nil || view.Request != nil || !incident.MutedUntil.IsZero() {
		return view, nil, nil
	}
	holders := map[string]storage.Request{}
	for _, r := range open {
		for _, c := range r.Revision.Changes {
			if r.Source == incident.Source {
				holders[c.Target()] = r
			}
		}
	}
	// A pool that another request covers is left to that one.
	s = slices.DeleteFunc(s, func(s storage.Setting) bool {
		holder, held := holders[quota.Change{Kind: quota.PoolCap, Scope: quota.Scope(s.Key)}.Target()]
		if held {
			view.Request = &holder
		}
		return held
	})
	rev, err := d.revision(ctx, p, about, s, "")
	if err != nil {
		if view.Request == nil {
			view.Unproposed = err
		}
		return view, nil, nil
	}
	for _, c := range rev.Changes {
		if holder, held := holders[c.Target()]; held {
			view.Request = &holder
			return view, nil, nil
		}
	}
	if i := slices.IndexFunc(earlier, func(r storage.Request) bool { return turnedDown(r, rev.Changes) }); i >= 0 {
		view.Request = &earlier[i]
		return view, nil, nil
	}
	rev.Number = 1
	view.Request = &storage.Request{Source: incident.Source, Incident: incident.ID, State: storage.Proposed, Revision: rev}
	return view, view.Request, nil
}

// turnedDown reports whether people have said no to these very changes.
func turnedDown(r storage.Request, changes []quota.Change) bool {
	refused := r.State == storage.Denied || r.State == storage.Cancelled || r.State == storage.Closed
	return refused && !slices.ContainsFunc(changes, func(c quota.Change) bool { return !slices.Contains(r.Revision.Changes, c) })
}

// Propose stores the request that Triage returned, and gives it its id.
func Propose(tx *storage.Tx, r *storage.Request) error { return advance(tx, r, storage.Step{}) }
