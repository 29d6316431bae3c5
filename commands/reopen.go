package commands

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// What follows when people reopen or merge what was closed.

// patchIsBack takes the new fate of a pull request that its request no longer waited for.
func (p *polling) patchIsBack(ctx context.Context, fate storage.Fate) (*storage.Step, error) {
	_, wasMerged := p.Last(storage.Merged)
	goesOn, note, err := p.mayGoOn(ctx, p.Delivery.Ticket)
	if err != nil {
		return nil, err
	}
	goesOn = goesOn && !wasMerged
	foundMerged := p.Delivery.Withdrawal.FoundMerged()
	p.Delivery.Patch.Fate = fate
	p.Delivery.Withdrawal.NoteFate(fate)
	if goesOn && p.State == storage.Closed {
		p.State = storage.Opened
	}
	switch {
	case fate == storage.Pending && goesOn:
		return &storage.Step{Action: storage.Reopened}, nil
	case fate == storage.Pending && wasMerged:
		return &storage.Step{Action: storage.ReopenedLate, Note: "the file has its values already"}, nil
	case fate == storage.Pending:
		return &storage.Step{Action: storage.ReopenedLate, Note: note}, nil
	case wasMerged:
		return nil, nil
	}
	step := p.mergedStep(ctx)
	if !goesOn && !foundMerged && step.Caveat == "" {
		step.Caveat = storage.TooLate
		step.Note = note
	}
	return step, nil
}

// ticketIsBack takes the new fate of a ticket that was turned down.
func (p *polling) ticketIsBack(ctx context.Context, fate storage.Fate) (*storage.Step, error) {
	goesOn, note, err := p.mayGoOn(ctx, p.Delivery.Patch)
	if err != nil {
		return nil, err
	}
	p.Delivery.Ticket.Fate = fate
	switch {
	case !goesOn && fate == storage.Pending:
		return &storage.Step{Action: storage.TicketReopened, Caveat: storage.TooLate, Note: note}, nil
	case !goesOn:
		return &storage.Step{Action: storage.TicketClosed}, nil
	}
	p.State = storage.Opened
	if fate == storage.Pending {
		return &storage.Step{Action: storage.TicketReopened}, nil
	}
	return &storage.Step{Action: storage.TicketClosed}, nil
}

// mayGoOn reports whether a request is taken up again. other is its ticket if the pull request is back, and the other
// way round. The note says what stands against it, if that is more than the request's end.
func (p *polling) mayGoOn(ctx context.Context, other *storage.Item) (goesOn bool, note string, err error) {
	if !p.IsUnderWay() && !p.WasTurnedDown() {
		return false, "", nil
	}
	end, hasEnd := p.EndsAt()
	if p.State == storage.Closed && hasEnd && !p.Store.Now().Before(end) {
		return false, "its time is up", nil
	}
	if p.State == storage.Closed && other != nil && other.Fate == storage.Rejected {
		return false, "its " + other.Noun + " is still closed", nil
	}
	rival, err := storage.Read(ctx, p.Store, func(tx *storage.Tx) (storage.RequestID, error) { return rivalOf(tx, p.Request) })
	if err != nil || rival == 0 {
		return err == nil, "", err
	}
	return false, rival.String() + " has asked for the same limits since", nil
}

// rivalOf is another request that holds one of this one's limits, or a later one that has changed it. It is 0 for none.
func rivalOf(tx *storage.Tx, r storage.Request) (storage.RequestID, error) {
	const mostSearched = 1000
	targets := r.Revision.Targets(r.Source)
	holders, err := tx.Holders(targets)
	if err != nil {
		return 0, err
	}
	for _, target := range targets {
		if holder := holders[target]; holder != 0 && holder != r.ID {
			return holder, nil
		}
	}
	carriedOut, err := tx.CarriedOutRequests(r.Source, mostSearched)
	isOurs := func(target string) bool { return slices.Contains(targets, target) }
	for _, later := range carriedOut {
		if later.ID > r.ID && slices.ContainsFunc(later.Revision.Targets(later.Source), isOurs) {
			return later.ID, nil
		}
	}
	return 0, err
}

// lookAtFormer tells of the first outdated pull request that people have reopened or merged.
func (p *polling) lookAtFormer(ctx context.Context) (*storage.Step, error) {
	for i := range p.Delivery.Former {
		former := &p.Delivery.Former[i]
		if !former.IsWatched(p.Store.Now()) {
			continue
		}
		p.linkSuccessor(ctx, former)
		now, err := p.pull(ctx, former.Repository, former.Item)
		if err != nil {
			return nil, err
		}
		if now.Fate == former.Fate {
			continue
		}
		former.Fate = now.Fate
		switch now.Fate {
		case storage.Pending:
			return &storage.Step{Action: storage.FormerReopened, Note: former.At}, nil
		case storage.Accepted:
			return p.formerMergedStep(ctx, *former), nil
		}
	}
	return nil, nil
}

// formerMergedStep counts the merge as the request's own if that has ended. One that goes on finds the values in its file.
func (p *polling) formerMergedStep(ctx context.Context, former storage.FormerPull) *storage.Step {
	_, wasMerged := p.Last(storage.Merged)
	hasEnded := !p.State.Open() && !p.IsUnderWay()
	if hasEnded && !wasMerged && p.Revision.Patch != nil && !p.lacksValues(ctx, p.Request) {
		return &storage.Step{Action: storage.Merged, Caveat: storage.ByFormer, Note: former.At}
	}
	return &storage.Step{Action: storage.FormerMerged, Note: former.At}
}

// linkSuccessor leaves the comment out if the site refuses it, since nothing depends on it.
func (p *polling) linkSuccessor(ctx context.Context, former *storage.FormerPull) {
	host, err := p.pullHost(former.Outlet)
	if err != nil || former.Linked || !isOut(p.Delivery.Patch) {
		return
	}
	err = host.CommentOnce(ctx, former.Repository, former.ID, notify.SuccessorComment(*p.Delivery.Patch))
	former.Linked = err == nil || !mayPass(ctx, err)
}
