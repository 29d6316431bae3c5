package bot

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// Receive stores something that was said to the bot. It is on disk when Receive returns, and is answered once.
func (b *Bot) Receive(ctx context.Context, in storage.Incoming) error {
	return b.Desk.Store.Update(ctx, func(tx *storage.Tx) error { return tx.Receive(in) })
}

// IsInThread reports whether the bot is part of a thread. It only reads.
func (b *Bot) IsInThread(ctx context.Context, destination storage.Destination, thread storage.ChatID) (bool, error) {
	return storage.Read(ctx, b.Desk.Store, func(tx *storage.Tx) (bool, error) { return tx.IsInThread(destination, thread) })
}

// converse answers, in order, what has been said in one place.
func converse(ctx context.Context, store *storage.Store, id int64, answer func(context.Context, storage.Incoming) error) error {
	return drain(ctx, store, func(tx *storage.Tx) (storage.Incoming, error) { return tx.NextToAnswer(id) }, answer)
}

func (b *Bot) answer(ctx context.Context, in storage.Incoming) error {
	call := commands.Call{
		Person: b.Desk.People.Identify(in.From), Place: in.Place, Words: in.Words, Pressed: len(in.Words) > 0,
		Unaddressed: in.Unaddressed, Replies: in.Replies,
		Overheard: in.Place.Only == "" && in.Place.Destination != in.From.Direct(),
	}
	talk, err := b.Desk.TalkOf(ctx, call)
	if err != nil {
		return err
	}
	keep := func(tx *storage.Tx, reply commands.Reply) error {
		if err := tx.Answered(in); err != nil {
			return err
		}
		if err := talk.Save(tx); err != nil {
			return err
		}
		return post(tx, storage.Post{Place: in.Place, Name: fmt.Sprintf("answer/%d", in.ID)}, reply.Message)
	}
	call.Talk, call.Keep = talk, keep
	reply, err := b.run(ctx, in, call)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it took too long; try again in a minute")
	}
	if err != nil {
		reply.Message = notify.Failure(err)
	}
	reply.Message, err = reply.Message.Drawn()
	if err != nil {
		b.Log.Error("could not draw a chart", "error", err)
	}
	// A command that changed something has kept its answer already, but not yet what the talk is now about.
	err = b.Desk.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error { return keep(tx, reply) })
	if errors.Is(err, storage.ErrChanged) {
		return b.Desk.Store.Update(context.WithoutCancel(ctx), talk.Save)
	}
	return err
}

// run turns a crash into an answer, or one bad command would hold up its room for good. Words that may be meant for
// someone else get no notice of a crash or of too many commands.
func (b *Bot) run(ctx context.Context, in storage.Incoming, call commands.Call) (reply commands.Reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			b.Log.Error("a command crashed", "cause", cause, "stack", string(debug.Stack()))
			if !in.Unaddressed {
				err = errors.New("there is a fault in the bot; tell an admin, who will find it in the log")
			}
		}
	}()
	tooFast := !b.pace.allows(in.From, b.Desk.Store.Now())
	switch {
	case tooFast && in.Unaddressed:
		return commands.Reply{}, nil
	case tooFast:
		return commands.Reply{Message: notify.TooFast()}, nil
	case len(in.Words) > 0:
		return b.Desk.Press(ctx, call)
	default:
		return b.Desk.Hear(ctx, call, in.Text)
	}
}
