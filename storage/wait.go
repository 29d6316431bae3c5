package storage

import (
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// Outcome is how a job's wait came to an end.
type Outcome string

// The outcomes.
const (
	JobStarted   Outcome = "started"
	JobUnclear   Outcome = "unclear" // it has got past its wall, but a doubt keeps it from being called started
	JobEnded     Outcome = "ended"
	JobGone      Outcome = "gone"
	JobWithdrawn Outcome = "withdrawn" // it has been suspended or scaled down, or its run is over
	JobLeft      Outcome = "left"      // it has ended or been removed
	JobReleased  Outcome = "released"
	GroupServed  Outcome = "served"
	OtherCause   Outcome = "other-cause" // it still waits, and another incident has it
	Unwatched    Outcome = "unwatched"   // its source is no longer read live
)

// Unexplained is the cause of a wait in which nothing is known to be in the way.
const Unexplained quota.Cause = "unexplained"

// Waiting lists the lines whose job still waits.
func (i Incident) Waiting() []Line {
	return slices.DeleteFunc(slices.Clone(i.Lines), func(l Line) bool { return l.Outcome != "" })
}

// Wait is a job that a source shows to be stuck. Its incident lasts as long as it does, however quiet it is.
type Wait struct {
	Topic
	Subject string
	Since   time.Time
}

// AddWait opens the incident on a wait's topic, or joins it.
func (tx *Tx) AddWait(w Wait) error {
	id, err := tx.continueIncident(Event{Topic: w.Topic})
	if err != nil {
		return err
	}
	_, err = tx.exec(`UPDATE incidents SET waiting_since = $2 WHERE id = $1 AND waiting_since = 0`, id, max(w.Since.UnixMilli(), 1))
	if err != nil {
		return err
	}
	_, err = tx.exec(`INSERT INTO incident_lines (incident, region, subject, errors, stated_at) VALUES ($1, '', $2, 1, $3)
		ON CONFLICT (incident, region, subject) DO UPDATE SET outcome = ''`, id, w.Subject, tx.Now.UnixMilli())
	return err
}

// ResumeWaits opens a topic's last incident again, if that was resolved since a time.
func (tx *Tx) ResumeWaits(topic Topic, since time.Time) error {
	return tx.touchIncidents(`UPDATE incidents SET resolved_at = 0
		WHERE id = (SELECT max(id) FROM incidents WHERE `+onTopic+`) AND resolved_at >= $6 RETURNING id`, topic.with(since.UnixMilli())...)
}

// EndWait resolves an incident once none of its jobs waits.
func (tx *Tx) EndWait(id IncidentID, subject string, outcome Outcome) error {
	_, err := tx.exec(`UPDATE incident_lines SET outcome = $3 WHERE incident = $1 AND subject = $2`, id, subject, outcome)
	if err != nil {
		return err
	}
	if err := tx.Reconsider(id); err != nil {
		return err
	}
	return tx.touchIncidents(`UPDATE incidents SET resolved_at = $2 WHERE id = $1 AND resolved_at = 0
		AND NOT EXISTS (SELECT 1 FROM incident_lines WHERE incident = $1 AND outcome = '') RETURNING id`, id, tx.Now.UnixMilli())
}

// Reconsider has an incident's message brought up to date, at the pace that its counts are.
func (tx *Tx) Reconsider(id IncidentID) error {
	_, err := tx.exec(`UPDATE incidents SET stale = 1, last_at = $2 WHERE id = $1`, id, tx.Now.UnixMilli())
	return err
}
