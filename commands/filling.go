package commands

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// The limits that are nearly used up, or will be soon, for "audit" and the digest.

// auditedUses lists the limits whose use is held against warn_percent. An Auditor judges its own caps, at which its
// pools are meant to run.
func auditedUses(state platform.State) []quota.LimitUse {
	var uses []quota.LimitUse
	_, audits := state.(platform.Auditor)
	if lowerer, hasLimits := state.(platform.Lowerer); hasLimits && !audits {
		uses, _ = lowerer.LimitUses()
	}
	if meter, hasShared := state.(platform.SharedMeter); hasShared {
		shared, _ := meter.SharedUses()
		uses = append(uses, shared...)
	}
	return uses
}

// fillings judges the limits of the wanted scopes. Of an Auditor, which names its full quotas itself, it keeps only
// those that come from the history: by a date, or by their peaks.
func (d *Desk) fillings(ctx context.Context, s Source, state platform.State, wanted func(quota.Scope) bool) (answer.FillingList, error) {
	_, audits := state.(platform.Auditor)
	list := answer.FillingList{Threshold: s.WarnShare(), Stateless: d.Store == nil, SavedAt: state.SavedAt(), NamesPlaces: audits}
	var days []quota.DayOfUse
	uses := auditedUses(state)
	for i, use := range uses {
		if !wanted(use.Scope) {
			continue
		}
		startsScope := i == 0 || uses[i-1].Scope != use.Scope
		if d.Store != nil && startsScope {
			var err error
			days, err = storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]quota.DayOfUse, error) { return tx.UsesOf(s.Name, use.Scope) })
			if err != nil {
				return list, err
			}
		}
		list.Measured++
		f, isFinding := quota.JudgeFilling(use, days, d.now(), list.Threshold)
		f.Source = string(s.Name)
		if isFinding && (!audits || !f.FullOn.IsZero() || f.Peak > 0) {
			list.Found = append(list.Found, f)
		}
	}
	quota.SortFillings(list.Found)
	return list, nil
}

// fillingKey starts the ledger's key for a limit that is filling up.
const fillingKey = "filling "

// fillingNews words the findings that are new or worse, and notes them in a ledger. A scope whose jobs are meant to
// queue under its quota is meant to be full.
func (d *Desk) fillingNews(ctx context.Context, s Source, state platform.State, ledger platform.Ledger) (prose.Message, error) {
	const quietPeriod = 7 * 24 * time.Hour // after which a finding is news again, since use comes and goes
	list, err := d.fillings(ctx, s, state, func(scope quota.Scope) bool { return s.proposesFor(part{scope: scope}) })
	if err != nil {
		return prose.Message{}, err
	}
	list.Found = slices.DeleteFunc(list.Found, func(f quota.Filling) bool {
		key := fmt.Sprint(fillingKey, f.Scope, " ", f.Name, " ", f.Resource)
		return !ledger.IsNewsAt(key, f.Severity(ledger.At), f.LimitUse)
	})
	maps.DeleteFunc(ledger.Told, func(key string, told platform.Told) bool {
		return strings.HasPrefix(key, fillingKey) && ledger.At.Sub(told.SeenAt) >= quietPeriod
	})
	return list.News(s.Name), nil
}
