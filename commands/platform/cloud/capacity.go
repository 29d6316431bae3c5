package cloud

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

var (
	_ platform.Planner = pools{}
	_ platform.Gauger  = pools{}
	_ platform.Gauged  = pool{}
	_ platform.Gauged  = sharedQuota{}
	_ platform.Gauged  = project{}
)

func gaugeOfLimit(l quota.CloudLimit) quota.Gauge {
	id := quota.LimitID{Scope: l.Project, Name: string(l.Region), Resource: l.Metric}
	return quota.Gauge{LimitID: id, Limit: min(l.Value, quota.NoLimit), Used: l.Used, UseKnown: l.UseKnown || l.Used > 0, Shared: true}
}

// gaugeOfQuota is of all of a quota's regions together. Its use is the provider's figure, or else the pools' counters.
func gaugeOfQuota(q quota.SharedQuota) quota.Gauge {
	g := quota.Gauge{LimitID: quota.LimitID{Scope: q.Project, Resource: q.Metric}, Limit: quota.NoLimit, Used: q.Used, UseKnown: q.LoadKnown, Shared: true}
	if !q.Complete() {
		return g
	}
	g.Limit = q.Total
	if !slices.ContainsFunc(q.Limits, func(l quota.CloudLimit) bool { return !l.UseKnown }) {
		g.Used = 0
		g.UseKnown = true
		for _, l := range q.Limits {
			g.Used = g.Used.Plus(l.Used)
		}
	}
	return g
}

// quotaGauges has a quota by region where the provider reports its use, and else as the pools draw on it.
func (p pools) quotaGauges() (gauges []quota.Gauge) {
	reported := map[quota.LimitID]bool{}
	for _, l := range p.known {
		if l.UseKnown {
			reported[quota.LimitID{Scope: l.Project, Resource: l.Metric}] = true
		}
	}
	byPools := map[quota.LimitID]bool{}
	for _, q := range p.cloud.Quotas() {
		g := gaugeOfQuota(q)
		if len(q.Limits) > 0 && !reported[g.LimitID] {
			gauges = append(gauges, g)
			byPools[g.LimitID] = true
			byPools[quota.LimitID{Resource: q.Metric}] = true // a limit that names no project is each one's
		}
	}
	for _, l := range p.known {
		if !byPools[quota.LimitID{Scope: l.Project, Resource: l.Metric}] {
			gauges = append(gauges, gaugeOfLimit(l))
		}
	}
	return gauges
}

// Gauges has the cloud's quotas, and each pool's cap.
func (p pools) Gauges() platform.Gauges {
	gauges := p.quotaGauges()
	for _, pool := range p.cloud.Pools {
		if !pool.Deleted {
			used, known := capacityInUse(pool)
			id := quota.LimitID{Scope: pool.ID, Resource: maxCapacity}
			gauges = append(gauges, quota.Gauge{LimitID: id, Limit: pool.Max, Used: used, UseKnown: known, IsCap: true})
		}
	}
	f := p.reportFacts()
	return platform.Gauges{List: gauges, AsOf: f.asOf(), Caveats: f.undated().caveats()}
}

func (p pools) reportFacts() facts {
	f := p.facts(p.cloud.Quotas()...)
	f.NoEnvironment = f.NoEnvironment && len(p.cloud.Pools) > 0
	return f
}

// Concerns takes in the quotas that the pool draws on.
func (p pool) Concerns(g quota.Gauge) bool {
	return g.Scope == p.ID || g.Shared && g.Scope == p.Project && slices.Contains(p.Metrics(), g.Resource)
}

// Concerns implements platform.Gauged.
func (q sharedQuota) Concerns(g quota.Gauge) bool {
	return g.Shared && g.Scope == q.Project && g.Resource == q.Metric
}

// Concerns implements platform.Gauged.
func (p project) Concerns(g quota.Gauge) bool {
	return g.Shared && (g.Scope == p.id || g.Scope == "") && (p.metric == "" || g.Resource == p.metric)
}

// Capacity holds the pools' caps against the cloud's quotas, which are all that bounds them.
func (p pools) Capacity([]storage.Revision, platform.Viewer) answer.Capacity {
	f := p.reportFacts()
	capacity := answer.Capacity{
		NoCount: "There are no fixed workers to count: machines come from the cloud as needed, up to its quotas.",
		Stale:   f.stale(), Caveats: f.undated().caveats(), AsOf: f.asOf(),
	}
	drawnOn := map[quota.LimitID]bool{}
	for _, q := range p.cloud.Quotas() {
		room := roomOf(gaugeOfQuota(q), string(q.Project))
		room.Promised = &q.Promised
		capacity.Rooms = append(capacity.Rooms, room)
		drawnOn[quota.LimitID{Scope: q.Project, Resource: q.Metric}] = true
	}
	for _, l := range p.known.InUse() {
		if !drawnOn[quota.LimitID{Scope: l.Project, Resource: l.Metric}] {
			capacity.Rooms = append(capacity.Rooms, roomOf(gaugeOfLimit(l), string(l.Project)+"/"+string(l.Region)))
		}
	}
	if len(drawnOn) > 0 {
		capacity.Notes = []prose.Text{prose.Sayf("Promised is what the pools' caps add up to, and `/audit` lists those that the quotas cannot honour.")}
	}
	return capacity
}

func roomOf(g quota.Gauge, name string) answer.Room {
	room := answer.Room{Name: name, Resource: g.Resource}
	if g.Limit != quota.NoLimit {
		room.Size = &g.Limit
	}
	if g.UseKnown {
		room.Used = &g.Used
	}
	return room
}
