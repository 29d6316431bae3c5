package storage

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Post is a message as it should stand in a chat.
type Post struct {
	Place
	Name string // what it is about, such as "I1"; a second Post of that name and destination edits the first
	// Under names the message in whose thread it goes. If there is no such message, the Place says.
	Under string
	Body  string
}

// Posted returns the body of the message with this name, or "" if there is none.
func (tx *Tx) Posted(destination Destination, name string) (string, error) {
	bodies, err := column[string](tx, `SELECT body FROM messages WHERE destination = $1 AND name = $2`, destination, name)
	if err != nil || len(bodies) == 0 {
		return "", err
	}
	return bodies[0], nil
}

// Showing lists the destinations that have a message with this name.
func (tx *Tx) Showing(name string) ([]Destination, error) {
	return column[Destination](tx, `SELECT destination FROM messages WHERE name = $1 ORDER BY id`, name)
}

// Post stores a message or its new body, and queues its delivery. The same body again changes nothing.
func (tx *Tx) Post(p Post) error {
	old, err := tx.Posted(p.Destination, p.Name)
	if err != nil {
		return err
	}
	if old == p.Body {
		return nil
	}
	thread, err := first(column[int64](tx, `UPDATE messages SET body = $3, version = version + 1
		WHERE destination = $1 AND name = $2 RETURNING thread`, p.Destination, p.Name, p.Body))
	if errors.Is(err, ErrNotFound) {
		thread, err = tx.addMessage(p)
	}
	if err != nil {
		return err
	}
	return tx.touch(Record{threadKind(p.Destination.Chat()), thread})
}

func (tx *Tx) addMessage(p Post) (thread int64, err error) {
	id, err := tx.next("message")
	if err != nil {
		return 0, err
	}
	threads, err := column[int64](tx, `SELECT thread FROM messages WHERE destination = $1 AND name = $2`, p.Destination, p.Under)
	if err != nil {
		return 0, fmt.Errorf("store the message %s: %w", p.Name, err)
	}
	if len(threads) > 0 {
		p.Place = Place{Destination: p.Destination}
	} else if p.Thread != "" && p.Only == "" {
		// An answer within a thread that the bot writes to takes its turn there.
		threads, err = column[int64](tx, `SELECT thread FROM messages WHERE destination = $1 AND root = $2 LIMIT 1`, p.Destination, p.Thread)
	}
	if err != nil {
		return 0, fmt.Errorf("store the message %s: %w", p.Name, err)
	}
	place, err := json.Marshal(p.Place)
	if err != nil {
		return 0, fmt.Errorf("store the message %s: %w", p.Name, err)
	}
	if p.Only != "" {
		p.Thread = ""
	}
	thread = id // unless it joins one
	if len(threads) > 0 {
		thread = threads[0]
	}
	_, err = tx.exec(`INSERT INTO messages (id, destination, name, thread, root, place, mark, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		id, p.Destination, p.Name, thread, p.Thread, string(place), rand.Text(), p.Body)
	return thread, err
}

// Message is a stored Post, and what its chat has of it.
type Message struct {
	ID int64
	Place
	Name    string
	Mark    string // unique beyond this database, so that a chat can tell a repeat by it
	Body    string
	Version int64 // of the body

	ChatID      ChatID // empty until it has been sent
	SentBody    string
	SentVersion int64

	// TriedAt is when the first attempt to send it began, and TriedVersion what that carried. An attempt that seemed
	// to fail may have got through.
	TriedAt      time.Time
	TriedVersion int64
}

// NextToSend returns a message that its chat does not have as it stands, with the Place that it has in its thread.
// New ones go first, in order, and then the least edited, so that under a rate limit a count starves no card.
// It returns ErrNotFound if there is none.
func (tx *Tx) NextToSend(thread int64) (Message, error) {
	m, err := first(collect(tx, func(m *Message) []any {
		return []any{
			&m.ID, asJSON[Place]{&m.Place}, &m.Name, &m.Mark, &m.Body, &m.Version,
			&m.ChatID, &m.SentBody, &m.SentVersion, moment{&m.TriedAt}, &m.TriedVersion,
		}
	}, `SELECT id, place, name, mark, body, version, chat_id, sent_body, sent_version, tried_at, tried_version
		FROM messages WHERE thread = $1 AND sent_version < version ORDER BY CASE WHEN sent_version = 0 THEN 0 ELSE 1 END, sent_version, id LIMIT 1`, thread))
	if err == nil && m.ID != thread {
		m.Thread, err = first(column[ChatID](tx, `SELECT root FROM messages WHERE id = $1`, thread))
	}
	return m, err
}

// Trying records that a message is about to be sent for the first time.
func (tx *Tx) Trying(m Message) error {
	_, err := tx.exec(`UPDATE messages SET tried_at = $2, tried_version = $3 WHERE id = $1 AND tried_at = 0`, m.ID, time.Now().UnixMilli(), m.Version)
	return err
}

// Sent records that the chat has a Version of the message, under its ChatID, and forgets its Handle.
func (tx *Tx) Sent(m Message) error {
	root := m.Thread
	m.Handle = ""
	if root == "" || m.Only != "" {
		root = m.ChatID
	}
	place, err := json.Marshal(m.Place)
	if err != nil {
		return err
	}
	_, err = tx.exec(`UPDATE messages SET sent_body = $2, sent_version = $3, chat_id = $4, root = $5, place = $6 WHERE id = $1`,
		m.ID, m.Body, m.Version, m.ChatID, root, string(place))
	return err
}
