package commands

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Which incident a waiting job belongs to.

// longestPause is how long none of a sweep's jobs may wait, for the next one still to join its incident.
const longestPause = 15 * time.Minute

// sweep stands for the jobs of a scope that wait for the same, and are alike in one way.
type sweep struct {
	scope    quota.Scope
	cause    quota.Cause
	resource quota.Resource
	likeness string
}

// seenSweep is the topic of a sweep, and when one of its jobs last waited.
type seenSweep struct {
	topic storage.Topic
	at    time.Time
	// mayPause is false while it has had only one job, since the next wait of such a job's like is news.
	mayPause bool
}

// forgetEndedSweeps keeps those whose incident is open, and those that are in a pause.
func (a *alerting) forgetEndedSweeps() {
	live := a.source.Live
	if live.sweeps == nil {
		live.sweeps = map[sweep]seenSweep{}
	}
	maps.DeleteFunc(live.sweeps, func(key sweep, seen seenSweep) bool {
		open := a.topics[storage.Topic{Source: a.source.Name, Scope: key.scope, Cause: key.cause}]
		isKept := seen.mayPause || slices.Contains(open, seen.topic)
		return !isKept || !isRecent(seen.at, a.now, longestPause)
	})
}

// noteSweep keeps the topic that a job's sweep has already.
func (a *alerting) noteSweep(topic storage.Topic, subject string, likeness []string) {
	sweeps := a.source.Live.sweeps
	mayPause := subject != topic.Owner || !a.source.proposesFor(part{scope: topic.Scope})
	for _, mark := range likeness {
		key := sweep{topic.Scope, topic.Cause, topic.Resource, mark}
		seen := sweeps[key]
		sweeps[key] = seenSweep{topic: cmp.Or(seen.topic, topic), at: a.now, mayPause: seen.mayPause || mayPause}
	}
}

// sweepOf finds the topic of a job's like.
func (a *alerting) sweepOf(w platform.Waiter, reason platform.WaitReason) (storage.Topic, bool) {
	for _, mark := range reason.Likeness {
		seen, known := a.source.Live.sweeps[sweep{w.Scope, cmp.Or(reason.Cause, storage.Unexplained), reason.Resource, mark}]
		if known {
			return seen.topic, true
		}
	}
	return storage.Topic{}, false
}

// topicFor gives a job without a sweep a topic of its own, or the one that its scope's further jobs share.
func (a *alerting) topicFor(w platform.Waiter, reason platform.WaitReason) storage.Topic {
	group := storage.Topic{Source: a.source.Name, Scope: w.Scope, Cause: cmp.Or(reason.Cause, storage.Unexplained)}
	open := a.topics[group]
	if len(open) > 0 && !a.source.proposesFor(part{scope: w.Scope}) { // all that waits there is one queue
		return open[0]
	}
	topic := group
	topic.Owner = w.Subject
	topic.Resource = reason.Resource
	if len(open) >= mostIncidents {
		topic.Owner = storage.SeveralOwners
	}
	i := slices.IndexFunc(open, func(t storage.Topic) bool { return t.Owner == topic.Owner })
	if i >= 0 {
		return open[i]
	}
	a.topics[group] = append(a.topics[group], topic)
	return topic
}
