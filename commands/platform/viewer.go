package platform

import (
	"path"
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Viewer is who reads an answer. The zero Viewer is a stranger, who is told of no tenant.
type Viewer struct {
	Reviewer bool // sees every tenant by name, here
	Reviews  bool // is one of the source's reviewers, even where others read along
	// ReviewsByRule reports whether the source's policy makes them a reviewer of a scope. It may be nil.
	ReviewsByRule func(quota.Scope) bool
	Listed        bool     // is under people in the configuration
	Owns          []string // the patterns of their own scopes
	Unowned       bool     // the source lists no owners
	Public        bool     // others read along, and not among the source's own alerts
	Typed         string   // the subject's name as they typed it, which is known to find it
}

func (v Viewer) owns(scope quota.Scope) bool {
	return slices.ContainsFunc(v.Owns, func(pattern string) bool { return Matches(pattern, scope) })
}

func (v Viewer) reviewsByRule(scope quota.Scope) bool {
	return v.ReviewsByRule != nil && v.ReviewsByRule(scope)
}

// Sees reports whether a tenant may be named in an answer that is about another.
func (v Viewer) Sees(scope quota.Scope) bool {
	return v.Reviewer || v.owns(scope) || !v.Public && v.reviewsByRule(scope)
}

// MayLookInto reports whether what a scope holds may be listed for someone who names it.
func (v Viewer) MayLookInto(scope quota.Scope) bool { return v.Sees(scope) || v.Listed && v.Unowned }

// MayBrowse reports whether a scope's requests, incidents and names may be shown to someone who has not named it.
func (v Viewer) MayBrowse(scope quota.Scope) bool {
	return v.Sees(scope) || v.MayLookInto(scope) && !v.Public
}

// MayRequestFor reports whether they may ask for a change in a scope.
func (v Viewer) MayRequestFor(scope quota.Scope) bool {
	return v.Unowned || v.Reviews || v.owns(scope) || v.reviewsByRule(scope)
}

// Matches holds a scope against a pattern of the configuration. A * stands for any text without a slash and, alone, for
// every scope.
func Matches(pattern string, scope quota.Scope) bool {
	matched, _ := path.Match(pattern, string(scope)) // a pattern that cannot be read allows nothing
	return matched || pattern == "*"
}
