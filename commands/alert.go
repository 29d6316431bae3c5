package commands

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

const (
	// judgeEvery is how often a waiting job is looked at again, as far as judgingTime allows at each call.
	judgeEvery  = 5 * time.Second
	judgingTime = 300 * time.Millisecond
	// mostIncidents is how many of a namespace's unlike jobs get an incident of their own for one cause. The rest share one.
	mostIncidents = 5
)

// judgement is why a job was waiting when it was last looked at.
type judgement struct {
	platform.WaitReason
	at time.Time
}

// Alert makes an incident of each job in a live source that a quota refuses or that has waited too long, and resolves
// those whose jobs wait no more. While a view is stale, it leaves its incidents as they are.
func (d *Desk) Alert(ctx context.Context) error {
	waits, err := storage.Read(ctx, d.Store, (*storage.Tx).OpenWaits)
	if err != nil {
		return err
	}
	unwatchedErr := d.endUnwatched(ctx, waits)
	sourcesErr := d.eachSource(func(s Source) error { return d.alert(ctx, s, waits) })
	return errors.Join(unwatchedErr, sourcesErr)
}

// endUnwatched closes the waits of the sources that are no longer live.
func (d *Desk) endUnwatched(ctx context.Context, waits []storage.Incident) error {
	var writes pendingWrites
	for _, i := range waits {
		source, _ := d.Source(i.Source) // one that has left the configuration is not live either
		if source.Live != nil {
			continue
		}
		for _, line := range i.Waiting() {
			writes.end(i, line.Subject, storage.Unwatched)
		}
	}
	return writes.commit(ctx, d.Store)
}

func (d *Desk) alert(ctx context.Context, s Source, waits []storage.Incident) error {
	if s.Live == nil {
		return nil
	}
	if err := d.keepEndings(ctx, s); err != nil {
		return err
	}
	state, err := d.openCurrent(ctx, s)
	if err != nil {
		return err
	}
	queue, hasQueue := state.(platform.Queue)
	if !hasQueue {
		return nil
	}
	own := slices.DeleteFunc(slices.Clone(waits), func(i storage.Incident) bool { return i.Source != s.Name })
	a := newAlerting(s, own, d.Store.Now())
	a.judgeWaiters(queue)
	a.endPastWaits(queue, own)
	return a.writes.commit(ctx, d.Store)
}

// pendingWrites are worked out first, so that their transaction is short.
type pendingWrites []func(*storage.Tx) error

func (w *pendingWrites) add(write func(*storage.Tx) error) { *w = append(*w, write) }

func (w *pendingWrites) end(i storage.Incident, subject string, outcome storage.Outcome) {
	w.add(func(tx *storage.Tx) error { return tx.EndWait(i.ID, subject, outcome) })
}

func (w *pendingWrites) commit(ctx context.Context, store *storage.Store) error {
	if len(*w) == 0 {
		return nil
	}
	return store.Update(ctx, func(tx *storage.Tx) error {
		for _, write := range *w {
			if err := write(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// alerting is one look at one source's queue.
type alerting struct {
	source Source
	now    time.Time
	told   map[string]storage.Incident       // by the job that waits in it
	topics map[storage.Topic][]storage.Topic // the open ones of each scope and cause
	writes pendingWrites
}

func newAlerting(s Source, open []storage.Incident, now time.Time) *alerting {
	a := &alerting{
		source: s, now: now, told: map[string]storage.Incident{}, topics: map[storage.Topic][]storage.Topic{},
	}
	for _, i := range open {
		group := storage.Topic{Source: i.Source, Scope: i.Scope, Cause: i.Cause}
		a.topics[group] = append(a.topics[group], i.Topic)
		for _, line := range i.Waiting() {
			a.told[line.Subject] = i
		}
	}
	a.forgetEndedSweeps()
	return a
}

// judgeWaiters looks at as many as its time allows, and first at those that it has not looked at for longest.
func (a *alerting) judgeWaiters(queue platform.Queue) {
	live := a.source.Live
	waiters := queue.Waiting(a.now.Add(-live.AlertAfter))
	before := live.judged
	live.judged = map[string]judgement{}
	for _, w := range waiters {
		live.judged[w.Subject] = before[w.Subject]
	}
	for subject, last := range before { // also of a job that has just left, since the next of its sweep may have come
		if incident, told := a.told[subject]; told {
			a.noteSweep(incident.Topic, subject, last.Likeness)
		}
	}
	// After a restart, those that have an incident come first, so that their like find it.
	isNew := func(w platform.Waiter) int {
		if _, told := a.told[w.Subject]; told {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(waiters, func(x, y platform.Waiter) int {
		return cmp.Or(before[x.Subject].at.Compare(before[y.Subject].at), cmp.Compare(isNew(x), isNew(y)))
	})
	deadline := time.Now().Add(judgingTime)
	for _, w := range waiters {
		if !time.Now().Before(deadline) {
			return
		}
		a.consider(w)
	}
}

// endPastWaits closes the lines of the jobs that are no longer among the waiters, once their outcome is known.
func (a *alerting) endPastWaits(queue platform.Queue, open []storage.Incident) {
	for _, i := range open {
		for _, line := range i.Waiting() {
			if _, waits := a.source.Live.judged[line.Subject]; waits {
				continue
			}
			outcome := queue.OutcomeOf(line.Subject, i)
			if outcome != "" {
				a.writes.end(i, line.Subject, outcome)
			}
		}
	}
}

func (a *alerting) consider(w platform.Waiter) {
	live := a.source.Live
	last := live.judged[w.Subject]
	incident, told := a.told[w.Subject]
	overdue := w.Held || a.now.Sub(w.Since) >= live.AlertAfter
	matters := w.Refused || overdue || told
	if !matters || isRecent(last.at, a.now, judgeEvery) {
		return
	}
	reason := w.Judge()
	live.judged[w.Subject] = judgement{WaitReason: reason, at: a.now}
	if told {
		a.noteSweep(incident.Topic, w.Subject, reason.Likeness)
	}

	switch {
	case !told:
		if deservesAlert(w, reason, overdue) {
			a.open(w, reason)
		}
	case hasNewBlocker(incident, reason, overdue):
		if reason.Cause == last.Cause { // else it may be passing
			a.writes.end(incident, w.Subject, storage.OtherCause)
			a.open(w, reason)
		}
	case reason.Fingerprint != last.Fingerprint:
		a.writes.add(func(tx *storage.Tx) error { return tx.Reconsider(incident.ID) })
	}
}

func deservesAlert(w platform.Waiter, reason platform.WaitReason, overdue bool) bool {
	if !w.Refused {
		return overdue
	}
	byLimit := reason.Cause == quota.OverQuota || reason.Cause == quota.OverJobCap
	return byLimit || overdue && reason.Cause != ""
}

// hasNewBlocker reports whether a job has got past the wall of its incident, and another holds it up that no
// autoscaler is about to take away.
func hasNewBlocker(incident storage.Incident, reason platform.WaitReason, overdue bool) bool {
	if reason.Cause == "" || slices.Contains(reason.Causes, incident.Cause) {
		return false
	}
	return !reason.NodeOrdered && (overdue || !reason.AutoscalerActive)
}

func (a *alerting) open(w platform.Waiter, reason platform.WaitReason) {
	topic, hasSweep := a.sweepOf(w, reason)
	if hasSweep {
		a.writes.add(func(tx *storage.Tx) error { return tx.ResumeWaits(topic, a.now.Add(-longestPause)) })
	} else {
		topic = a.topicFor(w, reason)
	}
	a.noteSweep(topic, w.Subject, reason.Likeness)
	a.writes.add(func(tx *storage.Tx) error {
		return tx.AddWait(storage.Wait{Topic: topic, Subject: w.Subject, Since: w.Since})
	})
}
