// Package bugzilla files tickets in Bugzilla, over its REST API.
package bugzilla

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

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
	// Markdown says whether the site renders a description as such. If it is nil, only Mozilla's is taken to.
	Markdown *bool
	// Fields are whatever else the site wants of a new bug, by the API's names: version, type, op_sys and so on.
	Fields map[string]string
}

// Tracker implements notify.Tracker.
type Tracker struct {
	options   Options
	transport *remote.Transport
	keyPlace  atomic.Pointer[keyPlace] // nil until it is known where the site looks for the key
}

// New makes no call.
func New(o Options) *Tracker {
	o.URL = strings.TrimSuffix(strings.TrimSuffix(o.URL, "/"), "/rest")
	if o.Markdown == nil {
		o.Markdown = new(o.URL == "https://bugzilla.mozilla.org")
	}
	t := &Tracker{options: o, transport: &remote.Transport{Site: "Bugzilla", Secrets: []string{o.Key}}}
	if o.Bearer {
		t.keyPlace.Store(new(asBearer))
	}
	return t
}

type bug struct {
	ID         int64   `json:"id"`
	Summary    string  `json:"summary"`
	Resolution *string `json:"resolution"` // empty while it is open
}

func (t *Tracker) item(b bug) storage.Item {
	id := strconv.FormatInt(b.ID, 10)
	item := storage.Item{ID: id, Noun: "bug", At: t.options.URL + "/show_bug.cgi?id=" + id}
	if b.Resolution != nil {
		item.Fate = forge.TicketFateOf(*b.Resolution)
	}
	return item
}

// FindTicket goes by the mark in the summary, which is the one text that every site can search at once.
func (t *Tracker) FindTicket(ctx context.Context, p notify.Proposal) (*storage.Item, error) {
	r, err := call[[]bug](ctx, t, request{path: "bug", query: url.Values{"summary": {p.Mark}, "include_fields": {"id,summary,resolution"}}})
	for _, b := range r.Bugs {
		if strings.Contains(b.Summary, p.Mark) {
			return new(t.item(b)), nil
		}
	}
	return nil, remote.Listed(r.Bugs, err)
}

// OpenTicket implements notify.Tracker.
func (t *Tracker) OpenTicket(ctx context.Context, p notify.Proposal) (storage.Item, error) {
	const longestTitle = 200 // of a summary's 255
	title := []rune(p.Title)
	description := p.PlainBody()
	if *t.options.Markdown {
		description = p.Markdown()
	}
	fields := map[string]string{"version": "unspecified"}
	maps.Copy(fields, t.options.Fields)
	maps.Copy(fields, map[string]string{
		"product": t.options.Product, "component": t.options.Component,
		"summary": string(title[:min(len(title), longestTitle)]) + " [" + p.Mark + "]", "description": description,
	})
	r, err := call[[]bug](ctx, t, request{path: "bug", fields: fields})
	if err != nil {
		return storage.Item{}, err
	}
	if r.ID == 0 {
		return storage.Item{}, remote.Lacks("the bug")
	}
	return t.item(bug{ID: r.ID}), nil
}

// TicketFate implements notify.Tracker.
func (t *Tracker) TicketFate(ctx context.Context, id string) (storage.Fate, error) {
	r, err := call[[]bug](ctx, t, request{path: "bug/" + url.PathEscape(id), query: url.Values{"include_fields": {"id,resolution"}}})
	err = remote.Listed(r.Bugs, err)
	switch {
	case err != nil:
		return storage.Pending, err
	case len(r.Bugs) == 0:
		return storage.Pending, remote.Refused("Bugzilla", http.StatusNotFound, "it shows no bug "+id)
	case r.Bugs[0].Resolution == nil:
		return storage.Pending, remote.Lacks("the bug's resolution")
	}
	return t.item(r.Bugs[0]).Fate, nil
}
