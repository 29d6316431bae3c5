package commands

import (
	"context"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func cancelCommand() command {
	usage := notify.Usage{
		Name: "cancel", Arguments: "ID [REASON]", Summary: "Withdraw a request",
		More: "The requester or a reviewer may. What the request has opened is withdrawn: its pull request is closed with a comment, unless someone has pushed to it, " +
			"a patch or ticket file is removed, and a ticket on a tracker gets a comment.",
		Examples: []string{"cancel R3 no longer needed"},
	}
	return command{Usage: usage, stores: true, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		return d.end(ctx, call, usage, func(s Source, r storage.Request) (storage.State, error) {
			if r.State == storage.Opened {
				return storage.Closed, s.mayCancel(call.Person, r)
			}
			return storage.Cancelled, s.mayCancel(call.Person, r)
		})
	}}
}
