package commands

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// checkPatches drafts a small raise for each scope, and says which files that changes or why it would be a ticket.
func (d *Desk) checkPatches(ctx context.Context, source Source, state platform.State) (checks notify.Checks) {
	const patience = 2 * time.Minute
	prober, probes := state.(platform.Prober)
	if !probes || len(source.Files) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	p := probing{Desk: d, state: state}
	all := prober.Probes()
	for i, changes := range all {
		if ctx.Err() != nil {
			checks.Add(notify.Doubted, "the patches of %d more scopes were not tried, as that takes too long; try one with request and --draft", len(all)-i)
			break
		}
		checks = append(checks, p.try(ctx, changes)...)
	}
	return checks
}

// probing reads each repository once.
type probing struct {
	*Desk
	state   platform.State
	surveys []probed
}

type probed struct {
	*survey
	layout platform.Layout // nil if the repository cannot be read, which checkFiles has said
}

func (p *probing) open(ctx context.Context, where platform.File) probed {
	for _, known := range p.surveys {
		if known.Where.Holds(where.Patch()) {
			return known
		}
	}
	where.Path = "."
	s, err := p.survey(ctx, where)
	if err == nil {
		s.Named, err = s.Whole(ctx)
	}
	opened := probed{survey: s}
	if editor, edits := p.state.(platform.Editor); edits && err == nil {
		opened.layout = editor.Layout(s.Survey)
	}
	p.surveys = append(p.surveys, opened)
	return opened
}

func (p *probing) try(ctx context.Context, changes []quota.Change) (checks notify.Checks) {
	rev := storage.Revision{Scope: changes[0].Scope, Changes: changes}
	where, isConfigured := fileOf(p.state, rev.Scope)
	if !isConfigured {
		checks.Add(notify.Passed, "%s gets tickets, as no entry under files is for it", rev.Scope)
		return checks
	}
	opened := p.open(ctx, where)
	if opened.layout == nil {
		return nil
	}
	file, err := opened.edit(ctx, opened.layout, &rev)
	if err == nil || errors.Is(err, errNothingToPatch) {
		err = p.checkInStep(ctx, where, file, &rev)
	}
	var isTicket bool
	rev.Obstacle, isTicket = errors.AsType[*patch.UnpatchableError](err)
	switch {
	case isTicket:
		rev.Obstacle.File = cmp.Or(rev.Obstacle.File, where.Path)
		checks.Add(notify.Doubted, "%s would get a ticket. %s", rev.Scope, prose.Plain{}.Line(notify.Obstacle(rev)))
	case err != nil:
		checks.Add(notify.Doubted, "%s would get no patch: %v", rev.Scope, err)
	default:
		checks.Add(notify.Passed, "%s is patched in %s", rev.Scope, strings.Join(rev.Patch.Files(), " and "))
	}
	return checks
}
