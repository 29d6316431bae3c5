package storage

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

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
