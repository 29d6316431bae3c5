package htcondor

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/storage"
)

var (
	_ platform.Planner = pool{}
	_ platform.Gauger  = pool{}
	_ platform.Gauged  = queued{}
)

// gaugeOf takes a quota of nothing for none, since such a group lives on what others leave.
func gaugeOf(g condor.Group) quota.Gauge {
	gauge := quota.Gauge{LimitID: quota.LimitID{Scope: g.Name, Resource: quota.CPU}, Limit: g.Quota, Used: g.Used, UseKnown: true}
	if g.Quota == 0 {
		gauge.Limit = quota.NoLimit
	}
	return gauge
}

// Gauges has each group, and each user who is in none.
func (p pool) Gauges() platform.Gauges {
	o := p.Overview()
	gauges := platform.Gauges{AsOf: p.AsOf, Caveats: troubles(p.Sight)}
	for _, g := range o.Groups {
		gauges.List = append(gauges.List, gaugeOf(g))
	}
	for _, u := range o.Users {
		if u.Scope == u.Name && !slices.ContainsFunc(o.Groups, func(g condor.Group) bool { return g.Name == u.Name }) {
			id := quota.LimitID{Scope: u.Name, Resource: quota.CPU}
			gauges.List = append(gauges.List, quota.Gauge{LimitID: id, Limit: quota.NoLimit, Used: u.Used, UseKnown: p.HasAccounts()})
		}
	}
	if !p.HasAccounts() {
		gauges.Caveats = append(gauges.Caveats, "The negotiator's accounts are missing, so quotas and their use are unknown.")
	}
	return gauges
}

// Concerns takes in the subgroups.
func (q queued) Concerns(g quota.Gauge) bool {
	return g.Scope == q.Scope() || strings.HasPrefix(string(g.Scope), string(q.Scope())+".")
}

// Capacity implements platform.Planner.
func (p pool) Capacity(approved []storage.Revision, v platform.Viewer) answer.Capacity {
	var grants []quota.Grant
	for _, rev := range approved {
		grants = append(grants, quota.Grant{Changes: rev.Changes})
	}
	capacity := answer.Capacity{Worker: "machine", Job: "job", Stale: answer.StaleSince(p.Lost, p.AsOf), AsOf: p.AsOf, Caveats: troubles(p.Sight)}
	cores := quota.PromiseOf(p.Promises(), quota.CPU)
	for _, room := range p.Room() {
		if room.Resource == quota.CPU && !p.Weighted {
			room.Promised = cores.Promised
		}
		capacity.Rooms = append(capacity.Rooms, answer.RoomOf(room, true))
	}
	found := p.Pool.Capacity(grants)
	if !found.Counted {
		why := prose.Either(p.QueueMissing, "a queue could not be read", "I see none to go by")
		capacity.NoCount = prose.Sayf("I cannot tell how many machines are needed: %s.", why)
		return capacity
	}
	capacity.Shortage = answer.SeenBy(found.Shortage, v.Sees)
	capacity.Notes = []prose.Text{
		prose.When(found.More().ForWaiting > 0, prose.Spare("That would start them all at once; a queue is usual in a pool.")),
		prose.When(found.QuotasGrow, "A quota that is a share of the pool would grow with it, and let in more."),
	}
	capacity.Caveats = append(capacity.Caveats, prose.When(!p.HasAccounts(), "Without the negotiator's accounts, quotas are unchecked."))
	return capacity
}
