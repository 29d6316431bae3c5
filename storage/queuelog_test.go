package storage

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheQueuesServicesShareOneLineAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		queue := slog.New(newSparing(slog.NewTextHandler(&log, nil)))
		for second := range 150 {
			queue.With("service", second%7).Error("it is down")
			time.Sleep(time.Second)
		}
		if lines := strings.Count(log.String(), "it is down"); lines != 3 {
			t.Errorf("%d lines; want 3", lines)
		}
	})
}
