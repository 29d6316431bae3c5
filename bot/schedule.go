package bot

import (
	"context"
	"errors"
	"fmt"
	"time"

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

// keepHouse prunes history and fills its gaps: at once, and then hourly, or each minute while that fails.
func (b *Bot) keepHouse(ctx context.Context) {
	var due time.Time
	var last error
	b.repeat(ctx, "could not bring the history up to date, and will try again", func(ctx context.Context) error {
		if time.Now().After(due) {
			last = errors.Join(b.Desk.Store.Update(ctx, (*storage.Tx).PruneHistory), b.Desk.Fill(ctx))
			if due = time.Now().Add(time.Hour); last != nil {
				due = time.Now().Add(time.Minute)
			}
		}
		return last
	})
}
