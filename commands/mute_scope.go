package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// sourceScope is a scope, and the source that has it.
type sourceScope struct {
	source Source
	scope  quota.Scope
}

// scopesNamed looks a scope up in each source. One that cannot be read, or has lost the scope, still has those that
// its incidents and mutes name.
func (d *Desk) scopesNamed(ctx context.Context, name string) ([]sourceScope, error) {
	stored, err := storage.Read(ctx, d.Store, storedScopes)
	if err != nil {
		return nil, err
	}
	sources, local := d.SourcesFor(name)
	var named []sourceScope
	for _, s := range sources {
		scopes := stored[s.Name]
		state, err := d.open(ctx, s)
		if err == nil {
			scopes = append(scopes, scopesLike(state, local)...)
		}
		i := slices.IndexFunc(scopes, func(scope quota.Scope) bool { return scope != "" && strings.EqualFold(string(scope), local) })
		if i >= 0 {
			named = append(named, sourceScope{s, scopes[i]})
		}
	}
	return named, nil
}

func storedScopes(tx *storage.Tx) (map[storage.SourceName][]quota.Scope, error) {
	open, err := tx.OpenIncidents()
	if err != nil {
		return nil, err
	}
	mutes, err := tx.ScopeMutes()
	scopes := map[storage.SourceName][]quota.Scope{}
	for _, i := range open {
		scopes[i.Source] = append(scopes[i.Source], i.Scope)
	}
	for _, m := range mutes {
		scopes[m.Source] = append(scopes[m.Source], m.Scope)
	}
	return scopes, err
}

// scopesLike lists some of a source's scopes, among which is the one of that name if it has one.
func scopesLike(state platform.State, name string) (scopes []quota.Scope) {
	if lister, lists := state.(platform.ScopeLister); lists {
		return lister.Scopes()
	}
	for _, subject := range state.Subjects(name) {
		scopes = append(scopes, subject.Scope())
	}
	return scopes
}

// muteScope unmutes if the length is 0. Of the sources that have the scope, it takes the one where the caller may mute.
func (d *Desk) muteScope(ctx context.Context, call Call, named []sourceScope, length time.Duration, reason string) (Reply, error) {
	scope := named[0].scope
	named = slices.DeleteFunc(named, func(n sourceScope) bool { return !d.actor(n.source, call.Person).MayBrowse(n.scope) })
	if len(named) == 0 {
		return Reply{}, refuse(errNotOwner, "only the owners of %s, and the reviewers, may mute or unmute it; ask one of them", scope)
	}
	if len(named) > 1 {
		var choices []string
		for _, n := range named {
			choices = append(choices, fmt.Sprintf("%s:%s", n.source.Name, n.scope))
		}
		return Reply{}, fmt.Errorf("%d sources have a scope %q; which do you mean: %s?", len(named), scope, strings.Join(choices, ", "))
	}
	source := named[0].source.Name
	scope = named[0].scope
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		if length > 0 {
			m := storage.ScopeMute{Source: source, Scope: scope, Until: tx.Now.Add(length), By: call.Person, Reason: reason}
			return Reply{Message: notify.ScopeMuted(scope, length, m.Until)}, tx.MuteScope(m)
		}
		wasMuted, err := tx.UnmuteScope(source, scope)
		if err == nil && !wasMuted {
			err = fmt.Errorf("%s is not muted, so there is nothing to undo", scope)
		}
		return Reply{Message: notify.ScopeUnmuted(scope)}, err
	})
}
