package storage

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// Event is one report of an error, and what was read from it.
type Event struct {
	ID      string
	Subject string
	Text    string
	Topic   Topic
	Region  quota.Region
	Limit   *quota.Amount
	At      time.Time // when it happened, if that was before it came
	Alarm   Alarm
	Feed    Feed
}

// AddEvents stores events and counts them into their incidents. It returns how many were new: a repeated id counts once.
func (tx *Tx) AddEvents(events []Event) (added int, err error) {
	counts, err := tx.AddBatches([][]Event{events})
	return first(counts, err)
}

// AddBatches is AddEvents for each of several batches, for the cost of one.
func (tx *Tx) AddBatches(batches [][]Event) ([]int, error) {
	added, err := tx.addEach(slices.Concat(batches...))
	if err != nil {
		return nil, err
	}
	counts := make([]int, len(batches))
	for i, batch := range batches {
		for _, isNew := range added[:len(batch)] {
			if isNew {
				counts[i]++
			}
		}
		added = added[len(batch):]
	}
	return counts, nil
}

// addEach says of each event whether it has added to its incident.
func (tx *Tx) addEach(events []Event) ([]bool, error) {
	isNew, err := tx.logAll(events)
	if err != nil {
		return nil, err
	}
	added := make([]bool, len(events))
	spans := map[Topic]*span{}
	tallies := map[lineKey]*lineTally{}
	var order []lineKey
	twins := pairing{tx: tx}
	for i, e := range events {
		counts, err := tx.counts(e, isNew[i])
		if err != nil {
			return nil, err
		}
		if !counts {
			continue
		}
		at := tx.timeOf(e)
		s := spans[e.Topic]
		if s == nil {
			incident, err := tx.continueIncident(e)
			if err != nil {
				return nil, err
			}
			s = &span{incident: incident, first: at, last: at}
			spans[e.Topic] = s
		}
		if e.Alarm == Firing {
			if err := tx.hold(s.incident, e); err != nil {
				return nil, err
			}
		}
		s.first = min(s.first, at)
		s.last = max(s.last, at)
		key := lineKey{s.incident, e.Region, e.Subject}
		if tallies[key] == nil {
			tallies[key] = newTally(e)
			order = append(order, key)
		}
		isTwin, err := twins.hasTwin(s.incident, e)
		if err != nil {
			return nil, err
		}
		if !isTwin {
			tallies[key].errors++
		}
		tallies[key].note(at, e.Limit) // a twin too, since only one of the two names the pool
		added[i] = true
	}
	for _, s := range spans {
		if err := tx.widen(*s); err != nil {
			return nil, err
		}
	}
	for _, key := range order {
		if err := tx.addToLine(key, tallies[key]); err != nil {
			return nil, err
		}
	}
	return added, twins.save()
}

// counts notes an alarm's new state, and reports whether an event adds to its incident.
func (tx *Tx) counts(e Event, isNew bool) (bool, error) {
	switch e.Alarm {
	case Cleared:
		return false, tx.clear(e)
	case Firing:
		return tx.fires(e)
	default:
		return isNew, nil
	}
}

// lineKey names one Line of an incident.
type lineKey struct {
	incident IncidentID
	region   quota.Region
	subject  string
}

// lineTally is what a batch of events adds to a Line.
type lineTally struct {
	errors           int64
	limit            *quota.Amount
	statedAt, lastAt int64
	example          string
}

// newTally keeps the text of an event that is to be given its scope later.
func newTally(e Event) *lineTally {
	if e.Topic.Owner == Unplaced {
		return &lineTally{example: e.Text}
	}
	return &lineTally{}
}

func (t *lineTally) note(at int64, limit *quota.Amount) {
	t.lastAt = max(t.lastAt, at)
	if limit != nil && at >= t.statedAt {
		t.limit = limit
		t.statedAt = at
	}
}

func (tx *Tx) addToLine(key lineKey, t *lineTally) error {
	_, err := tx.exec(`INSERT INTO incident_lines (incident, region, subject, errors, stated_limit, stated_at, last_at, example) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (incident, region, subject) DO UPDATE SET errors = incident_lines.errors + excluded.errors,
			last_at = CASE WHEN excluded.last_at < incident_lines.last_at THEN incident_lines.last_at ELSE excluded.last_at END,
			stated_limit = CASE WHEN excluded.stated_at < incident_lines.stated_at THEN incident_lines.stated_limit ELSE excluded.stated_limit END,
			stated_at = CASE WHEN excluded.stated_at < incident_lines.stated_at THEN incident_lines.stated_at ELSE excluded.stated_at END`,
		key.incident, key.region, key.subject, t.errors, t.limit, t.statedAt, t.lastAt, t.example)
	return err
}

// logAll says of each event whether it was new. The end of an alarm is left to clear.
func (tx *Tx) logAll(events []Event) ([]bool, error) {
	positions := map[SourceName][]int{}
	for i, e := range events {
		if e.Alarm != Cleared {
			positions[e.Topic.Source] = append(positions[e.Topic.Source], i)
		}
	}
	isNew := make([]bool, len(events))
	for _, source := range slices.Sorted(maps.Keys(positions)) {
		own := positions[source]
		batch := make([]*Event, len(own))
		for n, i := range own {
			batch[n] = &events[i]
		}
		were, err := tx.log(source, batch)
		if err != nil {
			return nil, err
		}
		for n, i := range own {
			isNew[i] = were[n]
		}
	}
	return isNew, nil
}

// timeOf allows for a sender whose clock is ahead.
func (tx *Tx) timeOf(e Event) int64 {
	if e.At.IsZero() || e.At.After(tx.Now) {
		return tx.Now.UnixMilli()
	}
	return max(e.At.UnixMilli(), 1)
}

// span is when some events of an incident happened.
type span struct {
	incident    IncidentID
	first, last int64
}

func (tx *Tx) widen(s span) error {
	_, err := tx.exec(`UPDATE incidents SET first_at = CASE WHEN first_at < $2 THEN first_at ELSE $2 END,
		last_at = CASE WHEN last_at > $3 THEN last_at ELSE $3 END WHERE id = $1`, s.incident, s.first, s.last)
	return err
}

// continueIncident finds the open incident on an event's topic, or opens one. Only a new one is told of at once;
// AgeIncidents paces the rest.
func (tx *Tx) continueIncident(e Event) (IncidentID, error) {
	id, err := first(column[int64](tx, `UPDATE incidents SET stale = 1 WHERE `+onTopic+` AND resolved_at = 0 RETURNING id`, e.Topic.with()...))
	if !errors.Is(err, ErrNotFound) {
		return IncidentID(id), err
	}
	id, err = tx.next("incident")
	if err != nil {
		return 0, err
	}
	_, err = tx.exec(`INSERT INTO incidents (source, scope, cause, resource, owner, id, example, first_at, last_at, counted_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8, $9)`, e.Topic.with(id, e.Text, tx.timeOf(e), tx.Now.UnixMilli())...)
	if err != nil {
		return 0, err
	}
	return IncidentID(id), tx.touch(IncidentID(id).record())
}
