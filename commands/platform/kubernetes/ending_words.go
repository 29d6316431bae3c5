package kubernetes

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

func (j jobWords) explainEnd(m *prose.Message) {
	var when prose.Text
	if !j.End.At.IsZero() {
		since := prose.When(j.Deleted && j.End.How != quota.Deleted, ", and it has been deleted since")
		when = prose.Sayf("That was at %s%s.", prose.Moment(j.End.At), since)
	}
	kill := prose.When(j.End.Limit == 0 && j.End.How != quota.Completed, j.earlierKill())
	m.Say(when, j.endAdvice(), kill)
	m.Say(j.relatives())
}

// end is a clause on how the job, or its last run, stopped.
func (j jobWords) end() prose.Text {
	if j.End.Limit > 0 {
		return prose.Sayf("%s was killed for using more memory than its limit of %s",
			j.part(j.End.Container), prose.Size(quota.Memory, j.End.Limit))
	}
	if j.End.How == quota.Deleted && (j.Deleted || j.State != kube.Over) {
		unfinished := j.Job.Kind == kube.Job || j.Job.Kind == kube.Pod || !j.Deleted
		return "it was deleted" + prose.When(unfinished, " before it had finished")
	}
	if j.End.Waiting {
		return "its deadline passed while it was still waiting to start"
	}
	how, _ := ending(j.End.How, j.Toolforge)
	return how + prose.When(j.End.ExitCode != 0, prose.Sayf(" with exit code %d", j.End.ExitCode))
}

// endAdvice says what helps against the way in which it stopped.
func (j jobWords) endAdvice() prose.Text {
	_, advice := ending(j.End.How, j.Toolforge)
	switch {
	case j.End.Waiting:
		return prose.Sayf("A deadline counts the wait too, so a longer one helps only if the job can start. To see whether it can: `/suggest %s`",
			prose.QuoteName(j.Job.String()))
	case j.End.How == quota.Failed && j.State == kube.Vanished:
		return "It has been deleted since, with its logs and the reason. Only a bot that was serving at the time can know more."
	case j.End.How == quota.Failed && j.Deleted:
		return "Its logs went with it, unless the cluster keeps them elsewhere."
	case j.LastSeen && j.End.How != quota.OutOfMemory:
		return ""
	default:
		return advice
	}
}

// earlierKill explains advice on memory that the ending itself does not call for.
func (j jobWords) earlierKill() prose.Text {
	if j.Killed == nil {
		return ""
	}
	when := prose.Either(j.Killed.At.IsZero(), "Earlier", "At "+prose.Moment(j.Killed.At))
	return prose.Sayf("%s, %s was killed for using more memory than its limit of %s.",
		when, j.part(j.Killed.Container), prose.Size(quota.Memory, j.Killed.Limit))
}

// ending says how a job stopped, and what helps.
func ending(how quota.Ending, toolforge bool) (clause, advice prose.Text) {
	retries := prose.Either(toolforge, prose.Sayf("Retries get past this: set `retry: 2` in jobs.yaml, and `emails: onfailure` to hear of it."),
		prose.Sayf("Retries get past this: set the Job's `backoffLimit` above 0."))
	switch how {
	case quota.Completed:
		return "it ran to its end", ""
	case quota.OutOfMemory:
		return "it was killed for using more memory than its limit", "It gets no warning, so nothing reaches its error file. Give it more memory, or make it use less."
	case quota.OutOfDisk:
		return "it was stopped for writing more to its temporary disk than its limit", prose.Sayf("A retry would end the same way. Raise its limit of `ephemeral-storage`, or the `sizeLimit` of its emptyDir, or make it write less.")
	case quota.Evicted:
		return "its worker ran short and evicted it", "That can happen below its limit, if it uses more than is reserved for it. " + retries
	case quota.Drained:
		return "its worker was emptied for maintenance", "The job did nothing wrong. " + retries
	case quota.Preempted:
		return "a job of higher priority took its place", "The job did nothing wrong. " + retries
	case quota.MachineLost:
		return "its worker went away", "The job did nothing wrong. " + retries
	case quota.Rejected:
		return "its worker turned it away at the last moment", "The room that the scheduler had counted on was not there. " + retries
	case quota.Deleted:
		return "it is being deleted", ""
	case quota.TimedOut:
		setting := prose.Either(toolforge, prose.Sayf("`timeout:`"), prose.Sayf("`activeDeadlineSeconds`"))
		return "it ran past its deadline", "Give it longer in " + setting + ", or split the work. Any time that it waited to start counts too."
	default:
		return "it failed", "That alone does not say why: a crash, a kill for memory and a drained worker all end this way. Its logs may tell."
	}
}
