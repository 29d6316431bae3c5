package storage

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/secret"
)

// IncidentID is written as I1, I2 and so on.
type IncidentID int64

func (id IncidentID) String() string { return fmt.Sprintf("I%d", int64(id)) }

func (id IncidentID) record() Record { return Record{IncidentRecord, int64(id)} }

// Topic is what an incident is about. Events with one topic share an incident, whatever their region.
type Topic struct {
	Source   SourceName
	Scope    quota.Scope // a project or namespace
	Owner    string      // of a Wait: its first job, or SeveralOwners. Of events: empty, or Unplaced
	Cause    quota.Cause // empty for text that was not recognised
	Resource quota.Resource
}

const onTopic = `source = $1 AND scope = $2 AND cause = $3 AND resource = $4 AND owner = $5`

// SeveralOwners marks the incident that takes in a namespace's further jobs, once many have one of their own.
const SeveralOwners = "*"

func (t Topic) with(more ...any) []any {
	return append([]any{t.Source, t.Scope, t.Cause, t.Resource, t.Owner}, more...)
}

// Mark tells a topic from another whose incident has had the same id, as before a backup was restored.
func (t Topic) Mark() Mark {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", t.with()))
	return Mark(hex.EncodeToString(digest[:8]))
}

// Incident is a run of events on one topic.
type Incident struct {
	ID IncidentID
	Topic
	Example         string // the first event's text
	FirstAt, LastAt time.Time
	WaitingSince    time.Time // zero unless it is of Waits
	ResolvedAt      time.Time
	MutedUntil      time.Time // zero unless it is muted now
	MutedBy         Person
	MutedScope      quota.Scope // set if it is muted along with all of a scope
	MuteReason      string
	Lines           []Line
}

// Line counts one subject's errors in one region.
type Line struct {
	Region  quota.Region
	Subject string
	Errors  int64
	LastAt  time.Time
	Outcome Outcome // of a Wait; empty while it lasts
}

// Errors is the number of distinct events.
func (i Incident) Errors() int64 {
	var sum int64
	for _, line := range i.Lines {
		sum += line.Errors
	}
	return sum
}

// Incident returns ErrNotFound for an unknown id.
func (tx *Tx) Incident(id IncidentID) (Incident, error) { return first(tx.incidents(`id = $1`, id)) }

// OpenIncidents lists those that have not resolved, oldest first.
func (tx *Tx) OpenIncidents() ([]Incident, error) { return tx.incidents(`resolved_at = 0`) }

// OpenIncidentsOf lists those of one source.
func (tx *Tx) OpenIncidentsOf(source SourceName) ([]Incident, error) {
	return tx.incidents(`resolved_at = 0 AND source = $1`, source)
}

// OpenWaits lists those that are of Waits.
func (tx *Tx) OpenWaits() ([]Incident, error) {
	return tx.incidents(`resolved_at = 0 AND waiting_since <> 0`)
}

func (tx *Tx) incidents(where string, args ...any) ([]Incident, error) {
	nowArg := "$" + strconv.Itoa(len(args)+1)
	incidents, err := collect(tx, func(i *Incident) []any {
		return []any{
			&i.ID, &i.Source, &i.Scope, &i.Owner, &i.Cause, &i.Resource, &i.Example,
			moment{&i.FirstAt}, moment{&i.LastAt}, moment{&i.WaitingSince}, moment{&i.ResolvedAt}, moment{&i.MutedUntil}, &i.MutedBy, &i.MuteReason,
		}
	}, `SELECT id, source, scope, owner, cause, resource, example, first_at, last_at, waiting_since, resolved_at, until_at, COALESCE(person, ''), COALESCE(reason, '')
		FROM incidents LEFT JOIN (SELECT * FROM mutes WHERE until_at > `+nowArg+`) AS muted USING (source, scope, owner, cause, resource)
		WHERE `+where+` ORDER BY id`, append(slices.Clip(args), tx.Now.UnixMilli())...)
	if err != nil || len(incidents) == 0 {
		return nil, err
	}
	lines, err := tx.linesOf(where, args...)
	if err != nil {
		return nil, err
	}
	mutes, err := tx.ScopeMutes()
	if err != nil {
		return nil, err
	}
	for i := range incidents {
		incidents[i].Example = secret.Mask(incidents[i].Example) // an earlier version stored it unmasked
		incidents[i].Lines = lines[incidents[i].ID]
		incidents[i].applyScopeMutes(mutes)
	}
	return incidents, nil
}

// linesOf reads the lines of all the incidents that meet a condition, in one query.
func (tx *Tx) linesOf(where string, args ...any) (map[IncidentID][]Line, error) {
	type row struct {
		Line
		of IncidentID
	}
	rows, err := collect(tx, func(r *row) []any {
		return []any{&r.of, &r.Region, &r.Subject, &r.Errors, moment{&r.LastAt}, &r.Outcome}
	},
		`SELECT incident, region, subject, errors, last_at, outcome FROM incident_lines
		WHERE incident IN (SELECT id FROM incidents WHERE `+where+`) ORDER BY incident, region, subject`, args...)
	lines := map[IncidentID][]Line{}
	for _, r := range rows {
		lines[r.of] = append(lines[r.of], r.Line)
	}
	return lines, err
}

// TellMute records that an incident's messages tell of its present mute, or of none, and reports whether that is new.
func (tx *Tx) TellMute(i Incident) (bool, error) {
	var until int64
	if !i.MutedUntil.IsZero() {
		until = i.MutedUntil.UnixMilli()
	}
	changed, err := tx.exec(`UPDATE incidents SET mute_told = $2 WHERE id = $1 AND mute_told <> $2`, i.ID, until)
	return changed > 0, err
}

// Mute silences a topic until a time, also if its incident resolves and comes back. A time that has come unmutes it.
func (tx *Tx) Mute(topic Topic, until time.Time, by Person, reason string) error {
	if _, err := tx.exec(`INSERT INTO mutes (source, scope, cause, resource, owner, until_at, person, reason) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (source, scope, owner, cause, resource) DO UPDATE SET until_at = $6, person = $7, reason = $8`, topic.with(until.UnixMilli(), by, reason)...); err != nil {
		return err
	}
	return tx.touchIncidents(`SELECT id FROM incidents WHERE `+onTopic+` AND resolved_at = 0`, topic.with()...)
}

// Each new count is an edit, which chats ration. The pause between two is a tenth of the message's age, up to this.
const longestPause = 30 * time.Second

// AgeIncidents brings counts up to date, resolves the incidents whose last event is older than quiet, and ends the
// mutes that have expired.
func (tx *Tx) AgeIncidents(quiet time.Duration) error {
	now := tx.Now.UnixMilli()
	if err := tx.touchIncidents(`UPDATE incidents SET stale = 0, counted_at = $1
		WHERE resolved_at = 0 AND stale = 1 AND (($1 - counted_at) * 10 >= $1 - first_at OR counted_at <= $2) RETURNING id`, now, now-longestPause.Milliseconds()); err != nil {
		return err
	}
	if _, err := tx.exec(`DELETE FROM holds WHERE until_at <= $1`, now); err != nil {
		return err
	}
	if err := tx.resolveQuiet(quiet); err != nil {
		return err
	}
	if err := tx.ageSummaries(); err != nil {
		return err
	}
	if err := tx.touchIncidents(`SELECT id FROM incidents JOIN mutes USING (source, scope, owner, cause, resource) WHERE resolved_at = 0 AND until_at <= $1`, now); err != nil {
		return err
	}
	if err := tx.wakeScopes(); err != nil {
		return err
	}
	_, err := tx.exec(`DELETE FROM mutes WHERE until_at <= $1`, now)
	return err
}

// resolveQuiet leaves an Unplaced incident open, since those whom it concerns have yet to hear of it.
func (tx *Tx) resolveQuiet(quiet time.Duration) error {
	ids, err := column[IncidentID](tx, `UPDATE incidents SET resolved_at = $1 WHERE resolved_at = 0 AND waiting_since = 0 AND last_at <= $2
		AND owner <> $3 AND id NOT IN (SELECT incident FROM holds) RETURNING id`, tx.Now.UnixMilli(), tx.Now.Add(-quiet).UnixMilli(), Unplaced)
	if err != nil || len(ids) == 0 {
		return err
	}
	if err := tx.forgetSuperseded(); err != nil {
		return err
	}
	return tx.touchEach(ids)
}

func (tx *Tx) touchIncidents(query string, args ...any) error {
	ids, err := column[IncidentID](tx, query, args...)
	if err != nil {
		return err
	}
	return tx.touchEach(ids)
}

func (tx *Tx) touchEach(ids []IncidentID) error {
	for _, id := range ids {
		if err := tx.touch(id.record()); err != nil {
			return err
		}
	}
	return nil
}
