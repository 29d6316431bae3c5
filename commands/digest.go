package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Digest is what a scheduled audit has found that is new, with the quota that has become idle.
type Digest struct {
	Name    string
	To      []storage.Destination
	Message prose.Message // empty if nothing is

	cursor, before string
	ledger         platform.Ledger
}

// Commit belongs in the transaction that posts the message. It fails if another replica has got there first.
func (d Digest) Commit(tx *storage.Tx) error {
	now, err := tx.Cursor(d.cursor)
	if err != nil {
		return err
	}
	if now != d.before {
		return storage.ErrChanged
	}
	text, err := json.Marshal(d.ledger)
	if err != nil {
		return fmt.Errorf("encode what the audit has told: %w", err)
	}
	return tx.SetCursor(d.cursor, string(text))
}

// Digests audits each source whose schedule is due. One that cannot be read stays due.
func (d *Desk) Digests(ctx context.Context) ([]Digest, error) {
	var due []Digest
	err := d.eachSource(func(s Source) error {
		digest, err := d.digest(ctx, s)
		if digest != nil {
			due = append(due, *digest)
		}
		return err
	})
	return due, err
}

// digest is nil unless one is due.
func (d *Desk) digest(ctx context.Context, s Source) (*Digest, error) {
	if s.Auditing == nil {
		return nil, nil
	}
	now := d.Store.Now()
	digest := &Digest{
		Name:   fmt.Sprintf("audit/%s/%d", s.Name, now.Unix()),
		To:     s.Alerts,
		cursor: "audit/" + string(s.Name),
		ledger: platform.Ledger{At: now, Told: map[string]platform.Told{}},
	}
	saved, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (string, error) { return tx.Cursor(digest.cursor) })
	if err != nil {
		return nil, err
	}
	digest.before = saved
	hasBegun := json.Unmarshal([]byte(saved), &digest.ledger) == nil
	if !hasBegun {
		return digest, nil // it has no message, and only starts the schedule
	}
	if digest.ledger.At.After(now) { // the clock has been set back, so the schedule starts over
		digest.ledger.At = now
		return digest, nil
	}
	next := s.Auditing.Next(digest.ledger.At)
	if next.IsZero() || next.After(now) {
		return nil, nil
	}
	state, err := d.openCurrent(ctx, s)
	if errors.Is(err, platform.ErrStale) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	digest.ledger.At = now
	idle, err := d.idleNews(ctx, s, state, digest.ledger)
	if err != nil {
		return nil, err
	}
	auditor, audits := state.(platform.Auditor)
	if audits && !s.OnlyIdle {
		digest.Message = auditor.News(digest.ledger)
	}
	filling, err := d.fillingNews(ctx, s, state, digest.ledger)
	if err != nil {
		return nil, err
	}
	digest.Message = digest.Message.Then(filling).Then(idle)
	return digest, nil
}

// idleKey starts the ledger's key for a scope with idle quota.
const idleKey = "idle "

// idleNews words the idle quota that a ledger does not have yet, and notes it there.
func (d *Desk) idleNews(ctx context.Context, s Source, state platform.State, ledger platform.Ledger) (prose.Message, error) {
	scopes, err := d.judgeScopes(ctx, s, state, func(quota.Scope) bool { return true })
	if err != nil {
		return prose.Message{}, err
	}
	var news []answer.IdleScope
	for _, scope := range scopes {
		if len(scope.Lowered) > 0 && ledger.IsNews(idleKey+string(scope.Scope), 0) {
			news = append(news, scope)
		}
	}
	// A finding that comes and goes is told again only after a long time without it.
	maps.DeleteFunc(ledger.Told, func(key string, told platform.Told) bool {
		return strings.HasPrefix(key, idleKey) && ledger.At.Sub(told.SeenAt) > quota.IdlePeriod
	})
	if len(news) == 0 {
		return prose.Message{}, nil
	}
	nameScopes(news, d.openAll(ctx))
	return answer.IdleNews(s.Name, news), nil
}
