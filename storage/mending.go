package storage

import "time"

// The steps that keep an open pull request true.
const (
	Conflicted Action = "conflict"   // its pull request has one, and somebody has pushed to it
	Unmended   Action = "not mended" // its pull request could not be brought up to date with its file
)

// The caveats of those steps.
const (
	PullClosed   Caveat = "pull-closed"    // of Outdated and Dropped: the bot has closed the pull request
	MadeByOthers Caveat = "made-by-others" // of Merged: the file got its values without the pull request
)

// Mergeability is a site's word on an open pull request. Sites work it out late, so it may be out of date.
type Mergeability int

// What a site can say.
const (
	NotChecked Mergeability = iota
	Mergeable
	Conflicting
)

// FileState is how a file stood on the default branch. Text is empty if there was no such file.
type FileState struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	Text   Digest `json:"text"`
}

// Obsolescence is why the bot closes a pull request of a request that goes on.
type Obsolescence string

// The reasons.
const (
	NoLongerFits Obsolescence = "no-longer-fits"
	NotNeeded    Obsolescence = "not-needed"
)

// NextCommit is one that a pull request's branch may have been moved to.
type NextCommit struct {
	ID    string    `json:"id"`
	Patch Patch     `json:"patch"`
	Base  FileState `json:"base"`
}

// Mending is how an open pull request stands to its file. A poll only notices that there is work, and sets DueSince.
// The request's own job does the work, and until then no poll changes the Delivery.
type Mending struct {
	DueSince time.Time `json:"due_since,omitzero"`
	// RetryAt is set once the thread has been told of a failure.
	RetryAt time.Time `json:"retry_at,omitzero"`

	Seen FileState `json:"seen,omitzero"`
	// ConflictSince is when the site began to report a conflict.
	ConflictSince   time.Time `json:"conflict_since,omitzero"`
	ConflictHandled bool      `json:"conflict_handled,omitempty"`

	// Each of these is stored before the call that it is about.
	Next     *NextCommit  `json:"next,omitempty"`
	Closing  Obsolescence `json:"closing,omitempty"`
	UnsureAt time.Time    `json:"unsure_at,omitzero"` // when a call began that may have left a comment
}

// Due reports whether the request's job has work to do.
func (m Mending) Due() bool { return !m.DueSince.IsZero() }

// HasNewConflict believes a site only after a minute, since Gitea reports a conflict while it is still checking.
func (m Mending) HasNewConflict(now time.Time) bool {
	return !m.ConflictSince.IsZero() && !m.ConflictHandled && now.Sub(m.ConflictSince) >= time.Minute
}

// AwaitsMerge reports whether a request has an open pull request that it still wants merged.
func (r Request) AwaitsMerge() bool {
	_, merged := r.Last(Merged)
	return r.IsUnderWay() && r.Delivery.Patch.Followed() && !merged && !r.IsDropped()
}
