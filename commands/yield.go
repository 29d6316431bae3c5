package commands

import (
	"fmt"
	"maps"
	"slices"

	"github.com/quotabot/quotabot/storage"
)

// isBotsProposal reports whether a request is the bot's own, and has not been approved.
func isBotsProposal(r storage.Request) bool {
	return r.Requester == "" && r.Incident != 0 && r.State == storage.Proposed
}

// makeWay withdraws the bot's proposals that hold a limit which a person asks to change. The bot proposes again what
// that leaves out, such as the caps of other pools.
func (d *Desk) makeWay(tx *storage.Tx, r storage.Request) (withdrawn []storage.RequestID, err error) {
	if r.Requester == "" {
		return nil, nil
	}
	holders, err := tx.Holders(r.Revision.Targets(r.Source))
	if err != nil {
		return nil, err
	}
	// A reviewer's work on a proposal is not for a passer-by to undo.
	isStranger := !d.actor(d.sourceOf(r), r.Requester).MayLookInto(r.Revision.Scope)
	for _, id := range slices.Compact(slices.Sorted(maps.Values(holders))) {
		held, err := tx.Request(id)
		if err != nil {
			return nil, err
		}
		if id == r.ID || !isBotsProposal(held) || isStranger && !untouched(held) {
			continue
		}
		held.State = storage.Cancelled
		note := fmt.Sprintf("a request by %s takes its place", r.Requester)
		if err := advance(tx, &held, storage.Step{Note: note}); err != nil {
			return nil, err
		}
		withdrawn = append(withdrawn, id)
	}
	return withdrawn, nil
}
