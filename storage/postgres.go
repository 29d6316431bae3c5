package storage

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// IsPostgres tells a server's URL from a file's path.
func IsPostgres(database string) bool {
	return strings.HasPrefix(database, "postgres://") || strings.HasPrefix(database, "postgresql://")
}

// openPostgres also returns a name for the database that has no password in it.
func openPostgres(url string) (db *sql.DB, name string, _ error) {
	const mostConnections = 12
	config, err := pgx.ParseConfig(url)
	if err != nil { // which would repeat the URL
		return nil, "", errors.New("the database's URL cannot be read; write it as postgres://USER:PASSWORD@HOST/NAME, with %40 for an @ in the password")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	db = stdlib.OpenDB(*config)
	db.SetMaxOpenConns(mostConnections)
	db.SetMaxIdleConns(mostConnections)
	return db, fmt.Sprintf("%s on %s", config.Database, config.Host), nil
}

// writersTurn makes writers take turns, as in SQLite, so that each sees all that came before it. A replica that hangs in
// its turn is cut off.
const writersTurn = `SELECT set_config('idle_in_transaction_session_timeout', '15s', true), set_config('lock_timeout', '20s', true), pg_advisory_xact_lock(7170001)`

// alone keeps replicas that start together from migrating together.
func (s *Store) alone(ctx context.Context, do func(context.Context) error) error {
	if !s.postgres {
		return s.untilUndisturbed(ctx, do)
	}
	turn, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer turn.Rollback() //nolint:errcheck // it only holds the lock, which the server takes back from a host that has vanished
	if _, err := turn.ExecContext(ctx, `SELECT set_config('idle_in_transaction_session_timeout', '5min', true), pg_advisory_xact_lock(7170002)`); err != nil {
		return err
	}
	return do(ctx)
}

// bindable gives PostgreSQL plain values, and no text that it would refuse.
func (tx *Tx) bindable(args []any) []any {
	if !tx.store.postgres {
		return args
	}
	plain := make([]any, len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		text, isText := value.(string)
		if isText {
			value = storable(text)
		} else if err != nil { // for the driver to refuse
			value = arg
		}
		plain[i] = value
	}
	return plain
}
