package bot

import (
	"context"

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
	muted := !incident.MutedUntil.IsZero()
	return b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
		if err := triage.Commit(tx); err != nil {
			return err
		}
		for _, destination := range b.alerts(incident.Source) {
			before, posted, err := postedAs(tx, destination, id.String())
			if err != nil {
				return err
			}
			if muted && (!posted || incident.ResolvedAt.IsZero() && triage.View.SaysMuted(before)) {
				continue
			}
			if err := post(tx, storage.Post{Destination: destination, Name: id.String()}, notify.Incident(triage.View)); err != nil {
				return err
			}
		}
		return nil
	})
}

// alerts is empty for a source that has left the configuration.
func (b *Bot) alerts(name storage.SourceName) []storage.Destination {
	source, _ := b.Desk.Source(name)
	return source.Alerts
}
