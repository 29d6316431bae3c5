package provider

import (
	"regexp"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/internal/pattern"
)

type aws struct{}

// awsMessages has every pattern that its ReadMessage goes by.
var awsMessages pattern.Set

func (aws) Name() quota.Platform { return quota.AWS }

func (aws) Tenancy() string { return "account" }

const awsCPUQuota = "vCPUs for this kind of machine"

// Karpenter rewords EC2's errors, so most have two spellings.
var (
	awsCPUs     = awsMessages.New(`requested more vCPU capacity than your current vCPU limit of (\d+) allows`)
	awsCPUsCode = awsMessages.New(`VcpuLimitExceeded|VCPULimitExceeded|would exceed your VCPU quota`)
	awsSpot     = awsMessages.New(`Max spot instance count exceeded|MaxSpotInstanceCountExceeded|SpotQuotaExceeded|would exceed your spot instance quota`)
	awsFleets   = awsMessages.New(`MaxFleetCountExceeded|FleetQuotaExceeded|would exceed your fleet request quota|quota for maximum Fleet Requests`)
	awsVolumes  = awsMessages.New(`VolumeLimitExceeded|exceeded your maximum \w+ storage limit`)
	awsStockOut = awsMessages.New(`InsufficientInstanceCapacity|UnfulfillableCapacity|do not have sufficient \S+ capacity|There is no Spot capacity available`)
	awsRate     = awsMessages.New(`\bRequestLimitExceeded|AWS API: Request limit exceeded`)
)

// awsErrors have no figures. A fleet gives an error for each type that it tried, so the quotas come first.
var awsErrors = []wording{
	{awsSpot, quota.Finding{Cause: quota.OverQuota, Rule: quota.SpotMachines, Covers: "spot machines"}},
	{awsCPUsCode, quota.Finding{Cause: quota.OverQuota, Covers: awsCPUQuota}},
	{awsFleets, quota.Finding{Cause: quota.OverQuota, Covers: "fleet requests"}},
	{awsVolumes, quota.Finding{Cause: quota.OverQuota, Covers: "disk storage"}},
	{awsStockOut, quota.Finding{Cause: quota.StockOut}},
	{awsRate, quota.Finding{Cause: quota.RateLimit}},
}

func (aws) ReadMessage(line string) []quota.Finding {
	if !awsMessages.MayMatch(line) {
		return nil
	}
	if m := awsCPUs.Groups(line); m != nil {
		limit := quota.ParseCount(m[1])
		neverGranted := limit != nil && *limit == 0
		return []quota.Finding{{Platform: quota.AWS, Cause: quota.OverQuota, Covers: awsCPUQuota, Limit: limit, Lasting: neverGranted, Quote: m[0]}}
	}
	return firstIn(line, quota.AWS, awsErrors)
}

// NameQuota makes a name up, since no message of AWS has one.
func (aws) NameQuota(f quota.Finding) quota.Finding {
	if f.Platform != quota.AWS || f.Cause != quota.OverQuota || f.Resource != "" {
		return f
	}
	f.Resource = quota.Resource("AWS " + f.Covers)
	if f.Covers == awsCPUQuota {
		f.Resource = "AWS vCPUs"
	}
	return f
}

var awsZone = regexp.MustCompile(`^([a-z]+(?:-[a-z]+)+-\d)[a-z]$`)

func (aws) RegionOf(location quota.Region) quota.Region {
	return quota.Region(awsZone.ReplaceAllString(string(location), "$1"))
}
