package github

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/storage"
)

// Issues returns a tracker that files into one repository.
func (s *Site) Issues(repository string, labels []string) notify.Tracker {
	owner, name := split(repository)
	return issues{s.client.Issues, owner, name, labels}
}

type issues struct {
	api         *github.IssuesService
	owner, name string
	labels      []string
}

func ticket(issue *github.Issue) (storage.Item, error) {
	item := storage.Item{ID: strconv.Itoa(issue.GetNumber()), Noun: "issue", At: issue.GetHTMLURL()}
	if issue.GetState() == "closed" {
		item.Fate = forge.TicketFateOf(cmp.Or(issue.GetStateReason(), "completed"))
	}
	return forge.Complete(item)
}

// FindTicket lists, since the search's index lags behind.
func (t issues) FindTicket(ctx context.Context, p notify.Proposal) (*storage.Item, error) {
	options := &github.IssueListByRepoOptions{State: "all", Since: p.Since(), ListOptions: github.ListOptions{PerPage: 100}}
	for {
		page, response, err := t.api.ListByRepo(ctx, t.owner, t.name, options)
		for _, issue := range page {
			if !issue.IsPullRequest() && strings.Contains(issue.GetBody(), p.Mark) {
				return forge.Found(ticket(issue))
			}
		}
		if err != nil || response.NextPage == 0 {
			return nil, remote.Plain(remote.Listed(page, err))
		}
		options.Page = response.NextPage
	}
}

func (t issues) OpenTicket(ctx context.Context, p notify.Proposal) (storage.Item, error) {
	options := &github.IssueRequest{Title: &p.Title, Body: new(p.Markdown())}
	if len(t.labels) > 0 {
		options.Labels = &t.labels
	}
	issue, _, err := t.api.Create(ctx, t.owner, t.name, options)
	if err != nil {
		return storage.Item{}, remote.Plain(err)
	}
	opened, err := ticket(issue)
	if err != nil {
		return opened, err
	}
	if len(issue.Labels) < len(t.labels) {
		opened.Remarks = []string{notify.Unable("add its labels", "that takes push access")}
	}
	return opened, nil
}

func (t issues) TicketFate(ctx context.Context, id string) (storage.Fate, error) {
	issue, _, err := t.api.Get(ctx, t.owner, t.name, number(id))
	if err != nil {
		return storage.Pending, remote.Plain(err)
	}
	item, err := ticket(issue)
	return item.Fate, err
}

func (t issues) WithdrawTicket(ctx context.Context, r notify.Retraction) ([]storage.Withdrawn, error) {
	return forge.TellTicket(ctx, t, discussion{t.api, t.owner, t.name, number(r.Item.ID)}, r)
}
