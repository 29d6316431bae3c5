package storage

import (
	"encoding/json"
	"slices"
	"time"
)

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

	TriedAt time.Time // when the first attempt to send it began
	// UnsureAt is when an attempt began that seemed to fail but may have got through, and UnsureVersion is what that
	// carried. It is zero if there has been none.
	UnsureAt      time.Time
	UnsureVersion int64
}

// Held says which of a thread's messages cannot be sent just now.
type Held struct {
	Posts    bool // all that are new
	Edits    bool // all others
	Messages []int64
}

// unsent is the condition for a message that its chat should have, and does not have as it stands.
const unsent = `sent_version < version AND NOT dropped`

// NextToSend returns a message that its chat does not have as it stands, with the Place that it has in its thread.
// New ones go first, in order, and then the least edited, so that under a rate limit a count starves no card.
// It returns ErrNotFound if there is none but those that are held.
func (tx *Tx) NextToSend(thread int64, held Held) (Message, error) {
	ids, err := column[int64](tx, `SELECT id FROM messages WHERE thread = $1 AND `+unsent+`
		AND (sent_version = 0 AND $2 OR sent_version > 0 AND $3) ORDER BY sent_version, id`, thread, !held.Posts, !held.Edits)
	ids = slices.DeleteFunc(ids, func(id int64) bool { return slices.Contains(held.Messages, id) })
	id, err := first(ids, err)
	if err != nil {
		return Message{}, err
	}
	m, err := first(collect(tx, func(m *Message) []any {
		return []any{
			&m.ID, asJSON[Place]{&m.Place}, &m.Name, &m.Mark, &m.Body, &m.Version,
			&m.ChatID, &m.SentBody, &m.SentVersion, moment{&m.TriedAt}, moment{&m.UnsureAt}, &m.UnsureVersion,
		}
	}, `SELECT id, place, name, mark, body, version, chat_id, sent_body, sent_version, tried_at, unsure_at, tried_version
		FROM messages WHERE id = $1`, id))
	if err == nil && m.ID != thread {
		m.Thread, err = first(column[ChatID](tx, `SELECT root FROM messages WHERE id = $1`, thread))
	}
	return m, err
}

// Trying records that a message is about to be sent. Until Sent or NotSent is called, it may have got through.
func (tx *Tx) Trying(m Message) error {
	_, err := tx.exec(`UPDATE messages SET unsure_at = $2, tried_version = $3, tried_at = CASE WHEN tried_at = 0 THEN $2 ELSE tried_at END
		WHERE id = $1 AND unsure_at = 0`, m.ID, time.Now().UnixMilli(), m.Version)
	return err
}

// NotSent records that no attempt has got through, so that the next need not look for one.
func (tx *Tx) NotSent(m Message) error {
	_, err := tx.exec(`UPDATE messages SET unsure_at = 0 WHERE id = $1`, m.ID)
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
	_, err = tx.exec(`UPDATE messages SET sent_body = $2, sent_version = $3, chat_id = $4, root = $5, place = $6, unsure_at = 0 WHERE id = $1`,
		m.ID, m.Body, m.Version, m.ChatID, root, string(place))
	return err
}
