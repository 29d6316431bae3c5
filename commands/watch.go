package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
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
	return command{Usage: watchUsage(), stores: true, changes: true, run: (*Desk).watch}
}

func (d *Desk) watch(ctx context.Context, call Call) (Reply, error) {
	stop := false
	if len(call.Words) > 1 { // a lone word is the job's name
		stop = takeFlag(&call.Words, "stop", "off", "--stop")
	}
	job, w, err := d.watchOf(ctx, call)
	if err != nil {
		return Reply{}, err
	}
	if stop {
		return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) { return d.unwatch(tx, job, w) })
	}
	m, done, err := job.BeginWatch(&w)
	if err != nil || done {
		return Reply{Message: m}, err
	}
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		elsewhere := w.Place != call.Place
		reply := Reply{Message: m.Then(notify.Watching(w.Started, job.IsService(), elsewhere, job.Name()))}
		return reply, tx.AddWatch(w)
	})
}

func (d *Desk) watchOf(ctx context.Context, call Call) (platform.Watchable, storage.Watch, error) {
	if len(call.Words) != 1 {
		return nil, storage.Watch{}, misuse(watchUsage(), "name one job")
	}
	f, err := d.find(ctx, call, call.Words[0])
	if err != nil {
		return nil, storage.Watch{}, err
	}
	w := storage.Watch{Source: f.viewer.source.Name, Person: call.Person, Place: call.Place.Lasting(), Since: time.Now()}
	job, isJob := f.Subject.(platform.Watchable)
	if isJob {
		w.Subject, isJob = job.WatchedAs()
	}
	if !isJob {
		err := fmt.Errorf("%s is no job, and only a job can be watched; \"status %s\" says how it stands", f.Name(), f.Name())
		return nil, storage.Watch{}, err
	}
	if d.Store != nil {
		w.Since = d.Store.Now()
	}
	return job, w, nil
}

func (d *Desk) unwatch(tx *storage.Tx, job platform.Watchable, w storage.Watch) (Reply, error) {
	all, err := tx.Watches()
	if err != nil {
		return Reply{}, err
	}
	i := slices.IndexFunc(all, func(o storage.Watch) bool {
		return o.Source == w.Source && o.Subject == w.Subject && o.Person == w.Person
	})
	if i < 0 {
		return Reply{}, fmt.Errorf("you are not watching %s, so there is nothing to stop", job.Name())
	}
	_, err = tx.MoveWatch(all[i], true)
	return Reply{Message: notify.Unwatched(d.Platforms.Waiter(w.Subject))}, err
}

// News is what a watcher is to be told.
type News struct {
	storage.Watch
	Message prose.Message
	Done    bool
}

// News looks at every watched job. A source that cannot be read does not hold up the news of the others.
func (d *Desk) News(ctx context.Context) ([]News, error) {
	watches, err := storage.Read(ctx, d.Store, (*storage.Tx).Watches)
	if err != nil {
		return nil, err
	}
	var all []News
	var errs []error
	states := map[storage.SourceName]platform.State{}
	for _, w := range watches {
		state, opened := states[w.Source]
		if !opened {
			state, err = d.openWithHistory(ctx, d.sourceOf(storage.Request{Source: w.Source}))
			if err != nil {
				errs = append(errs, err)
			}
			states[w.Source] = state
		}
		n := d.newsOf(state, w)
		if len(n.Message.Blocks) > 0 {
			n.Message.Calls = []storage.Person{w.Person}
			all = append(all, n)
		}
	}
	return all, errors.Join(errs...)
}

// newsOf has an empty message if there is nothing to tell. A watch expires even while its state is nil.
func (d *Desk) newsOf(state platform.State, w storage.Watch) News {
	n := News{Watch: w}
	if watcher, hasJobs := state.(platform.Watcher); hasJobs {
		n.Message, n.Done = watcher.Watched(w.Subject).News(&n.Watch)
	}
	if len(n.Message.Blocks) == 0 && d.Store.Now().Sub(w.Since) >= longestWatch {
		n.Message = notify.WatchExpired(d.Platforms.Waiter(w.Subject), w.Subject, longestWatch)
		n.Done = true
	}
	return n
}

// Await is the watch command for a terminal: it tells each piece of news, and returns after the last.
func (d *Desk) Await(ctx context.Context, call Call, tell func(prose.Message) error) error {
	job, w, err := d.watchOf(ctx, call)
	if err != nil {
		return err
	}
	m, done, err := job.BeginWatch(&w)
	if err != nil {
		return err
	}
	if done {
		return tell(m)
	}
	if err := tell(m.Then(notify.Awaiting(w.Started, job.IsService()))); err != nil {
		return err
	}
	return d.tellUntilDone(ctx, w, tell)
}

// tellUntilDone also tells when contact with the source is lost, and when it is back.
func (d *Desk) tellUntilDone(ctx context.Context, w storage.Watch, tell func(prose.Message) error) error {
	toldOfLoss := false
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second / 2):
		}
		state, err := d.openWithHistory(ctx, d.sourceOf(storage.Request{Source: w.Source}))
		if err != nil {
			return err
		}
		watcher, hasJobs := state.(platform.Watcher)
		if !hasJobs {
			return errors.New("the source no longer has jobs that can be watched")
		}
		m, done := watcher.Watched(w.Subject).News(&w)
		lost := watcher.LostContact() != nil
		switch {
		case len(m.Blocks) > 0:
			err = tell(m)
		case lost != toldOfLoss:
			toldOfLoss = lost
			err = tell(notify.Contact(watcher.LostContact()))
		}
		if err != nil || done {
			return err
		}
	}
}
