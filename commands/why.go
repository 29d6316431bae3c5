package commands

import (
	"context"

	"github.com/quotabot/quotabot/notify"
)

func whyCommand() command {
	usage := notify.Usage{
		Name: "why", Arguments: "NAME [details]", Summary: "Say why a job, pool or task is stuck, and what would start it",
		More:     "NAME is a Pod, Job, CronJob, Deployment, StatefulSet or pool, the id or address of a Taskcluster task, or an HTCondor job (12.0), cluster, user or group. If several have it, write NAMESPACE/NAME. The word details adds the sums.",
		Examples: []string{"why big-job", "why team-example/big-job details", "why 12.0"},
	}
	return command{Usage: usage, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		details := len(call.Words) > 1 && takeFlag(&call.Words, "details", "--details")
		if len(call.Words) != 1 {
			return Reply{}, misuse(usage, "name one job or pool")
		}
		if id, root, isTask := taskIn(call.Words[0]); isTask && (root != "" || d.readsTasks()) {
			return d.whyTask(ctx, call, id, root)
		}
		f, err := d.find(ctx, call, call.Words[0])
		if err != nil {
			return Reply{}, err
		} else if p, isPool := f.subject.(pool); isPool {
			f.subject = p.withRecent(ctx)
		}
		reply, err := f.why(f.viewer, details)
		reply.Message = f.withSource(reply.Message)
		return reply, err
	}}
}
