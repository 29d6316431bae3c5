package storage

import (
	"encoding/json"
	"errors"

	"github.com/quotabot/quotabot/quota"
)

// Speaker is one person in one thread. A place without threads counts as one.
type Speaker struct {
	Destination Destination
	Thread      ChatID
	Person      Person
}

// Talk returns what was last stored for a speaker, which is empty if nothing was.
func (tx *Tx) Talk(s Speaker) (json.RawMessage, error) {
	body, err := first(column[string](tx, `SELECT body FROM talks WHERE destination = $1 AND thread = $2 AND person = $3`, s.Destination, s.Thread, s.Person))
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return json.RawMessage(body), err
}

// SetTalk belongs in the transaction that stores the answer, so that nothing is remembered which was not said.
func (tx *Tx) SetTalk(s Speaker, body json.RawMessage) error {
	_, err := tx.exec(`INSERT INTO talks (destination, thread, person, at, body) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (destination, thread, person) DO UPDATE SET at = $4, body = $5`, s.Destination, s.Thread, s.Person, tx.Now.UnixMilli(), string(body))
	return err
}

// TalksOfOthers returns what was last stored for everyone else in a speaker's thread.
func (tx *Tx) TalksOfOthers(s Speaker) ([]string, error) {
	return column[string](tx, `SELECT body FROM talks WHERE destination = $1 AND thread = $2 AND person <> $3`, s.Destination, s.Thread, s.Person)
}

// IsInThread reports whether a thread starts with a message of the bot's, or has one, be it still unsent.
func (tx *Tx) IsInThread(destination Destination, thread ChatID) (bool, error) {
	ids, err := column[int64](tx, `SELECT id FROM messages WHERE root = $2 AND destination = $1 LIMIT 1`, destination, thread)
	return len(ids) > 0, err
}

// NamesInThread lists the names of the bot's messages in a thread, oldest first.
func (tx *Tx) NamesInThread(destination Destination, thread ChatID) ([]string, error) {
	return column[string](tx, `SELECT name FROM messages WHERE root = $2 AND destination = $1 ORDER BY id`, destination, thread)
}

// Claim is a scope that someone has said is theirs.
type Claim struct {
	Source SourceName
	Scope  quota.Scope
}

// Claims lists a person's.
func (tx *Tx) Claims(p Person) ([]Claim, error) {
	return collect(tx, func(c *Claim) []any { return []any{&c.Source, &c.Scope} },
		`SELECT source, scope FROM claims WHERE person = $1 ORDER BY source, scope`, p)
}

// SetClaims replaces a person's.
func (tx *Tx) SetClaims(p Person, claims []Claim) error {
	if _, err := tx.exec(`DELETE FROM claims WHERE person = $1`, p); err != nil {
		return err
	}
	for _, c := range claims {
		if _, err := tx.exec(`INSERT INTO claims (person, source, scope) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, p, c.Source, c.Scope); err != nil {
			return err
		}
	}
	return nil
}

// ForgetTalks forgets every thread of a destination.
func (tx *Tx) ForgetTalks(destination Destination) error {
	_, err := tx.exec(`DELETE FROM talks WHERE destination = $1`, destination)
	return err
}
