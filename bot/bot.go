// Package bot is what comes in, and when: it turns events into incidents, runs the schedules, and works the jobs that
// make chats, forges and trackers match what is stored. Its sub-packages are the listeners.
package bot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

const (
	tickEvery = 2 * time.Second
	leaseTerm = 15 * time.Second
	// editPause keeps a storm to one edit of its message a second.
	editPause = time.Second
)

// Bot joins a desk, whose Store must be set, to its chats.
type Bot struct {
	Desk *commands.Desk
	// Chats returns the chat that serves a destination.
	Chats func(storage.Destination) notify.Chat
	// ResolveAfter is how long an incident must go without an error to be resolved.
	ResolveAfter time.Duration
	Log          *slog.Logger
}

// Ingest stores reports in one transaction, and returns how many of them were new. They are on disk when it returns.
func (b *Bot) Ingest(ctx context.Context, reports []commands.Report) (added int, err error) {
	events, err := b.Desk.Classify(ctx, reports)
	if err != nil {
		return 0, err
	}
	err = b.Desk.Store.Update(ctx, func(tx *storage.Tx) (err error) {
		added, err = tx.AddEvents(events)
		return err
	})
	return added, err
}

// Run works jobs and keeps the schedule until ctx ends.
func (b *Bot) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return b.Desk.Store.Work(ctx, func(ctx context.Context, r storage.Record) error {
			err := b.deliver(ctx, r)
			if r.Of == storage.IncidentRecord {
				time.Sleep(editPause)
			}
			return err
		})
	})
	group.Go(func() error {
		b.keepSchedule(ctx)
		return nil
	})
	return group.Wait()
}

func (b *Bot) keepSchedule(ctx context.Context) {
	holder, ticker := rand.Text(), time.NewTicker(tickEvery)
	defer ticker.Stop()
	complaint := ""
	for {
		leads, err := b.Desk.Store.Lead(ctx, holder, leaseTerm)
		if leads {
			err = b.Tick(ctx)
		}
		// Trouble that lasts is logged once.
		if now := fmt.Sprint(err); now != complaint && ctx.Err() == nil {
			if complaint = now; err != nil {
				b.Log.Warn("scheduled work failed and will be tried again", "error", err)
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			// Hand the lease back, so that a restart need not wait for it.
			if _, err := b.Desk.Store.Lead(context.WithoutCancel(ctx), holder, 0); err != nil {
				b.Log.Warn("could not give up the lease", "error", err)
			}
			return
		}
	}
}

// Tick does what is due: it resolves quiet incidents, ends mutes, requeues lost jobs, follows requests and samples
// history.
func (b *Bot) Tick(ctx context.Context) error {
	return errors.Join(
		b.Desk.Store.Update(ctx, func(tx *storage.Tx) error { return errors.Join(tx.AgeIncidents(b.ResolveAfter), tx.Sweep()) }),
		b.Desk.Follow(ctx),
		b.Desk.Sample(ctx),
	)
}

// Settle does, in order and before it returns, all that the job workers would do. It is for a bot that is not Run.
func (b *Bot) Settle(ctx context.Context) error {
	for {
		records, err := storage.Read(ctx, b.Desk.Store, (*storage.Tx).Lagging)
		if err != nil || len(records) == 0 {
			return err
		}
		if err := b.Deliver(ctx, records[0]); err != nil {
			return err
		}
	}
}

// Deliver does one record's job now, unless a worker has it.
func (b *Bot) Deliver(ctx context.Context, r storage.Record) error {
	return b.Desk.Store.Deliver(ctx, r, b.deliver)
}

func (b *Bot) deliver(ctx context.Context, r storage.Record) error {
	switch r.Of {
	case storage.IncidentRecord:
		return b.refreshIncident(ctx, storage.IncidentID(r.ID))
	case storage.RequestRecord:
		return b.refreshRequest(ctx, storage.RequestID(r.ID))
	default:
		return b.sendThread(ctx, r.ID)
	}
}
