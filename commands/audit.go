package commands

import (
	"context"
	"errors"
	"fmt"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
)

func auditCommand() command {
	usage := notify.Usage{
		Name: "audit", Arguments: "[details]", Summary: "Find caps above what their cloud quota allows, starved pools, and quotas that are nearly full",
		More:     "Limits come from Google, the configuration, errors that stated them, and in a terminal --limit METRIC=N.",
		Examples: []string{"audit", "audit details"},
	}
	return command{Usage: usage, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		details := takeFlag(&call.Words, "details", "--details")
		if len(call.Words) > 0 {
			return Reply{}, misuse(usage, "audit takes no name")
		} else if len(d.Sources) == 0 {
			return Reply{}, errNoSource
		}
		var audited []pools
		for _, s := range d.Sources {
			if s.Live != nil {
				continue
			}
			platform, err := d.open(ctx, s, false)
			if err != nil {
				return Reply{}, err
			} else if p, isPools := platform.(pools); isPools {
				audited = append(audited, p)
			}
		}
		if len(audited) == 0 {
			return Reply{}, errors.New(`there are no worker pools to audit; name the folder that holds worker-pools.yml, or use "status" for a cluster`)
		} else if call.Baseline != nil && len(audited) > 1 {
			return Reply{}, errors.New("a baseline is of one set of pools, and the configuration has several; use --from and --limit")
		}
		var m notify.Message
		var all quota.Audit
		for _, p := range audited {
			v := d.viewer(p.source, call)
			view := p.audit(v.reviewer)
			view.Hides = func(pool quota.Scope) bool { return !v.mayBrowse(pool) }
			if view.Details = details; call.Baseline != nil {
				before, err := p.before(ctx, call.Baseline)
				if err != nil {
					return Reply{}, fmt.Errorf("the baseline: %w", err)
				}
				view.Baseline, view.Old = true, len(view.Over)
				view.Audit = view.WorseThan(before)
				view.Old -= len(view.Over)
			}
			m, all = m.Then(notify.Titled(p.source.Name, len(audited) > 1, notify.Audit(view))), all.Plus(view.Audit)
		}
		return Reply{Message: m, Report: notify.AuditReport(all), Audit: &all}, nil
	}}
}

func (p pools) audit(named bool) notify.AuditView {
	return notify.AuditView{Audit: p.cloud.Audit(p.source.near()), Facts: p.facts(p.cloud.Quotas()...), Cloud: p.cloud, Threshold: p.source.near(), Named: named}
}

// before audits the pools of a baseline against today's limits, so that only the change counts.
func (p pools) before(ctx context.Context, baseline Reader) (quota.Audit, error) {
	snap, err := baseline.Read(ctx)
	if err != nil {
		return quota.Audit{}, err
	} else if snap.Pools == nil || len(snap.Pools.Providers()) == 0 {
		return quota.Audit{}, errors.New("it has no worker pools; name worker-pools.yml as it was before the change, or its folder")
	}
	old := *snap
	old.Google = p.snapshot.Google
	earlier, err := newPools(&old, p.source, p.memory)
	return earlier.cloud.Audit(p.source.near()), err
}
