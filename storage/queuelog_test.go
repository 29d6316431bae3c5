package storage

import (
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestTheQueuesServicesShareOneLineAMinute(t *testing.T) {
	var log strings.Builder
	queue, start := sparing{slog.NewTextHandler(&log, nil), new(atomic.Int64)}, time.Unix(1_000_000, 0)
	for second := range 150 {
		service := queue.WithAttrs([]slog.Attr{slog.Int("service", second%7)})
		must(t, service.Handle(t.Context(), slog.NewRecord(start.Add(time.Duration(second)*time.Second), slog.LevelError, "it is down", 0)))
	}
	if lines := strings.Count(log.String(), "it is down"); lines != 3 {
		t.Errorf("%d lines; want 3", lines)
	}
}
