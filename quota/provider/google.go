package provider

import (
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/gce"
	"github.com/quotabot/quotabot/quota/provider/vm"
)

type google struct{}

var _ Counter = google{}

func (google) Name() quota.Platform { return quota.Google }

func (google) Tenancy() string { return "project" }

func (google) ReadMessage(line string) []quota.Finding {
	if findings := gce.ReadMessage(line); findings != nil {
		return findings
	}
	return append(readDataflow(line), googleServices.Read(line)...)
}

// NameQuota goes by the metric alone, since an alarm names that and no cloud.
func (google) NameQuota(f quota.Finding) quota.Finding {
	if gce.IsGlobal(f.Resource) {
		f.Region = quota.Global
	}
	return f
}

func (google) RegionOf(location quota.Region) quota.Region { return gce.RegionOf(string(location)) }

func (google) Naming() Naming {
	return Naming{
		IsMetric:      func(string) bool { return true },
		IsType:        func(string) bool { return true },
		IsProject:     func(quota.Scope) bool { return true },
		IsRegion:      func(region quota.Region) bool { return gce.IsZone(region + "-a") },
		ExampleRegion: "us-central1",
	}
}

func (google) Use(m vm.Machine, site vm.Site) (vm.Use, error) { return gce.Use(m, site) }

func (google) ParseMetric(name string) (quota.Resource, error) { return gce.ParseMetric(name) }

func (google) IsGlobal(metric quota.Resource) bool { return gce.IsGlobal(metric) }

func (google) IncreaseCommand(change quota.Change) []string { return gce.IncreaseCommand(change) }
