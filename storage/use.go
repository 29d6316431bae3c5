package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// useRow names a row, which has all of one scope's limits for one day.
type useRow struct {
	scope quota.Scope
	day   time.Time
}

// AddUses joins what was seen to the history of use. A repeat changes nothing.
func (tx *Tx) AddUses(source SourceName, days []quota.DayOfUse) error {
	rows := map[useRow][]quota.DayOfUse{}
	for _, d := range days {
		row := useRow{d.Scope, d.Day}
		rows[row] = append(rows[row], d)
	}
	for row, added := range rows {
		limits, err := tx.uses(source, row.scope, row.day, row.day)
		if err != nil {
			return err
		}
		for _, d := range added {
			i := slices.IndexFunc(limits, func(known quota.DayOfUse) bool { return known.LimitID == d.LimitID })
			if i < 0 {
				limits = append(limits, d)
			} else {
				limits[i] = limits[i].With(d)
			}
		}
		_, err = tx.exec(`INSERT INTO uses (source, scope, at, limits) VALUES ($1, $2, $3, $4)
			ON CONFLICT (source, scope, at) DO UPDATE SET limits = $4`, source, row.scope, row.day.UnixMilli(), packUses(limits))
		if err != nil {
			return err
		}
	}
	return nil
}

// UsesOf gives the history of one scope's limits, oldest first. It reads one row for each day.
func (tx *Tx) UsesOf(source SourceName, scope quota.Scope) ([]quota.DayOfUse, error) {
	// Days lie ahead if the clock has been set back. Their peaks were real.
	return tx.uses(source, scope, tx.Now.Add(-KeepHistory-day), tx.Now.Add(KeepHistory))
}

func (tx *Tx) uses(source SourceName, scope quota.Scope, from, to time.Time) ([]quota.DayOfUse, error) {
	type row struct {
		day    time.Time
		packed []byte
	}
	rows, err := collect(tx, func(r *row) []any { return []any{moment{&r.day}, &r.packed} },
		`SELECT at, limits FROM uses WHERE source = $1 AND scope = $2 AND at >= $3 AND at <= $4 ORDER BY at`,
		source, scope, from.UnixMilli(), to.UnixMilli())
	if err != nil {
		return nil, err
	}
	var days []quota.DayOfUse
	for _, r := range rows {
		limits, err := unpackUses(useRow{scope, r.day}, r.packed)
		if err != nil {
			return nil, fmt.Errorf("the use of %s on %s: %w", scope, r.day.Format(time.DateOnly), err)
		}
		days = append(days, limits...)
	}
	return days, nil
}

// packUses writes seven varints for each limit, and then its name and resource, whose lengths are the last two.
func packUses(limits []quota.DayOfUse) []byte {
	var packed []byte
	for _, d := range limits {
		var refused int64
		if d.Refused {
			refused = 1
		}
		numbers := []int64{d.Seen[0], d.Seen[1], int64(d.Peak), int64(d.Lowest), refused, int64(len(d.Name)), int64(len(d.Resource))}
		for _, number := range numbers {
			packed = binary.AppendVarint(packed, number)
		}
		packed = append(packed, d.Name...)
		packed = append(packed, d.Resource...)
	}
	return packed
}

var errDamagedUse = errors.New("its row is damaged")

func unpackUses(row useRow, packed []byte) ([]quota.DayOfUse, error) {
	var limits []quota.DayOfUse
	for len(packed) > 0 {
		var numbers [7]int64
		for i := range numbers {
			number, size := binary.Varint(packed)
			if size <= 0 {
				return nil, errDamagedUse
			}
			numbers[i] = number
			packed = packed[size:]
		}
		nameLength, resourceLength := numbers[5], numbers[6]
		if min(nameLength, resourceLength) < 0 || nameLength > int64(len(packed))-resourceLength {
			return nil, errDamagedUse
		}
		name := string(packed[:nameLength])
		resource := quota.Resource(packed[nameLength:][:resourceLength])
		packed = packed[nameLength+resourceLength:]
		limits = append(limits, quota.DayOfUse{
			LimitID: quota.LimitID{Scope: row.scope, Name: name, Resource: resource},
			Day:     row.day,
			Seen:    quota.Slots{numbers[0], numbers[1]},
			Peak:    quota.Amount(numbers[2]),
			Lowest:  quota.Amount(numbers[3]),
			Refused: numbers[4] == 1,
		})
	}
	return limits, nil
}
