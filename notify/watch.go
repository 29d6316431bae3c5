package notify

import (
	"time"

	"github.com/quotabot/quotabot/notify/prose"
)

func awaited(started, service bool) prose.Text {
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
func Watching(started, service, inPrivate bool, subject string) prose.Message {
	return prose.New(prose.Sayf("I will tell you %s %s. To stop that: `/watch %s stop`",
		prose.Either(inPrivate, "in a direct message", "here"), awaited(started, service), prose.QuoteName(subject)))
}

// Awaiting is Watching for a command that keeps running.
func Awaiting(started, service bool) prose.Message {
	return prose.New(prose.Sayf("I will say %s. Ctrl-C stops the waiting, and not the job.", awaited(started, service)))
}

// Unwatched confirms the end of a watch.
func Unwatched(w Waiter) prose.Message {
	return prose.New(prose.Sayf("I have stopped watching %s for you.", w.Name))
}

// WatchExpired is the last word of a watch that has had no ending to tell of.
func WatchExpired(w Waiter, subject string, after time.Duration) prose.Message {
	return prose.New(prose.Sayf("I have watched %s for %s, and now stop. To go on: `/watch %s`",
		w.Name, prose.Duration(after), prose.QuoteName(subject)))
}

// Contact says that the view of a cluster has gone stale, or is current again.
func Contact(lost error) prose.Message {
	if lost == nil {
		return prose.New("I am in contact with the cluster again.")
	}
	return prose.New(prose.Sayf("I have lost contact with the cluster (%s), and keep trying.", lost.Error()))
}
