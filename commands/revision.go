package commands

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// revision works out what a request would change, and how. The request need not have been stored.
func (d *Desk) revision(
	ctx context.Context, r storage.Request, state platform.State, about platform.Subject, w wish, reason string,
) (storage.Revision, error) {
	o, err := about.Propose(w.values)
	if err != nil {
		return storage.Revision{}, err
	}
	rev := storage.Revision{
		Subject:  about.Name(),
		Scope:    about.Scope(),
		Settings: o.Settings,
		Reason:   reason,
		Changes:  o.Changes,
		Title:    o.Title,
		Places:   o.Places,
	}
	rev.Term = w.term
	if !w.term.IsZero() && len(rev.Reversible()) == 0 {
		return storage.Revision{}, errNoEnd
	}
	rev.Unwatched = !slices.ContainsFunc(rev.Changes, func(c quota.Change) bool { return state.Observe(c).Running })
	if err := d.advise(ctx, r, state, o, &rev); err != nil {
		return storage.Revision{}, err
	}
	rev.Evidence.Instead = d.supportedSettings(ctx, r, state, about, rev)
	rev.Carried, err = d.unmerged(ctx, state, rev.Scope)
	if err != nil {
		return storage.Revision{}, err
	}
	_, err = d.plan(ctx, state, &rev)
	return rev, nothingStored(err)
}

// nothingStored says what to do about a failure that may pass.
func nothingStored(err error) error {
	if _, passes := errors.AsType[*notify.PassingError](err); passes {
		return fmt.Errorf("%w; nothing was stored, so try again later", err)
	}
	return err
}

// advise gives a revision its evidence, and the bot's reasoning for each kind of reader: the reviewers, the
// requester, and whoever reads its patch or ticket.
func (d *Desk) advise(ctx context.Context, r storage.Request, state platform.State, o platform.Offer, rev *storage.Revision) error {
	reviewer := platform.Viewer{Reviewer: true}
	tenant := d.member(d.sourceOf(r), r.Requester).Viewer

	if reader, readsSettings := state.(platform.SettingReader); readsSettings {
		rev.SettingValues = reader.NewValues(rev.Changes)
	}
	conflicts, err := d.conflicts(ctx, r, state, *rev)
	if err != nil {
		return err
	}
	rev.Evidence, err = d.evidence(ctx, r, state, *rev, plannedBy(o))
	if err != nil {
		return err
	}
	var now time.Time // without a database, an answer depends on its files alone
	if d.Store != nil {
		now = d.Store.Now()
	}
	age := notify.DumpAge(state.SavedAt(), now)
	caveats := notify.Conflicts(conflicts).Then(age)
	tenantCaveats := notify.Conflicts(conflictsSeenBy(tenant, conflicts)).Then(age)
	rev.Advice, err = json.Marshal(o.Advice(reviewer).Then(caveats))
	if err != nil {
		return fmt.Errorf("encode the advice: %w", err)
	}
	rev.TenantAdvice, err = json.Marshal(o.Advice(tenant).Then(tenantCaveats))
	if err != nil {
		return fmt.Errorf("encode the advice: %w", err)
	}
	public := platform.Viewer{Owns: input.Strings(scopesOf(*rev))}
	rev.PublicAdvice, err = json.Marshal(o.Advice(public).Then(notify.Conflicts(conflictsSeenBy(public, conflicts))).Then(age))
	if err != nil {
		return fmt.Errorf("encode the advice: %w", err)
	}
	if bytes.Equal(rev.PublicAdvice, rev.Advice) {
		rev.PublicAdvice = nil
	}
	for _, other := range o.OfOthers {
		if !tenant.Sees(other.Tenant) {
			rev.Withheld = append(rev.Withheld, other.Name)
		}
	}
	return nil
}
