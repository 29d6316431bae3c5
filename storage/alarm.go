package storage

import "time"

// Alarm is the state of an event that a monitor sends once, and not for each error.
type Alarm string

// The states. A firing alarm keeps its incident open, however quiet that is.
const (
	Firing  Alarm = "firing"
	Cleared Alarm = "cleared"
)

// longestHold is for an alarm whose end never comes. Alertmanager repeats one every 4 hours by default.
const longestHold = 5 * time.Hour

func (tx *Tx) hold(id IncidentID, e Event) error {
	_, err := tx.exec(`INSERT INTO holds (source, id, incident, until_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (source, id) DO UPDATE SET incident = $3, until_at = $4`, e.Topic.Source, e.ID, id, tx.Now.Add(longestHold).UnixMilli())
	return err
}

// holdUntil moves an alarm's hold, if it has one. Its trouble has then lasted until now.
func (tx *Tx) holdUntil(e Event, until time.Time) (held bool, _ error) {
	ids, err := column[IncidentID](tx, `UPDATE holds SET until_at = $3 WHERE source = $1 AND id = $2 AND until_at > $4 RETURNING incident`, e.Topic.Source, e.ID, until.UnixMilli(), tx.Now.UnixMilli())
	if err != nil {
		return false, err
	}
	for _, id := range ids {
		if err := tx.Reconsider(id); err != nil {
			return false, err
		}
	}
	return len(ids) > 0, nil
}

const clearedMark = "/cleared"

// clear keeps a note, since a monitor's replica may still send the alarm as firing.
func (tx *Tx) clear(e Event) error {
	if _, err := tx.holdUntil(e, tx.Now); err != nil {
		return err
	}
	_, err := tx.log(e.Topic.Source, []*Event{{ID: e.ID + clearedMark}})
	return err
}

// fires is true for an alarm that is new, or whose hold has lapsed, and false for one that is held or has been cleared.
func (tx *Tx) fires(e Event) (bool, error) {
	held, err := tx.holdUntil(e, tx.Now.Add(longestHold))
	if err != nil {
		return false, err
	}
	cleared, err := tx.logs(e.Topic.Source, e.ID+clearedMark)
	if err != nil {
		return false, err
	}
	return !held && !cleared, nil
}
