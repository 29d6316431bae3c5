package taskcluster

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider"
	"github.com/quotabot/quotabot/quota/provider/vm"
)

// nullProvider starts nothing. Deleting a pool hands it to this provider, and leaves its maxCapacity as it was.
const nullProvider = "null-provider"

// Options hold what a configuration repository does not say.
type Options struct {
	Limits quota.CloudLimits
	// Projects maps a provider's id to its cloud project. A provider that is left out is a project of its own.
	Projects map[string]quota.Scope
	Reserve  quota.Share
	// Refusals are, by pool, those that it has lately met.
	Refusals   map[quota.Scope][]Refusal
	OutOfStock map[quota.Scope][]quota.Region
	Types      vm.Catalogue
}

// Refusal is a quota for which the provider has turned a pool away. Its Region may be unknown.
type Refusal struct {
	Metric quota.Resource
	Region quota.Region
}

func (o Options) projectOf(p pool) quota.Scope {
	return cmp.Or(o.Projects[p.provider], quota.Scope(p.provider))
}

// Cloud returns the pools in the engine's terms. Those whose machines no provider can count have
// no launches, and so no ceiling.
func (c *Config) Cloud(o Options) quota.Cloud {
	cloud := quota.Cloud{Limits: o.Limits, Reserve: o.Reserve}
	if ungranted := c.Ungranted(o); len(ungranted) > 0 {
		o.Limits = o.Limits.With(ungranted)
	}
	for _, p := range c.pools {
		translated := quota.Pool{
			ID: p.id, Project: o.projectOf(p), Deleted: p.provider == nullProvider,
			Min: p.min, Max: p.max, Off: p.off, Bound: p.bound, OutOfStock: o.OutOfStock[p.id],
		}
		for _, r := range o.Refusals[p.id] {
			if !slices.Contains(translated.RefusedFor, r.Metric) {
				translated.RefusedFor = append(translated.RefusedFor, r.Metric)
			}
		}
		if !translated.Deleted {
			translated.Launches = o.launches(p.machines, translated.Project)
		}
		load, known := c.loads[p.id]
		if known {
			translated.Load = &load
		}
		cloud.Pools = append(cloud.Pools, translated)
	}
	return cloud
}

// Ungranted gives, as limits of zero, the spot quotas that the refusals show a project to lack. Spot machines are
// refused for a standard quota only where they have none of their own, and that holds for all of the project's pools.
func (c *Config) Ungranted(o Options) (ungranted quota.CloudLimits) {
	for _, p := range c.pools {
		project := o.projectOf(p)
		for _, r := range o.Refusals[p.id] {
			spot := p.spotQuotaFor(r.Metric, o.Types)
			if spot == "" {
				continue
			}
			// The refusal beats what was configured for its region. Elsewhere it only fills a gap.
			limit, _ := o.Limits.Find(project, r.Region, spot)
			if !limit.Reported && !limit.Learned {
				ungranted = append(ungranted, quota.CloudLimit{Project: project, Region: r.Region, Metric: spot})
			}
			if _, known := o.Limits.Find(project, "", spot); !known {
				ungranted = append(ungranted, quota.CloudLimit{Project: project, Metric: spot})
			}
		}
	}
	return ungranted
}

// spotQuotaFor is what a pool's machines take in place of a standard quota. It is empty if one of them takes that itself.
func (p pool) spotQuotaFor(standard quota.Resource, types vm.Catalogue) (spot quota.Resource) {
	for _, m := range p.machines {
		use, _ := provider.Use(m.VM, vm.Site{Types: types}) // an unknown type takes nothing
		if use.Regional[standard] > 0 {
			return ""
		}
		spot = cmp.Or(spot, use.InPlaceOf[standard])
	}
	return spot
}

// StandardMetrics lists the quotas that a pool's machines take wherever they have no spot quota.
func (c *Config) StandardMetrics(id quota.Scope, types vm.Catalogue) []quota.Resource {
	i := slices.IndexFunc(c.pools, func(p pool) bool { return p.id == id })
	if i < 0 {
		return nil
	}
	all := quota.Amounts{}
	for _, m := range c.pools[i].machines {
		m.VM.Spot = false
		use, _ := provider.Use(m.VM, vm.Site{Types: types}) // an unknown type takes nothing
		all.Add(use.Regional)
	}
	return all.Resources()
}

func (o Options) launches(machines []Machine, project quota.Scope) []quota.Launch {
	var launches []quota.Launch
	for _, m := range machines {
		use, err := provider.Use(m.VM, vm.Site{Project: project, Region: m.Region, Limits: o.Limits, Types: o.Types})
		if err != nil {
			return nil
		}
		o.dropUnlimited(use.Regional, project, m.Region)
		o.dropUnlimited(use.Global, project, quota.Global)
		launches = append(launches, quota.Launch{Region: m.Region, Machine: m.VM.Type, Slots: m.Slots, Use: use.Regional, GlobalUse: use.Global})
	}
	return launches
}

func (o Options) dropUnlimited(use quota.Amounts, project quota.Scope, region quota.Region) {
	maps.DeleteFunc(use, func(metric quota.Resource, _ quota.Amount) bool {
		limit, _ := o.Limits.Find(project, region, metric)
		return limit.Unlimited()
	})
}

// Unknowns lists the machine types whose use of quota is not known, and what is in doubt about the others.
func (c *Config) Unknowns(types vm.Catalogue) (machineTypes []string, doubts []vm.Doubt) {
	type kind struct {
		machine, disks string
		spot           bool
	}
	tried := map[kind]bool{}
	for _, p := range c.pools {
		for _, m := range p.machines {
			k := kind{machine: path.Base(m.VM.Type), spot: m.VM.Spot}
			for _, disk := range m.VM.Disks {
				k.disks += " " + disk.Type
			}
			if tried[k] {
				continue
			}
			tried[k] = true
			use, err := provider.Use(m.VM, vm.Site{Types: types})
			if err != nil {
				machineTypes = append(machineTypes, k.machine)
			}
			doubts = append(doubts, use.Doubts...)
		}
	}
	slices.Sort(machineTypes)
	return slices.Compact(machineTypes), doubts
}
