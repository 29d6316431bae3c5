// Package remote is the HTTP client under every forge and tracker. It turns each failure into an error of one kind
// before a client library sees it, so that all are retried, waited for and worded alike.
package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/input/replies"
	"github.com/quotabot/quotabot/storage"
)

// timeout is for one call. It leaves a job the time to say that the site is down.
const timeout = 8 * time.Second

// Refusal is a site's no to this very call.
type Refusal struct {
	Site   string
	Status int
	Reason string
	// Implied says that the site sent another status, and that its reply amounts to this one.
	Implied bool
}

// Refused is a Refusal that a reply implies.
func Refused(site string, status int, reason string) *Refusal {
	return &Refusal{Site: site, Status: status, Reason: reason, Implied: true}
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("%s answered %d", r.Site, r.Status)
	if r.Implied {
		text = r.Site + " refused"
	}
	if r.Reason != "" {
		text += fmt.Sprintf(" (%s)", r.Reason)
	}
	switch r.Status {
	case http.StatusUnauthorized:
		return text + ": its token is wrong, expired or revoked, so an admin has to set a new one and restart the bot"
	case http.StatusForbidden:
		return text + ": an admin has to give the bot's account or token the right to do this"
	case http.StatusNotFound:
		return text + ": an admin should check the names in the configuration, and that the bot's account can see them"
	default:
		return text
	}
}

// Is reports whether an error is a Refusal with one of these statuses.
func Is(err error, statuses ...int) bool {
	refusal, is := errors.AsType[*Refusal](err)
	return is && slices.Contains(statuses, refusal.Status)
}

// Transport is for one site. It is safe for concurrent use.
type Transport struct {
	Site    string   // its name in messages
	Secrets []string // are taken out of whatever the site says

	mu    sync.Mutex // guards until
	until time.Time  // when its rate limit ends
}

// Client follows no redirect to another host, which would be handed the token.
func Client(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: checkRedirect}
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const mostRedirects = 5
	first := earlier[0]
	sameSite := next.URL.Host == first.URL.Host && next.URL.Scheme == first.URL.Scheme
	if sameSite && next.Method == first.Method && len(earlier) <= mostRedirects {
		return nil
	}
	return &Refusal{
		Site:   first.URL.Host,
		Status: next.Response.StatusCode,
		Reason: "it has moved, so an admin should correct the url or the repository in the configuration",
	}
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	const longestError = 4096
	t.mu.Lock()
	until := t.until
	t.mu.Unlock()
	if time.Now().Before(until) {
		return nil, t.limited(until)
	}
	// Some sites, such as Wikimedia's, refuse a library's default.
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "quotabot (https://github.com/quotabot/quotabot)")
	response, err := replies.Guard(http.DefaultTransport).RoundTrip(request) // a file must come back as it is
	if err != nil {
		return nil, &notify.PassingError{Cause: fmt.Errorf("no answer from %s: %w", t.Site, err), Unsure: true}
	}
	if response.StatusCode < http.StatusBadRequest {
		// Or a library would hold calls back by itself, in errors of its own.
		response.Header.Del("X-RateLimit-Reset")
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, longestError)) // the status says enough
	refusal := &Refusal{Site: t.Site, Status: response.StatusCode, Reason: t.Clean(reasonIn(body))}
	if wait, isLimit := rateLimit(response, refusal.Reason); isLimit {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.until = time.Now().Add(wait)
		return nil, t.limited(t.until)
	}
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusRequestTimeout {
		return nil, &notify.PassingError{Cause: refusal, Unsure: true}
	}
	return nil, refusal
}

func (t *Transport) limited(until time.Time) error {
	return &notify.PassingError{Cause: &storage.LaterError{
		After: time.Until(until), Cause: fmt.Errorf("the bot is over the rate limit of %s until %s", t.Site, until.UTC().Format("15:04 UTC")),
	}}
}

// rateLimit tells GitHub's 403 for too many calls from its 403 for too few rights.
func rateLimit(r *http.Response, reason string) (time.Duration, bool) {
	const longest = time.Hour
	header := func(name string) string {
		return cmp.Or(r.Header.Get("X-RateLimit-"+name), r.Header.Get("RateLimit-"+name))
	}
	after := r.Header.Get("Retry-After")
	usedUp := header("Remaining") == "0"
	namesLimit := after != "" || usedUp || strings.Contains(strings.ToLower(reason), "rate limit")
	forbiddenByLimit := r.StatusCode == http.StatusForbidden && namesLimit
	if r.StatusCode != http.StatusTooManyRequests && !forbiddenByLimit {
		return 0, false
	}
	if seconds, err := strconv.Atoi(after); err == nil {
		return min(time.Duration(seconds)*time.Second, longest), true
	}
	reset, err := strconv.ParseInt(header("Reset"), 10, 64)
	if err == nil && usedUp {
		return min(time.Until(time.Unix(reset, 0)), longest), true
	}
	return time.Minute, true
}

// reasonIn reads the message of a JSON error. A page of HTML has none worth showing.
func reasonIn(body []byte) string {
	var e struct {
		Message     json.RawMessage   `json:"message"`
		Description string            `json:"error_description"`
		Errors      []json.RawMessage `json:"errors"`
	}
	_ = json.Unmarshal(body, &e) // whatever could be read will do
	var reason string
	if json.Unmarshal(e.Message, &reason) != nil {
		reason = cmp.Or(string(e.Message), e.Description)
	}
	for _, detail := range e.Errors {
		reason += "; " + detailIn(detail)
	}
	return reason
}

// detailIn reads one of GitHub's errors, which is a string or an object.
func detailIn(detail json.RawMessage) string {
	var text string
	if json.Unmarshal(detail, &text) == nil {
		return text
	}
	var e struct{ Message, Field, Code string }
	_ = json.Unmarshal(detail, &e) // whatever could be read will do
	return cmp.Or(e.Message, e.Field+" "+e.Code)
}

// Clean makes what a site said fit to be shown.
func (t *Transport) Clean(text string) string {
	const longest = 300
	for _, secret := range t.Secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "…")
		}
	}
	runes := []rune(strings.Join(strings.Fields(text), " "))
	return string(runes[:min(len(runes), longest)])
}

// Plain takes a library's wrapping, and with it any URL, off an error.
func Plain(err error) error {
	if err == nil || errors.Is(err, notify.ErrStale) || errors.Is(err, notify.ErrBranchTaken) {
		return err
	}
	if passing, is := errors.AsType[*notify.PassingError](err); is {
		return passing
	}
	if refusal, is := errors.AsType[*Refusal](err); is {
		return refusal
	}
	if transport, is := errors.AsType[*url.Error](err); is {
		err = transport.Err
	}
	// What is left broke off, or could not be read, after the site had taken the call.
	return &notify.PassingError{Cause: fmt.Errorf("the answer could not be read, so if that lasts an admin should check the url: %w", err), Unsure: true}
}

// Lacks is the error for a success whose body lacks what was asked for, as when a proxy answers in the site's place.
// The libraries take that for an empty value.
func Lacks(what string) error { return Plain(errors.New("it lacks " + what)) }

// Listed checks the result of a call for a list. Where there is nothing to list, a site sends an empty one.
func Listed[Item any](list []Item, err error) error {
	if err == nil && list == nil {
		return Lacks("the list")
	}
	return err
}

// Call makes a request of a site that has no client library, and reads its JSON.
func Call[Reply any](client *http.Client, request *http.Request) (reply Reply, err error) {
	response, err := client.Do(request) //nolint:gosec // the address is the configuration's
	if err != nil {
		return reply, Plain(err)
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply, Plain(err)
}
