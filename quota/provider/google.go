package provider

import (
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
)

type google struct{}

func (google) Name() quota.Platform { return quota.Google }

func (google) Tenancy() string { return "project" }

func (google) ReadMessage(line string) []quota.Finding { return gce.ReadMessage(line) }

// NameQuota goes by the metric alone, since an alarm names that and no cloud.
func (google) NameQuota(f quota.Finding) quota.Finding {
	if gce.IsGlobal(f.Resource) {
		f.Region = quota.Global
	}
	return f
}
