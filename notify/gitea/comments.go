package gitea

import (
	"context"

	"code.gitea.io/sdk/gitea"

	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/internal/remote"
)

type discussion struct {
	site       *Site
	repository string
	number     int64
}

// PullDiscussion implements forge.Site.
func (s *Site) PullDiscussion(repository, id string) forge.Discussion {
	return discussion{s, repository, number(id)}
}

// Comments makes one call, since Gitea gives them all whatever page is asked for.
func (d discussion) Comments(ctx context.Context) ([]string, error) {
	client, owner, name := d.site.open(ctx, d.repository)
	comments, _, err := client.ListIssueComments(owner, name, d.number, gitea.ListIssueCommentOptions{})
	var texts []string
	for _, comment := range comments {
		texts = append(texts, comment.Body)
	}
	return texts, remote.Listed(comments, err)
}

func (d discussion) Comment(ctx context.Context, text string) error {
	client, owner, name := d.site.open(ctx, d.repository)
	comment, _, err := client.CreateIssueComment(owner, name, d.number, gitea.CreateIssueCommentOption{Body: text})
	if err == nil && comment.Body == "" {
		return remote.Lacks("the comment")
	}
	return err
}
