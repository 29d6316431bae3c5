package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// statusList is "status" as a list of limits: of every source, of one, or of what a name stands for.
func (d *Desk) statusList(ctx context.Context, call Call, onlyNear bool) (Reply, error) {
	sources, isOfSources := d.sourcesNamed(call.Words)
	var concerns func(quota.Gauge) bool
	if !isOfSources {
		f, err := d.find(ctx, call, call.Words[0])
		if err != nil {
			return Reply{}, err
		}
		sources = []Source{f.viewer.source}
		concerns = func(g quota.Gauge) bool { return g.Scope == f.Scope() }
		if gauged, hasOthers := f.Subject.(platform.Gauged); hasOthers {
			concerns = gauged.Concerns
		}
	}
	read, unread, err := d.readEach(ctx, sources)
	if err != nil {
		return Reply{}, err
	}
	list := notify.StatusList{Unread: unread, OnlyNear: onlyNear}
	for _, s := range read {
		v := d.viewer(s.Source, call)
		all := gaugesOf(platform.WithLatestErrors(ctx, s.state, ""))
		shown := slices.DeleteFunc(slices.Clone(all.List), func(g quota.Gauge) bool {
			if concerns != nil { // a scope's own figures are for anyone who names it
				return !concerns(g)
			}
			return !g.Shared && !v.Sees(g.Scope)
		})
		list.Partial = list.Partial || isOfSources && len(shown) < len(all.List)
		list.Sources = append(list.Sources, notify.SourceGauges{
			Source: s.Name, Gauges: shown, Near: s.WarnShare(), AsOf: all.AsOf, Stale: s.stale, Caveats: all.Caveats,
		})
	}
	if !call.Export {
		return Reply{Message: list.Message(call.Terminal)}, nil
	}
	if d.Store != nil && isOfSources {
		incidents, err := storage.Read(ctx, d.Store, (*storage.Tx).OpenIncidents)
		if err != nil {
			return Reply{}, err
		}
		list.Incidents = d.readableIncidents(call, sources, incidents)
	}
	return Reply{Report: list.Report(), Caveats: list.Caveats()}, nil
}

// sourcesNamed gives every source for no word, and one for its name. It is false for any other word.
func (d *Desk) sourcesNamed(words []string) ([]Source, bool) {
	if len(words) == 0 {
		return d.Sources, true
	}
	s, err := d.Source(storage.SourceName(words[0]))
	return []Source{s}, err == nil
}

// readSource is a source that could be read, though perhaps not lately.
type readSource struct {
	Source
	state platform.State
	stale error
}

// readEach goes on after a source that cannot be read. It fails only if none can.
func (d *Desk) readEach(ctx context.Context, sources []Source) (read []readSource, unread []answer.Unread, err error) {
	if len(sources) == 0 {
		return nil, nil, errNoSource
	}
	cache := d.newSourceCache()
	var failures []error
	for _, s := range sources {
		state, err := cache.open(ctx, s)
		if err != nil {
			unread = append(unread, answer.Unread{Source: s.Name, Cause: err})
			failures = append(failures, fmt.Errorf("source %s: %w", s.Name, err))
			continue
		}
		_, stale := cache.openCurrent(ctx, s)
		read = append(read, readSource{s, state, stale})
	}
	switch {
	case len(read) > 0:
		return read, unread, nil
	case len(sources) == 1:
		return nil, nil, unread[0].Cause
	default:
		return nil, nil, errors.Join(failures...)
	}
}
