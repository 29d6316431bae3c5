package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// Source is one cluster or one set of pools, and the people who look after it.
type Source struct {
	Name     storage.SourceName
	Reader   platform.Reader
	Live     *Live         // nil unless it follows a running scheduler's jobs
	Polling  *Polling      // nil unless it polls services for their quotas
	Auditing cron.Schedule // nil is never
	// OnlyIdle keeps a platform.Auditor's findings out of the scheduled digest.
	OnlyIdle bool
	Home     quota.Scope   // settles a name that several scopes have
	LookBack time.Duration // how much history an answer goes by; 0 is a week
	// WarnPercent is how full a limit must be for a warning; 0 is the default. WarnShare gives the one that counts.
	WarnPercent int

	Alerts    []storage.Destination
	Routes    []Route
	Reviewers []storage.Person
	Viewers   []storage.Person // see what the reviewers see, and may do nothing by that right
	Policy    []PolicyRule
	// Owners says who may request or mute for a scope, besides the reviewers. With none at all, anyone may request,
	// and whoever is listed may mute.
	Owners  []Owners
	Tenancy *Tenancy // nil unless the source itself names its owners or channels
	LookUps LookUps
	Files   []platform.File
	Tracker storage.OutletName

	gone bool // it has left the configuration, and stands in for the source of an older request
}

// WarnShare is how full a limit must be for a warning.
func (s Source) WarnShare() quota.Share {
	return cmp.Or(quota.Share(s.WarnPercent)*quota.Percent, quota.DefaultNear)
}

// Live is the schedule of a source whose jobs are followed. Such a source gets alerts.
type Live struct {
	// AlertAfter is how long a job may wait before that is an incident. A refusal by a quota is one at once.
	AlertAfter time.Duration
	Sampling   cron.Schedule // nil is never

	// These belong to the replica that leads.
	judged    map[string]judgement
	sweeps    map[sweep]seenSweep
	sampledAt time.Time
	filledTo  time.Time
}

// Polling is the schedule of a source whose services are polled.
type Polling struct {
	Every  time.Duration
	Errors bool // they are fetched too, and its state is a platform.Collector

	sampledAt time.Time // it belongs to the replica that leads
}

// Owners are the people of the scopes that match a pattern.
type Owners struct {
	Scope  string // * stands for any text without a slash; alone, for every scope
	People []storage.Person
}

// Source finds a source by its name.
func (d *Desk) Source(name storage.SourceName) (Source, error) {
	var names []storage.SourceName
	for _, s := range d.Sources {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	known := input.Strings(names)
	hint := input.Hint(string(name), known, "the configuration has "+strings.Join(known, ", "))
	return Source{}, fmt.Errorf("there is no source %q; %s", name, hint)
}

// open reads a source, with all that is stored of it but its history, which takes long.
func (d *Desk) open(ctx context.Context, s Source) (platform.State, error) {
	snap, err := s.Reader.Read(ctx)
	if err != nil {
		return nil, err
	}
	return snap.Open(ctx, d.platformSource(s))
}

func (d *Desk) openWithHistory(ctx context.Context, s Source) (platform.State, error) {
	snap, err := s.Reader.Read(ctx)
	if err != nil {
		return nil, err
	}
	source := d.platformSource(s)
	if d.Store != nil {
		source.History, err = d.Store.History(ctx, s.Name, s.HistoryPeriod())
		if err != nil {
			return nil, err
		}
	}
	return snap.Open(ctx, source)
}

// openCurrent is open for work that must not go by a stale view.
func (d *Desk) openCurrent(ctx context.Context, s Source) (platform.State, error) {
	snap, err := s.Reader.Read(ctx)
	if err != nil {
		return nil, err
	}
	if err := snap.Stale(); err != nil {
		return nil, err
	}
	return snap.Open(ctx, d.platformSource(s))
}

func (d *Desk) platformSource(s Source) platform.Source {
	return platform.Source{Name: s.Name, Files: s.Files, Store: d.Store, Near: s.WarnShare()}
}

// candidates offers every source to a platform, for a question that names none.
func (d *Desk) candidates(call Call, openSource func(context.Context, Source) (platform.State, error)) []platform.Candidate {
	var candidates []platform.Candidate
	for _, s := range d.Sources {
		open := func(ctx context.Context) (platform.State, error) { return openSource(ctx, s) }
		candidate := platform.Candidate{Reader: s.Reader, Live: s.Live != nil, Viewer: d.viewer(s, call).Viewer, Open: open}
		candidates = append(candidates, candidate)
	}
	return candidates
}

// Check reads every source, and reports what is wrong with any.
func (d *Desk) Check(ctx context.Context) error {
	return d.eachSource(func(s Source) error {
		_, err := d.open(ctx, s)
		return err
	})
}

// eachSource goes on after a source that fails.
func (d *Desk) eachSource(do func(Source) error) error {
	var errs []error
	for _, s := range d.Sources {
		if err := do(s); err != nil {
			errs = append(errs, fmt.Errorf("source %s: %w", s.Name, err))
		}
	}
	return errors.Join(errs...)
}
