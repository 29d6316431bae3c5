package commands

import (
	"context"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func denyCommand() command {
	usage := notify.Usage{
		Name: "deny", Arguments: "ID [REASON]", Summary: "Turn a request down",
		More:     "Only a reviewer may. In quotes, the reason may hold anything. For 30 days the bot does not propose much the same raise again, but a person may ask for it.",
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
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		r, err := d.takeStep(tx, line.target, func(s Source, r *storage.Request) (storage.Step, error) {
			state, err := rule(s, *r)
			if err != nil {
				return storage.Step{}, err
			}
			r.State = state
			return storage.Step{Person: call.Person, Note: stored(line.reason)}, seen.mustBeLatest(*r)
		})
		if err != nil {
			return Reply{}, err
		}
		reply := Reply{Acted: r.ID}
		if !line.reason.Quoted() && d.sourceOf(r).mayBringBack(call.Person, r, tx.Now) == nil {
			reply.WayBack = notify.WayBack(r, stored(line.reason))
		}
		reply.Message = notify.Done(d.View(r)).Then(reply.WayBack)
		return reply, nil
	})
}
