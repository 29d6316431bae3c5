// Package webhook takes events, alarms, log entries and forges' webhooks over HTTP.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

const (
	largestBody = 32 << 20
	mostEvents  = 50_000
	longestName = 512
	longestText = 64 << 10

	largestBacklog = 4 * largestBody // of the bodies that are in hand at one time

	longestStoring = 15 * time.Second // so that senders do not pile up behind a locked database
	readingAMiB    = 3 * time.Second  // is allowed on top of that, for texts that are slow to read
)

// Options are what the handler needs.
type Options struct {
	Token string // the bearer token; an empty one lets nobody in
	// Source reports why events may not name a source.
	Source func(storage.SourceName) error
	// Ingest returns once the reports are on disk, with how many were new.
	Ingest func(context.Context, []platform.Report) (int, error)
	Pushes map[storage.SourceName]*Push
	Forges map[storage.OutletName]Forge
	Notice Notice
	Log    *slog.Logger
	// Unreadable is called for each Pub/Sub message that is acknowledged although it cannot be read.
	Unreadable func()

	room *semaphore.Weighted // for bodies, in bytes
}

// Handler serves the routes under /v1, and GET /healthz.
func Handler(o Options) http.Handler {
	o.room = semaphore.NewWeighted(largestBacklog)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/events", o.events)
	mux.HandleFunc("POST /v1/alertmanager/{source}", o.alertmanager)
	mux.HandleFunc("POST /v1/pubsub/{source}", o.pubsub)
	mux.HandleFunc("POST /v1/forges/{name}", o.forge)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	return mux
}

type event struct {
	ID      string             `json:"id"`
	Source  storage.SourceName `json:"source"`
	Subject string             `json:"subject"`
	Text    string             `json:"text"`
}

type receipt struct {
	Accepted int `json:"accepted"`
	Repeated int `json:"repeated"`
}

type refusal struct {
	Error string `json:"error"`
}

func reply[Body receipt | refusal](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a sender that has gone will send again
}

func later(w http.ResponseWriter, why string) {
	w.Header().Set("Retry-After", "5")
	reply(w, http.StatusServiceUnavailable, refusal{why})
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

// authorised refuses the call itself if it is not.
func (o Options) authorised(w http.ResponseWriter, token string) bool {
	if o.Token != "" && same(token, o.Token) {
		return true
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	reply(w, http.StatusUnauthorized, refusal{`the token is missing or wrong; send events_token as "Authorization: Bearer TOKEN"`})
	return false
}

// Guarded asks for a bearer token before another handler, unless there is none to ask for.
func Guarded(token *string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token != nil && !same(bearer(r), *token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the token is missing or wrong", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// same takes as long for any wrong secret.
func same(given, wanted string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(wanted))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

func (o Options) events(w http.ResponseWriter, r *http.Request) {
	if o.authorised(w, bearer(r)) {
		o.take(w, r, o.parse)
	}
}

// take stores the reports in a body, and only then answers.
func (o Options) take(w http.ResponseWriter, r *http.Request, parse func([]byte) ([]platform.Report, error)) {
	held := &metered{body: http.MaxBytesReader(w, r.Body, largestBody), room: o.room}
	defer held.release()
	body, err := io.ReadAll(held)
	if errors.Is(err, errBusy) {
		later(w, err.Error()) // Alertmanager would not retry a 429
		return
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		reply(w, http.StatusRequestEntityTooLarge, refusal{fmt.Sprintf("the body is over %d MiB; send smaller batches", largestBody>>20)})
		return
	}
	var reports []platform.Report
	if err == nil {
		reports, err = parse(body)
	}
	if err != nil {
		reply(w, http.StatusBadRequest, refusal{err.Error() + "; nothing from this call was stored"})
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), longestStoring+time.Duration(len(body)>>20)*readingAMiB)
	defer cancel()
	added, err := o.Ingest(ctx, reports)
	if err != nil {
		o.Log.Error("events could not be stored", "error", err)
		later(w, "the events could not be stored; send them again, and if that lasts, in smaller batches")
		return
	}
	reply(w, http.StatusAccepted, receipt{added, len(reports) - added})
}

// parse takes one event or a list. One bad event refuses them all, so that the sender can mend it and send the same
// batch again.
func (o Options) parse(body []byte) ([]platform.Report, error) {
	events, err := decodeEvents(body)
	const shape = `send {"id", "source", "subject", "text"} with strings as values, or a list of those`
	wrong, isWrong := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case isWrong:
		return nil, fmt.Errorf("%s is a %s; %s", cmp.Or(wrong.Field, "an event"), wrong.Value, shape)
	case errors.Is(err, errTooMany):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("the body is not whole JSON, or is nested over 10,000 deep; %s", shape)
	case len(events) == 0:
		return nil, fmt.Errorf("the body holds 0 events; %s", shape)
	}
	reports := make([]platform.Report, len(events))
	for i, e := range events {
		if err := o.checkEvent(e); err != nil {
			return nil, fmt.Errorf("event %d: %w", i+1, err)
		}
		reports[i] = platform.Report{ID: e.ID, Source: e.Source, Subject: e.Subject, Text: e.Text}
	}
	return reports, nil
}

// decodeEvents reads a single event as a list of one.
func decodeEvents(body []byte) ([]event, error) {
	body, err := input.Read(bytes.NewReader(body), int64(len(body)))
	if err != nil {
		return nil, err
	}
	body = bytes.TrimSpace(body)
	if !bytes.HasPrefix(body, []byte("[")) {
		body = append([]byte("["), body...)
		body = append(body, ']')
	}
	return decodeList[event](body)
}

func (o Options) checkEvent(e event) error {
	if e.ID == "" || e.Source == "" || strings.TrimSpace(e.Text) == "" {
		return errors.New("it needs an id, a source and a text")
	}
	if len(e.ID) > longestName || len(e.Subject) > longestName || len(e.Text) > longestText {
		return fmt.Errorf("an id or subject may have %d bytes, and a text %d", longestName, longestText)
	}
	return o.Source(e.Source)
}

// cut shortens what a sender that will never mend its call has made too long.
func cut(text string, length int) string {
	return strings.ToValidUTF8(text[:min(len(text), length)], "")
}
