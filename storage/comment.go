package storage

import "time"

// Comment is a question or a remark on a request. It is no Step, since it changes no value and no state.
type Comment struct {
	At       time.Time
	Person   Person
	Revision int
	Text     string
}

// AddComment stores a comment on a request that was read in this transaction, and queues the telling of it.
func (tx *Tx) AddComment(r Request, by Person, text string) error {
	_, err := tx.exec(`INSERT INTO comments (request, number, at, person, revision, body) VALUES ($1, $2, $3, $4, $5, $6)`,
		r.ID, len(r.Comments)+1, tx.Now.UnixMilli(), by, r.Revision.Number, text)
	if err != nil {
		return err
	}
	return tx.touch(r.ID.Record())
}

func (tx *Tx) comments(id RequestID) ([]Comment, error) {
	return collect(tx, func(c *Comment) []any { return []any{moment{&c.At}, &c.Person, &c.Revision, &c.Text} },
		`SELECT at, person, revision, body FROM comments WHERE request = $1 ORDER BY number`, id)
}
