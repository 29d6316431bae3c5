package bot

import (
	"context"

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
		if err != nil {
			return err
		}
		muteIsNews, err := tx.TellMute(incident)
		if err != nil {
			return err
		}
		muted := !incident.MutedUntil.IsZero()
		if muted && !muteIsNews && incident.ResolvedAt.IsZero() {
			return nil
		}
		destinations := showing
		if !muted {
			destinations = commands.Union(showing, b.Desk.IncidentDestinations(incident))
		}
		for _, destination := range destinations {
			if err := postIncident(tx, destination, triage.View); err != nil {
				return err
			}
		}
		return nil
	})
}

func postIncident(tx *storage.Tx, destination storage.Destination, v notify.IncidentView) error {
	name := v.ID.String()
	resolved := !v.ResolvedAt.IsZero()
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
