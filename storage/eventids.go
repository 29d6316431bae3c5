package storage

import (
	"cmp"
	"errors"
	"slices"
	"sync"
)

// idIndex knows which events are repeats. Writing ids in no order to event_ids would cost a page of the disk for each,
// so the latest stay in memory, and are filed there in order, a few with each later batch. The batches on disk have
// them all, and the memory is rebuilt from those whenever it may be wrong.
type idIndex struct {
	together int // how many are filed in one order

	mu      sync.Mutex // guards the rest
	head    batchHead  // as this memory last saw or wrote it
	unfiled map[eventKey]bool
	fresh   []eventKey
	// filing is sorted. Once it is empty, every batch up to filingTo is filed.
	filing   []eventKey
	filingTo int64
}

// filedTogether is enough for a page of event_ids to take several ids at a time.
const filedTogether = 16_000

type eventKey struct {
	source SourceName
	id     string
}

// batchHead is of the latest batch. Its stamp shows a rollback, a pruning and another process's writing.
type batchHead struct{ number, stamp, filedTo int64 }

// withIDs is for a transaction that writes.
func (tx *Tx) withIDs(use func(*idIndex) error) error {
	index := &tx.store.ids
	index.mu.Lock()
	defer index.mu.Unlock()
	head, err := first(collect(tx, func(h *batchHead) []any { return []any{&h.number, &h.stamp, &h.filedTo} },
		`SELECT number, stamp, filed_to FROM event_batches ORDER BY number DESC LIMIT 1`))
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if index.unfiled == nil || head != index.head {
		keys, err := tx.batchKeys(`SELECT source, body FROM event_batches WHERE number > $1`, head.filedTo)
		if err != nil {
			return err
		}
		index.head, index.unfiled, index.fresh, index.filing = head, map[eventKey]bool{}, keys, nil
		for _, key := range keys {
			index.unfiled[key] = true
		}
	}
	return use(index)
}

// seen returns those of some ids that are stored.
func (index *idIndex) seen(tx *Tx, source SourceName, ids []string) (map[string]bool, error) {
	filed, err := column[string](tx, `SELECT value FROM `+tx.listed()+` CROSS JOIN event_ids AS filed WHERE source = $1 AND filed.id = value`, source, asJSON[[]string]{&ids})
	seen := make(map[string]bool, len(ids))
	for _, id := range filed {
		seen[id] = true
	}
	for _, id := range ids {
		if index.unfiled[eventKey{source, id}] {
			seen[id] = true
		}
	}
	return seen, err
}

// add notes a new batch, files twice as many older ids, and returns the head that the batch must be stored with.
func (index *idIndex) add(tx *Tx, source SourceName, batch []logged) (batchHead, error) {
	index.head.number++
	index.head.stamp = newStamp()
	for _, e := range batch {
		key := eventKey{source, e.ID}
		index.unfiled[key], index.fresh = true, append(index.fresh, key)
	}
	// Replicas file at once, or each would have to read the others' batches.
	if len(index.filing) == 0 && (len(index.fresh) >= cmp.Or(index.together, filedTogether) || tx.store.postgres) {
		index.filing, index.filingTo, index.fresh = index.fresh, index.head.number, nil
		slices.SortFunc(index.filing, func(a, b eventKey) int { return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.id, b.id)) })
	}
	due := index.filing[:min(len(index.filing), 2*len(batch))]
	for _, key := range due {
		delete(index.unfiled, key)
	}
	if index.filing = index.filing[len(due):]; len(due) > 0 && len(index.filing) == 0 {
		index.head.filedTo = index.filingTo
	}
	return index.head, tx.execForKeys(`INSERT INTO event_ids (source, id) SELECT $1, value FROM `+tx.listed()+` WHERE true ON CONFLICT DO NOTHING`, due)
}

// listed is a table whose column "value" has the ids in the JSON list $2.
func (tx *Tx) listed() string {
	if tx.store.postgres {
		return `json_array_elements_text($2::text::json)`
	}
	return `json_each($2)`
}

// execForKeys runs a statement for each source, with its name and its ids.
func (tx *Tx) execForKeys(statement string, keys []eventKey) error {
	bySource := map[SourceName][]string{}
	for _, key := range keys {
		bySource[key.source] = append(bySource[key.source], key.id)
	}
	for source, ids := range bySource {
		if _, err := tx.exec(statement, source, asJSON[[]string]{&ids}); err != nil {
			return err
		}
	}
	return nil
}
