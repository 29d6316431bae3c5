package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrDamaged is wrapped by the error for a database that has lost some of what it held.
var ErrDamaged = errors.New("the database is damaged")

func damaged(detail error) error {
	return fmt.Errorf("%w (%w); stop serve, and restore a backup", ErrDamaged, detail)
}

// isDamage reports whether an error is the database's own word that its files are corrupt.
func isDamage(err error) bool {
	if failure, is := errors.AsType[*sqlite.Error](err); is {
		code := failure.Code() & 0xff
		return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB
	}
	const dataCorrupted, indexCorrupted = "XX001", "XX002"
	failure, is := errors.AsType[*pgconn.PgError](err)
	return is && (failure.Code == dataCorrupted || failure.Code == indexCorrupted)
}

// isDenied reports whether SQLite lacks the rights to a file. To read one that was in use, it must write beside it.
func isDenied(err error) bool {
	failure, is := errors.AsType[*sqlite.Error](err)
	if !is {
		return false
	}
	code := failure.Code() & 0xff
	return code == sqlite3.SQLITE_CANTOPEN || code == sqlite3.SQLITE_READONLY
}

// noteDamage remembers an error that tells of damage, and says so in it. It returns any other as it is.
func (s *Store) noteDamage(err error) error {
	if isDamage(err) {
		err = damaged(err)
	}
	if errors.Is(err, ErrDamaged) {
		s.damage.Store(&err)
	}
	return err
}

// Damage is what Verify or any query has found. It is nil if they have found none. Damage does not heal, so it stays
// for as long as the store is open.
func (s *Store) Damage() error {
	found := s.damage.Load()
	if found == nil {
		return nil
	}
	return *found
}

// Verify reads the whole database to look for damage. Others can write meanwhile.
func (s *Store) Verify(ctx context.Context) error {
	if s.postgres {
		return s.View(ctx, (*Tx).readEveryTable)
	}
	return s.noteDamage(quickCheck(ctx, s.path))
}

func quickCheck(ctx context.Context, file string) error {
	path, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	db, err := openReadOnly(path)
	if err != nil {
		return err
	}
	var finding string
	err = db.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&finding)
	if err == nil && finding != "ok" {
		err = damaged(fmt.Errorf("SQLite says %q", finding))
	}
	return errors.Join(err, db.Close())
}

// openReadOnly gives a connection of its own to the SQLite file at an absolute path.
func openReadOnly(path string) (*sql.DB, error) {
	return sql.Open("sqlite", fileURI(path)+"?mode=ro&_pragma=busy_timeout(10000)")
}

// readEveryTable has PostgreSQL check the pages that it reads.
func (tx *Tx) readEveryTable() error {
	tables, err := column[string](tx, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tableowner = current_user`)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if _, err := column[int64](tx, `SELECT count(*) FROM `+pgx.Identifier{table}.Sanitize()); err != nil {
			return err
		}
	}
	return nil
}
