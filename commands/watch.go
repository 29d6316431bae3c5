package commands

import (
	"cmp"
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
	return command{Usage: watchUsage(), stores: true, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		stop := len(call.Words) > 1 && takeFlag(&call.Words, "stop", "off", "--stop")
		j, w, err := d.watchOf(ctx, call)
		if err != nil {
			return Reply{}, err
		} else if stop {
			return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) { return unwatch(tx, j, w) })
		}
		m, done, err := j.BeginWatch(&w)
		if err != nil || done {
			return Reply{Message: m}, err
		}
		return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
			return Reply{Message: m.Then(notify.Watching(w.Started, j.IsService(), w.Place != call.Place, j.Name()))}, tx.AddWatch(w)
		})
	}}
}

func (d *Desk) watchOf(ctx context.Context, call Call) (platform.Watchable, storage.Watch, error) {
	if len(call.Words) != 1 {
		return nil, storage.Watch{}, misuse(watchUsage(), "name one job")
	}
	f, err := d.find(ctx, call, call.Words[0])
	w := storage.Watch{Source: f.viewer.source.Name, Person: call.Person, Place: call.Place.Lasting(), Since: time.Now()}
	j, isJob := f.Subject.(platform.Watchable)
	if isJob {
		w.Subject, isJob = j.WatchedAs()
	}
	if err == nil && !isJob {
		err = fmt.Errorf("%s is no job, and only a job can be watched; \"status %s\" says how it stands", f.Name(), f.Name())
	}
	if d.Store != nil {
		w.Since = d.Store.Now()
	}
	return j, w, err
}

func unwatch(tx *storage.Tx, j platform.Watchable, w storage.Watch) (Reply, error) {
	all, err := tx.Watches()
	i := slices.IndexFunc(all, func(o storage.Watch) bool {
		return o.Source == w.Source && o.Subject == w.Subject && o.Person == w.Person
	})
	if err != nil || i < 0 {
		return Reply{}, cmp.Or(err, fmt.Errorf("you are not watching %s, so there is nothing to stop", j.Name()))
	}
	_, err = tx.MoveWatch(all[i], true)
	return Reply{Message: notify.Unwatched(w.Subject)}, err
}

// News is what a watcher is to be told.
type News struct {
	storage.Watch
	Message prose.Message
	Done    bool
}

// News looks at every watched job.
func (d *Desk) News(ctx context.Context) ([]News, error) {
	watches, err := storage.Read(ctx, d.Store, (*storage.Tx).Watches)
	errs := []error{err}
	var all []News
	platforms := map[storage.SourceName]platform.State{}
	for _, w := range watches {
		p, opened := platforms[w.Source]
		if !opened {
			p, err = d.open(ctx, d.sourceOf(storage.Request{Source: w.Source}), true)
			platforms[w.Source], errs = p, append(errs, err)
		}
		n := News{Watch: w}
		if c, hasJobs := p.(platform.Watcher); hasJobs {
			n.Message, n.Done = c.Watched(w.Subject).News(&n.Watch)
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
func (d *Desk) Await(ctx context.Context, call Call, tell func(prose.Message) error) error {
	j, w, err := d.watchOf(ctx, call)
	if err != nil {
		return err
	}
	m, done, err := j.BeginWatch(&w)
	if err != nil || done {
		return cmp.Or(err, tell(m))
	} else if err := tell(m.Then(notify.Awaiting(w.Started, j.IsService()))); err != nil {
		return err
	}
	for stale := false; !done; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second / 2):
		}
		p, err := d.open(ctx, d.sourceOf(storage.Request{Source: w.Source}), true)
		c, hasJobs := p.(platform.Watcher)
		if !hasJobs {
			return cmp.Or(err, errors.New("the source is no longer a cluster"))
		}
		if m, done = c.Watched(w.Subject).News(&w); len(m.Blocks) == 0 && stale == (c.LostContact() != "") {
			continue
		} else if len(m.Blocks) == 0 {
			stale, m = !stale, notify.Contact(c.LostContact())
		}
		if err := tell(m); err != nil {
			return err
		}
	}
	return nil
}
