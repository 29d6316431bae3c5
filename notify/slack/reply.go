package slack

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"
)

var errNoOutcome = errors.New(`the reply has neither "ok": true nor an error; if that lasts, check api_url and any proxy`)

// outcome is what every reply of Slack's API has.
type outcome struct {
	OK    bool   `json:"ok"`
	Error string `json:"error"`
}

func outcomeIn(body []byte) (o outcome) {
	_ = json.Unmarshal(body, &o) // what cannot be read has no outcome
	return o
}

// strictReplies fails a call of the API whose reply has no outcome, which the library would take for a success.
// It also reports a rate limit that names no wait, which the library would not.
type strictReplies struct {
	next     http.RoundTripper
	endpoint string
}

func (s strictReplies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	method, belowEndpoint := strings.CutPrefix(request.URL.String(), s.endpoint)
	isUploadOrAnswer := !belowEndpoint || strings.Contains(method, "/")
	if err != nil || isUploadOrAnswer {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	result := outcomeIn(body)
	switch {
	case response.StatusCode == http.StatusTooManyRequests || result.Error == "ratelimited":
		return nil, &slack.RateLimitedError{RetryAfter: retryAfter(response.Header)}
	case response.StatusCode == http.StatusOK && result == outcome{}:
		return nil, errNoOutcome
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func retryAfter(header http.Header) time.Duration {
	const unstated, longest = 5, 3600
	seconds, err := strconv.Atoi(header.Get("Retry-After"))
	if err != nil {
		seconds = unstated
	}
	return time.Duration(min(max(seconds, 1), longest)) * time.Second
}
