package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// revision works out what a request would change, and how.
func (d *Desk) revision(ctx context.Context, p platform, about subject, s settings, reason string) (storage.Revision, error) {
	o, err := about.propose(s)
	if err != nil {
		return storage.Revision{}, err
	}
	rev := storage.Revision{Subject: about.name(), Scope: about.scope(), Settings: o.settings, Reason: reason, Changes: o.changes}
	if rev.Advice, err = json.Marshal(o.advice); err != nil {
		return rev, fmt.Errorf("encode the advice: %w", err)
	}
	if rev.Carried, err = d.unmerged(ctx, p, rev.Scope); err != nil {
		return rev, err
	}
	_, err = d.plan(ctx, p, &rev)
	if _, passes := errors.AsType[*notify.PassingError](err); passes {
		err = fmt.Errorf("%w; nothing was stored, so try again later", err)
	}
	return rev, err
}

func isLive(p platform, c quota.Change) bool {
	value, known := p.current(c)
	_, met, _ := settingIn(p, c)
	return met || known && c.MetBy(value)
}
