package notify

import (
	"time"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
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
	Outlasts                       // this one is for good, and replaces a value that is only for a time
)

// Conflict is an earlier request, and the change that the two clash over.
type Conflict struct {
	Kind   ConflictKind
	With   storage.RequestID
	Change quota.Change
	// Withheld is for a reader who may not see the earlier request's change.
	Withheld bool
}

// Conflicts warns of each.
func Conflicts(conflicts []Conflict) prose.Message {
	var m prose.Message
	for _, c := range conflicts {
		if c.Withheld {
			m.Warn(prose.Sayf("this request and %s work against each other", c.With), "The reviewers see how.")
			continue
		}
		limit, value := answer.LimitName(c.Change), answer.NewValue(c.Change)
		var clause prose.Text
		switch c.Kind {
		case DefeatedBy:
			clause = prose.Sayf("%s asked to set %s to %s, and with that, this request cannot have its effect", c.With, limit, value)
		case Defeats:
			clause = prose.Sayf("with %s at %s, what %s asked for cannot have its effect", limit, value, c.With)
		case Outlasts:
			clause = prose.Sayf("%s is %s only for a time, after which %s would put %s back; the new value would stay for good instead",
				limit, value, c.With, answer.NewValue(c.Change.Reversed()))
		case Undoes:
			clause = prose.Sayf("this goes back on %s, which set %s to %s", c.With, limit, value)
		}
		m.Warn(clause, prose.Sayf("For where that stands: `/show %s`", c.With))
	}
	return m
}

// DumpAge says how old the data was when a request was worked out from it. Either time is zero if it is not known.
func DumpAge(savedAt, now time.Time) prose.Message {
	var m prose.Message
	age := now.Sub(savedAt)
	switch {
	case savedAt.IsZero():
	case now.IsZero():
		m.Say(answer.AsOf(savedAt))
	case age >= prose.Day:
		m.Warn(prose.Sayf("this was worked out from data that was %s old", prose.Duration(age)),
			prose.Sayf("It was as of %s, and limits and use may have changed since.", prose.Moment(savedAt)))
	case age >= time.Hour:
		m.Say(prose.Sayf("This was worked out from data that was %s old, as of %s.", prose.Duration(age), prose.Moment(savedAt)))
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
func (g Gone) Clause(r storage.Request) prose.Text {
	if g == SourceGone {
		return prose.Sayf("the source %s is no longer in the configuration", r.Source)
	}
	scopes := prose.Each(r.Revision.Changes, func(c quota.Change) prose.Text { return prose.Plainly(c.Scope) })
	return prose.Sayf("the source %s no longer has %s", r.Source, prose.Listed(scopes, "or"))
}
