package storage

import "slices"

// SetAlertDestinations notes where alerts go. Wherever they went before and no longer do, it drops the messages that
// nobody asked for there. It returns the destinations in which some of those were still to be sent.
func (tx *Tx) SetAlertDestinations(now []Destination) (givenUp []Destination, _ error) {
	before, err := column[Destination](tx, `DELETE FROM alert_destinations RETURNING destination`)
	if err != nil {
		return nil, err
	}
	for _, d := range now {
		if _, err := tx.exec(`INSERT INTO alert_destinations (destination) VALUES ($1) ON CONFLICT DO NOTHING`, d); err != nil {
			return nil, err
		}
	}
	for _, d := range before {
		if slices.Contains(now, d) {
			continue
		}
		threads, err := tx.dropUnasked(d)
		if err != nil {
			return nil, err
		}
		if threads > 0 {
			givenUp = append(givenUp, d)
		}
	}
	return givenUp, nil
}

// dropUnasked returns how many threads had something left to send.
func (tx *Tx) dropUnasked(d Destination) (int, error) {
	const answers = `SELECT id FROM messages WHERE destination = $1 AND (place LIKE '%"answers":%' OR place LIKE '%"only":%')`
	const unasked = `destination = $1 AND id NOT IN (` + answers + `) AND thread NOT IN (` + answers + `)`
	threads, err := column[int64](tx, `SELECT DISTINCT thread FROM messages WHERE `+unasked+` AND `+unsent, d)
	if err != nil {
		return 0, err
	}
	// An audit tells only what is new since its last message. Without its cursor, the next one tells everything again.
	_, err = tx.exec(`DELETE FROM cursors WHERE name LIKE 'audit/%' AND EXISTS
		(SELECT 1 FROM messages WHERE destination = $1 AND `+unsent+` AND messages.name LIKE cursors.name || '/%')`, d)
	if err != nil {
		return 0, err
	}
	if _, err := tx.exec(`UPDATE messages SET dropped = TRUE WHERE `+unasked, d); err != nil {
		return 0, err
	}
	if _, err := tx.exec(`DELETE FROM listings WHERE destination = $1`, d); err != nil {
		return 0, err
	}
	return len(threads), tx.countGivenUp(len(threads))
}

// RetryThreads ends the wait of every thread that has failed. It also takes up again those that were given up,
// if their incident or request is still open.
func (tx *Tx) RetryThreads() error {
	type thread struct {
		id          int64
		destination Destination
	}
	threads, err := collect(tx, func(t *thread) []any { return []any{&t.id, &t.destination} },
		`SELECT DISTINCT thread, destination FROM messages WHERE `+unsent+`
		AND (name IN (SELECT 'I' || id FROM incidents WHERE resolved_at = 0) OR name IN (SELECT 'R' || request FROM targets)
		OR name IN (SELECT 'summary/' || summary FROM listings JOIN incidents ON incidents.id = incident WHERE resolved_at = 0))`)
	if err != nil {
		return err
	}
	for _, t := range threads {
		if err := tx.touch(Record{threadKind(t.destination.Chat()), t.id}); err != nil {
			return err
		}
	}
	if _, err := tx.exec(`UPDATE work SET sweep_after = 0 WHERE wanted > delivered AND failures > 0 AND kind LIKE 'thread%'`); err != nil {
		return err
	}
	return tx.Sweep()
}

// ShowIncident queues a refresh of an incident's messages.
func (tx *Tx) ShowIncident(id IncidentID) error { return tx.touch(id.record()) }

// ShowRequest queues a refresh of a request's cards.
func (tx *Tx) ShowRequest(id RequestID) error { return tx.touch(id.Record()) }

// ShowMissingCards queues those of an incident's open requests that have no card in a place where it is told.
func (tx *Tx) ShowMissingCards(incident IncidentID) error {
	ids, err := column[RequestID](tx, `SELECT id FROM requests WHERE incident = $1 AND state IN ($2, $3, $4, $5)
		AND EXISTS (SELECT 1 FROM listings WHERE listings.incident = $1
			AND destination NOT IN (SELECT destination FROM messages WHERE name = 'R' || requests.id AND NOT dropped))`,
		incident, Proposed, Approved, Opened, Failed)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := tx.ShowRequest(id); err != nil {
			return err
		}
	}
	return nil
}
