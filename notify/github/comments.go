package github

import (
	"context"

	"github.com/google/go-github/v62/github"

	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/internal/remote"
)

// discussion is an issue's or a pull request's, which GitHub treats alike.
type discussion struct {
	api         *github.IssuesService
	owner, name string
	number      int
}

// PullDiscussion implements forge.Site.
func (s *Site) PullDiscussion(repository, id string) forge.Discussion {
	owner, name := split(repository)
	return discussion{s.client.Issues, owner, name, number(id)}
}

func (d discussion) Comments(ctx context.Context) ([]string, error) {
	var texts []string
	options := &github.IssueListCommentsOptions{ListOptions: github.ListOptions{PerPage: 100}}
	for {
		page, response, err := d.api.ListComments(ctx, d.owner, d.name, d.number, options)
		for _, comment := range page {
			texts = append(texts, comment.GetBody())
		}
		if err != nil || response.NextPage == 0 {
			return texts, remote.Listed(page, err)
		}
		options.Page = response.NextPage
	}
}

func (d discussion) Comment(ctx context.Context, text string) error {
	comment, _, err := d.api.CreateComment(ctx, d.owner, d.name, d.number, &github.IssueComment{Body: &text})
	_, err = forge.Needed("the comment", comment.GetBody(), err)
	return err
}
