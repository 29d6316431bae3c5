package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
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
		}
		return d.audit(ctx, call, details)
	}}
}

func (d *Desk) audit(ctx context.Context, call Call, details bool) (Reply, error) {
	audited, err := d.auditable(ctx)
	if err != nil {
		return Reply{}, err
	}
	several := len(audited) > 1
	if call.Baseline != nil && several {
		return Reply{}, errors.New("a baseline is of one set of pools, and the configuration has several; use --from and --limit")
	}
	var m prose.Message
	var all quota.Audit
	for _, a := range audited {
		if a.unread != nil {
			m = m.Then(notify.Titled(a.source.Name, true, notify.Failure(a.unread)))
			all.Unread = append(all.Unread, string(a.source.Name))
			continue
		}
		question := platform.AuditQuestion{Viewer: d.viewer(a.source, call).Viewer, Details: details, Baseline: call.Baseline}
		found, words, err := a.auditor.Audit(ctx, question)
		if err != nil {
			return Reply{}, err
		}
		m = m.Then(notify.Titled(a.source.Name, several, words))
		all = all.Plus(found)
	}
	return Reply{Message: m, Report: answer.AuditReport(all), Audit: &all}, nil
}

type auditableSource struct {
	source  Source
	auditor platform.Auditor
	unread  error // why it has none
}

// auditable opens the sources that can be audited, and fails if there is none. One that cannot be read might be
// among them.
func (d *Desk) auditable(ctx context.Context) ([]auditableSource, error) {
	if len(d.Sources) == 0 {
		return nil, errNoSource
	}
	var found []auditableSource
	for _, s := range d.Sources {
		if s.Live != nil {
			continue
		}
		state, err := d.open(ctx, s)
		state = platform.WithLatestErrors(ctx, state, "")
		auditor, audits := state.(platform.Auditor)
		if audits || err != nil {
			found = append(found, auditableSource{s, auditor, err})
		}
	}
	if len(found) == 0 {
		return nil, errors.New(`there are no worker pools to audit; name the folder that holds worker-pools.yml, or use "status" for a cluster`)
	}
	if !slices.ContainsFunc(found, func(a auditableSource) bool { return a.unread == nil }) {
		return nil, found[0].unread
	}
	return found, nil
}

// ErrFindings is wrapped by AuditFailure for an audit that found something.
var ErrFindings = errors.New("the audit has findings")

// AuditFailure does not let a check pass that saw nothing.
func AuditFailure(a quota.Audit) error {
	switch {
	case a.Findings() > 0:
		return fmt.Errorf("%w: %d", ErrFindings, a.Findings())
	case len(a.Unread) > 0:
		return fmt.Errorf("%s could not be read, and so was not checked; mend that, and audit again", strings.Join(a.Unread, " and "))
	case a.Blind():
		return errors.New("nothing could be checked; give a limit with --limit METRIC=N")
	default:
		return nil
	}
}
