package commands

import (
	"context"
	"errors"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/storage"
)

// An alert does not wait for a source that is down. What the source would have added is added once it is back.

// IsCurrent reports whether a source can be read, and the view of it is not stale. One that has left the
// configuration will never be any better, and so counts as current.
func (d *Desk) IsCurrent(ctx context.Context, name storage.SourceName) bool {
	source := d.sourceOf(storage.Request{Source: name})
	snap, err := source.Reader.Read(ctx)
	return source.gone || err == nil && snap.Stale() == nil
}

// LookAgain has the blind incidents of each source that is back explained anew.
func (d *Desk) LookAgain(ctx context.Context) error {
	names, err := storage.Read(ctx, d.Store, (*storage.Tx).BlindSources)
	errs := []error{err}
	for _, name := range names {
		source := d.sourceOf(storage.Request{Source: name})
		_, trouble := d.openCurrent(ctx, source)
		if trouble == nil || source.gone {
			errs = append(errs, d.Store.Update(ctx, func(tx *storage.Tx) error { return tx.LookAgain(name) }))
		}
	}
	return errors.Join(errs...)
}

// placeAll is PlaceEvents for each unplaced incident of a source.
func (d *Desk) placeAll(ctx context.Context, s Source) error {
	open, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Incident, error) { return tx.OpenIncidentsOf(s.Name) })
	errs := []error{err}
	for _, incident := range open {
		if incident.Owner == storage.Unplaced {
			_, err := d.PlaceEvents(ctx, incident)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// PlaceEvents gives the events of an unplaced incident their scopes. It reports whether it could, which it cannot
// while their source is down. The incident then gets another job.
func (d *Desk) PlaceEvents(ctx context.Context, incident storage.Incident) (bool, error) {
	source := d.sourceOf(storage.Request{Source: incident.Source})
	state, trouble := d.openCurrent(ctx, source)
	if trouble != nil && !source.gone {
		return false, nil // the incident's message tells of it
	}
	lines, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.UnplacedLine, error) { return tx.UnplacedLines(incident.ID) })
	if err != nil || len(lines) == 0 {
		return false, err
	}
	classifier := platform.Classifier{Platforms: d.Platforms, State: state}
	for i, line := range lines {
		report := platform.Report{Source: incident.Source, Subject: line.Subject, Text: line.Text, Project: incident.Scope, Metric: incident.Resource}
		topic := classifier.Event(report).Topic
		topic.Cause = incident.Cause // which may have gone by more than the text
		topic.Owner = ""
		lines[i].Topic = topic
	}
	return true, d.Store.Update(ctx, func(tx *storage.Tx) error { return tx.PlaceLines(incident, lines) })
}
