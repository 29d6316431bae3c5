package cloud

import (
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// taskView is a Taskcluster task.
type taskView struct {
	taskcluster.Task
	InPool *poolView // for a pending one, if worker-manager runs its pool
}

func (v taskView) verdict() quota.Verdict {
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

func (v taskView) headline() prose.Text {
	failed := slices.IndexFunc(v.Awaits, taskcluster.Task.Over)
	switch {
	case v.State == taskcluster.Running:
		return prose.Sayf("The task %s is not stuck: it has been running in %s since %s.", v.ID, v.Pool, prose.Moment(v.Since))
	case v.Over():
		return prose.Sayf("The task %s has ended: %s.", v.ID, v.ending())
	case failed >= 0:
		return prose.Sayf("The task %s cannot start: it depends on the task %s, which did not succeed.", v.ID, v.Awaits[failed].ID)
	case v.State == taskcluster.Unscheduled && len(v.Awaits) == 1 && v.Awaits[0].ID == v.ID:
		return prose.Sayf("The task %s is held: it depends on itself, so it starts only when someone schedules it.", v.ID)
	case v.State == taskcluster.Unscheduled:
		return prose.Sayf("The task %s is waiting for other tasks to finish, and not for a machine.", v.ID)
	case v.InPool == nil:
		return prose.Sayf("The task %s is waiting for a worker of %s, which is no pool that grows by itself.", v.ID, v.Pool)
	case v.InPool.cause() == "":
		return prose.Sayf("The task %s is waiting its turn in the pool %s; neither the pool's cap nor a quota that I know of is in the way.", v.ID, v.Pool)
	default:
		return prose.Sayf("The task %s %s in the pool %s: %s.",
			v.ID, prose.Either(v.verdict() == quota.Blocked, "cannot get a machine", "is waiting for a machine"), v.Pool, v.InPool.cause())
	}
}

func (v taskView) ending() prose.Text {
	switch v.Reason {
	case "completed":
		return "it succeeded"
	case "deadline-exceeded":
		return prose.Either(v.Ran, "it ran past its deadline", "its deadline passed before it had started")
	case "canceled":
		return "it was cancelled"
	case "worker-shutdown", "claim-expired":
		return "its worker went away, as a spot machine may at any time"
	default:
		return prose.Sayf("it failed%s; its log may say why", prose.When(v.Reason != "failed" && v.Reason != "", prose.Sayf(" (%s)", v.Reason)))
	}
}

func (v taskView) remedies() []prose.Text {
	i := slices.IndexFunc(v.Awaits, func(t taskcluster.Task) bool { return t.ID != v.ID && t.State != taskcluster.Running })
	switch {
	case v.InPool != nil:
		return v.InPool.remedies()
	case slices.ContainsFunc(v.Awaits, taskcluster.Task.Over):
		return []prose.Text{"Rerun what did not succeed. Otherwise this one waits until its deadline."}
	case i >= 0:
		return []prose.Text{prose.Sayf("To see why that one waits: `/why %s`", prose.QuoteName(v.Awaits[i].ID))}
	case v.Reason == "deadline-exceeded" && !v.Ran:
		return []prose.Text{prose.Sayf("To see how its pool stands now: `/why %s`", prose.QuoteName(v.Pool))}
	default:
		return nil
	}
}

// taskAnswer answers "why has this task not started?".
func taskAnswer(v taskView) prose.Message {
	m := prose.New(v.headline())
	awaited := prose.Each(v.Awaits, func(t taskcluster.Task) prose.Text { return prose.Sayf("%s (%s)", t.ID, t.State) })
	m.Say(prose.When(len(awaited) > 0, prose.Sayf("It is waiting for %s.", prose.Listed(awaited, "and"))),
		prose.When(v.Unread > 0, prose.Sayf("I did not look at %s that it depends on.", prose.Counted(v.Unread, "task"))),
		prose.When(v.State == taskcluster.Unscheduled, "More quota would not help."),
		prose.When(v.State == taskcluster.Pending,
			prose.Sayf("It has been in the queue since %s. %s", prose.Moment(v.Since), prose.Detail("A pool is a group of machines that take tasks from one queue."))),
		prose.When(!v.Over() && v.State != taskcluster.Running && !v.Deadline.IsZero(), prose.Sayf("Its deadline is %s.", prose.Moment(v.Deadline))),
		prose.When(v.Over() && !v.Since.IsZero(), prose.Sayf("That was at %s.", prose.Moment(v.Since))),
		prose.When(v.State == taskcluster.Pending && v.InPool == nil,
			"Either its workers are run by hand and are busy or down, or the pool's name is misspelt. No cloud quota is involved."))
	if v.InPool != nil {
		v.InPool.explain(&m)
	} else {
		m.Steps(v.remedies()...)
	}
	return m
}
