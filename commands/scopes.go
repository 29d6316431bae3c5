package commands

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
)

// Scopes are the names in a source that the configuration's patterns are held against.
type Scopes struct {
	All      []quota.Scope
	Limited  []quota.Scope // those with a quota whose use is known, sorted
	Subjects []quota.Scope // what an event may name, which a route matches too
}

// IsLimited reports whether a scope is among Limited.
func (s Scopes) IsLimited(scope quota.Scope) bool {
	_, found := slices.BinarySearch(s.Limited, scope)
	return found
}

// Inspect reads a source's scopes, and runs its platform's own checks.
func (d *Desk) Inspect(ctx context.Context, s Source) (Scopes, notify.Checks, error) {
	state, err := d.open(ctx, s, false)
	if err != nil {
		return Scopes{}, nil, err
	}
	var checks notify.Checks
	if checker, hasChecks := state.(platform.Checker); hasChecks {
		checks = checker.Check(ctx)
	}
	return scopesIn(state), checks, nil
}

func scopesIn(state platform.State) Scopes {
	var scopes Scopes
	for _, name := range state.NamesFor(platform.Viewer{Reviewer: true}) {
		scopes.Subjects = append(scopes.Subjects, quota.Scope(name))
	}
	scopes.All = scopes.Subjects
	if lister, lists := state.(platform.ScopeLister); lists {
		scopes.All = lister.Scopes()
	}
	for _, use := range usesOf(state) {
		scopes.Limited = append(scopes.Limited, use.Scope)
	}
	slices.Sort(scopes.Limited)
	scopes.Limited = slices.Compact(scopes.Limited)
	return scopes
}

// Matching lists the scopes that a pattern of the configuration matches.
func Matching(pattern string, scopes []quota.Scope) []quota.Scope {
	return slices.DeleteFunc(slices.Clone(scopes), func(scope quota.Scope) bool { return !platform.Matches(pattern, scope) })
}
