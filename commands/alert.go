package commands

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

const (
	// judgeEvery is how often a waiting job is looked at again, as far as judgingTime allows at each call.
	judgeEvery  = 5 * time.Second
	judgingTime = 300 * time.Millisecond
	// mostIncidents is how many of a namespace's jobs get an incident of their own for one cause. The rest share one.
	mostIncidents = 5
)

// queue is a platform whose jobs can be seen to wait.
type queue interface {
	// waiters may leave out those that have only been waiting since after a time.
	waiters(before time.Time) []waiter
	// outcome is of one that is no longer among them. It is empty while the job may still be waiting.
	outcome(subject string, told storage.Incident) storage.Outcome
}

// waiter is a job that has not started, or a group that starves.
type waiter struct {
	subject string
	scope   quota.Scope
	since   time.Time
	refused bool // a limit may be keeping it out
	held    bool // it will not start by itself, so there is no point in waiting
	judge   func() verdict
}

// verdict is why a job was waiting when it was last looked at.
type verdict struct {
	cause    quota.Cause
	resource quota.Resource
	causes   []quota.Cause // the other walls' too
	gist     string        // changes when its message should
	patient  bool          // an autoscaler is seeing to it
	coming   bool          // and has ordered a node, as it does again and again during a stock-out
	at       time.Time
	steady   bool // it had the same cause the time before
}

// Alert makes an incident of each job in a live source that a quota refuses or that has waited too long, and resolves
// those whose jobs wait no more. While a view is stale, it leaves its incidents as they are.
func (d *Desk) Alert(ctx context.Context) error {
	open, err := storage.Read(ctx, d.Store, (*storage.Tx).OpenIncidents)
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(i storage.Incident) bool { return i.WaitingSince.IsZero() })
	var orphans changes
	for _, i := range open {
		if s, _ := d.Source(i.Source); s.Live == nil {
			for _, line := range i.Waiting() {
				orphans.end(i, line.Subject, storage.Unwatched)
			}
		}
	}
	return errors.Join(orphans.commit(ctx, d.Store), d.eachSource(func(s Source) error {
		if s.Live == nil {
			return nil
		} else if err := d.keepEndings(ctx, s); err != nil {
			return err
		}
		snap, err := s.current(ctx)
		if err != nil {
			return err
		}
		a := alerting{queue: condorPool{Pool: snap.Condor, progress: &s.Live.progress}, source: s, now: d.Store.Now(), told: map[string]storage.Incident{}, crowd: map[storage.Topic][]storage.Topic{}}
		if snap.Cluster != nil {
			a.queue = cluster{Cluster: snap.Cluster, source: s, endings: d.endings(ctx, s)}
		}
		return a.plan(open).commit(ctx, d.Store)
	}))
}

// changes are worked out first, so that their transaction is short.
type changes []func(*storage.Tx) error

func (c *changes) end(i storage.Incident, subject string, outcome storage.Outcome) {
	*c = append(*c, func(tx *storage.Tx) error { return tx.EndWait(i.ID, subject, outcome) })
}

func (c changes) commit(ctx context.Context, store *storage.Store) error {
	if len(c) == 0 {
		return nil
	}
	return store.Update(ctx, func(tx *storage.Tx) (err error) {
		for i := 0; i < len(c) && err == nil; i++ {
			err = c[i](tx)
		}
		return err
	})
}

// alerting is one look at one cluster.
type alerting struct {
	queue
	changes
	source Source
	now    time.Time
	told   map[string]storage.Incident       // by the job that waits in it
	crowd  map[storage.Topic][]storage.Topic // the open topics of each namespace and cause
}

func (a *alerting) plan(open []storage.Incident) changes {
	for _, i := range open {
		if i.Source != a.source.Name {
			continue
		}
		group := storage.Topic{Source: i.Source, Scope: i.Scope, Cause: i.Cause}
		a.crowd[group] = append(a.crowd[group], i.Topic)
		for _, line := range i.Waiting() {
			a.told[line.Subject] = i
		}
	}
	live := a.source.Live
	before, waiters := live.verdicts, a.waiters(a.now.Add(-live.AlertAfter))
	live.verdicts = map[string]verdict{}
	for _, w := range waiters {
		live.verdicts[w.subject] = before[w.subject]
	}
	slices.SortStableFunc(waiters, func(x, y waiter) int {
		return before[x.subject].at.Compare(before[y.subject].at)
	})
	for i, deadline := 0, time.Now().Add(judgingTime); i < len(waiters) && time.Now().Before(deadline); i++ {
		a.consider(waiters[i])
	}
	for _, i := range open {
		for _, line := range i.Waiting() {
			if _, waits := live.verdicts[line.Subject]; !waits && i.Source == a.source.Name {
				if outcome := a.outcome(line.Subject, i); outcome != "" {
					a.end(i, line.Subject, outcome)
				}
			}
		}
	}
	return a.changes
}

func (a *alerting) consider(w waiter) {
	subject, live := w.subject, a.source.Live
	old, long := live.verdicts[subject], w.held || a.now.Sub(w.since) >= live.AlertAfter
	incident, told := a.told[subject]
	if !w.refused && !long && !told || a.now.Sub(old.at) < judgeEvery {
		return
	}
	v := w.judge()
	v.at, v.steady = a.now, v.cause == old.cause
	live.verdicts[subject] = v
	switch byLimit := w.refused && (v.cause == quota.OverQuota || v.cause == quota.OverJobCap); {
	case !told && (byLimit || long && (v.cause != "" || !w.refused)):
		a.open(w, v)
	case !told:
	// A job that has got past one wall and stands at the next is news at once, unless that is passing.
	case v.cause != "" && !slices.Contains(v.causes, incident.Cause) && !v.coming && (long || !v.patient):
		if v.steady {
			a.end(incident, subject, storage.OtherCause)
			a.open(w, v)
		}
	case v.gist != old.gist:
		a.changes = append(a.changes, func(tx *storage.Tx) error { return tx.Reconsider(incident.ID) })
	}
}

func (a *alerting) open(w waiter, v verdict) {
	group := storage.Topic{Source: a.source.Name, Scope: w.scope, Cause: cmp.Or(v.cause, storage.Unexplained)}
	topic := group
	if topic.Owner, topic.Resource = w.subject, v.resource; len(a.crowd[group]) >= mostIncidents {
		topic.Owner = storage.SeveralOwners
	}
	if i := slices.IndexFunc(a.crowd[group], func(t storage.Topic) bool { return t.Owner == topic.Owner }); i >= 0 {
		topic = a.crowd[group][i]
	} else {
		a.crowd[group] = append(a.crowd[group], topic)
	}
	a.changes = append(a.changes, func(tx *storage.Tx) error {
		return tx.AddWait(storage.Wait{Topic: topic, Subject: w.subject, Since: w.since})
	})
}
