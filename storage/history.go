package storage

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// AddSamples stores history. A fleet is stored once, however many samples share it, and a moment counts once.
func (tx *Tx) AddSamples(source SourceName, samples quota.History) error {
	digests := map[*quota.Fleet]string{}
	for _, sample := range samples {
		if digests[sample.Fleet] == "" {
			body, err := json.Marshal(sample.Fleet)
			if err != nil {
				return fmt.Errorf("encode the fleet: %w", err)
			}
			sum := sha256.Sum256(body)
			digests[sample.Fleet] = hex.EncodeToString(sum[:16])
			if _, err := tx.exec(`INSERT INTO fleets (digest, body) VALUES ($1, $2) ON CONFLICT DO NOTHING`, digests[sample.Fleet], string(body)); err != nil {
				return err
			}
		}
		packed := []byte{}
		for _, amount := range sample.Amounts {
			packed = binary.AppendVarint(packed, int64(amount))
		}
		if _, err := tx.exec(`INSERT INTO samples (source, at, fleet, amounts) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			source, sample.At.UnixMilli(), digests[sample.Fleet], packed); err != nil {
			return err
		}
	}
	return nil
}

// History returns a source's samples over the period that ends now.
func (tx *Tx) History(source SourceName, period time.Duration) (quota.History, error) {
	type row struct {
		at     time.Time
		digest string
		packed []byte
	}
	rows, err := collect(tx, func(r *row) []any { return []any{moment{&r.at}, &r.digest, &r.packed} },
		`SELECT at, fleet, amounts FROM samples WHERE source = $1 AND at > $2 ORDER BY at`, source, tx.Now.Add(-period).UnixMilli())
	if err != nil {
		return nil, err
	}
	fleets := map[string]*quota.Fleet{}
	history := make(quota.History, len(rows))
	for i, r := range rows {
		if fleets[r.digest] == nil {
			fleet, err := first(collect(tx, func(f *quota.Fleet) []any { return []any{asJSON[quota.Fleet]{f}} }, `SELECT body FROM fleets WHERE digest = $1`, r.digest))
			if err != nil {
				return nil, err
			}
			fleets[r.digest] = &fleet
		}
		fleet := fleets[r.digest]
		amounts := make([]quota.Amount, len(fleet.Machines)*len(fleet.Resources))
		for j := range amounts {
			value, size := binary.Varint(r.packed)
			if size <= 0 {
				return nil, fmt.Errorf("the sample of %s at %s is damaged", source, r.at)
			}
			amounts[j], r.packed = quota.Amount(value), r.packed[size:]
		}
		history[i] = quota.Sample{At: r.at, Fleet: fleet, Amounts: amounts}
	}
	return history, nil
}
