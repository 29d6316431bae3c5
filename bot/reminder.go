package bot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// remind calls those whom a request is waiting for, unless its incident is muted.
func (b *Bot) remind(ctx context.Context) error {
	if b.Remind == nil {
		return nil
	}
	return b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
		requests, err := tx.OpenRequests()
		for _, r := range requests {
			if view := b.Desk.View(r); len(view.Deciders()) > 0 && b.reminderDue(r, tx.Now) {
				err = errors.Join(err, b.postReminder(tx, view))
			}
		}
		return err
	})
}

// reminderDue lets a turn pass that comes just after a step, which has called them anyway.
func (b *Bot) reminderDue(r storage.Request, now time.Time) bool {
	due := b.Remind.Next(r.RemindedAt)
	if stepAt := r.Steps[len(r.Steps)-1].At; r.RemindedAt.Before(stepAt) {
		due = b.Remind.Next(stepAt)
		if after := b.Remind.Next(due); due.Sub(stepAt) < min(time.Hour, after.Sub(due)/2) {
			due = after
		}
	}
	return !due.IsZero() && !now.Before(due)
}

func (b *Bot) postReminder(tx *storage.Tx, v notify.RequestView) error {
	if incident, err := tx.Incident(v.Incident); err == nil && !incident.MutedUntil.IsZero() {
		return nil
	}
	waited := tx.Now.Sub(v.Steps[len(v.Steps)-1].At)
	cards, err := tx.Showing(v.ID.String())
	for _, destination := range cards {
		shown := b.Desk.View(b.Desk.ShownIn(destination, v.Request))
		reminder := notify.Reminder(shown, waited, max(b.Desk.ExpireAfter-waited, 0))
		if m := reminder.Calling(b.reaches(v, destination)); len(m.Calls) > 0 {
			name := fmt.Sprintf("%s/reminder/%d", v.ID, tx.Now.UnixMilli())
			err = errors.Join(err, post(tx, storage.Post{Place: storage.Place{Destination: destination}, Name: name, Under: v.ID.String()}, m))
		}
	}
	return errors.Join(err, tx.Reminded(v.ID))
}
