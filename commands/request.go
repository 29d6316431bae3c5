package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func requestUsage() notify.Usage {
	return notify.Usage{
		Name: "request", Arguments: "NAME [KEY=VALUE...] [REASON]", Summary: "Ask a reviewer to raise or lower a limit",
		More: "With for=3d or until=2026-04-15, the old values are put back at that end; \"request ID for=3d\" asks for longer. " +
			"The reason comes last, and in quotes it may hold anything. " +
			"With --preview it shows what the reviewers would see, and with --draft the patch or ticket; neither stores or sends anything.",
		Examples: []string{
			"request tool-example memory=12Gi concurrent=1 the monthly import needs it", "request team-example total=24Gi for=3d",
			"request big-job workers=24Gi", "request ml/cpu-64 machines=20 --draft",
		},
	}
}

func requestCommand() command {
	onPlatform := func(h platform.Help) string { return h.Request }
	return command{Usage: requestUsage(), onPlatform: onPlatform, changes: true, run: (*Desk).fileRequest}
}

// The flags with which a request is only shown.
const (
	draftFlag   = "--draft"
	previewFlag = "--preview"
)

// takeTrialFlag removes both of those flags, and returns the one that counts, if any.
func takeTrialFlag(words *[]grammar.Word) []string {
	draft := takeOption(words, "draft")
	preview := takeOption(words, "preview")
	switch {
	case draft:
		return []string{draftFlag}
	case preview:
		return []string{previewFlag}
	default:
		return nil
	}
}

func (d *Desk) fileRequest(ctx context.Context, call Call) (Reply, error) {
	flags := takeTrialFlag(&call.typed)
	if !slices.Contains(flags, draftFlag) && d.Store == nil {
		return Reply{}, errors.New("a request needs the bot's database; add --draft to print it, or name the configuration with --config FILE")
	}
	call.typed = joinTerm(call.typed, d.now())
	if d.namesRequest(ctx, call) {
		return d.fileExtension(ctx, call, flags)
	}
	f, err := d.findFirst(ctx, call, requestUsage())
	if err != nil {
		return Reply{}, err
	}
	keys := f.keySet().withTermKeys()
	line := typedLine{command: "request", target: call.typed[0].Text, flags: flags}
	line.arguments, err = parseArguments(call.typed[1:], keys)
	if err != nil {
		return Reply{}, err
	}
	if err := line.checkAsking(keys); err != nil {
		return Reply{}, err
	}
	w, err := wishIn(line.settings, d.now())
	if err != nil {
		return Reply{}, err
	}
	r := d.newRequest(call, f.viewer.source)
	r.Revision, err = d.firstRevision(ctx, r, f, w, stored(line.reason))
	if slices.Contains(flags, previewFlag) && errors.Is(err, platform.ErrAllowed) {
		if advice, err := f.Suggest(f.viewer.Viewer, w.values); err == nil {
			return Reply{Message: notify.NothingToRequest(advice)}, nil
		}
	}
	if err != nil {
		return Reply{}, err
	}
	if err := f.viewer.mayRequest(r.Revision, w.values); err != nil {
		return Reply{}, err
	}
	if err := line.checkAgainst(r.Revision, nil); err != nil {
		return Reply{}, err
	}
	return d.submit(ctx, call, r, f.state, line)
}

func (d *Desk) newRequest(call Call, source Source) storage.Request {
	r := storage.Request{Source: source.Name, State: storage.Proposed}
	d.setRequester(&r, call)
	return r
}

// firstRevision works out what a new request asks for. To ask again for values that have an end is to ask for longer.
func (d *Desk) firstRevision(ctx context.Context, r storage.Request, f found, w wish, reason string) (storage.Revision, error) {
	running, isRunning, err := d.runningTerm(ctx, f)
	if err != nil {
		return storage.Revision{}, err
	}
	if isRunning && w.hasTerm && asksForSame(f, w.values, running.Revision) {
		return d.extension(ctx, r, f.state, running, w.term, reason)
	}
	rev, err := d.revision(ctx, r, f.state, f.Subject, w, reason)
	switch {
	case err == nil:
		return rev, nil
	case isRunning && w.hasTerm && errors.Is(err, platform.ErrAllowed):
		return d.extension(ctx, r, f.state, running, w.term, reason)
	case isRunning && (errors.Is(err, platform.ErrAllowed) || asksForSame(f, w.values, running.Revision)):
		return storage.Revision{}, fmt.Errorf("%[1]s allows that for a time; to keep it for longer, write \"request %[1]s for=3d\", or for good, \"request %[1]s for=ever\"", running.ID)
	default:
		return storage.Revision{}, err
	}
}

// submit stores a new request or, if its line has a flag for that, only shows it.
func (d *Desk) submit(ctx context.Context, call Call, r storage.Request, state platform.State, line typedLine) (Reply, error) {
	r.Revision.Number = 1
	r.Revision.Author = call.Person
	v := d.viewer(d.sourceOf(r), call)
	switch {
	case slices.Contains(line.flags, draftFlag):
		return draftOf(state, v.shown(r))
	case slices.Contains(line.flags, previewFlag) || call.agreedToOther(r.Revision):
		return d.preview(r, v, line), nil
	}
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		withdrawn, err := d.makeWay(tx, r)
		if err != nil {
			return Reply{}, err
		}
		if err := advance(tx, &r, storage.Step{Person: call.Person}); err != nil {
			return Reply{}, err
		}
		reply := d.shown(r, call)
		if len(reply.Message.Blocks) > 0 {
			reply.Message = reply.Message.Then(notify.InPlaceOf(withdrawn))
		}
		return reply, nil
	})
}

// preview shows a request or a revision that has not been stored, with the line that would store it.
func (d *Desk) preview(r storage.Request, v viewer, line typedLine) Reply {
	line.flags = nil
	send := line.rewritten(line.settings, stored(line.reason))
	view := d.View(v.shown(r))
	return Reply{Message: notify.Preview(view, send), offer: &offer{Words: send.Exact(), Shown: digestOf(r.Revision), Tally: view.Tally}}
}

// draftOf prints the patch and the ticket that a request would open.
func draftOf(state platform.State, r storage.Request) (Reply, error) {
	var files []string
	if r.Revision.Patch != nil && len(r.Revision.Patch.Edits) > 0 {
		where, _ := fileOf(state, r.Revision.Patched()[0].Scope)
		view := notify.ProposalView{Request: r}
		if r.Revision.Patch.WithTicket {
			view.Revision.Task = "TICKET"
		}
		files = append(files, notify.PatchProposal(view, where.Conventions).Text())
	}
	if len(r.Revision.Ticket) > 0 {
		files = append(files, notify.TicketProposal(notify.ProposalView{Request: r}).Text())
	}
	if len(files) == 0 {
		return Reply{}, errors.New("that would open no patch or ticket, so it has no draft; --preview shows what the reviewers would see")
	}
	text := strings.Join(files, "\n")
	return Reply{Message: notify.Draft(text, r.Revision), Draft: text}, nil
}
