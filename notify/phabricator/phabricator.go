// Package phabricator files tasks in Phabricator and Phorge, over Conduit.
package phabricator

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/storage"
)

// Tracker implements notify.Tracker.
type Tracker struct {
	url, token string
	projects   []string
	transport  *remote.Transport
}

// New takes the PHIDs of the projects that tasks are tagged with. It makes no call.
func New(url, token string, projects []string) *Tracker {
	url = strings.TrimSuffix(strings.TrimSuffix(url, "/"), "/api")
	return &Tracker{url, token, projects, &remote.Transport{Site: "Phabricator", Secrets: []string{token}}}
}

type task struct {
	ID     int64 `json:"id"`
	Fields struct {
		Description struct{ Raw string }
		Status      struct{ Value string }
		ClosedAt    int64 `json:"dateClosed"`
	}
}

type result[Item any] struct {
	Object task
	Data   []Item
	Cursor struct{ After string }
}

// check makes sure that there is a list, as from a search, or an object, as from an edit.
func (r result[Item]) check() error {
	if r.Data == nil && r.Object.ID == 0 {
		return remote.Lacks("a result")
	}
	return nil
}

func call[Item any](ctx context.Context, t *Tracker, method string, form url.Values) (result[Item], error) {
	form.Set("api.token", t.token)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url+"/api/"+method, strings.NewReader(form.Encode()))
	if err != nil {
		return result[Item]{}, remote.Plain(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	reply, err := remote.Call[struct {
		Result result[Item]
		Code   string `json:"error_code"`
		Info   string `json:"error_info"`
	}](remote.Client(t.transport), request)
	if err != nil {
		return reply.Result, err
	}
	if reply.Code == "" { // a failure comes as HTTP 200, with a code
		return reply.Result, reply.Result.check()
	}
	refusal := remote.Refused("Phabricator", http.StatusBadRequest, t.transport.Clean(reply.Info))
	if strings.HasPrefix(reply.Code, "ERR-INVALID-AUTH") || reply.Code == "ERR-INVALID-SESSION" {
		refusal.Status = http.StatusUnauthorized
		refusal.Reason = "" // its words quote the token
	}
	return reply.Result, refusal
}

func (t *Tracker) item(k task) storage.Item {
	id := "T" + strconv.FormatInt(k.ID, 10)
	item := storage.Item{ID: id, Noun: "task", At: t.url + "/" + id}
	if k.Fields.ClosedAt != 0 {
		item.Fate = forge.TicketFateOf(k.Fields.Status.Value)
	}
	return item
}

// FindTicket lists, since the search's index lags behind.
func (t *Tracker) FindTicket(ctx context.Context, p notify.Proposal) (*storage.Item, error) {
	form := url.Values{"constraints[createdStart]": {strconv.FormatInt(p.Since().Unix(), 10)}, "order": {"oldest"}}
	for {
		page, err := call[task](ctx, t, "maniphest.search", form)
		for _, k := range page.Data {
			if strings.Contains(k.Fields.Description.Raw, p.Mark) {
				return new(t.item(k)), nil
			}
		}
		if err != nil || page.Cursor.After == "" {
			return nil, err
		}
		form.Set("after", page.Cursor.After)
	}
}

// codeBlock keeps Remarkup from acting on a text.
func codeBlock(text string) string { return "```\n" + strings.ReplaceAll(text, "```", "'''") + "```" }

// OpenTicket implements notify.Tracker.
func (t *Tracker) OpenTicket(ctx context.Context, p notify.Proposal) (storage.Item, error) {
	form := url.Values{
		"transactions[0][type]": {"title"}, "transactions[0][value]": {p.Title},
		"transactions[1][type]": {"description"}, "transactions[1][value]": {codeBlock(p.PlainBody())},
	}
	for i, project := range t.projects {
		form.Set("transactions[2][type]", "projects.add")
		form.Set(fmt.Sprintf("transactions[2][value][%d]", i), project)
	}
	r, err := call[task](ctx, t, "maniphest.edit", form)
	if err != nil {
		return storage.Item{}, err
	}
	if r.Object.ID == 0 {
		return storage.Item{}, remote.Lacks("the task")
	}
	return t.item(r.Object), nil
}

// TicketFate implements notify.Tracker.
func (t *Tracker) TicketFate(ctx context.Context, id string) (storage.Fate, error) {
	r, err := call[task](ctx, t, "maniphest.search", url.Values{"constraints[ids][0]": {strings.TrimPrefix(id, "T")}})
	if err != nil {
		return storage.Pending, err
	}
	if len(r.Data) == 0 {
		return storage.Pending, remote.Refused("Phabricator", http.StatusNotFound, "it shows no "+id)
	}
	if r.Data[0].Fields.Status.Value == "" {
		return storage.Pending, remote.Lacks("the task's status")
	}
	return t.item(r.Data[0]).Fate, nil
}
