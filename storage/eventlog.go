package storage

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Events are kept in two parts, because a row for each is what limits a storm: their ids, by which a repeat is known,
// and one row for all that a source sent together.

// logged is an event in such a row.
type logged struct {
	ID      string `json:"id"`
	At      int64  `json:"at"`
	Subject string `json:"subject,omitempty"`
	Text    string `json:"text,omitempty"`
}

// storable replaces what neither database would give back as it was.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

// idsIn is a table of the ids in the JSON list $2.
func (tx *Tx) idsIn(events []logged) (table, list string, _ error) {
	ids := make([]string, len(events))
	for i, e := range events {
		ids[i] = e.ID
	}
	text, err := json.Marshal(ids)
	if tx.store.postgres {
		return `json_array_elements_text($2::text::json)`, string(text), err
	}
	return `json_each($2)`, string(text), err
}

// log stores those of a source's events whose id is new, and says of each whether it was.
func (tx *Tx) log(source SourceName, events []logged) (isNew []bool, _ error) {
	for i := range events {
		events[i].ID = storable(events[i].ID)
	}
	table, list, err := tx.idsIn(events)
	if err != nil {
		return nil, fmt.Errorf("encode the events: %w", err)
	}
	inserted, err := column[string](tx, `INSERT INTO events (source, id) SELECT $1, value FROM `+table+` WHERE true ON CONFLICT DO NOTHING RETURNING id`, source, list)
	if isNew = make([]bool, len(events)); err != nil || len(inserted) == 0 {
		return isNew, err
	}
	unmet, kept := make(map[string]bool, len(inserted)), make([]logged, 0, len(inserted))
	for _, id := range inserted {
		unmet[id] = true
	}
	for i, e := range events {
		if isNew[i] = unmet[e.ID]; isNew[i] {
			unmet[e.ID], kept = false, append(kept, e)
		}
	}
	body, err := json.Marshal(kept)
	if err == nil {
		_, err = tx.exec(`INSERT INTO event_batches (source, at, body) VALUES ($1, $2, $3)`, source, tx.Now.UnixMilli(), string(body))
	}
	return isNew, err
}

// pruneEvents deletes a few of the oldest batches, so that no sender waits for all of a storm's.
func (tx *Tx) pruneEvents() (more bool, _ error) {
	type batch struct {
		source SourceName
		body   []byte
	}
	batches, err := collect(tx, func(b *batch) []any { return []any{&b.source, &b.body} },
		`DELETE FROM event_batches WHERE at IN (SELECT at FROM event_batches WHERE at < $1 ORDER BY at LIMIT 20) RETURNING source, body`, tx.oldestKept())
	for _, b := range batches {
		var events []logged
		if err := json.Unmarshal(b.body, &events); err != nil {
			return false, fmt.Errorf("read stored events: %w", err)
		}
		table, list, err := tx.idsIn(events)
		if err == nil {
			_, err = tx.exec(`DELETE FROM events WHERE source = $1 AND id IN (SELECT value FROM `+table+`)`, b.source, list)
		}
		if err != nil {
			return false, err
		}
	}
	return len(batches) > 0, err
}
