// Package notify is what goes out: the wording of requests and incidents, and the interfaces of chats, forges and
// trackers. Its sub-packages prose and answer hold shared wording, and each of the others delivers to one kind of site.
package notify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Outgoing is a message on its way to a chat.
type Outgoing struct {
	storage.Place
	Name    string // what it is about; the same for every edit
	Mark    string // unique to it; the same for every edit and every attempt
	Version int64  // grows with each edit
	Message prose.Message

	Edits  storage.ChatID // the message that it replaces, if any
	Before prose.Message  // what that one said
	// TriedAt is when a new message was first tried. It is zero at the first attempt, and for an edit.
	TriedAt time.Time
	// UnsureAt is set if an earlier attempt may have got through. Look for the Mark since then before posting.
	UnsureAt time.Time
}

// Chat posts and edits messages.
type Chat interface {
	// Send returns the id under which the message now stands. After an error it is called again, when a
	// *storage.LaterError says, rarely after a *storage.RefusedError, and else after a growing wait.
	Send(ctx context.Context, o Outgoing) (storage.ChatID, error)
}

// NotSentError wraps a chat's failure if neither this attempt nor an earlier one has got through.
type NotSentError struct{ Cause error }

func (e *NotSentError) Error() string { return e.Cause.Error() }
func (e *NotSentError) Unwrap() error { return e.Cause }

// People says whose each account is.
type People map[storage.Account]storage.Person

// Identify gives an account that nobody is listed for its own name, which no listed person can have.
func (p People) Identify(a storage.Account) storage.Person { return cmp.Or(p[a], storage.Person(a)) }

// Accounts lists a person's own, in order. Someone who is not listed has none.
func (p People) Accounts(person storage.Person) []storage.Account {
	var accounts []storage.Account
	for account, holder := range p {
		if holder == person {
			accounts = append(accounts, account)
		}
	}
	slices.Sort(accounts)
	return accounts
}

// Lists reports whether a person has an entry in the configuration.
func (p People) Lists(person storage.Person) bool {
	wasLookedUp := strings.Contains(string(person), "@")
	return !wasLookedUp && len(p.Accounts(person)) > 0
}

// Name is what a member goes by who has no entry, as in ana.example@slack. No entry's name can have an @.
func (m Member) Name() storage.Person {
	direct := m.Account.Direct()
	return storage.Person(cmp.Or(m.Handle, direct.ID()) + "@" + string(direct.Chat()))
}

// ID returns a person's id in a chat, or "" if they have none, and whether they are listed by a name.
func (p People) ID(person storage.Person, chat storage.ChatName) (id string, listed bool) {
	if own := storage.Account(person).Direct(); own.Chat() == chat {
		return own.ID(), false
	}
	for account, holder := range p {
		if holder == person && account.Direct().Chat() == chat {
			return account.Direct().ID(), true
		}
	}
	return "", true
}

// Check is one thing that was tried about a chat.
type Check struct {
	Outcome Outcome
	Says    string // what was found and, unless all is well, how to mend it
}

// Checks collects them.
type Checks []Check

// Add words one as Sprintf does.
func (c *Checks) Add(outcome Outcome, format string, args ...any) {
	*c = append(*c, Check{outcome, fmt.Sprintf(format, args...)})
}

// Outcome is how a Check went.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "ok"
	Doubted Outcome = "warning" // the bot works, but not wholly
	Broken  Outcome = "FAILED"
)
