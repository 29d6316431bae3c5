package storage

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// KeepHistory is how long samples, uses, endings and events are kept.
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
		packed := []byte{}
		resources := sample.Fleet.Resources
		for i, amount := range sample.Amounts {
			packed = binary.AppendVarint(packed, int64(amount/resources[i%len(resources)].Unit().Step()))
		}
		n, err := tx.exec(`INSERT INTO samples (source, at, upper_bound, cells, fleet, amounts) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			source, sample.At.UnixMilli(), sample.UpperBound, len(sample.Amounts)+len(sample.Fleet.Machines), fleet, packed)
		if err != nil {
			return err
		}
		added += n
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
	if err != nil {
		return 0, fmt.Errorf("encode the fleet: %w", err)
	}
	members := []byte{}
	for _, profile := range fleet.Machines {
		member, err := w.digestOfProfile(profile)
		if err != nil {
			return 0, fmt.Errorf("encode the fleet: %w", err)
		}
		members = binary.AppendVarint(members, int64(member))
	}
	id := digestOf(append(members, resources...))
	w.fleets[fleet] = id
	marked, err := w.tx.exec(`INSERT INTO fleets (digest, used_at, resources, profiles) VALUES ($1, $2, $3, $4)
		ON CONFLICT (digest) DO UPDATE SET used_at = $2 WHERE fleets.used_at < $5`, id, at, string(resources), members, at-day.Milliseconds())
	if err != nil {
		return 0, err
	}
	if marked == 0 {
		return id, nil
	}
	return id, w.saveProfiles(fleet, at)
}

// digestOfProfile encodes each profile once, and keeps its body for saveProfiles.
func (w fleetWriter) digestOfProfile(profile *quota.Profile) (digest, error) {
	if id, known := w.profiles[profile]; known {
		return id, nil
	}
	body, err := json.Marshal(profile)
	if err != nil {
		return 0, err
	}
	id := digestOf(body)
	w.profiles[profile] = id
	w.unsaved[id] = body
	return id, nil
}

func (w fleetWriter) saveProfiles(fleet *quota.Fleet, at int64) error {
	for _, profile := range fleet.Machines {
		id := w.profiles[profile]
		if w.unsaved[id] == nil {
			continue
		}
		_, err := w.tx.exec(`INSERT INTO profiles (digest, used_at, body) VALUES ($1, $2, $3)
			ON CONFLICT (digest) DO UPDATE SET used_at = $2 WHERE profiles.used_at < $2`, id, at, string(w.unsaved[id]))
		if err != nil {
			return err
		}
		delete(w.unsaved, id)
	}
	return nil
}

// SampleTimes lists when a source was sampled after some time, oldest first.
func (tx *Tx) SampleTimes(source SourceName, after time.Time) ([]time.Time, error) {
	return collect(tx, func(at *time.Time) []any { return []any{moment{at}} }, `SELECT at FROM samples WHERE source = $1 AND at > $2 ORDER BY at`, source, after.UnixMilli())
}

func (tx *Tx) pruneHistory() error {
	oldest := tx.Now.Add(-KeepHistory)
	if _, err := tx.exec(`DELETE FROM samples WHERE at < $1`, oldest.UnixMilli()); err != nil {
		return err
	}
	if _, err := tx.exec(`DELETE FROM fleets WHERE used_at < $1`, oldest.Add(-day).UnixMilli()); err != nil {
		return err
	}
	if _, err := tx.exec(`DELETE FROM profiles WHERE used_at < $1`, oldest.Add(-2*day).UnixMilli()); err != nil {
		return err
	}
	if _, err := tx.exec(`DELETE FROM uses WHERE at <= $1`, oldest.Add(-day).UnixMilli()); err != nil {
		return err
	}
	_, err := tx.exec(`DELETE FROM endings WHERE at < $1`, oldest.UnixMilli())
	return err
}
