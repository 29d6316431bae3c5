package commands

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// Mend brings an open pull request up to date once a poll has found that its file has changed, and does nothing
// otherwise. If the pull request cannot stay, it is closed, and the request is approved again for Open to deal with.
// An error means that it must be called again. The caller must have claimed the request.
func (d *Desk) Mend(ctx context.Context, id storage.RequestID) error {
	const patience = 10 * time.Minute
	r, source, err := d.request(ctx, id.String())
	if err != nil || !r.Delivery.Mending.Due() {
		return err
	}
	m := &mending{opening: opening{Desk: d, source: source, ProposalView: notify.ProposalView{Request: r}}}
	result, err := m.run(ctx)
	if err != nil && !errors.Is(err, errCalledOff) {
		passes := mayPass(ctx, err) || errors.Is(err, notify.ErrStale)
		if passes && d.Store.Now().Sub(r.Delivery.Mending.DueSince) < patience {
			return err
		}
		result = notMended
		m.failure = err
	}
	return m.conclude(ctx, result)
}

var errCalledOff = errors.New("the request has ended meanwhile")

// mending is one attempt at bringing a pull request up to date.
type mending struct {
	opening
	host    notify.PullHost
	failure error
	// spareMark names a branch that has the new commit, for a pull request that replaces this one.
	spareMark string
}

// mendResult is what came of that.
type mendResult int

const (
	leftAlone   mendResult = iota
	endedOnSite            // people have merged or closed it
	pushedTo
	remade
	closedByBot
	notMended
)

func (m *mending) run(ctx context.Context) (result mendResult, err error) {
	if !m.AwaitsMerge() {
		return leftAlone, nil
	}
	progress := &m.Delivery.Mending
	m.host, err = m.pullHost(m.Delivery.Patch.Outlet)
	if err != nil {
		return result, err
	}
	pull, err := m.host.Pull(ctx, m.Revision.Patch.Repository, m.Delivery.Patch.ID)
	switch {
	case err != nil:
		return result, err
	case pull.Fate == storage.Rejected && progress.Closing != "":
		return m.close(ctx, progress.Closing) // which finds out who has closed it
	case pull.Fate != storage.Pending:
		return endedOnSite, nil
	}
	head, pushed, err := m.host.BranchHead(ctx, notify.NewObsoletion(m.Request, storage.NoLongerFits))
	switch {
	case err != nil:
		return result, err
	case pushed:
		return pushedTo, nil
	case progress.Next != nil && head == progress.Next.ID:
		return remade, nil
	}
	m.state, err = m.open(ctx, m.source)
	if err != nil {
		return result, err
	}
	return m.compare(ctx)
}

// compare holds the bot's own commit against the file as it is now.
func (m *mending) compare(ctx context.Context) (result mendResult, err error) {
	approved := m.Revision
	again := approved
	_, err = m.planPatch(ctx, m.state, &again)
	switch {
	case errors.Is(err, errNothingToPatch):
		return m.closeUnneeded(ctx)
	case err != nil && mayPass(ctx, err):
		return result, err
	case err == nil && m.stillMerges(*again.Patch):
		return leftAlone, nil
	}
	now, file, err := m.replan(ctx)
	switch {
	case err != nil && !errors.Is(err, errNothingToPatch):
		return result, err
	case err != nil || !sameEffect(approved, now):
		return m.close(ctx, storage.NoLongerFits)
	}
	return m.remake(ctx, now, file)
}

// closeUnneeded tells a file that has the approved values from one whose values go further, which is no merge.
func (m *mending) closeUnneeded(ctx context.Context) (result mendResult, err error) {
	now := m.Revision
	_, err = m.plan(ctx, m.state, &now)
	if err != nil && !errors.Is(err, errNothingToPatch) {
		return result, err
	}
	isOvertaken := len(rebased(m.state, now.Changes)) < len(now.Changes)
	if isOvertaken || now.Obstacle != nil {
		return m.close(ctx, storage.NoLongerFits)
	}
	return m.close(ctx, storage.NotNeeded)
}

// stillMerges goes by the diff, unless the site insists on a conflict and the file is no longer the diff's own.
func (m *mending) stillMerges(now storage.Patch) bool {
	out := m.Revision.Patch
	if now.Base == out.Base {
		return true
	}
	return hunks(now.Diff) == hunks(out.Diff) && !m.Delivery.Mending.HasNewConflict(m.Store.Now())
}

// remake commits the patch to a spare branch, and then moves the pull request's branch there.
func (m *mending) remake(ctx context.Context, now storage.Revision, file edited) (result mendResult, err error) {
	progress := &m.Delivery.Mending
	from := m.Delivery.Patch.Commit
	if from == "" || file.base.Branch != progress.Seen.Branch {
		// After a crash, its commit cannot be told for certain from one that a person has amended.
		return m.close(ctx, storage.NoLongerFits)
	}
	p := m.patch()
	branch := p.Branch()
	p.Mark = spareMark(p.Mark, file.base.Commit)
	p.Patch = now.Patch
	p.Base = file.base
	p.Changes = file.Draft.Changes()
	commit, err := m.host.CommitPatch(ctx, p)
	if err != nil {
		return result, err
	}
	progress.Next = &storage.NextCommit{ID: commit, Patch: *now.Patch, Base: file.state(*now.Patch)}
	if err := m.saveProgress(ctx); err != nil {
		return result, err
	}
	err = m.host.MoveBranch(ctx, notify.Move{Repository: p.Patch.Repository, Branch: branch, From: from, To: commit, Spare: p.Branch()})
	switch {
	case errors.Is(err, notify.ErrBranchTaken):
		return pushedTo, nil
	case errors.Is(err, notify.ErrCannotMove):
		m.spareMark = p.Mark
		return m.close(ctx, storage.NoLongerFits)
	default:
		return remade, err
	}
}

// spareMark is the same for every attempt on one commit, so that a repeat finds its branch.
func spareMark(mark, baseCommit string) string {
	request, rest, _ := strings.Cut(mark, "-")
	random, _, _ := strings.Cut(rest, "-")
	return request + "-" + random + "-" + baseCommit[:min(len(baseCommit), 8)]
}

func (m *mending) close(ctx context.Context, why storage.Obsolescence) (result mendResult, err error) {
	progress := &m.Delivery.Mending
	if err := m.awaitSettling(m.Delivery.Patch.Outlet, progress.UnsureAt); err != nil {
		return result, err
	}
	progress.Closing = why
	progress.UnsureAt = m.Store.Now()
	if err := m.saveProgress(ctx); err != nil {
		return result, err
	}
	items, err := m.host.WithdrawPatch(ctx, notify.NewObsoletion(m.Request, why))
	if err != nil {
		return result, err
	}
	switch items[0].Disposal {
	case storage.ClosedByBot:
		return closedByBot, nil
	case storage.PushedTo:
		return pushedTo, nil
	default:
		return endedOnSite, nil
	}
}

// saveProgress comes before each call that changes the pull request, and so keeps a cancelled one from being changed.
func (m *mending) saveProgress(ctx context.Context) error {
	err := m.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error {
		r, err := tx.Request(m.ID)
		if err != nil {
			return err
		}
		if !r.AwaitsMerge() {
			return errCalledOff
		}
		r.Delivery.Mending = m.Delivery.Mending
		return tx.SetDelivery(r)
	})
	if err != nil && !errors.Is(err, errCalledOff) {
		return &notify.PassingError{Cause: err}
	}
	return err
}
