package commands

import (
	"context"
	"errors"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func requestUsage() notify.Usage {
	return notify.Usage{
		Name: "request", Arguments: "NAME [KEY=VALUE...] [REASON]", Summary: "Ask a reviewer to change a limit",
		More: "The reason comes last, and in quotes it may hold anything. " +
			"With --preview it shows what the reviewers would see, and with --draft the patch or ticket; neither stores or sends anything.",
		Examples: []string{"request tool-example memory=12Gi concurrent=1 the monthly import needs it", "request big-job workers=24Gi", "request ml/cpu-64 machines=20 --draft"},
	}
}

func requestCommand() command {
	onPlatform := func(h platform.Help) string { return h.Request }
	return command{Usage: requestUsage(), onPlatform: onPlatform, changes: true, run: (*Desk).fileRequest}
}

func (d *Desk) fileRequest(ctx context.Context, call Call) (Reply, error) {
	draft := takeOption(&call.typed, "draft")
	preview := takeOption(&call.typed, "preview")
	if !draft && d.Store == nil {
		return Reply{}, errors.New("a request needs the bot's database; add --draft to print it, or name the configuration with --config FILE")
	}
	f, args, err := d.findWithArguments(ctx, call, requestUsage())
	if err != nil {
		return Reply{}, err
	}
	line := typedLine{command: "request", target: call.typed[0].Text, arguments: args}
	if draft {
		line.flags = []string{"--draft"}
	} else if preview {
		line.flags = []string{"--preview"}
	}
	if err := line.checkAsking(f.keySet()); err != nil {
		return Reply{}, err
	}

	r := storage.Request{Source: f.viewer.source.Name, State: storage.Proposed}
	d.setRequester(&r, call)
	r.Revision, err = d.revision(ctx, r, f.state, f.Subject, args.settings, stored(args.reason))
	if preview && errors.Is(err, platform.ErrAllowed) {
		if advice, err := f.Suggest(f.viewer.Viewer, args.settings); err == nil {
			return Reply{Message: notify.NothingToRequest(advice)}, nil
		}
	}
	if err != nil {
		return Reply{}, err
	}
	r.Revision.Number = 1
	r.Revision.Author = call.Person
	if err := f.viewer.mayRequest(r.Revision, args.settings); err != nil {
		return Reply{}, err
	}
	if err := line.checkAgainst(r.Revision, nil); err != nil {
		return Reply{}, err
	}

	switch {
	case draft:
		return draftOf(f.state, f.viewer.shown(r)), nil
	case preview:
		return d.preview(r, f.viewer, line), nil
	}
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		if err := advance(tx, &r, storage.Step{Person: call.Person}); err != nil {
			return Reply{}, err
		}
		return d.shown(r, call), nil
	})
}

// preview shows a request or a revision that has not been stored, with the line that would store it.
func (d *Desk) preview(r storage.Request, v viewer, line typedLine) Reply {
	line.flags = nil
	return Reply{Message: notify.Preview(d.View(v.shown(r)), line.rewritten(line.settings, stored(line.reason)))}
}

// draftOf prints the patch and the ticket that a request would open.
func draftOf(state platform.State, r storage.Request) Reply {
	var files []string
	if r.Revision.Patch != nil {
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
	text := strings.Join(files, "\n")
	return Reply{Message: notify.Draft(text, r.Revision), Draft: text}
}
