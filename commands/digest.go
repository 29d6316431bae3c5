package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/pasted"
	"github.com/quotabot/quotabot/storage"
)

// Digest is what a scheduled audit has found that is new.
type Digest struct {
	Name    string
	To      []storage.Destination
	Message notify.Message // empty if nothing is

	cursor, before string
	ledger         ledger
}

// Commit belongs in the transaction that posts the message. It fails if another replica has got there first.
func (d Digest) Commit(tx *storage.Tx) error {
	if now, err := tx.Cursor(d.cursor); err != nil || now != d.before {
		return cmp.Or(err, storage.ErrChanged)
	}
	text, err := json.Marshal(d.ledger)
	if err != nil {
		return fmt.Errorf("encode what the audit has told: %w", err)
	}
	return tx.SetCursor(d.cursor, string(text))
}

// ledger is what earlier digests have told.
type ledger struct {
	At   time.Time       `json:"at"`
	Told map[string]told `json:"told"`
}

type told struct {
	Level  quota.Amount `json:"level"`
	SeenAt time.Time    `json:"seen_at"`
}

// isNews notes a finding, and reports whether it is new or worse.
func (l ledger) isNews(key string, level quota.Amount) bool {
	old, known := l.Told[key]
	l.Told[key] = told{max(level, old.Level), l.At}
	return !known || level > old.Level
}

// Digests audits each source whose schedule is due. One that cannot be read stays due.
func (d *Desk) Digests(ctx context.Context) ([]Digest, error) {
	var due []Digest
	err := d.eachSource(func(s Source) error {
		if s.Auditing == nil {
			return nil
		}
		now := d.Store.Now()
		digest := Digest{Name: fmt.Sprintf("audit/%s/%d", s.Name, now.Unix()), To: s.Alerts, cursor: "audit/" + string(s.Name), ledger: ledger{At: now, Told: map[string]told{}}}
		saved, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (string, error) { return tx.Cursor(digest.cursor) })
		if err != nil {
			return err
		}
		if digest.before = saved; json.Unmarshal([]byte(saved), &digest.ledger) == nil { // else the schedule begins now
			if next := s.Auditing.Next(digest.ledger.At); next.IsZero() || next.After(now) {
				return nil
			}
			platform, err := d.open(ctx, s, false)
			p, isPools := platform.(pools)
			if err != nil || !isPools || p.snapshot.Lost != "" {
				return err
			}
			digest.ledger.At = now
			digest.Message = p.news(digest.ledger)
		}
		due = append(due, digest)
		return nil
	})
	return due, err
}

// news leaves out what has been told, and the quotas that have an incident open, whose message says more.
func (p pools) news(l ledger) notify.Message {
	// Load comes and goes, so what follows from it is news again only after a quiet week.
	const memory, capKey = 7 * 24 * time.Hour, "cap "
	inIncident := func(project quota.Scope, metric quota.Resource) bool {
		return slices.ContainsFunc(p.incidents, func(i storage.Incident) bool {
			return i.Source == p.source.Name && i.Scope == project && i.Resource == metric && i.Cause != pasted.NearQuota
		})
	}
	view := p.audit(true)
	all := view.Findings()
	view.Over = slices.DeleteFunc(view.Over, func(c quota.Ceiling) bool { return !l.isNews(capKey+string(c.Pool.ID), c.Excess()) })
	view.Starved = slices.DeleteFunc(view.Starved, func(q quota.SharedQuota) bool {
		news := false
		for _, s := range q.Standings {
			news = s.Starving && l.isNews(fmt.Sprint("starved ", q.Metric, " ", s.Holder), 0) || news
		}
		return !news || inIncident(q.Project, q.Metric)
	})
	view.Near = slices.DeleteFunc(view.Near, func(n quota.CloudLimit) bool {
		full := min(n.Used/max(n.Value, 1), 1)
		return !l.isNews(fmt.Sprint("near ", n.Project, " ", n.Region, " ", n.Metric, " of ", n.Value), full) || inIncident(n.Project, n.Metric)
	})
	// A cap that has been mended is news as soon as it is too high again.
	maps.DeleteFunc(l.Told, func(key string, t told) bool {
		id, isCap := strings.CutPrefix(key, capKey)
		pool, exists := p.cloud.Pool(quota.Scope(id))
		return l.At.Sub(t.SeenAt) >= memory || isCap && t.SeenAt.Before(l.At) && exists && len(p.google.Troubles) == 0 && p.cloud.Ceiling(pool).Known
	})
	view.Old = all - view.Findings()
	return notify.Digest(p.source.Name, view)
}
