package commands

import (
	"context"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func denyCommand() command {
	usage := notify.Usage{
		Name: "deny", Arguments: "ID [REASON]", Summary: "Turn a request down",
		More:     "Only a reviewer may. In quotes, the reason may hold anything. The bot does not propose the same change again unless the facts change.",
		Examples: []string{"deny R2 these pools are being retired", `deny R2 "8Gi is enough"`},
	}
	return command{Usage: usage, stores: true, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		return d.end(ctx, call, usage, func(s Source, r storage.Request) (storage.State, error) {
			return storage.Denied, s.mayDeny(call.Person, r)
		})
	}}
}

// end reads "ID REASON", and moves the request to the state that the rule allows.
func (d *Desk) end(
	ctx context.Context, call Call, usage notify.Usage, rule func(Source, storage.Request) (storage.State, error),
) (Reply, error) {
	line, seen, err := parseDecision(usage, call)
	if err != nil {
		return Reply{}, err
	}
	if err := line.checkEnding(); err != nil {
		return Reply{}, err
	}
	return d.decide(ctx, call, line.target, func(s Source, r *storage.Request) (storage.Step, error) {
		state, err := rule(s, *r)
		if err != nil {
			return storage.Step{}, err
		}
		if err := seen.mustBeLatest(*r); err != nil {
			return storage.Step{}, err
		}
		r.State = state
		return storage.Step{Person: call.Person, Note: stored(line.reason)}, nil
	})
}
