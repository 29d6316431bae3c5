package commands

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/pasted"
	"github.com/quotabot/quotabot/quota/secret"
	"github.com/quotabot/quotabot/quota/snapshot"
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

// Classifier gives reports their topics. A storm repeats itself, so it remembers what it has worked out from each
// source's present state. It is safe for concurrent use.
type Classifier struct {
	latest sync.Map // a *topics by SourceName
}

type topics struct {
	snapshot *snapshot.Snapshot
	platform platform // nil if the source cannot be read

	mu    sync.Mutex // guards known
	known map[Report]storage.Event
}

// Classify reads each report. A source that cannot be read just now costs a report its scope, but does not lose it.
func (c *Classifier) Classify(ctx context.Context, d *Desk, reports []Report) ([]storage.Event, error) {
	events, opened := make([]storage.Event, len(reports)), map[storage.SourceName]*topics{}
	for i, r := range reports {
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if opened[r.Source] == nil {
			source, err := d.Source(r.Source)
			if err != nil {
				return nil, err
			}
			opened[r.Source] = c.open(ctx, source)
		}
		events[i] = opened[r.Source].of(r)
	}
	return events, nil
}

func (c *Classifier) open(ctx context.Context, s Source) *topics {
	snap, err := s.Reader.Read(ctx)
	if err != nil {
		return &topics{}
	}
	stored, _ := c.latest.Load(s.Name)
	if last, _ := stored.(*topics); last != nil && last.snapshot == snap {
		return last
	}
	p, err := new(Desk).platformOf(ctx, s, snap, false) // a topic goes by nothing that is stored, so it need not wait for the database
	if err != nil {
		return &topics{}
	}
	t := &topics{snapshot: snap, platform: p}
	if s.Live == nil { // a cluster's state is new each time, and large
		c.latest.Store(s.Name, t)
	}
	return t
}

func (t *topics) of(r Report) storage.Event {
	const mostKnown = 100
	id, at := r.ID, r.At
	r.ID, r.At = "", time.Time{}
	t.mu.Lock()
	defer t.mu.Unlock()
	e, seen := t.known[r]
	if !seen {
		if t.known == nil || len(t.known) == mostKnown {
			t.known = map[Report]storage.Event{}
		}
		e = classify(t.platform, r)
		t.known[r] = e
	}
	e.ID, e.At = id, at
	return e
}

func classifyAll(p platform, reports []Report) []storage.Event {
	events, t := make([]storage.Event, len(reports)), topics{platform: p}
	for i, r := range reports {
		events[i] = t.of(r)
	}
	return events
}

func classify(p platform, r Report) storage.Event {
	// Every event passes here, however it came.
	r.Subject = secret.Mask(r.Subject)
	r.Text = secret.Mask(r.Text)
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
	// A warning has an incident of its own, so that no pool counts as refused, and the first real error is news.
	if r.Alarm != "" && f.Cause == quota.OverQuota && f.Limit == nil && pasted.AlarmLevel(r.Text) == pasted.Near {
		e.Topic.Cause = pasted.NearQuota
	}
	if p != nil {
		e.Topic.Scope, e.Topic.Resource = p.topic(cmp.Or(r.Subject, string(r.Project)), f)
	}
	// A project that is named is never taken for another, unless the subject is one of the pools.
	if known, isPools := p.(pools); isPools && r.Project != "" && len(known.snapshot.Pools.Find(r.Subject)) != 1 {
		e.Topic.Scope = r.Project
	}
	e.Topic.Scope, e.Topic.Resource, e.Region = shortened(e.Topic.Scope), shortened(e.Topic.Resource), shortened(e.Region)
	return e
}

// shortened is for a name that is read from a text and becomes part of a key, whose length PostgreSQL limits.
func shortened[Name ~string](name Name) Name {
	const longest = 320
	return Name(strings.ToValidUTF8(string(name[:min(len(name), longest)]), ""))
}
