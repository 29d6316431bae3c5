package platform

import (
	"context"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

// Auditor is a State whose caps can be held against its quotas.
type Auditor interface {
	// Audit returns all that it checked and found, and the same in words.
	Audit(context.Context, AuditQuestion) (quota.Audit, prose.Message, error)
	// News words the findings that a ledger does not have yet, and notes them in it. It is empty if there are none.
	News(Ledger) prose.Message
}

// AuditQuestion is how an audit was asked for.
type AuditQuestion struct {
	Viewer  Viewer
	Details bool
	// Baseline, unless it is nil, is the source before a change. Then only what the change makes worse is found.
	Baseline Reader
}

// Comparer is an Editor that can say what a person's change to its repository would do to the running system.
type Comparer interface {
	Compare(ctx context.Context, before, after Survey) (quota.Audit, prose.Message, error)
}

// Refuter is a State that can see that a limit which an error once stated holds no more.
type Refuter interface {
	RefutedLimits() quota.CloudLimits
}

// Ledger is what earlier digests have told.
type Ledger struct {
	At   time.Time       `json:"at"`
	Told map[string]Told `json:"told"`
}

// Told is one finding in a Ledger.
type Told struct {
	Level  quota.Amount `json:"level"` // the worst that it has been
	SeenAt time.Time    `json:"seen_at"`
	Limit  quota.Amount `json:"limit,omitempty"` // that it was told of
}

// IsNews notes a finding, and reports whether it is new or worse.
func (l Ledger) IsNews(key string, level quota.Amount) bool {
	old, known := l.Told[key]
	l.Told[key] = Told{Level: max(level, old.Level), SeenAt: l.At}
	return !known || level > old.Level
}

// IsNewsAt is IsNews for a finding about a limit, which starts afresh once that has changed.
func (l Ledger) IsNewsAt(key string, level quota.Amount, use quota.LimitUse) bool {
	old, known := l.Told[key]
	if !known || !use.HasAbout(old.Limit) {
		delete(l.Told, key)
		old.Limit = use.Limit
	}
	isNews := l.IsNews(key, level)
	told := l.Told[key]
	told.Limit = old.Limit
	l.Told[key] = told
	return isNews
}
