package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func post(tx *storage.Tx, p storage.Post, m notify.Message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return fmt.Errorf("encode the message %s: %w", p.Name, err)
	}
	p.Body = string(body)
	return tx.Post(p)
}

func decode(body string) (m notify.Message, err error) {
	if body != "" {
		err = json.Unmarshal([]byte(body), &m)
	}
	return m, err
}

// postedAs returns the message that is stored under a name, if there is one.
func postedAs(tx *storage.Tx, destination storage.Destination, name string) (notify.Message, bool, error) {
	body, err := tx.Posted(destination, name)
	m, decodeErr := decode(body)
	return m, body != "", errors.Join(err, decodeErr)
}

// sendThread posts or edits, in order, each message of a thread that its chat does not have yet.
func (b *Bot) sendThread(ctx context.Context, id int64) error {
	messages, err := storage.Read(ctx, b.Desk.Store, func(tx *storage.Tx) ([]storage.Message, error) { return tx.Thread(id) })
	if err != nil {
		return err
	}
	for i := range messages {
		m := &messages[i]
		if m.Body == m.SentBody {
			continue
		}
		now, nowErr := decode(m.Body)
		before, beforeErr := decode(m.SentBody)
		if err := errors.Join(nowErr, beforeErr); err != nil {
			return fmt.Errorf("decode the message %s: %w", m.Name, err)
		}
		out := notify.Outgoing{Destination: m.Destination, Name: m.Name, Message: now, Edits: m.ChatID, Before: before}
		if i > 0 {
			out.Thread = messages[0].ChatID
		}
		if m.ChatID, err = b.Chats(m.Destination).Send(ctx, out); err != nil {
			return fmt.Errorf("send %s to %s: %w", m.Name, m.Destination, err)
		}
		if err := b.Desk.Store.Update(context.WithoutCancel(ctx), func(tx *storage.Tx) error { return tx.Sent(*m) }); err != nil {
			return err
		}
	}
	return nil
}
