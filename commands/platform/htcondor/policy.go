package htcondor

import (
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

var (
	_ platform.SettingReader  = pool{}
	_ platform.ResourceLister = pool{}
)

// NewValues reads a group's quota as its cores, and a concurrency limit as a resource of that name.
func (p pool) NewValues(changes []quota.Change) (values []quota.NewValue) {
	for _, c := range changes {
		impact, isLimit := p.ImpactOf(c)
		switch {
		case !isLimit:
		case impact.Group != "":
			values = append(values, quota.NewValue{Scope: impact.Group, Resource: quota.CPU, Amount: impact.New})
		default:
			values = append(values, quota.NewValue{Resource: quota.Resource(impact.Limit), Amount: impact.New})
		}
	}
	return values
}

// LimitedResources lists the concurrency limits.
func (p pool) LimitedResources() (resources []quota.Resource) {
	for _, name := range p.Config().LimitNames() {
		resources = append(resources, quota.Resource(name))
	}
	return resources
}
