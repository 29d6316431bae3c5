package cloud

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/provider/gce"
	"github.com/quotabot/quotabot/quota/taskcluster"
	"github.com/quotabot/quotabot/storage"
)

// Where a source's cloud limits come from, and whose they are.

// projectsByProvider maps providers to projects. Where the configuration maps none, and its limits name a single project,
// every pool is in that one.
func (p pools) projectsByProvider() (map[string]quota.Scope, error) {
	config := p.snapshot.Pools
	providers := config.Providers()
	if len(providers) == 0 {
		return nil, nil
	}
	if len(p.options().Projects) == 0 && len(p.google.Projects) > 0 {
		return onlyProject(config, p.google.Projects)
	}
	var unmapped []quota.Scope
	for _, l := range p.options().Limits {
		known := l.Project == "" || slices.Contains(providers, string(l.Project)) || slices.Contains(p.google.Projects, l.Project) ||
			slices.Contains(slices.Collect(maps.Values(p.options().Projects)), l.Project)
		if !known && !slices.Contains(unmapped, l.Project) {
			unmapped = append(unmapped, l.Project)
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(p.options().Projects)) {
		if !slices.Contains(providers, provider) && p.deployment() == nil { // whose pools may come and go
			return nil, fmt.Errorf("projects names the provider %q, which no pool has; %s",
				provider, input.Hint(provider, providers, "there are "+strings.Join(providers, ", ")))
		}
	}
	if len(unmapped) == 0 {
		return p.options().Projects, nil
	}
	if len(unmapped) > 1 || len(p.options().Projects) > 0 {
		return nil, fmt.Errorf("limits name the project %q, but not whose pools are in it; under projects, map one of the providers (%s) to it",
			unmapped[0], strings.Join(providers, ", "))
	}
	all := map[string]quota.Scope{}
	for _, provider := range providers {
		all[provider] = unmapped[0]
	}
	return all, nil
}

// withStated adds the limits that errors have stated. The provider's own word beats the configuration while its
// errors go on; afterwards it only fills gaps.
func withStated(configured quota.CloudLimits, stated []storage.StatedLimit) quota.CloudLimits {
	limits := configured
	for _, s := range stated {
		old, known := configured.Find(s.Project, s.Region, s.Metric)
		if s.Project == "" || known && !s.Open {
			continue
		}
		s.Fixed = old.Fixed
		s.Outside = old.Outside
		s.Learned = !known || old.Value != s.Value || s.Value == 0
		if !known && !s.Fixed {
			// A refusal that is on record for some region is taken to hold where the configuration is silent.
			s.Fixed = slices.ContainsFunc(configured, func(l quota.CloudLimit) bool {
				return l.Fixed && l.Metric == s.Metric && (l.Project == "" || l.Project == s.Project)
			})
		}
		limits = limits.Set(s.CloudLimit)
	}
	return limits
}

// onlyProject does not guess among several providers on Google, as each mostly has a project of its own.
func onlyProject(config *taskcluster.Config, projects []quota.Scope) (map[string]quota.Scope, error) {
	var providers []string
	for _, d := range config.Definitions() {
		if len(d.Machines) > 0 && !slices.Contains(providers, d.Provider) {
			providers = append(providers, d.Provider)
		}
	}
	switch {
	case len(providers) == 0 || slices.ContainsFunc(providers, func(id string) bool { return slices.Contains(projects, quota.Scope(id)) }):
		return nil, nil
	case len(providers) == 1 && len(projects) == 1:
		return map[string]quota.Scope{providers[0]: projects[0]}, nil
	default:
		return nil, fmt.Errorf("it is unclear whose pools are in the project %s; under projects in a configuration, map one of the providers (%s) to it",
			projects[0], strings.Join(providers, ", "))
	}
}

// withReported adds Google's own figures. Those just read beat all others. Those from a file, or from an earlier
// reading, yield to errors that go on; a file also yields to the configuration.
func withReported(configured quota.CloudLimits, stated []storage.StatedLimit, google *gce.Report) quota.CloudLimits {
	others := withStated(configured, stated)
	saved := google.ReadAt.IsZero()
	reported := slices.Clone(google.Limits)
	for i, l := range reported {
		other, known := others.Find(l.Project, l.Region, l.Metric)
		if !known {
			continue
		}
		_, isConfigured := configured.Find(l.Project, l.Region, l.Metric)
		goesOn := slices.ContainsFunc(stated, func(s storage.StatedLimit) bool {
			return s.Open && s.Project == l.Project && s.Region == l.Region && s.Metric == l.Metric
		})
		yieldsToConfiguration := saved && isConfigured
		yieldsToErrors := goesOn && (saved || !l.UseKnown)
		if other.Value != l.Value && (yieldsToConfiguration || yieldsToErrors) {
			l.Value = other.Value
			l.Reported = false
			l.Learned = other.Learned
			l.StatedAt = other.StatedAt
		}
		l.Fixed = l.Fixed || other.Fixed
		l.Outside = other.Outside
		// No API tells a preemptible quota that was taken away from one that was never granted. An error does.
		if l.Value == 0 && other.Learned {
			l.Learned = true
		}
		reported[i] = l
	}
	return others.With(reported)
}

// inPlay leaves out the thousands of limits that Google has for regions where nothing runs.
func inPlay(limits quota.CloudLimits, config *taskcluster.Config) quota.CloudLimits {
	regions := map[quota.Region]bool{"": true, quota.Global: true}
	for _, d := range config.Definitions() {
		for _, m := range d.Machines {
			regions[m.Region] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(limits), func(l quota.CloudLimit) bool { return l.Reported && l.Used == 0 && !regions[l.Region] })
}
