package bot

import (
	"context"
	"errors"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// refreshIncident brings an incident's one message up to date, and proposes its request along with it. While it is
// muted, the message is edited only to say so, or that it is resolved, and none is started.
func (b *Bot) refreshIncident(ctx context.Context, id storage.IncidentID) error {
	incident, err := storage.Read(ctx, b.Desk.Store, func(tx *storage.Tx) (storage.Incident, error) { return tx.Incident(id) })
	if err != nil {
		return err
	}
	triage, err := b.Desk.Triage(ctx, incident)
	if err != nil {
		return err
	}
	return b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
		if err := triage.Commit(tx); err != nil {
			return err
		}
		showing, err := tx.Showing(id.String())
		for _, destination := range commands.Union(showing, b.Desk.IncidentDestinations(incident)) {
			err = errors.Join(err, postIncident(tx, destination, triage.View))
		}
		return err
	})
}

func postIncident(tx *storage.Tx, destination storage.Destination, v notify.IncidentView) error {
	name, resolved := v.ID.String(), !v.ResolvedAt.IsZero()
	before, posted, err := postedAs(tx, destination, name)
	if muted := !v.MutedUntil.IsZero(); err != nil || muted && (!posted || !resolved && v.SaysMuted(before)) {
		return err
	}
	here := storage.Place{Destination: destination}
	if err := post(tx, storage.Post{Place: here, Name: name}, notify.Incident(v)); err != nil {
		return err
	}
	switch {
	case destination.Chat() == "": // a terminal has no thread to tuck these into
		return nil
	case resolved:
		return postOnce(tx, storage.Post{Place: here, Name: name + "/resolved", Under: name}, notify.Resolved(v))
	default:
		return post(tx, storage.Post{Place: here, Name: name + "/sums", Under: name}, v.Sums)
	}
}
