package storage

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// KeepHistory is how long samples, endings and events are kept.
const KeepHistory = 30 * day

const day = 24 * time.Hour

// digest names a profile or a fleet by its content.
type digest int64

func digestOf(content []byte) digest {
	sum := sha256.Sum256(content)
	return digest(binary.BigEndian.Uint64(sum[:]) >> 1)
}

func samplesCounter(source SourceName) string { return "samples/" + string(source) }

// AddSamples stores history, in Steps. A machine's labels and taints are stored when they change, and a moment counts once.
func (tx *Tx) AddSamples(source SourceName, samples ...quota.Sample) error {
	w := fleetWriter{tx, map[*quota.Fleet]digest{}, map[*quota.Profile]digest{}, map[digest][]byte{}}
	var added int64
	for _, sample := range samples {
		fleet, err := w.write(sample.Fleet, max(sample.At.UnixMilli(), tx.Now.UnixMilli()))
		if err != nil {
			return err
		}
		packed, resources := []byte{}, sample.Fleet.Resources
		for i, amount := range sample.Amounts {
			packed = binary.AppendVarint(packed, int64(amount/resources[i%len(resources)].Unit().Step()))
		}
		n, err := tx.exec(`INSERT INTO samples (source, at, upper_bound, cells, fleet, amounts) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			source, sample.At.UnixMilli(), sample.UpperBound, len(sample.Amounts)+len(sample.Fleet.Machines), fleet, packed)
		if added += n; err != nil {
			return err
		}
	}
	if added == 0 {
		return nil
	}
	_, err := tx.next(samplesCounter(source))
	return err
}

// fleetWriter stores each fleet and profile once.
type fleetWriter struct {
	tx       *Tx
	fleets   map[*quota.Fleet]digest
	profiles map[*quota.Profile]digest
	unsaved  map[digest][]byte
}

// write marks a fleet and its profiles as used, at most once a day, so that Prune need not look into fleets.
func (w fleetWriter) write(fleet *quota.Fleet, at int64) (digest, error) {
	if id, done := w.fleets[fleet]; done {
		return id, nil
	}
	resources, err := json.Marshal(fleet.Resources)
	members := []byte{}
	for _, profile := range fleet.Machines {
		if _, known := w.profiles[profile]; !known {
			body, encodeErr := json.Marshal(profile)
			w.profiles[profile], w.unsaved[digestOf(body)], err = digestOf(body), body, errors.Join(err, encodeErr)
		}
		members = binary.AppendVarint(members, int64(w.profiles[profile]))
	}
	if err != nil {
		return 0, fmt.Errorf("encode the fleet: %w", err)
	}
	id := digestOf(append(members, resources...))
	w.fleets[fleet] = id
	marked, err := w.tx.exec(`INSERT INTO fleets (digest, used_at, resources, profiles) VALUES ($1, $2, $3, $4)
		ON CONFLICT (digest) DO UPDATE SET used_at = $2 WHERE fleets.used_at < $5`, id, at, string(resources), members, at-day.Milliseconds())
	for i := 0; i < len(fleet.Machines) && marked > 0 && err == nil; i++ {
		if profile := w.profiles[fleet.Machines[i]]; w.unsaved[profile] != nil {
			_, err = w.tx.exec(`INSERT INTO profiles (digest, used_at, body) VALUES ($1, $2, $3)
				ON CONFLICT (digest) DO UPDATE SET used_at = $2 WHERE profiles.used_at < $2`, profile, at, string(w.unsaved[profile]))
			delete(w.unsaved, profile)
		}
	}
	return id, err
}

// SampleTimes lists when a source was sampled after some time, oldest first.
func (tx *Tx) SampleTimes(source SourceName, after time.Time) ([]time.Time, error) {
	return collect(tx, func(at *time.Time) []any { return []any{moment{at}} }, `SELECT at FROM samples WHERE source = $1 AND at > $2 ORDER BY at`, source, after.UnixMilli())
}

func (tx *Tx) pruneHistory() error {
	oldest := tx.Now.Add(-KeepHistory)
	var errs [4]error
	_, errs[0] = tx.exec(`DELETE FROM samples WHERE at < $1`, oldest.UnixMilli())
	_, errs[1] = tx.exec(`DELETE FROM fleets WHERE used_at < $1`, oldest.Add(-day).UnixMilli())
	_, errs[2] = tx.exec(`DELETE FROM profiles WHERE used_at < $1`, oldest.Add(-2*day).UnixMilli())
	_, errs[3] = tx.exec(`DELETE FROM endings WHERE at < $1`, oldest.UnixMilli())
	return errors.Join(errs[:]...)
}
