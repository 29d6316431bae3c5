package storage

import (
	"time"

	"github.com/quotabot/quotabot/quota"
)

// StatedLimit is a limit as an error message gave it.
type StatedLimit struct {
	quota.CloudLimit
	Open bool // its incident is, so the errors still confirm it
	// LastErrorAt is its incident's last error, which may be of another region.
	LastErrorAt time.Time
}

// statesLimit picks the lines that the index incident_lines_stated has.
const statesLimit = `stated_limit IS NOT NULL AND region <> ''`

// StatedLimits lists what a source's errors have said of its quotas, oldest first. A value counts once for each incident
// and region, however many subjects stated it.
func (tx *Tx) StatedLimits(source SourceName) ([]StatedLimit, error) {
	columns := func(l *StatedLimit) []any {
		return []any{&l.Project, &l.Region, &l.Metric, &l.Value, moment{&l.StatedAt}, &l.Open, moment{&l.LastErrorAt}}
	}
	return collect(tx, columns, `SELECT scope, region, resource, stated_limit, latest, resolved_at = 0, last_at
		FROM (SELECT incident, region, stated_limit, MAX(stated_at) AS latest FROM incident_lines WHERE `+statesLimit+`
			GROUP BY incident, region, stated_limit) AS stated
		JOIN incidents ON id = incident WHERE source = $1 AND cause = $2 ORDER BY latest, stated_limit DESC`, source, quota.OverQuota)
}

// ForgetStatedLimit drops what errors had said of one quota in one region, up to the limit's StatedAt.
func (tx *Tx) ForgetStatedLimit(source SourceName, l quota.CloudLimit) error {
	_, err := tx.exec(`UPDATE incident_lines SET stated_limit = NULL WHERE region = $1 AND stated_at <= $2
		AND incident IN (SELECT id FROM incidents WHERE source = $3 AND scope = $4 AND resource = $5)`,
		l.Region, l.StatedAt.UnixMilli(), source, l.Project, l.Metric)
	return err
}

// forgetSuperseded keeps, of all that resolved incidents have said of a quota in a region, only the last word.
func (tx *Tx) forgetSuperseded() error {
	_, err := tx.exec(`UPDATE incident_lines SET stated_limit = NULL WHERE (incident, region, subject) IN (
		SELECT incident, region, subject FROM (
			SELECT incident, region, subject,
				row_number() OVER (PARTITION BY source, scope, cause, resource, region ORDER BY stated_at DESC, stated_limit, subject) AS place
			FROM incident_lines JOIN incidents ON id = incident WHERE resolved_at <> 0 AND ` + statesLimit + `
		) AS ranked WHERE place > 1)`)
	return err
}
