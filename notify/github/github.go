// Package github opens pull requests and issues on GitHub and GitHub Enterprise.
package github

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// Options name a site and a way to sign in: a token, or an App.
type Options struct {
	URL    string // of an Enterprise server; the default is github.com
	APIURL string // where the API is not at its usual place
	Token  string

	App, Installation int64
	PrivateKey        []byte
}

// Site implements forge.Site.
type Site struct {
	client *github.Client
	// Git takes the token as a password, so its client does not sign in.
	git   *http.Client
	token func(context.Context) (string, error)
}

// New makes no call.
func New(o Options) (*Site, error) {
	var transport http.RoundTripper = &remote.Transport{Site: "GitHub", Secrets: []string{o.Token}}
	api, err := apiOf(o)
	if err != nil {
		return nil, err
	}
	site := &Site{git: remote.Client(transport), token: func(context.Context) (string, error) { return o.Token, nil }}
	if o.App != 0 {
		app, err := ghinstallation.New(transport, o.App, o.Installation, o.PrivateKey)
		if err != nil {
			return nil, fmt.Errorf("%w; it must be the .pem file from the App's settings", err)
		}
		app.BaseURL = api.String()
		transport = app
		site.token = app.Token
	}
	client := github.NewClient(remote.Client(transport))
	client.BaseURL = api
	if o.App == 0 {
		client = client.WithAuthToken(o.Token)
	}
	site.client = client
	return site, nil
}

// Git implements forge.Site. The address is worked out from the API's, so that the token goes to no other site.
func (s *Site) Git(ctx context.Context, repository string) (forge.Git, error) {
	site := *s.client.BaseURL
	if site.Host == "api.github.com" || strings.HasSuffix(site.Host, ".ghe.com") {
		site.Host = strings.TrimPrefix(site.Host, "api.")
	}
	site.Path = strings.TrimSuffix(site.Path, "api/v3/")
	token, err := s.token(ctx)
	return forge.Git{Client: s.git, URL: site.JoinPath(repository + ".git").String(), User: "x-access-token", Password: token}, err
}

func apiOf(o Options) (*url.URL, error) {
	site, err := url.Parse(o.URL)
	switch {
	case o.APIURL != "":
		return url.Parse(strings.TrimSuffix(o.APIURL, "/") + "/")
	case err != nil:
		return nil, err
	case o.URL == "" || site.Host == "github.com" || site.Host == "api.github.com":
		return url.Parse("https://api.github.com/")
	case strings.HasSuffix(site.Host, ".ghe.com"):
		return url.Parse("https://api." + strings.TrimPrefix(site.Host, "api.") + "/")
	default:
		return url.Parse(strings.TrimSuffix(strings.TrimSuffix(o.URL, "/"), "/api/v3") + "/api/v3/")
	}
}

func split(repository string) (owner, name string) {
	owner, name, _ = strings.Cut(repository, "/")
	return owner, name
}

// DefaultBranch implements forge.Site.
func (s *Site) DefaultBranch(ctx context.Context, repository string) (string, error) {
	owner, name := split(repository)
	r, _, err := s.client.Repositories.Get(ctx, owner, name)
	return forge.Needed("the default branch", r.GetDefaultBranch(), err)
}

// Head implements forge.Site.
func (s *Site) Head(ctx context.Context, repository, branch string) (forge.Commit, error) {
	owner, name := split(repository)
	// The library's own call goes round the client, and would follow a redirect to any host with the token.
	request, err := s.client.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s/branches/%s", owner, name, url.PathEscape(branch)), nil)
	if err != nil {
		return forge.Commit{}, err
	}
	b := new(github.Branch)
	_, err = s.client.Do(ctx, request, b)
	id, err := forge.Needed("the branch's commit", b.GetCommit().GetSHA(), err)
	return forge.Commit{ID: id, Message: b.GetCommit().GetCommit().GetMessage()}, err
}

// File implements forge.Site.
func (s *Site) File(ctx context.Context, repository, file, commit string) ([]byte, string, error) {
	owner, name := split(repository)
	content, folder, _, err := s.client.Repositories.GetContents(ctx, owner, name, file, &github.RepositoryContentGetOptions{Ref: commit})
	switch {
	case err != nil:
		return nil, "", err
	case folder == nil && content.GetSHA() == "":
		return nil, "", remote.Lacks("the file")
	case content.GetType() != "file" || content.GetPath() != file:
		return nil, "", remote.Refused("GitHub", http.StatusNotFound, "it is a folder or a link")
	case content.GetEncoding() == "none": // from 1 MB on
		text, err := s.Blob(ctx, repository, content.GetSHA())
		return text, content.GetSHA(), err
	}
	text, err := content.GetContent()
	return []byte(text), content.GetSHA(), err
}

// Tree implements forge.Site.
func (s *Site) Tree(ctx context.Context, repository, commit, _ string) (patch.Listing, error) {
	owner, name := split(repository)
	tree, _, err := s.client.Git.GetTree(ctx, owner, name, commit, true)
	if err != nil {
		return patch.Listing{}, err
	}
	if tree.Entries == nil {
		return patch.Listing{}, remote.Lacks("the files")
	}
	listing := patch.Listing{Partial: tree.GetTruncated()}
	for _, entry := range tree.Entries {
		forge.AddEntry(&listing, entry.GetPath(), entry.GetType(), entry.GetMode(), entry.GetSHA())
	}
	return listing, nil
}

// Blob implements forge.Site.
func (s *Site) Blob(ctx context.Context, repository, blob string) ([]byte, error) {
	owner, name := split(repository)
	text, _, err := s.client.Git.GetBlobRaw(ctx, owner, name, blob)
	return text, err
}

// Archive implements forge.Site. GitHub names another host for it, in an address that needs no token.
func (s *Site) Archive(ctx context.Context, repository, commit string) ([]byte, error) {
	owner, name := split(repository)
	address, _, err := s.client.Repositories.GetArchiveLink(ctx, owner, name, github.Tarball, &github.RepositoryContentGetOptions{Ref: commit}, 0)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := remote.Client(&remote.Transport{Site: "GitHub"}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func item(pull *github.PullRequest) (storage.Item, error) {
	return forge.Complete(storage.Item{
		ID: strconv.Itoa(pull.GetNumber()), Noun: "pull request", At: pull.GetHTMLURL(),
		Fate:         forge.FateOf(pull.GetState() == "closed", pull.GetMerged() || pull.GetMergedAt() != github.Timestamp{}),
		Mergeability: mergeability(pull),
	})
}

// mergeability is null while GitHub works it out.
func mergeability(pull *github.PullRequest) storage.Mergeability {
	switch {
	case pull.Mergeable == nil:
		return storage.NotChecked
	case *pull.Mergeable:
		return storage.Mergeable
	default:
		return storage.Conflicting
	}
}

// FindPull implements forge.Site.
func (s *Site) FindPull(ctx context.Context, p notify.Proposal) (*storage.Item, error) {
	owner, name := split(p.Patch.Repository)
	pulls, _, err := s.client.PullRequests.List(ctx, owner, name, &github.PullRequestListOptions{State: "all", Head: owner + ":" + p.Branch()})
	for _, pull := range pulls {
		if pull.GetHead().GetRef() == p.Branch() { // a filter that GitHub cannot read is ignored
			return forge.Found(item(pull))
		}
	}
	return nil, remote.Listed(pulls, err)
}

// CreatePull implements forge.Site.
func (s *Site) CreatePull(ctx context.Context, p notify.Proposal) (storage.Item, error) {
	owner, name := split(p.Patch.Repository)
	options := &github.NewPullRequest{Title: &p.Title, Body: new(p.Markdown()), Head: new(p.Branch()), Base: &p.Base.Branch}
	var pull *github.PullRequest
	err := onceCaughtUp(ctx, missesCommit, func() (err error) {
		pull, _, err = s.client.PullRequests.Create(ctx, owner, name, options)
		return err
	})
	if err != nil {
		return storage.Item{}, err
	}
	return item(pull)
}

func number(id string) int {
	n, _ := strconv.Atoi(id) // the site's own
	return n
}

// AddReviewer takes a login, or a team as ORGANISATION/TEAM.
func (s *Site) AddReviewer(ctx context.Context, repository, id, reviewer string) error {
	owner, name := split(repository)
	wanted := github.ReviewersRequest{Reviewers: []string{reviewer}}
	if _, team := split(reviewer); team != "" {
		wanted = github.ReviewersRequest{TeamReviewers: []string{team}}
	}
	_, _, err := s.client.PullRequests.RequestReviewers(ctx, owner, name, number(id), wanted)
	if len(wanted.TeamReviewers) > 0 && says(err, "Could not resolve to a node") {
		return remote.Refused("GitHub", http.StatusUnprocessableEntity, "to ask a team, the token or App needs to read the organisation's members")
	}
	return err
}

// AddLabels implements forge.Site.
func (s *Site) AddLabels(ctx context.Context, repository, id string, labels []string) error {
	owner, name := split(repository)
	_, _, err := s.client.Issues.AddLabelsToIssue(ctx, owner, name, number(id), labels)
	return err
}

// Pull implements forge.Site.
func (s *Site) Pull(ctx context.Context, repository, id string) (storage.Item, error) {
	owner, name := split(repository)
	pull, _, err := s.client.PullRequests.Get(ctx, owner, name, number(id))
	if err != nil {
		return storage.Item{}, err
	}
	return item(pull)
}

// ClosePull implements forge.Site.
func (s *Site) ClosePull(ctx context.Context, repository, id string) error {
	owner, name := split(repository)
	_, _, err := s.client.PullRequests.Edit(ctx, owner, name, number(id), &github.PullRequest{State: new("closed")})
	return err
}
