package commands

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/pasted"
	"github.com/quotabot/quotabot/storage"
)

// Report is an error as a source sent it.
type Report struct {
	ID      string
	Source  storage.SourceName
	Subject string // the pool or job that met it
	Text    string
	// The rest is optional. Metric and Region count where the text names none.
	Project quota.Scope
	Metric  quota.Resource
	Region  quota.Region
	At      time.Time
	Alarm   storage.Alarm
}

// Classify reads each report and gives it its topic. A source that cannot be read just now costs a report its scope,
// but does not lose it.
func (d *Desk) Classify(ctx context.Context, reports []Report) ([]storage.Event, error) {
	var events []storage.Event
	platforms := map[storage.SourceName]platform{}
	for len(reports) > 0 {
		name := reports[0].Source
		if _, opened := platforms[name]; !opened {
			source, err := d.Source(name)
			if err != nil {
				return nil, err
			}
			platforms[name] = d.openForTopics(ctx, source)
		}
		n := slices.IndexFunc(reports, func(r Report) bool { return r.Source != name })
		if n < 0 {
			n = len(reports)
		}
		events, reports = append(events, classifyAll(platforms[name], reports[:n])...), reports[n:]
	}
	return events, nil
}

// openForTopics is nil if the source cannot be read. A sender of single events would otherwise have a deployment's
// pools worked out again for each.
func (d *Desk) openForTopics(ctx context.Context, s Source) platform {
	if s.Services != nil {
		if snap, err := s.Reader.Read(ctx); err != nil {
			return nil
		} else if last := s.Services.forTopics.Load(); last != nil && last.snapshot == snap {
			return *last
		}
	}
	p, err := new(Desk).open(ctx, s, false) // a topic goes by nothing that is stored, so it need not wait for the database
	if err != nil {
		return nil
	} else if known, isPools := p.(pools); isPools && s.Services != nil {
		known.cloud = known.cloud.With(nil) // without its cache, it is safe to share
		s.Services.forTopics.Store(&known)
	}
	return p
}

func classifyAll(p platform, reports []Report) []storage.Event {
	known := map[Report]storage.Event{} // a storm repeats itself
	events := make([]storage.Event, len(reports))
	for i, r := range reports {
		r.ID, r.At = "", time.Time{}
		if _, seen := known[r]; !seen {
			known[r] = classify(p, r)
		}
		events[i] = known[r]
		events[i].ID, events[i].At = reports[i].ID, reports[i].At
	}
	return events
}

func classify(p platform, r Report) storage.Event {
	e := storage.Event{Subject: r.Subject, Text: r.Text, Topic: storage.Topic{Source: r.Source}, Alarm: r.Alarm}
	findings := pasted.Read(r.Text)
	if r.Metric != "" {
		findings = append(findings, quota.Finding{Cause: quota.OverQuota})
	}
	i := slices.IndexFunc(findings, func(f quota.Finding) bool { return !f.Aside && f.Cause != "" })
	if i < 0 {
		return e
	}
	f := findings[i]
	if f.Cause == quota.OverQuota {
		f.Resource = cmp.Or(f.Resource, r.Metric, pasted.Unnamed(f))
	}
	e.Topic.Cause, e.Topic.Resource, e.Region, e.Limit = f.Cause, f.Resource.Base(), cmp.Or(f.Region, r.Region), f.Limit
	if f.Cause == quota.StockOut {
		e.Region = cmp.Or(quota.Region(f.Detail), r.Region) // its zone
	} else if gce.IsGlobal(f.Resource) {
		e.Region = quota.Global
	}
	if p != nil {
		e.Topic.Scope, e.Topic.Resource = p.topic(cmp.Or(r.Subject, string(r.Project)), f)
	}
	// A project that is named is never taken for another, unless the subject is one of the pools.
	if known, isPools := p.(pools); isPools && r.Project != "" && len(known.snapshot.Pools.Find(r.Subject)) != 1 {
		e.Topic.Scope = r.Project
	}
	return e
}
