// Package gitea opens pull requests on Gitea and Forgejo.
package gitea

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"code.gitea.io/sdk/gitea"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

const pageSize = 50

// Site implements forge.Site.
type Site struct {
	url, token string
	http       *http.Client
}

// New makes no call.
func New(url, token string) *Site {
	url = strings.TrimSuffix(strings.TrimSuffix(url, "/"), "/api/v1")
	return &Site{url, token, remote.Client(&remote.Transport{Site: "Gitea", Secrets: []string{token}})}
}

// open makes a client for one call, since the library keeps the context in it.
func (s *Site) open(ctx context.Context, repository string) (client *gitea.Client, owner, name string) {
	// With no version to check, it makes no call and cannot fail. Forgejo's versions would not compare anyway.
	client, _ = gitea.NewClient(s.url, gitea.SetToken(s.token), gitea.SetHTTPClient(s.http), gitea.SetContext(ctx), gitea.SetGiteaVersion(""))
	owner, name, _ = strings.Cut(repository, "/")
	return client, owner, name
}

// Git implements forge.Site. With a token, Gitea takes any user's name.
func (s *Site) Git(_ context.Context, repository string) (forge.Git, error) {
	return forge.Git{Client: s.http, URL: s.url + "/" + repository + ".git", User: "quotabot", Password: s.token}, nil
}

func refused(status int, reason string) error { return remote.Refused("Gitea", status, reason) }

// DefaultBranch implements forge.Site.
func (s *Site) DefaultBranch(ctx context.Context, repository string) (string, error) {
	client, owner, name := s.open(ctx, repository)
	r, _, err := client.GetRepo(owner, name)
	if err != nil {
		return "", err
	}
	return forge.Needed("the default branch", r.DefaultBranch, nil)
}

// Head implements forge.Site.
func (s *Site) Head(ctx context.Context, repository, branch string) (forge.Commit, error) {
	client, owner, name := s.open(ctx, repository)
	b, _, err := client.GetRepoBranch(owner, name, branch)
	if err != nil {
		return forge.Commit{}, err
	}
	if b.Commit == nil || b.Commit.ID == "" {
		return forge.Commit{}, remote.Lacks("the branch's commit")
	}
	return forge.Commit{ID: b.Commit.ID, Message: b.Commit.Message}, nil
}

// File implements forge.Site.
func (s *Site) File(ctx context.Context, repository, file, commit string) ([]byte, string, error) {
	client, owner, name := s.open(ctx, repository)
	content, _, err := client.GetContents(owner, name, commit, file)
	switch {
	case remote.Is(err, http.StatusNotFound):
		return nil, "", &remote.Refusal{Site: "Gitea", Status: http.StatusNotFound, Reason: "there is no such file"}
	case err != nil:
		return nil, "", err
	case content == nil || content.SHA == "":
		return nil, "", remote.Lacks("the file")
	case content.Type != "file" || content.Content == nil:
		return nil, "", refused(http.StatusNotFound, "it is a link, or too large")
	}
	text, err := base64.StdEncoding.DecodeString(*content.Content)
	return text, content.SHA, err
}

// Tree implements forge.Site. A page has 1,000 items, unless the site is set otherwise.
func (s *Site) Tree(ctx context.Context, repository, commit, _ string) (patch.Listing, error) {
	const mostPages = 10
	client, owner, name := s.open(ctx, repository)
	listing := patch.Listing{KeepsLinks: true}
	seen := 0
	for page := 1; page <= mostPages; page++ {
		options := gitea.ListTreeOptions{Ref: commit, Recursive: true, ListOptions: gitea.ListOptions{Page: page}}
		tree, _, err := client.GetTrees(owner, name, options)
		if err != nil {
			return listing, err
		}
		if tree.Entries == nil && page == 1 {
			return listing, remote.Lacks("the files")
		}
		for _, entry := range tree.Entries {
			forge.AddEntry(&listing, entry.Path, entry.Type, entry.Mode, entry.SHA)
		}
		seen += len(tree.Entries)
		if seen >= tree.TotalCount {
			return listing, nil
		}
	}
	listing.Partial = true
	return listing, nil
}

// Blob implements forge.Site.
func (s *Site) Blob(ctx context.Context, repository, blob string) ([]byte, error) {
	client, owner, name := s.open(ctx, repository)
	content, _, err := client.GetBlob(owner, name, blob)
	if err != nil {
		return nil, err
	}
	if content.Encoding == "" {
		return nil, remote.Lacks("the file's text")
	}
	return base64.StdEncoding.DecodeString(content.Content)
}

// Archive implements forge.Site.
func (s *Site) Archive(ctx context.Context, repository, commit string) ([]byte, error) {
	client, owner, name := s.open(ctx, repository)
	archive, _, err := client.GetArchive(owner, name, commit, gitea.TarGZArchive)
	return archive, err
}

func operationFor(change patch.Change) *gitea.ChangeFileOperation {
	operation := &gitea.ChangeFileOperation{Operation: "update", Path: change.Path, SHA: change.Blob, Content: base64.StdEncoding.EncodeToString(change.After)}
	switch {
	case change.Before == nil:
		operation.Operation = "create"
	case change.After == nil:
		operation.Operation = "delete"
	}
	return operation
}

// Commit implements forge.Site.
func (s *Site) Commit(ctx context.Context, p notify.Proposal, branchExists bool) (string, error) {
	client, owner, name := s.open(ctx, p.Patch.Repository)
	commit := gitea.ChangeFilesOptions{Message: p.CommitMessage(), Branch: p.Base.Branch, NewBranch: p.Branch()}
	if branchExists {
		commit.Branch = p.Branch()
		commit.NewBranch = ""
	}
	for _, change := range p.Changes {
		commit.Files = append(commit.Files, operationFor(change))
	}
	updated, _, err := client.ChangeFiles(owner, name, commit)
	refusal, isRefusal := errors.AsType[*remote.Refusal](err)
	if isRefusal && refusal.Status == http.StatusInternalServerError {
		refusal.Reason = "as it also does where a branch protection or a hook refuses a push; an admin can check those against branch_prefix"
	}
	if err != nil {
		return "", err
	}
	if updated.Commit == nil {
		return "", remote.Lacks("the commit")
	}
	return updated.Commit.SHA, nil
}

func item(pull *gitea.PullRequest, _ *gitea.Response, err error) (storage.Item, error) {
	if err != nil {
		return storage.Item{}, err
	}
	fate := forge.FateOf(pull.State == gitea.StateClosed, pull.HasMerged)
	return forge.Complete(storage.Item{
		ID: strconv.FormatInt(pull.Index, 10), Noun: "pull request", At: pull.HTMLURL, Fate: fate, Mergeability: mergeability(pull),
	})
}

// mergeability cannot tell a conflict from a check that is still running. No draft is called mergeable.
func mergeability(pull *gitea.PullRequest) storage.Mergeability {
	switch {
	case pull.Mergeable:
		return storage.Mergeable
	case pull.Draft:
		return storage.NotChecked
	default:
		return storage.Conflicting
	}
}

// FindPull asks by both branches, as the list of pull requests cannot be filtered.
func (s *Site) FindPull(ctx context.Context, p notify.Proposal) (*storage.Item, error) {
	base, err := s.DefaultBranch(ctx, p.Patch.Repository)
	if err != nil {
		return nil, err
	}
	client, owner, name := s.open(ctx, p.Patch.Repository)
	pull, err := item(client.GetPullRequestByBaseHead(owner, name, base, p.Branch()))
	if remote.Is(err, http.StatusNotFound) { // the default branch may have been another at the time
		return s.findAmongRecent(ctx, p)
	}
	return forge.Found(pull, err)
}

// findAmongRecent goes through the pull requests that were opened since the first attempt, newest first.
func (s *Site) findAmongRecent(ctx context.Context, p notify.Proposal) (*storage.Item, error) {
	const mostPages = 20
	client, owner, name := s.open(ctx, p.Patch.Repository)
	for page := 1; page <= mostPages; page++ {
		options := gitea.ListPullRequestsOptions{State: gitea.StateAll, ListOptions: gitea.ListOptions{Page: page, PageSize: pageSize}}
		pulls, _, err := client.ListRepoPullRequests(owner, name, options)
		if err != nil || len(pulls) == 0 {
			return nil, err
		}
		for _, pull := range pulls {
			if isFrom(pull, p.Branch()) {
				return forge.Found(item(pull, nil, nil))
			}
			if pull.Created != nil && pull.Created.Before(p.Since()) {
				return nil, nil
			}
		}
	}
	return nil, nil
}

// isFrom goes by the label, which outlasts the branch, and leaves out a fork's branch of the same name.
func isFrom(pull *gitea.PullRequest, branch string) bool {
	return pull.Head != nil && pull.Base != nil && pull.Head.Name == branch && pull.Head.RepoID == pull.Base.RepoID
}

// CreatePull implements forge.Site.
func (s *Site) CreatePull(ctx context.Context, p notify.Proposal) (storage.Item, error) {
	client, owner, name := s.open(ctx, p.Patch.Repository)
	options := gitea.CreatePullRequestOption{Title: p.Title, Body: p.Markdown(), Head: p.Branch(), Base: p.Base.Branch}
	return item(client.CreatePullRequest(owner, name, options))
}

func number(id string) int64 {
	n, _ := strconv.ParseInt(id, 10, 64) // the site's own
	return n
}

// AddReviewer takes a login, or a team as ORGANISATION/TEAM.
func (s *Site) AddReviewer(ctx context.Context, repository, id, reviewer string) error {
	client, owner, name := s.open(ctx, repository)
	wanted := gitea.PullReviewRequestOptions{Reviewers: []string{reviewer}}
	if _, team, isTeam := strings.Cut(reviewer, "/"); isTeam {
		wanted = gitea.PullReviewRequestOptions{TeamReviewers: []string{team}}
	}
	_, err := client.CreateReviewRequests(owner, name, number(id), wanted)
	return err
}

// Pull implements forge.Site.
func (s *Site) Pull(ctx context.Context, repository, id string) (storage.Item, error) {
	client, owner, name := s.open(ctx, repository)
	return item(client.GetPullRequest(owner, name, number(id)))
}

// ClosePull closes it as an issue, since that call leaves its description alone on every version.
func (s *Site) ClosePull(ctx context.Context, repository, id string) error {
	client, owner, name := s.open(ctx, repository)
	_, _, err := client.EditIssue(owner, name, number(id), gitea.EditIssueOption{State: new(gitea.StateClosed)})
	return err
}
