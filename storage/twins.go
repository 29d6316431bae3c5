package storage

import (
	"maps"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// A cloud logs each machine that it refuses, and the scheduler that asked for the machine reports the same refusal
// under an id of its own. So two such events are told to be one by their incident, their region and their time.

// Feed says who told of a cloud's refusal. It is empty for an event that nobody else tells of.
type Feed string

// The feeds.
const (
	FromScheduler Feed = "scheduler"
	FromCloudLog  Feed = "cloud-log"
)

// minute counts from the Unix epoch.
type minute int64

func minuteOf(millis int64) minute { return minute(millis / time.Minute.Milliseconds()) }

// twinOf says which feed may have an event's twin, and in which minutes.
func (f Feed) twinOf(at minute) (other Feed, first, last minute) {
	const (
		lag  = 5 // a scheduler learns of a refusal only when it next looks at the machine
		skew = 1 // between the two clocks
	)
	if f == FromScheduler {
		return FromCloudLog, at - lag, at + skew
	}
	return FromScheduler, at - skew, at + lag
}

// feedKey names the events that one feed has added to an incident in one region.
type feedKey struct {
	incident IncidentID
	region   quota.Region
	feed     Feed
}

// pairing finds the twins of one batch of events. It holds how many events of each minute still lack a twin.
type pairing struct {
	tx      *Tx
	single  map[feedKey]map[minute]int64 // as far as they have been read
	changes map[feedKey]map[minute]int64
}

// hasTwin reports whether the other feed has told of an event already. Each event is the twin of one other at most.
func (p *pairing) hasTwin(incident IncidentID, e Event) (bool, error) {
	if e.Feed == "" {
		return false, nil
	}
	at := minuteOf(p.tx.timeOf(e))
	other, first, last := e.Feed.twinOf(at)
	theirs := feedKey{incident, e.Region, other}
	single, err := p.singleOf(theirs)
	if err != nil {
		return false, err
	}
	for m := first; m <= last; m++ {
		if single[m]+p.changes[theirs][m] > 0 {
			p.change(theirs, m, -1)
			return true, nil
		}
	}
	p.change(feedKey{incident, e.Region, e.Feed}, at, 1)
	return false, nil
}

func (p *pairing) singleOf(key feedKey) (map[minute]int64, error) {
	if single, read := p.single[key]; read {
		return single, nil
	}
	type row struct {
		at     minute
		events int64
	}
	rows, err := collect(p.tx, func(r *row) []any { return []any{&r.at, &r.events} },
		`SELECT at_minute, events FROM unpaired WHERE incident = $1 AND region = $2 AND feed = $3`, key.incident, key.region, key.feed)
	if err != nil {
		return nil, err
	}
	if p.single == nil {
		p.single = map[feedKey]map[minute]int64{}
		p.changes = map[feedKey]map[minute]int64{}
	}
	p.single[key] = map[minute]int64{}
	for _, r := range rows {
		p.single[key][r.at] = r.events
	}
	return p.single[key], nil
}

func (p *pairing) change(key feedKey, at minute, by int64) {
	if p.changes[key] == nil {
		p.changes[key] = map[minute]int64{}
	}
	p.changes[key][at] += by
}

// save stores what the batch has changed, and forgets the events whose twin is no longer to be expected.
func (p *pairing) save() error {
	const patience = 24 * time.Hour
	if len(p.changes) == 0 {
		return nil
	}
	for key, changes := range p.changes {
		for _, at := range slices.Sorted(maps.Keys(changes)) {
			_, err := p.tx.exec(`INSERT INTO unpaired (incident, region, feed, at_minute, events) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (incident, region, feed, at_minute) DO UPDATE SET events = unpaired.events + excluded.events`,
				key.incident, key.region, key.feed, at, changes[at])
			if err != nil {
				return err
			}
		}
	}
	_, err := p.tx.exec(`DELETE FROM unpaired WHERE events = 0 OR at_minute < $1`, minuteOf(p.tx.Now.Add(-patience).UnixMilli()))
	return err
}
