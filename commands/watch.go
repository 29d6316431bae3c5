package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

const longestWatch = 7 * 24 * time.Hour

func watchUsage() notify.Usage {
	return notify.Usage{
		Name: "watch", Arguments: "NAME [stop]", Summary: "Tell me when a job starts, and when it ends",
		More:     "For a CronJob it follows one run. A watch lasts 7 days at most. In a terminal, the command itself waits.",
		Examples: []string{"watch big-job", "watch big-job stop"},
	}
}

func watchCommand() command {
	return command{Usage: watchUsage(), stores: true, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		stop := len(call.Words) > 1 && takeFlag(&call.Words, "stop", "off", "--stop")
		j, w, err := d.watchOf(ctx, call)
		if err != nil {
			return Reply{}, err
		} else if stop {
			return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) { return unwatch(tx, j, w) })
		}
		m, done, err := j.beginWatch(&w)
		if err != nil || done {
			return Reply{Message: m}, err
		}
		return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
			return Reply{Message: m.Then(notify.Watching(w.Started, j.isService(), w.Place != call.Place, j.name()))}, tx.AddWatch(w)
		})
	}}
}

// watchable is a subject that may be a job.
type watchable interface {
	name() string
	watchedAs() (subject string, isJob bool)
	isService() bool
	// beginWatch says how the job stands, and whether there is nothing left to wait for.
	beginWatch(*storage.Watch) (m notify.Message, done bool, err error)
	// news is empty while there is none. The job may since have been deleted.
	news(*storage.Watch) (m notify.Message, done bool)
}

// watcher is a platform that has such subjects.
type watcher interface {
	watched(subject string) watchable
	lost() string // why there is no news of it
}

func (d *Desk) watchOf(ctx context.Context, call Call) (watchable, storage.Watch, error) {
	if len(call.Words) != 1 {
		return nil, storage.Watch{}, misuse(watchUsage(), "name one job")
	}
	f, err := d.find(ctx, call, call.Words[0])
	w := storage.Watch{Source: f.viewer.source.Name, Person: call.Person, Place: call.Place.Lasting(), Since: time.Now()}
	j, isJob := f.subject.(watchable)
	if isJob {
		w.Subject, isJob = j.watchedAs()
	}
	if err == nil && !isJob {
		err = fmt.Errorf("%s is no job, and only a job can be watched; \"status %s\" says how it stands", f.name(), f.name())
	}
	if d.Store != nil {
		w.Since = d.Store.Now()
	}
	return j, w, err
}

func unwatch(tx *storage.Tx, j watchable, w storage.Watch) (Reply, error) {
	all, err := tx.Watches()
	i := slices.IndexFunc(all, func(o storage.Watch) bool {
		return o.Source == w.Source && o.Subject == w.Subject && o.Person == w.Person
	})
	if err != nil || i < 0 {
		return Reply{}, cmp.Or(err, fmt.Errorf("you are not watching %s, so there is nothing to stop", j.name()))
	}
	_, err = tx.MoveWatch(all[i], true)
	return Reply{Message: notify.Unwatched(w.Subject)}, err
}

func (j job) watchedAs() (string, bool) { return j.ref.Qualified(), j.ref.Kind != kube.Namespace }

// isService reports whether the job is of a kind that never ends by itself.
func (j job) isService() bool {
	return slices.Contains([]kube.Kind{kube.Deployment, kube.ReplicaSet, kube.StatefulSet}, j.ref.Kind)
}

func (j job) beginWatch(w *storage.Watch) (m notify.Message, done bool, err error) {
	d, err := j.cluster.Judge(j.question())
	w.Started, w.Run = d.State == kube.Placed || d.Doubt != nil && d.Doubt.Kind == kube.MayWantMore, d.Run
	done = d.State == kube.Over || d.State == kube.Vanished || w.Started && j.isService()
	return notify.WatchBegins(d, done), done, err
}

// news of a CronJob keeps to the first run that it meets.
func (j job) news(w *storage.Watch) (m notify.Message, done bool) {
	if w.Run != "" {
		j.ref.Kind, j.ref.Name = kube.Job, w.Run
	}
	state := j.cluster.State(j.ref)
	if j.cluster.Lost != "" || state == kube.Pending || state == kube.NoPod || state == kube.Placed && w.Started && !j.isService() {
		return m, false
	}
	q := j.question()
	q.Records = slices.DeleteFunc(q.Records, func(r kube.Record) bool { return r.At.Before(w.Since.Truncate(time.Second)) }) // an earlier run's
	d, err := j.cluster.Judge(q)
	switch {
	case err != nil, state == kube.NextRun && !w.Started && (d.End == nil || !d.End.At.After(w.Since)):
		return m, false
	case state == kube.Unclear:
		return j.doubtfulNews(w, d)
	case state == kube.Placed:
		w.Started, w.Run = true, cmp.Or(w.Run, d.Run)
		return notify.Started(d, !j.isService()), j.isService()
	}
	d, _ = j.cluster.Diagnose(q) // it fails only where Judge does
	d.Holders = nil
	return notify.Finished(notify.JobView{Diagnosis: d, Name: j.name()}), true
}

// doubtfulNews tells once of a job that has got a worker during the watch and does not run there.
func (j job) doubtfulNews(w *storage.Watch, d kube.Diagnosis) (m notify.Message, done bool) {
	if d.Doubt == nil {
		return m, false
	}
	if d.Doubt.Kind == kube.MayGoOn && w.Started {
		return notify.Started(d, false), true // its owner is not read, so its end cannot be seen
	}
	placedSince := d.Doubt.Kind == kube.MayWantMore || d.Doubt.PlacedAt.After(w.Since)
	if w.Started || !placedSince {
		return m, false
	}
	w.Started, w.Run = true, cmp.Or(w.Run, d.Run)
	return notify.Started(d, !j.isService()), false
}

// News is what a watcher is to be told.
type News struct {
	storage.Watch
	Message notify.Message
	Done    bool
}

// News looks at every watched job.
func (d *Desk) News(ctx context.Context) ([]News, error) {
	watches, err := storage.Read(ctx, d.Store, (*storage.Tx).Watches)
	errs := []error{err}
	var all []News
	platforms := map[storage.SourceName]platform{}
	for _, w := range watches {
		p, opened := platforms[w.Source]
		if !opened {
			p, err = d.open(ctx, d.sourceOf(storage.Request{Source: w.Source}), true)
			platforms[w.Source], errs = p, append(errs, err)
		}
		n := News{Watch: w}
		if c, hasJobs := p.(watcher); hasJobs {
			n.Message, n.Done = c.watched(w.Subject).news(&n.Watch)
		}
		if len(n.Message.Blocks) == 0 && d.Store.Now().Sub(w.Since) >= longestWatch {
			n.Message, n.Done = notify.WatchExpired(w.Subject, longestWatch), true
		}
		if len(n.Message.Blocks) > 0 {
			n.Message.Calls = []storage.Person{w.Person}
			all = append(all, n)
		}
	}
	return all, errors.Join(errs...)
}

// Await is the watch command for a terminal: it tells each piece of news, and returns after the last.
func (d *Desk) Await(ctx context.Context, call Call, tell func(notify.Message) error) error {
	j, w, err := d.watchOf(ctx, call)
	if err != nil {
		return err
	}
	m, done, err := j.beginWatch(&w)
	if err != nil || done {
		return cmp.Or(err, tell(m))
	} else if err := tell(m.Then(notify.Awaiting(w.Started, j.isService()))); err != nil {
		return err
	}
	for stale := false; !done; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second / 2):
		}
		p, err := d.open(ctx, d.sourceOf(storage.Request{Source: w.Source}), true)
		c, hasJobs := p.(watcher)
		if !hasJobs {
			return cmp.Or(err, errors.New("the source is no longer a cluster"))
		}
		if m, done = c.watched(w.Subject).news(&w); len(m.Blocks) == 0 && stale == (c.lost() != "") {
			continue
		} else if len(m.Blocks) == 0 {
			stale, m = !stale, notify.Contact(c.lost())
		}
		if err := tell(m); err != nil {
			return err
		}
	}
	return nil
}
