// Package bugzilla files tickets in Bugzilla, over its REST API.
package bugzilla

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/storage"
)

// Options say where bugs go.
type Options struct {
	URL, Key           string
	Bearer             bool // send the key as a bearer token, as Red Hat's site wants
	Product, Component string
	// Fields are whatever else the site wants of a new bug, by the API's names: version, type, op_sys and so on.
	Fields map[string]string
}

// Tracker implements notify.Tracker.
type Tracker struct {
	options   Options
	transport *remote.Transport
}

// New makes no call.
func New(o Options) *Tracker {
	o.URL = strings.TrimSuffix(strings.TrimSuffix(o.URL, "/"), "/rest")
	return &Tracker{o, &remote.Transport{Site: "Bugzilla", Secrets: []string{o.Key}}}
}

type bug struct {
	ID         int64  `json:"id"`
	Summary    string `json:"summary"`
	Resolution string `json:"resolution"`
}

type reply[Bugs any] struct {
	ID      int64  `json:"id"`
	Bugs    Bugs   `json:"bugs"`
	Error   bool   `json:"error"`
	Message string `json:"message"`
}

func call[Bugs any](ctx context.Context, t *Tracker, method, path string, query url.Values, body []byte) (reply[Bugs], error) {
	if !t.options.Bearer {
		query.Set("api_key", t.options.Key) // stock Bugzilla 5.0 ignores the header
	}
	request, err := http.NewRequestWithContext(ctx, method, t.options.URL+"/rest/"+path+"?"+query.Encode(), bytes.NewReader(body))
	if err != nil {
		return reply[Bugs]{}, remote.Plain(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	if t.options.Bearer {
		request.Header.Set("Authorization", "Bearer "+t.options.Key)
	}
	r, err := remote.Call[reply[Bugs]](remote.Client(t.transport), request)
	if err == nil && r.Error {
		err = &remote.Refusal{Site: "Bugzilla", Status: http.StatusBadRequest, Reason: t.transport.Clean(r.Message)}
	}
	// It answers 400 to a key that has been revoked, and 401 to a bug or a product that is out of reach.
	if refusal, is := errors.AsType[*remote.Refusal](err); is {
		switch {
		case strings.Contains(refusal.Reason, "API key"):
			refusal.Status = http.StatusUnauthorized
		case strings.Contains(refusal.Reason, "authorized to"):
			refusal.Status = http.StatusForbidden
		}
	}
	return r, err
}

func (t *Tracker) item(b bug) storage.Item {
	id := strconv.FormatInt(b.ID, 10)
	return storage.Item{ID: id, Noun: "bug", At: t.options.URL + "/show_bug.cgi?id=" + id, Fate: forge.TicketFateOf(b.Resolution)}
}

// FindTicket goes by the mark in the summary, which is the one text that every site can search at once.
func (t *Tracker) FindTicket(ctx context.Context, p notify.Proposal) (*storage.Item, error) {
	r, err := call[[]bug](ctx, t, http.MethodGet, "bug", url.Values{"summary": {p.Mark}, "include_fields": {"id,summary,resolution"}}, nil)
	for _, b := range r.Bugs {
		if strings.Contains(b.Summary, p.Mark) {
			return new(t.item(b)), nil
		}
	}
	return nil, err
}

// OpenTicket implements notify.Tracker.
func (t *Tracker) OpenTicket(ctx context.Context, p notify.Proposal) (storage.Item, error) {
	const longestTitle = 200 // of a summary's 255
	title := []rune(p.Title)
	fields := map[string]string{"version": "unspecified"}
	maps.Copy(fields, t.options.Fields)
	maps.Copy(fields, map[string]string{
		"product": t.options.Product, "component": t.options.Component,
		"summary": string(title[:min(len(title), longestTitle)]) + " [" + p.Mark + "]", "description": p.PlainBody(),
	})
	body, err := json.Marshal(fields)
	if err != nil {
		return storage.Item{}, err
	}
	r, err := call[[]bug](ctx, t, http.MethodPost, "bug", url.Values{}, body)
	if err != nil {
		return storage.Item{}, err
	}
	if r.ID == 0 {
		return storage.Item{}, remote.Plain(errors.New("it names no bug"))
	}
	return t.item(bug{ID: r.ID}), nil
}

// TicketFate implements notify.Tracker.
func (t *Tracker) TicketFate(ctx context.Context, id string) (storage.Fate, error) {
	r, err := call[[]bug](ctx, t, http.MethodGet, "bug/"+url.PathEscape(id), url.Values{"include_fields": {"id,resolution"}}, nil)
	if len(r.Bugs) == 0 {
		return storage.Pending, err
	}
	return t.item(r.Bugs[0]).Fate, err
}
