package github

import (
	"context"
	"net/url"

	"github.com/google/go-github/v62/github"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/forge"
)

// Commit implements forge.Site.
func (s *Site) Commit(ctx context.Context, p notify.Proposal, branchExists bool) (string, error) {
	change := p.Changes[0]
	if len(p.Changes) > 1 || change.Link || change.Before == nil || change.After == nil {
		return s.commitTree(ctx, p, branchExists)
	}
	owner, name := split(p.Patch.Repository)
	if !branchExists {
		if err := s.createBranch(ctx, p, p.Base.Commit); err != nil {
			return "", err
		}
	}
	path := (&url.URL{Path: change.Path}).EscapedPath() // this call alone does not escape it
	options := &github.RepositoryContentFileOptions{Message: new(p.CommitMessage()), Content: change.After, SHA: &change.Blob, Branch: new(p.Branch())}
	var updated *github.RepositoryContentResponse
	err := onceCaughtUp(ctx, missesBranch, func() (err error) {
		updated, _, err = s.client.Repositories.UpdateFile(ctx, owner, name, path, options)
		return err
	})
	if err != nil {
		return "", err
	}
	return forge.Needed("the commit", updated.GetSHA(), nil)
}

func branchAt(p notify.Proposal, commit string) *github.Reference {
	return &github.Reference{Ref: new("refs/heads/" + p.Branch()), Object: &github.GitObject{SHA: &commit}}
}

func (s *Site) createBranch(ctx context.Context, p notify.Proposal, commit string) error {
	owner, name := split(p.Patch.Repository)
	_, _, err := s.client.Git.CreateRef(ctx, owner, name, branchAt(p, commit))
	if says(err, "Reference already exists") { // an earlier attempt has made it, and GitHub did not show it yet
		return lagging(err)
	}
	return err
}

// commitTree is for all that one call cannot do. The branch comes last, so it never has half of a patch.
func (s *Site) commitTree(ctx context.Context, p notify.Proposal, branchExists bool) (string, error) {
	owner, name := split(p.Patch.Repository)
	base, _, err := s.client.Git.GetCommit(ctx, owner, name, p.Base.Commit)
	baseTree, err := forge.Needed("the commit's tree", base.GetTree().GetSHA(), err)
	if err != nil {
		return "", err
	}
	var entries []*github.TreeEntry
	for _, change := range p.Changes {
		entry := &github.TreeEntry{Path: &change.Path, Type: new("blob"), Mode: new(forge.FileMode)}
		if change.Executable {
			entry.Mode = new(forge.ExecutableMode)
		}
		if change.After != nil { // without any, the file is deleted
			entry.Content = new(string(change.After))
		}
		entries = append(entries, entry)
	}
	tree, _, err := s.client.Git.CreateTree(ctx, owner, name, baseTree, entries)
	if _, err := forge.Needed("the tree", tree.GetSHA(), err); err != nil {
		return "", err
	}
	wanted := &github.Commit{Message: new(p.CommitMessage()), Tree: tree, Parents: []*github.Commit{{SHA: &p.Base.Commit}}}
	commit, _, err := s.client.Git.CreateCommit(ctx, owner, name, wanted, nil)
	id, err := forge.Needed("the commit", commit.GetSHA(), err)
	switch {
	case err != nil:
	case branchExists:
		_, _, err = s.client.Git.UpdateRef(ctx, owner, name, branchAt(p, id), false)
	default:
		err = s.createBranch(ctx, p, id)
	}
	return id, err
}
