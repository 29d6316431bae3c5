package storage

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
)

// sparing passes on one record a minute. River tells of a database that is down once for each of its queues and
// services, every few seconds.
type sparing struct {
	slog.Handler
	last *atomic.Int64 // in Unix seconds
}

func (s sparing) Handle(ctx context.Context, r slog.Record) error {
	last := s.last.Load()
	if r.Time.Sub(time.Unix(last, 0)) < time.Minute {
		return nil
	}
	won := s.last.CompareAndSwap(last, r.Time.Unix())
	if !won { // another service is logging this minute's line
		return nil
	}
	return s.Handler.Handle(ctx, r)
}

func (s sparing) WithAttrs(attrs []slog.Attr) slog.Handler {
	return sparing{s.Handler.WithAttrs(attrs), s.last}
}
