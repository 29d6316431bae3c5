package webhook_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/quotabot/quotabot/bot/webhook"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/storage"
)

func TestEvents(t *testing.T) {
	const one, bearer = `{"id": "1", "source": "ci", "subject": "p", "text": "t"}`, "Bearer secret"
	for name, c := range map[string]struct {
		token, authorisation, body string
		status, stored             int
		reply                      string
	}{
		"one":                   {"secret", bearer, one, 202, 1, `{"accepted":1,"repeated":0}`},
		"a list":                {"secret", bearer, "\ufeff [" + one + ",\r\n" + one + "]", 202, 2, `{"accepted":1,"repeated":1}`},
		"no token":              {"secret", "", one, 401, 0, "Bearer TOKEN"},
		"a wrong token":         {"secret", "Bearer secre", one, 401, 0, "missing or wrong"},
		"an empty secret":       {"", "Bearer ", one, 401, 0, "missing or wrong"},
		"nothing":               {"secret", bearer, "", 400, 0, "holds 0 events"},
		"cut short":             {"secret", bearer, one[:20], 400, 0, "not whole JSON"},
		"a number for an id":    {"secret", bearer, `{"id": 1}`, 400, 0, "id is a number"},
		"one bad among good":    {"secret", bearer, "[" + one + `, {"id": "2", "source": "ci"}]`, 400, 0, "event 2: it needs"},
		"an unknown source":     {"secret", bearer, strings.Replace(one, "ci", "cj", 1), 400, 0, "no such source"},
		"a text that is huge":   {"secret", bearer, strings.Replace(one, `"t"`, `"`+strings.Repeat("x", 70_000)+`"`, 1), 400, 0, "a text 65536"},
		"a body that is huge":   {"secret", bearer, strings.Repeat(" ", 33<<20), 413, 0, "smaller batches"},
		"too many":              {"secret", bearer, "[" + strings.Repeat("{},", 1e6) + "{}]", 400, 0, "over 50000 events"},
		"two lists":             {"secret", bearer, "[" + one + "][" + one + "]", 400, 0, "not whole JSON"},
		"a database that fails": {"secret", bearer, strings.Replace(one, `"t"`, `"fail"`, 1), 503, 0, "send them again"},
	} {
		stored := 0
		handler := webhook.Handler(webhook.Options{
			Token: c.token, Log: slog.New(slog.DiscardHandler),
			Source: func(name storage.SourceName) error {
				return map[storage.SourceName]error{"cj": errors.New("no such source")}[name]
			},
			Ingest: func(_ context.Context, reports []platform.Report) (int, error) {
				if reports[0].Text == "fail" {
					return 0, errors.New("disk full")
				}
				stored += len(reports)
				return 1, nil
			},
		})
		request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/events", strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header.Set("Authorization", c.authorisation)
		if handler.ServeHTTP(reply, request); reply.Code != c.status || stored != c.stored || !strings.Contains(reply.Body.String(), c.reply) {
			t.Errorf("%s: got %d %s, and %d stored", name, reply.Code, reply.Body, stored)
		}
	}
}

func TestBodiesDoNotPileUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, body := make(chan struct{}), `{"id": "1", "source": "ci", "text": "t"}`+strings.Repeat(" ", 30<<20)
		handler := webhook.Handler(webhook.Options{
			Token: "secret", Source: func(storage.SourceName) error { return nil },
			Ingest: func(context.Context, []platform.Report) (int, error) { <-release; return 1, nil },
		})
		send := func() int {
			request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/events", strings.NewReader(body)), httptest.NewRecorder()
			request.ContentLength, request.Header = -1, http.Header{"Authorization": {"Bearer secret"}}
			handler.ServeHTTP(reply, request)
			return reply.Code
		}
		for range 4 {
			go send()
		}
		synctest.Wait()
		refused := send()
		close(release)
		synctest.Wait()
		if taken := send(); refused != http.StatusServiceUnavailable || taken != http.StatusAccepted {
			t.Errorf("got %d, and then %d", refused, taken)
		}
	})
}

func FuzzABodyIsStoredOrRefused(f *testing.F) {
	f.Add(`[{"id": "1", "source": "ci", "subject": "p", "text": "t"}]`)
	f.Add(`{"version": "4", "alerts": [{"status": "firing", "fingerprint": "a", "startsAt": "2026-01-05T09:00:00Z", "labels": {"metric": "CPUS"}, "annotations": {"summary": "t"}}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		stored := false
		handler := webhook.Handler(webhook.Options{
			Token: "secret", Log: slog.New(slog.DiscardHandler), Source: func(storage.SourceName) error { return nil },
			Ingest: func(_ context.Context, reports []platform.Report) (int, error) {
				if stored = true; slices.ContainsFunc(reports, func(r platform.Report) bool { return r.ID == "" || len(r.ID) > 1024 || len(r.Text) > 64<<10 }) {
					t.Errorf("got %+v", reports)
				}
				return len(reports), nil
			},
		})
		for _, route := range []string{"/v1/events", "/v1/alertmanager/ci"} {
			request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodPost, route, strings.NewReader(body)), httptest.NewRecorder()
			request.Header.Set("Authorization", "Bearer secret")
			stored = false
			if handler.ServeHTTP(reply, request); stored != (reply.Code == http.StatusAccepted) || !stored && reply.Code != http.StatusBadRequest {
				t.Errorf("%s: %d %s; stored: %t", route, reply.Code, reply.Body, stored)
			}
		}
	})
}
