package bot

import (
	"context"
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
		if err != nil {
			return err
		}
		for _, r := range requests {
			view := b.Desk.View(r)
			if len(view.Deciders()) == 0 || !b.reminderDue(r, tx.Now) {
				continue
			}
			if err := b.postReminder(tx, view); err != nil {
				return err
			}
		}
		return nil
	})
}

// reminderDue lets a turn pass that comes just after a step, which has called them anyway.
func (b *Bot) reminderDue(r storage.Request, now time.Time) bool {
	due := b.Remind.Next(r.RemindedAt)
	stepAt := r.Steps[len(r.Steps)-1].At
	if r.RemindedAt.Before(stepAt) && !stepAt.After(now) { // a step lies ahead if the clock has been set back
		due = b.Remind.Next(stepAt)
		following := b.Remind.Next(due)
		shortestGap := min(time.Hour, following.Sub(due)/2)
		if due.Sub(stepAt) < shortestGap {
			due = following
		}
	}
	return !due.IsZero() && !now.Before(due)
}

func (b *Bot) postReminder(tx *storage.Tx, v notify.RequestView) error {
	incident, err := tx.Incident(v.Incident)
	if err == nil && !incident.MutedUntil.IsZero() {
		return nil
	}
	waited := tx.Now.Sub(v.Steps[len(v.Steps)-1].At)
	cards, err := tx.Showing(v.ID.String())
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s/reminder/%d", v.ID, tx.Now.UnixMilli())
	for _, destination := range cards {
		shown := b.Desk.View(b.Desk.ShownIn(destination, v.Request))
		reminder := notify.Reminder(shown, waited, max(b.Desk.ExpireAfter-waited, 0))
		reminder = reminder.Calling(b.reaches(v, destination))
		if len(reminder.Calls) == 0 {
			continue
		}
		p := storage.Post{Place: storage.Place{Destination: destination}, Name: name, Under: v.ID.String()}
		if err := post(tx, p, reminder); err != nil {
			return err
		}
	}
	return tx.Reminded(v.ID)
}
