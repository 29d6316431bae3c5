package gitea

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"code.gitea.io/sdk/gitea"

	"github.com/quotabot/quotabot/notify/internal/remote"
)

// labelSearch finds the ids of some labels.
type labelSearch struct {
	ids     []int64
	missing []string
}

// among goes through the pages of one list until no label is missing.
func (s *labelSearch) among(list func(gitea.ListOptions) ([]*gitea.Label, *gitea.Response, error)) error {
	for page := 1; len(s.missing) > 0; page++ {
		known, _, err := list(gitea.ListOptions{Page: page, PageSize: pageSize})
		if err != nil || len(known) == 0 {
			return err
		}
		for _, label := range known {
			if i := slices.Index(s.missing, label.Name); i >= 0 {
				s.ids = append(s.ids, label.ID)
				s.missing = slices.Delete(s.missing, i, i+1)
			}
		}
	}
	return nil
}

// AddLabels adds those that the repository or its organisation has, since Gitea makes none by itself.
func (s *Site) AddLabels(ctx context.Context, repository, id string, labels []string) error {
	client, owner, name := s.open(ctx, repository)
	search := labelSearch{missing: slices.Clone(labels)}
	err := search.among(func(o gitea.ListOptions) ([]*gitea.Label, *gitea.Response, error) {
		return client.ListRepoLabels(owner, name, gitea.ListLabelsOptions{ListOptions: o})
	})
	if err != nil {
		return err
	}
	err = search.among(func(o gitea.ListOptions) ([]*gitea.Label, *gitea.Response, error) {
		return client.ListOrgLabels(owner, gitea.ListOrgLabelsOptions{ListOptions: o})
	})
	lacksScope := remote.Is(err, http.StatusForbidden)
	if err != nil && !lacksScope && !remote.Is(err, http.StatusNotFound) { // its owner may be no organisation
		return err
	}
	if len(search.ids) > 0 {
		if _, _, err := client.AddIssueLabels(owner, name, number(id), gitea.IssueLabelsOption{Labels: search.ids}); err != nil {
			return err
		}
	}
	missing := strings.Join(search.missing, ", ")
	switch {
	case lacksScope:
		return refused(http.StatusForbidden, "to look for "+missing+" among the organisation's labels, the token needs the scope read:organization")
	case missing != "":
		return refused(http.StatusUnprocessableEntity, "the repository lacks "+missing)
	default:
		return nil
	}
}
