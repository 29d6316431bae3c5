package monitor

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/rig"
)

func TestABotWithoutAWorkingLeaderIsNotReady(t *testing.T) {
	r := rig.New(t)
	m := New(Options{Desk: func() *commands.Desk { return r.Desk }, Log: slog.New(slog.DiscardHandler)})
	answers := func(status int, words string) {
		t.Helper()
		m.probedAt = time.Time{}
		reply := httptest.NewRecorder()
		m.Ready(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/readyz", nil))
		if reply.Code != status || !strings.Contains(reply.Body.String(), words) {
			t.Fatalf("got %d, %s; want %d, %s", reply.Code, reply.Body, status, words)
		}
	}
	answers(http.StatusOK, "ok") // it has only just started
	m.ledAt = m.ledAt.Add(-time.Minute)
	answers(http.StatusServiceUnavailable, "no leader")
	_, err := r.Desk.Store.Lead(t.Context(), "a", 10*time.Second)
	r.Must(err)
	answers(http.StatusOK, "ok")
}
