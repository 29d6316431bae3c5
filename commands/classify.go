package commands

import (
	"context"
	"sync"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/storage"
)

// Classifier gives reports their topics, and keeps what it has worked out for as long as a source stays as it is. It
// is safe for concurrent use.
type Classifier struct {
	latest sync.Map // a sourceClassifier by SourceName
}

type sourceClassifier struct {
	snapshot   platform.Snapshot
	classifier *platform.Classifier
}

// Classify reads each report. While a source cannot be read, its last state places what it can, and the rest is unplaced.
func (c *Classifier) Classify(ctx context.Context, d *Desk, reports []platform.Report) ([]storage.Event, error) {
	events := make([]storage.Event, len(reports))
	classifiers := map[storage.SourceName]*platform.Classifier{}
	for i, r := range reports {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if classifiers[r.Source] == nil {
			source, err := d.Source(r.Source)
			if err != nil {
				return nil, err
			}
			classifiers[r.Source] = c.of(ctx, d.Platforms, source)
		}
		events[i] = classifiers[r.Source].Event(r)
	}
	return events, nil
}

func (c *Classifier) of(ctx context.Context, platforms platform.List, s Source) *platform.Classifier {
	kept, _ := c.latest.Load(s.Name)
	last, found := kept.(sourceClassifier)
	fallback := &platform.Classifier{Platforms: platforms, Outdated: true}
	if found {
		fallback.State = last.classifier.State
	}
	snap, err := s.Reader.Read(ctx)
	if err != nil {
		return fallback
	}
	if found && last.snapshot == snap {
		return last.classifier
	}
	// A topic goes by nothing that is stored, so it need not wait for the database.
	state, err := snap.Open(ctx, platform.Source{Name: s.Name})
	if err != nil {
		return fallback
	}
	classifier := &platform.Classifier{Platforms: platforms, State: state, Outdated: snap.Stale() != nil}
	if s.Live == nil { // a cluster's snapshot is new each time, and large
		c.latest.Store(s.Name, sourceClassifier{snap, classifier})
	}
	return classifier
}
