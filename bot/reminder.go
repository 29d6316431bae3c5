package bot

import (
	"context"
	"fmt"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// reminding is what the last look at the open requests found, so that no other is needed until something changes.
type reminding struct {
	versions storage.Versions
	at       time.Time
	next     time.Time // when the first reminder comes due; zero if none will
	anyDue   bool      // one may have been held back by a mute, whose end changes its incident
}

func (r reminding) holds(versions storage.Versions, now time.Time) bool {
	isInTime := !now.Before(r.at) && (r.next.IsZero() || now.Before(r.next))
	sameMutes := !r.anyDue || versions.Incidents == r.versions.Incidents
	return versions.Requests == r.versions.Requests && sameMutes && isInTime
}

// remind calls those whom a request is waiting for, unless its incident is muted.
func (b *Bot) remind(ctx context.Context) error {
	if b.Remind == nil {
		return nil
	}
	look := b.reminding.Load()
	err := b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
		versions, err := tx.Versions()
		if err != nil || look != nil && look.holds(versions, tx.Now) {
			return err
		}
		look = &reminding{versions: versions, at: tx.Now}
		return b.postReminders(tx, look)
	})
	if err == nil {
		b.reminding.Store(look)
	}
	return err
}

// postReminders posts those that are due, and notes when the next will be.
func (b *Bot) postReminders(tx *storage.Tx, look *reminding) error {
	requests, err := tx.OpenRequests()
	if err != nil {
		return err
	}
	for _, r := range requests {
		view := b.Desk.View(r)
		if len(view.Deciders()) == 0 && !view.IsStalledReturn() {
			continue
		}
		due := b.nextReminder(r, tx.Now)
		switch {
		case due.IsZero():
		case !due.After(tx.Now):
			look.anyDue = true
			if err := b.postReminder(tx, view); err != nil {
				return err
			}
		case look.next.IsZero() || due.Before(look.next):
			look.next = due
		}
	}
	return nil
}

// nextReminder lets a turn pass that comes just after a step, which has called them anyway. It is zero for never.
func (b *Bot) nextReminder(r storage.Request, now time.Time) time.Time {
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
	return due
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
		if v.IsStalledReturn() {
			reminder = notify.ReturnReminder(shown, waited)
		}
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
