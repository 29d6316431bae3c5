package storage

// Versions change whenever a record of their kind does, so that a caller can tell cheaply that none has.
type Versions struct {
	Requests, Incidents int64
}

const requestChanges = "request-changes"

// Versions reads them.
func (tx *Tx) Versions() (Versions, error) {
	return first(collect(tx, func(v *Versions) []any { return []any{&v.Requests, &v.Incidents} },
		`SELECT (SELECT COALESCE(MAX(value), 0) FROM counters WHERE name = $1),
			(SELECT CAST(COALESCE(SUM(wanted), 0) AS BIGINT) FROM work WHERE kind = $2)`, requestChanges, IncidentRecord))
}

// changeRequest runs a statement that changes a request's row, and returns the number of rows that changed.
func (tx *Tx) changeRequest(query string, args ...any) (int64, error) {
	if _, err := tx.next(requestChanges); err != nil {
		return 0, err
	}
	return tx.exec(query, args...)
}
