package storage

import (
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// wholeScope is the owner of a mute that is for every incident of its scope. No job has that name.
const wholeScope = "**"

// ScopeMute silences all of a scope's incidents, also those that are yet to come.
type ScopeMute struct {
	Source SourceName
	Scope  quota.Scope
	Until  time.Time
	By     Person
	Reason string
}

// inScope picks the open incidents of the source $1 that are in the scope $2, or have errors from a pool of that name.
const inScope = `resolved_at = 0 AND source = $1 AND (scope = $2 OR id IN (SELECT incident FROM incident_lines WHERE subject = $2))`

// MuteScope stores a mute, in place of any that the scope has.
func (tx *Tx) MuteScope(m ScopeMute) error {
	if err := tx.Mute(Topic{Source: m.Source, Scope: m.Scope, Owner: wholeScope}, m.Until, m.By, m.Reason); err != nil {
		return err
	}
	return tx.touchIncidents(`SELECT id FROM incidents WHERE `+inScope, m.Source, m.Scope)
}

// UnmuteScope ends a scope's mute, and those of its single incidents. It reports whether there was any.
func (tx *Tx) UnmuteScope(source SourceName, scope quota.Scope) (bool, error) {
	ended, err := tx.exec(`DELETE FROM mutes WHERE source = $1 AND scope = $2 AND until_at > $3`, source, scope, tx.Now.UnixMilli())
	if err != nil || ended == 0 {
		return false, err
	}
	return true, tx.touchIncidents(`SELECT id FROM incidents WHERE `+inScope, source, scope)
}

// ScopeMutes lists those that are in force.
func (tx *Tx) ScopeMutes() ([]ScopeMute, error) { return tx.scopeMutes(`until_at > $2`) }

func (tx *Tx) scopeMutes(where string) ([]ScopeMute, error) {
	return collect(tx, func(m *ScopeMute) []any { return []any{&m.Source, &m.Scope, moment{&m.Until}, &m.By, &m.Reason} },
		`SELECT source, scope, until_at, person, reason FROM mutes WHERE owner = $1 AND `+where+` ORDER BY source, scope`, wholeScope, tx.Now.UnixMilli())
}

// wakeScopes has the incidents told of whose scope's mute has run out.
func (tx *Tx) wakeScopes() error {
	over, err := tx.scopeMutes(`until_at <= $2`)
	if err != nil {
		return err
	}
	for _, m := range over {
		if err := tx.touchIncidents(`SELECT id FROM incidents WHERE `+inScope, m.Source, m.Scope); err != nil {
			return err
		}
	}
	return nil
}

// Pool is the subject of a line as a scope. It is empty for a bare name, which is a job's and may look like a scope's.
func (l Line) Pool() quota.Scope {
	if !strings.Contains(l.Subject, "/") {
		return ""
	}
	return quota.Scope(l.Subject)
}

// applyScopeMutes mutes an incident if its scope is muted, or each pool that it has errors from.
func (i *Incident) applyScopeMutes(mutes []ScopeMute) {
	find := func(scope quota.Scope) int {
		return slices.IndexFunc(mutes, func(m ScopeMute) bool { return m.Source == i.Source && m.Scope == scope })
	}
	at := find(i.Scope)
	if at < 0 && len(i.Lines) > 0 && !slices.ContainsFunc(i.Lines, func(l Line) bool { return find(l.Pool()) < 0 }) {
		at = find(i.Lines[0].Pool())
	}
	if at < 0 {
		return
	}
	m := mutes[at]
	i.MutedScope = m.Scope
	if m.Until.After(i.MutedUntil) {
		i.MutedUntil, i.MutedBy, i.MuteReason = m.Until, m.By, m.Reason
	}
}
