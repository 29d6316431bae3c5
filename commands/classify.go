package commands

import (
	"context"
	"slices"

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
