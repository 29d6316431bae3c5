package monitor

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/quotabot/quotabot/storage"
)

// Ready says whether an event could be stored and would be acted on. A source or a chat that is down plays no part, as
// the others still work. Anyone may ask, so it writes at most once a second.
func (m *Monitor) Ready(w http.ResponseWriter, r *http.Request) {
	m.probing.Lock()
	if time.Since(m.probedAt) >= time.Second {
		unready, cause := m.probe(context.WithoutCancel(r.Context()))
		if unready != "" && unready != m.unready {
			m.log.Error(unready, "error", cause)
		}
		m.unready = unready
		m.probedAt = time.Now()
	}
	unready := m.unready
	m.probing.Unlock()
	if unready != "" {
		http.Error(w, unready+"; the log says why", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

// probe says what is wrong in words that anyone may read, and gives the cause for the log.
func (m *Monitor) probe(ctx context.Context) (unready string, cause error) {
	const patience = 5 * time.Second
	// A lease is free for a moment at a start, and when it changes hands.
	const longestWithoutLeader = 15 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	store := m.desk().Store
	writeErr := store.Writable(ctx)
	if err := store.Damage(); err != nil {
		return storage.ErrDamaged.Error(), err
	}
	if writeErr != nil {
		return "the database cannot be written to", writeErr
	}
	err := store.Led(ctx)
	if err == nil {
		m.ledAt = time.Now()
		return "", nil
	}
	if !errors.Is(err, storage.ErrNotLed) && time.Since(m.ledAt) < longestWithoutLeader {
		return "", nil
	}
	return "no leader is running the schedules", err
}
