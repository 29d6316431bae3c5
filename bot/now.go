package bot

import (
	"context"
	"errors"
	"fmt"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// DeliverNow does at once what a command has just asked of a request, since no server need be running: it opens one
// that was approved, or withdraws one that was called off. It returns the command's reply with what came of that.
// The request's messages are left for the server to send.
func (b *Bot) DeliverNow(ctx context.Context, reply commands.Reply) (prose.Message, error) {
	r, err := b.readBack(ctx, reply.Acted)
	if err != nil {
		return prose.Message{}, err
	}
	if r.Delivery.Withdrawal.Due() {
		m, err := b.withdrawNow(ctx, r.ID)
		return m.Then(reply.WayBack), err
	}
	if r.State == storage.Approved {
		if err := b.claimAndDeliver(ctx, r.ID.Record()); err != nil {
			return reply.Message.Then(notify.NotOpenedYet(err)), nil
		}
		r, err = b.readBack(ctx, r.ID)
		if err != nil {
			return prose.Message{}, err
		}
	}
	m := reply.Message
	last := r.Steps[len(r.Steps)-1]
	if last.Person == "" { // the bot has taken a step since
		m = b.Desk.Progress(ctx, r, last)
	}
	if r.State == storage.Failed {
		return m, ErrNotOpened
	}
	return m, nil
}

// ErrNotOpened comes with a message that says why a request could not be opened.
var ErrNotOpened = errors.New("the request could not be opened")

func (b *Bot) withdrawNow(ctx context.Context, id storage.RequestID) (prose.Message, error) {
	failure := b.claimAndDeliver(ctx, id.Record())
	r, err := b.readBack(ctx, id)
	if err != nil {
		return prose.Message{}, err
	}
	// The first line says that the request has ended, whatever has become of the rest.
	ended := r
	ended.Delivery = storage.Delivery{}
	m := notify.Done(b.Desk.View(ended)).Then(notify.Withdrawal(r))
	if failure != nil && r.Delivery.Withdrawal.Due() {
		m = m.Then(notify.NotWithdrawnYet(failure))
	}
	return m, nil
}

func (b *Bot) readBack(ctx context.Context, id storage.RequestID) (storage.Request, error) {
	r, err := storage.Read(ctx, b.Desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(id) })
	if err != nil {
		return r, fmt.Errorf("%s is stored, but could not be read back: %w", id, err)
	}
	return r, nil
}
