package commands

import (
	"context"
	"errors"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
)

func auditCommand() command {
	usage := notify.Usage{
		Name: "audit", Arguments: "[details]", Summary: "Find the pools whose cap is above what their cloud quota allows",
		More:     "Limits come from the configuration, from errors that stated them, and in a terminal from --limit METRIC=N.",
		Examples: []string{"audit", "audit details"},
	}
	return command{Usage: usage, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		details := takeFlag(&call.Words, "details", "--details")
		if len(call.Words) > 0 {
			return Reply{}, misuse(usage, "audit takes no name")
		} else if len(d.Sources) == 0 {
			return Reply{}, errNoSource
		}
		var m notify.Message
		var audits []quota.Audit
		for _, s := range d.Sources {
			platform, err := d.open(ctx, s, false)
			if err != nil {
				return Reply{}, err
			}
			if p, isPools := platform.(pools); isPools {
				view := notify.AuditView{Audit: p.cloud.Audit(), Facts: p.facts(), Cloud: p.cloud, Details: details}
				m, audits = m.Then(notify.Titled(s.Name, len(audits) > 0, notify.Audit(view))), append(audits, view.Audit)
			}
		}
		if len(audits) == 0 {
			return Reply{}, errors.New(`there are no worker pools to audit; name the folder that holds worker-pools.yml, or use "status" for a cluster`)
		}
		return Reply{Message: m, Report: notify.AuditReport(audits)}, nil
	}}
}
