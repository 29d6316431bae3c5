package notify

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// TaskView is a Taskcluster task.
type TaskView struct {
	taskcluster.Task
	InPool *PoolView // for a pending one, if worker-manager runs its pool
}

func (v TaskView) verdict() quota.Verdict {
	switch {
	case v.Over():
		return quota.Ended
	case v.State == taskcluster.Running:
		return quota.Running
	case slices.ContainsFunc(v.Awaits, taskcluster.Task.Over), v.InPool != nil && v.InPool.Verdict == quota.Blocked:
		return quota.Blocked
	default:
		return quota.Waiting
	}
}

func (v TaskView) headline() Text {
	failed := slices.IndexFunc(v.Awaits, taskcluster.Task.Over)
	switch {
	case v.State == taskcluster.Running:
		return sayf("The task %s is not stuck: it has been running in %s since %s.", v.ID, v.Pool, moment(v.Since))
	case v.Over():
		return sayf("The task %s has ended: %s.", v.ID, v.ending())
	case failed >= 0:
		return sayf("The task %s cannot start: it depends on the task %s, which did not succeed.", v.ID, v.Awaits[failed].ID)
	case v.State == taskcluster.Unscheduled && len(v.Awaits) == 1 && v.Awaits[0].ID == v.ID:
		return sayf("The task %s is held: it depends on itself, so it starts only when someone schedules it.", v.ID)
	case v.State == taskcluster.Unscheduled:
		return sayf("The task %s is waiting for other tasks to finish, and not for a machine.", v.ID)
	case v.InPool == nil:
		return sayf("The task %s is waiting for a worker of %s, which is no pool that grows by itself.", v.ID, v.Pool)
	case v.InPool.cause() == "":
		return sayf("The task %s is waiting its turn in the pool %s; neither the pool's cap nor a quota that I know of is in the way.", v.ID, v.Pool)
	default:
		return sayf("The task %s %s in the pool %s: %s.", v.ID, either(v.verdict() == quota.Blocked, "cannot get a machine", "is waiting for a machine"), v.Pool, v.InPool.cause())
	}
}

func (v TaskView) ending() Text {
	switch v.Reason {
	case "completed":
		return "it succeeded"
	case "deadline-exceeded":
		return either(v.Ran, "it ran past its deadline", "its deadline passed before it had started")
	case "canceled":
		return "it was cancelled"
	case "worker-shutdown", "claim-expired":
		return "its worker went away, as a spot machine may at any time"
	default:
		return sayf("it failed%s; its log may say why", when(v.Reason != "failed" && v.Reason != "", sayf(" (%s)", v.Reason)))
	}
}

func (v TaskView) remedies() []Text {
	switch i := slices.IndexFunc(v.Awaits, func(t taskcluster.Task) bool { return t.ID != v.ID && t.State != taskcluster.Running }); {
	case v.InPool != nil:
		return v.InPool.remedies()
	case slices.ContainsFunc(v.Awaits, taskcluster.Task.Over):
		return []Text{"Rerun what did not succeed. Otherwise this one waits until its deadline."}
	case i >= 0:
		return []Text{sayf("To see why that one waits: `/why %s`", word(v.Awaits[i].ID))}
	case v.Reason == "deadline-exceeded" && !v.Ran:
		return []Text{sayf("To see how its pool stands now: `/why %s`", word(v.Pool))}
	default:
		return nil
	}
}

// TaskAnswer answers "why has this task not started?".
func TaskAnswer(v TaskView) Message {
	m := message(v.headline())
	awaited := each(v.Awaits, func(t taskcluster.Task) Text { return sayf("%s (%s)", t.ID, t.State) })
	m.say(when(len(awaited) > 0, sayf("It is waiting for %s.", listed(awaited, "and"))), when(v.Unread > 0, sayf("I did not look at %s that it depends on.", counted(v.Unread, "task"))),
		when(v.State == taskcluster.Unscheduled, "More quota would not help."),
		when(v.State == taskcluster.Pending, sayf("It has been in the queue since %s. A pool is a group of machines that take tasks from one queue.", moment(v.Since))),
		when(!v.Over() && v.State != taskcluster.Running && !v.Deadline.IsZero(), sayf("Its deadline is %s.", moment(v.Deadline))),
		when(v.Over() && !v.Since.IsZero(), sayf("That was at %s.", moment(v.Since))),
		when(v.State == taskcluster.Pending && v.InPool == nil, "Either its workers are run by hand and are busy or down, or the pool's name is misspelt. No cloud quota is involved."))
	if v.InPool != nil {
		v.InPool.explain(&m)
	} else {
		m.steps(v.remedies()...)
	}
	return m
}
