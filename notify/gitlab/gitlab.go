// Package gitlab opens merge requests and issues on GitLab.
package gitlab

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// Site implements forge.Site. A repository is a project's whole path.
type Site struct {
	client *gitlab.Client
	http   *http.Client
	token  string
}

// New makes no call. The default URL is gitlab.com's.
func New(url, token string) (*Site, error) {
	httpClient := remote.Client(&remote.Transport{Site: "GitLab", Secrets: []string{token}})
	// Its own retries would repeat a POST that got through.
	client, err := gitlab.NewClient(token,
		gitlab.WithBaseURL(cmp.Or(url, "https://gitlab.com")), gitlab.WithHTTPClient(httpClient), gitlab.WithoutRetries())
	return &Site{client, httpClient, token}, err
}

// Git implements forge.Site. With a token, GitLab takes any user's name.
func (s *Site) Git(_ context.Context, repository string) (forge.Git, error) {
	site := s.client.BaseURL()
	site.Path = strings.TrimSuffix(site.Path, "api/v4/")
	return forge.Git{Client: s.http, URL: site.JoinPath(repository + ".git").String(), User: "oauth2", Password: s.token}, nil
}

// DefaultBranch implements forge.Site.
func (s *Site) DefaultBranch(ctx context.Context, repository string) (string, error) {
	project, _, err := s.client.Projects.GetProject(repository, nil, gitlab.WithContext(ctx))
	if err != nil {
		return "", err
	}
	if project == nil || project.DefaultBranch == "" {
		return "", remote.Lacks("the default branch")
	}
	return project.DefaultBranch, nil
}

// Head implements forge.Site.
func (s *Site) Head(ctx context.Context, repository, branch string) (forge.Commit, error) {
	b, _, err := s.client.Branches.GetBranch(repository, branch, gitlab.WithContext(ctx))
	if err != nil {
		return forge.Commit{}, err
	}
	if b == nil || b.Commit == nil || b.Commit.ID == "" {
		return forge.Commit{}, remote.Lacks("the branch's commit")
	}
	return forge.Commit{ID: b.Commit.ID, Message: b.Commit.Message}, nil
}

// File implements forge.Site.
func (s *Site) File(ctx context.Context, repository, file, commit string) ([]byte, string, error) {
	f, _, err := s.client.RepositoryFiles.GetFile(repository, file, &gitlab.GetFileOptions{Ref: &commit}, gitlab.WithContext(ctx))
	if err != nil {
		return nil, "", err
	}
	if f == nil || f.BlobID == "" {
		return nil, "", remote.Lacks("the file")
	}
	text, err := base64.StdEncoding.DecodeString(f.Content)
	return text, f.BlobID, err
}

// Tree implements forge.Site. GitLab lists all folders before any file, so a large tree is listed from the file's folder down.
func (s *Site) Tree(ctx context.Context, repository, commit, file string) (patch.Listing, error) {
	listing, err := s.treeBelow(ctx, repository, commit, nil)
	if err != nil || !listing.Partial || path.Dir(file) == "." {
		return listing, err
	}
	listing, err = s.treeBelow(ctx, repository, commit, new(path.Dir(file)))
	listing.Partial = true
	return listing, err
}

func (s *Site) treeBelow(ctx context.Context, repository, commit string, folder *string) (patch.Listing, error) {
	const perPage, mostPages = 100, 10
	var listing patch.Listing
	options := &gitlab.ListTreeOptions{Ref: &commit, Path: folder, Recursive: new(true), ListOptions: gitlab.ListOptions{PerPage: perPage}}
	for range mostPages {
		page, response, err := s.client.Repositories.ListTree(repository, options, gitlab.WithContext(ctx))
		for _, entry := range page {
			forge.AddEntry(&listing, entry.Path, entry.Type, entry.Mode, entry.ID)
		}
		if err != nil || response.NextPage == 0 {
			return listing, remote.Listed(page, err)
		}
		options.Page = response.NextPage
	}
	listing.Partial = true
	return listing, nil
}

// Blob implements forge.Site.
func (s *Site) Blob(ctx context.Context, repository, blob string) ([]byte, error) {
	text, _, err := s.client.Repositories.RawBlobContent(repository, blob, gitlab.WithContext(ctx))
	return text, err
}

// Archive implements forge.Site.
func (s *Site) Archive(ctx context.Context, repository, commit string) ([]byte, error) {
	archive, _, err := s.client.Repositories.Archive(repository, &gitlab.ArchiveOptions{Format: new("tar.gz"), SHA: &commit}, gitlab.WithContext(ctx))
	return archive, err
}

// actionsFor sends a text as base64, or GitLab would change its line ends.
func actionsFor(change patch.Change) []*gitlab.CommitActionOptions {
	remove := &gitlab.CommitActionOptions{Action: new(gitlab.FileDelete), FilePath: &change.Path}
	write := &gitlab.CommitActionOptions{
		Action: new(gitlab.FileCreate), FilePath: &change.Path, Content: new(base64.StdEncoding.EncodeToString(change.After)), Encoding: new("base64"),
	}
	switch {
	case change.After == nil:
		return []*gitlab.CommitActionOptions{remove}
	case change.Link:
		return []*gitlab.CommitActionOptions{remove, write}
	case change.Before != nil:
		write.Action = new(gitlab.FileUpdate)
	}
	return []*gitlab.CommitActionOptions{write}
}

// Commit implements forge.Site.
func (s *Site) Commit(ctx context.Context, p notify.Proposal, branchExists bool) (string, error) {
	commit := &gitlab.CreateCommitOptions{Branch: new(p.Branch()), CommitMessage: new(p.CommitMessage())}
	for _, change := range p.Changes {
		commit.Actions = append(commit.Actions, actionsFor(change)...)
	}
	if !branchExists {
		commit.StartSHA = &p.Base.Commit
	}
	created, _, err := s.client.Commits.CreateCommit(p.Patch.Repository, commit, gitlab.WithContext(ctx))
	if err != nil {
		return "", err
	}
	if created == nil || created.ID == "" {
		return "", remote.Lacks("the commit")
	}
	return created.ID, nil
}

func item(m *gitlab.BasicMergeRequest) (storage.Item, error) {
	fate := forge.FateOf(m.State == "closed", m.State == "merged")
	return forge.Complete(storage.Item{
		ID: strconv.FormatInt(m.IID, 10), Noun: "merge request", At: m.WebURL, Fate: fate, Mergeability: mergeability(m),
	})
}

// mergeability heeds that has_conflicts is false too while GitLab is checking.
func mergeability(m *gitlab.BasicMergeRequest) storage.Mergeability {
	switch {
	case m.HasConflicts:
		return storage.Conflicting
	case m.DetailedMergeStatus == "mergeable":
		return storage.Mergeable
	default: // the status names only the first obstacle, which may hide that it is checking
		return storage.NotChecked
	}
}

// whole checks the result of a call for one merge request.
func whole(m *gitlab.MergeRequest, _ *gitlab.Response, err error) (*gitlab.MergeRequest, error) {
	if err == nil && (m == nil || m.IID == 0) {
		return nil, remote.Lacks("the merge request")
	}
	return m, err
}

// FindPull leaves out a fork's branch of the same name.
func (s *Site) FindPull(ctx context.Context, p notify.Proposal) (*storage.Item, error) {
	options := &gitlab.ListProjectMergeRequestsOptions{SourceBranch: new(p.Branch())}
	requests, _, err := s.client.MergeRequests.ListProjectMergeRequests(p.Patch.Repository, options, gitlab.WithContext(ctx))
	for _, m := range requests {
		if m.SourceProjectID == m.TargetProjectID {
			return forge.Found(item(m))
		}
	}
	return nil, remote.Listed(requests, err)
}

// CreatePull implements forge.Site.
func (s *Site) CreatePull(ctx context.Context, p notify.Proposal) (storage.Item, error) {
	m, err := whole(s.client.MergeRequests.CreateMergeRequest(p.Patch.Repository, &gitlab.CreateMergeRequestOptions{
		Title: &p.Title, Description: new(p.Markdown()), SourceBranch: new(p.Branch()), TargetBranch: &p.Base.Branch, RemoveSourceBranch: new(true),
	}, gitlab.WithContext(ctx)))
	if err != nil {
		return storage.Item{}, err
	}
	return item(&m.BasicMergeRequest)
}

func number(id string) int64 {
	n, _ := strconv.ParseInt(id, 10, 64) // the site's own
	return n
}

func refused(reason string) error {
	return remote.Refused("GitLab", http.StatusUnprocessableEntity, reason)
}

// AddReviewer looks at the result, since GitLab drops without a word whom it will not add.
func (s *Site) AddReviewer(ctx context.Context, repository, id, reviewer string) error {
	users, _, err := s.client.Users.ListUsers(&gitlab.ListUsersOptions{Username: &reviewer}, gitlab.WithContext(ctx))
	if err := remote.Listed(users, err); err != nil {
		return err
	}
	if len(users) == 0 {
		return refused("there is no such user")
	}
	isThem := func(u *gitlab.BasicUser) bool { return u.ID == users[0].ID }
	m, err := whole(s.client.MergeRequests.GetMergeRequest(repository, number(id), nil, gitlab.WithContext(ctx)))
	if err != nil || slices.ContainsFunc(m.Reviewers, isThem) {
		return err
	}
	var ids []int64
	for _, u := range m.Reviewers {
		ids = append(ids, u.ID)
	}
	ids = append(ids, users[0].ID)
	options := &gitlab.UpdateMergeRequestOptions{ReviewerIDs: &ids}
	m, err = whole(s.client.MergeRequests.UpdateMergeRequest(repository, number(id), options, gitlab.WithContext(ctx)))
	if err == nil && !slices.ContainsFunc(m.Reviewers, isThem) {
		return refused("they cannot see the project, or its plan allows only one reviewer")
	}
	return err
}

// AddLabels implements forge.Site.
func (s *Site) AddLabels(ctx context.Context, repository, id string, labels []string) error {
	options := &gitlab.UpdateMergeRequestOptions{AddLabels: new(gitlab.LabelOptions(labels))}
	_, err := whole(s.client.MergeRequests.UpdateMergeRequest(repository, number(id), options, gitlab.WithContext(ctx)))
	return err
}

// Pull implements forge.Site.
func (s *Site) Pull(ctx context.Context, repository, id string) (storage.Item, error) {
	m, err := whole(s.client.MergeRequests.GetMergeRequest(repository, number(id), nil, gitlab.WithContext(ctx)))
	if err != nil {
		return storage.Item{}, err
	}
	return item(&m.BasicMergeRequest)
}

// ClosePull implements forge.Site.
func (s *Site) ClosePull(ctx context.Context, repository, id string) error {
	options := &gitlab.UpdateMergeRequestOptions{StateEvent: new("close")}
	_, err := whole(s.client.MergeRequests.UpdateMergeRequest(repository, number(id), options, gitlab.WithContext(ctx)))
	return err
}
