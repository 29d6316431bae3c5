package bot

import (
	"context"
	"slices"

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

// postSummary posts or edits a summary. What people must hear of goes in its thread too.
func postSummary(tx *storage.Tx, v notify.SummaryView) error {
	name := v.ID.Name()
	here := storage.Place{Destination: v.Destination}
	before, posted, err := postedAs(tx, v.Destination, name)
	if err != nil {
		return err
	}
	if err := post(tx, storage.Post{Place: here, Name: name}, notify.Summary(v)); err != nil {
		return err
	}
	if !posted || v.Destination.Chat() == "" { // a terminal prints each edit anyway
		return nil
	}
	newest := v.Incidents[len(v.Incidents)-1].ID.String()
	newcomers := slices.DeleteFunc(slices.Clone(v.Owners), func(p storage.Person) bool { return slices.Contains(before.Calls, p) })
	switch {
	case len(v.Open()) == 0:
		return postOnce(tx, storage.Post{Place: here, Name: name + "/resolved/" + newest, Under: name}, notify.SummaryResolved(v))
	case len(newcomers) > 0:
		return postOnce(tx, storage.Post{Place: here, Name: name + "/joined/" + newest, Under: name}, notify.SummaryJoined(newcomers))
	default:
		return nil
	}
}
