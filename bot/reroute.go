package bot

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/storage"
)

// rerouteOnce calls Reroute until it has worked, or ctx ends.
func (b *Bot) rerouteOnce(ctx context.Context) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	b.repeat(ctx, "could not bring the messages in line with the configuration, and will try again", func(ctx context.Context) error {
		err := b.Reroute(ctx)
		if err == nil {
			done()
		}
		return err
	})
}

// Reroute brings the stored messages in line with a configuration that may have changed. It gives up the destinations
// that are no longer named, shows what is open in those that are new, and tries again what has failed.
func (b *Bot) Reroute(ctx context.Context) error {
	routesUnknown := func(s commands.Source) bool { return s.LookUps.RoutesUnknown }
	if slices.ContainsFunc(b.Desk.Sources, routesUnknown) {
		return nil // the look-up that tells them will replace this bot
	}
	var givenUp []storage.Destination
	err := b.Desk.Store.Update(ctx, func(tx *storage.Tx) (err error) {
		givenUp, err = tx.SetAlertDestinations(b.alertDestinations())
		if err != nil {
			return err
		}
		moving, err := b.showMissingIncidents(tx)
		if err != nil {
			return err
		}
		if err := b.showMissingCards(tx, moving); err != nil {
			return err
		}
		return tx.RetryThreads()
	})
	if err != nil {
		return err
	}
	for _, d := range givenUp {
		b.Log.Warn("alerts no longer go to a destination, so the messages that were waiting for it are given up", "destination", d)
	}
	return nil
}

func (b *Bot) alertDestinations() []storage.Destination {
	var lists [][]storage.Destination
	for _, s := range b.Desk.Sources {
		lists = append(lists, s.Alerts)
		for _, route := range s.Routes {
			lists = append(lists, route.Alerts)
		}
	}
	return commands.Union(lists...)
}

// showMissingIncidents queues the open incidents that one of their destinations lacks, and returns them.
func (b *Bot) showMissingIncidents(tx *storage.Tx) (map[storage.IncidentID]bool, error) {
	incidents, err := tx.OpenIncidents()
	if err != nil {
		return nil, err
	}
	moving := map[storage.IncidentID]bool{}
	for _, incident := range incidents {
		listings, err := tx.Listings(incident.ID)
		if err != nil {
			return nil, err
		}
		routed := b.Desk.IncidentDestinations(incident)
		if err := b.unlistElsewhere(tx, incident, listings, routed); err != nil {
			return nil, err
		}
		unlisted := slices.DeleteFunc(routed, func(d storage.Destination) bool {
			return slices.ContainsFunc(listings, func(l storage.Listing) bool { return l.Destination == d })
		})
		missing, err := isMissing(tx, incident.ID.String(), unlisted)
		if err != nil {
			return nil, err
		}
		if !missing || !incident.MutedUntil.IsZero() {
			continue
		}
		moving[incident.ID] = true
		if err := tx.ShowIncident(incident.ID); err != nil {
			return nil, err
		}
	}
	return moving, nil
}

// unlistElsewhere keeps a tenant's news from where it is no longer routed. The source's own alerts may see it all.
func (b *Bot) unlistElsewhere(tx *storage.Tx, incident storage.Incident, listings []storage.Listing, routed []storage.Destination) error {
	source, err := b.Desk.Source(incident.Source)
	if err != nil {
		return nil //nolint:nilerr // a source that has left the configuration has no routes to go by
	}
	for _, l := range listings {
		if slices.Contains(routed, l.Destination) || slices.Contains(source.Alerts, l.Destination) {
			continue
		}
		if err := tx.Unlist(incident.ID, l); err != nil {
			return err
		}
	}
	return nil
}

// showMissingCards also brings up to date those that wait for a decision, whose reviewers may have changed. It
// leaves out a card whose incident is on its way: it follows that, to stand in its thread.
func (b *Bot) showMissingCards(tx *storage.Tx, moving map[storage.IncidentID]bool) error {
	requests, err := tx.OpenRequests()
	if err != nil {
		return err
	}
	for _, r := range requests {
		missing, err := isMissing(tx, r.ID.String(), b.Desk.CardDestinations(r))
		if err != nil {
			return err
		}
		source, _ := b.Desk.Source(r.Source)
		isDue := missing || r.State == storage.Proposed && !source.LookUps.Failed
		if !isDue || moving[r.Incident] {
			continue
		}
		if err := tx.ShowRequest(r.ID); err != nil {
			return err
		}
	}
	return nil
}

// isMissing reports whether one of the destinations has no message of this name.
func isMissing(tx *storage.Tx, name string, destinations []storage.Destination) (bool, error) {
	showing, err := tx.Showing(name)
	lacks := func(d storage.Destination) bool { return !slices.Contains(showing, d) }
	return slices.ContainsFunc(destinations, lacks), err
}
