package commands

import (
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// What people have turned down, the bot does not propose again in another size. People may always ask again.

const denialLasts = 30 * 24 * time.Hour

// denialOf finds the latest request that was turned down, and that a proposal would repeat. It is nil if there is none.
func denialOf(tx *storage.Tx, source storage.SourceName, proposal storage.Revision) (*storage.Request, error) {
	ended, err := tx.RequestsTurnedDownSince(source, tx.Now.Add(-denialLasts))
	for _, r := range slices.Backward(ended) {
		if repeats(proposal, r) {
			return &r, nil
		}
	}
	return nil, err
}

func repeats(proposal storage.Revision, denied storage.Request) bool {
	earlier := map[string][]quota.Change{}
	for _, c := range denied.Revision.Changes {
		limit := looseTarget(c, denied.Revision.Scope)
		earlier[limit] = append(earlier[limit], c)
	}
	return slices.ContainsFunc(proposal.Changes, func(c quota.Change) bool {
		return slices.ContainsFunc(earlier[looseTarget(c, proposal.Scope)], func(was quota.Change) bool {
			return c.Kind == quota.Setting || isMuchTheSameRaise(c, was, denied.Requester == "")
		})
	})
}

// looseTarget names a limit as a reviewer thinks of it. Another job may meet requests.memory in place of
// limits.memory, or another of the namespace's quotas.
func looseTarget(c quota.Change, asker quota.Scope) string {
	if c.Scope == "" {
		c.Scope = asker
	}
	if c.Kind == quota.TotalQuota || c.Kind == quota.JobCap {
		c.Name = ""
		c.Rule = ""
	}
	c.Resource = c.Resource.Base()
	return c.Target()
}

// isMuchTheSameRaise holds up to twice the value that was denied. A person may have been denied for asking for too
// much, so less than half of their increase is another question. The bot had asked for the least already.
func isMuchTheSameRaise(c, denied quota.Change, wasTheBots bool) bool {
	grantedSince := c.Old >= denied.New
	if !c.Raises() || !denied.Raises() || grantedSince {
		return false
	}
	isFarLess := !wasTheBots && (c.New-denied.Old).Times(2) < denied.New-denied.Old
	return c.New <= denied.New.Times(2) && !isFarLess
}
