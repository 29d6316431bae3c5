package cloud

import (
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

var _ platform.ResourceLister = pools{}

// LimitedResources lists the pools' caps, and each metric that is known or that a pool draws on.
func (p pools) LimitedResources() (resources []quota.Resource) {
	for _, limit := range p.cloud.Limits {
		resources = append(resources, limit.Metric)
	}
	for _, pool := range p.cloud.Pools {
		resources = append(resources, quota.MaxCapacity)
		resources = append(resources, pool.Metrics()...)
	}
	return resources
}
