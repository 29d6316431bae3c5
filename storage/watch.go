package storage

import (
	"encoding/json"
	"fmt"
	"time"
)

// Watch is someone's wish to hear when a job starts and ends.
type Watch struct {
	ID      int64
	Source  SourceName
	Subject string
	Person  Person
	Place   Place
	Since   time.Time
	Run     string // of a CronJob, once it has one
	Started bool   // they know that it has
}

// AddWatch replaces any that the person has on that job.
func (tx *Tx) AddWatch(w Watch) error {
	id, err := tx.next("watch")
	if err != nil {
		return fmt.Errorf("store the watch: %w", err)
	}
	place, err := json.Marshal(w.Place)
	if err != nil {
		return fmt.Errorf("store the watch: %w", err)
	}
	_, err = tx.exec(`INSERT INTO watches (source, subject, person, id, place, since, started, run) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (source, subject, person) DO UPDATE SET id = $4, place = $5, since = $6, started = $7, run = $8`,
		w.Source, w.Subject, w.Person, id, string(place), w.Since.UnixMilli(), w.Started, w.Run)
	return err
}

// Watches lists them all, oldest first.
func (tx *Tx) Watches() ([]Watch, error) {
	return collect(tx, func(w *Watch) []any {
		return []any{&w.ID, &w.Source, &w.Subject, &w.Person, asJSON[Place]{&w.Place}, moment{&w.Since}, &w.Started, &w.Run}
	}, `SELECT id, source, subject, person, place, since, started, run FROM watches ORDER BY id`)
}

// MoveWatch notes that a job has started or, if the watch is done, deletes it. It is false if the watch has ended or
// been replaced meanwhile.
func (tx *Tx) MoveWatch(w Watch, done bool) (bool, error) {
	if done {
		changed, err := tx.exec(`DELETE FROM watches WHERE id = $1`, w.ID)
		return changed > 0, err
	}
	changed, err := tx.exec(`UPDATE watches SET started = TRUE, run = $2 WHERE id = $1`, w.ID, w.Run)
	return changed > 0, err
}
