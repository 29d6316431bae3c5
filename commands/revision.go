package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// revision works out what a request would change, and how. The request need not have been stored.
func (d *Desk) revision(ctx context.Context, r storage.Request, p platform, about subject, s settings, reason string) (storage.Revision, error) {
	o, err := about.propose(s)
	if err != nil {
		return storage.Revision{}, err
	}
	rev := storage.Revision{Subject: about.name(), Scope: about.scope(), Settings: o.settings, Reason: reason, Changes: o.changes}
	rev.Unwatched = !slices.ContainsFunc(rev.Changes, p.showsRunning)
	if err := d.advise(ctx, r, p, o, &rev); err != nil {
		return storage.Revision{}, err
	}
	rev.Carried, err = d.unmerged(ctx, p, rev.Scope)
	if err != nil {
		return storage.Revision{}, err
	}
	_, err = d.plan(ctx, p, &rev)
	if _, passes := errors.AsType[*notify.PassingError](err); passes {
		err = fmt.Errorf("%w; nothing was stored, so try again later", err)
	}
	return rev, err
}

// advise gives a revision the bot's reasoning twice: for the reviewers, and without other tenants for everyone else.
func (d *Desk) advise(ctx context.Context, r storage.Request, p platform, o offer, rev *storage.Revision) error {
	source := d.sourceOf(r)
	reviewer := viewer{source: source, reviewer: true}
	tenant := viewer{source: source, person: r.Requester, listed: d.People.Lists(r.Requester)}

	conflicts, err := d.conflicts(ctx, r, p, *rev)
	if err != nil {
		return err
	}
	var now time.Time // without a database, an answer depends on its files alone
	if d.Store != nil {
		now = d.Store.Now()
	}
	caveats := notify.Conflicts(conflicts).Then(notify.DumpAge(p.savedAt(), now))
	if rev.Advice, err = json.Marshal(o.advice(reviewer).Then(caveats)); err != nil {
		return fmt.Errorf("encode the advice: %w", err)
	}
	if rev.TenantAdvice, err = json.Marshal(o.advice(tenant).Then(caveats)); err != nil {
		return fmt.Errorf("encode the advice: %w", err)
	}
	for _, other := range o.ofOthers {
		if !tenant.sees(other.tenant) {
			rev.Withheld = append(rev.Withheld, other.name)
		}
	}
	return nil
}
