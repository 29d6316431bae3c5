package forge

import (
	"context"
	"net/http"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/storage"
)

var _ notify.PullHost = Forge{}

// Pull implements notify.PullHost.
func (f Forge) Pull(ctx context.Context, repository, id string) (storage.Item, error) {
	pull, err := f.Site.Pull(ctx, repository, id)
	return pull, failed("look at the pull request", err)
}

// FileState implements notify.PullHost. It takes one call while the branch stands still.
func (f Forge) FileState(ctx context.Context, p storage.Patch, last storage.FileState) (storage.FileState, error) {
	now, err := f.headSince(ctx, p.Repository, last)
	if err != nil || now.Commit == last.Commit {
		return last, err
	}
	texts, err := f.textsAt(ctx, p, now.Commit)
	now.Text = storage.DigestOfFiles(texts)
	return now, err
}

// headSince asks which branch is the default only if the last one is not known, or has gone.
func (f Forge) headSince(ctx context.Context, repository string, last storage.FileState) (storage.FileState, error) {
	if last.Branch != "" {
		head, err := f.Site.Head(ctx, repository, last.Branch)
		if !remote.Is(err, http.StatusNotFound) {
			return storage.FileState{Branch: last.Branch, Commit: head.ID}, failed("look up the branch "+last.Branch, err)
		}
	}
	v, err := f.defaultHead(ctx, repository)
	return storage.FileState{Branch: v.Branch, Commit: v.Commit}, err
}

// CommitPatch implements notify.PullHost.
func (f Forge) CommitPatch(ctx context.Context, p notify.Proposal) (string, error) {
	commit, err := f.commit(ctx, p)
	return commit, failed("commit to the branch "+p.Branch(), err)
}

// MoveBranch implements notify.PullHost.
func (f Forge) MoveBranch(ctx context.Context, m notify.Move) error {
	git, err := f.Site.Git(ctx, m.Repository)
	if err != nil {
		return failed("sign in to push", err)
	}
	moved, err := git.move(ctx, m)
	if err != nil && !isRefusal(err) {
		return failed("move the branch "+m.Branch, err)
	}
	if moved {
		return nil
	}
	// Each site words a refusal in its own way, so the branch itself has to show the cause.
	head, err := f.Site.Head(ctx, m.Repository, m.Branch)
	switch {
	case remote.Is(err, http.StatusNotFound), err == nil && head.ID == m.From:
		return notify.ErrCannotMove
	case err != nil:
		return failed("look at the branch "+m.Branch, err)
	case head.ID == m.To:
		return nil
	default:
		return notify.ErrBranchTaken
	}
}

// CommentOnce implements notify.PullHost.
func (f Forge) CommentOnce(ctx context.Context, repository, id, text string) error {
	return failed("comment on the pull request", commentOnce(ctx, f.Site.PullDiscussion(repository, id), text, text))
}
