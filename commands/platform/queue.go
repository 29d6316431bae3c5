package platform

import (
	"path"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Queue is a State whose jobs can be seen to wait.
type Queue interface {
	// Waiting may leave out those that have only been waiting since after a time.
	Waiting(before time.Time) []Waiter
	// OutcomeOf is of one that is no longer among them. It is empty while the job may still be waiting.
	OutcomeOf(subject string, told storage.Incident) storage.Outcome
}

// Waiter is a job that has not started, or a group that starves.
type Waiter struct {
	Subject string
	Scope   quota.Scope
	Since   time.Time
	Refused bool // a limit may be keeping it out
	Held    bool // it will not start by itself, so there is no point in waiting
	Judge   func() WaitReason
}

// WaiterNamer is a Platform with words of its own for what waits.
type WaiterNamer interface {
	// Waiter is false for another platform's subject, and for one that the usual words suit.
	Waiter(subject string) (notify.Waiter, bool)
}

// Waiter words a Waiter's subject. Unless its platform says otherwise, that is a path which ends in a job's name.
func (l List) Waiter(subject string) notify.Waiter {
	for _, namer := range Each[WaiterNamer](l) {
		if waiter, isOwn := namer.Waiter(subject); isOwn {
			return waiter
		}
	}
	return notify.Waiter{Name: prose.Plainly(path.Base(subject)), Awaited: "it starts"}
}

// WaitReason is why a job waits.
type WaitReason struct {
	Cause       quota.Cause
	Resource    quota.Resource
	Causes      []quota.Cause // the other walls' too
	Fingerprint string        // is only compared: it changes when the message should
	// Likeness is only compared: jobs that wait for the same, and share one of these, are one sweep with one incident.
	Likeness         []string
	AutoscalerActive bool // an autoscaler is seeing to it
	NodeOrdered      bool // it has ordered a node, as it does again and again during a stock-out
}

// Watchable is a Subject that may be a job.
type Watchable interface {
	Name() string
	WatchedAs() (subject string, isJob bool)
	IsService() bool
	// BeginWatch says how the job stands, and whether there is nothing left to wait for.
	BeginWatch(*storage.Watch) (m prose.Message, done bool, err error)
	// News is empty while there is none. The job may since have been deleted.
	News(*storage.Watch) (m prose.Message, done bool)
}

// Watcher is a State that has such subjects.
type Watcher interface {
	Watched(subject string) Watchable
	LostContact() error // why there is no news; nil while there is
}
