package bot

import (
	"context"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// settleAudience works out where an incident is told, and has the summaries that list it brought up to date. A new one
// is posted at once, so that a card which follows finds its thread.
func (b *Bot) settleAudience(ctx context.Context, incident storage.Incident) (audience commands.Audience, err error) {
	err = b.Desk.Store.Update(ctx, func(tx *storage.Tx) (err error) {
		audience, err = b.Desk.AudienceOf(tx, incident)
		if err != nil {
			return err
		}
		for _, id := range audience.Begun {
			summary, err := tx.Summary(id)
			if err != nil {
				return err
			}
			if err := postSummary(tx, b.Desk.SummaryView(summary)); err != nil {
				return err
			}
		}
		for _, id := range audience.Summaries {
			if err := tx.ReconsiderSummary(id); err != nil {
				return err
			}
		}
		if audience.Triaged { // its cards wait for its own message
			return nil
		}
		return tx.ShowMissingCards(incident.ID)
	})
	return audience, err
}

// refreshSummary brings a summary's message up to date.
func (b *Bot) refreshSummary(ctx context.Context, id storage.SummaryID) error {
	summary, err := storage.Read(ctx, b.Desk.Store, func(tx *storage.Tx) (storage.Summary, error) { return tx.Summary(id) })
	if err != nil || len(summary.Incidents) == 0 {
		return err
	}
	current := b.Desk.IsCurrent(ctx, summary.Incidents[0].Source)
	view := b.Desk.ExplainSummary(ctx, summary)
	open := view.Open()
	blind := len(open) > 0 && (!current || view.Trouble != nil)
	return b.Desk.Store.Update(ctx, func(tx *storage.Tx) error {
		if err := postSummary(tx, view); err != nil || !blind {
			return err
		}
		return tx.SetBlind(open[0].ID, true) // its next job brings this one
	})
}

func postSummary(tx *storage.Tx, v notify.SummaryView) error {
	return post(tx, storage.Post{Place: storage.Place{Destination: v.Destination}, Name: v.ID.Name()}, notify.Summary(v))
}
