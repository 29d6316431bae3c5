package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Restored is what a backup held.
type Restored struct {
	Requests, Incidents, Messages int64
	Into                          string // the database, without any password
}

// Restore loads a file that Backup wrote, of any released format, into an empty database of either kind. It loads all of
// it or nothing, and leaves the file as it is.
func Restore(ctx context.Context, backup, database string) (restored Restored, err error) {
	folder, err := os.MkdirTemp("", "quotabot-restore-")
	if err != nil {
		return Restored{}, err
	}
	defer os.RemoveAll(folder)
	from, err := openCopy(ctx, backup, filepath.Join(folder, "backup.db"))
	if err != nil {
		return Restored{}, err
	}
	defer from.Close()
	name, err := checkBeforeMigrating(ctx, database)
	if err != nil {
		return Restored{}, err
	}
	to, err := Open(ctx, Options{Path: database})
	if err != nil {
		return Restored{}, err
	}
	err = from.View(ctx, func(source *Tx) error {
		return to.Update(ctx, func(target *Tx) (err error) {
			restored, err = target.fillFrom(source)
			return err
		})
	})
	restored.Into = name
	return restored, errors.Join(err, to.Close())
}

// checkBeforeMigrating keeps a refusal from changing the format of a database that is in use. It returns its name.
func checkBeforeMigrating(ctx context.Context, database string) (string, error) {
	s, name, err := connect(Options{Path: database})
	if err != nil {
		return "", err
	}
	defer s.Close()
	tables, err := Read(ctx, s, (*Tx).ownTables)
	if err != nil || !slices.Contains(tables, "event_batches") {
		return name, nil // what else is wrong with it is for Open to say
	}
	return name, s.View(ctx, func(tx *Tx) error { return tx.checkUnused(tables) })
}

// ownTables leaves out the leases, and the queue of jobs, which the sweep makes anew from the table work. In SQLite, a
// table comes after those that it refers to.
func (tx *Tx) ownTables() ([]string, error) {
	query := `SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid`
	if tx.store.postgres {
		query = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tableowner = current_user`
	}
	tables, err := column[string](tx, query)
	return slices.DeleteFunc(tables, func(name string) bool {
		return name == "goose_db_version" || name == "leases" || strings.HasPrefix(name, "river_") || strings.HasPrefix(name, "sqlite_")
	}), err
}

// openCopy brings a copy of a backup to the present format, so that both sides have the same tables.
func openCopy(ctx context.Context, backup, copied string) (*Store, error) {
	path, err := filepath.Abs(backup)
	if err != nil {
		return nil, err
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("there is no backup to load: %w", err)
	}
	err = checkBackup(ctx, path, file.Size())
	if isDenied(err) {
		return nil, fmt.Errorf("SQLite cannot open %s (%w); copy it, with any -wal file beside it, to a folder that you may write to", backup, err)
	}
	if err != nil {
		return nil, fmt.Errorf(`%s is not a whole file from "quotabot backup" (%w); name one that is, or load a dump of PostgreSQL with psql`, backup, err)
	}
	if err := vacuumInto(ctx, path, copied); err != nil {
		return nil, fmt.Errorf("copy %s to %s: %w; TMPDIR can name a folder with more room", backup, filepath.Dir(copied), err)
	}
	store, err := Open(ctx, Options{Path: copied})
	if errors.Is(err, errNewerFormat) {
		return nil, fmt.Errorf("%s: %w; load it with that version", backup, errNewerFormat)
	}
	return store, err
}

func checkBackup(ctx context.Context, path string, size int64) error {
	const smallestPage = 512
	db, err := openReadOnly(path)
	if err != nil {
		return err
	}
	defer db.Close()
	var ours int
	var finding string
	err = db.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM sqlite_master WHERE name = 'event_batches'), quick_check FROM pragma_quick_check LIMIT 1`).Scan(&ours, &finding)
	switch {
	case err != nil:
		return err
	case finding != "ok":
		return errors.New("it is damaged")
	case size%smallestPage != 0: // SQLite would read the rest of the last page as zeros
		return errors.New("it was cut short, or added to")
	case ours == 0:
		return errors.New("it has none of our tables")
	}
	return nil
}

func (tx *Tx) fillFrom(source *Tx) (Restored, error) {
	tables, err := source.ownTables()
	if err != nil {
		return Restored{}, err
	}
	if err := tx.checkUnused(tables); err != nil {
		return Restored{}, err
	}
	if _, err := tx.exec(`DELETE FROM counters`); err != nil {
		return Restored{}, err
	}
	rows := map[string]int64{}
	for _, table := range tables {
		rows[table], err = tx.copyTable(source, table)
		if err != nil {
			return Restored{}, fmt.Errorf("nothing has been loaded, since the table %s could not be: %w", table, err)
		}
	}
	return Restored{Requests: rows["requests"], Incidents: rows["incidents"], Messages: rows["messages"]}, nil
}

// checkUnused allows the counters, since even a probe counts.
func (tx *Tx) checkUnused(tables []string) error {
	leader, err := tx.lease(leaderLease)
	if err != nil {
		return err
	}
	if leader.until.After(time.Now()) {
		return errors.New("serve is running on the database, so nothing has been loaded; stop it, and restore into an empty database")
	}
	for _, table := range tables {
		some, err := column[int64](tx, `SELECT 1 FROM `+quoted(table)+` LIMIT 1`)
		if err != nil {
			return err
		}
		if len(some) > 0 && table != "counters" {
			return errors.New("the database is not empty, so nothing has been loaded; name a new one under database, or first move this one away, with any -wal and -shm files")
		}
	}
	return nil
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (tx *Tx) copyTable(source *Tx, table string) (copied int64, _ error) {
	const rowsAtOnce, bytesAtOnce = 50, 4 << 20
	rows, err := source.sql.QueryContext(source.ctx, `SELECT * FROM `+quoted(table)) //nolint:gosec // the name is quoted
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	var batch []any
	size := 0
	for rows.Next() {
		values, bytes, err := scanRow(rows, columns)
		if err != nil {
			return 0, err
		}
		batch, size = append(batch, values...), size+bytes
		copied++
		if copied%rowsAtOnce != 0 && size < bytesAtOnce {
			continue
		}
		if err := tx.insertRows(table, columns, batch); err != nil {
			return 0, err
		}
		batch, size = nil, 0
	}
	return copied, errors.Join(rows.Err(), tx.insertRows(table, columns, batch))
}

// scanRow gives each value the type that PostgreSQL takes for its column.
func scanRow(rows *sql.Rows, columns []*sql.ColumnType) (values []any, size int, _ error) {
	values = make([]any, len(columns))
	places := make([]any, len(columns))
	for i := range values {
		places[i] = &values[i]
	}
	if err := rows.Scan(places...); err != nil {
		return nil, 0, err
	}
	for i, value := range values {
		switch value := value.(type) {
		case int64:
			if columns[i].DatabaseTypeName() == "BOOLEAN" {
				values[i] = value != 0
			}
		case string:
			size += len(value)
		case []byte:
			size += len(value)
			values[i] = append([]byte{}, value...) // an empty one is read as nil, which would be NULL
		}
	}
	return values, size, nil
}

// insertRows takes the values of one row after another.
func (tx *Tx) insertRows(table string, columns []*sql.ColumnType, values []any) error {
	if len(values) == 0 {
		return nil
	}
	var names, marks, rows []string
	for _, c := range columns {
		names = append(names, quoted(c.Name()))
	}
	for i := range values {
		marks = append(marks, fmt.Sprint("$", i+1))
	}
	for row := range slices.Chunk(marks, len(columns)) {
		rows = append(rows, "("+strings.Join(row, ", ")+")")
	}
	_, err := tx.exec(`INSERT INTO `+quoted(table)+` (`+strings.Join(names, ", ")+`) VALUES `+strings.Join(rows, ", "), values...)
	return err
}
