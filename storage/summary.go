package storage

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// SummaryID names one message that lists many incidents with the same cause.
type SummaryID int64

// Name is that of its message.
func (id SummaryID) Name() string { return fmt.Sprintf("summary/%d", int64(id)) }

func (id SummaryID) record() Record { return Record{SummaryRecord, int64(id)} }

// Summary is what one destination is told of a cause that has hit many scopes.
type Summary struct {
	ID          SummaryID
	Destination Destination
	Incidents   []Incident // oldest first
}

// Listing is how an incident is told in one destination.
type Listing struct {
	Destination Destination
	Own         bool      // it has a message of its own
	Summary     SummaryID // 0 unless one lists it
}

// Listings returns an incident's.
func (tx *Tx) Listings(id IncidentID) ([]Listing, error) {
	return collect(tx, func(l *Listing) []any { return []any{&l.Destination, &l.Own, &l.Summary} },
		`SELECT destination, own, summary FROM listings WHERE incident = $1 ORDER BY destination`, id)
}

// AddListing stores one. An incident that has one there already keeps its own message and its summary, if it has those.
func (tx *Tx) AddListing(id IncidentID, l Listing) error {
	_, err := tx.exec(`INSERT INTO listings (incident, destination, own, summary) VALUES ($1, $2, $3, $4)
		ON CONFLICT (incident, destination) DO UPDATE SET summary = $4 WHERE listings.summary = 0`, id, l.Destination, l.Own, l.Summary)
	return err
}

// Unlist stops telling a destination of an incident. Its own messages there stay as they are, and its summary loses it.
func (tx *Tx) Unlist(id IncidentID, l Listing) error {
	if _, err := tx.exec(`DELETE FROM listings WHERE incident = $1 AND destination = $2`, id, l.Destination); err != nil {
		return err
	}
	_, err := tx.exec(`UPDATE messages SET dropped = TRUE WHERE destination = $1 AND (name = $2 OR name LIKE $3)`, l.Destination, id.String(), id.String()+"/%")
	if err != nil {
		return err
	}
	return tx.ReconsiderSummary(l.Summary)
}

// MessageOf names the message that tells of an incident in a destination: its own, or else its summary.
func (tx *Tx) MessageOf(id IncidentID, destination Destination) (string, error) {
	summary, err := first(column[SummaryID](tx, `SELECT summary FROM listings WHERE incident = $1 AND destination = $2 AND NOT own`, id, destination))
	if errors.Is(err, ErrNotFound) {
		return id.String(), nil
	}
	return summary.Name(), err
}

// Peer is another incident with the same source, cause and resource, which went on at the same time.
type Peer struct {
	ID           IncidentID
	Scope        quota.Scope
	Subject      string // of one of its lines
	WaitingSince time.Time
	// Only PeersListed sets these. Outdated says that the summary was begun before the period.
	Summary  SummaryID
	Outdated bool
}

// Peers picks the peers of an incident: those that began at most so long before it, and are not muted.
type Peers struct {
	Of     Incident
	Within time.Duration
}

const isPeer = `source = $1 AND cause = $2 AND resource = $3 AND incidents.id <> $4 AND first_at >= $5 AND (resolved_at = 0 OR resolved_at >= $6)
	AND (source, scope, owner, cause, resource) NOT IN (SELECT source, scope, owner, cause, resource FROM mutes)
	AND (source, scope) NOT IN (SELECT source, scope FROM mutes WHERE owner = '` + wholeScope + `')`

func (p Peers) with(more ...any) []any {
	i := p.Of
	return append([]any{i.Source, i.Cause, i.Resource, i.ID, i.FirstAt.Add(-p.Within).UnixMilli(), i.FirstAt.UnixMilli()}, more...)
}

const peerFields = `incidents.id, scope, COALESCE((SELECT min(subject) FROM incident_lines WHERE incident_lines.incident = incidents.id), ''), waiting_since`

func peerColumns(p *Peer) []any { return []any{&p.ID, &p.Scope, &p.Subject, moment{&p.WaitingSince}} }

// PeersAfter lists the first few whose id is above one.
func (tx *Tx) PeersAfter(p Peers, after IncidentID, most int) ([]Peer, error) {
	return collect(tx, peerColumns, `SELECT `+peerFields+` FROM incidents WHERE `+isPeer+` AND id > $7 ORDER BY id LIMIT $8`, p.with(after, most)...)
}

// PeersBefore lists the last few that are older.
func (tx *Tx) PeersBefore(p Peers, most int) ([]Peer, error) {
	return collect(tx, peerColumns, `SELECT `+peerFields+` FROM incidents WHERE `+isPeer+` AND id < $4 ORDER BY id DESC LIMIT $7`, p.with(most)...)
}

// PeersListed lists the latest few that a destination has been told of.
func (tx *Tx) PeersListed(p Peers, destination Destination, most int) ([]Peer, error) {
	columns := func(p *Peer) []any { return append(peerColumns(p), &p.Summary, &p.Outdated) }
	return collect(tx, columns, `SELECT `+peerFields+`, summary, EXISTS (SELECT 1 FROM summaries WHERE summaries.id = summary AND begun_at < $5)
		FROM listings CROSS JOIN incidents WHERE incidents.id = incident AND destination = $7 AND `+isPeer+` ORDER BY incident DESC LIMIT $8`,
		p.with(destination, most)...)
}

// CausesListed gives the causes of the other open incidents of an incident's scope that a destination has been told of.
func (tx *Tx) CausesListed(i Incident, destination Destination) ([]quota.Cause, error) {
	return column[quota.Cause](tx, `SELECT cause FROM incidents JOIN listings ON incident = incidents.id
		WHERE resolved_at = 0 AND source = $1 AND scope = $2 AND incidents.id <> $3 AND destination = $4`, i.Source, i.Scope, i.ID, destination)
}

// PeersProposedFor counts the requests that the bot has made for them.
func (tx *Tx) PeersProposedFor(p Peers) (int, error) {
	return first(column[int](tx, `SELECT count(*) FROM requests CROSS JOIN (SELECT id FROM incidents WHERE `+isPeer+`) AS peers WHERE peers.id = incident`, p.with()...))
}

// BeginSummary makes one that lists some incidents.
func (tx *Tx) BeginSummary(destination Destination, incidents []IncidentID) (SummaryID, error) {
	number, err := tx.next("summary")
	if err != nil {
		return 0, err
	}
	id := SummaryID(number)
	_, err = tx.exec(`INSERT INTO summaries (id, destination, begun_at, counted_at) VALUES ($1, $2, $3, $3)`, id, destination, tx.Now.UnixMilli())
	if err != nil {
		return 0, err
	}
	for _, incident := range incidents {
		if err := tx.AddListing(incident, Listing{Destination: destination, Summary: id}); err != nil {
			return 0, err
		}
	}
	return id, tx.touch(id.record())
}

// Summary returns ErrNotFound for an unknown id.
func (tx *Tx) Summary(id SummaryID) (Summary, error) {
	destination, err := first(column[Destination](tx, `SELECT destination FROM summaries WHERE id = $1`, id))
	if err != nil {
		return Summary{}, err
	}
	incidents, err := tx.incidents(`id IN (SELECT incident FROM listings WHERE summary = $1)`, id)
	return Summary{ID: id, Destination: destination, Incidents: incidents}, err
}

// AmongFirst reports whether an incident is one of a summary's first few.
func (tx *Tx) AmongFirst(few int, summary SummaryID, id IncidentID) (bool, error) {
	ids, err := column[IncidentID](tx, `SELECT incident FROM listings WHERE summary = $1 ORDER BY incident LIMIT $2`, summary, few)
	return slices.Contains(ids, id), err
}

// ReconsiderSummary has its message brought up to date, at the pace of an incident's counts.
func (tx *Tx) ReconsiderSummary(id SummaryID) error {
	_, err := tx.exec(`UPDATE summaries SET stale = 1 WHERE id = $1 AND stale = 0`, id)
	return err
}

func (tx *Tx) ageSummaries() error {
	ids, err := column[SummaryID](tx, `UPDATE summaries SET stale = 0, counted_at = $1
		WHERE stale = 1 AND (($1 - counted_at) * 10 >= $1 - begun_at OR counted_at <= $2) RETURNING id`,
		tx.Now.UnixMilli(), tx.Now.Add(-longestPause).UnixMilli())
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := tx.touch(id.record()); err != nil {
			return err
		}
	}
	return nil
}

// priorityOf puts the job of an incident last if many with its cause are waiting for theirs, so that a storm holds up
// no other alert. River takes 1 first.
func (tx *Tx) priorityOf(r Record) (int, error) {
	const usual, last, many = 1, 2, 10
	if r.Of != IncidentRecord {
		return usual, nil
	}
	waiting, err := column[int64](tx, `SELECT record FROM work CROSS JOIN incidents WHERE id = record AND kind = $1 AND wanted > delivered
		AND (source, cause, resource) = (SELECT source, cause, resource FROM incidents WHERE id = $2) LIMIT $3`, r.Of, r.ID, many)
	if len(waiting) == many {
		return last, err
	}
	return usual, err
}
