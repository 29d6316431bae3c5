package notify

import (
	"context"
	"errors"

	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// FileVersion is a file as it stood when it was read. A folder has no Text.
type FileVersion struct {
	Text []byte
	// On a forge: the default branch, and its head.
	Branch, Commit string
	// Listing has the file, or the link that it is or lies below. On a forge, it also has all else that the head holds.
	Listing patch.Listing
}

// Forge holds the files that set limits, and takes patches to them. An error that is a *PassingError may pass by itself.
type Forge interface {
	// Read returns a file as it stands now.
	Read(ctx context.Context, repository, file string) (FileVersion, error)
	// ReadEntries returns more of the files of a commit, and for a link its target. It may give patch.ErrTooMany.
	ReadEntries(ctx context.Context, repository, commit string, entries []patch.Entry) ([][]byte, error)
	// FindPatch returns what an earlier attempt opened under the proposal's Mark, finished, or nil.
	FindPatch(ctx context.Context, p Proposal) (*storage.Item, error)
	// OpenPatch goes on from wherever an earlier attempt stopped. With an error, it returns the item if that exists.
	OpenPatch(ctx context.Context, p Proposal) (storage.Item, error)
	// WithdrawPatch takes back what it can, and may be repeated.
	WithdrawPatch(ctx context.Context, r Retraction) ([]storage.Withdrawn, error)
}

// PullHost is a Forge whose patches are pull requests.
type PullHost interface {
	Forge
	// Pull returns a pull request with its present fate.
	Pull(ctx context.Context, repository, id string) (storage.Item, error)
	// FileState says how a patch's files stand now. It reads them only if the branch has moved since last.
	FileState(ctx context.Context, p storage.Patch, last storage.FileState) (storage.FileState, error)
	// BranchHead returns the commit of a pull request's branch, and whether the branch holds a person's work.
	BranchHead(ctx context.Context, r Retraction) (commit string, pushedTo bool, err error)
	// CommitPatch puts the proposal's commit on its branch, opens nothing, and may be repeated.
	CommitPatch(ctx context.Context, p Proposal) (commit string, err error)
	// MoveBranch gives ErrBranchTaken if the branch is not where it was seen, or else ErrCannotMove if the site refuses.
	MoveBranch(ctx context.Context, m Move) error
	// CommentOnce adds a comment unless the pull request has it already.
	CommentOnce(ctx context.Context, repository, id, text string) error
}

// Move takes a branch from one commit to another. Spare is the branch on which the new commit was made, and is deleted.
type Move struct {
	Repository, Branch, Spare string
	From, To                  string
}

// ErrCannotMove says that a site does not let the bot move a branch.
var ErrCannotMove = errors.New("the branch cannot be moved")

// Tracker takes tickets. Its errors are a Forge's.
type Tracker interface {
	// FindTicket returns what an attempt since the proposal's TriedAt opened under its Mark, or nil.
	FindTicket(ctx context.Context, p Proposal) (*storage.Item, error)
	OpenTicket(ctx context.Context, p Proposal) (storage.Item, error)
	TicketFate(ctx context.Context, id string) (storage.Fate, error)
	// WithdrawTicket takes back what it can, and may be repeated.
	WithdrawTicket(ctx context.Context, r Retraction) ([]storage.Withdrawn, error)
}

// After these, no pull request has been opened.
var (
	// ErrStale says that the file has changed since it was read. Read it again.
	ErrStale = errors.New("the file keeps changing")
	// ErrBranchTaken says that the branch holds something else than this patch, and is left alone. Use a new Mark.
	ErrBranchTaken = errors.New("its branch keeps being pushed to")
)

// PassingError is an outage, a time-out or a rate limit.
type PassingError struct {
	Cause error
	// Unsure says that the call may have been carried out all the same.
	Unsure bool
}

func (e *PassingError) Error() string { return e.Cause.Error() }
func (e *PassingError) Unwrap() error { return e.Cause }
