package notify

import (
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// What a card has to say whatever its platform. Advice is stored, so these must stay true as time passes.

// ConflictKind is how a request works against an earlier one.
type ConflictKind int

// The kinds of conflict.
const (
	DefeatedBy ConflictKind = iota // the earlier one's change keeps this one from having its effect
	Defeats                        // this one's change does that to the earlier one
	Undoes                         // this one takes back the earlier one's change
)

// Conflict is an earlier request, and the change that the two clash over.
type Conflict struct {
	Kind   ConflictKind
	With   storage.RequestID
	Change quota.Change
}

// Conflicts warns of each.
func Conflicts(conflicts []Conflict) Message {
	var m Message
	for _, c := range conflicts {
		limit, value := limitName(c.Change), newValue(c.Change)
		var clause Text
		switch c.Kind {
		case DefeatedBy:
			clause = sayf("%s asked to set %s to %s, and with that, this request cannot have its effect", c.With, limit, value)
		case Defeats:
			clause = sayf("with %s at %s, what %s asked for cannot have its effect", limit, value, c.With)
		case Undoes:
			clause = sayf("this goes back on %s, which set %s to %s", c.With, limit, value)
		}
		m.warn(clause, sayf("For where that stands: `/show %s`", c.With))
	}
	return m
}

// DumpAge says how old the data was when a request was worked out from it. Either time is zero if it is not known.
func DumpAge(savedAt, now time.Time) Message {
	var m Message
	switch age := now.Sub(savedAt); {
	case savedAt.IsZero():
	case now.IsZero():
		m.say(asOf(savedAt))
	case age >= day:
		m.warn(sayf("this was worked out from data that was %s old", duration(age)), sayf("It was as of %s, and limits and use may have changed since.", moment(savedAt)))
	case age >= time.Hour:
		m.say(sayf("This was worked out from data that was %s old, as of %s.", duration(age), moment(savedAt)))
	}
	return m
}

// Gone is what a request has outlasted.
type Gone int

// What can be gone.
const (
	NothingGone Gone = iota
	SourceGone
	ScopeGone // its namespace, or each of its pools
)

// Clause says what has gone.
func (g Gone) Clause(r storage.Request) Text {
	if g == SourceGone {
		return sayf("the source %s is no longer in the configuration", r.Source)
	}
	scopes := each(r.Revision.Changes, func(c quota.Change) Text { return name(c.Scope) })
	return sayf("the source %s no longer has %s", r.Source, listed(scopes, "or"))
}
