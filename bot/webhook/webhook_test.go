package webhook_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/bot/webhook"
	"github.com/quotabot/quotabot/commands"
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
		"a database that fails": {"secret", bearer, strings.Replace(one, `"t"`, `"fail"`, 1), 503, 0, "send them again"},
	} {
		stored := 0
		handler := webhook.Handler(webhook.Options{
			Token: c.token, Log: slog.New(slog.DiscardHandler),
			Source: func(name storage.SourceName) error {
				return map[storage.SourceName]error{"cj": errors.New("no such source")}[name]
			},
			Ingest: func(_ context.Context, reports []commands.Report) (int, error) {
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
