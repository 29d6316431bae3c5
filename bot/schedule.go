package bot

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/storage"
)

// tellWatchers posts what has become of each watched job. A message and the change to its watch commit together.
func (b *Bot) tellWatchers(ctx context.Context) error {
	news, failures := b.Desk.News(ctx)
	for _, n := range news {
		err := b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
			moved, err := tx.MoveWatch(n.Watch, n.Done)
			if err != nil || !moved {
				return err
			}
			return post(tx, storage.Post{Place: n.Place, Name: fmt.Sprintf("watch/%d/%t", n.ID, n.Done)}, n.Message)
		})
		failures = errors.Join(failures, err) // one that fails must not hold up the rest
	}
	return failures
}

// pruneAndBackfill prunes old rows and fills the gaps in history: at once, and then hourly, or each minute while that fails.
func (s *Service) pruneAndBackfill(ctx context.Context) {
	var due time.Time
	var last error
	s.repeat(ctx, "could not bring the history up to date, and will try again", func(ctx context.Context, b *Bot) error {
		if time.Now().After(due) {
			pruneErr := b.Desk.Store.Prune(ctx)
			fillErr := b.Desk.Fill(ctx)
			last = errors.Join(pruneErr, fillErr)
			due = time.Now().Add(time.Hour)
			if last != nil {
				due = time.Now().Add(time.Minute)
			}
		}
		return last
	})
}

// verifyDatabase looks for damage at once, and then daily. The store remembers what it finds, for the probes.
func (s *Service) verifyDatabase(ctx context.Context) {
	var due time.Time
	s.repeat(ctx, "the database did not pass its check", func(ctx context.Context, b *Bot) error {
		if time.Now().Before(due) {
			return nil
		}
		due = time.Now().Add(24 * time.Hour)
		return b.Desk.Store.Verify(ctx)
	})
}

// postDigests commits each message with the note of what it has told.
func (b *Bot) postDigests(ctx context.Context) error {
	digests, failures := b.Desk.Digests(ctx)
	for _, d := range digests {
		err := b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
			if err := d.Commit(tx); err != nil {
				return err
			}
			for _, destination := range d.To {
				p := storage.Post{Place: storage.Place{Destination: destination}, Name: d.Name}
				if err := post(tx, p, d.Message); err != nil {
					return err
				}
			}
			return nil
		})
		failures = errors.Join(failures, err) // one that fails must not hold up the rest
	}
	return failures
}

// collectErrors polls the deployments that keep their errors, until ctx ends.
func (b *Bot) collectErrors(ctx context.Context) {
	var work sync.WaitGroup
	for _, s := range b.Desk.Sources {
		if s.Polling != nil && s.Polling.Errors {
			work.Go(func() { b.collect(ctx, s) })
		}
	}
	work.Wait()
}

// collect polls one deployment's errors, apart from all else, so that a slow one holds nothing up.
func (b *Bot) collect(ctx context.Context, s commands.Source) {
	var due time.Time
	var last error
	b.repeat(ctx, fmt.Sprintf("could not read the errors of %s, and will try again", s.Name), func(ctx context.Context) error {
		if time.Now().After(due) {
			due = time.Now().Add(s.Polling.Every)
			last = b.Desk.Collect(ctx, s)
		}
		return last
	})
}
