package storage

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/quotabot/quotabot/quota/kube"
)

// AddEndings stores each under the name of what ended and of each of its owners. One that is stored already stays.
func (tx *Tx) AddEndings(source SourceName, records []kube.Record) error {
	for _, r := range records {
		body, err := json.Marshal(r)
		if err != nil {
			return fmt.Errorf("encode an ending: %w", err)
		}
		for _, job := range r.Jobs {
			if _, err := tx.exec(`INSERT INTO endings (source, name, namespace, kind, id, at, body) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
				source, job.Name, job.Namespace, job.Kind, r.ID, r.At.UnixMilli(), string(body)); err != nil {
				return err
			}
		}
	}
	return nil
}

// EndedJob is a job that has an ending on record.
type EndedJob struct {
	kube.Ref
	LastAt time.Time
}

// EndedJobs lists those of one name, in any namespace.
func (tx *Tx) EndedJobs(source SourceName, name string) ([]EndedJob, error) {
	return collect(tx, func(j *EndedJob) []any { return []any{&j.Name, &j.Namespace, &j.Kind, moment{&j.LastAt}} },
		`SELECT name, namespace, kind, MAX(at) FROM endings WHERE source = $1 AND name = $2 GROUP BY name, namespace, kind ORDER BY namespace, kind`, source, name)
}

// Endings lists a job's last ones, the latest first.
func (tx *Tx) Endings(source SourceName, job kube.Ref) ([]kube.Record, error) {
	return collect(tx, func(r *kube.Record) []any { return []any{asJSON[kube.Record]{r}} },
		`SELECT body FROM endings WHERE source = $1 AND name = $2 AND namespace = $3 AND kind = $4 ORDER BY at DESC, id LIMIT 20`, source, job.Name, job.Namespace, job.Kind)
}
