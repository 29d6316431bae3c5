package slurm

import (
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/slurm"
	"github.com/quotabot/quotabot/storage"
)

var (
	_ platform.Lowerer        = cluster{}
	_ platform.SharedMeter    = cluster{}
	_ platform.Gauger         = cluster{}
	_ platform.Planner        = cluster{}
	_ platform.Witness        = cluster{}
	_ platform.ResourceLister = cluster{}
)

// LimitUses implements platform.Lowerer.
func (c cluster) LimitUses() ([]quota.LimitUse, time.Time) { return c.Uses(slurm.OfAccount), c.AsOf }

// SharedUses implements platform.SharedMeter.
func (c cluster) SharedUses() ([]quota.LimitUse, time.Time) { return c.Uses(slurm.OfQOS), c.AsOf }

// Lowering implements platform.Lowerer.
func (c cluster) Lowering(idle []quota.Idleness) (kept []quota.Idleness, settings platform.Settings) {
	for _, limit := range idle {
		l := c.Limit(slurm.Holder{Kind: slurm.OfAccount, Name: string(limit.Scope)}, slurm.Key{Rule: totalRule(limit.Resource), Resource: limit.Resource})
		if limit.Verdict == quota.Idle {
			kept = append(kept, limit)
			settings = append(settings, storage.Argument{Key: shortKeyOf(l), Value: limit.Resource.Unit().Literal(limit.Safe)})
		}
	}
	return kept, settings
}

// shortKeyOf is for an account's own total.
func shortKeyOf(l slurm.Limit) string {
	for _, key := range []string{"cpu", "memory", "gpu", "nodes", "jobs", "billing"} {
		if amountKeys[key] == l.Resource {
			return key
		}
	}
	return keyOf(l)
}

// Gauges has each account, and each QOS that has a total. It includes budgets of minutes.
func (c cluster) Gauges() platform.Gauges {
	gauges := platform.Gauges{AsOf: c.AsOf, Caveats: sightWords(c.Sight)}
	for _, h := range c.Holders() {
		totals := slices.DeleteFunc(c.LimitsOf(h), func(l slurm.Limit) bool { return !isTotal(l) || h.Kind == slurm.OfUser })
		for _, l := range totals {
			gauges.List = append(gauges.List, gaugeOf(l))
		}
		if len(totals) == 0 && h.Kind == slurm.OfAccount {
			gauges.List = append(gauges.List, gaugeOf(c.Limit(h, slurm.Key{Rule: slurm.GrpTRES, Resource: quota.CPU})))
		}
	}
	return gauges
}

func isTotal(l slurm.Limit) bool {
	return l.Rule == slurm.GrpTRES || l.Rule == slurm.GrpJobs || l.Rule == slurm.GrpTRESMins
}

func gaugeOf(l slurm.Limit) quota.Gauge {
	return quota.Gauge{
		LimitID: quota.LimitID{Scope: l.Holder.Scope(), Resource: l.Resource},
		Limit:   l.Amount, Used: l.Used, UseKnown: !slurm.KindOf(l.Rule).IsCap(), Shared: isPublic(l.Holder),
	}
}

// Capacity has what is used and free. The limits of accounts overlap, and so add up to no promise.
func (c cluster) Capacity([]storage.Revision, platform.Viewer) answer.Capacity {
	capacity := answer.Capacity{
		Worker: "node", Job: "job", Stale: answer.StaleSince(c.Lost, c.AsOf), AsOf: c.AsOf, Caveats: sightWords(c.Sight),
		NoCount: "For Slurm, I do not count how many more nodes the waiting jobs need.",
	}
	all, free := slurm.Room(c.Nodes())
	for _, r := range []quota.Resource{quota.CPU, quota.Memory, slurm.GPUs} {
		if all[r] > 0 {
			capacity.Rooms = append(capacity.Rooms, answer.RoomOf(quota.Promise{Resource: r, Size: all[r], Used: all[r] - free[r]}, true))
		}
	}
	return capacity
}

// Moves implements platform.Witness.
func (c cluster) Moves(rev storage.Revision) (moves []quota.Move) {
	uses := append(c.Uses(slurm.OfAccount), c.Uses(slurm.OfQOS)...)
	for _, change := range rev.Changes {
		l, isKnown := c.LimitOf(change)
		if slurm.KindOf(l.Rule).IsCap() || !isKnown {
			continue
		}
		// Only the totals of accounts and QOS have a history, which goes by an id without a name.
		move := quota.Move{New: change.New, Target: change.Target(), Key: keyOf(l), Ahead: slurm.KindOf(l.Rule).Measure == slurm.Spent}
		move.LimitUse = quota.LimitUse{LimitID: gaugeOf(l).LimitID, Limit: l.Amount, Used: l.Used}
		i := slices.IndexFunc(uses, func(use quota.LimitUse) bool { return use.LimitID == move.LimitID })
		switch {
		case l.Holder.Kind == slurm.OfUser || l.Rule != totalRule(l.Resource):
			move.Name = change.Name + " " + string(change.Rule)
		case i >= 0:
			move.LimitUse = uses[i]
		}
		if l.Holder.Kind == slurm.OfAccount && l.Rule == totalRule(l.Resource) && l.Holder.Scope() == rev.Scope && !slurm.IsJobID(rev.Subject) {
			move.Key = shortKeyOf(l)
		}
		moves = append(moves, move)
	}
	return moves
}

// LimitedResources implements platform.ResourceLister.
func (c cluster) LimitedResources() (resources []quota.Resource) {
	for _, h := range c.Holders() {
		for _, l := range c.LimitsOf(h) {
			resources = append(resources, l.Resource)
		}
	}
	slices.Sort(resources)
	return slices.Compact(resources)
}
