package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// taskIn takes a task's id or address out of the marks around it.
func taskIn(word string) (id taskcluster.TaskID, root string, ok bool) {
	return taskcluster.ParseTask(strings.Trim(strings.TrimRight(word, "?,."), "`*<>"))
}

func (d *Desk) readsTasks() bool {
	return slices.ContainsFunc(d.Sources, func(s Source) bool { return s.Deployment() != nil })
}

// whyTask asks only the deployments that are configured, whatever host an address names.
func (d *Desk) whyTask(ctx context.Context, call Call, id taskcluster.TaskID, root string) (Reply, error) {
	failure := fmt.Errorf("the Taskcluster at %s is not one that I read; an admin can add it as a source", root)
	var unread error
	for _, s := range d.Sources {
		deployment := s.Deployment()
		if deployment == nil || root != "" && root != deployment.Root() {
			continue
		}
		task, err := deployment.Task(ctx, id)
		if unread = cmp.Or(unread, err); task != nil {
			return d.explainTask(ctx, call, s, *task)
		}
		failure = fmt.Errorf("there is no task %s; check the id, whose letter case matters, and that the task has not expired", id)
	}
	return Reply{}, cmp.Or(unread, failure)
}

func (d *Desk) explainTask(ctx context.Context, call Call, s Source, task taskcluster.Task) (Reply, error) {
	view := notify.TaskView{Task: task}
	if task.State == taskcluster.Pending {
		p, err := d.open(ctx, s, true)
		if err != nil {
			return Reply{}, err
		}
		for _, subject := range p.find(string(task.Pool)) {
			if own, isPool := subject.(pool); isPool {
				// The queue's count is approximate, and older than the task's state.
				if own = own.withRecent(ctx); own.Load != nil && own.Load.Pending == 0 {
					own.Load = new(*own.Load)
					own.Load.Pending, own.Load.QueueUnknown = 1, false
				}
				view.InPool = new(own.view(d.viewer(s, call)))
			}
		}
	}
	return Reply{Message: notify.TaskAnswer(view), Report: notify.TaskReport(view)}, nil
}
