package cloud

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// taskIn takes a task's id or address out of the marks around it.
func taskIn(word string) (id taskcluster.TaskID, root string, ok bool) {
	return taskcluster.ParseTask(strings.Trim(strings.TrimRight(word, "?,."), "`*<>"))
}

// deploymentOf is nil unless the source reads one.
func deploymentOf(source platform.Candidate) Deployment {
	reader, _ := source.Reader.(liveReader)
	return reader.deployment
}

// Locates implements platform.Locator. A bare id could be any name, so it counts only where a deployment is read.
func (Platform) Locates(word string, sources []platform.Candidate) bool {
	_, root, isTask := taskIn(word)
	readsTasks := slices.ContainsFunc(sources, func(s platform.Candidate) bool { return deploymentOf(s) != nil })
	return isTask && (root != "" || readsTasks)
}

// WhyAt implements platform.Locator. It asks only the deployments that are configured, whatever host an address names.
func (Platform) WhyAt(ctx context.Context, word string, sources []platform.Candidate) (platform.Answer, error) {
	id, root, _ := taskIn(word)
	asked := false
	var unread error
	for _, source := range sources {
		deployment := deploymentOf(source)
		if deployment == nil || root != "" && root != deployment.Root() {
			continue
		}
		asked = true
		task, err := deployment.Task(ctx, id)
		if task != nil {
			return explainTask(ctx, source, *task)
		}
		if unread == nil {
			unread = err
		}
	}
	switch {
	case unread != nil:
		return platform.Answer{}, unread
	case asked:
		return platform.Answer{}, fmt.Errorf("there is no task %s; check the id, whose letter case matters, and that the task has not expired", id)
	default:
		return platform.Answer{}, fmt.Errorf("the Taskcluster at %s is not one that I read; an admin can add it as a source", root)
	}
}

func explainTask(ctx context.Context, source platform.Candidate, task taskcluster.Task) (platform.Answer, error) {
	view := taskView{Task: task}
	if task.State == taskcluster.Pending {
		state, err := source.Open(ctx)
		if err != nil {
			return platform.Answer{}, err
		}
		state = platform.WithLatestErrors(ctx, state, string(task.Pool))
		for _, subject := range state.Subjects(string(task.Pool)) {
			if own, isPool := subject.(pool); isPool {
				view.InPool = new(own.withOnePending().view(source.Viewer))
			}
		}
	}
	return platform.Answer{Message: taskAnswer(view), Report: taskReport(view)}, nil
}

// withOnePending is for the pool of a task that is pending. The queue's count is approximate, and older than that.
func (p pool) withOnePending() pool {
	if p.Load == nil || p.Load.Pending > 0 {
		return p
	}
	p.Load = new(*p.Load)
	p.Load.Pending = 1
	p.Load.QueueUnknown = false
	return p
}
