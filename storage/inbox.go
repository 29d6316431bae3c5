package storage

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/quotabot/quotabot/quota/secret"
)

// Incoming is something that a person said to the bot, or a button that they pressed.
type Incoming struct {
	ID int64 `json:"-"`
	// Key is the chat's name for it. The same key again is a repeat.
	Key   string  `json:"-"`
	From  Account `json:"from"`
	Place Place   `json:"place"` // for the answer
	// Text is what was typed, without the bot's name. Words, where nothing was typed, are an exact command.
	Text  string   `json:"text,omitempty"`
	Words []string `json:"words,omitempty"`
	// Unaddressed says that it does not name the bot, and is only in its thread.
	Unaddressed bool `json:"unaddressed,omitempty"`
	// Replies says that it does not name the bot, but is a reply to one of its messages.
	Replies bool `json:"replies,omitempty"`
}

// conversation is the record of all that is said in a destination, which is answered in order. Two that share a hash
// merely take turns.
func conversation(d Destination) Record {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(d))
	return Record{ConversationRecord, int64(hash.Sum32())}
}

// Receive stores what has come in, without its secrets, and queues its answer, unless it is a repeat.
func (tx *Tx) Receive(in Incoming) error {
	in.Text = secret.Mask(in.Text)
	in.Words = slices.Clone(in.Words)
	for i, word := range in.Words {
		in.Words[i] = secret.Mask(word)
	}
	body, err := json.Marshal(in)
	if err != nil {
		return fmt.Errorf("encode a command: %w", err)
	}
	id, err := tx.next("incoming")
	if err != nil {
		return err
	}
	record := conversation(in.Place.Destination)
	added, err := tx.exec(`INSERT INTO inbox (id, chat_key, conversation, at, body) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		id, string(in.Place.Destination.Chat())+":"+in.Key, record.ID, tx.Now.UnixMilli(), string(body))
	if err != nil || added == 0 {
		return err
	}
	return tx.touch(record)
}

// NextToAnswer returns the oldest thing in a conversation that has no answer, or ErrNotFound.
func (tx *Tx) NextToAnswer(conversation int64) (Incoming, error) {
	return first(collect(tx, func(in *Incoming) []any { return []any{&in.ID, asJSON[Incoming]{in}} },
		`SELECT id, body FROM inbox WHERE conversation = $1 AND body <> '' ORDER BY id LIMIT 1`, conversation))
}

// Answered forgets all but the key. It returns ErrChanged if the answer has been given already.
func (tx *Tx) Answered(in Incoming) error {
	changed, err := tx.exec(`UPDATE inbox SET body = '' WHERE id = $1 AND body <> ''`, in.ID)
	if err == nil && changed == 0 {
		return ErrChanged
	}
	return err
}

// Cursor returns how far a listener has read, in its own terms, or "" if it has not begun.
func (tx *Tx) Cursor(name string) (string, error) {
	bodies, err := column[string](tx, `SELECT body FROM cursors WHERE name = $1`, name)
	if err != nil || len(bodies) == 0 {
		return "", err
	}
	return bodies[0], nil
}

// SetCursor belongs in the transaction that stores what was read.
func (tx *Tx) SetCursor(name, body string) error {
	_, err := tx.exec(`INSERT INTO cursors (name, body) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET body = $2`, name, body)
	return err
}
