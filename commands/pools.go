package commands

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/quota/snapshot"
	"github.com/quotabot/quotabot/quota/taskcluster"
	"github.com/quotabot/quotabot/storage"
)

// pools is the platform for Taskcluster's pools on Google Cloud.
type pools struct {
	cloud    quota.Cloud
	snapshot *snapshot.Snapshot
	source   Source
	history  quota.History
}

func newPools(snap *snapshot.Snapshot, s Source, m memory) (pools, error) {
	p := pools{snapshot: snap, source: s, history: m.history}
	refusedFor := map[quota.Scope][]quota.Resource{}
	projects, err := projectsOf(s, snap.Pools.Providers())
	if err != nil {
		return p, err
	}
	for _, incident := range m.incidents {
		for _, line := range incident.Lines {
			if incident.Source != s.Name || incident.Cause != quota.OverQuota {
				break
			}
			if ids := snap.Pools.Find(line.Subject); len(ids) == 1 {
				refusedFor[ids[0]] = append(refusedFor[ids[0]], incident.Resource)
			}
		}
	}
	p.cloud = snap.Pools.Cloud(taskcluster.Options{Limits: withStated(s.Limits, m.limits), Projects: projects, Reserve: s.Reserve, RefusedFor: refusedFor})
	return p, nil
}

// projectsOf maps providers to projects. Where the configuration maps none, and its limits name a single project,
// every pool is in that one.
func projectsOf(s Source, providers []string) (map[string]quota.Scope, error) {
	var strangers []quota.Scope
	for _, l := range s.Limits {
		known := l.Project == "" || slices.Contains(providers, string(l.Project)) || slices.Contains(slices.Collect(maps.Values(s.Projects)), l.Project)
		if !known && !slices.Contains(strangers, l.Project) {
			strangers = append(strangers, l.Project)
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(s.Projects)) {
		if !slices.Contains(providers, provider) {
			return nil, fmt.Errorf("projects names the provider %q, which no pool has; %s", provider, input.Hint(provider, providers, "there are "+strings.Join(providers, ", ")))
		}
	}
	if len(strangers) == 0 {
		return s.Projects, nil
	} else if len(strangers) > 1 || len(s.Projects) > 0 {
		return nil, fmt.Errorf("limits name the project %q, but not whose pools are in it; under projects, map one of the providers (%s) to it", strangers[0], strings.Join(providers, ", "))
	}
	all := map[string]quota.Scope{}
	for _, provider := range providers {
		all[provider] = strangers[0]
	}
	return all, nil
}

// withStated adds the limits that errors have stated. The provider's own word beats the configuration while its
// errors go on; afterwards it only fills gaps.
func withStated(configured quota.CloudLimits, stated []storage.StatedLimit) quota.CloudLimits {
	limits := configured
	for _, s := range stated {
		if old, known := configured.Find(s.Project, s.Region, s.Metric); s.Project != "" && (!known || s.Open) {
			s.Fixed, s.Outside, s.Learned = old.Fixed, old.Outside, !known || old.Value != s.Value || s.Value == 0
			// A refusal that is on record for some region is taken to hold where the configuration is silent.
			s.Fixed = s.Fixed || !known && slices.ContainsFunc(configured, func(l quota.CloudLimit) bool {
				return l.Fixed && l.Metric == s.Metric && (l.Project == "" || l.Project == s.Project)
			})
			limits = limits.Set(s.CloudLimit)
		}
	}
	return limits
}

func (p pools) facts() notify.Facts {
	config := p.snapshot.Pools
	return notify.Facts{CountedAt: p.snapshot.CountedAt, NoEnvironment: !config.HasEnvironment, UnknownTypes: config.UnknownTypes()}
}

// find knows a pool, with or without its group, and a quota as METRIC or PROJECT/METRIC.
func (p pools) find(name string) []subject {
	var subjects, unlimited []subject
	for _, id := range p.snapshot.Pools.Find(name) {
		found, _ := p.cloud.Pool(id)
		subjects = append(subjects, pool{p, found})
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
	if len(subjects) == 0 {
		return unlimited
	}
	return subjects
}

func (p pools) names() []string {
	var names []string
	for _, pool := range p.cloud.Pools {
		names = append(names, string(pool.ID))
	}
	for _, q := range p.cloud.Quotas() {
		names = append(names, sharedQuota{p, q}.name())
	}
	return names
}

func (p pools) status(v viewer) notify.Message {
	return notify.Quotas(p.cloud.Quotas(), p.facts(), v.reviewer)
}

func (p pools) current(change quota.Change) (quota.Amount, bool) {
	if change.Kind == quota.CloudQuota {
		limit, known := p.cloud.Limits.Find(change.Scope, quota.Region(change.Name), change.Resource)
		return limit.Value, known
	}
	pool, known := p.cloud.Pool(change.Scope)
	return pool.Max, known
}

// file is, unless the configuration says otherwise, the one that the pools were read from.
func (p pools) file(scope quota.Scope) (File, bool) {
	if f, found := p.source.file(scope); found {
		return f, true
	}
	return File{Repository: filepath.Dir(p.snapshot.PoolsFile), Path: filepath.Base(p.snapshot.PoolsFile)}, true
}

func (pools) edit(file *patch.File, _ File, rev *storage.Revision) ([]patch.Edit, error) {
	return taskcluster.SetCaps(file, rev.Patched())
}

func (p pools) sample() (quota.Sample, bool) { return p.snapshot.Pools.Sample(p.snapshot.CountedAt) }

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
	// Without a pool, it is the project that is named, or the only one whose pools draw on the metric.
	var projects []quota.Scope
	for _, pool := range p.cloud.Pools {
		if pool.Project == quota.Scope(subject) {
			return pool.Project, metric
		} else if pool.PerMachine(metric) > 0 && !slices.Contains(projects, pool.Project) {
			projects = append(projects, pool.Project)
		}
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
	if _, err := gce.ParseMetric(string(q.Metric)); err != nil && len(q.Pools) == 0 {
		return assessment{}
	}
	caps := p.cloud.SafeCaps(q)
	analysis, sums := notify.QuotaAnalysis(q, taskcluster.TrendOf(q.Pools, p.history), caps), notify.QuotaSums(p.cloud, q)
	if len(caps) > 0 {
		return assessment{analysis: analysis, sums: sums, about: sharedQuota{p, q}, settings: pinned(caps)}
	}
	for _, refused := range q.Pools {
		if c := p.cloud.Ceiling(refused); slices.Contains(refused.RefusedFor, q.Metric) && c.Known && c.Slots == 0 {
			wanted := quota.Amount(1)
			if refused.Load != nil {
				wanted = max(refused.MachinesFor(min(refused.Load.Pending, refused.Max)), 1)
			}
			return assessment{analysis: analysis, sums: sums, about: pool{p, refused}, settings: settings{{Key: "machines", Value: quota.Count.Literal(wanted)}}}
		}
	}
	return assessment{analysis: analysis, sums: sums}
}
