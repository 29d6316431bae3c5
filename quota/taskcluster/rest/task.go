package rest

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

type taskReply struct {
	Status struct {
		Queue    quota.Scope           `json:"taskQueueId"`
		State    taskcluster.TaskState `json:"state"`
		Deadline time.Time             `json:"deadline"`
		Runs     []struct {
			Reason                       string `json:"reasonResolved"`
			Scheduled, Started, Resolved time.Time
		} `json:"runs"`
	} `json:"status"`
}

const taskPath = "/api/queue/v1/task/"

// Task is nil if there is none of that id.
func (c *Client) Task(ctx context.Context, id taskcluster.TaskID) (*taskcluster.Task, error) {
	task, err := c.status(ctx, id)
	if task != nil && task.State == taskcluster.Unscheduled {
		c.addAwaited(ctx, task)
	}
	return task, err
}

// addAwaited does what the scopes allow: that the task waits for others is known without it.
func (c *Client) addAwaited(ctx context.Context, task *taskcluster.Task) {
	const most = 40
	type definition struct {
		Dependencies []taskcluster.TaskID `json:"dependencies"`
		Requires     string               `json:"requires"`
	}
	d, _ := get[definition](ctx, c, route{path: taskPath + string(task.ID)}, "")
	others := make([]*taskcluster.Task, len(d.Dependencies))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, id := range d.Dependencies[:min(len(others), most)] {
		group.Go(func() error {
			others[i], _ = c.status(ctx, id)
			return nil
		})
	}
	_ = group.Wait()
	for _, other := range others {
		if other == nil {
			task.Unread++
		} else if other.State != taskcluster.Completed && (!other.Over() || d.Requires != "all-resolved") {
			task.Awaits = append(task.Awaits, *other)
		}
	}
}

func (c *Client) status(ctx context.Context, id taskcluster.TaskID) (*taskcluster.Task, error) {
	reply, err := get[taskReply](ctx, c, route{taskPath + url.PathEscape(string(id)) + "/status", "queue:status:*"}, "")
	if is(err, http.StatusNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	s := reply.Status
	task := &taskcluster.Task{ID: id, Pool: s.Queue, State: s.State, Deadline: s.Deadline}
	for _, run := range s.Runs {
		task.Since = cmp.Or(run.Resolved, run.Started, run.Scheduled)
		task.Reason = run.Reason
		task.Ran = !run.Started.IsZero()
	}
	return task, nil
}
