package bot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/storage"
)

// tellWatchers posts what has become of each watched job. A message and the change to its watch commit together.
func (b *Bot) tellWatchers(ctx context.Context) error {
	news, err := b.Desk.News(ctx)
	for _, n := range news {
		err = errors.Join(err, b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
			if moved, err := tx.MoveWatch(n.Watch, n.Done); err != nil || !moved {
				return err
			}
			return post(tx, storage.Post{Place: n.Place, Name: fmt.Sprintf("watch/%d/%t", n.ID, n.Done)}, n.Message)
		}))
	}
	return err
}

// pruneAndBackfill prunes old rows and fills the gaps in history: at once, and then hourly, or each minute while that fails.
func (b *Bot) pruneAndBackfill(ctx context.Context) {
	var due time.Time
	var last error
	b.repeat(ctx, "could not bring the history up to date, and will try again", func(ctx context.Context) error {
		if time.Now().After(due) {
			last = errors.Join(b.Desk.Store.Prune(ctx), b.Desk.Fill(ctx))
			if due = time.Now().Add(time.Hour); last != nil {
				due = time.Now().Add(time.Minute)
			}
		}
		return last
	})
}

// postDigests commits each message with the note of what it has told.
func (b *Bot) postDigests(ctx context.Context) error {
	digests, err := b.Desk.Digests(ctx)
	for _, d := range digests {
		err = errors.Join(err, b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
			errs := []error{d.Commit(tx)}
			for _, destination := range d.To {
				errs = append(errs, post(tx, storage.Post{Place: storage.Place{Destination: destination}, Name: d.Name}, d.Message))
			}
			return errors.Join(errs...)
		}))
	}
	return err
}

// collect polls one deployment's errors, apart from all else, so that a slow one holds nothing up.
func (b *Bot) collect(ctx context.Context, s commands.Source) {
	var due time.Time
	var last error
	b.repeat(ctx, fmt.Sprintf("could not read the errors of %s, and will try again", s.Name), func(ctx context.Context) error {
		if time.Now().After(due) {
			due, last = time.Now().Add(s.Polling.Every), b.Desk.Collect(ctx, s)
		}
		return last
	})
}
