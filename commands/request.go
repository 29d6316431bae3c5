package commands

import (
	"context"
	"errors"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func requestCommand() command {
	usage := notify.Usage{
		Name: "request", Arguments: "NAME [KEY=VALUE...] [REASON]", Summary: "Ask a reviewer to change a limit",
		More: "For a job or namespace: memory=, cpu=, gpu= and concurrent= raise every limit in that job's way; total= sets the total of memory; " +
			"a quota's own key, such as pods=, sets that; workers= asks for bigger workers; task= names a Toolforge task. " +
			"For a pool: max= or machines=. For a cloud quota: caps=safe, caps=split, POOL=N or limit=. For a Google project: METRIC=N and region=. " +
			"For HTCondor: fix= as \"why\" offers it, with cores= for a quota or limit= for a concurrency limit. " +
			"With --preview it shows what the reviewers would see, and with --draft the patch or ticket; neither stores or sends anything.",
		Examples: []string{"request tool-example memory=12Gi concurrent=1 the monthly import needs it", "request big-job workers=24Gi", "request ml/cpu-64 machines=20 --draft"},
	}
	return command{Usage: usage, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		draft, preview := takeFlag(&call.Words, "--draft", "-draft"), takeFlag(&call.Words, "--preview", "-preview")
		if !draft && d.Store == nil {
			return Reply{}, errors.New("a request needs the bot's database; add --draft to print it, or name the configuration with --config FILE")
		}
		f, s, reason, err := d.findWithSettings(ctx, call, usage)
		if err != nil {
			return Reply{}, err
		}
		r := storage.Request{Source: f.viewer.source.Name, Requester: call.Person, Place: call.Place.Lasting(), State: storage.Proposed}
		if r.Revision, err = d.revision(ctx, f.platform, f.subject, s, reason); preview && errors.Is(err, errAllowed) {
			advice, suggestErr := f.suggest(f.viewer, s)
			if suggestErr == nil {
				return Reply{Message: notify.NothingToRequest(advice)}, nil
			}
		}
		if err != nil {
			return Reply{}, err
		}
		r.Revision.Number, r.Revision.Author = 1, call.Person
		if err := d.sourceOf(r).mayRequest(call.Person, r.Revision); err != nil {
			return Reply{}, err
		}
		if draft {
			var files []string
			if view := (notify.ProposalView{Request: r}); r.Revision.Patch != nil {
				where, _ := f.platform.file(r.Revision.Patched()[0].Scope)
				if view.Revision.Patch.WithTicket {
					view.Revision.Task = "TICKET"
				}
				files = append(files, notify.PatchProposal(view, where.Conventions).Text())
			}
			if len(r.Revision.Ticket) > 0 {
				files = append(files, notify.TicketProposal(notify.ProposalView{Request: r}).Text())
			}
			text := strings.Join(files, "\n")
			return Reply{Message: notify.Draft(text), Draft: text}, nil
		}
		if preview {
			return Reply{Message: notify.Preview(d.View(r), append([]string{"request"}, call.Words...))}, nil
		}
		return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
			if err := advance(tx, &r, storage.Step{Person: call.Person}); err != nil {
				return Reply{}, err
			}
			return d.shown(r, call), nil
		})
	}}
}
