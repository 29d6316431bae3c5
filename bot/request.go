package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// note is what a request's thread is told of one step.
type note struct {
	name    string
	message notify.Message
	// outdated is set once what the note offers to approve can no longer be.
	outdated bool
}

// refreshRequest opens a request that is approved, or withdraws one that is called off, and shows how it stands even if
// that has to be tried again.
func (b *Bot) refreshRequest(ctx context.Context, id storage.RequestID) error {
	return errors.Join(b.Desk.Open(ctx, id), b.Desk.Withdraw(ctx, id), b.showRequest(context.WithoutCancel(ctx), id))
}

// showRequest brings a request's card up to date wherever it stands, and tells its threads of each step.
func (b *Bot) showRequest(ctx context.Context, id storage.RequestID) error {
	r, err := storage.Read(ctx, b.Desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(id) })
	if err != nil {
		return err
	}
	view, notes := b.Desk.View(r), b.notes(ctx, r)
	source, _ := b.Desk.Source(r.Source)
	return b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
		places, err := b.cardPlaces(tx, r)
		for _, place := range places {
			view.Reviewer = slices.Contains(source.Alerts, place.Destination)
			card, here := notify.Card(view), b.reaches(view, place.Destination)
			card.Calls = view.Deciders()
			err = errors.Join(err, post(tx, storage.Post{Place: place, Name: id.String(), Under: r.Incident.String()}, card.Calling(here)))
			for _, n := range notes {
				n.message = n.message.Calling(here)
				err = errors.Join(err, postNote(tx, storage.Post{Place: place, Name: n.name, Under: id.String()}, n))
			}
		}
		return err
	})
}

// notes leaves out the first step, which the card tells, and an approval, which is told with what came of it.
func (b *Bot) notes(ctx context.Context, r storage.Request) []note {
	var notes []note
	for i, page := range notify.AllChanges(r) {
		notes = append(notes, note{name: fmt.Sprintf("%s/changes/%d/%d", r.ID, r.Revision.Number, i+1), message: page})
	}
	for i, step := range r.Steps {
		if i == 0 || step.Action == storage.Action(storage.Approved) {
			continue
		}
		n := note{name: fmt.Sprintf("%s/%d", r.ID, i+1)}
		offers := slices.Contains([]storage.Action{storage.Revised, storage.Returned, storage.Action(storage.Failed)}, step.Action)
		if n.outdated = offers && i < len(r.Steps)-1; !n.outdated {
			n.message = b.Desk.Progress(ctx, r, step)
		}
		notes = append(notes, n)
	}
	return append(notes, withdrawalNotes(r)...)
}

func withdrawalNotes(r storage.Request) []note {
	switch w := r.Delivery.Withdrawal; {
	case w == nil:
		return nil
	case !w.Due():
		return []note{{name: r.ID.String() + "/withdrawn", message: notify.Withdrawal(r)}}
	case w.Delay != "":
		return []note{{name: r.ID.String() + "/withdrawing", message: notify.WithdrawalDelayed(r)}}
	default:
		return nil
	}
}

// postNote posts a note once, and later only takes its buttons away.
func postNote(tx *storage.Tx, p storage.Post, n note) error {
	if !n.outdated {
		return postOnce(tx, p, n.message)
	}
	old, _, err := postedAs(tx, p.Destination, p.Name)
	if old.Actions = nil; err != nil || p.Destination.Chat() == "" {
		return err
	}
	return post(tx, p, old)
}

// cardPlaces are where a request is routed, where its incident or its card stands, and where it was asked for.
func (b *Bot) cardPlaces(tx *storage.Tx, r storage.Request) ([]storage.Place, error) {
	cards, cardsErr := tx.Showing(r.ID.String())
	incidents, incidentsErr := tx.Showing(r.Incident.String())
	routed := b.Desk.CardDestinations(r)
	var places []storage.Place
	for _, destination := range commands.Union(routed, incidents, cards, []storage.Destination{r.Place.Destination}) {
		if destination == r.Place.Destination && !slices.Contains(routed, destination) {
			places = append(places, r.Place)
		} else {
			places = append(places, storage.Place{Destination: destination})
		}
	}
	return places, errors.Join(cardsErr, incidentsErr)
}

// reaches says whom a message about a request notifies in a destination: the requester where they asked, and the
// reviewers among the source's alerts. Whoever has no such place in a chat is notified wherever the card is.
func (b *Bot) reaches(v notify.RequestView, destination storage.Destination) func(storage.Person) bool {
	source, _ := b.Desk.Source(v.Source)
	return func(p storage.Person) bool {
		own := source.Alerts
		if p == v.Requester {
			own = []storage.Destination{v.Place.Destination}
		}
		return slices.Contains(own, destination) || !slices.ContainsFunc(own, func(d storage.Destination) bool {
			id, _ := b.Desk.People.ID(p, d.Chat())
			return d.Chat() != "" && id != ""
		})
	}
}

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
	reminder := notify.Reminder(v, waited, max(b.Desk.ExpireAfter-waited, 0))
	cards, err := tx.Showing(v.ID.String())
	for _, destination := range cards {
		if m := reminder.Calling(b.reaches(v, destination)); len(m.Calls) > 0 {
			name := fmt.Sprintf("%s/reminder/%d", v.ID, tx.Now.UnixMilli())
			err = errors.Join(err, post(tx, storage.Post{Place: storage.Place{Destination: destination}, Name: name, Under: v.ID.String()}, m))
		}
	}
	return errors.Join(err, tx.Reminded(v.ID))
}
