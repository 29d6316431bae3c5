package commands

import (
	"context"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/storage"
)

// conflicts finds the earlier requests that a revision works against. Two open requests for one limit are refused
// outright, so these are the ones that clash through different limits, or that the revision would undo.
func (d *Desk) conflicts(ctx context.Context, r storage.Request, p platform, rev storage.Revision) ([]notify.Conflict, error) {
	const lookBack = 200
	if d.Store == nil {
		return nil, nil
	}
	earlier, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Request, error) { return tx.StandingRequests(r.Source, lookBack) })
	if err != nil {
		return nil, err
	}
	var conflicts []notify.Conflict
	for _, other := range earlier {
		if other.ID == r.ID {
			continue
		}
		if conflict, found := conflictBetween(p, rev, other); found {
			conflict.With = other.ID
			conflicts = append(conflicts, conflict)
		}
	}
	return conflicts, nil
}

func conflictBetween(p platform, rev storage.Revision, other storage.Request) (notify.Conflict, bool) {
	if !other.State.Open() {
		change, found := undone(other.Revision, rev)
		return notify.Conflict{Kind: notify.Undoes, Change: change}, found
	}
	if change, found := p.defeats(other.Revision, rev); found {
		return notify.Conflict{Kind: notify.DefeatedBy, Change: change}, true
	}
	change, found := p.defeats(rev, other.Revision)
	return notify.Conflict{Kind: notify.Defeats, Change: change}, found
}

// undone finds a change of an earlier revision that still stands, and that a later one moves back.
func undone(earlier, later storage.Revision) (quota.Change, bool) {
	for _, was := range earlier.Changes {
		reversed := slices.ContainsFunc(later.Changes, func(c quota.Change) bool {
			return c.Old == was.New && (c.New > c.Old) != (was.New > was.Old) && c.Target() == was.Target()
		})
		if reversed {
			return was, true
		}
	}
	return quota.Change{}, false
}

// defeats finds a cap that is too low for the machines that the other revision asks for.
func (p pools) defeats(rev, other storage.Revision) (quota.Change, bool) {
	machines, err := settings(other.Settings).amount("machines", quota.Count)
	if err != nil || machines == 0 {
		return quota.Change{}, false
	}
	wanted, _ := p.cloud.Pool(other.Scope)
	for _, c := range rev.Changes {
		if c.Kind == quota.PoolCap && c.Scope == wanted.ID && wanted.MachinesFor(c.New) < machines {
			return c, true
		}
	}
	return quota.Change{}, false
}

// defeats finds the time for retirement that a drain sets, which holds back the preemption that the other asks for.
func (condorPool) defeats(rev, other storage.Revision) (quota.Change, bool) {
	if fix, _ := settings(other.Settings).get(fixKey); !strings.EqualFold(fix, string(condor.Preempt)) {
		return quota.Change{}, false
	}
	i := slices.IndexFunc(rev.Changes, func(c quota.Change) bool { return condor.Remedy{Changes: []quota.Change{c}}.Retires() })
	if i < 0 {
		return quota.Change{}, false
	}
	return rev.Changes[i], true
}

// defeats finds nothing, since every change of a cluster is a raise.
func (cluster) defeats(_, _ storage.Revision) (quota.Change, bool) { return quota.Change{}, false }
