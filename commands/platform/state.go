package platform

import (
	"context"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// State is one source at one moment.
type State interface {
	// Subjects lists all that go by a name.
	Subjects(name string) []Subject
	// NamesFor lists the names that Subjects knows and that a viewer may be told, for "did you mean".
	NamesFor(Viewer) []string
	// StatusFor answers "status" for the whole source.
	StatusFor(Viewer) prose.Message
	// Observe says how the limit of a change stands now.
	Observe(quota.Change) Observation
	// SavedAt is zero unless the state is from a dump of a known age.
	SavedAt() time.Time
	// TopicOf gives an error its scope, and its resource in the platform's own terms. It gets neither the
	// error's text nor its figures, so that one answer serves a whole storm.
	TopicOf(Report, quota.Finding) (quota.Scope, quota.Resource)
	// Assess explains an incident. It may be of several jobs, and any of them may have gone.
	Assess(storage.Incident) Assessment
}

// Observation is what a source has to say of the limit that a change moves.
type Observation struct {
	Known  bool         // the source has a value for it
	Amount quota.Amount // that value
	Text   string       // or this one, for a setting
	Met    bool         // the value is what the change asks for, or better
	// Running says that the value is the running system's, or a dump's of it, and not only a file's.
	Running bool
	// ScopeGone says that the source is sure to have no such namespace or pool any more.
	ScopeGone bool
}

// Assessment explains an incident, and says which request would help, if any.
type Assessment struct {
	Analysis, Sums prose.Message
	OfJob          bool // the analysis is a diagnosis

	About    Subject // nil if no request would help
	Settings Settings
	// Parts are the changes that a setting names by its scope. One that another request covers can be left out.
	Parts []quota.Change
}

// Updater is a State whose latest errors can be read when a question is asked, since no bot need have been collecting them.
type Updater interface {
	// WithLatestErrors adds those that bear on a name, or for "" on the whole source. A failure shows in the answers.
	WithLatestErrors(ctx context.Context, name string) State
}

// WithLatestErrors returns any state but an Updater as it is.
func WithLatestErrors(ctx context.Context, state State, name string) State {
	if updater, updates := state.(Updater); updates {
		return updater.WithLatestErrors(ctx, name)
	}
	return state
}

// Hinter is a State that knows other reasons than a slip why a name finds nothing.
type Hinter interface {
	NotFound(name string, v Viewer) NotFound
}

// NotFound is what a platform has to say of a name that it does not know.
type NotFound struct {
	Hint string // follows the usual error, if no name is near
	// Err replaces the usual error if no other source was read, or if the name is OwnKind.
	Err     error
	OwnKind bool // no other platform gives such names
}

// ScopeLister is a State that lists its scopes, so that "check" can try patterns on them. Else all of its names count as scopes.
type ScopeLister interface {
	Scopes() []quota.Scope
}

// ResourceLister is a State with limits that are none of its Gauger's quotas, so that "check" can try a rule's sizes on them.
type ResourceLister interface {
	LimitedResources() []quota.Resource
}

// SettingReader is a State some of whose settings are limits, which the rules of review can hold against a size.
type SettingReader interface {
	NewValues([]quota.Change) []quota.NewValue
}

// ScopeFinder is a State in which a request can go on, after its job has gone, as one for the job's scope.
type ScopeFinder interface {
	// NameOfScope is the name that finds a scope itself.
	NameOfScope(quota.Scope) string
}

// ConflictFinder is a State in which two requests for different limits can work against each other.
type ConflictFinder interface {
	// Defeats finds a change of one revision that keeps another from having its effect.
	Defeats(rev, other storage.Revision) (quota.Change, bool)
}

// Adviser is a State that can judge changes which it did not propose, as those that put earlier values back.
type Adviser interface {
	// AdviceOn is the reasoning for their card: what they would refuse, and what is in use now. It warns of a value
	// that is below that.
	AdviceOn([]quota.Change, Viewer) prose.Message
	// RunningAbove says what runs or waits now that the new values would not allow. It is empty if nothing does.
	RunningAbove([]quota.Change, Viewer) prose.Message
}

// TicketWriter is a State that has its own words for the changes in a revision's Ticket, other than its settings.
type TicketWriter interface {
	TicketWords(storage.Revision) storage.TicketWords
}

// Checker is a State that can try more than that it was read, for the command "check".
type Checker interface {
	Check(context.Context) notify.Checks
}
