// Package bot is what comes in, and when: it turns events into incidents, runs the schedules, and works the jobs that
// make chats, forges and trackers match what is stored. Its sub-packages are the listeners.
package bot

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// Bot joins a desk, whose Store must be set, to its chats. It stands for one configuration, and is not changed while in use.
type Bot struct {
	Desk *commands.Desk
	// Chats returns the chat that serves a destination.
	Chats func(storage.Destination) notify.Chat
	// ResolveAfter is how long an incident must go without an error to be resolved.
	ResolveAfter time.Duration
	// PollEvery is how often a site is asked about an open pull request or ticket.
	PollEvery time.Duration
	// Remind says when those who have yet to decide on a request are reminded; nil is never.
	Remind cron.Schedule
	Log    *slog.Logger

	classifier commands.Classifier
	intake     intake
	pace       pace
	reminding  atomic.Pointer[reminding]
}

// Tick does what is due: it resolves quiet incidents, ends mutes, requeues lost jobs, alerts of waiting ones, follows
// requests and watches, sends reminders and digests, and samples history.
func (b *Bot) Tick(ctx context.Context) error {
	// Each step runs whether or not an earlier one has failed.
	steps := []func(context.Context) error{
		b.advanceRecords, b.Desk.LookAgain, b.Desk.Alert, b.Desk.Follow, b.tellWatchers, b.remind, b.postDigests, b.Desk.Sample,
	}
	var failures error
	for _, step := range steps {
		failures = errors.Join(failures, step(ctx))
	}
	return failures
}

// advanceRecords makes the changes to stored records that time alone brings about.
func (b *Bot) advanceRecords(ctx context.Context) error {
	return b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
		if err := tx.AgeIncidents(b.ResolveAfter); err != nil {
			return err
		}
		if err := tx.PollDue(b.PollEvery); err != nil {
			return err
		}
		if err := tx.Sweep(); err != nil {
			return err
		}
		return tx.NoteRound()
	})
}

// Settle does, in order and before it returns, all that the job workers would do. It is for a bot that is not Run.
func (b *Bot) Settle(ctx context.Context) error {
	var failed []storage.Record
	var failures error
	for {
		records, err := storage.Read(ctx, b.Desk.Store, (*storage.Tx).Lagging)
		records = slices.DeleteFunc(records, func(r storage.Record) bool { return slices.Contains(failed, r) })
		if err != nil || len(records) == 0 {
			return errors.Join(failures, err)
		}
		if err := b.claimAndDeliver(ctx, records[0]); err != nil {
			failed = append(failed, records[0])
			failures = errors.Join(failures, err)
		}
	}
}

// claimAndDeliver does one record's job now, unless a worker has it.
func (b *Bot) claimAndDeliver(ctx context.Context, r storage.Record) error {
	return b.Desk.Store.Deliver(ctx, r, b.deliver)
}

func (b *Bot) deliver(ctx context.Context, r storage.Record) error {
	switch r.Of {
	case storage.IncidentRecord:
		return b.refreshIncident(ctx, storage.IncidentID(r.ID))
	case storage.SummaryRecord:
		return b.refreshSummary(ctx, storage.SummaryID(r.ID))
	case storage.RequestRecord:
		return b.refreshRequest(ctx, storage.RequestID(r.ID))
	case storage.PollRecord:
		return b.Desk.Poll(ctx, storage.RequestID(r.ID))
	case storage.ConversationRecord:
		return converse(ctx, b.Desk.Store, r.ID, b.answer)
	default:
		return b.sendThread(ctx, r.ID)
	}
}
