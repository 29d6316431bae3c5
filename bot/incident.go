package bot

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

const (
	// alertPatience is how long an alert waits for its request, so that as a rule one message has both.
	alertPatience = time.Second
	storingTime   = 8 * time.Second
)

// refreshIncident brings up to date all that is told of an incident.
func (b *Bot) refreshIncident(ctx context.Context, id storage.IncidentID) error {
	incident, err := storage.Read(ctx, b.Desk.Store, func(tx *storage.Tx) (storage.Incident, error) { return tx.Incident(id) })
	if err != nil {
		return err
	}
	unplaced := incident.Owner == storage.Unplaced && incident.ResolvedAt.IsZero()
	if unplaced {
		placed, err := b.Desk.PlaceEvents(ctx, incident)
		if err != nil || placed {
			return err
		}
	}
	audience, err := b.settleAudience(ctx, incident)
	if err != nil {
		return err
	}
	if !audience.Triaged {
		return nil
	}
	return b.triageIncident(ctx, incident, audience.Own)
}

// triageIncident shows an incident in the destinations where it has a message of its own, and proposes its request
// along with it. If the request is slow or cannot be stored, the message goes out without it.
func (b *Bot) triageIncident(ctx context.Context, incident storage.Incident, destinations []storage.Destination) error {
	current := b.Desk.IsCurrent(ctx, incident.Source)
	var early sync.WaitGroup
	var explained *notify.IncidentView
	triaged := make(chan struct{})
	triage, err := b.Desk.Triage(ctx, incident, func(view notify.IncidentView) {
		if view.Request != nil {
			view.Request = new(*view.Request) // the triage goes on to change it
		}
		explained = &view
		early.Go(func() {
			select {
			case <-triaged:
			case <-time.After(alertPatience):
				_ = b.showAlone(ctx, view, destinations) // it is shown again below, which reports any failure
			}
		})
	})
	close(triaged)
	early.Wait()
	if err != nil {
		return err
	}
	blind := incident.ResolvedAt.IsZero() && (!current || triage.View.Trouble != nil)
	// The triage may have used up the job's time, and its work would then be done again for ever.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storingTime)
	defer cancel()
	err = b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
		if err := triage.Restrain(tx); err != nil {
			return err
		}
		if err := triage.Commit(tx); err != nil {
			return err
		}
		if err := tx.SetBlind(incident.ID, blind); err != nil {
			return err
		}
		return showIncident(tx, triage.View, destinations)
	})
	if err != nil && explained != nil {
		return errors.Join(err, b.showAlone(ctx, *explained, destinations))
	}
	return err
}

// showAlone shows an incident without a new request.
func (b *Bot) showAlone(ctx context.Context, view notify.IncidentView, destinations []storage.Destination) error {
	return b.Desk.Store.Update(ctx, func(tx *storage.Tx) error { return showIncident(tx, view, destinations) })
}

// showIncident posts or edits an incident's message. While it is muted, the message is edited only to say so, or that
// it is resolved.
func showIncident(tx *storage.Tx, view notify.IncidentView, destinations []storage.Destination) error {
	incident := view.Incident
	muteIsNews, err := tx.TellMute(incident)
	if err != nil {
		return err
	}
	muted := !incident.MutedUntil.IsZero()
	if muted && !muteIsNews && incident.ResolvedAt.IsZero() {
		return nil
	}
	for _, destination := range destinations {
		if err := postIncident(tx, destination, view); err != nil {
			return err
		}
	}
	return tx.ShowMissingCards(incident.ID)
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
