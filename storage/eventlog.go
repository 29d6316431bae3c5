package storage

import "strings"

// logged is an event in the row of its batch. A storm repeats itself, so a field is left out where the event before has
// the same.
type logged struct {
	ID      string  `json:"id"`
	At      *int64  `json:"at,omitempty"`
	Subject *string `json:"subject,omitempty"`
	Text    *string `json:"text,omitempty"`
}

func changed[T comparable](now, before T, first bool) *T {
	if now == before && !first {
		return nil
	}
	return &now
}

// storable replaces what neither database would give back as it was.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

// log stores, as one row, those of a source's events whose id is new, and says of each whether it was.
func (tx *Tx) log(source SourceName, events []*Event) (isNew []bool, _ error) {
	keys := make([]eventKey, len(events))
	for i, e := range events {
		keys[i] = keyOf(source, e.ID)
	}
	isNew = make([]bool, len(events))
	return isNew, tx.withIDs(func(index *idIndex) error {
		seen, err := index.seen(tx, keys)
		if err != nil {
			return err
		}
		var kept []logged
		var added []eventKey
		before := events[0]
		for i, e := range events {
			if seen[keys[i]] {
				continue
			}
			isNew[i] = true
			first := kept == nil
			kept = append(kept, logged{
				ID:      storable(e.ID),
				At:      changed(tx.timeOf(*e), tx.timeOf(*before), first),
				Subject: changed(e.Subject, before.Subject, first),
				Text:    changed(e.Text, before.Text, first),
			})
			seen[keys[i]] = true
			added = append(added, keys[i])
			before = e
		}
		if kept == nil {
			return nil
		}
		head, err := index.add(tx, added)
		if err != nil {
			return err
		}
		_, err = tx.exec(`INSERT INTO event_batches (number, stamp, filed_to, source, at, size, body) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			head.number, head.stamp, head.filedTo, source, tx.Now.UnixMilli(), len(kept), asJSON[[]logged]{&kept})
		return err
	})
}

// logs reports whether an event with this id is stored.
func (tx *Tx) logs(source SourceName, id string) (found bool, _ error) {
	err := tx.withIDs(func(index *idIndex) error {
		seen, err := index.seen(tx, []eventKey{keyOf(source, id)})
		found = len(seen) > 0
		return err
	})
	return found, err
}

// batchKeys reads the source and body of some batches.
func (tx *Tx) batchKeys(query string, args ...any) (keys []eventKey, _ error) {
	type batch struct {
		source SourceName
		events []struct{ ID string }
	}
	batches, err := collect(tx, func(b *batch) []any { return []any{&b.source, asJSON[[]struct{ ID string }]{&b.events}} }, query, args...)
	if err != nil {
		return nil, err
	}
	for _, b := range batches {
		for _, e := range b.events {
			keys = append(keys, keyOf(b.source, e.ID))
		}
	}
	return keys, nil
}

// pruneEvents deletes a few of the oldest batches, so that no sender waits for all of a storm's.
func (tx *Tx) pruneEvents() (more bool, _ error) {
	const oldest = ` FROM event_batches WHERE at < $1 AND number IN (SELECT number FROM event_batches ORDER BY number LIMIT 20)`
	err := tx.withIDs(func(index *idIndex) error {
		unfiled, err := column[int64](tx, `SELECT number`+oldest+` AND number > $2`, tx.oldestKept(), index.head.filedTo)
		if err != nil {
			return err
		}
		if len(unfiled) > 0 { // so that no process remembers them
			if err := index.fileAll(tx, index.head); err != nil {
				return err
			}
		}
		keys, err := tx.batchKeys(`DELETE`+oldest+` RETURNING source, body`, tx.oldestKept())
		if err != nil {
			return err
		}
		more = len(keys) > 0
		if !more {
			return nil
		}
		_, err = tx.exec(`DELETE FROM event_ids WHERE event IN (SELECT value FROM `+tx.listed()+`)`, asJSON[[]eventKey]{&keys})
		return err
	})
	return more, err
}
