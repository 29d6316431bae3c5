package provider

import "github.com/quotabot/quotabot/quota"

type azure struct{}

func (azure) Name() quota.Platform { return quota.Azure }

func (azure) Tenancy() string { return "subscription" }

// NameQuota has nothing to add, since Azure's own errors name their quota and its region.
func (azure) NameQuota(f quota.Finding) quota.Finding { return f }

// RegionOf has nothing to do, since Azure's zones are numbers beside a region's name.
func (azure) RegionOf(location quota.Region) quota.Region { return location }
