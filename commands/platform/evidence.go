package platform

import (
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Promiser is a State whose quotas are all served by one set of machines.
type Promiser interface {
	// Promises holds the sum of the quotas against the machines, for each resource. The most usual comes first.
	Promises() []quota.Promise
	// PromisesAfter is the same, once some changes have been made. Of two changes to one limit, the later counts.
	PromisesAfter([]quota.Change) []quota.Promise
	// ScopeKind is the noun for one of those that have a quota.
	ScopeKind() string
}

// Witness is a State that can say how the limits of a request are used, for its card.
type Witness interface {
	// Moves has each limit on a total that a revision changes. If it changes none, it has those that bear on it.
	Moves(storage.Revision) []quota.Move
}

// SharedMeter is a State with limits that many scopes draw on, and that are therefore none of a Lowerer's. Their use is
// kept as history too.
type SharedMeter interface {
	// SharedUses lists those whose use is known, and says when that was read. The time is zero if it is unknown.
	SharedUses() ([]quota.LimitUse, time.Time)
}
