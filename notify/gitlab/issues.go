package gitlab

import (
	"context"
	"strconv"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/storage"
)

// Issues returns a tracker that files into one project.
func (s *Site) Issues(project string, labels []string) notify.Tracker {
	return issues{s.client, project, labels}
}

type issues struct {
	client  *gitlab.Client
	project string
	labels  []string
}

// ticket takes a closed issue as done unless it has moved, since GitLab keeps no other reason. The copy cannot be
// followed: only an administrator may ask for an issue by the id that is given.
func ticket(issue *gitlab.Issue) (storage.Item, error) {
	if issue == nil {
		return storage.Item{}, remote.Lacks("the issue")
	}
	closed := issue.State == "closed"
	item := storage.Item{ID: strconv.FormatInt(issue.IID, 10), Noun: "issue", At: issue.WebURL, Fate: forge.FateOf(closed, closed)}
	if closed && issue.MovedToID != 0 {
		item.Fate = storage.Moved
	}
	return forge.Complete(item)
}

func (t issues) FindTicket(ctx context.Context, p notify.Proposal) (*storage.Item, error) {
	options := &gitlab.ListProjectIssuesOptions{CreatedAfter: new(p.Since()), ListOptions: gitlab.ListOptions{PerPage: 100}}
	for {
		page, response, err := t.client.Issues.ListProjectIssues(t.project, options, gitlab.WithContext(ctx))
		for _, issue := range page {
			if strings.Contains(issue.Description, p.Mark) {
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
	options := &gitlab.CreateIssueOptions{Title: &p.Title, Description: new(p.Markdown())}
	if len(t.labels) > 0 {
		options.Labels = new(gitlab.LabelOptions(t.labels))
	}
	issue, _, err := t.client.Issues.CreateIssue(t.project, options, gitlab.WithContext(ctx))
	if err != nil {
		return storage.Item{}, remote.Plain(err)
	}
	return ticket(issue)
}

func (t issues) TicketFate(ctx context.Context, id string) (storage.Fate, error) {
	issue, _, err := t.client.Issues.GetIssue(t.project, number(id), gitlab.WithContext(ctx))
	if err != nil {
		return storage.Pending, remote.Plain(err)
	}
	item, err := ticket(issue)
	return item.Fate, err
}

func (t issues) WithdrawTicket(ctx context.Context, r notify.Retraction) ([]storage.Withdrawn, error) {
	return forge.TellTicket(ctx, t, discussion{api: t.client.Notes, project: t.project, number: number(r.Item.ID), isIssue: true}, r)
}
