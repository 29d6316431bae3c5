package storage

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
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
	bodies, err := column[string](tx, `SELECT body FROM messages WHERE destination = $1 AND name = $2 AND NOT dropped`, destination, name)
	if err != nil || len(bodies) == 0 {
		return "", err
	}
	return bodies[0], nil
}

// Showing lists the destinations that have a message with this name.
func (tx *Tx) Showing(name string) ([]Destination, error) {
	return column[Destination](tx, `SELECT destination FROM messages WHERE name = $1 AND NOT dropped ORDER BY id`, name)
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
	thread, err := first(column[int64](tx, `UPDATE messages SET body = $3, version = version + 1, dropped = FALSE
		WHERE destination = $1 AND name = $2 RETURNING thread`, p.Destination, p.Name, p.Body))
	isNew := errors.Is(err, ErrNotFound)
	if isNew {
		thread, err = tx.addMessage(p)
	}
	if err != nil {
		return err
	}
	record := Record{threadKind(p.Destination.Chat()), thread}
	if isNew { // its thread may be waiting for a limit that holds only for edits
		if err := tx.endWait(record); err != nil {
			return err
		}
	}
	return tx.touch(record)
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
