// Package clouds reads the errors of Google, AWS and Azure.
package clouds

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/internal/pattern"
)

// SpotMachines is the rule of AWS's limit on spot machines, whose message has no numbers.
const SpotMachines quota.Rule = "spot-machines"

var (
	awsCPUs     = pattern.New(`requested more vCPU capacity than your current vCPU limit of (\d+) allows`)
	awsCPUsCode = pattern.New(`VcpuLimitExceeded`)
	awsSpot     = pattern.New(`Max spot instance count exceeded|MaxSpotInstanceCountExceeded`)
	awsStockOut = pattern.New(`InsufficientInstanceCapacity|do not have sufficient \S+ capacity|There is no Spot capacity available`)
	awsRate     = pattern.New(`\bRequestLimitExceeded|AWS API: Request limit exceeded`)

	azureQuota    = pattern.New(`exceeding approved (\w[\w\s-]{0,80}?) quota\b(?:\. Additional details - Deployment Model: [\w\s]+, Location: (\w+), Current Limit: (\d+), Current Usage: (\d+), Additional Required: (\d+))?`)
	azureStockOut = pattern.New(`\b(?:Zonal)?AllocationFailed\b`)
)

// Read finds each cloud's errors anywhere in a text.
func Read(text string) []quota.Finding {
	return slices.Concat(gce.ReadMessage(text), readAWS(text), readAzure(text))
}

func readAWS(text string) []quota.Finding {
	f := quota.Finding{Platform: quota.AWS, Cause: quota.OverQuota}
	if m := awsCPUs.Groups(text); m != nil {
		f.Quote, f.Limit = m[0], Amount(m[1])
		f.Lasting = f.Limit != nil && *f.Limit == 0
	} else if f.Quote = awsSpot.Find(text); f.Quote != "" {
		f.Rule = SpotMachines
	} else if f.Quote = awsStockOut.Find(text); f.Quote != "" {
		f.Cause = quota.StockOut
	} else if f.Quote = awsRate.Find(text); f.Quote != "" {
		f.Cause = quota.RateLimit
	} else if f.Quote = awsCPUsCode.Find(text); f.Quote == "" {
		return nil
	}
	return []quota.Finding{f}
}

func readAzure(text string) []quota.Finding {
	var findings []quota.Finding
	for _, m := range azureQuota.All(text) {
		f := quota.Finding{
			Platform: quota.Azure, Cause: quota.OverQuota, Resource: quota.Resource(strings.TrimSpace(m[1])), Region: quota.Region(m[2]),
			Limit: Amount(m[3]), Used: Amount(m[4]), Asked: Amount(m[5]), Quote: m[0],
		}
		f.Lasting = f.Asked != nil && f.Limit != nil && *f.Asked > *f.Limit
		findings = append(findings, f)
	}
	if quote := azureStockOut.Find(text); quote != "" {
		findings = append(findings, quota.Finding{Platform: quota.Azure, Cause: quota.StockOut, Quote: quote})
	}
	return findings
}

// Amount is nil for anything but a whole number.
func Amount(digits string) *quota.Amount {
	n, err := strconv.ParseUint(digits, 10, 32)
	if err != nil {
		return nil
	}
	return new(quota.Amount(n))
}
