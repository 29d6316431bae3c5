package commands

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// "My" means the scopes that the configuration gives a person or, if it gives none, those that they have named as
// theirs. Their own word only settles what a sentence is about. It never lets them see or ask for more.

// ownScope is one of the asker's scopes.
type ownScope struct {
	readableSource
	scope quota.Scope
}

func (t *turn) myScopes(ctx context.Context) ([]ownScope, error) {
	claims, err := storage.Read(ctx, t.Store, func(tx *storage.Tx) ([]storage.Claim, error) { return tx.Claims(t.call.Person) })
	var owned, claimed []ownScope
	for _, s := range t.readableSources(ctx) {
		source := s.viewer.source
		for _, scope := range scopesIn(s.state).All {
			if slices.Contains(source.ownersOf(scope), t.call.Person) {
				owned = append(owned, ownScope{s, scope})
			}
		}
		for _, c := range claims {
			if c.Source == source.Name {
				claimed = append(claimed, ownScope{s, c.Scope})
			}
		}
	}
	if len(claimed) > 0 {
		return claimed, err
	}
	return owned, err
}

// speaksForSite reports whether the person sees every scope and owns none, so that their "we" is everyone.
func (t *turn) speaksForSite(ctx context.Context) bool {
	oversees := slices.ContainsFunc(t.Sources, func(s Source) bool { return s.oversees(t.call.Person) })
	mine, err := t.myScopes(ctx)
	return oversees && err == nil && len(mine) == 0
}

// stuckJobs names the jobs of some scopes that have not started, the longest waiting first.
func (t *turn) stuckJobs(ctx context.Context, scopes []ownScope) []string {
	var waiters []platform.Waiter
	for _, own := range scopes {
		queue, hasQueue := own.state.(platform.Queue)
		if !hasQueue || !own.viewer.MayLookInto(own.scope) {
			continue
		}
		all := queue.Waiting(t.now())
		waiters = append(waiters, slices.DeleteFunc(all, func(w platform.Waiter) bool { return w.Scope != own.scope })...)
	}
	slices.SortStableFunc(waiters, func(a, b platform.Waiter) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Subject, b.Subject))
	})
	const mostNamed = 6
	var names []string
	for _, w := range waiters[:min(len(waiters), mostNamed)] {
		name := w.Subject
		if _, err := t.find(ctx, t.call, path.Base(name)); err == nil { // its short name finds only it
			name = path.Base(name)
		}
		names = append(names, name)
	}
	return names
}

func namesOf(scopes []ownScope) []string {
	var names []string
	for _, own := range scopes {
		names = append(names, string(own.scope))
	}
	return names
}

// claim remembers the scopes of the names in a sentence as the person's own.
func (t *turn) claim(ctx context.Context, m sentence.Meaning) (Reply, error) {
	if t.before.Asked == whoseScope {
		return t.claimAndGoOn(ctx, m)
	}
	confirmed, err := t.storeClaims(ctx, m)
	return Reply{Message: confirmed}, err
}

// claimAndGoOn takes the answer to "which is yours?", and then answers the question that had led to it.
func (t *turn) claimAndGoOn(ctx context.Context, m sentence.Meaning) (Reply, error) {
	confirmed, err := t.storeClaims(ctx, m)
	if err != nil {
		t.talk.Asked = whoseScope
		return Reply{}, err
	}
	pending := t.before.Last
	if m.Intent != sentence.Claim && m.Intent != sentence.Why {
		pending = m
	}
	pending.Mine = true
	pending.Named = t.world(ctx).IsJob(m.Name)
	pending.Name = ""
	if pending.Named {
		pending.Name = m.Name
	}
	reply, err := t.answerOf(pending.Intent)(ctx, pending)
	reply.Message = reply.Message.Then(confirmed)
	return reply, err
}

func (t *turn) storeClaims(ctx context.Context, m sentence.Meaning) (prose.Message, error) {
	var claims []storage.Claim
	var scopes []string
	for _, name := range append([]string{m.Name}, m.Others...) {
		f, err := t.find(ctx, t.call, name)
		if err != nil {
			return prose.Message{}, err
		}
		claims = append(claims, storage.Claim{Source: f.viewer.source.Name, Scope: f.Scope()})
		scopes = append(scopes, string(f.Scope()))
	}
	err := t.Store.Update(ctx, func(tx *storage.Tx) error { return tx.SetClaims(t.call.Person, claims) })
	return notify.Claimed(scopes), err
}
