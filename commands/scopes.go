package commands

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

// scopeNames are the names in a source that the configuration's patterns are held against.
type scopeNames struct {
	All      []quota.Scope
	Limited  []quota.Scope // those with a quota whose use is known, sorted
	Subjects []quota.Scope // what an event may name, which a route matches too
}

// isLimited reports whether a scope is among Limited.
func (s scopeNames) isLimited(scope quota.Scope) bool {
	_, found := slices.BinarySearch(s.Limited, scope)
	return found
}

func scopesIn(state platform.State) scopeNames {
	var scopes scopeNames
	for _, name := range state.NamesFor(platform.Viewer{Reviewer: true}) {
		scopes.Subjects = append(scopes.Subjects, quota.Scope(name))
	}
	scopes.All = scopes.Subjects
	if lister, lists := state.(platform.ScopeLister); lists {
		scopes.All = lister.Scopes()
	}
	for _, use := range quotasOf(state) {
		scopes.Limited = append(scopes.Limited, use.Scope)
	}
	slices.Sort(scopes.Limited)
	scopes.Limited = slices.Compact(scopes.Limited)
	return scopes
}

// matching lists the scopes that a pattern of the configuration matches.
func matching(pattern string, scopes []quota.Scope) []quota.Scope {
	return slices.DeleteFunc(slices.Clone(scopes), func(scope quota.Scope) bool { return !platform.Matches(pattern, scope) })
}
