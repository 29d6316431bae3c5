package storage

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
)

// idIndex knows which events are repeats. Writing ids in no order to event_ids would cost a page of the disk for each,
// so the latest stay in memory, and are filed there in order, a few with each later batch. The batches on disk have
// them all, so whenever the memory may be wrong, they are filed from there and it starts empty.
type idIndex struct {
	together int // how many are filed in one order, if not filedTogether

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

// eventKey is one column, so that PostgreSQL's plans do not hang on how rare it believes a source to be.
type eventKey string

func keyOf(source SourceName, id string) eventKey {
	return eventKey(string(source) + "/" + storable(id))
}

// batchHead is of the latest batch. Its stamp shows a rollback, and another process's writing.
type batchHead struct{ number, stamp, filedTo int64 }

func newStamp() int64 { return rand.Int64() } //nolint:gosec // it only has to differ from the last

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
		if err := index.fileAll(tx, head); err != nil {
			return err
		}
	}
	return use(index)
}

func (index *idIndex) fileAll(tx *Tx, head batchHead) error {
	if head.filedTo < head.number {
		keys, err := tx.batchKeys(`SELECT source, body FROM event_batches WHERE number > $1`, head.filedTo)
		if err != nil {
			return err
		}
		slices.Sort(keys)
		if err := tx.file(keys); err != nil {
			return err
		}
		head.stamp = newStamp()
		head.filedTo = head.number
		_, err = tx.exec(`UPDATE event_batches SET stamp = $2, filed_to = number WHERE number = $1`, head.number, head.stamp)
		if err != nil {
			return err
		}
	}
	index.head = head
	index.unfiled = map[eventKey]bool{}
	index.fresh = nil
	index.filing = nil
	return nil
}

// seen returns those of some keys that are stored.
func (index *idIndex) seen(tx *Tx, keys []eventKey) (map[eventKey]bool, error) {
	filed, err := column[eventKey](tx, `SELECT value FROM `+tx.listed()+` WHERE (SELECT true FROM event_ids WHERE event = value)`, asJSON[[]eventKey]{&keys})
	if err != nil {
		return nil, err
	}
	seen := make(map[eventKey]bool, len(keys))
	for _, key := range filed {
		seen[key] = true
	}
	for _, key := range keys {
		if index.unfiled[key] {
			seen[key] = true
		}
	}
	return seen, nil
}

// add notes a new batch, files twice as many older ids, and returns the head that the batch must be stored with.
func (index *idIndex) add(tx *Tx, batch []eventKey) (batchHead, error) {
	index.head.number++
	index.head.stamp = newStamp()
	index.fresh = append(index.fresh, batch...)
	for _, key := range batch {
		index.unfiled[key] = true
	}
	// Replicas file at once, or each would have to read the others' batches.
	enough := tx.store.postgres || len(index.fresh) >= cmp.Or(index.together, filedTogether)
	if enough && len(index.filing) == 0 {
		index.filing = index.fresh
		index.filingTo = index.head.number
		index.fresh = nil
		slices.Sort(index.filing)
	}
	due := index.filing[:min(len(index.filing), 2*len(batch))]
	for _, key := range due {
		delete(index.unfiled, key)
	}
	index.filing = index.filing[len(due):]
	if len(due) > 0 && len(index.filing) == 0 {
		index.head.filedTo = index.filingTo
	}
	return index.head, tx.file(due)
}

func (tx *Tx) file(keys []eventKey) error {
	if len(keys) == 0 {
		return nil
	}
	_, err := tx.exec(`INSERT INTO event_ids (event) SELECT value FROM `+tx.listed()+` WHERE true ON CONFLICT DO NOTHING`, asJSON[[]eventKey]{&keys})
	return err
}

// listed is a table whose column "value" has the texts in the JSON list $1.
func (tx *Tx) listed() string {
	if tx.store.postgres {
		return `json_array_elements_text($1::text::json)`
	}
	return `json_each($1)`
}
