package provider

import (
	"regexp"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/internal/pattern"
)

type aws struct{}

func (aws) Name() quota.Platform { return quota.AWS }

func (aws) Tenancy() string { return "account" }

var (
	awsCPUs     = pattern.New(`requested more vCPU capacity than your current vCPU limit of (\d+) allows`)
	awsCPUsCode = pattern.New(`VcpuLimitExceeded`)
	awsSpot     = pattern.New(`Max spot instance count exceeded|MaxSpotInstanceCountExceeded`)
	awsStockOut = pattern.New(`InsufficientInstanceCapacity|do not have sufficient \S+ capacity|There is no Spot capacity available`)
	awsRate     = pattern.New(`\bRequestLimitExceeded|AWS API: Request limit exceeded`)
)

func (aws) ReadMessage(line string) []quota.Finding {
	const cpus = "vCPUs for this kind of machine"
	if m := awsCPUs.Groups(line); m != nil {
		limit := quota.ParseCount(m[1])
		neverGranted := limit != nil && *limit == 0
		return []quota.Finding{{Platform: quota.AWS, Cause: quota.OverQuota, Covers: cpus, Limit: limit, Lasting: neverGranted, Quote: m[0]}}
	}
	if quote := awsSpot.Find(line); quote != "" {
		return []quota.Finding{{Platform: quota.AWS, Cause: quota.OverQuota, Rule: quota.SpotMachines, Covers: "spot machines", Quote: quote}}
	}
	if quote := awsStockOut.Find(line); quote != "" {
		return []quota.Finding{{Platform: quota.AWS, Cause: quota.StockOut, Quote: quote}}
	}
	if quote := awsRate.Find(line); quote != "" {
		return []quota.Finding{{Platform: quota.AWS, Cause: quota.RateLimit, Quote: quote}}
	}
	if quote := awsCPUsCode.Find(line); quote != "" {
		return []quota.Finding{{Platform: quota.AWS, Cause: quota.OverQuota, Covers: cpus, Quote: quote}}
	}
	return nil
}

// NameQuota makes a name up, since no message of AWS has one.
func (aws) NameQuota(f quota.Finding) quota.Finding {
	if f.Platform != quota.AWS || f.Cause != quota.OverQuota || f.Resource != "" {
		return f
	}
	f.Resource = "AWS vCPUs"
	if f.Rule == quota.SpotMachines {
		f.Resource = "AWS spot machines"
	}
	return f
}

var awsZone = regexp.MustCompile(`^([a-z]+(?:-[a-z]+)+-\d)[a-z]$`)

func (aws) RegionOf(location quota.Region) quota.Region {
	return quota.Region(awsZone.ReplaceAllString(string(location), "$1"))
}
