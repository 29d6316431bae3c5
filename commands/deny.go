package commands

import (
	"context"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func denyCommand() command {
	usage := notify.Usage{
		Name: "deny", Arguments: "ID [REASON]", Summary: "Turn a request down",
		More:     "Only a reviewer may. The bot does not propose the same change again unless the facts change.",
		Examples: []string{"deny R2 these pools are being retired"},
	}
	return command{Usage: usage, stores: true, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		return d.end(ctx, call, usage, func(s Source, r storage.Request) (storage.State, error) {
			return storage.Denied, s.mayDeny(call.Person, r)
		})
	}}
}

// end reads "ID REASON", and moves the request to the state that the rule allows.
func (d *Desk) end(ctx context.Context, call Call, usage notify.Usage, rule func(Source, storage.Request) (storage.State, error)) (Reply, error) {
	if len(call.Words) == 0 {
		return Reply{}, misuse(usage, "name a request")
	}
	reason, err := reasonOf(call.Words[1:])
	if err != nil {
		return Reply{}, err
	}
	return d.decide(ctx, call, strings.TrimRight(call.Words[0], ".,:"), func(s Source, r *storage.Request) (step storage.Step, err error) {
		r.State, err = rule(s, *r)
		return storage.Step{Person: call.Person, Note: reason}, err
	})
}
