package storage

import "errors"

// Destination is a place in a chat, such as "terminal" or "slack:C01OPS".
type Destination string

// ChatID is a chat's own name for a message that it has taken.
type ChatID string

// Post is a message as it should stand in a chat.
type Post struct {
	Destination Destination
	Name        string // what it is about, such as "I1"; a second Post of that name edits the first
	// Under names the message in whose thread it goes. If there is no such message, it starts a thread of its own.
	Under string
	Body  string
}

// Posted returns the body of the message with this name, or "" if there is none.
func (tx *Tx) Posted(destination Destination, name string) (string, error) {
	bodies, err := column[string](tx, `SELECT body FROM messages WHERE destination = $1 AND name = $2`, destination, name)
	return append(bodies, "")[0], err
}

// Post stores a message or its new body, and queues its delivery. The same body again changes nothing.
func (tx *Tx) Post(p Post) error {
	type row struct {
		thread int64
		body   string
	}
	find := func(name string) (row, error) {
		return first(collect(tx, func(r *row) []any { return []any{&r.thread, &r.body} },
			`SELECT thread, body FROM messages WHERE destination = $1 AND name = $2`, p.Destination, name))
	}
	old, err := find(p.Name)
	switch {
	case err == nil && old.body == p.Body:
		return nil
	case err == nil:
		_, err = tx.exec(`UPDATE messages SET body = $3 WHERE destination = $1 AND name = $2`, p.Destination, p.Name, p.Body)
	case errors.Is(err, ErrNotFound):
		var id int64
		if id, err = tx.next("message"); err != nil {
			return err
		}
		if old, err = find(p.Under); errors.Is(err, ErrNotFound) {
			old.thread = id
		} else if err != nil {
			return err
		}
		_, err = tx.exec(`INSERT INTO messages (id, destination, name, thread, body) VALUES ($1, $2, $3, $4, $5)`, id, p.Destination, p.Name, old.thread, p.Body)
	}
	if err != nil {
		return err
	}
	return tx.touch(Record{ThreadRecord, old.thread})
}

// Message is a stored Post, and what its chat has of it.
type Message struct {
	ID          int64
	Destination Destination
	Name        string
	Body        string
	SentBody    string // empty until it has been sent
	ChatID      ChatID
}

// Thread lists a thread's messages in order. The first is the one that the rest go under.
func (tx *Tx) Thread(id int64) ([]Message, error) {
	return collect(tx, func(m *Message) []any { return []any{&m.ID, &m.Destination, &m.Name, &m.Body, &m.SentBody, &m.ChatID} },
		`SELECT id, destination, name, body, sent_body, chat_id FROM messages WHERE thread = $1 ORDER BY id`, id)
}

// Sent records that the chat now has the message's Body, under its ChatID.
func (tx *Tx) Sent(m Message) error {
	_, err := tx.exec(`UPDATE messages SET sent_body = $2, chat_id = $3 WHERE id = $1`, m.ID, m.Body, m.ChatID)
	return err
}
