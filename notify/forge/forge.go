// Package forge opens pull requests, in the same steps on every site. Each step looks before it creates, so that an
// attempt can stop anywhere. It never changes or deletes a branch that has anything but its own commit on it.
package forge

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// Commit is the head of a branch.
type Commit struct {
	ID, Message string
}

// Site is the calls of one kind of forge. A repository is written OWNER/NAME.
type Site interface {
	DefaultBranch(ctx context.Context, repository string) (string, error)
	Head(ctx context.Context, repository, branch string) (Commit, error)
	File(ctx context.Context, repository, file, commit string) (text []byte, blob string, err error)
	// Tree lists the files of a commit. Of too many, it lists at least those beside one file if it can.
	Tree(ctx context.Context, repository, commit, file string) (patch.Listing, error)
	Blob(ctx context.Context, repository, blob string) ([]byte, error)
	// Archive gives the files of a commit as a gzipped tar.
	Archive(ctx context.Context, repository, commit string) ([]byte, error)
	// Commit puts the proposal's one commit on its branch, which either does not exist or is at its Base.
	Commit(ctx context.Context, p notify.Proposal, branchExists bool) (id string, err error)
	// FindPull returns the pull request from the proposal's branch, in any state, or nil.
	FindPull(ctx context.Context, p notify.Proposal) (*storage.Item, error)
	CreatePull(ctx context.Context, p notify.Proposal) (storage.Item, error)
	AddReviewer(ctx context.Context, repository, id, reviewer string) error
	AddLabels(ctx context.Context, repository, id string, labels []string) error
	Pull(ctx context.Context, repository, id string) (storage.Item, error)
	PullDiscussion(repository, id string) Discussion
	ClosePull(ctx context.Context, repository, id string) error
	Git(ctx context.Context, repository string) (Git, error)
}

// Forge implements notify.Forge.
type Forge struct {
	Site  Site
	blobs *blobCache
}

// New makes no call.
func New(site Site) Forge { return Forge{site, &blobCache{texts: map[string][]byte{}}} }

// FindPatch implements notify.Forge.
func (f Forge) FindPatch(ctx context.Context, p notify.Proposal) (*storage.Item, error) {
	pull, err := f.Site.FindPull(ctx, p)
	if pull == nil || err != nil {
		return nil, failed("look for an earlier attempt", err)
	}
	return pull, f.finish(ctx, p, pull)
}

// OpenPatch implements notify.Forge.
func (f Forge) OpenPatch(ctx context.Context, p notify.Proposal) (storage.Item, error) {
	commit, err := f.CommitPatch(ctx, p)
	if err != nil {
		return storage.Item{}, err
	}
	// The last moment at which a change of the old value can still send the request back to review.
	if err := f.checkUnchanged(ctx, p); err != nil {
		return storage.Item{}, err
	}
	pull, err := f.createPull(ctx, p)
	if err != nil {
		return storage.Item{}, failed("open the pull request", err)
	}
	pull.Commit = commit
	err = f.finish(ctx, p, &pull)
	return pull, err
}

// createPull takes the pull request of a slow earlier attempt, if that has just got through.
func (f Forge) createPull(ctx context.Context, p notify.Proposal) (storage.Item, error) {
	pull, createErr := f.Site.CreatePull(ctx, p)
	if !remote.Is(createErr, http.StatusConflict, http.StatusUnprocessableEntity) {
		return pull, createErr
	}
	earlier, err := f.Site.FindPull(ctx, p)
	if err != nil {
		return storage.Item{}, err
	}
	if earlier == nil {
		return storage.Item{}, createErr
	}
	return *earlier, nil
}

// commit returns the id of the proposal's commit.
func (f Forge) commit(ctx context.Context, p notify.Proposal) (string, error) {
	head, err := f.Site.Head(ctx, p.Patch.Repository, p.Branch())
	switch {
	case remote.Is(err, http.StatusNotFound):
		return f.createCommit(ctx, p, false)
	case err != nil:
		return "", err
	case head.ID == p.Base.Commit:
		return f.createCommit(ctx, p, true)
	case strings.Contains(head.Message, p.Identity()):
		texts, err := f.textsAt(ctx, *p.Patch, head.ID)
		if err != nil || slices.EqualFunc(texts, p.Changes, func(text []byte, c patch.Change) bool { return bytes.Equal(text, c.After) }) {
			return head.ID, err
		}
	}
	return "", notify.ErrBranchTaken
}

func (f Forge) createCommit(ctx context.Context, p notify.Proposal, branchExists bool) (string, error) {
	id, err := f.Site.Commit(ctx, p, branchExists)
	if remote.Is(err, http.StatusBadRequest, http.StatusConflict, http.StatusUnprocessableEntity) {
		// The sites say so for a file or a branch that has just changed, but also for a rule against the commit.
		return "", fmt.Errorf("%w, or the commit is refused: %w", notify.ErrStale, remote.Plain(err))
	}
	return id, err
}

// finish adds labels and reviewers. The pull request stands without them, so a refusal is only remarked on.
func (f Forge) finish(ctx context.Context, p notify.Proposal, pull *storage.Item) error {
	if pull.Fate != storage.Pending {
		return nil
	}
	remarkOrFail := func(what string, err error) error {
		refusal, refused := remote.Plain(err).(*remote.Refusal) //nolint:errorlint // Plain has unwrapped it
		if refused && refusal.Status != http.StatusUnauthorized {
			pull.Remarks = append(pull.Remarks, notify.Unable(what, refusal.Reason))
			return nil
		}
		return failed(what, err)
	}
	if len(p.Labels) > 0 {
		err := f.Site.AddLabels(ctx, p.Patch.Repository, pull.ID, p.Labels)
		if err := remarkOrFail("add all of its labels", err); err != nil {
			return err
		}
	}
	// One at a time, since one who cannot be added would spoil a list.
	for _, reviewer := range p.Reviewers {
		err := f.Site.AddReviewer(ctx, p.Patch.Repository, pull.ID, reviewer)
		if err := remarkOrFail("ask "+reviewer+" for a review", err); err != nil {
			return err
		}
	}
	return nil
}

func failed(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", action, remote.Plain(err))
}

// FateOf puts a site's two flags together.
func FateOf(closed, accepted bool) storage.Fate {
	switch {
	case accepted:
		return storage.Accepted
	case closed:
		return storage.Rejected
	default:
		return storage.Pending
	}
}

// TicketFateOf takes a site's word for why a ticket was closed, or "" while it is open.
func TicketFateOf(resolution string) storage.Fate {
	switch strings.ToLower(resolution) {
	case "":
		return storage.Pending
	case "duplicate":
		return storage.Duplicate
	case "moved":
		return storage.Moved
	case "not_planned", "wontfix", "declined", "invalid", "spite", "incomplete", "inactive", "worksforme", "notabug", "cantfix":
		return storage.Rejected
	default:
		return storage.Accepted
	}
}
