// Package storage is what the bot remembers: events, incidents, requests, messages and history, and the jobs that
// carry each change to the outside. A change and its job commit together.
package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrNotFound is returned for a request or incident that does not exist.
var ErrNotFound = errors.New("not found")

// SourceName is a source's name in the configuration.
type SourceName string

// Person is one identity, the same in every chat. The empty Person is the bot.
type Person string

// Options configure a Store.
type Options struct {
	Path string           // of an SQLite file, or a postgres:// URL
	Now  func() time.Time // the default is the system's clock
	Log  *slog.Logger
}

// Store is an open database. It is safe for concurrent use, also by several processes.
type Store struct {
	db       *sql.DB
	postgres bool
	now      func() time.Time
	log      *slog.Logger
	jobs     *river.Client[*sql.Tx] // inserts only; Work makes the client that runs them

	ids       idIndex
	histories sync.Map // a *historyCache by SourceName
}

// Open creates the database or brings it up to date. One written by a newer version is refused untouched.
func Open(ctx context.Context, o Options) (*Store, error) {
	s := &Store{now: o.Now, log: o.Log, postgres: IsPostgres(o.Path)}
	name := o.Path
	var err error
	switch {
	case s.postgres:
		s.db, name, err = openPostgres(o.Path)
	case strings.Contains(o.Path, "://"):
		err = errors.New("set database to a file's path, or to a URL that starts with postgres://")
	default:
		s.db, err = openSQLite(o.Path, "") // the journal is set once the format is known
		if err == nil {
			s.db.SetMaxOpenConns(1) // SQLite has one writer, and River expects no second connection
		}
	}
	if err != nil {
		return nil, err
	}
	if s.now == nil {
		s.now = time.Now
	}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	if err := s.prepare(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database %s: %w; check that database names the right one", name, err), s.db.Close())
	}
	// Only now is it certain that the file is ours to change.
	if !s.postgres {
		if err := makePrivate(o.Path); err != nil {
			s.log.Warn("other users can read the database; have its owner run chmod o= on it, and on its -wal and -shm files", "error", err)
		}
	}
	return s, nil
}

// prepare brings the tables up to date, and makes the client that queues jobs.
func (s *Store) prepare(ctx context.Context) (err error) {
	if err := s.alone(ctx, s.migrate); err != nil {
		return err
	}
	s.jobs, err = river.NewClient(s.driver(), &river.Config{Logger: s.log, FetchCooldown: announceEach})
	return err
}

// OpenSQLite opens a file whose every commit is on disk, and makes its folder.
func OpenSQLite(file string) (*sql.DB, error) { return openSQLite(file, "&_pragma=journal_mode(WAL)") }

func openSQLite(file, more string) (*sql.DB, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return nil, fmt.Errorf("make the database's folder: %w", err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, fmt.Errorf("make the database's folder: %w", err)
	}
	if err := createPrivate(path); err != nil {
		return nil, fmt.Errorf("make the database: %w; set database to a path that you may write to", err)
	}
	// In the DSN, so that a connection that is opened anew gets them too.
	settings := fmt.Sprintf("?_txlock=immediate&_pragma=busy_timeout(%d)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)", busyTimeout.Milliseconds()) +
		"&_pragma=cache_size(-8000)&_pragma=wal_autocheckpoint(2000)&_pragma=temp_store(MEMORY)"
	db, err := sql.Open("sqlite", fileURI(path)+settings+more)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", file, err)
	}
	return db, nil
}

// fileURI escapes an absolute path, so that SQLite's settings can follow it.
func fileURI(path string) string {
	address := url.URL{Path: filepath.ToSlash(path)}
	return "file:" + address.EscapedPath()
}

// busyTimeout is how long SQLite waits for a lock.
const busyTimeout = 10 * time.Second

func isBusy(err error) bool {
	failure, is := errors.AsType[*sqlite.Error](err)
	return is && failure.Code()&0xff == sqlite3.SQLITE_BUSY
}

func (s *Store) driver() riverdriver.Driver[*sql.Tx] {
	if s.postgres {
		return riverdatabasesql.New(s.db)
	}
	return riversqlite.New(s.db)
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Now reads the store's clock.
func (s *Store) Now() time.Time { return s.now().UTC().Truncate(time.Millisecond) }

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
	return s.transact(ctx, false, change)
}

// View gives read a consistent picture.
func (s *Store) View(ctx context.Context, read func(*Tx) error) error {
	return s.transact(ctx, true, read)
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

// Lead takes or renews the lease whose holder runs the schedules, and reports whether this holder has it.
func (s *Store) Lead(ctx context.Context, holder string, term time.Duration) (leads bool, err error) {
	err = s.Update(ctx, func(tx *Tx) error {
		now := time.Now()
		changed, err := tx.exec(`INSERT INTO leases (name, holder, until_at) VALUES ('leader', $1, $2)
			ON CONFLICT (name) DO UPDATE SET holder = $1, until_at = $2 WHERE leases.holder = $1 OR leases.until_at <= $3`,
			holder, now.Add(term).UnixMilli(), now.UnixMilli())
		leads = changed > 0
		return err
	})
	return leads && err == nil, err
}
