package bot

import (
	"context"
	"fmt"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// refreshRequest opens a request that is approved, brings its card up to date, and tells its thread of each step that
// the bot took. Steps that people took show in the card alone: they know of them.
func (b *Bot) refreshRequest(ctx context.Context, id storage.RequestID) error {
	if err := b.Desk.Open(ctx, id); err != nil {
		return err
	}
	r, err := storage.Read(ctx, b.Desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(id) })
	if err != nil {
		return err
	}
	type note struct {
		name    string
		message notify.Message
	}
	var notes []note
	for i, step := range r.Steps {
		if i > 0 && step.Person == "" {
			notes = append(notes, note{fmt.Sprintf("%s/%d", id, i+1), b.Desk.Progress(ctx, r, step)})
		}
	}
	return b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
		for _, destination := range b.alerts(r.Source) {
			if err := post(tx, storage.Post{Destination: destination, Name: id.String(), Under: r.Incident.String()}, notify.Card(b.Desk.View(r))); err != nil {
				return err
			}
			for _, n := range notes {
				_, posted, err := postedAs(tx, destination, n.name)
				if err == nil && !posted {
					err = post(tx, storage.Post{Destination: destination, Name: n.name, Under: id.String()}, n.message)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}
