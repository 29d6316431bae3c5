package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

func idleCommand() command {
	usage := notify.Usage{
		Name: "idle", Arguments: "[SCOPE]", Summary: "List quota that is held but not used",
		More: "It gives each limit, its peak over the last 30 days, and the request for a safe lower value. It changes nothing. " +
			"SCOPE may also be a source. The bot must have watched a limit for 3 days before it calls it idle.",
		Examples: []string{"idle", "idle team-example"},
	}
	return command{Usage: usage, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		if d.Store == nil {
			return Reply{}, errors.New(`idle needs the history of use that "quotabot serve" keeps in its database; name its configuration with --config FILE`)
		}
		if len(call.Words) > 1 {
			return Reply{}, misuse(usage, "name one scope at most")
		}
		if len(call.Words) == 0 {
			return d.idleIn(ctx, call, d.Sources)
		}
		if s, err := d.Source(storage.SourceName(call.Words[0])); err == nil {
			return d.idleIn(ctx, call, []Source{s})
		}
		return d.idleOf(ctx, call, call.Words[0])
	}}
}

// sourceState is a source as it was just read, or why it could not be.
type sourceState struct {
	state platform.State
	err   error
}

// openAll counts a stale view as a failure.
func (d *Desk) openAll(ctx context.Context) map[storage.SourceName]sourceState {
	states := map[storage.SourceName]sourceState{}
	for _, s := range d.Sources {
		state, err := d.openCurrent(ctx, s)
		states[s.Name] = sourceState{state, err}
	}
	return states
}

// idleIn lists the findings of whole sources. One that cannot be read does not hide the others.
func (d *Desk) idleIn(ctx context.Context, call Call, sources []Source) (Reply, error) {
	if len(sources) == 0 {
		return Reply{}, errNoSource
	}
	states := d.openAll(ctx)
	var list answer.IdleList
	for _, s := range sources {
		opened := states[s.Name]
		if opened.err != nil && len(sources) == 1 {
			return Reply{}, fmt.Errorf("the present use of %s is unknown, so I call nothing idle: %w", s.Name, opened.err)
		}
		if opened.err != nil {
			list.Unread = append(list.Unread, s.Name)
			continue
		}
		v := d.viewer(s, call)
		list.Partial = list.Partial || !v.MayBrowse("")
		scopes, err := d.judgeScopes(ctx, s, opened.state, v.MayBrowse)
		if err != nil {
			return Reply{}, err
		}
		list.Scopes = append(list.Scopes, scopes...)
	}
	if call.Export && len(list.Unread) == len(sources) {
		return Reply{}, fmt.Errorf("no source could be read, so I call nothing idle: %w", states[sources[0].Name].err)
	}
	nameScopes(list.Scopes, states)
	return Reply{Message: list.Message(), Report: list.Report(), Caveats: list.Caveats()}, nil
}

// idleOf judges the scope that a name is, or is in.
func (d *Desk) idleOf(ctx context.Context, call Call, name string) (Reply, error) {
	f, err := d.find(ctx, call, name)
	if err != nil {
		return Reply{}, err
	}
	if !f.viewer.MayLookInto(f.Scope()) {
		return Reply{}, fmt.Errorf("only its owners and the reviewers may see the past use of %s; ask one of them", name)
	}
	source := f.viewer.source
	states := d.openAll(ctx)
	opened := states[source.Name]
	if opened.err != nil {
		return Reply{}, fmt.Errorf("the present use of %s is unknown, so I call nothing idle: %w", name, opened.err)
	}
	scopes, err := d.judgeScopes(ctx, source, opened.state, func(scope quota.Scope) bool { return scope == f.Scope() })
	if err != nil {
		return Reply{}, err
	}
	if len(scopes) == 0 {
		return Reply{}, fmt.Errorf("%s has no quota or cap whose use I can see; name a namespace, a group or a pool that has one, or try \"idle\" alone", name)
	}
	nameScopes(scopes, states)
	list := answer.IdleList{Scopes: scopes}
	return Reply{Message: f.withSource(scopes[0].Message()), Report: list.Report(), Caveats: list.Caveats()}, nil
}

// judgeScopes holds the limits of the wanted scopes against their history.
func (d *Desk) judgeScopes(ctx context.Context, s Source, state platform.State, wanted func(quota.Scope) bool) ([]answer.IdleScope, error) {
	lowerer, hasLimits := state.(platform.Lowerer)
	if !hasLimits {
		return nil, nil
	}
	holders, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (map[quota.Scope]storage.RequestID, error) { return heldScopes(tx, s.Name) })
	if err != nil {
		return nil, err
	}
	uses, _ := lowerer.LimitUses()
	var order []quota.Scope
	limitsOf := map[quota.Scope][]quota.LimitUse{}
	for _, use := range uses {
		if limitsOf[use.Scope] == nil && wanted(use.Scope) {
			order = append(order, use.Scope)
		}
		limitsOf[use.Scope] = append(limitsOf[use.Scope], use)
	}
	var scopes []answer.IdleScope
	for _, scope := range order {
		days, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]quota.DayOfUse, error) { return tx.UsesOf(s.Name, scope) })
		if err != nil {
			return nil, err
		}
		judged := answer.IdleScope{Source: s.Name, Scope: scope, HeldBy: holders[scope]}
		for _, use := range limitsOf[scope] {
			judged.Limits = append(judged.Limits, quota.JudgeIdle(use, days, d.Store.Now()))
		}
		if judged.HeldBy == 0 && len(quota.OnlyIdle(judged.Limits)) > 0 {
			judged.Lowered, judged.Settings = lowerer.Lowering(judged.Limits)
		}
		scopes = append(scopes, judged)
	}
	return scopes, nil
}

// heldScopes finds the scopes whose limits are about to change: by a request that is open, or at the end of a raise.
func heldScopes(tx *storage.Tx, source storage.SourceName) (map[quota.Scope]storage.RequestID, error) {
	open, err := tx.OpenRequests()
	if err != nil {
		return nil, err
	}
	temporary, err := tx.RequestsAwaitingEnd()
	if err != nil {
		return nil, err
	}
	holders := map[quota.Scope]storage.RequestID{}
	for _, r := range slices.Concat(temporary, open) {
		if r.Source != source {
			continue
		}
		for _, scope := range scopesOf(r.Revision) {
			holders[scope] = r.ID
		}
	}
	return holders, nil
}

// nameScopes gives each finding the shortest name by which "request" finds its scope, and nothing else.
func nameScopes(scopes []answer.IdleScope, states map[storage.SourceName]sourceState) {
	for i, scope := range scopes {
		if len(scope.Lowered) == 0 {
			continue
		}
		name := string(scope.Scope)
		own := states[scope.Source].state
		finder, findsScopes := own.(platform.ScopeFinder)
		if findsScopes && len(own.Subjects(name)) != 1 {
			name = finder.NameOfScope(scope.Scope)
		}
		scopes[i].Name = name
		for source, other := range states {
			if source != scope.Source && (other.err != nil || len(other.state.Subjects(name)) > 0) {
				scopes[i].Name = string(scope.Source) + ":" + name
			}
		}
	}
}
