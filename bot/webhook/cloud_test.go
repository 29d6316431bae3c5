package webhook_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/quotabot/quotabot/bot/webhook"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/storage"
)

func poster(t *testing.T, r *rig.Rig, push *webhook.Push) func(path, authorization, body string, want int) {
	handler := webhook.Handler(webhook.Options{
		Token: "right", Ingest: r.Ingest, Log: r.Log, Pushes: map[storage.SourceName]*webhook.Push{"ci": push},
		Unreadable: func() { r.Log.Info("counted") },
		Source: func(name storage.SourceName) error {
			_, err := r.Desk.Source(name)
			return err
		},
	})
	return func(path, authorization, body string, want int) {
		t.Helper()
		request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Authorization", authorization)
		if handler.ServeHTTP(reply, request); reply.Code != want {
			t.Fatalf("%s with %q: %d %s; want %d", path, authorization, reply.Code, reply.Body, want)
		}
		r.Wait(time.Minute)
	}
}

func TestAnAlarmJoinsAnIncidentAndKeepsItOpenWhileItFires(t *testing.T) {
	r := rig.New(t)
	post := poster(t, r, nil)
	notice := func(status, labels string) string {
		return `{"version": "4", "alerts": [{"status": "` + status + `", "labels": {"alertname": "Quota", ` + labels + `}, "annotations": {"summary": "Full."}, "startsAt": "2026-03-02T08:59:00Z"}]}`
	}
	const path, cores = "/v1/alertmanager/ci", `"quota_metric": "compute.googleapis.com/n2_cpus", "location": "us-west1", "namespace": "monitoring"`
	post(path, "Bearer wrong", notice("firing", cores), http.StatusUnauthorized)
	post("/v1/alertmanager/other", "Bearer right", notice("firing", cores), http.StatusNotFound)
	post(path, "Bearer right", `{"id": "1"}`, http.StatusBadRequest)
	post(path, "Bearer right", notice("resolved", `"metric": "C2_CPUS"`), http.StatusAccepted)
	r.Has("["+r.Chat.Outline()+"]", "[]")
	post(path, "Basic "+base64.StdEncoding.EncodeToString([]byte("any:right")), notice("firing", cores), http.StatusAccepted)
	r.Has(r.Chat.Text("I1"), "I1 in example-gcp: the quota N2_CPUS is used up (1 error", "ml/cpu-64 holds 512")
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2))
	for range 3 {
		r.Wait(4 * time.Hour)
		post(path, "Bearer right", notice("firing", cores), http.StatusAccepted)
	}
	r.Has(r.Chat.Text("I1"), "is used up (3 errors")
	post(path, "Bearer right", notice("resolved", cores), http.StatusAccepted)
	r.Wait(15 * time.Minute)
	r.Has(r.Chat.Text("I1"), "I1 is resolved")

	post("/v1/alertmanager/cluster", "Bearer right", notice("firing", `"namespace": "team-example", "resourcequota": "q", "resource": "requests.memory"`), http.StatusAccepted)
	r.Has(r.Chat.Text("I2"), "I2 in team-example: the quota memory is used up")
	r.Wait(5 * time.Hour) // its end never comes
	r.Has(r.Chat.Text("I2"), "I2 is resolved")
	post(path, "Bearer right", notice("firing", cores), http.StatusAccepted) // late, from a replica
	post("/v1/alertmanager/cluster", "Bearer right", notice("firing", `"namespace": "team-example", "resourcequota": "q", "resource": "requests.memory"`), http.StatusAccepted)
	r.Has(r.Chat.Text("I3"), "I3 in team-example")
}

func TestOnlyTheSubscriptionsOwnAccountMayPushLogEntries(t *testing.T) {
	r := rig.New(t)
	var keys [2]*rsa.PrivateKey
	for i := range keys {
		var err error
		keys[i], err = rsa.GenerateKey(rand.Reader, 2048)
		r.Must(err)
	}
	certs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys": [{"kid": "1", "kty": "RSA", "alg": "RS256", "e": "AQAB", "n": %q}]}`, base64.RawURLEncoding.EncodeToString(keys[0].N.Bytes()))
	}))
	defer certs.Close()
	push, err := webhook.NewPush(t.Context(), webhook.PushOptions{Audience: "quotabot", ServiceAccount: "push@example.org", CertsURL: certs.URL})
	r.Must(err)
	token := func(key int, change jwt.MapClaims) string {
		claims := jwt.MapClaims{"iss": "https://accounts.google.com", "aud": "quotabot", "email": "push@example.org", "email_verified": true, "exp": time.Now().Add(time.Hour).Unix()}
		for name, value := range change {
			claims[name] = value
		}
		unsigned := jwt.NewWithClaims(jwt.SigningMethodRS256, claims)
		unsigned.Header["kid"] = "1"
		signed, err := unsigned.SignedString(keys[key])
		r.Must(err)
		return "Bearer " + signed
	}
	const secret, path = "example-marker-in-a-request", "/v1/pubsub/ci"
	entry := func(id, status string) string {
		return `{"insertId": "` + id + `", "logName": "projects/example-gcp/logs/activity", "resource": {"labels": {"project_id": "example-gcp", "zone": "us-west1-b"}},
			"protoPayload": {"status": ` + status + `, "request": {"metadata": "` + secret + `"}}}`
	}
	wrapped := func(entry string) string {
		return `{"message": {"data": "` + base64.StdEncoding.EncodeToString([]byte(entry)) + `"}}`
	}
	const refused = `{"code": 8, "message": "QUOTA_EXCEEDED", "details": [{"value": {"quotaExceeded": {"metricName": "compute.googleapis.com/n2_cpus", "limit": 320, "limitName": "N2-CPUS-per-project-region"}}}]}`
	var log strings.Builder
	r.Log = slog.New(slog.NewTextHandler(&log, nil))
	post := poster(t, r, push)
	for _, authorization := range []string{
		"", "Bearer right", token(1, nil), token(0, jwt.MapClaims{"aud": "other"}), token(0, jwt.MapClaims{"email": "other@example.org"}),
		token(0, jwt.MapClaims{"email_verified": false}), token(0, jwt.MapClaims{"iss": "other"}), token(0, jwt.MapClaims{"exp": 1}),
	} {
		post(path, authorization, wrapped(entry("1", refused)), http.StatusUnauthorized)
	}
	post("/v1/pubsub/cluster", token(0, nil), wrapped(entry("1", refused)), http.StatusNotFound)
	// Pub/Sub would push a message that is refused for ever.
	post(path, token(0, nil), wrapped("hello"), http.StatusAccepted)
	post(path, token(0, nil), "{", http.StatusAccepted)
	if strings.Count(log.String(), "counted") != 2 || strings.Count(log.String(), "no entry of Cloud Logging") != 1 {
		t.Errorf("the log has:\n%s", &log)
	}
	post(path, token(0, nil), wrapped(entry("0", `{"code": 5, "message": "NOT_FOUND"}`)), http.StatusAccepted)
	r.Has("["+r.Chat.Outline()+"]", "[]")
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 1))
	for _, body := range []string{wrapped(entry("1", refused)), wrapped(entry("1", refused)), entry("2", refused)} {
		post(path, token(0, nil), body, http.StatusAccepted)
	}
	post(path, token(0, nil), entry("3", strings.NewReplacer("320", "7", "project-region", "project-zone").Replace(refused)), http.StatusAccepted)
	r.Has(r.Chat.Text("I1"), "(4 errors", "320 in us-west1")
	r.Lacks(r.Read("quotabot.db")+r.Read("quotabot.db-wal"), secret)

	twin := demo.Errors("ml/cpu-32", "N2_CPUS", 320, 1, 2)[1] // in us-west1
	twin.Feed = storage.FromScheduler
	r.Send([]platform.Report{twin})
	r.Wait(time.Minute)
	r.Has(r.Chat.Text("I1"), "(4 errors", "us-west1: 2 errors from ml/cpu-32")
}
