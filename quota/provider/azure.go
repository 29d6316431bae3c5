package provider

import (
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/arm"
	"github.com/quotabot/quotabot/quota/provider/vm"
)

type azure struct{}

func (azure) Name() quota.Platform { return quota.Azure }

func (azure) Tenancy() string { return "subscription" }

// NameQuota takes the name that the usage API has, since an error has another.
func (azure) NameQuota(f quota.Finding) quota.Finding {
	if f.Platform != quota.Azure {
		return f
	}
	f.Region = quota.Region(strings.ToLower(string(f.Region)))
	switch {
	case f.Cause != quota.OverQuota:
	case f.Rule == quota.SpotMachines:
		f.Resource = arm.SpotCores
	default:
		f.Resource = arm.MetricInError(f.Resource)
	}
	return f
}

// RegionOf has nothing to do, since Azure's zones are numbers beside a region's name.
func (azure) RegionOf(location quota.Region) quota.Region { return location }

var _ Counter = azure{}

func (azure) Naming() Naming {
	return Naming{IsMetric: arm.IsMetric, IsType: arm.IsType, IsProject: arm.IsSubscription, IsRegion: arm.IsRegion, ExampleRegion: "eastus"}
}

func (azure) Use(m vm.Machine, site vm.Site) (vm.Use, error) { return arm.Use(m, site) }

func (azure) ParseMetric(name string) (quota.Resource, error) { return arm.ParseMetric(name) }

func (azure) IsGlobal(quota.Resource) bool { return false }

func (azure) IncreaseCommand(change quota.Change) []string { return arm.IncreaseCommand(change) }
