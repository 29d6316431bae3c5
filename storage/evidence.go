package storage

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// Evidence is what a revision is judged by, as it stood when the revision was made. No approval covers it.
type Evidence struct {
	Limits []quota.Weighing `json:"limits,omitempty"`
	// Instead are the settings of a revision to the values that the use supports. They have been tried.
	Instead []Argument   `json:"instead,omitempty"`
	Sums    []PromiseSum `json:"sums,omitempty"`

	// HasRecord says that the database was read, for the history of use and for the earlier requests.
	HasRecord bool `json:"has_record,omitempty"`
	// Earlier are the latest of the scope's other requests, newest first, and Older counts those before them.
	Earlier []Precedent `json:"earlier,omitempty"`
	Older   int         `json:"older,omitempty"`
	// Denial is the latest of them that asked for no more than this one, and was denied.
	Denial *Precedent `json:"denial,omitempty"`

	// Private says that the requester may not look into the scope, and Mixed that the limits are of several scopes.
	Private bool `json:"private,omitempty"`
	Mixed   bool `json:"mixed,omitempty"`
	// Fresh is set until it is stored.
	Fresh bool `json:"-"`
	// WithoutHistory is set on what ForTenant has taken the history from.
	WithoutHistory bool `json:"-"`
}

// PromiseSum is all the quotas on one resource together, before and after a revision. It names no tenant.
type PromiseSum struct {
	Resource quota.Resource `json:"resource"`
	Before   quota.Amount   `json:"before"`
	After    quota.Amount   `json:"after"`
	// WithApproved is After, once the other requests that have been approved are live too.
	WithApproved quota.Amount `json:"with_approved"`
	// HeldBy is the scope's own limit that keeps a raise from adding to the sum, if there is one.
	HeldBy *quota.Bound `json:"held_by,omitempty"`
	// ScopeKind is what the platform calls those that have a quota, such as "namespace".
	ScopeKind string `json:"scope_kind,omitempty"`
	// The rest is as in a quota.Promise.
	Size      quota.Amount `json:"size,omitempty"`
	Untainted quota.Amount `json:"untainted,omitempty"`
	Closed    quota.Amount `json:"closed,omitempty"`
	Unlimited int          `json:"unlimited,omitempty"`
	Grows     bool         `json:"grows,omitempty"`
	Partial   bool         `json:"partial,omitempty"`
}

// Precedent is an earlier request, and what had become of it.
type Precedent struct {
	ID    RequestID `json:"id"`
	State State     `json:"state"`
	At    time.Time `json:"at"` // when it reached that state
	// Value is what it asked for, if that was for a limit that this request changes too. Same says that it was as much.
	Value *quota.Change `json:"value,omitempty"`
	Same  bool          `json:"same,omitempty"`
	// By and Reason are of a Denial.
	By     Person `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// ForTenant leaves what anyone may see who names the scope, unless the requester may look into it. Of several scopes it
// leaves only the sums, since each of them gets the card.
func (e Evidence) ForTenant() Evidence {
	if !e.Private && !e.Mixed {
		return e
	}
	open := Evidence{Sums: e.Sums, Fresh: e.Fresh, WithoutHistory: true}
	if e.Mixed {
		return open
	}
	for _, w := range e.Limits {
		open.Limits = append(open.Limits, quota.Weighing{
			Scope: w.Scope, Name: w.Name, Resource: w.Resource, Limit: w.Limit, New: w.New, Unknown: w.Unknown, Used: w.Used,
		})
	}
	return open
}

// RequestsAbout lists the latest of a source's requests that mention a scope, oldest first. It may have a few of other
// scopes, whose names are much the same.
func (tx *Tx) RequestsAbout(source SourceName, scope quota.Scope, most int) ([]Request, error) {
	quoted, err := json.Marshal(scope)
	if err != nil {
		return nil, fmt.Errorf("encode the scope: %w", err)
	}
	return tx.requests(`id IN (SELECT r.id FROM requests r JOIN revisions v ON v.request = r.id AND v.number = r.revision
		WHERE r.source = $1 AND v.body LIKE $2 ORDER BY r.id DESC LIMIT $3)`, source, `%"scope":`+string(quoted)+`%`, most)
}

// ApprovedRequests lists those of a source that are approved and not live yet, oldest first.
func (tx *Tx) ApprovedRequests(source SourceName) ([]Request, error) {
	return tx.requests(`source = $1 AND state IN ($2, $3, $4)`, source, Approved, Opened, Failed)
}
