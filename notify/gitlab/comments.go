package gitlab

import (
	"context"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/internal/remote"
)

// discussion is the notes of a merge request, or of an issue.
type discussion struct {
	api     gitlab.NotesServiceInterface
	project string
	number  int64
	isIssue bool
}

// PullDiscussion implements forge.Site.
func (s *Site) PullDiscussion(repository, id string) forge.Discussion {
	return discussion{api: s.client.Notes, project: repository, number: number(id)}
}

func (d discussion) Comments(ctx context.Context) ([]string, error) {
	var texts []string
	options := gitlab.ListOptions{PerPage: 100}
	for {
		page, response, err := d.page(ctx, options)
		for _, note := range page {
			texts = append(texts, note.Body)
		}
		if err != nil || response.NextPage == 0 {
			return texts, remote.Listed(page, err)
		}
		options.Page = response.NextPage
	}
}

func (d discussion) page(ctx context.Context, options gitlab.ListOptions) ([]*gitlab.Note, *gitlab.Response, error) {
	if d.isIssue {
		return d.api.ListIssueNotes(d.project, d.number, &gitlab.ListIssueNotesOptions{ListOptions: options}, gitlab.WithContext(ctx))
	}
	return d.api.ListMergeRequestNotes(d.project, d.number, &gitlab.ListMergeRequestNotesOptions{ListOptions: options}, gitlab.WithContext(ctx))
}

func (d discussion) Comment(ctx context.Context, text string) (err error) {
	var note *gitlab.Note
	if d.isIssue {
		note, _, err = d.api.CreateIssueNote(d.project, d.number, &gitlab.CreateIssueNoteOptions{Body: &text}, gitlab.WithContext(ctx))
	} else {
		note, _, err = d.api.CreateMergeRequestNote(d.project, d.number, &gitlab.CreateMergeRequestNoteOptions{Body: &text}, gitlab.WithContext(ctx))
	}
	if err == nil && (note == nil || note.Body == "") {
		return remote.Lacks("the comment")
	}
	return err
}
