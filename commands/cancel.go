package commands

import (
	"context"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func cancelCommand() command {
	usage := notify.Usage{
		Name: "cancel", Arguments: "ID [REASON]", Summary: "Withdraw a request",
		More:     "The requester or a reviewer may. A request that is already opened is closed: I stop following it, and its patch or ticket stays where it is.",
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
