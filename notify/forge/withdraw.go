package forge

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// Discussion is the comments under one pull request or ticket.
type Discussion interface {
	Comments(ctx context.Context) ([]string, error)
	Comment(ctx context.Context, text string) error
}

// WithdrawPatch implements notify.Forge. The branch stays, so that people can reopen the pull request.
func (f Forge) WithdrawPatch(ctx context.Context, r notify.Retraction) ([]storage.Withdrawn, error) {
	repository, id := r.Patch.Repository, r.Item.ID
	pull, err := f.Site.Pull(ctx, repository, id)
	if err != nil {
		return nil, failed("look at the pull request", err)
	}
	result := storage.Withdrawn{Noun: r.Item.Noun, At: r.Item.At}
	switch pull.Fate {
	case storage.Accepted:
		result.Disposal = storage.AlreadyMerged
	case storage.Pending:
		err = f.withdrawOpen(ctx, r, &result)
	default:
		result.Disposal, err = f.whoClosed(ctx, r)
	}
	return []storage.Withdrawn{result}, err
}

// whoClosed tells the work of an attempt that was cut short from a person's.
func (f Forge) whoClosed(ctx context.Context, r notify.Retraction) (storage.Disposal, error) {
	comments, err := f.Site.PullDiscussion(r.Patch.Repository, r.Item.ID).Comments(ctx)
	if err != nil && !isRefusal(err) {
		return "", failed("read the comments", err)
	}
	closing := strings.TrimSpace(r.Comment(storage.ClosedByBot))
	if slices.ContainsFunc(comments, func(comment string) bool { return strings.Contains(comment, closing) }) {
		return storage.ClosedByBot, nil
	}
	return storage.AlreadyClosed, nil
}

func (f Forge) withdrawOpen(ctx context.Context, r notify.Retraction, result *storage.Withdrawn) error {
	repository, id := r.Patch.Repository, r.Item.ID
	_, pushed, err := f.BranchHead(ctx, r)
	if err != nil {
		return err
	}
	result.Disposal = storage.ClosedByBot
	if pushed {
		result.Disposal = storage.PushedTo
	}
	// A conversation may be locked, and the pull request must be closed all the same.
	err = commentOnce(ctx, f.Site.PullDiscussion(repository, id), r.CommentMark(), r.Comment(result.Disposal))
	if isRefusal(err) {
		result.Trouble = remote.Plain(err).Error()
	} else if err != nil {
		return failed("comment on the pull request", err)
	}
	if pushed {
		return nil
	}
	closeErr := f.Site.ClosePull(ctx, repository, id)
	if closeErr != nil && !isRefusal(closeErr) {
		return failed("close the pull request", closeErr)
	}
	// No site closes what is merged, but some say nothing when they do not.
	pull, err := f.Site.Pull(ctx, repository, id)
	switch {
	case err != nil:
		return failed("look at the pull request", err)
	case pull.Fate == storage.Accepted:
		result.Disposal = storage.AlreadyMerged
	case pull.Fate == storage.Pending && closeErr != nil:
		return failed("close the pull request", closeErr)
	case pull.Fate == storage.Pending:
		return errors.New("the site has left the pull request open")
	}
	return nil
}

// BranchHead implements notify.PullHost. A branch that has been deleted has no commit.
func (f Forge) BranchHead(ctx context.Context, r notify.Retraction) (commit string, pushedTo bool, err error) {
	action := "look at the branch " + r.Branch()
	head, err := f.Site.Head(ctx, r.Patch.Repository, r.Branch())
	switch {
	case remote.Is(err, http.StatusNotFound):
		return "", false, nil
	case err != nil:
		return "", false, failed(action, err)
	case r.Item.Commit != "":
		return head.ID, head.ID != r.Item.Commit && head.ID != r.NextCommit, nil
	case !strings.Contains(head.Message, r.Identity()):
		return head.ID, true, nil
	}
	// A commit that someone has amended keeps its message.
	texts, err := f.textsAt(ctx, *r.Patch, head.ID)
	if err != nil {
		return "", false, err
	}
	for _, part := range patch.Parts(r.Patch.Diff) {
		i := slices.Index(r.Patch.Files(), part.File)
		pushedTo = pushedTo || i < 0 || !part.IsMadeIn(texts[i])
	}
	return head.ID, pushedTo, nil
}

// TellTicket is how every tracker withdraws a ticket: with a comment. Its people may be at work on it, so they close it.
func TellTicket(ctx context.Context, tracker notify.Tracker, discussion Discussion, r notify.Retraction) ([]storage.Withdrawn, error) {
	fate, err := tracker.TicketFate(ctx, r.Item.ID)
	if err != nil {
		return nil, failed("look at the ticket", err)
	}
	result := storage.Withdrawn{Noun: r.Item.Noun, At: r.Item.At, Disposal: storage.AlreadyClosed}
	if fate == storage.Moved {
		result.Disposal = storage.MovedAway
	}
	if fate == storage.Pending {
		result.Disposal = storage.Told
		err = commentOnce(ctx, discussion, r.CommentMark(), r.Comment(storage.Told))
	}
	return []storage.Withdrawn{result}, failed("comment on the ticket", err)
}

// commentOnce adds a comment unless one has the mark.
func commentOnce(ctx context.Context, discussion Discussion, mark, text string) error {
	comments, err := discussion.Comments(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(comments, func(comment string) bool { return strings.Contains(comment, mark) }) {
		return nil
	}
	return discussion.Comment(ctx, text)
}

// isRefusal reports whether a site has said no, and would again.
func isRefusal(err error) bool {
	_, refused := remote.Plain(err).(*remote.Refusal) //nolint:errorlint // Plain has unwrapped it
	return refused
}
