package storage

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

// sparing passes on one record a minute. River tells of a database that is down once for each of its queues and
// services, every few seconds.
type sparing struct {
	slog.Handler
	sometimes *rate.Sometimes
}

func newSparing(h slog.Handler) sparing { return sparing{h, &rate.Sometimes{Interval: time.Minute}} }

func (s sparing) Handle(ctx context.Context, r slog.Record) (err error) {
	s.sometimes.Do(func() { err = s.Handler.Handle(ctx, r) })
	return err
}

func (s sparing) WithAttrs(attrs []slog.Attr) slog.Handler {
	return sparing{s.Handler.WithAttrs(attrs), s.sometimes}
}
