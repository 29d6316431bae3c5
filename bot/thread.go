package bot

import (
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
	body, err := json.Marshal(m)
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

// sendThread posts or edits, in order, each message of a thread that its chat does not have yet.
func (b *Bot) sendThread(ctx context.Context, id int64) error {
	next := func(tx *storage.Tx) (storage.Message, error) {
		m, err := tx.NextToSend(id)
		if err != nil {
			return m, err
		}
		return m, tx.Trying(m)
	}
	return drain(ctx, b.Desk.Store, next, b.send)
}

func (b *Bot) send(ctx context.Context, m storage.Message) error {
	now, err := decode(m.Body)
	if err != nil {
		return fmt.Errorf("decode the message %s: %w", m.Name, err)
	}
	before, err := decode(m.SentBody)
	if err != nil {
		return fmt.Errorf("decode the message %s: %w", m.Name, err)
	}
	out := notify.Outgoing{Place: m.Place, Name: m.Name, Mark: m.Mark, Version: m.Version, Message: now, Edits: m.ChatID, Before: before}
	if m.SentVersion == 0 && !m.TriedAt.IsZero() {
		// The chat may answer with what the first attempt left there, so an edit has to follow if that is outdated.
		out.TriedAt = m.TriedAt
		m.Version = m.TriedVersion
	}
	m.ChatID, err = b.Chats(m.Destination).Send(ctx, out)
	if err != nil {
		return fmt.Errorf("send %s to %s: %w", m.Name, m.Destination, err)
	}
	return b.Desk.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error { return tx.Sent(m) })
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
