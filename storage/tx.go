package storage

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Tx is one transaction. Nothing slow, and no network call, belongs inside it.
type Tx struct {
	// Now is read once, so that everything in a transaction happens at one moment.
	Now time.Time

	ctx   context.Context //nolint:containedctx // a transaction lives exactly as long as its context
	sql   *sql.Tx
	store *Store
}

// Update commits what change does, unless it returns an error.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	return s.noteDamage(s.transact(ctx, false, change))
}

// View gives read a consistent picture.
func (s *Store) View(ctx context.Context, read func(*Tx) error) error {
	return s.noteDamage(s.transact(ctx, true, read))
}

func (s *Store) transact(ctx context.Context, readOnly bool, do func(*Tx) error) error {
	options := &sql.TxOptions{ReadOnly: readOnly}
	if s.postgres {
		options.Isolation = sql.LevelReadCommitted
		if readOnly {
			options.Isolation = sql.LevelRepeatableRead
		}
	}
	tx, err := s.db.BeginTx(ctx, options)
	if isBusy(err) {
		return errors.New("the database is locked by another program; end that program's transaction, and try again")
	}
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit, or when the work is lost anyway
	if s.postgres && !readOnly {
		if _, err := tx.ExecContext(ctx, writersTurn); err != nil {
			return fmt.Errorf("wait for the other writers: %w", err)
		}
	}
	if err := do(&Tx{Now: s.Now(), ctx: ctx, sql: tx, store: s}); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	return nil
}

// Read runs one query in a transaction of its own. After an error it gives no part of the result.
func Read[T any](ctx context.Context, s *Store, query func(*Tx) (T, error)) (none T, _ error) {
	var result T
	err := s.View(ctx, func(tx *Tx) (err error) {
		result, err = query(tx)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// exec returns the number of rows that changed.
func (tx *Tx) exec(query string, args ...any) (int64, error) {
	result, err := tx.sql.ExecContext(tx.ctx, query, tx.bindable(args)...)
	if err != nil {
		return 0, fmt.Errorf("write to the database: %w", err)
	}
	return result.RowsAffected()
}

// collect reads every row, through the fields of a T that columns points to.
func collect[T any](tx *Tx, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := tx.sql.QueryContext(tx.ctx, query, tx.bindable(args)...)
	if err != nil {
		return nil, fmt.Errorf("query the database: %w", err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, fmt.Errorf("read a row: %w", err)
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// column reads a query of one column.
func column[T any](tx *Tx, query string, args ...any) ([]T, error) {
	return collect(tx, func(value *T) []any { return []any{value} }, query, args...)
}

func first[T any](all []T, err error) (T, error) {
	var none T
	if err != nil {
		return none, err
	}
	if len(all) == 0 {
		return none, ErrNotFound
	}
	return all[0], nil
}

func (tx *Tx) next(counter string) (int64, error) {
	return first(column[int64](tx, `INSERT INTO counters (name, value) VALUES ($1, 1)
		ON CONFLICT (name) DO UPDATE SET value = counters.value + 1 RETURNING value`, counter))
}

// moment scans Unix milliseconds into a time. NULL and 0 give the zero time.
type moment struct{ *time.Time }

func (m moment) Scan(value any) error {
	millis, _ := value.(int64)
	if millis != 0 {
		*m.Time = time.UnixMilli(millis).UTC()
	}
	return nil
}

// asJSON reads or writes a column of JSON text.
type asJSON[T any] struct{ into *T }

func (j asJSON[T]) Scan(value any) error {
	text, _ := value.(string)
	return json.Unmarshal([]byte(text), j.into)
}

func (j asJSON[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.into)
	return string(text), err
}
