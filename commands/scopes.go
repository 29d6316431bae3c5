package commands

import (
	"context"
	"slices"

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

// Scopes reads them from the source.
func (d *Desk) Scopes(ctx context.Context, s Source) (Scopes, error) {
	var scopes Scopes
	state, err := d.open(ctx, s, false)
	if err != nil {
		return scopes, err
	}
	for _, name := range state.namesFor(viewer{reviewer: true}) {
		scopes.Subjects = append(scopes.Subjects, quota.Scope(name))
	}
	switch p := state.(type) {
	case cluster:
		scopes.All = p.Namespaces()
	case pools:
		scopes.All = p.projects()
		for _, pool := range p.cloud.Pools {
			scopes.All = append(scopes.All, pool.ID)
		}
	default:
		scopes.All = scopes.Subjects
	}
	for _, use := range state.uses() {
		scopes.Limited = append(scopes.Limited, use.Scope)
	}
	slices.Sort(scopes.Limited)
	scopes.Limited = slices.Compact(scopes.Limited)
	return scopes, nil
}

// Matching lists the scopes that a pattern of the configuration matches.
func Matching(pattern string, scopes []quota.Scope) []quota.Scope {
	return slices.DeleteFunc(slices.Clone(scopes), func(scope quota.Scope) bool { return !matches(pattern, scope) })
}
