package provider

import (
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/internal/pattern"
)

type azure struct{}

// azureMessages has every pattern that its ReadMessage goes by.
var azureMessages pattern.Set

func (azure) Name() quota.Platform { return quota.Azure }

func (azure) Tenancy() string { return "account" }

var (
	azureQuota    = azureMessages.New(`exceeding approved (\w[\w\s-]{0,80}?) quota\b(?:\. Additional details - Deployment Model: [\w\s]+, Location: (\w+), Current Limit: (\d+), Current Usage: (\d+), Additional Required: (\d+))?`)
	azureStockOut = azureMessages.New(`\b(?:Zonal)?AllocationFail(?:ed|ure)\b|Overconstrained(?:Zonal)?Allocation(?:Request|Failure)|` +
		`SkuNotAvailable|SKUNotAvailable|the requested SKU is unavailable|unable to allocate resources (?:in the selected zone|in all zones|with selected VM size)`)
	azureSpot = azureMessages.New(`reached the regional vCPU quota for spot|regional spot vCPU quota limit for subscription has been reached`)
	azureCPUs = azureMessages.New(`vCPU quota (?:limit for subscription|for \S+) has been reached|SubscriptionQuotaReached|InsufficientVCPUQuota`)
)

// azureUnnamed are Karpenter's and AKS's words for a quota, which leave its name out.
var azureUnnamed = []wording{
	{azureSpot, quota.Finding{Cause: quota.OverQuota, Rule: quota.SpotMachines, Covers: "spot machines"}},
	{azureCPUs, quota.Finding{Cause: quota.OverQuota, Covers: "vCPUs"}},
}

func (azure) ReadMessage(line string) []quota.Finding {
	if !azureMessages.MayMatch(line) {
		return nil
	}
	var findings []quota.Finding
	for _, m := range azureQuota.All(line) {
		f := quota.Finding{
			Platform: quota.Azure,
			Cause:    quota.OverQuota,
			Resource: quota.Resource(strings.TrimSpace(m[1])),
			Region:   quota.Region(m[2]),
			Limit:    quota.ParseCount(m[3]),
			Used:     quota.ParseCount(m[4]),
			Asked:    quota.ParseCount(m[5]),
			Quote:    m[0],
		}
		f.Lasting = f.Asked != nil && f.Limit != nil && *f.Asked > *f.Limit
		findings = append(findings, f)
	}
	if findings == nil {
		findings = firstIn(line, quota.Azure, azureUnnamed)
	}
	if quote := azureStockOut.Find(line); quote != "" {
		findings = append(findings, quota.Finding{Platform: quota.Azure, Cause: quota.StockOut, Quote: quote})
	}
	return findings
}

// NameQuota has nothing to add, since Azure's own errors name their quota and its region.
func (azure) NameQuota(f quota.Finding) quota.Finding { return f }

// RegionOf has nothing to do, since Azure's zones are numbers beside a region's name.
func (azure) RegionOf(location quota.Region) quota.Region { return location }
