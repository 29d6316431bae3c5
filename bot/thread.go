package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// post stores nothing for an empty message.
func post(tx *storage.Tx, p storage.Post, m prose.Message) error {
	if len(m.Blocks) == 0 {
		return nil
	}
	body, err := json.Marshal(m.Full())
	if err != nil {
		return fmt.Errorf("encode the message %s: %w", p.Name, err)
	}
	p.Body = string(body)
	return tx.Post(p)
}

// postOnce leaves an earlier message of the same name as it is.
func postOnce(tx *storage.Tx, p storage.Post, m prose.Message) error {
	body, err := tx.Posted(p.Destination, p.Name)
	if err != nil || body != "" {
		return err
	}
	return post(tx, p, m)
}

func decode(body string) (m prose.Message, err error) {
	if body != "" {
		err = json.Unmarshal([]byte(body), &m)
	}
	return m, err
}

// postedAs returns the message that is stored under a name, if there is one.
func postedAs(tx *storage.Tx, destination storage.Destination, name string) (prose.Message, bool, error) {
	body, err := tx.Posted(destination, name)
	if err != nil {
		return prose.Message{}, false, err
	}
	m, err := decode(body)
	return m, body != "", err
}

// Tell stores a fixed answer to something that is no command. The same key again is a repeat.
func (b *Bot) Tell(ctx context.Context, place storage.Place, key string, m prose.Message) error {
	return b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
		return postOnce(tx, storage.Post{Place: place, Name: "notice/" + key}, m)
	})
}

// sendThread posts or edits, in order, each message of a thread that its chat does not have yet. A rate limit or a
// refusal holds back only the messages that it is about.
func (b *Bot) sendThread(ctx context.Context, id int64) error {
	var held storage.Held
	var limit, refusal error // the first of each
	next := func(tx *storage.Tx) (storage.Message, error) {
		m, err := tx.NextToSend(id, held)
		if err != nil {
			return m, err
		}
		return m, tx.Trying(m)
	}
	err := drain(ctx, b.Desk.Store, next, func(ctx context.Context, m storage.Message) error {
		err := b.send(ctx, m)
		_, limited := errors.AsType[*storage.LaterError](err)
		_, refused := errors.AsType[*storage.RefusedError](err)
		isNew := m.SentVersion == 0
		switch {
		case limited:
			held.Posts = held.Posts || isNew
			held.Edits = held.Edits || !isNew
			limit = cmp.Or(limit, err)
		case refused:
			held.Posts = held.Posts || isNew && m.ID == id // replies need the message that they go under
			held.Messages = append(held.Messages, m.ID)
			refusal = cmp.Or(refusal, err)
		default:
			return err
		}
		return nil
	})
	if errors.Is(err, storage.ErrMore) {
		return cmp.Or(limit, refusal, err)
	}
	return cmp.Or(err, limit, refusal)
}

func (b *Bot) send(ctx context.Context, m storage.Message) error {
	out, err := outgoing(m)
	if err != nil {
		return fmt.Errorf("decode the message %s: %w", m.Name, err)
	}
	id, err := b.Chats(m.Destination).Send(ctx, out)
	ctx = context.WithoutCancel(ctx) // what the chat has said must be stored
	if _, sure := errors.AsType[*notify.NotSentError](err); sure {
		err = errors.Join(err, b.Desk.Store.Update(ctx, func(tx *storage.Tx) error { return tx.NotSent(m) }))
	}
	if err != nil {
		return fmt.Errorf("send %s to %s: %w", m.Name, m.Destination, err)
	}
	if !m.UnsureAt.IsZero() && (m.SentVersion == 0 || id != m.ChatID) {
		// The chat may have answered with what an earlier attempt left there, so an edit has to follow if that is outdated.
		m.Version = m.UnsureVersion
	}
	m.ChatID = id
	return b.Desk.Store.Update(ctx, func(tx *storage.Tx) error { return tx.Sent(m) })
}

func outgoing(m storage.Message) (notify.Outgoing, error) {
	now, nowErr := decode(m.Body)
	before, beforeErr := decode(m.SentBody)
	out := notify.Outgoing{
		Place: m.Place, Name: m.Name, Mark: m.Mark, Version: m.Version, Message: now, Edits: m.ChatID, Before: before, UnsureAt: m.UnsureAt,
	}
	if m.SentVersion == 0 {
		out.TriedAt = m.TriedAt
	}
	return out, errors.Join(nowErr, beforeErr)
}

// drain does one thing after another until there is none, or it has had its share of a job's time.
func drain[T any](ctx context.Context, store *storage.Store, next func(*storage.Tx) (T, error), do func(context.Context, T) error) error {
	const share = 3 * time.Second
	for start := time.Now(); time.Since(start) < share; {
		var item T
		err := store.Update(ctx, func(tx *storage.Tx) (err error) {
			item, err = next(tx)
			return err
		})
		if errors.Is(err, storage.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := do(ctx, item); err != nil {
			return err
		}
	}
	return storage.ErrMore
}
