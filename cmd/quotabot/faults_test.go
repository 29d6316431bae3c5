package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"strings"
	"testing"
)

func TestStoppingLetsACallThatHasBegunFinish(t *testing.T) {
	s, _, config := servedDemo(t, "")
	body, sending := io.Pipe()
	taken, status := make(chan struct{}), make(chan int, 1)
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() { close(taken) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, body)
	must(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + os.Getenv("EVENTS_TOKEN")}, "Expect": {"100-continue"}}
	go func() {
		defer close(status)
		if response, err := http.DefaultClient.Do(request); err == nil && response.Body.Close() == nil {
			status <- response.StatusCode
		}
	}()
	<-taken
	go s.stop()
	eventually(t, func() (bool, string) {
		response, err := http.Get(s.url) //nolint:noctx // it answers at once
		return err != nil || response.Body.Close() != nil, "it still takes new calls"
	})
	fmt.Fprintf(sending, `{"id": "late", "source": "ci", "subject": "ml/cpu-32", "text": %q}`, stormText)
	if must(t, sending.Close()); <-status != http.StatusAccepted {
		t.Error("the call was cut off")
	}
	s.stop()
	serve(t, config).await(`\[new\] I1 .*N2_CPUS`)
}

func TestASourceAndAChatThatHangHoldUpNoOthers(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for time-outs")
	}
	t.Parallel()
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(silent.Close)
	s := newScene(t, "", fmt.Sprintf("resolve_after: 3s\nmatrix: {homeserver: %q, access_token: example}", silent.URL), newSlack(t, false))
	text, err := os.ReadFile(s.config())
	must(t, err)
	s.write("chat.yaml", strings.NewReplacer(
		"sources:\n", fmt.Sprintf("sources:\n  - {name: silent, taskcluster: {root_url: %q}}\n", silent.URL),
		"alerts: [", `alerts: ["matrix:#ops:example.org", `,
	).Replace(string(text)))
	s.start().post(refusals(0, 10))
	s.shows(ops, "N2_CPUS")
	s.ask("ana", help, "why big-job", "no worker has")
	s.ask("ana", help, "status silent", "has not answered yet")
	s.shows(ops, "I1", "resolved")
}
