package provider

import (
	"cmp"
	"regexp"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/ec2"
	"github.com/quotabot/quotabot/quota/provider/gce"
	"github.com/quotabot/quotabot/quota/provider/vm"
)

type aws struct{}

func (aws) Name() quota.Platform { return quota.AWS }

func (aws) Tenancy() string { return "account" }

// ReadMessage keeps one finding, since a fleet repeats its error for each type.
func (aws) ReadMessage(line string) []quota.Finding {
	findings := awsErrors.Read(line)
	return findings[:min(len(findings), 1)]
}

// NameQuota makes a name up, since no message of AWS has one.
func (aws) NameQuota(f quota.Finding) quota.Finding {
	if f.Platform != quota.AWS || f.Cause != quota.OverQuota || f.Resource != "" {
		return f
	}
	f.Resource = quota.Resource("AWS " + cmp.Or(f.Covers, f.Detail))
	if f.Covers == awsCPUQuota {
		f.Resource = awsOnDemand
	}
	return f
}

const awsOnDemand, awsSpot quota.Resource = "AWS vCPUs", "AWS spot machines"

// NamesNoQuota reports whether an error says only that some quota of machines is used up, as an autoscaler's often does.
func NamesNoQuota(f quota.Finding) bool {
	return f.Resource == "" && !f.Lasting && (f.Covers == "" || f.Covers == "vCPUs")
}

// MayMean reports whether an error's name for a quota, which may be too general, can stand for one that a pool draws on.
func MayMean(named, metric quota.Resource) bool {
	if named == awsOnDemand || named == awsSpot {
		return ec2.IsCode(string(metric)) && !ec2.IsOfVolumes(metric) && ec2.IsOfSpot(metric) == (named == awsSpot)
	}
	return gce.NeedsFamily(named) && gce.IsPartOf(metric, named)
}

var awsZone = regexp.MustCompile(`^([a-z]+(?:-[a-z]+)+-\d)[a-z]$`)

func (aws) RegionOf(location quota.Region) quota.Region {
	return quota.Region(awsZone.ReplaceAllString(string(location), "$1"))
}

var _ Counter = aws{}

func (aws) Naming() Naming {
	return Naming{IsMetric: ec2.IsCode, IsType: ec2.IsType, IsProject: ec2.IsAccount, IsRegion: ec2.IsRegion, ExampleRegion: "us-east-1"}
}

func (aws) Use(m vm.Machine, site vm.Site) (vm.Use, error) { return ec2.Use(m, site) }

func (aws) ParseMetric(name string) (quota.Resource, error) { return ec2.ParseMetric(name) }

func (aws) IsGlobal(quota.Resource) bool { return false }

func (aws) IncreaseCommand(change quota.Change) []string { return ec2.IncreaseCommand(change) }
