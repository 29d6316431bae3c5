package notify

import (
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// WatchBegins says how a job stands when someone asks to hear of it.
func WatchBegins(d kube.Diagnosis, done bool) Message {
	m := message(jobWords{d}.headline())
	m.say(stale(d.Sight))
	if d.Doubt != nil && d.Doubt.Said != "" {
		m.say(sayf("The cluster says: %s", quoted(d.Doubt.Said)))
	}
	m.say(when(done, either(d.Doubt == nil, "So there is nothing to wait for.", "So there is nothing more that I can follow.")))
	return m
}

func awaited(started, service bool) Text {
	switch {
	case service:
		return "when it starts"
	case started:
		return "when it ends"
	default:
		return "when it starts, and when it ends"
	}
}

// Watching confirms a watch.
func Watching(started, service, inPrivate bool, subject string) Message {
	return message(sayf("I will tell you %s %s. To stop that: `/watch %s stop`", either(inPrivate, "in a direct message", "here"), awaited(started, service), word(subject)))
}

// Awaiting is Watching for a command that keeps running.
func Awaiting(started, service bool) Message {
	return message(sayf("I will say %s. Ctrl-C stops the waiting, and not the job.", awaited(started, service)))
}

// Unwatched confirms the end of a watch.
func Unwatched(subject string) Message {
	return message(sayf("I have stopped watching %s for you.", waiterName(subject)))
}

// WatchExpired is the last word of a watch that has had no ending to tell of.
func WatchExpired(subject string, after time.Duration) Message {
	return message(sayf("I have watched %s for %s, and now stop. To go on: `/watch %s`", waiterName(subject), duration(after), word(subject)))
}

// Started says that a job has its workers.
func Started(d kube.Diagnosis, more bool) Message {
	j, next := jobWords{d}, when(more, "I will say when it ends.")
	switch {
	case d.Doubt != nil:
		m := message(j.headline())
		j.explainDoubt(&m)
		m.say(next)
		return m
	case d.Stalled != "" || d.Killed != nil || d.OwnerStuck || d.Job == d.Maker:
		return message(j.headline(), next)
	default:
		where := either(d.Placed == 1, sayf(", on the worker %s", d.Node), sayf(": all %s of its pods have a worker", number(d.Placed)))
		return message(sayf("%s has started%s.", d.Job.Name, where), next)
	}
}

// Finished says how a job, or a CronJob's run, has ended, and what helps.
func Finished(v JobView) Message {
	if v.State != kube.NextRun {
		return Job(v).withoutChart()
	} else if v.End == nil {
		return message(sayf("The run of %s is over, and what is left of it does not tell how it went.", v.Job.Name))
	}
	v.Verdict, v.Blockers, v.Reported, v.Said = quota.Ended, nil, nil, ""
	m := Job(v).withoutChart()
	m.Blocks[0].Items[0] = "The run of " + m.Headline()
	return m
}

// Contact says that the view of a cluster has gone stale, or is current again.
func Contact(lost string) Message {
	return message(either(lost == "", "I am in contact with the cluster again.", sayf("I have lost contact with the cluster (%s), and keep trying.", lost)))
}
