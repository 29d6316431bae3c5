package storage

import (
	"encoding/json"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// JobKey names a job in its platform's own terms.
type JobKey struct {
	Scope quota.Scope
	Kind  string
	Name  string
}

// Ending is how a job came to stop. Only its platform can read the Body.
type Ending struct {
	ID   string   // the same each time that this ending is seen
	Jobs []JobKey // what ended, and then its owners
	At   time.Time
	Body json.RawMessage
}

// AddEndings stores each under the name of what ended and of each of its owners. One that is stored already stays.
func (tx *Tx) AddEndings(source SourceName, endings []Ending) error {
	for _, e := range endings {
		for _, job := range e.Jobs {
			_, err := tx.exec(`INSERT INTO endings (source, name, namespace, kind, id, at, body) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
				source, job.Name, job.Scope, job.Kind, e.ID, e.At.UnixMilli(), string(e.Body))
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// EndedJob is a job that has an ending on record.
type EndedJob struct {
	JobKey
	LastAt time.Time
}

// EndedJobs lists those of one name, in any scope.
func (tx *Tx) EndedJobs(source SourceName, name string) ([]EndedJob, error) {
	return collect(tx, func(j *EndedJob) []any { return []any{&j.Name, &j.Scope, &j.Kind, moment{&j.LastAt}} },
		`SELECT name, namespace, kind, MAX(at) FROM endings WHERE source = $1 AND name = $2 GROUP BY name, namespace, kind ORDER BY namespace, kind`, source, name)
}

// Endings lists the bodies of a job's last endings, the latest first.
func (tx *Tx) Endings(source SourceName, job JobKey) ([]json.RawMessage, error) {
	return collect(tx, func(body *json.RawMessage) []any { return []any{asJSON[json.RawMessage]{body}} },
		`SELECT body FROM endings WHERE source = $1 AND name = $2 AND namespace = $3 AND kind = $4 ORDER BY at DESC, id LIMIT 20`, source, job.Name, job.Scope, job.Kind)
}
