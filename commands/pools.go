package commands

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/snapshot"
	"github.com/quotabot/quotabot/quota/taskcluster"
	"github.com/quotabot/quotabot/storage"
)

// pools is the platform for Google Cloud's quotas, and for Taskcluster's pools if there are any.
type pools struct {
	memory
	cloud     quota.Cloud
	known     quota.CloudLimits // all of them; the cloud has only those in play
	refuted   quota.CloudLimits // from past errors, and left out of those
	snapshot  *snapshot.Snapshot
	google    *gce.Report // empty if there is none
	source    Source
	raised    map[quota.Resource]bool // since the errors about it
	throttled []quota.Scope
	unread    error // why a pool's latest errors are missing
}

func newPools(snap *snapshot.Snapshot, s Source, m memory) (pools, error) {
	p, err := poolsWith(snap, s, m)
	if err != nil {
		return p, err
	}
	refuted := p.refutedLimits()
	if len(refuted) == 0 {
		return p, nil
	}
	m.limits = withoutStated(m.limits, refuted)
	p, err = poolsWith(snap, s, m)
	p.refuted = refuted
	return p, err
}

// poolsWith believes every limit in its memory.
func poolsWith(snap *snapshot.Snapshot, s Source, m memory) (pools, error) {
	p := pools{memory: m, snapshot: snap, google: cmp.Or(snap.Google, &gce.Report{}), source: s, raised: map[quota.Resource]bool{}}
	projects, err := projectsOf(s, snap.Pools, p.google)
	if err != nil {
		return p, err
	}
	p.known = withReported(s.Limits, m.limits, p.google)
	o := taskcluster.Options{
		Limits: inPlay(p.known, snap.Pools), Projects: projects, Reserve: s.Reserve, Types: p.google.Types,
		RefusedFor: map[quota.Scope][]quota.Resource{}, OutOfStock: map[quota.Scope][]quota.Region{},
	}
	for _, incident := range m.incidents {
		for _, line := range incident.Lines {
			switch ids := snap.Pools.Find(line.Subject); {
			case incident.Source != s.Name || len(ids) != 1 || incident.LastAt.Sub(line.LastAt) > lately:
			case incident.Cause == quota.RateLimit:
				p.throttled = append(p.throttled, ids[0])
			case incident.Cause == quota.OverQuota && p.raisedSince(incident.Topic, line.Region):
				p.raised[incident.Resource] = true
			case incident.Cause == quota.OverQuota && !slices.Contains(o.RefusedFor[ids[0]], incident.Resource):
				o.RefusedFor[ids[0]] = append(o.RefusedFor[ids[0]], incident.Resource)
			case incident.Cause == quota.StockOut && !slices.Contains(o.OutOfStock[ids[0]], line.Region):
				o.OutOfStock[ids[0]] = append(o.OutOfStock[ids[0]], line.Region)
			}
		}
	}
	if p.cloud = snap.Pools.Cloud(o); len(p.google.Limits) > 0 && s.Deployment() != nil {
		p.cloud = p.cloud.WithOutsideUse()
	}
	p.cloud = p.cloud.Cached()
	return p, nil
}

// raisedSince reports whether Google now gives a higher limit than the last error stated.
func (p pools) raisedSince(t storage.Topic, region quota.Region) bool {
	for _, stated := range slices.Backward(p.limits) {
		if stated.Project == t.Scope && stated.Region == region && stated.Metric == t.Resource {
			now, _ := p.known.Find(t.Scope, region, t.Resource)
			return now.Reported && now.Value > stated.Value
		}
	}
	return false
}

// facts takes the quotas that an answer goes by, to say where their limits are from.
func (p pools) facts(quotas ...quota.SharedQuota) notify.Facts {
	config := p.snapshot.Pools
	f := notify.Facts{
		CountedAt: p.snapshot.CountedAt, NoEnvironment: !config.HasEnvironment, UnknownTypes: config.UnknownTypes(p.google.Types),
		Lost: p.snapshot.Lost, Troubles: p.google.Troubles, ReadAt: p.google.ReadAt, Unread: p.unread,
	}
	for _, q := range quotas {
		if p.source.Services != nil || p.snapshot.Google != nil {
			f.Limits = append(f.Limits, q.Limits...)
		}
		for _, l := range q.Limits {
			if l.FromError() {
				f.Stated = append(f.Stated, l)
			}
		}
		for _, l := range p.refuted {
			if l.Project == q.Project && l.Metric == q.Metric {
				f.Refuted = append(f.Refuted, l)
			}
		}
	}
	return f
}

// quotasOf lists those that a pool draws on.
func (p pools) quotasOf(pool quota.Pool) (quotas []quota.SharedQuota) {
	for _, metric := range pool.Metrics() {
		quotas = append(quotas, p.cloud.Quota(pool.Project, metric))
	}
	return quotas
}

// elsewhere leaves out the regions that are known not to offer the pool's machines.
func (p pools) elsewhere(pool quota.Pool, metric quota.Resource) []quota.Room {
	return slices.DeleteFunc(quota.Cloud{Limits: p.known}.Elsewhere(pool, metric), func(r quota.Room) bool {
		return slices.ContainsFunc(pool.Launches, func(l quota.Launch) bool {
			shape, confirmed := p.google.Types[path.Base(l.Machine)]
			return confirmed && !slices.Contains(shape.Regions, r.Region)
		})
	})
}

// find knows a pool, with or without its group, a project, and a quota as METRIC or PROJECT/METRIC.
func (p pools) find(name string) []subject {
	var subjects, unlimited []subject
	for _, id := range p.snapshot.Pools.Find(name) {
		found, _ := p.cloud.Pool(id)
		subjects = append(subjects, pool{pools: p, Pool: found})
	}
	if len(subjects) > 0 {
		return subjects
	}
	for _, q := range p.cloud.Quotas() {
		s := sharedQuota{p, q}
		switch {
		case !strings.EqualFold(name, s.name()) && !strings.EqualFold(name, string(q.Metric)):
		case len(q.Limits) > 0:
			subjects = append(subjects, s)
		default:
			unlimited = append(unlimited, s)
		}
	}
	if len(subjects) > 0 {
		return subjects
	} else if len(unlimited) > 0 {
		return unlimited
	}
	return p.findProject(name)
}

// namesFor lists the pools that may be browsed, and every project and quota, which are nobody's.
func (p pools) namesFor(v viewer) []string {
	names := input.Strings(p.projects())
	for _, pool := range p.cloud.Pools {
		if v.mayBrowse(pool.ID) {
			names = append(names, string(pool.ID))
		}
	}
	for _, q := range p.cloud.Quotas() {
		names = append(names, sharedQuota{p, q}.name())
	}
	return names
}

func (p pools) status(v viewer) notify.Message {
	quotas := p.cloud.Quotas()
	if len(p.cloud.Pools) == 0 {
		return p.usage(p.known)
	}
	return notify.Quotas(quotas, p.facts(quotas...), v.reviewer)
}

func (p pools) current(change quota.Change) (quota.Amount, bool) {
	if change.Kind == quota.CloudQuota {
		limit, known := p.known.Find(change.Scope, quota.Region(change.Name), change.Resource)
		return limit.Value, known
	}
	pool, known := p.cloud.Pool(change.Scope)
	return pool.Max, known
}

func (p pools) sample() (quota.Sample, bool) {
	sample, counted := p.snapshot.Pools.Sample(p.snapshot.CountedAt)
	return sample, counted && p.snapshot.Lost == ""
}

// topic takes the project from the pool, since no error names it, and so the family if the error leaves that out.
func (p pools) topic(subject string, f quota.Finding) (quota.Scope, quota.Resource) {
	metric := gce.WithFamily(f.Resource, f.Family)
	if ids := p.snapshot.Pools.Find(subject); len(ids) == 1 {
		pool, _ := p.cloud.Pool(ids[0])
		own := slices.DeleteFunc(pool.Metrics(), func(r quota.Resource) bool { return !strings.HasPrefix(string(r), string(metric)+":") })
		if len(own) == 1 {
			metric = own[0]
		}
		return pool.Project, metric
	}
	// Without a pool, it is the project that is named, or the only one, or the only one whose pools draw on the metric.
	projects := p.projects()
	if slices.Contains(projects, quota.Scope(subject)) {
		return quota.Scope(subject), metric
	} else if len(p.cloud.Pools) > 0 {
		projects = slices.DeleteFunc(projects, func(id quota.Scope) bool { return len(p.cloud.Quota(id, metric).Pools) == 0 })
	}
	if len(projects) == 1 {
		return projects[0], metric
	}
	return "", metric
}

// assess proposes safe caps. Where the quota is too small for one machine it proposes an increase instead, and for a
// stock-out or a rate limit nothing.
func (p pools) assess(incident storage.Incident) assessment {
	if incident.Cause != quota.OverQuota || incident.Scope == "" || incident.Resource == "" {
		return assessment{}
	}
	q := p.cloud.Quota(incident.Scope, incident.Resource)
	hasPools := slices.ContainsFunc(p.cloud.Pools, func(pool quota.Pool) bool { return pool.Project == q.Project })
	if _, err := gce.ParseMetric(string(q.Metric)); len(q.Pools) == 0 && (!hasPools || err != nil && p.reports(q)) {
		return assessment{analysis: project{p, q.Project, q.Metric}.analysis(incident)}
	} else if len(q.Pools) == 0 && err != nil {
		return assessment{}
	}
	caps := p.cloud.SafeCaps(q)
	view := notify.QuotaView{SharedQuota: q, Facts: p.facts(q), Trend: taskcluster.TrendOf(q.Pools, p.history), Caps: caps, Raised: p.raised[q.Metric]}
	if neediest, found := q.Neediest(); found {
		view.Elsewhere = p.elsewhere(neediest, q.Metric)
	}
	analysis, sums := notify.QuotaAnalysis(view), notify.QuotaSums(p.cloud, q)
	if len(caps) > 0 {
		return assessment{analysis: analysis, sums: sums, about: sharedQuota{p, q}, settings: pinned(caps)}
	}
	for _, refused := range q.Pools {
		if c := p.cloud.Ceiling(refused); slices.Contains(refused.RefusedFor, q.Metric) && c.Known && c.Slots == 0 {
			wanted := quota.Amount(1)
			if refused.Load != nil {
				wanted = max(refused.MachinesFor(min(refused.Load.Pending, refused.Max)), 1)
			}
			return assessment{analysis: analysis, sums: sums, about: pool{pools: p, Pool: refused}, settings: settings{{Key: "machines", Value: quota.Count.Literal(wanted)}}}
		}
	}
	return assessment{analysis: analysis, sums: sums}
}
