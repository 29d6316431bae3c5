package storage

import "slices"

// An incident is blind while its source cannot be read. It is told all the same, and told again once the source is back.

// Unplaced is the Owner of a topic whose events came while their source could not say whose they are.
const Unplaced = "?"

// SetBlind notes whether an incident's message lacks what only its source can add.
func (tx *Tx) SetBlind(id IncidentID, blind bool) error {
	flag := 0
	if blind {
		flag = 1
	}
	_, err := tx.exec(`UPDATE incidents SET blind = $2 WHERE id = $1 AND blind <> $2`, id, flag)
	return err
}

// BlindSources lists those that have a blind incident, as an Unplaced one always is.
func (tx *Tx) BlindSources() ([]SourceName, error) {
	return column[SourceName](tx, `SELECT source FROM incidents WHERE blind = 1
		UNION SELECT source FROM incidents WHERE resolved_at = 0 AND owner = $1`, Unplaced)
}

// LookAgain has the messages of a source's blind incidents brought up to date.
func (tx *Tx) LookAgain(source SourceName) error {
	return tx.touchIncidents(`UPDATE incidents SET blind = 0 WHERE source = $1 AND (blind = 1 OR resolved_at = 0 AND owner = $2) RETURNING id`, source, Unplaced)
}

// UnplacedLine is a line of an Unplaced incident.
type UnplacedLine struct {
	Line
	Text  string // of its first event
	Topic Topic  // where it belongs, for PlaceLines
}

// UnplacedLines lists them in a fixed order.
func (tx *Tx) UnplacedLines(id IncidentID) ([]UnplacedLine, error) {
	return collect(tx, func(l *UnplacedLine) []any { return []any{&l.Region, &l.Subject, moment{&l.LastAt}, &l.Text} },
		`SELECT region, subject, last_at, example FROM incident_lines WHERE incident = $1 ORDER BY region, subject`, id)
}

// PlaceLines gives an Unplaced incident's lines their topics. If they are all of one new topic, the incident takes that
// on, and keeps its message. Otherwise each moves to the incident on its topic, and this one is closed. If lines have been
// added or placed since they were read, it only has the incident looked at again.
func (tx *Tx) PlaceLines(from Incident, lines []UnplacedLine) error {
	if err := tx.touch(from.ID.record()); err != nil {
		return err
	}
	present, err := first(column[int](tx, `SELECT count(*) FROM incident_lines JOIN incidents ON id = incident WHERE id = $1 AND owner = $2`, from.ID, Unplaced))
	if err != nil || present != len(lines) || present == 0 {
		return err
	}
	adopted, err := tx.adoptTopic(from, lines)
	if err != nil || adopted {
		return err
	}
	targets := map[Topic]IncidentID{}
	for _, line := range lines {
		if targets[line.Topic] == 0 {
			targets[line.Topic], err = tx.continueIncident(Event{Topic: line.Topic, Text: line.Text, At: line.LastAt})
			if err != nil {
				return err
			}
			if err := tx.passMuteOn(from, line.Topic); err != nil {
				return err
			}
		}
		if err := tx.moveLine(from, line, targets[line.Topic]); err != nil {
			return err
		}
	}
	if _, err := tx.exec(`UPDATE holds SET incident = $2 WHERE incident = $1`, from.ID, targets[lines[0].Topic]); err != nil {
		return err
	}
	_, err = tx.exec(`UPDATE incidents SET resolved_at = $2, blind = 0 WHERE id = $1`, from.ID, tx.Now.UnixMilli())
	return err
}

// adoptTopic reports whether the incident could take on the topic of its lines. A mute stays with it.
func (tx *Tx) adoptTopic(from Incident, lines []UnplacedLine) (bool, error) {
	topic := lines[0].Topic
	if slices.ContainsFunc(lines, func(l UnplacedLine) bool { return l.Topic != topic }) {
		return false, nil
	}
	changed, err := tx.exec(`UPDATE incidents SET scope = $2, resource = $4, owner = $5 WHERE id = $6
		AND NOT EXISTS (SELECT 1 FROM incidents WHERE `+onTopic+` AND resolved_at = 0)`, topic.with(from.ID)...)
	if err != nil || changed == 0 {
		return false, err
	}
	return true, tx.passMuteOn(from, topic)
}

func (tx *Tx) passMuteOn(from Incident, to Topic) error {
	if from.MutedUntil.IsZero() {
		return nil
	}
	return tx.Mute(to, from.MutedUntil, from.MutedBy, from.MuteReason)
}

func (tx *Tx) moveLine(from Incident, line UnplacedLine, to IncidentID) error {
	tally, err := first(collect(tx, func(t *lineTally) []any { return []any{&t.errors, &t.limit, &t.statedAt, &t.lastAt} },
		`DELETE FROM incident_lines WHERE incident = $1 AND region = $2 AND subject = $3 RETURNING errors, stated_limit, stated_at, last_at`,
		from.ID, line.Region, line.Subject))
	if err != nil {
		return err
	}
	if err := tx.addToLine(lineKey{to, line.Region, line.Subject}, &tally); err != nil {
		return err
	}
	return tx.widen(span{incident: to, first: from.FirstAt.UnixMilli(), last: tally.lastAt})
}
